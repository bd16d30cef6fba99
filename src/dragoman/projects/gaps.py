"""Merges what stands between the paragraphs of a page: markup, code, times and people's notes.

A gap follows the source, unless a person has changed it in the translation. If both have changed
it, nothing is written.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dragoman.documents.core.document import Malformed
from dragoman.documents.prose.paragraphs import ANCHORS, Prose, gap_digest
from dragoman.projects.matching import Held
from dragoman.projects.state import Record

# What follows from a heading's text: its anchors, or its underline.
_OF_HEADING = re.compile(rf"""{ANCHORS}++|\r?\n *+([-=~^*+"'#])\1++(?![^\r\n])|""")


@dataclass(eq=False)
class _Gap:
    """Of the translation as it is."""

    text: str
    start: int
    record: Record
    is_own: bool


class Slot(NamedTuple):
    """A gap of the new source, with the paragraph after it. The last has no paragraph."""

    source: str
    fresh: str
    """As we would write it."""
    held: Held | None
    """The paragraph's old translation."""
    is_kept: bool


class Gaps:
    def __init__(self, page: Prose, held: Sequence[Held], last: Record) -> None:
        """`last` is the record of the gap at the page's end."""
        self._page = page
        self._before: dict[Held | None, _Gap] = {}
        self._after: dict[Held | None, _Gap] = {}
        self.left_out: list[Held] = []
        """Paragraphs that are gone, but not what stood around them."""
        previous, at, missing = None, 0, list[Held]()
        for each in [*(each for each in held if each.record.source), None]:
            if each and not each.paragraphs:
                missing += [each] * (not each.record.is_joined)
                continue
            start, end = each.span if each else (len(page.text), 0)
            record, text = each.record if each else last, page.text[at:start]
            ours = {record.written, *(other.record.written for other in missing)}
            gap = _Gap(text, at, record, gap_digest(text, loosely=True) not in ours)
            self._before[each] = self._after[previous] = gap
            self.left_out += missing * gap.is_own
            previous, at, missing = each, end, []

    def merged(self, slots: Sequence[Slot]) -> list[str]:
        texts, used = [], set[_Gap]()
        for index, slot in enumerate(slots):
            is_last, previous = index + 1 == len(slots), slots[index - 1] if index else None
            before = self._before.get(slot.held) if slot.held or is_last else None
            after = self._after.get(previous and previous.held)
            after = None if previous and not previous.held else after
            is_intact = before is after and slot.is_kept and (not previous or previous.is_kept)
            text = slot.fresh
            for gap in (before, after):
                if not gap or gap in used or gap.record.gap != gap_digest(slot.source):
                    continue
                is_same = gap.record.written == gap_digest(slot.fresh, loosely=True)
                if gap.is_own or (is_intact and is_same):
                    used.add(gap)
                    text = gap.text
                    if previous and not previous.is_kept:
                        text = _start(slot.fresh) + text.removeprefix(_start(text))
                    break
            texts.append(text)
        fresh = {gap_digest(slot.fresh, loosely=True) for slot in slots}
        for gap in self._before.values():
            if gap.is_own and gap not in used and gap_digest(gap.text, loosely=True) not in fresh:
                start = gap.start + len(gap.text) - len(gap.text.lstrip())
                raise Malformed(
                    self._page.text.count("\n", 0, start) + 1,
                    "what stands between its paragraphs here has changes of its own, and the "
                    "source changed there too; make it the same as the source, sync, and make "
                    "those changes again",
                )
        return texts


def _start(gap: str) -> str:
    found = _OF_HEADING.match(gap)
    return found[0] if found else ""
