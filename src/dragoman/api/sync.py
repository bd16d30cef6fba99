"""`dragoman.sync`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from dragoman.backends.compute import Compute
from dragoman.documents.core.document import key_patterns
from dragoman.errors import InputError
from dragoman.projects import config, paths
from dragoman.projects.config import LANGUAGE, FileSet, Project, listed
from dragoman.projects.outcome import Synced
from dragoman.projects.run import run
from dragoman.projects.update import KnownTranslation
from dragoman.runtime.plan import Options
from dragoman.text.languages import normalise
from dragoman.text.marked import Marked
from dragoman.workflows.documents import Draft
from dragoman.workflows.review.report import ReviewReport

__all__ = ["Synced", "sync"]

File = str | os.PathLike[str]


def sync(
    path: File | None = None,
    /,
    out: File | None = None,
    *,
    target: str | Sequence[str] | None = None,
    to: str | Sequence[str] | None = None,
    source: str | None = None,
    model: File | Sequence[File] | None = None,
    catalogue: str | None = None,
    lock: File | None = None,
    check: bool = False,
    accept: bool = False,
    second_opinion: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    keys: str | Sequence[str] | None = None,
    skip_keys: str | Sequence[str] | None = None,
    report: File | None = None,
    backend: str | None = None,
    precision: str | None = None,
    device: str | None = None,
    threads: int | None = None,
    **options: Any,
) -> Synced:
    """Brings the translations of a file or a folder up to date. `out` holds {lang}.

    `path` may be a project's `.toml` file. With none, dragoman.toml is looked for here and above.
    `source` and `target` (or `to`) are languages, and the options are those of `translate`.
    With `check`, no translation and no state is written, and no model is loaded.
    """
    given = listed(target or to)
    languages = [code.strip() for codes in given for code in codes.split(",")]
    project = _project(None if path is None else Path(path), out, languages)
    choices = {"format": format, "encoding": encoding, "keys": key_patterns(keys)}
    choices = {k: v for k, v in (choices | {"skip_keys": key_patterns(skip_keys)}).items() if v}
    project = replace(
        project,
        files=[replace(files, **choices) for files in project.files],  # type: ignore[arg-type]
        lock=Path(lock) if lock else project.lock,
        source_language=source or project.source_language,
        models=listed(model) or (() if catalogue else project.models),
        catalogue=catalogue or (None if model else project.catalogue),
        glossary=_chosen(options.pop("glossary", None), project.glossary),
        memory=_chosen(options.pop("memory", None), project.memory),
        formality=_chosen(options.pop("formality", None), project.formality),
    )
    _check_options(project, options, check and accept)
    compute, reviews = Compute(backend, precision, device, threads), _reviews(report, project)

    def translate(
        texts: Sequence[Marked], source: str, language: str, pairs: Sequence[KnownTranslation]
    ) -> Iterable[Draft]:
        from dragoman.projects.translating import ProjectTranslator

        engine = ProjectTranslator(project, options | {"check": second_opinion}, compute)
        return engine(texts, source, language, pairs)

    outcome = run(project, translate, check, accept)
    for each in outcome.review if reviews else ():
        reviews[each.target_language or ""].add([each], each.source_language, each.target_language)
    for review in dict.fromkeys(reviews.values()):
        review.notices += [f"not translated: {failure}" for failure in outcome.failures]
        review.write()
    return outcome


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


def _chosen(given: object, configured: Mapping[str, Any]) -> Mapping[str, Any]:
    return {"": given} if given else configured


def _check_options(project: Project, options: Mapping[str, Any], writes_in_check: bool) -> None:
    """Checks the options at once, so that a mistake shows even when nothing is due."""
    if unknown := options.keys() - (Options.__optional_keys__ - {"alternatives"}):
        raise InputError(f"sync has no option {min(unknown)!r}; see docs/sync.md")
    if writes_in_check:
        raise InputError("--check writes nothing, and so cannot --accept; give one of them")
    if (project.source_language or "").lower() == "auto":
        raise InputError("sync does not guess the source language; name it with --from")
    if (form := project.formality.get("")) not in (None, "formal", "informal"):
        raise InputError(f"formality is {form!r}; choose formal or informal")


def _reviews(pattern: File | None, project: Project) -> dict[str, ReviewReport]:
    """Gives the reports by normalised code. Languages share one, unless the pattern has {lang}."""
    if pattern is None:
        return {}
    taken = [project.lock, *(files.source for files in project.files)]
    taken += [paths.located(f, code) for f in project.files for code in project.languages]
    given = (each for table in (project.glossary, project.memory) for each in table.values())
    taken += [Path(each) for own in given for each in listed(own) if isinstance(each, str | Path)]
    names = {normalise(c): os.fspath(pattern).replace(LANGUAGE, c) for c in project.languages}
    reports = {name: ReviewReport(Path(name), taken) for name in set(names.values())}
    return {code: reports[name] for code, name in names.items()}
