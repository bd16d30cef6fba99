"""Tells which paragraphs belong together, in a translation that we have never seen."""

import itertools
import re
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from dragoman.documents.prose.paragraphs import Prose
from dragoman.projects.prose.matching import BLANK_LINE, Held, block_of, blocks, matched, stretches
from dragoman.projects.records import Record

_UNSURE = "its length is far from its source's, so it may be out of date"
_MAY_LACK = "it has fewer paragraphs than its source, and seems too short to hold them all"
_DENSE = re.compile("[\u3040-\u9fff\uac00-\ud7af]")  # One of these says as much as three letters.
_SHORTEST_MEASURED, _MOST_LACKING = 60, 200  # Characters.
_FEWEST_MEASURED, _WIDEST_RATIO = 3, 2.2

Stretch = tuple[range, range]
"""Paragraphs of the source, and of the translation."""
Shapes = tuple[list[str], list[str]]
Lengths = tuple[list[int], list[int]]


def adopted(records: Sequence[Record], source: Prose, page: Prose) -> list[Held]:
    """For a translation that we have never seen. `records` has one for each source paragraph."""
    cut = _by_blank_lines if source.is_plain_text else _by_structure
    shapes, held = (source.shapes(), page.shapes()), []
    lengths = [len(p.text) for p in source.paragraphs], [len(p.text) for p in page.paragraphs]
    found = list(_in_pairs(cut(source, page), shapes))
    usual = _usual_ratio(found, lengths)
    for ours, theirs in _with_absorbed(found, shapes, lengths, usual):
        own, paragraphs = (
            records[ours.start : ours.stop],
            page.paragraphs[theirs.start : theirs.stop],
        )
        if own and paragraphs:
            held += block_of(own, paragraphs, page)
        else:
            held += [Held(record, []) for record in own]
            held += [Held(Record(""), [paragraph]) for paragraph in paragraphs]
    if usual:
        _check_lengths(held, usual)
    _check_joins(held, usual)
    return held


def _in_pairs(found: Iterable[Stretch], shapes: Shapes) -> Iterator[Stretch]:
    """Where both sides have the same kinds of paragraph in the same order, each has its own."""
    for ours, theirs in found:
        if shapes[0][ours.start : ours.stop] == shapes[1][theirs.start : theirs.stop]:
            yield from (
                (range(i, i + 1), range(j, j + 1)) for i, j in zip(ours, theirs, strict=True)
            )
        else:
            yield ours, theirs


def _usual_ratio(found: Iterable[Stretch], lengths: Lengths) -> float | None:
    """How much longer the page's translations are than their sources, if it has enough to tell."""
    pairs = [(lengths[0][i[0]], lengths[1][j[0]]) for i, j in found if len(i) == len(j) == 1]
    ratios = [theirs / ours for ours, theirs in pairs if theirs and ours >= _SHORTEST_MEASURED]
    return statistics.median(ratios) if len(ratios) >= _FEWEST_MEASURED else None


def _with_absorbed(
    found: list[Stretch], shapes: Shapes, lengths: Lengths, usual: float | None
) -> list[Stretch]:
    """What only one side has may be part of its neighbour, which a translator has joined or split.

    The lengths tell. Where the page is too short for that, paragraphs of one kind stay together.
    """

    def length(stretch: Stretch, side: int) -> float:
        return sum(lengths[side][at] for at in stretch[side]) / ((usual or 1) if side else 1)

    def holds(neighbour: Stretch, lone: Stretch) -> bool:
        side = 0 if lone[0] else 1
        if not usual:
            return {shapes[side][at] for at in lone[side]} <= {
                shapes[side][at] for at in neighbour[side]
            }
        surplus = length(neighbour, 1 - side) - length(neighbour, side)
        return surplus > max(length(lone, side) / 2, length(neighbour, side) / 4)

    for at, lone in enumerate(found):
        for other in (at - 1, at + 1) if bool(lone[0]) != bool(lone[1]) else ():
            if 0 <= other < len(found) and all(found[other]) and holds(found[other], lone):
                first, last = found[min(at, other)], found[max(at, other)]
                both = range(first[0].start, last[0].stop), range(first[1].start, last[1].stop)
                found[min(at, other)], found[max(at, other)] = (range(0), range(0)), both
                break
    return found


