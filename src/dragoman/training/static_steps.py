"""A training step that a GPU replays as graphs, so that it never waits for the host.

A step of a small model is thousands of small kernels, and launching them takes longer than running
them. A graph launches them all at once, but only on the shapes and addresses that it was captured
with. So each pass is padded to one of a few shapes, gradients stay where they are, and every
decision, such as skipping a step with a NaN, is taken on the device.

Off CUDA this does the same work without graphs. `Learner`'s own step is its plain twin.
"""

import logging
from collections.abc import Callable, Hashable, Sequence

import numpy as np
import torch
from torch import Tensor

from dragoman.boundary import TokenPair
from dragoman.errors import first_line
from dragoman.training.hardware import Hardware
from dragoman.training.loss import Objective

_MOST_GRAPHS = 400
_STEPS_PER_DOUBLING = 8  # Padding then adds a sixteenth to each size, on average.
log = logging.getLogger("dragoman")


def rounded_up(size: int, least_step: int) -> int:
    step = max(least_step, (1 << (size - 1).bit_length()) // (2 * _STEPS_PER_DOUBLING))
    return -(-size // step) * step


class StaticSteps:
    def __init__(
        self,
        objective: Objective,
        optimisers: Sequence[torch.optim.Optimizer],
        clip_norm: float,
        on: Hardware,
    ) -> None:
        self._objective, self._optimisers, self._clip_norm = objective, optimisers, clip_norm
        self._on = on
        self._gradients = []
        for parameter in (p for p in objective.parameters() if p.requires_grad):
            parameter.grad = torch.zeros_like(parameter)
            self._gradients.append(parameter.grad)
        scalars = (torch.zeros((), device=on.device) for _ in range(6))
        self._weight, self._rate, self._used_rate, self._total, self._loss, self._failed = scalars
        for optimiser in optimisers:
            optimiser.found_inf = self._failed  # type: ignore[attr-defined]  # Fused Adam skips by it.
            for group in optimiser.param_groups:
                group.update(lr=self._used_rate, capturable=on.device.type == "cuda")
        self._inputs: dict[tuple[int, int, int], tuple[Tensor, Tensor]] = {}
        self._graphs: dict[Hashable, torch.cuda.CUDAGraph] = {}
        self._stream = torch.cuda.Stream(on.device) if on.device.type == "cuda" else None
        self._captures = self._stream is not None
        self._last: tuple[Tensor, torch.cuda.Event] | None = None

    def step(self, parts: Sequence[Sequence[TokenPair]], weight: float, rate: float) -> float:
        """Gives the loss, or NaN if the update was skipped. On CUDA it is that of the step before,
        since this one has only been queued."""
        self._weight.fill_(weight)
        self._rate.fill_(rate)
        for pairs in parts:
            self._pass(pairs)
        self._run("update", self._update)
        if not self._stream:
            return float(self._loss)
        now = self._loss.to("cpu", non_blocking=True), torch.cuda.Event()
        now[1].record()
        (loss, copied), self._last = self._last or now, now
        copied.synchronize()
        return float(loss)

    def reset(self) -> None:
        """Forgets a step that has run out of memory, and frees the graphs' own."""
        self._graphs.clear()
        self._inputs.clear()
        torch._foreach_zero_([*self._gradients, self._total])

    def _pass(self, pairs: Sequence[TokenPair]) -> None:
        targets = [[self._objective.start_id, *pair.target] for pair in pairs]
        sides: list[Sequence[Sequence[int]]] = [[pair.source for pair in pairs], targets]
        lengths = (rounded_up(max(map(len, side)), 4) for side in sides)
        shape = rounded_up(len(pairs), 1), next(lengths), next(lengths)
        if shape not in self._inputs:
            source, target = (
                torch.empty(shape[0], length, dtype=torch.long, device=self._on.device)
                for length in shape[1:]
            )
            self._inputs[shape] = source, target
        for side, static in zip(sides, self._inputs[shape], strict=True):
            ids = np.full(static.shape, -1)
            ids[:, 0] = 0  # A row of padding needs one token to attend to.
            for row, sequence in zip(ids, side, strict=False):
                row[: len(sequence)] = sequence
            host = torch.from_numpy(ids)
            static.copy_(host.pin_memory() if self._stream else host, non_blocking=True)
        self._run(shape, lambda: self._backward(*self._inputs[shape]))

    def _backward(self, source: Tensor, target: Tensor) -> None:
        device, is_narrow = self._on.device.type, self._on.dtype == torch.bfloat16
        # Autocast's cache would keep weights of an earlier step in the graph.
        with torch.autocast(device, torch.bfloat16, enabled=is_narrow, cache_enabled=False):
            loss = self._objective.with_padding(source, target) * self._weight
        loss.backward()
        self._total += loss.detach()

    def _update(self) -> None:
        norm = torch.nn.utils.get_total_norm(self._gradients)
        is_finite = norm.isfinite()
        self._failed.copy_(~is_finite)
        self._used_rate.copy_(self._rate * is_finite)
        self._loss.copy_(torch.where(is_finite, self._total, torch.nan))
        if self._clip_norm:
            scale = (self._clip_norm / (norm + 1e-6)).clamp(max=1)
            torch._foreach_mul_(self._gradients, scale)
        for optimiser in self._optimisers:
            if not isinstance(optimiser, torch.optim.AdamW):  # It knows nothing of `found_inf`.
                for matrix in optimiser.param_groups[0]["params"]:
                    matrix.grad.masked_fill_(~is_finite, 0)
            optimiser.step()
        torch._foreach_zero_([*self._gradients, self._total])

    def _run(self, key: Hashable, work: Callable[[], None]) -> None:
        """Does the work once. The first time also sets up the libraries, which no graph can."""
        if key in self._graphs:
            return self._graphs[key].replay()
        if not self._stream:
            return work()
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            work()
        torch.cuda.current_stream().wait_stream(self._stream)
        if not self._captures or len(self._graphs) >= _MOST_GRAPHS:
            return None
        # Graphs leave nothing in their own memory, so they can all share it.
        pool = next((other.pool() for other in self._graphs.values()), None)
        graph = torch.cuda.CUDAGraph()
        try:
            with torch.cuda.graph(graph, pool, self._stream, capture_error_mode="thread_local"):
                work()
            self._graphs[key] = graph
        except RuntimeError as error:  # The work is done already, and so nothing is lost.
            self._captures = False
            log.warning("training goes on without further CUDA graphs: %s", first_line(error))
        return None
