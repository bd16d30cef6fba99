"""Tells whether a source has changed so little that a person's wording still fits it."""

import re
from collections.abc import Sequence

from dragoman.documents.core.document import Segment, written
from dragoman.documents.core.marks import packed
from dragoman.documents.exchange.codes import placeholders
from dragoman.text.marked import ATOMS

# A sign beside a digit is part of a number, as in 1.5 or -3.
_WORDING = re.compile(rf"[^\W_]|[{ATOMS}]|(?<=\d)[^\w\s](?=\d)|[-−+<>](?=\d)|[$€£¥%]")


def wording(texts: Sequence[str]) -> str:
    """Without punctuation, spaces and capitals."""
    return "\0".join("".join(_WORDING.findall(text.casefold())) for text in texts)


def has_same_wording(old: Sequence[str], new: Sequence[str]) -> bool:
    """A placeholder's brackets and capitals are no punctuation."""
    return bool(old) and wording(old) == wording(new) and _syntax(old) == _syntax(new)


def is_small_change(
    old: Sequence[str], new: Sequence[Segment], translation: str, old_marks: Sequence[str] = ()
) -> bool:
    """`translation` is as its file spells it. It must have any markup that is new in the source."""
    if not has_same_wording(old, [segment.source.text for segment in new]):
        return False
    if old_marks and tuple(old_marks) == packed(new):
        return True
    marks = (mark.raw for segment in new for mark in segment.marks)
    return all(
        (isinstance(raw, str) or callable(raw)) and written(raw) in translation for raw in marks
    )


def _syntax(texts: Sequence[str]) -> list[str]:
    return [text[slice(*item.span)] for text in texts for item in placeholders(text, None, text)]
