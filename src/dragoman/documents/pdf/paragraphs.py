"""A paragraph's glyphs as text with inline tags. Formulas and code are kept as glyphs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from dragoman.documents.core.document import Part, Segment, has_words
from dragoman.documents.pdf.blocks import Block, is_code
from dragoman.documents.pdf.geometry import Box
from dragoman.documents.pdf.hyphens import Hyphens
from dragoman.documents.pdf.lines import Line
from dragoman.documents.pdf.page import Glyph, Graphic, Link, Paint
from dragoman.documents.pdf.source_fonts import UNKNOWN, Generic
from dragoman.text.marked import Mark

_OPERATORS = "=+<>×−±/|"


class Style(NamedTuple):
    family: str
    generic: Generic
    bold: bool
    italic: bool
    size: float
    rise: float
    paint: Paint
    underline: bool
    strike: bool
    highlight: Paint | None
    link: Link | None


class Kept(NamedTuple):
    """Glyphs that are drawn again as they are, in their own fonts."""

    glyphs: list[Glyph]
    line: Line
    code: bool = False

    @property
    def bars(self) -> list[tuple[Graphic, Box]]:
        left, right = self.glyphs[0].x, max(glyph.right for glyph in self.glyphs)
        return [bar for bar in self.line.bars if left <= bar[1].centre <= right]


class _Run(NamedTuple):
    content: str | Mark[Kept]
    style: Style | None
    spaced: bool


class Paragraph:
    def __init__(self, blocks: list[Block], hyphens: Hyphens, typewritten: bool) -> None:
        self.blocks = blocks
        self._typewritten = typewritten
        self._links: dict[bytes, Link] = {}
        runs = self._runs(hyphens)
        self.style = _main_style(runs) or self._style(next(blocks[0].glyphs), blocks[0].lines[0])
        self.parts = list(_parts(runs, self.style))
        self.segment: Segment | None = None
        if blocks[0].kind == "prose" and has_words(self.parts) and _has_a_word(self.parts):
            self.segment = Segment(self.parts, f"page {blocks[0].frame.page.number}")
            if any(glyph.unmapped for block in blocks for glyph in block.glyphs):
                self.warn(
                    "the PDF does not say which characters some of its glyphs are; they are kept "
                    "as they are, and a word may be incomplete"
                )

    def warn(self, warning: str) -> None:
        if self.segment and warning not in self.segment.warnings:
            self.segment.warnings.append(warning)

    def _runs(self, hyphens: Hyphens) -> list[_Run]:
        runs: list[_Run] = []
        before = ""
        for line in (line for block in self.blocks for line in block.lines):
            joint = hyphens.joint(before, line.text) if runs else "none"
            if joint == "unhyphenate" and isinstance(last := runs[-1].content, str):
                runs[-1] = runs[-1]._replace(content=last[:-1])
            first, *rest = self._line_runs(line)
            runs += [first._replace(spaced=joint == "space"), *rest]
            before = line.text
        return runs

    def _line_runs(self, line: Line) -> Iterator[_Run]:
        glyphs = line.glyphs
        kinds = _kinds(line, self._typewritten)
        for kind, group in groupby(range(len(glyphs)), kinds.__getitem__):
            own = [glyphs[index] for index in group]
            if kind == "text":
                for glyph in own:
                    yield _Run(glyph.text, self._style(glyph, line), glyph.spaced)
            else:
                kept = Kept(own, line, kind == "code")
                yield _Run(Mark("anchor" if kind == "note" else "atom", kept), None, own[0].spaced)

    def _style(self, glyph: Glyph, line: Line) -> Style:
        pen, rise, size = glyph.pen, line.raised(glyph), self.blocks[0].size
        if rise > 0 and glyph.text.islower():
            rise = 0  # As in "19th", which a translation spells its own way.
        elif rise or not 0.7 < glyph.size / size < 1.3:
            size = glyph.size
        link = glyph.link and self._links.setdefault(glyph.link.target, glyph.link)
        return Style(
            pen.font.family,
            pen.font.generic,
            pen.bold,
            pen.italic,
            round(size, 1),
            round(rise, 1),
            pen.paint,
            glyph.underline,
            glyph.strike,
            glyph.highlight,
            link,
        )


def _has_a_word(parts: list[Part]) -> bool:
    """A letter alone is a variable, or the name of a figure's part."""
    letters = [c for part in parts if isinstance(part, str) for c in part if c.isalpha()]
    return len(letters) > 1 or letters[0] >= "\u2e80"


