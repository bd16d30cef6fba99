"""The one way in which a document is translated: read, translate each distinct segment, write."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import starmap
from typing import Any, NamedTuple, Protocol

from dragoman.documents.core.briefs import briefed
from dragoman.documents.core.catalogue import CatalogueDocument
from dragoman.documents.core.document import Document, Malformed, Reading
from dragoman.documents.core.house import in_house, style_of
from dragoman.pipeline.records import Finished, Origin
from dragoman.progress import with_progress
from dragoman.text.lines import MAX_LINE
from dragoman.text.marked import Marked
from dragoman.workflows.review.checked import Checked, checked

NOTHING = "it has nothing to translate"
_SAMPLED_SEGMENTS = 200

Translate = Callable[[Sequence[Marked]], Iterable[Finished]]
"""Gives each segment's translation, in order."""
Read = Callable[[bytes, Reading], Document]
Notes = Sequence[Mapping[int, str]]
"""For each document, the reasons for review, keyed by the segment's index."""


class Files(NamedTuple):
    """One document, or several that are read in the same way."""

    read: Read
    contents: Sequence[bytes]
    reading: Reading


class SegmentText(NamedTuple):
    """A segment, without its ties to the file."""

    place: str
    source: Marked
    key: str = ""


class Written(NamedTuple):
    data: bytes
    warnings: Sequence[str]
    """The format's own warnings, which concern no single segment."""
    by_segment: Mapping[int, Sequence[str]]


class Opened(Protocol):
    units: list[list[SegmentText]]
    """The segments of each document."""

    def write(
        self, translations: Sequence[Sequence[Marked]], notes: Notes = ()
    ) -> list[Written]: ...


class Draft(NamedTuple):
    """A segment's translation, without its sentences' records, which take far more memory."""

    marked: Marked
    checked: Checked
    origins: frozenset[Origin]


class Translated(NamedTuple):
    data: bytes
    warnings: list[str]
    """Each warning begins with its place."""
    file_warnings: Sequence[str] = ()
    """Those of them that concern no single segment."""


class Unwritable(Malformed):
    def __init__(self, character: str) -> None:
        problem = f"the translation has {character!r}, which the file's encoding lacks"
        super().__init__(None, f"{problem}; save the file as UTF-8")
        self.character = character

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.character,)


def read_to_translate(read: Read, data: bytes, reading: Reading) -> Document:
    document = read(data, reading)
    for segment in document.segments:
        if len(segment.source.text) > MAX_LINE:
            raise Malformed(None, f"{segment.place}: over {MAX_LINE:,} characters; split it")
    return document


class OpenedHere:
    """Documents that are read and written in this process."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.documents = [read_to_translate(files.read, d, files.reading) for d in files.contents]
        self.units = [_units(document, files.reading) for document in self.documents]

    def write(self, translations: Sequence[Sequence[Marked]], notes: Notes = ()) -> list[Written]:
        for document, texts in zip(self.documents, translations, strict=True):
            for segment, text in zip(document.segments, texts, strict=True):
                segment.take(text)
        for document, reasons in zip(self.documents, notes, strict=False):
            for index, reason in reasons.items():
                document.segments[index].reason = document.segments[index].reason or reason
        try:
            return [_written(document) for document in self.documents]
        except UnicodeEncodeError as error:
            raise Unwritable(error.object[error.start]) from None


def _units(document: Document, reading: Reading) -> list[SegmentText]:
    segments = document.segments
    if reading.briefs:
        requests = briefed(segments, isinstance(document, CatalogueDocument))
    else:
        requests = [segment.request for segment in segments]
    style = style_of(document, reading.target)
    return [
        SegmentText(segment.place, in_house(request, segment, style), segment.key)
        for segment, request in zip(segments, requests, strict=True)
    ]


def _written(document: Document) -> Written:
    data = document.write()
    by_segment = {i: each.warnings for i, each in enumerate(document.segments) if each.warnings}
    return Written(data, list(document.warnings), by_segment)


def translate_segments(
    texts: Sequence[Marked], translate: Translate, reuse: bool
) -> Iterator[Draft]:
    """All that translates segments comes through here. `reuse` sends a repeated text only once."""
    due = list(dict.fromkeys(texts)) if reuse else texts
    drafts = starmap(_draft, zip(due, translate(due), strict=True))
    made: dict[Marked, Draft] = {}
    for text in texts if reuse else ():
        if text not in made:
            made[text] = next(drafts)
        yield made[text]
    yield from drafts


def translate_documents(
    opened: Opened,
    translate: Translate,
    reuse: bool,
    observe: Callable[[Checked], None] = lambda segment: None,
) -> list[Translated]:
    """`observe` is given each segment, with its place."""
    texts = [unit.source for units in opened.units for unit in units]
    drafts = iter(list(translate_segments(texts, translate, reuse)))
    done = [[next(drafts) for _ in units] for units in opened.units]
    translations = [[draft.marked for draft in results] for results in done]
    notes = [{i: s.reason for i, (_, s, _) in enumerate(results) if s.review} for results in done]
    translated = []
    for units, results, written in zip(
        opened.units, done, opened.write(translations, notes), strict=True
    ):
        warnings = list(written.warnings)
        for index, (unit, (_, segment, _)) in enumerate(zip(units, results, strict=True)):
            segment = segment.warned(written.by_segment.get(index, ()))
            warnings += [f"{unit.place}: {warning}" for warning in segment.warnings]
            observe(replace(segment, place=unit.place, key=unit.key))
        translated.append(Translated(written.data, warnings, written.warnings))
    return translated


def _draft(source: Marked, done: Finished) -> Draft:
    assert done.marked is not None
    origins = frozenset(sentence.origin for sentence in done.translation.sentences)
    return Draft(done.marked, checked(source.text, done.marked.text, done.translation), origins)


def showing_progress(translate: Translate, name: str) -> Translate:
    return lambda texts: with_progress(translate(texts), name, len(texts), "segments")


def language_sample(
    read: Read, data: bytes, encoding: str, open: Callable[[Files], Opened] = OpenedHere
) -> str:
    """A document's first words, from which its language can be told."""
    [units] = open(Files(read, [data], Reading(None, None, encoding, overwrite=True))).units
    return sample_of(units)


def sample_of(units: Sequence[SegmentText]) -> str:
    return " ".join(unit.source.text for unit in units[:_SAMPLED_SEGMENTS])
