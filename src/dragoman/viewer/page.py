"""Puts a trace and the viewer's own files together into one page."""

import base64
import json
from collections.abc import Mapping
from dataclasses import asdict
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from dragoman.backends.trace import Trace
from dragoman.boundary import Floats
from dragoman.pipeline.model import Codec
from dragoman.text.tokenizer import Vocabulary
from dragoman.viewer.sides import Side

_INNER_VALUES = 4_000_000  # If all layers have more, only the chosen layer's go into the page.
_BEST = 8
_SCRIPTS = ("data.js", "lines.js", "maps.js", "steps.js", "words.js", "main.js")


def page(codec: Codec, trace: Trace, source: Side, target: Side, first: Mapping[str, Any]) -> str:
    """`first` has the kind, layer and head that are shown first."""
    spec, folder = codec.config.spec, codec.folder
    blocks = [block for layers in trace.blocks.values() for block in layers]
    has_room = sum(x.size for block in blocks for x in block.inner.values()) <= _INNER_VALUES
    source_table = f"{'source' if spec.source_vocab_size else 'target'}_embedding.weight"
    sides = (
        (source, source_table, codec.tokenizer.source),
        (target, "target_embedding.weight", codec.tokenizer.target),
    )
    data = {
        "model": codec.config.origin.name or folder.path.name,
        "first": first,
        "spec": asdict(spec),
        "sides": [
            {**asdict(side), "neighbours": _neighbours(side, folder.tensor(table), vocabulary)}
            for side, table, vocabulary in sides
        ],
        "blocks": {
            kind: [
                {
                    "weights": _packed(block.weights),
                    "inner": {name: _packed(values) for name, values in block.inner.items()}
                    if block.inner and (has_room or layer == first["layer"])
                    else None,
                }
                for layer, block in enumerate(layers)
            ]
            for kind, layers in trace.blocks.items()
        },
        "positions": {stack: _packed(table) for stack, table in trace.positions.items()},
        "steps": _steps(trace.log_probs, target, codec.tokenizer.target),
    }
    own = files(__package__) / "static"
    return Template((own / "page.html").read_text("utf-8")).substitute(
        style=(own / "page.css").read_text("utf-8"),
        data=json.dumps(data).replace("<", "\\u003c"),  # So that no text can end the script.
        script="\n".join((own / name).read_text("utf-8") for name in _SCRIPTS),
    )


def _packed(values: Floats) -> dict[str, object]:
    """As 16-bit integers with a scale for each row, which keeps 1 part in 65,000 of its largest."""
    scales = np.maximum(np.abs(values).max(-1, keepdims=True), 1e-30) / 32767
    return {
        "shape": values.shape,
        "values": base64.b64encode(np.rint(values / scales).astype("<i2").tobytes()).decode(),
        "scales": base64.b64encode(scales.astype("<f4").tobytes()).decode(),
    }


def _best(scores: Floats, vocabulary: Vocabulary) -> list[list[tuple[str, float]]]:
    """[rows, ids] -> each row's best pieces."""
    scores = scores[:, : len(vocabulary.pieces)]
    count = min(_BEST, scores.shape[1] - 1)
    chosen = np.argpartition(-scores, count, axis=1)[:, :count]
    return [
        [(vocabulary.label(i), float(row[i])) for i in sorted(ids, key=lambda i: -row[i])]
        for row, ids in zip(scores, chosen.tolist(), strict=True)
    ]


def _neighbours(side: Side, table: Floats, vocabulary: Vocabulary) -> list[list[tuple[str, float]]]:
    """By cosine. A word of several pieces stands at their mean."""
    table /= np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1e-20)
    words = np.zeros((len(side.words), table.shape[1]), np.float32)
    np.add.at(words, side.word_of, table[side.ids])
    cosines = words / np.maximum(np.linalg.norm(words, axis=1, keepdims=True), 1e-20) @ table.T
    cosines[side.word_of, side.ids] = -1
    return _best(cosines, vocabulary)


def _steps(log_probs: Floats, target: Side, vocabulary: Vocabulary) -> list[dict[str, object]]:
    probabilities, written = np.exp(log_probs), [*target.ids[1:], vocabulary.end_id]
    return [
        {"written": (vocabulary.label(i), float(row[i])), "best": best}
        for i, row, best in zip(
            written, probabilities, _best(probabilities, vocabulary), strict=True
        )
    ]
