"""Reads lines that may arrive slowly, so that the lines already read need not wait."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator

_LINES_AT_ONCE = 32


class Feed:
    """An iterable that can tell whether its next line is there. A thread does the reading."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = lines
        self._queue: queue.SimpleQueue[str | Exception | None] = queue.SimpleQueue()
        # The reader is woken for many lines at once, since each waking takes the GIL from others.
        self._room = threading.Semaphore(2)
        self.listeners: list[Callable[[], None]] = []
        """Each is called when a line arrives in an empty queue."""

    def ready(self) -> bool:
        return not self._queue.empty()

    def __iter__(self) -> Iterator[str]:
        threading.Thread(target=self._read, name="dragoman-feed", daemon=True).start()
        for count, item in enumerate(iter(self._queue.get, None), 1):
            if isinstance(item, Exception):
                raise item
            if count % _LINES_AT_ONCE == 0:
                self._room.release()
            yield item

    def _read(self) -> None:
        try:
            for count, line in enumerate(self._lines):
                if count % _LINES_AT_ONCE == 0:
                    self._room.acquire()
                was_empty = self._queue.empty()
                self._queue.put(line)
                for listener in self.listeners if was_empty else ():
                    listener()
            self._queue.put(None)
        except Exception as error:
            self._queue.put(error)
