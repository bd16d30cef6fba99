"""Attention (section 3.2 of the paper).

A mask is added to the scores: 0 where a query may look, and minus infinity where it may not.
T5's position bias joins it in the same way.
"""

from contextlib import nullcontext
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from dragoman.spec import TransformerSpec

# PyTorch prefers cuDNN's kernel, but that compiles anew for each shape, and most batches differ.
_CUDA_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Attended(NamedTuple):
    output: Tensor  # [..., queries, d_v]
    weights: Tensor  # [..., queries, keys]


class KeysValues(NamedTuple):
    keys: Tensor  # [batch, heads, length, d_k]
    values: Tensor  # [batch, heads, length, d_v]


def scaled_dot_product_attention(
    q: Tensor,  # [..., queries, d_k]
    k: Tensor,  # [..., keys, d_k]
    v: Tensor,  # [..., keys, d_v]
    mask: Tensor | None = None,  # [..., queries, keys]
    scale: float | None = None,
) -> Attended:
    """Equation 1: softmax(Q K^T / sqrt(d_k)) V."""
    scores = q @ k.transpose(-2, -1) * (q.shape[-1] ** -0.5 if scale is None else scale)
    weights = (scores if mask is None else scores + mask).softmax(-1)
    return Attended(weights @ v, weights)


def padding_mask(real: Tensor) -> Tensor:  # [batch, keys] -> [batch, 1, 1, keys]
    return torch.where(real, 0.0, -torch.inf)[:, None, None, :]


def causal_mask(positions: Tensor, keys: int) -> Tensor:
    """[batch, queries] -> [batch, 1, queries, keys]. No position sees a later one (3.2.3)."""
    later = torch.arange(keys, device=positions.device) > positions[:, None, :, None]
    return torch.where(later, -torch.inf, 0.0)


class MultiHeadAttention(nn.Module):
    """Concat(head_1, ..., head_h) W^O, where head_i = Attention(Q W_i^Q, K W_i^K, V W_i^V).

    Each of w_q, w_k and w_v holds the matrices of all heads side by side.
    """

    def __init__(self, spec: TransformerSpec) -> None:
        super().__init__()
        self.heads = spec.heads
        self.scale = spec.d_k**-0.5 if spec.scale_attention else 1.0
        self.w_q = nn.Linear(spec.d_model, spec.heads * spec.d_k, spec.bias)
        self.w_k = nn.Linear(spec.d_model, spec.heads * spec.d_k, spec.bias)
        self.w_v = nn.Linear(spec.d_model, spec.heads * spec.value_width, spec.bias)
        self.w_o = nn.Linear(spec.heads * spec.value_width, spec.d_model, spec.bias)

    def keys_values(self, x: Tensor) -> KeysValues:  # [batch, length, d_model]
        return KeysValues(self._split(self.w_k(x)), self._split(self.w_v(x)))

    def forward(
        self,
        x: Tensor,  # [batch, queries, d_model]
        seen: KeysValues | None = None,
        mask: Tensor | None = None,  # broadcasts to [batch, heads, queries, keys]
    ) -> Tensor:  # [batch, queries, d_model]
        """Attends from x to `seen`, or to x itself."""
        q = self._split(self.w_q(x))
        k, v = seen or self.keys_values(x)
        mask = None if mask is None else mask.to(q.dtype)
        if q.is_cpu and q.dtype == torch.bfloat16:  # The fused form trains five times slower here.
            heads = scaled_dot_product_attention(q, k, v, mask, self.scale).output
        else:
            with sdpa_kernel(_CUDA_KERNELS) if q.is_cuda else nullcontext():
                heads = nn.functional.scaled_dot_product_attention(q, k, v, mask, scale=self.scale)
        return self.w_o(heads.transpose(1, 2).flatten(2))

    def weights(self, x: Tensor, seen: KeysValues, mask: Tensor | None = None) -> Tensor:
        """[batch, heads, queries, keys]: the softmax, which PyTorch's fused form keeps inside."""
        mask = None if mask is None else mask.to(seen.keys.dtype)
        q = self._split(self.w_q(x))
        return scaled_dot_product_attention(q, *seen, mask, self.scale).weights

    def _split(self, x: Tensor) -> Tensor:
        """[batch, length, heads * d_k] -> [batch, heads, length, d_k]"""
        return x.unflatten(-1, (self.heads, -1)).transpose(1, 2)
