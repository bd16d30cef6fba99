"""Finds a negation that was lost or added.

Translators often put "not able" as "unable", or "only" as "not ... but". So a negation counts as
lost only if the other side has no negative word of any kind that could stand for it.
"""

import re
from collections.abc import Iterator

from dragoman.checks.findings import Finding
from dragoman.checks.passage import Doubt, Passage
from dragoman.checks.phrases import Match

_LABEL = 3  # Words.
_ZERO = re.compile(r"(?<!\S)0 ")  # "0 files" is often put as "no files".


def read(passage: Passage) -> list[Match[str]]:
    """The negation words, and the idioms that hold one."""
    found = passage.find(passage.language.negations)
    if pattern := passage.language.negation_pattern:
        taken = {at for word in found for at in range(word.start, word.end)}
        for word in pattern.finditer(passage.folded):
            if word.end() - 1 not in taken:
                found.append(Match(word.start(), word.end(), ("words",)))
        found.sort()
    return found


def check(source: Passage, target: Passage) -> Iterator[Finding]:
    given, written = read(source), read(target)
    if not given and not written:
        return
    denied, denies = _of(given, "words"), _of(written, "words")
    if denied and not denies:
        # The source's own "unknown" or "without" accounts for one such word of the translation.
        others = len(given) - len(denied) - len(_of(given, "concord"))
        spare = len(written) - len(_of(written, "concord")) + _implicit(target)
        excused = spare and spare > others + _implicit(source)
        # A label such as "Never" has no verb, so the translation has no second negation either.
        is_label = written and len(source.words) <= _LABEL
        yield _lost(source, denied[0], not (excused or is_label))
    elif given and not written and not _implicit(target):
        only = source.language.only.find(source.folded, range(*given[0][:2]))
        if _of(given, "without") or (only and target.find(target.language.only)):
            yield _lost(source, given[0], True)
    elif not given and (added := denies or _of(written, "without")) and not _implicit(source):
        start, end, _ = added[0]
        plain = denies and target.language.negates_plainly and not _ZERO.search(source.folded)
        found = Finding if plain and not source.find(source.language.limiting_words) else Doubt
        message = f'the translation has the negation "{target.quote(start, end)}", the source none'
        yield found("negation", message, None, target.span(start, end))
    elif len(denied) > len(written) and len(denied) > len(written) + _implicit(target):
        message = "the translation has fewer negations than the source"
        yield Doubt("negation", message, source.span(*denied[-1][:2]))


def _of(words: list[Match[str]], kind: str) -> list[Match[str]]:
    return [word for word in words if kind in word.meanings]


def _implicit(passage: Passage) -> int:
    return len(passage.find(passage.language.implicit_negatives))


def _lost(source: Passage, word: Match[str], sure: bool) -> Finding:
    quoted = source.quote(word.start, word.end)
    message = f'the source has the negation "{quoted}", which the translation lacks'
    return (Finding if sure else Doubt)("negation", message, source.span(word.start, word.end))
