"""Keeps a model's answers on disk, so that no question is paid for twice."""

import hashlib
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress

import msgspec

from dragoman.errors import DragomanError
from dragoman.models import store
from dragoman.models.routing.endpoint import Endpoint
from dragoman.pipeline.instructed.chat import Question, Reply
from dragoman.runtime.usage import Redo

_VERSION = 1
_KEPT_SECONDS, _REDO_SECONDS = 90 * 24 * 3600, 24 * 3600


class Answers:
    """Only a digest of each question is stored. Several processes may share the file."""

    def __init__(self, model: Endpoint | str) -> None:
        self._model = model
        self._path = store.home() / "answers" / f"answers-{_VERSION}.sqlite"
        self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
        self._path.touch(0o600)
        with self._explained():
            self._database = sqlite3.connect(
                self._path, 60, isolation_level=None, check_same_thread=False
            )
            self._database.executescript(
                "PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = OFF;"
                "CREATE TABLE IF NOT EXISTS answers (question PRIMARY KEY, text, ending, made);"
                "CREATE INDEX IF NOT EXISTS by_age ON answers (made);"
                "CREATE TABLE IF NOT EXISTS redoing (endpoint PRIMARY KEY, since);"
            )
            oldest = time.time() - _KEPT_SECONDS
            self._database.execute("DELETE FROM answers WHERE made < ?", [oldest])

    def begin_redo(self, redo: Redo) -> float:
        """Gives the time from which answers count as new. It is that of a redo that was stopped."""
        name = str(self._model)
        with self._explained():
            query = "SELECT since FROM redoing WHERE endpoint = ? AND since > ?"
            stopped = self._database.execute(query, [name, redo.started - _REDO_SECONDS]).fetchall()
            since = redo.since.setdefault(name, stopped[0][0] if stopped else redo.started)
            self._database.execute("REPLACE INTO redoing VALUES (?, ?)", [name, since])
        return since

    def end_redo(self) -> None:
        with self._explained():
            self._database.execute("DELETE FROM redoing WHERE endpoint = ?", [str(self._model)])

    def get(self, question: Question, since: float) -> Reply | None:
        with self._explained():
            rows = self._database.execute(
                "SELECT text, ending FROM answers WHERE question = ? AND made >= ?",
                [self.digest(question), since],
            ).fetchall()
        return Reply(*rows[0]) if rows else None

    def put(self, question: Question, reply: Reply) -> None:
        row = self.digest(question), *reply, time.time()
        with self._explained():
            self._database.execute("REPLACE INTO answers VALUES (?, ?, ?, ?)", row)

    def forget(self, digests: Iterable[bytes]) -> None:
        with self._explained():
            self._database.executemany("DELETE FROM answers WHERE question = ?", zip(digests))

    def digest(self, question: Question) -> bytes:
        return hashlib.sha256(msgspec.json.encode([self._model, question])).digest()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise DragomanError(
                f"cannot keep answers in {self._path} ({error}); check the disk, or delete the file"
            ) from None


class Journal:
    """Keeps a local model's answers until their call has ended, so that a stopped one goes on.

    The model would give the same answers again, so a disk that cannot keep them is no error.
    """

    def __init__(self, model: str, ask: Callable[[Question], Future[Reply]]) -> None:
        self._ask, self._asked = ask, list[bytes]()
        self._answers: Answers | None = None
        with suppress(OSError, DragomanError):
            self._answers = Answers(model)

    def ask(self, question: Question) -> Future[Reply]:
        if not (answers := self._answers):
            return self._ask(question)
        self._asked.append(answers.digest(question))
        kept: Future[Reply] = Future()
        with suppress(DragomanError):
            if reply := answers.get(question, 0):
                kept.set_result(reply)
                return kept

        def keep(done: Future[Reply]) -> None:
            with suppress(DragomanError):
                if self._answers and not done.cancelled() and not done.exception():
                    answers.put(question, done.result())

        (future := self._ask(question)).add_done_callback(keep)
        return future

    def finish(self) -> None:
        answers, self._answers = self._answers, None
        with suppress(DragomanError):
            if answers:
                answers.forget(self._asked)
