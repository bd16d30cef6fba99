"""Cuts timed words into cues, by the limits and the layout that translated subtitles follow."""

import bisect
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dragoman.documents.subtitles.cue_breaks import ends_sentence
from dragoman.documents.subtitles.layout import Layout, Speech
from dragoman.documents.subtitles.limits import LINES, Limits
from dragoman.speech.records import Word
from dragoman.text.sentences import sentences

_PAUSE = 0.8  # Seconds. No cue is shown through a longer one.
_SHORTEST, _LONGEST = 1.0, 7.0  # Seconds for which a cue is shown.
_LINGERS, _GAP = 0.3, 0.04  # Seconds after a cue's last word, and before the next cue.
_FULLEST = 0.8
_PARAGRAPH_PAUSE, _PARAGRAPH_WORDS = 1.5, 120


@dataclass(frozen=True)
class Cue:
    """docs/speech.md describes each field."""

    start: float
    end: float
    text: str
    words: tuple[Word, ...]
    warnings: tuple[str, ...] = ()


def cues(words: Sequence[Word], language: str, limits: Limits) -> list[Cue]:
    phrases = _with_short_ones_joined(_phrases(words, language), limits)
    found = [cue for phrase in phrases for cue in _laid_out(phrase, limits)]
    timed, earliest = [], 0.0
    for cue, following in itertools.zip_longest(found, found[1:]):
        start = max(cue.start, earliest)
        readable = start + min(max(_SHORTEST, len(cue.text) / limits.reading_speed), _LONGEST)
        latest = following.start - _GAP if following else math.inf
        earliest = max(min(max(cue.end + _LINGERS, readable), latest), start + _GAP)
        timed.append(Cue(round(start, 3), round(earliest, 3), cue.text, cue.words))
    return timed


def paragraphs(words: Sequence[Word]) -> list[Cue]:
    """For plain text. One ends with a sentence, before a long pause or when it has grown long."""
    found, first = [], 0
    for end, (word, following) in enumerate(itertools.zip_longest(words, words[1:]), 1):
        is_due = not following or following.start - word.end > _PARAGRAPH_PAUSE
        if not following or (
            ends_sentence(word.text) and (is_due or end - first > _PARAGRAPH_WORDS)
        ):
            own, first = tuple(words[first:end]), end
            found.append(Cue(own[0].start, word.end, _text(own).strip(), own))
    return found


def _text(words: Sequence[Word]) -> str:
    return "".join(word.text for word in words)


def _ends(words: Sequence[Word]) -> list[int]:
    return list(itertools.accumulate(len(word.text) for word in words))


def _phrases(words: Sequence[Word], language: str) -> Iterator[Sequence[Word]]:
    """Sentences, which a pause cuts again."""
    ends = _ends(words)
    cuts = {bisect.bisect_right(ends, span.start) for span in sentences(_text(words), language)}
    cuts |= {at for at in range(1, len(words)) if words[at].start - words[at - 1].end > _PAUSE}
    for first, end in itertools.pairwise(sorted(cuts | {0, len(words)})):
        yield words[first:end]


def _with_short_ones_joined(
    phrases: Iterator[Sequence[Word]], limits: Limits
) -> list[Sequence[Word]]:
    """A phrase that would be gone before it is read shares a cue with the next."""
    joined: list[Sequence[Word]] = []
    for phrase in phrases:
        both = [*joined[-1], *phrase] if joined else []
        is_brief = joined and phrase[0].start - joined[-1][0].start < _SHORTEST
        if is_brief and len(_laid_out(both, limits)) == 1:
            joined[-1] = both
        else:
            joined.append(phrase)
    return joined


def _laid_out(words: Sequence[Word], limits: Limits) -> list[Cue]:
    text, ends = _text(words), _ends(words)
    layout = Layout([Speech(text, 0, 0)], limits.line_length)
    count = max(layout.fewest_parts, math.ceil((words[-1].end - words[0].start) / _LONGEST))
    if count > 1:  # Cues that are nearly full leave no choice of where to cut.
        count = max(count, math.ceil(len(text) / (_FULLEST * LINES * limits.line_length)))
    found = []
    for lines in filter(None, layout.parts(count)):
        first = bisect.bisect_right(ends, lines[0].span.start)
        own = tuple(words[first : max(first, bisect.bisect_left(ends, lines[-1].span.end)) + 1])
        # The parts are even in length, and so a slow one may still take too long.
        if own[-1].end - own[0].start > _LONGEST and 1 < len(own) < len(words):
            found += _laid_out(own, limits)
        else:
            shown = "\n".join(text[slice(*line.span)] for line in lines)
            found.append(Cue(own[0].start, own[-1].end, shown, own))
    return found
