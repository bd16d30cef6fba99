"""Brings a document of prose up to date, paragraph by paragraph.

The state's records stand for the old source. They are aligned with the translation, which shows
what people did, and with the new source, which shows what is due.
"""

import bisect
import itertools
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace
from rapidfuzz import fuzz, process

from dragoman.documents.conventions import conformed
from dragoman.documents.core.document import Malformed, Segment, has_words
from dragoman.documents.core.splice import Block, Splice
from dragoman.documents.prose.paragraphs import (
    Paragraph,
    Prose,
    gap_digest,
    prose_digest,
    segment_digest,
)
from dragoman.documents.prose.transplant import runs_of, transplant
from dragoman.projects import matching
from dragoman.projects.gaps import Gaps, Slot
from dragoman.projects.matching import Held, matched, stretches
from dragoman.projects.orphans import is_as_written
from dragoman.projects.state import Record
from dragoman.projects.update import (
    BOTH_CHANGED,
    CHANGED,
    SIMILAR,
    Inputs,
    KnownTranslation,
    NoText,
    Result,
    Update,
    plain,
    reasons,
    to_review,
    written,
)
from dragoman.text.marked import Marked
from dragoman.workflows.review.checked import Checked

_END = "end"  # The key of the record of what follows the last paragraph.
_BOTH_NEW = "it was added along with its source, and taken for that one's translation"
_LEFT_OUT = "the translation has no paragraph for it"
_MARKUP = "the markup of its source changed, and its words were kept"


@dataclass(eq=False)
class _Item:
    """A paragraph of the new source."""

    paragraph: Paragraph
    record: Record
    held: Held | None = None
    is_kept: bool = False
    """Whether `held` is written as it is. If not, it is the translation of an earlier wording."""
    reasons: list[str] = field(default_factory=list)
    is_machine: bool = True
    change: str = ""
    """How it is counted, if it is kept and yet something has happened to it."""

    @property
    def segments(self) -> list[Segment]:
        return self.paragraph.block.segments

    @property
    def is_joined(self) -> bool:
        return bool(self.is_kept and self.held and not self.held.paragraphs)


