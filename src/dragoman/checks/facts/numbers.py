"""Compares the numbers of two texts by value, and has their units, currencies and times checked."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from itertools import zip_longest

from dragoman.checks.facts import currencies, negation, quantities, times, units
from dragoman.checks.facts.quantities import Quantity
from dragoman.checks.findings import Finding
from dragoman.checks.language import Language
from dragoman.checks.passage import Doubt, Passage
from dragoman.checks.phrases import Match

_ROMAN = re.compile(
    r"(?<![A-Za-z])(?:[IVX]{1,7}(?=(?:e|er|ème|es)?(?![A-Za-z])))|\b[ivx]{2,7}(?=e\b)"
)
_NEGATIVE = re.compile(r"(?:^|(?<=[^\d\s] )|(?<=\())-$")
_MOST_COMPARED = 30  # The most numbers that are each compared with all others, which is quadratic.
_LARGEST_SPELT = 100  # The largest number that may be spelt out in a language with no data.


class _Side:
    """A text's numbers, by value."""

    def __init__(self, passage: Passage) -> None:
        self.passage = passage
        self.quantities = quantities.read(passage)
        self.by_value: dict[Decimal, list[Quantity]] = {}
        self.variants: set[Decimal] = set()
        for quantity in self.quantities:
            for value in quantity.values:
                self.by_value.setdefault(value, []).append(quantity)
            self.variants.update(quantity.variants)
        self.numerals = {(q.numeral, q.scale) for q in self.quantities if q.numeral}

    @cached_property
    def implied(self) -> set[Decimal]:
        """The values of ordinals, months, Roman numerals and the like, and of parts of numbers."""
        passage = self.passage
        phrases, text = passage.language.implied_numbers, passage.folded
        found = {value for word in passage.find(phrases) for value in word.meanings}
        ends = {q.end + 1: q for q in self.quantities if not q.numeral}
        for start in passage.starts:
            for value in phrases.meanings_at(text, start):
                found.add(value)
                if start in ends:  # As in "twenty-first".
                    found.update(value + tens for tens in ends[start].values)
        return found | {_roman(numeral.upper()) for numeral in _ROMAN.findall(passage.prose)}

    @cached_property
    def units(self) -> dict[Quantity, Match[str]]:
        return {q: unit for q in self.quantities if (unit := units.unit_of(self.passage, q))}

    @cached_property
    def parts(self) -> set[Decimal]:
        return {part for quantity in self.quantities for part in quantity.parts}

    def has(self, quantity: Quantity) -> bool:
        values = quantity.values
        if any(value in self.by_value or value in self.variants for value in values):
            return True
        if not values and (quantity.numeral, Decimal(1)) in self.numerals:
            return True
        if not quantity.variants.isdisjoint(self.by_value):
            return True
        padded = len(quantity.numeral) > 2 and quantity.numeral[0] == "0" and not quantity.parts
        if not padded and not self.implied.isdisjoint(values | quantity.variants):
            return True
        if not quantity.parts:
            return not self.parts.isdisjoint(values)
        # A date or a list may be written with other signs, but 1,250 is not to be read as two.
        return (quantity.numeral, Decimal(1)) not in self.numerals and all(
            part in self.by_value
            or part in self.implied
            or part in self.variants
            or (part in self.parts and not values)
            for part in quantity.parts
        )


