"""Measures a model on the dev set, just as a user would run it."""

from collections.abc import Sequence

from dragoman.backends.compute import Compute
from dragoman.boundary import TokenPair
from dragoman.checkpoint.folder import ModelFolder
from dragoman.models.routing.router import Router
from dragoman.pipeline.model import LoadedModel
from dragoman.research.parsing.brackets import bracket_scores
from dragoman.research.parsing.parser import parse_lines
from dragoman.research.parsing.treebank import tree_of
from dragoman.runtime.executor import Executor
from dragoman.runtime.plan import Planner, search_options
from dragoman.text.direction import Direction, TextPair
from dragoman.training.examples import encode
from dragoman.training.record import Progress, Validation
from dragoman.workflows.evaluation import quality

SAMPLES = 8
_SCORED_AT_ONCE = 64


def validate(
    folder: ModelFolder,
    dev: Sequence[TextPair],
    direction: Direction,
    threads: int,
    progress: Progress,
) -> Validation:
    executor, route = Executor(Compute(threads=threads)), Router([folder]).route(*direction)
    model = executor.load(route.legs[0])
    sources, targets = zip(*dev, strict=True)
    if folder.config.task == "parse":
        search = search_options(folder.config, folder.config.search, {"beam": 1})
        trees = list(parse_lines(sources, True, model, search))
        brackets = bracket_scores(trees, list(map(tree_of, targets)))
        outputs, scores = list(map(str, trees)), {"F1": brackets.f1, "tagging": brackets.tagging}
    else:
        # The guard would hide an early model's faults behind copies of the source.
        plan = Planner().plan(route, {"batch_size": 64, "guard": False})
        outputs = [done.translation.text for done in executor.translate(sources, plan)]
        found = quality(outputs, targets, direction.target)
        scores = {"BLEU": found.bleu, "chrF": found.chrf}
    return Validation(
        step=progress.step,
        seconds=progress.seconds,
        tokens=progress.tokens,
        loss=_loss(model, [encode(model, pair) for pair in dev]),
        scores=scores,
        samples=outputs[:SAMPLES],
    )


def _loss(model: LoadedModel, pairs: list[TokenPair]) -> float:
    pairs.sort(key=lambda pair: len(pair.target))
    batches = (pairs[at : at + _SCORED_AT_ONCE] for at in range(0, len(pairs), _SCORED_AT_ONCE))
    total = sum(float(row.sum(dtype=float)) for b in batches for row in model.backend.score(b))
    return -total / sum(len(pair.target) for pair in pairs)
