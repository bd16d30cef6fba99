"""Defines what every kind of file shares while it is brought up to date."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from dragoman.documents.core.briefs import briefed
from dragoman.documents.core.document import Document, Malformed, OtherFormat, Segment
from dragoman.documents.editing.editor import read_translation
from dragoman.documents.prose.relocation import Relocation
from dragoman.errors import InputError
from dragoman.files import short_digest
from dragoman.pipeline.records import UNANSWERED, UNUSABLE
from dragoman.projects.paths import Target
from dragoman.projects.records import UNKNOWN_TERMS, Earlier, Record, Section
from dragoman.projects.rows import Answer, Row
from dragoman.text.glossary import Glossary
from dragoman.text.marked import Marked
from dragoman.text.protected import protected_spans
from dragoman.workflows.documents import read_to_translate
from dragoman.workflows.review.checked import Checked, readable

CHANGED = "its source changed, and it was translated again"
BOTH_CHANGED = (
    "both it and its source changed since the last sync, so it was kept; if it is out of date, "
    "correct it, or delete it to have it translated"
)
SMALL_CHANGE = "its source changed in punctuation or letter case, and its wording was kept"
SOURCE_CHANGED = "its source has changed since the last sync"
SIMILAR = 60
"""From this ratio on, a new source counts as a change of one that is gone."""
_WORD = re.compile(rb"[A-Za-z][A-Za-z\x80-\xff]{2,}")
_XML_DECLARATION = {b"xml", b"version", b"encoding", b"utf", b"UTF"}


class NoText(OtherFormat):
    """A document with nothing to translate, which is copied."""


class KnownTranslation(NamedTuple):
    """A sound translation, for the memory."""

    source: str
    target: str
    context: str = ""
    is_machine: bool = False
    leaves_file: bool = False
    """It is true if the file no longer has the translation after this run."""


class Choices(NamedTuple):
    """What a sync is asked to do, besides translating what is missing or changed."""

    accept: bool = False
    redo: bool = False
    prune: bool = False
    glossary: Glossary | None = None
    """A draft is made again if it was made with other terms."""


class Inputs(NamedTuple):
    target: Target
    source: bytes
    existing: bytes | None
    """This is the translated file, if there is one."""
    section: Section
    choices: Choices = Choices()
    untranslated: Collection[str] = ()
    """These are the digests of the source's texts that `merge` had to write into the file."""
    records_of: Callable[[Path], Sequence[Record]] = lambda path: ()
    """Gives the records of another translated file of the same language."""
    relocation: Relocation | None = None
    """It tells where the language's files go, so that a page's links can follow them."""

    def relinked(self, data: bytes) -> bytes:
        """Gives the source with its relative links as the translation needs them."""
        source, path, format, reading = self.target[:4]
        if not (self.relocation and format):
            return data
        return self.relocation.relinked(format, data, reading, source, path)


@dataclass
class Result:
    data: bytes | None
    """It is None if the file stays as it is."""
    records: list[Record]
    earlier: list[Earlier]
    pending: list[Record] | None = None
    """These records are saved before the file is written. None stands for all of them."""
    review: list[Checked] = field(default_factory=list)
    written: list[Checked] = field(default_factory=list)
    """This lists what the run wrote, apart from what is in `review`."""
    warnings: list[str] = field(default_factory=list)
    """Each reads on from the translated file's name and a colon."""
    needs_backup: bool = False
    row: Callable[[str], Row] | None = None
    """Gives an answered row as the new file has it, if that is known without planning anew."""


