"""One side of a pair of texts, made ready for the rules."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import compress
from typing import TypeVar

from dragoman.checks.findings import Finding
from dragoman.checks.language import Language
from dragoman.checks.phrases import HEAD, OPTIONAL, WORD, Match, Phrases, fold
from dragoman.text.sentences import Span, replaced

T = TypeVar("T")
BLANK = "\ufffc"
"""Stands for each character of what is not prose."""
_LONGEST_QUOTE = 60
_ASCII_WORD = re.compile("[a-z]+")  # It is several times quicker than WORD.
_DIGIT = re.compile("[0-9½¼¾]")


class Doubt(Finding):
    """A finding that good translations also get too often for it to be a warning."""

    __slots__ = ()


class Passage:
    """The rules use offsets in `prose` and `folded`. `span` turns those into offsets in `text`."""

    def __init__(self, text: str, language: Language, hidden: Sequence[Span] = ()) -> None:
        self.text, self.language = text, language
        prose = replaced(text, [(a, b, BLANK * (b - a)) for a, b in hidden]) if hidden else text
        self._removed: list[int] = []
        if not prose.isascii() and OPTIONAL.search(prose):
            self._removed = [sign.start() - n for n, sign in enumerate(OPTIONAL.finditer(prose))]
            prose = OPTIONAL.sub("", prose)
        self.prose = prose
        self.folded = fold(prose)
        self.has_digit = bool(_DIGIT.search(self.folded))
        self._word = _ASCII_WORD if prose.isascii() else WORD
        self.words: list[str] = self._word.findall(self.folded)
        self._heads = [word[:HEAD] for word in self.words]
        self._word_starts: list[int] | None = None

    @property
    def word_starts(self) -> list[int]:
        if self._word_starts is None:
            self._word_starts = [word.start() for word in self._word.finditer(self.folded)]
        return self._word_starts

    @property
    def starts(self) -> Sequence[int]:
        """Where a listed word may start."""
        return self.word_starts if self.language.spaced else range(len(self.prose))

    def likely(self, phrases: Phrases[T]) -> Sequence[int]:
        """Quickly rules out most of the positions where none of the phrases starts."""
        if not self.language.spaced or phrases.heads is None:
            return phrases.likely(self.folded, self.starts)
        if (heads := phrases.heads).isdisjoint(self._heads):
            return ()
        return list(compress(self.word_starts, map(heads.__contains__, self._heads)))

    def find(self, phrases: Phrases[T]) -> list[Match[T]]:
        return phrases.find(self.folded, self.likely(phrases))

    def span(self, start: int, end: int) -> Span:
        removed = self._removed
        return Span(start + bisect_right(removed, start), end + bisect_right(removed, end))

    def quote(self, start: int, end: int) -> str:
        """The original text between two offsets, shortened for a message."""
        start, end = self.span(start, end)
        return shortened(self.text[start:end])


def shortened(words: str) -> str:
    quote = " ".join(words[:_LONGEST_QUOTE].split())
    return f"{quote}..." if len(words) > _LONGEST_QUOTE else quote
