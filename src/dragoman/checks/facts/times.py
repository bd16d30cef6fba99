"""Checks times of day, which one language may give in 12 hours and the other in 24."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dragoman.checks.facts.quantities import Quantity
from dragoman.checks.findings import Finding
from dragoman.checks.passage import Doubt, Passage

_DIGITAL = re.compile(r"(\d\d?)(?:(: ?| : |[.,،]| ?[hu] ?|)([0-5]\d))?(?!\d|[.,]\d)")
_MINUTES = re.compile(r" ?(?:([0-5]?\d)(?!\d)|半|반)")
_MERIDIEM = re.compile(r" ?([ap]) ?\.? ?m(?![a-z])")
_ZONE = re.compile(r" ?\(?(?:gmt|utc|[cemp][ds]t|ces?t|bst)(?![a-z])")
_MOST_CANDIDATES = 200  # Comparing each with each is not linear.


class Time(NamedTuple):
    start: int
    end: int
    """`start` and `end` cover the digits, and the words between them."""
    hour: int
    minute: int
    meridiem: str
    """"a", "p" or nothing."""
    certain: bool
    """False for a number that only may be a time, as 10 is in "from 10 to 11 pm"."""
    quantities: list[Quantity]


def read(passage: Passage, quantities: list[Quantity]) -> list[Time]:
    text, clock_words = passage.folded, passage.language.clock_words
    found: list[Time] = []
    for at, quantity in enumerate(quantities):
        if found and quantity.start < found[-1].end:
            continue
        if quantity.numeral:
            if not (digits := _DIGITAL.match(text, quantity.start)) or digits.end() < quantity.end:
                continue
            hour, minute, end = int(digits[1]), int(digits[3] or 0), digits.end()
            separator = digits[2]
        elif quantity.values:
            hour, minute, end, separator = int(min(quantity.values)), 0, quantity.end, None
        else:
            continue
        if hour > 24:
            continue
        word = clock_words.at(text, end + text.startswith(" ", end))
        is_clock = bool(word and "clock" in word.meanings)
        if word and is_clock and separator is None and (more := _MINUTES.match(text, word.end)):
            minute, end = int(more[1] or 30), more.end()
        meridiem = _MERIDIEM.match(text, end)
        # In German, "am" is a preposition.
        if meridiem and meridiem[0].strip() == "am" and passage.language.key == "de":
            meridiem = None
        certain = bool(meridiem or is_clock or (separator or "").strip() in (":", "h"))
        certain |= separator is not None and bool(_ZONE.match(text, end))
        if separator == "" and not certain and not text.startswith("0", quantity.start):
            continue  # A year.
        within = [q for q in quantities[at : at + 2] if q.start < end]
        half = meridiem[1] if meridiem and hour <= 12 else ""
        found.append(Time(quantity.start, end, hour, minute, half, certain, within))
    return found


def pairs(given: list[Time], written: list[Time]) -> list[tuple[Time, Time]]:
    """The times that look the same on a clock's face."""
    if len(given) > _MOST_CANDIDATES or len(written) > _MOST_CANDIDATES:
        given, written = (
            [time for time in times if time.certain][:_MOST_CANDIDATES]
            for times in (given, written)
        )
    found, free = [], list(written)
    # The bare 10 of "10 to 11 pm" is a time, and so is the 22 of "22 bis 23 Uhr".
    ranges = {id(q) for time in (*given, *written) if time.certain for q in time.quantities}
    for time in sorted(given, key=lambda time: not time.certain):
        in_range = id(time.quantities[-1].range_end) in ranges
        alike = [
            other
            for other in free
            if (other.hour % 12, other.minute) == (time.hour % 12, time.minute)
            and (time.certain or other.certain or in_range)
        ]
        if alike:
            best = max(alike, key=lambda other: (other.certain, _hour(other) == _hour(time)))
            free.remove(best)
            found.append((time, best))
    return found


def _hour(time: Time) -> int:
    if not time.meridiem:
        return time.hour % 24
    return time.hour % 12 + (12 if time.meridiem == "p" else 0)


def check(source: Passage, target: Passage, matched: list[tuple[Time, Time]]) -> Iterator[Finding]:
    """Checks that the two times of each pair are in the same half of the day."""
    before, after = _periods(source), _periods(target)
    for given, written in matched:
        due, there = _hours(given, before), _hours(written, after)
        # The translation says "afternoon" of a time that the source puts in the morning.
        contrary = given.meridiem == "a" and after == {"pm"} and "pm" not in before
        if due & there and not (contrary and not written.meridiem):
            continue
        stated = given.meridiem or given.hour > 12 or given.hour == 0
        is_stated_there = written.meridiem or written.hour > 12
        if not stated and (before or not is_stated_there):
            continue
        expected = ""
        if given.meridiem and not (written.meridiem or after) and written.quantities[0].numeral:
            digits = target.prose[written.start : written.end]
            expected = re.sub(r"^\d\d?", str(_hour(given)), digits)
        quoted = source.quote(given.start, given.end)
        if given.meridiem:
            quoted += f" {given.meridiem}m"
        vague = target.language.twelve_hours and not (is_stated_there or after)
        yield (Finding if stated and not vague else Doubt)(
            "time",
            f"the source has {quoted}, and the translation's "
            f"{target.quote(written.start, written.end)} is in the other half of the day",
            source.span(given.start, given.end),
            target.span(written.start, written.end),
            expected,
        )


def _periods(passage: Passage) -> set[str]:
    return {period for word in passage.find(passage.language.day_periods) for period in word[2]}


def _hours(time: Time, periods: set[str]) -> set[int]:
    """The hours that a time may mean, given the words for parts of the day in its text."""
    hours = {_hour(time)}
    if not time.meridiem and 0 < time.hour <= 12:
        if time.hour == 12 and periods & {"am", "night"}:
            hours.add(0)
        elif time.hour < 12 and ("pm" in periods or ("night" in periods and time.hour > 5)):
            hours.add(time.hour + 12)
        if not time.certain and time.quantities[-1].range_end:
            hours.add((time.hour + 12) % 24)
    return hours