class ProseUpdate(Update):
    def __init__(self, inputs: Inputs) -> None:
        super().__init__(inputs)
        assert inputs.target.format
        self._format = format = inputs.target.format
        data = conformed(format, inputs.source, inputs.existing, inputs.target.reading.encoding)
        self._source = source = Prose(format, data, self.read_source(data), True)
        if not source.paragraphs:
            if inputs.existing and self._read(inputs.existing).paragraphs:
                self._check_all_machine()
            raise NoText(None, "it has nothing to translate")
        self._source_gaps = source.gaps()
        self._items = list(map(_item, source.paragraphs, self._source_gaps))
        self._rest = source.rest() if source.is_packed else ""
        self._page = self._read(inputs.existing) if inputs.existing else None
        self._end = _with_gap(Record(_END, self._rest), self._source_gaps[-1])
        with self._refusing():
            self._held = self._find_held()
            self._translations = _paired(self._held)
            self._match()
            self._check_ties()
        for item in self._items:
            self._settle(item)
        self._count()

    def _check_all_machine(self) -> None:
        """A source that is empty for one run must not cost people's translations."""
        target, section = self.inputs.target, self.inputs.section
        reading = target.reading
        if not target.path.exists() or not is_as_written(
            target.path, section.records, reading.source or "", reading.target or ""
        ):
            raise self.unrelated()

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except Malformed as error:
            raise self.refusal(str(error).replace(": line", ", line", 1)) from None

    def _read(self, data: bytes, is_new: bool = False) -> Prose:
        return Prose(self._format, data, self.read_translation(data, False, is_new), False)

    def _find_held(self) -> list[Held]:
        page = self._page
        if not page or not page.paragraphs:
            self.reads_as_empty = not self._source.is_packed and not self.inputs.section.records
            self._page = None
            return []
        found = [p.digest for p in page.paragraphs] + [page.rest()] * page.is_packed
        records = self.records(found, lambda record: record.translation)
        if records:
            self._end = next((r for r in reversed(records) if r.key == _END), self._end)
            held = matching.traced([r for r in records if r.key not in (_END, None)], page)
        elif [p.text for p in page.paragraphs] == [p.text for p in self._source.paragraphs]:
            self._page = None  # People begin a translation by copying the source's file.
            return []
        else:
            held = matching.adopted([item.record for item in self._items], self._source, page)
        for each in Gaps(page, held, self._end).left_out if page.splice else ():
            each.record = replace(each.record, is_joined=True, machine=False, review=_LEFT_OUT)
        return held

    def _match(self) -> None:
        items = self._items
        old = [h for h in self._held if h.record.source and (h.paragraphs or h.record.is_joined)]
        pairs = matched([item.record.source for item in items], [h.record.source for h in old])
        for index, other in pairs:
            items[index].held, items[index].is_kept = old[other], True
        self._free = dict.fromkeys(old)
        for _, other in pairs:
            del self._free[old[other]]
        vacated: dict[str, deque[Held]] = defaultdict(deque)
        for each in self._free:
            vacated[each.record.source].append(each)
        for item in items:
            if not item.held and (waiting := vacated[item.record.source]):
                self._take(item, waiting.popleft())
                item.is_kept, item.change = True, "moved"
        for ours, theirs, _ in stretches(pairs, len(items), len(old)):
            new = [items[index] for index in ours if not items[index].held]
            self._find_guides(new, [old[index] for index in theirs if old[index] in self._free])
            if new and not theirs:
                self._find_added(new, old[theirs.start - 1] if theirs.start else None)
        self._release_passages()

    def _take(self, item: _Item, held: Held) -> None:
        item.held = held
        del self._free[held]

    def _find_guides(self, new: list[_Item], gone: list[Held]) -> None:
        texts = {each: " ".join(each.record.text) for each in gone}
        for item in new:
            text = item.paragraph.text
            if best := process.extractOne(text, texts, scorer=fuzz.ratio, score_cutoff=SIMILAR):
                del texts[best[2]]
                self._take(item, best[2])
        # One that was rewritten from scratch is known by its place.
        for item, each in zip(new, gone, strict=True) if len(new) == len(gone) else ():
            if not item.held and each in texts:
                self._take(item, each)

    def _find_added(self, new: list[_Item], after: Held | None) -> None:
        """A person who adds a paragraph to the source may add its translation too."""
        start = self._held.index(after) + 1 if after else 0
        extras = itertools.takewhile(lambda each: not each.record.source, self._held[start:])
        if len(added := [each for each in extras if each.is_edited]) == len(new):
            for item, each in zip(new, added, strict=True):
                each.record = replace(item.record, review=_BOTH_NEW)
                item.held, item.is_kept, item.change = each, True, "changed"
            self._translations = _paired(self._held)

    def _release_passages(self) -> None:
        """Cues that share a sentence are kept all together, or not at all."""
        starts = [at for at, item in enumerate(self._items) if not item.record.follows]
        for start, end in itertools.pairwise([*starts, len(self._items)]):
            if not all(item.is_kept for item in self._items[start:end]):
                for item in self._items[start:end]:
                    item.is_kept = False

    def _check_ties(self) -> None:
        """Paragraphs that a person joined or split can only stay as they are, or go together."""
        places = {item.held: at for at, item in enumerate(self._items) if item.held}
        groups: list[list[Held]] = []
        for each in (each for each in self._held if each.record.source):
            if not (groups and each.record.is_joined):
                groups.append([])
            groups[-1].append(each)
        for group in groups:
            if not any(each.record.is_split or each.record.is_joined for each in group):
                continue
            group = [each for each in group if each.paragraphs or each.record.is_joined]
            found = [places[each] for each in group if each in places]
            items = [self._items[at] for at in found]
            is_whole = [at - found[0] for at in found] == list(range(len(group))) and all(
                item.is_kept and (not item.is_joined or item.record.gap == each.record.gap)
                for item, each in zip(items, group, strict=True)
            )
            is_ours = all(each.record.machine for each in group)
            if found and not is_whole and not is_ours:
                raise Malformed(
                    None,
                    f"{group[0].place or 'its start'}: paragraphs were joined, split, added or "
                    "left out here, and their source has changed; give each paragraph of the old "
                    "source one of its own, or delete them to have them translated",
                )
            for item in items if not is_whole else ():
                item.is_kept = False
        # Of a paragraph that is not kept whole, each segment may still be.
        self._pool: dict[str, deque[tuple[Held, Segment | None]]] = defaultdict(deque)
        kept = {item.held for item in self._items if item.is_kept}
        for each in (each for each in self._held if each not in kept):
            for text, theirs in self._translations[each]:
                self._pool[text].append((each, theirs))

    def _settle(self, item: _Item) -> None:
        held = item.held
        old = self._translations[held] if held else []
        if held and not item.is_kept and held.is_edited and len(item.segments) == len(old) == 1:
            is_simple = not (held.record.segments or item.record.follows)
            if is_simple and held.record.text != item.record.text:
                held.record, item.is_kept = replace(held.record, review=BOTH_CHANGED), True
                item.change = "changed"
        if held and item.is_kept:
            item.is_machine, item.reasons = held.record.machine, [held.record.review]
            return
        for index, segment in enumerate(item.segments):
            theirs = old[index][1] if len(old) == len(item.segments) else None
            if self._carry(item, segment):
                continue
            may_be_new = held and held.is_edited and held.record.segments
            is_new = may_be_new and theirs and segment_digest(theirs) not in self._seen
            if theirs and is_new and transplant(theirs, segment, True) != "impossible":
                item.is_machine = False
                item.reasons.append(BOTH_CHANGED)
            else:
                item.reasons += [CHANGED] * bool(held)
                self.due.append(segment)

    @cached_property
    def _seen(self) -> set[str]:
        return {digest for each in self._held for digest in each.record.segments}

    def _carry(self, item: _Item, segment: Segment) -> bool:
        """Gives a segment the translation that its very text had, in markup that has changed."""
        if not (waiting := self._pool.get(segment.source.text)):
            return False
        held, theirs = next((pair for pair in waiting if pair[0] is item.held), waiting[0])
        waiting.remove((held, theirs))
        record = held.record
        if record.machine and (not theirs or runs_of(segment)):
            return False
        if not theirs:
            raise self.refusal(
                f", {held.place}: part of its source changed, and nothing tells which of its "
                "sentences are the others'; delete it to have it translated"
            )
        if (fit := transplant(theirs, segment, False)) == "impossible":
            return False
        item.is_machine &= record.machine
        is_doubtful = not record.machine and (fit == "guessed" or bool(runs_of(segment)))
        item.reasons += [record.review, _MARKUP * is_doubtful]
        return True

    def _count(self) -> None:
        for item in self._items:
            usual = "kept" if item.is_kept else "changed" if item.held else "new"
            self.counts[item.change or usual] += 1
        self.counts["removed"] = len(self._free)
        kept = {item.held for item in self._items if item.is_kept}
        dropped = (each for each in self._held if each.record.source and each not in kept)
        self.drops_work = any(each.paragraphs and not each.record.machine for each in dropped)
        for each, pairs in self._translations.items():
            self.pairs += [
                KnownTranslation(
                    text, theirs.source.text, "", each.record.machine, each not in kept
                )
                for text, theirs in pairs
                if theirs and not each.record.review and text != theirs.source.text
            ]

    def finish(self, done: Mapping[Segment, Checked]) -> Result:
        for segment in self.due:
            if not has_words([segment.translation.text]):  # It would not read as a paragraph.
                segment.translation = segment.source
                segment.warnings.append("not translated, since its translation had no words")
        data, held, gaps = None, self._held, self._source_gaps
        if not self._source.is_packed:
            data, held, gaps = self._merged()
        elif not self._is_as_before():
            data, held = self._packed()
        data = None if data == self.inputs.existing else data
        result = Result(data, [])
        self._record(result, held, gaps, done)
        if self.due:
            result.warnings += [f"in its source, {w}" for w in self._source.document.warnings]
        return result

    def _keep(self) -> None:
        texts: dict[Splice, list[tuple[Block, str]]] = defaultdict(list)
        for item in self._items:
            if not (item.is_kept and (held := item.held) and held.paragraphs):
                continue
            # Anchors, links to a title and the size of a box follow from the segments.
            pairs = zip(item.segments, self._translations[held], strict=False)
            if (splice := item.paragraph.splice) and (other := held.paragraphs[0].splice):
                texts[splice].append((item.paragraph.block, other.text[slice(*held.span)]))
                for segment, (_, theirs) in pairs:
                    if theirs and transplant(theirs, segment, True) == "impossible":
                        segment.translation = Marked(theirs.source.text)
            elif not all(t and transplant(t, s, True) != "impossible" for s, (_, t) in pairs):
                raise self.refusal(
                    f": {held.place} has a link, a picture or a style that its source lacks; take "
                    "that out, sync, and put it back"
                )
        for splice, kept in texts.items():
            splice.keep(kept)

    def _merged(self) -> tuple[bytes, list[Held], list[str]]:
        splice = self._source.splice
        assert splice
        self._keep()
        pieces = splice.cut([item.paragraph.block for item in self._items])
        fresh = pieces[::2]
        shown = [at for at, item in enumerate(self._items) if not item.is_joined]
        slots = [
            Slot(self._source_gaps[at], fresh[at], self._items[at].held, self._items[at].is_kept)
            for at in shown
        ]
        slots.append(Slot(self._source_gaps[-1], fresh[-1], None, True))
        with self._refusing():
            gaps = [slot.fresh for slot in slots]
            gaps = Gaps(self._page, self._held, self._end).merged(slots) if self._page else gaps
        parts = [
            part for at, gap in zip(shown, gaps, strict=False) for part in (gap, pieces[2 * at + 1])
        ]
        parts = list(map(self._source.encodable, parts))
        text = "".join([*parts, gaps[-1]])
        if self._page and text == self._page.text:
            data, page = self._page.data, self._page
        else:
            data = written(lambda: splice.encode(text, "strict"))
            page = self._read(data, is_new=True)
        ends = list(itertools.accumulate(map(len, parts)))
        spans = dict(zip(shown, zip(ends[::2], ends[1::2], strict=True), strict=True))
        return data, self._located(page, spans), fresh

    def _located(self, page: Prose, spans: Mapping[int, tuple[int, int]]) -> list[Held]:
        """What the new file reads as, for each item by its index, and what people have added."""
        held = [Held(item.record, []) for item in self._items]
        indices, ends = list(spans), [end for _, end in spans.values()]
        extras: dict[int, list[Held]] = defaultdict(list)
        for paragraph in page.paragraphs:
            at = bisect.bisect_right(ends, paragraph.block.start)
            index = indices[at] if at < len(indices) else len(held)
            if index in spans and paragraph.block.end > spans[index][0]:
                held[index].paragraphs.append(paragraph)
            else:
                extras[index].append(Held(Record(""), [paragraph]))
        for index, (start, end) in spans.items():
            if found := held[index].paragraphs:
                margins = max(0, found[0].block.start - start), max(0, end - found[-1].block.end)
                held[index].record = replace(held[index].record, margins=margins)
        ordered = (each for index, own in enumerate(held) for each in (*extras[index], own))
        return [*ordered, *extras[len(held)]]

    def _is_as_before(self) -> bool:
        held = [each for each in self._held if each.record.source]
        is_same = [item.is_kept and item.held for item in self._items] == held
        return is_same and bool(self._page) and self._end.source == self._rest

    def _packed(self) -> tuple[bytes, list[Held]]:
        kept = {item.held for item in self._items if item.is_kept}
        for each in self._held:
            is_tied = each.record.is_split or each.record.is_joined
            if not each.record.source or (is_tied and each in kept and not each.record.machine):
                raise self.refusal(
                    f": at {each.place or 'one place'} its paragraphs are not those of its source, "
                    "and this format cannot keep such a change; take it out, sync, and redo it"
                )
        self._keep()
        data = written(self._source.document.write)
        self._final = page = self._read(data, is_new=True)
        if len(page.paragraphs) == len(self._items):
            pairs = zip(self._items, page.paragraphs, strict=True)
            return data, [Held(item.record, [paragraph]) for item, paragraph in pairs]
        expected = [replace(item.record, translation=(_expected(item),)) for item in self._items]
        with self._refusing():
            return data, matching.traced(expected, page)

    def _record(
        self, result: Result, held: list[Held], gaps: list[str], done: Mapping[Segment, Checked]
    ) -> None:
        items = iter(zip(self._items, gaps, strict=False))
        for each in held:
            translation = tuple(paragraph.digest for paragraph in each.paragraphs)
            if not each.record.source:
                result.records.append(Record("", translation=translation))
                continue
            item, gap = next(items)
            segments = [s for paragraph in each.paragraphs for s in paragraph.block.segments]
            record = replace(
                item.record,
                translation=translation,
                machine=item.is_machine,
                review=reasons(item.segments, done, *item.reasons),
                written=gap_digest(gap, loosely=True),
                margins=each.record.margins,
                is_split=bool(item.is_kept and item.held and item.held.record.is_split),
                is_joined=not translation,
            )
            if len(item.segments) > 1 or item.record.follows:
                record = replace(record, segments=tuple(map(segment_digest, segments)))
            result.records.append(record)
            if record.review:
                made = [done[segment] for segment in item.segments if segment in done]
                is_lost = item.held and made and not item.held.record.machine
                old = (
                    " ".join(p.text for p in item.held.paragraphs) if item.held and is_lost else ""
                )
                result.review.append(to_review(record, plain(segments), each.place, "", made, old))
        end = replace(self._end, source=self._rest, gap=gap_digest(self._source_gaps[-1]))
        end = replace(end, written=gap_digest(gaps[-1], loosely=True))
        if self._source.is_packed and result.data:
            result.needs_backup = bool(self._page and self._end.translation != (self._page.rest(),))
            end = replace(end, translation=(self._final.rest(),))
        result.records.append(end)


