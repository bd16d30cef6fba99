"""Merges what stands between the paragraphs of a page: markup, code, times and people's notes.

A gap follows the source, with the changes that a person has made to it in the translation. If both
have changed the same lines, the translation's gap stays, and a person is asked to look. If its
paragraphs are gone, the state keeps it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from dragoman.documents.prose.paragraphs import Prose, gap_digest
from dragoman.projects.prose import lines
from dragoman.projects.prose.lines import Change, Lines, Parts, digests_of, line_digest, of_heading
from dragoman.projects.prose.matching import Held
from dragoman.projects.records import Earlier, Record


@dataclass(eq=False)
class _Gap:
    """Of the translation as it is."""

    text: str
    record: Record
    """That of the paragraph after it."""
    previous: Held | None
    following: Held | None
    missing: list[Held]
    """The source's paragraphs that belong inside it, and that the translation lacks."""
    is_own: bool
    old: list[str] | None
    """The digests of its parts as we would have written them, if those are known."""
    source: str
    """The digest of the source's gap that it is a version of."""

    def changes(self) -> list[Change]:
        return list(lines.changes((self.old or [])[1:-1], Parts.of(self.text).lines))


class Slot(NamedTuple):
    """A gap of the new source, with the paragraph after it. The last has no paragraph."""

    key: str
    source: str
    fresh: str
    """As we would write it."""
    held: Held | None
    """The paragraph's old translation."""
    is_kept: bool


class _NewGap:
    def __init__(self, source: str, parts: Parts, is_free: bool) -> None:
        self.source = source
        """The digest of the source's gap."""
        self.closer, self.middle, self.opener = parts.closer, Lines(parts), parts.opener
        self.is_free = is_free
        """Whether it is still as we would write it."""

    def __str__(self) -> str:
        return f"{self.closer}{self.middle}{self.opener}"


