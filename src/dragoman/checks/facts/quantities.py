"""Reads the numbers of a text by value, in digits or in words, as its language writes them."""

import re
from decimal import Decimal
from fractions import Fraction

from dragoman.checks.language import Language, Role
from dragoman.checks.passage import Passage
from dragoman.checks.phrases import WORD, Match

_NUMERAL = re.compile(
    r"\d{1,3}(?:(?: |'|, |\. | [,.] )\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*[½¼¾]?|[½¼¾]"
)
_DIGITS = re.compile(r"\d+")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:(\D)\d{2,3}(?:\1\d{2,3})*)(?<=\d{3})")
_FRACTIONS = {"½": "0.5", "¼": "0.25", "¾": "0.75"}
# After digits these may be scales, or else metres, kelvins and bytes.
_SHORT_SCALE = re.compile(r" ?(k|m|b)\b")
_SHORT_SCALES = {"k": 10**3, "m": 10**6, "b": 10**9}
_RANGE = re.compile(r" ?(?:[-–—~～〜/]|[^\W\d][\w\u0900-\u097f]{0,3}) ?[$€£¥₹]?")
_YEAR_RANGE = re.compile(r" ?[-–—/] ?")
_MOST_WORDS = 24  # The most words in one number. It keeps values small and the time linear.
_MOST_DIGITS = 60


class Quantity:
    __slots__ = ("end", "numeral", "parts", "range_end", "scale", "start", "values", "variants")

    def __init__(self, start: int) -> None:
        self.start = self.end = start
        self.values: set[Decimal] = set()
        """The number's values: two if the language lets a separator be read in two ways."""
        self.numeral = ""
        """Its first digits with their separators. It is empty if the number is in words."""
        self.scale = Decimal(1)
        """What the words after the numeral multiply it by."""
        self.variants: set[Decimal] = set()
        """What another language may write: 60 for the 1960s, or 2013 for the end of 2012-13."""
        self.parts: tuple[Decimal, ...] = ()
        """The separate numbers that it may also be, as in a date or a list."""
        self.range_end: Quantity | None = None
        """The number whose unit it shares, as 35 does in "35 to 40 mph"."""


def values_of(numeral: str, language: Language) -> set[Decimal]:
    """A numeral's possible values. There are none if it is no number at all, like 1.2.3."""
    if numeral.isdecimal():
        return {Decimal(numeral)}
    if fraction := _FRACTIONS.get(numeral[-1]):
        return {whole + Decimal(fraction) for whole in values_of(numeral[:-1] or "0", language)}
    numeral = re.sub(r" ?([.,]) ", r"\1", numeral)
    decimals, groups = language.separators
    return _readings(numeral, decimals, groups + " '") or _readings(numeral, ".,", "., '")


def _readings(numeral: str, decimals: str, groups: str) -> set[Decimal]:
    splits = [(numeral, "0", "")]
    for sign in decimals:
        whole, _, fraction = numeral.partition(sign)
        if fraction.isdecimal():
            splits.append((whole, fraction, sign))
    return {
        Decimal(f"{''.join(_DIGITS.findall(whole))}.{fraction}")
        for whole, fraction, sign in splits
        if whole.isdecimal()
        or ((g := _GROUPED.fullmatch(whole)) and g[1] in groups and g[1] != sign)
    }


def read(passage: Passage) -> list[Quantity]:
    """The passage's numbers, in order."""
    text, language = passage.folded, passage.language
    found_numerals = _NUMERAL.finditer(text) if passage.has_digit else ()
    numerals = {numeral.start(): numeral for numeral in found_numerals}
    starts = passage.likely(language.number_words)
    found: list[Quantity] = []
    end = 0
    for start in sorted({*numerals, *starts}) if numerals else starts:
        if start >= end and (quantity := _quantity(text, start, numerals, language)):
            end = quantity.end
            if found and quantity.numeral and found[-1].numeral:
                _link(text, found[-1], quantity)
            found.append(quantity)
    return found


