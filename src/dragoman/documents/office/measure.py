"""Estimates the room that text takes, in points. No font is read.

Widths are those of Arial. A font that a reader may lack counts as a little larger, as its
substitute would be.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from dragoman.text.languages import UNSPACED

_PERCENT_OF_SIZE = {
    22: "ijl'’‘|",
    28: " \xa0!,./:;I[\\]ft",
    34: '()-`r{}"“”„*',
    50: "Jcksvxyz^",
    61: "FTZß",
    67: "&ABEKPSVXY",
    72: "CDHNRUw",
    78: "GOQ",
    83: "Mm",
    94: "W%@—…",
    200: "\t",
}
_WIDTHS = {c: width / 100 for width, characters in _PERCENT_OF_SIZE.items() for c in characters}
_BOLD = 1.08
# A font's width against Arial's, and the height of its lines against its size.
_FONTS = (
    ("arial narrow|sans narrow", 0.88, 1.2),
    ("verdana|dejavu|black|montserrat|gothic", 1.15, 1.25),
    ("courier|consol|mono", 1.3, 1.2),
    ("times|liberation serif", 0.92, 1.2),
    ("arial|helvetica|liberation sans", 1.01, 1.2),
    ("", 1.08, 1.36),
)
# What a line may end after: a word with its hyphen and spaces, or a character of Chinese.
_UNBROKEN = re.compile(rf"\n|(?:[{UNSPACED}]|[^ \t\n\-{UNSPACED}]++-*+|[- \t]) *+")


class Run(NamedTuple):
    text: str
    size: float
    bold: bool = False
    font: str = ""


class Block(NamedTuple):
    """A paragraph. It has a run even if it is empty."""

    runs: Sequence[Run]
    indent: float = 0
    spacing: float = 1
    """The spacing of its lines, as a factor."""
    gap: float = 0
    """The sum of the space above and below it."""
    centered: bool = False


class Extent(NamedTuple):
    width: float
    height: float
    word: float
    """The width of the widest stretch that cannot be wrapped."""
    lines: int


def extent(blocks: Iterable[Block], width: float, scale: float = 1) -> Extent:
    """Measures text that is wrapped at `width`, with its font sizes multiplied by `scale`."""
    widest = height = longest = 0.0
    count = 0
    for block in blocks:
        room, used, lines = max(width - block.indent, 1), 0.0, 1
        for word, spaces in _words(block.runs):
            if word < 0:
                used, lines = 0, lines + 1
                continue
            word, spaces = word * scale, spaces * scale
            longest = max(longest, word + block.indent)
            if used and used + word > room:
                used, lines = 0, lines + 1
            if word > room:
                lines, word = lines + int(word // room), word % room
            widest = max(widest, used + word + block.indent)
            used += word + spaces
        line = max(run.size * _font(run.font)[1] for run in block.runs)
        height += lines * line * scale * block.spacing + block.gap
        count += lines
    return Extent(widest, height, longest, count)


def _words(runs: Sequence[Run]) -> Iterable[tuple[float, float]]:
    """The width of each word and of the spaces after it. A line break has a negative one."""
    begun = 0.0  # A word may go on in the next run.
    for text, size, bold, font in runs:
        unit = size * _font(font)[0] * (_BOLD if bold else 1)
        for found in _UNBROKEN.finditer(text):
            word = found[0].rstrip(" ")
            if word == "\n":
                yield from ((begun, 0), (-1, 0))
                begun = 0
                continue
            begun += unit * sum(map(_width, word))
            if found.end() < len(text) or not text[-1].isalnum():
                yield begun, unit * _WIDTHS[" "] * (len(found[0]) - len(word))
                begun = 0
    yield begun, 0


@lru_cache(1 << 14)
def _width(character: str) -> float:
    if unicodedata.category(character) in ("Mn", "Cf", "Cc") and character != "\t":
        return 0
    if unicodedata.east_asian_width(character) in "WF":
        return 1
    base = unicodedata.normalize("NFD", character)[0]
    return _WIDTHS.get(base, 0.7 if base.isupper() else 0.56)


@lru_cache(256)
def _font(name: str) -> tuple[float, float]:
    return next((w, h) for pattern, w, h in _FONTS if re.search(pattern, name, re.IGNORECASE))
