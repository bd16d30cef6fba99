"""The one kind of child process: a generator that runs there, and is sent messages from here.

Replicas, very long texts and the server's readers all use it. It is started afresh and never
forked, since the parent may have threads. It ends with its parent, whose pipe then closes.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from dragoman.runtime.cancelling import POLL_SECONDS


class ChildGoneError(Exception):
    """The child process has ended, or was killed."""


class Child:
    def __init__(self, task: Callable[[], Generator[Any, Any, None]]) -> None:
        """`task` is pickled, as are the messages. As with any generator, the first is None."""
        self._unsent: list[object] = [task]
        path = os.pathsep.join(filter(None, sys.path))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # A traceback there might quote a user's text.
            env=os.environ | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for the parent, which then ends it.
        )

    def ask(self, message: object = None) -> Any:
        """Gives what the task yields next. If that is an exception, it is raised here."""
        assert self._process.stdin and self._process.stdout
        messages, self._unsent = [*self._unsent, message], []
        try:
            for each in messages:
                pickle.dump(each, self._process.stdin)  # Unlike `dumps`, it lets other threads in.
            self._process.stdin.flush()
            answer = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise ChildGoneError from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        """Any thread may call this."""
        self._process.kill()
        self._process.wait()

    @contextmanager
    def killed_when(self, condition: Callable[[], bool]) -> Iterator[None]:
        """Kills the child if `condition` comes true during the block, which interrupts `ask`."""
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
        """Only the thread that talks to the child may call this."""
        self.kill()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()


def give_way() -> None:
    """Lowers this process's priority, to leave the cores to the parent's short translations."""
    if hasattr(os, "nice"):
        os.nice(10)


def _main() -> None:
    out, messages = os.fdopen(os.dup(1), "wb"), queue.SimpleQueue[Any]()
    os.dup2(2, 1)  # A library that prints must not garble the answers.

    def listen() -> None:
        """Runs on a thread, so that a busy task also ends as soon as the pipe closes."""
        try:
            while True:
                messages.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    try:
        task = messages.get()()
        while True:
            out.write(pickle.dumps(task.send(messages.get())))
            out.flush()
    finally:
        os._exit(1)  # Python would wait at exit for the thread that holds stdin.


if __name__ == "__main__":
    _main()
