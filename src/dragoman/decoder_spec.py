"""One description of a decoder-only Transformer, of which Llama and its relatives are values.

A layer is the paper's decoder layer without cross-attention, with a norm before each sublayer. All
norms are RMS norms, no projection has a bias, and the feed-forward activation is gated.
"""

import math
from dataclasses import dataclass
from typing import Literal, Protocol

from dragoman.arrays import Floats, np
from dragoman.errors import InputError, check_choices

_LIMITS = {
    "vocab_size": 1 << 20,
    "d_model": 1 << 14,
    "d_ff": 1 << 16,
    "heads": 256,
    "kv_heads": 256,
    "d_k": 256,
    "max_positions": 1 << 24,
}
_MOST_LAYERS = 256


@dataclass(frozen=True)
class Rotation:
    """Rotary positions (Su et al. 2021). Dimension i of a head turns with dimension i + d_k / 2."""

    base: float = 10_000.0
    divisors: tuple[float, ...] = ()
    """What each of the d_k / 2 frequencies is divided by, in a model made for longer texts."""

    def frequencies(self, d_k: int) -> Floats:
        """[d_k / 2]: the angle by which each pair turns from one position to the next."""
        plain = self.base ** -(np.arange(0, d_k, 2) / d_k)
        return (plain / (self.divisors or 1)).astype(np.float32)


@dataclass(frozen=True)
class LayerSpec:
    rotation: int = 0
    """An index into the model's `rotations`."""
    window: int | None = None
    """How many tokens a query sees, itself included. With None it sees all before it."""


@dataclass(frozen=True, kw_only=True)
class DecoderSpec:
    """The defaults are Llama's."""

    vocab_size: int
    d_model: int
    d_ff: int
    heads: int
    kv_heads: int
    """Each head of keys and values serves heads / kv_heads neighbouring heads of queries."""
    d_k: int
    layers: tuple[LayerSpec, ...]
    rotations: tuple[Rotation, ...] = (Rotation(),)
    max_positions: int = 2048
    tie_output: bool = True
    norm_epsilon: float = 1e-5
    activation: Literal["swish", "gelu_tanh"] = "swish"
    head_norm: Literal["none", "before", "after"] = "none"
    """Whether each head's query and key are normalised, before or after their rotation."""
    output_norms: bool = False
    """Whether a sublayer's output is normalised too, before it is added to the residual stream."""
    embedding_scale: float = 1.0
    score_divisor: float | None = None
    """Attention scores are divided by its square root. None stands for d_k."""

    def __post_init__(self) -> None:
        check_choices(self)
        for name, limit in _LIMITS.items():
            if not 1 <= (value := getattr(self, name)) <= limit:
                raise InputError(f"{name} is {value}; it must be from 1 to {limit}")
        if not 1 <= len(self.layers) <= _MOST_LAYERS:
            raise InputError(f"it has {len(self.layers)} layers; at most {_MOST_LAYERS} are run")
        if self.heads % self.kv_heads or self.d_k % 2:
            raise InputError("heads must be a multiple of kv_heads, and d_k must be even")
        for layer in self.layers:
            is_known = 0 <= layer.rotation < len(self.rotations)
            if not is_known or not (layer.window is None or 1 <= layer.window <= 1 << 24):
                raise InputError("a layer has an unknown rotation, or a window that is empty")
        numbers = [self.norm_epsilon, self.embedding_scale]
        numbers += [] if self.score_divisor is None else [self.score_divisor]
        for rotation in self.rotations:
            numbers += [rotation.base, *rotation.divisors]
            if len(rotation.divisors) not in (0, self.d_k // 2):
                raise InputError("a rotation needs a divisor for each pair of a head's dimensions")
        if not all(0 < number < math.inf for number in numbers):
            raise InputError("its epsilon, scales and rotary settings must be positive")

    @property
    def attention_scale(self) -> float:
        return float((self.score_divisor or self.d_k) ** -0.5)

    @property
    def output_table(self) -> str:
        """The name of the output projection's tensor."""
        return "embedding.weight" if self.tie_output else "output.weight"

    def tensor_shapes(self) -> dict[str, tuple[int, ...]]:
        """The state dict of `dragoman.nn.DecoderOnly`. A matrix is [outputs, inputs]."""
        d_model, d_ff = self.d_model, self.d_ff
        queries, keys = self.heads * self.d_k, self.kv_heads * self.d_k
        layer: dict[str, tuple[int, ...]] = {
            "attention_norm": (d_model,),
            "attention.w_q": (queries, d_model),
            "attention.w_k": (keys, d_model),
            "attention.w_v": (keys, d_model),
            "attention.w_o": (d_model, queries),
            "feed_forward_norm": (d_model,),
            "feed_forward.w_gate": (d_ff, d_model),  # The activation is applied to this one.
            "feed_forward.w_up": (d_ff, d_model),
            "feed_forward.w_down": (d_model, d_ff),
        }
        if self.head_norm != "none":
            layer |= dict.fromkeys(["attention.q_norm", "attention.k_norm"], (self.d_k,))
        if self.output_norms:
            layer |= dict.fromkeys(
                ["attention_output_norm", "feed_forward_output_norm"], (d_model,)
            )
        tables = dict.fromkeys(["embedding.weight", self.output_table], (self.vocab_size, d_model))
        layers = {
            f"layers.{number}.{name}.weight": shape
            for number in range(len(self.layers))
            for name, shape in layer.items()
        }
        return {**tables, **layers, "norm.weight": (d_model,)}

    @property
    def parameters(self) -> int:
        return sum(map(math.prod, self.tensor_shapes().values()))


class Weights(Protocol):
    """A model's tensors, which are read one at a time."""

    @property
    def spec(self) -> DecoderSpec: ...

    def tensor(self, name: str, rows: slice = slice(None)) -> Floats:
        """Some neighbouring rows of a tensor, in a new array. A norm's gain is the whole factor."""
