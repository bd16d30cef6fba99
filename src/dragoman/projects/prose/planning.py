"""Decides what becomes of each paragraph of a translated document.

The state's records stand for the old source. `matching` has aligned them with the translation,
which shows what people did. Here they are aligned with the new source, which shows what is due.
"""

import itertools
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from msgspec.structs import replace
from rapidfuzz import fuzz, process

from dragoman.documents.core import marks
from dragoman.documents.core.document import Segment
from dragoman.documents.prose.following import followed
from dragoman.documents.prose.paragraphs import Paragraph, segment_digest
from dragoman.documents.prose.transplant import runs_of, transplant
from dragoman.projects.prose.matching import Held, blocks, matched, passages, stretches
from dragoman.projects.records import Earlier, Record
from dragoman.projects.small_changes import has_same_wording
from dragoman.projects.update import BOTH_CHANGED, CHANGED, SIMILAR, SMALL_CHANGE, Update
from dragoman.text.marked import Marked

_BOTH_NEW = "it was added along with its source, and taken for that one's translation"
_MARKUP = "the markup of its source changed, and its words were kept"
_OWN_MARKUP = (
    "a link or other markup changed in its source, where it has its own, which was kept; compare "
    "the two"
)
_NEW_MARKUP = "its source has a new link or other markup; add that"
_IN_BLOCK = "its source changed, and a translator has arranged this passage otherwise; update it"


@dataclass(eq=False)
class Item:
    """A paragraph of the new source."""

    paragraph: Paragraph
    record: Record
    """Its source's side."""
    held: Held | None = None
    is_kept: bool = False
    """Whether `held` is written as it is. If not, it is the translation of an earlier wording."""
    status: Record = field(default_factory=partial(Record, machine=True))
    """Who will have written it, and in which state it is."""
    reasons: list[str] = field(default_factory=list)
    change: str = ""
    """How it is counted, if that does not follow from `held`."""
    text: str | None = None
    """A person's translation as the file spells it, to be written in its place."""
    is_joined: bool = False
    """Whether the paragraph before it holds its translation."""
    due: list[Segment] = field(default_factory=list)
    guide: Earlier | None = None
    """The earlier translation that comes back, or that a draft replaces."""
    succeeds: list[Held] = field(default_factory=list)
    """The translations in its place whose sources were unlike its own, and are gone."""
    inner: list[tuple[Segment, Segment]] = field(default_factory=list)
    """The translated texts inside its marks, each with the segment that it translates."""

    @property
    def segments(self) -> list[Segment]:
        return self.paragraph.block.segments

    def keep(self, held: Held) -> None:
        self.held, self.is_kept, self.status = held, True, held.record
        self.is_joined = not held.paragraphs


def sources_of(records: Sequence[Record]) -> str:
    """What a block is known by."""
    return "+".join(record.source for record in records)


