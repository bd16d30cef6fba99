"""Starts and ends the replicas: threads of this process at once, and processes for long work."""

import atexit
import logging
import math
import os
import threading
import time
from collections.abc import Callable, Generator
from functools import partial

from cachetools import LRUCache

from dragoman.backends.compute import Compute
from dragoman.pipeline.model import LoadedModel
from dragoman.runtime.child import Child, ChildGoneError
from dragoman.runtime.messages import Assignment, Status
from dragoman.runtime.replica import Replica
from dragoman.runtime.scheduler import ReplicaHandle, Scheduler
from dragoman.runtime.sent_memories import SentMemories

MOST_THREADS = 2
"""The most replicas in one process. They share the GIL, which each holds a tenth of the time."""
_PAUSE = 60.0  # After a process has died, no other is started for this many seconds.
# Seconds between a process's reports. Each costs the parent time that no replica can take over.
_INTERVAL = 0.25
_MOST_MODELS = 4  # In each process.
log = logging.getLogger("dragoman")


class Replicas:
    def __init__(self, cores: int) -> None:
        self.scheduler = Scheduler(cores, min(cores, MOST_THREADS), self._start_thread)
        self._lock = threading.Lock()
        self._threads: set[threading.Thread] = set()
        self._children: set[Child] = set()
        self._paused_until = 0.0
        self._process = os.getpid()

    def start_processes(self, count: int) -> None:
        """Starts processes until there are `count` of them."""
        while len(self._children) < count and time.monotonic() >= self._paused_until:
            try:
                child = Child(_replica_in_child)
            except OSError:  # The threads do all the work then.
                self._paused_until = time.monotonic() + _PAUSE
                return
            with self._lock:
                is_needed = len(self._children) < count  # Another caller may have been quicker.
                if is_needed:
                    self._children.add(child)
            if is_needed:
                self._spawn(partial(self._serve, child))
            else:
                child.close()

    def _start_thread(self, handle: ReplicaHandle) -> None:
        def run() -> None:
            try:
                replica = Replica(has_news=lambda: handle.has_news)
                status = Status([], {})
                while assignment := self.scheduler.exchange(handle, status):
                    status = replica.work(assignment)
            except Exception as error:
                self.scheduler.leave(handle, error)

        self._spawn(run)

    def _serve(self, child: Child) -> None:
        """Passes a process's messages to the scheduler, and back."""
        handle, memories = None, SentMemories()
        try:
            status = child.ask()
            handle = self.scheduler.join()
            while assignment := self.scheduler.exchange(handle, status):
                opened = {
                    n: memories.packed(work._replace(model=None))
                    for n, work in assignment.opened.items()
                }
                status = child.ask(assignment._replace(opened=opened))
        except Exception as error:
            if time.monotonic() >= self._paused_until:
                cause = "ended" if isinstance(error, ChildGoneError) else "failed"
                log.warning("a replica's process has %s; the others take over its work", cause)
                self._paused_until = time.monotonic() + _PAUSE
            if handle:
                self.scheduler.leave(handle)
        finally:
            child.close()
            self._children.discard(child)

    def _spawn(self, work: Callable[[], None]) -> None:
        def run() -> None:
            try:
                work()
            finally:
                with self._lock:
                    self._threads.remove(thread)
                    if not self._threads:
                        atexit.unregister(self.stop)

        thread = threading.Thread(target=run, name="dragoman-replica", daemon=True)
        with self._lock:
            thread.start()
            if not self._threads:
                atexit.register(self.stop)
            self._threads.add(thread)

    def stop(self) -> None:
        """Python must not shut down while a thread is in the engine, nor leave a process behind."""
        if self._process != os.getpid():  # A forked child has none of its parent's replicas.
            return
        self._paused_until = math.inf
        self.scheduler.stop()
        for child in list(self._children):
            child.kill()
        for thread in list(self._threads):
            thread.join()


def _replica_in_child() -> Generator[Status, Assignment, None]:
    """Runs a replica in a child process, which maps the weights that its parent has loaded."""
    replica, memories, status = Replica(_INTERVAL), SentMemories(), Status([], {})
    models: LRUCache[object, LoadedModel] = LRUCache(_MOST_MODELS)
    while True:
        assignment = yield status
        for number, work in assignment.opened.items():
            key, leg = (work.batch_key.model, work.shared_weights), work.step.leg
            if key not in models:
                models[key] = LoadedModel(leg, Compute(threads=1), work.shared_weights)
            model = models[key].for_leg(leg)
            assignment.opened[number] = memories.unpacked(work)._replace(model=model)
        status = replica.work(assignment)
