"""Continuous batching: one thread runs all requests' sentences, which come and go at each step.

A step costs in proportion to the sentences in it, so a short request would be slow in a batch that
a document has filled. Long work therefore has a batch of its own, which waits.
"""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress

from dragoman.pipeline.batching import Batch, Work
from dragoman.pipeline.draft import Finished
from dragoman.pipeline.model import Model
from dragoman.pipeline.sentence import Job
from dragoman.pipeline.settings import Settings
from dragoman.text.marked import Marked

_SHORT = 2000  # Characters.
_PLACES = {True: 48, False: 32}  # In a short and in a long batch.
_ADMITTED = 6  # Long work's sentences at one step. A short request may be waiting for its end.
# Long work gives way for so many seconds, and after that still gets so much of the time.
_PATIENCE, _LONG_SHARE = 0.5, 0.2

Progress = Callable[[float], None]


class _Task:
    def __init__(
        self, model: Model, texts: Sequence[str | Marked], settings: Settings, progress: Progress
    ) -> None:
        self.model = model
        self.future: Future[list[Finished]] = Future()
        self.work = Work(texts, model, settings)
        self.is_short = sum(len(t if isinstance(t, str) else t.text) for t in texts) <= _SHORT
        self.running: set[Job[None]] = set()
        self._results: list[Finished] = []
        self._count = len(texts)
        self._progress = progress

    def next_job(self) -> Job[None] | None:
        def own(job: Job[None]) -> Job[None]:
            try:
                yield from job
            except Exception as error:  # It must not end the others in its batch.
                self.fail(error)
            self.running.discard(started)

        if not (job := next(self.work.jobs, None)):
            return None
        self.running.add(started := own(job))
        return started

    def collect(self) -> None:
        try:
            for finished in self.work.results():
                self._results.append(finished)
                self._progress(len(self._results) / self._count)
            if self.work.done:
                self.future.set_result(self._results)
        except Exception as error:
            self.fail(error)

    def fail(self, error: Exception) -> None:
        with suppress(InvalidStateError):  # Its client has left.
            self.future.set_exception(error)


class _Lane:
    """The short tasks of one model, or the long ones."""

    def __init__(self, first: _Task) -> None:
        self.is_short = first.is_short
        self.tasks: list[_Task] = []
        self.batch = Batch(first.model, _PLACES[first.is_short])

    def step(self) -> None:
        try:
            self.batch.refill(self._jobs())
            self.batch.step()
        except Exception as error:
            for task in self.tasks:
                task.fail(error)
            self.tasks.clear()
        for task in list(self.tasks):
            task.collect()
            if task.future.done():
                self.tasks.remove(task)
                self.batch.drop(task.running)

    def _jobs(self) -> Iterator[Job[None]]:
        """From each task in turn."""
        waiting, left = deque(self.tasks), _PLACES[True] if self.is_short else _ADMITTED
        if not self.is_short:
            self.tasks[:] = self.tasks[1:] + self.tasks[:1]
        while waiting and left:
            if job := (task := waiting.popleft()).next_job():
                yield job
                waiting.append(task)
                left -= 1


class Scheduler:
    def __init__(self) -> None:
        self._arrivals: queue.SimpleQueue[_Task] = queue.SimpleQueue()
        self._lanes: dict[tuple[int, bool], _Lane] = {}
        self.in_flight = 0
        """Sentences."""
        threading.Thread(target=self._run, name="dragoman-scheduler", daemon=True).start()

    def submit(
        self, model: Model, texts: Sequence[str | Marked], settings: Settings, progress: Progress
    ) -> Future[list[Finished]]:
        """Cancelling the future drops the work."""
        self._arrivals.put(task := _Task(model, texts, settings, progress))
        return task.future

    def _run(self) -> None:
        due = 0.0  # When long work is to run, even beside short.
        while True:
            self._admit()
            short = [lane for lane in self._lanes.values() if lane.is_short]
            long = [lane for lane in self._lanes.values() if not lane.is_short]
            while short:
                short.pop().step()
                due = due or time.monotonic() + _PATIENCE
            waits = any(lane.is_short for lane in self._lanes.values())
            if long and (not waits or time.monotonic() >= due):
                started = time.monotonic()
                while long:
                    long.pop().step()
                due = started + (time.monotonic() - started) / _LONG_SHARE
            due = due if waits else 0.0
            self._lanes = {key: lane for key, lane in self._lanes.items() if lane.tasks}
            self.in_flight = sum(len(lane.batch) for lane in self._lanes.values())

    def _admit(self) -> None:
        """Sleeps while there is nothing to do."""
        while not self._lanes or not self._arrivals.empty():
            task = self._arrivals.get()
            key = id(task.model.backend), task.is_short
            if key not in self._lanes:
                self._lanes[key] = _Lane(task)
            self._lanes[key].tasks.append(task)
