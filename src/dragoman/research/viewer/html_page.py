"""Puts a trace and the viewer's own files together into one page."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from dragoman.backends.trace import Block, Trace
from dragoman.boundary import Floats
from dragoman.pipeline.model import Model
from dragoman.research.viewer.packing import packed
from dragoman.research.viewer.sides import Side, visible
from dragoman.research.viewer.tokens import Tokens
from dragoman.text.tokenizer import Vocabulary

_INNER_VALUES = 4_000_000  # If all layers have more, only the chosen layer's go into the page.
_BEST = 8
# Decimals to keep: as many as the page shows, and one more for weights, which are summed.
_VECTOR_DIGITS, _SCORE_DIGITS, _WEIGHT_DIGITS = 3, 4, 5
# The scripts are joined into one module, since a page that is one file cannot import.
_SCRIPTS = (
    *("tensors.js", "state.js", "elements.js", "cells.js"),
    *("lines.js", "ranking.js", "maps.js", "steps.js", "positions.js", "words.js", "main.js"),
)


def page(model: Model, trace: Trace, tokens: Tokens, first: Mapping[str, Any]) -> str:
    """`first` has the kind, layer and head that are shown first."""
    spec, folder, (source, target) = model.config.spec, model.folder.models[0], model.tokenizer
    name = model.config.origin.name or model.folder.path.name
    if members := model.config.members:
        name = f"{name} (the first of its {members} models)"
    blocks = [block for layers in trace.blocks.values() for block in layers]
    has_room = sum(x.size for block in blocks for x in block.inner.values()) <= _INNER_VALUES
    source_table = f"{'source' if spec.source_vocab_size else 'target'}_embedding.weight"
    data = {
        **asdict(tokens),
        "model": name,
        "first": first,
        "spec": asdict(spec),
        "neighbours": {
            "source": _neighbours(tokens.source, folder.tensor(source_table), source),
            "inputs": _neighbours(tokens.inputs, folder.tensor("target_embedding.weight"), target),
        },
        "blocks": {
            kind: [_block(each, has_room or n == first["layer"]) for n, each in enumerate(layers)]
            for kind, layers in trace.blocks.items()
        },
        "positions": {name: packed(x, _SCORE_DIGITS) for name, x in trace.positions.items()},
        "steps": _steps(trace.log_probs, tokens.outputs, target),
    }
    own = files(__package__) / "static"
    return Template((own / "page.html").read_text("utf-8")).substitute(
        style=(own / "page.css").read_text("utf-8"),
        data=json.dumps(data).replace("<", "\\u003c"),  # So that no text can end the script.
        script="\n".join((own / name).read_text("utf-8") for name in _SCRIPTS),
    )


def _block(block: Block, with_inner: bool) -> dict[str, object]:
    inner = {
        name: packed(values, _SCORE_DIGITS if name == "scores" else _VECTOR_DIGITS)
        for name, values in (block.inner if with_inner else {}).items()
    }
    return {"weights": packed(block.weights, _WEIGHT_DIGITS), "inner": inner or None}


def _scored(i: int, scores: Floats, vocabulary: Vocabulary) -> tuple[str, float]:
    return visible(vocabulary.label(i)), round(float(scores[i]), _WEIGHT_DIGITS)


def _best(scores: Floats, vocabulary: Vocabulary) -> list[list[tuple[str, float]]]:
    """[rows, ids] -> each row's best pieces."""
    scores = scores[:, : len(vocabulary.pieces)]
    count = min(_BEST, scores.shape[1] - 1)
    chosen = np.argpartition(-scores, count, axis=1)[:, :count]
    return [
        [_scored(i, row, vocabulary) for i in sorted(ids, key=lambda i: -row[i])]
        for row, ids in zip(scores, chosen.tolist(), strict=True)
    ]


def _neighbours(side: Side, table: Floats, vocabulary: Vocabulary) -> list[list[tuple[str, float]]]:
    """Each word's nearest pieces by cosine. A word of several pieces uses their mean."""
    table /= np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1e-20)
    words = np.zeros((len(side.words), table.shape[1]), np.float32)
    np.add.at(words, side.word_of, table[side.ids])
    cosines = words / np.maximum(np.linalg.norm(words, axis=1, keepdims=True), 1e-20) @ table.T
    cosines[side.word_of, side.ids] = -1
    return _best(cosines, vocabulary)


def _steps(log_probs: Floats, outputs: Side, vocabulary: Vocabulary) -> list[dict[str, object]]:
    probabilities = np.exp(log_probs)
    return [
        {"output": _scored(i, row, vocabulary), "best": best}
        for i, row, best in zip(
            outputs.ids, probabilities, _best(probabilities, vocabulary), strict=True
        )
    ]
