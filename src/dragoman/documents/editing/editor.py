"""Edits single entries of a translated catalogue, in any format.

It works in two passes. The first copies text from the source into the file and removes what is
gone. The second reads the result, and lets the format's own writer put translations in place of the
copies. So a new translation is escaped, wrapped and marked as the file does that itself.
"""

import re
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from typing import Literal, TypeVar

from dragoman.documents.core.catalogue import Catalogue, CatalogueDocument
from dragoman.documents.core.document import Document, Malformed, Reading, Segment
from dragoman.documents.core.entries import Entry, Member
from dragoman.documents.editing.layout import Layout, reindented
from dragoman.documents.editing.members import Change, MemberEdits, applied
from dragoman.documents.formats import Format

D = TypeVar("D", bound=Document)
Obstacle = Literal["another form", "in the way"]
_BLANK_MEMBER = re.compile(r"(?:<key>[^<]*+|<[^<>]*+>|\s)*+|[^\r\n]*?:[\s{}\[\]]*+|\[[^\r\n]*\]")


def read_translation(format: Format, data: bytes, reading: Reading, is_bilingual: bool) -> Document:
    """In a file of one language, its segments have the translation as their source."""
    reading = replace(reading, in_folder=False)
    own = reading if is_bilingual else replace(reading, source=reading.target)
    return _read(partial(format.read, data), own, reading)


def _read(read: Callable[[Reading], D], own: Reading, of_source: Reading) -> D:
    try:
        return read(own)
    except Malformed:
        with suppress(Malformed):  # A file that began as a copy still names the source's language.
            return read(of_source)
        raise


def paired(source: Catalogue, translation: Catalogue) -> dict[str, Entry]:
    """The translation's entries, each under the key that the source has for it, if it has one.

    An XLIFF unit's key begins with the name of its file, which a translation may have changed.
    """
    entries = dict(translation.entries)
    unknown = (entry for key, entry in entries.items() if key not in source.entries)
    by_path = {e.members[0].path: e for e in unknown if e.source and not e.members[0].cells}
    for key, ours in source.entries.items() if by_path else ():
        if key not in entries and (theirs := by_path.pop(ours.members[0].path, None)):
            entries[key] = entries.pop(theirs.key)
    return entries


