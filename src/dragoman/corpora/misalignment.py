"""Finds pairs whose sides are not translations of each other, with no model but the corpus itself.

IBM Model 1 learns which words go together, in both directions. A pair's score is how much likelier
its words are given the other side than alone. Each pair is scored without what it has itself added
to the counts, since the model would otherwise explain any rare word by whatever stands beside it.
Pairs that are shifted by one line show which scores misaligned pairs get in this corpus.
"""

import itertools
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from dragoman.corpora.cleaning import Mask
from dragoman.corpora.word_translations import expected_counts
from dragoman.text.direction import TextPair
from dragoman.text.languages import MARKS, UNSPACED

Integers = NDArray[np.int64]
Reals = NDArray[np.float64]
T = TypeVar("T")


class _Side(NamedTuple):
    stems: list[int]
    """The distinct ones, as numbers that are the same for the same spelling."""
    length: int


_Stems = tuple[_Side, _Side]

_WORD = re.compile(rf"[{UNSPACED}]|(?:[^\W{UNSPACED}]|[{MARKS}])+|[?!:(%]")
_STEM = 4  # Letters. Cutting words short joins their inflected forms, in any language.
_BUCKETS = 1 << 21
_EMPTY = 0  # The word that explains whatever no real word does.
_MOST_WORDS = 60
_LEARNT_PAIRS, _MOST_LINKS, _CHUNK = 200_000, 16_000_000, 2000
_FEWEST_PAIRS = 1000  # Fewer teach too few words.
_FEWEST_WORDS = 7  # Of both sides together. A shorter pair gives too little evidence.
_EXPLAINED = 0.6  # The share of a translation's words that its source is expected to explain.
_SAME_SPELLING = 0.5  # The probability that a word is copied, such as a name or a number.
_SMOOTHING = 1.0
_LENGTH_WEIGHT = 0.2
_CAUGHT = 0.985  # The share of shifted pairs that the threshold should catch.
_MOST_LOST = 0.012  # The share of sound pairs that it may cost.


def misaligned(read: Callable[[], Iterable[TextPair]]) -> Mask:
    """A value for each pair. `read` is called several times, and gives the same pairs each time."""
    count = sum(1 for _ in read())
    if count < _FEWEST_PAIRS:
        return np.zeros(count, bool)
    learnt = _sample(read(), count)
    sample = list(learnt.values())
    models = _Model(sample), _Model([pair[::-1] for pair in sample])
    usual_ratio = np.median(ratios := _length_ratios(sample))
    spread = np.median(np.abs(ratios - usual_ratio)) + 0.01

    def scores(pairs: Sequence[_Stems], is_learnt: Mask, are_sides_learnt: Mask) -> Reals:
        forward = models[0].scores(pairs, is_learnt, are_sides_learnt)
        backward = models[1].scores([pair[::-1] for pair in pairs], is_learnt, are_sides_learnt)
        words = np.array([len(source.stems) + len(target.stems) for source, target in pairs])
        deviations = np.abs(_length_ratios(pairs) - usual_ratio) / spread
        found = (forward + backward) / np.sqrt(words + 1) - _LENGTH_WEIGHT * deviations
        return np.where(words < _FEWEST_WORDS, np.nan, found)

    found = []
    for chunk in _chunks(enumerate(read())):
        is_learnt = np.array([index in learnt for index, _ in chunk])
        found.append(scores([_stems(pair) for _, pair in chunk], is_learnt, is_learnt))
    neighbours = [(one[0], other[1]) for one, other in itertools.pairwise(sample[:20_000])]
    shifted = [
        scores(chunk, np.zeros(len(chunk), bool), np.ones(len(chunk), bool))
        for chunk in _chunks(neighbours)
    ]
    real = np.concatenate(found)
    return real < _threshold(real, np.concatenate(shifted))


def _threshold(real: Reals, shifted: Reals) -> float:
    real, shifted = np.sort(real[~np.isnan(real)]), np.sort(shifted[~np.isnan(shifted)])
    if min(len(real), len(shifted)) < _FEWEST_PAIRS // 2:
        return -np.inf
    if np.median(real) < np.quantile(shifted, 0.95):  # The model cannot tell the two apart.
        return -np.inf
    shares = np.linspace(0.005, _CAUGHT, 200)
    candidates = np.quantile(shifted, shares)
    dropped = np.searchsorted(real, candidates) / len(real)
    # Hardly a sound pair scores below the median of shifted ones, and half the misaligned do.
    noise = 2 * np.searchsorted(real, np.median(shifted)) / len(real)
    return float(candidates[dropped - noise * shares <= _MOST_LOST].max(initial=-np.inf))


