"""Decides which pairs to train on. The text waits on disk; memory holds only its hashes."""

import hashlib
import itertools
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np
from numpy.typing import NDArray

from dragoman.errors import InputError
from dragoman.text.direction import TextPair

MAX_DEV = 3000
_HELD_OUT = 1000
_SYNTHETIC_HELD_OUT = 300  # These only choose a checkpoint, and are worth more in training.
_MIN_PAIRS = 10
_MAX_CHARACTERS = 4000  # Per side. A longer pair is too long with any vocabulary.


@dataclass
class Counts:
    """What became of the pairs that were read."""

    read: int = 0
    empty: int = 0
    duplicate: int = 0
    overlong: int = 0
    mismatched: int = 0
    in_dev: int = 0
    kept: int = 0
    dev: int = 0

    def __str__(self) -> str:
        return (
            f"{self.read:,} pairs read, {self.kept:,} kept; dropped {self.empty:,} empty, "
            f"{self.duplicate:,} duplicate, {self.overlong:,} overlong, {self.mismatched:,} "
            f"mismatched and {self.in_dev:,} that share a side with the {self.dev:,} dev pairs"
        )


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())


class Cleaned:
    """The pairs that are neither empty, repeated nor in the dev set. It can be read many times."""

    def __init__(
        self,
        train: Iterable[TextPair],
        dev: Iterable[TextPair] | None,
        spool: IO[bytes],
        memorise: bool = False,
        synthetic: Iterable[TextPair] = (),
    ) -> None:
        """With no `dev`, a dev set is held out; with `memorise` it also stays in training. `spool`
        is an empty temporary file. `synthetic` pairs have a model's output on one side; they come
        last, and are held out only if there are no others."""
        self.counts = Counts()
        self._spool = spool
        given = None if dev is None else [pair for pair in dev if all(pair)]
        hashes = self._store(train)
        self._first_synthetic = len(hashes)
        hashes = np.concatenate([hashes, more]) if len(more := self._store(synthetic)) else hashes

        self._keep = np.zeros(len(hashes), bool)
        self._keep[np.unique(hashes[:, 0] * 31 + hashes[:, 1], return_index=True)[1]] = True
        self.counts.duplicate = len(hashes) - len(self)

        dev_pairs = self._hold_out(hashes[:, 0]) if given is None else given
        sides = np.array([_hash(side) for pair in dev_pairs for side in pair], np.uint64)
        leaked = self._keep & (_among(hashes[:, 0], sides) | _among(hashes[:, 1], sides))
        leaked &= given is not None or not memorise
        self._keep &= ~leaked
        self.counts.in_dev = int(leaked.sum())
        dev_pairs = [pair for pair in dev_pairs if max(map(len, pair)) <= _MAX_CHARACTERS // 4]
        self.dev = dev_pairs[:: max(1, -(-len(dev_pairs) // MAX_DEV))]
        self.counts.dev = len(self.dev)
        if not len(self):
            raise InputError(f"no pair is left to train on ({self.counts}); check the corpus")
        if not self.dev:
            raise InputError(
                "the dev set has no usable pair; give one with sentences on both sides"
            )

    def __len__(self) -> int:
        return int(self._keep.sum())

    @property
    def human(self) -> int:
        """How many pairs are not synthetic. They come first."""
        return int(self._keep[: self._first_synthetic].sum())

    def __iter__(self) -> Iterator[TextPair]:
        return self._read(self._keep)

    def sample(self, count: int) -> Iterator[TextPair]:
        """At most `count` pairs, from all over the corpus."""
        kept = self._keep.nonzero()[0]
        chosen = np.zeros_like(self._keep)
        chosen[np.random.default_rng(0).choice(kept, min(count, len(kept)), replace=False)] = True
        return self._read(chosen)

    def _store(self, pairs: Iterable[TextPair]) -> NDArray[np.uint64]:
        """Returns the hashes, [pairs, 2]."""
        hashes = array("Q")
        for source, target in pairs:
            self.counts.read += 1
            if not source or not target:
                self.counts.empty += 1
            elif max(len(source), len(target)) > _MAX_CHARACTERS:
                self.counts.overlong += 1
            else:
                self._spool.write(f"{source}\t{target}\n".encode())
                hashes.extend((_hash(source), _hash(target)))
        return np.frombuffer(hashes, np.uint64).reshape(-1, 2)

    def _read(self, chosen: NDArray[np.bool]) -> Iterator[TextPair]:
        self._spool.seek(0)
        for line in itertools.compress(self._spool, chosen):
            yield TextPair(*line[:-1].decode().split("\t"))

    def _hold_out(self, sources: NDArray[np.uint64]) -> list[TextPair]:
        """Picks the dev pairs by hash, so that the order of the corpus does not matter."""
        kept = self._keep[: self._first_synthetic or None].nonzero()[0]
        if len(kept) < _MIN_PAIRS:
            self.counts.kept = len(kept)
            raise InputError(
                f"too few pairs to hold out a dev set ({self.counts}); "
                f"give at least {_MIN_PAIRS}, or --dev"
            )
        distinct = kept[np.unique(sources[kept], return_index=True)[1]]
        chosen = np.zeros_like(self._keep)
        most = _HELD_OUT if self._first_synthetic else _SYNTHETIC_HELD_OUT
        chosen[distinct[: min(most, len(kept) // _MIN_PAIRS)]] = True
        return list(self._read(chosen))


def _among(hashes: NDArray[np.uint64], others: NDArray[np.uint64]) -> NDArray[np.bool]:
    """Like np.isin, which would sort a copy of the whole corpus's hashes."""
    ordered = np.append(np.sort(others), np.uint64(0))
    found: NDArray[np.bool] = ordered[np.searchsorted(ordered[:-1], hashes)] == hashes
    return found
