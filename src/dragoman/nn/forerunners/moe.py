"""Shazeer et al. 2017, "Outrageously Large Neural Networks: The Sparsely-Gated Mixture-of-Experts
Layer". Numbers in brackets are its sections and appendices.

It is a shallow GNMT with one more layer before the top of each stack (E). That layer holds many
feed-forward nets and runs few of them on each token, so parameters grow and the work does not.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from dragoman.nn.forerunners.attending import AttendingLstm
from dragoman.nn.forerunners.base import Routing, State
from dragoman.nn.forerunners.gnmt import Gnmt
from dragoman.spec import TransformerSpec

CHOSEN = 2
"""k: the experts that each token goes to."""
_BALANCE = 0.01  # w_importance and w_load (E).


class SparseMixture(nn.Module):
    """y = the sum of G(x)_i E_i(x), where all but k of the gates G(x) are zero (2)."""

    def __init__(self, width: int, experts: int) -> None:
        super().__init__()
        self.experts = nn.ModuleList(
            nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
            for _ in range(experts)
        )
        # With zero weights the noise alone chooses, so all experts start with the same load (A).
        self.w_g = nn.Parameter(torch.zeros(width, experts))
        self.w_noise = nn.Parameter(torch.zeros(width, experts))

    def forward(self, x: Tensor) -> tuple[Tensor, Routing]:  # [batch, length, width], and back
        routing = self.route(x)
        tokens, gates = x.flatten(0, 1), routing.gates.flatten(0, 1)
        y = torch.zeros_like(tokens, dtype=gates.dtype)
        for expert, gate in zip(self.experts, gates.unbind(1), strict=True):
            [its] = gate.nonzero(as_tuple=True)
            y.index_add_(0, its, gate[its, None] * expert(tokens[its]))
        return y.view_as(x).to(x.dtype), routing

    def route(self, x: Tensor) -> Routing:  # [batch, length, width]
        """Noisy top-k gating (2.1)."""
        clean = (x @ self.w_g).float()
        spread = softplus((x @ self.w_noise).float()) + 1e-2
        noisy = clean + torch.randn_like(clean) * spread if self.training else clean
        best, ids = noisy.topk(CHOSEN + 1)
        gates = torch.zeros_like(clean).scatter(-1, ids[..., :-1], best[..., :-1].softmax(-1))
        # The chance that an expert is chosen if its own noise alone is drawn again (A).
        to_beat = torch.where(gates > 0, best[..., -1:], best[..., -2:-1])
        return Routing(gates, torch.special.ndtr((clean - to_beat) / spread))


class _FactoredAttention(AttendingLstm):
    """A(x, y) = the sum of V_d tanh(xU)_d tanh(yW)_d, which takes one matrix product (G)."""

    def keys(self, values: Tensor) -> Tensor:  # [batch, source, source width] -> [..., width]
        return self.u(values).tanh() * self.v

    def scores(self, h: Tensor, keys: Tensor) -> Tensor:  # [batch, width], keys -> [batch, source]
        return (keys @ self.w(h).tanh()[..., None])[..., 0]


class MixtureOfExperts(Gnmt):
    bottom_layer = _FactoredAttention

    def __init__(self, spec: TransformerSpec, dropout: float = 0.0) -> None:
        super().__init__(spec, dropout)
        layers = {"encoder": spec.encoder_layers, "decoder": spec.decoder_layers}
        self._mixture_after = {stack: max(1, count - 1) for stack, count in layers.items()}
        both_ways = 2 if self._mixture_after["encoder"] == 1 else 1
        self.mixtures = nn.ModuleDict(
            {
                "encoder": SparseMixture(both_ways * spec.d_ff, spec.experts),
                "decoder": SparseMixture(spec.d_ff, spec.experts),
            }
        )
        nn.init.normal_(self.bottom.v)  # Its two factors are small, and would leave scores flat.

    def after_layer(self, stack: str, number: int, x: Tensor, state: State) -> Tensor:
        if number != self._mixture_after[stack]:
            return x
        y, state.routings[stack] = self.mixtures[stack](x)
        return x + self.dropout(y)

    def auxiliary_loss(self, state: State, target_mask: Tensor) -> Tensor:  # [batch, new] -> []
        """Left alone, the gates would favour a few experts, which then learn faster still. This
        loss grows when the experts differ in their summed gates (4), or in their loads (A)."""
        masks = {"encoder": state.source_mask, "decoder": target_mask}
        totals = [x[masks[s]].sum(0) for s, routing in state.routings.items() for x in routing]
        return _BALANCE * torch.stack([x.var(correction=0) / x.mean() ** 2 for x in totals]).sum()
