"""Wu et al. 2016, "Google's Neural Machine Translation System". Numbers in brackets are its
sections. Its length normalisation and coverage penalty are in search, and its refinement by
expected reward is in training/reward.py.

Residual connections let LSTMs be stacked deep. Only the encoder's bottom layer reads both ways, and
only the decoder's bottom layer attends, so that the layers can work side by side on several GPUs.
"""

import torch
from torch import Tensor, nn

from dragoman.nn.forerunners.attending import AttendingLstm, blank_memories, resume_lstm
from dragoman.nn.forerunners.base import Forerunner, State, backwards, lstms, recur, stacked_lstm
from dragoman.spec import TransformerSpec


class Gnmt(Forerunner):
    bottom_layer = AttendingLstm

    def __init__(self, spec: TransformerSpec, dropout: float = 0.0) -> None:
        m, n = spec.d_model, spec.d_ff
        top = n if spec.encoder_layers > 1 else 2 * n
        super().__init__(spec, dropout, n + top)
        self.both_ways = nn.ModuleList(stacked_lstm(m, n, 1, 0) for _ in range(2))
        self.encoder = nn.ModuleList(
            stacked_lstm(n if i else 2 * n, n, 1, 0) for i in range(spec.encoder_layers - 1)
        )
        self.bottom = self.bottom_layer(m, top, n)
        self.decoder = nn.ModuleList(
            stacked_lstm(n + top, n, 1, 0) for _ in range(spec.decoder_layers - 1)
        )

    def start(self, source: Tensor, source_mask: Tensor) -> State:  # each [batch, source]
        x, (forward, backward) = self.embed(self.source_embedding, source), lstms(self.both_ways)
        state = State.first([], source_mask, blank_memories(x, self.spec))
        from_the_end = backwards(recur(backward, backwards(x, source_mask))[0], source_mask)
        x = torch.cat([recur(forward, x)[0], from_the_end], -1)  # (3.2)
        x = self.after_layer("encoder", 1, x, state)
        for i, lstm in enumerate(lstms(self.encoder)):
            h = recur(lstm, self.dropout(x))[0]
            x = x + h if i else h  # (3.1)
            x = self.after_layer("encoder", i + 2, x, state)
        attended = torch.zeros_like(x[..., :1], dtype=torch.float32)
        state.source = [x, self.bottom.keys(x), attended]
        return state

    def decode(self, target: Tensor, state: State) -> Tensor:  # [batch, new] -> [..., any]
        x, contexts, memory = self.bottom(self.embed(self.target_embedding, target), state)
        x, carried = self.after_layer("decoder", 1, x, state), [memory]
        for i, lstm in enumerate(lstms(self.decoder), 1):
            inputs = torch.cat([self.dropout(x), contexts], -1)
            h, memory = resume_lstm(lstm, inputs, state.carried[i])
            x = self.after_layer("decoder", i + 1, x + h, state)
            carried.append(memory)
        values, keys, attended = state.source
        state.source = [values, keys, attended + state.alignments[0].sum(1)[..., None]]
        state.carried = carried
        return torch.cat([x, contexts], -1)

    def after_layer(self, stack: str, number: int, x: Tensor, state: State) -> Tensor:
        """[batch, length, any], and back. Layers count from 1. A mixture of experts goes here."""
        return x

    def coverage(self, state: State) -> Tensor:  # -> [batch]
        """The sum over the source of log min(the attention that it has had, 1) (equation 14)."""
        attended = state.source[2][..., 0].float().clamp(1e-10, 1)
        return (attended.log() * state.source_mask).sum(1)
