"""Reads and writes model folders. docs/models.md describes the format."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote

import msgspec
import safetensors

from dragoman.arrays import Array, Floats, np
from dragoman.checkpoint.config import FORMAT_VERSION, LanguagePair, ModelConfig
from dragoman.checkpoint.lexical import LexicalShortlist
from dragoman.errors import InputError, ModelError, first_line
from dragoman.files import staged
from dragoman.spec import TransformerSpec, tensor_shapes
from dragoman.text.tokenizer import Tokenizer, Vocabulary

_FITTED = Path(__file__).with_name("fitted")
CONFIG = "config.json"
WEIGHTS = "weights.safetensors"
DROPPED = "weights.dropped"
"""Stands in for the float weights of a model from the hub, and holds their `Stamp`."""
PACKED_WEIGHTS = "int8.safetensors"
"""Only a decoder-only model has this file."""
ADAPTER = "lora.safetensors"
"""What fine-tuning has added to a decoder-only model's float weights."""
PIECES = "pieces.json"
SOURCE_SPM = "source.spm"
TARGET_SPM = "target.spm"
BYTE_LEVEL = "tokenizer.json"
SHORTLIST = "shortlist.safetensors"
WEIGHT_FILES = (WEIGHTS, PACKED_WEIGHTS, ADAPTER)
MODEL_FILES = (*WEIGHT_FILES, SHORTLIST, PIECES, SOURCE_SPM, TARGET_SPM, BYTE_LEVEL, CONFIG)
"""A model has the two .spm files or tokenizer.json, or neither if its tokens are whole words."""
MEMBERS = "members"
"""An ensemble has no weights of its own. This folder holds its models, numbered from 1."""

T = TypeVar("T")
Module = Callable[[TransformerSpec, float], Any]
"""Makes a torch module from a spec and a rate of dropout, as `dragoman.nn.Transformer` does."""


@dataclass(frozen=True)
class _Version:
    format_version: int | None = None


@dataclass(frozen=True)
class _Pieces:
    source: list[str]
    target: list[str] | None = None