class Editor:
    """Entries are named by the source's keys. Nothing is changed until `write`."""

    def __init__(self, format: Format, source: Catalogue, translation: Catalogue) -> None:
        """To begin a new translation, give the source as both."""
        self._format, self._source, self._translation = format, source, translation
        self.entries = paired(source, translation)
        self._ours, self._theirs = Layout(source), Layout(translation)
        self._members = MemberEdits(self._ours, self._theirs)
        self._changes: list[Change] = []
        self._kept: dict[str, str] = {}
        self._due: list[str] = []
        self._leaving: set[Entry] = set()

    def obstacle(self, key: str, leaving: Container[Entry] = ()) -> Obstacle | None:
        """For an entry that the file lacks: whether something else has its place.

        It is "another form" if that serves for the entry, as a text for each gender does.
        `leaving` are entries that are going to be removed.
        """
        own = self._source.entries[key].members
        for member in (*own, *own[0].ancestors()):
            if not (container := member.parent and self._members.counterpart(member.parent)):
                continue
            if member.name in container.inherited:
                return "another form"
            theirs = self._members.child(container, member.name)
            if not theirs or (theirs.children and member.children):
                continue
            if self._holds_text(theirs, leaving):
                return "another form" if [member] == list(own) else "in the way"
        return None

    def _holds_text(self, member: Member, leaving: Container[Entry]) -> bool:
        if entries := list(member.all_entries()):
            return any(not entry.is_empty and entry not in leaving for entry in entries)
        return not _BLANK_MEMBER.fullmatch(self._theirs.text, member.start, member.end)

    def can_add(self, key: str) -> bool:
        """Whether the file has what the entry refers to, or is about to get it."""
        needs, text = self._source.entries[key].needs, self._ours.text
        new = (member for member in self._members.added if not self._members.counterpart(member))
        heads = (text[each.start : each.inside.start if each.inside else each.end] for each in new)
        defines = re.compile(rf"{re.escape(needs)}(?![\w-])").search
        return not needs or any(map(defines, chain([self._theirs.text], heads)))

    def is_in_new_container(self, key: str) -> bool:
        parent = self._source.entries[key].members[0].parent
        return bool(
            parent and parent in self._members.added and not self._members.counterpart(parent)
        )

    def translate(self, key: str) -> None:
        """Makes the entry due. `segments` then gives what there is to translate."""
        self.copy(key)
        self._due.append(key)

    def copy(self, key: str) -> None:
        """Gives the entry its source's text, and adds it if the file lacks it."""
        ours, theirs = self._source.entries[key], self.entries.get(key)
        if not theirs:
            self._add(ours)
        elif ours.source is not None:
            self._update_source(ours, theirs)
        elif ours is not theirs:
            indentation = self._theirs.indentation(theirs.members[0])
            raw = reindented(ours.raw, self._ours, ours.members[0], self._theirs, indentation)
            self._set_value(theirs, raw)

    def set_raw(self, key: str, raw: str) -> None:
        """`raw` is that of an entry of this file, as it is now or as it was."""
        ours, theirs = self._source.entries[key], self.entries.get(key)
        if ours.source is not None:
            self.copy(key)
            self._kept[key] = raw
        elif theirs:
            self._set_value(theirs, raw)
        else:
            self._add(ours)
            self._kept[key] = raw

    def marked(self, raw: str, for_review: bool) -> str:
        """With the format's mark for review set or cleared, if it has one."""
        marked = self._translation.syntax.marked
        return marked(raw, for_review) if marked and raw else raw

    def revive(self, key: str) -> None:
        """Takes one of the file's obsolete entries into use again."""
        obsolete, ours = self._translation.obsolete[key], self._source.entries[key]
        self._members.removed[obsolete.members[0]] = obsolete.members[0].start
        self.set_raw(key, obsolete.raw)
        if key not in self.entries:
            self._members.add(ours.members[0], obsolete.revived)

    def remove(self, key: str, with_note: bool = False, retire: bool = False) -> None:
        """`with_note` removes the comment above it too. `retire` keeps it as an obsolete entry, if
        the format has such."""
        entry, retired = self.entries[key], self._translation.syntax.retired
        if retire and retired and key not in self._translation.obsolete:
            start, end = entry.members[0].start, entry.members[0].end
            self._changes.append(Change(start, end, retired(self._theirs.text[start:end])))
            return
        self._leaving.add(entry)
        parent = entry.members[0].parent
        if with_note and parent and ".".join(parent.path) == entry.key:
            # The key and its note are those of the object around the message.
            self._members.noted[parent] = self._theirs.start_of_note(parent)
        for member in filter(None, [*entry.members, entry.metadata]):
            # A row of a table, for one, may hold further entries.
            if self._leaving.issuperset(member.entries):
                start = self._theirs.start_of_note(member) if with_note else member.start
                self._members.removed[member] = start

    def _add(self, entry: Entry) -> None:
        for member in entry.members:
            self._members.add(member)

    def _set_value(self, entry: Entry, raw: str) -> None:
        self._changes += _with_value(self._translation, entry, raw, self._members)

    def _update_source(self, ours: Entry, theirs: Entry) -> None:
        if ours.source_span and theirs.source_span and not has_same_source(ours, theirs):
            text = self._ours.text[slice(*ours.source_span)]
            indentation = self._theirs.indentation(theirs.members[0])
            text = reindented(text, self._ours, ours.members[0], self._theirs, indentation)
            self._changes.append(
                Change(*theirs.source_span, theirs.fit(text) if theirs.fit else text)
            )

    def segments(self, key: str) -> list[Segment]:
        """Those of an entry that is due. The first call ends the first pass."""
        ours, copy = self._source.entries[key], self._second[1].get(key)
        if not copy or not has_same_source(ours, copy):
            raise Malformed(None, f"it has no place for {key[:80]!r}; add that entry by hand")
        copy.note, copy.sources = ours.note, ours.sources
        return copy.segments

    @cached_property
    def _second(self) -> tuple[CatalogueDocument, dict[str, Entry]]:
        """The file after the first pass, as a document to translate."""
        data = self._encoded(self._translation, [*self._changes, *self._members.changes()])
        document, entries = self._read(data)
        values = [(key, raw) for key, raw in self._kept.items() if key in entries]
        if values := [(key, raw) for key, raw in values if entries[key].source is None]:
            # The entries that were added have their places only now.
            layout = Layout(document.catalogue)
            members = MemberEdits(layout, layout)
            changes = [
                change
                for key, raw in values
                for change in _with_value(document.catalogue, entries[key], raw, members)
            ]
            return self._read(self._encoded(document.catalogue, changes + members.changes()))
        return document, entries

    def _encoded(self, catalogue: Catalogue, changes: list[Change]) -> bytes:
        errors = "xmlcharrefreplace" if self._format.container == "xml" else "strict"
        return catalogue.splice.encode(applied(catalogue.splice.text, changes), errors)

    def _read(self, data: bytes) -> tuple[CatalogueDocument, dict[str, Entry]]:
        reading = replace(self._source.reading, in_folder=False)
        own = replace(reading, is_translation=self._translation is not self._source)
        document = _read(partial(self._format.read_catalogue, data), own, reading)
        document.catalogue.library = self._source.library
        return document, paired(self._source, document.catalogue)

    def write(self) -> bytes:
        """Once the segments that are due have their translations."""
        document, entries = self._second
        kept = [key for key in self._kept if key in entries and entries[key].source is not None]
        for key in kept:
            entries[key].kept = document.catalogue.splice.with_own_newlines(self._kept[key])
        for key in self._due:
            self.segments(key)
        document.catalogue.include(entries[key] for key in dict.fromkeys([*kept, *self._due]))
        return document.write()


def has_same_source(ours: Entry, theirs: Entry) -> bool:
    """Of two entries of bilingual files. In other files, both have none."""
    if ours.declared_source is not None and theirs.source in (ours.declared_source, ""):
        return True
    return (
        ours.source == theirs.source or (ours.source or "").split() == (theirs.source or "").split()
    )


def _with_value(
    catalogue: Catalogue, entry: Entry, raw: str, members: MemberEdits
) -> Iterator[Change]:
    raw = catalogue.splice.with_own_newlines(raw)
    yield Change(*entry.span, entry.fit(raw) if entry.fit else raw)
    # The forms of a plural that have other keys between them are brought together at the first.
    members.removed |= {
        m: m.start for m in entry.members if m.start >= entry.span[1] > entry.span[0]
    }
