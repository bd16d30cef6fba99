"""Reads the unit after a number, and tells a right conversion from a swapped unit."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

from dragoman.checks.facts.quantities import Quantity
from dragoman.checks.findings import Finding
from dragoman.checks.language import Language
from dragoman.checks.passage import Doubt, Passage
from dragoman.checks.phrases import Match, Phrases


class Unit(NamedTuple):
    dimension: str
    """As CLDR names it."""
    size: float
    symbols: str = ""
    zero: float = 0


_UNITS = {
    "millimeter": Unit("length", 0.001, "mm"),
    "centimeter": Unit("length", 0.01, "cm"),
    "meter": Unit("length", 1, "m"),
    "kilometer": Unit("length", 1000, "km"),
    "inch": Unit("length", 0.0254),
    "foot": Unit("length", 0.3048, "ft feet"),
    "yard": Unit("length", 0.9144, "yd yards"),
    "mile": Unit("length", 1609.344, "miles"),
    "kilometer-per-hour": Unit("speed", 1000, "km/h kph kmh"),
    "mile-per-hour": Unit("speed", 1609.344, "mph"),
    "square-meter": Unit("area", 1, "m² m2"),
    "square-kilometer": Unit("area", 1e6, "km² km2"),
    "square-foot": Unit("area", 0.0929, "sq_ft"),
    "square-mile": Unit("area", 2.59e6, "sq_mi"),
    "hectare": Unit("area", 1e4),
    "acre": Unit("area", 4046.86, "acres"),
    "microgram": Unit("mass", 1e-6, "µg μg mcg"),
    "milligram": Unit("mass", 0.001, "mg"),
    "gram": Unit("mass", 1, "g"),
    "kilogram": Unit("mass", 1000, "kg"),
    "tonne": Unit("mass", 1e6),
    "ounce": Unit("mass", 28.35, "oz"),
    "pound": Unit("mass", 453.59, "lb lbs"),
    "milliliter": Unit("volume", 0.001, "ml"),
    "liter": Unit("volume", 1),
    "gallon": Unit("volume", 3.785),
    "celsius": Unit("temperature", 1, "°c °_c ℃ ºc"),
    "fahrenheit": Unit("temperature", 5 / 9, "°f °_f ℉ ºf", 32),
    "second": Unit("duration", 1),
    "minute": Unit("duration", 60, "min"),
    "hour": Unit("duration", 3600),
    "day": Unit("duration", 86400),
    "week": Unit("duration", 604800),
    "month": Unit("duration", 2629800),
    "year": Unit("duration", 31557600),
    "kilobyte": Unit("digital", 1e3, "kb"),
    "megabyte": Unit("digital", 1e6, "mb"),
    "gigabyte": Unit("digital", 1e9, "gb"),
    "terabyte": Unit("digital", 1e12, "tb"),
    "watt": Unit("power", 1),
    "kilowatt": Unit("power", 1e3, "kw"),
    "megawatt": Unit("power", 1e6, "mw"),
    "percent": Unit("concentr", 1, "%"),
}
# Many languages put "per hour" and "square" apart from the unit, where `unit_of` does not look.
_BASES = {name: name.removesuffix("-per-hour").removeprefix("square-") for name in _UNITS}
_GAP = re.compile(r"[ -]{0,3}(?:(?:de|of) |d')?")
_TOLERANCE = 0.06
_AMOUNTS = (1, 3, 11)  # Between them they take the plural forms of most languages.


@lru_cache(256)
def _lexicon(language: Language) -> Phrases[str]:
    lists = [(name, unit.symbols) for name, unit in _UNITS.items()]
    lists += language.unit_words.items()
    for name in _UNITS:
        for word in {_name(language, name, amount, "long") for amount in _AMOUNTS}:
            # A long name may take an ending.
            lists.append((name, "_".join(word.split()) + ("*" if len(word) > 4 else "")))
        # A short one in Latin letters may be some other word, as "in" is.
        if language.script != "Latin" and not (word := _name(language, name, 5, "short")).isascii():
            lists.append((name, "_".join(word.split())))
    return Phrases(lists, language.spaced)


def _name(language: Language, unit: str, amount: int, width: Literal["long", "short"]) -> str:
    """CLDR's word for the unit after that number. It is empty if there is none."""
    if not language.locale:
        return ""
    from babel.units import format_unit

    key = f"{_UNITS[unit].dimension}-{unit}"
    written = format_unit(amount, key, width, "0", language.locale)
    return "" if key in written else written.partition(str(amount))[2].strip()


