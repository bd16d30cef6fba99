"""Files that are made anew when their source changes: a PDF, and a folder's other files."""

from collections.abc import Mapping

from dragoman.documents.core.document import Document, Segment
from dragoman.files import text_digest
from dragoman.projects.state import Record
from dragoman.projects.update import Inputs, Result, Update, plain, reasons, to_review, written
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
        every = self.records(self._found, lambda record: record.translation)
        # The records of a document that has lost all its text show that its source changed.
        records = [record for record in every if record.key == "" and record.source] or every[-1:]
        matching = (record for record in records if record.translation == self._found)
        self._old = next(matching, records[-1] if records else None)
        old, is_copy = self._old, self._found == (self._source,)
        self._is_ours = is_copy or bool(old and old.machine and old.translation == self._found)
        is_current = (is_copy and not inputs.target.format) or not old or old.source == self._source
        self._is_due = not self._found or not is_current
        self._document: Document | None = None
        if self._is_due:
            self.counts["changed" if self._found else "new"] += 1
            if inputs.target.format:
                self._document = self.read_source(inputs.source)
                self.due = self._document.segments

    def finish(self, done: Mapping[Segment, Checked]) -> Result:
        is_own = bool(self._found) and not self._is_ours
        self.drops_work = is_own and self._is_due and bool(self._document)
        if not self._is_due or (is_own and not self._document):
            old = self._old
            review = old.review if old and old.translation == self._found else ""
            review = _OWN_COPY if self._is_due else review
            record = Record("", self._source, self._found, self._is_ours, review)
            listed = [to_review(record, (), "", "", (), "")] * bool(review)
            return Result(None, [record], listed)
        data = written(self._document.write) if self._document else self.inputs.source
        result = Result(data, [Record("", self._source, (file_digest(data),), True)])
        result.needs_backup = is_own
        result.warnings = [f"in its source, {w}" for w in getattr(self._document, "warnings", ())]
        for segment in self.due:
            if review := reasons([segment], done):
                record, text = (
                    Record(review=review, text=plain([segment])),
                    segment.translation.text,
                )
                result.review.append(
                    to_review(record, [text], segment.place, "", [done[segment]], "")
                )
        if count := len(result.review):  # Nobody can correct these one by one, so one note stays.
            review = f"{count} of its segments had warnings when it was made"
            result.records = [Record("", self._source, (file_digest(data),), True, review)]
        return result
