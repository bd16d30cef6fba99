"""Carries out a catalogue's plan, and records the result."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from dragoman.documents.core.briefs import briefed
from dragoman.documents.core.document import Malformed, Segment
from dragoman.documents.core.entries import Entry
from dragoman.projects.catalogues import memory
from dragoman.projects.catalogues.answers import answered
from dragoman.projects.catalogues.file import CatalogueFile
from dragoman.projects.catalogues.planning import Plan, Step
from dragoman.projects.records import UNKNOWN_TERMS, Earlier, Record
from dragoman.projects.rows import Answer, Row
from dragoman.projects.update import (
    CHANGED,
    SOURCE_CHANGED,
    Inputs,
    KnownTranslation,
    Result,
    Update,
    add_listing,
    keep_if_unanswered,
    plain,
    reasons,
)
from dragoman.text.lines import MAX_LINE
from dragoman.text.marked import Marked
from dragoman.workflows.review.checked import Checked


class CatalogueUpdate(Update):
    def __init__(self, inputs: Inputs) -> None:
        super().__init__(inputs)
        self._file = file = CatalogueFile(self)
        self._editor, self.old_records = file.editor, file.records
        self._plan = plan = Plan(file)
        self.counts.update(step.change for step in plan.steps.values() if step.change)
        self.counts["removed"] = len(set(plan.gone) - plan.replaced)
        self._due = [key for key in file.sources if plan.steps[key].action == "translate"]
        self.due = [segment for key in self._due for segment in file.sources[key].segments]
        self._changed: set[str] = set()
        """The keys whose entries `prepare` has edited."""
        self.drops_work = any(not held.record.machine for held in plan.displaced.values())
        self.reads_as_empty = not (self._editor.entries or file.is_bilingual or file.records)
        if self._is_unrelated():
            raise self.unrelated()

    def _is_unrelated(self) -> bool:
        """An emptied source or a wrong --out must not empty a file, nor add to a stranger's."""
        file, plan, theirs = self._file, self._plan, self._editor.entries
        if file.is_new or plan.replaced or any(key in file.sources for key in theirs):
            return False
        if any(step.guide or step.action == "revive" for step in plan.steps.values()):
            return False
        if any(self._editor.obstacle(key) == "another form" for key in file.sources):
            return False
        own = (entry for key, entry in theirs.items() if key not in file.held)
        return self.drops_work or any(not entry.is_empty for entry in own)

    def rows(self) -> Iterator[Row]:
        return (self._row(key) for key, entry in self._file.sources.items() if entry.segments)

    def row(self, id: str) -> Row | None:
        entry = self._file.sources.get(id)
        return self._row(id) if entry and entry.segments else None

    def _row(self, key: str) -> Row:
        file, step, held = self._file, self._plan.steps[key], self._file.held.get(key)
        is_due = step.action not in ("keep", "skip") or step.change == "changed"
        if step.action == "skip":
            record = step.record
        elif not held or held.is_copy:
            record = Record(is_missing=True)
        elif held.record.source == file.digests[key] or not is_due:
            record = held.record
        else:
            is_stale = held.record.stale or not held.record.machine
            record = replace(held.record, stale=is_stale, review=SOURCE_CHANGED, dismissed=False)
        row = file.row(key, self._editor.entries.get(key), record)
        row.is_due, row.is_editable = is_due, step.action != "skip"
        guide = step.guide if record.is_missing else self._plan.earlier_for(record)
        if guide and (record.machine or record.is_missing):
            row.earlier = " | ".join(guide.translations)
        return row

    def answered(self, answers: Mapping[str, Answer]) -> Result:
        return answered(self._file, {k: (self._row(k), a) for k, a in answers.items()})

    def digests(self) -> set[str]:
        records = (each.record for each in self._file.held.values())
        return {digest for each in records for digest in (each.source, *each.translation)}

    def known(self, due: Collection[str]) -> Iterable[KnownTranslation]:
        return memory.known(self._file.sources, self._file.held, self._plan, due)

    def prepare(self) -> list[Segment]:
        editor, plan = self._editor, self._plan
        self._changed = {key for key, step in plan.steps.items() if self._apply(key, step)}
        for key in plan.gone:
            held = plan.displaced.get(key)
            is_personal = editor.entries[key].has_comment or bool(held and not held.record.machine)
            editor.remove(key, with_note=self._file.note_is_gone(key), retire=is_personal)
        self._changed |= {*plan.gone, *self._file.remove_optional(), *self._add_aliases()}
        with self.writing():
            for key in self._changed:
                if (step := plan.steps.get(key)) and step.action == "retype" and step.guide:
                    _retype(editor.segments(key), step.guide)
            segments = [segment for key in self._due for segment in editor.segments(key)]
        if long := next((each for each in self.due if len(each.source.text) > MAX_LINE), None):
            raise Malformed(None, f"{long.place}: over {MAX_LINE:,} characters; split it")
        return segments

    def requests(self, prepared: Sequence[Segment]) -> list[Marked]:
        """Only the entries near a due one are looked at, since a catalogue may be very large."""
        sources, due = self._file.sources, set(self._due)
        keys = list(sources)
        near = {at + by for at, key in enumerate(keys) if key in due for by in range(-2, 3)}
        around = [
            segment
            for key in (keys[at] for at in sorted(near) if 0 <= at < len(keys))
            for segment in (self._editor.segments(key) if key in due else sources[key].segments)
        ]
        return briefed(around, True, prepared)

    def _apply(self, key: str, step: Step) -> bool:
        """Tells whether the step changes the file."""
        if step.action in ("keep", "skip"):
            return False
        if step.action == "set":
            self._editor.set_raw(key, step.raw)
        elif step.action == "revive":
            self._editor.revive(key)
        elif step.action == "copy" and not self._file.is_bilingual:
            self._editor.copy(key)
        else:
            self._editor.translate(key)
        return True

    def _add_aliases(self) -> Iterator[str]:
        """They can be added once it is known which of their anchors the file is going to have."""
        editor = self._editor
        for key, entry in self._file.sources.items():
            if not entry.needs or key in editor.entries or key in self._changed:
                continue
            if editor.obstacle(key) or (entry.is_optional and not editor.is_in_new_container(key)):
                continue
            if editor.can_add(key):
                self._plan.steps[key].record = Record(machine=True)
                editor.copy(key)
                yield key
            else:
                self._plan.warnings.append(
                    f"{key[:80]!r} is left out, since the file has no {entry.needs}; add it by hand"
                )

    def finish(self, done: Mapping[Segment, Checked]) -> Result:
        file, plan = self._file, self._plan
        made = {key: self._editor.segments(key) for key in self._due}
        for key, segments in made.items():
            held = file.held.get(key)
            is_redone = held and held.record.source == file.digests[key] and not held.is_copy
            if guide := held.as_earlier(key) if held and is_redone else plan.steps[key].guide:
                keep_if_unanswered(segments, guide.translations, done)
            for segment in segments:
                segment.reason = reasons([segment], done, self._reason(key))
        needed = [key for key in self._changed if key in plan.steps and plan.steps[key].change]
        data, final = file.written(self._changed, needed)
        result = Result(data, [], self._earlier(), warnings=plan.warnings)
        if self._changed:
            result.warnings += [f"in its source, {each}" for each in file.source.splice.warnings]
        for key in file.sources:
            step, entry = plan.steps[key], final.get(key)
            is_ours = step.action != "skip" or key in self._changed
            if entry and is_ours and (entry.raw or not file.is_bilingual):
                self._record(result, key, entry, done)
        result.pending = file.pending(result.records)
        return result

    def _reason(self, key: str) -> str:
        step, held = self._plan.steps[key], self._file.held.get(key)
        is_redone = held and held.record.source == self._file.digests[key]
        return CHANGED if step.record.stale or (step.change == "changed" and not is_redone) else ""

    def _record(
        self, result: Result, key: str, final: Entry, done: Mapping[Segment, Checked]
    ) -> None:
        file, step = self._file, self._plan.steps[key]
        record = step.record
        if step.action == "translate":
            review = reasons(self._editor.segments(key), done, self._reason(key))
            record = replace(
                record, review=review, terms=self.terms(plain(file.sources[key].segments))
            )
        elif record.terms == UNKNOWN_TERMS:
            record = replace(record, terms=self.terms(record.text, UNKNOWN_TERMS))
        result.records.append(record := file.recorded(key, record, final))
        if record.review or (step.change and key in self._changed):
            row = file.row(key, final, record)
            if record.machine and (guide := step.guide or self._plan.earlier_for(record)):
                row.earlier = " | ".join(guide.translations)
            made = self._editor.segments(key) if step.action == "translate" else ()
            add_listing(result, row, [done[segment] for segment in made])

    def _earlier(self) -> list[Earlier]:
        """All of people's translations that the state has to keep."""
        plan = self._plan
        steps = (plan.steps[key] for key in self._changed if key in plan.steps)
        back = {step.guide for step in steps if step.record.state == "approved"}
        kept = self.earlier_without(back)
        for key in dict.fromkeys([*plan.displaced, *plan.gone]):
            held, whole = plan.displaced.get(key), "" if key in plan.steps else self._whole(key)
            if held and not held.record.machine:
                kept.append(replace(held.as_earlier(key), whole=whole))
            elif whole:
                kept.append(Earlier(key, whole=whole, is_backup=True))
        return list(dict.fromkeys(kept))

    def _whole(self, key: str) -> str:
        """Of an entry that is removed, if a person may have put more into it than its text."""
        entry = self._editor.entries[key]
        member = entry.members[0]
        text = self._file.translation.splice.text[member.start : member.end]
        has_own_note = entry.note and not self._file.has_sources_note(key)
        has_more = entry.has_comment or has_own_note or _has_further_cells(entry)
        return text if has_more else ""


def _retype(segments: Iterable[Segment], earlier: Earlier) -> None:
    """For a translation that we only have the plain text of."""
    texts = earlier.translations
    for index, segment in enumerate(segments):
        segment.set_typed(texts[min(index, len(texts) - 1)])
        segment.approved = True


def _has_further_cells(entry: Entry) -> bool:
    """Whether its row of a table has text besides the key, the source and the translation."""
    own = {"", entry.key, entry.source, *entry.translations}
    return not own.issuperset((entry.members[0].cells or {}).values())
