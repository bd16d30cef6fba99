"""What the forerunners share: their tables, and the state that a decoder carries along."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from dragoman.nn.dropout import Dropout
from dragoman.spec import TransformerSpec

FLOAT16_DEVICES = ("cuda",)
"""Where autocast runs a stacked RNN in float16, whatever type it was asked for."""


class Routing(NamedTuple):
    """Where a mixture of experts sent each token."""

    gates: Tensor  # [batch, length, experts]
    chances: Tensor  # [batch, length, experts]: of being chosen


@dataclass
class State:
    """A forerunner's counterpart of the key/value cache. Rows may be at different positions."""

    source: list[Tensor]  # each [batch, source, any]
    source_mask: Tensor  # [batch, source], False on padding
    carried: list[Tensor]  # each [batch, ...]
    lengths: Tensor  # [batch]: target tokens so far
    alignments: list[Tensor] = field(default_factory=list)
    """Each layer's attention for the tokens that were decoded last: [batch, new, source]."""
    routings: dict[str, Routing] = field(default_factory=dict)
    """Each stack's routing of the tokens that it read last."""

    @classmethod
    def first(cls, source: list[Tensor], mask: Tensor, carried: list[Tensor]) -> "State":
        return cls(source, mask, carried, mask.new_zeros(len(mask), dtype=torch.long))

    def select(self, rows: Tensor) -> "State":
        """The given rows, [new batch], which may repeat."""
        mask = self.source_mask[rows]
        longest = int(mask.sum(1).max())
        source = [x[:, :longest].index_select(0, rows) for x in self.source]
        return State(source, mask[:, :longest], [x[rows] for x in self.carried], self.lengths[rows])

    def join(self, other: "State") -> "State":
        """These rows, and then the other's."""
        longest = max(self.source_mask.shape[1], other.source_mask.shape[1])

        def joined(*parts: Tensor) -> Tensor:  # each [batch, source, any]
            return torch.cat([pad(x, (0, 0, 0, longest - x.shape[1])) for x in parts])

        return State(
            list(map(joined, self.source, other.source)),
            joined(self.source_mask[..., None], other.source_mask[..., None])[..., 0],
            [torch.cat(pair) for pair in zip(self.carried, other.carried, strict=True)],
            torch.cat([self.lengths, other.lengths]),
        )

    def attend(self, scores: Tensor) -> Tensor:  # [batch, queries, source], and back
        return scores.masked_fill(~self.source_mask[:, None], -torch.inf).softmax(-1)


class Forerunner(nn.Module):
    """Uses only a spec's sizes: d_model is the embeddings' width, and d_ff the hidden width."""

    def __init__(self, spec: TransformerSpec, dropout: float, output_width: int) -> None:
        super().__init__()
        self.spec = spec
        self.source_embedding = nn.Embedding(spec.source_vocab_size or 0, spec.d_model)
        self.target_embedding = nn.Embedding(spec.vocab_size, spec.d_model)
        self.output = nn.Linear(output_width, spec.vocab_size, bias=False)
        self.output_bias = nn.Parameter(torch.zeros(spec.vocab_size))
        self.dropout = Dropout(dropout)
        for table in (self.source_embedding, self.target_embedding):
            nn.init.normal_(table.weight, std=spec.d_model**-0.5)

    def start(self, source: Tensor, source_mask: Tensor) -> State:  # each [batch, source]
        """Encodes the source."""
        raise NotImplementedError

    def decode(self, target: Tensor, state: State) -> Tensor:
        """[batch, new] -> [batch, new, any]. The tokens follow those that the state has seen."""
        raise NotImplementedError

    def project(self, states: Tensor) -> Tensor:  # [..., any] -> [..., vocabulary]
        return nn.functional.linear(self.dropout(states), self.output.weight, self.output_bias)

    def auxiliary_loss(self, state: State, target_mask: Tensor) -> Tensor:  # [batch, new] -> []
        """What training adds for each of the tokens that were just decoded."""
        return self.output_bias.new_zeros(())

    def embed(self, table: nn.Embedding, ids: Tensor) -> Tensor:  # [...] -> [..., d_model]
        return self.dropout(table(ids) * self.spec.d_model**0.5)


def stacked_lstm(inputs: int, width: int, layers: int, dropout: float) -> nn.LSTM:
    lstm = nn.LSTM(inputs, width, layers, batch_first=True, dropout=dropout if layers > 1 else 0.0)
    for name, parameter in lstm.named_parameters():
        if name.startswith("bias_ih"):  # The forget gates start open, so that memory lasts.
            nn.init.ones_(parameter[width : 2 * width])
    return lstm


def lstms(stack: nn.ModuleList) -> list[nn.LSTM]:
    return [layer for layer in stack if isinstance(layer, nn.LSTM)]


def backwards(x: Tensor, mask: Tensor) -> Tensor:
    """[batch, length, any], with each row's tokens in reverse and its padding still last."""
    at = (mask.sum(1, keepdim=True) - 1 - torch.arange(x.shape[1], device=x.device)).clamp(min=0)
    return x.gather(1, at[..., None].expand_as(x))


def recur(rnn: nn.RNNBase, x: Any, first: tuple[Tensor, Tensor] | None = None) -> Any:
    """Calls `rnn` on a tensor or a packed sequence, and never in float16.

    PyTorch's autocast wrapper for cuDNN's RNNs always casts to float16. Its small gradients
    underflow, since training in bfloat16 does not scale the loss. So we keep the weights' type.
    """
    weight = next(rnn.parameters())
    if weight.device.type not in FLOAT16_DEVICES:
        return rnn(x, first)
    with torch.autocast(weight.device.type, enabled=False):
        return rnn(x.to(weight.dtype), first and tuple(part.to(weight.dtype) for part in first))


def read(rnn: nn.RNNBase, x: Tensor, mask: Tensor) -> tuple[Tensor, list[Tensor]]:
    """[batch, length, any] -> the top layer's states, [batch, length, width], and each part of
    the state after a row's last token, [batch, layers, width]."""
    packed = pack_padded_sequence(x, mask.sum(1).cpu(), batch_first=True, enforce_sorted=False)
    states, last = recur(rnn, packed)
    parts = last if isinstance(last, tuple) else (last,)
    states, _ = pad_packed_sequence(states, batch_first=True, total_length=x.shape[1])
    return states, [part.transpose(0, 1) for part in parts]
