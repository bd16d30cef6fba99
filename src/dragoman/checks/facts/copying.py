"""Finds text that was left untranslated. Names, titles and short strings are rightly copied."""

import re
from collections.abc import Iterator
from functools import cache

from dragoman.checks.findings import Finding
from dragoman.checks.passage import Doubt, Passage

_LETTERS = {
    "Latin": "[a-zà-ž]",
    "Cyrillic": "[\u0400-\u052f]",
    "Arabic": "[\u0620-\u06ff]",
    "Devanagari": "[\u0900-\u097f]",
    "Han": "[\u3400-\u9fff]",
    "Japanese": "[\u3040-\u30ff\u3400-\u9fff]",
    "Hangul": "[\uac00-\ud7af\u1100-\u11ff]",
}
_RUN = 4  # Words. Copies are looked for in stretches of this many.
_LONG_RUN = 6
_NAME = re.compile(r"[\w@./:-]+", re.ASCII)  # Of a file or a package, as in my-logo.svg.
_OPENING_QUOTES = tuple("\"'“„«‘‚「『《(")


def check(source: Passage, target: Passage) -> Iterator[Finding]:
    if not source.words or (source.language.key == target.language.key != ""):
        return
    script = target.language.script
    foreign = bool(script and target.words and not _letters(script).search(target.folded))
    if not foreign and source.words != target.words:
        yield from _partly(source, target)
        return
    whole = source.span(0, len(source.prose)), target.span(0, len(target.prose))
    if source.words == target.words and _NAME.fullmatch(target.text.strip()):
        yield Doubt("untranslated", "the text is not translated", *whole)
    elif source.words == target.words:
        small, telling = _evidence(source, target, 0, len(target.words))
        wordy = len(target.words) > 1
        # A long text in capitals or in title case is no name.
        if small >= 3 or (telling and (small >= 2 or telling > 1 or len(target.words) > 5)):
            yield Finding("untranslated", "the text is not translated", *whole)
        elif wordy or foreign:
            # One word may well be a unit, or the name of a setting.
            found = Finding if wordy and small and (foreign or telling) else Doubt
            yield found("untranslated", "the text is not translated", *whole)
    elif _evidence(source, target, 0, len(target.words))[0] >= 2:
        yield Finding("untranslated", "the translation is not in its language's script", *whole)
    else:
        yield from _partly(source, target)


@cache
def _letters(script: str) -> re.Pattern[str]:
    return re.compile(_LETTERS[script])


def _partly(source: Passage, target: Passage) -> Iterator[Finding]:
    for first, last in _copied_runs(source.words, target.words):
        small, telling = _evidence(source, target, first, last)
        if not target.language.has_data or not source.language.has_data:
            telling = small // 3
        if telling and (small >= 3 or target.prose.isupper()):
            start = target.word_starts[first]
            end = target.word_starts[last - 1] + len(target.words[last - 1])
            quoted = target.prose[max(0, start - 2) : start].strip().endswith(_OPENING_QUOTES)
            most = last - first > 0.7 * len(source.words)
            sure = most or (last - first >= _LONG_RUN and small >= 5 and not quoted)
            message = f'this is not translated: "{target.quote(start, end)}"'
            yield (Finding if sure else Doubt)(
                "untranslated", message, None, target.span(start, end)
            )


def _evidence(source: Passage, target: Passage, first: int, last: int) -> tuple[int, int]:
    """Counts the translation's words that cannot be names, and those that are function words only
    in the source language."""
    theirs = source.language.function_words - target.language.function_words
    small = telling = 0
    for word, start in zip(target.words[first:last], target.word_starts[first:last], strict=True):
        if word[0] >= "\u2e80":
            small += len(word) // 3  # These scripts have no capitals, and several words in a row.
        elif len(word) > 1:
            small += not target.prose[start].isupper()
        telling += word in theirs
    return small, telling


def _copied_runs(given: list[str], written: list[str]) -> Iterator[tuple[int, int]]:
    shared = set(given).intersection(written)
    if len(shared) < _RUN:
        return
    stretches = {tuple(given[at : at + _RUN]) for at, word in enumerate(given) if word in shared}
    first = last = 0
    for at in range(len(written) - _RUN + 1):
        if written[at] in shared and tuple(written[at : at + _RUN]) in stretches:
            if at > last:
                yield from [(first, last)] if last else []
                first = at
            last = at + _RUN
    yield from [(first, last)] if last else []
