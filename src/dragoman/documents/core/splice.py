"""A file's text with edits to it. What no edit touches is written back byte for byte."""

import bisect
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import webencodings

from dragoman.documents.core.document import (
    Document,
    Malformed,
    Part,
    Raw,
    Segment,
    Stretch,
    has_words,
)
from dragoman.text.lines import find_encoding
from dragoman.text.mnemonics import is_for_gtk

NEWLINE = re.compile(r"\r\n?|\n")
_FIRST_WORDS = re.compile(r"(\w+)(?: \w+)?")
_FARTHEST = 300  # The bound keeps the time linear in a file with no line breaks.


class Edit(NamedTuple):
    start: int
    end: int
    replacement: Callable[[], str | None]


@dataclass(eq=False)
class Block:
    """A stretch of prose that is rewritten as a whole: a paragraph, a title, a cue."""

    start: int
    end: int
    segments: list[Segment] = field(default_factory=list)
    """The segments that begin in this block."""
    follows: bool = False
    """Whether a segment of the block before it runs on into it."""


class Splice:
    text: str

    def __init__(self, data: bytes, encoding: "str | webencodings.Encoding") -> None:
        """A byte order mark overrides `encoding`."""
        fallback = find_encoding(encoding) if isinstance(encoding, str) else encoding
        try:
            self.text, self._encoding = webencodings.decode(data, fallback, "strict")
        except UnicodeDecodeError as error:
            before = error.object[: error.start].decode(error.encoding, "ignore")
            raise Malformed(
                before.count("\n") + 1,
                f"byte 0x{error.object[error.start]:02x} is not {error.encoding} text; mend the "
                "charset that the file declares, or give --encoding, such as windows-1252",
            ) from None
        if (nul := self.text.find("\0")) >= 0:
            raise self.error(
                nul,
                "binary, or UTF-16 with no byte order mark; give text, or --encoding utf-16le",
            )
        self.is_unicode: bool = self._encoding.name.startswith("utf")
        self.charset: str = self._encoding.codec_info.name
        marked = self.is_unicode and data.startswith(webencodings.encode("\ufeff", self._encoding))
        self._mark = "\ufeff" if marked else ""
        first = NEWLINE.search(self.text)
        self.newline = first[0] if first else "\n"
        self.segments: list[Segment] = []
        self.warnings: list[str] = []
        self.html_spans: list[tuple[int, int]] = []
        """The stretches that are read as HTML, in a file of another format."""
        self._edits: list[Edit] = []
        self._reaches: dict[Segment, tuple[int, int]] = {}

    @cached_property
    def is_for_gtk(self) -> bool:
        return is_for_gtk(self.text)

    @cached_property
    def line_starts(self) -> list[int]:
        lines = self.text.replace("\r\n", " \n").replace("\r", "\n").split("\n")
        return [0, *itertools.accumulate(len(line) + 1 for line in lines[:-1])]

    def line(self, at: int) -> int:
        return bisect.bisect_right(self.line_starts, at)

    def line_of(self, text: str, at: int) -> int:
        """For a value that starts at `at`. A block or a wrapped text has its words a line below."""
        if not (words := _FIRST_WORDS.search(text)) or self.text.startswith(words[0], at):
            return self.line(at)
        below = bisect.bisect_right(self.line_starts, at)
        end = min([*self.line_starts[below + 1 : below + 2], at + _FARTHEST])
        found = (self.text.find(beginning, at, end) for beginning in words.group(0, 1))
        return self.line(next((each for each in found if each >= 0), at))

    def error(self, at: int, problem: str) -> Malformed:
        return Malformed(self.line(at), problem)

    def segment(self, at: int, parts: Sequence[Part], kind: type[Segment] = Segment) -> Segment:
        text = "".join(part if isinstance(part, str) else " " for part in parts)
        self.segments.append(kind(parts, f"line {self.line_of(text, at)}"))
        self.locate(self.segments[-1], at)
        return self.segments[-1]

    def locate(self, segment: Segment, *places: int) -> None:
        """Records where the segment is written, by an offset inside each of its edits."""
        segment.writer, self._reaches[segment] = self, (min(places), max(places))

    def blocks(self) -> list[Block]:
        """The outermost edits that write segments, in order."""
        outer: list[Block] = []
        for start, end, _ in self._ordered:
            if start < end and (not outer or start >= outer[-1].end):
                outer.append(Block(start, end))
        for segment, reach in self._reaches.items():
            first, last = (bisect.bisect_right(outer, at, key=lambda b: b.end) for at in reach)
            outer[first].segments.append(segment)
            for block in outer[first + 1 : last + 1]:
                block.follows = True
        return [block for block in outer if block.segments or block.follows]

    def keep(self, texts: Sequence[tuple[Block, str]]) -> None:
        """Writes each text in place of its block."""
        self._edits[:0] = [Edit(b.start, b.end, partial(str, text)) for b, text in texts]
        vars(self).pop("_ordered", None)

    def cut(self, blocks: Sequence[Block]) -> list[str]:
        """The edited text as gaps and blocks in turn. What is inserted beside a block is gap."""
        pieces, at, length = [], 0, len(self.text)
        for block in blocks:
            before = self._inserted(block.start)
            after = self._inserted(length) if block.end == length else ""
            text = self.edited(block.start, block.end).removeprefix(before).removesuffix(after)
            pieces += [self.edited(at, block.start) + before, text]
            at = block.end
        return [*pieces, self.edited(at, length)]

    def _inserted(self, at: int) -> str:
        edits, key = self._ordered, lambda edit: edit.start
        here = edits[bisect.bisect_left(edits, at, key=key) : bisect.bisect(edits, at, key=key)]
        return "".join(edit.replacement() or "" for edit in here if edit.end == at)

    @contextmanager
    def apart(self) -> Iterator[tuple[list[Segment], list[Edit]]]:
        """Collects the segments and edits that are made meanwhile, without making them its own."""
        own = self.segments, self._edits
        self.segments, self._edits = [], []
        try:
            yield self.segments, self._edits
        finally:
            self.segments, self._edits = own
            vars(self).pop("_ordered", None)

    def include(self, segments: Sequence[Segment], edits: Sequence[Edit]) -> None:
        self.segments += segments
        self._edits += edits
        vars(self).pop("_ordered", None)

    def edit(self, start: int, end: int, replacement: Callable[[], str | None]) -> None:
        """Edits may nest. One whose replacement is None leaves the text to those inside it."""
        self._edits.append(Edit(start, end, replacement))
        vars(self).pop("_ordered", None)

    def translate(
        self, start: int, end: int, parts: Sequence[Part], escape: Callable[[str], str]
    ) -> None:
        """The usual edit: text that its translation replaces."""
        if has_words(parts):
            segment = self.segment(start, parts)
            self.edit(start, end, lambda: segment.write(escape) if segment.changed else None)

    def relabel(self, start: int, end: int, language: str, always: bool = False) -> None:
        """Replaces the language that the file names, if any of its text changes."""
        self.edit(start, end, lambda: language if always or self.changed else None)

    @cached_property
    def changed(self) -> bool:
        return any(segment.changed for segment in self.segments)

    def with_own_newlines(self, text: str) -> str:
        """For text from another file, or from a clone with other line ends."""
        found = re.search(r"\r?\n", text)
        is_foreign = found and found[0] not in self._newlines
        return re.sub(r"\r?\n", self.newline, text) if is_foreign else text

    @cached_property
    def _newlines(self) -> set[str]:
        return set(NEWLINE.findall(self.text))

    def raw(self, start: int, end: int) -> Raw:
        return Stretch(partial(self.edited, start, end), self.text, start, end)

    @cached_property
    def _ordered(self) -> list[Edit]:
        # At one place, insertions come first, and then the outermost edit.
        return sorted(self._edits, key=lambda edit: (edit.start, edit.end > edit.start, -edit.end))

    def edited(self, start: int, end: int) -> str:
        edits, parts, at = self._ordered, [], start
        for index in range(bisect.bisect_left(edits, start, key=lambda e: e.start), len(edits)):
            edit = edits[index]
            if edit.start > end or edit.start == end < len(self.text):
                break
            if edit.start >= at and edit.end <= end and (text := edit.replacement()) is not None:
                parts += [self.text[at : edit.start], text]
                at = edit.end
        return "".join([*parts, self.text[at:end]])

    def encode(self, text: str, errors: str) -> bytes:
        """Encodes text as the file was. `errors` says how to write a character that it cannot."""
        return bytes(webencodings.encode(self._mark + text, self._encoding, errors))

    def with_references(self, text: str) -> str:
        """The text, with an XML reference for each character that the file's encoding lacks."""
        if self.is_unicode:
            return text
        return str(self._encoding.codec_info.decode(self.encode(text, "xmlcharrefreplace"))[0])

    def document(self, errors: str = "strict") -> Document:
        def write() -> bytes:
            return self.encode(self.edited(0, len(self.text)), errors)

        return Document(self.segments, write, warnings=self.warnings)
