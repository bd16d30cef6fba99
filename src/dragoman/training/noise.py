"""Changes to a pair that are drawn anew each time it is trained on."""

from collections.abc import Iterator, Sequence

import numpy as np

from dragoman.boundary import TokenPair
from dragoman.pipeline.model import Model
from dragoman.text.tokenizer import Vocabulary
from dragoman.training.recipe import Recipe

Halves = dict[int, tuple[int, int]]


class Noise:
    def __init__(self, model: Model, recipe: Recipe) -> None:
        self._recipe = recipe
        self._unknown_id = model.config.tokenizer.source_unknown_id
        self._tags = len(model.tag_ids)
        is_cut = recipe.piece_dropout and model.config.tokenizer.kind == "sentencepiece"
        self._halves = [halves(side) if is_cut else {} for side in model.tokenizer]
        # A task's prefix, a language's tag and the end stay whole.
        for i in [*model.source_ids(""), *model.target_ids("")] if is_cut else []:
            for parts in self._halves:
                parts.pop(i, None)
        self._longest = model.config.spec.longest or np.inf

    def __call__(self, pair: TokenPair, rng: np.random.Generator) -> TokenPair:
        source, target = (self._cut(*side, rng) for side in zip(pair, self._halves, strict=True))
        if self._recipe.word_dropout:
            tag, words = source[: self._tags], source[self._tags :]
            source = [*tag, *drop_words(words, self._recipe.word_dropout, self._unknown_id, rng)]
        return TokenPair(source, target)

    def _cut(self, ids: Sequence[int], parts: Halves, rng: np.random.Generator) -> Sequence[int]:
        finer = list(drop_pieces(ids, self._recipe.piece_dropout, parts, rng)) if parts else ids
        return finer if len(finer) < self._longest else ids


def drop_words(
    source: Sequence[int], share: float, unknown_id: int, rng: np.random.Generator
) -> list[int]:
    """Hides a share of the source's tokens, never its end, so the model learns to use context."""
    *words, end = source
    hidden = rng.random(len(words)) < share
    return [*np.where(hidden, unknown_id, words).astype(int).tolist(), end]


def drop_pieces(
    ids: Sequence[int], share: float, parts: Halves, rng: np.random.Generator
) -> Iterator[int]:
    """Replaces a share of the pieces by their halves, which may be split again in turn.

    Like BPE dropout (Provilkov et al. 2020), it teaches the small pieces that rare words are made
    of. This form needs only the ids, and its draws follow from the seed.
    """
    for i, draw in zip(ids, rng.random(len(ids)).tolist(), strict=True):
        if draw < share and i in parts:
            yield from drop_pieces(parts[i], share, parts, rng)
        else:
            yield i


def halves(vocabulary: Vocabulary) -> Halves:
    """Splits each piece into two others if it can, so that the rarer half is the most common."""
    ids, found = vocabulary.ids, {}

    def rank(parts: tuple[str, str]) -> int:
        return max(ids[part] if len(part) > 1 else 0 for part in parts)

    for piece, i in ids.items():
        cuts = ((piece[:at], piece[at:]) for at in range(1, len(piece)))
        if known := [parts for parts in cuts if parts[0] in ids and parts[1] in ids]:
            first, second = min(known, key=rank)
            found[i] = ids[first], ids[second]
    return found