def _sample(pairs: Iterable[TextPair], count: int) -> dict[int, _Stems]:
    """The pairs to learn from, by their index. They are spread evenly, and fit into memory."""
    every = -(-count // _LEARNT_PAIRS)
    chosen = {i: _stems(pair) for i, pair in enumerate(pairs) if i % every == 0}
    links = sum((len(one.stems) + 1) * (len(other.stems) + 1) for one, other in chosen.values())
    return dict(itertools.islice(chosen.items(), 0, None, -(-links // _MOST_LINKS)))


def _stems(pair: TextPair) -> _Stems:
    return _side(pair.source), _side(pair.target)


def _side(text: str) -> _Side:
    words = _WORD.findall(text.lower())[:_MOST_WORDS]
    stems = {1 + zlib.crc32(word[:_STEM].encode()) % (_BUCKETS - 1) for word in words}
    return _Side(sorted(stems), len(text))


def _length_ratios(pairs: Sequence[_Stems]) -> Reals:
    """Their logarithms. Some characters are added, since short texts vary more."""
    lengths = np.log(np.array([(source.length, target.length) for source, target in pairs]) + 15)
    ratios: Reals = lengths[:, 1] - lengths[:, 0]
    return ratios


def _chunks(items: Iterable[T]) -> Iterator[list[T]]:
    iterator = iter(items)
    return iter(lambda: list(itertools.islice(iterator, _CHUNK)), [])


class _Links:
    """Each target word of some pairs, with each source word of its pair and the empty word."""

    def __init__(self, pairs: Sequence[_Stems]) -> None:
        sources = np.array(
            [word for source, _ in pairs for word in (_EMPTY, *source.stems)], np.int64
        )
        self.targets = np.array([word for _, target in pairs for word in target.stems], np.int64)
        sizes = np.array([len(source.stems) + 1 for source, _ in pairs])
        self.owners = np.repeat(np.arange(len(pairs)), [len(target.stems) for _, target in pairs])
        """For each target word, its pair."""
        self.widths = sizes[self.owners]
        self.starts = self.widths.cumsum() - self.widths
        offsets = np.repeat((sizes.cumsum() - sizes)[self.owners] - self.starts, self.widths)
        self.places = np.arange(self.widths.sum()) + offsets
        """For each link, the place of its source word among those of all the pairs."""
        self.keys = sources[self.places] * _BUCKETS + np.repeat(self.targets, self.widths)

    def by_word(self, values: Reals) -> Reals:
        """Sums the links of each target word."""
        return np.add.reduceat(values, self.starts)

    def shares(self, probabilities: Reals) -> Reals:
        """How much of its target word each link explains."""
        return probabilities / np.repeat(self.by_word(probabilities) + 1e-30, self.widths)


class _Model:
    def __init__(self, pairs: Sequence[_Stems]) -> None:
        links = _Links(pairs)
        self._keys, expected = expected_counts(links.keys, links.widths, _BUCKETS)
        sources = self._keys // _BUCKETS
        self._probabilities = expected / np.bincount(sources, expected)[sources]
        # One more step, whose shares `scores` can work out again for any pair.
        at = np.searchsorted(self._keys, links.keys)
        self._counts = np.bincount(at, links.shares(self._probabilities[at]), len(self._keys))
        self._totals = np.bincount(sources, self._counts, _BUCKETS)
        self._frequencies = np.bincount(links.targets, minlength=_BUCKETS)
        self._words = len(links.targets)

    def scores(self, pairs: Sequence[_Stems], is_learnt: Mask, are_sides_learnt: Mask) -> Reals:
        """The log-likelihood ratio of each pair's target words."""
        links = _Links(pairs)
        if not len(links.keys) or not len(self._keys):
            return np.zeros(len(pairs))
        at = np.searchsorted(self._keys, links.keys).clip(max=len(self._keys) - 1)
        is_known = self._keys[at] == links.keys
        own = links.shares(self._probabilities[at] * is_known)
        own *= np.repeat(is_learnt[links.owners], links.widths)
        sources, targets = np.divmod(links.keys, _BUCKETS)
        counts = (self._counts[at] * is_known - own).clip(0)
        totals = self._totals[sources] - np.bincount(links.places, own)[links.places]
        translated = np.maximum(
            counts / (totals + _SMOOTHING), _SAME_SPELLING * (sources == targets)
        )
        given = links.by_word(translated) / links.widths
        seen = self._frequencies[links.targets] - are_sides_learnt[links.owners]
        alone = (seen + 1) / self._words
        # A word that was seldom seen is seldom explained, even in a sound pair.
        expected = _EXPLAINED * (seen + 0.1) / (seen + 3)
        ratios = np.log(1 - expected + expected * given / alone)
        return np.bincount(links.owners, ratios, len(pairs)).astype(np.float64)
