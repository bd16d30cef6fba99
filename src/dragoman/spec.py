"""One description of a Transformer, which both backends compute."""

import math
from dataclasses import dataclass
from typing import Any, Literal, Self

from dragoman.arrays import Floats, np
from dragoman.errors import InputError, check_choices

Activation = Literal["relu", "gelu", "gelu_tanh", "swish"]
Positions = Literal["interleaved", "halves", "marian", "shifted", "learned", "relative"]
Architecture = Literal[
    "transformer",
    "ffnn",
    "rnn",
    "rnn-additive",
    "rnn-dot",
    "conv",
    "bytenet",
    "deep-att",
    "gnmt",
    "moe",
]

FIREFOX_DETAILS: dict[str, Any] = {
    "decoder_history": "ssru",
    "start_embedding": False,
    "positions": "marian",
    "norm_epsilon": 1e-6,
    "output_bias": True,
}
"""Where the specs of Firefox's models differ from the paper's, apart from their sizes."""


@dataclass(frozen=True, kw_only=True)
class TransformerSpec:
    """The defaults are the paper's base model. Other families differ only in these values."""

    vocab_size: int
    source_vocab_size: int | None = None
    """Set if the source has an embedding of its own."""
    tie_output: bool = True
    """Whether the output projection is the target's embedding."""

    encoder_layers: int = 6
    decoder_layers: int = 6
    """0 for a model that only encodes, such as BERT."""
    d_model: int = 512
    d_ff: int = 2048
    heads: int = 8
    d_k: int = 64
    """The width of a head's queries and keys. heads * d_k need not equal d_model."""

    norm: Literal["layer", "rms"] = "layer"
    norm_position: Literal["post", "pre"] = "post"
    norm_epsilon: float = 1e-5
    activation: Activation = "relu"
    gated: bool = False
    """Whether a second projection multiplies the feed-forward activation."""
    bias: bool = True
    output_bias: bool = False

    positions: Positions = "interleaved"
    """Four are sinusoids: `interleaved` alternates sines and cosines, `halves` has all sines first,
    `marian` also divides the exponent by d_model / 2 - 1, and `shifted` (M2M100) is `marian` from
    position 2. `learned` is BART's table, and `relative` is T5's bias."""
    max_positions: int = 1024
    """The rows of a learned table."""
    embedding_norm: bool = False
    """Whether the sum of a word and its position is normalised, as in BART."""
    position_buckets: int = 32
    max_distance: int = 128

    scale_embeddings: bool = True
    """Whether embeddings are multiplied by sqrt(d_model)."""
    scale_attention: bool = True
    """Whether attention scores are divided by sqrt(d_k)."""
    scale_output: bool = False
    """Whether the decoder's output is divided by sqrt(d_model) before the output projection."""

    decoder_history: Literal["attention", "ssru"] = "attention"
    """How a decoder layer sees earlier tokens: by self-attention, or by Kim et al.'s simpler simple
    recurrent unit, whose cost does not grow with the length."""
    start_embedding: bool = True
    """If False, the decoder's first input is its position alone, whatever the start token."""
    experts: int = 8
    """The number of experts in each sparse layer of `moe`. No other architecture reads it."""
    d_v: int | None = None
    """The width of a head's values, if that is not d_k."""
    mel_bands: int | None = None
    """Set if the source is a spectrogram, as in Whisper. Two convolutions take the place of its
    embedding, and make one position of every two frames."""

    def __post_init__(self) -> None:
        check_choices(self)
        limits = {
            "vocab_size": 1 << 20,
            "source_vocab_size": 1 << 20,
            "mel_bands": 1024,
            "encoder_layers": 256,
            "decoder_layers": 256,
            "d_model": 1 << 14,
            "d_ff": 1 << 16,
            "heads": 256,
            "d_k": 1024,
            "d_v": 1024,
            "max_distance": 1 << 14,
            "max_positions": 1 << 16,
        }
        for name, limit in limits.items():
            value, least = getattr(self, name), 0 if name == "decoder_layers" else 1
            if value is not None and not least <= value <= limit:
                raise InputError(f"{name} is {value}; it must be from {least} to {limit}")
        if not 3 <= self.experts <= 4096:
            raise InputError(f"experts is {self.experts}; it must be from 3 to 4096")
        if not 0 < self.norm_epsilon < 1:
            raise InputError(f"norm_epsilon is {self.norm_epsilon}; it must be between 0 and 1")
        if self.positions not in ("relative", "learned") and (self.d_model % 2 or self.d_model < 4):
            raise InputError(f"d_model is {self.d_model}; sinusoids need an even one from 4 up")
        if self.decoder_history == "ssru" and self.heads * self.d_k < self.d_model:
            raise InputError("an SSRU decoder needs heads * d_k to be at least d_model")
        if self.mel_bands and self.positions != "learned":
            raise InputError("a model of spectrograms needs learned positions")
        if self.embedding_norm and self.norm_position == "pre":
            raise InputError("a norm on the embeddings needs the other norms after the sublayers")
        if self.positions == "relative" and not 4 <= self.position_buckets < 2 * self.max_distance:
            raise InputError("position_buckets must be at least 4, and below twice max_distance")

    @property
    def longest(self) -> int | None:
        """The most tokens on each side that the model has positions for, or None for no limit."""
        return self.max_positions if self.positions == "learned" else None

    @property
    def value_width(self) -> int:
        return self.d_v or self.d_k

    @classmethod
    def base(cls, vocab_size: int = 37_000, **changes: Any) -> Self:
        """The paper's base model."""
        return cls(vocab_size=vocab_size, **changes)

    @classmethod
    def big(cls, vocab_size: int = 37_000, **changes: Any) -> Self:
        """The paper's big model."""
        return cls.base(vocab_size, **{"d_model": 1024, "d_ff": 4096, "heads": 16, **changes})


