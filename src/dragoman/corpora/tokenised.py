"""A corpus as token ids on disk."""

import itertools
from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dragoman.boundary import TokenPair
from dragoman.corpora.cleaning import Counts
from dragoman.errors import InputError, ModelError

_TOKENS = "tokens.bin"  # Each pair's source and then its target, as little-endian int32.
_LENGTHS = "lengths.npy"  # [pairs, 2]
_CHUNK = 4096
# A pair is mismatched if one side is _RATIO times the other. The slack spares short pairs.
_RATIO, _SLACK = 3, 4


def write_tokenised(
    path: Path,
    pairs: Iterable[TokenPair],
    overhead: int,
    max_length: int,
    counts: Counts,
    copies: Iterable[int] = (),
) -> None:
    """Drops and counts pairs by length. `overhead` is the source's tokens of prefix or tag.

    `copies` says how often each of the first pairs is written.
    """
    lengths, counts.kept = array("H"), 0
    repeated = zip(pairs, itertools.chain(copies, itertools.repeat(1)), strict=False)
    with (path / _TOKENS).open("wb") as file:
        while chunk := list(itertools.islice(repeated, _CHUNK)):
            tokens: list[int] = []
            for (source, target), times in chunk:
                shorter, longer = sorted((len(source) - overhead, len(target)))
                if max(len(source), len(target)) > max_length:
                    counts.overlong += 1
                elif longer > _RATIO * (shorter + _SLACK):
                    counts.mismatched += 1
                else:
                    tokens += [*source, *target] * times
                    lengths.extend((len(source), len(target)) * times)
                    counts.kept += 1
            file.write(np.array(tokens, "<i4").tobytes())
    if not counts.kept:
        raise InputError(f"no pair is left to train on ({counts}); check the corpus")
    np.save(path / _LENGTHS, np.frombuffer(lengths, np.uint16).reshape(-1, 2))


class Tokenised:
    def __init__(self, path: Path) -> None:
        self._file = path / _TOKENS
        try:
            self.lengths: NDArray[np.uint16] = np.load(path / _LENGTHS)
            self._ends = self.lengths.sum(1, dtype=np.int64).cumsum()
            if self._file.stat().st_size != 4 * self._ends[-1]:
                raise ValueError("wrong size")
        except (OSError, ValueError, EOFError) as error:
            raise ModelError(
                f"the prepared corpus in {path} is damaged; restore it, or choose another --out"
            ) from error

    @staticmethod
    def is_in(path: Path) -> bool:
        return (path / _TOKENS).exists()

    def __len__(self) -> int:
        return len(self.lengths)

    def pairs(self, indices: Iterable[int]) -> list[TokenPair]:
        # Mapped afresh each time, so that the pages which were read do not pile up in the process.
        tokens = np.memmap(self._file, "<i4", "r").view(np.ndarray)
        pairs = []
        for i in indices:
            source, target = self.lengths[i].tolist()
            both = tokens[self._ends[i] - source - target : self._ends[i]].tolist()
            pairs.append(TokenPair(both[:source], both[source:]))
        return pairs

    def shuffled(self) -> Iterator[TokenPair]:
        """All pairs, always in the same order, so that the first ones are a fair sample."""
        order = np.random.default_rng(0).permutation(len(self))
        for at in range(0, len(order), _CHUNK):
            yield from self.pairs(order[at : at + _CHUNK])
