"""Bahdanau, Cho and Bengio 2015, "Neural Machine Translation by Jointly Learning to Align and
Translate". The names are those of its appendix A.

A bidirectional GRU annotates each source word. Before each step the decoder scores the
annotations with a small feed-forward net, and reads their weighted sum.
"""

import torch
from torch import Tensor, nn

from dragoman.nn.forerunners.base import Forerunner, State, read
from dragoman.spec import TransformerSpec


class AdditiveAttentionRnn(Forerunner):
    def __init__(self, spec: TransformerSpec, dropout: float = 0.0) -> None:
        m, n = spec.d_model, spec.d_ff
        super().__init__(spec, dropout, m)
        self.encoder = nn.GRU(m, n, spec.encoder_layers, batch_first=True, bidirectional=True)
        self.w_s = nn.Linear(n, n)
        self.w_a = nn.Linear(n, m, bias=False)
        self.u_a = nn.Linear(2 * n, m)
        self.v_a = nn.Parameter(torch.randn(m) * m**-0.5)
        self.decoder = nn.GRUCell(m + 2 * n, n)
        self.maxout = nn.Linear(n + m + 2 * n, 2 * m)

    def start(self, source: Tensor, source_mask: Tensor) -> State:  # each [batch, source]
        h, [last] = read(self.encoder, self.embed(self.source_embedding, source), source_mask)
        s = self.w_s(last[:, -1]).tanh()  # From the backward pass, at the first word.
        return State.first([h, self.u_a(h)], source_mask, [s])

    def decode(self, target: Tensor, state: State) -> Tensor:  # [batch, new] -> [..., d_model]
        (h, u_a_h), [s] = state.source, state.carried
        seen, alphas = [], []
        for y in self.embed(self.target_embedding, target).unbind(1):
            e = (self.w_a(s)[:, None] + u_a_h).tanh() @ self.v_a
            alphas.append(alpha := state.attend(e[:, None]))
            c = (alpha @ h)[:, 0]
            s = self.decoder(torch.cat([y, c], -1), s)
            seen.append(torch.cat([s, y, c], -1))
        state.carried, state.alignments = [s], [torch.cat(alphas, 1)]
        return torch.maximum(*self.maxout(torch.stack(seen, 1)).chunk(2, -1))
