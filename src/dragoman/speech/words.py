"""Joins tokens into words, and finds their times from where the decoder looks."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np

from dragoman.arrays import Array, Floats
from dragoman.speech.recording import RATE
from dragoman.speech.records import Word
from dragoman.speech.spectrogram import HOP
from dragoman.speech.windows import FRAME, Window
from dragoman.text.languages import UNSPACED
from dragoman.text.tokenizer import Vocabulary

POSITION = 2 * HOP / RATE
"""The seconds of one of the encoder's positions."""
_UNSPACED = re.compile(f"[{UNSPACED}]")
_LONGEST_WORD = 2.0  # Seconds.
_PAUSE = 0.2  # Seconds. A shorter silence may lie inside a word.
_REACH = 0.5  # Seconds. So far may the boundary between two words move, to lie in a pause.


def timed_words(
    tokens: Sequence[int], vocabulary: Vocabulary, attention: Floats, window: Window
) -> list[Word]:
    """`attention` is [heads, tokens and the end token, positions], as each was being written."""
    texts, firsts = _words(tokens, vocabulary)
    heard = max(round(len(window.voiced) * FRAME / POSITION), len(tokens) + 1)
    starts = monotonic_path(_standardised(attention[:, :, :heard])) * (POSITION / FRAME)
    bounds = starts[[*firsts, len(tokens)]]
    begins, ends = bounds[:-1].copy(), bounds[1:].copy()
    # Attention moves on at some point of a pause. The detector knows where that begins and ends.
    for first, end in window.pauses():
        is_edge = first == 0 or end == len(window.voiced)
        if (end - first) * FRAME < _PAUSE and not is_edge:
            continue
        distances = np.maximum(first - bounds, bounds - end)
        at = int(distances.argmin())
        if distances[at] * FRAME <= _REACH:
            begins[at : at + 1] = end
            ends[max(at - 1, 0) : at] = first
    begins = np.maximum.accumulate(begins)
    ends = np.maximum(np.minimum(ends, [*begins[1:], np.inf]), begins)
    found = []
    for text, begin, end in zip(texts, begins, ends, strict=True):
        start = window.time(begin)
        seconds = min(max(0, window.time(end, True) - start), _LONGEST_WORD)
        found.append(Word(text, round(start, 3), round(start + seconds, 3)))
    return found


def _standardised(attention: Floats) -> Floats:
    """How much more than the other tokens each looks at a position, as the mean over the heads."""
    shares = attention / (attention.sum(2, keepdims=True) + 1e-20)
    scores: Floats = (shares - shares.mean(1, keepdims=True)) / (
        shares.std(1, keepdims=True) + 1e-20
    )
    mean: Floats = scores.mean(0)
    return mean


def monotonic_path(scores: Floats) -> Array:
    """Shares the columns out among the rows in order, at least one to each, so that the sum of the
    scores is highest. Gives each row's first column."""
    rows, columns = scores.shape
    sums = np.pad(scores.cumsum(1, dtype=np.float64), [(0, 0), (1, 0)])
    best = np.full((rows + 1, columns + 1), -np.inf)  # For so many rows over so many columns.
    best[0, 0] = 0
    for row in range(rows):
        best[row + 1, 1:] = sums[row, 1:] + np.maximum.accumulate(best[row] - sums[row])[:-1]
    firsts = [columns]
    for row in reversed(range(rows)):
        firsts.append(int((best[row] - sums[row])[: firsts[-1]].argmax()))
    return np.array(firsts[:0:-1])


def _words(tokens: Sequence[int], vocabulary: Vocabulary) -> tuple[list[str], list[int]]:
    """The words, and the index of each one's first token."""
    texts: list[str] = []
    firsts: list[int] = []
    for first, text in _pieces(tokens, vocabulary):
        letters = text.strip()[:1]
        opens = bool(letters) and (unicodedata.category(letters) in ("Ps", "Pi") or letters in "¿¡")
        is_apart = text[0].isspace() or _UNSPACED.match(text)
        is_new = is_apart and (opens or any(map(str.isalnum, text)) or not letters)
        if not texts or (is_new and any(map(str.isalnum, texts[-1]))):
            texts.append(text)
            firsts.append(first)
        else:
            texts[-1] += text
    return [re.sub(r"\s+", " ", text).rstrip() for text in texts], firsts


def _pieces(tokens: Sequence[int], vocabulary: Vocabulary) -> Iterator[tuple[int, str]]:
    """Whole characters, since a token may hold only some of a character's bytes."""
    first = 0
    for end in range(1, len(tokens) + 1):
        text = vocabulary.decode(tokens[first:end])
        if not text.endswith("\ufffd") or end - first > 3 or end == len(tokens):
            if text := text.replace("\ufffd", ""):
                yield first, text
            first = end
