"""Which texts have a word: an inverted index."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from dragoman.memory.texts import Ids, Texts
from dragoman.memory.words import END, words_of_all

_BATCH = 1 << 14  # Texts.
_FIRST_LOOK = 256


class Concordance:
    def __init__(self, texts: Texts) -> None:
        numbers = defaultdict[str, int](itertools.count().__next__)
        numbers[END]
        pairs, first = [np.zeros(0, np.int64)], 0
        for batch in texts.batches(_BATCH):
            found = words_of_all([text.replace(END, " ") for text in batch])
            word = np.fromiter(map(numbers.__getitem__, found), np.int64, len(found))
            both = np.sort((word << 32 | first + (word == 0).cumsum())[word != 0])
            pairs.append(both[np.diff(both, prepend=0) != 0])
            first += len(batch)
        self._numbers = dict(numbers)
        postings = np.concatenate(pairs)
        del pairs
        postings.sort()
        self._starts = postings.searchsorted(np.arange(len(numbers) + 1) << 32)
        self._ids = postings.astype(np.uint32)

    def frequency(self, word: str) -> int:
        number = self._numbers.get(word, 0)
        return int(self._starts[number + 1] - self._starts[number])

    def having(self, words: Iterable[str]) -> Iterator[int]:
        """Yields the texts that have all the words, in order. The first few cost little."""
        lists = sorted(map(self._postings, set(words)), key=len)
        start, size = 0, _FIRST_LOOK
        while lists and start < len(lists[0]):
            ids = lists[0][start : start + size]
            for other in lists[1:]:
                ids = ids[other.take(other.searchsorted(ids), mode="clip") == ids]
            yield from ids.tolist()
            start, size = start + size, 4 * size

    def _postings(self, word: str) -> Ids:
        number = self._numbers.get(word, 0)
        return self._ids[self._starts[number] : self._starts[number + 1]]
