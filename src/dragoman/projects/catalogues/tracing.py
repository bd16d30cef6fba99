"""Finds out which source each entry of a translated file was made for, and by whom."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from dragoman.documents.core import marks
from dragoman.documents.core.entries import Entry
from dragoman.documents.editing.editor import Editor, has_same_source
from dragoman.files import short_digest
from dragoman.projects import former
from dragoman.projects.records import (
    Earlier,
    Record,
    entry_digest,
    source_digest,
    value_digest,
)
from dragoman.projects.update import Update, plain

SAME_AS_SOURCE = "it is the same as its source; delete it to have it translated"
_OTHER_SOURCE = "the file says that it was made for another source"
_SOME_FORMS = "some of its plural forms were edited, and the others are still the machine's"
_LONGEST_NAME = 4  # Words. A longer text that equals its source is hardly a translation.


@dataclass(eq=False, slots=True)
class Held:
    """A translation that the file has."""

    entry: Entry
    record: Record
    is_edited: bool = False
    """A person has edited it, and may have had the recorded source or the present one in mind."""

    @property
    def is_copy(self) -> bool:
        """Tells whether it is only the source's value, as for an address or a skipped key."""
        return self.record.machine and not self.record.text

    def as_earlier(self, key: str) -> Earlier:
        record, entry = self.record, self.entry
        source = record.was if record.was and not record.machine else record.source
        return Earlier(key, source, record.text, entry.translations, entry.raw, entry.stem)


