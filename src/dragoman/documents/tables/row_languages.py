"""Tables that name the languages in each row, as DeepL's glossaries do: car,Wagen,EN,DE."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from dragoman.text import languages
from dragoman.text.direction import Direction, TextPair, code_of

_LANGUAGE = "(?:lang|language|locale)(?:code|id)?"
_SOURCE, _TARGET = "(?:source|src|from|original)", "(?:target|tgt|trg|to|translation|translated)"
_TEXT = "(?:term|text|entry|phrase|word|string)s?"
_NAMES = {
    "source_language": f"{_SOURCE}{_LANGUAGE}|{_LANGUAGE}{_SOURCE}|from",
    "target_language": f"{_TARGET}?{_LANGUAGE}|{_LANGUAGE}{_TARGET}|to",
    "source": f"(?!from$){_SOURCE}(?:{_TEXT})?|{_TEXT}",
    "target": f"(?!to$){_TARGET}(?:{_TEXT})?",
    "concept": "(?:concept|entry|term)?(?:id|key)|concept",
}
_OTHER_SCRIPT = 1  # The closeness of a language's variety that is written differently.


class Layout(NamedTuple):
    """The position of each column."""

    source: int
    target: int | None
    """None if a row has one term, and the rows of a concept translate each other."""
    source_language: int | None
    target_language: int
    concept: int | None = None
    has_header: bool = False


class Applying(NamedTuple):
    pair: TextPair
    closeness: int
    """How well the row's languages serve those that were asked for."""


def layout_of(rows: Sequence[Sequence[str]], is_label: Callable[[str], bool]) -> Layout | None:
    """`rows` are a table's first. `is_label` tells whether a cell surely names a language."""
    filled = [[cell.strip() for cell in row] for row in rows if "".join(row).strip()]
    if not filled:
        return None
    return _from_header(filled[0]) or _from_cells(filled, is_label)


def _from_header(cells: Sequence[str]) -> Layout | None:
    names = [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]
    at = {
        role: next((i for i, name in enumerate(names) if re.fullmatch(pattern, name)), None)
        for role, pattern in _NAMES.items()
    }
    source, target, language = at["source"], at["target"], at["target_language"]
    if language is None or source is None:
        return None
    if target is None and at["concept"] is None:
        return None
    return Layout(source, target, at["source_language"], language, at["concept"], True)


def _from_cells(rows: Sequence[Sequence[str]], is_label: Callable[[str], bool]) -> Layout | None:
    def names_languages(column: int) -> bool:
        cells = [row[column] for row in rows if row[column:] and row[column]]
        return all(map(languages.named, cells)) and 2 * sum(map(is_label, cells)) > len(cells)

    width = max(map(len, rows))
    named = [column for column in range(min(width, 8)) if names_languages(column)][-2:]
    texts = [column for column in range(width) if column not in named][:2]
    if not named or len(texts) < 2:
        return None
    # A header of languages may stand above a list of their names.
    if all(is_label(cell) for column, cell in enumerate(rows[0]) if column in texts):
        return None
    if len(named) == 1 and width > 3:
        return None
    return Layout(texts[0], texts[1], named[0] if named[1:] else None, named[-1])


class Rows:
    """Picks the rows for a direction. A row that names no language is for any."""

    def __init__(self, layout: Layout, direction: Direction) -> None:
        self._layout, self._direction = layout, direction
        self.others: dict[str, None] = {}
        """The languages of the rows that were passed over."""

    def applying(self, rows: Iterable[Sequence[str]]) -> Iterator[Applying]:
        layout = self._layout
        if layout.target is None:
            yield from self._by_concept(rows)
            return
        for row in rows:
            labels = _cell(row, layout.source_language), _cell(row, layout.target_language)
            ours, theirs = map(_closeness, labels, self._direction)
            if min(ours, theirs) > _OTHER_SCRIPT:
                pair = TextPair(_cell(row, layout.source), _cell(row, layout.target))
                yield Applying(pair, 10 * theirs + ours)
            else:
                self.others[" to ".join(filter(None, labels))] = None

    def _by_concept(self, rows: Iterable[Sequence[str]]) -> Iterator[Applying]:
        """Each of a concept's source terms gets its first target term."""
        layout, (source, target) = self._layout, self._direction
        concepts: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for row in rows:
            label, term = _cell(row, layout.target_language), _cell(row, layout.source)
            if label and term and (concept := _cell(row, layout.concept)):
                concepts[concept].append((label, term))
                self.others[label] = None
        for terms in concepts.values():
            label, translation = max(terms, key=lambda each: _closeness(each[0], target))
            if (closeness := _closeness(label, target)) > _OTHER_SCRIPT:
                ours = (term for own, term in terms if _closeness(own, source) > _OTHER_SCRIPT)
                yield from (Applying(TextPair(term, translation), closeness) for term in ours)


def closest(rows: Iterable[Applying]) -> list[TextPair]:
    """Where a term has rows for several varieties, such as pt-BR and pt-PT, the nearest counts."""
    found, best = list(rows), dict[str, int]()
    for (source, _), closeness in found:
        best[source] = max(best.get(source, 0), closeness)
    return [pair for pair, closeness in found if closeness == best[pair.source]]


def _cell(row: Sequence[str], column: int | None) -> str:
    return row[column].strip() if column is not None and column < len(row) else ""


def _closeness(label: str, asked: str) -> int:
    if not label:
        return _OTHER_SCRIPT + 1
    code = code_of(label)
    return languages.closeness(code, asked) if code else 0
