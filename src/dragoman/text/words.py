"""Vocabularies of whole words: the feed-forward net's, and a new parser's."""

import re
from collections.abc import Iterable

from dragoman.text.languages import UNSPACED
from dragoman.text.tokenizer import Vocabulary

_LETTERS = rf"(?:[^\W{UNSPACED}]|[\u0300-\u036f])+"
WORD = re.compile(rf"{_LETTERS}(?:[-‐'’]{_LETTERS})*|\S")


class Words(Vocabulary):
    """A word that is not in the vocabulary is tried in small letters, and is otherwise unknown."""

    def __init__(self, pieces: list[str], end_id: int, unknown_id: int) -> None:
        self.model = b""
        self.pieces = pieces
        self.end_id = end_id
        self.unknown_id = unknown_id

    def cut(self, text: str) -> list[str]:
        return [word if word in self.ids else word.lower() for word in WORD.findall(text)]

    def offsets(self, text: str) -> list[tuple[int, int]]:
        return [word.span() for word in WORD.finditer(text)]

    def spells(self, character: str) -> bool:
        return True

    def decode(self, ids: Iterable[int], unknown: str = "") -> str:
        words = (
            unknown if i == self.unknown_id else self.pieces[i] for i in ids if i != self.end_id
        )
        return " ".join(filter(None, words))


class ShapedWords(Words):
    """For text that is tokenised already. Each word gives two tokens: itself in small letters,
    and its shape with its ending, which tells much of a word that is unknown."""

    def cut(self, text: str) -> list[str]:
        pieces = []
        for word in text.split():
            known = (shape for shape in shapes(word) if shape in self.ids)
            pieces += [plain(word), next(known, "<unk>")]
        return pieces

    def offsets(self, text: str) -> list[tuple[int, int]]:
        return [word.span() for word in re.finditer(r"\S+", text) for _ in range(2)]


def plain(word: str) -> str:
    word = re.sub(r"\d", "0", word.lower().replace("’", "'"))
    return re.sub("[“”]|``|''", '"', word).replace("<", "‹")  # No word may spell a control token.


def shapes(word: str) -> list[str]:
    """The word's shapes, most specific first, as in "Xx ing". The space tells them from words."""
    kinds = (
        "X" if c.isupper() else "x" if c.isalpha() else "0" if c.isdigit() else c for c in word
    )
    shape = re.sub(r"(.)\1+", r"\1", "".join(kinds))[:4]
    return [*(f"{shape} {plain(word[-n:])}" for n in (3, 2, 1)), f"{shape} ", f"{shape[0]} "]
