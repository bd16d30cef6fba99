"""Drops the pairs that would teach a model the wrong thing, and counts them."""

import logging
import re
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from dragoman.corpora.cleaning import Cleaned, Mask
from dragoman.corpora.misalignment import misaligned
from dragoman.models.routing.detection import language_instead_of
from dragoman.progress import with_progress
from dragoman.text.direction import Direction, TextPair
from dragoman.text.languages import UNSPACED, same

# A name or a label is often its own translation. Three words in a row seldom are.
_PHRASE = re.compile(rf"[^\W\d_]\W* +[^\W\d_]\S* +\W*[^\W\d_]|[{UNSPACED}]{{8}}")
# A check that refuses more than this share does not suit the corpus, or the corpus is mislabelled.
_MOST_DROPPED = 0.4
log = logging.getLogger("dragoman")


def drop_unsuitable(directions: Sequence[Direction], corpus: Cleaned, index: int) -> None:
    """Filters the pairs of the direction with that index."""
    direction, counts = directions[index], corpus.counts

    def where(is_bad: Callable[[TextPair], bool]) -> Mask:
        pairs = with_progress(corpus.human_pairs(index), "filtering", None)
        return np.fromiter(map(is_bad, pairs), bool)

    def drop(bad: Mask, fault: str, fix: str) -> int:
        if bad.sum() > _MOST_DROPPED * len(bad):
            said = f"{bad.mean():.0%} of the pairs of {direction} {fault}"
            log.warning("warning: %s. So many are not dropped; %s", said, fix)
            return 0
        corpus.drop(index, bad)
        return int(bad.sum())

    if not same(*direction):
        counts.copied += drop(where(_is_copy), "have one text on both sides", "check the corpus")
        wrong = where(partial(_is_in_another_language, direction))
        fix = "check --from and --to"
        counts.wrong_language += drop(wrong, "seem to be in other languages", fix)
    found = misaligned(partial(corpus.human_pairs, index))
    counts.misaligned += drop(found, "seem misaligned", "check that the lines match")


def _is_copy(pair: TextPair) -> bool:
    return pair.source == pair.target and bool(_PHRASE.search(pair.source))


def _is_in_another_language(direction: Direction, pair: TextPair) -> bool:
    return any(map(language_instead_of, pair, direction))
