"""The glossaries and memories that the operator gives to all clients, each for its own pairs."""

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
        self._read: dict[Direction, Resources] = {}
        self._lock = threading.Lock()
        self._used: dict[Path, list[str]] = {path: [] for path in (*glossaries, *memories)}
        self._unfit: dict[Path, OtherLanguagesError] = {}
        pairs = [(source, target) for source in router.sources for target in router.targets(source)]
        self._has_one_pair = len(pairs) == 1
        for source, target in pairs[:_READ_AT_START]:
            self.resources(source, target)
        for path, used in self._used.items():
            if used:
                log.warning("%s serves %s", path, listed(used))
            elif len(pairs) > _READ_AT_START:
                log.warning("%s has none of the first %d pairs", path, _READ_AT_START)
            else:
                cause = str(self._unfit.get(path, f"{path} is empty")).partition("; ")[0]
                raise InputError(f"{cause}; give a file for a pair that is served")

    def resources(self, source: str, target: str) -> Resources:
        if not self._used:
            return Resources()
        # Clients choose the codes, so only the variants that they are shown are told apart.
        plain = language(target)
        closest = max([plain, *self._variants.get(plain, ())], key=lambda c: closeness(c, target))
        if (direction := Direction(language(source), closest)) not in self._read:
            with self._lock:
                self._read[direction] = self._read.get(direction) or self._resources(direction)
        return self._read[direction]

    def _resources(self, direction: Direction) -> Resources:
        terms: dict[str, str] = {}
        for each in self._fitting(self._glossaries, read_glossary, direction):
            terms |= each
        parts = list(self._fitting(self._memories, read_memory, direction))
        memory = Memory(*parts) if len(parts) > 1 else next(iter(parts), None)
        if memory:
            memory.index()
        return Resources(Glossary(terms, direction.source) if terms else None, memory)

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
            self._used[path].append("-".join(direction))
            yield found
