"""The training loss."""

from typing import Any

import torch
from torch import Tensor, nn

from dragoman.backends.torch import Network


class Objective(nn.Module):
    """The summed cross-entropy of a batch, with label smoothing (section 5.4 of the paper)."""

    def __init__(self, model: Network, smoothing: float) -> None:
        super().__init__()
        self.model = model
        self.smoothing = smoothing

    def forward(
        self,
        source: Tensor,  # [batch, source]
        source_mask: Tensor,  # [batch, source]
        target: Tensor,  # [batch, 1 + target]: the start token first
        target_mask: Tensor,  # [batch, 1 + target]
    ) -> Tensor:
        model, real = self.model, target_mask[:, 1:]
        cache: Any = model.start(source, source_mask)
        logits = model.project(model.decode(target[:, :-1], cache)[real])
        return smoothed_cross_entropy(logits.float(), target[:, 1:][real], self.smoothing)


def smoothed_cross_entropy(logits: Tensor, labels: Tensor, smoothing: float) -> Tensor:
    """[tokens, vocabulary], [tokens] -> the sum. Its twin is torch's cross_entropy, which makes
    several more passes over the logits, the largest tensor of a step."""
    loss: Tensor = _CrossEntropy.apply(logits, labels, smoothing)  # type: ignore[no-untyped-call]
    return loss


class _CrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, logits: Tensor, labels: Tensor, smoothing: float) -> Tensor:
        probabilities = logits.softmax(-1)
        # The best id's probability cannot underflow, so it gives the normaliser exactly.
        log_sums = logits.amax(-1) - probabilities.amax(-1).log()
        chosen = logits.gather(-1, labels[:, None])[:, 0]
        context.kept = probabilities, labels, smoothing
        return (log_sums - (1 - smoothing) * chosen - smoothing * logits.mean(-1)).sum()

    @staticmethod
    def backward(context: Any, *upstream: Tensor) -> tuple[Tensor, None, None]:
        gradient, labels, smoothing = context.kept
        del context.kept
        gradient[torch.arange(len(labels), device=labels.device), labels] -= 1 - smoothing
        return gradient.sub_(smoothing / gradient.shape[-1]).mul_(upstream[0]), None, None
