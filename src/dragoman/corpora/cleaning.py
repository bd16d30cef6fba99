"""Decides which pairs to train on. The text waits on disk; memory holds only its hashes."""

import hashlib
import itertools
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO, NamedTuple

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
    malformed: int = 0
    copied: int = 0
    wrong_language: int = 0
    misaligned: int = 0

    def __str__(self) -> str:
        rarer = {
            "malformed": self.malformed,
            "copied": self.copied,
            "in another language": self.wrong_language,
            "misaligned": self.misaligned,
        }
        found = "".join(f"{count:,} {name}, " for name, count in rarer.items() if count)
        return (
            f"{self.read:,} pairs read, {self.kept:,} kept; dropped {self.empty:,} empty, {found}"
            f"{self.duplicate:,} duplicate, {self.overlong:,} overlong, {self.mismatched:,} "
            f"mismatched and {self.in_dev:,} that share a side with the {self.dev:,} dev pairs"
        )


class Part(NamedTuple):
    """One corpus, or one dev set."""

    pairs: Iterable[TextPair]
    direction: int = 0
    """Which of the model's directions it is in."""


Mask = NDArray[np.bool]
Filter = Callable[["Cleaned", int], None]
"""Looks at the pairs of one direction, and has the corpus drop the unsuitable ones."""


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())


class Cleaned:
    """The pairs that are neither empty, repeated nor in the dev set. It can be read many times."""

    def __init__(
        self,
        train: Sequence[Part],
        dev: Sequence[Part] | None,
        spool: IO[bytes],
        memorise: bool = False,
        synthetic: Iterable[TextPair] = (),
        counts: Counts | None = None,
        filter: Filter | None = None,
    ) -> None:
        """With no `dev`, a dev set is held out; with `memorise` it also stays in training. `spool`
        is an empty temporary file. `synthetic` pairs have a model's output on one side; they are
        the last part, are never filtered, and are held out only if there are no others."""
        self.counts = counts or Counts()
        self._spool = spool
        given = dev and [Part([p for p in part.pairs if all(p)], part.direction) for part in dev]
        parts = [*train, Part(synthetic)]
        stored = [self._store(part.pairs) for part in parts]
        hashes, sizes = np.concatenate(stored), [len(each) for each in stored]
        del stored
        self.counts.read += self.counts.malformed
        self._first_synthetic = len(hashes) - sizes[-1]
        self._parts = np.repeat(np.arange(len(parts), dtype=np.uint16), sizes)
        self._directions = np.array([part.direction for part in parts], np.uint16)[self._parts]
        directions = sorted({part.direction for part in parts})

        self._keep = np.zeros(len(hashes), bool)
        whole = hashes[:, 0] * 31 + hashes[:, 1] + self._directions
        self._keep[np.unique(whole, return_index=True)[1]] = True
        self.counts.duplicate = len(hashes) - len(self)
        for direction in directions if filter else ():
            filter(self, direction)  # type: ignore[misc]

        held = given or [Part(self._hold_out(hashes[:, 0], each), each) for each in directions]
        sides = np.array(
            [_hash(s) for part in held for pair in part.pairs for s in pair], np.uint64
        )
        leaked = self._keep & (_among(hashes[:, 0], sides) | _among(hashes[:, 1], sides))
        leaked &= given is not None or not memorise
        self._keep &= ~leaked
        self.counts.in_dev = int(leaked.sum())
        self.dev: list[TextPair] = []
        self.dev_directions: list[int] = []
        for pairs, direction in held:
            short = [pair for pair in pairs if max(map(len, pair)) <= _MAX_CHARACTERS // 4]
            chosen = short[:: max(1, -(-len(short) * len(held) // MAX_DEV))]
            self.dev += chosen
            self.dev_directions += [direction] * len(chosen)
        self.counts.dev = len(self.dev)
        if len(np.unique(self._directions[self._keep])) < len(directions):
            raise InputError(f"no pair is left to train on ({self.counts}); check the corpus")
        if len(set(self.dev_directions)) < len(directions):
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

    @property
    def parts(self) -> NDArray[np.uint16]:
        """For each pair, the index of its part."""
        return self._parts[self._keep]

    def sample(self, count: int) -> Iterator[TextPair]:
        """At most `count` pairs, from all over the corpus, with equal room for each direction."""
        chosen, directions = np.zeros_like(self._keep), np.unique(self._directions)
        for direction in directions:
            kept = (self._keep & (self._directions == direction)).nonzero()[0]
            size = min(count // len(directions), len(kept))
            chosen[np.random.default_rng(0).choice(kept, size, replace=False)] = True
        return self._read(chosen)

    def human_pairs(self, direction: int) -> Iterator[TextPair]:
        return self._read(self._human_in(direction))

    def drop(self, direction: int, dropped: Mask) -> None:
        """`dropped` has a value for each of `human_pairs`."""
        self._keep[self._human_in(direction).nonzero()[0][dropped]] = False

    def _human_in(self, direction: int) -> Mask:
        chosen: Mask = self._keep & (self._directions == direction)
        chosen[self._first_synthetic :] = False
        return chosen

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

    def _read(self, chosen: Mask) -> Iterator[TextPair]:
        self._spool.seek(0)
        for line in itertools.compress(self._spool, chosen):
            yield TextPair(*line[:-1].decode().split("\t"))

    def _hold_out(self, sources: NDArray[np.uint64], direction: int) -> list[TextPair]:
        """Picks the dev pairs by hash, so that the order of the corpus does not matter."""
        kept = (self._human_in(direction) if self._first_synthetic else self._keep).nonzero()[0]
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


def _among(hashes: NDArray[np.uint64], others: NDArray[np.uint64]) -> Mask:
    """Like np.isin, which would sort a copy of the whole corpus's hashes."""
    ordered = np.append(np.sort(others), np.uint64(0))
    found: Mask = ordered[np.searchsorted(ordered[:-1], hashes)] == hashes
    return found
