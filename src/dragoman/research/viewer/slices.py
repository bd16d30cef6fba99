"""Cuts a decoder-only model's one attention into the viewer's three views.

A view shows the source or the translation token by token. Every other token counts towards one of a
few further keys, so a row still sums to 1 and nothing is renormalised.
"""

import numpy as np

from dragoman.arrays import Floats
from dragoman.backends.trace import Block, Kind
from dragoman.research.viewer.sides import of_tokens

_FIRST, _PROMPT = "<first token>", "<rest of prompt>"
_NO_ID = -1


class Slice:
    def __init__(self, queries: range, keys: range, length: int, sums: dict[str, range]) -> None:
        """The ranges are places in a text of `length` tokens. Of two sums, the later takes a place
        that both name, and none takes one of the `keys`."""
        self.sums = of_tokens([_NO_ID] * len(sums), sums)
        self._queries, self._keys = (slice(each.start, each.stop) for each in (queries, keys))
        owners = np.full(length, -1)
        for number, places in enumerate(sums.values()):
            owners[places.start : places.stop] = number
        owners[self._keys] = -1
        self._summed = [np.flatnonzero(owners == number) for number in range(len(sums))]

    def cut(self, block: Block, scale: float, with_inner: bool) -> Block:
        """`scale` is that of the scores. The result refers to none of the block's memory."""
        weights = self._reduced(block.weights, np.add, 0)
        if not with_inner:
            return Block(weights)
        rest = dict(block.inner)
        seen, scores = rest.pop("seen"), rest.pop("scores")
        inner = {
            m: x[self._keys if m in ("k", "v") else self._queries].copy() for m, x in rest.items()
        }
        inner["seen"] = self._reduced(seen, np.maximum, 0)
        # A sum gets the score with which one key would take the weight of all of its tokens.
        scaled = np.where(seen, scores.astype(np.float64) * scale, -np.inf)
        pooled = self._reduced(scaled, np.logaddexp, -np.inf) / scale
        inner["scores"] = np.where(inner["seen"], pooled, 0).astype(np.float32)
        return Block(weights, inner)

    def _reduced(self, whole: Floats, by: np.ufunc, empty: float) -> Floats:
        """[..., tokens, tokens] -> [..., queries, keys and then sums]"""
        rows = whole[..., self._queries, :]
        sums = (by.reduce(rows[..., own], -1, keepdims=True, initial=empty) for own in self._summed)
        return np.concatenate([rows[..., self._keys], *sums], -1)


def slices(source: range, prompt_length: int, length: int) -> dict[Kind, Slice]:
    """The prompt's last token is the one that predicts the translation's first."""
    steps, written = range(prompt_length - 1, length), range(prompt_length, length)
    others = {_FIRST: range(1), _PROMPT: range(1, prompt_length)}
    return {
        # No token of the source sees the translation, which comes after it, so that has no sum.
        "encoder": Slice(source, source, length, others),
        "decoder": Slice(steps, steps, length, others | {"<source>": source}),
        "cross": Slice(steps, source, length, others | {"<translation>": written}),
    }
