"""Plans a document's update, carries it out or takes people's answers, and records the result."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial

from msgspec.structs import replace

from dragoman.documents.core import marks
from dragoman.documents.core.briefs import briefed
from dragoman.documents.core.document import Segment, has_words
from dragoman.documents.core.signatures import is_blank
from dragoman.documents.prose.conventions import conformed
from dragoman.documents.prose.paragraphs import Paragraph, Prose, gap_digest, segment_digest
from dragoman.projects import former
from dragoman.projects.orphans import is_as_written
from dragoman.projects.prose import deletions, lines, matching, rows, split_cues, writing
from dragoman.projects.prose.adopting import adopted
from dragoman.projects.prose.gaps import Gaps
from dragoman.projects.prose.matching import Held
from dragoman.projects.prose.planning import Item, Plan, sources_of
from dragoman.projects.prose.writing import END, Unkept, Written
from dragoman.projects.records import UNKNOWN_TERMS, Earlier, Record
from dragoman.projects.rows import Answer, Row, deliver
from dragoman.projects.update import (
    SOURCE_CHANGED,
    Inputs,
    KnownTranslation,
    NoText,
    Result,
    Update,
    add_listing,
    guiding,
    keep_if_unanswered,
    plain,
    reasons,
)
from dragoman.text.marked import Marked
from dragoman.workflows.review.checked import Checked

_LEFT_OUT = "the source has text after it that the translation lacks, and that we cannot place"


class ProseUpdate(Update):
    def __init__(self, inputs: Inputs) -> None:
        super().__init__(inputs)
        assert inputs.target.format
        self._format = format = inputs.target.format
        data = conformed(format, inputs.source, inputs.existing, inputs.target.reading.encoding)
        self._source = source = self._relinked_source(data)
        with self.reading():
            existing = inputs.existing or b""
            self._page = None if is_blank(existing) else self._read(existing)
        if not source.paragraphs:
            self._check_all_machine()
            raise NoText(None, "it has nothing to translate")
        self._source_gaps = source.gaps()
        self._items = list(map(_item, source.paragraphs, self._source_gaps))
        self._rest = source.rest() if source.is_packed else ""
        self._end = _with_gap(Record(END, self._rest), self._source_gaps[-1])
        self._is_adopted = self._is_answered = False
        self._held = self._find_held()
        self._plan = Plan(self, self._items, self._held)
        self.due = [segment for item in self._items for segment in item.due]
        for item in self._items:
            usual = "kept" if item.is_kept else "changed" if item.held else "new"
            self.counts[item.change or usual] += 1
        self.counts["removed"] = len(self._plan.free)
        self.drops_work = bool(self._displaced())

    def _relinked_source(self, data: bytes) -> Prose:
        source = Prose(self._format, data, self.read_source(data), True)
        if (relinked := self.inputs.relinked(data)) == data:
            return source
        return Prose(self._format, relinked, self.read_source(relinked), True).known_as(source)

    def _read(self, data: bytes) -> Prose:
        return Prose(self._format, data, self.read_translation(data, False), False)

    def _check_all_machine(self) -> None:
        """A source that is empty for one run must not cost people's translations."""
        target, records = self.inputs.target, self.inputs.section.records
        languages = target.reading.source or "", target.reading.target or ""
        if not (self._page and self._page.paragraphs):
            return
        if not (target.path.exists() and is_as_written(target.path, records, *languages)):
            raise self.unrelated()

    def _find_held(self) -> list[Held]:
        page, source = self._page, self._source
        if not page or not page.paragraphs:
            self.reads_as_empty = not source.is_packed and not self.inputs.section.records
            self._page, self.old_records = None, []
            return []
        found = [paragraph.digest for paragraph in page.paragraphs]
        if records := self.choose_records([*found, page.rest()] if page.is_packed else found):
            records = split_cues.without_numbers(records, source, page)
            self._end = next((r for r in reversed(records) if r.key == END), self._end)
            held = matching.traced([record for record in records if record.key != END], page)
        elif [p.text for p in page.paragraphs] == [p.text for p in source.paragraphs]:
            self._page = None  # People begin a translation by copying the source's file.
            return []
        else:
            self._is_adopted = True
            adopt = partial(adopted, [item.record for item in self._items], source)
            held = split_cues.adopted(adopt, source, page)
        split_cues.recognise(page, held)
        self._join_left_out(held)
        for each in held:
            each.record = self._judged(each)
        # Cues that share a sentence are one translation, so an edit of one approves them all.
        for passage in matching.passages(held):
            if any(each.is_edited and not each.record.machine for each in passage):
                for each in (e for e in passage if e.record.machine and e.paragraphs):
                    each.record = each.record.approved()
        return held

    def _gaps(self, held: Sequence[Held]) -> Gaps | None:
        page = self._page
        if not (page and page.splice):
            return None
        return Gaps(page, held, self._end, self._source_gaps, self._is_adopted)

    def _join_left_out(self, held: Sequence[Held]) -> None:
        gaps = self._gaps(held)
        for previous, missing in list(gaps.left_out()) if gaps else ():
            for each in missing:
                each.record = replace(each.record.approved(), is_joined=True)
            head = previous or missing[0]
            head.record = replace(head.record, machine=False, stale=True, review=_LEFT_OUT)

    def _judged(self, held: Held) -> Record:
        record, segments = held.record, [s for p in held.paragraphs for s in p.block.segments]
        if self.inputs.choices.accept and record.review:
            return record.approved(dismissed=True)
        is_new = held.is_edited or self._is_adopted
        if is_new and plain(segments) == record.text and self.is_untranslated(segments):
            return replace(record.approved(), machine=True, is_missing=True)
        return record

    def _displaced(self) -> list[list[Held]]:
        """People's blocks that will not be in the file as they are."""
        kept = {item.held for item in self._items if item.is_kept}
        personal = (b for b in matching.blocks(self._held) if not b[0].record.machine)
        return [block for block in personal if block[0].paragraphs and block[0] not in kept]

    def rows(self) -> Iterator[Row]:
        for id, items in rows.grouped(self._items):
            if any(item.segments for item in items):
                yield self._planned_row(id, items)

    def _planned_row(self, id: str, items: Sequence[Item]) -> Row:
        held = [item.held for item in items if item.held]
        is_due = any(not item.is_kept or item.change == "changed" for item in items)
        record = items[0].status
        if not any(each.paragraphs for each in held) and not items[0].is_kept:
            record = Record(is_missing=True)
        elif not items[0].is_kept:
            record = held[0].record
            if record.source != items[0].record.source and not record.is_missing:
                stale = record.stale or not record.machine
                record = replace(record, stale=stale, review=SOURCE_CHANGED, dismissed=False)
        row = rows.row(id, items, held, record)
        row.is_due = is_due
        if record.machine and self._plan.earlier_for(record):
            records = [record, *(each.record for each in held[1:])]
            row.earlier = _wording(map(self._plan.earlier_for, records))
        return row

    def digests(self) -> set[str]:
        having = (each for each in self._held if each.paragraphs)
        return {d for each in having for d in (each.record.source, *_digests(each.paragraphs)) if d}

    def known(self, due: Collection[str]) -> Iterable[KnownTranslation]:
        kept = {item.held for item in self._items if item.is_kept}
        for each, pairs in list(self._plan.translations.items()):
            is_machine, leaves_file = each.record.machine, each not in kept
            for text, theirs in pairs if not each.record.review else ():
                if theirs and text != theirs.source.text:
                    yield KnownTranslation(text, theirs.source.text, "", is_machine, leaves_file)
        for item in self._items:
            if item.due and item.guide:
                yield from guiding(item.guide)

    def requests(self, prepared: Sequence[Segment]) -> list[Marked]:
        return briefed(self._source.document.segments, False, prepared)

    def finish(self, done: Mapping[Segment, Checked]) -> Result:
        for segment in (segment for segment in self.due if segment in done):
            if not has_words([segment.translation.text]):  # It would not read as a paragraph.
                segment.translation = segment.source
                segment.warnings.append("not translated, since its translation had no words")
        for item in (item for item in self._items if item.due):
            keep_if_unanswered(item.segments, self._earlier_wording(item), done)
        earlier = self._earlier()
        written = self._written()
        if self._is_answered:
            self._check_none_swallowed(written)
        earlier += written.earlier
        data = None if written.data == self.inputs.existing else written.data
        result = Result(data, [], earlier)
        self._record(result, written, done)
        if self.due:
            result.warnings += [f"in its source, {w}" for w in self._source.document.warnings]
        return result

    def _earlier_wording(self, item: Item) -> Sequence[str]:
        """A draft of the same source, or else a person's translation of an earlier one."""
        held = item.held
        if held and (held.record.source == item.record.source or not held.record.machine):
            return plain([theirs for _, theirs in self._plan.translations[held] if theirs])
        return item.guide.translations if item.guide else ()

    def _check_none_swallowed(self, written: Written) -> None:
        """An answer that ran into the next paragraph would approve that one too, unread."""
        own = (each for each in written.held if each.record.source)
        for item, each in zip(self._items, own, strict=False):
            if not each.paragraphs and not item.is_joined:
                raise self.refusal(
                    f": the text would run into the paragraph {item.paragraph.text[:60]!r}; take "
                    "out its line breaks, or edit the file itself"
                )

    def _written(self) -> Written:
        page, source = self._page, self._source
        with self.writing():
            try:
                if not source.is_packed:
                    gaps = self._gaps(self._held)
                    return writing.merged(self._plan, self.inputs, source, page, gaps, self._read)
                held = [each for each in self._held if each.record.source]
                is_same = [item.is_kept and item.held for item in self._items] == held
                if page and is_same and self._end.source == self._rest:
                    return Written(page.data, page, self._held, self._source_gaps)
                return writing.packed(self._plan, source, self._read)
            except Unkept as error:
                raise self.refusal(str(error)) from None

    def _earlier(self) -> list[Earlier]:
        """All of people's translations that the state has to keep."""
        old = self.earlier_without(self._plan.revived)
        sources = {item.record.source for item in self._items}
        known = {(each.source, each.translations) for each in old if not each.is_backup}
        for block in self._displaced():
            head, record = block[0], block[0].record
            source = (
                record.was if record.stale and record.was else sources_of([h.record for h in block])
            )
            texts = tuple(text for each in block for text in each.record.text)
            translations = plain([s for p in head.paragraphs for s in p.block.segments])
            if (source, translations) not in known or not translations:
                raw = matching.spelt([head]).replace("\r\n", "\n")
                is_backup = all(each.record.source in sources for each in block)
                key = source.partition("+")[0]
                old.append(
                    Earlier(
                        key,
                        source,
                        texts,
                        translations,
                        raw,
                        is_backup=is_backup and self._is_answered,
                    )
                )
        return list(dict.fromkeys(old))

    def _record(self, result: Result, written: Written, done: Mapping[Segment, Checked]) -> None:
        items = iter(zip(self._items, written.gaps, strict=False))
        found: dict[Item, Held] = {}
        for each in written.held:
            if not each.record.source:
                result.records.append(Record("", translation=_digests(each.paragraphs)))
                continue
            item, gap = next(items)
            record = self._recorded(item, each, gap, done)
            found[item] = Held(record, each.paragraphs, timeline=each.timeline)
            result.records.append(found[item].record)
        earlier = {each.source: each for each in result.earlier}
        for id, group in rows.grouped(self._items):
            held = [found[item] for item in group if item in found]
            record = next((each.record for each in held if each.record.review), held[0].record)
            if record.review or not all(item.is_kept for item in group):
                row = rows.row(id, group, held, record)
                if group[0].due and record.was in earlier:
                    row.earlier = _wording(earlier.get(each.record.was) for each in held)
                add_listing(result, row, [done[s] for s in row.sources if s in done])
        end = _with_gap(replace(self._end, source=self._rest), self._source_gaps[-1])
        end = replace(
            end,
            written=gap_digest(written.gaps[-1], loosely=True),
            lines=lines.packed(written.gaps[-1]),
        )
        if self._source.is_packed and result.data:
            result.needs_backup = bool(self._page and self._end.translation != (self._page.rest(),))
            end = replace(end, translation=(written.page.rest(),))
        result.records.append(end)

    def _recorded(
        self, item: Item, held: Held, gap: str, done: Mapping[Segment, Checked]
    ) -> Record:
        status, segments = item.status, [s for p in held.paragraphs for s in p.block.segments]
        terms = self.terms(item.record.text) if item.due else status.terms
        was_split = bool(item.is_kept and item.held and item.held.record.is_split)
        is_typed_block = item.text is not None and len(held.paragraphs) > 1 and not held.timeline
        has_several = len(item.segments) > 1 or item.record.follows
        return replace(
            item.record,
            translation=_digests(held.paragraphs),
            machine=status.machine,
            review=reasons(item.segments, done, status.review, *item.reasons),
            stale=status.stale,
            was=status.was,
            handoff=status.handoff,
            dismissed=status.dismissed and (item.is_kept or self._is_answered),
            terms=self.terms(item.record.text, terms) if terms == UNKNOWN_TERMS else terms,
            written=gap_digest(gap, loosely=True),
            lines=lines.packed(gap),
            segments=tuple(map(segment_digest, segments)) if has_several else (),
            margins=held.record.margins,
            is_split=was_split or is_typed_block,
            is_joined=not held.paragraphs,
            is_missing=status.is_missing,
            former=self._former(item, held),
            sketch=_sketch(item.held.record if item.held else None, held.paragraphs),
        )

    def _former(self, item: Item, now: Held) -> tuple[str, ...]:
        before = [*item.succeeds, item.held or self._deleted.get(item.record.source)]
        olds = [each.record for each in before if each]
        olds += [
            replace(each.record, translation=_digests(each.paragraphs))
            for each in before
            if each and each.is_edited
        ]
        own = _digests(now.paragraphs)
        return former.remembered(olds, item.record.source, lambda: [former.digest_of(own)])

    @cached_property
    def _deleted(self) -> dict[str, Held]:
        return {each.record.source: each for each in self._held if not each.paragraphs}

    def answered(self, answers: Mapping[str, Answer]) -> Result:
        groups = {id: items for id, items in rows.grouped(self._items) if id in answers}
        if not any(
            answers[id].has_text or self._planned_row(id, groups[id]).is_due for id in groups
        ):
            return self._approved(groups, answers)
        self._is_answered = True
        for id, items in groups.items():
            _take(answers[id], items, self._planned_row(id, items))
        for item in (item for item in self._items if item.due):
            _leave_due(item)
        self.due = []
        return self.finish({})

    def _approved(self, groups: Mapping[str, list[Item]], answers: Mapping[str, Answer]) -> Result:
        """Only the state changes, whatever else may be due."""
        for id, items in groups.items():
            for held in (item.held for item in items if item.held):
                held.record = held.record.approved(answers[id].dismisses)
        records = [
            replace(
                each.record,
                translation=_digests(each.paragraphs),
                sketch=_sketch(each.record, each.paragraphs),
            )
            for each in self._held
        ]
        return Result(None, [*records, self._end], list(self.inputs.section.earlier))


