"""Trains each architecture, and measures it."""

import itertools
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dragoman.backends.compute import Compute
from dragoman.checkpoint.folder import ModelFolder
from dragoman.corpora.corpus import Corpus
from dragoman.errors import InputError
from dragoman.models.routing.router import Router
from dragoman.runtime.executor import Executor
from dragoman.runtime.plan import Planner
from dragoman.text.direction import TextPair
from dragoman.training.comparison.costs import Costs
from dragoman.training.hardware import Hardware
from dragoman.training.record import Progress
from dragoman.training.run_folder import RunFolder
from dragoman.training.training_run import TrainingRun
from dragoman.workflows.evaluation import bleu_metric, paired_bootstrap, quality, timed

_GROUPS = 5
log = logging.getLogger("dragoman")


@dataclass(frozen=True, kw_only=True)
class Entry:
    """docs/research.md describes each field."""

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
    """The significance of the difference in BLEU from each other architecture."""


def compare(
    training: TrainingRun,
    architectures: Sequence[str],
    test: Corpus | None,
    out: Path,
    on: Hardware,
) -> list[Entry]:
    """Gives each architecture a run of its own in `out`, which resumes like any other."""
    # Validation is quicker on the engine, which must not buy a Transformer more training.
    training = replace(training, changes={"timed_validation": False, "validations": 8})
    trainings = {name: replace(training, architecture=name) for name in architectures}
    for each in trainings.values():
        each.plan()  # A wrong setting is refused before the first has trained.
    pairs = [pair for pair in test.pairs() if all(pair)] if test else None
    if pairs == []:
        raise InputError(f"{test} has no pairs; give a test set with sentences on both sides")
    runs = {}
    for name, each in trainings.items():
        log.info("%s", name)
        runs[name] = each.carry_out(RunFolder(out / name), on)[1]

    pairs = pairs or RunFolder(out / architectures[0]).dev()
    measured = [_measure(RunFolder(out / name), runs[name], pairs, on) for name in runs]
    references, language = [pair.target for pair in pairs], training.train[0].direction.target
    for (one, outputs), (other, other_outputs) in itertools.combinations(measured, 2):
        p = paired_bootstrap(outputs, other_outputs, references, language)
        one.p_values[other.architecture] = other.p_values[one.architecture] = p
    return [entry for entry, _ in measured]


def _measure(
    run: RunFolder, progress: Progress, pairs: Sequence[TextPair], on: Hardware
) -> tuple[Entry, list[str]]:
    plan = run.setup().plan
    log.info("measuring %s", plan.architecture)
    sources, references = zip(*pairs, strict=True)
    speeds = {}
    for backend in ("torch", "native") if plan.architecture == "transformer" else ("torch",):
        route = Router([ModelFolder.open(run.out)]).route(plan.source, plan.target)
        executor = Executor(Compute(backend, threads=on.threads))
        raw = Planner().plan(route, {"guard": False, "split": False})
        translations, seconds = timed(sources, raw, executor)
        outputs, speeds[backend] = [each.text for each in translations], len(sources) / seconds
    scores, costs = quality(outputs, references, plan.target), Costs(run, on)
    per_token = costs.flops_per_token()
    entry = Entry(
        architecture=plan.architecture,
        parameters=costs.parameters,
        seconds=progress.seconds,
        tokens=progress.tokens,
        flops=per_token * progress.tokens,
        bleu=scores.bleu,
        chrf=scores.chrf,
        bleu_by_length=_by_length(pairs, outputs, plan.target),
        curve=[(v.seconds, per_token * v.tokens, v.score) for v in progress.validations],
        step_seconds=costs.step_seconds(),
        sentences_per_second=speeds,
        p_values={},
    )
    return entry, outputs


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
