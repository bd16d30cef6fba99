"""Chooses the few words that a reviewer should look at first."""

import itertools
import math
from collections.abc import Mapping, Sequence

from dragoman.arrays import Floats, np
from dragoman.checks.risk.reading import Word
from dragoman.checks.risk.weights import SENTENCE_WORDS
from dragoman.text.sentences import Span

# Limits for 1 minus the cosine with the best match. A text that needs a review gets the lower.
_UNMATCHED, _UNMATCHED_IN_REVIEW = 0.55, 0.45
_COPIED = 0.5  # The doubt that a word gets if it seems to be left untranslated.
_LEAST_SURPRISE = 10  # Articles and particles often have no counterpart.
_MOST_IN_SENTENCE = 3


def doubted_words(
    text: str,
    words: Sequence[Word],
    signals: Mapping[str, Floats],  # each [words]
    in_review: bool,
) -> list[Span]:
    """The doubted spans, in order. Neighbours make one span, which may hold a small word."""
    doubts = np.maximum(signals["unmatched"], _COPIED * signals["copied"])
    runs: list[list[int]] = []
    for at in np.flatnonzero(doubts > (_UNMATCHED_IN_REVIEW if in_review else _UNMATCHED)).tolist():
        if words[at].surprise < _LEAST_SURPRISE:
            continue
        if runs and _joined(text, words[runs[-1][-1] : at + 1]):
            runs[-1].append(at)
        else:
            runs.append([at])
    runs.sort(key=lambda run: -doubts[run].sum())
    most = _MOST_IN_SENTENCE * math.ceil(len(words) / SENTENCE_WORDS)
    return sorted(Span(words[run[0]].span.start, words[run[-1]].span.end) for run in runs[:most])


def _joined(text: str, words: Sequence[Word]) -> bool:
    """Whether nothing but white space and one small word lies between the first and the last."""
    if len(words) > 3 or (len(words) == 3 and words[1].surprise >= _LEAST_SURPRISE):
        return False
    gaps = (text[one.span.end : other.span.start] for one, other in itertools.pairwise(words))
    return not any(gap.strip() for gap in gaps)