class Stamp(NamedTuple):
    """Tells one state of a file of weights from another."""

    size: int
    modified_ns: int

    @classmethod
    def of(cls, file: Path) -> "Stamp":
        status = file.stat()
        return cls(status.st_size, status.st_mtime_ns)


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    config: ModelConfig
    fetch: "Callable[[ModelFolder, Path], None] | None" = field(default=None, compare=False)
    """Writes the float weights to a path, if they were dropped."""
    module: Module | None = field(default=None, compare=False)
    """The caller's own network, for a model that was trained with one."""

    @property
    def name(self) -> str:
        """The model's name in messages."""
        return self.config.origin.name or str(self.path)

    @staticmethod
    def holds_model(path: Path) -> bool:
        """Whether the folder is in our format, even if incomplete, and not in Hugging Face's."""
        return (path / WEIGHTS).exists() or (path / PIECES).exists()

    @classmethod
    def open(cls, path: Path) -> "ModelFolder":
        if (path / PACKED_WEIGHTS).exists():
            raise not_for_decoders(unquote(path.name))
        with reading(path / CONFIG) as file:
            return cls(path.absolute(), read_versioned(file, ModelConfig, FORMAT_VERSION))

    @cached_property
    def models(self) -> list["ModelFolder"]:
        """The folders that hold the weights: an ensemble's members, or else this folder."""
        numbers = range(1, self.config.members + 1)
        members = [ModelFolder.open(self.path / MEMBERS / str(number)) for number in numbers]
        for member in members:
            ours, its = self.config, member.config
            with reading(member.path / CONFIG):
                alike = (its.spec.vocab_size, len(its.routes), its.members)
                if alike != (ours.spec.vocab_size, len(ours.routes), 0):
                    raise ValueError("it does not fit its ensemble")
        return members or [self]

    def weight_files(self) -> list[Path]:
        """The files of float weights, which are fetched again if they were dropped."""
        return [model.weights() for model in self.models]

    def weights(self) -> Path:
        path = self.path / WEIGHTS
        if self.fetch and self.is_dropped():
            modified = self.stamp().modified_ns
            with staged(path) as temporary:
                self.fetch(self, temporary)
                os.utime(temporary, ns=(modified, modified))  # So the packed weights stay valid.
            (self.path / DROPPED).unlink(missing_ok=True)
        return path

    def drop_weights(self) -> None:
        """Deletes the float weights, which the engine has no need of once it has packed them."""
        with staged(self.path / DROPPED) as temporary:
            temporary.write_bytes(msgspec.json.encode(self.stamp()))
        (self.path / WEIGHTS).unlink(missing_ok=True)

    def is_dropped(self) -> bool:
        return not (self.path / WEIGHTS).exists() and (self.path / DROPPED).exists()

    def stamp(self) -> Stamp:
        if self.is_dropped():
            with reading(self.path / DROPPED) as file:
                return msgspec.json.decode(file.read_bytes(), type=Stamp)
        with reading(self.path / WEIGHTS) as file:
            return Stamp.of(file)

    def stamps(self) -> list[Stamp]:
        return [model.stamp() for model in self.models]

    def require_single(self, purpose: str, fix: str) -> None:
        if self.config.members:
            raise InputError(f"{self.name} is an ensemble, which cannot be {purpose}; {fix}")

    def require_ours(self, purpose: str) -> None:
        if self.config.module:
            raise InputError(
                f"{self.name} has a module of its own, {self.config.module}, and so cannot be "
                f"{purpose}; use it from Python, with `module=`"
            )

    def with_module(self, module: Module | None) -> "ModelFolder":
        if module and not self.config.module:
            raise InputError(f"{self.name} was not trained with a module; leave `module` out")
        # Another module with the same tensors would load, and quietly compute something else.
        if module and module_name(module) != self.config.module:
            raise InputError(
                f"{self.name} was trained with the module {self.config.module}, not "
                f"{module_name(module)}; give that one"
            )
        return replace(self, module=module)

    def require_decoder(self) -> None:
        """Refuses a model that does not make text from text."""
        if self.config.speech:
            raise InputError(f"{self.name} reads speech, not text; use `dragoman transcribe`")
        if self.config.task == "encode":
            raise InputError(
                f"{self.name} does not translate: it is the encoder that `check` uses; "
                "choose another model"
            )

    def write_config(self, config: ModelConfig) -> None:
        config = replace(config, format_version=config.least_version)
        (self.path / CONFIG).write_bytes(msgspec.json.format(msgspec.json.encode(config)) + b"\n")

    def never_ids(self, tokenizer: Tokenizer) -> list[int]:
        """The ids that are never generated."""
        unnamed = tokenizer.target.without_piece(self.config.spec.vocab_size)
        return [*self.config.tokenizer.never_ids, *unnamed]

    def tokenizer(self) -> Tokenizer:
        spec, ids = self.config.spec, self.config.tokenizer
        with reading(self.path / PIECES) as file:
            pieces = msgspec.json.decode(file.read_bytes(), type=_Pieces)
            target_pieces = pieces.target or pieces.source
            source_size = spec.source_vocab_size or spec.vocab_size
            if len(pieces.source) > source_size or len(target_pieces) > spec.vocab_size:
                raise ValueError("it has more pieces than the model has ids")
        if ids.kind in ("words", "shaped_words"):
            from dragoman.text.words import ShapedWords, Words

            reader = Words if ids.kind == "words" else ShapedWords
            return Tokenizer(
                reader(pieces.source, ids.source_end_id, ids.source_unknown_id),
                Words(target_pieces, ids.end_id, ids.unknown_id),
            )
        if ids.kind == "tokenizers":
            from dragoman.text.byte_level import ByteLevelVocabulary

            with reading(self.path / BYTE_LEVEL) as file:
                both = ByteLevelVocabulary(
                    file.read_bytes(), target_pieces, ids.end_id, ids.unknown_id
                )
                return Tokenizer(both, both)
        with reading(self.path / SOURCE_SPM) as file:
            source = Vocabulary(
                file.read_bytes(), pieces.source, ids.source_end_id, ids.source_unknown_id
            )
        with reading(self.path / TARGET_SPM) as file:
            model = file.read_bytes()
            if model == source.model and pieces.target is None:
                return Tokenizer(source, source)
            return Tokenizer(source, Vocabulary(model, target_pieces, ids.end_id, ids.unknown_id))

    def shortlist(self) -> LexicalShortlist | None:
        if not (self.path / SHORTLIST).exists():
            return None
        with reading(self.path / SHORTLIST) as file:
            with safetensors.safe_open(file, "np") as opened:
                tables = {name: opened.get_tensor(name) for name in opened.offset_keys()}
            if tables.keys() != {"first", "offsets", "ids"}:
                raise ValueError("it lacks a table")
            offsets = tables["offsets"].astype(np.int32, copy=False)
            ids = tables["ids"].astype(np.int32, copy=False)
            found = LexicalShortlist(int(tables["first"].item()), offsets, ids)
            spec = self.config.spec
            found.check(spec.source_vocab_size or spec.vocab_size, spec.vocab_size)
            return found

    def write_shortlist(self, shortlist: LexicalShortlist) -> None:
        tables = vars(shortlist) | {"first": np.array([shortlist.first], np.int32)}
        with staged(self.path / SHORTLIST) as temporary:
            save_tensors(tables, temporary)

    def check_weights(self, shapes: Mapping[str, tuple[int, ...]] | None = None) -> None:
        """Reads the header alone. A forerunner's `shapes` are known only to its module."""
        if self.config.members:
            for member in self.models:
                member.check_weights()
            return
        if shapes is None and self.is_dropped():
            return
        if shapes is None and self.config.is_standard:
            shapes = tensor_shapes(self.config.spec)
        found = self._shapes()
        with reading(self.path / WEIGHTS):
            if wrong := found.items() ^ (shapes or found).items():
                if self.module:
                    raise ModelError(
                        f"tensor {min(wrong)[0]} of {self.name} does not fit `module`; give the "
                        f"module that it was trained with, {self.config.module}"
                    )
                raise ValueError(f"tensor {min(wrong)[0]} does not fit {CONFIG}")

    def _shapes(self) -> dict[str, tuple[int, ...]]:
        with reading(self.weights()) as file, safetensors.safe_open(file, "np") as weights:
            names = weights.keys()
            return {name: tuple(weights.get_slice(name).get_shape()) for name in names}

    def tensor(self, name: str) -> Floats:
        # Opened for each tensor, so that the pages of the whole file are never resident at once.
        with reading(self.weights()) as file, safetensors.safe_open(file, "np") as weights:
            tensor: Floats = weights.get_tensor(name).astype(np.float32, copy=False)
            if not np.isfinite(tensor).all():
                raise ValueError(f"tensor {name} holds NaN or infinity")
            return tensor

    def fitted(self, name: str, fallback: str = "") -> dict[str, Any]:
        """The values fitted to this model, or else to its family, or to the family `fallback`."""
        families = filter(None, (self.config.origin.family, fallback))
        for folder in (self.path, *(_FITTED / family for family in families)):
            if (path := folder / f"{name}.toml").is_file():
                with reading(path) as file:
                    return msgspec.toml.decode(file.read_bytes(), type=dict[str, Any])
        return {}

    def tensors(self) -> dict[str, Floats]:
        self.weights()
        self.check_weights()
        return {name: self.tensor(name) for name in self._shapes()}


