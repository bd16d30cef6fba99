"""Keeps an endpoint's answers on disk, so that no question is paid for twice."""

import hashlib
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager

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

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._path = store.home() / "answers" / f"answers-{_VERSION}.sqlite"
        self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
        self._path.touch(0o600)
        with self._explained():
            self._database = sqlite3.connect(self._path, 60, isolation_level=None)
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
        name = str(self._endpoint)
        with self._explained():
            query = "SELECT since FROM redoing WHERE endpoint = ? AND since > ?"
            stopped = self._database.execute(query, [name, redo.started - _REDO_SECONDS]).fetchall()
            since = redo.since.setdefault(name, stopped[0][0] if stopped else redo.started)
            self._database.execute("REPLACE INTO redoing VALUES (?, ?)", [name, since])
        return since

    def end_redo(self) -> None:
        with self._explained():
            self._database.execute("DELETE FROM redoing WHERE endpoint = ?", [str(self._endpoint)])

    def get(self, question: Question, since: float) -> Reply | None:
        with self._explained():
            rows = self._database.execute(
                "SELECT text, ending FROM answers WHERE question = ? AND made >= ?",
                [self._digest(question), since],
            ).fetchall()
        return Reply(*rows[0]) if rows else None

    def put(self, question: Question, reply: Reply) -> None:
        row = self._digest(question), *reply, time.time()
        with self._explained():
            self._database.execute("REPLACE INTO answers VALUES (?, ?, ?, ?)", row)

    def _digest(self, question: Question) -> bytes:
        return hashlib.sha256(msgspec.json.encode([self._endpoint, question])).digest()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise DragomanError(
                f"cannot keep answers in {self._path} ({error}); check the disk, or delete the file"
            ) from None
