"""Keeps each finished window of a run, so that the same command goes on where it was stopped."""

import logging
import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec
from platformdirs import user_state_path

from dragoman.files import text_digest
from dragoman.speech.records import Passage

_VERSION = 1  # It is part of each file's name. Raise it with any change to the windows.
_KEPT_SECONDS = 30 * 24 * 3600
log = logging.getLogger("dragoman")


class Journal:
    """A file of JSON Lines that only its user can read."""

    def __init__(self, recording: Path, settings: object) -> None:
        status = recording.stat()
        key = _VERSION, os.path.realpath(recording), status.st_size, status.st_mtime_ns, settings
        self._path = user_state_path("dragoman") / "transcripts" / f"{text_digest(repr(key))}.jsonl"
        self._works = True

    def read(self) -> list[Passage]:
        found: list[Passage] = []
        with suppress(OSError):
            for line in self._path.read_bytes().splitlines():
                with suppress(ValueError):  # A kill may have left half a line.
                    number, passage = msgspec.json.decode(line, type=tuple[int, Passage])
                    found += [passage] * (number == len(found))
        return found

    def add(self, number: int, passage: Passage) -> None:
        try:
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                file.write(b"\n" + msgspec.json.encode((number, passage)))
        except OSError as error:
            if self._works:
                log.warning(
                    "cannot write to %s (%s), so a stopped run will start anew",
                    self._path.parent,
                    error.strerror,
                )
            self._works = False

    def delete(self) -> None:
        """Also deletes the journals of runs that nobody has taken up for a month."""
        with suppress(OSError):
            self._path.unlink(missing_ok=True)
            for other in self._path.parent.iterdir():
                if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    other.unlink()
