"""Finds an amount of money whose currency was changed or lost."""

import re
from collections.abc import Iterator

from dragoman.checks.facts.quantities import Quantity
from dragoman.checks.findings import Finding
from dragoman.checks.passage import Doubt, Passage
from dragoman.checks.phrases import Match

_SIGN = re.compile("[$€£¥₹₽₩]")
_SIGNS = dict(zip("dollar euro pound rupee rouble won".split(), "$€£₹₽₩", strict=True))
_GAP = re.compile(r" ?(?:(?:de|of|m|bn|us|k) ?-?|d'|-)?")


def _mentions(passage: Passage) -> list[Match[str]]:
    signs = (sign.start() for sign in _SIGN.finditer(passage.folded))
    return passage.language.currencies.find(passage.folded, sorted({*passage.starts, *signs}))


def _amounts(
    passage: Passage, named: list[Match[str]], numbers: list[Quantity]
) -> list[Match[str]]:
    """The currencies that stand beside a number."""
    text, starts = passage.folded, {number.start for number in numbers}
    after = {gap.end() for number in numbers if (gap := _GAP.match(text, number.end))}
    after |= {number.end + 1 for number in numbers}
    return [
        name
        for name in named
        # Only a sign or a code stands before its amount: "won 3 games" is no money.
        if name.start in after
        or (
            starts & {name.end, name.end + 1} and not passage.prose[name.start : name.end].islower()
        )
    ]


def check(
    source: Passage, given: list[Quantity], target: Passage, written: list[Quantity]
) -> Iterator[Finding]:
    named = _mentions(source)
    if not (amounts := _amounts(source, named, given)):
        return
    mentioned = _mentions(target)
    due, there = ({c for name in names for c in name.meanings} for names in (named, mentioned))
    strays = [
        name for name in _amounts(target, mentioned, written) if due.isdisjoint(name.meanings)
    ]
    for name in amounts:
        if not there.isdisjoint(name.meanings):
            continue
        there.update(name.meanings)
        place, quoted = source.span(name.start, name.end), source.quote(name.start, name.end)
        if strays:
            start, end, _ = strays[0]
            message = f"the source has {quoted}, the translation {target.quote(start, end)}"
            expected = _SIGNS.get(name.meanings[0], "")
            yield Finding("currency", message, place, target.span(start, end), expected)
        else:
            # A word may mean something else, as "pounds" and "won" do.
            found = Finding if _SIGN.match(quoted) else Doubt
            yield found("currency", f"the translation lacks the currency {quoted}", place)
