"""A sentence's pieces, and the words that they make."""

import bisect
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from dragoman.boundary import Floats
from dragoman.text.languages import UNSPACED
from dragoman.text.tokenizer import Vocabulary

_WORD = re.compile(rf"(?:[^\W{UNSPACED}]|[\u0300-\u036f]|(?<=\w)['’](?=\w))+|\S")


@dataclass
class Side:
    text: str = ""
    ids: list[int] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    word_of: list[int] = field(default_factory=list)
    """For each piece."""
    special: list[bool] = field(default_factory=list)
    """For each word: whether it is the model's own, such as a task's prefix or the end token."""

    def add_special(self, ids: Sequence[int], vocabulary: Vocabulary) -> None:
        for i in ids:
            self._add(i, vocabulary.pieces[i], vocabulary.pieces[i], special=True)

    def add_labels(self, text: str, pieces: Sequence[str], vocabulary: Vocabulary) -> None:
        self.text = text
        for piece in pieces:
            i = vocabulary.ids.get(piece, vocabulary.unknown_id)
            self._add(i, piece.strip(), piece.strip(), special=False)

    def add_text(self, text: str, vocabulary: Vocabulary, prefix: str = "") -> None:
        self.text, text = text, prefix + text
        words = list(_WORD.finditer(text))
        ends, start, last = [word.end() for word in words], 0, -1
        for i, (a, b) in zip(vocabulary.encode(text), vocabulary.offsets(text), strict=True):
            first = min(bisect.bisect_right(ends, a), len(words) - 1)
            is_new, last = first > last, max(first, last, bisect.bisect_left(ends, b))
            last = min(last, len(words) - 1)
            start = words[first].start() if is_new else start
            piece = text[a:b].strip() or vocabulary.pieces[i]
            self._add(i, piece, "" if is_new else None, special=start < len(prefix))
            self.words[-1] = text[start : ends[last]]

    def _add(self, i: int, piece: str, word: str | None, special: bool) -> None:
        if word is not None:
            self.words.append(word)
            self.special.append(special)
        self.ids.append(i)
        self.pieces.append(piece)
        self.word_of.append(len(self.words) - 1)


def merged(weights: Floats, queries: Side, keys: Side) -> Floats:
    """[..., pieces, pieces] -> [..., words, words]. A word gives the mean of what its pieces give,
    and gets the sum of what they get."""
    rows, columns = (np.eye(len(s.words), dtype=np.float32)[s.word_of] for s in (queries, keys))
    words: Floats = (rows / rows.sum(0)).T @ weights @ columns
    return words
