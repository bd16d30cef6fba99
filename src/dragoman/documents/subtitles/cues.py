"""Translates subtitles by the sentence, and spreads each over the cues that its source had."""

import bisect
import itertools
import re
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from dragoman.documents.core.document import Part, Reading, Segment, written
from dragoman.documents.core.splice import Splice
from dragoman.documents.core.spreading import spread, wrap
from dragoman.documents.core.styles import Style, Styled, flattened, nested
from dragoman.documents.subtitles import cue_breaks
from dragoman.documents.subtitles.cue_breaks import Capitals
from dragoman.text import languages
from dragoman.text.marked import Mark
from dragoman.text.sentences import Span, sentences

_WIDTH, _WIDTH_UNSPACED = 42, 18
_LINES = 2
_READING_SPEED = 17  # Characters a second. Where a character is a syllable or a word, it is less.
_READING_SPEEDS = {"ko": 12, "zh": 9, "yue": 9, "ja": 7}
# Subtitles are often as fast as can be read, and a translation is often longer than its source. One
# that takes up to this much longer to read is still ordinary: a share, and some characters more.
_ORDINARY_GROWTH, _ORDINARY_MARGIN = 1.2, 5
_LONGEST_PAUSE = 3.0  # Seconds, within a sentence.
_LONGEST_PASSAGE = 400  # Characters. Some subtitles have no punctuation at all.
_NEW_SPEAKER = re.compile(r"(?:[-–—]|>>|[♪♫#]+)\s*|(?=[(\[]|[A-Z]{2}[A-Z ]*:)")


class Syntax(NamedTuple):
    escape: Callable[[str], str]
    line_break: str = ""
    """The line break's markup, if a cue is one line of the file. Styles reach across it."""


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
    """Whether its translation has as many lines as it has, whatever their length."""


@dataclass
class _Turn:
    """What one speaker says in one cue. It starts a line."""

    cue: Cue
    opening: list[Styled]
    """The speaker's dash or voice tag, the position on the screen, and dots that lead in."""
    body: list[Styled]
    is_new: bool
    line_lengths: list[int]
    closing: list[Styled] = field(default_factory=list)
    shares: list[tuple["_Sentence", int]] = field(default_factory=list)
    time_for: float = 0
    space_for: float = 0
    """For each source character, how many translated ones fit into the cue's time and space."""

    def move_to_opening(self, characters: int) -> None:
        cut = [*_places(self.body), len(self.body)][characters]
        self.opening, self.body = self.opening + self.body[:cut], self.body[cut:]

    def move_to_closing(self, characters: int) -> None:
        cut = [-1, *_places(self.body)][-1 - characters] + 1
        self.body, self.closing = self.body[:cut], self.body[cut:] + self.closing


class _Sentence:
    def __init__(self, segment: Segment, originals: list[list[Styled]]) -> None:
        self.segment = segment
        self._originals = originals

    def share(self, index: int) -> list[Styled]:
        return self._shares[index] if self.segment.changed else self._originals[index]

    @cached_property
    def _shares(self) -> list[list[Styled]]:
        pieces, shares = _Text(flattened(self.segment.parts())), list[list[Styled]]()
        for span in spread(pieces.text, [len(part) + 1 for part in self._originals]):
            # If there are fewer words than cues, the last word stays on the screen.
            shares.append(pieces.slice(*span) or (shares[-1] if shares else []))
        return shares


class _Text:
    """Pieces of one character, with anchors among them, addressed by character."""

    def __init__(self, pieces: Sequence[Styled]) -> None:
        self._pieces = list(pieces)
        self._places = _places(pieces)
        self.text = _text(pieces)
        self._last_word_end = len(self.text.rstrip(" "))

    def slice(self, start: int, end: int) -> list[Styled]:
        """An anchor goes with what follows it, and at the end with what precedes it."""
        if start >= end:
            return []
        before = start
        while before and self.text[before - 1] == " ":
            before -= 1
        first = self._places[before - 1] + 1 if before else 0
        last = self._places[end - 1] + 1 if end < self._last_word_end else len(self._pieces)
        inside = range(self._places[start], self._places[end - 1] + 1)
        return [
            p for i, p in enumerate(self._pieces[first:last], first) if i in inside or p.part != " "
        ]


