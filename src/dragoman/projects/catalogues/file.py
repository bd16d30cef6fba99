"""A source catalogue with its translation: what the file has, and how edits to it are checked."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

from msgspec.structs import replace

from dragoman.documents.core import marks
from dragoman.documents.core.catalogue import Catalogue, CatalogueDocument
from dragoman.documents.core.entries import Entry
from dragoman.documents.editing.editor import Editor, paired
from dragoman.documents.pairs import as_it_stands
from dragoman.files import short_digest
from dragoman.projects import former
from dragoman.projects.catalogues.tracing import Tracer, digests_of, form_digests, wording_digest
from dragoman.projects.records import Record, entry_digest
from dragoman.projects.rows import Row
from dragoman.projects.update import Update, plain


class CatalogueFile:
    def __init__(self, update: Update) -> None:
        self.update, inputs = update, update.inputs
        target, section = inputs.target, inputs.section
        assert target.format
        self.source = target.format.read_catalogue(inputs.source, target.reading).catalogue
        self.sources = self.source.entries
        self.is_bilingual = target.format.kind == "bilingual" or any(
            entry.source is not None for entry in self.sources.values()
        )
        if target.in_place and self.sources and not self.is_bilingual:
            raise update.refusal(": it has no column for a language; give another --out")
        self.is_new = not (inputs.existing or b"").strip(b" \t\r\n\xef\xbb\xbf")
        """A new file begins as a copy of its source."""
        with update.reading():
            is_source = self.is_new or target.in_place
            self.translation = self.source if is_source else self._read(inputs.existing or b"")
        self.editor = Editor(target.format, self.source, self.translation)
        self.records = [] if self.is_new else [*section.records, *section.pending]
        tracer = Tracer(update, self.editor, self.sources, self.records)
        self.held = tracer.held(self.is_new)
        self.digests, self.records_by_key = tracer.digests, tracer.by_key

    def _read(self, data: bytes) -> Catalogue:
        document = self.update.read_translation(data, self.is_bilingual)
        assert isinstance(document, CatalogueDocument)
        return document.catalogue

    def has_sources_note(self, key: str) -> bool:
        """Whether the entry's comment is only a copy of the one that its source had."""
        note = short_digest(self.editor.entries[key].note)
        return bool(note) and any(each.note == note for each in self.records_by_key.get(key, ()))

    def note_is_gone(self, key: str) -> bool:
        """A comment that the source still has is the heading of the entries that follow."""
        first_line = self.editor.entries[key].note.partition("\n")[0]
        return self.has_sources_note(key) and first_line not in self._source_notes

    @cached_property
    def _source_notes(self) -> set[str]:
        return {line for entry in self.sources.values() for line in entry.note.split("\n")}

    def remove_optional(self) -> Iterator[str]:
        """From a new file. It yields their keys."""
        for key, entry in self.sources.items() if self.is_new else ():
            if entry.is_optional and not entry.needs:
                self.editor.remove(key, with_note=True)
                yield key

    def written(
        self, changed: Collection[str], needed: Collection[str]
    ) -> tuple[bytes | None, Mapping[str, Entry]]:
        """The edited file and its entries. Reading it again is the last guard against a loss.

        Only the `changed` keys may differ from before, and the `needed` ones have to be there.
        """
        update = self.update
        if not changed and not self.is_new:
            return None, self.editor.entries
        with update.writing():
            data = self.editor.write()
            final = paired(self.source, self._read(data))
        for key, entry in () if self.is_new else self.editor.entries.items():
            if not (key in changed or _is_same(entry, final.get(key)) or entry.is_empty):
                raise update.refusal(
                    f": its layout does not let us edit it without changing {key[:80]!r} too; "
                    "add or change its entries by hand"
                )
        if lacking := next((key for key in needed if key not in final), None):
            raise update.refusal(f": it has no place for {lacking[:80]!r}; add that entry by hand")
        return None if data == update.inputs.existing else data, final

    def recorded(self, key: str, record: Record, final: Entry) -> Record:
        """The record with the digests of both sides as they are now."""
        ours, held, source = self.sources[key], self.held.get(key), self.digests[key]
        is_unapproved = record.machine or record.stale
        is_as_before = held and held.record is record and held.entry.raw == final.raw
        is_complete = record.wording or not (is_unapproved and record.text)
        if is_as_before and is_complete and record.source == source and not final.note:
            return record
        # A translation keeps its record's text while its key is skipped.
        text = plain(ours.segments) or (record.text if record.source == source else ())
        return replace(
            record,
            key=key,
            source=source,
            translation=(entry_digest(final),),
            text=text,
            wording=wording_digest(final) if text and is_unapproved else "",
            note=short_digest(final.note) if final.note.split() == ours.note.split() else "",
            marks=marks.packed(ours.segments),
            former=self._former(key, record, final),
            forms=form_digests(final) if text and record.machine else record.forms,
        )

    def _former(self, key: str, record: Record, final: Entry) -> tuple[str, ...]:
        olds, source = list(self.records_by_key.get(key, ())), self.digests[key]
        if (held := self.held.get(key)) and held.record.source != source:
            # A platform may spell it otherwise when it puts it back, so its words are noted.
            olds = [each for each in olds if each.translation != held.record.translation]
            olds.append(replace(held.record, wording=wording_digest(held.entry)))
        olds = [Record(former=record.former), *(each for each in olds if each.text)]
        return former.remembered(olds, source, lambda: digests_of(final))

    def pending(self, records: Collection[Record]) -> list[Record]:
        """Those that the state does not have yet."""
        old = set(map(id, self.records))
        return [record for record in records if id(record) not in old]

    def row(self, key: str, theirs: Entry | None, record: Record) -> Row:
        ours = self.sources[key]
        # A bilingual file's own header decides which forms its plurals have.
        has_own_source = theirs and theirs.source == ours.source
        is_bilingual = theirs is not None and theirs.source is not None
        sources = theirs.segments if theirs and is_bilingual and has_own_source else ours.segments
        row = Row.of(record, key, key.replace("\x04", "|"), sources or ours.segments)
        row.source_digest, row.record_key, row.note = self.digests[key], key, ours.note
        if theirs and not record.is_missing:
            row.translated, row.digest = theirs.translated, entry_digest(theirs)
            row.no_prose = [] if row.translated else as_it_stands(theirs)
            row.place = next((each.place for each in row.translated or row.no_prose), "")
            if theirs.is_draft and row.state == "approved":
                row.state = "draft"
            if not row.is_paired:
                row.raw = ours.raw if ours.source is None else ours.source, theirs.raw
        return row


def _is_same(old: Entry, new: Entry | None) -> bool:
    return bool(new and (new.raw == old.raw or entry_digest(new) == entry_digest(old)))
