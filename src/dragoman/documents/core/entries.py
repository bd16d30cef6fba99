"""A catalogue's entries, and the tree of members in which its file holds them."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec

from dragoman.documents.core.document import Segment
from dragoman.documents.core.splice import Splice
from dragoman.text.plural_rules import CATEGORIES

_FORM = "|".join(CATEGORIES)
_NO_TEXT = re.compile(
    rf"""(?:</?item\b[^<>]*>|<string\s*/>|</?string>|"[^"]*"\s*:|\b(?:{_FORM})\s*[:=]"""
    r"""|\{\s*""\s*\}|""|''|[\s,])*+|null|~"""
)


class Inside(NamedTuple):
    """Where a container's members stand."""

    start: int
    end: int
    separator: str = ""
    """What stands between two members besides white space, such as JSON's comma."""
    is_list: bool = False
    """Whether a member is known by its position, so that none may be left out before it."""
    brackets: tuple[str, str] | None = None
    """For a container that is written in a short form, such as <a/>: what to write round the first
    members, in place of the text from `start` to `end`."""


class Member(msgspec.Struct, eq=False):
    """What can be added or removed as a whole: a key with its value, an element, or a row."""

    name: str
    """It is the same in a source and in its translation."""
    start: int
    end: int
    parent: "Member | None" = None
    assignment: tuple[int, int] | None = None
    """The span between its key and its value, which files space in different ways."""
    inside: Inside | None = None
    """None unless it is a container."""
    children: "Sequence[Member]" = ()
    entries: "tuple[Entry, ...]" = ()
    """Those that it holds itself. A header or a piece of metadata has none."""
    inherited: frozenset[str] = frozenset()
    """The names that it has without members of its own for them, as through YAML's merge key."""
    cells: Mapping[str, str] | None = None
    """Of a table's row, by the names of the columns."""

    def add(
        self, name: str, start: int, end: int, assignment: tuple[int, int] | None = None
    ) -> "Member":
        child = Member(name, start, end, self, assignment)
        assert isinstance(self.children, list)
        self.children.append(child)
        return child

    def opened(self, inside: Inside) -> "Member":
        """Makes it a container."""
        self.inside, self.children = inside, []
        return self

    @property
    def path(self) -> tuple[str, ...]:
        return (*self.parent.path, self.name) if self.parent else ()

    def ancestors(self) -> Iterator["Member"]:
        if self.parent:
            yield self.parent
            yield from self.parent.ancestors()

    def all_entries(self) -> Iterator["Entry"]:
        yield from self.entries
        for child in self.children:
            yield from child.all_entries()


class Entry:
    """What a catalogue holds under one key: a message, or all the forms of a plural.

    Its segments are made when they are first asked for, since that is most of the cost of reading.
    Few entries have the attributes below, so the class holds their defaults.
    """

    splice: Splice | None = None
    """The text that its `span` is in."""
    note = ""
    """What the file tells a translator about it."""
    stem: str | None = None
    """Of a plural whose `raw` holds the keys of its forms: what those keys begin with."""
    is_optional = False
    """Whether a translation should not copy it, because the program falls back on the source."""
    is_referred_to = False
    """Whether other entries of its file use it."""
    needs = ""
    """What a file has to define before it can hold this entry, such as a YAML anchor."""
    metadata: Member | None = None
    """A member that describes it, and is removed with it."""
    fit: Callable[[str], str] | None = None
    """Spells a value from another file as it has to be spelt in this entry's place."""

    # The rest is for bilingual files.
    source: str | None = None
    """The source's text."""
    sources: Sequence[str] = ()
    """What is translated. It is set where that may differ from `declared_source`."""
    declared_source: str | None = None
    """What the file calls the source, where a file in the source's language may reword it."""
    source_span: tuple[int, int] | None = None
    """What has to be replaced when the source changes."""
    texts: tuple[str, ...] = ()
    """The plain text of each form of the translation."""
    read_translation: Callable[[], list[Segment]] | None = None
    is_draft = False
    """Whether the file marks the translation as not reviewed."""
    has_comment = False
    """Whether a translator has written a comment inside it."""
    previous: str | None = None
    """The source that its translation was made for, where the file says that this has changed."""
    revived: str | None = None
    """Of an obsolete entry: its member's text once it is in use again."""
    kept: str | None = None
    """A `raw` to write in place of a new translation."""

    def __init__(
        self,
        key: str,
        raw: str,
        span: tuple[int, int],
        members: Sequence[Member],
        make_segments: "Callable[[Entry], list[Segment]]",
    ) -> None:
        self.key = key
        """No two entries of a document have the same."""
        self.raw = raw
        """The value as the file spells it. In a bilingual file it is the translation, or empty."""
        self.span = span
        """Of the value, or in a bilingual file of the translation."""
        self.members = members
        """There are several if each form of a plural has a key of its own."""
        self._make_segments = make_segments
        self._segments: list[Segment] | None = None

    @property
    def segments(self) -> list[Segment]:
        """It has none if it is no prose, or is not to be translated."""
        if self._segments is None:
            self._segments = self._make_segments(self)
        return self._segments

    @property
    def translated(self) -> list[Segment]:
        """In a translated file: segments whose `source` is the translation."""
        if self.source is None:
            return self.segments
        return self.read_translation() if self.raw and self.read_translation else []

    @property
    def translations(self) -> tuple[str, ...]:
        """In a translated file: the plain text of each of its forms."""
        if self.source is None:
            return tuple(segment.source.text for segment in self.segments)
        return self.texts if self.raw else ()

    @property
    def is_empty(self) -> bool:
        """Translation platforms write an empty string for one that nobody has translated."""
        if self.source is not None:
            return not self.raw
        return bool(_NO_TEXT.fullmatch(self.raw))

    def reword(self, texts: Sequence[str]) -> None:
        """For a file in the source's own language: its translation is the source for the others.

        One that is marked for review is not, since a tool may have guessed it from another entry.
        """
        texts = () if self.is_draft else texts
        self.raw, self.is_draft, self.previous = "", False, None
        if all(texts) and texts and "\0".join(texts) != self.source:
            self.declared_source, self.source, self.sources = self.source, "\0".join(texts), texts

    @property
    def is_in_list(self) -> bool:
        return any(each.inside and each.inside.is_list for each in self.members[0].ancestors())


def with_stem(raw: str, old: str | None, new: str | None) -> str:
    """A plural's `raw`, with another stem in the keys of its forms."""
    if old is None or new is None:
        return raw
    return re.sub(rf'"{re.escape(old)}(?=(?:{_FORM})"\s*:)', lambda _: f'"{new}', raw)