def _places(pieces: Sequence[Styled]) -> list[int]:
    return [i for i, piece in enumerate(pieces) if isinstance(piece.part, str)]


def _text(pieces: Sequence[Styled]) -> str:
    return "".join(piece.part for piece in pieces if isinstance(piece.part, str))


def translate(splice: Splice, cues: Sequence[Cue], syntax: Syntax, reading: Reading) -> None:
    """Makes the cues' segments. A track's cues must be in the order in which they are shown."""
    is_spaced = languages.spaces_sentences(reading.target)
    width = _WIDTH if is_spaced else _WIDTH_UNSPACED
    source_speed, speed = (
        _READING_SPEEDS.get(languages.language(code or ""), _READING_SPEED)
        for code in (reading.source, reading.target)
    )
    capitals = Capitals([_text(line).strip() for cue in cues for line in cue.lines])
    tracks: dict[Hashable, list[_Turn]] = {}
    for cue in cues:
        turns = _turns(cue, capitals)
        spoken = [turn for turn in turns if turn.body]
        length = sum(len(_text(turn.body)) for turn in spoken)
        for turn in spoken:
            turn.time_for = speed * max(0, cue.leaves - cue.appears) / (length or 1)
            turn.space_for = _LINES * width / (length or 1)
        tracks.setdefault(cue.track, []).extend(spoken)
        writer = _Writer(turns, syntax, width, " " if is_spaced else "", splice.newline)
        splice.edit(cue.start, cue.end, writer.payload)
    passages = [passage for turns in tracks.values() for passage in _passages(turns, capitals)]
    for passage in sorted(passages, key=lambda turns: turns[0].cue.start):
        _share_out(splice, passage, languages.primary(reading.source or "en"), speed / source_speed)


def _turns(cue: Cue, capitals: Capitals) -> list[_Turn]:
    turns: list[_Turn] = []
    before = ""
    for index, pieces in enumerate(cue.lines):
        text = _text(pieces)
        indent, bare = len(text) - len(text.lstrip()), text.strip()
        speaker = _NEW_SPEAKER.match(text, indent)
        is_new = bool(speaker) or index in cue.voiced
        is_closed = not before or before.endswith((")", "]", "♪"))
        if bare and not (is_new or is_closed or capitals.begins_anew(before, bare)):
            turns[-1].body += pieces if text[0].isspace() else [Styled(" "), *pieces]
            turns[-1].line_lengths.append(len(bare))
        else:
            turns.append(_Turn(cue, [], list(pieces), is_new, [len(bare)]))
            turns[-1].move_to_opening(speaker.end() if speaker else indent)
        before = bare
    for turn in turns:
        text = _text(turn.body)
        turn.move_to_closing(len(text) - len(text.rstrip()))
    return turns


def _passages(turns: Sequence[_Turn], capitals: Capitals) -> Iterator[list[_Turn]]:
    """Runs of turns that no sentence reaches beyond. Dots that only link two cues are left out."""
    texts = [*(_text(turn.body).strip() for turn in turns), ""]
    passage: list[_Turn] = []
    length, in_verse = 0, False
    for index, turn in enumerate(turns):
        before, text = texts[index - 1], texts[index]
        if passage:
            is_carried = cue_breaks.carries_over(before, text)
            in_verse = capitals.begins_anew(before, text) or capitals.is_verse(
                before, text, texts[index + 1], in_verse
            )
            is_marked = is_carried and bool(cue_breaks.LEADING_DOTS.match(text))
            if (
                _are_apart(passage[-1], turn, text != before and (is_marked or text[0].islower()))
                or in_verse
                or (cue_breaks.ends_sentence(before) and not is_carried)
                or (turn.cue.appears - passage[-1].cue.leaves > _LONGEST_PAUSE and not is_marked)
                or length > _LONGEST_PASSAGE
            ):
                yield passage
                passage, length = [], 0
            elif is_carried:
                _set_dots_aside(passage[-1], turn)
        passage.append(turn)
        # Only the sentence that is still open counts.
        length = len(re.split(r"[.!?] ", text)[-1]) + (0 if ". " in text else length)
    if passage:
        yield passage


def _are_apart(before: _Turn, turn: _Turn, reads_on: bool) -> bool:
    if turn.is_new or turn.cue is before.cue or "never" in (before.cue.joins, turn.cue.joins):
        return True
    return "in small letters" in (before.cue.joins, turn.cue.joins) and not reads_on


