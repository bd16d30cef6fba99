"""The models that a server offers: which of them take a text from one language to another, and
which are in memory. It is fixed at the start, so no request can name a model or a path."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import NamedTuple

from dragoman.backends import Compute
from dragoman.checkpoint.folder import WEIGHTS, ModelFolder
from dragoman.errors import InputError, ModelError
from dragoman.pipeline.model import Model
from dragoman.text.languages import by_script, primary, same

PIVOT = "en"


class Leg(NamedTuple):
    """One model's part of a translation."""

    model: int
    source: str
    target: str


class Shelf:
    def __init__(self, folders: Sequence[ModelFolder], compute: Compute, budget: int) -> None:
        """Of two models for a pair, the first counts. `budget` is in bytes."""
        self.compute = compute
        self._folders = folders
        self._budget = budget
        self._sizes = [_size(folder, compute) for folder in folders]
        self._legs: dict[tuple[str, str], list[Leg]] = {}
        for index, folder in enumerate(folders):
            name = folder.config.origin.name or folder.path
            if not (pairs := pairs_of(folder)):
                raise ModelError(f"{name} names no languages to translate; serve another model")
            if self._sizes[index] > budget:
                raise InputError(f"{name} needs {self._sizes[index] >> 20} MB; raise --max-memory")
            for source, target in pairs:
                legs = self._legs.setdefault((_family(source), _family(target)), [])
                legs.append(Leg(index, source, target))
        self.sources = sorted({source for source, _ in self._legs}, key=lambda c: (c != PIVOT, c))
        self.languages = sorted({code for pair in self._legs for code in pair})
        self.loaded: dict[int, dict[Leg, Model]] = {}
        """The least recently used first."""
        self._users: Counter[int] = Counter()
        self._freed = asyncio.Event()
        self._loading = asyncio.Lock()

    def targets(self, source: str) -> list[str]:
        return [code for code in self.languages if code != source and self._find(source, code)]

    def way(self, source: str, target: str) -> list[Leg]:
        """None within one language, and two through English."""
        if same(source, target):
            return []
        if legs := self._find(source, target):
            return legs
        offered = ", ".join(self.targets(_family(source))[:20])
        fix = f"from {source} it has {offered}" if offered else "ask for its languages"
        raise InputError(f"the server has no model from {source} to {target}; {fix}")

    def _find(self, source: str, target: str) -> list[Leg]:
        if direct := self._leg(source, target):
            return [direct]
        first, second = self._leg(source, PIVOT), self._leg(PIVOT, target)
        return [first, second] if first and second else []

    def _leg(self, source: str, target: str) -> Leg | None:
        legs = self._legs.get((_family(source), _family(target)), [])
        fits = (_fit(leg.target, target) * 4 + _fit(leg.source, source) for leg in legs)
        return max(zip(fits, legs, strict=True), key=lambda pair: pair[0])[1] if legs else None

    @asynccontextmanager
    async def using(self, leg: Leg) -> AsyncIterator[Model]:
        """Loads the model if need be, once there is room for it."""
        while leg.model not in self.loaded:
            # Shielded, since a thread would go on loading after its client had left.
            await asyncio.shield(self._load(leg))
        self.loaded[leg.model] = directions = self.loaded.pop(leg.model)
        if leg not in directions:
            directions[leg] = next(iter(directions.values())).turned(leg.source, leg.target)
        self._users[leg.model] += 1
        try:
            yield directions[leg]
        finally:
            self._users[leg.model] -= 1
            self._freed.set()

    async def _load(self, leg: Leg) -> None:
        async with self._loading:
            if leg.model in self.loaded:
                return
            await asyncio.sleep(0.01)  # Whoever had the last one loaded gets to use it first.
            while sum(self._sizes[i] for i in (*self.loaded, leg.model)) > self._budget:
                if idle := [i for i in self.loaded if not self._users[i]]:
                    del self.loaded[idle[0]]
                else:
                    self._freed.clear()
                    await self._freed.wait()
            folder = self._folders[leg.model]
            model = await asyncio.to_thread(Model, folder, leg.source, leg.target, self.compute)
            self.loaded[leg.model] = {leg: model}


def pairs_of(folder: ModelFolder) -> list[tuple[str, str]]:
    config = folder.config
    if config.task != "translate":
        return []
    named = [(route.source, route.target) for route in config.routes]
    every = [(one, other) for one in config.languages for other in config.languages]
    return [(one, other) for one, other in named + every if one and other and not same(one, other)]


def _size(folder: ModelFolder, compute: Compute) -> int:
    folder.check_weights()
    in_int8 = compute.kind == "native" and folder.config.architecture == "transformer"
    return (folder.path / WEIGHTS).stat().st_size // (4 if in_int8 else 1)


def _family(code: str) -> str:
    return "nb" if same(code, "nb") else primary(code)


def _fit(offered: str, asked: str) -> int:
    """The very variant is best, then the plain language, then its usual script."""
    asked = by_script(asked)
    return 3 if offered == asked else 2 if "-" not in offered else int(offered == "zh-hans")
