"""The training loss."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from dragoman.backends.torch import Network, padded
from dragoman.boundary import TokenPair
from dragoman.nn.forerunners.base import Forerunner

_LOGITS_AT_ONCE = 1 << 17  # On a CPU, this many stay in the cache between passes.


class Objective(nn.Module):
    """The summed cross-entropy of a batch, with label smoothing (section 5.4 of the paper).

    With `consistency` it is R-Drop (Liang et al. 2021): each pair goes through the model twice,
    under different dropout, and the two predictions are drawn together.
    """

    def __init__(
        self, model: Network, start_id: int, smoothing: float, consistency: float = 0.0
    ) -> None:
        super().__init__()
        self.model = model
        self.start_id = start_id
        self.smoothing = smoothing
        self.consistency = consistency
        self.copies = 2 if consistency else 1
        """How often each pair goes through the model in one pass."""

    def inputs(self, pairs: Sequence[TokenPair], device: torch.device) -> tuple[Tensor, ...]:
        source = padded([pair.source for pair in pairs], device)
        return *source, *padded([[self.start_id, *pair.target] for pair in pairs], device)

    def with_padding(self, source: Tensor, target: Tensor) -> Tensor:
        """The same loss from ids that are padded with -1. All its shapes follow from those of the
        arguments, as a CUDA graph needs, so the padding is computed too and then weighs nothing."""
        model, labels, copies = self.model, target[:, 1:].flatten(), self.copies
        source, target = source.repeat(copies, 1), target[:, :-1].repeat(copies, 1)
        cache: Any = model.start(source.clamp(min=0), source >= 0)
        logits = model.project(model.decode(target.clamp(min=0), cache))
        logits = logits.reshape(copies, len(labels), -1)
        return smoothed_cross_entropy(logits, labels, self.smoothing, self.consistency, True)

    def forward(
        self,
        source: Tensor,  # [batch, source]
        source_mask: Tensor,  # [batch, source]
        target: Tensor,  # [batch, 1 + target]: the start token first
        target_mask: Tensor,  # [batch, 1 + target]
    ) -> Tensor:
        model, real, copies = self.model, target_mask[:, 1:], self.copies
        # Finding the real tokens waits for the GPU, so it is done while that is still idle.
        rows, positions = real.repeat(copies, 1).nonzero(as_tuple=True)
        labels = target[:, 1:][real]
        cache: Any = model.start(source.repeat(copies, 1), source_mask.repeat(copies, 1))
        states = model.decode(target[:, :-1].repeat(copies, 1), cache)
        states = states.flatten(0, 1).index_select(0, rows * real.shape[1] + positions)
        logits = model.project(states).unflatten(0, (copies, -1))
        loss = smoothed_cross_entropy(logits, labels, self.smoothing, self.consistency)
        if isinstance(model, Forerunner):
            loss = loss + len(labels) * model.auxiliary_loss(cache, real.repeat(copies, 1))
        return loss


def smoothed_cross_entropy(
    logits: Tensor,  # [copies, tokens, vocabulary]
    labels: Tensor,  # [tokens]
    smoothing: float,
    consistency: float = 0.0,
    has_padding: bool = False,
) -> Tensor:
    """Summed over the tokens, as the mean of the copies. Two copies add `consistency` / 4 times the
    KL divergences of each from the other, which makes `consistency` R-Drop's alpha. With
    `has_padding`, the tokens whose label is -1 are left out.

    Its twins are torch's cross_entropy and kl_div, which make many more passes over the logits,
    the largest tensor of a step.
    """
    loss: Tensor = _CrossEntropy.apply(logits, labels, smoothing, consistency, has_padding)  # type: ignore[no-untyped-call]
    return loss


class _CrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        logits: Tensor,
        labels: Tensor,
        smoothing: float,
        consistency: float,
        has_padding: bool,
    ) -> Tensor:
        copies, tokens, size = logits.shape
        rows = max(1, _LOGITS_AT_ONCE // size) if logits.is_cpu else tokens
        context.gradient, total = torch.empty_like(logits), logits.new_zeros((), dtype=torch.float)
        for part in (slice(at, at + rows) for at in range(0, tokens, rows)):
            losses, gradient = _with_gradient(
                logits[:, part].float(), labels[part].clamp(min=0), smoothing, consistency
            )
            if has_padding:
                is_real = labels[part] >= 0
                losses, gradient = losses * is_real, gradient.mul_(is_real[:, None])
            context.gradient[:, part] = gradient
            total += losses.sum()
        return total / copies

    @staticmethod
    def backward(context: Any, *upstream: Tensor) -> tuple[Tensor, None, None, None, None]:
        gradient = context.gradient
        del context.gradient
        return gradient.mul_(upstream[0] / len(gradient)), None, None, None, None


def _with_gradient(
    z: Tensor,  # [copies, tokens, vocabulary]
    labels: Tensor,  # [tokens]
    smoothing: float,
    consistency: float,
) -> tuple[Tensor, Tensor]:  # Each token's loss, summed over the copies, and its gradient by z.
    p, at = z.softmax(-1), labels[None, :, None].expand(len(z), -1, 1)
    # The best id's probability cannot underflow, so it gives the normaliser exactly.
    log_sums = z.amax(-1) - p.amax(-1).log()
    loss = (log_sums - (1 - smoothing) * z.gather(-1, at)[..., 0] - smoothing * z.mean(-1)).sum(0)
    if consistency:
        # KL(p0, p1) + KL(p1, p0) is the sum of (p0 - p1)(z0 - z1), since the normalisers cancel.
        weight, apart = consistency / 2, p[0] - p[1]
        weighted = p * (z[0] - z[1])
        means = weighted.sum(-1, keepdim=True)
        loss += weight * (means[0] - means[1])[:, 0]
        weighted.addcmul_(p, means, value=-1).add_(apart)
        p[0].add_(weighted[0], alpha=weight)
        p[1].sub_(weighted[1], alpha=weight)
    p.scatter_add_(-1, at, p.new_full(at.shape, smoothing - 1))
    return loss, p.sub_(smoothing / z.shape[-1])
