"""A decoder-only model in plain NumPy and float32: the twin that the engine is held to.

It reads each tensor once and keeps none, so it needs little memory whatever the model's size.
"""

from collections.abc import Callable, Sequence

import numpy as np

from dragoman.arrays import Floats
from dragoman.backends.trace import Block, activate
from dragoman.decoder_spec import Weights

TABLE_ROWS = 8192
"""A vocabulary's table is read in pieces of so many rows."""


class DecoderTrace:
    def __init__(
        self,
        weights: Weights,
        texts: Sequence[Sequence[int]],
        see_input: Callable[[str, Floats], None] = lambda name, x: None,
        see_block: Callable[[Block], None] = lambda block: None,
    ) -> None:
        """The rows of every table are the tokens of all `texts`, in order.

        `see_input` is given each matrix's name and input, and `see_block` each layer's attention.
        There q and k are as the scores use them, and k and v are repeated for each head of queries.
        `seen` is 1 where a query sees a key, and `added` is `output` after its norm, if it has one.
        """
        self._weights, self._spec = weights, weights.spec
        self._see_input, self._see_block = see_input, see_block
        self._ids = [id for text in texts for id in text]
        self._positions = np.concatenate([np.arange(len(text)) for text in texts])
        self._texts = np.repeat(np.arange(len(texts)), [len(text) for text in texts])

    def states(self) -> Floats:
        """[tokens, d_model]: the input of the output projection."""
        spec = self._spec
        rows = (self._weights.tensor("embedding.weight", slice(id, id + 1)) for id in self._ids)
        x: Floats = np.concatenate(list(rows)) * np.float32(spec.embedding_scale)
        for number in range(len(spec.layers)):
            name = f"layers.{number}"
            block = self._attend(number, self._norm(f"{name}.attention_norm", x))
            attended = x + (added := self._output_norm(f"{name}.attention", block.inner["output"]))
            normed = self._norm(f"{name}.feed_forward_norm", attended)
            gate = activate(spec.activation, self._linear(f"{name}.feed_forward.w_gate", normed))
            hidden = gate * self._linear(f"{name}.feed_forward.w_up", normed)
            output = self._linear(f"{name}.feed_forward.w_down", hidden)
            block.inner |= {"input": x, "norm": normed, "activation": hidden}
            if spec.output_norms:
                block.inner["added"] = added
            self._see_block(block)
            x = attended + self._output_norm(f"{name}.feed_forward", output)
        self._see_input(spec.output_table.removesuffix(".weight"), x := self._norm("norm", x))
        return x

    def log_probs(self, states: Floats) -> Floats:
        """[rows of `states`, vocabulary]: each token's prediction of the next."""
        logits = np.empty((len(states), self._spec.vocab_size), np.float32)
        for start in range(0, self._spec.vocab_size, TABLE_ROWS):
            rows = slice(start, start + TABLE_ROWS)
            logits[:, rows] = states @ self._weights.tensor(self._spec.output_table, rows).T
        logits -= logits.max(-1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(-1, keepdims=True))
        return logits

    def _attend(self, number: int, x: Floats) -> Block:
        spec, name, layer = self._spec, f"layers.{number}.attention", self._spec.layers[number]
        q, k, v = (self._linear(f"{name}.w_{m}", x).reshape(len(x), -1, spec.d_k) for m in "qkv")
        angles = self._positions[:, None, None].astype(np.float32) * spec.rotations[
            layer.rotation
        ].frequencies(spec.d_k)
        q, k = self._turned(f"{name}.q_norm", q, angles), self._turned(f"{name}.k_norm", k, angles)
        k, v = (each.repeat(spec.heads // spec.kv_heads, 1) for each in (k, v))

        products = q.transpose(1, 0, 2) @ k.transpose(1, 2, 0)  # [heads, queries, keys]
        behind = self._positions[:, None] - self._positions
        is_seen = (self._texts[:, None] == self._texts) & (behind >= 0)
        if layer.window:
            is_seen &= behind < layer.window
        scores = np.where(is_seen, products * np.float32(spec.attention_scale), np.float32(-np.inf))
        weights = np.exp(scores - scores.max(-1, keepdims=True))
        weights /= weights.sum(-1, keepdims=True)
        joined = (weights @ v.swapaxes(0, 1)).swapaxes(0, 1).reshape(len(x), -1)
        inner = {m: each.reshape(len(x), -1) for m, each in zip("qkv", (q, k, v), strict=True)}
        output = self._linear(f"{name}.w_o", joined)
        inner["seen"] = is_seen.astype(np.float32)
        return Block(weights, inner | {"scores": products, "joined": joined, "output": output})

    def _turned(self, norm: str, x: Floats, angles: Floats) -> Floats:
        if self._spec.head_norm == "before":
            x = self._norm(norm, x)
        first, second = np.split(x, 2, -1)
        cosines, sines = np.cos(angles), np.sin(angles)
        x = np.concatenate([first * cosines - second * sines, second * cosines + first * sines], -1)
        return self._norm(norm, x) if self._spec.head_norm == "after" else x

    def _linear(self, name: str, x: Floats) -> Floats:
        self._see_input(name, x)
        return x @ self._weights.tensor(f"{name}.weight").T

    def _output_norm(self, sublayer: str, x: Floats) -> Floats:
        return self._norm(f"{sublayer}_output_norm", x) if self._spec.output_norms else x

    def _norm(self, name: str, x: Floats) -> Floats:
        size: Floats = np.sqrt(np.square(x).mean(-1, keepdims=True) + self._spec.norm_epsilon)
        return x / size * self._weights.tensor(f"{name}.weight")
