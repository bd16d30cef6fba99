"""Reads pytorch_model.bin without torch, and without running anything that the file names."""

import math
import mmap
import pickle
import zipfile
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from dragoman.arrays import Floats
from dragoman.errors import ModelError

_LEGACY_MAGIC = 0x1950A86A20F9469CFC6C
_MAX_PICKLE = 1 << 24
_STORAGES = {
    "FloatStorage": "F32",
    "HalfStorage": "F16",
    "BFloat16Storage": "BF16",
    "DoubleStorage": "F64",
    "LongStorage": "I64",
}
_DTYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2", "F64": "<f8", "I64": "<i8"}


def floats(data: Any, dtype: str) -> Floats:
    """A buffer of little-endian numbers as float32. `dtype` is a name from safetensors."""
    if dtype not in _DTYPES:
        raise ValueError(f"tensors of type {dtype} are not supported")
    values = np.frombuffer(data, _DTYPES[dtype])
    if dtype == "BF16":  # The upper half of a float32.
        return (values.astype(np.uint32) << 16).view(np.float32)
    return values.astype(np.float32, copy=False)


class _Storage(NamedTuple):
    key: str
    dtype: str


class _Tensor(NamedTuple):
    storage: _Storage
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def view(self, values: Floats) -> Floats:
        steps = list(zip(self.shape, self.strides, strict=True))
        last = self.offset + sum((size - 1) * stride for size, stride in steps)
        negative = min(self.offset, 0, *self.shape, *self.strides) < 0
        if negative or last >= len(values) or math.prod(self.shape) > len(values):
            raise ValueError("a tensor reaches outside its storage")
        strides = [stride * values.itemsize for stride in self.strides]
        return np.lib.stride_tricks.as_strided(
            values[self.offset :], self.shape, strides, writeable=False
        )


class _TensorsOnly(pickle.Unpickler):
    def __init__(self, file: IO[bytes], path: Path) -> None:
        super().__init__(file)
        self.path = path
        self.storages: dict[str, _Storage] = {}

    def find_class(self, module: str, name: str) -> Any:
        # New functions each time: a pickle can set attributes on what it is given.
        match module, name:
            case "collections", "OrderedDict":
                return lambda *items: OrderedDict(*items)
            case "torch._utils", "_rebuild_tensor_v2" | "_rebuild_tensor":
                return lambda *arguments: _Tensor(*arguments[:4])
            case "torch._utils", "_rebuild_parameter":
                return lambda tensor, *_: tensor
            case "torch", _ if name in _STORAGES:
                return _STORAGES[name]
        raise ModelError(
            f"{self.path} refers to {f'{module}.{name}'!r}, and only plain tensors are loaded; "
            "if you trust it, save its weights as safetensors"
        )

    def persistent_load(self, pid: Any) -> _Storage:
        _, dtype, key, _device, _size, *view = pid
        if any(view):
            raise ValueError("it has views of storages, which PyTorch 0.4 last wrote")
        return self.storages.setdefault(key, _Storage(key, dtype))


def read_torch_file(path: Path) -> dict[str, Floats]:
    try:
        with path.open("rb") as file:
            zipped = file.read(4) == b"PK\x03\x04"
            file.seek(0)
            return _read_zip(file, path) if zipped else _read_legacy(file, path)
    except (ModelError, OSError):
        raise
    except Exception as error:  # Unpickling damaged bytes raises errors of every type.
        raise ValueError(str(error) or type(error).__name__) from error


def _read_zip(file: IO[bytes], path: Path) -> dict[str, Floats]:
    with zipfile.ZipFile(file) as archive:
        members = {info.filename.partition("/")[2]: info for info in archive.infolist()}
        # torch stores its members uncompressed, so an archive that swells is no checkpoint.
        unpacked = sum(info.file_size for info in members.values())
        if unpacked > 4 * path.stat().st_size or members["data.pkl"].file_size > _MAX_PICKLE:
            raise ValueError("it unpacks to far more than a checkpoint does")
        if "byteorder" in members and archive.read(members["byteorder"]) != b"little":
            raise ValueError("it is big-endian")
        with archive.open(members["data.pkl"]) as pickled:
            state = _TensorsOnly(pickled, path).load()
        return _tensors(state, lambda key: archive.read(members[f"data/{key}"]))


def _read_legacy(file: IO[bytes], path: Path) -> dict[str, Floats]:
    """Five pickles, and then each storage as its length and its values."""
    magic, _protocol, system = (_TensorsOnly(file, path).load() for _ in range(3))
    if magic != _LEGACY_MAGIC or not system["little_endian"]:
        raise ValueError("it is not a little-endian PyTorch checkpoint")
    unpickler = _TensorsOnly(file, path)
    state = unpickler.load()
    keys = _TensorsOnly(file, path).load()
    data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    at, storages = file.tell(), {}
    for key in keys:
        itemsize = np.dtype(_DTYPES[unpickler.storages[key].dtype]).itemsize
        start, at = at + 8, at + 8 + int.from_bytes(data[at : at + 8], "little") * itemsize
        if at > len(data):
            raise ValueError("it ends early")
        storages[key] = data[start:at]
    return _tensors(state, storages.__getitem__)


def _tensors(state: object, read: Callable[[str], Any]) -> dict[str, Floats]:
    if not isinstance(state, dict) or not all(isinstance(t, _Tensor) for t in state.values()):
        raise ValueError("it holds something other than named tensors")
    storages = {tensor.storage for tensor in state.values()}
    values = {storage: floats(read(storage.key), storage.dtype) for storage in storages}
    return {str(name): tensor.view(values[tensor.storage]) for name, tensor in state.items()}
