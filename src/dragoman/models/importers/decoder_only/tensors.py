"""Checks a checkpoint's table of tensors against its spec, and reads rows of one as float32."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from dragoman.arrays import Floats
from dragoman.errors import ModelError, first_line
from dragoman.models.importers.decoder_only.checkpoint import unsupported
from dragoman.models.importers.source import StoredTensor
from dragoman.models.importers.torch_pickle import floats

PLAIN_TYPES = ("F32", "F16", "BF16")
_VALUES_AT_ONCE = 1 << 20  # Decoding needs copies, which stay small beside a large tensor.


def corrupt(name: str, cause: str) -> ModelError:
    return ModelError(f"{name} is corrupt: {cause}; download it again")


def check_tensors(
    name: str, stored: Mapping[str, StoredTensor], shapes: Mapping[str, tuple[int, ...]]
) -> None:
    """Refuses a tensor that is left over, missing or misshapen. Both use the file's own names."""
    if left_over := stored.keys() - shapes.keys():
        raise unsupported(name, f"it has a tensor {min(left_over)!r:.100} that we do not compute")
    for key, shape in shapes.items():
        if key not in stored:
            raise corrupt(name, f"tensor {key} is missing")
        if (found := stored[key].shape) != shape:
            raise corrupt(name, f"tensor {key} has shape {found} where its settings imply {shape}")


def neighbours(rows: slice, count: int) -> range:
    chosen = range(count)[rows]
    if chosen.step != 1:
        raise ValueError("only neighbouring rows can be read")
    return chosen


def read_rows(
    name: str,
    key: str,
    tensor: StoredTensor,
    rows: slice,
    decode: Callable[[bytes, str], Floats] = floats,
) -> Floats:
    """`name` is the model's and `key` the tensor's. `decode` takes whole rows, and their type."""
    chosen, row_shape = neighbours(rows, tensor.shape[0]), tensor.shape[1:]
    row_bytes = (tensor.end - tensor.start) // tensor.shape[0]
    result = np.empty((len(chosen), *row_shape), np.float32)
    step = max(1, _VALUES_AT_ONCE // math.prod(row_shape))
    try:
        with tensor.path.open("rb") as file:
            file.seek(tensor.start + chosen.start * row_bytes)
            for first in range(0, len(result), step):
                part = result[first : first + step]
                data = file.read(len(part) * row_bytes)
                if len(data) < len(part) * row_bytes:
                    raise corrupt(name, f"the file ends inside tensor {key}")
                with np.errstate(all="ignore"):  # A damaged value is reported below.
                    part[:] = decode(data, tensor.dtype).reshape(part.shape)
                if not np.isfinite(part).all():
                    raise corrupt(name, f"tensor {key} holds NaN or infinity")
    except OSError as error:
        raise ModelError(f"cannot read {name} ({first_line(error)}); check its files") from error
    return result