class Gaps:
    def __init__(
        self,
        page: Prose,
        held: Sequence[Held],
        last: Record,
        sources: Sequence[str],
        is_adopted: bool,
    ) -> None:
        """`last` is the record of the gap at the page's end. `sources` are the source's gaps."""
        self._is_adopted = is_adopted
        self._sources = {gap_digest(gap): gap for gap in sources}
        self._before: dict[Held | None, _Gap] = {}
        self._after: dict[Held | None, _Gap] = {}
        previous, at, missing = None, 0, list[Held]()
        for each in [*(each for each in held if each.record.source), None]:
            if each and not each.paragraphs:
                missing += [] if each.record.is_joined else [each]
                continue
            start, end = each.span if each else (len(page.text), 0)
            record, text = each.record if each else last, page.text[at:start]
            if page.timeline:
                parts = page.text[start:end] if each and each.timeline else ""
                text = page.timeline.whole(text, parts)
            records = [*(other.record for other in missing), record]
            ours = {other.written: other.gap for other in records}.get(gap_digest(text, True))
            old, source = (digests_of(text), ours) if ours else self._old(records, text)
            gap = _Gap(text, record, previous, each, missing, not ours, old, source)
            self._before[each] = self._after[previous] = gap
            previous, at, missing = each, end, []
        self.conflicts: set[int] = set()
        """The slots that a person should look at."""
        self.earlier: list[Earlier] = []
        """People's gaps that are not in the new page, or not all of them."""

    def _digests(self, record: Record) -> list[str] | None:
        if record.lines:
            return lines.unpacked(record.lines)
        return digests_of(self._sources[record.gap]) if record.gap in self._sources else None

    def _old(self, records: Sequence[Record], text: str) -> tuple[list[str] | None, str]:
        """Where paragraphs are missing, the gap stands for one of the source's, or for them all."""
        found = {record.gap: digests for record in records if (digests := self._digests(record))}
        if any(record.gap not in found for record in records):
            return None, records[-1].gap
        theirs = digests_of(text)[1:-1]
        source = max(
            found, key=lambda g: (LCSseq.similarity(found[g][1:-1], theirs), -len(found[g]))
        )
        every = [digest for record in records for digest in found[record.gap][1:-1]]
        middle = theirs if records[1:] and theirs in ([], every) else found[source][1:-1]
        source = source if middle == found[source][1:-1] else ""
        return [found[records[0].gap][0], *middle, found[records[-1].gap][-1]], source

    def left_out(self) -> Iterator[tuple[Held | None, list[Held]]]:
        """Paragraphs that the translation lacks, where nothing tells how they would fit between
        the lines that it has. Each run comes with the paragraph before it."""
        for gap in (gap for gap in self._before.values() if gap.missing and gap.is_own):
            own = [
                line_digest(each)
                for change in gap.changes()
                for each in change.lines
                if each.strip()
            ]
            records = [*(each.record for each in gap.missing), gap.record]
            others = [(self._digests(r) or [])[1:-1] for r in records if r.gap != gap.source]
            has_several = any(2 * LCSseq.similarity(own, each) > len(each) for each in others)
            if has_several or not (gap.old and Parts.of(gap.text).middle):
                yield gap.previous, gap.missing

    def merged(
        self, slots: Sequence[Slot], earlier: Mapping[tuple[str, str], Earlier]
    ) -> list[str]:
        """`earlier` has people's gaps from the state, by their keys and sources."""
        new, taken = list[_NewGap](), set[_Gap]()
        for index, slot in enumerate(slots):
            previous = slots[index - 1] if index else None
            before = self._before.get(slot.held) if slot.held or index + 1 == len(slots) else None
            after = self._after.get(previous and previous.held)
            after = None if previous and not previous.held else after
            is_after_kept = not previous or previous.is_kept
            ends, source = _with_ends(slot, after, before, is_after_kept), gap_digest(slot.source)
            text = None
            if before and before is after:
                taken.add(before)
                text = self._in_place(index, slot, before, ends, is_after_kept)
            elif back := earlier.get((slot.key, f"gap {source}")):
                text = back.raw.replace("\n", "\r\n") if "\r" in slot.fresh else back.raw
            new.append(_NewGap(source, ends if text is None else Parts.of(text), text is None))
        places: dict[Held | None, int] = {s.held: at for at, s in enumerate(slots) if s.held}
        for gap in (gap for gap in self._before.values() if gap not in taken):
            first = places[gap.previous] + 1 if gap.previous in places else None
            last = places.get(gap.following) if gap.following else len(slots) - 1
            self._spread(gap, first if gap.previous else 0, last, new)
        return list(map(str, new))

    def _in_place(self, index: int, slot: Slot, gap: _Gap, ends: Parts, is_after_kept: bool) -> str:
        """For a gap whose two paragraphs are still next to each other."""
        theirs, fresh = Parts.of(gap.text), gap_digest(slot.fresh, loosely=True)
        is_unchanged = gap.record.gap == gap_digest(slot.source)
        is_current = self._is_adopted or gap.record.written == fresh
        # A heading that is translated anew needs other anchors, or another underline.
        heading = of_heading(theirs.closer if is_after_kept else slot.fresh)
        text = heading + gap.text.removeprefix(of_heading(gap.text))
        if is_unchanged and (gap.is_own or is_current):
            return text
        if gap.is_own and gap_digest(text, loosely=True) == fresh:
            return text
        if not gap.is_own:
            return "".join(ends)
        middle = Lines(ends)
        if _has_ends(gap, ends) and gap.old and all(map(middle.apply, gap.changes())):
            return f"{ends.closer}{middle}{ends.opener}"
        self.conflicts.add(index)
        return text

    def _spread(self, gap: _Gap, first: int | None, last: int | None, new: list[_NewGap]) -> None:
        """For a gap whose paragraphs have moved apart or are gone. `first` is the slot after the
        paragraph before it, and `last` the slot before the other."""
        is_opened = first is not None and last is not None and first <= last
        places = range(first or 0, (last or 0) + 1) if is_opened else (first, last)
        near, theirs = [new[at] for at in places if at is not None], Parts.of(gap.text)
        free = [each for each in near if each.is_free]
        twin = next((each for each in free if each.source == gap.source), None)
        lost = []
        if twin and theirs.middle and (gap.is_own or self._is_adopted):
            twin.middle, twin.is_free = Lines(theirs), False
        elif gap.is_own:
            for change in gap.changes():
                is_there = any(
                    "".join(change.lines) in str(each) for each in near if not each.is_free
                )
                if not (is_there or (gap.old and any(each.middle.apply(change) for each in free))):
                    lost.append(change)
        has_closer = first is not None and new[first].closer == theirs.closer
        has_opener = last is not None and new[last].opener == theirs.opener
        loses_own = gap.is_own and (lost or not (has_closer and has_opener))
        if loses_own or (of_heading(theirs.closer) and not has_closer):
            raw = gap.text.replace("\r\n", "\n")
            self.earlier.append(Earlier(gap.record.key or "", f"gap {gap.record.gap}", raw=raw))
        if is_opened and last is not None and lost:
            self.conflicts.add(last)


def _with_ends(slot: Slot, after: _Gap | None, before: _Gap | None, is_after_kept: bool) -> Parts:
    """The fresh gap, with the translation's ends where they belong to the same markup."""
    closer, middle, opener = Parts.of(slot.fresh)
    if after and after.old and after.old[0] == line_digest(closer):
        theirs = Parts.of(after.text).closer
        if bool(Parts.of(after.text).middle) == bool(middle):
            closer = (
                theirs
                if is_after_kept
                else of_heading(closer) + theirs.removeprefix(of_heading(theirs))
            )
    if middle and before and before.old and before.old[-1] == line_digest(opener):
        # An opener's white space is indentation, which follows the source if that has changed it.
        is_same = before.is_own or before.record.gap == gap_digest(slot.source)
        opener = Parts.of(before.text).opener if is_same and "\n" in before.text else opener
    elif middle and before and slot.is_kept and before.record.key != slot.key:
        opener = Parts.of(before.text).opener  # It begins a block whose first source has changed.
    return Parts(closer, middle, opener)


def _has_ends(gap: _Gap, ends: Parts) -> bool:
    """Whether the new ends hold what a person has made of the old ones."""
    theirs, old = digests_of(gap.text), gap.old or ["", ""]
    pairs = ((0, ends.closer), (-1, ends.opener))
    return all(theirs[at] in (old[at], line_digest(new)) for at, new in pairs)
