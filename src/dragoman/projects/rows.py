"""A project's translations as people work with them: one row for each entry or paragraph."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from dragoman.documents.core.document import Part, Segment
from dragoman.documents.core.message_syntax import WOULD_NOT_LOAD
from dragoman.documents.messages.comparing import fault
from dragoman.documents.pairs import pair_up
from dragoman.projects.records import Record, State
from dragoman.text.marked import Marked
from dragoman.workflows.review.checked import readable


@dataclass
class Row:
    id: str
    """No other row of its file has it. It stays the same while the source does."""
    key: str
    """As it is shown. A paragraph has none."""
    state: State
    sources: list[Segment]
    translated: list[Segment] = field(default_factory=list)
    """Their `source` is the translation. They pair up with `sources` if `is_paired`."""
    no_prose: list[Segment] = field(default_factory=list)
    """A translation that has no segments, such as a lone placeholder, so that it is checked too."""
    source_digest: str = ""
    record_key: str = ""
    """Under which the state would keep an earlier translation of it."""
    digest: str = ""
    """Of the translation. An answer is taken only while both digests are the same."""
    place: str = ""
    """In the translated file."""
    note: str = ""
    reason: str = ""
    """Why it is listed for review."""
    is_due: bool = False
    """Whether the next sync would write it."""
    is_dismissed: bool = False
    is_machine: bool = False
    handoff: str = ""
    """As in its record."""
    earlier: str = ""
    """Of a stale draft: what a person had written for the earlier source."""
    raw: tuple[str, str] | None = None
    """The source and the translation as their files spell them, if they are edited in that form."""
    is_editable: bool = True
    has_markup_as_text: bool = True
    """Whether its segments' markup can be shown as the file spells it."""

    @classmethod
    def of(cls, record: Record, id: str, key: str, sources: list[Segment]) -> "Row":
        # A person's text that is listed for review is not approved either.
        state = "draft" if record.state == "approved" and record.review else record.state
        row = cls(id, key, state, sources, reason=record.review, handoff=record.handoff)
        row.is_dismissed, row.is_machine = record.dismissed, record.machine
        return row

    @property
    def is_paired(self) -> bool:
        return [each.plural for each in self.sources] == [each.plural for each in self.translated]

    def fault(self, language: str) -> str:
        """Why the program would not load the translation."""
        if not self.has_markup_as_text:
            return ""
        units = pair_up(self.sources, self.translated or self.no_prose, language)
        return next((each for each in map(fault, units) if each.startswith(WOULD_NOT_LOAD)), "")

    @property
    def fields(self) -> list["Field"]:
        """What a person reads, and may type in."""
        if self.raw:
            return [Field("", *self.raw)]
        shown = attrgetter("spelt") if self.has_markup_as_text else _readable
        if self.is_paired or not self.translated:
            texts = [shown(each) for each in self.translated] or [""] * len(self.sources)
            pairs = zip(self.sources, texts, strict=True)
            return [Field(source.plural, shown(source), text) for source, text in pairs]
        sides = (self.sources, self.translated)
        return [Field("", *("\n".join(map(shown, side)) for side in sides))]


def _readable(segment: Segment) -> str:
    return readable(segment.source.text)


class Field(NamedTuple):
    plural: str
    """The category of a plural form."""
    source: str
    text: str


class Answer(NamedTuple):
    """What a person has done with a row."""

    texts: Sequence[str] | None = None
    """As they were typed, one for each of the row's `fields`."""
    delivered: Sequence[Marked | list[Part]] | None = None
    """From a translator's tool, one for each of the row's `sources`. With neither, the translation
    stays as it is."""
    reason: str = ""
    """If there is one, the translation is not approved, and is listed for review."""
    dismisses: bool = False
    """Whether the person has seen its findings."""
    handoff: str = ""
    """The digest of the XLIFF that it comes from."""

    @property
    def record(self) -> Record:
        return Record(review=self.reason, dismissed=self.dismisses, handoff=self.handoff)

    @property
    def has_text(self) -> bool:
        return self.texts is not None or self.delivered is not None


def deliver(segment: Segment, translation: Marked | list[Part]) -> None:
    """A translation comes as parts if it has markup that its source lacks."""
    segment.is_machine = False
    if isinstance(translation, Marked):
        segment.kept, segment.translation = None, translation
    else:
        segment.set_parts(translation)