def check(source: Passage, target: Passage) -> Iterator[Finding]:
    if not (source.has_digit or target.has_digit or source.likely(source.language.number_words)):
        return
    given = _Side(source)
    if not any(_counts(q, source, set()) for q in given.quantities) and not target.has_digit:
        return
    written = _Side(target)
    has_data = source.language.has_data and target.language.has_data
    settled: set[Quantity] = set()
    if given.numerals or written.numerals:
        clocks = times.read(source, given.quantities), times.read(target, written.quantities)
        if any(time.certain for side in clocks for time in side):
            matched = times.pairs(*clocks)
            settled = {q for pair in matched for time in pair for q in time.quantities}
            settled |= _spoken_times(clocks[0], written) | _spoken_times(clocks[1], given)
            yield from times.check(source, target, matched) if has_data else ()
        if has_data:
            yield from currencies.check(source, given.quantities, target, written.quantities)

    lost = [q for q in given.quantities if _counts(q, source, settled) and not written.has(q)]
    added = [q for q in written.quantities if _counts(q, target, settled) and not given.has(q)]
    if lost or added:
        lost = [q for q in lost if not _converted(q, given, written)]
        added = [q for q in added if not _converted(q, written, given)]
        if not lost:
            # In 6-1 for 6-6, it is a 6 that was changed.
            lost = _surplus(given, written)[: sum(bool(q.numeral) for q in added)]
        yield from _differences(source, lost, target, added)

    for quantity in given.quantities:
        same = [
            q for value in quantity.values for q in written.by_value.get(value, [])[:_MOST_COMPARED]
        ]
        if (
            same
            and quantity not in settled
            and (quantity.numeral or _counts(quantity, source, settled))
        ):
            yield from units.check(source, quantity, target, same)
            yield from _signs(source, quantity, target, same)


def _counts(quantity: Quantity, passage: Passage, settled: set[Quantity]) -> bool:
    """Whether a number has to be on the other side too. Words for one do not, since they are also
    articles. Nor do number words in unspaced scripts, which also occur inside other words."""
    if quantity in settled:
        return False
    return bool(quantity.numeral) or (
        passage.language.spaced and max(quantity.values, default=0) > 1
    )


def _spoken_times(clocks: list[times.Time], other: _Side) -> set[Quantity]:
    """The times that the other side has in words, such as "noon" or "half past seven"."""
    found = set()
    for time in clocks:
        if time.certain and time.minute % 15 == 0:
            hours = {Decimal((time.hour + more - 1) % 12 + 1) for more in (0, time.minute > 0)}
            spelt = any(not q.numeral for hour in hours for q in other.by_value.get(hour, [])[:3])
            if spelt or (time.hour % 12 == time.minute == 0 and 12 in other.implied):
                found.update(time.quantities)
    return found


def _converted(quantity: Quantity, side: _Side, other: _Side) -> bool:
    """Whether the other side has the same amount in another unit."""
    if max(len(side.quantities), len(other.quantities)) > _MOST_COMPARED:
        return False
    if not (unit := side.units.get(quantity)):
        return False
    # If both sides have as many amounts in this unit, this one was not converted but changed.
    here, there = (sum(units.alike(unit, u) for u in s.units.values()) for s in (side, other))
    return here > there and any(
        units.converts(quantity, unit, amount, theirs) for amount, theirs in other.units.items()
    )


def _surplus(side: _Side, other: _Side) -> list[Quantity]:
    """Numbers in digits that the other side has too, but less often."""
    return [
        same[-1]
        for value, same in side.by_value.items()
        if sum(bool(q.numeral) for q in same) > len(other.by_value.get(value, same))
    ]


def _differences(
    source: Passage, lost: list[Quantity], target: Passage, added: list[Quantity]
) -> Iterator[Finding]:
    # A number that has kept its digits was misread. The others are paired in order, digits first.
    copies = {q.numeral: q for q in added if q.numeral}
    pairs: list[tuple[Quantity | None, Quantity | None]] = [
        (q, copies.pop(q.numeral)) for q in lost if q.numeral in copies
    ]
    paired = {q for pair in pairs for q in pair}
    rest = (
        sorted((q for q in side if q not in paired), key=lambda q: not q.numeral)
        for side in (lost, added)
    )
    for given, written in [*pairs, *zip_longest(*rest)]:
        if given and written:
            yield _changed(source, given, target, written, len(lost) == len(added) == 1)
        elif given and (given.numeral or target.language.has_data):
            yield (Finding if _needed(given, source, target) else Doubt)(
                "number",
                f"the translation lacks the number {source.quote(given.start, given.end)}",
                source.span(given.start, given.end),
                None,
                _written(given, target.language) if given.scale == 1 else "",
            )
        elif written and (written.numeral or source.language.has_data):
            message = f"the translation adds the number {target.quote(written.start, written.end)}"
            found = Finding if _needed(written, target, source) else Doubt
            yield found("number", message, None, target.span(written.start, written.end))


