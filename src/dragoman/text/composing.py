"""Composes accents, so that é reads the same whether it is stored as one character or as two.

File names from macOS and text from PDFs often have the second form, which Unicode calls NFD.
"""

import unicodedata
from bisect import bisect_left, bisect_right
from itertools import accumulate

from dragoman.text.sentences import Span

# Normalising sorts a letter's marks in quadratic time, so a long text is done letter by letter.
_LONGEST_AT_ONCE, _LONGEST_LETTER = 2000, 32


def composed(text: str) -> str:
    if unicodedata.is_normalized("NFC", text):
        return text
    if len(text) <= _LONGEST_AT_ONCE:
        return unicodedata.normalize("NFC", text)
    return Composed(text).text


class Composed:
    """A text in composed form, which knows where its characters stand in the original."""

    def __init__(self, original: str) -> None:
        self.text = original
        self._starts: list[int] = []
        self._original_starts: list[int] = []
        if unicodedata.is_normalized("NFC", original):
            return
        import regex  # It takes time to load, and most texts are composed already.

        given = regex.findall(r"\X", original)
        letters = [composed(each) if len(each) <= _LONGEST_LETTER else each for each in given]
        self.text = "".join(letters)
        self._starts = [0, *accumulate(map(len, letters))]
        self._original_starts = [0, *accumulate(map(len, given))]

    def original_span(self, span: Span) -> Span:
        if not self._starts:
            return span
        first, last = (
            bisect_right(self._starts, span.start) - 1,
            bisect_left(self._starts, span.end),
        )
        return Span(self._original_starts[first], self._original_starts[last])
