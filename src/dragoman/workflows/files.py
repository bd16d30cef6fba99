"""Translates a file, or the files of a folder."""

import filecmp
import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable

from dragoman.documents import formats
from dragoman.documents.core.document import Malformed, OtherFormat, Reading, key_patterns
from dragoman.documents.core.signatures import EMPTY, OLD_OFFICE, is_blank
from dragoman.documents.formats import Format, naming
from dragoman.documents.prose.relocation import Relocation
from dragoman.errors import InputError
from dragoman.files import is_executable, mirror_folders, remove_abandoned
from dragoman.models.routing.detection import check_assumed_source
from dragoman.output import Output
from dragoman.runtime.executor import Executor
from dragoman.runtime.plan import Plan
from dragoman.text.lines import find_encoding
from dragoman.text.marked import Marked
from dragoman.workflows.documents import (
    NOTHING,
    Files,
    OpenedHere,
    Translate,
    showing_progress,
    translate_documents,
)
from dragoman.workflows.folders import Folder
from dragoman.workflows.review.checked import Checked
from dragoman.workflows.review.report import ReviewReport
from dragoman.workflows.summary import Copy, Report, add_report


class FileOptions(NamedTuple):
    format: str | None = None
    encoding: str = "utf-8"
    overwrite: bool = False
    keys: str | Sequence[str] | None = None
    skip_keys: str | Sequence[str] | None = None
    force: bool = False
    source_is_assumed: bool = False
    bilingual: bool = False
    line_length: int | None = None
    reading_speed: float | None = None
    content: bytes | None = None
    """The document, if the source is only what it was made from, such as a recording."""

    def reading(self, plan: Plan) -> Reading:
        find_encoding(self.encoding)
        keys = key_patterns(self.keys), key_patterns(self.skip_keys)
        languages = plan.route.source, plan.route.target
        return Reading(
            *languages,
            self.encoding,
            self.overwrite,
            *keys,
            briefs=plan.uses_briefs,
            bilingual=self.bilingual,
            line_length=self.line_length,
            reading_speed=self.reading_speed,
        )


@runtime_checkable
class Surveying(Protocol):
    """An executor that must know all segments before it translates any, as a cluster does."""

    def translate_files(
        self, files: "FileTranslator", plan: Plan, source: Path, target: Path
    ) -> Report: ...


def translate_files(
    source: Path,
    targets: Sequence[tuple[Plan, Path]],
    options: FileOptions,
    executor: Executor,
    reviews: Sequence[ReviewReport] = (),
) -> Report:
    """Translates a document or a folder into each target's language and path.

    `reviews` has a report for each target, or none. Targets may share one.
    """
    total, outputs = Report(), [path for _, path in targets]
    used_before = replace(executor.usage)
    if source.is_file():  # No language is written if a later one would be refused.
        for output in outputs:
            _checked_output(source, output, options.force)
    for (plan, output), review in zip_longest(targets, reviews):
        reading = options.reading(plan)
        files = FileTranslator(reading, options, not plan.has_context, outputs, review)
        if isinstance(executor, Surveying):
            report = executor.translate_files(files, plan, source, output)
        else:
            report = files.translate(source, output, partial(executor.translate, plan=plan))
        label = f"{reading.target}: " if len(targets) > 1 else ""
        add_report(total, report, label)
        if review:
            review.notices += [f"not translated: {label}{each}" for each in report.failures]
    for review in dict.fromkeys(reviews):
        review.write()
    total.usage = executor.usage.since(used_before)
    return total