def _by_structure(source: Prose, page: Prose) -> Iterator[Stretch]:
    """Stretches that belong together. They are cut wherever both pages have the same landmark."""
    shapes = source.shapes(), page.shapes()
    # A name in a heading, or a line of a reference, is often the same in both languages.
    texts = [[each.text.casefold() for each in side.paragraphs] for side in (source, page)]
    same = set(texts[0]) & set(texts[1])
    marks = [
        [text if text in same else mark for text, mark in zip(own, side.landmarks(), strict=True)]
        for own, side in zip(texts, (source, page), strict=True)
    ]
    waiting = [(range(len(shapes[0])), range(len(shapes[1])))]
    while waiting:
        i, j = waiting.pop()
        ours, theirs = shapes[0][i.start : i.stop], shapes[1][j.start : j.stop]
        pairs = _sure(marks[0][i.start : i.stop], marks[1][j.start : j.stop], 1)
        is_alike = len(i) == len(j) == 1 or (ours == theirs and all(x == y for x, y in pairs))
        if is_alike or not (pairs := pairs or _sure(ours, theirs, len(ours))):
            yield i, j
            continue
        cut = []
        for a, b, end in stretches(pairs, len(i), len(j)):
            cut.append((i[a.start : a.stop], j[b.start : b.stop]))
            cut += [(i[x : x + 1], j[y : y + 1]) for x, y in end]
        waiting += reversed(cut)


def _sure(ours: list[str], theirs: list[str], most: int) -> list[tuple[int, int]]:
    """The places of what both have equally often, as far as that is in the same order."""
    counts, others = Counter(ours), Counter(theirs)
    shared = {item for item, count in counts.items() if item and count == others[item] <= most}
    a, b = ([at for at, item in enumerate(each) if item in shared] for each in (ours, theirs))
    pairs = [(a[x], b[y]) for x, y in matched([ours[x] for x in a], [theirs[y] for y in b])]
    found = Counter(ours[x] for x, _ in pairs)
    return [(x, y) for x, y in pairs if found[ours[x]] == counts[ours[x]]]


def _by_blank_lines(source: Prose, page: Prose) -> Iterator[Stretch]:
    ours, theirs = _groups(source), _groups(page)
    if len(ours) != len(theirs):
        return _by_structure(source, page)
    pairs = zip(ours, theirs, strict=True)
    return ((range(a[0], a[-1] + 1), range(b[0], b[-1] + 1)) for a, b in pairs)


def _groups(page: Prose) -> list[list[int]]:
    groups: list[list[int]] = []
    for index, gap in enumerate(page.gaps()[:-1]):
        if not groups or BLANK_LINE.search(gap):
            groups.append([])
        groups[-1].append(index)
    return groups


def _check_lengths(held: Sequence[Held], usual: float) -> None:
    """A block may lack text that its source has gained, and equal counts may hide a shift."""
    for block, following in itertools.pairwise([*blocks(held), []]):
        if any(each.record.follows for each in (*block, *following[:1])):
            continue
        ours = sum(len(text) for each in block for text in each.record.text)
        expected = sum(len(paragraph.text) for paragraph in block[0].paragraphs) / usual
        is_short = ours > _WIDEST_RATIO * expected and ours >= _SHORTEST_MEASURED
        lacks_much = len(block) > 1 and ours - expected > max(_MOST_LACKING, ours / 4)
        # A translator may add to a block.
        is_long = (
            expected > max(_WIDEST_RATIO * ours, _MOST_LACKING) and not block[0].record.is_split
        )
        if is_short or lacks_much or is_long:
            block[0].record = replace(block[0].record, review=_UNSURE, stale=True)


def _check_joins(held: Sequence[Held], usual: float | None) -> None:
    """A paragraph that was never translated looks like one that was joined to its neighbour."""

    def length(text: str) -> int:
        return len(text) + (0 if usual else 2 * len(_DENSE.findall(text)))

    for block in blocks(held):
        head = block[0]
        if head.record.review or not 0 < len(head.paragraphs) < len(block):
            continue
        if any(each.record.follows for each in block):  # These are the lines of one passage.
            continue
        ours = [sum(map(length, each.record.text)) for each in block]
        theirs = sum(length(paragraph.text) for paragraph in head.paragraphs) / (usual or 1)
        if sum(ours) - theirs > 0.6 * min(ours):
            head.record = replace(head.record, review=_MAY_LACK, stale=True)