def tensor_shapes(spec: TransformerSpec) -> dict[str, tuple[int, ...]]:
    """The tensors of a model folder, which are the state dict of `dragoman.nn.Transformer`."""
    d_model, keys, values = spec.d_model, spec.heads * spec.d_k, spec.heads * spec.value_width
    shapes: dict[str, tuple[int, ...]] = {"target_embedding.weight": (spec.vocab_size, d_model)}
    if spec.source_vocab_size:
        shapes["source_embedding.weight"] = (spec.source_vocab_size, d_model)
    for number, inputs in enumerate((spec.mel_bands, d_model) if spec.mel_bands else ()):
        shapes[f"convolutions.{number}.weight"] = (d_model, inputs, 3)
        shapes[f"convolutions.{number}.bias"] = (d_model,)
    if not spec.tie_output:
        shapes["output.weight"] = (spec.vocab_size, d_model)
    if spec.output_bias:
        shapes["output_bias"] = (spec.vocab_size,)

    def linear(name: str, inputs: int, outputs: int) -> None:
        shapes[f"{name}.weight"] = (outputs, inputs)
        if spec.bias:
            shapes[f"{name}.bias"] = (outputs,)

    def norm(name: str) -> None:
        shapes[f"{name}.weight"] = (d_model,)
        if spec.norm == "layer":
            shapes[f"{name}.bias"] = (d_model,)

    is_recurrent = spec.decoder_history == "ssru"
    own_attention = [] if is_recurrent else ["self_attention"]
    for stack, layers, attentions in (
        ("encoder", spec.encoder_layers, ["self_attention"]),
        ("decoder", spec.decoder_layers, [*own_attention, "cross_attention"]),
    ):
        if not layers:
            continue
        if spec.positions == "relative":
            shapes[f"{stack}.position_bias.weight"] = (spec.position_buckets, spec.heads)
        if spec.positions == "learned":
            shapes[f"{stack}.positions.weight"] = (spec.max_positions, d_model)
        if spec.embedding_norm:
            norm(f"{stack}.embedding_norm")
        if spec.norm_position == "pre":
            norm(f"{stack}.norm")
        for layer in (f"{stack}.layers.{i}" for i in range(layers)):
            if stack == "decoder" and is_recurrent:
                shapes[f"{layer}.recurrence.w.weight"] = (d_model, d_model)
                linear(f"{layer}.recurrence.w_f", d_model, d_model)
                norm(f"{layer}.recurrence_residual.norm")
            for attention in attentions:
                for matrix, width in (("w_q", keys), ("w_k", keys), ("w_v", values)):
                    linear(f"{layer}.{attention}.{matrix}", d_model, width)
                linear(f"{layer}.{attention}.w_o", values, d_model)
                norm(f"{layer}.{attention}_residual.norm")
            for matrix in ("w_1", "w_gate") if spec.gated else ("w_1",):
                linear(f"{layer}.feed_forward.{matrix}", d_model, spec.d_ff)
            linear(f"{layer}.feed_forward.w_2", spec.d_ff, d_model)
            norm(f"{layer}.feed_forward_residual.norm")
    return shapes


def sinusoids(positions: int, d_model: int) -> Floats:
    """[positions, d_model]: the table that other tools store, with all the sines first."""
    angles = np.arange(positions)[:, None] / 1e4 ** (np.arange(0, d_model, 2) / d_model)
    return np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)


def position_table(spec: TransformerSpec, length: int) -> Floats:
    """[length, d_model]: the spec's own sinusoids."""
    half = spec.d_model // 2
    first = 2 if spec.positions == "shifted" else 0
    span = half - 1 if spec.positions in ("marian", "shifted") else half
    angles = np.arange(first, first + length)[:, None] / 1e4 ** (np.arange(half) / span)
    table = np.stack([np.sin(angles), np.cos(angles)], -1 if spec.positions == "interleaved" else 1)
    return table.reshape(length, -1).astype(np.float32)


def position_buckets(spec: TransformerSpec, causal: bool) -> list[int]:
    """T5's bucket for each key position minus query position, from -max_distance to max_distance.

    Near distances have a bucket each, and far ones share logarithmically wider buckets. An
    encoder gives half of the buckets to each direction.
    """
    count = spec.position_buckets if causal else spec.position_buckets // 2
    near = count // 2

    def bucket(distance: int) -> int:
        if distance < near:
            return distance
        share = math.log(distance / near) / math.log(spec.max_distance / near)
        return min(near + int(share * (count - near) + 1e-9), count - 1)

    behind = [bucket(distance) for distance in range(spec.max_distance, -1, -1)]
    ahead = [0 if causal else count + bucket(d) for d in range(1, spec.max_distance + 1)]
    return behind + ahead
