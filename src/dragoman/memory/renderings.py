"""How a memory translates a word, as far as its units show."""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from dragoman.memory.store import Memory
from dragoman.memory.words import words

_UNITS = 12
_STEM, _SHORTEST_STEM = 5, 3  # Characters, and bytes: one Han character is long enough.
_LEAST_EXCESS = 0.12
_SAMPLE = 500
_CACHED = 1 << 14


class Rendering(NamedTuple):
    stems: dict[str, float]
    """Beginnings of words, case-folded, each with the share of the word's units that have it.
    They are looked for anywhere, so also in compounds."""
    certainty: float
    """The probability that a translation of a text with the word has one of the stems."""

    def is_in(self, folded: str) -> bool:
        return any(stem in folded for stem in self.stems)


class Renderings:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        sample = [unit.target.casefold() for unit in memory.sample(_SAMPLE)]
        self._sample, self._sampled = "\n".join(sample), len(sample)
        self._usual_share = lru_cache(_CACHED)(self._share)
        self.rendering = lru_cache(_CACHED)(self._rendering)

    def _rendering(self, word: str) -> Rendering:
        """The stems that are much commoner in its units' translations than in all."""
        targets = [unit.target.casefold() for unit in self._memory.with_words([word], _UNITS)]
        every, count = "\n".join(targets), len(targets) + 1
        stems = {}
        for stem, times in Counter(each[:_STEM] for each in words(every)).items():
            if (times > 1 or count < 8) and len(stem.encode()) >= _SHORTEST_STEM:
                share = min(every.count(stem), len(targets)) / count
                if share - self._usual_share(stem) >= _LEAST_EXCESS:
                    stems[stem] = share
        having = sum(any(stem in target for stem in stems) for target in targets)
        return Rendering(stems, having / count)

    def _share(self, stem: str) -> float:
        """How common a stem is in all targets, damped because a small memory says little."""
        return self._sample.count(stem) / (self._sampled + 10)
