"""Finds the punctuation of a text's prose, for typesetting it and for learning a project's style.

A mark that could be syntax, part of an emoticon or a sign of its own is not found.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from dragoman.text.languages import UNSPACED
from dragoman.text.literal_tags import TAG
from dragoman.text.marked import BREAKS
from dragoman.text.protected import icu_branches, protected_spans
from dragoman.text.sentences import Span, replaced

QUOTES = '"“”„«»「」'
SPACES = " \u00a0\u202f\u2009"
# In an outline these stand for a placeholder, a tag, a space that is spelt as an entity, and a
# quotation's closing mark.
_WORD, _TAG, _ENTITY, _CLOSED = "\1\2\3\4"
_SPACE_ENTITY = re.compile("&(?:nbsp|thinsp|#160|#8239|#xa0|#x202f);", re.IGNORECASE)
_BREAK = re.compile(rf"[{BREAKS}]")
_BLOCK_TAG = re.compile(r"</?(?:br|p|li|div)\b")
_DEEPEST = 8  # Levels of ICU branches.

_QUOTE = re.compile(f"[{QUOTES}]")
_CLOSING = {"“": "”", "„": "“”", "”": "”“", "«": "»", "»": "«»", "「": "」", '"': "”“»」"}
_BEFORE_OPENING = re.compile(rf"[\s(\[（'’/*_>:：，。、¿¡—–\-{QUOTES}{UNSPACED}]|\Z")
_AFTER_CLOSING = re.compile(rf"[^\w{_WORD}]|[_{UNSPACED}\uac00-\ud7a3]|\Z")
_APOSTROPHE = re.compile(rf"(?:''?|’|‘)(?=(?P<word>{_TAG}*+[\w{_WORD}{QUOTES}])?)")
_AFTER_MARK = rf"(?:{_TAG}|\*\*|__)*+(?:\s|\Z)"
_SPACED = re.compile(
    rf"(?<=[\w\u0300-\u036f{_WORD}{_CLOSED})\]%‰…#*°€$£+.’']){_TAG}*+(?P<space>[{SPACES}]?){_TAG}*+"
    rf"(?P<mark>[?!]++(?=[{_CLOSED})\],.…]|{_AFTER_MARK})|[:;](?={_CLOSED}|{_AFTER_MARK}))"
)


class Quotation(NamedTuple):
    opening: Span | None
    closing: Span | None
    """Each is a mark with the space inside it, or None if that is in another sentence."""
    is_inner: bool = False


class SpacedMark(NamedTuple):
    space: Span
    """It is empty if the mark follows its word directly."""
    mark: Span


class Punctuation:
    def __init__(self, text: str) -> None:
        self.text = text
        self.outline = _outline(text, 0)
        """The text at its own length, with a control character for each that is not prose."""

    def is_prose(self, at: int) -> bool:
        return self.outline[at] == self.text[at]

    def has_entity_at(self, at: int) -> bool:
        """Whether a space is spelt there, as in &nbsp;."""
        return self.outline[at : at + 1] == _ENTITY

    @cached_property
    def quotations(self) -> list[Quotation]:
        """Those in double marks. There are none if any mark is out of place, as in a="b"."""
        found: list[Quotation] = []
        opened: list[int] = []
        outline = self.outline
        for at in (mark.start() for mark in _QUOTE.finditer(outline)):
            mark, before, after = outline[at], self._beside(at, -1), self._beside(at, 1)
            is_spaced = mark in "«»"
            may_close = _AFTER_CLOSING.match(after) and (is_spaced or before.strip())
            may_open = _BEFORE_OPENING.match(before) and (after.strip() or (is_spaced and after))
            if may_close and opened and mark in f'"{_CLOSING[outline[opened[-1]]]}':
                opening = self._opening(opened.pop())
                found.append(Quotation(opening, self._closing(at, opening.end), bool(opened)))
            elif may_open and mark in _CLOSING and not (mark == "»" and after.isspace()):
                opened.append(at)
            elif may_close and not opened and not before.isdigit():  # A digit makes it inches.
                found.append(Quotation(None, self._closing(at, 0)))
            else:
                return []
        return found + [Quotation(self._opening(at), None) for at in opened]

    def _beside(self, at: int, step: int) -> str:
        """The next character in a direction, past any tags."""
        at += step
        while 0 <= at < len(self.outline) and self.outline[at] == _TAG:
            at += step
        return self.outline[at : at + 1] if at >= 0 else ""

    def _opening(self, at: int) -> Span:
        return Span(at, at + 1 + self.outline.startswith(tuple(SPACES), at + 1))

    def _closing(self, at: int, earliest: int) -> Span:
        return Span(at - (at > earliest and self.outline[at - 1] in SPACES), at + 1)

    def apostrophes(self) -> Iterator[Span]:
        """Those after a letter, but for one that closes single quotes. ICU's '' counts as one."""
        is_quoted = False
        for found in _APOSTROPHE.finditer(self.outline):
            if not self.outline[found.start() - 1 : found.start()].isalpha():
                is_quoted = bool(found["word"])
            elif is_quoted and not (found["word"] or "").isalpha() and found["word"] != _WORD:
                is_quoted = False
            elif found[0] != "‘":
                yield Span(*found.span())

    def spaced_marks(self) -> Iterator[SpacedMark]:
        """Each of : ; ? and ! that ends a clause."""
        closed = sorted(each.closing.end for each in self.quotations if each.closing)
        outline = replaced(self.outline, [(end - 1, end, _CLOSED) for end in closed])
        for found in _SPACED.finditer(outline):
            mark = Span(*found.span("mark"))
            space = found.span("space") if found["space"] else (mark.start, mark.start)
            yield SpacedMark(Span(*space), mark)

    def marks_in_script(self, marks: str) -> Iterator[int]:
        """The places of those of the marks that stand in a text of another script than Latin."""
        if not any(map(_is_in_script, self.outline)):
            return
        for run in re.finditer(f"[{re.escape(marks)}]+", self.outline):
            start, end = run.span()
            before, after = self._beside(start, -1), self._beside(end - 1, 1)
            if not before.strip() or before in "([（" or after == "/":
                continue
            if run[0][-1] in ":;" and re.match(r"-?[()]|[DP]\b", self.outline[end : end + 2]):
                continue
            follows_script = _is_in_script(before) or before in f"{QUOTES}）"
            ends_clause = not after.strip() or _is_in_script(after) or after in QUOTES
            if "." in run[0]:  # Not three dots, a file's suffix, or the stop of Inc. or of 1.
                is_own = len(run[0]) == 1 and ends_clause
                is_own &= follows_script or (before in f"{_WORD})" and not after)
            else:
                is_own = ends_clause or (follows_script and not before.isdigit())
            yield from range(start, end) if is_own else ()


def _is_in_script(character: str) -> bool:
    return character >= "\u0370" and character.isalpha()


def _outline(text: str, depth: int) -> str:
    blots = []
    for start, end, _ in protected_spans(text):
        span = text[start:end]
        if branches := icu_branches(span) if depth < _DEEPEST else []:
            # The whole is a word of its sentence, and each branch is a line of its own.
            lines = _WORD + "\n" * (len(span) - 2) + _WORD
            own = [(b.start, b.end, _outline(span[b.start : b.end], depth + 1)) for b in branches]
            blots.append((start, end, replaced(lines, own)))
        else:
            blots.append((start, end, _blot(span) * len(span)))
    return _BREAK.sub("\n", replaced(text, blots))


def _blot(span: str) -> str:
    if _BLOCK_TAG.match(span):
        return "\n"
    if tag := TAG.fullmatch(span):
        return _WORD if tag[3] else _TAG
    return _ENTITY if _SPACE_ENTITY.fullmatch(span) else _WORD
