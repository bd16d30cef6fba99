"""A decoder-only Transformer. With the default spec it is Llama (Touvron et al. 2023).

Beside the decoder in transformer.py, it has no cross-attention and no biases, its norms stand
before the sublayers, and positions enter by turning queries and keys. The branches on `spec` make
it another family.
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from dragoman.decoder_spec import DecoderSpec
from dragoman.nn.attention import KeysValues, scaled_dot_product_attention

Remember = Callable[[int, KeysValues], KeysValues]
"""Takes a layer's number and its new keys and values, and gives all that it may attend over."""

_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "swish": nn.functional.silu,
    "gelu_tanh": partial(nn.functional.gelu, approximate="tanh"),
}


def rotate(x: Tensor, angles: Tensor) -> Tensor:
    """Turns each pair of dimensions (i, i + d_k / 2) of x [..., d_k] by its angle [..., d_k / 2].

    Angles grow with the position, so a query's product with a key depends only on their distance
    (Su et al. 2021).
    """
    first, second = x.chunk(2, -1)
    cos, sin = angles.cos(), angles.sin()
    return torch.cat([first * cos - second * sin, second * cos + first * sin], -1).to(x.dtype)


def _norm(spec: DecoderSpec, size: int, is_present: bool = True) -> nn.Module:
    return nn.RMSNorm(size, spec.norm_epsilon) if is_present else nn.Identity()


class GroupedQueryAttention(nn.Module):
    """Self-attention in which a group of heads shares its keys and values (Ainslie et al. 2023)."""

    def __init__(self, spec: DecoderSpec) -> None:
        super().__init__()
        self.spec = spec
        self.w_q = nn.Linear(spec.d_model, spec.heads * spec.d_k, bias=False)
        self.w_k = nn.Linear(spec.d_model, spec.kv_heads * spec.d_k, bias=False)
        self.w_v = nn.Linear(spec.d_model, spec.kv_heads * spec.d_k, bias=False)
        self.w_o = nn.Linear(spec.heads * spec.d_k, spec.d_model, bias=False)
        self.q_norm = _norm(spec, spec.d_k, spec.head_norm != "none")
        self.k_norm = _norm(spec, spec.d_k, spec.head_norm != "none")
        # This changes nothing. A forward hook on it is given the attention weights.
        self.weights = nn.Identity()

    def forward(
        self,
        x: Tensor,  # [batch, new, d_model]
        angles: Tensor,  # [batch or 1, 1, new, d_k / 2]
        mask: Tensor,  # [batch or 1, new, keys], added to the scores
        with_earlier: Callable[[KeysValues], KeysValues],
    ) -> Tensor:  # [batch, new, d_model]
        q, k, v = (self._split(w(x)) for w in (self.w_q, self.w_k, self.w_v))
        if self.spec.head_norm == "after":
            q, k = self.q_norm(rotate(q, angles)), self.k_norm(rotate(k, angles))
        else:
            q, k = rotate(self.q_norm(q), angles), rotate(self.k_norm(k), angles)
        k, v = with_earlier(KeysValues(k, v))

        # A group's heads become further queries of one head, so no key or value is copied.
        group = self.spec.heads // self.spec.kv_heads
        q = q.unflatten(1, (-1, group)).flatten(2, 3)  # [batch, kv_heads, group * new, d_k]
        mask = mask.repeat(1, group, 1)[:, None]
        output, weights = scaled_dot_product_attention(q, k, v, mask, self.spec.attention_scale)
        self.weights(weights.unflatten(2, (group, -1)).flatten(1, 2))  # [batch, heads, new, keys]
        heads = output.unflatten(2, (group, -1)).flatten(1, 2)  # [batch, heads, new, d_k]
        return self.w_o(heads.transpose(1, 2).flatten(2))

    def _split(self, x: Tensor) -> Tensor:
        """[batch, new, heads * d_k] -> [batch, heads, new, d_k]"""
        return x.unflatten(-1, (-1, self.spec.d_k)).transpose(1, 2)


