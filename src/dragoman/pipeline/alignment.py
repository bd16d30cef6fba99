"""Word alignment, from the decoder's attention to the source."""

from collections.abc import Sequence

import numpy as np

from dragoman.boundary import Floats, Pair
from dragoman.pipeline.model import Model
from dragoman.spec import TransformerSpec
from dragoman.text.sentences import Span
from dragoman.text.tokenizer import Vocabulary


def alignment_layer(spec: TransformerSpec) -> int:
    """A low layer still looks at the word that it is given; higher ones look ahead to the next."""
    return min(max(1, spec.decoder_layers // 4), spec.decoder_layers - 1)


def align(
    model: Model,
    source: str,
    source_words: Sequence[Span],
    target: str,
    target_words: Sequence[Span],
    layer: int | None = None,
) -> Floats:
    """[target words, source words]: how each target word's attention is shared out."""
    layer = alignment_layer(model.config.spec) if layer is None else layer
    vocabulary, prefix = model.tokenizer.source, model.route.prefix
    pair = Pair(model.source_ids(source), model.target_ids(target)[:-1])
    weights = model.backend.align(pair, layer)[len(model.forced_ids) :]

    # The tag, the task's prefix and the end token draw attention, but stand for no word.
    shifted = [Span(start + len(prefix), end + len(prefix)) for start, end in source_words]
    columns = _membership(vocabulary, prefix + source, shifted)
    rows = _membership(model.tokenizer.target, target, target_words)
    words = rows.T @ weights[:, -1 - len(columns) : -1] @ columns
    shares: Floats = words / np.maximum(words.sum(1, keepdims=True), 1e-9)
    return shares


def _membership(vocabulary: Vocabulary, text: str, words: Sequence[Span]) -> Floats:
    """[tokens, words]: 1 where they overlap."""
    tokens = np.array(vocabulary.offsets(text)).reshape(-1, 1, 2)
    spans = np.array(words).reshape(1, -1, 2)
    overlap = (tokens[..., 0] < spans[..., 1]) & (spans[..., 0] < tokens[..., 1])
    return overlap.astype(np.float32)
