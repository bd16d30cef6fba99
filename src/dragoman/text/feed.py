"""Reads lines that may arrive slowly, so that the lines already read need not wait."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator

_LINES_AHEAD = 64


class Feed:
    """An iterable that can tell whether its next line is there. A thread does the reading."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = lines
        self._queue: queue.Queue[str | Exception | None] = queue.Queue(_LINES_AHEAD)
        self.listeners: list[Callable[[], None]] = []
        """Each is called when a line arrives in an empty queue."""

    def ready(self) -> bool:
        return not self._queue.empty()

    def __iter__(self) -> Iterator[str]:
        threading.Thread(target=self._read, name="dragoman-feed", daemon=True).start()
        while (item := self._queue.get()) is not None:
            if isinstance(item, Exception):
                raise item
            yield item

    def _read(self) -> None:
        try:
            for line in self._lines:
                was_empty = self._queue.empty()
                self._queue.put(line)
                for listener in self.listeners if was_empty else ():
                    listener()
            self._queue.put(None)
        except Exception as error:
            self._queue.put(error)
