"""Breaks a cue's text into lines, and into several parts if two lines do not hold it."""

import bisect
import itertools
from collections.abc import Sequence
from typing import NamedTuple

from dragoman.documents.core.spreading import grouped, is_pause, words, wrap
from dragoman.documents.subtitles import cue_breaks
from dragoman.documents.subtitles.limits import LINES
from dragoman.text.sentences import Span

# How far a cut may move from the even place to fall at each of these, as a share of a line.
_BETWEEN_SPEAKERS, _AFTER_SENTENCE, _AFTER_PAUSE = 2.0, 0.6, 0.4
# A short word in small letters is mostly an article or a preposition, and belongs to what follows.
_SHORT_WORD, _AFTER_SHORT_WORD = 3, -0.2
_WITHOUT_SPACE = -0.2  # In Chinese, Japanese and Thai, a space is a stronger boundary.


class Speech(NamedTuple):
    """One speaker's text, which begins a line."""

    text: str
    before: int
    after: int
    """`before` and `after` count the characters around it, such as a dash or dots."""


class Line(NamedTuple):
    speech: int
    span: Span


class _Word(NamedTuple):
    speech: int
    span: Span
    start: int
    end: int
    """`start` and `end` count from the cue's beginning."""


class Layout:
    def __init__(self, speeches: Sequence[Speech], width: int) -> None:
        self._speeches, self._width = speeches, width
        self._words: list[_Word] = []
        self._next_line: list[int] = []
        """For a line that begins with each word, the index of the first word that it lacks."""
        for index, speech in enumerate(speeches):
            self._add(index, speech)
        count = len(self._words)
        self._next_line.append(count)
        self._needed = [0] * (count + 1)
        """For each word, the fewest parts that hold it and all that follows."""
        for first in reversed(range(count)):
            self._needed[first] = 1 + self._needed[self._next_part(first)]
        self.fewest_parts = self._needed[0]

    def _add(self, index: int, speech: Speech) -> None:
        room = self._width - speech.before - speech.after
        first, spans = len(self._words), words(speech.text, room) or [Span(0, 0)]
        offset = (self._words[-1].end + 1 if self._words else 0) + speech.before
        own = [_Word(index, span, offset + span.start, offset + span.end) for span in spans]
        own[0] = own[0]._replace(start=own[0].start - speech.before)
        ends = [word.end for word in own]
        for at, word in enumerate(own):
            fitting = bisect.bisect_right(ends, word.start + self._width - speech.after)
            self._next_line.append(first + max(at + 1, fitting))
        self._words += own

    def _next_part(self, first: int) -> int:
        for _ in range(LINES):
            first = self._next_line[first]
        return first

    def parts(self, count: int) -> list[list[Line]]:
        """About equal parts, at least `fewest_parts`. With too few words, the last are empty."""
        cuts = [0]
        for left in range(count, 0, -1):
            cuts.append(self._cut(cuts[-1], left))
        return [self._lines(self._words[a:b]) for a, b in itertools.pairwise(cuts)]

    def _cut(self, first: int, left: int) -> int:
        """Where the first of the `left` parts ends."""
        found = self._words
        if left == 1 or first == len(found):
            return len(found)
        even = found[first].start + (found[-1].end - found[first].start) / left
        latest = min(self._next_part(first), max(first + 1, len(found) - left + 1))
        possible = (cut for cut in range(first + 1, latest + 1) if self._needed[cut] < left)
        return min(
            possible,
            key=lambda cut: abs(found[cut - 1].end - even) - self._worth(cut) * self._width,
        )

    def _worth(self, cut: int) -> float:
        before = self._words[cut - 1]
        if cut == len(self._words) or self._words[cut].speech != before.speech:
            return _BETWEEN_SPEAKERS
        text = self._speeches[before.speech].text
        word = text[slice(*before.span)]
        if cue_breaks.ends_sentence(word):
            return _AFTER_SENTENCE
        if cue_breaks.ends_in_abbreviation(word):  # A title stays with its name.
            return _AFTER_SHORT_WORD
        if is_pause(text, before.span.end):
            return _AFTER_PAUSE
        if self._words[cut].start == before.end:
            return _WITHOUT_SPACE
        return _AFTER_SHORT_WORD if len(word) <= _SHORT_WORD and word.islower() else 0

    def _lines(self, part: Sequence[_Word]) -> list[Line]:
        lines = []
        for index, group in itertools.groupby(part, lambda word: word.speech):
            own = list(group)
            indent = own[0].end - own[0].start - (own[0].span.end - own[0].span.start)
            width = self._width - self._speeches[index].after
            spans = [word.span for word in own]
            wrapped = wrap(spans, width, indent)
            # A break at a space or at punctuation is better, if it takes no more lines.
            groups = grouped(self._speeches[index].text, spans)
            by_clause = wrap([Span(each[0].start, each[-1].end) for each in groups], width, indent)
            longest = max(span.end - span.start + indent for span in by_clause)
            fits = len(by_clause) == len(wrapped) and longest <= width
            lines += [Line(index, span) for span in (by_clause if fits else wrapped)]
        return lines
