"""Shows a run as it goes: a progress bar on a terminal, messages, and TensorBoard events."""

import logging
import sys
from pathlib import Path
from typing import Self

from rich import console, progress
from torch.utils.tensorboard import SummaryWriter

from dragoman.training.record import Progress, Validation

log = logging.getLogger("dragoman")


class Monitor:
    def __init__(self, events: Path, state: Progress, active: bool) -> None:
        self._state = state
        # Purging hides the steps that a killed run logged after its last checkpoint.
        self._events = SummaryWriter(str(events), purge_step=state.step + 1) if active else None
        self._bar = progress.Progress(
            progress.TextColumn("{task.description}"),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TextColumn("{task.fields[left]}"),
            console=console.Console(stderr=True),
            transient=True,
            refresh_per_second=2,
            disable=not (active and sys.stderr.isatty()),
        )
        self._task = self._bar.add_task("training", total=1, left="")

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()
        if self._events:
            self._events.close()

    def step(self, spent: float, epochs: float, loss: float, rate: float) -> None:
        state = self._state
        description = f"step {state.step}, epoch {epochs:.1f}, loss {loss:.2f}"
        left = duration(state.seconds * (1 - spent) / spent)
        self._bar.update(self._task, completed=spent, description=description, left=f"{left} left")
        self._scalars({"train/loss": loss, "train/learning_rate": rate})

    def validation(self, result: Validation) -> None:
        values = {"loss": result.loss, **result.scores}
        self._scalars({f"dev/{name.lower()}": value for name, value in values.items()})
        said = f"dev loss {result.loss:.3f}, {result.metric} {result.score:.2f}"
        log.info("step %d, %s: %s", result.step, duration(result.seconds), said)

    def _scalars(self, values: dict[str, float]) -> None:
        for name, value in values.items():
            if self._events:
                self._events.add_scalar(name, value, self._state.step)


def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
