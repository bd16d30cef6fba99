"""The bottom layer of the decoders of Deep-Att, GNMT and the mixture of experts.

Only this layer attends to the source. So it goes token by token, and the layers above take a whole
sentence at once.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from dragoman.nn.forerunners.base import State, recur
from dragoman.spec import TransformerSpec


class Read(NamedTuple):
    outputs: Tensor  # [batch, new, width]
    contexts: Tensor  # [batch, new, source width]
    memory: Tensor  # [batch, 2, width]: h and c after the last token


class AttendingLstm(nn.Module):
    """An LSTM that attends with its previous output, and reads that context with each token."""

    def __init__(self, inputs: int, source_width: int, width: int) -> None:
        super().__init__()
        self.cell = nn.LSTMCell(inputs + source_width, width)
        nn.init.ones_(self.cell.bias_ih[width : 2 * width])
        self.u = nn.Linear(source_width, width)
        self.w = nn.Linear(width, width, bias=False)
        self.v = nn.Parameter(torch.randn(width) * width**-0.5)

    def keys(self, values: Tensor) -> Tensor:  # [batch, source, source width] -> [..., width]
        return self.u(values)

    def scores(self, h: Tensor, keys: Tensor) -> Tensor:  # [batch, width], keys -> [batch, source]
        """Scores each source position with a feed-forward net of one hidden layer."""
        return (self.w(h)[:, None] + keys).tanh() @ self.v

    def forward(self, y: Tensor, state: State) -> Read:  # [batch, new, inputs]
        """`state.source` begins with the values and keys, and `state.carried` with our memory."""
        (values, keys, *_), (h, c) = state.source, state.carried[0].unbind(1)
        outputs, contexts, alignments = [], [], []
        for y_t in y.unbind(1):
            alignments.append(a := state.attend(self.scores(h, keys)[:, None]))
            contexts.append(context := (a @ values)[:, 0])
            h, c = self.cell(torch.cat([y_t, context], -1), (h, c))
            outputs.append(h)
        state.alignments = [torch.cat(alignments, 1)]
        return Read(torch.stack(outputs, 1), torch.stack(contexts, 1), torch.stack([h, c], 1))


def blank_memories(like: Tensor, spec: TransformerSpec) -> list[Tensor]:
    """[batch, ...] -> h and c for each layer of a decoder, each [batch, 2, d_ff]."""
    return [like.new_zeros(len(like), 2, spec.d_ff)] * spec.decoder_layers


def resume_lstm(lstm: nn.LSTM, x: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
    """One layer: [batch, new, any], [batch, 2, width] -> [batch, new, width], and the memory."""
    h, c = (part[None].contiguous() for part in memory.unbind(1))
    outputs, last = recur(lstm, x, (h, c))
    return outputs, torch.cat(last).transpose(0, 1)
