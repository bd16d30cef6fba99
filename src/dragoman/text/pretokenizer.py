"""Cuts a text before BPE sees it: at added tokens, and into words by a tokenizer's patterns."""

import math
import re
import time
from collections.abc import Iterable, Iterator, Sequence

import regex

from dragoman.errors import ModelError, first_line

SECONDS = 5.0
SECONDS_PER_CHARACTER = 1e-4
"""Together, the processor time that patterns may take. Real ones need under a hundredth of it."""

_MAX_PATTERNS = 8
_MAX_PATTERN_LENGTH = 4000
_MAX_COPIES = 1000
# Inline flags, recursion and the intersection of sets mean different things to different engines.
_UNPORTABLE = re.compile(r"(?<!\\)(?:\\\\)*\(\?(?![:=!>]|<[=!]|i[:)])|&&")


class AddedTokenFinder:
    """Finds the leftmost of a set of strings, and the longest of those that begin there."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = frozenset(filter(None, texts))
        self._lengths = sorted({len(text) for text in self._texts}, reverse=True)
        # One alternation of thousands of tokens would take seconds to compile.
        initials = re.escape("".join({text[0] for text in self._texts}))
        self._initial = re.compile(f"[{initials}]" if initials else "(?!)")

    def split(self, text: str) -> list[str]:
        """As with `re.split`, what was found is at the odd places."""
        parts, done, at = [], 0, 0
        while self._texts and (initial := self._initial.search(text, at)):
            start, at = initial.span()
            for length in self._lengths:
                if (found := text[start : start + length]) in self._texts:
                    parts += [text[done:start], found]
                    done = at = start + len(found)
                    break
        return [*parts, text[done:]]


class WordSplitter:
    """Each pattern cuts the words of the one before it, at both ends of every match."""

    def __init__(self, patterns: Sequence[str]) -> None:
        """Raises ValueError for a pattern that we cannot run safely."""
        if len(patterns) > _MAX_PATTERNS:
            raise ValueError(f"it has {len(patterns)} patterns for splitting words")
        self._patterns = [_compile(pattern) for pattern in patterns]

    def split(self, text: str) -> list[str]:
        deadline = time.thread_time() + SECONDS + SECONDS_PER_CHARACTER * len(text)
        words = [text]
        try:
            for pattern in self._patterns:
                words = [part for word in words for part in _cut(word, pattern, deadline) if part]
        except (TimeoutError, MemoryError):
            raise ModelError(
                "the model's pattern for splitting words takes too long; choose another model"
            ) from None
        return words


def _cut(text: str, pattern: "regex.Pattern[str]", deadline: float) -> Iterator[str]:
    if (seconds := deadline - time.thread_time()) <= 0:
        raise TimeoutError
    done = 0
    # Letting other threads in at every match would cost far more than the match.
    for match in pattern.finditer(text, concurrent=False, timeout=seconds):
        start, end = match.span()
        if start > done:
            yield text[done:start]
        yield text[start:end]
        done = end
    yield text[done:]


def _compile(pattern: str) -> "regex.Pattern[str]":
    what = f"the pattern {pattern[:40]!r} for splitting words"
    if len(pattern) > _MAX_PATTERN_LENGTH or _copies(pattern) > _MAX_COPIES:
        raise ValueError(f"{what} is too large")
    if _UNPORTABLE.search(pattern):
        raise ValueError(f"{what} has syntax that we do not run")
    try:
        # The patterns are written for Oniguruma, where ^ and $ match at every line.
        return regex.compile(pattern, regex.MULTILINE)
    except (regex.error, RecursionError, OverflowError) as error:
        raise ValueError(f"{what} is malformed: {first_line(error)}") from error


def _copies(pattern: str) -> int:
    """Compiling has no time limit, and unrolls repeats. This bounds the copies that it makes."""
    counts = [int(count) + 1 for count in re.findall(r"(?<!\\x)\{(\d+)", pattern)]
    return math.prod(counts) << len(re.findall(r"\)[+{]", pattern))
