"""Trains each architecture and configuration, and measures it."""

import itertools
import logging
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import get_args

import numpy as np

from dragoman.backends.compute import Compute
from dragoman.errors import InputError
from dragoman.models.routing.router import Router
from dragoman.options import check_count
from dragoman.runtime.executor import Executor
from dragoman.runtime.plan import File, Planner
from dragoman.spec import Architecture
from dragoman.text.direction import TextPair
from dragoman.training.arguments import paths
from dragoman.training.comparison.costs import Costs
from dragoman.training.hardware import Hardware
from dragoman.training.recipe import Config
from dragoman.training.run_folder import RunFolder
from dragoman.training.training_run import TrainingRun
from dragoman.workflows.evaluation import bleu_metric, quality, timed
from dragoman.workflows.significance import resampled

_GROUPS = 5
_MOST_SEEDS = 100
_TIMED = 300  # Sentences, on the slower backend.
log = logging.getLogger("dragoman")


@dataclass(frozen=True, kw_only=True)
class Entry:
    """docs/research.md describes each field."""

    name: str
    architecture: str
    parameters: int
    seconds: float
    tokens: int
    flops: float
    bleu: float
    chrf: float
    bleu_by_length: dict[str, float]
    curve: list[tuple[float, float, float]]
    """Seconds, FLOPs and dev BLEU at each validation."""
    step_seconds: dict[int, float]
    sentences_per_second: dict[str, float]
    """The speed of translating, by backend."""
    p_values: dict[str, float]
    """The significance of the difference in BLEU from each of the others."""
    perplexity: float
    bleu_by_seed: list[float]
    bleu_interval: tuple[float, float] = (0.0, 0.0)
    p: float | None = None
    difference_interval: tuple[float, float] | None = None
    """This and `p` are of the difference from the first entry."""


def systems(
    training: TrainingRun,
    configs: Sequence[File] | Mapping[str, Config],
    architectures: str | Sequence[str] | None,
) -> dict[str, TrainingRun]:
    """Each architecture in each configuration, by a name that is also that of its folder."""
    if configs and training.config:
        raise InputError("`config` and `configs` are both given; put all settings into `configs`")
    if isinstance(configs, Mapping):
        named: dict[str, Config | None] = dict(configs)
    else:
        files = paths(configs)
        if len(named := {file.stem: file for file in files}) < len(files):
            raise InputError("two files of --config have one name; rename one")
    named = named or {"": training.config}
    if wrong := [name for name in named if name and not re.fullmatch(r"\w[\w .,=+-]{0,80}", name)]:
        raise InputError(f"{wrong[0]!r} cannot name a folder; use letters, digits, = and -")
    varies = len(named) > 1 or training.module or training.start != "tiny"
    given = [architectures] if isinstance(architectures, str) else architectures
    listed = given or (["transformer"] if varies else get_args(Architecture))
    kinds = list(dict.fromkeys(name.strip() for each in listed for name in each.split(",")))

    def name_of(config: str, kind: str) -> str:
        if len(named) == 1:
            return kind
        return config if len(kinds) == 1 else f"{config}-{kind}"

    # Validation is quicker on the engine, which must not buy a Transformer more training.
    changes = {"timed_validation": False, "validations": 8, **training.changes}
    return {
        name_of(name, kind): replace(training, architecture=kind, config=config, changes=changes)
        for name, config in named.items()
        for kind in kinds
    }


