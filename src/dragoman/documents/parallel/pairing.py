"""Reads a file twice, and adds the translations of one reading to the other.

The second reading is never translated or relabelled. It keeps the source's text with its ids,
pictures and notes, and a format only has to say how a translation is put beside a block.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from dragoman.documents.core.document import Document, Reading, Segment
from dragoman.documents.core.splice import Block, Splice


class Pair(NamedTuple):
    source: Segment
    """The segment in the file that is written."""
    translated: Segment

    @property
    def differs(self) -> bool:
        return self.translated.translation.text.split() != self.translated.source.text.split()


class Paired(NamedTuple):
    """A block whose translation is not the same as its source."""

    start: int
    end: int
    pairs: list[Pair]


class Text(NamedTuple):
    """A file of text, or such a member of a zip file, in both readings."""

    source: Splice
    translated: Splice
    blocks: list[Paired]

    def insert(self, at: int, text: str) -> None:
        self.source.edit(at, at, lambda: text)

    def follow(self, block: Paired, text: str) -> None:
        """Puts the text right after the block's, and before any white space that ends that."""
        own = self.source.text[block.start : block.end]
        kept = own.rstrip()
        self.source.keep([(Block(block.start, block.end), kept + text + own[len(kept) :])])


def read(
    reader: Callable[[bytes, Reading], Document],
    data: bytes,
    reading: Reading,
    join: Callable[[list[Pair]], None],
) -> Document:
    """`join` is called once all is translated, and makes its edits in the source's reading."""
    translated, source = reader(data, reading), reader(data, replace(reading, target=None))

    @cache
    def write() -> bytes:
        pairs = list(map(Pair._make, zip(source.segments, translated.segments, strict=True)))
        if any(pair.differs for pair in pairs):
            join(pairs)
        return source.write()

    return Document(translated.segments, write, source.warnings)


def texts(pairs: list[Pair]) -> Iterator[Text]:
    by_source = {pair.source: pair for pair in pairs}
    splices = {pair.source.writer: pair.translated.writer for pair in pairs}
    for source, translated in splices.items():
        assert isinstance(source, Splice) and isinstance(translated, Splice)
        found = (
            Paired(b.start, b.end, [by_source[s] for s in b.segments]) for b in source.blocks()
        )
        yield Text(source, translated, [b for b in found if any(p.differs for p in b.pairs)])
