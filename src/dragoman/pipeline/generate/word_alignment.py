"""Word alignment, from the decoder's attention to the source."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from dragoman.arrays import Floats, np
from dragoman.boundary import TokenPair
from dragoman.checkpoint.config import ModelConfig
from dragoman.pipeline.jobs import Alignment, Job
from dragoman.pipeline.model import Model
from dragoman.text.languages import UNSPACED
from dragoman.text.sentences import Span
from dragoman.text.tokenizer import Vocabulary

_WORD = rf"[^\W{UNSPACED}]+|[{UNSPACED}]"


class WordPair(NamedTuple):
    """A sentence and its translation, each with the places of its words."""

    source: str
    source_words: Sequence[Span]
    target: str
    target_words: Sequence[Span]


def words(text: str) -> list[Span]:
    return [Span(*word.span()) for word in re.finditer(_WORD, text)]


def alignment_layer(config: ModelConfig) -> int:
    """A low layer still looks at the word that it is given; higher ones look ahead to the next."""
    layers, tuning = config.spec.decoder_layers, config.tuned
    usual = layers // 4 if tuning.alignment_step == "input" else layers - 2
    chosen = tuning.alignment_layer
    return min(max(1, usual), layers - 1) if chosen is None else chosen


def align(model: Model, pairs: Sequence[WordPair]) -> Job[list[Floats]]:
    """For each pair, [target words, source words]: how each target word's attention is shared."""
    ids = [TokenPair(model.source_ids(p.source), model.target_ids(p.target)[:-1]) for p in pairs]
    if model.can.aligns:
        tables = yield Alignment(ids)
    else:
        tables = [_diagonal(1 + len(pair.target), len(pair.source)) for pair in ids]
    return [_by_word(model, pair, weights) for pair, weights in zip(pairs, tables, strict=True)]


def _diagonal(rows: int, columns: int) -> Floats:
    """For a model with no attention: each token stands for those at the same relative place."""
    places = [(np.arange(n) + 0.5) / n for n in (rows, max(1, columns - 1))]
    distances = places[0][:, None] - np.append(places[1], 9)[:columns]
    weights: Floats = np.exp(-10 * np.abs(distances), dtype=np.float32)
    weights /= weights.sum(1, keepdims=True)
    return weights


def _by_word(model: Model, pair: WordPair, weights: Floats) -> Floats:
    weights = weights[1:] if model.tuning.alignment_step == "input" else weights[:-1]
    # The tag, the task's prefix and the end token draw attention, but stand for no word.
    prefix = model.pair.prefix
    shifted = [Span(start + len(prefix), end + len(prefix)) for start, end in pair.source_words]
    columns = _membership(model.tokenizer.source, prefix + pair.source, shifted)
    rows = _membership(model.tokenizer.target, pair.target, pair.target_words)
    sums = rows.T @ weights[len(model.forced_ids) :, -1 - len(columns) : -1] @ columns
    shares: Floats = sums / np.maximum(sums.sum(1, keepdims=True), 1e-9)
    return shares


def _membership(vocabulary: Vocabulary, text: str, words: Sequence[Span]) -> Floats:
    """[tokens, words]: 1 where they overlap."""
    tokens = np.array(vocabulary.offsets(text)).reshape(-1, 1, 2)
    spans = np.array(words).reshape(1, -1, 2)
    overlap = (tokens[..., 0] < spans[..., 1]) & (spans[..., 0] < tokens[..., 1])
    return overlap.astype(np.float32)