def _is_symbol(glyph: Glyph) -> bool:
    font, first = glyph.pen.font, glyph.text[:1]
    if font.math or font.pictorial or first == UNKNOWN:
        return True
    return first > "\u2122" and (
        unicodedata.category(first) == "So" or "\U0001d400" <= first <= "\U0001d7ff"
    )


def _kinds(line: Line, typewritten: bool) -> list[str]:
    """For each glyph: text, code, formula, or a note's mark."""
    glyphs = line.glyphs
    kinds = ["code" if is_code(g) and not typewritten else "text" for g in glyphs]
    raised = [line.raised(glyph) for glyph in glyphs]

    def in_word(index: int) -> bool:
        glyph = glyphs[index]
        return kinds[index] == "code" or (
            glyph.text.isalpha() and not raised[index] and not _is_symbol(glyph)
        )

    for worded, group in groupby(range(len(glyphs)), in_word):
        between = list(group)
        if worded:
            continue
        symbols = [i for i in between if _is_symbol(glyphs[i])]
        if any(not raised[i] for i in symbols):
            start, end = _formula(glyphs, raised, symbols, between[0], between[-1] + 1)
            kinds[start:end] = ["formula"] * (end - start)
            continue
        for up, marks in groupby(between, lambda i: raised[i] > 0):
            indices = list(marks)
            start, end = indices[0], indices[-1] + 1
            if up and _is_note(glyphs, start, end):
                kinds[start:end] = ["note"] * (end - start)
        for index in symbols:
            kinds[index] = "formula" if kinds[index] == "text" else kinds[index]
    return kinds


def _formula(
    glyphs: list[Glyph], raised: list[float], symbols: list[int], least: int, most: int
) -> tuple[int, int]:
    """Grows the symbols by the digits, brackets and operators that a text font sets for them."""

    def bound(index: int) -> bool:
        """Whether the glyph is bound to the one before it."""
        texts = glyphs[index - 1].text, glyphs[index].text
        return not glyphs[index].spaced or any(text in _OPERATORS for text in texts)

    start, end = symbols[0], symbols[-1] + 1
    while start > least and bound(start) and glyphs[start - 1].text not in '-“"‘':
        start -= 1
    while end < most and bound(end) and glyphs[end].text not in '-”"’':
        end += 1
    text = "".join(glyph.text for glyph in glyphs[start:end])
    unclosed = text.count("(") - text.count(")")
    while end - 1 > symbols[-1] and not raised[end - 1]:
        last = glyphs[end - 1].text
        if last not in ".,;:" and not (last == ")" and unclosed < 0):
            break
        unclosed += last == ")"
        end -= 1
    return start + (unclosed > 0 and start < symbols[0] and glyphs[start].text == "("), end


def _is_note(glyphs: list[Glyph], start: int, end: int) -> bool:
    """Whether raised glyphs mark a note, and are no power (as in m²) or ordinal's ending."""
    before = "".join(g.spaced_text for g in glyphs[max(start - 3, 0) : start])
    text = "".join(glyph.text for glyph in glyphs[start:end])
    if text.isalpha() and before[-1:].isdigit():
        return False
    return not text.isdigit() or not re.search(r"(?:^|[\s\d])[a-z]{1,2}$|\d$", before)


def _main_style(runs: list[_Run]) -> Style | None:
    """The style that needs no tag. A plain one is preferred, since a tag can get lost."""
    counts: Counter[Style] = Counter()
    for content, style, _ in runs:
        if style and isinstance(content, str):
            counts[style] += content.isalpha()

    def weight(style: Style) -> tuple[bool, float]:
        marked = style.bold or style.italic or style.underline or style.highlight
        return style.link is None and counts[style] > 0, counts[style] * (0.25 if marked else 1)

    return max(counts, key=weight, default=None)


def _parts(runs: list[_Run], main: Style) -> Iterator[Part]:
    for style, group in groupby(runs, lambda run: run.style):
        own = list(group)
        if style is None:
            for run in own:
                yield from [" ", run.content] if run.spaced else [run.content]
            continue
        text = "".join(f" {run.content}" if run.spaced else str(run.content) for run in own)
        text = unicodedata.normalize("NFC", text.replace("\xad", ""))
        # Punctuation often comes from another font, or is italic only because its neighbour is.
        plain = style._replace(family=main.family, generic=main.generic) == main
        if plain or not (any(map(str.isalnum, text)) or style.link):
            yield text
        else:
            yield from [" "] if text.startswith(" ") else []
            yield from (Mark("open", style), text.removeprefix(" "), Mark("close", style))
