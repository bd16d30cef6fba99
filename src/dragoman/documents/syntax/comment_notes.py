"""Finds the entry that each of a catalogue's comments belongs to, and any length limit in it."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dragoman.documents.core.document import Segment
from dragoman.documents.core.splice import Splice

_LIMIT = re.compile(
    r"\b(?:char(?:acter)?[ _]limit|max(?:imum)?[ _]?length)[ =:]{1,3}(\d{1,6})\b"
    r"|\bmax(?:imum|\.)?(?: of)? (\d{1,6}) char|\b(\d{1,6}) char(?:acter)?s max",
    re.IGNORECASE,
)


class Comment(NamedTuple):
    text: str
    start: int
    end: int


def notes(splice: Splice, spans: Sequence[tuple[int, int]], comments: list[Comment]) -> list[str]:
    """For the unit at each span, the comments right above it or after it on its line.

    A comment that an empty line sets apart is a heading or a licence, and belongs to no unit.
    """
    found: list[list[str]] = [[] for _ in spans]
    following = len(spans)
    # The first line of the run of comments that reaches down to the following unit.
    top = 0
    for text, start, end in reversed(comments):
        while following and spans[following - 1][0] >= end:
            following -= 1
            top = splice.line(spans[following][0])
        beside = following and splice.line(spans[following - 1][1]) == splice.line(start)
        if beside and splice.line(end) != top:
            found[following - 1].append(text)
        elif following < len(spans) and top - splice.line(end) <= 1:
            found[following].append(text)
            top = splice.line(start)
    return [" ".join(" ".join(reversed(texts)).split()) for texts in found]


def set_limits(segments: Iterable[Segment], note: str) -> None:
    """Sets the limit that a note states: [CHAR LIMIT=30], {MaxLength=30}, "max 30 characters"."""
    if found := _LIMIT.search(note):
        for segment in segments:
            segment.limit = int(found[1] or found[2] or found[3]) or None
