"""Separates the words of adjacent elements, as in <b>Winter sale</b><small>Only today</small>.

A style sheet sets them apart on the page, and their bare text would read "saleOnly". But editors
also cut one word into several elements, so words are separated only on some evidence.
"""

import itertools
import re
from collections.abc import Iterable, Sequence
from typing import Any

from dragoman.text.languages import UNSPACED
from dragoman.text.marked import Mark, balanced

Part = str | Mark[Any]
Named = tuple[Part, str]
"""A part, with the name of its element if it is a mark."""

_WORD = re.compile(rf"[^\W{UNSPACED}]{{0,20}}")
_ORDINAL = re.compile(r"\d(?:st|nd|rd|th|e|er|re|ère|ème)")
_WHOLE_WORDS = frozenset("a button cite data dfn label output q small time".split())
"""HTML's elements that seldom hold less than a word."""


def is_raised(name: str, text: str, before: str) -> bool:
    """Whether an element is an exponent or an index, which would read as part of a number."""
    is_ordinal = _ORDINAL.fullmatch(before[-1:] + text)
    return name in ("sub", "sup") and len(text.split()) < 2 and not is_ordinal


def with_gaps(named: Sequence[tuple[Part, object]]) -> list[Part]:
    """Like `parted`, for marks that may be unbalanced. A mark finds its partner by its name."""
    return parted(zip(balanced(named), (str(name) for _, name in named), strict=True))


def parted(named: Iterable[Named]) -> list[Part]:
    """Inserts an empty break between elements that stand apart, or a space within a sentence."""
    parts: list[Part] = []
    earlier, before, marks = "", "", list[tuple[Mark[object], str]]()
    for is_text, group in itertools.groupby(named, lambda each: isinstance(each[0], str)):
        if not is_text:
            marks = [(part, name) for part, name in group if isinstance(part, Mark)]
            continue
        text = "".join(part for part, _ in group if isinstance(part, str))
        between: list[Part] = [mark for mark, _ in marks]
        if before and text and (gap := _gap(earlier, before, marks, text)):
            opening = (i for i, (mark, _) in enumerate(marks) if mark.kind == "open")
            between.insert(next(opening, len(marks)), gap)
        parts += [*between, text]
        earlier, before, marks = before, text, []
    return [*parts, *(mark for mark, _ in marks)]


def _gap(
    earlier: str, left: str, marks: Sequence[tuple[Mark[object], str]], right: str
) -> Part | None:
    """What to insert between `left` and `right`, if anything. `earlier` comes before `left`."""
    closed = {name for mark, name in marks if mark.kind == "close"}
    opened = {name for mark, name in marks if mark.kind == "open"}
    first, second = _word(left[:-21:-1])[::-1], _word(right)
    if not second or not (closed or opened) or any(m.kind in ("atom", "break") for m, _ in marks):
        return None
    both = bool(closed and opened)
    capital = second[0].isupper()
    if not first:
        return " " if capital and left[-1] in ".!?:" and len(_word(left[-2:-5:-1])) > 2 else None
    # An initial, an ending or a unit belongs to its word.
    if any(len(word) < 3 and word.isalpha() and not word.istitle() for word in (first, second)):
        return None
    if (len(first) == 1 and first.isalpha()) or not (closed | opened).isdisjoint(("sub", "sup")):
        return None
    phrases = [" " in text.strip() for text, names in ((left, closed), (right, opened)) if names]
    in_sentence = both and earlier.endswith(" ") and not earlier.isspace()
    if first.isdigit() != second.isdigit():
        apart = both or (bool(opened) and right.strip().isdigit())  # A count, as in "Inbox 3".
    elif capital and not first.isupper():
        apart = any(phrases) or (both and not in_sentence)
    else:
        apart = both and all(phrases) and closed != opened
    if not apart and ((closed | opened).isdisjoint(_WHOLE_WORDS) or second.isupper()):
        return None
    return " " if in_sentence or not (both or capital or second.isdigit()) else Mark("break", "")


def _word(text: str) -> str:
    """The word that the text begins with, if any."""
    found = _WORD.match(text)
    return found[0] if found else ""
