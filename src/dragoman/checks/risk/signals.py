"""The numbers that the risk is made of. Each grows as a translation looks worse.

docs/risk.md says what each one means. None is fitted to a language.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from dragoman.arrays import Floats, np
from dragoman.checks.findings import Finding
from dragoman.checks.risk.matching import LAYERS, Matches, Side, match, side, unit
from dragoman.checks.risk.reading import Reading

_L2, _L4, _L6, _L8, _L10, _L12 = range(len(LAYERS))
_RUN, _CLAUSE = 3, 12  # In words.
_MOST_DEVIATIONS = 5
_LOWEST_SCORE = -0.7  # Lower ones were too few to fit.


class Signals(NamedTuple):
    text: dict[str, float]
    source: dict[str, Floats]  # each [words]
    target: dict[str, Floats]  # each [words]


def encoder_signals(source: Reading, target: Reading, states: Sequence[Floats]) -> Signals:
    """`states` are those of the source's windows, and then of the target's."""
    one = side(source, states[: len(source.windows)])
    other = side(target, states[len(source.windows) :])
    forth, back = match(one, other), match(other, one)
    of_source, of_target = _word_signals(one, forth, target), _word_signals(other, back, source)
    cosines = (unit(one.mean) * unit(other.mean)).sum(1)
    text = {
        "distance": 1 - cosines[_L12],
        "distance_of_wording": 1 - cosines[_L6],
        "drift": np.linalg.norm(one.mean[_L12] - other.mean[_L12]),
        "word_for_word": _mean(source, forth.closest[_L2] - forth.average[_L2]),
        "rare_words": np.mean([min(word.surprise, 30) for word in target.words]),
        "copies": of_source["copied"].mean(),
        "repeats": max(0, _repeats(target) - _repeats(source)),
        "words": math.log(min(len(source.words), 30)),
        "few_words": -math.log(min(max(len(source.words), 8), 30)),
    }
    for name, reading, ours, theirs in (
        ("source", source, forth, back),
        ("target", target, back, forth),
    ):
        mutual = theirs.partners[ours.partners] == np.arange(len(reading.words))
        text[f"{name}_unmatched"] = 1 - _mean(reading, ours.best[_L8])
        text[f"{name}_unpaired"] = 1 - _mean(reading, mutual.astype(np.float32))
        text[f"{name}_run"] = 1 - _runs(ours.best[_L10], _RUN).min()
        clause = min(max(_RUN, len(mutual) // 3), _CLAUSE)
        text[f"{name}_hole"] = 1 - _runs(mutual.astype(np.float32), clause).min()
        text[f"{name}_uneven"] = np.ptp(_runs(ours.best[_L8], clause))
    return Signals({name: float(value) for name, value in text.items()}, of_source, of_target)


def rule_signals(doubts: Sequence[Finding], length_deviation: float) -> dict[str, float]:
    kinds = {doubt.kind for doubt in doubts}
    return {
        "short": min(max(0, -length_deviation), _MOST_DEVIATIONS),
        "long": min(max(0, length_deviation), _MOST_DEVIATIONS),
        "negation_doubt": float("negation" in kinds),
        "other_doubt": float(bool(kinds - {"negation"})),
    }


def score_signal(score: float) -> dict[str, float]:
    bounded = min(0, score) if score > _LOWEST_SCORE else _LOWEST_SCORE
    return {"unlikely": math.log(0.02 - bounded)}


def _word_signals(ours: Side, matches: Matches, other: Reading) -> dict[str, Floats]:
    words = ours.reading.words
    # A name has a capital, and is rightly copied.
    others = {word.text.lower() for word in other.words if len(word.text) > 2}
    signals = {
        "unmatched": 1 - (matches.best[_L8] + matches.best[_L10]) / 2,
        "lookalike": matches.closest[_L2],
        "unlike": -matches.closest[_L2],
        "unrelated": -matches.average[_L4],
        "weighty": np.log(ours.norms[_L12]),
        "central": matches.average[_L12],
        "shift": -(ours.words[_L8] * ours.words[_L10]).sum(1),
        "steady": (ours.words[_L12] * ours.words[_L10]).sum(1),
        "rare": [math.log(min(word.surprise, 60)) for word in words],
        "split": [word.last - word.first > 1 for word in words],
        "capital": [word.text[:1].isupper() for word in words],
        "copied": [word.text.islower() and word.text in others for word in words],
    }
    return {name: np.asarray(values, np.float32) for name, values in signals.items()}


def _mean(reading: Reading, values: Floats) -> float:  # [words]
    """Rare words count more: languages differ in their articles and particles."""
    weights = np.clip((np.array([word.surprise for word in reading.words]) - 6) / 6, 0.1, 1.5)
    return float(values @ weights / weights.sum())


def _runs(values: Floats, size: int) -> Floats:  # [words] -> [runs]
    """The mean of each run of `size` words."""
    size = min(size, len(values))
    return np.convolve(values, np.full(size, 1 / size, np.float32), "valid")


def _repeats(reading: Reading) -> float:
    """The share of words that repeat one of the 15 before them."""
    last_seen: dict[str, int] = {}
    count = 0
    for at, word in enumerate(reading.words):
        text = word.text.lower()
        count += text in last_seen and at - last_seen[text] <= 15
        last_seen[text] = at
    return count / len(reading.words)
