"""The tokens in a decoder-only model's cache. Texts that begin alike share those entries."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dragoman.arrays import Floats, Ids
from dragoman.boundary import Predictions, TreeDecoding

ROOT = -1
PASS_ROWS = 144
"""The most tokens in one pass. With more, a pass is no more efficient, and only takes longer."""


class Place(NamedTuple):
    """How far a text is in the cache: the entry of its latest token there, and their number."""

    entry: int = ROOT
    length: int = 0


class TokenTree:
    """An entry stays for as long as a text or a later entry holds it."""

    def __init__(self, decoding: TreeDecoding, capacity: int) -> None:
        self._decoding = decoding
        # The entry that was freed last is used first, so few pages of the cache are ever touched.
        self._free = list(reversed(range(capacity)))
        self._holders = [0] * capacity
        self._keys = [(ROOT, 0)] * capacity
        self._entries: dict[tuple[int, int], int] = {}  # By its parent's entry and its token.
        self._rows: list[tuple[int, int, int]] = []

    @property
    def free(self) -> int:
        return len(self._free)

    @property
    def used(self) -> int:
        return len(self._holders) - len(self._free)

    @property
    def rows(self) -> int:
        """How many tokens wait for the next pass."""
        return len(self._rows)

    def add(self, parent: int, token: int) -> int:
        """Puts a token into the next pass. The caller holds its entry."""
        entry = self._free.pop()
        self._holders[entry], self._keys[entry] = 1, (parent, token)
        self._entries.setdefault((parent, token), entry)
        self.hold(parent)
        self._rows.append((token, entry, parent))
        return entry

    def hold(self, entry: int) -> None:
        if entry != ROOT:
            self._holders[entry] += 1

    def release(self, entry: int) -> None:
        """No entry that waits for the next pass may lose its last holder."""
        while entry != ROOT:
            self._holders[entry] -= 1
            if self._holders[entry]:
                return
            if self._entries.get(key := self._keys[entry]) == entry:
                del self._entries[key]
            self._free.append(entry)
            entry = key[0]

    def skip_cached(self, place: Place, tokens: Sequence[int], end: int) -> Place:
        """Moves past the tokens before `end` that another text has brought into the cache."""
        entry, length = place
        while length < end and (child := self._entries.get((entry, tokens[length]))) is not None:
            entry, length = child, length + 1
        self.hold(entry)
        self.release(place.entry)
        return Place(entry, length)

    def extend(self, place: Place, tokens: Sequence[int]) -> Place:
        """Adds as many of the text's further tokens as the pass and the cache have room for."""
        entry, length = place
        for token in tokens[length : length + min(PASS_ROWS - self.rows, self.free)]:
            child = self.add(entry, token)
            self.release(entry)
            entry, length = child, length + 1
        return Place(entry, length)

    def run(self, predicted: Sequence[int], k: int, wanted: Ids | None = None) -> Predictions:
        """Computes the waiting tokens, and predicts what follows those in the rows `predicted`."""
        ids, entries, parents = np.array(self._rows, np.int32).T.copy()
        self._rows.clear()
        rows = np.array(predicted, np.int32)
        return self._decoding.forward(ids, entries, parents, rows, k, wanted)


class Scorer:
    """Scores texts one after another. Each shares its beginning with the one before."""

    def __init__(self, tree: TokenTree) -> None:
        self._tree, self._last = tree, Place()

    def log_probs(self, tokens: Sequence[int], wanted: Ids) -> Floats:
        """`wanted` has a row for each of the last tokens, with the ids that may follow it."""
        tree, first = self._tree, len(tokens) - len(wanted)
        place, found = tree.skip_cached(Place(), tokens, first), []
        tree.release(self._last.entry)
        while (start := place.length) < len(tokens):
            place = tree.extend(place, tokens)
            scored = range(max(start, first), max(place.length, first))
            own = np.ascontiguousarray(wanted[scored.start - first : scored.stop - first])
            found.append(tree.run([at - start for at in scored], 1, own).wanted)
        self._last = place
        return np.concatenate(found)
