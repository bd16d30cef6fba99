"""The one queue in front of all replicas. Each replica asks it for as much as its batches can take.

It only moves texts and results. All work on them is the replicas', so that it can be spread.
"""

import itertools
import math
import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from dragoman.pipeline.records import Finished
from dragoman.runtime.cancelling import POLL_SECONDS
from dragoman.runtime.messages import Assignment, BatchKey, Result, Status, Task, Work

_IDLE_SECONDS = 30.0  # A replica ends after this long with no work.
# One more replica joins in per this many sentences. Fewer run faster in one batch on several
# threads, which reads the weights once.
_SENTENCES_EACH = 12
_LOCK_SECONDS = 0.1


@dataclass(eq=False)
class Stream:
    """One caller's texts, on one model."""

    number: int
    work: Work
    arrived: threading.Condition
    waiting: deque[Task] = field(default_factory=deque)
    results: dict[int, Finished | Exception] = field(default_factory=dict)
    awaited: int = -1
    unfinished: int = 0
    """The weight of its tasks that have no result."""
    on_done: Callable[[], None] | None = None
    """A replica calls this, with the lock held, when the last task has its result."""


@dataclass(eq=False)
class ReplicaHandle:
    """A replica, as the scheduler knows it."""

    called: threading.Condition
    is_running: bool = False
    batches: int = 1
    """How many batches of work it takes at once. A process takes two, to ask less often."""
    tasks: dict[tuple[int, int], Task] = field(default_factory=dict)
    streams: set[int] = field(default_factory=set)
    closed: list[int] = field(default_factory=list)
    load: int = 0
    has_news: bool = True
    """Whether an exchange could bring the replica anything. For a lone sentence it rarely can."""


@dataclass
class _Queue:
    streams: deque[Stream] = field(default_factory=deque)
    unfinished: int = 0


