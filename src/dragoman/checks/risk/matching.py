"""Finds each word's counterpart in the other text, from the encoder's vectors."""

from collections.abc import Sequence
from typing import NamedTuple

from dragoman.arrays import Array, Floats, np
from dragoman.checks.risk.reading import Reading

LAYERS = (2, 4, 6, 8, 10, 12)
"""The layers that are read, counted from 1. The low ones know a word's spelling and dictionary
senses, the middle ones its sense in context, and the last the meaning of the whole text."""
_ALIGNING = LAYERS.index(8)
# A long text is matched this many words at a time, against the words at the same relative place
# and this many more to either side. That keeps the time linear.
_BLOCK = 128
# The mean of a text's vectors says what language and topic it has, and hides which word is which.
_MEAN_TAKEN_OUT = 0.7


class Side(NamedTuple):
    """One text's vectors."""

    reading: Reading
    tokens: Floats  # [layers, tokens, d_model], of length 1
    words: Floats  # [layers, words, d_model], of length 1
    norms: Floats  # [layers, words]: the lengths that they had
    centred: Floats  # [words, d_model], of length 1: for aligning
    mean: Floats  # [layers, d_model]


class Matches(NamedTuple):
    """How each word of one text matches the other text. All but `partners` are cosines."""

    best: Floats  # [layers, words]: with the closest token, as the mean over the word's tokens
    closest: Floats  # [layers, words]: with the closest word
    average: Floats  # [layers, words]: with the other text's words, on average
    partners: Array  # [words]: the index of each one's counterpart


def side(reading: Reading, states: Sequence[Floats]) -> Side:
    """`states` has [encoder layers, tokens, d_model] for each of the reading's windows."""
    layers = [layer - 1 for layer in LAYERS]
    tokens = np.concatenate([window[layers, 1:-1] for window in states], 1)
    words = _word_means(tokens, np.array([(word.first, word.last) for word in reading.words]))
    mean = tokens.mean(1)
    centred = words[_ALIGNING] - _MEAN_TAKEN_OUT * mean[_ALIGNING]
    return Side(reading, unit(tokens), unit(words), _norms(words), unit(centred), mean)


def match(one: Side, other: Side) -> Matches:
    count, others = len(one.reading.words), len(other.reading.words)
    blocks = []
    for start in range(0, count, _BLOCK):
        end = min(start + _BLOCK, count)
        near = max(0, start * others // count - _BLOCK), end * others // count + _BLOCK
        blocks.append(_match_block(one, slice(start, end), other, slice(*near)))
    return Matches(*(np.concatenate(parts, -1) for parts in zip(*blocks, strict=True)))


def _match_block(one: Side, block: slice, other: Side, near: slice) -> Matches:
    ours, theirs = one.reading.words[block], other.reading.words[near]
    tokens = one.tokens[:, ours[0].first : ours[-1].last]
    best = (tokens @ other.tokens[:, theirs[0].first : theirs[-1].last].swapaxes(1, 2)).max(2)
    bounds = np.array([(word.first, word.last) for word in ours]) - ours[0].first
    cosines = one.words[:, block] @ other.words[:, near].swapaxes(1, 2)
    partners = (one.centred[block] @ other.centred[near].T).argmax(1) + near.start
    return Matches(_word_means(best, bounds), cosines.max(2), cosines.mean(2), partners)


def _word_means(
    values: Floats,  # [layers, tokens, ...]
    bounds: Array,  # [words, 2]
) -> Floats:  # [layers, words, ...]
    means = values[:, bounds[:, 0]]
    for at in np.flatnonzero(bounds[:, 1] - bounds[:, 0] > 1):
        means[:, at] = values[:, bounds[at, 0] : bounds[at, 1]].mean(1)
    return means


def unit(vectors: Floats) -> Floats:  # [..., d_model], and back
    return vectors / _norms(vectors)[..., None]


def _norms(vectors: Floats) -> Floats:  # [..., d_model] -> [...]
    norms: Floats = np.sqrt(np.einsum("...d,...d->...", vectors, vectors)) + np.float32(1e-6)
    return norms