def _set_dots_aside(before: _Turn, turn: _Turn) -> None:
    if dots := cue_breaks.TRAILING_DOTS.search(_text(before.body)[-4:]):
        before.move_to_closing(len(dots[0]))
    if dots := cue_breaks.LEADING_DOTS.match(_text(turn.body)):
        turn.move_to_opening(len(dots[0]))


def _share_out(splice: Splice, turns: Sequence[_Turn], language: str, scale: float) -> None:
    """Makes a segment of each sentence, and notes which turns share its translation.

    `scale` is how many characters of the target are read in the time for one of the source.
    """
    whole = _Text([piece for turn in turns for piece in (*turn.body, Styled(" "))])
    bounds = [0, *itertools.accumulate(len(_text(turn.body)) + 1 for turn in turns)]
    first = 0
    # A hard space, such as SubStation's \h, separates sentences as any other space does.
    for start, end in sentences(re.sub(r"\s", " ", whole.text), language):
        while bounds[first + 1] <= start:
            first += 1
        spanned = range(first, bisect.bisect_left(bounds, end))
        spans = [Span(max(start, bounds[i]), min(end, bounds[i + 1] - 1)) for i in spanned]
        segment = splice.segment(turns[first].cue.start, nested(whole.slice(start, end)))
        segment.is_spoken = True
        splice.locate(segment, *(turns[i].cue.start for i in spanned))
        lengths = [(turns[i], b - a) for i, (a, b) in zip(spanned, spans, strict=True)]
        segment.limit = _limit(lengths, (end - start) * scale)
        sentence = _Sentence(segment, [whole.slice(*span) for span in spans])
        for index, i in enumerate(spanned):
            turns[i].shares.append((sentence, index))


def _limit(lengths: Sequence[tuple[_Turn, int]], own: float) -> int:
    """The length limit of a sentence with these lengths in its turns. `own` is their scaled sum."""
    time_for = sum(turn.time_for * length for turn, length in lengths)
    space_for = sum(turn.space_for * length for turn, length in lengths)
    ordinary = _ORDINARY_GROWTH * own + _ORDINARY_MARGIN
    # A source that overflows the lines itself was not made for them.
    return round(min(max(time_for, ordinary), space_for if own <= space_for else ordinary))


class _Writer(NamedTuple):
    turns: list[_Turn]
    syntax: Syntax
    width: int
    joint: str
    newline: str

    def payload(self) -> str | None:
        if not any(s.segment.changed for turn in self.turns for s, _ in turn.shares):
            return None
        lines = [line for turn in self.turns for line in self._lines(turn)]
        if not self.syntax.line_break:
            # An empty line would end the cue.
            return self.newline.join(filter(None, map(self._written, lines)))
        line_break = Styled(Mark("anchor", self.syntax.line_break))
        return self._written([piece for line in lines for piece in (line_break, *line)][1:])

    def _lines(self, turn: _Turn) -> list[list[Styled]]:
        joint = [Styled(self.joint)] if self.joint else []
        shares = ([*joint, *sentence.share(index)] for sentence, index in turn.shares)
        body = _Text([piece for share in shares for piece in share][len(joint) :] or turn.body)
        if turn.cue.keeps_lines:
            spans = [span for span in spread(body.text, turn.line_lengths) if span.end > span.start]
        else:
            dots = len(_text(turn.closing))
            spans = wrap(body.text, self.width - dots, len(_text(turn.opening)))
        lines = [body.slice(*span) for span in spans] or [turn.body]
        lines[0] = turn.opening + lines[0]
        if _text(turn.closing).strip() and lines[-1][-1].part == ",":
            lines[-1] = lines[-1][:-1]  # The dots that follow mark the pause.
        lines[-1] = lines[-1] + turn.closing
        return lines

    def _written(self, pieces: Sequence[Styled]) -> str:
        parts = itertools.groupby(nested(pieces), lambda part: isinstance(part, str))
        return "".join(
            self.syntax.escape("".join(map(str, run))) if is_text else "".join(map(_markup, run))
            for is_text, run in parts
        )


def _markup(part: Part) -> str:
    assert isinstance(part, Mark)
    return written(getattr(part.raw, part.kind) if isinstance(part.raw, Style) else part.raw)
