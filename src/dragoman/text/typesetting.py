"""Sets a translation's punctuation as its language does. It changes no word."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from dragoman.text.marked import Marked
from dragoman.text.punctuation import QUOTES, SPACES, Punctuation, Quotation, SpacedMark
from dragoman.text.sentences import Span, replaced
from dragoman.text.typography import STRAIGHT, HouseStyle, Typography, typography_of

_Edit = tuple[int, int, str]
_LONGEST_WORD = 60
_PLAIN_SENTENCE = re.compile(r"[^\W\d_][^,;:.?!¿¡\"“«(—\n]*+([?!])\Z")


class Typesetter(NamedTuple):
    source: str | None = None
    target: str | None = None
    is_on: bool = True
    """If it is off, a translation only gets back the typographic marks that its source has."""
    house: HouseStyle | None = None

    def typeset(
        self, source: str, text: Marked, house: HouseStyle | None = None, terms: Sequence[str] = ()
    ) -> Marked:
        """`house` outweighs the typesetter's own. `terms` keep the marks that they are given in."""
        typography, hint = _typography(self, house)
        if not hint.search(text.text) and not (self.is_on and terms):
            return text
        setting = _Setting(typography, typography_of(self.source), source, text.text)
        return _edited(text, setting.edits(terms))


@lru_cache(256)
def _typography(setter: Typesetter, house: HouseStyle | None) -> tuple[Typography, re.Pattern[str]]:
    """Also gives a pattern that rules out most texts with nothing to set."""
    typography, house = (
        typography_of(setter.target),
        house.over(setter.house) if house else setter.house,
    )
    if not setter.is_on:
        typography, house = (
            typography.following_source(),
            house and HouseStyle(charset=house.charset),
        )
    typography = typography.in_style(house) if house else typography
    marks = [*typography.space_before, *typography.marks, *typography.opening_marks]
    return typography, re.compile(f"['’{QUOTES}{re.escape(''.join(marks))}]")


