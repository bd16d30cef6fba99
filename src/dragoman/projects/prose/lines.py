"""Finds what a person has changed in the lines between two paragraphs, and makes those changes in
the lines that the source has now. The state keeps a digest of each line that we would have written.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

from dragoman.documents.prose.paragraphs import ANCHORS, gap_digest

# What follows from a heading's text: its anchors, or its underline.
_OF_HEADING = re.compile(rf"""{ANCHORS}++|\r?\n *+([-=~^*+"'#])\1++(?![^\r\n])|""")
_TIME = re.compile(r"\d:\d\d:\d\d")
_DIGITS = 4


class Parts(NamedTuple):
    """Of a gap between two paragraphs."""

    closer: str
    """What ends the paragraph before it, such as </p> or a heading's anchor."""
    middle: str
    """Whole lines, such as a block of code, with the line breaks before and after them."""
    opener: str
    """What begins the paragraph after it, such as a list item's dash."""

    @classmethod
    def of(cls, gap: str) -> "Parts":
        first, last = gap.find("\n", len(of_heading(gap))), gap.rfind("\n")
        if first < 0:
            return cls(gap, "", "")
        first -= gap.endswith("\r", 0, first)
        return cls(gap[:first], gap[first : last + 1], gap[last + 1 :])

    @property
    def lines(self) -> list[str]:
        """Of the middle, each with its line break. The first is only the closer's line break."""
        return [f"{line}\n" for line in self.middle.split("\n")[:-1]]


def of_heading(gap: str) -> str:
    found = _OF_HEADING.match(gap)
    return found[0] if found else ""


def line_digest(line: str) -> str:
    return gap_digest(line, loosely=True)[:_DIGITS]


def digests_of(gap: str) -> list[str]:
    """Of its closer, of each line that is not blank, and of its opener."""
    parts = Parts.of(gap)
    return list(map(line_digest, [parts.closer, *filter(str.strip, parts.lines), parts.opener]))


def packed(gap: str) -> str:
    """A gap with no whole line is not worth the room: the source is sure to have it elsewhere,
    unless it holds a subtitle's time."""
    digests = digests_of(gap)
    return "".join(digests) if len(digests) > 2 or _TIME.search(gap) else ""


def unpacked(digests: str) -> list[str]:
    return [digests[at : at + _DIGITS] for at in range(0, len(digests), _DIGITS)]


class Change(NamedTuple):
    old: tuple[str, ...]
    """The digests of the lines that it replaces."""
    after: str | None
    """If it replaces none: the digest of the line that it follows, unless it comes first."""
    lines: list[str]


def changes(old: Sequence[str], lines: Sequence[str]) -> Iterator[Change]:
    """`old` are the digests of the lines that we wrote, and `lines` are those of the file."""
    filled = [at for at, line in enumerate(lines) if line.strip()]
    blocks = Indel.opcodes(old, [line_digest(lines[at]) for at in filled]).as_matching_blocks()
    i = j = 0
    for block in blocks:
        if (i, j) != (block.a, block.b):
            own = filled[j : block.b]
            # New lines come with the blank ones before them.
            first = own[0] if i < block.a and own else filled[j - 1] + 1 if j else 1
            new = list(lines[first : own[-1] + 1]) if own else []
            yield Change(tuple(old[i : block.a]), old[i - 1] if i else None, new)
        i, j = block.a + block.size, block.b + block.size


class Lines:
    """The middle of a new gap, to which people's changes are applied."""

    def __init__(self, parts: Parts) -> None:
        self._lines = parts.lines
        self._filled = [at for at, line in enumerate(self._lines) if line.strip()]
        self._digests: list[str | None] = [line_digest(self._lines[at]) for at in self._filled]

    def apply(self, change: Change) -> bool:
        """Tells whether the lines that it belongs to are here."""
        if not self._lines:
            return False
        if not change.old and change.after is None:
            self._lines[0] += "".join(change.lines)
            return True
        wanted = change.old or (change.after,)
        starts = (at for at, digest in enumerate(self._digests) if digest == wanted[0])
        found = (at for at in starts if tuple(self._digests[at : at + len(wanted)]) == wanted)
        if (start := next(found, None)) is None:
            return False
        first, last = self._filled[start], self._filled[start + len(wanted) - 1]
        if change.old:
            self._lines[first : last + 1] = ["".join(change.lines), *[""] * (last - first)]
            self._digests[start : start + len(wanted)] = [None] * len(wanted)
        else:
            self._lines[last] += "".join(change.lines)
        return True

    def __str__(self) -> str:
        return "".join(self._lines)
