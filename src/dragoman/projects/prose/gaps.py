"""Merges what stands between the paragraphs of a page: markup, code, times and people's notes.

A gap follows the source, unless a person has changed it in the translation. Then it stays, and if
the source has changed there too, a person is asked to look.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rapidfuzz import fuzz

from dragoman.documents.prose.paragraphs import ANCHORS, Prose, gap_digest
from dragoman.projects.prose.matching import Held
from dragoman.projects.records import Record

# What follows from a heading's text: its anchors, or its underline.
_OF_HEADING = re.compile(rf"""{ANCHORS}++|\r?\n *+([-=~^*+"'#])\1++(?![^\r\n])|""")
_ALIKE = 50  # The ratio from which a person's gap is their version of the source's.


class Parts(NamedTuple):
    closer: str
    """What ends the paragraph before it, such as </p> or a heading's anchor."""
    middle: str
    """Whole lines, such as a block of code."""
    opener: str
    """What begins the paragraph after it, such as a list item's dash."""

    @classmethod
    def of(cls, gap: str) -> "Parts":
        heading = len(_of_heading(gap))
        first, last = gap.find("\n", heading), gap.rfind("\n")
        if first < 0:
            return cls(gap[:heading], gap[heading:], "")
        first -= gap.endswith("\r", 0, first)
        return cls(gap[:first], gap[first : last + 1], gap[last + 1 :])


@dataclass(eq=False)
class _Gap:
    """Of the translation as it is."""

    text: str
    record: Record
    is_own: bool
    previous: Held | None
    following: Held | None


class Slot(NamedTuple):
    """A gap of the new source, with the paragraph after it. The last has no paragraph."""

    source: str
    fresh: str
    """As we would write it."""
    held: Held | None
    """The paragraph's old translation."""
    is_kept: bool


class Gaps:
    def __init__(self, page: Prose, held: Sequence[Held], last: Record, is_adopted: bool) -> None:
        """`last` is the record of the gap at the page's end."""
        self._is_adopted = is_adopted
        self._before: dict[Held | None, _Gap] = {}
        self._after: dict[Held | None, _Gap] = {}
        self._missing: dict[_Gap, list[Held]] = {}
        previous, at, missing = None, 0, list[Held]()
        for each in [*(each for each in held if each.record.source), None]:
            if each and not each.paragraphs:
                missing += [] if each.record.is_joined else [each]
                continue
            start, end = each.span if each else (len(page.text), 0)
            record, text = each.record if each else last, page.text[at:start]
            ours = {record.written, *(other.record.written for other in missing)}
            gap = _Gap(text, record, gap_digest(text, loosely=True) not in ours, previous, each)
            self._before[each] = self._after[previous] = gap
            self._missing[gap] = missing
            previous, at, missing = each, end, []
        self.conflicts: set[int] = set()
        """The slots where a person's gap stays, though the source has changed."""

    def left_out(self, sources: Mapping[str | None, str]) -> list[tuple[Held | None, list[Held]]]:
        """Paragraphs that the translation lacks, where nothing tells how they would fit between
        the lines that it has. Each run comes with the paragraph before it.

        `sources` are the source's gaps, by the key of the paragraph that follows.
        """
        runs = []
        for gap, missing in self._missing.items():
            keys = (record.key for record in (*(each.record for each in missing), gap.record))
            ours = [_bare(Parts.of(sources.get(key, "")).middle) for key in keys]
            theirs = _bare(Parts.of(gap.text).middle)
            is_clear = not theirs or theirs in ("".join(ours), *ours) or sum(map(bool, ours)) < 2
            if missing and gap.is_own and not is_clear:
                runs.append((gap.previous, missing))
        return runs

    def merged(self, slots: Sequence[Slot]) -> list[str]:
        parts, taken = list[Parts](), dict[_Gap, int]()
        for index, slot in enumerate(slots):
            previous = slots[index - 1] if index else None
            before = self._before.get(slot.held) if slot.held or index + 1 == len(slots) else None
            after = self._after.get(previous and previous.held)
            after = None if previous and not previous.held else after
            is_after_kept = not previous or previous.is_kept
            own = [gap for gap in (before, after) if gap and gap not in taken]
            if gap := self._whole(index, slot, own, before is after, is_after_kept):
                taken[gap] = index
                parts.append(Parts.of(gap.text))
            else:
                parts.append(Parts.of(slot.fresh))
            parts[-1] = _with_ends(parts[-1], slot, after, before, is_after_kept, gap)
        self._place_the_rest(slots, parts, taken)
        return ["".join(each) for each in parts]

    def _whole(
        self, index: int, slot: Slot, gaps: Sequence[_Gap], is_in_place: bool, is_after_kept: bool
    ) -> _Gap | None:
        """The translation's gap that can stay in this slot as it is."""
        fresh = gap_digest(slot.fresh, loosely=True)
        for gap in gaps:
            is_unchanged = gap.record.gap == gap_digest(slot.source)
            if is_in_place and gap.is_own:
                if not is_unchanged and gap_digest(gap.text, loosely=True) != fresh:
                    self.conflicts.add(index)
                return gap
            is_intact = is_in_place and slot.is_kept and is_after_kept
            is_current = self._is_adopted or gap.record.written == fresh
            if is_unchanged and is_intact and is_current:
                return gap
            if is_unchanged and gap.is_own and not self._missing[gap]:
                return gap
        return None

    def _place_the_rest(
        self, slots: Sequence[Slot], parts: list[Parts], taken: Mapping[_Gap, int]
    ) -> None:
        """A person's lines whose neighbours have moved apart, or are gone."""
        places: dict[Held | None, int] = {s.held: at for at, s in enumerate(slots) if s.held}
        busy, last = set(taken.values()), 0
        for gap in self._before.values():
            first = places[gap.previous] + 1 if gap.previous in places else last
            last = taken.get(gap, max(first, places.get(gap.following, first)))
            last = len(slots) - 1 if not gap.following else last
            theirs = Parts.of(gap.text).middle
            if gap in taken or not gap.is_own or not theirs.strip():
                continue
            near = range(first, last + 1)
            if _bare(theirs) in "".join(_bare(parts[index].middle) for index in near):
                continue
            free = (index for index in near if index not in busy)
            ratios = {index: fuzz.ratio(theirs, parts[index].middle) for index in free}
            index = max(ratios, key=ratios.__getitem__, default=first)
            is_version = ratios.get(index, 0) >= _ALIKE
            if not is_version:
                index, theirs = first, theirs.rstrip() + parts[first].middle
            parts[index] = parts[index]._replace(middle=theirs)
            busy.add(index)
            has_neighbour = gap.previous in places or gap.following in places
            is_same = gap.record.gap == gap_digest(slots[index].source)
            if not self._is_adopted and (not has_neighbour or (is_version and not is_same)):
                self.conflicts.add(index)


def _with_ends(
    parts: Parts,
    slot: Slot,
    after: _Gap | None,
    before: _Gap | None,
    is_after_kept: bool,
    whole: _Gap | None,
) -> Parts:
    """A gap's ends go with their paragraphs: they are the translation's if those are kept."""
    fresh = Parts.of(slot.fresh)
    closer, opener = fresh.closer, fresh.opener
    if (
        after
        and is_after_kept
        and (after is whole or _stays(after, Parts.of(after.text).closer, closer))
    ):
        closer = Parts.of(after.text).closer
    elif after and after is whole:
        closer = _of_heading(closer) + parts.closer.removeprefix(_of_heading(parts.closer))
    # An opener's white space is indentation, which follows the source if that has changed it.
    is_reindented = before and before.record.gap != gap_digest(slot.source) and not before.is_own
    if before and (
        before is whole
        or (
            slot.is_kept
            and not is_reindented
            and _stays(before, Parts.of(before.text).opener, opener)
        )
    ):
        opener = Parts.of(before.text).opener
    if whole and "\n" not in whole.text:
        return parts._replace(closer=closer if after is whole else parts.closer)
    return Parts(closer, parts.middle, opener) if "\n" in parts.middle else parts


def _stays(gap: _Gap, theirs: str, fresh: str) -> bool:
    is_same = gap_digest(theirs, loosely=True) == gap_digest(fresh, loosely=True)
    return "\n" in gap.text and (gap.is_own or is_same)


def _of_heading(gap: str) -> str:
    found = _OF_HEADING.match(gap)
    return found[0] if found else ""


def _bare(text: str) -> str:
    return "".join(text.split())
