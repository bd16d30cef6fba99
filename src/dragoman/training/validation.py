"""Measures a model on the dev set, on the engine, just as a user would run it."""

from collections.abc import Sequence

from dragoman.backends import Compute
from dragoman.checkpoint.folder import ModelFolder
from dragoman.corpora.direction import Direction, TextPair
from dragoman.evaluation import quality
from dragoman.pipeline.model import Model
from dragoman.training.record import Progress, Validation
from dragoman.translator import Translator

SAMPLES = 8


def validate(
    folder: ModelFolder,
    dev: Sequence[TextPair],
    direction: Direction,
    threads: int,
    progress: Progress,
) -> Validation:
    compute = Compute(threads=threads)
    model = Model(folder, *direction, compute)
    translator = Translator(model, compute)
    sources, targets = zip(*dev, strict=True)
    # The guard would hide an early model's faults behind copies of the source.
    outputs = [t.text for t in translator.translate(sources, batch_size=64, guard=False)]
    scores = quality(outputs, targets, direction.target)
    tokens = sum(len(model.target_ids(target)) for target in targets)
    return Validation(
        step=progress.step,
        seconds=progress.seconds,
        loss=-sum(translator.score(sources, targets)) / tokens,
        bleu=scores.bleu,
        chrf=scores.chrf,
        samples=outputs[:SAMPLES],
    )