class Leg(NamedTuple):
    """A model, set to one direction. A route has one leg, or two through English."""

    folder: ModelFolder
    pair: LanguagePair
    source: str | None
    """As it was asked for, or else as the model has it."""
    target: str | None


def module_name(module: Module) -> str:
    named = getattr(module, "func", module)  # A partial has no name of its own.
    return str(getattr(named, "__name__", type(named).__name__))


def not_for_decoders(name: str) -> ModelError:
    return ModelError(f"{name} is decoder-only, and this needs a model with an encoder; choose one")


def read_versioned(file: Path, kind: type[T], newest: int) -> T:
    """Reads a JSON file that has a format_version."""
    data = file.read_bytes()
    version = msgspec.json.decode(data, type=_Version).format_version
    if version is None:
        raise ValueError("it has no format_version")
    if version > newest:
        raise ModelError(
            f"{file} has format {version}, and this Dragoman reads up to {newest}; upgrade Dragoman"
        )
    return msgspec.json.decode(data, type=kind)


def write_model(
    path: Path, config: ModelConfig, tensors: Mapping[str, Floats], tokenizer: Tokenizer
) -> None:
    """Writes a model's files into `path`. Callers stage that folder."""
    path.mkdir(exist_ok=True)
    source, target = tokenizer.source, tokenizer.target
    pieces = _Pieces(source.pieces, None if target.pieces == source.pieces else target.pieces)
    (path / PIECES).write_bytes(msgspec.json.encode(pieces))
    if config.tokenizer.kind == "tokenizers":
        (path / BYTE_LEVEL).write_bytes(source.model)
    elif config.tokenizer.kind == "sentencepiece":
        (path / SOURCE_SPM).write_bytes(source.model)
        (path / TARGET_SPM).write_bytes(target.model)
    ModelFolder(path, config).write_config(config)
    save_tensors(tensors, path / WEIGHTS)


def save_tensors(
    tensors: Mapping[str, Array], path: Path, metadata: dict[str, str] | None = None
) -> None:
    from safetensors.numpy import save_file

    path.touch()
    mode = path.stat().st_mode  # safetensors would ignore the umask.
    try:
        contiguous = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
        save_file(contiguous, path, metadata)
    except safetensors.SafetensorError as error:
        raise OSError(f"cannot write {path}: {first_line(error)}") from error
    path.chmod(mode)


@contextmanager
def reading(file: Path) -> Iterator[Path]:
    """Turns any failure to read a file of a model's folder into a message."""
    fix = "restore it, or remove the model with `dragoman models remove` and pull it again"
    try:
        yield file
    except FileNotFoundError:
        raise ModelError(f"{file} is missing; {fix}") from None
    except (OSError, ValueError, RuntimeError, safetensors.SafetensorError) as error:
        raise ModelError(f"{file} is corrupt ({first_line(error)}); {fix}") from error
