"""Draws a token by its probability, where search would take the best."""

from dataclasses import dataclass

from dragoman.arrays import Array, np
from dragoman.errors import InputError
from dragoman.options import check_count

CANDIDATES = 256
"""Only this many of the likeliest tokens come back from the backend, and can be drawn."""


@dataclass(frozen=True)
class Sampling:
    seed: int
    temperature: float = 1.0
    top_p: float = 1.0

    def __post_init__(self) -> None:
        check_count("seed", self.seed, 0, 2**63 - 1)
        if not 0 < self.temperature <= 100:
            raise InputError(f"temperature is {self.temperature}; choose above 0, up to 100")
        if not 0 < self.top_p <= 1:
            raise InputError(f"top_p is {self.top_p}; choose above 0, up to 1")

    def draw(self, log_probs: Array, position: int) -> int:
        """Draws an index. The seed and the position decide it, so no other sentence affects it."""
        order = np.argsort(-log_probs, kind="stable")[:CANDIDATES]
        totals = np.exp((log_probs[order] - log_probs[order[0]]) / self.temperature).cumsum()
        nucleus = totals[np.searchsorted(totals, self.top_p * totals[-1])]
        chance = np.random.default_rng([self.seed, position]).random()
        return int(order[np.searchsorted(totals, chance * nucleus)])
