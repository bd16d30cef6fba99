"""Reads and writes documents in processes of their own.

A reader that a file sends astray can hold the GIL for minutes, and a thread cannot be stopped. So a
server, which takes files from anybody, does this where it can be killed.
"""

import faulthandler
import threading
import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from dragoman.documents.core.document import Malformed
from dragoman.errors import InputError
from dragoman.runtime.cancelling import check_cancelled, holding
from dragoman.runtime.child import Child, ChildGoneError, give_way
from dragoman.text.marked import Marked
from dragoman.workflows.documents import Files, Notes, OpenedHere, SegmentText, Written

T = TypeVar("T")
_SECONDS, _SECONDS_PER_MIB = 20.0, 20.0  # For reading, and again for writing.
_MOST_IDLE = 4
_MOST_PARTS = 250_000


class Readers:
    """A pool of reader processes. It grows with its callers, until `most` are at work."""

    def __init__(self, most: int, seconds: float = _SECONDS) -> None:
        self._free = threading.Semaphore(most)
        self._seconds = seconds
        self._idle: list[Child] = []

    def call(self, work: Callable[[], T], size: int, cancelled: threading.Event | None) -> T:
        """`work` and its result are pickled. Its time limit follows from `size`, in bytes."""
        with holding(self._free, cancelled):
            outcome: T = self._call(work, size, cancelled)
            return outcome

    def _call(self, work: Callable[[], T], size: int, cancelled: threading.Event | None) -> Any:
        limit = self._seconds + _SECONDS_PER_MIB * (size >> 20)
        child, deadline = self._child(), time.monotonic() + limit

        def is_late() -> bool:
            return time.monotonic() > deadline

        try:
            with child.killed_when(lambda: is_late() or bool(cancelled and cancelled.is_set())):
                child.ask()
                return child.ask((work, limit))
        except ChildGoneError:
            child.kill()
            check_cancelled(cancelled)
            cause = f"it took over {limit:.0f} s to read" if is_late() else "its reader failed"
            raise Malformed(None, f"{cause}; check it, split it, or save it anew") from None
        finally:
            if child.is_alive and len(self._idle) < _MOST_IDLE:
                self._idle.append(child)
            else:
                child.close()

    def _child(self) -> Child:
        while True:
            try:
                child = self._idle.pop()
            except IndexError:
                return Child(_work_in_child)
            if child.is_alive:
                return child
            child.close()


def _work_in_child() -> Generator[object, Any, None]:
    give_way()
    while True:
        work, limit = yield None
        # The parent keeps the time. This ends a reader that holds the GIL if the parent was killed.
        faulthandler.dump_traceback_later(limit + 5, exit=True)
        try:
            outcome = work()
        except InputError as error:
            outcome = error
        faulthandler.cancel_dump_traceback_later()
        yield outcome


class OpenedInChild:
    """Documents are read again for writing, so that no process is held during translation."""

    def __init__(self, readers: Readers, cancelled: threading.Event | None, files: Files) -> None:
        self._readers = readers
        self._cancelled = cancelled
        self._files = files
        self._size = sum(map(len, files.contents))
        self.units = readers.call(partial(_units, files), self._size, cancelled)

    def write(self, translations: Sequence[Sequence[Marked]], notes: Notes = ()) -> list[Written]:
        work = partial(_written, self._files, translations, notes)
        return self._readers.call(work, self._size, self._cancelled)


def _units(files: Files) -> list[list[SegmentText]]:
    units = OpenedHere(files).units
    # The caller holds them all, and its other threads wait while the garbage collector visits them.
    if sum(len(each) + sum(len(unit.source.tags) for unit in each) for each in units) > _MOST_PARTS:
        raise Malformed(None, f"it has over {_MOST_PARTS:,} segments and inline tags; split it")
    return units


def _written(files: Files, translations: Sequence[Sequence[Marked]], notes: Notes) -> list[Written]:
    # Briefs are only for the model, and take time to make.
    files = files._replace(reading=replace(files.reading, briefs=False))
    return OpenedHere(files).write(translations, notes)
