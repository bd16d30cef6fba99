"""The index that a memory needs for near matches and for finding words."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process

from dragoman.memory.concordance import Concordance
from dragoman.memory.signatures import Layout, Signatures
from dragoman.memory.texts import Ids, Texts

# Keyed by the text length from which each is used. A longer text has more n-grams, so more rows.
_LAYOUTS = {0: Layout(11, {3: 3}), 64: Layout(12, {2: 10, 3: 4})}
# Among fewer texts, a lookup's fixed costs count for more than a fine ranking.
_SMALL, _SMALL_LAYOUTS = 50_000, {0: Layout(11, {3: 1})}
_SHORTEST, _LONGEST = 0.45, 1.6  # A candidate's length, relative to the query's.
_GOOD = 70  # A ratio. The n-grams rank a match as good as this near the top.
_LONG = 400  # Characters. The time for a ratio grows with the square of the length.


class Found(NamedTuple):
    source: str
    ratio: float
    id: int


class Index:
    def __init__(self, sources: Texts, lengths: Ids) -> None:
        """The sources are in order of length."""
        self._texts, self._lengths = sources, lengths
        layouts = _SMALL_LAYOUTS if len(sources) < _SMALL else _LAYOUTS
        starts = [*lengths.searchsorted(list(layouts)).tolist(), len(sources)]
        self._bands = [
            Signatures(sources, range(start, end), layout)
            for start, end, layout in zip(starts, starts[1:], layouts.values(), strict=False)
        ]
        self.sources = Concordance(sources)

    def near(self, text: str, count: int) -> list[Found]:
        """The best matches first. Ties go to the shorter source, then to the one given later."""
        if count < 1 or not text:
            return []
        effort = math.sqrt(len(self._texts)) * min(1, (_LONG / len(text)) ** 2)
        few = int(effort / 2) + 4 * count + 32
        many = max(int(effort**1.3 / 2), few)
        if len(self._texts) <= many:
            return self._best(text, [np.arange(len(self._texts))], count)
        ranked = self._ranked(text, many)
        cuts = [-(-len(ids) * few // many) for ids in ranked]
        found = self._best(text, [ids[:cut] for ids, cut in zip(ranked, cuts, strict=True)], count)
        if not found or found[0].ratio < _GOOD:
            rest = [ids[cut:] for ids, cut in zip(ranked, cuts, strict=True)]
            found += self._best(text, rest, count)
            found.sort(key=lambda each: (-each.ratio, each.id))
        return found[:count]

    def _ranked(self, text: str, count: int) -> list[Ids]:
        """Candidates from each band of lengths, kept apart as the bands' scores do not compare."""
        lengths = np.array([_SHORTEST * len(text), len(text), _LONGEST * len(text)])
        start, middle, end = self._lengths.searchsorted(lengths.astype(np.uint32)).tolist()
        # Where few texts have such a length, the best may well have another.
        start, end = min(start, middle - 8 * count), max(end, middle + 8 * count)
        parts = [range(max(start, b.ids.start), min(end, b.ids.stop)) for b in self._bands]
        # Long texts are the rarer, and a band's share goes by the best ratio that it may hold.
        weights = [len(part) ** 0.5 * self._highest(len(text), part) ** 6 for part in parts]
        shares = [int(count * weight / sum(weights)) for weight in weights]
        return [
            band.best(text, part, share) if share < len(part) else np.arange(part.start, part.stop)
            for band, part, share in zip(self._bands, parts, shares, strict=True)
            if share
        ]

    def _highest(self, length: int, ids: range) -> float:
        if not ids:
            return 0
        nearest = min(max(length, int(self._lengths[ids[0]])), int(self._lengths[ids[-1]]))
        return 2 * min(length, nearest) / (length + nearest)

    def _best(self, text: str, candidates: Sequence[Ids], count: int) -> list[Found]:
        ids = np.sort(np.concatenate(candidates))
        found = process.extract(text, self._texts.take(ids), scorer=fuzz.ratio, limit=count)
        return [Found(source, ratio, int(ids[at])) for source, ratio, at in found if ratio]
