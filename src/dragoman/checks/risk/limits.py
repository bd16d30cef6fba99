"""What the encoder cannot judge, and how far it is trusted with an app's or a manual's texts.

docs/risk.md has the measurements.
"""

import re

from dragoman.checks.risk.reading import Reading
from dragoman.checks.risk.weights import SENTENCE_WORDS
from dragoman.text.languages import language
from dragoman.text.protected import icu_branches, protected_spans

# Its makers aligned these with English. In any other, most good translations look wrong to it.
_LANGUAGES = frozenset(
    "ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr "
    "ms my nb nl pl pt ro ru sk sl sq sr sv th tr uk ur vi zh".split()
)
_LONGEST_LABEL = 4  # Words. They are too few to show which of their meanings is meant.
_SHORTEST_SENTENCE = 3
_FULL_STOP = re.compile(r"(?:(?<!\.)\.|[!?。！？؟।])[^\w.]{0,3}\Z")  # Three dots are none.
_TERSE = 15  # Words.
_TERSE_ODDS = 4


def knows(code: str | None) -> bool:
    """A language that is not named gets the benefit of the doubt."""
    return code is None or language(code) in _LANGUAGES


def can_judge(source: str, target: str, one: Reading, other: Reading) -> bool:
    """`one` and `other` are the readings of the two texts."""
    is_sentence = _FULL_STOP.search(source[-8:])
    if len(one.words) < (_SHORTEST_SENTENCE if is_sentence else _LONGEST_LABEL + 1):
        return False
    # Only the rules can tell a name from a text that was left untranslated.
    ours, theirs = ([word.text.lower() for word in side.words] for side in (one, other))
    # A language with more plural forms would seem to repeat itself.
    return ours != theirs and _branches(source) == _branches(target)


def _branches(text: str) -> int:
    spans = protected_spans(text) if "{" in text else ()
    return sum(len(icu_branches(text[start:end])) for start, end, _ in spans)


def in_software(risk: float, source: str) -> float:
    """The risk was calibrated on news. An app's or a manual's short texts are full of terms that
    the encoder hardly knows, so it takes more to doubt one of them."""
    words = len(source.split())
    terseness = min(1, max(0, (SENTENCE_WORDS - words) / (SENTENCE_WORDS - _TERSE)))
    return float(risk / (risk + (1 - risk) * _TERSE_ODDS**terseness))
