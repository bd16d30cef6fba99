"""Low-rank adaptation (Hu et al. 2021): W stays as it is, and a product of two thin matrices is
learnt beside it."""

import torch
from torch import Tensor, nn


class LowRank(nn.Module):
    """x (W + up down)^T + b. `up` starts at zero, so the model starts as it was."""

    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Parameter(torch.randn(rank, frozen.in_features) / frozen.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(frozen.out_features, rank))

    def forward(self, x: Tensor) -> Tensor:  # [..., inputs] -> [..., outputs]
        return self.frozen(x) + x @ self.down.T @ self.up.T


def add_adapters(model: nn.Module, rank: int, dtype: torch.dtype) -> None:
    """Freezes the model, and adapts each matrix of its layers. Those are then held in `dtype`."""
    model.requires_grad_(False)
    for name, module in list(model.named_modules()):
        if isinstance(module, nn.Linear) and "layers." in name:
            model.set_submodule(name, LowRank(module.to(dtype), rank))
