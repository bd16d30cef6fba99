"""The glossaries and memories that the operator gives to all clients, each for its own pairs."""

import glob
import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from dragoman.corpora.terminology import read_glossary
from dragoman.errors import InputError
from dragoman.memory.reading import read_memory
from dragoman.memory.store import Memory
from dragoman.models.routing.router import Router, listed
from dragoman.server import codes
from dragoman.server.refusal import Refusal
from dragoman.text.direction import (
    UNKNOWN,
    Direction,
    OtherLanguagesError,
    fits_any_target,
    keeps_only,
)
from dragoman.text.glossary import Glossary
from dragoman.text.languages import closeness, language

T = TypeVar("T")
_READ_AT_START = 40  # Language pairs. The files for any others are read at their first use.
_MOST_KEPT = 10_000  # Pairs. An endpoint takes any language, so clients could name no end of them.
log = logging.getLogger("dragoman")


class Resources(NamedTuple):
    glossary: Glossary | None = None
    memory: Memory | None = None


class Team:
    """Where several files disagree, the later ones win."""

    def __init__(
        self, router: Router, glossaries: Sequence[Path] = (), memories: Sequence[Path] = ()
    ) -> None:
        self._glossaries, self._memories = glossaries, memories
        self._variants = {code: codes.variants(router, code) for code in codes.targets(router)}
        self._read: dict[Direction, Resources | None] = {}
        """None stands for a pair for which a file is faulty."""
        self._lock = threading.Lock()
        self._used: dict[Path, list[str]] = {path: [] for path in (*glossaries, *memories)}
        self._unfit: dict[Path, OtherLanguagesError] = {}
        local = Router(router.folders)
        pairs = [(source, target) for source in local.sources for target in local.targets(source)]
        self._has_one_pair = len(pairs) == 1 and not router.chat
        first = pairs[:_READ_AT_START]
        # Of an endpoint's thousands of pairs, one shows that the files can be read.
        if router.chat and router.sources:
            first.append((router.sources[0], codes.usual_target(router, router.sources[0])))
        for direction in dict.fromkeys(self._direction(*pair) for pair in first):
            self._read[direction] = self._resources(direction)
        for path, used in self._used.items():
            if router.chat and (used or _exists(path)):
                log.warning("%s serves each pair that it has, and is read at its first use", path)
            elif used:
                log.warning("%s serves %s", path, listed(used))
            elif len(pairs) > _READ_AT_START:
                log.warning("%s has none of the first %d pairs", path, _READ_AT_START)
            else:
                cause = str(self._unfit.get(path, f"{path} is empty")).partition("; ")[0]
                raise InputError(f"{cause}; give a file for a pair that is served")

    def resources(self, source: str, target: str) -> Resources:
        if not self._used:
            return Resources()
        direction = self._direction(source, target)
        found = self._read[direction] if direction in self._read else self._read_late(direction)
        if found is None:
            raise Refusal(
                503, "the server's glossary or memory for this pair is faulty; tell its operator"
            )
        return found

    def _direction(self, source: str, target: str) -> Direction:
        # Clients choose the codes, so only the variants that they are shown are told apart.
        plain = language(target)
        closest = max([plain, *self._variants.get(plain, ())], key=lambda c: closeness(c, target))
        return Direction(language(source), closest)

    def _read_late(self, direction: Direction) -> Resources | None:
        """A fault's message names the operator's file, so it goes to the log alone."""
        with self._lock:
            if direction in self._read:
                return self._read[direction]
            try:
                found = self._resources(direction)
            except InputError as error:
                log.error("error: %s", error)
                found = None
            if len(self._read) < _MOST_KEPT:
                self._read[direction] = found
            return found

    def _resources(self, direction: Direction) -> Resources:
        terms: dict[str, str] = {}
        for each in self._fitting(self._glossaries, read_glossary, direction):
            terms |= each
        parts = list(self._fitting(self._memories, read_memory, direction))
        memory = Memory(*parts) if len(parts) > 1 else next(iter(parts), None)
        if memory:
            memory.index()
        return Resources(Glossary(terms, *direction) if terms else None, memory)

    def _fitting(
        self, paths: Sequence[Path], read: Callable[[Path, Direction], T], direction: Direction
    ) -> Iterator[T]:
        """One pair's translations must never be given for another."""
        for path in paths:
            try:
                found = read(path, direction)
            except OtherLanguagesError as error:
                self._unfit.setdefault(path, error)
                continue
            if not self._has_one_pair and not keeps_only(found):
                if fits_any_target(partial(read, path), UNKNOWN.source):
                    raise InputError(
                        f"{path} does not name its languages, and several pairs are served; name "
                        "them, in a table with a header row such as en,de"
                    )
                if fits_any_target(partial(read, path), direction.source):
                    continue  # Such as a German PO file, read backwards for German to French.
            if len(self._used[path]) <= _READ_AT_START:
                self._used[path].append("-".join(direction))
            yield found


def _exists(path: Path) -> bool:
    """A memory may be named by the stem of two files."""
    return path.exists() or any(path.parent.glob(f"{glob.escape(path.name)}.*"))
