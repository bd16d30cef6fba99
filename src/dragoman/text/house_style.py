"""Learns from people's translations how a project sets its punctuation."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from dragoman.text.punctuation import QUOTES, Punctuation
from dragoman.text.typography import HouseStyle, Typography, typography_of

SAMPLED = 1000
"""How many translations with punctuation are read."""
_LONGEST = 2000  # Characters of each.
_CLEAR = 2 / 3  # The share from which one way counts as the project's.


def house_style(pairs: Iterable[tuple[str, str]], language: str | None) -> HouseStyle:
    """`pairs` are sources with their translations. One that copies its source shows nothing."""
    typography = typography_of(language)
    marks = "".join([*typography.space_before, *typography.marks, *typography.marks.values()])
    hint = re.compile(f"['’{QUOTES}{re.escape(marks)}]")
    texts = (text for source, text in pairs if text != source and hint.search(text))
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    for text in itertools.islice(texts, SAMPLED):
        for topic, way in _ways(Punctuation(text[:_LONGEST]), typography):
            seen[topic][way] += 1

    # A mark that the project has not used yet is set like those that it has.
    spaced = [mark for mark, space in typography.space_before.items() if space]
    usual = _clear(sum((seen[f"before {mark}"] for mark in spaced), Counter()))
    spaces = {
        mark: _clear(seen[f"before {mark}"], usual if mark in spaced else None)
        for mark in typography.space_before
    }
    narrow = (mark for mark in typography.marks if _clear(seen[mark]) == mark)
    return HouseStyle(
        _clear(seen["quotes"]),
        _clear(seen["quote space"], usual or None),
        _clear(seen["apostrophe"]),
        tuple((mark, space) for mark, space in spaces.items() if space is not None),
        tuple((mark, mark) for mark in narrow),
    )


def _ways(found: Punctuation, typography: Typography) -> Iterator[tuple[str, str]]:
    """Each choice that the text's writer made: its topic, and what they wrote."""
    text = found.text
    for opening, closing, is_inner in found.quotations:
        if opening and closing and not is_inner:
            yield "quotes", text[opening.start] + text[closing.end - 1]
            if text[opening.start] == "«" and not found.has_entity_at(opening.end):
                yield "quote space", text[opening.start + 1 : opening.end]
    for start, end in found.apostrophes():
        if text[end : end + 1].isalpha():
            yield "apostrophe", text[start]
    for space, mark in found.spaced_marks() if typography.space_before else ():
        yield f"before {text[mark.start]}", text[space.start : space.end]
    plain = {own: mark for mark, own in typography.marks.items()}
    for at in found.marks_in_script("".join([*plain, *typography.marks])) if plain else ():
        yield plain.get(text[at], text[at]), text[at]


def _clear(ways: Counter[str], unseen: str | None = None) -> str | None:
    """The way that prevails, if one does."""
    if not ways:
        return unseen
    [(way, count)] = ways.most_common(1)
    return way if count >= _CLEAR * ways.total() else None
