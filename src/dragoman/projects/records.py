"""What the state file knows of one translation: what it was made from, and who made it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import msgspec
from msgspec.structs import replace

from dragoman.documents.core.entries import Entry, with_stem
from dragoman.files import text_digest

State = Literal["approved", "draft", "stale", "missing"]
UNKNOWN_TERMS = "?"
"""Version 1 of the state file did not note which terms a draft was made with."""
_ESCAPED_QUOTE = re.compile(r"""\\(?=["'])|'(?=')""")


class Record(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    key: str | None = None
    """An entry's key, or a paragraph's digest. The record of the whole file has none."""
    source: str = ""
    """The digest of the source. It is empty for a paragraph that a person has added."""
    translation: tuple[str, ...] = ()
    """The digest of the entry, or of each paragraph that the translation reads as."""
    machine: bool = False
    """Whether the machine wrote it, and nobody has approved it."""
    review: str = ""
    """Why a person should read it."""
    text: tuple[str, ...] = ()
    """The source's segments. They guide the next translation when the source changes."""
    origin: str = ""
    """Of the whole file: the source's path."""
    stale: bool = False
    was: str = ""
    """Of a stale translation: the digest of the source that a person had translated."""
    dismissed: bool = False
    """Whether a person has seen its findings."""
    wording: str = ""
    """The digest of an unapproved entry's words. New quotes or line breaks do not approve it."""
    terms: str = ""
    """The digest of the glossary's terms that a draft was made with."""
    handoff: str = ""
    """The digest of the XLIFF that delivered it. A corrected delivery of that may replace it."""
    note: str = ""
    """The digest of the entry's comment, if that is a copy of the source's."""
    former: tuple[str, ...] = ()
    """The translations that it had before, as `former.py` spells them."""
    forms: tuple[str, ...] = ()
    """The digests of a plural's forms that the machine wrote, and that nobody has edited."""
    marks: tuple[str, ...] = ()
    """For each segment of the source, the digests of its links and other inline markup."""

    # The rest is for prose.
    gap: str = ""
    """The digest of what stands before the paragraph in the source."""
    written: str = ""
    """The digest of that gap as we would write it. Any other in the translation is a person's."""
    lines: str = ""
    """The digests of that gap's lines, if it has any. They show what a person has changed."""
    segments: tuple[str, ...] = ()
    """The digest of each translated segment, where there are several."""
    sketch: str = ""
    """The translation's length and a sample of its letters, by which an edited one is known."""
    margins: tuple[int, int] = (0, 0)
    """How many characters of the translation stand before and after the paragraphs it reads as."""
    follows: bool = False
    """Whether a sentence runs on into it, as in subtitles."""
    is_split: bool = False
    """Whether it begins a block whose translation has several paragraphs."""
    is_joined: bool = False
    """Whether it continues a block, and so has no paragraph of its own in the translation."""
    is_missing: bool = False
    """Whether the translation only has a copy of the source's text in its place."""

    @property
    def state(self) -> State:
        if self.is_missing:
            return "missing"
        if self.stale:
            return "stale"
        return "draft" if self.machine else "approved"

    def approved(self, dismissed: bool = False) -> "Record":
        cleared = replace(self, machine=False, stale=False, is_missing=False, dismissed=dismissed)
        return replace(cleared, review="", was="", wording="", terms="", handoff="", forms=())

    def gone_stale(self, reason: str) -> "Record":
        """For a person's wording that is kept, though its source has changed."""
        was = self.was if self.stale else self.source
        return replace(self, stale=True, was=was, review=reason, dismissed=False)


class Earlier(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A person's translation that is no longer in the file."""

    key: str = ""
    source: str = ""
    text: tuple[str, ...] = ()
    """As in a `Record`."""
    translations: tuple[str, ...] = ()
    """The plain text of each segment."""
    raw: str = ""
    """As the file spelt it. It is empty if the file never had it, or is no text file."""
    stem: str | None = None
    whole: str = ""
    """All of a removed entry, where it held more than its translation, such as a comment."""
    is_backup: bool = False
    """Whether it is only a copy that does not come back, as after a person has replaced it."""


@dataclass
class Section:
    """The records of one translated file."""

    records: list[Record] = field(default_factory=list)
    pending: list[Record] = field(default_factory=list)
    """What holds once the file is written. They are there only if a run was killed at that step."""
    earlier: dict[Earlier, str | None] = field(default_factory=dict)
    """Each with the key of the record after which the state file has it."""
    origin: str = ""
    """The source's path."""

    def updated(self, records: list[Record], earlier: Iterable[Earlier], origin: str) -> "Section":
        """Earlier translations stay where their records were, so that branches merge well."""
        given = dict.fromkeys(earlier)
        earlier = [e for e in given if not (e.is_backup and replace(e, is_backup=False) in given)]
        if not earlier:
            return Section(records, [], {}, origin)
        keys = {record.key for record in records}
        nearest: dict[str | None, str | None] = {}
        last = None
        for record in self.records:
            last = nearest[record.key] = record.key if record.key in keys else last
        places = {
            each: each.key if each.key in keys else nearest.get(self.earlier.get(each, each.key))
            for each in earlier
        }
        return Section(records, [], places, origin)


def value_digest(raw: str) -> str:
    """It is the same for other quotes, indentation or line ends."""
    is_plain = raw.isprintable() and "  " not in raw  # Then spaces are its only white space.
    text = raw.strip() if is_plain else " ".join(raw.split())
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        text = text[1:-1]
    return text_digest(_ESCAPED_QUOTE.sub("", text) if "'" in text or '"' in text else text)


def entry_digest(entry: Entry) -> str:
    """It is the same, too, for a plural whose keys have another stem."""
    return value_digest(entry.raw if entry.stem is None else with_stem(entry.raw, entry.stem, ""))


def source_digest(entry: Entry) -> str:
    return entry_digest(entry) if entry.source is None else value_digest(entry.source)