class Plan:
    def __init__(self, update: Update, items: list[Item], held: list[Held]) -> None:
        self._update, self.items, self.held = update, items, held
        self._earlier = [each for each in update.inputs.section.earlier if not each.is_backup]
        self._earlier_by_source = {each.source: each for each in self._earlier}
        self.earlier_by_place = {(each.key, each.source): each for each in self._earlier}
        self.revived: set[Earlier] = set()
        self._match()
        self.translations = _paired(held)
        """For each held, its recorded texts with the segments that translate them."""
        self._keep_blocks()
        touched = {each for run in passages(held) if any(map(_is_touched, run)) for each in run}
        for item in items:
            is_spared = item.held in touched and not item.status.is_missing
            if item.is_kept and not is_spared and self._is_to_be_drafted(item):
                item.is_kept = item.is_joined = False
                item.change = "new" if item.status.is_missing else "changed"
        self._revive()
        self._release_passages()
        # Of a paragraph that is not kept whole, each segment may still be.
        self._pool: dict[str, deque[tuple[Held, int]]] = defaultdict(deque)
        kept = {item.held for item in items if item.is_kept}
        for each in (h for h in held if h not in kept and not self._needs_draft(h.record)):
            for index, (text, theirs) in enumerate(self.translations[each]):
                self._pool[text] += [(each, index)] if theirs else []
        for item in items:
            if not (item.is_kept or item.guide in self.revived):
                self._settle(item)

    def earlier_for(self, record: Record) -> Earlier | None:
        """What a person had written before a stale draft."""
        return self._earlier_by_source.get(record.was) if record.was else None

    def _needs_draft(self, record: Record) -> bool:
        return record.is_missing or self._update.needs_new_draft(record)

    def _is_to_be_drafted(self, item: Item) -> bool:
        # A draft follows when a link's target gets a translation of its own, or loses it.
        status, prints = item.status, item.record.marks
        has_old_link = item.paragraph.is_relinked and status.machine and status.marks != prints
        return (self._needs_draft(status) or has_old_link) and not item.is_joined

    def _match(self) -> None:
        items, old = self.items, [each for block in blocks(self.held) for each in block]
        pairs = matched([item.record.source for item in items], [h.record.source for h in old])
        self.free = dict.fromkeys(old)
        """The translations whose sources are gone."""
        for index, other in pairs:
            items[index].keep(self._taken(old[other]))
        vacated: dict[str, deque[Held]] = defaultdict(deque)
        for each in self.free:
            vacated[each.record.source].append(each)
        for item in items:
            if not item.held and (waiting := vacated[item.record.source]):
                item.keep(self._taken(waiting.popleft()))
                item.change = "moved"
        # A stale translation is right again for the source that it was written for.
        stale = {h.record.was: h for h in self.free if h.record.stale and not h.record.machine}
        for item in items:
            if not item.held and item.record.source in stale:
                item.held = self._taken(stale.pop(item.record.source))
        for ours, theirs, _ in stretches(pairs, len(items), len(old)):
            new = [items[index] for index in ours if not items[index].held]
            self._find_guides(new, [old[index] for index in theirs if old[index] in self.free])
            if new and not theirs:
                self._find_added(new, old[theirs.start - 1] if theirs.start else None)

    def _taken(self, held: Held) -> Held:
        del self.free[held]
        return held

    def _find_guides(self, new: list[Item], gone: list[Held]) -> None:
        texts = {each: " ".join(each.record.text) for each in gone}
        for item in new:
            best = process.extractOne(
                item.paragraph.text,
                texts,
                scorer=fuzz.ratio,
                processor=str.casefold,
                score_cutoff=SIMILAR,
            )
            if best:
                del texts[best[2]]
                item.held = self._taken(best[2])
        # One that was rewritten from scratch is known by its place.
        for item, each in zip(new, gone, strict=True) if len(new) == len(gone) else ():
            if not item.held and each in texts:
                item.held = self._taken(each)
        heirs = [item for item in new if not item.held] or new
        for at, each in enumerate(each for each in gone if heirs and each in self.free):
            heirs[min(at, len(heirs) - 1)].succeeds.append(each)

    def _find_added(self, new: list[Item], after: Held | None) -> None:
        """A person who adds a paragraph to the source may add its translation too."""
        start = self.held.index(after) + 1 if after else 0
        extras = itertools.takewhile(lambda each: not each.record.source, self.held[start:])
        if len(added := [each for each in extras if each.is_edited]) == len(new):
            for item, each in zip(new, added, strict=True):
                # The source's own text was always there, if we have only now learnt to read it.
                is_copy = [p.text for p in each.paragraphs] == [item.paragraph.text]
                review = "" if is_copy else _BOTH_NEW
                each.record = replace(
                    item.record, review=review, machine=is_copy, is_missing=is_copy
                )
                item.keep(each)
                item.change = "changed"

    def _keep_blocks(self) -> None:
        """A block that a person has arranged stays as it is, or goes as a whole."""
        places = {item.held: at for at, item in enumerate(self.items) if item.held}
        for block in blocks(self.held):
            head = block[0].record
            found = sorted(places[each] for each in block if each in places)
            if not found or not (head.is_split or head.is_joined or len(block) > 1):
                continue
            run = self._run(found, block)
            is_whole = [item.held for item in run] == block and all(
                item.is_kept and (not item.is_joined or item.record.gap == each.record.gap)
                for item, each in zip(run, block, strict=True)
            )
            for at in found if not is_whole else ():
                item = self.items[at]
                item.is_kept = item.is_joined = False
                item.held = item.held if head.machine or item in run else None
            if not is_whole and not head.machine:
                self._keep_stale(run, block)

    def _run(self, found: Sequence[int], block: Sequence[Held]) -> list[Item]:
        """The items from the block's first on, up to its last or to one of another block."""
        between, own = self.items[found[0] : found[-1] + 1], {None, *block}
        run = list(itertools.takewhile(lambda item: item.held in own, between))
        while not run[-1].held:
            run.pop()
        return run

    def _keep_stale(self, run: Sequence[Item], block: Sequence[Held]) -> None:
        head, sources = block[0], sources_of([item.record for item in run])
        if head.record.stale and head.record.was == sources:
            status = head.record.approved()
        else:
            old = replace(head.record, source=sources_of([each.record for each in block]))
            status = old.gone_stale(BOTH_CHANGED if head.is_edited else _IN_BLOCK)
        for item in run:
            item.keep(head if item is run[0] else Held(Record(), []))
            item.status, item.change = status if item is run[0] else Record(), "changed"
        for each in block:
            self.free.pop(each, None)

    def _revive(self) -> None:
        """A person's translation comes back with its source."""
        starting = {each.key: each for each in self._earlier if each.source.startswith(each.key)}
        counts = Counter(item.record.source for item in self.items)
        for at, item in enumerate(self.items if starting else ()):
            if not (earlier := starting.get(item.record.source)):
                continue
            run = self.items[at : at + earlier.source.count("+") + 1]
            if sources_of([each.record for each in run]) != earlier.source:
                continue
            is_taken = any(
                (each.is_kept and not each.status.machine) or each.guide in self.revived
                for each in run
            )
            # Of a paragraph that the page repeats, the translation was for one of the others.
            is_repeated = item.is_kept and counts[item.record.source] > 1
            if is_taken or is_repeated or (item.held and item.held.is_edited):
                continue
            if earlier.raw and item.paragraph.splice:
                item.text = earlier.raw
            elif len(earlier.translations) == len(item.segments) and len(run) == 1:
                if any(segment.marks for segment in item.segments):
                    continue
                for segment, text in zip(item.segments, earlier.translations, strict=True):
                    segment.set_typed(text)
            else:
                continue
            self.revived.add(earlier)
            for each in run:
                each.is_kept, each.is_joined = False, each is not item
                each.status, each.guide = Record(), earlier

    def _release_passages(self) -> None:
        """Cues that share a sentence are kept all together, or not at all."""
        starts = [at for at, item in enumerate(self.items) if not item.record.follows]
        for start, end in itertools.pairwise([*starts, len(self.items)]):
            passage = self.items[start:end]
            is_in_block = any(item.status.stale and item.is_kept for item in passage)
            if not is_in_block and not all(item.is_kept for item in passage):
                for item in (item for item in passage if item.guide not in self.revived):
                    item.is_kept = item.is_joined = False

    def _settle(self, item: Item) -> None:
        """For a paragraph whose source is new or has changed."""
        held = item.held
        old = self.translations[held] if held else []
        if held and not held.record.machine and self._stays(item, held, old):
            return
        is_personal = bool(held and not held.record.machine)
        is_paired, statuses = is_personal and len(old) == len(item.segments), []
        # A mark is compared before a text inside it, such as a tooltip, has its translation.
        for index, segment in sorted(enumerate(item.segments), key=lambda pair: not pair[1].marks):
            if carried := self._carry(item, segment):
                statuses.append(carried)
            elif held and is_paired and (reason := self._reuse(held, index, item, segment)):
                statuses.append(held.record.gone_stale(reason))
            else:
                item.due.append(segment)
        due = set(item.due)
        item.due = [segment for segment in item.segments if segment in due]
        # The translation may have its links, and so their tooltips, in another order.
        for theirs, ours in (pair for pair in item.inner if pair[1] not in due):
            ours.kept, ours.translation = None, Marked(theirs.source.text)
        if item.due or not statuses:
            self._draft(item, is_personal, statuses)
        else:
            item.status = next((each for each in statuses if each.stale), statuses[0])
            item.reasons += [each.review for each in statuses]

    def _stays(self, item: Item, held: Held, old: Sequence[tuple[str, Segment | None]]) -> bool:
        """Whether a person's paragraph is kept as it is, although its source has changed."""
        record, texts = held.record, {segment.source.text for segment in item.segments}
        if not held.paragraphs or item.record.follows or record.is_missing:
            return False
        is_simple = len(item.segments) == len(old) == 1 and not record.segments
        if record.stale and record.was == item.record.source and not self.earlier_for(record):
            status = record.approved()
        elif held.is_edited and is_simple and record.text != item.record.text:
            status = record.gone_stale(BOTH_CHANGED)
        elif len(old) > 1 and any(text in texts and not theirs for text, theirs in old):
            status = record.gone_stale(_IN_BLOCK)
        elif held.timeline and _differs_in_punctuation(record, item.record):
            status = record.gone_stale(SMALL_CHANGE)  # Writing its words anew would move its cuts.
        else:
            return False
        item.keep(held)
        item.status, item.change = status, "changed"
        return True

    def _reuse(self, held: Held, index: int, item: Item, segment: Segment) -> str:
        """Gives a changed segment the person's wording if that may still fit, and says why."""
        text, theirs = self.translations[held][index]
        if not theirs:
            return ""
        is_new = (
            held.is_edited and held.record.segments and segment_digest(theirs) not in self._seen
        )
        is_small = has_same_wording([text], [segment.source.text])
        if is_new and self._give(held, index, item, segment, has_same_words=False) is not None:
            return BOTH_CHANGED
        if is_small and (note := self._give(held, index, item, segment)) is not None:
            return SMALL_CHANGE if note in ("", _MARKUP) else f"{SMALL_CHANGE}; {note}"
        return ""

    def _give(
        self, held: Held, index: int, item: Item, segment: Segment, has_same_words: bool = True
    ) -> str | None:
        """Gives the segment one of an old paragraph's translations, unless its markup forbids that.

        The result is then None. Otherwise it says what a person should know of the markup.
        """
        record, theirs = held.record, self.translations[held][index][1]
        assert theirs
        if runs_of(segment):
            fits = not record.machine and transplant(theirs, segment, not has_same_words)
            return _MARKUP if fits else None
        old = marks.unpacked("".join(record.marks[index : index + 1])) if has_same_words else None
        around = [each for paragraph in held.paragraphs for each in paragraph.block.segments]
        found = followed(theirs, around, segment, item.segments, old)
        # A new draft costs the machine nothing, but would cost a person their own addresses.
        if record.machine and found.has_own:
            return None
        if found.lacks_new and not found.has_own:
            return None
        segment.kept, segment.translation = found.parts, Marked(theirs.source.text)
        item.inner += found.inner
        notes = [_OWN_MARKUP] * found.is_passed_over + [_NEW_MARKUP] * found.lacks_new
        return "; ".join(notes) or (_MARKUP if found.is_changed else "")

    def _draft(self, item: Item, is_personal: bool, carried: Sequence[Record]) -> None:
        held = item.held
        is_redone = bool(held and held.record.source == item.record.source)
        if held and is_personal and not held.record.is_missing:
            item.status = replace(held.record.gone_stale(""), machine=True)
        elif held and held.record.stale:
            item.status = replace(held.record, review="")
            item.guide = self.earlier_for(held.record)
        else:
            item.status = Record(machine=True)
        # A new draft would cost the sentences of a person's that this paragraph still holds.
        if any(not each.machine for each in carried):
            item.status = replace(item.status, machine=False, stale=True)
        if held and (item.status.stale or not is_redone):
            item.reasons.append(CHANGED)

    @cached_property
    def _seen(self) -> set[str]:
        return {digest for each in self.held for digest in each.record.segments}

    def _carry(self, item: Item, segment: Segment) -> Record | None:
        """Gives a segment the translation that its very text had, in markup that has changed."""
        if not (waiting := self._pool.get(segment.source.text)):
            return None
        held, index = next((pair for pair in waiting if pair[0] is item.held), waiting[0])
        waiting.remove((held, index))
        if (note := self._give(held, index, item, segment)) is None:
            return None
        return held.record.gone_stale(note) if note and not held.record.machine else held.record


def _is_touched(held: Held) -> bool:
    """A new draft of a sentence would undo a person's work on any of its cues."""
    return held.has_moved_cut or not held.record.machine


def _differs_in_punctuation(old: Record, new: Record) -> bool:
    return old.marks == new.marks and old.text != new.text and has_same_wording(old.text, new.text)


def _paired(held: Sequence[Held]) -> dict[Held, list[tuple[str, Segment | None]]]:
    """Each recorded text, with the segment that translates it, where their numbers show which."""
    paired: dict[Held, list[tuple[str, Segment | None]]] = defaultdict(list)
    for passage in passages(held):
        found = [s for each in passage for p in each.paragraphs for s in p.block.segments]
        count = sum(len(each.record.text) for each in passage)
        if len(found) > count:
            found = marks.outside_own(found, [m for each in passage for m in each.record.marks])
        is_even = len(found) == count
        is_block = any(each.record.is_split and len(passage) > 1 for each in passage)
        segments = iter(found if is_even and not is_block else ())
        for each in passage:
            paired[each] = [(text, next(segments, None)) for text in each.record.text if found]
    return paired
