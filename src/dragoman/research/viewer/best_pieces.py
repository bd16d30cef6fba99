"""The pieces that are nearest to a word, and those that are most probable at a step."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dragoman.arrays import Floats
from dragoman.backends.decoder_trace import TABLE_ROWS
from dragoman.research.viewer.sides import Side, visible

_BEST, _DIGITS = 8, 5

Scored = tuple[str, float]


class Lexicon(NamedTuple):
    size: int
    """The number of ids that have a piece."""
    label: Callable[[int], str]


def neighbours(
    side: Side, table: Callable[[slice], Floats], lexicon: Lexicon
) -> list[list[Scored]]:
    """Each word's nearest pieces by cosine. A word of several pieces uses their mean.

    `table` gives some rows of the embedding, which may be too large to hold whole.
    """
    own = _directions(np.concatenate([table(slice(id, id + 1)) for id in side.ids]))
    words = np.zeros((len(side.words), own.shape[1]), np.float32)
    np.add.at(words, side.word_of, own)
    words = _directions(words)
    cosines = np.empty((len(words), max(lexicon.size, max(side.ids) + 1)), np.float32)
    for start in range(0, lexicon.size, TABLE_ROWS):
        rows = slice(start, min(start + TABLE_ROWS, lexicon.size))
        cosines[:, rows] = words @ _directions(table(rows)).T
    cosines[side.word_of, side.ids] = -1
    return [_best(row, lexicon) for row in cosines]


def steps(log_probs: Floats, outputs: Side, lexicon: Lexicon) -> list[dict[str, object]]:
    return [
        {"output": _scored(id, row, lexicon), "best": _best(row, lexicon)}
        for id, row in zip(outputs.ids, map(np.exp, log_probs), strict=True)
    ]


def _directions(rows: Floats) -> Floats:
    unit: Floats = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-20)
    return unit


def _best(scores: Floats, lexicon: Lexicon) -> list[Scored]:
    scores = scores[: lexicon.size]
    count = min(_BEST, len(scores) - 1)
    ids = np.argpartition(-scores, count)[:count].tolist()
    return [_scored(id, scores, lexicon) for id in sorted(ids, key=lambda id: -scores[id])]


def _scored(id: int, scores: Floats, lexicon: Lexicon) -> Scored:
    return visible(lexicon.label(id)), round(float(scores[id]), _DIGITS)
