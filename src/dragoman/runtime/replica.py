"""One decoding loop, with its own threads, scratch and batches, over weights that all share."""

import itertools
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from dragoman.backends.native import new_workspace
from dragoman.boundary import Workspace
from dragoman.pipeline.batch import Batch
from dragoman.pipeline.jobs import Job, Worker
from dragoman.pipeline.model import LoadedModel
from dragoman.pipeline.records import Finished
from dragoman.runtime.messages import Assignment, BatchKey, Result, Status, Task

# Other work waits this many seconds for urgent work, and after that gets this share of the time.
_PATIENCE, _SHARE = 0.5, 0.2
_LEAST_STARTED = 6  # Sentences begun at a step. Encoding many would delay an urgent request.
_STARTING_SECONDS = 0.03  # Limits starting too, since reading long texts' markup is slow.


@dataclass
class _Stream:
    batch_key: BatchKey
    model: LoadedModel
    worker: Worker
    running: set[Job[None]] = field(default_factory=set)


class _Runner:
    """Feeds the tasks of one batch key to its batch."""

    def __init__(self, key: BatchKey, batch: Batch, results: list[Result]) -> None:
        self.batch = batch
        self.waiting: deque[tuple[_Stream, Task]] = deque()
        self._results = results
        self._most_started = (
            key.batch_size if key.urgency else max(_LEAST_STARTED, key.batch_size // 3)
        )
        self._jobs: Iterator[Job[None]] | None = None  # The jobs of the first waiting task.

    @property
    def load(self) -> int:
        waiting = sum(task.weight for _, task in self.waiting) if self.waiting else 0
        return len(self.batch) + waiting

    def step(self) -> None:
        if self.waiting:
            self.batch.refill(itertools.islice(self._supply(), self._most_started))
        self.batch.step()

    def drop(self, stream: _Stream) -> None:
        if self.waiting and self.waiting[0][0] is stream:
            self._jobs = None
        self.waiting = deque(each for each in self.waiting if each[0] is not stream)
        if stream.running:
            self.batch.drop(stream.running)

    def _supply(self) -> Iterator[Job[None]]:
        deadline = time.monotonic() + _STARTING_SECONDS
        while self.waiting and time.monotonic() < deadline:
            stream, task = self.waiting[0]
            self._jobs = self._jobs or stream.worker.jobs(task.text, partial(self._deliver, task))
            if job := next(self._jobs, None):
                yield self._tracked(stream, job)
            else:
                self._jobs = None
                self.waiting.popleft()

    def _deliver(self, task: Task, outcome: Finished | Exception) -> None:
        self._results.append(Result(task.stream, task.number, outcome))

    def _tracked(self, stream: _Stream, job: Job[None]) -> Job[None]:
        def run() -> Job[None]:
            yield from job
            stream.running.discard(tracked)

        stream.running.add(tracked := run())
        return tracked


class Replica:
    def __init__(self, interval: float = 0, has_news: Callable[[], bool] = lambda: True) -> None:
        """A replica with full batches reports only once in `interval` seconds. It does not report
        at all while it has no results and the scheduler has no news for it."""
        self._has_news = has_news
        self._interval = interval
        self._workspace: Workspace = new_workspace()
        self._streams: dict[int, _Stream] = {}
        self._runners: dict[BatchKey, _Runner] = {}
        self._results: list[Result] = []
        self._due = 0.0  # When the work that is not urgent gets its next step.

    def work(self, assignment: Assignment) -> Status:
        """Takes new tasks, and decodes until it has something to report."""
        self._accept(assignment)
        deadline = time.monotonic() + self._interval
        while busy := self._busy():
            self._step(busy)
            if (self._results or self._has_news()) and not (
                time.monotonic() < deadline and self._is_full()
            ):
                break
        return self._status()

    def _status(self) -> Status:
        results = self._results[:]
        self._results.clear()
        return Status(results, {key: runner.load for key, runner in self._runners.items()})

    def _is_full(self) -> bool:
        busy = self._busy()
        return bool(busy) and all(runner.load >= key.batch_size for key, runner in busy)

    def _busy(self) -> list[tuple[BatchKey, _Runner]]:
        return [(key, runner) for key, runner in self._runners.items() if runner.load]

    def _accept(self, assignment: Assignment) -> None:
        self._workspace.set_threads(assignment.threads)
        for number in assignment.closed:
            stream = self._streams.pop(number, None)
            if stream and (runner := self._runners.get(stream.batch_key)):
                runner.drop(stream)
        for number, work in assignment.opened.items():
            assert work.model
            self._streams[number] = _Stream(
                work.batch_key, work.model, work.step.worker(work.model)
            )
        if assignment.opened:
            # Until now the last call's batch was kept, since a caller often comes again.
            keys = {stream.batch_key for stream in self._streams.values()}
            self._runners = {key: each for key, each in self._runners.items() if key in keys}
        for task in assignment.tasks:
            stream = self._streams[task.stream]
            runner = self._runners.get(key := stream.batch_key)
            # A model that was unloaded and loaded again is another backend.
            if not runner or (not runner.load and runner.batch.backend is not stream.model.backend):
                batch = Batch(stream.model, key.batch_size, self._workspace, bool(key.urgency))
                self._runners[key] = _Runner(key, batch, self._results)
            self._runners[key].waiting.append((stream, task))

    def _step(self, busy: list[tuple[BatchKey, _Runner]]) -> None:
        most = max(1, *(key.urgency for key, _ in busy))
        urgent = [runner for key, runner in busy if key.urgency == most]
        others = [runner for key, runner in busy if key.urgency < most]
        for runner in urgent:
            runner.step()
        now = time.monotonic()
        self._due = (self._due or now + _PATIENCE) if urgent else 0.0
        if others and now >= self._due:
            for runner in others:
                runner.step()
            self._due = self._due and now + (time.monotonic() - now) / _SHARE
