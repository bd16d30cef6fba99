"""Sets up the review reports of a translation, away from all else that it reads or writes."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from dragoman.files import list_folder
from dragoman.runtime.plan import File, Options, memory_parts
from dragoman.workflows.output_paths import LANGUAGE
from dragoman.workflows.review.report import ReviewReport


def reviews_for(
    pattern: File | None,
    targets: Sequence[str | None],
    options: Options,
    source: Path | None = None,
    outputs: Sequence[Path] = (),
    force: bool = False,
) -> list[ReviewReport]:
    """Gives a report for each target, if there is a pattern. Without {lang}, they share one."""
    if pattern is None:
        return []
    glossary = options.get("glossary")
    taken: list[Path] = [Path(glossary)] if isinstance(glossary, str | os.PathLike) else []
    taken += [*outputs, *(_files(source, outputs) if source else ())]
    paths = [Path(os.fspath(pattern).replace(LANGUAGE, code or LANGUAGE)) for code in targets]
    for memory in memory_parts(options.get("memory")):
        taken += _memory_files(memory, paths) if isinstance(memory, Path) else ()
    reports = {}
    for path in dict.fromkeys(paths):
        # The run is about to make the outputs' folders, so the report may well be in one.
        made = [each if source and source.is_dir() else each.parent for each in outputs]
        will_exist = any(each.absolute().is_relative_to(path.parent.absolute()) for each in made)
        reports[path] = ReviewReport(path, taken, will_exist, force)
    return [reports[path] for path in paths]


def _memory_files(memory: Path, reports: Sequence[Path]) -> Iterator[Path]:
    """Yields the memory's files, and the reports that the next run would take for a part of it."""
    from dragoman.documents.pairs import SUFFIXES, suffix_of
    from dragoman.memory.folders import files_of

    yield from files_of(memory)
    for report in reports:
        if suffix_of(report) in SUFFIXES and report.resolve().is_relative_to(memory.resolve()):
            yield report


def _files(source: Path, outputs: Sequence[Path]) -> Iterator[Path]:
    """Each input, and where it may be written."""
    yield source
    if not source.is_dir():
        yield from (output / source.name for output in outputs)
        return
    for file in list_folder(source, {out.resolve() for out in outputs}, lambda error: None).files:
        yield file
        yield from (output / file.relative_to(source) for output in outputs)
