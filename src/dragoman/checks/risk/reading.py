"""Turns a pair of texts into what the encoder reads, and groups its tokens into words."""

import itertools
import math
import re
import unicodedata
from typing import NamedTuple

from dragoman.text.marked import ATOMS, BREAKS
from dragoman.text.protected import icu_branches, protected_spans
from dragoman.text.sentences import Span, replaced
from dragoman.text.tokenizer import SPACE_MARK, Vocabulary

WINDOW = 126
"""The most tokens in a window, without begin and end. The encoder learnt from no longer texts."""
_BEGIN = "<s>"
_UNREAD = re.compile(f"[{ATOMS}{BREAKS}\ud800-\udfff\0]")
_LETTERS = re.compile(r"[^\W\d_]+")
_SHORTEST_SHOUT = 4  # Shorter words in capitals are mostly acronyms.
# Thai, Lao, Burmese, Khmer, kana and Han. With no spaces to go by, each token counts as a word.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_SENTENCE_ENDS = tuple(".!?…。؟।")


class Word(NamedTuple):
    span: Span
    text: str
    """The word as the encoder saw it."""
    first: int
    last: int
    """Its tokens are those from `first` up to `last`, counted through all the windows."""
    surprise: float
    """Roughly its negative log-probability in text of any language."""


class Reading(NamedTuple):
    windows: list[list[int]]
    """The ids to encode. Each window has the begin and the end token."""
    words: list[Word]


def read_pair(vocabulary: Vocabulary, source: str, target: str) -> tuple[Reading, Reading]:
    source, target = _without_markup(source), _without_markup(target)
    return (
        _read(vocabulary, _without_capitals(source, target)),
        _read(vocabulary, _without_capitals(target, source)),
    )


def _without_markup(text: str) -> str:
    """Blanks out tags, placeholders and addresses. They are the rules' business, and would
    make any two texts that share them look alike."""
    blanks = []
    for start, end, kind in protected_spans(text):
        # An ICU plural or select holds whole messages.
        if kind != "checked" and not icu_branches(text[start:end]):
            blanks.append((start, end, " " * (end - start)))
    return _UNREAD.sub(" ", replaced(text, blanks))


def _without_capitals(text: str, other: str) -> str:
    """Lowers words in capitals, which the encoder hardly knows. Each character keeps its place."""
    shouted = _is_shouted(text)
    shared = set() if shouted or _is_shouted(other) else set(_LETTERS.findall(other))

    def lowered(match: re.Match[str]) -> str:
        word = match[0]
        if word.isupper() and word not in shared and (shouted or len(word) >= _SHORTEST_SHOUT):
            return "".join(letter.lower()[0] for letter in word)
        return word

    return _LETTERS.sub(lowered, text)


def _is_shouted(text: str) -> bool:
    capitals = sum(map(str.isupper, text))
    return capitals > 0.7 * sum(map(str.isalpha, text))


def _read(vocabulary: Vocabulary, text: str) -> Reading:
    pieces, offsets = vocabulary.cut(text), vocabulary.offsets(text)
    ids = [vocabulary.ids.get(piece, vocabulary.unknown_id) for piece in pieces]
    words: list[Word] = []
    joins = False
    for at, (piece, (start, end)) in enumerate(zip(pieces, offsets, strict=True)):
        if not any(unicodedata.category(character)[0] in "LMN" for character in piece):
            joins = False
            continue
        spaced = not _UNSPACED.search(piece)
        # The ids are in order of frequency, so Zipf's law gives a token's probability.
        rank = len(vocabulary.pieces) if ids[at] == vocabulary.unknown_id else ids[at]
        surprise = math.log(10 * rank)
        if joins and spaced and not piece.startswith(SPACE_MARK):
            word = words.pop()
            words.append(
                Word(Span(word.span.start, end), "", word.first, at + 1, word.surprise + surprise)
            )
        else:
            start = end - len(text[start:end].lstrip())
            words.append(Word(Span(start, end), "", at, at + 1, surprise))
        joins = spaced
    words = [word._replace(text=text[word.span.start : word.span.end]) for word in words]
    begin = vocabulary.ids[_BEGIN]
    cuts = itertools.pairwise(_cuts(pieces))
    return Reading([[begin, *ids[start:end], vocabulary.end_id] for start, end in cuts], words)


def _cuts(pieces: list[str]) -> list[int]:
    """Where the windows meet: after a sentence if possible, or else between words."""

    def strength(at: int) -> tuple[bool, bool]:
        return pieces[at - 1].endswith(_SENTENCE_ENDS), pieces[at][0] == SPACE_MARK

    cuts = [0]
    while (left := len(pieces) - cuts[-1]) > WINDOW:
        # The last two windows share what is left, so that neither is a scrap with no context.
        size = WINDOW if left > 1.5 * WINDOW else left * 2 // 3
        places = range(cuts[-1] + size, cuts[-1] + size // 2, -1)
        cuts.append(max(places, key=strength))
    return [*cuts, len(pieces)]
