"""Refinement by expected reward (Wu et al. 2016, section 5).

Likelihood only ever sees the reference. Here the model draws translations of its own, and learns
towards those that score better than its others.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from dragoman.backends.torch import Network
from dragoman.training.loss import Objective
from dragoman.training.recipe import Recipe

_ORDER = 4


def gleu(output: Sequence[int], reference: Sequence[int]) -> float:
    """The lesser of precision and recall, over all n-grams of 1 to 4 tokens. Unlike BLEU, it means
    something for one sentence."""
    ours, theirs = _ngrams(output), _ngrams(reference)
    return (ours & theirs).total() / max(ours.total(), theirs.total(), 1)


def _ngrams(ids: Sequence[int]) -> Counter[tuple[int, ...]]:
    sizes = range(1, _ORDER + 1)
    return Counter(tuple(ids[at : at + n]) for n in sizes for at in range(len(ids) - n + 1))


class RewardObjective(nn.Module):
    """Minus the expected GLEU, plus a little of the usual loss, which keeps training steady
    (equation 9). It is summed over the batch."""

    def __init__(self, model: Network, recipe: Recipe, start_id: int, end_id: int) -> None:
        super().__init__()
        self.likelihood = Objective(model, start_id, recipe.label_smoothing)
        self.inputs, self.copies = self.likelihood.inputs, 1 + recipe.reward_samples
        self._recipe = recipe
        self._end_id = end_id

    def forward(
        self,
        source: Tensor,  # [batch, source]
        source_mask: Tensor,  # [batch, source]
        target: Tensor,  # [batch, 1 + target]: the start token first
        target_mask: Tensor,  # [batch, 1 + target]
    ) -> Tensor:
        model, count = self.likelihood.model, self._recipe.reward_samples
        rows = torch.arange(len(source), device=source.device).repeat_interleave(count)
        cache: Any = model.start(source, source_mask)
        longest = min(target.shape[1] * 3 // 2 + 4, model.spec.longest or 1 << 30)
        drawn, real = self._draw(cache, rows, target[rows, :1], longest)

        references = _lists(target[:, 1:], target_mask[:, 1:])
        outputs = _lists(drawn[:, 1:], real)
        rewards = [gleu(output, references[i // count]) for i, output in enumerate(outputs)]
        by_source = torch.tensor(rewards, device=source.device).view(-1, count)
        advantages = (by_source - by_source.mean(1, keepdim=True)).view(-1, 1).expand_as(real)

        logits = model.project(model.decode(drawn[:, :-1], cache.select(rows))[real]).float()
        surprises = nn.functional.cross_entropy(logits, drawn[:, 1:][real], reduction="none")
        usual = self.likelihood(source, source_mask, target, target_mask)
        policy = (advantages[real] * surprises).sum() / count
        # REINFORCE gives the gradient, but its value says nothing. The reward's own is reported.
        missed = ((1 - by_source.mean(1)) * target_mask[:, 1:].sum(1)).sum()
        loss: Tensor = policy - policy.detach() + missed + self._recipe.likelihood_weight * usual
        return loss

    @torch.no_grad()
    def _draw(self, cache: Any, rows: Tensor, first: Tensor, longest: int) -> tuple[Tensor, Tensor]:
        """From the start tokens [rows, 1]: the ids [rows, 1 + length], and a mask that is False on
        the padding among the drawn ones, [rows, length]."""
        model, cache = self.likelihood.model, cache.select(rows)
        drawn = first.new_zeros(len(rows), 1 + longest)
        real = torch.zeros_like(drawn[:, 1:], dtype=torch.bool)
        drawn[:, :1], live = first, torch.arange(len(rows), device=rows.device)
        for at in range(longest):
            states = model.decode(drawn[live, at, None], cache)[:, 0]
            sums = model.project(states).float().softmax(-1).cumsum(-1)
            # torch.multinomial would draw a random number for every id.
            tokens = torch.searchsorted(sums, torch.rand_like(sums[:, :1]) * sums[:, -1:])[:, 0]
            drawn[live, at + 1], real[live, at] = tokens, True
            [going] = (tokens != self._end_id).nonzero(as_tuple=True)
            if not len(going):
                break
            if len(going) < len(live):
                live, cache = live[going], cache.select(going)
        return drawn[:, : at + 2], real[:, : at + 1]


def _lists(ids: Tensor, real: Tensor) -> list[list[int]]:  # each [batch, length]
    return [row[:n] for row, n in zip(ids.tolist(), real.sum(1).tolist(), strict=True)]
