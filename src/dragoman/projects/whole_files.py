"""Files that are made anew when their source changes: a PDF, and a folder's other files."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from dragoman.documents.core.document import Document, Segment
from dragoman.documents.core.signatures import is_blank
from dragoman.documents.places import places
from dragoman.files import text_digest
from dragoman.projects import former
from dragoman.projects.records import Record
from dragoman.projects.rows import Answer, Row
from dragoman.projects.update import Inputs, Result, Update, add_listing, reasons
from dragoman.workflows.review.checked import Checked

_OWN_COPY = "its source changed, but it is not our copy of the old one, so it was kept"


def file_digest(data: bytes) -> str:
    """Git may give a text other line ends in each clone."""
    return text_digest(data.replace(b"\r\n", b"\n"))


class WholeFileUpdate(Update):
    def __init__(self, inputs: Inputs) -> None:
        super().__init__(inputs)
        self._source = self.source_digest = file_digest(inputs.source)
        self._found = () if inputs.existing is None else (file_digest(inputs.existing),)
        if inputs.target.format and is_blank(inputs.existing or b""):
            self._found = ()
        every = self.choose_records(self._found) if self._found else []
        # The records of a document that has lost all its text show that its source changed.
        records = [record for record in every if record.key == "" and record.source] or every[-1:]
        matching = (record for record in records if record.translation == self._found)
        old = next(matching, records[-1] if records else None)
        is_copy, is_translated = self._found == (self._source,), bool(inputs.target.format)
        self._record = Record("", self._source, self._found, machine=is_copy)
        if old and old.translation == self._found:
            self._record = replace(old, key="", machine=old.machine or is_copy)
        elif old and self._found and not is_copy:
            restored = former.restored(old, [former.digest_of(self._found)])
            self._record = replace(restored, translation=self._found) if restored else self._record
        if inputs.choices.accept and self._record.review:
            self._record = self._record.approved(dismissed=True)
        is_current = (is_copy and not is_translated) or not old or old.source == self._source
        is_redone = inputs.choices.redo and is_translated and self._record.machine
        is_old_copy = not (is_translated or is_copy) and self._record.machine
        self._is_due = not self._found or not is_current or is_redone or is_old_copy
        self._document: Document | None = None
        if self._is_due:
            self.counts["changed" if self._found else "new"] += 1
            if is_translated:
                self._document = self.read_source(inputs.source)
                self.due = self._document.segments

    def rows(self) -> Iterator[Row]:
        """One for the whole file, unless it is a mere copy."""
        record = self._record if self._found else Record(is_missing=True)
        if self._is_due and not record.machine:
            record = replace(record, stale=True)
        if self.inputs.target.format or record.review:
            yield self._row(record)

    def _row(self, record: Record) -> Row:
        row = Row("", "", record.state, [], source_digest=self._source, reason=record.review)
        row.digest, row.is_due, row.is_editable = "".join(self._found), self._is_due, False
        return row

    def digests(self) -> set[str]:
        return {self._source, *self._found}

    def finish(self, done: Mapping[Segment, Checked]) -> Result:
        earlier = list(self.inputs.section.earlier)
        is_own = bool(self._found) and not self._record.machine
        self.drops_work = is_own and self._is_due and bool(self._document)
        if not self._is_due or (is_own and not self._document):
            record = self._record.gone_stale(_OWN_COPY) if self._is_due else self._record
            result = Result(None, [self._recorded(replace(record, was=""))], earlier)
            if record.review:
                add_listing(result, self._row(record), ())
            return result
        with self.writing():
            data = self._document.write() if self._document else self.inputs.source
        result = Result(data, [], earlier, needs_backup=is_own)
        result.warnings = [f"in its source, {w}" for w in getattr(self._document, "warnings", ())]
        target, document = self.inputs.target, self._document
        found = (
            places(target.format, document, data, target.reading)
            if target.format and document
            else ()
        )
        for segment, place in zip(self.due, found, strict=True):
            translated = [Segment([segment.translation.text], place)]
            row = Row("", "", "draft", [segment], translated, place=place)
            row.reason = reasons([segment], done)
            add_listing(result, row, [done[segment]])
        # Nobody can correct these one by one, so a single note stays.
        count = len(result.review)
        review = f"{count} of its segments had warnings when it was made" if count else ""
        result.records = [self._recorded(Record("", "", (file_digest(data),), True, review))]
        return result

    def _recorded(self, record: Record) -> Record:
        olds = [each for each in self.old_records if each.key == ""]
        before = former.remembered(
            olds, self._source, lambda: [former.digest_of(record.translation)]
        )
        return replace(record, source=self._source, former=before)

    def answered(self, answers: Mapping[str, Answer]) -> Result:
        approved = self._recorded(self._record.approved(dismissed=True))
        return Result(None, [approved], list(self.inputs.section.earlier))
