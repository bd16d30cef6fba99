"""Which pairs each step trains on. That depends on the seed and the step alone."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from dragoman.boundary import TokenPair
from dragoman.corpora.tokenised import Tokenised


class Batches:
    """Batches of about `tokens` on each side, each made of several length buckets.

    A bucket needs little padding, and several buckets keep an update from seeing one length
    alone, as the paper's eight GPUs did. Each epoch shuffles the pairs anew.
    """

    def __init__(self, corpus: Tokenised, tokens: int, buckets: int, seed: int) -> None:
        self._buckets = buckets
        self._seed = seed
        lengths = corpus.lengths.astype(np.int32)
        source, target = lengths.T
        # Sources run up and down in turn, so that a batch over two target lengths pads little.
        self._keys = (target << 16) + np.where(target % 2, -source, source)
        filled = lengths.sum(1)[np.argsort(self._keys)].cumsum(dtype=np.int64)
        count = buckets * int(-(-filled[-1] // (2 * tokens)))
        ends = np.searchsorted(filled, np.linspace(0, filled[-1], count + 1)[1:], side="right")
        self._bounds = np.unique(np.append(0, ends))
        self._epoch = -1
        self._pairs = self._order = np.zeros(0, np.int64)

    def __len__(self) -> int:
        """The steps of an epoch."""
        return -(-(len(self._bounds) - 1) // self._buckets)

    def buckets(self, step: int) -> list[NDArray[np.int64]]:
        """The step's length buckets, from the shortest to the longest, as corpus indices."""
        epoch, place = divmod(step, len(self))
        if epoch != self._epoch:
            rng = np.random.default_rng([self._seed, epoch])
            shuffled = rng.permutation(len(self._keys))
            self._pairs = shuffled[np.argsort(self._keys[shuffled], kind="stable")]
            places = np.arange(self._buckets * len(self)).reshape(self._buckets, -1)
            self._order, self._epoch = rng.permuted(places, axis=1), epoch
        chosen = (i for i in self._order[:, place] if i + 1 < len(self._bounds))
        return [self._pairs[self._bounds[i] : self._bounds[i + 1]] for i in chosen]


def passes(pairs: Sequence[TokenPair], tokens: int) -> Iterator[Sequence[TokenPair]]:
    """Splits a length bucket into equal parts that fit into memory, padding included."""
    longest = sum(max(len(pair[side]) for pair in pairs) for side in (0, 1))
    count = min(len(pairs), -(-len(pairs) * longest // (2 * tokens)))
    return (pairs[len(pairs) * i // count : len(pairs) * (i + 1) // count] for i in range(count))
