"""Writes a cue's translation in lines that fit, alone or below its source."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from dragoman.documents.core.document import Part, Reading, written
from dragoman.documents.core.locales import described
from dragoman.documents.core.splice import Splice
from dragoman.documents.core.spreading import spread
from dragoman.documents.core.styles import Style, Styled, nested
from dragoman.documents.subtitles import direction
from dragoman.documents.subtitles.layout import Layout, Speech
from dragoman.documents.subtitles.limits import LINES, Limits
from dragoman.documents.subtitles.timeline import CUT, Share
from dragoman.documents.subtitles.turns import Cue, Text, Turn, text_of
from dragoman.text import languages
from dragoman.text.marked import Mark
from dragoman.text.sentences import Span

Lines = list[list[Styled]]
"""What one cue shows."""
_MOST_REPEATED = 8  # Of the first tags and of the latest. The bound keeps a long cue's time linear.


class Syntax(NamedTuple):
    escape: Callable[[str], str]
    lasting: Callable[[list[str]], list[str]]
    """Picks from a cue's unpaired tags those that still hold after them, such as its position."""
    line_break: str = ""
    """The line break's markup, if a cue is one line of the file. Styles reach across it."""
    below_source: Callable[[Lines], Lines] = list
    """Adapts a translation to stand below its source."""
    reset: str = ""
    """The tag that ends all styles."""
    adapted: Callable[[str, Share], str] = lambda text, share: text
    """Suits a text's tags to its cue's time, as a `Timeline` does for each part."""


class _Language(NamedTuple):
    line_length: int
    marks_direction: bool


class _Said(NamedTuple):
    """A turn in one language."""

    opening: list[Styled]
    body: Text
    closing: list[Styled]
    line_lengths: list[int]

    def line(self, span: Span) -> list[Styled]:
        line = self.body.slice(*span) if span.end > span.start else list(self.body.pieces)
        if span.start <= self.body.first_word_start:
            line = self.opening + line
        if span.end < self.body.last_word_end:
            return line
        if text_of(self.closing).strip() and line and line[-1].part == ",":
            line = line[:-1]  # The dots that follow mark the pause.
        return line + self.closing


