"""What every kind of file shares while it is brought up to date."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from msgspec import structs

from dragoman.documents.core.document import Document, Malformed, OtherFormat, Reading, Segment
from dragoman.errors import InputError
from dragoman.projects.paths import Target
from dragoman.projects.state import Record, Section
from dragoman.workflows.documents import read_to_translate
from dragoman.workflows.review.checked import Checked, readable

CHANGED = "its source changed, and it was translated again"
BOTH_CHANGED = (
    "both it and its source changed since the last sync, so it was kept; if it is out of date, "
    "correct it, or delete it to have it translated"
)
_WORD = re.compile(rb"[A-Za-z][A-Za-z\x80-\xff]{2,}")
_XML_DECLARATION = {b"xml", b"version", b"encoding", b"utf", b"UTF"}
SIMILAR = 60
"""From this ratio on, a new source counts as a change of one that is gone."""


class NoText(OtherFormat):
    """A document with nothing to translate, which is copied."""


class KnownTranslation(NamedTuple):
    """A sound translation, for the memory."""

    source: str
    target: str
    context: str = ""
    is_machine: bool = False
    is_stale: bool = False
    """Its source is no longer in the file."""


class Inputs(NamedTuple):
    target: Target
    source: bytes
    existing: bytes | None
    """The translated file, if there is one."""
    section: Section
    accept: bool = False
    """Whether what is listed for review counts as read."""


@dataclass
class Result:
    data: bytes | None
    """None if the file stays as it is."""
    records: list[Record]
    review: list[Checked] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """Each reads on from the translated file's name and a colon."""
    needs_backup: bool = False


class Update:
    """A plan for one translated file. Making it needs no model."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.due: list[Segment] = []
        self.pairs: list[KnownTranslation] = []
        self.source_digest = ""
        """Of a file that is only copied."""
        self.old_records: list[Record] = []
        """Those that hold for the file as it is."""
        self.drops_work = False
        """Whether a person's text in the existing file will not be in the new one."""
        self.reads_as_empty = False
        """Whether the existing file is new to us, and has no entry or paragraph."""
        self.counts: Counter[str] = Counter()
        """Of the entries or blocks that are new, changed, moved, removed and kept."""

    def finish(self, done: Mapping[Segment, Checked]) -> Result:
        """Once each of `due` has its translation."""
        raise NotImplementedError

    def read_source(self, data: bytes) -> Document:
        target = self.inputs.target
        assert target.format
        return read_to_translate(target.format.read, data, target.reading)

    def read_translation(self, data: bytes, is_bilingual: bool, is_new: bool = False) -> Document:
        try:
            return read_translation(self.inputs.target, data, is_bilingual)
        except Malformed as error:
            problem = f": it would not be readable once updated ({str(error).lstrip(',: ')})"
            raise self.refusal(problem if is_new else str(error)) from None

    def refusal(self, problem: str) -> InputError:
        """`problem` reads on from the file's name."""
        return InputError(f"{self.inputs.target.path}{problem}; it is left untouched")

    def unrelated(self) -> InputError:
        source = self.inputs.target.source
        return self.refusal(
            f": none of its text is a translation of what {source} holds now; check that file and "
            "--out, or delete this one to have it translated anew"
        )

    def check_nothing_lost(self, result: Result) -> None:
        """A file that reads as empty may still hold words, such as code or comments."""
        if self.reads_as_empty and self.inputs.existing and result.data:
            old, new = (set(_WORD.findall(data)) for data in (self.inputs.existing, result.data))
            if old - new - _XML_DECLARATION:
                raise self.unrelated()

    def records(
        self, found: Sequence[str], seen: Callable[[Record], Sequence[str]]
    ) -> list[Record]:
        """After a killed run: those of before or of after its write, whichever the file is like."""
        section = self.inputs.section
        records = section.records
        if section.pending:
            from rapidfuzz.distance import Indel

            records = min(
                (records, section.pending),
                key=lambda each: Indel.distance([d for r in each for d in seen(r)], found),
            )
        self.old_records = records
        if self.inputs.accept:
            return [
                structs.replace(r, review="", machine=False) if r.review else r for r in records
            ]
        return records


def read_translation(target: Target, data: bytes, is_bilingual: bool) -> Document:
    assert target.format
    reading = replace(target.reading, in_folder=False)
    own: Reading = reading if is_bilingual else replace(reading, source=reading.target)
    try:
        return target.format.read(data, own)
    except Malformed as error:
        try:  # A copy of the source still names that language.
            return target.format.read(data, reading)
        except Malformed:
            raise error from None


def written(write: Callable[[], bytes]) -> bytes:
    try:
        return write()
    except UnicodeEncodeError as error:
        raise Malformed(
            None,
            f"the translation has {error.object[error.start]!r}, which the file's encoding "
            "lacks; save the file and its translation as UTF-8",
        ) from None


def reasons(segments: Sequence[Segment], done: Mapping[Segment, Checked], *first: str) -> str:
    """Why new translations need review. The format has added its own once it has written them."""
    own = (r for s in segments if s in done for r in (done[s].reason, *s.warnings))
    return "; ".join(dict.fromkeys(filter(None, (*first, *own))))


def to_review(
    record: Record, text: Sequence[str], place: str, key: str, made: Sequence[Checked], old: str
) -> Checked:
    """`made` is what this run knows of its segments, and `old` the person's text that it lost."""
    warnings = (record.review, *[f'it replaces "{readable(old)}"'] * bool(old))
    return replace(
        made[0] if len(made) == 1 == len(text) == len(record.text) else Checked("", ""),
        source=readable("\n".join(record.text)),
        text=readable("\n".join(text)),
        warnings=warnings,
        review=True,
        reason="; ".join(warnings),
        place=place,
        key=key,
    )


def plain(segments: Sequence[Segment]) -> tuple[str, ...]:
    return tuple(segment.source.text for segment in segments)
