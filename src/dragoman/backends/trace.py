"""Runs one pair through a Transformer, and keeps every inner value, for the viewer.

Both backends fuse steps and throw these values away. This is the same model in plain NumPy and
float32, so the viewer shows true numbers whatever the backend, and needs no PyTorch.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

import numpy as np

from dragoman.arrays import Floats
from dragoman.boundary import TokenPair
from dragoman.checkpoint.folder import ModelFolder
from dragoman.spec import Activation, position_buckets, position_table, tensor_shapes

Kind = Literal["encoder", "decoder", "cross"]


@dataclass
class Block:
    """One attention sublayer."""

    weights: Floats  # [heads, queries, keys]
    inner: dict[str, Floats] = field(default_factory=dict)
    """The values q, k, v, joined, output, input, norm and activation, each [queries or keys, any].
    It also holds scores, which is q · k in the shape of the weights."""


@dataclass
class Trace:
    blocks: dict[Kind, list[Block]]
    """Each layer's block, for the kinds of attention that the model has."""
    log_probs: Floats  # [1 + target, vocabulary]
    positions: dict[str, Floats] = field(default_factory=dict)
    """By stack: [length, d_model], or a bias by distance, [heads, 2 * length - 1]."""
    encoder_states: list[Floats] = field(default_factory=list)
    """The output of each layer, [source, d_model]. The last is what the decoder reads."""


def trace(
    folder: ModelFolder, pair: TokenPair, rounded: bool = False, spectrogram: Floats | None = None
) -> Trace:
    """The target has no end token. The decoder's first query is its start token.

    If `rounded`, the products round their factors to int8, to show what that costs. Whisper reads
    the `spectrogram` in place of the source.
    """
    folder.require_ours("traced")
    return _Tracer(folder, folder.tensor, rounded).run(pair, spectrogram)


def largest_inputs(folder: ModelFolder, pairs: Iterable[TokenPair]) -> Iterator[dict[str, float]]:
    """For each pair, the largest magnitude that each matrix is multiplied with, by its module."""
    tensor = cache(folder.tensor)
    for pair in pairs:
        (tracer := _Tracer(folder, tensor)).run(pair)
        yield tracer.largest_inputs


