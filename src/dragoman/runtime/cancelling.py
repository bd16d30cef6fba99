"""A caller that may leave passes an event, and sets it when it does."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from dragoman.errors import DragomanError

POLL_SECONDS = 0.1
"""Whatever waits for a caller looks so often whether it has left."""


class CancelledError(DragomanError):
    pass


def check_cancelled(cancelled: threading.Event | None) -> None:
    if cancelled and cancelled.is_set():
        raise CancelledError("the work was cancelled")


@contextmanager
def holding(places: threading.Semaphore, cancelled: threading.Event | None) -> Iterator[None]:
    """One of the places, once it is free."""
    while not places.acquire(timeout=POLL_SECONDS):
        check_cancelled(cancelled)
    try:
        yield
    finally:
        places.release()