def _needed(quantity: Quantity, passage: Passage, other: Passage) -> bool:
    """Whether a good translation would hardly have this number on one side only."""
    largest = max(quantity.values, default=Decimal(_LARGEST_SPELT + 1))
    if not quantity.numeral or (quantity.numeral == "0" and negation.read(other)):
        return False
    if not other.language.has_data:
        return largest > _LARGEST_SPELT and quantity.scale == 1
    # Some languages count with the digit 1 where others have an article, or "another".
    return quantity.numeral != "1"


def _changed(
    source: Passage, given: Quantity, target: Passage, written: Quantity, alone: bool
) -> Finding:
    place = target.span(written.start, written.end)
    was, now = source.quote(given.start, given.end), target.quote(written.start, written.end)
    message, expected = f"the source has {was}, the translation {now}", ""
    same_digits = given.numeral == written.numeral != ""
    if same_digits and given.scale == written.scale:
        message = f"{now} has another value in the translation's language"
    due, there = units.unit_of(source, given), units.unit_of(target, written)
    # Before another unit, the source's digits would be wrong too.
    converted = due and there and not units.alike(due, there)
    if (alone or same_digits) and given.numeral and written.numeral and not converted:
        if given.scale == written.scale:
            place = target.span(written.start, written.start + len(written.numeral))
            expected = _written(given, target.language, given.scale)
        elif same_digits and given.scale > 1 < written.scale:
            expected = _written(given, target.language)
    known = source.language.has_data and target.language.has_data
    # Without a language's words for "million", only the digits can be compared.
    unsure = not known and (given.scale != written.scale or not (given.numeral and written.numeral))
    unsure |= not (given.numeral or written.numeral or alone)
    found = Doubt if unsure else Finding
    return found("number", message, source.span(given.start, given.end), place, expected)


def _written(quantity: Quantity, language: Language, scale: Decimal = Decimal(1)) -> str:
    """The number in the language's digits and separators, or "" if that is not certain."""
    if quantity.numeral.isdecimal() and quantity.scale == scale:
        return quantity.numeral
    if (
        len(quantity.values) != 1
        or not quantity.numeral
        or not (language.has_data or language.locale)
    ):
        return ""
    decimals, groups = language.separators
    value = (min(quantity.values) / scale).normalize()
    digits = re.findall(r"\d+", quantity.numeral)
    if not quantity.numeral[-1].isdecimal():
        return ""
    places = 0 if value == Decimal("".join(digits)) or scale != quantity.scale else len(digits[-1])
    return f"{value:,.{places}f}".translate({ord(","): groups[0], ord("."): decimals[0]})


def _signs(
    source: Passage, given: Quantity, target: Passage, same: list[Quantity]
) -> Iterator[Finding]:
    """Checks the minus sign, and doubts a decimal sign of the source's language."""
    written = same[0]
    place = source.span(given.start, given.end), target.span(written.start, written.end)
    if _NEGATIVE.search(source.folded, max(0, given.start - 1), given.start) and given.start > 0:
        dashed = any(set(target.folded[max(0, q.start - 2) : q.start]) & set("-–—－") for q in same)
        near = range(max(0, written.start - 12), min(len(target.folded), written.end + 30))
        if not dashed and not target.language.minus.find(target.folded, near):
            found = Finding if target.language.has_data else Doubt
            yield found("number", f"the translation lacks the minus of -{given.numeral}", *place)
    elif given.numeral == written.numeral and given.parts and given.scale == written.scale:
        expected = _written(given, target.language, given.scale)
        if expected and expected != written.numeral and len(target.language.separators[0]) == 1:
            digits = target.span(written.start, written.start + len(written.numeral))
            message = f"the translation's language writes {written.numeral} as {expected}"
            yield Doubt("number", message, place[0], digits, expected)


def _roman(numeral: str) -> Decimal:
    values = [{"I": 1, "V": 5, "X": 10}[letter] for letter in numeral]
    signed = zip(values, [*values[1:], 0], strict=True)
    return Decimal(sum(-value if value < following else value for value, following in signed))
