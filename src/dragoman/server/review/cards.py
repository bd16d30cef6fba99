"""A row as the page shows it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from dragoman.projects.findings import findings, findings_for_typed
from dragoman.projects.rows import Row
from dragoman.server.review.references import References


class Card:
    """What takes time is worked out only once, and only when it is asked for."""

    def __init__(self, row: Row, references: References, old: "Card | None" = None) -> None:
        """`old` is the same row from an earlier reading of its file."""
        self.row, self.references = row, references
        # A text area has only one kind of line break.
        self.fields = [f._replace(text=f.text.replace("\r\n", "\n")) for f in row.fields]
        self.version = f"{row.source_digest}:{row.digest}"
        """It changes when the source or the translation does."""
        self.known_findings: list[str] | None = None
        if old and (old.version, old.row.is_dismissed) == (self.version, row.is_dismissed):
            self.known_findings = old.known_findings

    def after_save(self, row: Row) -> "Card":
        """The card for what has become of this row.

        A row's segments keep their whole parsed file in memory, so the new ones are let go.
        """
        card = Card(row, self.references)
        card.known_findings = card.findings
        card.row = replace(row, sources=self.row.sources, translated=[], no_prose=[])
        return card

    @property
    def findings(self) -> list[str]:
        if self.known_findings is None:
            references = self.references
            self.known_findings = findings(self.row, *references.direction, references.glossary)
        return self.known_findings

    @property
    def texts(self) -> list[str]:
        return [field.text for field in self.fields]

    def findings_for(self, texts: Sequence[str]) -> list[str]:
        if list(texts) == self.texts:
            return self.findings
        references = self.references
        return findings_for_typed(self.row, texts, *references.direction, references.glossary)

    @cached_property
    def searched(self) -> str:
        texts = (text for field in self.fields for text in (field.source, field.text))
        return "\n".join([self.row.key, self.row.note, *texts]).casefold()

    def record(self, file: str) -> dict[str, object]:
        """For JSON."""
        row = self.row
        return {
            "file": file,
            "id": row.id,
            "version": self.version,
            "language": self.references.direction.target,
            "key": row.key,
            "state": row.state,
            "fields": [field._asdict() for field in self.fields],
            "isEditable": row.is_editable,
            "note": row.note,
            "reason": row.reason,
            "earlier": row.earlier,
            "findings": self.findings,
        }
