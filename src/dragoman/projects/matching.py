"""Tells which paragraphs of a translation belong to which of the source."""

import itertools
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace
from rapidfuzz.distance import Indel

from dragoman.documents.core.document import Malformed
from dragoman.documents.prose.paragraphs import Paragraph, Prose
from dragoman.projects.state import Record

_UNSURE = "it was adopted by its place, but its length is far from its source's"
_BLANK_LINE = re.compile(r"\n[ \t]*\r?\n")
_SHORTEST_MEASURED, _WIDEST_RATIO = 60, 2.2


@dataclass(eq=False)
class Held:
    """What the translated file has for one record."""

    record: Record
    paragraphs: list[Paragraph]
    is_edited: bool = False
    """Since the last sync."""

    @property
    def span(self) -> tuple[int, int]:
        before, after = self.record.margins
        return self.paragraphs[0].block.start - before, self.paragraphs[-1].block.end + after

    @property
    def place(self) -> str:
        first = self.paragraphs[0] if self.paragraphs else None
        if first and first.block.segments:
            return first.block.segments[0].place
        return f"line {first.splice.line(first.block.start)}" if first and first.splice else ""


def matched(ours: Sequence[Hashable], theirs: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The indices of equal items, in order. Repeated ones are paired by place if they can be."""
    numbers: dict[Hashable, int] = {}
    a, b = ([numbers.setdefault(item, len(numbers)) for item in each] for each in (ours, theirs))
    counts = Counter(a) | Counter(b)
    pairs = []
    for i, j, end in stretches([p for p in _common(a, b) if counts[a[p[0]]] == 1], len(a), len(b)):
        if len(i) == len(j):
            pairs += [(x, y) for x, y in zip(i, j, strict=True) if a[x] == b[y]]
        else:
            pairs += [(i[x], j[y]) for x, y in _common(a[i.start : i.stop], b[j.start : j.stop])]
        pairs += end
    return pairs


def _common(a: list[int], b: list[int]) -> list[tuple[int, int]]:
    blocks = Indel.opcodes(a, b).as_matching_blocks()
    return [(block.a + n, block.b + n) for block in blocks for n in range(block.size)]


def stretches(
    pairs: Sequence[tuple[int, int]], ours: int, theirs: int
) -> Iterator[tuple[range, range, list[tuple[int, int]]]]:
    """What lies before each pair, with that pair; and what lies after the last."""
    for (i, j), (k, m) in itertools.pairwise([(-1, -1), *pairs, (ours, theirs)]):
        yield range(i + 1, k), range(j + 1, m), [(k, m)] * (k < ours)


def traced(records: Sequence[Record], page: Prose) -> list[Held]:
    """Finds what was last seen of a translation, and so what a person has done to it since."""
    found = page.paragraphs
    flat = [(index, each) for index, record in enumerate(records) for each in record.translation]
    pairs = matched([each for _, each in flat], [paragraph.digest for paragraph in found])
    _check_order([each for _, each in flat], found, pairs)
    places: dict[int, list[int]] = {}
    for at, place in pairs:
        places.setdefault(flat[at][0], []).append(place)
    held, first, start = [], 0, 0
    for index, own in places.items():
        if len(own) == len(records[index].translation) == own[-1] - own[0] + 1:
            held += _edited(records[first:index], found[start : own[0]], page)
            held.append(Held(records[index], found[own[0] : own[-1] + 1]))
            first, start = index + 1, own[-1] + 1
    return held + _edited(records[first:], found[start:], page)


def _check_order(seen: list[str], found: list[Paragraph], pairs: list[tuple[int, int]]) -> None:
    counts = Counter(seen) | Counter(paragraph.digest for paragraph in found)
    missed = {each for each in seen if counts[each] == 1} - {seen[at] for at, _ in pairs}
    if moved := next((paragraph for paragraph in found if paragraph.digest in missed), None):
        raise Malformed(
            None,
            f"{Held(Record(), [moved]).place}: this paragraph was moved; put it back, as a "
            "translation follows the order of its source",
        )


def _edited(records: Sequence[Record], found: list[Paragraph], page: Prose) -> list[Held]:
    """For a stretch in which no paragraph is as it was."""
    sizes = [len(record.translation) for record in records]
    if sum(sizes) != len(found):
        records = [record for record in records if record.source]
        sizes = [1] * len(records)
        if not records:
            return [Held(Record(""), [paragraph], True) for paragraph in found]
        if not found:
            # What was joined to a paragraph that is deleted has gone with it.
            joined = list(itertools.takewhile(lambda record: record.is_joined, records))
            gone = (replace(r, is_split=False, is_joined=False) for r in records[len(joined) :])
            return [Held(record, []) for record in (*joined, *gone)]
        records = [replace(record, is_split=False, is_joined=False) for record in records]
        if len(records) != len(found):
            return [
                _corrected(held.record, held.paragraphs) for held in _tied(records, found, page)
            ]
    ends = itertools.accumulate(sizes)
    return [_corrected(r, found[e - n : e]) for r, n, e in zip(records, sizes, ends, strict=True)]


def _corrected(record: Record, found: list[Paragraph]) -> Held:
    if record.translation == tuple(paragraph.digest for paragraph in found):
        return Held(record, found)
    return Held(replace(record, machine=False, review=""), found, True)


def _tied(records: Sequence[Record], found: list[Paragraph], page: Prose) -> list[Held]:
    """Paragraphs that were joined or split stay together, as the first record's."""
    text = page.text[found[0].block.start : found[-1].block.end]
    # Plain text reads as another number of passages when it is only wrapped otherwise.
    is_split = len(found) > 1 and (not page.is_plain_text or bool(_BLANK_LINE.search(text)))
    first = Held(replace(records[0], is_split=is_split, margins=(0, 0)), found)
    return [first, *(Held(replace(record, is_joined=True), []) for record in records[1:])]


def adopted(records: Sequence[Record], source: Prose, page: Prose) -> list[Held]:
    """For a translation that we have never seen. `records` has one for each source paragraph."""
    if source.is_plain_text:
        held = _by_blank_lines(records, source, page)
    else:
        held = []
        for ours, theirs in _by_structure(source, page):
            found = page.paragraphs[theirs.start : theirs.stop]
            if len(ours) == len(found):
                held += [Held(records[i], [p]) for i, p in zip(ours, found, strict=True)]
            elif ours and found:
                raise _unclear(found[0], len(found), len(ours))
            else:
                held += [Held(records[index], []) for index in ours]
                held += [Held(Record(""), [paragraph]) for paragraph in found]
    _check_lengths(held)
    return held


def _unclear(first: Paragraph, found: int, expected: int) -> Malformed:
    return Malformed(
        None,
        f"{Held(Record(), [first]).place}: it has {found} paragraphs from here on where the "
        f"source has {expected}, and nothing tells which belong together; add or remove some to "
        "match, or delete the file to have it translated anew",
    )


def _by_structure(source: Prose, page: Prose) -> Iterator[tuple[range, range]]:
    """Stretches that belong together. They are cut wherever both pages have the same landmark."""
    shapes = source.shapes(), page.shapes()
    marks = source.landmarks(), page.landmarks()
    waiting = [(range(len(shapes[0])), range(len(shapes[1])))]
    while waiting:
        i, j = waiting.pop()
        ours, theirs = shapes[0][i.start : i.stop], shapes[1][j.start : j.stop]
        pairs = _sure(marks[0][i.start : i.stop], marks[1][j.start : j.stop], 1)
        is_alike = ours == theirs and all(x == y for x, y in pairs)
        if is_alike or not (pairs := pairs or _sure(ours, theirs, len(ours))):
            yield i, j
            continue
        cut = []
        for a, b, end in stretches(pairs, len(i), len(j)):
            cut.append((i[a.start : a.stop], j[b.start : b.stop]))
            cut += [(i[x : x + 1], j[y : y + 1]) for x, y in end]
        waiting += reversed(cut)


def _sure(ours: list[str], theirs: list[str], most: int) -> list[tuple[int, int]]:
    """The places of what both have equally often, if all of that is in the same order."""
    counts, others = Counter(ours), Counter(theirs)
    shared = {item for item, count in counts.items() if item and count == others[item] <= most}
    a, b = ([at for at, item in enumerate(each) if item in shared] for each in (ours, theirs))
    pairs = list(zip(a, b, strict=True))
    return pairs if all(ours[x] == theirs[y] for x, y in pairs) else []


def _by_blank_lines(records: Sequence[Record], source: Prose, page: Prose) -> list[Held]:
    ours, theirs = _groups(source), _groups(page)
    if len(ours) != len(theirs):
        raise _unclear(page.paragraphs[0], len(theirs), len(ours))
    held = []
    for indices, places in zip(ours, theirs, strict=True):
        own, found = [records[i] for i in indices], [page.paragraphs[j] for j in places]
        if len(own) == len(found):
            held += [Held(record, [each]) for record, each in zip(own, found, strict=True)]
        else:
            held += _tied(own, found, page)
    return held


def _groups(page: Prose) -> list[list[int]]:
    groups: list[list[int]] = []
    for index, gap in enumerate(page.gaps()[:-1]):
        if not groups or _BLANK_LINE.search(gap):
            groups.append([])
        groups[-1].append(index)
    return groups


def _check_lengths(held: Sequence[Held]) -> None:
    """Equal counts may hide that one paragraph was added to the source, and another removed."""
    lengths = {
        each: (len(" ".join(each.record.text)), sum(len(p.text) for p in each.paragraphs))
        for each, following in itertools.zip_longest(held, held[1:])
        if each.record.text and each.paragraphs and not each.record.follows
        if not (following and (following.record.is_joined or following.record.follows))
    }
    total, translated = (sum(pair[side] for pair in lengths.values()) for side in (0, 1))
    for each, (ours, theirs) in lengths.items():
        shorter, longer = sorted((ours, theirs * total / max(translated, 1)))
        if longer >= _SHORTEST_MEASURED and longer > _WIDEST_RATIO * shorter:
            each.record = replace(each.record, review=_UNSURE)
