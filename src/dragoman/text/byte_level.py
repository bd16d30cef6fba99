"""Byte-level BPE, as BART and Whisper use it. It can encode any text."""

from collections.abc import Iterable
from importlib.util import find_spec

from dragoman.errors import ModelError
from dragoman.text.tokenizer import SPACE_MARK, Vocabulary


class ByteLevelVocabulary(Vocabulary):
    def __init__(self, model: bytes, pieces: list[str] | None, end_id: int, unknown_id: int):
        """`model` is a tokenizer.json."""
        if not find_spec("tokenizers"):
            raise ModelError(
                "this model needs its tokenizer; install Dragoman with its `bart` extra, or for "
                "Whisper with `speech`"
            )
        import tokenizers

        try:
            self._bpe = tokenizers.Tokenizer.from_buffer(model)
        except Exception as error:  # The library raises nothing narrower.
            raise ValueError(str(error)) from error
        if not isinstance(self._bpe.decoder, tokenizers.decoders.ByteLevel):
            raise ValueError("it is not byte-level BPE")
        self._bpe.no_truncation()
        self._bpe.no_padding()
        self._bpe.encode_special_tokens = True  # Text that spells a special token stays text.
        self.model = model
        size = self._bpe.get_vocab_size()
        self.pieces = pieces or [self._bpe.id_to_token(i) or "" for i in range(size)]
        self.end_id = end_id
        self.unknown_id = unknown_id

    def cut(self, text: str) -> list[str]:
        return list(self._bpe.encode(text, add_special_tokens=False).tokens)

    def offsets(self, text: str) -> list[tuple[int, int]]:
        return list(self._bpe.encode(text, add_special_tokens=False).offsets)

    def commonness(self, word: str, bare: bool = False) -> float:
        return -len(self.cut(word))

    def spells(self, character: str) -> bool:
        return True

    def decode(self, ids: Iterable[int], unknown: str = "") -> str:
        return str(self._bpe.decode(list(ids)))

    def label(self, i: int) -> str:
        return str(self._bpe.decode([i], skip_special_tokens=False)).replace(" ", SPACE_MARK)
