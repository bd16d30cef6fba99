"""What an importer needs of a decoder-only model's files, whatever their format."""

from typing import Protocol

from dragoman.decoder_spec import Weights
from dragoman.errors import ModelError
from dragoman.text.chat_tokenizer import TokenizerData

FAMILIES = "Llama, Qwen3, Hunyuan dense or Gemma 3"


class Checkpoint(Weights, Protocol):
    """Opening one checks its settings, and each tensor's name, shape and type. It reads no tensor.

    Tensors are read from the file and never mapped, so that memory holds only the one in hand.
    """

    @property
    def family(self) -> str:
        """One of llama, qwen3, hunyuan and gemma3."""

    @property
    def licence(self) -> str | None: ...

    def tokenizer(self) -> TokenizerData: ...


def unsupported(name: str, cause: str) -> ModelError:
    return ModelError(f"{name} is not supported: {cause}; choose a standard {FAMILIES} model")
