"""Translates a file, or the files of a folder."""

import filecmp
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple, Protocol

from dragoman.documents import formats
from dragoman.documents.core.document import Malformed, OtherFormat, Reading
from dragoman.documents.core.signatures import OLD_OFFICE
from dragoman.errors import InputError
from dragoman.files import is_executable, list_folder, mirror_folders, remove_abandoned
from dragoman.models.routing.detection import check_assumed_source
from dragoman.output import Output
from dragoman.pipeline.records import Finished
from dragoman.progress import with_progress
from dragoman.runtime.plan import Plan
from dragoman.text.lines import find_encoding
from dragoman.text.marked import Marked
from dragoman.workflows.documents import (
    NOTHING,
    Files,
    OpenedHere,
    Translate,
    sources,
    translate_documents,
)
from dragoman.workflows.review.checked import Checked
from dragoman.workflows.review.report import ReviewReport
from dragoman.workflows.summary import Copy, Report, add_report


class FileOptions(NamedTuple):
    format: str | None = None
    encoding: str = "utf-8"
    overwrite: bool = False
    keys: tuple[str, ...] = ()
    skip_keys: tuple[str, ...] = ()
    force: bool = False
    source_is_assumed: bool = False


def patterns(given: str | Sequence[str] | None) -> tuple[str, ...]:
    """Of keys. Each text may hold several with commas between them, or be a key with a comma."""
    texts = [given] if isinstance(given, str) else given or ()
    found = (pattern.strip() for text in texts for pattern in (text, *text.split(",")))
    return tuple(dict.fromkeys(filter(None, found)))


class Runner(Protocol):
    """Where the segments of files are translated: on this machine, or on a cluster."""

    def translate_files(
        self, files: "FileTranslator", plan: Plan, source: Path, target: Path
    ) -> Report: ...


def translate_files(
    source: Path,
    targets: Sequence[tuple[Plan, Path]],
    options: FileOptions,
    runner: Runner,
    reviews: Sequence[ReviewReport] = (),
) -> Report:
    """A document or a folder, into each target's language and path.

    `reviews` has a report for each target, or none. Targets may share one.
    """
    total, outputs = Report(), [path for _, path in targets]
    if source.is_file():  # No language is written if a later one would be refused.
        for output in outputs:
            _checked_output(source, output, options.force)
    for (plan, output), review in zip_longest(targets, reviews):
        route = plan.route
        reading = Reading(route.source, route.target, *options[1:5])
        reuse = not any(settings.context for settings in plan.settings)
        plan = plan._replace(settings=tuple(replace(s, alternatives=0) for s in plan.settings))
        files = FileTranslator(reading, options.format, reuse, outputs, review, *options[5:])
        report = runner.translate_files(files, plan, source, output)
        label = f"{route.target}: " * (len(targets) > 1)
        add_report(total, report, label)
        if review:
            review.notices += [f"not translated: {label}{each}" for each in report.failures]
    for review in dict.fromkeys(reviews):
        review.write()
    return total


@dataclass
class FileTranslator:
    reading: Reading
    format: str | None = None
    reuse: bool = True
    """Whether a segment that a document repeats is translated once."""
    outputs: Sequence[Path] = ()
    """Of all targets. Where they are inside the source's folder, they are no part of it."""
    review: ReviewReport | None = None
    force: bool = False
    source_is_assumed: bool = False

    def translate(self, source: Path, target: Path, translate: Translate) -> Report:
        return _Pass(**vars(self), translate=translate).run(source, target)

    def survey(self, source: Path, target: Path, take: Callable[[Sequence[Marked]], None]) -> None:
        """Gives `take` the segments that `translate` would ask for, and writes nothing."""
        _Pass(**vars(self), survey=take).run(source, target)


