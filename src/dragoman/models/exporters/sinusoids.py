"""Marian's order of the sinusoids, for a model that has the paper's."""

from dataclasses import replace

import numpy as np

from dragoman.arrays import Floats
from dragoman.errors import ModelError
from dragoman.spec import TransformerSpec


def in_halves(
    spec: TransformerSpec, tensors: dict[str, Floats]
) -> tuple[TransformerSpec, dict[str, Floats]]:
    """Reorders the dimensions of the residual stream everywhere, which changes no output."""
    if spec.positions in ("learned", "shifted"):
        raise ModelError("BART and M2M100 models cannot be exported; use the hub's own files")
    if spec.positions != "interleaved":
        return spec, tensors
    order = np.concatenate([np.arange(0, spec.d_model, 2), np.arange(1, spec.d_model, 2)])

    def reordered(name: str, tensor: Floats) -> Floats:
        if any(part in name for part in ("w_o.", "w_2.", "norm.")):
            return tensor.take(order, 0)  # It writes to the stream.
        return tensor[:, order] if tensor.ndim == 2 else tensor

    moved = {name: reordered(name, tensor) for name, tensor in tensors.items()}
    return replace(spec, positions="halves"), moved
