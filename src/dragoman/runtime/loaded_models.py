"""The models in memory. To keep to a budget, the least recently used idle one is unloaded."""

import gc
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from dragoman.backends.compute import Compute
from dragoman.checkpoint.folder import Leg, ModelFolder
from dragoman.errors import InputError
from dragoman.pipeline.model import LoadedModel
from dragoman.runtime.cancelling import POLL_SECONDS, check_cancelled

Shared = Mapping[str, bytes | None]
"""For each model's folder, the weights that another process has loaded and this one maps."""


class Models:
    def __init__(
        self, compute: Compute, budget: int | None = None, shared: Shared | None = None
    ) -> None:
        """`budget` is in bytes of weights."""
        self._shared = shared or {}
        self._compute = compute
        self._budget = budget
        self.loaded: dict[str, LoadedModel] = {}
        """The models by their folder, with the least recently used first."""
        self._sizes: dict[str, int] = {}
        self._has_unloaded = False
        self.reset()

    def reset(self) -> None:
        """Also called in a forked child, where no other thread is using or loading anything."""
        self._changed = threading.Condition()
        self._users: Counter[str] = Counter()
        self._loading: set[str] = set()

    def size(self, folder: ModelFolder) -> int:
        if (key := str(folder.path)) not in self._sizes:
            size = sum(stamp.size for stamp in folder.stamps())
            self._sizes[key] = size // 4 if self._compute.uses_engine(folder) else size
        return self._sizes[key]

    def set_aside(self, name: str, size: int) -> None:
        """Takes room out of the budget, for a model that is never unloaded."""
        if self._budget is not None:
            if size > self._budget:
                raise InputError(
                    f"{name} needs {size >> 20} MB, and {self._budget >> 20} MB are allowed; raise "
                    "--max-memory"
                )
            self._budget -= size

    def fit_together(self, folders: Iterable[ModelFolder]) -> bool:
        sizes = {folder.path: self.size(folder) for folder in folders}
        return self._budget is None or sum(sizes.values()) <= self._budget

    @contextmanager
    def using(
        self, legs: Sequence[Leg], cancelled: threading.Event | None = None
    ) -> Iterator[list[LoadedModel]]:
        """Loads the models if need be, once there is room for all. They must fit together."""
        keys = {str(leg.folder.path): self.size(leg.folder) for leg in legs}
        with self._changed:
            while not self._make_room(set(keys)):
                check_cancelled(cancelled)
                self._changed.wait(POLL_SECONDS)
            self._users.update(keys.keys())
        try:
            yield [self._load(leg) for leg in legs]
        finally:
            self._release(keys.keys())

    @contextmanager
    def using_if_loaded(self, leg: Leg) -> Iterator[LoadedModel | None]:
        """Never waits for room or for the disk."""
        key = str(leg.folder.path)
        with self._changed:
            model = self._marked_as_used(key)
            keys = [key] if model else []
            self._users.update(keys)
        try:
            yield model.for_leg(leg) if model else None
        finally:
            self._release(keys)

    def _release(self, keys: Iterable[str]) -> None:
        with self._changed:
            self._users -= Counter(keys)
            self._changed.notify_all()

    def _marked_as_used(self, key: str) -> LoadedModel | None:
        """The model, if it is loaded. It moves to the end of the order of unloading."""
        if model := self.loaded.pop(key, None):
            self.loaded[key] = model
        return model

    def _make_room(self, keys: set[str]) -> bool:
        def fit(*groups: Iterable[str]) -> bool:
            taken = sum(self._sizes[key] for key in keys.union(*groups))
            return self._budget is None or taken <= self._budget

        if not fit(self._users):
            return False
        while not fit(self._users, self.loaded):
            del self.loaded[next(k for k in self.loaded if k not in keys and not self._users[k])]
            self._has_unloaded = True
        return True

    def _load(self, leg: Leg) -> LoadedModel:
        key = str(leg.folder.path)
        with self._changed:
            self._changed.wait_for(lambda: key not in self._loading)
            if model := self._marked_as_used(key):
                return model.for_leg(leg)
            self._loading.add(key)
        try:
            if self._has_unloaded:
                # What stages keep for a model refers back to it, so only this frees its weights.
                self._has_unloaded = False
                gc.collect()
            # This runs outside the lock, so that other models can be used meanwhile.
            model = LoadedModel(leg, self._compute, self._shared.get(key))
            return model
        finally:
            with self._changed:
                if model:
                    self.loaded[key] = model
                self._loading.remove(key)
                self._changed.notify_all()
