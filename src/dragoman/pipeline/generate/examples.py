"""Chooses the units of a memory that bear on a sentence, and measures how much each does."""

import itertools
import math
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz

from dragoman.memory.store import Memory
from dragoman.memory.words import words
from dragoman.text.protected import HINT, protected_spans, without_spans

_NEAR = 6
_NEAR_RECALL = 0.35
_RARE_WORDS, _FOR_EACH_WORD = 8, 2
_RARE_PAIRS = 3
_FREQUENT, _FEW = 0.03, 12  # A word is frequent if it is in over this share and number of units.
_SHORTEST_RARE = 3  # Bytes.
_LONGEST = 400  # Characters. A longer unit is a paragraph, and says little about one sentence.
_CACHED = 1 << 14


class Evidence(NamedTuple):
    """How a unit's source is like the sentence. Words count by their rarity in the memory."""

    similarity: float
    squared_similarity: float
    precision: float
    """The share of the unit's words that the sentence has."""
    recall: float
    """The share of the sentence's words that the unit has."""
    contained: float
    """1 if the sentence has all of the unit's words, and otherwise 0."""
    behind_best: float
    length: float
    # The other fields describe the sentence, and tell whether the memory is about its subject.
    best_similarity: float
    best_recall: float
    known: float
    """The share of the sentence's words that any unit has."""
    sentence_length: float


class Example(NamedTuple):
    source: str
    target: str
    words: frozenset[str]
    evidence: Evidence

    @property
    def is_near(self) -> bool:
        """Whether its source is so like the sentence that a model could confuse the two."""
        return self.evidence.recall >= _NEAR_RECALL


class Examples:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._rarity = lru_cache(_CACHED)(self._inverse_frequency)
        self._shortest = lru_cache(_CACHED)(self._with_words)
        self._weighed = lru_cache(_CACHED)(self._weigh)

    def known(self, text: str) -> float:
        own, total = self._weighed(text)
        unknown = math.log(len(self._memory) + 2)
        return math.fsum(r for r in map(self._rarity, own) if r < unknown) / total

    def is_rare(self, word: str) -> bool:
        """Words that are short or frequent are mostly grammar."""
        most = max(_FEW, _FREQUENT * len(self._memory))
        return len(word.encode()) >= _SHORTEST_RARE and self._memory.frequency(word) <= most

    def of(self, text: str) -> list[Example]:
        """The nearest matches, and the shortest units that have its rare words or pairs of them.

        The former show the sentence's shape, and the latter its terms.
        """
        rarity, (own, total), lowered = self._rarity, self._weighed(text), text.lower()
        units = [match[:2] for match in self._memory.near(text, _NEAR)]
        ordered = prose_words(text)
        for word in sorted(dict.fromkeys(ordered), key=rarity, reverse=True)[:_RARE_WORDS]:
            units += self._shortest((word,), _FOR_EACH_WORD)
        pairs = dict.fromkeys(itertools.pairwise(ordered))
        for pair in sorted(pairs, key=lambda p: -min(map(rarity, p)))[:_RARE_PAIRS]:
            units += self._shortest(pair, 1)

        found = []
        for source, target in dict.fromkeys(units):
            if max(len(source), len(target)) <= _LONGEST:
                theirs, their_total = self._weighed(source)
                shared = math.fsum(map(rarity, own & theirs))
                similarity = fuzz.ratio(lowered, source.lower()) / 100
                found.append((source, target, theirs, similarity, shared, their_total))
        of_sentence = (
            best := max((each[3] for each in found), default=0),
            max((each[4] for each in found), default=0) / total,
            self.known(text),
            math.log(len(ordered) + 1),
        )
        return [
            Example(
                source,
                target,
                theirs,
                Evidence(
                    similarity,
                    similarity**2,
                    shared / their_total,
                    shared / total,
                    theirs <= own,
                    best - similarity,
                    math.log(len(theirs) + 1),
                    *of_sentence,
                ),
            )
            for source, target, theirs, similarity, shared, their_total in found
        ]

    def _inverse_frequency(self, word: str) -> float:
        """A word's rarity. It is above 0, even in a memory of one unit."""
        return math.log((len(self._memory) + 2) / (self._memory.frequency(word) + 1))

    def _with_words(self, wanted: tuple[str, ...], count: int) -> list[tuple[str, str]]:
        return [unit[:2] for unit in self._memory.with_words(wanted, count)]

    def _weigh(self, text: str) -> tuple[frozenset[str], float]:
        """The text's distinct words, and the sum of their rarities."""
        distinct = frozenset(prose_words(text))
        return distinct, math.fsum(map(self._rarity, distinct)) or 1.0


def prose_words(text: str) -> list[str]:
    if not HINT.search(text):
        return words(text)
    return words(without_spans(text, protected_spans(text)))
