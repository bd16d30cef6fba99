"""Finds a lost or added clause, from the lengths of the texts and the ends of their sentences."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from dragoman.checks.findings import Finding
from dragoman.checks.passage import Doubt, Passage

# How many Latin letters one character of Han, kana and Hangul is worth.
_DENSE = [("\u3400", "\u9fff", 3.0), ("\u3040", "\u30ff", 1.6), ("\uac00", "\ud7af", 2.2)]
_STOPS = ".!?…。！？।॥؟۔։።။។｡．"
_AFTER_STOP = " \t\r\n\"'“”‘’«»)]」』）\u00a0\u202f\ufffc"
_INNER_STOP = re.compile(r"[^\W\d_A-Z]{3}[\"”»)]? ?[.!?][\"”»)]? +[\"“„«¿¡]?[A-ZÀ-ÞА-Я]")
_ANY_BREAK = re.compile(rf"[{_STOPS}:;：；–—][\W_]{{0,5}}\w")
# The logarithm of the ratio of lengths has this variance, and more in a short text.
_VARIANCE, _SHORT_VARIANCE = 0.007, 1.0
_WIDER = 1.2  # Widens the spread for scripts that differ, whose lengths agree less.
_WIDEST = 1.4  # Widens it for a language whose usual length is not known.
_USUAL = 1.08
_SHORT, _SHORT_AND_UNFINISHED, _LONG, _DOUBTFUL = -3.3, -1.8, 4.2, 2.4


def _measure(passage: Passage) -> float:
    """About the length that the text would have in English, without its spaces."""
    text = passage.folded
    length: float = len(text) - text.count(" ")
    if not text.isascii() and max(text) >= "\u3040":
        letters = sorted(text)
        for first, last, weight in _DENSE:
            length += (weight - 1) * (bisect_right(letters, last) - bisect_left(letters, first))
    return length / (passage.language.length or _USUAL)


def deviation(source: Passage, target: Passage) -> float:
    """After Gale and Church: the ratio of lengths varies more, the shorter the text."""
    given, written = _measure(source) + 2, _measure(target) + 2
    spread = math.sqrt(_VARIANCE + _SHORT_VARIANCE / given + (6 / given) ** 2)
    if not (source.language.length and target.language.length):
        spread *= _WIDEST
    elif source.language.spaced != target.language.spaced:
        spread *= _WIDER
    return math.log(written / given) / spread


def check(source: Passage, target: Passage) -> Iterator[Finding]:
    if source.words and not target.words and not target.has_digit:
        # One word may rightly become a sign, as in "{done} of {total}".
        telling = [word for word in source.words if word not in source.language.function_words]
        if len(telling) > 1:
            message = "the translation has none of the source's words"
            yield Finding("omission", message, source.span(0, len(source.prose)))
            return
    off = deviation(source, target)
    if -1 < off < _DOUBTFUL:
        return
    whole = source.span(0, len(source.prose))
    # Thai and Lao end a sentence with no stop.
    unfinished = _ends(source) and not _ends(target) and target.language.key not in ("th", "lo")
    lost_a_stop = _INNER_STOP.search(source.prose) and not _ANY_BREAK.search(target.prose)
    if unfinished and off < 0:
        found = Finding if off < _SHORT_AND_UNFINISHED else Doubt
        yield found("omission", "the translation stops before the source does", whole)
    elif lost_a_stop and off < _SHORT_AND_UNFINISHED:
        found = Finding if off < -_DOUBTFUL else Doubt
        yield found("omission", "the translation seems to lack a sentence", whole)
    elif off < -_DOUBTFUL:
        found = Finding if off < _SHORT else Doubt
        yield found("omission", "the translation is much shorter than the source", whole)
    elif off > 0:
        # What a model invents for a few words is long, though their lengths vary much anyway.
        given, written = _measure(source), _measure(target)
        found = Finding if off > _LONG or written > max(3 * given, given + 35) else Doubt
        message = "the translation is much longer than the source"
        yield found("addition", message, None, target.span(0, len(target.prose)))


def _ends(passage: Passage) -> bool:
    return passage.prose.rstrip(_AFTER_STOP).endswith((*_STOPS, "|"))
