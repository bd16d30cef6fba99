"""The review report: segments, the worst first, as a page, a table or JSON Lines."""

import itertools
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from dragoman.checks.rules import skipped_notices
from dragoman.errors import InputError
from dragoman.files import json_line
from dragoman.models.routing.router import Route
from dragoman.output import Output
from dragoman.pipeline.records import Translation
from dragoman.workflows.review.checked import Checked, checked

_STREAMS = (0, 1, 2)  # The shell may have redirected a standard stream to the report's file.
_SUFFIXES = (".html", ".htm", ".csv", ".jsonl")


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path} names no kind of report; end --report in .html, .csv or .jsonl")


def report_page(segments: Sequence[Checked], notices: Sequence[str]) -> str:
    """Gives the report as HTML, for a caller that writes no file. Segments name their languages."""
    from dragoman.workflows.review.html_page import page

    pairs = ((each.source_language, each.target_language) for each in segments)
    return "".join(page(sorted(segments, key=_rank), [*skipped_notices(pairs), *notices]))


class ReviewReport:
    def __init__(
        self,
        path: Path,
        others: Iterable[Path] = (),
        make_folder: bool = False,
        force: bool = False,
    ) -> None:
        """Refuses a path that will not do, so make it before the work.

        `others` are the run's inputs and outputs.
        """
        check_suffix(path)
        self._path = path
        self._output = Output(path, force, "delete it, or give another --report")
        self._sources = list(others)
        self._segments: list[Checked] = []
        self.notices: list[str] = []
        """What the reader should know of the run as a whole."""
        try:
            taken: list[Path | int] = [*self._sources, *_STREAMS]
            if any(_is_same(path, other) for other in taken):
                raise InputError(f"{path} is an input or an output; give another --report")
            if path.exists() and not path.is_file():
                raise InputError(f"{path} is not a regular file; give another --report")
            self._output.check()
            if make_folder:
                path.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=_real(path).parent).close()
        except OSError as error:
            raise InputError(
                f"cannot write {path}: {error.strerror}; give --report a file in a folder that "
                "exists and can be written to"
            ) from None

    def add(self, segments: Iterable[Checked], source: str | None, target: str | None) -> None:
        self._segments += (
            replace(each, source_language=source, target_language=target) for each in segments
        )

    def write(self) -> None:
        """Writes the report whole or not at all."""
        segments, suffix = sorted(self._segments, key=_rank), self._path.suffix.lower()
        pairs = ((each.source_language, each.target_language) for each in self._segments)
        notices = list(dict.fromkeys([*skipped_notices(pairs), *self.notices]))
        # A row of their own would be taken for a segment, so the first row carries the notices.
        rows = segments or ([Checked("", "")] if notices else [])
        if suffix == ".jsonl":
            chunks: Iterable[str] = _json_lines(rows, notices)
        elif suffix == ".csv":
            from dragoman.workflows.review.table import table

            chunks = table(rows, notices)
        else:
            from dragoman.workflows.review.html_page import page

            chunks = page(segments, notices)
        quoted = {Path(each.file) for each in segments if each.file}
        with (
            self._output.staged([*self._sources, *quoted]) as temporary,
            # A file's name may hold bytes that are no text.
            temporary.open("w", encoding="utf-8", errors="replace", newline="") as file,
        ):
            file.writelines(chunks)


def reported(
    translate: Callable[[Iterable[str]], Iterable[Translation]],
    texts: Iterable[str],
    unit: str,
    route: Route,
    review: ReviewReport,
) -> Iterator[Translation]:
    """Passes the translations on, and writes the report after the last."""
    sources, given = itertools.tee(texts)
    for number, done in enumerate(translate(given), 1):
        source, text = (each.removesuffix("\r") for each in (next(sources), done.text))
        segment = replace(checked(source, text, done), place=f"{unit} {number}")
        review.add([segment], route.source, route.target)
        yield done
    review.write()


def _json_lines(segments: Sequence[Checked], notices: Sequence[str]) -> Iterator[str]:
    for index, segment in enumerate(segments):
        more = {"notices": notices} if notices and index == 0 else {}
        yield f"{json_line(segment.record() | more)}\n"


def _rank(segment: Checked) -> tuple[float, ...]:
    """Certain faults come before doubts. With no risk, warnings and the model's score decide."""
    group = 0 if segment.is_certain else 1 if segment.review else 2
    return group, -(segment.risk or 0), -len(segment.warnings), segment.score or 0


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _is_same(path: Path, other: Path | int) -> bool:
    if isinstance(other, Path) and _real(path) == _real(other):
        return True
    with suppress(OSError):
        return os.path.samestat(path.stat(), os.stat(other))  # noqa: PTH116 (takes a descriptor)
    return False
