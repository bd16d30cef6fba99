"""Finds listed words and phrases in a text.

A list is one string of entries with spaces between them. In an entry, `_` stands for a space, and
`*` at either end for any letters. An entry that starts with `!` is an exception: where it is the
longest match, nothing is found.

It uses dictionaries, because a regular expression of hundreds of words is slow to compile.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")

# Python's \w leaves out the vowel signs of India's scripts, and the accents that stand alone.
WORD = re.compile(r"(?:[^\W\d_½¼¾]++|[\u0300-\u036f\u0900-\u0963\u0970-\u0dff]++)+")
# Signs that writers put in or leave out at will: soft hyphens, Arabic's vowels, Hindi's nukta.
OPTIONAL = re.compile("[\u00ad\u200b-\u200f\u2060\u064b-\u0652\u0640\u093c]")
HEAD = 3
"""How many of a word's first letters are compared, which rules most words out."""
_VARIANTS = dict(
    zip(
        "ıёşţأإآँ’ʼ\u00a0\u202f\u2009\u2007\u3000\u2011٫٬٪％．：＄￥￡−",
        "iеșțاااं''     -.,%%.:$¥£-",
        strict=True,
    )
) | dict(zip(map(chr, range(0x958, 0x960)), "कखगजडढफय", strict=True))
_VARIANT = re.compile(f"[{''.join(_VARIANTS)}]|[^\\D0-9]")


def fold(text: str) -> str:
    """Lowers the text, and gives each letter, sign and digit one form, keeping its length."""
    if text.isascii():
        return text.lower()
    return _VARIANT.sub(_standard, text.replace("İ", "i").lower())


def _standard(variant: re.Match[str]) -> str:
    return _VARIANTS.get(variant[0]) or str(unicodedata.digit(variant[0]))


class Match(NamedTuple, Generic[T]):
    start: int
    end: int
    meanings: tuple[T, ...]


class Phrases(Generic[T]):
    """Words and their meanings. It searches folded text."""

    def __init__(
        self,
        lists: Iterable[tuple[T, str]],
        spaced: bool = True,
        clitics: Sequence[str] = (),
        compounds: bool = False,
    ) -> None:
        self._spaced = spaced
        self._width = 2 if spaced else 1
        self._inner: list[tuple[str, bool, tuple[T, ...]]] = []
        self._by_start: dict[str, list[tuple[str, bool, tuple[T, ...]]]] = {}
        meanings: dict[str, tuple[T, ...]] = {}
        for meaning, entries in lists:
            for entry in fold(OPTIONAL.sub("", entries)).split():
                if entry[0] == "!":
                    meanings[entry[1:]] = ()
                    continue
                meanings[entry] = (*meanings.get(entry, ()), meaning)
                for clitic in clitics if entry[0] != "*" else ():
                    meanings[clitic + entry] = (*meanings.get(clitic + entry, ()), meaning)
        heads, open_ended = set(), False
        for entry in sorted(meanings, key=lambda entry: -len(entry.strip("*"))):
            letters = entry.strip("*").replace("_", " ")
            row = (letters, entry[-1] == "*", meanings[entry])
            if entry[0] == "*":
                self._inner.append(row)
            self._by_start.setdefault(letters[: self._width], []).append(row)
            head = word[0][:HEAD] if (word := WORD.match(letters)) else ""
            heads.add(head)
            open_ended |= len(head) < HEAD and head == letters and (entry[-1] == "*" or compounds)
        self.heads = None if open_ended else heads
        """The first letters of the entries. None if an entry is too short to be told by them."""
        if spaced:
            # An entry of one letter is tried after the longer ones that start with that letter.
            for start, rows in self._by_start.items():
                rows += self._by_start.get(start[0], []) if len(start) == 2 else []

    def at(self, text: str, start: int, whole: bool = True) -> Match[T] | None:
        """The longest entry that starts there. Unless `whole`, it may end inside a word."""
        rows = self._by_start.get(text[start : start + self._width])
        for letters, is_stem, meanings in rows or self._by_start.get(text[start : start + 1], []):
            if text.startswith(letters, start):
                end = start + len(letters)
                spaced = self._spaced or letters.isascii()
                goes_on = spaced and (is_stem or whole) and text[end : end + 1] not in " ,."
                if goes_on and (rest := WORD.match(text, end)) and WORD.match(letters[-1]):
                    if is_stem:
                        end = rest.end()
                    elif whole and (self._spaced or rest[0][0].isascii()):
                        continue
                return Match(start, end, meanings)
        return None

    def meanings_at(self, text: str, start: int) -> Iterator[T]:
        """The meanings of all the entries that start there, and not only of the longest."""
        rows = self._by_start.get(text[start : start + self._width], ())
        for letters, is_stem, meanings in rows:
            if text.startswith(letters, start):
                end = start + len(letters)
                if is_stem or not self._spaced or not WORD.match(text[end : end + 1]):
                    yield from meanings

    def likely(self, text: str, starts: Iterable[int]) -> list[int]:
        """Rules out quickly most of the places where no entry starts."""
        index, width = self._by_start, self._width
        return [at for at in starts if text[at : at + width] in index or text[at] in index]

    def find(self, text: str, starts: Iterable[int]) -> list[Match[T]]:
        """The matches, in order. `starts` are the positions where a word may start."""
        found, end = [], 0
        for start in starts:
            if start >= end and (match := self.at(text, start)):
                found.append(match)
                end = match.end
        if self._inner and self._inner_hint(text) and (inner := list(self._inside_words(text))):
            taken = {at for match in found for at in range(match.start, match.end)}
            found += (match for match in inner if match.end - 1 not in taken)
            found.sort(key=lambda match: match.start)
        return found and [match for match in found if match.meanings]

    @cached_property
    def _inner_hint(self) -> Callable[[str], object]:
        return re.compile("|".join(re.escape(letters) for letters, _, _ in self._inner)).search

    def _inside_words(self, text: str) -> Iterator[Match[T]]:
        for letters, is_stem, meanings in self._inner:
            end = 0
            while (start := text.find(letters, end)) >= 0:
                end = start + len(letters)
                if is_stem or not WORD.match(text[end : end + 1]):
                    earliest = max(0, start - 30)
                    while start > earliest and text[start - 1].isalpha():
                        start -= 1
                    yield Match(start, end, meanings)