@dataclass
class FileTranslator:
    reading: Reading
    options: FileOptions = field(default_factory=FileOptions)
    reuse: bool = True
    """Whether a segment that a document repeats is translated once."""
    outputs: Sequence[Path] = ()
    """The outputs of all targets. Any that lie inside the source's folder are not translated."""
    review: ReviewReport | None = None

    def translate(self, source: Path, target: Path, translate: Translate) -> Report:
        return self._run(source, target, translate, None)

    def survey(self, source: Path, target: Path, take: Callable[[Sequence[Marked]], None]) -> None:
        """Gives `take` the segments that `translate` would ask for, and writes nothing."""
        self._run(source, target, lambda texts: (), take)

    def _run(
        self,
        source: Path,
        target: Path,
        translate: Translate,
        survey: Callable[[Sequence[Marked]], None] | None,
    ) -> Report:
        self._translate, self._survey, self._report = translate, survey, Report()
        if source.is_dir():
            self._in_one_language: list[Path] = []
            self._folder(source, target)
            if others := self._in_one_language:
                more = f" and {len(others) - 1:,} more" if others[1:] else ""
                notice = f"translated as usual, since {formats.NOT_BILINGUAL}"
                self._report.warnings.append(f"{others[0]}{more}: {notice}")
            return self._report
        format = formats.of_file(source, self.options.format)
        output = _checked_output(source, target, self.options.force)
        remove_abandoned(output.path.resolve())
        self._relocation = Relocation({source: output.path}, self.outputs)
        with naming(source):
            self._file(source, output, format, self.reading)
        return self._report

    def _folder(self, source: Path, target: Path) -> None:
        skipped = {path.resolve() for path in (target, *self.outputs)}
        only = self.options.format
        folder = Folder.read(source, target, only, self.reading, skipped, self._failed)
        self._report.warnings += folder.warnings
        if self.review and not self._survey:
            self.review.notices += folder.warnings
        places = {each.file: each.output for each in folder.members}
        self._relocation = Relocation({source: target, **places}, self.outputs)
        inputs = {_identity(each.file) for each in folder.members if each.file.exists()}
        remove_abandoned(*(each.output for each in folder.members))
        for file, output, format in folder.members:
            try:
                _check_output(output, inputs)
                if not self._survey:
                    mirror_folders(source, target, file.parent.relative_to(source))
                with naming(file):
                    self._member(file, Output(output, self.options.force), format, folder.reading)
            except InputError as error:
                self._report.failures.append(str(error))
            except OSError as error:
                self._failed(error)

    def _failed(self, error: OSError) -> None:
        self._report.failures.append(
            f"{error.filename}: {error.strerror}; check the file and the disk"
        )

    def _member(self, file: Path, output: Output, format: Format | None, reading: Reading) -> None:
        if not file.is_file():
            raise Malformed(None, "not a regular file; remove it from the folder")
        why = ""
        if format and reading.bilingual and not format.parallel:
            translated = self._report.files
            self._member(file, output, format, replace(reading, bilingual=False))
            if self._report.files > translated:
                self._in_one_language.append(file)
            return None
        if format:
            try:
                return self._file(file, output, format, reading)
            except OtherFormat as error:
                why = str(error)
        elif file.suffix.lower()[1:] in OLD_OFFICE and not self.options.format:
            why = f": it {formats.unknown_suffix(file, '')}"
        if self._survey:
            return None
        # A file that is a copy already holds nothing that could be lost.
        is_copy = output.path.is_file() and filecmp.cmp(file, output.path, shallow=False)
        output = replace(output, force=output.force or is_copy)
        with output.staged([file], is_executable(file)) as temporary:
            shutil.copyfile(file, temporary)
        self._report.copied += 1
        self._report.copies.append(Copy(str(file), why.lstrip(",: ")))

    def _file(self, source: Path, output: Output, format: Format, reading: Reading) -> None:
        if reading.bilingual and Output(source).is_bilingual():
            raise Malformed(None, "it has both languages already; translate its own source")
        reading = replace(reading, text_only=format.is_written_as_text(output.path))
        relink = partial(self._relocation.relinked, format, source=source, output=output.path)
        is_assumed, content = self.options.source_is_assumed, self.options.content
        opened = open_file(source, format, reading, is_assumed, relink, content)
        texts, report = [unit.source for unit in opened.units[0]], self._report
        output.check()
        if self._survey:
            return self._survey(list(dict.fromkeys(texts)) if self.reuse else texts)
        segments: list[Checked] = []

        def observe(segment: Checked) -> None:
            if segment.review or self.review:
                segments.append(replace(segment, file=str(source)))

        check_writable(output.path)
        translate = showing_progress(self._translate, source.name)
        [translated] = translate_documents(opened, translate, self.reuse, observe)
        notices = [f"{source}, {warning}" for warning in translated.file_warnings]
        output.write(translated.data, [source], is_executable(source))
        if texts and reading.bilingual:
            output.note_bilingual()
        if texts:
            report.files += 1
        else:
            report.copied += 1
            report.copies.append(Copy(str(source), why := nothing(format, opened.files)))
            if not reading.in_folder:
                report.warnings.append(f"{source}: {why}")
                notices.append(f"{source}: {why}")
        report.segments += len(texts)
        report.warnings += [f"{source}, {warning}" for warning in translated.warnings]
        count_doubts(report, segments)
        if not self.review:
            return None
        # A bilingual file reads as other segments, so its report has the places in its source.
        if not reading.bilingual:
            from dragoman.documents.places import places

            found = places(format, opened.documents[0], translated.data, opened.files.reading)
            placed = zip(segments, found, strict=True)
            segments = [replace(each, file=str(output.path), place=at) for each, at in placed]
        self.review.add(segments, reading.source, reading.target)
        self.review.notices += notices


def open_file(
    path: Path,
    format: Format,
    reading: Reading,
    source_is_assumed: bool,
    relink: Callable[[bytes, Reading], bytes] = lambda data, reading: data,
    content: bytes | None = None,
) -> OpenedHere:
    # The name of its folder may be all that shows a file to be a catalogue.
    is_at_top = reading.in_folder and not path.parent.name
    reading = replace(reading, name=(path.absolute() if is_at_top else path).as_posix())
    data = relink(formats.file_bytes(path), reading) if content is None else content
    opened = OpenedHere(Files(format.read, [data], reading))
    if source_is_assumed and reading.source:
        check_assumed_source(path, (unit.source.text for unit in opened.units[0]), reading.source)
    return opened


def count_doubts(report: Report, segments: Sequence[Checked]) -> None:
    report.review += sum(each.review for each in segments)
    report.doubts += [f"{s.where}: {s.reason}" for s in segments if s.review and not s.warnings]


def check_writable(path: Path) -> None:
    """Fails before the work is done if the file's folder cannot be written to."""
    path.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=path.resolve().parent).close()


def nothing(format: Format, files: Files) -> str:
    """What to say of a file with no segments."""
    if is_blank(files.contents[0]):
        return EMPTY
    reading = files.reading
    hints = ["check --keys and --skip-keys"] if reading.keys or reading.skip_keys else []
    if format.kind == "bilingual" and not reading.overwrite:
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
