"""A cue's text, as the turns of its speakers and the sentences that they have a share in."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from dragoman.documents.core.document import Segment
from dragoman.documents.core.spreading import spread
from dragoman.documents.core.styles import Styled, flattened


class Cue(NamedTuple):
    start: int
    end: int
    """`start` and `end` are the offsets of its text in the file."""
    appears: float
    leaves: float
    lines: Sequence[list[Styled]]
    """Each piece of a line is a single character or an anchor."""
    voiced: Collection[int] = ()
    """The indices of the lines that a tag gives to a new speaker."""
    track: Hashable = None
    """A sentence goes on only in a cue of the same track."""
    joins: Literal["freely", "in small letters", "never"] = "freely"
    """When this cue may continue the sentence of the cue before it."""
    keeps_lines: bool = False
    """Whether it is a sign, whose translation has as many lines as it has and is never split."""


@dataclass
class Turn:
    """What one speaker says in one cue. It starts a line."""

    cue: Cue
    opening: list[Styled]
    """The speaker's dash or voice tag, the position on the screen, and dots that lead in."""
    body: list[Styled]
    is_new: bool
    line_lengths: list[int]
    closing: list[Styled] = field(default_factory=list)
    shares: list[tuple["Sentence", int]] = field(default_factory=list)
    seconds_for: float = 0
    cue_for: float = 0
    """Each source character's share of the cue's time, and of its room."""

    def move_to_opening(self, characters: int) -> None:
        cut = [*_places(self.body), len(self.body)][characters]
        self.opening, self.body = self.opening + self.body[:cut], self.body[cut:]

    def move_to_closing(self, characters: int) -> None:
        cut = [-1, *_places(self.body)][-1 - characters] + 1
        self.body, self.closing = self.body[:cut], self.body[cut:] + self.closing


class Sentence:
    def __init__(self, segment: Segment, originals: list[list[Styled]]) -> None:
        self.segment = segment
        self._originals = originals

    def share(self, index: int) -> list[Styled]:
        return self._shares[index] if self.segment.changed else self._originals[index]

    @cached_property
    def _shares(self) -> list[list[Styled]]:
        pieces, shares = Text(flattened(self.segment.parts())), list[list[Styled]]()
        for span in spread(pieces.text, [len(part) + 1 for part in self._originals]):
            # If there are fewer words than cues, the last word stays on the screen.
            shares.append(pieces.slice(*span) or (shares[-1] if shares else []))
        return shares


class Text:
    """Pieces of one character, with anchors among them, addressed by character."""

    def __init__(self, pieces: Sequence[Styled]) -> None:
        self.pieces = list(pieces)
        self._places = _places(pieces)
        self.text = text_of(pieces)
        self.first_word_start = len(self.text) - len(self.text.lstrip(" "))
        self.last_word_end = len(self.text.rstrip(" "))

    def slice(self, start: int, end: int) -> list[Styled]:
        """An anchor goes with what follows it, and at the end with what precedes it."""
        if start >= end:
            return []
        before = start
        while before and self.text[before - 1] == " ":
            before -= 1
        first = self._places[before - 1] + 1 if before else 0
        last = self._places[end - 1] + 1 if end < self.last_word_end else len(self.pieces)
        inside = range(self._places[start], self._places[end - 1] + 1)
        return [
            p for i, p in enumerate(self.pieces[first:last], first) if i in inside or p.part != " "
        ]


def _places(pieces: Sequence[Styled]) -> list[int]:
    return [i for i, piece in enumerate(pieces) if isinstance(piece.part, str)]


def text_of(pieces: Sequence[Styled]) -> str:
    return "".join(piece.part for piece in pieces if isinstance(piece.part, str))
