"""Decides how many requests are in flight, in the way that TCP's congestion window does."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Gate:
    """It starts with one request, so that a wrong key or model is found out by the first."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._window, self._in_flight = 1.0, 0
        self._has_narrowed = False
        self._closed_until = 0.0
        self._waiting: deque[asyncio.Future[None]] = deque()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        """Slots are given in the order in which they were asked for."""
        self._waiting.append(turn := asyncio.get_running_loop().create_future())
        self._admit()
        try:
            await turn
            yield
        finally:
            if not turn.cancelled():
                self._in_flight -= 1
            self._admit()

    async def reopened(self) -> None:
        """Waits for as long as the server has asked any request to."""
        while (left := self._closed_until - time.monotonic()) > 0:
            await asyncio.sleep(left)

    def widen(self) -> None:
        step = 1 / self._window**2 if self._has_narrowed else 1
        self._window = min(self._most, self._window + step)

    def narrow(self, pause: float = 0) -> None:
        self._window, self._has_narrowed = max(1, self._window / 2), True
        self._closed_until = max(self._closed_until, time.monotonic() + pause)

    def _admit(self) -> None:
        while self._waiting and self._in_flight < int(self._window):
            if not (turn := self._waiting.popleft()).cancelled():
                self._in_flight += 1
                turn.set_result(None)
