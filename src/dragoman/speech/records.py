"""The plain values that recognition gives. All times are seconds in the recording."""

from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    """With its punctuation, and with the space before it if it has one."""
    start: float
    end: float


@dataclass(frozen=True)
class Doubt:
    start: float
    end: float
    reason: str


@dataclass(frozen=True)
class Passage:
    """What became of one window."""

    words: list[Word] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    log_prob: float = 0.0
    """The mean of its tokens."""


class Spoken(NamedTuple):
    """What became of a whole recording."""

    words: list[Word]
    doubts: list[Doubt]
