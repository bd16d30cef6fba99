"""The order in which blocks are read, and which of them are one paragraph."""

import re
from collections import defaultdict
from collections.abc import Iterator

from dragoman.documents.pdf.blocks import Block, ends_sentence, runs_on

_MAX_CUTS = 12
_EDGE = 0.12  # Of the page's height. Headers and footers are this close to its edge.
_LOOKS_BACK = 40  # Blocks: the footnotes, figures and tables that may interrupt a paragraph.
_CAPTION = re.compile(r"[^\W\d]{3,10}\.? \d{1,3}(\.\d+)?[.:] ")
PAGE_NUMBER = re.compile(r"[-–—\s]*(\d{1,4}|[ivxlc]{1,7})[-–—\s]*")


def mark_running(pages: list[list[Block]]) -> None:
    """Headers and footers are the blocks at a page's edge that recur, or are a number."""
    alike: dict[tuple[str, int], list[Block]] = defaultdict(list)
    for block in (block for blocks in pages for block in blocks):
        page = block.frame.box
        distance = min(block.box.bottom - page.top, page.bottom - block.box.top)
        if distance < _EDGE * page.height and len(block.lines) < 3:
            block.running = bool(PAGE_NUMBER.fullmatch(block.text)) and not block.in_row
            alike[running_text(block), round(distance / 4)].append(block)
    for blocks in alike.values():
        if len({block.frame for block in blocks}) > 1:
            for block in blocks:
                block.running = True


def running_text(block: Block) -> str:
    return re.sub(r"\d+", "#", block.text)


def reading_order(blocks: list[Block], right_to_left: bool) -> list[Block]:
    running = sorted((b for b in blocks if b.running), key=lambda b: (round(b.box.top), b.box.left))
    headers = [block for block in running if block.box.top < block.frame.box.middle]
    body = _cut([block for block in blocks if not block.running], right_to_left, 0)
    return [*headers, *body, *running[len(headers) :]]


def _cut(blocks: list[Block], rtl: bool, depth: int) -> Iterator[Block]:
    """The XY cut: into columns where a gutter runs all the way down, and else into bands."""
    parts = [blocks]
    if len(blocks) > 1 and depth < _MAX_CUTS:
        bands = split(blocks, vertical=False)
        table = len(bands) > 1 and all(block.in_row for block in blocks)
        if table or not any(map(_has_gutter, bands)):
            parts = bands
        elif len(columns := split(blocks, vertical=True)) > 1 and not _has_rows(columns):
            parts = columns[:: -1 if rtl else 1]
        else:
            parts = _regions(bands) if len(columns) == 1 else bands
            parts = parts if len(parts) > 1 else columns
    if len(parts) == 1:
        yield from sorted(blocks, key=lambda block: (round(block.lines[0].y), block.box.left))
        return
    for part in parts:
        yield from _cut(part, rtl, depth + 1)


def _has_gutter(blocks: list[Block]) -> bool:
    return len(split(blocks, vertical=True)) > 1


def _has_rows(columns: list[list[Block]]) -> bool:
    return any(all(block.in_row for block in column) for column in columns)


def split(blocks: list[Block], vertical: bool) -> list[list[Block]]:
    """Splits the blocks at each vertical or horizontal gap that no block crosses."""
    start, end = (0, 2) if vertical else (1, 3)
    parts: list[list[Block]] = []
    reach = float("-inf")
    for block in sorted(blocks, key=lambda block: block.box[start]):
        if block.box[start] > reach - 0.1 * block.size:
            parts.append([])
        parts[-1].append(block)
        reach = max(reach, block.box[end])
    return parts


def _regions(bands: list[list[Block]]) -> list[list[Block]]:
    """Joins the bands that share a gutter, since two columns may have a gap at the same height."""
    regions: list[list[Block]] = []
    outline: list[Block] = []  # Enough of the last region's blocks to show its columns.
    for band in bands:
        columns = split([*outline, *band], vertical=True)
        table = all(block.in_row for block in band) and any(len(b.lines) == 1 for b in band)
        if outline and len(columns) > 1 and not table and (len(outline) > 1 or _has_gutter(band)):
            regions[-1] += band
        else:
            regions.append(list(band))
            columns = [] if table else split(band, vertical=True)
        outline = [max(column, key=lambda block: block.box.width) for column in columns]
    return regions


def paragraphs_of(blocks: list[Block]) -> list[list[Block]]:
    """Joins each paragraph that goes on in the next column or on the next page."""
    paragraphs: list[list[Block]] = []
    for block in blocks:
        earlier = _cell_before(block, paragraphs[-_LOOKS_BACK:])
        if earlier is None and _is_body(block) and not _CAPTION.match(block.lines[0].text):
            for paragraph in reversed(paragraphs[-_LOOKS_BACK:]):
                last = paragraph[-1]
                heading = last.size > 1.06 * block.size and last.frame is block.frame
                if heading and not last.running and last.box.within(block.box).width > 0:
                    break
                alike = abs(last.size - block.size) < 0.04 * block.size
                if alike and _is_body(last) and not _CAPTION.match(paragraph[0].lines[0].text):
                    earlier = paragraph if _goes_on(last, block) else None
                    break
        if earlier is None:
            paragraphs.append([block])
        else:
            earlier.append(block)
    return paragraphs


def _cell_before(block: Block, paragraphs: list[list[Block]]) -> list[Block] | None:
    """The start of a table's cell that a page break cuts through."""
    if not block.in_row or block.running or block.kind != "prose" or block.lines[0].label:
        return None
    for paragraph in reversed(paragraphs):
        last = paragraph[-1]
        if not last.running and last.box.within(block.box).width > 0:
            cut = last.in_row and last.frame.page.number + 1 == block.frame.page.number
            cut &= abs(last.box.left - block.box.left) < 1 and abs(last.size - block.size) < 0.1
            end = last.lines[-1].text
            return paragraph if cut and end.count(" ") > 2 and runs_on(end, block.text) else None
    return None


def _is_body(block: Block) -> bool:
    cell = block.in_row and (len(block.lines) == 1 or block.room.width < 14 * block.size)
    return block.kind == "prose" and not block.running and not cell


def _goes_on(last: Block, block: Block) -> bool:
    end, first, size = last.lines[-1], block.lines[0], block.size
    if last.frame is block.frame:
        beside = block.box.right < last.box.left if end.rtl else block.box.left > last.box.right
        if not beside or block.box.top > last.box.bottom:
            return False
    elif block.frame.page.number != last.frame.page.number + 1:
        return False
    if first.label or end.leader or last.bold != block.bold or last.box.width < 8 * size:
        return False
    edge = last.box.right
    if len(last.lines) == 1:
        edge = min(last.room.right, last.box.left + block.room.width)
    spare = edge - end.right - sum(glyph.width for glyph in first.first_word())
    if runs_on(end.text, first.text):
        return spare < 0.25 * last.box.width
    wraps = len(last.lines) > 1 and last.alignment in ("left", "justified") and spare < size
    starts = first.left - block.box.left > 0.5 * size or ends_sentence(end.text)
    ends = len(block.lines) > 1 or ends_sentence(first.text)
    return wraps and ends and not starts and not last.in_row