def _quantity(
    text: str, start: int, numerals: dict[int, re.Match[str]], language: Language
) -> Quantity | None:
    terms: list[tuple[Role, Decimal]] = []
    quantity = Quantity(start)
    if numeral := numerals.get(start):
        quantity.numeral, quantity.end = numeral[0], numeral.end()
        if len(numeral[0]) > _MOST_DIGITS:
            quantity.values = {Decimal("".join(_DIGITS.findall(numeral[0])))}
            return quantity
        quantity.values = values_of(numeral[0], language)
        if not numeral[0].isdecimal():
            quantity.parts = tuple(map(Decimal, _DIGITS.findall(numeral[0])))
        if not quantity.values:
            return quantity
        terms.append(("cardinal", min(quantity.values)))

    at, joined = quantity.end, False
    while len(terms) < _MOST_WORDS:
        at += bool(terms) and text[at : at + 1] in (" ", "-")
        term: Match[tuple[Role, Decimal]] | None
        if terms and at in numerals:
            # As in 3万5000, or the Turkish "2 bin 500".
            more = values_of(numerals[at][0][:_MOST_DIGITS], language)
            if not (more and numeral and language.compounds and terms[-1][0] == "scale"):
                break
            term = Match(at, numerals[at].end(), (("cardinal", max(more)),))
        else:
            term = language.number_words.at(text, at, whole=not language.compounds)
        if not term or not term.meanings:
            break
        role, value = term.meanings[0]
        if terms and not joined and term.meanings[-1][0] == "joiner":
            at, joined = term.end, True
            continue
        if role == "joiner" or (terms and not _continues(terms, role, value, joined, language)):
            break
        # Digits take no words after them but scales: "5 Millionen ein Haus" is not 5,000,001.
        spelt = at not in numerals
        if numeral and spelt and (role != "scale" or (language.spaced and value < 1000)):
            break
        terms.append((role, value))
        at, joined = term.end, False
        quantity.end = at
    if not terms:
        return None

    inside_word = language.spaced and WORD.match(text[quantity.end : quantity.end + 1])
    if not numeral:
        # "Achtung" starts with "acht", and so does "achtjährig".
        (quantity.variants if inside_word else quantity.values).add(_total(terms))
        # The words may also be several numbers that happen to meet.
        for count in range(1, len(terms)):
            quantity.variants |= {_total(terms[:count]), _total(terms[count:])}
    elif len(terms) > 1:
        totals = {_total([("cardinal", value), *terms[1:]]) for value in quantity.values}
        if inside_word:
            quantity.end, quantity.variants = numeral.end(), totals
        else:
            quantity.values, quantity.parts = totals, ()
            quantity.scale = _total([("cardinal", Decimal(1)), *terms[1:]])
    elif short := _SHORT_SCALE.match(text, quantity.end):
        quantity.variants = {value * _SHORT_SCALES[short[1]] for value in quantity.values}
    elif (
        len(numeral[0]) == 4 and numeral[0].isdecimal() and 1000 <= (year := int(numeral[0])) < 2100
    ):
        # The 1960s are the sixties of the 20th century, and 1998 is '98.
        quantity.variants = {Decimal(year % 100)} if year % 100 >= 10 else set()
        quantity.variants |= {Decimal(year // 100 + 1)} if year % 10 == 0 else set()
    return quantity


def _continues(
    terms: list[tuple[Role, Decimal]], role: Role, value: Decimal, joined: bool, language: Language
) -> bool:
    """Whether a word belongs to the number before it: "twenty" and "one", but not two "two"s."""
    last_role, last = terms[-1]
    if role == "scale":
        return last_role != "scale" or (value != last and not (joined and value > last))
    # Decimal refuses the remainder of a number that is longer than its precision.
    if last_role == "scale" or (last >= 20 and Fraction(last) % 10 == 0):
        return 0 < value < (last if last_role == "scale" or last >= 100 else 20)
    # German and Arabic put the units first, and Chinese may spell a year digit by digit.
    units_first = language.units_first and 0 < last < 10 <= value < 100 and value % 10 == 0
    return units_first or (not language.spaced and max(last, value) < 10)


def _total(terms: list[tuple[Role, Decimal]]) -> Decimal:
    if len(terms) > 2 and all(role == "cardinal" and value < 10 for role, value in terms):
        return Decimal("".join(str(value) for _, value in terms))
    sums: list[Decimal] = []
    for role, value in terms:
        if role == "scale":
            smaller = []
            while sums and (sums[-1] < value or _bare(terms, sums)):
                smaller.append(sums.pop())
            value *= sum(smaller) if smaller else 1
        sums.append(value)
    return sum(sums, Decimal(0))


def _bare(terms: list[tuple[Role, Decimal]], sums: list[Decimal]) -> bool:
    """Whether `sums` holds only the first number, which a scale multiplies however large it is."""
    return terms[0][0] == "cardinal" and sums == [terms[0][1]]


def _link(text: str, first: Quantity, second: Quantity) -> None:
    """Lets the two ends of a range share what is written only once."""
    if not _RANGE.fullmatch(text, first.end, second.start):
        return
    first.range_end = second
    if first.scale == 1 != second.scale:
        first.values |= {value * second.scale for value in first.values}
    years = first.numeral + second.numeral
    shortened = len(first.numeral) == 4 and years.isdecimal() and len(years) in (5, 6)
    if shortened and _YEAR_RANGE.fullmatch(text, first.end, second.start):
        second.variants.add(Decimal(first.numeral[: -len(second.numeral)] + second.numeral))
