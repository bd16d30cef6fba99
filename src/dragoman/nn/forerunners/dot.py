"""Luong, Pham and Manning 2015, "Effective Approaches to Attention-based Neural Machine
Translation": global attention with the dot score, and input feeding.

It is rnn.py with one addition. After each step, the decoder's top state is compared with each of
the encoder's, and what it reads is fed into the next step too.
"""

import torch
from torch import Tensor, nn

from dragoman.nn.forerunners.base import Forerunner, State, backwards, read, stacked_lstm
from dragoman.spec import TransformerSpec


class DotAttentionRnn(Forerunner):
    def __init__(self, spec: TransformerSpec, dropout: float = 0.0) -> None:
        n = spec.d_ff
        super().__init__(spec, dropout, n)
        self.encoder = stacked_lstm(spec.d_model, n, spec.encoder_layers, dropout)
        inputs = [spec.d_model + n] + [n] * (spec.decoder_layers - 1)
        self.decoder = nn.ModuleList(nn.LSTMCell(width, n) for width in inputs)
        self.w_c = nn.Linear(2 * n, n, bias=False)

    def start(self, source: Tensor, source_mask: Tensor) -> State:  # each [batch, source]
        x = backwards(self.embed(self.source_embedding, source), source_mask)
        h_s, (h, c) = read(self.encoder, x, source_mask)
        carried = [torch.zeros_like(h[:, 0]), *h.unbind(1), *c.unbind(1)]
        return State.first([backwards(h_s, source_mask)], source_mask, carried)

    def decode(self, target: Tensor, state: State) -> Tensor:  # [batch, new] -> [..., d_ff]
        [h_s], (attentional, *rest) = state.source, state.carried
        h, c = rest[: len(self.decoder)], rest[len(self.decoder) :]
        states, alignments = [], []
        for y in self.embed(self.target_embedding, target).unbind(1):
            x = torch.cat([y, attentional], -1)  # Input feeding (section 3.3).
            for i, cell in enumerate(self.decoder):
                h[i], c[i] = cell(self.dropout(x) if i else x, (h[i], c[i]))
                x = h[i]
            alignments.append(a_t := state.attend(x[:, None] @ h_s.mT))  # Equation 7.
            attentional = self.w_c(torch.cat([(a_t @ h_s)[:, 0], x], -1)).tanh()  # Equation 5.
            states.append(attentional)
        state.carried, state.alignments = [attentional, *h, *c], [torch.cat(alignments, 1)]
        return torch.stack(states, 1)
