"""Roll-up captions, in which each cue repeats the last lines of the one before it.

YouTube's automatic captions are of this kind. A translation's words do not keep to the source's
lines, so it shows each line only once, in the cue that brings it.
"""

import itertools
import re
from collections.abc import Sequence

from dragoman.documents.core.splice import Splice
from dragoman.documents.subtitles.turns import Cue, text_of

_LINE = re.compile(r"\S[^\r\n]*+")
_MOST_ROWS = 4
_MOMENT = 0.1  # Seconds. A cue of so little time, with no new line, only scrolls the others up.


def unrolled(splice: Splice, cues: Sequence[Cue]) -> list[Cue]:
    """The cues without their repeated lines, which leave the file if any of its text changes."""
    repeats = [0, *itertools.starmap(_repeated, itertools.pairwise(cues))]
    if sum(map(bool, repeats)) < max(2, len(cues) / 2):
        return list(cues)
    found = []
    for cue, count in zip(cues, repeats, strict=True):
        starts = [line.start() for line in _LINE.finditer(splice.text, cue.start, cue.end)]
        if count and len(starts) == len(cue.lines):
            start = [*starts, cue.end][count]
            splice.relabel(cue.start, start, "")
            voiced = {line - count for line in cue.voiced}
            cue = cue._replace(start=start, lines=cue.lines[count:], voiced=voiced)
        found += [cue] if cue.lines else []
    return found


def _repeated(before: Cue, cue: Cue) -> int:
    """How many of the cue's first lines are the last of the one before it."""
    if abs(cue.appears - before.leaves) > _MOMENT:
        return 0
    old, new = ([text_of(line).split() for line in each.lines] for each in (before, cue))
    most = len(new) if cue.leaves - cue.appears < _MOMENT else len(new) - 1
    return next((n for n in range(min(most, _MOST_ROWS), 0, -1) if new[:n] == old[-n:]), 0)
