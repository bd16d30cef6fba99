"""A sentence's pieces, and the words that they make."""

import bisect
import codecs
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from dragoman.arrays import Floats
from dragoman.text.languages import UNSPACED
from dragoman.text.tokenizer import Vocabulary

_UNKNOWN = "\ufffc"  # Holds the unknown token's place in a word.
_WORD = re.compile(rf"(?:[^\W{UNSPACED}]|[\u0300-\u036f{_UNKNOWN}]|(?<=\w)['’](?=\w))+|\S")
# Fillers, variation selectors and the like, which draw nothing though they are letters or marks.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc"
    "\U000e0100-\U000e01ef]"
)


@dataclass(frozen=True)
class Side:
    ids: list[int] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    word_of: list[int] = field(default_factory=list)
    """For each piece, the index of its word."""
    special: list[bool] = field(default_factory=list)
    """For each word: whether it is the model's own, such as a task's prefix or the end token."""

    def __add__(self, other: "Side") -> "Side":
        return Side(
            self.ids + other.ids,
            self.pieces + other.pieces,
            self.words + other.words,
            self.word_of + [len(self.words) + word for word in other.word_of],
            self.special + other.special,
        )


def of_tokens(ids: Sequence[int], labels: Iterable[str], special: bool = True) -> Side:
    """Each token is a word of its own."""
    shown = list(map(visible, labels))
    return Side(list(ids), shown, shown, list(range(len(ids))), [special] * len(ids))


def of_special(ids: Sequence[int], vocabulary: Vocabulary) -> Side:
    return of_tokens(ids, (vocabulary.pieces[i] for i in ids))


def of_text(text: str, vocabulary: Vocabulary, prefix: str = "") -> Side:
    """A text that is given to the model, as the tokeniser cuts it."""
    text = prefix + text
    ids, offsets = vocabulary.encode(text), vocabulary.offsets(text)
    return _visible(_in_words(text, ids, offsets, _labels(text, ids, offsets, vocabulary), prefix))


def of_ids(ids: Sequence[int], vocabulary: Vocabulary, prefix: str = "") -> Side:
    """The side for the ids that the model read or wrote. Tokenising again could give others."""
    text, offsets, start = vocabulary.decode(ids, _UNKNOWN), [], 0
    for count in range(1, len(ids) + 1):
        # The bytes of one character stand for nothing until the last has come.
        so_far = vocabulary.decode(ids[:count], _UNKNOWN).rstrip("\ufffd")
        end = min(max(start, len(so_far)), len(text))
        offsets.append((start, end))
        start = end
    side = _in_words(text, ids, offsets, _labels(text, ids, offsets, vocabulary), prefix)
    if vocabulary.unknown_id not in ids:
        return _visible(side)
    unknown = vocabulary.pieces[vocabulary.unknown_id]
    pieces, words = ([x.replace(_UNKNOWN, unknown) for x in xs] for xs in (side.pieces, side.words))
    return _visible(replace(side, pieces=pieces, words=words))


def of_bytes(ids: Sequence[int], piece: Callable[[int], bytes]) -> Side:
    """The side for a vocabulary of bytes, in which a character may span several pieces."""
    decoder, text, offsets = codecs.getincrementaldecoder("utf-8")("replace"), "", []
    for number, id in enumerate(ids, 1):
        start = len(text)
        text += decoder.decode(piece(id), final=number == len(ids))
        is_unfinished = bool(decoder.getstate()[0])
        offsets.append((start, len(text) + is_unfinished))
    labels = [spelt(piece(id).strip() or piece(id)) for id in ids]
    return _visible(_in_words(text, ids, offsets, labels, ""))


def spelt(piece: bytes) -> str:
    """A space is shown as ▁, and a byte of a split character as in <0xE7>."""
    text = piece.decode(errors="surrogateescape").replace(" ", "▁")
    return re.sub("[\udc80-\udcff]", lambda byte: f"<0x{ord(byte[0]) & 0xFF:02X}>", text)


def _labels(
    text: str, ids: Sequence[int], offsets: Sequence[tuple[int, int]], vocabulary: Vocabulary
) -> list[str]:
    pairs = zip(ids, offsets, strict=True)
    return [text[a:b].strip() or vocabulary.pieces[i] for i, (a, b) in pairs]


def _in_words(
    text: str,
    ids: Sequence[int],
    offsets: Sequence[tuple[int, int]],
    labels: Sequence[str],
    prefix: str,
) -> Side:
    spans = [word.span() for word in _WORD.finditer(text)] or [(0, len(text))]
    side, ends, start, last = Side(list(ids)), [end for _, end in spans], 0, -1
    for label, (a, b) in zip(labels, offsets, strict=True):
        first = min(bisect.bisect_right(ends, a), len(spans) - 1)
        if first > last:
            start = spans[first][0]
            side.words.append("")
            side.special.append(start < len(prefix))
        last = min(max(first, last, bisect.bisect_left(ends, b)), len(spans) - 1)
        side.pieces.append(label)
        side.words[-1] = text[start : ends[last]].strip() or side.pieces[-1]
        side.word_of.append(len(side.words) - 1)
    return side


def _visible(side: Side) -> Side:
    return replace(side, pieces=[*map(visible, side.pieces)], words=[*map(visible, side.words)])


def visible(label: str) -> str:
    """A label that would show nothing is given as its code points."""
    if all(unicodedata.category(c)[0] in "CZ" or _BLANK.match(c) for c in label):
        return " ".join(f"U+{ord(c):04X}" for c in label) or "<no piece>"
    # A combining mark has no width without a letter to stand on.
    return f"◌{label}" if unicodedata.category(label[0]) in ("Mn", "Me") else label


def merged(weights: Floats, queries: Side, keys: Side) -> Floats:
    """[..., pieces, pieces] -> [..., words, words]. A query word takes the mean of its pieces'
    weights, and a key word takes their sum."""
    rows, columns = (np.eye(len(s.words), dtype=np.float32)[s.word_of] for s in (queries, keys))
    words: Floats = (rows / rows.sum(0)).T @ weights @ columns
    return words
