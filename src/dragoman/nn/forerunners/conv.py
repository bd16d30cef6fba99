"""Gehring et al. 2017, "Convolutional Sequence to Sequence Learning". Numbers in brackets are its
sections. Its weight normalisation, an aid to its optimiser, is left out.

Nothing recurs, so all positions train at once. But a layer sees only its neighbours, and it takes
a deep stack to relate distant words.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import glu, pad

from dragoman.nn.forerunners.base import Forerunner, State
from dragoman.spec import TransformerSpec

KERNEL = 3
_HALF = math.sqrt(0.5)  # Keeps the variance of a sum of two (3.4).


def _linear(inputs: int, outputs: int, gain: float = 1.0) -> nn.Linear:
    """Initialised to keep the variance (3.5)."""
    linear = nn.Linear(inputs, outputs)
    nn.init.normal_(linear.weight, std=math.sqrt(gain / inputs))
    nn.init.zeros_(linear.bias)
    return linear


class GatedConvolution(nn.Module):
    """A * sigmoid(B), where [A B] is a convolution (3.2)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.w = _linear(KERNEL * width, 2 * width, gain=4)

    def forward(self, x: Tensor) -> Tensor:
        """[batch, length + KERNEL - 1, width] -> [batch, length, width]"""
        length = x.shape[1] - KERNEL + 1
        return glu(self.w(torch.cat([x[:, i : i + length] for i in range(KERNEL)], -1)))


class ConvSeq2Seq(Forerunner):
    def __init__(self, spec: TransformerSpec, dropout: float = 0.0) -> None:
        f, d, layers = spec.d_model, spec.d_ff, range(spec.decoder_layers)
        super().__init__(spec, dropout, f)
        self.source_positions = nn.Embedding(spec.max_positions, f)
        self.target_positions = nn.Embedding(spec.max_positions, f)
        for table in (self.source_positions, self.target_positions):
            nn.init.normal_(table.weight, std=0.1)
        self.encoder_in, self.encoder_out = _linear(f, d), _linear(d, f)
        self.decoder_in, self.decoder_out = _linear(f, d), _linear(d, f)
        self.encoder = nn.ModuleList(GatedConvolution(d) for _ in range(spec.encoder_layers))
        self.decoder = nn.ModuleList(GatedConvolution(d) for _ in layers)
        self.queries = nn.ModuleList(_linear(d, f) for _ in layers)
        self.contexts = nn.ModuleList(_linear(f, d) for _ in layers)

    def start(self, source: Tensor, source_mask: Tensor) -> State:  # each [batch, source]
        positions = torch.arange(source.shape[1], device=source.device)
        e = self._placed(self.source_embedding(source), self.source_positions(positions))
        x = self.encoder_in(e)
        for convolution in self.encoder:
            around = pad(self.dropout(x) * source_mask[..., None], (0, 0, KERNEL // 2, KERNEL // 2))
            x = (x + convolution(around)) * _HALF
        z = self.encoder_out(x)
        before = [x.new_zeros(len(x), KERNEL - 1, x.shape[2]) for _ in self.decoder]
        return State.first([z, (z + e) * _HALF], source_mask, before)

    def decode(self, target: Tensor, state: State) -> Tensor:  # [batch, new] -> [..., d_model]
        positions = state.lengths[:, None] + torch.arange(target.shape[1], device=target.device)
        g = self._placed(self.target_embedding(target), self.target_positions(positions))
        (keys, values), x = state.source, self.decoder_in(g)
        root_m = state.source_mask.sum(1).to(x.dtype).sqrt()[:, None, None]
        state.lengths, state.alignments = positions[:, -1] + 1, []
        for i, convolution in enumerate(self.decoder):
            # Only earlier positions are prepended, so that none sees a later one.
            seen = torch.cat([state.carried[i], self.dropout(x)], 1)
            state.carried[i], h = seen[:, 1 - KERNEL :], convolution(seen)
            d = (self.queries[i](h) + g) * _HALF  # Each layer has its own attention (3.3).
            state.alignments.append(a := state.attend(d @ keys.mT))
            h = (h + self.contexts[i](a @ values * root_m)) * _HALF
            x = (x + h) * _HALF
        return self.decoder_out(x)

    def _placed(self, words: Tensor, positions: Tensor) -> Tensor:  # each [..., d_model]
        return self.dropout(words + positions)  # (3.1)