class GatedFeedForward(nn.Module):
    """FFN(x) = (activation(x W_gate) * x W_up) W_down, at each position alone (Shazeer 2020)."""

    def __init__(self, spec: DecoderSpec) -> None:
        super().__init__()
        self.activation = _ACTIVATIONS[spec.activation]
        self.w_gate = nn.Linear(spec.d_model, spec.d_ff, bias=False)
        self.w_up = nn.Linear(spec.d_model, spec.d_ff, bias=False)
        self.w_down = nn.Linear(spec.d_ff, spec.d_model, bias=False)

    def forward(self, x: Tensor) -> Tensor:  # [..., d_model] -> [..., d_model]
        return self.w_down(self.activation(self.w_gate(x)) * self.w_up(x))


class Layer(nn.Module):
    """x + Sublayer(Norm(x)), twice. Gemma normalises each sublayer's output too."""

    def __init__(self, spec: DecoderSpec) -> None:
        super().__init__()
        self.attention_norm = _norm(spec, spec.d_model)
        self.attention = GroupedQueryAttention(spec)
        self.attention_output_norm = _norm(spec, spec.d_model, spec.output_norms)
        self.feed_forward_norm = _norm(spec, spec.d_model)
        self.feed_forward = GatedFeedForward(spec)
        self.feed_forward_output_norm = _norm(spec, spec.d_model, spec.output_norms)

    def forward(
        self,
        x: Tensor,  # [batch, new, d_model]
        angles: Tensor,
        mask: Tensor,
        with_earlier: Callable[[KeysValues], KeysValues],
    ) -> Tensor:  # [batch, new, d_model]
        attended = self.attention(self.attention_norm(x), angles, mask, with_earlier)
        x = x + self.attention_output_norm(attended)
        return x + self.feed_forward_output_norm(self.feed_forward(self.feed_forward_norm(x)))


class DecoderOnly(nn.Module):
    """An embedding, N layers, a norm and the output projection."""

    def __init__(self, spec: DecoderSpec) -> None:
        super().__init__()
        self.spec = spec
        self.embedding = nn.Embedding(spec.vocab_size, spec.d_model)
        self.output = None if spec.tie_output else nn.Linear(spec.d_model, spec.vocab_size, False)
        self.layers = nn.ModuleList(Layer(spec) for _ in spec.layers)
        self.norm = _norm(spec, spec.d_model)
        nn.init.normal_(self.embedding.weight, std=spec.d_model**-0.5)

    def forward(self, ids: Tensor) -> Tensor:  # [batch, length] -> [batch, length, vocabulary]
        """The logits of the token that follows each of these."""
        positions = torch.arange(ids.shape[1], device=ids.device)[None]
        return self.project(self.hidden(ids, positions, positions[..., None] - positions[:, None]))

    def hidden(
        self,
        ids: Tensor,  # [batch, new]
        positions: Tensor,  # [batch or 1, new]
        distances: Tensor,  # [batch or 1, new, keys]
        remember: Remember = lambda layer, new: new,
    ) -> Tensor:  # [batch, new, d_model]
        """`distances` says how many tokens before each query each key is: 0 for its own, and
        negative for one that it may not see. The keys are those that `remember` returns."""
        spec = self.spec
        x = self.embedding(ids) * spec.embedding_scale
        angles = [
            positions[:, None, :, None] * torch.from_numpy(each.frequencies(spec.d_k)).to(x.device)
            for each in spec.rotations
        ]
        windows = {each.window for each in spec.layers}
        masks = {window: _mask(distances, window).to(x.dtype) for window in windows}
        for number, (layer, own) in enumerate(zip(self.layers, spec.layers, strict=True)):
            x = layer(x, angles[own.rotation], masks[own.window], partial(remember, number))
        return self.norm(x)

    def project(self, hidden: Tensor) -> Tensor:  # [..., d_model] -> [..., vocabulary]
        return nn.functional.linear(hidden, (self.output or self.embedding).weight)


def _mask(distances: Tensor, window: int | None) -> Tensor:
    visible = distances >= 0 if window is None else (distances >= 0) & (distances < window)
    return torch.where(visible, 0.0, -torch.inf)
