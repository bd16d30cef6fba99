"""Muon: momentum, with each matrix's update made orthogonal (Jordan et al. 2024).

torch.optim.Muon is its twin. That one orthogonalises a matrix at a time, and in bfloat16, which
a processor without it emulates very slowly.
"""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.95
_ITERATIONS = 4


def orthogonalise(x: Tensor) -> Tensor:
    """[matrices, rows, columns], rows <= columns. Newton-Schulz iterations bring the singular
    values near 1."""
    # A deep layer's first gradients are so small that their fourth powers would underflow.
    x = x / x.abs().amax(dim=(1, 2), keepdim=True).clamp(min=1e-30)
    gram = x @ x.mT
    # This bounds the largest singular value more tightly than x's own norm, and saves an iteration.
    bound = gram.float().norm(dim=(1, 2), keepdim=True).clamp(min=1e-30).to(x.dtype)
    x, gram = x * bound.rsqrt(), gram / bound
    for i in range(_ITERATIONS):
        gram = x @ x.mT if i else gram
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        x = torch.baddbmm(x, polynomial, x, beta=3.4445)
    return x


class Muon(torch.optim.Optimizer):
    """Updates are scaled to AdamW's size, so that one learning rate serves both."""

    def __init__(self, matrices: Iterable[Tensor], weight_decay: float, dtype: torch.dtype) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})
        self._dtype = dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        [group] = self.param_groups
        alike: dict[torch.Size, list[tuple[Tensor, Tensor]]] = defaultdict(list)
        for matrix in group["params"]:
            if not (state := self.state[matrix]):
                state["momentum"] = torch.zeros_like(matrix)
            momentum = state["momentum"].lerp_(matrix.grad, 1 - _MOMENTUM)
            update = matrix.grad.lerp(momentum, _MOMENTUM)
            if matrix.shape[0] > matrix.shape[1]:
                matrix, update = matrix.T, update.T
            alike[matrix.shape].append((matrix, update))
        for shape, members in alike.items():
            updates = orthogonalise(torch.stack([u for _, u in members]).to(self._dtype))
            for (matrix, _), update in zip(members, updates, strict=True):
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                if isinstance(rate := group["lr"], Tensor):  # A CUDA graph reads it anew each time.
                    matrix.addcmul_(update, rate, value=-0.2 * shape[1] ** 0.5)
                else:
                    matrix.add_(update, alpha=-rate * 0.2 * shape[1] ** 0.5)
