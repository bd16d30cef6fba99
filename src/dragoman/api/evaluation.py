"""Scores models and outputs on a test set, and tells whether their differences are real."""

import logging
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TypeVar, Unpack

from dragoman.api.translator import Translator
from dragoman.backends.compute import Compute
from dragoman.checkpoint.folder import Module, module_name
from dragoman.errors import InputError
from dragoman.models.importers.resolve import locate
from dragoman.models.routing.choosing import find_route, with_module
from dragoman.models.routing.detection import seeming_language
from dragoman.models.routing.endpoint import is_endpoint
from dragoman.models.routing.preference import Preference
from dragoman.models.routing.router import NoRouteError, Route, named_pairs
from dragoman.progress import with_progress
from dragoman.runtime.executor import Executor
from dragoman.runtime.plan import File, Options
from dragoman.runtime.usage import Usage
from dragoman.text.languages import normalise, same
from dragoman.text.lines import read_aligned, read_lines

T = TypeVar("T")
Lines = File | Sequence[str]
"""A file with one segment a line, or the segments themselves."""
_SAMPLED_LINES = 100
log = logging.getLogger("dragoman")


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """One system's scores. docs/api.md describes each field."""

    system: str
    bleu: float
    chrf: float
    bleu_signature: str
    chrf_signature: str
    lines: int
    kept_source: int
    bleu_interval: tuple[float, float] | None = None
    p: float | None = None
    seconds: float | None = None
    lines_per_second: float | None = None
    words_per_second: float | None = None
    risk: float | None = None
    review: int | None = None
    usage: Usage | None = None


def evaluate(
    sources: Lines,
    references: Lines,
    model: File | Sequence[File] | None = None,
    *,
    hypotheses: File | Sequence[Lines] | None = None,
    source: str | None = None,
    target: str | None = None,
    catalogue: str | None = None,
    quality: str | None = None,
    module: Module | Sequence[Module] | None = None,
    backend: str | None = None,
    precision: str | None = None,
    device: str | None = None,
    threads: int | None = None,
    encoding: str = "utf-8",
    **options: Unpack[Options],
) -> list[Evaluation]:
    """Gives a row for each model, and then for each of the hypotheses. Rows after the first have
    `p`, from a paired bootstrap against it."""
    from dragoman.workflows.evaluation import typography_notice  # sacreBLEU is slow to import.

    models, preference = _listed(model), Preference(catalogue, quality)
    outputs = _listed(hypotheses)
    uses_models = bool(models or preference.flag or not outputs)
    if options.get("check") and not uses_models:
        raise InputError("--hypotheses loads no model; `dragoman check` judges that file")
    given, wanted = _aligned(sources, references, encoding)
    if not given:
        raise InputError(f"{_name(sources)} is empty; give a test set with one segment a line")
    if len(outputs) > 1 and all(
        isinstance(each, str) and not os.path.lexists(each) for each in outputs
    ):
        raise InputError(
            "`hypotheses` lists systems, and none is a file; give one's lines as [lines]"
        )
    written = [_aligned(each, references, encoding)[0] for each in outputs]
    routes = systems(models, source, target, preference) if uses_models else {}
    if module and not any(leg.folder.config.module for r in routes.values() for leg in r.legs):
        raise InputError("none of the models was trained with a module; leave `module` out")
    language = normalise(target) if target else next((r.target for r in routes.values()), None)
    for name, route in routes.items():
        if route.target and language and not same(route.target, language):
            raise InputError(f"{name} writes {route.target}, not {language}; give --from and --to")

    if not target:
        _check_assumed_target(routes, wanted)

    compute, rows = Compute(backend, precision, device, threads), []
    for name, route in _with_modules(routes, module).items():
        translator = translator_of(route, compute)
        rows.append(_of_model(name, translator, given, wanted, encoding, options))
    for number, (each, lines) in enumerate(zip(outputs, written, strict=True), 1):
        row = _scored(_name(each, f"hypotheses {number}"), given, lines, wanted, language)
        if notice := typography_notice(lines, wanted, language, row.bleu):
            log.warning("%s", notice)
        rows.append((row, lines))
    return _compared(rows, wanted, language) if len(rows) > 1 else [rows[0][0]]


def _check_assumed_target(routes: Mapping[str, Route], references: Sequence[str]) -> None:
    """A model with several targets has a usual one, which may not be that of the references."""
    for name, route in routes.items():
        offered = {code for leg in route.legs[-1:] for _, code in named_pairs(leg.folder.config)}
        if route.target and len(offered) > 1:
            sample = " ".join(references[:_SAMPLED_LINES])
            if seeming := seeming_language(sample, route.target, sorted(offered)):
                raise InputError(
                    f"the references seem to be in {seeming}, and {name} would write "
                    f"{route.target}; give --to"
                )


def _with_modules(
    routes: Mapping[str, Route], given: Module | Sequence[Module] | None
) -> dict[str, Route]:
    """Each system gets the module whose name it stores."""
    modules = [given] if callable(given) else list(given or ())
    by_name = {module_name(each): each for each in modules}
    if len(by_name) < len(set(modules)):
        raise InputError("two of the modules have one name; evaluate their models one at a time")

    def own(route: Route) -> Module | None:
        stored = (by_name.get(leg.folder.config.module or "") for leg in route.legs)
        return next(filter(None, [*stored, *modules]), None)  # One that does not fit is refused.

    return {name: with_module(route, own(route)) for name, route in routes.items()}