def _take(answer: Answer, items: Sequence[Item], row: Row) -> None:
    head = items[0]
    for item in items:
        item.status = answer.record if item is head else Record(machine=answer.record.machine)
        item.due, item.reasons, item.text = [], [], None
        item.is_kept = not answer.has_text and bool(item.held)
        item.is_joined = item.is_joined and answer.delivered is None
    if row.raw and answer.texts:
        head.text = answer.texts[0]
        for item in items[1:]:
            item.is_joined = True
        return
    for segment, text in zip(row.sources, answer.texts or (), strict=False):
        segment.set_typed(text)
    for segment, delivered in zip(row.sources, answer.delivered or (), strict=False):
        deliver(segment, delivered)


def _leave_due(item: Item) -> None:
    """For what nobody has translated: its old translation stays, or else the source's text."""
    held = item.held
    item.due, item.reasons = [], []
    if held and held.paragraphs:
        item.keep(held)
        old = held.record
        item.record = replace(
            item.record, key=old.key, source=old.source, text=old.text, marks=old.marks
        )
    else:
        item.status = Record(machine=True, is_missing=True)


def _wording(earlier: Iterable[Earlier | None]) -> str:
    """What people had written for a row, which has a part for each cue of a sentence."""
    return " ".join(text for each in earlier if each for text in each.translations)


def _sketch(old: Record | None, paragraphs: Sequence[Paragraph]) -> str:
    is_known = old and old.sketch and old.translation == _digests(paragraphs)
    return old.sketch if old and is_known else deletions.sketch(paragraphs)


def _digests(paragraphs: Sequence[Paragraph]) -> tuple[str, ...]:
    return tuple(paragraph.digest for paragraph in paragraphs)


def _item(paragraph: Paragraph, gap: str) -> Item:
    block, digest = paragraph.block, paragraph.digest
    record = Record(digest, digest, text=plain(block.segments), follows=block.follows)
    record = replace(record, marks=marks.packed(block.segments) if paragraph.splice else ())
    return Item(paragraph, _with_gap(record, gap))


def _with_gap(record: Record, gap: str) -> Record:
    return replace(record, gap=gap_digest(gap), written=gap_digest(gap, loosely=True))