class Update:
    """A plan for one translated file. Making it needs no model and changes nothing."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.due: list[Segment] = []
        """These segments of the source need a translation."""
        self.source_digest = ""
        """It is set only for a file that is copied or made anew as a whole."""
        self.old_records: list[Record] = inputs.section.records
        """These records describe the file as it is before the update."""
        self.drops_work = False
        """It is true if the new file will lack a person's text that the existing one has."""
        self.reads_as_empty = False
        """It is true if the existing file has no records, and no entry or paragraph."""
        self.counts: Counter[str] = Counter()
        """It counts the entries or paragraphs that are new, changed, moved, removed and kept."""

    def rows(self) -> Iterator[Row]:
        raise NotImplementedError

    def row(self, id: str) -> Row | None:
        return next((row for row in self.rows() if row.id == id), None)

    def digests(self) -> set[str]:
        """Gives the digests of the file's translations and their sources, as records have them."""
        raise NotImplementedError

    def known(self, due: Collection[str]) -> Iterable[KnownTranslation]:
        """Gives the file's translations that may guide those of the `due` texts."""
        return ()

    def prepare(self) -> list[Segment]:
        """Gives the segments to translate: those of `due`, in the form that the file needs."""
        return self.due

    def requests(self, prepared: Sequence[Segment]) -> list[Marked]:
        """What is asked of the model for the segments from `prepare`, each with its brief."""
        return briefed(prepared, are_messages=False)

    def finish(self, done: Mapping[Segment, Checked]) -> Result:
        """Makes the new file and its records, once each prepared segment has its translation."""
        raise NotImplementedError

    def answered(self, answers: Mapping[str, Answer]) -> Result:
        """Takes people's answers by the ids of their rows, in place of a sync."""
        raise NotImplementedError

    def read_source(self, data: bytes) -> Document:
        target = self.inputs.target
        assert target.format
        return read_to_translate(target.format.read, data, target.reading)

    def read_translation(self, data: bytes, is_bilingual: bool) -> Document:
        target = self.inputs.target
        assert target.format
        return read_translation(target.format, data, target.reading, is_bilingual)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Names the translated file in what its reader refuses."""
        try:
            yield
        except Malformed as error:
            raise self.refusal(str(error).replace(": line", ", line", 1)) from None

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except Malformed as error:
            problem = str(error).lstrip(",: ")
            raise self.refusal(f": it would not be readable once updated ({problem})") from None
        except UnicodeEncodeError as error:
            raise self.refusal(
                f": the translation has {error.object[error.start]!r}, which the file's encoding "
                "lacks; save the file and its source as UTF-8"
            ) from None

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

    def choose_records(self, found: Sequence[str]) -> list[Record]:
        """Gives the records that describe the file, which has the digests `found`.

        A killed run leaves those from before its write and those from after it.
        """
        section = self.inputs.section
        if section.pending:
            from rapidfuzz.distance import Indel

            self.old_records = min(
                (section.records, section.pending),
                key=lambda each: Indel.distance([d for r in each for d in r.translation], found),
            )
        return self.old_records

    def earlier_without(self, revived: Collection[Earlier | None]) -> list[Earlier]:
        """What has come back stays as a copy, since a merge in git may yet lose it in the file."""
        earlier = self.inputs.section.earlier
        return [structs.replace(e, is_backup=True) if e in revived else e for e in earlier]

    def terms(self, texts: Iterable[str], unless_given: str = "") -> str:
        """Gives the digest of the glossary's terms in the texts, or without one `unless_given`."""
        if not (glossary := self.inputs.choices.glossary):
            return unless_given
        found = {f"{term.entry}={term.target}" for text in texts for term in glossary.find(text)}
        return short_digest(*sorted(found))

    def needs_new_draft(self, record: Record) -> bool:
        if not (record.machine and record.text):
            return False
        if self.inputs.choices.accept and record.review:
            return False
        has_other_terms = self.terms(record.text, record.terms) != record.terms
        is_asked_again = self.inputs.choices.redo or _is_unanswered(record.review)
        return is_asked_again or (has_other_terms and record.terms != UNKNOWN_TERMS)

    def is_untranslated(self, segments: Sequence[Segment]) -> bool:
        """Tells whether `merge` copied one of the segments from the source, untranslated."""
        digests = self.inputs.untranslated
        return any(short_digest(segment.source.text) in digests for segment in segments)


def guiding(earlier: Earlier) -> list[KnownTranslation]:
    if len(earlier.text) != len(earlier.translations):
        return []
    pairs = zip(earlier.text, earlier.translations, strict=True)
    return [KnownTranslation(*pair, leaves_file=True) for pair in pairs]


def _is_unanswered(reason: str) -> bool:
    return UNANSWERED in reason or UNUSABLE in reason


def keep_if_unanswered(
    segments: Sequence[Segment], earlier: Sequence[str], done: Mapping[Segment, Checked]
) -> None:
    """Where a model gave nothing, the earlier wording serves better than the source's text,
    unless their placeholders differ. The next sync asks the model again."""

    def spans(text: str) -> list[str]:
        return sorted(text[start:end] for start, end, _ in protected_spans(text))

    for segment, text in (
        zip(segments, earlier, strict=True) if len(segments) == len(earlier) else ()
    ):
        has_failed = segment in done and _is_unanswered(done[segment].reason)
        if has_failed and not segment.marks and spans(text) == spans(segment.source.text):
            segment.take(Marked(text))


def reasons(segments: Sequence[Segment], done: Mapping[Segment, Checked], *first: str) -> str:
    """Says why new translations need review. A format adds its reasons as it writes them."""
    own = (r for s in segments if s in done for r in (done[s].reason, *s.warnings))
    return "; ".join(dict.fromkeys(filter(None, (*first, *own))))


def add_listing(result: Result, row: Row, made: Sequence[Checked]) -> None:
    """Lists a row for review, or as written. `made` is what this run knows of its segments."""
    source, text = ("\n".join(plain(side)) for side in (row.sources, row.translated))
    replaces = f'it replaces "{readable(row.earlier)}"' if row.earlier and row.reason else ""
    warnings = tuple(filter(None, (row.reason, replaces)))
    is_whole = len(made) == 1 == len(row.sources) == len(row.translated)
    listed = replace(
        made[0] if is_whole else Checked("", ""),
        source=readable(source),
        text=readable(text),
        warnings=warnings,
        review=bool(warnings),
        reason="; ".join(warnings),
        place=row.place,
        key=row.key,
        state=row.state,
    )
    (result.review if warnings else result.written).append(listed)


def plain(segments: Sequence[Segment]) -> tuple[str, ...]:
    return tuple(segment.source.text for segment in segments)
