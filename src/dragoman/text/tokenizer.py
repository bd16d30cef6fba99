"""Text to token ids and back."""

import copy
import math
import re
from collections.abc import Iterable
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple

from sentencepiece import SentencePieceProcessor

from dragoman.errors import InputError

SPACE_MARK = "▁"
_UNKNOWN_SCORE = -20.0
_BYTE = re.compile("<0x[0-9A-F]{2}>")


class Vocabulary:
    """One side of a model: SentencePiece cuts the text, and a table gives each piece its id.

    The table is separate because Marian numbers pieces its own way. An id past its end, or with
    an empty entry, has no piece.
    """

    def __init__(self, model: bytes, pieces: list[str] | None, end_id: int, unknown_id: int):
        """With no `pieces`, the ids are SentencePiece's own."""
        if not model:
            raise ValueError("the SentencePiece model is empty")
        self.model = model
        self._cutter = SentencePieceProcessor(model_proto=model)
        self.pieces: list[str] = pieces or self._cutter.id_to_piece(list(range(len(self._cutter))))
        self.end_id = end_id
        self.unknown_id = unknown_id

    @cached_property
    def ids(self) -> dict[str, int]:
        return {piece: i for i, piece in enumerate(self.pieces)}

    def cut(self, text: str) -> list[str]:
        """The text's pieces. What SentencePiece has no piece for is returned as it is."""
        pieces: list[str] = self._cutter.encode(text, out_type=str)
        return pieces

    def encode(self, text: str) -> list[int]:
        """The ids, with no end token. Text that spells a control token like </s> stays text."""
        return list(map(self.ids.get, self.cut(text), repeat(self.unknown_id)))

    def offsets(self, text: str) -> list[tuple[int, int]]:
        """The characters that each token of `encode` stands for."""
        return list(self._cutter.encode(text, out_type="offset_mapping")["offsets"])

    def commonness(self, word: str, bare: bool = False) -> float:
        """The word's log-probability in SentencePiece's own unigram model.

        With `bare`, a space that is a piece of its own does not count against it.
        """
        cutter = self._cutter
        ids = [i for i in cutter.encode(word) if not bare or cutter.id_to_piece(i) != SPACE_MARK]
        # The scores of BPE are ranks, which Zipf's law turns into probabilities.
        is_ranked = cutter.get_score(len(cutter) - 1) < -100
        scores = (_UNKNOWN_SCORE if cutter.is_unknown(i) else cutter.get_score(i) for i in ids)
        return float(sum(-math.log(10 - 10 * s) if is_ranked else s for s in scores))

    def spells(self, character: str) -> bool:
        """Whether the character has a piece. Bytes can store it, but a model cannot read them."""
        return all(
            piece in self.ids and not _BYTE.fullmatch(piece) for piece in self.cut(character)
        )

    def decode(self, ids: Iterable[int], unknown: str = "") -> str:
        """Leaves out the end token, and writes `unknown` for each unknown token."""
        pieces = [
            unknown if i == self.unknown_id else self.pieces[i] for i in ids if i != self.end_id
        ]
        pieces = [piece for piece in pieces if piece]
        # A piece of the table that SentencePiece does not know comes back with its mark.
        return str(self._cutter.decode_pieces(pieces)).replace(SPACE_MARK, " ") if pieces else ""

    def label(self, i: int) -> str:
        """A piece as it is shown to a reader."""
        return self.pieces[i]

    def without_piece(self, vocab_size: int) -> list[int]:
        gaps = [i for i, piece in enumerate(self.pieces) if not piece]
        return [*gaps, *range(len(self.pieces), vocab_size)]

    def with_pieces(self, new: list[str], first_id: int) -> "Vocabulary":
        """A copy with new pieces. SentencePiece also learns those that are single characters."""
        grown = copy.copy(self)
        grown.pieces = self.pieces + [""] * (first_id - len(self.pieces)) + new
        vars(grown).pop("ids", None)
        characters = [piece for piece in new if len(piece) == 1]
        if not characters or not self.model:
            return grown
        proto = _proto(self.model)
        known, score = {p.piece for p in proto.pieces}, min(p.score for p in proto.pieces)
        for character in characters:
            if character not in known:
                proto.pieces.add(piece=character, score=score)
        return Vocabulary(proto.SerializeToString(), grown.pieces, self.end_id, self.unknown_id)

    def aligned_model(self) -> bytes:
        """The SentencePiece model with the table's ids, for tools that have no table."""
        proto, aligned = _proto(self.model), _proto(self.model)
        by_text = {piece.piece: piece for piece in proto.pieces}
        del aligned.pieces[:]
        for i, text in enumerate(self.pieces):
            unused = proto.SentencePiece(piece=f"<unused_{i}>", type=proto.SentencePiece.UNUSED)
            aligned.pieces.append(by_text.get(text, unused))
        return bytes(aligned.SerializeToString())


def _proto(model: bytes) -> Any:
    try:
        from sentencepiece import sentencepiece_model_pb2
    except ImportError:
        raise InputError("this needs protobuf; install Dragoman with its `train` extra") from None

    return sentencepiece_model_pb2.ModelProto.FromString(model)  # type: ignore[attr-defined]


class Tokenizer(NamedTuple):
    source: Vocabulary
    target: Vocabulary
