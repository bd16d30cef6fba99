"""The unit of the benchmark: one job, done by several systems that take turns."""

import json
import statistics
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

NOW, RELEASED, UNGUARDED, PEER = "now", "released", "unguarded", "peer"
Timer = Callable[[], float]
"""Does the job once, and gives its seconds."""


@dataclass(frozen=True)
class Job:
    section: str
    name: str
    model: str
    size: int
    """In sentences."""
    timers: Callable[[], AbstractContextManager[Mapping[str, Timer]]]
    """Starts what the systems need, and gives a timer for each."""
    notes: dict[str, str] = field(default_factory=dict)
    """What the timers find out besides, such as BLEU."""

    @property
    def key(self) -> str:
        return f"{self.section}: {self.name}, {self.model}, {self.size}"


@dataclass(frozen=True)
class Row:
    job: Job
    seconds: dict[str, float]
    """Each system's median."""

    def lead_over(self, system: str) -> float | None:
        return self.seconds[system] / self.seconds[NOW] if system in self.seconds else None


def measured(job: Job, rounds: int, journal: Path) -> Row:
    """The journal keeps each finished job, so that a stopped run goes on where it was."""
    done = json.loads(journal.read_text()) if journal.exists() else {}
    if job.key not in done:
        with job.timers() as timers:
            times = [{name: timer() for name, timer in timers.items()} for _ in range(rounds)]
        medians = {name: statistics.median(each[name] for each in times) for name in timers}
        done[job.key] = {"seconds": medians, "notes": job.notes}
        journal.write_text(json.dumps(done, indent=1))
        print(job.key, {name: round(value, 3) for name, value in medians.items()}, flush=True)
    job.notes.update(done[job.key]["notes"])
    return Row(job, done[job.key]["seconds"])
