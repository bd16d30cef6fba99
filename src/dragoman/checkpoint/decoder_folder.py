"""The folder of a decoder-only model. docs/decoder-only.md describes the format."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec

from dragoman.checkpoint.config import DECODER_ONLY_VERSION, Origin
from dragoman.checkpoint.folder import (
    CONFIG,
    PACKED_WEIGHTS,
    PIECES,
    Stamp,
    read_versioned,
    reading,
)
from dragoman.decoder_spec import DecoderSpec

if TYPE_CHECKING:
    from dragoman.text.chat_tokenizer import ChatTokenizer

_LONGEST_WINDOW = 4096  # Tokens. A segment and its translation need far fewer.


@dataclass(frozen=True, kw_only=True)
class DecoderConfig:
    format_version: int = DECODER_ONLY_VERSION
    architecture: Literal["decoder-only"] = "decoder-only"
    spec: DecoderSpec
    origin: Origin
    licence: str | None = None
    divergence: float | None = None
    """The mean KL divergence of the engine from float32, as the import's check measured it."""
    tuned_for: tuple[str, str] | None = None
    """The direction that it was last fine-tuned in. The folder then has an adapter, which is added
    to the float weights of its origin."""

    @property
    def window(self) -> int:
        """The most tokens in a prompt and its answer together."""
        return min(self.spec.max_positions, _LONGEST_WINDOW)


@dataclass(frozen=True)
class DecoderFolder:
    """It holds the weights only in int8. The float weights stay where they were imported from."""

    path: Path
    config: DecoderConfig

    @property
    def name(self) -> str:
        name = self.config.origin.name or str(self.path)
        return f"{name}, fine-tuned" if self.config.tuned_for else name

    @staticmethod
    def holds_model(path: Path) -> bool:
        return (path / PACKED_WEIGHTS).exists()

    @classmethod
    def open(cls, path: Path) -> "DecoderFolder":
        with reading(path / CONFIG) as file:
            return cls(path.absolute(), read_versioned(file, DecoderConfig, DECODER_ONLY_VERSION))

    def stamps(self) -> list[Stamp]:
        return [Stamp.of(self.path / PACKED_WEIGHTS)]

    def weight_files(self) -> list[Path]:
        return [self.path / PACKED_WEIGHTS]

    def write_config(self) -> None:
        data = msgspec.json.format(msgspec.json.encode(self.config))
        (self.path / CONFIG).write_bytes(data + b"\n")

    def tokenizer(self) -> "ChatTokenizer":
        from dragoman.text.chat_tokenizer import ChatTokenizer, TokenizerData

        with reading(self.path / PIECES) as file:
            tokenizer = ChatTokenizer(msgspec.json.decode(file.read_bytes(), type=TokenizerData))
            if tokenizer.size > self.config.spec.vocab_size:
                raise ValueError("it has more pieces than the model has ids")
            return tokenizer
