"""A process of our own that exchanges pickled messages with its parent.

It is started afresh and never forked, since the parent may have threads. It ends with its parent,
whose pipe then closes.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from dragoman.runtime.cancelling import POLL_SECONDS


class ChildGoneError(Exception):
    """It has ended, or was killed."""


class Child:
    def __init__(self, module: str) -> None:
        path = os.pathsep.join(filter(None, sys.path))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # A traceback there might quote a user's text.
            env=os.environ | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for the parent, which then ends it.
        )

    def send(self, message: object) -> None:
        assert self._process.stdin
        try:
            pickle.dump(message, self._process.stdin)  # Unlike `dumps`, it lets other threads in.
            self._process.stdin.flush()
        except OSError:
            raise ChildGoneError from None

    def receive(self) -> Any:
        assert self._process.stdout
        try:
            return pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise ChildGoneError from None

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        """From any thread."""
        self._process.kill()
        self._process.wait()

    @contextmanager
    def killed_when(self, condition: Callable[[], bool]) -> Iterator[None]:
        """That ends a wait in `send` or `receive`."""
        done = threading.Event()

        def watch() -> None:
            while not done.wait(POLL_SECONDS):
                if condition():
                    self.kill()

        (watcher := threading.Thread(target=watch, name="dragoman-watch", daemon=True)).start()
        try:
            yield
        finally:
            done.set()
            watcher.join()

    def close(self) -> None:
        """From the thread that talks to it."""
        self.kill()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()


class Parent:
    """The other end, in the child."""

    def __init__(self) -> None:
        self._out = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # A library that prints must not garble the messages.

    def send(self, message: object) -> None:
        self._out.write(pickle.dumps(message))
        self._out.flush()

    def receive(self) -> Any:
        return pickle.load(sys.stdin.buffer)

    def give_way(self) -> None:
        """The parent's short translations get the cores first."""
        if hasattr(os, "nice"):
            os.nice(10)

    def end_with_it(self) -> None:
        """For a child that will receive no more, and so would not notice its pipe closing."""

        def watch() -> None:
            os.read(0, 1)
            os._exit(1)

        threading.Thread(target=watch, daemon=True).start()
