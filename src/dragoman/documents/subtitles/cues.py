"""Translates subtitles by the sentence, and spreads each over the cues that its source had."""

import bisect
import itertools
import re
from collections.abc import Hashable, Iterator, Sequence
from functools import partial

from dragoman.documents.core.document import Reading
from dragoman.documents.core.splice import Splice
from dragoman.documents.core.styles import Styled, nested
from dragoman.documents.subtitles import cue_breaks, direction
from dragoman.documents.subtitles.cue_breaks import Capitals
from dragoman.documents.subtitles.limits import Limits
from dragoman.documents.subtitles.turns import Cue, Sentence, Text, Turn, text_of
from dragoman.documents.subtitles.writing import Syntax, Writer
from dragoman.text import languages
from dragoman.text.sentences import Span, sentences

_LONGEST_PAUSE = 3.0  # Seconds, within a sentence.
_LONGEST_PASSAGE = 400  # Characters. Some subtitles have no punctuation at all.
_NEW_SPEAKER = re.compile(r"(?:[-–—]|>>|[♪♫#]+)\s*|(?=[(\[]|[A-Z]{2}[A-Z ]*:)")


def translate(splice: Splice, cues: Sequence[Cue], syntax: Syntax, reading: Reading) -> None:
    """Makes the cues' segments. A track's cues must be in the order in which they are shown."""
    limits = Limits.of(reading)
    writer = Writer(syntax, limits, reading, splice)
    capitals = Capitals([text_of(line).strip() for cue in cues for line in cue.lines])
    tracks: dict[Hashable, list[Turn]] = {}
    for cue in cues:
        turns = _turns(cue, capitals)
        spoken = [turn for turn in turns if turn.body]
        length = sum(len(text_of(turn.body)) for turn in spoken) or 1
        for turn in spoken:
            turn.seconds_for, turn.cue_for = max(0, cue.leaves - cue.appears) / length, 1 / length
        tracks.setdefault(cue.track, []).extend(spoken)
        splice.edit(cue.start, cue.end, partial(writer.payload, turns))
    passages = [passage for turns in tracks.values() for passage in _passages(turns, capitals)]
    for passage in sorted(passages, key=lambda turns: turns[0].cue.start):
        _share_out(splice, passage, languages.primary(reading.source or "en"), limits)


def _turns(cue: Cue, capitals: Capitals) -> list[Turn]:
    turns: list[Turn] = []
    before = ""
    for index, pieces in enumerate(map(direction.unmarked, cue.lines)):
        text = text_of(pieces)
        indent, bare = len(text) - len(text.lstrip()), text.strip()
        speaker = _NEW_SPEAKER.match(text, indent)
        is_new = bool(speaker) or index in cue.voiced
        is_closed = not before or before.endswith((")", "]", "♪"))
        if bare and not (is_new or is_closed or capitals.begins_anew(before, bare)):
            turns[-1].body += pieces if text[0].isspace() else [Styled(" "), *pieces]
            turns[-1].line_lengths.append(len(bare))
        else:
            turns.append(Turn(cue, [], list(pieces), is_new, [len(bare)]))
            turns[-1].move_to_opening(speaker.end() if speaker else indent)
        before = bare
    for turn in turns:
        text = text_of(turn.body)
        turn.move_to_closing(len(text) - len(text.rstrip()))
    return turns


def _passages(turns: Sequence[Turn], capitals: Capitals) -> Iterator[list[Turn]]:
    """Runs of turns that no sentence reaches beyond. Dots that only link two cues are left out."""
    texts = [*(text_of(turn.body).strip() for turn in turns), ""]
    passage: list[Turn] = []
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


def _are_apart(before: Turn, turn: Turn, reads_on: bool) -> bool:
    if turn.is_new or turn.cue is before.cue or "never" in (before.cue.joins, turn.cue.joins):
        return True
    return "in small letters" in (before.cue.joins, turn.cue.joins) and not reads_on


def _set_dots_aside(before: Turn, turn: Turn) -> None:
    if dots := cue_breaks.TRAILING_DOTS.search(text_of(before.body)[-4:]):
        before.move_to_closing(len(dots[0]))
    if dots := cue_breaks.LEADING_DOTS.match(text_of(turn.body)):
        turn.move_to_opening(len(dots[0]))


def _share_out(splice: Splice, turns: Sequence[Turn], language: str, limits: Limits) -> None:
    """Makes a segment of each sentence, and notes which turns share its translation."""
    whole = Text([piece for turn in turns for piece in (*turn.body, Styled(" "))])
    bounds = [0, *itertools.accumulate(len(text_of(turn.body)) + 1 for turn in turns)]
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
        seconds = sum(turn.seconds_for * length for turn, length in lengths)
        room = sum(turn.cue_for * length for turn, length in lengths)
        segment.limit = limits.for_sentence(end - start, seconds, room)
        sentence = Sentence(segment, [whole.slice(*span) for span in spans])
        for index, i in enumerate(spanned):
            turns[i].shares.append((sentence, index))
