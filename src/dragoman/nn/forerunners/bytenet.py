"""Kalchbrenner et al. 2016, "Neural Machine Translation in Linear Time". Numbers in brackets are
its sections. It reads pieces here, where the paper's reads characters.

There is no attention. The decoder is stacked on the encoder, and reads its nth column at the nth
step. Dilated convolutions carry each word far enough to be where it is needed.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from dragoman.nn.forerunners.base import Forerunner, State
from dragoman.spec import TransformerSpec

KERNEL = 3
_DILATIONS = (1, 2, 4, 8, 16)  # And then again from 1 (3.5).
_UNFOLDING = 1.2  # a: the encoder's columns for each source token (equation 2).


class ResidualBlock(nn.Module):
    """Norm, ReLU and a convolution, three times: of width 1, dilated, and of width 1 (3.6)."""

    def __init__(self, outer: int, inner: int, layer: int) -> None:
        super().__init__()
        self.dilation = _DILATIONS[layer % len(_DILATIONS)]
        self.reach = (KERNEL - 1) * self.dilation
        self.narrow = nn.Sequential(
            nn.LayerNorm(outer), nn.ReLU(), nn.Linear(outer, inner), nn.LayerNorm(inner), nn.ReLU()
        )
        self.dilated = nn.Linear(KERNEL * inner, inner)
        self.widen = nn.Sequential(nn.LayerNorm(inner), nn.ReLU(), nn.Linear(inner, outer))

    def forward(self, narrowed: Tensor) -> Tensor:
        """[batch, length + reach, inner] -> what is added to the input, [batch, length, outer]"""
        length = narrowed.shape[1] - self.reach
        taps = [narrowed[:, at : at + length] for at in range(0, self.reach + 1, self.dilation)]
        return self.widen(self.dilated(torch.cat(taps, -1)))


class ByteNet(Forerunner):
    def __init__(self, spec: TransformerSpec, dropout: float = 0.0) -> None:
        d = spec.d_model
        super().__init__(spec, dropout, d)
        self.encoder_in, self.encoder_out = nn.Linear(d, 2 * d), nn.Linear(2 * d, d)
        self.encoder, self.decoder = (
            nn.ModuleList(ResidualBlock(2 * d, spec.d_ff, layer) for layer in range(layers))
            for layers in (spec.encoder_layers, spec.decoder_layers)
        )
        self.decoder_out = nn.Sequential(nn.LayerNorm(2 * d), nn.Linear(2 * d, d), nn.ReLU())

    def start(self, source: Tensor, source_mask: Tensor) -> State:  # each [batch, source]
        # Dynamic unfolding (3.2): the source is padded to about the length of its translation.
        lengths = (source_mask.sum(1, keepdim=True) * _UNFOLDING).ceil()
        mask = torch.arange(int(lengths.max()), device=source.device) < lengths
        words = self.embed(self.source_embedding, source) * source_mask[..., None]
        x = self.encoder_in(pad(words, (0, 0, 0, mask.shape[1] - source.shape[1])))
        for block in _blocks(self.encoder):
            around = (0, 0, block.reach // 2, block.reach // 2)
            x = x + self.dropout(block(pad(block.narrow(x) * mask[..., None], around)))
        before = [x.new_zeros(len(x), b.reach, self.spec.d_ff) for b in _blocks(self.decoder)]
        return State.first([self.encoder_out(x) * mask[..., None]], mask, before)

    def decode(self, target: Tensor, state: State) -> Tensor:  # [batch, new] -> [..., d_model]
        positions = state.lengths[:, None] + torch.arange(target.shape[1], device=target.device)
        state.lengths = positions[:, -1] + 1
        # The decoder may unfold past the encoder's columns, and reads zeros there.
        columns = pad(state.source[0], (0, 0, 0, 1))
        at = positions.clamp(max=columns.shape[1] - 1)[..., None].expand(-1, -1, columns.shape[2])
        x = torch.cat([self.embed(self.target_embedding, target), columns.gather(1, at)], -1)
        for i, block in enumerate(_blocks(self.decoder)):
            # Only earlier positions are prepended, so that none sees a later one (3.4).
            seen = torch.cat([state.carried[i], block.narrow(x)], 1)
            state.carried[i], x = seen[:, -block.reach :], x + self.dropout(block(seen))
        return self.decoder_out(x)


def _blocks(stack: nn.ModuleList) -> list[ResidualBlock]:
    return [block for block in stack if isinstance(block, ResidualBlock)]
