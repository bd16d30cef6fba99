"""The words by which a memory's units are counted and found."""

import re
from collections.abc import Sequence
from functools import cache

from dragoman.text.composing import composed
from dragoman.text.languages import MARKS

END = "\n"
"""Stands after each text's words in `words_of_all`."""
# Thai and Lao, Myanmar, Khmer, kana and Han.
_UNSPACED = (
    "\u0e01-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc"
    "\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
)


def words(text: str) -> list[str]:
    """Runs of letters and digits, case-folded. A script without spaces gives each pair of
    neighbouring characters, and a character that stands alone."""
    return words_of_all([composed(text).replace(END, " ")])[:-1]


def words_of_all(texts: Sequence[str]) -> list[str]:
    """The words of many texts, found in one pass. No text may hold a line feed."""
    text = END.join([*texts, ""]).casefold().replace("_", " ")
    unspaced, word = _patterns()
    if not text.isascii():
        text = unspaced.sub(_pairs, text)
    return word.findall(text)


def _pairs(run: re.Match[str]) -> str:
    text = run[0]
    return f" {' '.join(text[at : at + 2] for at in range(max(len(text) - 1, 1)))} "


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    signs = "\u0e31-\u0e3a\u0e47-\u0e4e\u0eb1-\u0ecd\u102b-\u103e\u17b4-\u17d3\u3099-\u309c\u30a0"
    return re.compile(f"[{_UNSPACED}]+"), re.compile(rf"[\w{MARKS}{signs}]+|{END}")
