"""A PDF's text alone, in reading order, as Markdown."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from urllib.parse import quote

from dragoman.documents.pdf import order
from dragoman.documents.pdf.blocks import Block, ends_sentence
from dragoman.documents.pdf.lines import BULLET, text_of
from dragoman.documents.pdf.page import Link
from dragoman.documents.pdf.paragraphs import Kept, Paragraph, Style

_SPECIAL = re.compile(r"[\\`*_\[\]<>|~$]|&(?=#?\w+;)|\{(?=[{%#])")
_BEGINS_BLOCK = re.compile(r"^(\d{1,9})([.)])(?= |$)|^()([#=+:!-])")
_SAFE_ADDRESS = re.compile("https?://|mailto:|ftp://", re.IGNORECASE)


def markdown(paragraphs: list[Paragraph]) -> str:
    paragraphs = list(_without_repeats(paragraphs))
    levels = _heading_levels(paragraphs)
    chunks: list[str] = []
    for frame, group in groupby(paragraphs, _table_frame):
        own = list(group)
        if frame and (table := _table(own)):
            chunks.append(table)
            continue
        indents: list[float] = []
        for paragraph in own:
            chunks.append(_chunk(paragraph, levels.get(paragraph), indents))
    return "".join(f"{chunk}\n\n" for chunk in chunks if chunk).removesuffix("\n")


def _table_frame(paragraph: Paragraph) -> object:
    block = paragraph.blocks[0]
    is_cell = block.in_row and not block.running and len(paragraph.blocks) == 1
    return block.frame if is_cell else None


def _without_repeats(paragraphs: list[Paragraph]) -> Iterator[Paragraph]:
    """A header or a footer is written once, and a page number never."""
    seen = set()
    for paragraph in paragraphs:
        if (block := paragraph.blocks[0]).running:
            text = order.running_text(block)
            if text in seen or order.PAGE_NUMBER.fullmatch(block.text):
                continue
            seen.add(text)
        yield paragraph


def _heading_levels(paragraphs: list[Paragraph]) -> dict[Paragraph, int]:
    sizes: Counter[float] = Counter()
    for block in (block for paragraph in paragraphs for block in paragraph.blocks):
        sizes[block.size] += sum(len(line.glyphs) for line in block.lines)
    body = max(sizes, key=sizes.__getitem__, default=0)

    def is_heading(block: Block) -> bool:
        label = text_of(block.lines[0].label)
        if block.running or block.kind != "prose" or len(block.lines) > 3 or BULLET.match(label):
            return False
        bold = block.bold and len(block.lines) == 1 and not ends_sentence(block.text)
        return block.size > 1.15 * body or (bold and block.size > 0.95 * body)

    headings = [p for p in paragraphs if p.segment and is_heading(p.blocks[0])]
    ranks = sorted({round(heading.blocks[0].size) for heading in headings}, reverse=True)[:6]
    levels = {size: level for level, size in enumerate(ranks, 1)}
    return {heading: levels.get(round(heading.blocks[0].size), 6) for heading in headings}


def _chunk(paragraph: Paragraph, level: int | None, indents: list[float]) -> str:
    """`indents` has the left edges of the lists that are open."""
    block = paragraph.blocks[0]
    line = block.lines[0]
    label, text = text_of(line.label), _inline(paragraph, plain=bool(level))
    numbered = re.fullmatch(r"\d{1,9}[.)]", label)
    bullet = len(label) == 1 and not label.isdigit() and not line.has_raised_label
    if not level and block.kind == "prose" and (numbered or bullet):
        while indents and indents[-1] > block.box.left - block.size:
            indents.pop()
        indents.append(block.box.left)
        return f"{'    ' * (len(indents) - 1)}{label if numbered else '-'} {_opening(text)}"
    indents.clear()
    if block.kind == "code":
        return _code(block)
    if label:
        mark = f"<sup>{_escaped(label)}</sup>" if line.has_raised_label else _escaped(label)
        text = f"{mark} {text}"
    if level:
        return f"{'#' * level} " + text.replace("#", r"\#")
    return "" if block.kind == "unmapped" else _opening(text)


def _code(block: Block) -> str:
    column = block.lines[0].glyphs[0].width or block.size
    rows = [
        " " * min(round((line.box.left - block.box.left) / column), 80)
        + text_of([*line.label, *line.glyphs])
        for line in block.lines
    ]
    fence = "``" + _backticks("".join(rows))
    return "\n".join([fence, *rows, fence])


def _table(cells: list[Paragraph]) -> str | None:
    by_block = {cell.blocks[0]: cell for cell in cells}
    rows = order.split(list(by_block), vertical=False)
    columns = sorted(block.box for block in max(rows, key=len))
    if len(rows) < 2 or not 1 < len(columns) <= 50:
        return None
    lines = []
    for row in rows:
        texts: list[list[str]] = [[] for _ in columns]
        for block in row:
            at = max(range(len(columns)), key=lambda i: columns[i].within(block.box).width)
            texts[at] += filter(
                None, [_escaped(text_of(block.lines[0].label)), _inline(by_block[block])]
            )
        cells_text = (re.sub(r"(?<!\\)\|", r"\|", " ".join(text)) for text in texts)
        lines.append(f"| {' | '.join(cells_text)} |")
    return "\n".join([lines[0], "|" + "---|" * len(columns), *lines[1:]])


def _inline(paragraph: Paragraph, plain: bool = False) -> str:
    """`plain` leaves out the weight that a heading has anyway."""
    main = paragraph.style
    runs: list[tuple[Style, str]] = []
    styles = [main]
    parts = paragraph.segment.parts() if paragraph.segment else paragraph.parts
    for is_text, group in groupby(parts, lambda part: isinstance(part, str)):
        own = list(group)
        if is_text:
            runs.append((styles[-1], _escaped("".join(map(str, own)))))
        for mark in (part for part in own if not isinstance(part, str)):
            if mark.kind == "open":
                styles.append(mark.raw)
            elif mark.kind == "close":
                styles.pop()
            else:
                runs.append((styles[-1], _kept(mark.raw)))
    styled = [
        (style._replace(bold=False) if plain else style, "".join(text for _, text in same))
        for style, same in groupby(runs, lambda run: run[0])
    ]
    edges = ["", *(text for _, text in styled), ""]
    return "".join(
        _styled(text, style, edges[at][-1:], edges[at + 2][:1])
        for at, (style, text) in enumerate(styled)
    ).strip()


def _styled(text: str, style: Style, before: str, after: str) -> str:
    if not (core := text.strip()):
        return text
    lead, trail = " " if text.startswith(" ") else "", " " if text.endswith(" ") else ""
    # Asterisks between punctuation and a letter are no emphasis.
    fits = (core[0].isalnum() or not (lead or before).isalnum()) and (
        core[-1].isalnum() or not (trail or after).isalnum()
    )
    for wanted, stars, tag in ((style.italic, "*", "em"), (style.bold, "**", "strong")):
        if wanted:
            core = f"{stars}{core}{stars}" if fits else f"<{tag}>{core}</{tag}>"
    if tag := _script_tag(style.rise):
        core = f"<{tag}>{core}</{tag}>"
    return lead + _linked(core, style.link) + trail


def _linked(text: str, link: Link | None) -> str:
    if link and _SAFE_ADDRESS.match(link.address):
        return f"[{text}]({quote(link.address, safe='/:?#@!$&+,;=%~')})"
    return text


def _kept(kept: Kept) -> str:
    if kept.code:
        text = text_of(kept.glyphs)
        ticks, pad = _backticks(text), " " if "`" in text else ""
        return _linked(f"{ticks}{pad}{text}{pad}{ticks}", kept.glyphs[0].link)
    parts = []
    for tag, group in groupby(kept.glyphs, lambda glyph: _script_tag(kept.line.raised(glyph))):
        text = _escaped("".join(glyph.spaced_text for glyph in group))
        parts.append(f"<{tag}>{text.strip()}</{tag}>" if tag else text)
    return "".join(parts).strip()


def _script_tag(rise: float) -> str:
    return "sup" if rise > 0 else "sub" if rise < 0 else ""


def _backticks(text: str) -> str:
    return "`" * (1 + max(map(len, re.findall("`+", text)), default=0))


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", re.sub(r"[^\S\xa0]+", " ", text))


def _opening(text: str) -> str:
    return _BEGINS_BLOCK.sub(lambda m: f"{m[1] or ''}\\{m[2] or m[4]}", text)
