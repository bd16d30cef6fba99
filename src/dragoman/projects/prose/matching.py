"""Tells which paragraphs of a translation belong to which of the source."""

import bisect
import itertools
import re
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from operator import itemgetter

from msgspec.structs import replace
from rapidfuzz.distance import Indel

from dragoman.documents.prose.paragraphs import Paragraph, Prose
from dragoman.documents.subtitles.timeline import Timeline
from dragoman.projects import former
from dragoman.projects.prose import deletions
from dragoman.projects.records import Record

BLANK_LINE = re.compile(r"\n[ \t]*\r?\n")
_MAY_LACK = (
    "it stands for several paragraphs of the source, and seems to lack one; add that, or delete "
    "this to have them all translated"
)


@dataclass(eq=False)
class Held:
    """What the translated file has for one record."""

    record: Record
    paragraphs: list[Paragraph]
    is_edited: bool = False
    """Since the last sync."""
    timeline: Timeline | None = None
    """Its file's, if its paragraphs are the parts of one subtitle and share that one's time."""
    has_moved_cut: bool = False
    """Whether a person has changed the time at which one of those parts follows another."""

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


def spelt(held: Sequence[Held]) -> str:
    """Translations in a row, as a person edits them and as the state keeps them."""
    having = [each for each in held if each.paragraphs]
    if not (splice := having[0].paragraphs[0].splice):
        return ""
    text, timeline = splice.text[having[0].span[0] : having[-1].span[1]], held[0].timeline
    return timeline.for_typing(text) if timeline and len(held) == 1 else text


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
        yield range(i + 1, k), range(j + 1, m), [(k, m)] if k < ours else []


def traced(records: Sequence[Record], page: Prose) -> list[Held]:
    """Finds what was last seen of a translation, and so what a person has done to it since."""
    found = page.paragraphs
    flat = [(index, each) for index, record in enumerate(records) for each in record.translation]
    seen, digests = [each for _, each in flat], _as_recorded(records, found)
    pairs, moved = _without_moves(seen, digests, matched(seen, digests))
    places: dict[int, list[int]] = {}
    for at, place in pairs:
        places.setdefault(flat[at][0], []).append(place)
    held, first, start = [], 0, 0
    for index, own in places.items():
        if len(own) == len(records[index].translation) == own[-1] - own[0] + 1:
            held += _edited(records[first:index], found[start : own[0]], page, moved)
            held.append(_corrected(records[index], found[own[0] : own[-1] + 1]))
            first, start = index + 1, own[-1] + 1
    return held + _edited(records[first:], found[start:], page, moved)


def _as_recorded(records: Sequence[Record], found: Sequence[Paragraph]) -> list[str]:
    """Gives the paragraphs' digests. A former translation gets that of the one that it replaces."""
    there = Counter(paragraph.digest for paragraph in found)
    replaced: dict[str, deque[str]] = defaultdict(deque)
    for record in records:
        if len(record.translation) == 1 and not there[record.translation[0]]:
            for each in former.digests(record):
                replaced[each].append(record.translation[0])
    seen = {each for record in records for each in record.translation}
    digests = []
    for digest in (paragraph.digest for paragraph in found):
        waiting = None if digest in seen else replaced.get(former.digest_of([digest]))
        digests.append(waiting.popleft() if waiting else digest)
    return digests


def _without_moves(
    seen: list[str], found: list[str], pairs: list[tuple[int, int]]
) -> tuple[list[tuple[int, int]], set[str]]:
    """All from a moved paragraph's old place to its new one is one block, and so has no pairs.

    It also gives the digests of the paragraphs that a person has moved.
    """
    counts = Counter(seen) | Counter(found)
    missed = {each for each in seen if counts[each] == 1} - {seen[at] for at, _ in pairs}
    old = {each: at for at, each in enumerate(seen)}
    moves = [(old[each], at) for at, each in enumerate(found) if each in missed]
    crossed: set[int] = set()
    for before, now in moves:
        ends = (
            bisect.bisect(pairs, at, key=itemgetter(side)) for side, at in enumerate((before, now))
        )
        crossed.update(range(*sorted(ends)))
    return [p for at, p in enumerate(pairs) if at not in crossed], {found[at] for _, at in moves}


