"""Draws a search towards the tokens of example translations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from dragoman.arrays import Array, Floats, Ids, np
from dragoman.search.constraints import Constraint

ORDER = 3
"""How many of a hypothesis's last tokens are compared with an example's."""
LEVELS = ORDER + 2
"""The levels of agreement: 0 to ORDER equal tokens, and one for the first token of both."""
START, GAP = -2, -1
"""START stands before an example's first token, and GAP for what was left out of it."""


@dataclass(frozen=True, eq=False)
class Guide(Constraint):
    """An id's probability p becomes p + w * p ** power, and all are normalised again.

    w is the sum of the weights of the id's places in the examples. The power lets the examples
    lift an id that the model finds unlikely, but not one that it rules out. As a constraint, a
    guide only makes its ids candidates.
    """

    tokens: Ids
    """[places]"""
    before: Ids
    """[places, ORDER]: the tokens before each, nearest first."""
    weights: Floats
    """[places, LEVELS]: the weight for each number of those tokens that a hypothesis ends in."""
    power: float
    reuse: float
    """A factor on w, for an id that the hypothesis has already."""
    start: int = 0
    """How many tokens at the start are no part of the translation."""

    @cached_property
    def _ids(self) -> dict[int, float]:
        return dict.fromkeys(np.unique(self.tokens).tolist(), 0.0)

    def rewards(self) -> Mapping[int, float]:
        return self._ids

    def mix(self, written: Sequence[int], ids: Ids, log_probs: Array) -> None:
        """Changes one hypothesis's candidates in place. They include all of the guide's ids."""
        if len(written) < self.start:
            return
        own = written[self.start :]
        weights = self.weights[np.arange(len(self.tokens)), levels(self.before, own)].astype(float)
        lifts = np.zeros(len(ids))
        for at in (log_probs > -np.inf).nonzero()[0]:
            weight = weights[self.tokens == ids[at]].sum() * (self.reuse if ids[at] in own else 1)
            lifts[at] = weight * np.exp(self.power * log_probs[at])
        lifted = lifts > 0
        log_probs[lifted] = np.log(np.exp(log_probs[lifted]) + lifts[lifted])
        log_probs -= np.log1p(lifts.sum())


def levels(before: Ids, written: Sequence[int]) -> Array:
    """For each place, which of its weights counts after these tokens."""
    last = [START, *written][: -ORDER - 1 : -1]
    equal: Array = (before[:, : len(last)] == last).cumprod(1).sum(1)
    return equal if written else equal * (LEVELS - 1)
