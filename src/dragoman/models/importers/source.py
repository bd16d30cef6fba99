"""A Hugging Face folder, with an account of which tensors and settings have been used."""

import json
import mmap
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np
import safetensors

from dragoman.arrays import Floats
from dragoman.checkpoint.config import ModelConfig, Summary, TokenizerConfig
from dragoman.errors import ModelError, first_line
from dragoman.models.importers.decoder_only.checkpoint import FAMILIES as DECODER_ONLY_FAMILIES
from dragoman.models.importers.torch_pickle import floats, read_torch_file
from dragoman.options import SearchOptions
from dragoman.spec import Activation, TransformerSpec, tensor_shapes
from dragoman.text.tokenizer import Tokenizer

T = TypeVar("T")

FAMILIES = f"Marian, T5, BART, M2M100, Whisper, {DECODER_ONLY_FAMILIES}"
WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")
"""The weight files in order of preference. Each may be in shards, which NAME.index.json lists."""

_ACTIVATIONS: dict[str, Activation] = {
    "relu": "relu",
    "gelu": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
    "swish": "swish",
    "silu": "swish",
}


class Imported(NamedTuple):
    config: ModelConfig
    tensors: dict[str, Floats]
    tokenizer: Tokenizer


class StoredTensor(NamedTuple):
    """Where a tensor's bytes are. Its rows follow one another."""

    path: Path
    start: int
    end: int
    dtype: str
    shape: tuple[int, ...]


class Source:
    def __init__(self, path: Path, name: str) -> None:
        """`name` is what the user calls the model."""
        self.path = path
        self.name = name
        self.config = self.json("config.json")
        self._unused: dict[str, Floats] = {}

    def refuse(self, cause: str) -> ModelError:
        return ModelError(
            f"{self.name} is not supported: {cause}; choose a standard {FAMILIES} model"
        )

    @contextmanager
    def reading(self, file: str) -> Iterator[Path]:
        try:
            yield self.path / file
        except FileNotFoundError:
            raise ModelError(f"{self.name} has no {file}; get a complete copy of it") from None
        except (OSError, ValueError, RuntimeError, safetensors.SafetensorError) as error:
            raise ModelError(
                f"{file} of {self.name} is corrupt ({first_line(error)}); download it again"
            ) from error

    def json(self, file: str, optional: bool = False) -> dict[str, Any]:
        if optional and not (self.path / file).exists():
            return {}
        with self.reading(file) as path:
            return msgspec.convert(json.loads(path.read_bytes()), dict[str, Any])

    def setting(self, key: str, kind: type[T], default: T | None = None) -> T:
        """A value of config.json. With no default, it is required."""
        value = self.config.get(key)
        with self.reading("config.json"):
            try:
                return msgspec.convert(default if value is None else value, kind)
            except msgspec.ValidationError as error:
                raise ValueError(f"{key}: {error}") from error

    def expect(self, **settings: object) -> None:
        """Refuses a model that sets any of these to another value."""
        for key, expected in settings.items():
            if self.config.get(key) not in (None, expected):
                raise self.refuse(f"its {key} is {self.config[key]!r}, not {expected!r}")

    def activation(self, name: str) -> Activation:
        if name not in _ACTIVATIONS:
            raise self.refuse(f"its activation is {name!r}")
        return _ACTIVATIONS[name]

    def summary(self, settings: Mapping[str, Any]) -> Summary:
        """Converts transformers' generation settings, whose max_length counts the start token."""
        given = {key: value for key, value in settings.items() if value is not None}
        with self.reading("config.json"):
            search = {
                "beam": given.get("num_beams", 4),
                "length_penalty": given.get("length_penalty", 1.0),
                "early_stopping": given.get("early_stopping", False),
                "no_repeat_ngram": given.get("no_repeat_ngram_size", 0),
                "min_length": given.get("min_length", 0),
                "max_length": msgspec.convert(given.get("max_length", 201), int) - 1,
            }
            return Summary(str(given.get("prefix", "")), msgspec.convert(search, SearchOptions))

    def card(self) -> str:
        """The model card, if the folder has one."""
        card = self.path / "README.md"
        return card.read_bytes()[: 1 << 18].decode(errors="replace") if card.is_file() else ""

    def card_licence(self) -> str | None:
        found = re.search(r"^license:[\s\"'-]*([\w.-]+)", self.card(), re.MULTILINE)
        return found[1] if found else None

    def nest_under(self, prefix: str, *starts: str) -> None:
        """Adds `prefix` to names with these starts, since a bare model's checkpoint lacks it."""
        unused = self._unused.items()
        self._unused = {prefix + k if k.startswith(starts) else k: v for k, v in unused}

    def discard(self, pattern: str) -> None:
        """Drops the tensors whose names begin with `pattern`, which nothing of ours reads."""
        self._unused = {k: v for k, v in self._unused.items() if not re.match(pattern, k)}

    def shards(self, file: str) -> list[str]:
        """The files that hold these weights: the one itself, or those that its index lists."""
        if (self.path / file).exists():
            return [file]
        index = self.json(f"{file}.index.json", optional=True)
        with self.reading(f"{file}.index.json"):
            names = msgspec.convert(index.get("weight_map", {}), dict[str, str])
        return sorted({Path(shard).name for shard in names.values()})

    def read_weights(self) -> None:
        for file in WEIGHT_FILES:
            shards = self.shards(file)
            for shard in shards:
                with self.reading(shard) as path:
                    self._unused |= _read_tensors(path)
            if shards:
                return
        raise ModelError(f"{self.name} has no {' or '.join(WEIGHT_FILES)}; get a complete copy")

    def take(self, *names: str) -> Floats | None:
        """A tensor that is stored under any of these names. They must all agree."""
        found = [name for name in names if name in self._unused]
        tensors = [self._unused.pop(name) for name in found]
        for name, tensor in zip(found[1:], tensors[1:], strict=True):
            if not np.array_equal(tensor, tensors[0], equal_nan=True):
                raise self.refuse(f"{name} differs from {found[0]}, which it should be tied to")
        return tensors[0] if tensors else None

    def take_rest(
        self, spec: TransformerSpec, taken: Mapping[str, Floats | None], names: Mapping[str, str]
    ) -> dict[str, Floats]:
        """All of the spec's tensors, by our names. Anything missing or left over is refused."""
        tensors = {}
        for ours, shape in tensor_shapes(spec).items():
            theirs = outside_name(ours, names)
            tensor = taken[ours] if ours in taken else self.take(theirs)
            if tensor is None:
                fault = "is missing"
            elif tensor.shape != shape:
                fault = f"has shape {tensor.shape} where config.json implies {shape}"
            elif not np.isfinite(tensor).all():
                fault = "holds NaN or infinity"
            else:
                tensors[ours] = tensor
                continue
            raise ModelError(f"{self.name} is corrupt: tensor {theirs} {fault}; download it again")
        if self._unused:
            raise self.refuse(f"it has a tensor {min(self._unused)!r} that we do not compute")
        return tensors


