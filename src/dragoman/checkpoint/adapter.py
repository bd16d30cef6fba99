"""Low-rank changes to a model's matrices (LoRA, Hu et al. 2021), and the weights that they give."""

from collections.abc import Mapping
from pathlib import Path

import safetensors

from dragoman.arrays import Floats, np
from dragoman.checkpoint.folder import reading
from dragoman.decoder_spec import DecoderSpec, Weights

Adapter = Mapping[str, Floats]
"""For the matrix NAME.weight, NAME.up [outputs, rank] times NAME.down [rank, inputs] is added."""


def read_adapter(path: Path) -> dict[str, Floats]:
    with reading(path) as file, safetensors.safe_open(file, "np") as opened:
        return {name: opened.get_tensor(name) for name in opened.offset_keys()}


def adapted(adapter: Adapter, name: str, tensor: Floats, rows: slice = slice(None)) -> Floats:
    """`tensor` holds those rows of the tensor `name`."""
    stem, _, kind = name.rpartition(".")
    if kind != "weight" or f"{stem}.up" not in adapter:
        return tensor
    return tensor + adapter[f"{stem}.up"][rows] @ adapter[f"{stem}.down"]


def stacked(first: Adapter, second: Adapter) -> dict[str, Floats]:
    """One adapter that does the work of both. Their ranks add up."""
    return {
        name: np.concatenate([first[name], tensor], axis=1 if name.endswith(".up") else 0)
        for name, tensor in second.items()
    }


class Adapted:
    """A decoder-only model's weights with an adapter merged into them."""

    def __init__(self, weights: Weights, adapter: Adapter) -> None:
        self.base, self.adapter = weights, adapter

    @property
    def spec(self) -> DecoderSpec:
        return self.base.spec

    def tensor(self, name: str, rows: slice = slice(None)) -> Floats:
        return adapted(self.adapter, name, self.base.tensor(name, rows), rows)
