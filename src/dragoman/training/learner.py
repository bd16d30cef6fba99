"""A model with its optimisers: takes steps, and can be saved and restored exactly."""

import logging
import math
import re
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel

from dragoman.arrays import Floats
from dragoman.boundary import TokenPair
from dragoman.errors import DragomanError
from dragoman.nn import Transformer
from dragoman.nn.lora import LowRank
from dragoman.training.batches import passes
from dragoman.training.chat import ChatObjective
from dragoman.training.hardware import Hardware
from dragoman.training.loss import Objective
from dragoman.training.muon import Muon
from dragoman.training.recipe import Recipe
from dragoman.training.reward import RewardObjective
from dragoman.training.static_steps import StaticSteps

_TABLE = re.compile("embedding|position|^output")
STATIC_DEVICES = ("cuda",)
AnyObjective = Objective | RewardObjective | ChatObjective
log = logging.getLogger("dragoman")


class Learner:
    def __init__(
        self, model: torch.nn.Module, objective: AnyObjective, recipe: Recipe, on: Hardware
    ) -> None:
        """It trains those of the model's parameters that are not frozen."""
        self._model = model.to(on.device).train()
        self._recipe = recipe
        self._on = on
        self._inputs = objective.inputs
        self._objective: torch.nn.Module = objective
        self._pass_tokens = max(1, recipe.pass_tokens // objective.copies)
        if on.processes > 1:
            self._objective = DistributedDataParallel(objective)
        self._parameters = {name: p for name, p in model.named_parameters() if p.requires_grad}
        self._optimisers = self._make_optimisers()
        self._sum: dict[str, Tensor] = {}  # The sum of the checkpoints that are to be averaged.
        self._static: StaticSteps | None = None
        # A user's own layer may decide things in Python, which a graph would not repeat.
        is_ours = all(
            type(each).__module__.startswith(("dragoman.", "torch.")) for each in model.modules()
        )
        is_plain = (
            isinstance(model, Transformer) and is_ours and on.processes == 1 and recipe.cuda_graphs
        )
        if on.device.type in STATIC_DEVICES and is_plain and isinstance(objective, Objective):
            self._static = StaticSteps(objective, self._optimisers, recipe.clip_norm, on)

    @property
    def parameters(self) -> int:
        return sum(each.numel() for each in self._parameters.values())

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
        while True:
            # Seeded afresh, so that a resumed run draws what an unbroken one does.
            state = np.random.SeedSequence([*seed, self._on.rank]).generate_state(1)
            torch.manual_seed(int(state[0]))
            parts = [part for s in buckets if s for part in passes(s, self._pass_tokens)]
            try:
                if self._static:
                    return self._static.step(parts, 1 / tokens, rate)
                return self._plain_step(parts, tokens, rate)
            except torch.OutOfMemoryError:
                if self._on.processes > 1 or max(map(len, parts)) == 1:
                    raise DragomanError(
                        "the device has run out of memory; lower pass_tokens or max_length in "
                        "--config, or choose a smaller model"
                    ) from None
            # The error held the pass's tensors, so they are freed only now.
            self._lower_passes(parts)

    def _lower_passes(self, parts: Sequence[Sequence[TokenPair]]) -> None:
        largest = max(len(part) * max(max(map(len, pair)) for pair in part) for part in parts)
        self._pass_tokens = max(1, min(self._pass_tokens, largest) // 2)
        log.warning("the device ran out of memory, so a pass now has %d tokens", self._pass_tokens)
        if self._static:
            self._static.reset()
        else:
            self._model.zero_grad()
        torch.cuda.empty_cache()

    def _plain_step(self, parts: list[Sequence[TokenPair]], tokens: int, rate: float) -> float:
        on = self._on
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
        with torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
            loss: Tensor = self._objective(*self._inputs(pairs, device))
        return loss

    def weights(self) -> dict[str, Floats]:
        return _arrays(self._parameters | self._others())

    def _others(self) -> dict[str, Any]:
        """What a user's module saves besides the weights that are trained, such as buffers."""
        if any(isinstance(each, LowRank) for each in self._model.modules()):
            return {}
        saved = self._model.state_dict()
        return {name: tensor for name, tensor in saved.items() if name not in self._parameters}

    def add_to_average(self) -> None:
        for name, tensor in (self._parameters | self._others()).items():
            self._sum[name] = tensor.detach().cpu() + self._sum.get(name, 0)

    def average(self, count: int) -> dict[str, Floats]:
        return _arrays({name: total / count for name, total in self._sum.items()})

    def state(self) -> dict[str, Floats]:
        state = {
            f"weights/{name}": p.data for name, p in (self._parameters | self._others()).items()
        }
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
        saved = self._parameters | self._others()
        for key, array in state.items():
            kind, _, name = key.partition("/")
            parameter, tensor = saved[name], torch.tensor(array)
            if kind == "weights":
                parameter.data.copy_(tensor)
            elif kind == "sum":
                self._sum[name] = tensor
            else:
                value = tensor.reshape(()) if kind == "step" else tensor
                owners[id(parameter)].state[parameter][kind] = value.to(self._on.device)


def _arrays(tensors: dict[str, Tensor] | dict[str, torch.nn.Parameter]) -> dict[str, Floats]:
    return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}