def special_ids(tokenizer: Tokenizer, start_id: int, never_ids: tuple[int, ...]) -> TokenizerConfig:
    """The ids of the end token and of the unknown token are those of the two vocabularies."""
    return TokenizerConfig(
        start_id=start_id,
        end_id=tokenizer.target.end_id,
        unknown_id=tokenizer.target.unknown_id,
        source_end_id=tokenizer.source.end_id,
        source_unknown_id=tokenizer.source.unknown_id,
        never_ids=never_ids,
    )


def outside_name(name: str, names: Mapping[str, str]) -> str:
    """Another tool's name for one of our tensors. The patterns in `names` are applied in turn."""
    for pattern, replacement in names.items():
        name = re.sub(pattern, replacement, name)
    return name


def distinct(tensor: Floats | None, other: Floats | None) -> bool:
    """Whether `tensor` is there, and not just a copy of `other`."""
    return tensor is not None and (other is None or not np.array_equal(tensor, other))


def safetensors_header(path: Path) -> dict[str, StoredTensor]:
    with safetensors.safe_open(path, "np"):  # Checks the header against the file.
        pass
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(length))
    header.pop("__metadata__", None)
    tensors = {}
    for name, entry in header.items():
        start, end = (8 + length + offset for offset in entry["data_offsets"])
        tensors[name] = StoredTensor(path, start, end, entry["dtype"], tuple(entry["shape"]))
    return tensors


def _read_tensors(path: Path) -> dict[str, Floats]:
    if path.suffix != ".safetensors":
        return read_torch_file(path)
    header = safetensors_header(path)
    # The library gives NumPy no bfloat16, and would hold a large file in memory twice.
    with path.open("rb") as file:
        mapped = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    return {
        name: floats(mapped[t.start : t.end], t.dtype).reshape(t.shape)
        for name, t in header.items()
        if not name.endswith("embeddings.position_ids")  # BERT stores the integers 0, 1, 2, ...
    }
