"""Puts a trace and the viewer's own files together into one page."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from importlib.resources import files
from string import Template
from typing import Any

from dragoman.backends.trace import Block, Kind
from dragoman.research.viewer.best_pieces import steps
from dragoman.research.viewer.packing import packed
from dragoman.research.viewer.subject import Subject

# If all layers have more inner values, only the chosen layer's go into the page. A page that is
# sent over a network has less room, and asks for the other layers.
_ROOM_IN_A_FILE, _ROOM_IF_SERVED = 8_000_000, 2_000_000
# Decimals to keep: as many as the page shows, and one more for weights, which are summed.
_VECTOR_DIGITS, _SCORE_DIGITS, _WEIGHT_DIGITS = 3, 4, 5
# The scripts are joined into one module, since a page that is one file cannot import.
_SCRIPTS = (
    *("tensors.js", "state.js", "elements.js", "cells.js", "host.js"),
    *("lines.js", "ranking.js", "maps.js", "steps.js", "positions.js", "words.js", "main.js"),
)


def page(subject: Subject, first: Mapping[str, Any], is_served: bool = False) -> str:
    """`first` has the kind, layer and head that are shown first."""
    tokens, trace = subject.tokens, subject.trace
    blocks = [block for layers in trace.blocks.values() for block in layers]
    room = _ROOM_IF_SERVED if is_served else _ROOM_IN_A_FILE
    has_room = sum(x.size for block in blocks for x in block.inner.values()) <= room
    data = {
        **asdict(tokens),
        "model": subject.model,
        "first": first,
        "spec": subject.spec,
        "sums": {kind: asdict(side) for kind, side in subject.sums.items()},
        "titles": subject.titles,
        "neighbours": subject.neighbours(),
        "blocks": {
            kind: [_block(each, has_room or n == first["layer"]) for n, each in enumerate(layers)]
            for kind, layers in trace.blocks.items()
        },
        "positions": {name: packed(x, _SCORE_DIGITS) for name, x in trace.positions.items()},
        "steps": steps(trace.log_probs, tokens.outputs, subject.lexicon),
    }
    own = files(__package__) / "static"
    return Template((own / "page.html").read_text("utf-8")).substitute(
        style=(own / "page.css").read_text("utf-8"),
        data=json.dumps(data).replace("<", "\\u003c"),  # So that no text can end the script.
        script="\n".join((own / name).read_text("utf-8") for name in _SCRIPTS),
    )


def inner_values(subject: Subject, layer: int) -> dict[Kind, object]:
    """What `static/host.js` asks for: one layer's, for each kind that has it. It counts from 0."""
    blocks = subject.trace.blocks
    return {kind: _inner(own[layer]) for kind, own in blocks.items() if layer < len(own)}


def _block(block: Block, with_inner: bool) -> dict[str, object]:
    inner = _inner(block) if with_inner else None
    return {"weights": packed(block.weights, _WEIGHT_DIGITS), "inner": inner or None}


def _inner(block: Block) -> dict[str, object]:
    return {
        name: packed(values, _SCORE_DIGITS if name == "scores" else _VECTOR_DIGITS)
        for name, values in block.inner.items()
    }