def unit_of(passage: Passage, quantity: Quantity) -> Match[str] | None:
    for end in filter(None, (quantity, quantity.range_end)):
        gap = _GAP.match(passage.folded, end.end)
        if gap and (unit := _lexicon(passage.language).at(passage.folded, gap.end())):
            return unit
    return None


def alike(one: Match[str], other: Match[str]) -> bool:
    return any(_BASES[a] == _BASES[b] for a in one.meanings for b in other.meanings)


def converts(one: Quantity, its_unit: Match[str], other: Quantity, others: Match[str]) -> bool:
    """Whether two amounts in different units are the same, but for rounding."""
    for first in its_unit.meanings:
        for second in others.meanings:
            if _BASES[first] != _BASES[second] and any(
                _same_amount(one.values, a, other.values, b) for a, b in _readings(first, second)
            ):
                return True
    return False


def _readings(first: str, second: str) -> Iterator[tuple[Unit, Unit]]:
    for a in (name for name in _UNITS if _BASES[name] == _BASES[first]):
        for b in (name for name in _UNITS if _BASES[name] == _BASES[second]):
            if _UNITS[a].dimension == _UNITS[b].dimension and (a == first or b == second):
                yield _UNITS[a], _UNITS[b]


def _same_amount(ones: set[Decimal], a: Unit, others: set[Decimal], b: Unit) -> bool:
    for one in map(float, ones):
        # Below zero, the sign is not part of the number that was read.
        for signed in (one, -one) if a.zero != b.zero else (one,):
            due = abs((signed - a.zero) * a.size / b.size + b.zero)
            for other in map(float, others):
                rounding = 0.5 if other.is_integer() and other > 1 else 0
                if abs(due - other) <= max(_TOLERANCE * due, rounding):
                    return True
    return False


def check(
    source: Passage, given: Quantity, target: Passage, written: list[Quantity]
) -> Iterator[Finding]:
    """`written` are the translation's numbers of the same value as `given`."""
    if not (due := unit_of(source, given)):
        return
    there = [(quantity, unit_of(target, quantity)) for quantity in written]
    if any(unit and alike(due, unit) for _, unit in there):
        return
    quantity, unit = there[0]
    place, quoted = source.span(given.start, due.end), source.quote(given.start, due.end)
    dimension = _UNITS[due.meanings[0]].dimension
    if unit and all(unit for _, unit in there):
        # Units of different kinds are more often a misreading: "5m years", "in 1990 metres were".
        sure = _UNITS[unit.meanings[0]].dimension == dimension or (
            due.end - due.start > 1 < unit.end - unit.start
            and "duration" not in (dimension, _UNITS[unit.meanings[0]].dimension)
        )
        yield (Finding if sure else Doubt)(
            "unit",
            f"the source has {quoted}, the translation {target.quote(quantity.start, unit.end)}",
            place,
            target.span(unit.start, unit.end),
            _expected(source, due, target.language, quantity),
        )
    elif dimension not in ("duration", "concentr") and given.numeral and due.end - due.start > 1:
        yield Doubt("unit", f"the translation lacks the unit of {quoted}", place)


def _expected(source: Passage, due: Match[str], language: Language, quantity: Quantity) -> str:
    name = due.meanings[0]
    if len(set(due.meanings)) > 1 or not language.locale or not quantity.values:
        return ""
    symbol = source.prose[due.start : due.end]
    if symbol.lower() == _UNITS[name].symbols.partition(" ")[0] and language.script == "Latin":
        return symbol
    amount = min(quantity.values)
    return _name(language, name, int(amount) if amount == int(amount) < 10**6 else 100, "long")
