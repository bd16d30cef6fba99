"""What the reader of a catalogue collects: its entries, its members, and how its file is edited."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from dragoman.documents.core.document import Document, Reading, Segment
from dragoman.documents.core.entries import Entry, Inside, Member
from dragoman.documents.core.message_syntax import PLAIN, MessageSyntax
from dragoman.documents.core.splice import Edit, Splice

Make = Callable[[Entry], None]
"""Makes an entry's segments, and the edits that write their translations."""


@dataclass(frozen=True)
class Syntax:
    """What `Editor` has to know of a format, beyond where its members stand."""

    nesting: Literal["none", "brackets", "tags", "indentation"] = "none"
    """It tells which of a member's line breaks are layout, and may be indented otherwise."""
    last_key_wins: bool = True
    """Whether a program reads only the last entry of a repeated key."""
    names_segments: bool = True
    """Whether a key is a name worth showing. In some formats it only repeats the source."""
    marked: Callable[[str, bool], str] | None = None
    """Sets or clears the mark for review in an entry's `raw`."""
    retired: Callable[[str], str] | None = None
    """Makes a member obsolete, in a format that keeps such entries in the file."""
    respelt: Callable[[Member], str] | None = None
    """Spells a source's member for this file, where a copy of its text would not do."""


class Catalogue:
    def __init__(self, splice: Splice, reading: Reading, syntax: Syntax) -> None:
        self.splice, self.reading, self.syntax = splice, reading, syntax
        self.root = Member("", 0, len(splice.text)).opened(Inside(0, len(splice.text)))
        self.entries: dict[str, Entry] = {}
        self.obsolete: dict[str, Entry] = {}
        """The entries that the file keeps, though they are no longer in use."""
        self.written: set[Entry] = set()
        """Those that writing the document may change."""
        self.languages: tuple[str | None, Sequence[str]] = None, ()
        """Of a file that has sources and translations: the languages that it names for them."""
        self.library: Callable[[Sequence[str]], MessageSyntax] = lambda texts: PLAIN
        """Gives the syntax of a message with these forms, where the file as a whole bears on it."""
        self._repeats: Counter[str] = Counter()
        self._edits: dict[Entry, list[Edit]] = {}

    def add(
        self, key: str, span: tuple[int, int], members: Sequence[Member], make: Make | None = None
    ) -> Entry:
        """A repeated key gets a count, unless the file is edited and only its last one matters."""
        name = key
        if key in self.entries and not (self.reading.syncing and self.syntax.last_key_wins):
            self._repeats[key] += 1
            name = f"{key}#{self._repeats[key] + 1}"
            for member in members:
                member.name = name if member.name == key else member.name
        raw = self.splice.text[span[0] : span[1]]
        entry = self.entries[name] = Entry(name, raw, span, members, partial(self._made, make, key))
        entry.splice = self.splice
        for member in members:
            member.entries += (entry,)
        return entry

    def add_obsolete(self, key: str, raw: str, member: Member) -> Entry:
        entry = Entry(key, raw, (member.start, member.end), [member], lambda entry: [])
        self.obsolete[key] = entry
        return entry

    def set_syntax(self, texts: Sequence[str], syntax: MessageSyntax | None = None) -> None:
        """For the segments of the entry that is being made. `texts` are its source's forms."""
        if self.splice.segments:
            syntax = (syntax or self.library(texts)).among(texts)
            for segment in self.splice.segments:
                segment.set_syntax(syntax)

    def _made(self, make: Make | None, key: str, entry: Entry) -> list[Segment]:
        with self.splice.apart() as (segments, self._edits[entry]):
            if make:
                make(entry)
        for segment in segments:
            segment.note = segment.note or entry.note
            segment.set_languages(self.reading.source, self.reading.target)
            if self.syntax.names_segments:
                segment.key = segment.key or key
        return segments

    def include(self, entries: Iterable[Entry]) -> None:
        """Makes them part of the document. All other entries are written back as they are."""
        for entry in entries:
            self.splice.include(entry.segments, self._edits[entry])
            self.written.add(entry)

    def document(self, errors: str = "strict") -> "CatalogueDocument":
        if not self.reading.syncing:
            self.include(self.entries.values())
        whole = self.splice.document(errors)
        return CatalogueDocument(whole.segments, whole.write, whole.warnings, catalogue=self)


@dataclass(frozen=True, kw_only=True)
class CatalogueDocument(Document):
    """What the reader of a catalogue or of a bilingual file gives."""

    catalogue: Catalogue


def entries_of(document: Document) -> list[Entry]:
    """In the file's order. A document of prose has none."""
    return (
        list(document.catalogue.entries.values()) if isinstance(document, CatalogueDocument) else []
    )
