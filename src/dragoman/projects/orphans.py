"""Tells whether a translation whose source is gone can be deleted with no loss."""

from collections.abc import Sequence
from pathlib import Path

from dragoman.documents import formats
from dragoman.documents.core.catalogue import entries_of
from dragoman.documents.core.document import Reading
from dragoman.documents.editing.editor import read_translation
from dragoman.documents.prose.paragraphs import Prose, gap_digest
from dragoman.errors import InputError
from dragoman.projects.prose.split_cues import recorded_gaps
from dragoman.projects.records import Record, entry_digest
from dragoman.projects.whole_files import file_digest


def is_as_written(path: Path, records: Sequence[Record], source: str, language: str) -> bool:
    """Whether all of it is the machine's, and nobody has touched it since."""
    if not all(record.machine or not record.text for record in records):
        return False
    seen, data = [each for record in records for each in record.translation], path.read_bytes()
    if len(records) == 1 and records[0].key == "":
        return records[0].machine and seen == [file_digest(data)]
    format = formats.of(path)
    if not format or not all(record.source for record in records if record.key != "end"):
        return False
    reading = Reading(source, language, overwrite=True, syncing=True)
    try:
        document = read_translation(format, data, reading, format.kind == "bilingual")
    except InputError:
        return False
    if entries_of(document):
        return seen == [entry_digest(entry) for entry in entries_of(document) if entry.raw]
    page = Prose(format, data, document, False)
    if page.is_packed:
        return seen[-1:] == [page.rest()] and seen[:-1] == [p.digest for p in page.paragraphs]
    if seen != [p.digest for p in page.paragraphs]:
        return False
    gaps = [gap_digest(gap, loosely=True) for gap in recorded_gaps(page, records)]
    return gaps == [r.written for r in records]