class Scheduler:
    def __init__(self, cores: int, in_process: int, start: Callable[[ReplicaHandle], None]) -> None:
        """`in_process` replicas are threads. `start` is called to start one when there is work."""
        self._cores = cores
        self._start = start
        self._lock = threading.Lock()
        self._threads = [ReplicaHandle(threading.Condition(self._lock)) for _ in range(in_process)]
        self._processes: list[ReplicaHandle] = []
        self._streams: dict[int, Stream] = {}
        self._queues: dict[BatchKey, _Queue] = {}
        self._numbers = itertools.count()
        self._closing: deque[Stream] = deque()
        self._stopped = False

    @property
    def in_flight(self) -> int:
        """How many sentences the replicas hold."""
        return sum(handle.load for handle in self._threads + self._processes)

    def backlog(self, batch_key: BatchKey) -> int:
        """An estimate of the unfinished sentences that have this batch key."""
        return self._queues[batch_key].unfinished

    def open(self, work: Work) -> Stream:
        with self._lock:
            stream = Stream(next(self._numbers), work, threading.Condition(self._lock))
            self._streams[stream.number] = stream
            self._queues.setdefault(work.batch_key, _Queue()).streams.append(stream)
            return stream

    def submit(self, stream: Stream, tasks: Sequence[Task]) -> None:
        with self._lock:
            stream.waiting += tasks
            self._count(stream, sum(task.weight for task in tasks))
            self._tell_threads()
            self._call(stream.work.batch_key)

    def wait(self, stream: Stream, number: int, has_input: Callable[[], bool]) -> None:
        """Waits until task `number` has a result, more input comes, or a short time has passed."""
        with self._lock:
            if number not in stream.results and not has_input():
                stream.awaited = number
                stream.arrived.wait(POLL_SECONDS)

    def wake(self, stream: Stream) -> None:
        with self._lock:
            stream.arrived.notify()

    def close(self, stream: Stream) -> None:
        """Drops whatever is left of the stream's work."""
        # The garbage collector may close a caller's generator on a thread that holds the lock.
        # The next exchange then drops the work.
        self._closing.append(stream)
        self._tell_threads()
        if self._lock.acquire(timeout=_LOCK_SECONDS):
            try:
                self._drop_closed()
            finally:
                self._lock.release()

    def _drop_closed(self) -> None:
        while self._closing:
            stream = self._closing.popleft()
            self._count(stream, -stream.unfinished)
            del self._streams[stream.number]
            queue = self._queues[stream.work.batch_key]
            queue.streams.remove(stream)
            if not queue.streams:
                del self._queues[stream.work.batch_key]
            for handle in self._threads + self._processes:
                if stream.number in handle.streams:
                    handle.streams.remove(stream.number)
                    handle.closed.append(stream.number)
                    handle.tasks = {
                        k: t for k, t in handle.tasks.items() if t.stream != stream.number
                    }
                    handle.called.notify()

    def stop(self) -> None:
        """Each replica ends at its next exchange."""
        with self._lock:
            self._stopped = True
            self._tell_threads()
            for handle in self._threads + self._processes:
                handle.called.notify()

    def join(self) -> ReplicaHandle:
        """Adds a replica's process that is ready to work."""
        with self._lock:
            handle = ReplicaHandle(threading.Condition(self._lock), is_running=True, batches=2)
            self._processes.append(handle)
            return handle

    def leave(self, handle: ReplicaHandle, error: Exception | None = None) -> None:
        """Removes a failed replica. Its tasks get `error` as their result, or go to others."""
        with self._lock:
            for task in reversed(list(handle.tasks.values())):
                if error:
                    self._deliver(handle, Result(task.stream, task.number, error))
                else:
                    self._streams[task.stream].waiting.appendleft(task)
            self._vacate(handle)

    def exchange(self, handle: ReplicaHandle, status: Status) -> Assignment | None:
        """Takes a replica's results, and gives it more work. None tells it to end."""
        with self._lock:
            for result in status.results:
                self._deliver(handle, result)
            handle.load = sum(status.loads.values())
            self._tell_threads()  # Their share of the cores may have changed.
            was_called = True
            while not self._stopped:
                handle.has_news = False
                self._drop_closed()
                tasks = self._take(handle, status.loads)
                if tasks or handle.load or handle.closed:
                    handle.has_news |= any(stream.waiting for stream in self._streams.values())
                    return self._assign(handle, tasks)
                # A stream with context has its earlier sentences in the replica.
                if not was_called and not handle.streams:
                    break
                was_called = handle.called.wait(_IDLE_SECONDS)
            self._vacate(handle)
            return None

    def _tell_threads(self) -> None:
        for handle in self._threads:
            handle.has_news = True

    def _vacate(self, handle: ReplicaHandle) -> None:
        self._tell_threads()
        handle.is_running, handle.load = False, 0
        handle.tasks, handle.streams, handle.closed = {}, set(), []
        if handle in self._processes:
            self._processes.remove(handle)
        for batch_key, queue in self._queues.items():
            if any(stream.waiting for stream in queue.streams):
                self._call(batch_key)

    def _deliver(self, handle: ReplicaHandle, result: Result) -> None:
        # A task that the handle no longer has was cancelled, or has failed already.
        if task := handle.tasks.pop((result.stream, result.number), None):
            stream = self._streams[task.stream]
            stream.results[task.number] = result.outcome
            self._count(stream, -task.weight)
            if task.number == stream.awaited:
                stream.arrived.notify()
            if stream.on_done and not stream.unfinished:
                stream.on_done()

    def _count(self, stream: Stream, weight: int) -> None:
        stream.unfinished += weight
        self._queues[stream.work.batch_key].unfinished += weight

    def _handles(self, batch_key: BatchKey) -> list[ReplicaHandle]:
        """The replicas for which this batch key has enough work."""
        count = min(max(1, self.backlog(batch_key) // _SENTENCES_EACH), batch_key.replicas)
        return (self._threads[: batch_key.in_process] + self._processes)[:count]

    def _call(self, batch_key: BatchKey) -> None:
        for handle in () if self._stopped else self._handles(batch_key):
            if not handle.is_running:
                self._start(handle)
                handle.is_running = True
            elif not handle.load:
                handle.called.notify()

    def _take(self, handle: ReplicaHandle, loads: dict[BatchKey, int]) -> list[Task]:
        """Takes an even share of each batch key's work, from each of its streams in turn."""
        tasks = []
        for batch_key, queue in self._queues.items():
            ready = deque(stream for stream in queue.streams if stream.waiting)
            if not ready or handle not in (handles := self._handles(batch_key)):
                continue
            share = math.ceil(queue.unfinished / len(handles))
            room = min(batch_key.batch_size * handle.batches, share) - loads.get(batch_key, 0)
            while ready and room > 0:
                stream = ready.popleft()
                tasks.append(task := stream.waiting.popleft())
                room -= task.weight
                queue.streams.remove(stream)
                queue.streams.append(stream)
                if stream.waiting:
                    ready.append(stream)
        return tasks

    def _assign(self, handle: ReplicaHandle, tasks: list[Task]) -> Assignment:
        new = {task.stream for task in tasks} - handle.streams
        handle.streams |= new
        handle.tasks.update(((task.stream, task.number), task) for task in tasks)
        handle.load += sum(task.weight for task in tasks)
        closed, handle.closed = handle.closed, []
        # The cores that no other replica is using become this one's threads.
        busy = sum(1 for each in self._threads + self._processes if each.load)
        threads = max(1, self._cores // max(1, busy))
        return Assignment({n: self._streams[n].work for n in new}, tasks, closed, threads)
