"""Zhou et al. 2016, "Deep Recurrent Models with Fast-Forward Connections for Neural Machine
Translation": its Deep-Att. Numbers in brackets are its sections. Its peepholes are left out.

An LSTM layer first maps its input linearly to f, and then recurs. A fast-forward connection hands
f to the next layer too. That path has no nonlinearity and no recurrence, so gradients reach the
bottom of a deep stack.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from dragoman.nn.forerunners.attending import AttendingLstm, blank_memories, resume_lstm
from dragoman.nn.forerunners.base import Forerunner, State, backwards, lstms, recur, stacked_lstm
from dragoman.spec import TransformerSpec

# Nothing bounds f, and it grows from layer to layer until the gates saturate. The paper gives its
# matrices a far lower learning rate than the recurrent ones. This factor has a like effect.
_GAIN = 0.25


class DeepAtt(Forerunner):
    def __init__(self, spec: TransformerSpec, dropout: float = 0.0) -> None:
        m, n = spec.d_model, spec.d_ff
        super().__init__(spec, dropout, n)
        inputs = [m] + [3 * n] * (spec.encoder_layers - 1)
        self.columns = nn.ModuleList(
            nn.ModuleList(stacked_lstm(width, n, 1, 0) for width in inputs) for _ in range(2)
        )
        self.w_p = nn.Linear(10 * n, 10 * n // 4, bias=False)  # The interface (3.2).
        self.bottom = AttendingLstm(m, 10 * n // 4, n)
        self.decoder = nn.ModuleList(
            stacked_lstm(3 * n, n, 1, 0) for _ in range(spec.decoder_layers - 1)
        )

    def start(self, source: Tensor, source_mask: Tensor) -> State:  # each [batch, source]
        words = self.embed(self.source_embedding, source)
        e = [self._column(first, words, source_mask) for first in (0, 1)]
        values = self.w_p(torch.cat(e, -1))
        keys = self.bottom.keys(values)
        return State.first([values, keys], source_mask, blank_memories(words, self.spec))

    def _column(self, first: int, x: Tensor, mask: Tensor) -> Tensor:
        """[batch, source, d_model] -> the top's h and f, [batch, source, 5 d_ff].

        Each layer reads the other way from the one below, and the two columns start opposed (3.2).
        """
        layers = list(self.columns[first].children())
        for k, lstm in enumerate(layers):
            assert isinstance(lstm, nn.LSTM)
            if (first + k) % 2:
                h = backwards(recur(lstm, backwards(x, mask))[0], mask)
            else:
                h = recur(lstm, x)[0]
            x = self._fast_forward(lstm.get_parameter("weight_ih_l0"), x, h, lstm is layers[-1])
        return x

    def decode(self, target: Tensor, state: State) -> Tensor:  # [batch, new] -> [..., d_ff]
        y = self.embed(self.target_embedding, target)
        h, contexts, memory = self.bottom(y, state)
        x, w_f, carried = torch.cat([y, contexts], -1), self.bottom.cell.weight_ih, [memory]
        for lstm, memory in zip(lstms(self.decoder), state.carried[1:], strict=True):
            x, w_f = self._fast_forward(w_f, x, h), lstm.get_parameter("weight_ih_l0")
            h, after = resume_lstm(lstm, x, memory)
            carried.append(after)
        state.carried = carried
        return h

    def _fast_forward(self, w_f: Tensor, x: Tensor, h: Tensor, whole: bool = False) -> Tensor:
        """[Half(f), Dr(h)] for a layer with input x and output h (3.1). PyTorch's LSTM does not
        return its f, so that is computed again."""
        f = linear(x, w_f if whole else w_f[: len(w_f) // 2])
        return torch.cat([_GAIN * f, self.dropout(h)], -1)