class _Setting:
    def __init__(self, own: Typography, theirs: Typography, source: str, text: str) -> None:
        """`theirs` is the typography of the source's language."""
        self._own, self._theirs, self._source, self._text = own, theirs, source, text
        self._found = Punctuation(text)

    def edits(self, terms: Sequence[str]) -> list[_Edit]:
        """They are in order. Of two that overlap, the earlier one counts."""
        in_terms = [edit for term in terms for edit in self._as_given(term)]
        taken = {at for start, end, _ in in_terms for at in range(start, end)}
        found = (*self._quotes(), *self._apostrophes(), *self._spaces(), *self._marks())
        edits: list[_Edit] = []
        for edit in sorted([*in_terms, *(each for each in found if each[0] not in taken)]):
            if not edits or edits[-1][1] <= edit[0]:
                edits.append(edit)
        return edits

    def _as_given(self, term: str) -> Iterator[_Edit]:
        """Each mark of a term, with the letters around it as they are."""
        for part in re.finditer(r"(\w*+)(\s?[^\w\s]++\s?)(?=(\w{0,2}))", term):
            before, mark, after = part.groups()
            either = re.sub("['’]", "['’]", re.escape(mark.strip()))
            spaced = f"[{SPACES}]?{either}" + (f"[{SPACES}]?" if mark[-1].isspace() else "")
            pattern = f"{re.escape(before)}({spaced})(?={re.escape(after)})"
            for found in re.finditer(pattern, self._text, re.IGNORECASE) if before else ():
                yield *found.span(1), mark

    @cached_property
    def _given(self) -> list[Quotation]:
        return Punctuation(self._source).quotations

    def _quotes(self) -> Iterator[_Edit]:
        found = self._found.quotations
        if not found or any(map(self._is_no_quotation, found)):
            return
        given = next((each for each in self._given if each.opening and each.closing), None)
        theirs = _marks_of(given, self._source) if given else STRAIGHT
        for quotation in found:
            written, own = _marks_of(quotation, self._text), self._own
            is_typed = not written.strip('"') and not any(m in self._source for m in QUOTES[1:])
            if is_typed and (own.follows_source or not own.quotes):
                continue
            pair = own.quotes[2:] if quotation.is_inner else own.quotes[:2]
            if not pair:
                pair = theirs if '"' in written and not quotation.is_inner else ""
            if not pair:
                continue
            space = own.quote_space if pair[0] in "«‹" else ""
            if opening := quotation.opening:
                yield *opening, pair[0] + ("" if self._found.has_entity_at(opening.end) else space)
            if closing := quotation.closing:
                is_spaced = self._found.has_entity_at(closing.start - 1)
                yield *closing, ("" if is_spaced else space) + pair[1]

    def _is_no_quotation(self, found: Quotation) -> bool:
        """Such as the arrow of "Next »", or the argument of a command that was copied."""
        written = _marks_of(found, self._text)
        is_sign = written in "«»" and "«" not in self._theirs.quotes[:2]
        if is_sign and any(mark in self._source for mark in written):
            return True
        if not (found.opening and found.closing):
            sides = bool(found.opening), bool(found.closing)
            return all((bool(each.opening), bool(each.closing)) != sides for each in self._given)
        word = self._word_before(found.opening.start - 1)
        copied = self._text[found.opening.start - 1 - len(word) : found.closing.end]
        is_command = word.islower() and word.isascii() and copied in self._source
        return written == STRAIGHT and (is_command or word in ("=", "==", "=>"))

    def _apostrophes(self) -> Iterator[_Edit]:
        source = self._source
        own = self._own.apostrophe or ("’" if "’" in source and "'" not in source else "")
        for start, end in self._found.apostrophes() if own else ():
            # A name that was copied keeps its spelling.
            is_copied = self._text[max(0, start - 1) : end + 3] in source
            if end - start == 1 and self._text[start] != own and not is_copied:
                yield start, end, own

    def _spaces(self) -> Iterator[_Edit]:
        for found in self._found.spaced_marks() if self._own.space_before else ():
            mark, written = self._text[found.mark.start], self._text[slice(*found.space)]
            if (space := self._own.space_before.get(mark, written)) == written:
                continue
            # As in "Press ? for help".
            is_named = f" {mark}" in self._source and not self._theirs.space_before.get(mark)
            if not (is_named and not space) and (written or not self._is_copied(found)):
                yield *found.space, space

    def _is_copied(self, found: SpacedMark) -> bool:
        """Whether the mark belongs to a name such as Yahoo!, to a drive, or to a piece of code."""
        start, end = found.mark
        word, mark = self._word_before(start), self._text[start:end]
        if word + mark not in self._source:
            return False
        if (word.istitle() and mark == "!") or re.fullmatch("[C-Z]:", word + mark):
            return bool(re.search(f"{re.escape(word + mark)} [a-z]", self._source))
        if mark == ";" and word.endswith(")"):
            return True
        following = self._text[end : end + _LONGEST_WORD].split(" ")[1:2]
        is_label = (word.isalpha() and word.istitle()) or not self._found.is_prose(start - 1)
        if is_label or not any(following) or not self._found.is_prose(end + 1):
            return False
        return f"{word}{mark} {following[0]}" in self._source

    def _marks(self) -> Iterator[_Edit]:
        text, marks = self._text, self._own.marks
        for at in self._found.marks_in_script("".join(marks)) if marks else ():
            own = marks[text[at]]
            # A full-width mark has its space built in.
            is_wide = unicodedata.east_asian_width(own) in "FW"
            yield at, at + 1 + (is_wide and text[at + 1 : at + 2] == " "), own
        # In a longer sentence, nothing tells where the question begins.
        plain = self._own.opening_marks and _PLAIN_SENTENCE.match(self._found.outline)
        if plain and text[0].isupper() and text != self._source:
            yield 0, 0, self._own.opening_marks.get(plain[1], "")

    def _word_before(self, end: int) -> str:
        return re.split(r"\s", self._text[max(0, end - _LONGEST_WORD) : max(0, end)])[-1]


def _marks_of(quotation: Quotation, text: str) -> str:
    sides: list[Span] = [side for side in quotation[:2] if isinstance(side, Span)]
    return "".join(text[start:end].strip() for start, end in sides)


def _edited(marked: Marked, edits: Sequence[_Edit]) -> Marked:
    """The tags move with their text. What is inserted at a tag's end goes outside it."""
    text, starts = replaced(marked.text, edits), [start for start, _, _ in edits]
    shifts = list(accumulate((len(new) - (end - start) for start, end, new in edits), initial=0))

    def moved(at: int) -> int:
        before = bisect_right(starts, at - 1)
        return max(at, edits[before - 1][1] if before else 0) + shifts[before]

    tags = (tag._replace(start=moved(tag.start), end=moved(tag.end)) for tag in marked.tags)
    return marked._replace(text=text, tags=tuple(tags))
