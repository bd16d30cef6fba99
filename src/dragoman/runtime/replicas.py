"""Starts and ends the replicas: threads of this process at once, and processes for long work."""

import atexit
import logging
import math
import os
import threading
import time
from collections.abc import Callable
from functools import partial

from dragoman.runtime.child import Child, ChildGoneError
from dragoman.runtime.replica import Replica
from dragoman.runtime.scheduler import ReplicaHandle, Scheduler
from dragoman.runtime.sent_memories import SentMemories

MOST_THREADS = 2
"""Of replicas in one process. They share the GIL, which each holds for a tenth of its time."""
_PAUSE = 60.0  # Seconds after a process has died, in which none is started.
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
        """Until there are so many."""
        while len(self._children) < count and time.monotonic() >= self._paused_until:
            try:
                child = Child("dragoman.runtime.replica_process")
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
                replica.run(partial(self.scheduler.exchange, handle))
            except Exception as error:
                self.scheduler.leave(handle, error)

        self._spawn(run)

    def _serve(self, child: Child) -> None:
        """Passes a process's messages to the scheduler, and back."""
        handle, memories = None, SentMemories()
        try:
            status = child.receive()
            handle = self.scheduler.join()
            while assignment := self.scheduler.exchange(handle, status):
                opened = {
                    n: memories.packed(work._replace(model=None))
                    for n, work in assignment.opened.items()
                }
                child.send(assignment._replace(opened=opened))
                status = child.receive()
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
        if self._process != os.getpid():  # A forked child has none of them.
            return
        self._paused_until = math.inf
        self.scheduler.stop()
        for child in list(self._children):
            child.kill()
        for thread in list(self._threads):
            thread.join()
