"""Finds a bracket or a quotation mark that has lost its partner."""

import re
from collections.abc import Iterator

from dragoman.checks.findings import Finding
from dragoman.checks.passage import Doubt, Passage

# Single quotation marks are left out, since they are also apostrophes.
_QUOTES = '"“”„«»「」『』＂'
_OPENING, _CLOSING = "([（【［", ")]）】］"
_ROUND = "()（）"
_MARK = re.compile(f"[{re.escape(_QUOTES + _OPENING + _CLOSING)}]|''")


def check(source: Passage, target: Passage) -> Iterator[Finding]:
    if not (written := list(_MARK.finditer(target.prose))):
        return
    given = list(_MARK.finditer(source.prose))
    if (mark := _lone_bracket(written)) and not _lone_bracket(given):
        message = f"the bracket {mark[0]} has no partner"
        yield Finding("pairing", message, None, target.span(*mark.span()))
    if (mark := _lone_quote(written)) and not _lone_quote(given):
        # With no marks in the source, the sentence may be the start or end of a longer quotation.
        quotes = any(mark[0] in _QUOTES for mark in given)
        message = f"the quotation mark {mark[0]} has no partner"
        yield (Finding if quotes else Doubt)("pairing", message, None, target.span(*mark.span()))


def _lone_bracket(marks: list[re.Match[str]]) -> re.Match[str] | None:
    opened = []
    for mark in marks:
        if mark[0] in _OPENING:
            opened.append(mark)
        elif mark[0] in _CLOSING:
            partner = opened.pop()[0] if opened else ""
            if not partner or (partner in _ROUND) != (mark[0] in _ROUND):
                return mark
    return opened[-1] if opened else None


def _lone_quote(marks: list[re.Match[str]]) -> re.Match[str] | None:
    """Languages disagree on which mark opens, so this only counts them."""
    quotes = [mark for mark in marks if mark[0] in _QUOTES or mark[0] == "''"]
    if len(quotes) % 2 == 0:
        return None
    # After a digit, a straight mark may stand for inches.
    inches = any(q[0] == '"' and q.string[q.start() - 1 : q.start()].isdigit() for q in quotes)
    # Russian closes two quotations with one mark.
    nested = [q[0] for q in quotes[-3:]] == ["«", "«", "»"]
    return None if inches or nested else quotes[-1]
