"""Reads a checkpoint's settings, and refuses by name those that we cannot use."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import msgspec

from dragoman.errors import InputError, ModelError, first_line
from dragoman.models.importers.decoder_only.checkpoint import unsupported

T = TypeVar("T")

# The spec has tighter limits. These only keep the arithmetic and the lists that precede it small.
_LARGEST_COUNT = 1 << 30
_LARGEST_NUMBER = 1e30
_MOST_LAYERS = 1 << 10


class Settings:
    """A null value counts as a missing one. A setting with no default is required."""

    def __init__(self, name: str, values: Mapping[str, Any]) -> None:
        """`name` is what the user calls the model."""
        self.name = name
        self.values = {key: value for key, value in values.items() if value is not None}

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def refuse(self, key: str) -> ModelError:
        return unsupported(self.name, f"its {key} is {self.values.get(key)!r:.80}")

    def get(self, key: str, kind: type[T], default: T | None = None) -> T:
        if key not in self.values and default is None:
            raise ModelError(f"{self.name} has no setting {key}; get a complete copy of it")
        try:
            return msgspec.convert(self.values.get(key, default), kind)
        except msgspec.ValidationError:
            raise self.refuse(key) from None

    def count(self, key: str, default: int | None = None, most: int = _LARGEST_COUNT) -> int:
        if not 1 <= (value := self.get(key, int, default)) <= most:
            raise self.refuse(key)
        return value

    def layer_count(self, key: str, default: int | None = None) -> int:
        return self.count(key, default, _MOST_LAYERS)

    def positive(self, key: str, default: float | None = None) -> float:
        if not 1 / _LARGEST_NUMBER < (value := self.get(key, float, default)) < _LARGEST_NUMBER:
            raise self.refuse(key)
        return value

    def table(self, key: str) -> dict[str, Any]:
        """Nested settings, which may be missing."""
        return self.get(key, dict[str, Any], {})

    def expect(self, key: str, *allowed: object) -> None:
        """Refuses a model that has this setting with any other value."""
        if key in self.values and self.values[key] not in allowed:
            raise self.refuse(key)

    @contextmanager
    def making_spec(self) -> Iterator[None]:
        """What the spec refuses here is the model's fault, and not that of the user's input."""
        try:
            yield
        except InputError as error:
            raise unsupported(self.name, first_line(error)) from error