def compare(
    trainings: Mapping[str, TrainingRun],
    seeds: int,
    test: Sequence[TextPair] | None,
    out: Path,
    on: Hardware,
) -> list[Entry]:
    """Gives each system and seed a run of its own in `out`, which resumes like any other."""
    check_count("seeds", seeds, 1, _MOST_SEEDS)
    for each in trainings.values():
        each.plan()  # A wrong setting is refused before the first has trained.
    runs: dict[str, list[RunFolder]] = {name: [] for name in trainings}
    for more, (name, each) in itertools.product(range(seeds), trainings.items()):
        seed = each.seed + more
        log.info("%s", f"{name}, seed {seed}" if seeds > 1 else name)
        runs[name].append(RunFolder(out / (f"{name}.seed{seed}" if more else name), each.module))
        replace(each, seed=seed).carry_out(runs[name][-1], on)

    pairs = test or next(iter(runs.values()))[0].dev()
    measured = [_measure(name, folders, pairs, on) for name, folders in runs.items()]
    language = next(iter(trainings.values())).train[0].direction.target
    samples = resampled([outputs for _, outputs in measured], [p.target for p in pairs], language)
    named, first = dict(zip(runs, samples, strict=True)), samples[0]
    return [
        replace(
            entry,
            p_values={name: own.p_against(its) for name, its in named.items() if its is not own},
            bleu_interval=own.interval,
            p=None if own is first else own.p_against(first),
            difference_interval=None if own is first else own.minus(first).interval,
        )
        for (entry, _), own in zip(measured, samples, strict=True)
    ]


def _translated(
    run: RunFolder, backend: str, sources: Sequence[str], on: Hardware
) -> tuple[list[str], float]:
    """Also gives the sentences a second."""
    route = Router([run.result()]).route(*run.setup().plan.directions[0])
    raw = Planner().plan(route, {"guard": False, "split": False})
    translations, seconds = timed(sources, raw, Executor(Compute(backend, threads=on.threads)))
    return [each.text for each in translations], len(sources) / seconds


def _measure(
    name: str, runs: Sequence[RunFolder], pairs: Sequence[TextPair], on: Hardware
) -> tuple[Entry, list[list[str]]]:
    """Scores are the means of all seeds. Costs and curves are those of the first."""
    log.info("measuring %s", name)
    plan, progresses = runs[0].setup().plan, [run.load()[0] for run in runs]
    sources, references = zip(*pairs, strict=True)
    backend = "native" if runs[0].result().config.is_standard else "torch"
    outputs, rates = zip(*(_translated(run, backend, sources, on) for run in runs), strict=True)
    speeds = {backend: rates[0]}
    if backend == "native":
        speeds = {"torch": _translated(runs[0], "torch", sources[:_TIMED], on)[1], **speeds}
    scores = [quality(each, references, plan.target) for each in outputs]
    costs, progress = Costs(runs[0], on), progresses[0]
    per_token = costs.flops_per_token()
    entry = Entry(
        name=name,
        architecture=plan.architecture,
        parameters=costs.parameters,
        seconds=progress.seconds,
        tokens=progress.tokens,
        flops=per_token * progress.tokens,
        bleu=fmean(each.bleu for each in scores),
        chrf=fmean(each.chrf for each in scores),
        bleu_by_length=_by_length(pairs, outputs[0], plan.target),
        curve=[(v.seconds, per_token * v.tokens, v.score) for v in progress.validations],
        step_seconds=costs.step_seconds(),
        sentences_per_second=speeds,
        p_values={},
        perplexity=math.exp(fmean(each.result.loss for each in progresses if each.result)),
        bleu_by_seed=[each.bleu for each in scores],
    )
    return entry, list(outputs)


def _by_length(pairs: Sequence[TextPair], outputs: list[str], language: str) -> dict[str, float]:
    """BLEU by source length, in groups of about one size. The longest 5% are a group apart."""
    lengths = np.array([len(pair.source.split()) for pair in pairs])
    shares = [*np.linspace(0, 1, _GROUPS + 1)[1:], 0.95]
    ends = np.unique(np.quantile(lengths, shares, method="lower")).tolist()
    scores = {}
    for start, end in itertools.pairwise([lengths.min() - 1, *ends]):
        chosen = ((start < lengths) & (lengths <= end)).nonzero()[0]
        ours, theirs = [outputs[i] for i in chosen], [pairs[i].target for i in chosen]
        scores[f"{start + 1}-{end}"] = bleu_metric(language).corpus_score(ours, [theirs]).score
    return scores
