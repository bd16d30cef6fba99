"""Finds the sentences of a text, as spans. What lies between them is white space."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import sentencex

# Long text is read a window at a time, which keeps time linear and memory flat.
_WINDOW = 8192
_UNBROKEN = re.compile(r"[^\t\n\v\f\r\x1c-\x1f\x85\u2028\u2029]+")
# sentencex panics on "A .", where the space is not ASCII.
_WIDE_SPACE_BEFORE_STOP = re.compile(r"[^\S ](?=[.!?…])")
# Where to cut an overlong sentence, best first.
_CUTS = [
    re.compile(r"[.!?…][\"'”’»)]*\s|[。！？]"),
    re.compile(r"[;:]\s|\s[-–—]+\s|[；：]"),
    re.compile(r",\s|[，、،]"),
    re.compile(r"\s(?=(?:and|but|or|because|which|while|although|when|that)\s)"),
    re.compile(r"\s"),
    re.compile(r"\W(?=\w)"),
]


class Span(NamedTuple):
    start: int
    end: int


def replaced(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    """Applies edits of the form (start, end, new text), which are in order and do not overlap."""
    parts, at = [], 0
    for start, end, new in edits:
        parts += [text[at:start], new]
        at = end
    return "".join([*parts, text[at:]]) if parts else text


def sentences(text: str, language: str) -> Iterator[Span]:
    """Yields the span of each sentence. Tabs and line breaks always end a sentence."""
    for run in _UNBROKEN.finditer(text):
        start, end = run.span()
        while start < end:
            stop = min(start + _WINDOW, end)
            window = _WIDE_SPACE_BEFORE_STOP.sub(" ", text[start:stop])
            found = sentencex.get_sentence_boundaries(language, window)
            ends = [start + sentence["start_index"] for sentence in found[1:]]
            if stop == end:
                ends.append(end)
            elif not ends:
                ends.append(cut(text, Span(start, stop)))
            for sentence_end in ends:
                yield from trimmed(text, Span(start, sentence_end))
                start = sentence_end


def whole(text: str) -> Iterator[Span]:
    """The text as one sentence, or as several if no model could take it whole."""
    start = 0
    while len(text) - start > _WINDOW:
        end = cut(text, Span(start, start + _WINDOW))
        yield from trimmed(text, Span(start, end))
        start = end
    yield from trimmed(text, Span(start, len(text)))


def halves(text: str, span: Span) -> Iterator[Span]:
    middle = cut(text, span)
    yield from trimmed(text, Span(span.start, middle))
    yield from trimmed(text, Span(middle, span.end))


def cut(text: str, span: Span) -> int:
    """The strongest boundary near the middle of a span of two characters or more."""
    start, end = span
    middle, margin = (start + end) // 2, (end - start) // 6
    for pattern in _CUTS:
        ends = [match.end() for match in pattern.finditer(text, start + margin, end - margin - 1)]
        if ends:
            return min(ends, key=lambda at: abs(at - middle))
    unmarked = (at for at in range(middle, end - margin) if not unicodedata.combining(text[at]))
    return next(unmarked, middle)


def trimmed(text: str, span: Span) -> Iterator[Span]:
    """Yields the span without the white space at its ends, or nothing if it is blank."""
    part = text[span.start : span.end]
    if stripped := part.strip():
        start = span.end - len(part.lstrip())
        yield Span(start, start + len(stripped))
