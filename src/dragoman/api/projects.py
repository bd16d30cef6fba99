"""`dragoman.status` and `dragoman.approve`, and how every command finds its project."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from dragoman.documents.core.document import key_patterns
from dragoman.errors import InputError
from dragoman.projects import config, paths
from dragoman.projects import status as statuses
from dragoman.projects.config import LANGUAGE, FileSet, Project, listed
from dragoman.projects.status import Approved, Status
from dragoman.text.languages import normalise
from dragoman.workflows.review.checked import Checked
from dragoman.workflows.review.report import ReviewReport

__all__ = ["Approved", "Status", "approve", "status"]

File = str | os.PathLike[str]
Names = str | Sequence[str] | None


def status(
    path: File | None = None,
    /,
    out: File | None = None,
    *,
    target: Names = None,
    to: Names = None,
    source: str | None = None,
    lock: File | None = None,
    format: str | None = None,
    encoding: str | None = None,
    keys: Names = None,
    skip_keys: Names = None,
    report: File | None = None,
) -> Status:
    """Counts what is approved, a draft, stale or missing. The arguments are those of `sync`.

    It loads no model, and writes nothing but the report.
    """
    project = open_project(path, out, target or to, source, lock, format, encoding, keys, skip_keys)
    reports, found = Reports(report, project), statuses.status(project)
    reports.write(found.segments, found.warnings, found.failures)
    return found


def approve(
    *files: File,
    out: File | None = None,
    target: Names = None,
    to: Names = None,
    keys: Names = None,
    source: str | None = None,
    lock: File | None = None,
    format: str | None = None,
    encoding: str | None = None,
) -> Approved:
    """Marks translations as read, and dismisses their findings until either text changes.

    `files` are some of the project's translations, sources or folders, and by default all. With
    `out`, the first is the source as for `sync`. Otherwise it may be the project's dragoman.toml.
    """
    chosen = [Path(file) for file in files]
    names_project = bool(chosen) and (bool(out) or chosen[0].name == config.NAME)
    if chosen and not names_project and not config.look_for(Path()):
        names_project = True  # A file that holds all its languages is a project of its own.
    path = chosen.pop(0) if names_project else None
    project = open_project(path, out, target or to, source, lock, format, encoding)
    return statuses.approve(project, chosen, key_patterns(keys))


def open_project(
    path: File | None = None,
    out: File | None = None,
    target: Names = None,
    source: str | None = None,
    lock: File | None = None,
    format: str | None = None,
    encoding: str | None = None,
    keys: Names = None,
    skip_keys: Names = None,
) -> Project:
    """From dragoman.toml, or from a source and `out`. The other arguments override its settings."""
    if (source or "").lower() == "auto":
        raise InputError("a project's source language is not guessed; name it with --from")
    languages = [code.strip() for codes in listed(target) for code in codes.split(",")]
    project = _project(None if path is None else Path(path), out, languages)
    given = {"format": format, "encoding": encoding}
    patterns = {"keys": key_patterns(keys), "skip_keys": key_patterns(skip_keys)}
    choices = {name: value for name, value in (given | patterns).items() if value}
    return replace(
        project,
        files=[replace(files, **choices) for files in project.files],  # type: ignore[arg-type]
        lock=Path(lock) if lock else project.lock,
        source_language=source or project.source_language,
    )


def _project(path: Path | None, out: File | None, languages: list[str]) -> Project:
    # With --out, any other file of that suffix is a catalogue to translate.
    if path is None or path.name == config.NAME or (path.suffix.lower() == ".toml" and not out):
        if out:
            raise InputError("--out needs a SOURCE; give both, or neither to read dragoman.toml")
        if path and not path.is_file():
            raise InputError(f"{path} does not exist; check the path")
        project = config.load(path or config.find(Path()))
        others = project.languages
        return replace(project, languages=languages or others, other_languages=others)
    if not languages:
        raise InputError("name the target languages, as in --to de,fr")
    if not out and not paths.holds_all_languages(path):
        raise InputError(f"say where the translations are, as in --out {LANGUAGE}{path.suffix}")
    files = FileSet(path, Path(out or path))
    return Project([files], languages, paths.default_lock(files))


class Reports:
    """The report of a project, or with {lang} in its path one for each language."""

    def __init__(self, pattern: File | None, project: Project) -> None:
        """Refuses a path that will not do, so make it before the work."""
        taken = [project.lock, *(files.source for files in project.files)]
        taken += [paths.located(f, code) for f in project.files for code in project.languages]
        given = (each for table in (project.glossary, project.memory) for each in table.values())
        taken += [Path(e) for own in given for e in listed(own) if isinstance(e, str | Path)]
        names = {
            normalise(code): os.fspath(pattern).replace(LANGUAGE, code)
            for code in project.languages
            if pattern
        }
        reports = {name: ReviewReport(Path(name), taken) for name in set(names.values())}
        self._reports = {code: reports[name] for code, name in names.items()}

    def write(
        self, segments: Iterable[Checked], warnings: Sequence[str], failures: Sequence[str]
    ) -> None:
        for each in segments if self._reports else ():
            report = self._reports[each.target_language or ""]
            report.add([each], each.source_language, each.target_language)
        for report in dict.fromkeys(self._reports.values()):
            report.notices += [*(f"left out: {failure}" for failure in failures), *warnings]
            report.write()
