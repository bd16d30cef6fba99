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
_LONGEST_WORD = 2.5  # Seconds of voice.
_LONGEST_LOOP, _TURNS = 30, 3  # Words, and how often a person may well say the same.
_FASTEST = 0.06  # Seconds for a word, on average.
_LOOP = "the model repeated itself here, and the repetitions are left out"
_GUESS = "the model is unsure of these words"
_SKIP = "there seems to be more speech here than text"


def faults(words: Sequence[Word], window: Window, log_prob: float, ended: bool) -> list[Doubt]:
    found, voiced = [], window.numbers[window.voiced] * FRAME
    repeated = _repetitions(words)
    seconds = sum(words[at].end - words[at].start for at in repeated)
    # A person who repeats a word takes time for it. A loop mostly has no sound to go with it.
    if repeated and (not ended or seconds < _FASTEST * len(repeated) or _compresses(words)):
        found.append(Doubt(words[min(repeated)].start, words[max(repeated)].end, _LOOP))
    elif log_prob < _UNSURE or not ended or len(voiced) * FRAME < _FASTEST * len(words):
        found.append(Doubt(window.start, window.end, _GUESS))
    for start, end in itertools.pairwise([window.start, *(w.start for w in words), window.end]):
        if np.count_nonzero((voiced >= start) & (voiced < end)) * FRAME > _LONGEST_WORD:
            found.append(Doubt(start, end, _SKIP))
    return found


def doubted_seconds(passage: Passage) -> float | None:
    """How much of it another try might mend. It is None if there is no such fault."""
    mendable = [each for each in passage.doubts if each.reason in (_LOOP, _GUESS, _SKIP)]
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