class Tracer:
    def __init__(
        self,
        update: Update,
        editor: Editor,
        sources: Mapping[str, Entry],
        records: Sequence[Record],
    ) -> None:
        self._update, self._editor, self._sources, self._records = update, editor, sources, records
        self.digests = {key: source_digest(entry) for key, entry in sources.items()}
        """This has the digest of each source entry, by its key."""
        # A merge or a killed run may leave several records for a key.
        self.by_key: dict[str | None, list[Record]] = defaultdict(list)
        for record in records:
            self.by_key[record.key].append(record)

    @cached_property
    def _by_translation(self) -> dict[tuple[str, ...], list[Record]]:
        found = defaultdict(list)
        for record in self._records:
            found[record.translation].append(record)
        return found

    @cached_property
    def _by_source(self) -> dict[str, Record]:
        return {record.source: record for record in self._records}

    def held(self, is_new_file: bool) -> dict[str, Held]:
        """Traces the entries that the source has or has had. The rest are the file's own."""
        found = {
            key: entry
            for key, entry in self._editor.entries.items()
            if (key in self._sources or key in self.by_key) and not self._is_blank(key, entry)
        }
        if not self._records and self._are_copies(found, is_new_file):
            return {key: self._copy(key, entry) for key, entry in found.items()}
        return {key: self._traced(key, entry) for key, entry in found.items()}

    def _is_blank(self, key: str, entry: Entry) -> bool:
        """An empty setting is meant to be so, as is a number's separator in some languages."""
        if not entry.is_empty:
            return False
        ours = self._sources.get(key)
        return not ours or ours.source is not None or bool(ours.segments)

    def _are_copies(self, found: Mapping[str, Entry], is_new_file: bool) -> bool:
        """People begin a translation by copying the source's file, and so do we."""
        if any(entry.source is not None for entry in found.values()):
            return False
        prose = [key for key in found if self._sources[key].segments]
        if is_new_file or not all(entry_digest(found[k]) == self.digests[k] for k in prose):
            return is_new_file
        return any(" " in text for key in prose for text in plain(self._sources[key].segments))

    def _copy(self, key: str, entry: Entry) -> Held:
        is_copy = (digest := entry_digest(entry)) == self.digests[key]
        return Held(entry, Record(key, self.digests[key], (digest,), machine=is_copy))

    def _traced(self, key: str, entry: Entry) -> Held:
        translation, present = (entry_digest(entry),), self.digests.get(key)
        own = self.by_key.get(key, ())
        same = [record for record in own if record.translation == translation]
        for record in reversed(same):
            if record.source == present:
                return Held(entry, record)
        # A person may rename a key in both files.
        renamed = (r for r in self._by_translation.get(translation, ()) if r.source == present)
        if known := next(renamed, same[-1] if same else None):
            return Held(entry, replace(known, key=key))
        if present and entry.source is None and self._update.is_untranslated(entry.translated):
            copied = set(entry.translations) & set(plain(self._sources[key].segments))
            if copied:
                return self._filled_in(key, entry)
        if not own and (guessed := self._guessed_from(entry)):
            raw = self._editor.marked(entry.raw, False)
            unmarked = Entry(key, raw, entry.span, entry.members, lambda _: [])
            unmarked.source, unmarked.texts = entry.source, entry.texts
            return Held(unmarked, replace(guessed, key=key, translation=translation))
        if own:
            return self._edited(entry, next((r for r in own if r.source == present), own[-1]))
        return self._adopted(key, entry)

    def _filled_in(self, key: str, entry: Entry) -> Held:
        """Some forms of a plural may be a person's, and then it is listed rather than replaced."""
        record = Record(key, self.digests[key], (entry_digest(entry),))
        texts = plain(self._sources[key].segments)
        if set(entry.translations) <= set(texts):
            return Held(entry, replace(record, machine=True))
        return Held(entry, replace(record, text=texts, review=SAME_AS_SOURCE))

    def _guessed_from(self, entry: Entry) -> Record | None:
        """msgmerge gives a new entry the translation of a similar one, and marks it for review."""
        if entry.previous is not None:
            return self._by_source.get(value_digest(entry.previous))
        if not entry.is_draft:
            return None
        digests = value_digest(self._editor.marked(entry.raw, False)), entry_digest(entry)
        return next((r for d in digests for r in self._by_translation.get((d,), ())), None)

    def _edited(self, entry: Entry, record: Record) -> Held:
        translation = (entry_digest(entry),)
        has_marks = self._editor.marked(entry.raw, True) != self._editor.marked(entry.raw, False)
        is_unmarked = has_marks and not entry.is_draft
        is_as_worded = bool(record.wording) and record.wording == wording_digest(entry)
        if is_as_worded and not is_unmarked:
            return Held(entry, replace(record, translation=translation))
        # A bilingual file shows the source that the person saw, unless it is the source's own file.
        ours = self._sources.get(entry.key)
        saw_old_source = bool(ours and not has_same_source(ours, entry))
        if not is_as_worded and (restored := self._restored(entry, record)):
            return Held(entry, replace(restored, translation=translation))
        edited = former.edited(record) if record.text and not is_as_worded else record.approved()
        edited = replace(edited, translation=translation)
        is_synced = record.source == self.digests.get(entry.key)
        if saw_old_source and is_synced and record.review != _OTHER_SOURCE:
            edited = former.stale(edited, source_digest(entry))
        elif entry.is_draft and record.stale:
            edited = replace(edited, stale=True)
        elif not is_unmarked and record.forms:
            untouched = tuple(each for each in form_digests(entry) if each in record.forms)
            edited = replace(edited, forms=untouched, review=_SOME_FORMS if untouched else "")
        return Held(entry, edited, is_edited=not saw_old_source)

    def _restored(self, entry: Entry, record: Record) -> Record | None:
        """A record names only the last few translations, but the state has all of a person's."""
        for each in self._earlier.get(entry.key, ()):
            if each.source != record.source and value_digest(each.raw) == entry_digest(entry):
                return former.stale(record, each.source)
        return former.restored(record, digests_of(entry))

    @cached_property
    def _earlier(self) -> dict[str, list[Earlier]]:
        found: dict[str, list[Earlier]] = defaultdict(list)
        for each in self._update.inputs.section.earlier:
            if each.raw and each.source:
                found[each.key].append(each)
        return found

    def _adopted(self, key: str, entry: Entry) -> Held:
        """A translation that we have never seen is a person's, and is left as it is."""
        ours, translation = self._sources[key], (entry_digest(entry),)
        text, markup = plain(ours.segments), marks.packed(ours.segments)
        record = Record(key, self.digests[key], translation, text=text, marks=markup)
        if entry.previous is not None or not has_same_source(ours, entry):
            was = value_digest(entry.previous or entry.source or "")
            record = replace(record, stale=True, was=was, review=_OTHER_SOURCE)
        elif entry.translations == record.text and _is_long(record.text):
            record = replace(record, review=SAME_AS_SOURCE)
        return Held(entry, record)


def _is_long(texts: Sequence[str]) -> bool:
    return any(len(text.split()) > _LONGEST_NAME for text in texts)


def wording_digest(entry: Entry) -> str:
    return short_digest(*(segment.spelt for segment in entry.translated))


def digests_of(entry: Entry) -> tuple[str, str]:
    """Gives the digests by which a translation may be known as a former one."""
    return wording_digest(entry), former.digest_of([entry_digest(entry)])


def form_digests(entry: Entry) -> tuple[str, ...]:
    """Gives a digest for each form of a plural."""
    return tuple(short_digest(each.plural, each.spelt) for each in entry.translated if each.plural)
