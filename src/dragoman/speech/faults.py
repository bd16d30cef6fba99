"""Tells where Whisper has gone round in a loop, has guessed, or has skipped speech."""

import itertools
import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dragoman.speech.records import Doubt, Passage, Word
from dragoman.speech.windows import FRAME, Window

# The first two are the limits of Radford et al. (2022, section 4.5).
_COMPRESSION, _UNSURE = 2.4, -1.0
_LONGEST_WORD, _LONGEST_REST = 2.5, 1.0  # Seconds of voice.
_LONGEST_LOOP, _TURNS = 30, 3  # Words, and how often a person may well say the same.
_SUSPICIOUS = 6  # Repeated words.
_FASTEST = 0.06  # Seconds for a word, on average.
_LOOP = "the model repeated itself here, and the repetitions are left out"
_ECHO = "these repetitions may be invented"
_GUESS = "the model is unsure of these words"
_SKIP = "there seems to be more speech here than text"


def faults(words: Sequence[Word], window: Window, log_prob: float, ended: bool) -> list[Doubt]:
    found, voiced = [], window.numbers[window.voiced] * FRAME
    repeated = _repetitions(words)
    seconds = sum(words[at].end - words[at].start for at in repeated)
    # A person who repeats a word takes time for it. A loop mostly has no sound to go with it.
    if repeated and (not ended or seconds < _FASTEST * len(repeated) or _compresses(words)):
        found.append(Doubt(words[min(repeated)].start, words[max(repeated)].end, _LOOP))
    elif len(repeated) >= _SUSPICIOUS:
        found.append(Doubt(words[min(repeated)].start, words[max(repeated)].end, _ECHO))
    elif log_prob < _UNSURE or not ended or len(voiced) * FRAME < _FASTEST * len(words):
        found.append(Doubt(window.start, window.end, _GUESS))
    gaps = itertools.pairwise([window.start, *(word.start for word in words), window.end])
    limits = dict.fromkeys(gaps, _LONGEST_WORD)
    if words:  # Whisper mostly skips speech at the end of a window.
        limits.setdefault((words[-1].end, window.end), _LONGEST_REST)
    for (start, end), limit in limits.items():
        is_known = found and (found[-1].reason, found[-1].end) == (_SKIP, end)
        if not is_known and np.count_nonzero((voiced >= start) & (voiced < end)) * FRAME > limit:
            found.append(Doubt(start, end, _SKIP))
    return found


def doubted_seconds(passage: Passage) -> float | None:
    """How much of it another try might mend. It is None if there is no such fault."""
    mendable = [each for each in passage.doubts if each.reason in (_LOOP, _ECHO, _GUESS, _SKIP)]
    return sum(each.end - each.start for each in mendable) if mendable else None


def without_loops(passage: Passage) -> Passage:
    loops = [each for each in passage.doubts if each.reason == _LOOP]
    repeated = _repetitions(passage.words) if loops else ()
    words = [
        word
        for at, word in enumerate(passage.words)
        if not (at in repeated and any(each.start <= word.start <= each.end for each in loops))
    ]
    return replace(passage, words=words)


def _compresses(words: Sequence[Word]) -> bool:
    text = "".join(word.text for word in words).encode()
    return len(text) > _COMPRESSION * len(zlib.compress(text))


def _repetitions(words: Sequence[Word]) -> set[int]:
    """The places of all but the first turn of each phrase that comes too often in a row."""
    keys = ["".join(filter(str.isalnum, word.text.lower())) for word in words]
    found: set[int] = set()
    for size in range(1, _LONGEST_LOOP + 1):
        places = range(size, len(keys))
        for is_same, run in itertools.groupby(places, lambda at: keys[at] == keys[at - size]):  # noqa: B023
            if is_same and len(own := list(run)) >= _TURNS * size:
                found.update(own)
    return found
