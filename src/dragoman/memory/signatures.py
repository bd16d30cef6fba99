"""Ranks texts by the character n-grams that they share with a query: a bit-sliced signature file.

Each n-gram, with the zone of the text that it stands in, is hashed to a row of a matrix of bits,
which has a column for each text. Adding up a query's rows counts for 64 texts in a machine word.
So a common n-gram costs no more than a rare one, which is not so in an inverted index.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dragoman.memory.texts import Ids, Texts

Bits = NDArray[np.uint64]
Counts = NDArray[np.uint8]
_BATCH = 1 << 10  # Texts, a multiple of 64.
_MOST_GRAMS = 255  # So that a count fits a byte.
_WIDE = 768  # From this many machine words in a row, adding bits is faster than adding bytes.
_SAMPLED = 32  # About this many wanted texts are in the sample that sets the threshold.
# From this code point on, as in Han and Hangul, a character says as much as an n-gram. Kana are
# the exception, since there are too few of them.
_SYLLABIC, _KANA = 0x2E80, range(0x3040, 0x3100)
_MIX, _ZONE = np.uint32(0x9E3779B1), np.uint32(0x85EBCA6B)


class Layout(NamedTuple):
    row_bits: int
    zones: dict[int, int]
    """For each size of n-gram: into how many zones a text is cut."""


class Signatures:
    def __init__(self, texts: Texts, ids: range, layout: Layout) -> None:
        """Covers the texts with these ids, which are in order of length."""
        self.ids, self._layout = ids, layout
        self._bits = np.zeros((1 << layout.row_bits, -(-len(ids) // 64)), np.uint64)
        self._lengths = np.full(64 * self._bits.shape[1], np.inf, np.float32)
        for start in range(0, len(ids), _BATCH):
            batch = texts.take(np.array(ids[start : start + _BATCH]))
            self._lengths[start : start + len(batch)] = list(map(len, batch))
            signed = self._signed(batch)
            self._bits[:, start // 64 : start // 64 + signed.shape[1]] = signed

    def best(self, text: str, among: range, count: int) -> Ids:
        """About `count` of the texts, the likeliest to be similar first."""
        first, last = (among.start - self.ids.start) // 64, -((self.ids.start - among.stop) // 64)
        shared = self._shared(text, self._bits[:, first:last])
        lengths = self._lengths[64 * first : 64 * last]
        # Sorting all the scores would take longer than the counting did.
        step = max(count // _SAMPLED, 1) | 1
        sample = shared[::step] / (lengths[::step] + len(text))
        rank = max(len(sample) - 3 * count // (2 * step), 0)
        least = np.partition(sample, rank)[rank] * (lengths[::64] + len(text))
        needed = np.ceil(least - 1e-3).clip(1, _MOST_GRAMS).astype(np.uint8)
        ids = np.flatnonzero(shared.reshape(-1, 64) >= needed[:, None])
        order = (shared[ids] / -(lengths[ids] + len(text))).argsort(kind="stable")
        return ids[order[:count]] + self.ids.start + 64 * first

    def _signed(self, batch: list[str]) -> Bits:
        sizes = np.fromiter(map(len, batch), np.int32, len(batch)) + 2
        columns = np.arange(len(batch), dtype=np.uint32).repeat(sizes)
        places = np.arange(0.5, len(columns)) - (sizes.cumsum() - sizes).repeat(sizes)
        places /= sizes.repeat(sizes)
        block = np.zeros((len(self._bits), -(-len(batch) // 64) * 64), np.bool_)
        codes = _codes("\n\n".join(batch))
        for size, zones in self._layout.zones.items():
            rows = self._rows(_grams(codes, size), places * zones)
            block.ravel()[rows * block.shape[1] + columns] = True
        return np.packbits(block, axis=1, bitorder="little").view(np.uint64)

    def _shared(self, text: str, bits: Bits) -> Counts:
        """An n-gram counts if a text has it in either of the two nearest zones."""
        codes = _codes(text)
        places = np.arange(0.5, len(codes) - 2) / (len(codes) - 2)
        both = [
            self._rows(_grams(codes, size), (places * zones + [[-0.5], [0.5]]).clip(0, zones - 0.5))
            for size, zones in self._layout.zones.items()
        ]
        one, other = np.concatenate(both, axis=1)
        # In the order of their hashes, so that the first are a fair sample of a long text.
        pairs = np.array(sorted(set((one << 16 | other).tolist()))[:_MOST_GRAMS])
        one, other = pairs >> 16, pairs & 0xFFFF
        if bits.shape[1] < _WIDE:
            return column_sums(bits[one] | bits[other])
        rows = zip(one.tolist(), other.tolist(), strict=True)
        return carry_save_sums(bits[a] | bits[b] for a, b in rows)

    def _rows(self, grams: Ids, zones: NDArray[np.floating]) -> Ids:
        rows: Ids = (grams + zones.astype(np.uint32) * _ZONE) * _MIX >> 32 - self._layout.row_bits
        return rows


def column_sums(rows: Bits) -> Counts:
    """How many of the rows have each bit."""
    return _unpacked(rows).sum(axis=0, dtype=np.uint8)  # type: ignore[no-any-return]


def carry_save_sums(rows: Iterable[Bits]) -> Counts:
    """Like `column_sums`, by full adders that work on whole rows. It overwrites the rows."""
    waiting: list[list[Bits]] = [[] for _ in range(8)]  # By the power of two that they count as.
    for row in rows:
        for level in waiting:
            if len(level) < 2:
                level.append(row)
                break
            second, first = level.pop(), level[0]
            carry = first & second
            first ^= second
            carry |= np.bitwise_and(first, row, out=second)
            first ^= row
            row = carry
    sums = np.zeros(64 * len(waiting[0][0]), np.uint8)
    for level in filter(None, reversed(waiting)):
        sums += sums
        for row in level:
            sums += _unpacked(row)
    return sums


def _unpacked(bits: Bits) -> Counts:
    return np.unpackbits(bits.view(np.uint8), axis=-1, bitorder="little")


def _codes(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(f"\n\n{text}\n\n".encode("utf-32-le", "surrogatepass"), np.uint32)


def _grams(codes: NDArray[np.uint32], size: int) -> Ids:
    """The hash of the n-gram, of up to three characters, that ends at each place."""
    alone = hashed = codes[2:] * _MIX
    for back in range(1, size):
        hashed = (hashed ^ hashed >> 15) * _MIX + codes[2 - back : -back]
    is_letter = (codes[2:] < _SYLLABIC) | (codes[2:] - _KANA.start < len(_KANA))
    hashed = np.where(is_letter, hashed, alone + size) * _MIX
    return hashed ^ hashed >> 15
