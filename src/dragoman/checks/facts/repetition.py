"""Finds words that stand again and again in a row, as a model writes them when it is stuck."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dragoman.checks.findings import Finding
from dragoman.checks.passage import Passage

_STUTTER = re.compile(r"(.{1,12}?)\1{4,}")
_LONG_WORD = 24
_LONG_PHRASE = 24  # Characters. A phrase this long is wrong even if it occurs only twice.


class _Run(NamedTuple):
    times: int
    start: int
    end: int


def check(source: Passage, target: Passage) -> Iterator[Finding]:
    if not (run := _longest(target, strict=True)):
        return
    given = _longest(source, strict=False)
    if not given or run.times > 2 * given.times:
        message = f'the translation repeats itself: "{target.quote(run.start, run.end)}"'
        yield Finding("repetition", message, None, target.span(run.start, run.end))


def _longest(passage: Passage, strict: bool) -> _Run | None:
    """The stretch that stands most often in a row. Unless `strict`, twice is always enough."""
    text = passage.folded
    tokens: Sequence[str] = passage.words
    is_short = max(map(len, tokens), default=0) < _LONG_WORD
    if strict and passage.language.spaced and is_short and len(tokens) - len(set(tokens)) < 2:
        return None
    starts = passage.word_starts
    runs = []
    if not passage.language.spaced:
        starts = [at for at, letter in enumerate(text) if letter.isalpha()]
        tokens = [text[at] for at in starts]
    elif tokens and max(map(len, tokens)) >= (_LONG_WORD if strict else 5):
        stutters = (run for run in _STUTTER.finditer(text) if run[1].isalpha())
        runs = [_Run(len(run[0]) // len(run[1]), *run.span()) for run in stutters]
    if not strict or len(tokens) - len(set(tokens)) >= 2:
        for first, last, period in _periodic(tokens):
            start, end = starts[first], starts[last] + len(tokens[last])
            times, size = (last + 1 - first) // period, starts[first + period] - start
            # A list such as "1 km, 2 km, 3 km" repeats its words and not its numbers.
            if strict and any(map(str.isdigit, text[start : start + min(size, 200)])):
                times = min(
                    times, text.count(text[start : start + size].strip(" .,"), start, end + 9)
                )
            twice_is_enough = not strict or (size >= _LONG_PHRASE and period > 2)
            least = 2 if twice_is_enough else 5 if size < 3 else 3
            if times >= least:
                runs.append(_Run(times, start, end))
    return max(runs, default=None)


def _periodic(tokens: Sequence[str]) -> Iterator[tuple[int, int, int]]:
    """The first and last token and the period of each stretch that stands at least twice."""
    seen: dict[tuple[str, ...], int] = {}
    at, count = 0, len(tokens)
    while at < count:
        pair = tuple(tokens[at : at + 2])
        period = 1 if at and tokens[at] == tokens[at - 1] else at - seen.get(pair, at)
        seen[pair] = at
        if 0 < period <= 100:
            end = at
            while end < count and tokens[end] == tokens[end - period]:
                end += 1
            if end - at >= period:
                yield at - period, end - 1, period
                at = end
                continue
        at += 1
