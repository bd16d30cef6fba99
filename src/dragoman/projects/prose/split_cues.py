"""Keeps track of subtitles whose translation takes several cues.

Such cues are one paragraph's translation. Their times are compared and merged as the one time that
they share, and their numbers are not compared at all. Both are worked out when the file is written.
"""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from dragoman.documents.core.splice import Block
from dragoman.documents.prose.paragraphs import Paragraph, Prose, gap_digest
from dragoman.projects.prose import lines
from dragoman.projects.prose.matching import Held, blocks
from dragoman.projects.prose.planning import Item
from dragoman.projects.records import Record

_LONGEST_HEADER = 1000


def recognise(page: Prose, held: Sequence[Held]) -> None:
    """Notes which translations are one cue in several parts."""
    if not page.timeline:
        return
    for head, *joined in blocks(held):
        if head.paragraphs and not joined and _is_split(page, head):
            head.timeline = page.timeline
            head.has_moved_cut = page.timeline.has_moved_cut(*_as_written(page, head))


def _is_split(page: Prose, held: Held) -> bool:
    return bool(page.timeline and page.timeline.is_split(*_as_written(page, held)))


def _as_written(page: Prose, held: Held) -> tuple[str, str]:
    """What stands before the translation, and its text."""
    start, end = held.span
    return page.text[max(0, start - _LONGEST_HEADER) : start], page.text[start:end]


def laid_out(
    pieces: Sequence[str], items: Sequence[Item], source: Prose, old: Prose | None
) -> list[str]:
    """Gives the cues their times and numbers. `pieces` are the new gaps and texts in turn."""
    pieces = list(pieces)
    if not (timeline := source.timeline):
        return pieces
    shown = (item for item in items if not item.is_joined)
    for at, item in zip(range(0, len(pieces), 2), shown, strict=False):
        gap, text = pieces[at : at + 2]
        before = None
        if old and item.held and item.held.timeline and not item.guide:
            before = _as_written(old, item.held)
        if item.text is not None:
            text = timeline.from_typing(text, before[1] if before else "")
        if before and timeline.header.search(text):
            gap, text = timeline.moved(gap, text, *before)
        pieces[at : at + 2] = timeline.split(gap, text)
    return timeline.in_order(pieces, *([old.text] if old else []), source.text)


def adopted(adopt: Callable[[Prose], list[Held]], source: Prose, page: Prose) -> list[Held]:
    """Pairs a translation that has no records, in which split cues are known by their times."""
    if not (source.timeline and page.timeline):
        return adopt(page)
    joined, parts = _joined(page, _by_time(source, page))
    return [
        Held(each.record, [part for whole in each.paragraphs for part in parts[whole]])
        for each in adopt(joined)
    ]


def _by_time(source: Prose, page: Prose) -> Iterator[int]:
    """How many of the page's cues in a row fill the time of one of the source's, or else 1."""
    assert source.timeline and page.timeline
    wanted = set(map(source.timeline.times, source.gaps()[:-1]))
    latest = dict(sorted(filter(None, wanted)))
    gaps, found, first = page.raw_gaps(), page.paragraphs, 0
    times = [page.timeline.times(gap) or (0.0, 0.0) for gap in gaps]
    while first < len(found):
        appears, last = times[first][0], first
        while (
            (appears, times[last][1]) not in wanted
            and times[last][1] < latest.get(appears, 0)
            and last + 1 < len(found)
            and page.timeline.is_split(gaps[last], gaps[last + 1])
        ):
            last += 1
        size = last - first + 1 if (appears, times[last][1]) in wanted else 1
        yield size
        first += size


def _joined(page: Prose, sizes: Iterable[int]) -> tuple[Prose, Mapping[Paragraph, list[Paragraph]]]:
    """The page with one paragraph for each run of these sizes, and the runs by their paragraphs."""
    joined, parts, at = copy.copy(page), {}, 0
    for size in sizes:
        run = page.paragraphs[at : (at := at + size)]
        segments = [segment for each in run for segment in each.block.segments]
        block = Block(run[0].block.start, run[-1].block.end, segments, run[0].block.follows)
        parts[Paragraph(block, page.splice)] = run
    joined.paragraphs = list(parts)
    return joined, parts


def recorded_gaps(page: Prose, records: Sequence[Record]) -> list[str]:
    """The page's gaps as its records have them, if it has just the paragraphs that they list.

    A person's change to the time of a cut is in no gap. A page with such a change gives none.
    """
    if not (timeline := page.timeline):
        return page.gaps()
    joined, _ = _joined(page, filter(None, (len(record.translation) for record in records)))
    gaps = joined.gaps()
    for gap, paragraph in zip(gaps, joined.paragraphs, strict=False):
        if _is_split(page, Held(Record(), [paragraph])):
            ours = timeline.split(gap, timeline.from_typing(timeline.for_typing(paragraph.raw)))
            if timeline.whole(ours[1]) != timeline.whole(paragraph.raw):
                return []
    return gaps


def without_numbers(records: Sequence[Record], source: Prose, page: Prose) -> list[Record]:
    """Brings up to date the records of an earlier release, whose gaps had the cues' numbers."""
    if not page.timeline:
        return list(records)
    by_source, by_page = (
        {
            gap_digest(raw, loosely): gap
            for raw, gap in zip(side.raw_gaps(), side.gaps(), strict=True)
            if raw != gap
        }
        for side, loosely in ((source, False), (page, True))
    )

    def updated(record: Record) -> Record:
        if not (gap := by_source.get(record.gap) or by_page.get(record.written)):
            return record
        written = gap_digest(gap, loosely=True)
        return replace(record, gap=gap_digest(gap), written=written, lines=lines.packed(gap))

    return list(map(updated, records))
