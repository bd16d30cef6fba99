"""A model with its optimisers: takes steps, and can be saved and restored exactly."""

import math
import re
from collections.abc import Sequence
from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel

from dragoman.arrays import Floats
from dragoman.backends.torch import Network, padded
from dragoman.boundary import TokenPair
from dragoman.checkpoint.config import TokenizerConfig
from dragoman.training.batches import passes
from dragoman.training.hardware import Hardware
from dragoman.training.loss import Objective
from dragoman.training.muon import Muon
from dragoman.training.recipe import Recipe
from dragoman.training.reward import RewardObjective

_TABLE = re.compile("embedding|position|^output")


class Learner:
    def __init__(self, model: Network, ids: TokenizerConfig, recipe: Recipe, on: Hardware) -> None:
        self._model = model.to(on.device).train()
        self._start_id = ids.start_id
        self._recipe = recipe
        self._on = on
        if recipe.reward_samples:
            self._objective: torch.nn.Module = RewardObjective(model, recipe, ids.end_id)
        else:
            self._objective = Objective(model, recipe.label_smoothing, recipe.consistency)
        # Each pair goes through the model this many times in one pass.
        copies = 2 if recipe.consistency else 1 + recipe.reward_samples
        self._pass_tokens = max(1, recipe.pass_tokens // copies)
        if on.processes > 1:
            self._objective = DistributedDataParallel(self._objective)
        self._parameters = dict(model.named_parameters())
        self._optimisers = self._make_optimisers()
        self._sum: dict[str, Tensor] = {}  # The sum of the checkpoints that are to be averaged.

    def _make_optimisers(self) -> list[torch.optim.Optimizer]:
        recipe, named = self._recipe, self._parameters.items()
        vectors = [p for _, p in named if p.ndim < 2]
        tables = [p for name, p in named if p.ndim == 2 and _TABLE.search(name)]
        matrices = [p for name, p in named if p.ndim == 2 and not _TABLE.search(name)]
        muon = recipe.optimizer == "muon"
        groups = [
            {"params": tables + ([] if muon else matrices), "weight_decay": recipe.weight_decay},
            {"params": vectors, "weight_decay": 0.0},
        ]
        adam = torch.optim.AdamW(groups, betas=(0.9, recipe.beta2), eps=1e-9, fused=True)
        return [adam, Muon(matrices, recipe.weight_decay, self._on.dtype)] if muon else [adam]

    def step(
        self, buckets: Sequence[Sequence[TokenPair]], tokens: int, rate: float, seed: Sequence[int]
    ) -> float:
        """One update. `buckets` are this process's share of a batch with `tokens` target tokens.

        Returns their part of the mean loss, or NaN if the step was skipped.
        """
        on = self._on
        # Seeded afresh, so that a resumed run draws what an unbroken one does.
        torch.manual_seed(int(np.random.SeedSequence([*seed, on.rank]).generate_state(1)[0]))
        parts = [part for s in buckets if s for part in passes(s, self._pass_tokens)]
        # DDP needs a backward pass from every process, even from one that has no pair.
        weight = 1 / tokens if parts else 0.0
        parts = parts or [[TokenPair([0], [0])]]
        total = torch.zeros((), device=on.device)
        for part in parts:
            shared = isinstance(self._objective, DistributedDataParallel) and part is not parts[-1]
            with self._objective.no_sync() if shared else nullcontext():  # type: ignore[operator]
                loss = self.loss(part) * weight
                (loss * on.processes).backward()  # DDP takes the mean, and we want the sum.
            total += loss.detach()

        parameters = self._parameters.values()
        norm = torch.nn.utils.get_total_norm([p.grad for p in parameters if p.grad is not None])
        # Read together, so that a GPU is waited for once, and updates while the next batch is made.
        mean_loss, size = torch.stack([total, norm]).tolist()
        if finite := math.isfinite(size):
            if 0 < self._recipe.clip_norm < size:
                torch.nn.utils.clip_grads_with_norm_(parameters, self._recipe.clip_norm, norm)
            for optimiser in self._optimisers:
                for group in optimiser.param_groups:
                    group["lr"] = rate
                optimiser.step()
        self._model.zero_grad()
        return mean_loss if finite else math.nan

    def loss(self, pairs: Sequence[TokenPair]) -> Tensor:
        device, dtype = self._on.device, self._on.dtype
        source = padded([pair.source for pair in pairs], device)
        target = padded([[self._start_id, *pair.target] for pair in pairs], device)
        with torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
            loss: Tensor = self._objective(*source, *target)
        return loss

    def weights(self) -> dict[str, Floats]:
        return _arrays(self._parameters)

    def add_to_average(self) -> None:
        for name, parameter in self._parameters.items():
            self._sum[name] = parameter.detach().cpu() + self._sum.get(name, 0)

    def average(self, count: int) -> dict[str, Floats]:
        return _arrays({name: total / count for name, total in self._sum.items()})

    def state(self) -> dict[str, Floats]:
        state = {f"weights/{name}": p.data for name, p in self._parameters.items()}
        state |= {f"sum/{name}": total for name, total in self._sum.items()}
        for optimiser in self._optimisers:
            for name, parameter in self._parameters.items():
                kept = optimiser.state.get(parameter, {})
                state |= {f"{kind}/{name}": value for kind, value in kept.items()}
        return _arrays(state)

    def restore(self, state: dict[str, Floats]) -> None:
        owners = {
            id(parameter): optimiser
            for optimiser in self._optimisers
            for group in optimiser.param_groups
            for parameter in group["params"]
        }
        for key, array in state.items():
            kind, _, name = key.partition("/")
            parameter, tensor = self._parameters[name], torch.tensor(array)
            if kind == "weights":
                parameter.data.copy_(tensor)
            elif kind == "sum":
                self._sum[name] = tensor
            else:
                value = tensor.reshape(()) if kind == "step" else tensor
                owners[id(parameter)].state[parameter][kind] = value.to(self._on.device)


def _arrays(tensors: dict[str, Tensor] | dict[str, torch.nn.Parameter]) -> dict[str, Floats]:
    return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}