@dataclass
class _Pass:
    """Once through the files."""

    reading: Reading
    format: str | None
    reuse: bool
    outputs: Sequence[Path]
    review: ReviewReport | None
    force: bool
    source_is_assumed: bool
    translate: Translate = lambda texts: ()
    survey: Callable[[Sequence[Marked]], None] | None = None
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
            raise InputError(f"{source} {formats.unknown_suffix(source, 'give --format, one of')}")
        output = _checked_output(source, target, self.force)
        remove_abandoned(output.path.resolve())
        try:
            self._file(source, output, format)
        except Malformed as error:
            raise InputError(f"{source}{error}") from None
        return self.report

    def _folder(self, source: Path, target: Path) -> None:
        if target.exists() and (not target.is_dir() or target.samefile(source)):
            raise InputError(f"cannot write {source} to {target}; give -o another folder")
        skipped = {path.resolve() for path in (target, *self.outputs)}
        files, links = list_folder(source, skipped, self._failed)
        self.report.warnings += links
        if not any(map(self._format_in_folder, files)):
            raise InputError(f"{source} holds no document; the formats are {formats.NAMES}")
        inputs = {_identity(file) for file in files if file.exists()}
        outputs = [target / _output_name(file).relative_to(source) for file in files]
        remove_abandoned(*outputs)
        self.reading = formats.in_folder(self.reading, filter(self._format_in_folder, files))
        for file, output in zip(files, outputs, strict=True):
            try:
                _check_output(output, inputs)
                if not self.survey:
                    mirror_folders(source, target, file.parent.relative_to(source))
                self._member(file, Output(output, self.force))
            except Malformed as error:
                self.report.failures.append(f"{file}{error}")
            except InputError as error:
                self.report.failures.append(str(error))
            except OSError as error:
                self._failed(error)

    def _failed(self, error: OSError) -> None:
        self.report.failures.append(
            f"{error.filename}: {error.strerror}; check the file and the disk"
        )

    def _format_in_folder(self, file: Path) -> str | None:
        """There, a format that is asked for chooses the files."""
        format = formats.of(file)
        return format if self.format in (None, format) else None

    def _member(self, file: Path, output: Output) -> None:
        if not file.is_file():
            raise Malformed(None, "not a regular file; remove it from the folder")
        why = ""
        if format := self._format_in_folder(file):
            try:
                return self._file(file, output, format)
            except OtherFormat as error:
                why = str(error)
        elif file.suffix.lower()[1:] in OLD_OFFICE and not self.format:
            why = f": it {formats.unknown_suffix(file, '')}"
        if self.survey:
            return None
        # A file that is a copy already holds nothing that could be lost.
        is_copy = output.path.is_file() and filecmp.cmp(file, output.path, shallow=False)
        output = replace(output, force=output.force or is_copy)
        with output.staged([file], is_executable(file)) as temporary:
            shutil.copyfile(file, temporary)
        self.report.copied += 1
        self.report.copies.append(Copy(str(file), why.lstrip(",: ")))

    def _file(self, source: Path, output: Output, format: str) -> None:
        data, target = formats.file_bytes(source), output.path
        text_only = format == "pdf" and formats.of(target) in ("markdown", "text")
        reading = replace(self.reading, name=source.as_posix(), text_only=text_only)
        opened = OpenedHere(Files(format, [data], reading))
        output.check()
        if self.source_is_assumed and reading.source:
            texts = (unit.source.text for unit in opened.units[0])
            check_assumed_source(source, texts, reading.source)
        if self.survey:
            return self.survey(sources(opened, self.reuse))

        def translate(texts: Sequence[Marked]) -> Iterator[Finished]:
            return with_progress(self.translate(texts), source.name, len(texts), "segments")

        segments: list[Checked] = []

        def observe(segment: Checked) -> None:
            if segment.review or self.review:
                segments.append(replace(segment, file=str(source)))

        target.parent.mkdir(parents=True, exist_ok=True)
        # A folder that cannot be written to shows before the work is done.
        tempfile.TemporaryFile(dir=target.resolve().parent).close()
        [translated] = translate_documents(opened, translate, self.reuse, observe)
        output.write(translated.data, [source], is_executable(source))
        if opened.units[0]:
            self.report.files += 1
        else:
            self.report.copied += 1
            self.report.copies.append(Copy(str(source), why := nothing(format, reading)))
            if not reading.in_folder:
                self.report.warnings.append(f"{source}: {why}")
        self.report.segments += len(opened.units[0])
        self.report.warnings += [f"{source}, {warning}" for warning in translated.warnings]
        self.report.review += sum(segment.review for segment in segments)
        self.report.doubts += [
            f"{each.where}: {each.reason}" for each in segments if each.review and not each.warnings
        ]
        if self.review:
            self.review.add(segments, self.reading.source, self.reading.target)


def _output_name(file: Path) -> Path:
    is_template = file.suffix.lower() == ".pot" and not file.with_suffix(".po").exists()
    return file.with_suffix(".po") if is_template else file


def nothing(format: str, reading: Reading) -> str:
    """What to say of a file with no segments."""
    hints = ["check --keys and --skip-keys"] * bool(reading.keys or reading.skip_keys)
    if format in formats.BILINGUAL and not reading.overwrite:
        hints += ["--overwrite replaces the translations that it has"]
    return "; ".join([NOTHING, *hints])


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _checked_output(source: Path, target: Path, force: bool) -> Output:
    output = Output(target / source.name if target.is_dir() else target, force)
    check_output(output.path, source)
    output.check()
    return output


def check_output(path: Path, *inputs: Path) -> None:
    _check_output(path, set(map(_identity, inputs)))


def _check_output(path: Path, inputs: set[tuple[int, int]]) -> None:
    if path.exists() and _identity(path) in inputs:
        raise InputError(f"{path} is an input, and is never written over; give another -o")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a regular file; give another -o")