def _edited(
    records: Sequence[Record], found: list[Paragraph], page: Prose, moved: Set[str]
) -> list[Held]:
    """For a stretch that is not as it was."""
    sizes = [len(record.translation) for record in records]
    is_reordered = any(paragraph.digest in moved for paragraph in found)
    is_shorter = 0 < len(found) < sum(sizes) and not is_reordered
    if is_shorter and (held := _with_deletions(records, found, page)):
        return held
    if sum(sizes) != len(found) or is_reordered:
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
        if len(records) != len(found) or is_reordered:
            return _regrouped(records, found, page, is_shorter)
    ends = itertools.accumulate(sizes)
    return [_corrected(r, found[e - n : e]) for r, n, e in zip(records, sizes, ends, strict=True)]


def _with_deletions(records: Sequence[Record], found: list[Paragraph], page: Prose) -> list[Held]:
    """Traces a stretch in which some paragraphs were edited and the rest deleted, if it is one."""
    starts = [at for at, record in enumerate(records) if record.translation]
    heads = [records[at] for at in starts]
    if any(len(each.translation) > 1 or each.follows for each in heads):
        return []
    if not (owners := deletions.survivors(heads, found)):
        return []
    held, first = list[Held](), 0
    for owner, paragraph in zip(owners, found, strict=True):
        held += _edited(records[first : starts[owner]], [], page, set())
        held.append(_corrected(heads[owner], [paragraph]))
        first = starts[owner] + 1
    return held + _edited(records[first:], [], page, set())


def _regrouped(
    records: Sequence[Record], found: list[Paragraph], page: Prose, is_shorter: bool
) -> list[Held]:
    head, *rest = map(former.edited, records)
    if restored := _restored(records[0], found):
        return block_of([restored, *rest], found, page)
    having = [record for record in records if record.translation]
    if is_shorter and len(having) > len(found) and deletions.may_lack_one(having, found):
        head = replace(head, stale=True, review=_MAY_LACK)
    return [Held(h.record, h.paragraphs, True) for h in block_of([head, *rest], found, page)]


def _corrected(record: Record, found: list[Paragraph]) -> Held:
    if record.translation == tuple(paragraph.digest for paragraph in found):
        return Held(record, found)
    if restored := _restored(record, found):
        return Held(restored, found)
    return Held(former.edited(record), found, True)


def _restored(record: Record, found: Sequence[Paragraph]) -> Record | None:
    digests = tuple(paragraph.digest for paragraph in found)
    restored = former.restored(record, [former.digest_of(digests)])
    return restored and replace(restored, translation=digests, sketch=deletions.sketch(found))


def block_of(records: Sequence[Record], found: list[Paragraph], page: Prose) -> list[Held]:
    """Paragraphs that were added, joined or split stay together, as the first record's."""
    text = page.text[found[0].block.start : found[-1].block.end]
    # Plain text reads as another number of passages when it is only wrapped otherwise.
    is_split = len(found) > 1 and (not page.is_plain_text or bool(BLANK_LINE.search(text)))
    first = Held(replace(records[0], is_split=is_split, margins=(0, 0)), found)
    return [first, *(Held(replace(record, is_joined=True), []) for record in records[1:])]


def blocks(held: Iterable[Held]) -> list[list[Held]]:
    """Each record that has a source, with those that continue its block."""
    found: list[list[Held]] = []
    for each in held:
        if each.record.is_joined and found:
            found[-1].append(each)
        elif each.record.source and (each.paragraphs or each.record.is_joined):
            found.append([each])
    return found


def passages(held: Iterable[Held]) -> list[list[Held]]:
    """Groups the translations that share a sentence or a block."""
    found: list[list[Held]] = []
    for each in held:
        if not (found and (each.record.follows or each.record.is_joined)):
            found.append([])
        found[-1].append(each)
    return found
