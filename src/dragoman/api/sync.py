"""`dragoman.sync`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from dragoman.api.projects import File, Reports, open_project
from dragoman.backends.compute import Compute
from dragoman.errors import InputError
from dragoman.models.routing.endpoint import is_endpoint, parse_endpoint
from dragoman.models.routing.preference import Preference
from dragoman.projects.config import NAME, NO_BILINGUAL, Project, listed
from dragoman.projects.outcome import Synced
from dragoman.projects.run import run
from dragoman.projects.update import KnownTranslation
from dragoman.runtime.endpoint.keys import check_named_by_user
from dragoman.runtime.plan import Options
from dragoman.runtime.usage import Redo, Usage
from dragoman.text.marked import Marked
from dragoman.workflows.documents import Draft

__all__ = ["Synced", "sync"]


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
    quality: str | None = None,
    lock: File | None = None,
    check: bool = False,
    accept: bool = False,
    redo: bool = False,
    prune: bool = False,
    second_opinion: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    keys: str | Sequence[str] | None = None,
    skip_keys: str | Sequence[str] | None = None,
    line_length: int | None = None,
    reading_speed: float | None = None,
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
    project = open_project(path, out, target or to, source, lock, format, encoding, keys, skip_keys)
    named = [*listed(model), options.get("escalate")]
    preference = Preference(catalogue, quality)
    if options.pop("bilingual", False):
        raise InputError(NO_BILINGUAL)
    project = replace(
        project.with_limits(line_length, reading_speed),
        models=listed(model) or (() if preference.flag else project.models),
        preference=preference if model else preference.over(project.preference),
        glossary=_chosen(options.pop("glossary", None), project.glossary),
        memory=_chosen(options.pop("memory", None), project.memory),
        formality=_chosen(options.pop("formality", None), project.formality),
        instructions=_chosen(options.pop("instructions", None), project.instructions),
        escalate=options.pop("escalate", None) or project.escalate,
    )
    _check_options(project, options)
    if check and accept:
        raise InputError("--check writes nothing, and so cannot --accept; give one of them")
    compute, reviews = Compute(backend, precision, device, threads), Reports(report, project)

    def translate(
        texts: Sequence[Marked], source: str, language: str, pairs: Sequence[KnownTranslation]
    ) -> Iterable[Draft]:
        from dragoman.projects.translating import ProjectTranslator

        for name in (*project.models, project.escalate):
            if is_endpoint(name) and name not in named:
                check_named_by_user(parse_endpoint(str(name)), NAME)
        own = options | {"check": second_opinion, "redo": anew}
        return ProjectTranslator(project, own, compute, usage)(texts, source, language, pairs)

    usage, anew = Usage(), redo and Redo()
    outcome = replace(run(project, translate, check, accept, redo, prune), usage=usage)
    reviews.write([*outcome.review, *outcome.written], outcome.warnings, outcome.failures)
    return outcome


def _chosen(given: object, configured: Mapping[str, Any]) -> Mapping[str, Any]:
    return {"": given} if given else configured


def _check_options(project: Project, options: Mapping[str, Any]) -> None:
    """Checks the options at once, so that a mistake shows even when nothing is due."""
    project.preference.check(project.models)
    if unknown := options.keys() - (Options.__optional_keys__ - {"alternatives"}):
        raise InputError(f"sync has no option {min(unknown)!r}; see docs/sync.md")
    if (form := project.formality.get("")) not in (None, "formal", "informal"):
        raise InputError(f"formality is {form!r}; choose formal or informal")
