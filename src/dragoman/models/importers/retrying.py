"""Tries a download again after a failure that may pass."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import TypeVar

from dragoman.errors import NetworkError

T = TypeVar("T")

_PAUSES = (0.5, 1.0, 2.0)  # In seconds, before each further try.
_LONGEST_WAIT = 60  # In seconds.
log = logging.getLogger("dragoman")


class TransientError(Exception):
    """A failure that may pass. Its message is the cause."""

    def __init__(self, cause: str, advice: str = "check the connection", wait: float = 0) -> None:
        """`wait` is the number of seconds that the host asks for."""
        super().__init__(cause)
        self.advice = advice
        self.wait = wait


def raise_if_busy(status: int, header: str | None) -> None:
    """Takes the status of an HTTP response, and its Retry-After header."""
    if status not in (408, 429) and status < 500:
        return
    cause = "too many requests" if status == 429 else "the host is not available"
    wait = retry_after(header or "")
    advice = f"try again in {wait:.0f} s" if wait >= 1 else "try again later"
    raise TransientError(f"HTTP {status}, {cause}", advice, wait)


def with_retries(name: str, download: Callable[[], T]) -> T:
    """Calls `download` until it raises no TransientError. `name` is for messages."""
    deadline, tries = time.monotonic() + _LONGEST_WAIT, 0
    while True:
        try:
            return download()
        except TransientError as error:
            tries += 1
            # A slow download may pass the deadline before it first fails, and still gets a retry.
            is_late = tries > 1 and time.monotonic() + error.wait > deadline
            if tries > len(_PAUSES) or error.wait > _LONGEST_WAIT or is_late:
                raise download_failed(name, str(error), error.advice) from error
            pause = max(_PAUSES[tries - 1], error.wait)
            log.info("cannot download %s (%s); trying again in %g s", name, error, pause)
            time.sleep(pause)


def download_failed(name: str, cause: str, advice: str = "check the connection") -> NetworkError:
    return NetworkError(
        f"cannot download {name} ({cause}); {advice}, or give a model folder with -m"
    )


def retry_after(header: str) -> float:
    """The seconds to wait. The header holds their number or a date."""
    if header.strip().replace(".", "", 1).isdecimal():
        return float(header)
    with suppress(ValueError):
        return max(0, round(parsedate_to_datetime(header).timestamp() - time.time()))
    return 0
