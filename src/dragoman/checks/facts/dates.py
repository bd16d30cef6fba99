"""Checks months and weekdays. Days and years are numbers like any others."""

import re
from collections.abc import Iterator

from dragoman.checks.findings import Finding
from dragoman.checks.passage import Doubt, Passage
from dragoman.checks.phrases import Match

_NUMBER = re.compile(r"\d+")
_NUMERIC_DATE = re.compile(r"(?<![\d./])(\d\d?)([./])(\d\d?)\2(\d{4}|\d\d)(?![./]?\d)")
_Name = Match[tuple[str, int]]


def check(source: Passage, target: Passage) -> Iterator[Finding]:
    if "/" in source.folded or "/" in target.folded:
        yield from _order(source, target)
    if not (given := source.find(source.language.calendar)):
        return
    written = target.find(target.language.calendar)
    due, there = ({name.meanings[0] for name in names} for names in (given, written))
    there |= {("months", int(n)) for n in _NUMBER.findall(target.folded) if len(n) < 3}
    strays = {n.meanings[0][0]: n for n in written if n.meanings[0] not in due}
    words = set(target.words)
    for name in given:
        kind, number = name.meanings[0]
        # A word that was copied is somebody's name, as in "Theresa May".
        if (kind, number) in there or source.folded[name.start : name.end] in words:
            continue
        place, quoted = source.span(name.start, name.end), source.quote(name.start, name.end)
        # Many of these words have other meanings too: may, march, the Romanian mai and luni.
        sure = _beside_digit(source, name) or (kind == "weekdays" and name.end - name.start > 5)
        stray = strays.get(kind)
        if stray and (sure or _capitalised(source, name)):
            message = f"the source has {quoted}, the translation {target.quote(*stray[:2])}"
            expected = _name(target, kind, number)
            yield Finding("date", message, place, target.span(*stray[:2]), expected)
        elif sure:
            # Chinese and Japanese news leaves out the current month.
            usual = kind == "months" and not target.language.spaced
            plain = _capitalised(source, name) and name.end - name.start > 3
            found = Finding if plain and not usual else Doubt
            yield found("date", f"the translation lacks {quoted}", place)


def _beside_digit(passage: Passage, name: _Name) -> bool:
    return bool(_NUMBER.search(passage.folded, max(0, name.start - 5), name.end + 3))


def _capitalised(passage: Passage, name: _Name) -> bool:
    return name.start > 0 and passage.prose[name.start : name.end].istitle()


def _name(passage: Passage, kind: str, number: int) -> str:
    """The name of a month or weekday. Empty if the language inflects it, as the form is unsure."""
    if not (locale := passage.language.locale) or not passage.language.spaced:
        return ""
    names, key = (locale.months, number) if kind == "months" else (locale.days, number - 1)
    inflects = locale.months["format"]["wide"][1] != locale.months["stand-alone"]["wide"][1]
    return "" if inflects else str(names["format"]["wide"][key])


def _order(source: Passage, target: Passage) -> Iterator[Finding]:
    """A date in digits that keeps its order, where one language puts the month first."""
    given = {(int(d[1]), int(d[3]), d[4]): d for d in _NUMERIC_DATE.finditer(source.folded)}
    if not given or (month_first := _month_first(source)) == _month_first(target):
        return
    for date in _NUMERIC_DATE.finditer(target.folded):
        first, second = int(date[1]), int(date[3])
        month, day = (first, second) if month_first else (second, first)
        kept = given.get((first, second, date[4]))
        if kept and first != second and month <= 12 and (second, first, date[4]) not in given:
            # A day above 12 cannot be taken for a month. Plain "en" may be British.
            misleads = day <= 12 and (month_first or target.language.code != "en")
            yield (Finding if misleads else Doubt)(
                "date",
                f"the day and the month of {date[0]} are in the source language's order",
                source.span(*kept.span()),
                target.span(*date.span()),
                date[2].join([date[3], date[1], date[4]]),
            )


def _month_first(passage: Passage) -> bool:
    locale = passage.language.locale
    pattern = locale.date_formats["short"].pattern if locale else ""
    return pattern.find("M") < pattern.find("d")
