"""The one way in which a document is translated: read, translate each distinct segment, write."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Protocol

from dragoman.documents import formats
from dragoman.documents.core.document import Document, Malformed, Reading
from dragoman.pipeline.records import Finished
from dragoman.text.lines import MAX_LINE
from dragoman.text.marked import Marked
from dragoman.workflows.review.checked import Checked, checked

NOTHING = "it has nothing to translate"
_SAMPLED_SEGMENTS = 200

Translate = Callable[[Sequence[Marked]], Iterable[Finished]]
"""Gives each segment's translation, in order."""
Notes = Sequence[Mapping[int, str]]
"""For each document, the reasons for review by their segments' index."""


class Files(NamedTuple):
    """One document, or several that are read in the same way."""

    format: str | Callable[[bytes, Reading], Document]
    """Its name, or a reader that no file is given to by its name."""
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
    """The format's own, about no one segment."""
    by_segment: Mapping[int, Sequence[str]]


class Opened(Protocol):
    units: list[list[SegmentText]]
    """Of each document."""

    def write(
        self, translations: Sequence[Sequence[Marked]], notes: Notes = ()
    ) -> list[Written]: ...


class Translated(NamedTuple):
    data: bytes
    warnings: list[str]
    """Each begins with its place."""


class Unwritable(Malformed):
    def __init__(self, character: str) -> None:
        problem = f"the translation has {character!r}, which the file's encoding lacks"
        super().__init__(None, f"{problem}; save the file as UTF-8")
        self.character = character

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.character,)


class OpenedHere:
    """Documents that are read and written in this process."""

    def __init__(self, files: Files) -> None:
        format = files.format
        read = partial(formats.read, format) if isinstance(format, str) else format
        self.documents = [read(data, files.reading) for data in files.contents]
        self.units = [
            [SegmentText(s.place, s.request, s.key) for s in d.segments] for d in self.documents
        ]
        for place, source, _ in (unit for units in self.units for unit in units):
            if len(source.text) > MAX_LINE:
                raise Malformed(None, f"{place}: over {MAX_LINE:,} characters; split it")

    def write(self, translations: Sequence[Sequence[Marked]], notes: Notes = ()) -> list[Written]:
        for document, texts in zip(self.documents, translations, strict=True):
            for segment, text in zip(document.segments, texts, strict=True):
                segment.translation = text
        for document, reasons in zip(self.documents, notes, strict=False):
            for index, reason in reasons.items():
                document.segments[index].reason = reason
        try:
            return [_written(document) for document in self.documents]
        except UnicodeEncodeError as error:
            raise Unwritable(error.object[error.start]) from None


def _written(document: Document) -> Written:
    data = document.write()
    by_segment = {i: each.warnings for i, each in enumerate(document.segments) if each.warnings}
    return Written(data, list(document.warnings), by_segment)


def sources(opened: Opened, reuse: bool) -> list[Marked]:
    """What has to be translated. With `reuse`, a segment that is repeated is there once."""
    every = [unit.source for units in opened.units for unit in units]
    return list(dict.fromkeys(every)) if reuse else every


def translate_documents(
    opened: Opened,
    translate: Translate,
    reuse: bool,
    observe: Callable[[Checked], None] = lambda segment: None,
) -> list[Translated]:
    """`observe` is given each segment, with its place."""
    texts = sources(opened, reuse)
    # Each sentence's record would take several times the memory of the document.
    results = [_summary(*pair) for pair in zip(texts, translate(texts), strict=True)]
    by_source, in_order = dict(zip(texts, results, strict=True)), iter(results)
    done = [[by_source[u.source] if reuse else next(in_order) for u in us] for us in opened.units]
    translations = [[translation for translation, _ in results] for results in done]
    notes = [{i: s.reason for i, (_, s) in enumerate(results) if s.review} for results in done]
    translated = []
    for units, results, written in zip(
        opened.units, done, opened.write(translations, notes), strict=True
    ):
        warnings = list(written.warnings)
        for index, (unit, (_, segment)) in enumerate(zip(units, results, strict=True)):
            segment = segment.warned(written.by_segment.get(index, ()))
            warnings += [f"{unit.place}: {warning}" for warning in segment.warnings]
            observe(replace(segment, place=unit.place, key=unit.key))
        translated.append(Translated(written.data, warnings))
    return translated


def _summary(source: Marked, done: Finished) -> tuple[Marked, Checked]:
    assert done.marked is not None
    return done.marked, checked(source.text, done.marked.text, done.translation)


def language_sample(
    format: str, data: bytes, encoding: str, open: Callable[[Files], Opened] = OpenedHere
) -> str:
    """A document's first words, from which its language can be told."""
    [units] = open(Files(format, [data], Reading(None, None, encoding, overwrite=True))).units
    return " ".join(unit.source.text for unit in units[:_SAMPLED_SEGMENTS])