class Writer:
    def __init__(self, syntax: Syntax, limits: Limits, reading: Reading, splice: Splice) -> None:
        self._syntax, self._newline = syntax, splice.newline
        sides = (reading.source, limits.source_line_length), (reading.target, limits.line_length)
        self._source, self._target = (
            _Language(length, splice.is_unicode and bool(code and described(code).right_to_left))
            for code, length in sides
        )
        self._is_bilingual, self._splice = reading.bilingual, splice
        self._joint = [Styled(" ")] if languages.spaces_sentences(reading.target) else []
        self._line_break = [Styled(Mark("anchor", syntax.line_break))] if syntax.line_break else []

    def payload(self, turns: Sequence[Turn]) -> str | None:
        """The cue's text, with a `CUT` wherever it has to go on in another cue."""
        segments = [sentence.segment for turn in turns for sentence, _ in turn.shares]
        if not (segments and self._splice.changed):
            return None
        cue, parts = turns[0].cue, None
        if any(segment.changed for segment in segments):
            parts = self._parts(cue, turns)
        # A cue that keeps its words, such as a list of names, has to fit too.
        if not (parts or cue.keeps_lines or _fit(cue.lines, self._target.line_length)):
            [parts] = self._laid_out(cue, (self._said(turns, _source), self._target))
        text = CUT.join(map(self._payload, parts or ()))
        return self._syntax.adapted(text, Share(cue.appears, cue.leaves, True, True)) or None

    def _parts(self, cue: Cue, turns: Sequence[Turn]) -> list[Lines]:
        """There are none if a bilingual cue would only say the same twice."""
        translation = self._said(turns, self._translation)
        if not self._is_bilingual:
            return self._laid_out(cue, (translation, self._target))[0]
        source = self._said(turns, _source)
        if [each.body.text for each in source] == [each.body.text for each in translation]:
            return []
        above, below = self._laid_out(cue, (source, self._source), (translation, self._target))
        if len(above) == 1 and (cue.keeps_lines or _fit(cue.lines, self._source.line_length)):
            above = [list(cue.lines)]
        return list(map(self._stacked, above, below))

    def _translation(self, turn: Turn) -> list[Styled]:
        shares = ([*self._joint, *sentence.share(index)] for sentence, index in turn.shares)
        return [piece for share in shares for piece in share][len(self._joint) :] or turn.body

    def _said(self, turns: Sequence[Turn], body: Callable[[Turn], list[Styled]]) -> list[_Said]:
        """A line that shows nothing does not count, and goes with its neighbour."""
        said: list[_Said] = []
        waiting: list[Styled] = []
        for turn in turns:
            whole = [*turn.opening, *turn.body, *turn.closing]
            if text_of(whole).strip():
                opening, waiting = waiting + turn.opening, []
                said.append(_Said(opening, Text(body(turn)), turn.closing, turn.line_lengths))
            else:
                waiting += whole + self._line_break
        if waiting:
            rest = self._line_break + waiting[: len(waiting) - len(self._line_break)]
            said[-1] = said[-1]._replace(closing=said[-1].closing + rest)
        return said

    def _laid_out(self, cue: Cue, *sides: tuple[list[_Said], _Language]) -> list[list[Lines]]:
        """Gives each language's text in equally many parts."""
        layouts = [Layout(list(map(_speech, said)), own.line_length) for said, own in sides]
        count, found = max(layout.fewest_parts for layout in layouts), []
        for (said, language), layout in zip(sides, layouts, strict=True):
            # In a script, whose player would wrap a long line itself, a line break is deliberate.
            parts = [list(_as_before(said))] if self._line_break else []
            is_fit = count == 1 and parts and _fit(parts[0], language.line_length)
            if not (cue.keeps_lines or is_fit):
                parts = [[said[i].line(span) for i, span in part] for part in layout.parts(count)]
            if language.marks_direction:
                parts = [list(map(direction.marked, lines)) for lines in parts]
            found.append(self._continued(parts))
        return found

    def _continued(self, parts: list[Lines]) -> list[Lines]:
        """Repeats in each part the tags of those before it that still hold."""
        lasting, before = self._syntax.lasting, list[str]()
        for lines in filter(None, parts):
            own, leading = _tags(lines), _leading_tags(lines[0])
            repeated = [tag for tag in lasting(before + leading) if tag not in leading]
            lines[0] = [*(Styled(Mark("anchor", tag)) for tag in repeated), *lines[0]]
            before = lasting(before + own)
            del before[_MOST_REPEATED:-_MOST_REPEATED]
        return parts

    def _stacked(self, source: Lines, translation: Lines) -> Lines:
        if not (source and translation):
            return source + self._syntax.below_source(translation)
        first, *rest = translation
        leading, lasting = _leading_tags(first), self._syntax.lasting
        if lasting(_tags(source)) == lasting(leading):  # The source's tags still hold.
            first = first[len(leading) :]
        elif self._syntax.reset:
            first = [Styled(Mark("anchor", self._syntax.reset)), *first]
        return source + self._syntax.below_source([first, *rest])

    def _payload(self, lines: Lines) -> str:
        if not self._line_break:
            # An empty line would end the cue.
            return self._newline.join(filter(None, map(self._written, lines)))
        return self._written([piece for line in lines for piece in self._line_break + line][1:])

    def _written(self, pieces: Sequence[Styled]) -> str:
        parts = itertools.groupby(nested(pieces), lambda part: isinstance(part, str))
        return "".join(
            self._syntax.escape("".join(map(str, run))) if is_text else "".join(map(_markup, run))
            for is_text, run in parts
        ).replace(CUT, "")


def _source(turn: Turn) -> list[Styled]:
    return turn.body


def _speech(said: _Said) -> Speech:
    return Speech(said.body.text, len(text_of(said.opening)), len(text_of(said.closing)))


def _as_before(said: Sequence[_Said]) -> Iterator[list[Styled]]:
    """As many lines as the source had."""
    for each in said:
        spans = [s for s in spread(each.body.text, each.line_lengths) if s.end > s.start]
        yield from map(each.line, spans or [Span(0, 0)])


def _fit(lines: Sequence[list[Styled]], width: int) -> bool:
    lengths = [len(text_of(direction.unmarked(line))) for line in lines]
    return len(lengths) <= LINES and max(lengths) <= width


def _tags(lines: Lines) -> list[str]:
    return [_markup(p.part) for line in lines for p in line if not isinstance(p.part, str)]


def _leading_tags(line: list[Styled]) -> list[str]:
    return _tags([list(itertools.takewhile(lambda piece: not isinstance(piece.part, str), line))])


def _markup(part: Part) -> str:
    assert isinstance(part, Mark)
    return written(getattr(part.raw, part.kind) if isinstance(part.raw, Style) else part.raw)
