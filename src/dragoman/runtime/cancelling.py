"""Cancelling: a caller passes an event with its work, and sets it when it stops waiting."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from dragoman.errors import DragomanError

POLL_SECONDS = 0.1
"""Code that waits on a caller's behalf checks this often whether the work was cancelled."""


class CancelledError(DragomanError):
    pass


def check_cancelled(cancelled: threading.Event | None) -> None:
    if cancelled and cancelled.is_set():
        raise CancelledError("the work was cancelled")


@contextmanager
def holding(semaphore: threading.Semaphore, cancelled: threading.Event | None) -> Iterator[None]:
    """Acquires the semaphore for the block. The wait for it can be cancelled."""
    while not semaphore.acquire(timeout=POLL_SECONDS):
        check_cancelled(cancelled)
    try:
        yield
    finally:
        semaphore.release()
