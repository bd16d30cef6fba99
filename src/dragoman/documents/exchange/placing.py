"""Puts tags where a translator has them, as far as every format's writer allows.

A format's writer counts on what the pipeline gives it: each tag is there once, inside the tag that
holds it in the source, and anchors keep their order, since they may pair up among themselves.
"""

import bisect
from collections.abc import Container, Mapping, Sequence

from dragoman.text.marked import Marked, Tag
from dragoman.text.sentences import Span


def placed(
    source: Marked, asked: Mapping[int, Span], anchors: Container[int], whole: Span
) -> tuple[Tag, ...]:
    """`asked` has the translator's span for each tag's index. Some may be missing, or overlap."""
    tags, wanted, children = source.tags, dict(asked), dict[int, list[int]]()
    for index, tag in enumerate(tags):
        children.setdefault(tag.parent, []).append(index)
    for index in reversed(range(len(tags))):  # A lost tag goes around the tags that it holds.
        inner = [wanted[child] for child in children.get(index, ()) if child in wanted]
        if inner and index not in wanted:
            wanted[index] = Span(min(s.start for s in inner), max(s.end for s in inner))
    spans = {-1: whole}
    for parent in sorted(children):
        room, siblings = spans[parent], children[parent]
        outer = Span(*tags[parent][:2]) if parent >= 0 else Span(0, len(source.text))
        own = {i: _within(wanted[i], room) for i in siblings if i in wanted}
        inner_text, last = source.text[outer.start : outer.end], room.start
        first_word = outer.end - len(inner_text.lstrip())
        last_word = outer.start + len(inner_text.rstrip())
        for index in siblings:
            start, end, _ = tags[index]
            is_first, is_last = start <= first_word, end >= last_word
            if index not in own and is_first and is_last and index not in anchors:
                own[index] = room
            elif index not in own:
                at = room.end if is_last and not is_first else room.start if is_first else last
                own[index] = Span(at, at)
            last = own[index].end
        spans |= _apart(own, [index for index in siblings if index in anchors])
    return tuple(Tag(*spans[index], tag.parent) for index, tag in enumerate(tags))


def _within(span: Span, room: Span) -> Span:
    return Span(*(min(max(at, room.start), room.end) for at in span))


def _apart(spans: Mapping[int, Span], anchors: Sequence[int]) -> dict[int, Span]:
    """Removes overlaps: where two spans overlap, the first ends where the second begins."""
    wide: list[tuple[Span, int]] = []
    for (start, end), index in sorted((span, i) for i, span in spans.items() if span[0] < span[1]):
        if wide and start < (last := wide[-1][0]).end:
            if start > last.start:
                wide[-1] = Span(last.start, start), wide[-1][1]
            else:
                start = last.end
        if start < end:
            wide.append((Span(start, end), index))
    result = {index: span for span, index in wide}

    def outside(at: int) -> int:
        before = bisect.bisect_left(wide, at, key=lambda each: each[0].start)
        return max(at, wide[before - 1][0].end) if before else at

    points = {index: outside(span.start) for index, span in spans.items() if index not in result}
    points |= zip(anchors, sorted(points[index] for index in anchors), strict=True)
    return result | {index: Span(at, at) for index, at in points.items()}
