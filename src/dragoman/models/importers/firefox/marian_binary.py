"""Marian's binary container of tensors, model.*.bin.

Little-endian: a version and a count of items; each item's name length, type, rank and data length;
the names; the shapes; padding to a multiple of 256; and the data. A fault is a ValueError.
"""

import math
import struct
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from dragoman.arrays import Floats

BYTES, FLOAT32, INT8, INT16 = 0x0101, 0x0404, 0x4101, 0x4102
_DTYPES = {BYTES: "u1", FLOAT32: "<f4", INT8: "i1", INT16: "<i2"}
_VERSION = 1
_ALIGNMENT = 256
_MOST_ITEMS, _LONGEST_NAME, _HIGHEST_RANK = 1 << 16, 1024, 4


class Item(NamedTuple):
    type: int
    shape: tuple[int, ...]
    data: bytes | memoryview
    """The bytes without padding. In INT8 and INT16, a float32 to divide by follows the integers."""

    @classmethod
    def of_floats(cls, values: Floats) -> "Item":
        return cls(FLOAT32, values.shape, values.astype("<f4").tobytes())

    @classmethod
    def quantised(cls, values: Floats, shape: tuple[int, ...]) -> "Item":
        """Quantises to int8, with one scale for all values. `shape` is what the header says."""
        # The scale keeps 16 bits, so that quantising the values again gives the very same scale.
        mantissa, exponent = math.frexp(127 / max(float(np.abs(values).max()), 1e-20))
        multiplier = np.float32(math.ldexp(round(mantissa * 2**16), exponent - 16))
        integers = np.rint(values * multiplier).astype(np.int8)
        return cls(INT8, shape, integers.tobytes() + struct.pack("<f", multiplier))

    @property
    def is_quantised(self) -> bool:
        return self.type in (INT8, INT16)

    def floats(self) -> Floats:
        """The values as a flat array, in the order of the file."""
        if self.type == BYTES:
            raise ValueError("holds text, not numbers")
        stored = np.frombuffer(self.data, _DTYPES[self.type], math.prod(self.shape))
        values = stored.astype(np.float32)
        if self.is_quantised:
            [multiplier] = struct.unpack("<f", self.data[-4:])
            if not 1e-30 < multiplier < math.inf:
                raise ValueError(f"has the scale {multiplier}")
            values /= multiplier
        if not np.isfinite(values).all():
            raise ValueError("holds NaN or infinity")
        return values


def as_stored(tensor: Floats) -> Floats:
    """What is left of a tensor once it has been written and read. A second trip changes nothing."""
    if tensor.ndim < 2:
        return tensor
    return Item.quantised(tensor, tensor.shape).floats().reshape(tensor.shape)


def read_container(data: bytes) -> dict[str, Item]:
    """The items are views of `data`, so no size in a header makes us allocate anything."""
    rest = memoryview(data)

    def take(size: int) -> memoryview:
        nonlocal rest
        if size > len(rest):
            raise ValueError("it is cut short, or its header claims more than it holds")
        taken, rest = rest[:size], rest[size:]
        return taken

    version, count = struct.unpack("<2Q", take(16))
    if version != _VERSION or not 0 < count <= _MOST_ITEMS:
        raise ValueError("it is not a Marian binary model")
    headers = list(struct.iter_unpack("<4Q", take(32 * count)))
    if any(length > _LONGEST_NAME or rank > _HIGHEST_RANK for length, _, rank, _ in headers):
        raise ValueError("an item has an impossible name or rank")
    names = [_name(take(length)) for length, _, _, _ in headers]
    shapes = [struct.unpack(f"<{rank}i", take(4 * rank)) for _, _, rank, _ in headers]
    take(*struct.unpack("<Q", take(8)))

    items: dict[str, Item] = {}
    for name, shape, (_, kind, _, length) in zip(names, shapes, headers, strict=True):
        if kind not in _DTYPES:
            raise ValueError(f"{name} has the unknown type {kind:#06x}")
        scale_size = 4 if kind in (INT8, INT16) else 0
        size = math.prod(shape) * np.dtype(_DTYPES[kind]).itemsize + scale_size
        if min(shape, default=1) < 1 or size > length:
            raise ValueError(f"the shape of {name} does not fit its data")
        if name in items:
            raise ValueError(f"it holds {name} twice")
        items[name] = Item(kind, shape, take(length)[:size])
    return items


def _name(stored: memoryview) -> str:
    name = bytes(stored[:-1]).decode("latin-1")
    if bytes(stored[-1:]) != b"\0" or not (name.isascii() and name.isprintable()):
        raise ValueError("an item's name is not text")
    return name


def container_bytes(items: Mapping[str, Item]) -> bytes:
    names = [name.encode() + b"\0" for name in items]
    blocks = [bytes(item.data) + bytes(-len(item.data) % _ALIGNMENT) for item in items.values()]
    head = struct.pack("<2Q", _VERSION, len(items))
    for name, item, block in zip(names, items.values(), blocks, strict=True):
        head += struct.pack("<4Q", len(name), item.type, len(item.shape), len(block))
    head += b"".join(names)
    head += b"".join(struct.pack(f"<{len(item.shape)}i", *item.shape) for item in items.values())
    padding = -(len(head) + 8) % _ALIGNMENT
    return b"".join([head, struct.pack("<Q", padding), bytes(padding), *blocks])
