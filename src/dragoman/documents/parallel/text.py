"""Plain text. A paragraph's translation is the next paragraph, and an item's is the next line."""

import itertools
import re
from collections.abc import Iterator

from dragoman.documents import plain_text
from dragoman.documents.core.document import Document, Reading
from dragoman.documents.core.splice import Splice
from dragoman.documents.parallel import pairing
from dragoman.documents.parallel.pairing import Pair, Text

_PARAGRAPH = re.compile(r"\S(?:[^\r\n]*+(?>\r\n?|\n)[ \t]*+(?=\S))*+[^\r\n]*+")
_MOST_LINES = 40  # More lines than these with no empty one among them are no paragraph.


def read(data: bytes, reading: Reading) -> Document:
    return pairing.read(plain_text.read, data, reading, _join)


def _join(pairs: list[Pair]) -> None:
    for text in pairing.texts(pairs):
        for start, end, is_paragraph in _stretches(text):
            indent, translation = (
                indentation(text.source, start),
                text.translated.edited(start, end),
            )
            line_break = text.source.newline * (2 if is_paragraph else 1)
            text.insert(end, line_break + indent + translation)


def _stretches(text: Text) -> Iterator[tuple[int, int, bool]]:
    """A wrapped paragraph is one stretch, though a full stop at a line's end ends a passage."""
    source = text.source
    paragraphs = (found.span() for found in _PARAGRAPH.finditer(source.text))
    span = 0, 0

    def paragraph_of(block: pairing.Paired) -> tuple[int, int]:
        nonlocal span
        while span[1] <= block.start:
            span = next(paragraphs)
        return span

    for (start, end), group in itertools.groupby(text.blocks, paragraph_of):
        blocks, lines = list(group), source.line(end) - source.line(start) + 1
        is_wrapped = any(source.line(block.start) < source.line(block.end) for block in blocks)
        has_bullets = any(line_before(source, block.start).strip() for block in blocks)
        if not has_bullets and (lines == 1 or (is_wrapped and lines <= _MOST_LINES)):
            yield start, len(source.text[start:end].rstrip()) + start, True
        else:
            yield from ((block.start, block.end, False) for block in blocks)


def line_before(splice: Splice, at: int) -> str:
    return splice.text[splice.line_starts[splice.line(at) - 1] : at]


def indentation(splice: Splice, at: int) -> str:
    """What brings another line to this place, within the same quotation."""
    return re.sub(r"[^\s>]", " ", line_before(splice, at))