def systems(
    models: Sequence[File], source: str | None, target: str | None, preference: Preference
) -> dict[str, Route]:
    """Each model is a system of its own, except that the two of a pivot are one."""
    names = list(dict.fromkeys(os.fspath(model) for model in models))
    if len(names) == 2 and source and target:
        try:
            find_route(names[:1], source, target), find_route(names[1:], source, target)
        except NoRouteError:
            return {" + ".join(names): only_route(names, source, target, preference)}
    if not names:
        route = find_route([], source, target, preference)
        return {route.name: route}
    return {name: find_route([name], source, target, preference) for name in names}


def only_route(
    models: Sequence[str], source: str | None, target: str | None, preference: Preference
) -> Route:
    """An unused model is refused, since it would seem to have been scored."""
    route = find_route(models, source, target, preference)
    paths = {folder.path for folder in route.folders}

    def is_used(name: str) -> bool:
        return bool(route.endpoint) if is_endpoint(name) else locate(name).absolute() in paths

    if unused := [name for name in models if not is_used(name)]:
        raise InputError(
            f"{unused[0]} would not be used; leave it out, or for the two models of a pivot give "
            "their --from and --to"
        )
    return route


def translator_of(route: Route, compute: Compute) -> Translator:
    executor = Executor(compute)
    executor.load_all([route])
    return Translator({route.target: route}, executor, source_is_assumed=False)


def _of_model(
    name: str,
    translator: Translator,
    sources: Sequence[str],
    references: Sequence[str],
    encoding: str,
    options: Options,
) -> tuple[Evaluation, list[str]]:
    from dragoman.workflows.evaluation import for_scoring

    started, count = time.perf_counter(), len(sources)
    stream = translator.stream(sources, encoding=encoding, **for_scoring(options))
    done = list(with_progress(stream, "translating", count))
    seconds, outputs = time.perf_counter() - started, [each.text for each in done]
    row = _scored(name, sources, outputs, references, translator.target)
    # A line of several sentences may have kept the source of only one.
    kept = (
        _is_kept(line, each.text)
        or any(s.origin == "source" and s.warnings for s in each.sentences)
        for line, each in zip(sources, done, strict=True)
    )
    row = replace(row, kept_source=sum(kept))
    if usage := translator.usage:
        log.warning("%s", usage)
        row = replace(row, usage=usage)
    if not usage.reused:  # Answers from disk say nothing of the model's speed.
        words = sum(len(line.split()) for line in sources)
        row = replace(
            row, seconds=seconds, lines_per_second=count / seconds, words_per_second=words / seconds
        )
    if warned := sum(bool(each.warnings) for each in done):
        advice = "`translate` shows them, and --no-guard scores the model's own output"
        log.warning("%s: %d of %d lines had warnings; %s", name, warned, count, advice)
    if options.get("check"):
        risk = sum(each.risk or 0 for each in done) / count
        row = replace(row, risk=risk, review=sum(each.review for each in done))
    return row, outputs


def _scored(
    name: str,
    sources: Sequence[str],
    outputs: Sequence[str],
    references: Sequence[str],
    language: str | None,
) -> Evaluation:
    from dragoman.workflows.evaluation import quality

    scores, kept = quality(outputs, references, language), sum(map(_is_kept, sources, outputs))
    return Evaluation(system=name, lines=len(sources), kept_source=kept, **asdict(scores))


def _is_kept(source: str, output: str) -> bool:
    return source.strip() == output.strip() and any(map(str.isalpha, source))


def _compared(
    rows: Sequence[tuple[Evaluation, list[str]]], references: Sequence[str], language: str | None
) -> list[Evaluation]:
    from dragoman.workflows.significance import resampled

    samples = resampled([[outputs] for _, outputs in rows], references, language)
    first = samples[0]
    return [
        replace(row, bleu_interval=own.interval, p=None if own is first else own.p_against(first))
        for (row, _), own in zip(rows, samples, strict=True)
    ]


def _listed(given: File | Sequence[T] | None) -> list[File | T]:
    return [given] if isinstance(given, str | os.PathLike) else list(given or ())


def _name(lines: Lines, otherwise: str = "the list") -> str:
    return os.fspath(lines) if isinstance(lines, str | os.PathLike) else otherwise


def _aligned(first: Lines, second: Lines, encoding: str) -> list[list[str]]:
    if isinstance(first, str | os.PathLike) and isinstance(second, str | os.PathLike):
        return read_aligned(Path(first), Path(second), encoding)
    one, other = (
        list(read_lines(Path(side), encoding) if isinstance(side, str | os.PathLike) else side)
        for side in (first, second)
    )
    if len(one) != len(other):
        raise InputError(
            f"{_name(first)} has {len(one)} lines and {_name(second)} has {len(other)}; they must "
            "match line by line"
        )
    return [one, other]
