"""The simpler simple recurrent unit (Kim et al. 2019, "From Research to Production and Back").

Firefox's models have it in place of the decoder's self-attention. All that it keeps of the earlier
tokens is one vector, so a step costs the same at any length.
"""

import torch
from torch import Tensor, nn

from dragoman.spec import TransformerSpec


class SSRU(nn.Module):
    """f_t = sigmoid(x_t W_f + b_f), c_t = f_t c_(t-1) + (1 - f_t) x_t W, and it gives relu(c_t)."""

    def __init__(self, spec: TransformerSpec) -> None:
        super().__init__()
        self.w = nn.Linear(spec.d_model, spec.d_model, bias=False)
        self.w_f = nn.Linear(spec.d_model, spec.d_model, spec.bias)

    def forward(
        self,
        x: Tensor,  # [batch, new, d_model]
        cell: Tensor,  # [batch, d_model]: c before the first new token
    ) -> tuple[Tensor, Tensor]:  # [batch, new, d_model], and the last c
        # No product depends on the cell, so only the cheap part goes token by token. The cell sums
        # over the whole sentence, and so stays in float32.
        forget = self.w_f(x).float().sigmoid()
        news = (1 - forget) * self.w(x)
        cells = [
            cell := torch.addcmul(new, f, cell)
            for f, new in zip(forget.unbind(1), news.unbind(1), strict=True)
        ]
        return torch.stack(cells, 1).relu().to(x.dtype), cell
