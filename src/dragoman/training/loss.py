"""The training loss."""

from typing import Any

import torch
from torch import Tensor, nn

from dragoman.backends.torch import Network
from dragoman.nn.forerunners.base import Forerunner

_LOGITS_AT_ONCE = 1 << 17  # On a CPU, this many stay in the cache between passes.


class Objective(nn.Module):
    """The summed cross-entropy of a batch, with label smoothing (section 5.4 of the paper).

    With `consistency` it is R-Drop (Liang et al. 2021): each pair goes through the model twice,
    under different dropout, and the two predictions are drawn together.
    """

    def __init__(self, model: Network, smoothing: float, consistency: float = 0.0) -> None:
        super().__init__()
        self.model = model
        self.smoothing = smoothing
        self.consistency = consistency

    def forward(
        self,
        source: Tensor,  # [batch, source]
        source_mask: Tensor,  # [batch, source]
        target: Tensor,  # [batch, 1 + target]: the start token first
        target_mask: Tensor,  # [batch, 1 + target]
    ) -> Tensor:
        model, real, copies = self.model, target_mask[:, 1:], 2 if self.consistency else 1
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
) -> Tensor:
    """Summed over the tokens, as the mean of the copies. Two copies add `consistency` / 4 times the
    KL divergences of each from the other, which makes `consistency` R-Drop's alpha.

    Its twins are torch's cross_entropy and kl_div, which make many more passes over the logits,
    the largest tensor of a step.
    """
    loss: Tensor = _CrossEntropy.apply(logits, labels, smoothing, consistency)  # type: ignore[no-untyped-call]
    return loss


class _CrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, logits: Tensor, labels: Tensor, smoothing: float, consistency: float
    ) -> Tensor:
        copies, tokens, size = logits.shape
        rows = max(1, _LOGITS_AT_ONCE // size) if logits.is_cpu else tokens
        context.gradient, total = torch.empty_like(logits), logits.new_zeros((), dtype=torch.float)
        for part in (slice(at, at + rows) for at in range(0, tokens, rows)):
            loss, context.gradient[:, part] = _with_gradient(
                logits[:, part].float(), labels[part], smoothing, consistency
            )
            total += loss
        return total / copies

    @staticmethod
    def backward(context: Any, *upstream: Tensor) -> tuple[Tensor, None, None, None]:
        gradient = context.gradient
        del context.gradient
        return gradient.mul_(upstream[0] / len(gradient)), None, None, None


def _with_gradient(
    z: Tensor,  # [copies, tokens, vocabulary]
    labels: Tensor,  # [tokens]
    smoothing: float,
    consistency: float,
) -> tuple[Tensor, Tensor]:  # The sum over the copies, and its gradient by z.
    p, at = z.softmax(-1), labels[None, :, None].expand(len(z), -1, 1)
    # The best id's probability cannot underflow, so it gives the normaliser exactly.
    log_sums = z.amax(-1) - p.amax(-1).log()
    loss = (log_sums - (1 - smoothing) * z.gather(-1, at)[..., 0] - smoothing * z.mean(-1)).sum()
    if consistency:
        # KL(p0, p1) + KL(p1, p0) is the sum of (p0 - p1)(z0 - z1), since the normalisers cancel.
        weight, apart = consistency / 2, p[0] - p[1]
        weighted = p * (z[0] - z[1])
        means = weighted.sum(-1, keepdim=True)
        loss += weight * (means[0] - means[1]).sum()
        weighted.addcmul_(p, means, value=-1).add_(apart)
        p[0].add_(weighted[0], alpha=weight)
        p[1].sub_(weighted[1], alpha=weight)
    p.scatter_add_(-1, at, p.new_full(at.shape, smoothing - 1))
    return loss, p.sub_(smoothing / z.shape[-1])
