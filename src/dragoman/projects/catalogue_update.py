"""Brings a catalogue up to date, entry by entry."""

import re
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from dragoman.documents.conventions import conformed
from dragoman.documents.core.document import Entry, Segment
from dragoman.projects.state import Record, entry_digest, source_digest, value_digest
from dragoman.projects.update import (
    BOTH_CHANGED,
    CHANGED,
    SIMILAR,
    Inputs,
    KnownTranslation,
    Result,
    Update,
    plain,
    reasons,
    to_review,
    written,
)
from dragoman.workflows.review.checked import Checked

_KEPT_VALUE = "its source changed, and is not for a model to translate, so it was kept"
_SAME_AS_SOURCE = "it is the same as its source; delete it to have it translated"
_LONGEST_NAME = 4  # Words. A longer text that equals its source is hardly a translation.
_LISTED = 5
_RENAMED = 80  # The ratio from which a text whose key changed too is still taken for the same.


@dataclass(eq=False)
class _Held:
    """A translation that the file has."""

    entry: Entry
    record: Record
    """Its source is empty if nothing tells what that was."""
    is_edited: bool = False
    """By a person, and we cannot tell whether for the recorded source or for the present one."""
    is_used: bool = False


class CatalogueUpdate(Update):
    def __init__(self, inputs: Inputs) -> None:
        super().__init__(inputs)
        target, existing = inputs.target, inputs.existing
        assert target.format
        self._format = format = target.format
        self._document = self.read_source(
            conformed(format, inputs.source, existing, target.reading.encoding)
        )
        every = self._document.entries
        self._is_bilingual = any(entry.source is not None for entry in every)
        if target.in_place and every and not self._is_bilingual:
            raise self.refusal(": it has no column for a language; give another --out")
        theirs = self.read_translation(existing, self._is_bilingual) if existing else None
        self._theirs = {entry.key: entry for entry in theirs.entries} if theirs else {}
        if theirs and theirs.header and self._document.header:
            self._document.header.kept = theirs.header.raw or None
        self._entries = {entry.key: entry for entry in every}
        self._sources = {k: source_digest(e) for k, e in self._entries.items()}
        self._held = self._find_held()
        self._kept: dict[str, _Held] = {}
        self._guides: dict[str, _Held] = {}
        self._match()
        self._check_related()

    def _find_held(self) -> dict[str, _Held]:
        found = {key: e for key, e in self._entries.items() if self._is_bilingual and e.raw}
        for key, entry in self._theirs.items():
            ours = self._entries.get(key)
            is_setting = ours and not ours.segments and not self._is_bilingual
            if is_setting or not entry.is_empty:
                found[key] = entry
        records = self.records(
            [key + entry_digest(entry) for key, entry in found.items()],
            lambda record: [(record.key or "") + each for each in record.translation],
        )
        by_key: dict[str | None, list[Record]] = defaultdict(list)
        by_translation: dict[tuple[str, ...], list[Record]] = defaultdict(list)
        for record in records:
            by_key[record.key].append(record)
            by_translation[record.translation].append(record)
        if not records and self._is_copy(found):
            return {}
        return {key: self._traced(e, by_key[key], by_translation) for key, e in found.items()}

    def _is_copy(self, found: Mapping[str, Entry]) -> bool:
        """People begin a translation by copying the source's file."""
        prose = [e for key, e in self._entries.items() if e.segments and key in found]
        is_same = all(entry_digest(found[e.key]) == self._sources[e.key] for e in prose)
        return is_same and any(" " in text for e in prose for text in plain(e.segments))

    def _traced(
        self,
        entry: Entry,
        own: list[Record],
        by_translation: Mapping[tuple[str, ...], list[Record]],
    ) -> _Held:
        """Finds out which source a translation was made for, and by whom."""
        key, translation = entry.key, (entry_digest(entry),)
        present, ours = self._sources.get(key), self._entries.get(key)
        if entry.previous is not None:
            source, text = value_digest(entry.previous), tuple(entry.previous.split("\0"))
            return _Held(entry, Record(key, source, translation, text=text))
        # A merge may leave several records for a key, and a person may rename one in both files.
        same = [record for record in own if record.translation == translation]
        renamed = (r for r in by_translation.get(translation, ()) if r.source == present)
        if record := next((r for r in same if r.source == present), None) or next(renamed, None):
            return _Held(entry, record)
        if same:
            return _Held(entry, same[-1])
        if entry.unmarked is not None and not own:
            # msgmerge without --previous: the translation of another source, marked as fuzzy.
            unmarked = (value_digest(entry.unmarked),)
            if guessed := by_translation.get(unmarked) or by_translation.get(translation):
                return _Held(entry, guessed[0])
        if entry.source is not None and not (own and self.inputs.target.in_place):
            source = source_digest(entry)
            return _Held(entry, Record(key, source, translation, text=plain(entry.segments)))
        if own:
            record = next((r for r in own if r.source == present), own[-1])
            record = replace(record, translation=translation, machine=False, review="")
            return _Held(entry, record, is_edited=True)
        text = plain(ours.segments) if ours else ()
        is_same = translation[0] == present and any(len(t.split()) > _LONGEST_NAME for t in text)
        review = _SAME_AS_SOURCE * (is_same and not self.inputs.accept)
        return _Held(entry, Record(key, present or "", translation, review=review, text=text))

    def _match(self) -> None:
        for key, entry in self._entries.items():
            held = self._held.get(key)
            # What was only copied is due once it is among the keys to translate.
            is_copy = held and entry.segments and held.record.machine and not held.record.text
            if held and held.record.source == self._sources[key] and not is_copy:
                self._keep(entry, held, "kept")
        vacated: dict[str, deque[_Held]] = defaultdict(deque)
        for held in self._held.values():
            vacated[held.record.source] += [held] * (not held.is_used and bool(held.record.text))
        for key, entry in self._entries.items():
            if key not in self._kept and (waiting := vacated[self._sources[key]]):
                self._keep(entry, waiting.popleft(), "moved")
        for key, entry in self._entries.items():
            if key not in self._kept:
                self._replace(entry, self._held.get(key))
        self._find_guides()
        self.counts["removed"] = sum(not held.is_used for held in self._held.values())
        for held in self._held.values():
            self.pairs += self._pairs(held)

    def _check_related(self) -> None:
        """An emptied source or a wrong --out would cost all that people wrote in the file."""
        kept = set(self._kept.values())
        dropped = (held for held in self._held.values() if held not in kept)
        self.drops_work = any(not held.record.machine for held in dropped)
        self.reads_as_empty = not (self._theirs or self._is_bilingual or self.old_records)
        if self._theirs.keys() & self._entries.keys() or kept:
            return
        # Where the source is the key, a changed one is known only by the state or by its likeness.
        if self.drops_work and not (self._guides and (self.old_records or self._is_bilingual)):
            raise self.unrelated()

    def _keep(self, entry: Entry, held: _Held, change: str) -> None:
        entry.kept = held.entry.moved_to(entry.stem)
        held.is_used, self._kept[entry.key] = True, held
        self.counts[change] += bool(entry.segments) or change == "changed"

    def _replace(self, entry: Entry, held: _Held | None) -> None:
        if held and not held.is_used:
            record = held.record
            is_own = not record.machine and record.translation != (record.source,)
            if held.is_edited or (is_own and not entry.segments):
                was_updated = entry_digest(held.entry) == self._sources[entry.key]
                reason = (BOTH_CHANGED if held.is_edited else _KEPT_VALUE) * (not was_updated)
                held.record = replace(record, review=reason, text=())
                self._keep(entry, held, "changed")
                return
            held.is_used, self._guides[entry.key] = True, held
        self.due += entry.segments

    def _find_guides(self) -> None:
        """Where the source is the key, as in PO, a changed one looks like a new entry."""
        new = [e for k, e in self._entries.items() if e.segments and k not in self._kept]
        gone = {h: " ".join(h.record.text) for h in self._held.values() if not h.is_used}
        for entry in new:
            if gone and entry.key not in self._guides:
                from rapidfuzz import fuzz, process

                text = " ".join(plain(entry.segments))
                # A plural's key has only the first of its sources.
                is_keyed_by_text = (
                    text in entry.key
                    or "\0" in (entry.source or "")
                    or entry.key.endswith(entry.source or "\0")
                )
                least = SIMILAR if is_keyed_by_text else _RENAMED
                if best := process.extractOne(text, gone, scorer=fuzz.ratio, score_cutoff=least):
                    held = best[2]
                    held.is_used, self._guides[entry.key] = True, held
                    del gone[held]
            self.counts["changed" if entry.key in self._guides else "new"] += 1

    def _pairs(self, held: _Held) -> list[KnownTranslation]:
        record, entry = held.record, held.entry
        if record.review or not record.text or record.translation == (record.source,):
            return []
        is_stale = record.source != self._sources.get(entry.key)
        if entry.is_draft and not (record.machine or is_stale):
            return []  # Nothing tells how good it is.
        segments = (self._entries.get(entry.key) or entry).segments
        has_tags = entry.source is not None and any(each.source.tags for each in segments)
        targets = entry.translations
        # More than two forms of a plural have one source, and would match each other's.
        if has_tags or len(targets) != len(record.text) or len(set(record.text)) < len(targets):
            return []
        context = segments[0].context if segments else ""
        pairs = zip(record.text, targets, strict=True)
        return [KnownTranslation(*pair, context, record.machine, is_stale) for pair in pairs]

    def finish(self, done: Mapping[Segment, Checked]) -> Result:
        for key, entry in self._entries.items():
            first = [CHANGED] * (key in self._guides)
            for segment in entry.segments:
                segment.reason = reasons([segment], done, *first) if segment in done else ""
        data, final = None, self._theirs
        if not self._is_as_before():
            data = written(self._document.write)
            final = {
                e.key: e for e in self.read_translation(data, self._is_bilingual, True).entries
            }
            self._check_kept(final)
            if self._is_alike(data, final):
                data, final = None, self._theirs
        result = Result(data, [], warnings=self._losses(final) if data else [])
        result.warnings += [f"in its source, {w}" for w in self._document.warnings if self.due]
        for key, entry in self._entries.items():
            if key in final and (final[key].raw or not self._is_bilingual):
                self._record(result, entry, final[key], done)
        return result

    def _is_as_before(self) -> bool:
        """Then the file stays, whatever its layout. In a table, other columns may have changed."""
        listed = [e for e in self._entries.values() if not (e.is_optional and e.kept is None)]
        before = [(entry.key, entry.raw) for entry in self._theirs.values()]
        is_same = [(entry.key, entry.kept) for entry in listed] == before
        return is_same and bool(self.inputs.existing) and not self._format.is_table

    def _is_alike(self, data: bytes, final: Mapping[str, Entry]) -> bool:
        if self._format.is_table or self.due or not self.inputs.existing:
            return data == self.inputs.existing
        ours, theirs = (
            [(k, (entry_digest(e),), e.source) for k, e in each.items() if k in self._entries]
            for each in (final, self._theirs)
        )
        return ours == theirs and self._theirs.keys() <= final.keys()

    def _check_kept(self, final: Mapping[str, Entry]) -> None:
        """The last guard against losing a translation whose form does not fit the source's."""
        for key, held in self._kept.items():
            old = {" ".join(t.split()) for t in held.entry.translations}
            new = final[key].translations if key in final else ()
            if old and not old & {" ".join(text.split()) for text in new}:
                raise self.refusal(
                    f": the translation of {key!r} has another form than its source; give it the "
                    "same, or delete it"
                )

    def _losses(self, final: Mapping[str, Entry]) -> list[str]:
        """What a person may have put into the file, and we have no place for."""
        known = {record.key for record in self.old_records}
        unknown = [k for k, held in self._held.items() if not held.is_used and k not in known]
        notes = {segment.note for entry in final.values() for segment in entry.segments}
        all_notes = re.sub(r"\s", "", "".join(notes))
        comments = {
            segment.note: None
            for held in self._kept.values()
            for segment in held.entry.segments
            if segment.note not in notes and re.sub(r"\s", "", segment.note) not in all_notes
        }
        lost = (("entries", unknown), ("comments", [] if self._is_bilingual else list(comments)))
        return [
            f"dropped these {what}, which the source does not have: {_listed(names)}"
            for what, names in lost
            if names
        ]

    def _record(
        self, result: Result, entry: Entry, final: Entry, done: Mapping[Segment, Checked]
    ) -> None:
        key, guide = entry.key, self._guides.get(entry.key)
        if held := self._kept.get(key):
            machine, review = held.record.machine, held.record.review
        else:
            first = [CHANGED] * bool(guide and entry.segments)
            machine, review = True, reasons(entry.segments, done, *first)
        # A copy's record has no text, but a translation's keeps its own while its key is skipped.
        text = plain(entry.segments) or (held.record.text if held else ())
        record = Record(key, self._sources[key], (entry_digest(final),), machine, review, text)
        result.records.append(record)
        if review:
            is_lost = guide and not guide.record.machine
            old = guide.entry.translations if guide and is_lost else ()
            texts = final.translations or [final.raw]
            place = final.segments[0].place if final.segments else ""
            made = [done[segment] for segment in entry.segments if segment in done]
            name = key.replace("\x04", "|")
            result.review.append(to_review(record, texts, place, name, made, " | ".join(old)))


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _LISTED:,} more" * (len(names) > _LISTED)
    return ", ".join(repr(name[:80]) for name in names[:_LISTED]) + more