def _item(paragraph: Paragraph, gap: str) -> _Item:
    block, digest = paragraph.block, paragraph.digest
    record = Record(digest, digest, text=plain(block.segments), follows=block.follows)
    return _Item(paragraph, _with_gap(record, gap))


def _with_gap(record: Record, gap: str) -> Record:
    return replace(record, gap=gap_digest(gap), written=gap_digest(gap, loosely=True))


def _expected(item: _Item) -> str:
    block, splice = item.paragraph.block, item.paragraph.splice
    if splice:
        return prose_digest(splice.edited(block.start, block.end))
    return prose_digest(block.segments[0].translation.text)


def _paired(held: Sequence[Held]) -> dict[Held, list[tuple[str, Segment | None]]]:
    """Each recorded text, with the segment that translates it, where their numbers show which."""
    passages: list[list[Held]] = []
    for each in held:
        if not (passages and (each.record.follows or each.record.is_joined)):
            passages.append([])
        passages[-1].append(each)
    paired: dict[Held, list[tuple[str, Segment | None]]] = {}
    for passage in passages:
        found = [s for each in passage for p in each.paragraphs for s in p.block.segments]
        is_even = len(found) == sum(len(each.record.text) for each in passage)
        segments = iter(found if is_even else ())
        for each in passage:
            paired[each] = [(text, next(segments, None)) for text in each.record.text if found]
    return paired
