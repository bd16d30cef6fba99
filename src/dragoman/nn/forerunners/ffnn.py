"""A feed-forward net: one word in, and one word out. It knows no context and no word order."""

import torch
from torch import Tensor, nn

from dragoman.nn.forerunners.base import Forerunner, State
from dragoman.spec import TransformerSpec


class WordByWord(Forerunner):
    def __init__(self, spec: TransformerSpec, dropout: float = 0.0) -> None:
        super().__init__(spec, dropout, spec.d_ff)
        self.target_embedding.requires_grad_(False)  # What it has written never matters.
        self.hidden = nn.Linear(spec.d_model, spec.d_ff)

    def start(self, source: Tensor, source_mask: Tensor) -> State:  # each [batch, source]
        hidden = self.hidden(self.embed(self.source_embedding, source)).tanh()
        return State.first([hidden], source_mask, [])

    def decode(self, target: Tensor, state: State) -> Tensor:  # [batch, new] -> [..., d_ff]
        """The nth word out comes from the nth word in, and the end token from the end token."""
        [hidden] = state.source
        at = state.lengths[:, None] + torch.arange(target.shape[1], device=target.device)
        at = at.minimum(state.source_mask.sum(1, keepdim=True) - 1)
        state.lengths = state.lengths + target.shape[1]
        return hidden.gather(1, at[..., None].expand(-1, -1, hidden.shape[2]))
