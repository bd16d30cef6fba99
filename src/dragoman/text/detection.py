"""Tells which language a text is in."""

import re
from collections.abc import Collection
from functools import cache
from typing import Any, NamedTuple

from dragoman.text.languages import same

_SAMPLE = 4000  # Characters.
_MARKUP = re.compile(r"<[^<>]{0,500}>|https?://\S+")
# A few words fit many languages. The ones that are expected start with so much more weight.
_PRIOR = 30.0


class Detected(NamedTuple):
    language: str
    confidence: float
    """From 0 to 1."""


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def detect(text: str, expected: Collection[str] = ("en",)) -> Detected:
    """A text with no words is in the first language that is expected."""
    sample = _MARKUP.sub(" ", text[: 10 * _SAMPLE])[:_SAMPLE]
    if not any(map(str.isalpha, sample)):
        return Detected(next(iter(expected), "en"), 0.0)
    favoured = {*expected, *("no" for code in expected if same(code, "no"))}
    weights = {
        code: chance * (_PRIOR if code in favoured else 1)
        for code, chance in _identifier().rank(sample)
        if code != "zxx"
    }
    best = max(weights, key=weights.__getitem__)
    return Detected(best, weights[best] / sum(weights.values()))
