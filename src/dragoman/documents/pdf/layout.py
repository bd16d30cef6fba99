"""Finds a PDF's paragraphs in reading order, and says why a page's text cannot be read."""

import re
from collections import Counter
from typing import NamedTuple

from dragoman.documents.core.document import OtherFormat
from dragoman.documents.pdf import order
from dragoman.documents.pdf.blocks import Block, find_blocks, is_code
from dragoman.documents.pdf.frame import Frame, frames
from dragoman.documents.pdf.geometry import Box, Boxes
from dragoman.documents.pdf.hyphens import Hyphens
from dragoman.documents.pdf.lines import Line, find_lines
from dragoman.documents.pdf.page import Glyph, Link, Page
from dragoman.documents.pdf.paragraphs import Paragraph
from dragoman.documents.pdf.room import share_out

_SCAN = "is a scan or a picture, with no text to translate; run OCR on it, and ask for -o FILE.md"
_OCR = (
    "is a scan with an invisible OCR layer, and its words are part of the picture; "
    "ask for -o FILE.md to have that layer translated"
)
_UNMAPPED = (
    "has text in a font that does not map its glyphs to characters (no ToUnicode table), which "
    "cannot be read; export the PDF again, or run OCR on it"
)
_PICTURE = "is mostly a picture, and any text in the picture is not translated"
_OUTLINES = "has drawings but no text; if its letters are drawn as outlines, run OCR on it"
_PROSE = re.compile(r"(?:\b[^\W\d_]{1,20}[,.]? ){9}")


class Layout(NamedTuple):
    paragraphs: list[Paragraph]
    blocks: dict[Frame, list[Block]]
    """The blocks of each frame, in reading order."""


def lay_out(pages: list[Page], with_ocr: bool) -> Layout:
    """Adds to each page's problems. `with_ocr` takes the invisible text of a scan for its text."""
    causes = {page: _unreadable(page) for page in pages}
    seen = [glyph for page in pages for glyph in page.glyphs]
    typewritten = sum(map(is_code, seen)) > 0.8 * len(seen)
    blocks: dict[Frame, list[Block]] = {}
    recognised = {page for page in pages if with_ocr and causes[page] == _OCR}
    for page in pages:
        if ocr := page in recognised:
            causes[page] = None
            page.warn("its text comes from the OCR layer of a scan, which may have misread words")
        elif causes[page] == _OCR and len(page.glyphs) > len(page.invisible):
            continue
        for frame in frames(page, [*page.glyphs, *page.invisible] if ocr else page.glyphs):
            lines = find_lines(frame, hidden_too=ocr)
            _find_links(lines, frame)
            blocks[frame] = find_blocks(lines, frame, typewritten or ocr)
    order.mark_running(list(blocks.values()))
    for frame, own in blocks.items():
        share_out(own, frame)
        rtl = 2 * sum(block.lines[0].rtl for block in own) > len(own)
        blocks[frame] = order.reading_order(own, rtl)
        for block in own:
            if block.kind == "unmapped" and sum(glyph.unmapped for glyph in block.glyphs) > 2:
                causes[frame.page] = _UNMAPPED
            elif block.kind == "code" and _PROSE.search(block.text):
                frame.page.warn("sentences in a font of fixed width are taken for code, and stay")
    every = [block for own in blocks.values() for block in own]
    hyphens = Hyphens(line.text for block in every for line in block.lines)
    paragraphs = [
        Paragraph(own, hyphens, typewritten or own[0].frame.page in recognised)
        for own in order.paragraphs_of(every)
    ]
    found = Counter(cause for cause in causes.values() if cause)
    if found and not any(paragraph.segment for paragraph in paragraphs):
        raise OtherFormat(None, f"the PDF {found.most_common(1)[0][0]}")
    for page, cause in causes.items():
        if cause:
            page.warn(f"it {_PICTURE if cause == _SCAN and page.glyphs else cause}")
    return Layout(paragraphs, blocks)


def _unreadable(page: Page) -> str | None:
    area = page.box.width * page.box.height
    pictures = [graphic for graphic in page.graphics if graphic.paint is None]
    covered = sum(picture.box.width * picture.box.height for picture in pictures) / area
    # Some OCR programs draw their text first, and the scan over it.
    last = max(
        (p.order for p in pictures if p.opaque and p.box.width * p.box.height > 0.8 * area),
        default=0,
    )
    visible = sum(glyph.order >= last and glyph.text != " " for glyph in page.glyphs)
    hidden = len(page.invisible) + sum(glyph.order < last for glyph in page.glyphs)
    if hidden > visible and (covered > 0.3 or not visible):
        return _OCR
    if (pictures and not visible) or (covered > 0.8 and visible < 30):
        return _SCAN
    if not visible and sum(not graphic.rectangle for graphic in page.graphics) > 20:
        return _OUTLINES
    return None


def _find_links(lines: list[Line], frame: Frame) -> None:
    """Ties links to their glyphs, so that they move along. A tall link, as on a button, stays."""
    links = frame.page.links
    boxes = Boxes(frame.matrix.box(link.box) for link in links)
    for line in lines if links else []:
        near = [(links[i], boxes[i]) for i in boxes.overlapping(line.box)]
        near = sorted(
            (pair for pair in near if pair[1].height < 2.2 * line.size),
            key=lambda pair: pair[1].left,
        )
        at = 0
        for glyph in sorted([*line.label, *line.glyphs], key=lambda glyph: glyph.x):
            while at < len(near) and near[at][1].right < glyph.box.centre:
                at += 1
            for link, box in near[at : at + 4]:
                _claim(link, box, glyph)


def _claim(link: Link, box: Box, glyph: Glyph) -> None:
    if glyph.link is None and box.holds(glyph.box.centre, glyph.y - 0.25 * glyph.size):
        glyph.link = link
        link.glyphs.append(glyph)
