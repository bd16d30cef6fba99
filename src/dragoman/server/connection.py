"""Drops a client that stalls. uvicorn itself times only the pause between two requests."""

import asyncio
import json
from collections import deque

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

_LEAST_RATE = 500  # Bytes a second. A client that sends fewer falls behind, like one that stalls.
_LONGEST_HEAD = 1 << 18
_LOOKS = 10  # How often a connection is checked in the course of one timeout.


def timed_protocol(timeout: float) -> type[asyncio.Protocol]:
    """The protocol waits `timeout` seconds for a client that stops sending or receiving."""
    return type("Timed", (_Timed,), {"timeout": timeout})


class _Timed(HttpToolsProtocol):
    timeout: float

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._begun = self._received = self._answered = 0  # Requests.
        self._head: int | None = 0  # The bytes of headers so far, or None once they are whole.
        self._unsent = 0
        self._unanswered: deque[RequestResponseCycle] = deque()
        self._left = self.timeout
        self._timer = self.loop.call_later(self.timeout / _LOOKS, self._look)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        for cycle in self._unanswered:  # uvicorn tells only the last pipelined request.
            cycle.disconnected = True
            cycle.message_event.set()
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        # The rest of a body that was refused earns no time.
        if self._answered <= self._received and not self._unsent:
            self._left = min(self._left + len(data) / _LEAST_RATE, self.timeout)
        counts = self._head is not None
        received = self._received
        super().data_received(data)
        if counts and self._head is not None and received == self._received:
            self._head += len(data)
            if self._head > _LONGEST_HEAD:
                self._drop("431 Request Header Fields Too Large", "the headers are too long")

    def on_message_begin(self) -> None:
        self._begun += 1
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head = None
        super().on_headers_complete()
        self._unanswered.append(self.cycle)

    def on_message_complete(self) -> None:
        self._received, self._head = self._received + 1, 0
        super().on_message_complete()

    def on_response_complete(self) -> None:
        self._answered, self._left = self._answered + 1, self.timeout
        self._unanswered.popleft()
        super().on_response_complete()

    def _look(self) -> None:
        """Counts its own calls and not the clock, so a server that was paused drops nobody."""
        step, unsent = self.timeout / _LOOKS, self.transport.get_write_buffer_size()
        is_our_turn = not unsent and self._received > self._answered
        self._left = self.timeout if is_our_turn or unsent < self._unsent else self._left - step
        self._unsent = unsent
        self._timer = self.loop.call_later(step, self._look)
        if self._left < 0:
            self._drop("408 Request Timeout", f"the request stalled for {self.timeout:g} s")

    def _drop(self, status: str, cause: str) -> None:
        owed = self._begun > self._answered == self._received
        if owed and not self._unsent and not self.transport.is_closing():
            # The path may not have come, so the answer has the shapes of both protocols.
            body = json.dumps(dict.fromkeys(("error", "message"), f"{cause}; send it anew"))
            head = f"HTTP/1.1 {status}\r\nconnection: close\r\ncontent-type: application/json"
            self.transport.write(f"{head}\r\ncontent-length: {len(body)}\r\n\r\n{body}".encode())
            self.transport.close()
        else:
            self.transport.abort()
