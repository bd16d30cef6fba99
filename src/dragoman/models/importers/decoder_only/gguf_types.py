"""The types of a GGUF file's tensors. Only the quantised ones need the `gguf` library."""

from typing import NamedTuple

import numpy as np

from dragoman.arrays import Floats
from dragoman.errors import ModelError
from dragoman.models.importers.decoder_only.tensors import PLAIN_TYPES
from dragoman.models.importers.torch_pickle import floats


class TensorType(NamedTuple):
    """A row is stored as blocks, each of so many values in so many bytes."""

    name: str
    block_values: int
    block_bytes: int


_PLAIN = {0: TensorType("F32", 1, 4), 1: TensorType("F16", 1, 2), 30: TensorType("BF16", 1, 2)}


def tensor_type(name: str, number: int) -> TensorType:
    """The type with this number in the file, if we can decode it. `name` is the model's."""
    if number in _PLAIN:
        return _PLAIN[number]
    try:
        import gguf
    except ImportError:
        raise ModelError(
            f"{name} is quantised, which needs a library; install Dragoman with its `gguf` extra"
        ) from None
    label = f"type {number}"
    if number in gguf.GGML_QUANT_SIZES:
        known = gguf.GGMLQuantizationType(number)
        found = TensorType(label := known.name, *gguf.GGML_QUANT_SIZES[known])
        try:
            decode(bytes(found.block_bytes), found.name)
        except NotImplementedError:
            pass  # The library names more types than it decodes.
        else:
            return found
    raise ModelError(
        f"{name} is not supported: its quantisation is {label}; choose a file in Q8_0 or F16"
    )


def decode(data: bytes, dtype: str) -> Floats:
    """Takes whole blocks."""
    if dtype in PLAIN_TYPES:
        return floats(data, dtype)
    import gguf

    kind = gguf.GGMLQuantizationType[dtype]
    blocks = np.frombuffer(data, np.uint8).reshape(1, -1)
    return np.asarray(gguf.quants.dequantize(blocks, kind), np.float32)