class _Tracer:
    def __init__(
        self, folder: ModelFolder, tensor: Callable[[str], Floats], rounded: bool = False
    ) -> None:
        self.largest_inputs: dict[str, float] = {}
        self._tensor = tensor
        self._rounded = rounded
        self._states: list[Floats] = []
        self._start_id = folder.config.tokenizer.start_id
        self._spec = folder.config.spec
        self._names = tensor_shapes(self._spec)
        self._blocks: dict[Kind, list[Block]] = {"encoder": [], "decoder": [], "cross": []}
        self._positions: dict[str, Floats] = {}

    def run(self, pair: TokenPair, spectrogram: Floats | None = None) -> Trace:
        spec = self._spec
        source = (
            self._words("encoder", pair.source)
            if spectrogram is None
            else self._convolved(spectrogram)
        )
        memory = self._stack("encoder", source, None)
        self._states[-1] = memory
        if not spec.decoder_layers:
            return Trace({}, memory[:0], self._positions, self._states)
        x = self._stack("decoder", self._words("decoder", [self._start_id, *pair.target]), memory)
        x = x * spec.d_model**-0.5 if spec.scale_output else x
        logits = self._linear("target_embedding" if spec.tie_output else "output", x)
        if spec.output_bias:
            logits += self._tensor("output_bias")
        logits -= logits.max(-1, keepdims=True)
        log_probs = logits - np.log(np.exp(logits).sum(-1, keepdims=True))
        blocks = {kind: layers for kind, layers in self._blocks.items() if layers}
        return Trace(blocks, log_probs, self._positions, self._states)

    def _stack(self, stack: Kind, words: Floats, memory: Floats | None) -> Floats:
        pre = self._spec.norm_position == "pre"
        x, bias = self._embed(stack, words)
        # The norm after each sublayer. In a pre-norm model it belongs to the next.
        sublayers = list(self._sublayers(stack))
        norms = [*(f"{name}_residual.norm" for name in sublayers), f"{stack}.norm"]
        normed = self._norm(norms.pop(0), x) if pre else x
        waiting: list[Block] = []
        for name, norm in zip(sublayers, norms, strict=False):
            if name.endswith("feed_forward"):
                activation, output = self._feed_forward(name, normed)
                while waiting:
                    waiting.pop().inner["activation"] = activation
            elif name.endswith("recurrence"):
                output = self._recur(name, normed)
            else:
                cross = name.endswith("cross_attention")
                seen = memory if cross and memory is not None else normed
                waiting.append(block := self._attend(name, normed, seen, None if cross else bias))
                self._blocks["cross" if cross else stack].append(block)
                output = block.inner["output"]
            normed = self._norm(norm, x + output)
            if waiting:
                waiting[-1].inner |= {"input": x, "norm": normed}
            x = x + output if pre else normed
            if stack == "encoder" and name.endswith("feed_forward"):
                self._states.append(x)
        return normed

    def _sublayers(self, stack: str) -> Iterator[str]:
        decoder = stack == "decoder"
        recurs = decoder and self._spec.decoder_history == "ssru"
        first = "recurrence" if recurs else "self_attention"
        rest = ["cross_attention", "feed_forward"] if decoder else ["feed_forward"]
        for layer in range(self._spec.decoder_layers if decoder else self._spec.encoder_layers):
            for name in (first, *rest):
                yield f"{stack}.layers.{layer}.{name}"

    def _words(self, stack: str, ids: Sequence[int]) -> Floats:
        own = stack == "encoder" and self._spec.source_vocab_size
        return self._tensor(f"{'source' if own else 'target'}_embedding.weight")[list(ids)]

    def _convolved(self, x: Floats) -> Floats:
        """[frames, bands] -> [frames / 2, d_model]"""
        for number, stride in enumerate((1, 2)):
            threes = np.lib.stride_tricks.sliding_window_view(np.pad(x, [(1, 1), (0, 0)]), 3, 0)
            name = f"convolutions.{number}"
            sums = np.tensordot(threes[::stride], self._tensor(f"{name}.weight"), ((1, 2), (1, 2)))
            x = activate("gelu", self._biased(name, sums))
        return x

    def _embed(self, stack: str, x: Floats) -> tuple[Floats, Floats]:
        """[length, d_model], and what is added to the scores of self-attention."""
        spec, n = self._spec, len(x)
        x = x * math.sqrt(spec.d_model) if spec.scale_embeddings else x
        if stack == "decoder" and not spec.start_embedding:
            x[0] = 0
        distance = np.arange(n) - np.arange(n)[:, None]
        bias = np.where((distance > 0) & (stack == "decoder"), -np.inf, 0).astype(np.float32)
        if spec.positions == "relative":
            reach = spec.max_distance
            buckets = np.array(position_buckets(spec, causal=stack == "decoder"))
            table = self._tensor(f"{stack}.position_bias.weight")
            by_distance = table[buckets[np.arange(1 - n, n).clip(-reach, reach) + reach]].T
            self._positions[stack] = by_distance
            return x, bias + by_distance[:, distance + n - 1]
        if spec.positions == "learned":
            self._positions[stack] = self._tensor(f"{stack}.positions.weight")[:n]
        else:
            self._positions[stack] = position_table(spec, n)
        x = x + self._positions[stack]
        return self._norm(f"{stack}.embedding_norm", x) if spec.embedding_norm else x, bias

    def _attend(self, name: str, x: Floats, seen: Floats, bias: Floats | None) -> Block:
        spec = self._spec
        inner = {m: self._linear(f"{name}.w_{m}", x if m == "q" else seen) for m in "qkv"}
        q, k, v = (inner[m].reshape(len(inner[m]), spec.heads, -1).swapaxes(0, 1) for m in "qkv")
        inner["scores"] = q @ k.swapaxes(1, 2)
        scores = inner["scores"] * (spec.d_k**-0.5 if spec.scale_attention else 1)
        scores = scores if bias is None else scores + bias
        weights = np.exp(scores - scores.max(-1, keepdims=True))
        weights /= weights.sum(-1, keepdims=True)
        joined = (weights @ v).swapaxes(0, 1).reshape(len(x), -1)
        output = self._linear(f"{name}.w_o", joined)
        return Block(weights, inner | {"joined": joined, "output": output})

    def _recur(self, name: str, x: Floats) -> Floats:
        """The SSRU: [length, d_model] -> [length, d_model]."""
        forget = (1 + np.tanh(self._linear(f"{name}.w_f", x) / 2)) / 2
        cells: Floats = (1 - forget) * self._linear(f"{name}.w", x)
        for t in range(1, len(cells)):
            cells[t] += forget[t] * cells[t - 1]
        return activate("relu", cells)

    def _feed_forward(self, name: str, x: Floats) -> tuple[Floats, Floats]:
        hidden = activate(self._spec.activation, self._linear(f"{name}.w_1", x))
        if self._spec.gated:
            hidden = hidden * self._linear(f"{name}.w_gate", x)
        return hidden, self._linear(f"{name}.w_2", hidden)

    def _linear(self, name: str, x: Floats) -> Floats:
        self.largest_inputs[name] = float(np.abs(x).max())
        weight = self._tensor(f"{name}.weight")
        if self._rounded and ".layers." in name:
            x, weight = _rounded(x), _rounded(weight)
        elif self._rounded:  # The output's table, which the engine stores standardised.
            deviation = weight[:: -(-len(weight) // 1024)].std(0) + 1e-20
            x = _rounded(x * deviation) / deviation
        return self._biased(name, x @ weight.T)

    def _norm(self, name: str, x: Floats) -> Floats:
        x = x - x.mean(-1, keepdims=True) if self._spec.norm == "layer" else x
        x = x / np.sqrt(np.square(x).mean(-1, keepdims=True) + self._spec.norm_epsilon)
        return self._biased(name, x * self._tensor(f"{name}.weight"))

    def _biased(self, name: str, x: Floats) -> Floats:
        return x + self._tensor(f"{name}.bias") if f"{name}.bias" in self._names else x


def _rounded(x: Floats) -> Floats:
    """Rounds to the precision of int8, with a scale for each row."""
    step = np.abs(x).max(-1, keepdims=True) / 127 + 1e-30
    rounded: Floats = np.rint(x / step) * step
    return rounded


def activate(kind: Activation, x: Floats) -> Floats:
    share: Floats
    if kind == "relu":
        share = (x > 0).astype(np.float32)
    elif kind == "swish":
        share = (1 + np.tanh(x / 2)) / 2
    elif kind == "gelu_tanh":
        share = (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2
    else:
        share = (1 + np.vectorize(math.erf, [np.float32])(x / math.sqrt(2))) / 2
    return x * share
