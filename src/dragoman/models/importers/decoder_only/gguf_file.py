"""The GGUF container: a header, metadata, a table of tensors, and then the tensors' bytes.

The `gguf` library's reader trusts the file's counts, and is slow on a vocabulary. Here each count
and length is checked against what is left of the file, before anything of that size is made.
"""

import math
import os
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from dragoman.errors import ModelError, first_line
from dragoman.models.importers.decoder_only.gguf_types import tensor_type
from dragoman.models.importers.decoder_only.tensors import corrupt
from dragoman.models.importers.source import StoredTensor

_MAGIC = b"GGUF"
_VERSIONS = (2, 3)
_STRING, _ARRAY, _BOOL = 8, 9, 7
_NUMBERS = {
    **{0: "u1", 1: "i1", 2: "<u2", 3: "<i2", 4: "<u4", 5: "<i4"},
    **{6: "<f4", _BOOL: "u1", 10: "<u8", 11: "<i8", 12: "<f8"},
}
_MOST_DIMENSIONS = 4
# A false length fits easily inside a file of gigabytes, so the file's size is not bound enough.
# A vocabulary of 262,144 pieces with its merges needs about a quarter of these bytes.
_MOST_HEADER_BYTES = 1 << 26
_MOST_STRINGS = 1 << 21
_MOST_ENTRIES = 1 << 14


class _Entry(NamedTuple):
    shape: tuple[int, ...]
    type_number: int
    offset: int


class GgufFile:
    def __init__(self, path: Path, name: str) -> None:
        """Reads all that comes before the tensors' bytes. `name` is what the user calls it."""
        self._path = path
        self._name = name
        self.metadata: dict[str, Any] = {}
        """Each value is a Python scalar, a string, a list of strings or a NumPy array."""
        self._entries: dict[str, _Entry] = {}
        try:
            with path.open("rb") as file:
                self._size = os.fstat(file.fileno()).st_size
                self._check_format(file.read(8))
                self._read_header(_Reader(file, self._size, name))
                self._header_end = file.tell()
        except OSError as error:
            raise ModelError(f"cannot read {name} ({first_line(error)}); check its path") from error

    def tensors(self) -> dict[str, StoredTensor]:
        """Checks that each has a type that we decode, and bytes of its own inside the file."""
        alignment = self.metadata.get("general.alignment", 32)
        if type(alignment) is not int or alignment < 1 or alignment.bit_count() != 1:
            raise corrupt(self._name, "its general.alignment is not a power of two")
        data = free = self._header_end + -self._header_end % alignment
        numbers = sorted({entry.type_number for entry in self._entries.values()})
        types = {number: tensor_type(self._name, number) for number in numbers}
        tensors = {}
        for key, entry in sorted(self._entries.items(), key=lambda item: item[1].offset):
            kind, start = types[entry.type_number], data + entry.offset
            end = start + math.prod(entry.shape) // kind.block_values * kind.block_bytes
            if 0 in entry.shape or entry.shape[-1] % kind.block_values:
                fault = f"has shape {entry.shape}, which {kind.name} cannot hold"
            elif start < free or entry.offset % alignment:
                fault = "overlaps another, or is not aligned"
            elif end > self._size:
                fault = f"ends at byte {end:,} of a file of {self._size:,}"
            else:
                tensors[key] = StoredTensor(self._path, start, end, kind.name, entry.shape)
                free = end
                continue
            raise corrupt(self._name, f"tensor {key!r:.100} {fault}")
        return tensors

    def _check_format(self, start: bytes) -> None:
        if len(start) < 8 or not start.startswith(_MAGIC):
            raise ModelError(f"{self._name} is not a GGUF file; check it, or download it again")
        if (version := int.from_bytes(start[4:], "little")) not in _VERSIONS:
            is_swapped = int.from_bytes(start[4:], "big") in _VERSIONS
            cause = "it is big-endian" if is_swapped else f"its GGUF version is {version}"
            raise ModelError(
                f"{self._name} is not supported: {cause}; choose a little-endian file of version 3"
            )

    def _read_header(self, reader: "_Reader") -> None:
        # The shortest entries have an empty name, and one dimension or a value of one byte.
        tensors = reader.count("tensors", 32, _MOST_ENTRIES)
        settings = reader.count("settings", 13, _MOST_ENTRIES)
        for _ in range(settings):
            if (key := reader.string()) in self.metadata:
                raise corrupt(self._name, f"it has the setting {key!r:.100} twice")
            self.metadata[key] = reader.value()
        for _ in range(tensors):
            if (key := reader.string()) in self._entries:
                raise corrupt(self._name, f"it has tensor {key!r:.100} twice")
            if not 1 <= (dimensions := reader.integer(4)) <= _MOST_DIMENSIONS:
                raise corrupt(self._name, f"tensor {key!r:.100} has {dimensions} dimensions")
            # The file gives the length of a row first, where NumPy gives it last.
            shape = tuple(reader.integer(8) for _ in range(dimensions))[::-1]
            self._entries[key] = _Entry(shape, reader.integer(4), reader.integer(8))


class _Reader:
    """Reads the header's values in turn."""

    def __init__(self, file: BinaryIO, size: int, name: str) -> None:
        self._file = file
        self._name = name
        self._left = min(size, _MOST_HEADER_BYTES) - file.tell()
        self._strings_left = _MOST_STRINGS

    def take(self, length: int) -> bytes:
        if length > self._left or len(data := self._file.read(length)) < length:
            raise corrupt(self._name, "its header is cut short, or has a false length")
        self._left -= length
        return data

    def integer(self, length: int) -> int:
        return int.from_bytes(self.take(length), "little")

    def count(self, what: str, least_bytes: int, most: int = _MOST_HEADER_BYTES) -> int:
        """How many things follow, each of which takes at least so many bytes."""
        count = self.integer(8)
        if count > most or count * least_bytes > self._left:
            raise corrupt(self._name, f"its header claims {count:,} {what}, which it cannot hold")
        return count

    def string(self) -> str:
        try:
            return self.take(self.integer(8)).decode()
        except UnicodeDecodeError:
            raise corrupt(self._name, "its header has text that is not UTF-8") from None

    def value(self) -> Any:
        kind = self.integer(4)
        if kind == _STRING:
            return self.string()
        if kind != _ARRAY:
            number = self._numbers(kind, is_array=False)[0]
            # Its shortest decimal is what the converter was given: 1e-05, and not 9.9999997e-06.
            return float(str(number)) if isinstance(number, np.float32) else number.item()
        if (kind := self.integer(4)) != _STRING:
            return self._numbers(kind, is_array=True)
        count = self.count("texts", 8, self._strings_left)
        self._strings_left -= count
        return [self.string() for _ in range(count)]

    def _numbers(self, kind: int, is_array: bool) -> np.ndarray[Any, Any]:
        if kind not in _NUMBERS:
            raise corrupt(self._name, f"its header has a value of type {kind} where none can be")
        dtype = np.dtype(_NUMBERS[kind])
        count = self.count("numbers", dtype.itemsize) if is_array else 1
        numbers = np.frombuffer(self.take(count * dtype.itemsize), dtype)
        return numbers.astype(bool) if kind == _BOOL else numbers
