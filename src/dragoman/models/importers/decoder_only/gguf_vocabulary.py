"""Reads the vocabulary in a GGUF file's metadata.

GGUF keeps less than tokenizer.json does. It has only a name for the way that words are split, and
for SentencePiece it has scores in place of merges.
"""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np

from dragoman.models.importers.decoder_only.checkpoint import unsupported
from dragoman.models.importers.decoder_only.tokenizer_json import GPT2_WORDS
from dragoman.text.bpe import AddedToken, BpeData

T = TypeVar("T")


class _Type(IntEnum):
    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    USER_DEFINED = 4
    UNUSED = 5
    BYTE = 6


class _Pre(NamedTuple):
    """What the tokenizer.json of the models with one `tokenizer.ggml.pre` says."""

    splits: list[str]
    nfc: bool = False
    ignore_merges: bool = False


def _words(digits: str) -> str:
    return (
        rf"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+|{digits}"
        r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    )


_LLAMA3 = _Pre([_words(r"\p{N}{1,3}")], ignore_merges=True)
_HUNYUAN_WORDS = (
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+"""
    r"| ?[\p{P}\p{S}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_PRES = {
    "gpt-2": _Pre([GPT2_WORDS]),
    "smollm": _Pre([r"\p{N}", GPT2_WORDS]),
    "llama3": _LLAMA3,
    "llama-v3": _LLAMA3,
    "llama-bpe": _LLAMA3,
    "qwen2": _Pre([_words(r"\p{N}")], nfc=True),
    "hunyuan": _Pre([_words(r"\p{N}")]),
    "hunyuan-dense": _Pre([r"\p{N}{1,3}", "[一-龥\u3040-ゟ゠-ヿ]+", _HUNYUAN_WORDS]),
}
# Finding a piece's merges takes time by the square of its length. SentencePiece's own limit is 512.
_MAX_PIECE_LENGTH = 512


def setting(metadata: Mapping[str, Any], key: str, kind: type[T], default: T | None = None) -> T:
    """The value of tokenizer.KEY. With no default, it is required."""
    value = metadata.get(f"tokenizer.{key}", default)
    if value is None:
        raise ValueError(f"tokenizer.{key} is missing")
    try:
        plain = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
        return msgspec.convert(plain, kind)
    except msgspec.ValidationError as error:
        raise ValueError(f"tokenizer.{key}: {error}") from error


def read_bpe(name: str, metadata: Mapping[str, Any]) -> BpeData:
    """Raises ValueError for malformed data."""
    model = setting(metadata, "ggml.model", str)
    if model not in ("gpt2", "llama"):
        raise unsupported(name, f"its tokenizer's model is {model[:40]!r}")
    tokens = setting(metadata, "ggml.tokens", list[str])
    types = setting(metadata, "ggml.token_type", list[_Type], [_Type.NORMAL] * len(tokens))
    if len(types) != len(tokens):
        raise ValueError(f"it has {len(tokens)} tokens and {len(types)} token types")
    # The converter pads the vocabulary to the size of the embeddings.
    pieces = [
        "" if kind == _Type.UNUSED or token == f"[PAD{id}]" else token
        for id, (token, kind) in enumerate(zip(tokens, types, strict=True))
    ]
    while pieces and not pieces[-1]:
        pieces.pop()
    added = [
        AddedToken(id, control=types[id] != _Type.USER_DEFINED)
        for id, piece in enumerate(pieces)
        if piece and types[id] in (_Type.UNKNOWN, _Type.CONTROL, _Type.USER_DEFINED)
    ]
    if model == "gpt2":
        pre_name = setting(metadata, "ggml.pre", str, "default")
        if (pre := _PRES.get(pre_name)) is None:
            raise unsupported(name, f"its pre-tokenizer is {pre_name[:40]!r}")
        merges = setting(metadata, "ggml.merges", list[str])
        known = set(pieces)
        for merge in merges:
            if " " not in merge or merge.replace(" ", "", 1) not in known:
                raise ValueError(f"the merge {merge[:40]!r} has no piece")
        return BpeData(pieces, merges, added, True, list(pre.splits), pre.nfc, pre.ignore_merges)

    if _Type.BYTE not in types:
        raise unsupported(name, "its SentencePiece vocabulary has no byte fallback")
    if setting(metadata, "ggml.remove_extra_whitespaces", bool, False):
        raise unsupported(name, "its tokenizer sets remove_extra_whitespaces")
    scores = setting(metadata, "ggml.scores", list[float])
    if len(scores) != len(tokens):
        raise ValueError(f"it has {len(tokens)} tokens and {len(scores)} scores")
    normal = {p: scores[id] for id, p in enumerate(pieces) if p and types[id] == _Type.NORMAL}
    spaced = setting(metadata, "ggml.add_space_prefix", bool, True)
    return BpeData(
        pieces, _merges(normal), added, False, prefix_space="dummy" if spaced else "never"
    )


def adds_begin_token(metadata: Mapping[str, Any], bpe: BpeData) -> bool:
    """Where the file does not say, SentencePiece's vocabularies and Llama 3's do."""
    usual = not bpe.byte_level or _PRES[setting(metadata, "ggml.pre", str)] is _LLAMA3
    return setting(metadata, "ggml.add_bos_token", bool, usual)


def _merges(scores: dict[str, float]) -> list[str]:
    """SentencePiece merges whichever neighbours make the piece with the highest score."""
    return [
        f"{piece[:cut]} {piece[cut:]}"
        for piece in sorted(scores, key=lambda piece: (-scores[piece], -len(piece)))
        if len(piece) <= _MAX_PIECE_LENGTH
        for cut in range(len(piece) - 1, 0, -1)
        if piece[:cut] in scores and piece[cut:] in scores
    ]
