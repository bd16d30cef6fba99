"""Measures a model on the dev set, just as a user would run it."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from dragoman.backends.compute import Compute
from dragoman.boundary import TokenPair
from dragoman.checkpoint.decoder_folder import DecoderFolder
from dragoman.checkpoint.folder import ModelFolder
from dragoman.models.routing.router import Route, Router
from dragoman.pipeline.model import LoadedModel
from dragoman.research.parsing.brackets import bracket_scores
from dragoman.research.parsing.parser import parse_lines
from dragoman.research.parsing.treebank import tree_of
from dragoman.runtime import decoder_tasks
from dragoman.runtime.executor import Executor
from dragoman.runtime.plan import Planner, search_options
from dragoman.text.direction import Direction, TextPair
from dragoman.training.examples import encode
from dragoman.training.hardware import Hardware
from dragoman.workflows.evaluation import quality

SAMPLES = 8
_SCORED_AT_ONCE = 64


class Measures(NamedTuple):
    loss: float
    scores: dict[str, float]
    samples: list[str]


def measure(
    folder: ModelFolder,
    dev: Sequence[Sequence[TextPair]],
    directions: Sequence[Direction],
    on: Hardware,
) -> Measures:
    """Of several directions it gives the means, and after them each one's BLEU."""
    executor = Executor(Compute(threads=on.threads))
    found = [_in_direction(folder, *each, executor) for each in zip(dev, directions, strict=True)]
    if len(found) == 1:
        return found[0]
    scores = {name: fmean(each.scores[name] for each in found) for name in found[0].scores}
    for (source, target), each in zip(directions, found, strict=True):
        scores[f"BLEU {source}-{target}"] = each.scores["BLEU"]
    return Measures(fmean(each.loss for each in found), scores, found[0].samples)


def measure_chat(
    folder: DecoderFolder, dev: Sequence[TextPair], direction: Direction, on: Hardware
) -> Measures:
    executor = Executor(Compute(threads=on.threads))
    plan = Planner().plan(Route(*direction, (), folder), {"guard": False})
    sources, targets = zip(*dev, strict=True)
    outputs = [done.translation.text for done in executor.translate(sources, plan)]
    found, model = quality(outputs, targets, direction.target), executor.chat_models.decoder(folder)
    tokens = sum(len(model.tokenizer.encode(target)) + 1 for target in targets)
    loss = -sum(decoder_tasks.scores(model, plan, dev)) / tokens
    return Measures(loss, {"BLEU": found.bleu, "chrF": found.chrf}, outputs[:SAMPLES])


def _in_direction(
    folder: ModelFolder, dev: Sequence[TextPair], direction: Direction, executor: Executor
) -> Measures:
    route = Router([folder]).route(*direction)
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
    return Measures(_loss(model, [encode(model, pair) for pair in dev]), scores, outputs[:SAMPLES])


def _loss(model: LoadedModel, pairs: list[TokenPair]) -> float:
    pairs.sort(key=lambda pair: len(pair.target))
    batches = (pairs[at : at + _SCORED_AT_ONCE] for at in range(0, len(pairs), _SCORED_AT_ONCE))
    total = sum(float(row.sum(dtype=float)) for b in batches for row in model.backend.score(b))
    return -total / sum(len(pair.target) for pair in pairs)
