"""Bracket F1, by the rules of evalb with COLLINS.prm."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from dragoman.errors import InputError
from dragoman.research.parsing.tree import Bracket, Tree

_PUNCTUATION = frozenset([",", ":", "``", "''", "."])
_SAME = {"PRT": "ADVP"}


@dataclass(frozen=True)
class BracketScores:
    """All scores are in percent."""

    f1: float
    precision: float
    recall: float
    exact_match: float
    tagging: float


def bracket_scores(hypotheses: Sequence[Tree], references: Sequence[Tree]) -> BracketScores:
    """The references' tags say what is punctuation, so no sentence has to be skipped."""
    if len(hypotheses) != len(references):
        raise InputError(
            f"there are {len(hypotheses)} trees for {len(references)} references; "
            "they must match one by one"
        )
    matched = guessed = due = exact = tagged = words = 0
    for number, (ours, gold) in enumerate(zip(hypotheses, references, strict=True), 1):
        if ours.words != gold.words:
            raise InputError(f"tree {number} has other words than its reference; tokenise alike")
        counts = [tag not in _PUNCTUATION for tag in gold.tags]
        places = [0, *itertools.accumulate(counts)]
        found, wanted = _counted(ours, places), _counted(gold, places)
        matched += (found & wanted).total()
        guessed += found.total()
        due += wanted.total()
        exact += found == wanted
        tagged += sum(a == b for a, b, c in zip(ours.tags, gold.tags, counts, strict=True) if c)
        words += places[-1]
    return BracketScores(
        f1=200 * matched / max(1, guessed + due),
        precision=100 * matched / max(1, guessed),
        recall=100 * matched / max(1, due),
        exact_match=100 * exact / max(1, len(references)),
        tagging=100 * tagged / max(1, words),
    )


def _counted(tree: Tree, places: list[int]) -> Counter[Bracket]:
    moved = (
        Bracket(_SAME.get(b.label, b.label), places[b.start], places[b.end]) for b in tree.brackets
    )
    return Counter(bracket for bracket in moved if bracket.end > bracket.start)
