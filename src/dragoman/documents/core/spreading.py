"""Cuts a translation into the lines or cues that its source had."""

import bisect
import itertools
import math
import re
from collections.abc import Container, Sequence

from dragoman.text.languages import UNSPACED
from dragoman.text.protected import blotted
from dragoman.text.sentences import Span, trimmed

# Where a line may break between any two characters, it still never ends with an opening bracket or
# a Thai vowel that precedes its consonant. Nor does it begin with a closing mark, a small kana, or
# a Thai vowel or tone that follows.
_NEVER_LAST = "（「『【《〈“‘\u0e40-\u0e44"
_NEVER_FIRST = (
    "，。、！？：；）」』】》〉”’…・ー々ゝゞヽヾぁぃぅぇぉっゃゅょァィゥェォッャュョ\u3099\u309a"
    "\u0e2f-\u0e3a\u0e45-\u0e4e"
)
_CHARACTER = rf"[{_NEVER_LAST}]{{0,3}}[{UNSPACED}]"
_WORD = re.compile(
    rf"(?:{_CHARACTER}|(?:(?!{_CHARACTER})[^ ])++)"
    rf"(?:[{_NEVER_FIRST}]| [?!:;»\u0e46](?!\w))*"
)
_HAS_UNSPACED = re.compile(f"[{UNSPACED}]")
_CLAUSE_SPACE = re.compile(f"(?<=[{UNSPACED}]) [{UNSPACED}]")
PAUSES = ",;:.!?…，。、！？；："
_PAUSE_WORTH = 10  # How many characters a cut may move to fall on punctuation.


def words(text: str, width: float = math.inf) -> list[Span]:
    """The spans that no line break may fall inside.

    In a script without spaces, a phrase that is wider than `width` is given character by character.
    """
    pieces = [Span(*piece.span()) for piece in _WORD.finditer(blotted(text))]
    if not _HAS_UNSPACED.search(text):
        return pieces
    from dragoman.text.phrases import phrase_ends

    ends, found = phrase_ends(text), []
    for phrase in grouped(text, pieces, ends):
        whole = Span(phrase[0].start, phrase[-1].end)
        found += [whole] if whole.end - whole.start <= width else phrase
    return found


def grouped(text: str, spans: Sequence[Span], ends: Container[int] = ()) -> list[list[Span]]:
    """Groups the spans that have no space, no punctuation and none of `ends` between them."""
    groups: list[list[Span]] = []
    for span in spans:
        touches = groups and groups[-1][-1].end == span.start
        if touches and span.start not in ends and text[span.start - 1] not in PAUSES:
            groups[-1].append(span)
        else:
            groups.append([span])
    return groups


def is_pause(text: str, at: int) -> bool:
    """Whether a word that ends at `at` also ends a clause. Thai marks that with a space."""
    return text[at - 1] in PAUSES or bool(_CLAUSE_SPACE.match(text, at))


def spread(text: str, weights: Sequence[int]) -> list[Span]:
    """One part for each weight, about in proportion. With too few words, the last are empty."""
    if len(weights) == 1:
        return list(trimmed(text, Span(0, len(text)))) or [Span(0, 0)]
    found = words(text)
    ends = [word.end for word in found]
    parts, first, total = [], 0, sum(weights)
    for left, weight in zip(range(len(weights))[::-1], itertools.accumulate(weights), strict=True):
        if first == len(found):
            parts.append(Span(len(text), len(text)))
            continue
        ideal = len(text) * weight / total
        latest = max(first, len(found) - 1 - left)
        nearest = min(max(bisect.bisect_left(ends, ideal), first), latest)
        last = min(
            range(max(first, nearest - 4), min(latest, nearest + 4) + 1) if left else [latest],
            key=lambda i: abs(ends[i] - ideal) - (_PAUSE_WORTH if is_pause(text, ends[i]) else 0),
        )
        parts.append(Span(found[first].start, ends[last]))
        first = last + 1
    return parts


def wrap(found: Sequence[Span], width: int, indent: int = 0) -> list[Span]:
    """Puts words into as few lines as `width` allows, and makes those as even as can be."""

    def filled(limit: int) -> list[Span]:
        lines: list[Span] = []
        for word in found:
            if lines and word.end - lines[-1].start + (indent if len(lines) == 1 else 0) <= limit:
                lines[-1] = Span(lines[-1].start, word.end)
            else:
                lines.append(word)
        return lines

    fewest = len(filled(width))
    return filled(bisect.bisect_left(range(width), True, key=lambda n: len(filled(n)) <= fewest))
