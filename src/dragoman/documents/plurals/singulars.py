"""Words a plural's text as its singular, for a form that needs the number in it.

"One file" will not do where 0 or 21 takes the singular too, and a model that is shown "1 files"
writes a plural. It is therefore asked for "%d file".
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

from dragoman.documents.core.message_syntax import Edit, edited
from dragoman.text.marked import ATOMS, Marked
from dragoman.text.protected import protected_spans

_TOKEN = re.compile(r"[^\W\d_]+|\d+|\S")
_MOST_TOKENS = 200  # The comparison takes quadratic time.


class _Token(NamedTuple):
    text: str
    start: int
    end: int
    is_placeholder: bool = False

    @property
    def stem(self) -> str:
        return self.text[:3].casefold() if self.text.isalpha() else self.text


@dataclass(frozen=True)
class Singular:
    """The source's singular, which lacks the plural's placeholder for the number."""

    text: str
    language: str

    def __call__(self, plural: Marked) -> Marked:
        """The plural's placeholders and markup stay. Its `number` is one that takes the form."""
        ours, theirs = _tokens(plural.text), _tokens(self.text)
        spelt = {token.text for token in theirs}
        lacking = [each for each in ours if each.is_placeholder and each.text not in spelt]
        if not lacking or len(ours) + len(theirs) > _MOST_TOKENS:
            return plural
        if counted := self._with_count(theirs, ours, lacking):
            return edited(plural, list(_rewordings(ours, counted, self.text)))._replace(number=1)
        if plural.number != 1:  # "21 files" is good English already.
            return plural
        return edited(plural, list(_inflections(ours, theirs, lacking[0])))

    def _with_count(
        self, theirs: list[_Token], ours: list[_Token], lacking: list[_Token]
    ) -> list[_Token]:
        """The singular, with the plural's placeholder in place of its "1", "one" or "a single"."""
        from dragoman.checks.language import language_for

        ones = {"1", *language_for(self.language).words_for_one}
        are_ones = [token.text.casefold() in ones and not token.is_placeholder for token in theirs]
        versions = []
        for at in (at for at, is_one in enumerate(are_ones) if is_one):
            end = at + 1 + (are_ones[at + 1 : at + 2] == [True])
            for count in lacking[:4]:
                place = count._replace(start=theirs[at].start, end=theirs[end - 1].end)
                versions.append([*theirs[:at], place, *theirs[end:]])
        best = max(versions[:20], key=lambda each: _matcher(ours, each).ratio(), default=[])
        # An article that the plural has too is not the number.
        is_better = best and _matcher(ours, best).ratio() > _matcher(ours, theirs).ratio()
        return best if is_better else []


def _tokens(text: str) -> list[_Token]:
    found, at = [], 0
    for start, end, _ in [*protected_spans(text, plural=True), (len(text), len(text), "")]:
        found += [_Token(each[0], *each.span()) for each in _TOKEN.finditer(text, at, start)]
        if start < end:
            is_placeholder = re.match(f"[%{{$#:{ATOMS}]", text[start])
            found.append(_Token(text[start:end], start, end, bool(is_placeholder)))
        at = end
    return found


def _matcher(ours: Sequence[_Token], theirs: Sequence[_Token]) -> SequenceMatcher[str]:
    return SequenceMatcher(None, [t.stem for t in ours], [t.stem for t in theirs], autojunk=False)


def _rewordings(ours: list[_Token], theirs: list[_Token], singular: str) -> Iterator[Edit]:
    """Puts the singular's words in place of the plural's, wherever both have only words."""
    for kind, first, last, start, end in _matcher(ours, theirs).get_opcodes():
        old, new = ours[first:last], theirs[start:end]
        if kind == "equal":
            yield from _swaps(old, new)
        elif old and new and all(token.text.isalpha() for token in (*old, *new)):
            yield old[0].start, old[-1].end, singular[new[0].start : new[-1].end]


def _inflections(ours: list[_Token], theirs: list[_Token], count: _Token) -> Iterator[Edit]:
    """For a singular with no number, which may say something else, as "Yesterday" does."""
    words = [token for token in ours if token is not count]
    steps = _matcher(words, theirs).get_opcodes()
    is_parallel = len(words) == len(theirs) and any(kind == "equal" for kind, *_ in steps)
    for kind, first, last, start, end in steps:
        old, new = words[first:last], theirs[start:end]
        if kind == "equal":
            yield from _swaps(old, new)
        elif is_parallel and len(old) == len(new) == 1:
            # "These" becomes "this", but the "In" of "In 3 weeks" does not become "Next".
            is_alike = old[0].text[:2].casefold() == new[0].text[:2].casefold()
            yield from _swaps(old, new) if is_alike or old[0].start > count.start else ()


def _swaps(old: Sequence[_Token], new: Sequence[_Token]) -> Iterator[Edit]:
    for ours, theirs in zip(old, new, strict=True):
        if (
            ours.text.isalpha()
            and theirs.text.isalpha()
            and ours.text.lower() != theirs.text.lower()
        ):
            is_lower = ours.text.islower()
            yield ours.start, ours.end, theirs.text.lower() if is_lower else theirs.text
