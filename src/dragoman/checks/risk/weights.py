"""Weighs the signals into one risk from 0 to 1.

A translation can be at fault in several ways, whose odds add up. Each is a logistic
model, whose weights are in weights.toml. Those for a translator's own score come with that model.
"""

import math
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from dragoman.arrays import Floats, np
from dragoman.checks.risk.signals import Signals

THRESHOLD = 0.5
"""A translation needs a review if its risk is above this."""
FAULTS = ("omission", "invention", "negation", "wording", "model")
"""The kinds of fault. `model` means the model was unsure, which we know only for our own output."""
SIDES = ("source", "target")
SENTENCE_WORDS = 30
"""Each word up to this many is one more chance of an error. Otherwise no long text would pass."""
_ODDS_OF_WARNING = 1.5

Weights = dict[str, dict[str, float]]


@cache
def fitted_weights() -> Weights:
    return tomllib.loads(files(__package__).joinpath("weights.toml").read_text("utf-8"))


def from_signals(signals: Signals, weights: Weights) -> float:
    values = signals.text | {"bias": 1.0}
    for side, words in zip(SIDES, (signals.source, signals.target), strict=True):
        values[f"worst_{side}_word"] = _worst_word(words, weights[side])
    faults = [
        fault for fault in FAULTS if fault != "model" or ("unlikely" in values and fault in weights)
    ]
    logits = (sum(weight * values[name] for name, weight in weights[f].items()) for f in faults)
    odds = sum(math.exp(min(logit, 30)) for logit in logits)
    return odds / (1 + odds)


def _worst_word(words: Mapping[str, Floats], weights: Mapping[str, float]) -> float:
    """A soft maximum, to which the second worst adds a little."""
    logits = np.sum([weight * words[name] for name, weight in weights.items() if name != "bias"], 0)
    total = float(np.logaddexp.reduce(logits)) + weights["bias"]
    return total - math.log(max(1, len(logits) / SENTENCE_WORDS))


def without_encoder(signals: Mapping[str, float]) -> float:
    """The risk without an encoder. It ranks translations, but is too weak to call for a review."""
    evidence = (signals["short"] + signals["long"]) / 5 + math.exp(
        signals.get("unlikely", -math.inf)
    )
    evidence += (signals["negation_doubt"] + signals["other_doubt"]) / 2
    return THRESHOLD * (1 - math.exp(-evidence))


def raised(risk: float) -> float:
    """Lifts the risk of a translation with a warning above the threshold, keeping the order."""
    added = _ODDS_OF_WARNING * (1 - risk)
    return (risk + added) / (1 + added)
