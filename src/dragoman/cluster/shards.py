"""Texts that are cut into shards on disk, and the shards' translations beside them.

A shard is named by a digest of its texts and of all that decides their translation. So a rerun
finds what is finished, and never takes the result of another input or setting for its own.
"""

import hashlib
import itertools
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from dragoman.files import staged
from dragoman.pipeline.records import Finished
from dragoman.pipeline.settings import check_text
from dragoman.text.marked import Marked

_CHARACTERS = 30_000  # In a shard. That is seconds of work, so a task's overhead is small.


class Shards:
    def __init__(self, folder: Path, recipe: bytes) -> None:
        self._folder = folder
        self._recipe = recipe
        self.names: list[str] = []
        self._texts: list[str | Marked] = []
        self._size = 0

    def add(self, texts: Iterable[str | Marked]) -> None:
        for text in texts:
            check_text(text if isinstance(text, str) else text.text)
            self._texts.append(text)
            self._size += 1 + len(text if isinstance(text, str) else text.text)
            if self._size >= _CHARACTERS:
                self.close()

    def close(self) -> None:
        """Writes the current shard, and begins a new one."""
        if self._texts:
            data = msgspec.json.encode(self._texts)
            self.names.append(name := hashlib.sha256(self._recipe + data).hexdigest()[:32])
            self._write(f"{name}.in", data)
        self._texts, self._size = [], 0

    def unfinished(self) -> list[str]:
        return [n for n in dict.fromkeys(self.names) if not (self._folder / f"{n}.out").exists()]

    def source(self, name: str) -> bytes:
        return (self._folder / f"{name}.in").read_bytes()

    def finish(self, name: str, data: bytes) -> None:
        self._write(f"{name}.out", data)

    def texts(self) -> Iterator[str | Marked]:
        for name in self.names:
            yield from msgspec.json.decode(self.source(name), type=list[str | Marked])

    def results(self) -> Iterator[Finished]:
        """Yields the translations in the order of the texts."""
        for name in self.names:
            data = (self._folder / f"{name}.out").read_bytes()
            yield from msgspec.json.decode(data, type=list[Finished])

    def clear(self) -> None:
        for name, suffix in itertools.product(self.names, ("in", "out")):
            (self._folder / f"{name}.{suffix}").unlink(missing_ok=True)
        with suppress(OSError):  # Another run's shards may be there.
            self._folder.rmdir()

    def _write(self, name: str, data: bytes) -> None:
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        with staged(self._folder / name) as temporary:
            temporary.write_bytes(data)
