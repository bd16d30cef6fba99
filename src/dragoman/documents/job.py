"""Translates a file, or the files of a folder."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from dragoman.documents import formats
from dragoman.documents.document import (
    MAX_BYTES,
    Document,
    Malformed,
    OtherFormat,
    Reading,
    Segment,
)
from dragoman.documents.report import Report
from dragoman.errors import InputError
from dragoman.files import staged
from dragoman.progress import with_progress
from dragoman.text.lines import MAX_LINE, find_encoding
from dragoman.text.marked import Marked

Translate = Callable[[Iterable[Marked]], Iterator[tuple[Marked, tuple[str, ...]]]]
"""Gives each segment's translation with its warnings, in order."""


@dataclass
class Job:
    translate: Translate
    reading: Reading
    format: str | None = None
    reuse: bool = True
    """Whether a segment that a document repeats is translated once."""
    survey: Callable[[Iterable[Marked]], None] | None = None
    """If it is given, it gets the segments, and nothing is translated or written."""
    report: Report = field(default_factory=Report)

    def run(self, source: Path, target: Path) -> Report:
        find_encoding(self.reading.encoding)
        if self.format:
            self.format = formats.named(self.format)
        if source.is_dir():
            self._folder(source, target)
            return self.report
        if not source.exists():
            raise InputError(f"{source} does not exist; check the path")
        if not (format := self.format or formats.of(source)):
            raise InputError(
                f"{source} has no suffix that we know; give --format, one of {formats.NAMES}"
            )
        target = target / source.name if target.is_dir() else target
        _check_output(target, {_identity(source)})
        try:
            self._file(source, target, format)
        except Malformed as error:
            raise InputError(f"{source}{error}") from None
        return self.report

    def _folder(self, source: Path, target: Path) -> None:
        if target.exists() and (not target.is_dir() or target.samefile(source)):
            raise InputError(f"cannot write {source} to {target}; give -o another folder")
        files = list(self._files(source, target.resolve()))
        if not any(map(self._format_in_folder, files)):
            raise InputError(f"{source} holds no document; the formats are {formats.NAMES}")
        inputs = {_identity(file) for file in files if file.exists()}
        for file in files:
            output = target / file.relative_to(source)
            if file.suffix.lower() == ".pot" and not file.with_suffix(".po").exists():
                output = output.with_suffix(".po")
            try:
                _check_output(output, inputs)
                self._member(file, output)
            except Malformed as error:
                self.report.failures.append(f"{file}{error}")
            except InputError as error:
                self.report.failures.append(str(error))
            except OSError as error:
                self._failed(error)

    def _files(self, folder: Path, skipped: Path) -> Iterator[Path]:
        """Not hidden ones, such as a repository's own, nor those in the output's folder."""
        for parent, folders, names in os.walk(folder, onerror=self._failed):
            folders[:] = sorted(
                name
                for name in folders
                if name[0] != "." and Path(parent, name).resolve() != skipped
            )
            yield from (Path(parent, name) for name in sorted(names) if name[0] != ".")

    def _failed(self, error: OSError) -> None:
        self.report.failures.append(
            f"{error.filename}: {error.strerror}; check the file and the disk"
        )

    def _format_in_folder(self, file: Path) -> str | None:
        """There, a format that is asked for chooses the files."""
        format = formats.of(file)
        return format if self.format in (None, format) else None

    def _member(self, file: Path, output: Path) -> None:
        if not file.is_file():
            raise Malformed(None, "not a regular file; remove it from the folder")
        if format := self._format_in_folder(file):
            try:
                return self._file(file, output, format)
            except OtherFormat:
                pass
        if self.survey:
            return None
        output.parent.mkdir(parents=True, exist_ok=True)
        with staged(output) as temporary:
            shutil.copyfile(file, temporary)
        self.report.copied += 1

    def _file(self, source: Path, target: Path, format: str) -> None:
        with source.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise Malformed(None, f"larger than {MAX_BYTES >> 20} MiB; split it")
        document = formats.read(format, data, self.reading)
        groups = distinct(document.segments, self.reuse)
        if self.survey:
            return self.survey(group[0].source for group in groups)
        target.parent.mkdir(parents=True, exist_ok=True)
        with staged(target.resolve()) as temporary:
            temporary.touch()  # A folder that cannot be written to shows before the work is done.
            results = self.translate(group[0].source for group in groups)
            shown = list(with_progress(results, source.name, len(groups), "segments"))
            warnings = fill(groups, iter(shown))
            temporary.write_bytes(written(document))
        self.report.files += 1
        self.report.segments += len(document.segments)
        self.report.warnings += [f"{source}, {warning}" for warning in warnings]


def distinct(segments: list[Segment], reuse: bool = True) -> list[list[Segment]]:
    """In groups that need one translation each."""
    alike: dict[object, list[Segment]] = {}
    for index, segment in enumerate(segments):
        if len(segment.source.text) > MAX_LINE:
            raise Malformed(None, f"{segment.place}: over {MAX_LINE:,} characters; split it")
        alike.setdefault(segment.source if reuse else index, []).append(segment)
    return list(alike.values())


def fill(
    groups: list[list[Segment]], results: Iterator[tuple[Marked, tuple[str, ...]]]
) -> list[str]:
    """Takes a result for each group, and gives the warnings."""
    found = []
    for group, (translation, warnings) in zip(groups, results, strict=False):
        for segment in group:
            segment.translation = translation
            found += [f"{segment.place}: {warning}" for warning in warnings]
    return found


def written(document: Document) -> bytes:
    try:
        return document.write()
    except UnicodeEncodeError as error:
        lacking = (
            f"the translation has {error.object[error.start]!r}, which the file's encoding lacks"
        )
        raise Malformed(None, f"{lacking}; save the file as UTF-8") from None


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _check_output(path: Path, inputs: set[tuple[int, int]]) -> None:
    if path.exists() and _identity(path) in inputs:
        raise InputError(f"{path} is an input, and is never written over; give another -o")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a regular file; give another -o")
