"""Low-rank adaptation (Hu et al. 2021): W stays as it is, and a product of two thin matrices is
learnt beside it."""

from collections.abc import Mapping
from statistics import median

import torch
from torch import Tensor, nn


class LowRank(nn.Module):
    """x (W + scale up down)^T + b. `up` starts at zero, so the model starts as it was."""

    def __init__(self, frozen: nn.Linear, rank: int, scale: float = 1.0) -> None:
        super().__init__()
        self.frozen, self.scale = frozen, scale
        self.down = nn.Parameter(torch.randn(rank, frozen.in_features) / frozen.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(frozen.out_features, rank))

    def forward(self, x: Tensor) -> Tensor:  # [..., inputs] -> [..., outputs]
        return self.frozen(x) + self.scale * (x @ self.down.T) @ self.up.T


def add_adapters(
    model: nn.Module, rank: int, dtype: torch.dtype, scales: Mapping[str, float] | None = None
) -> None:
    """Freezes the model, and adapts each matrix of its layers. Those are then held in `dtype`."""
    model.requires_grad_(False)
    for name, matrix in _matrices(model).items():
        model.set_submodule(name, LowRank(matrix.to(dtype), rank, scales[name] if scales else 1.0))


def relative_sizes(model: nn.Module) -> dict[str, float]:
    """Each matrix's spread, over that of the median one. As scales, they make all matrices change
    at the same relative pace. T5's differ fiftyfold, and no one rate suits them all."""
    spreads = {name: float(each.weight.detach().std()) for name, each in _matrices(model).items()}
    usual = median(spreads.values())
    return {name: spread / usual if spread and usual else 1.0 for name, spread in spreads.items()}


def _matrices(model: nn.Module) -> dict[str, nn.Linear]:
    named = model.named_modules()
    return {name: each for name, each in named if isinstance(each, nn.Linear) and "layers." in name}
