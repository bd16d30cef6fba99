"""Hands what needs a person to a translator as XLIFF, and takes the delivery into the project."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from msgspec.structs import replace

from dragoman.documents.core.units import Code
from dragoman.documents.exchange import merging, reading, writing
from dragoman.documents.exchange.codes import Codes
from dragoman.documents.exchange.reading import Delivered
from dragoman.documents.exchange.skeleton import Draft, HandedRow, Handoff, damaged, packed
from dragoman.documents.formats import file_bytes, naming
from dragoman.documents.prose.transplant import as_translation
from dragoman.files import short_digest
from dragoman.projects.answering import commit, planned
from dragoman.projects.config import Project
from dragoman.projects.records import Earlier
from dragoman.projects.rows import Answer, Row
from dragoman.projects.update import Result, Update, plain
from dragoman.projects.workspace import Workspace, alone
from dragoman.workflows.review.checked import readable
from dragoman.workflows.summary import Report

_EDITED = (
    "somebody has changed it in the file meanwhile, and that stays; the state keeps the delivered "
    "translation"
)
_UNCONFIRMED = "the translator has not confirmed it"


def unapproved(workspace: Workspace, language: str) -> Iterator[writing.File]:
    """Each of the language's files that has missing or stale text, or drafts."""
    release = version("dragoman")
    for update in planned(workspace, workspace.targets[language]):
        target = update.inputs.target
        with workspace.reported(target):
            rows = [row for row in update.rows() if _needs_a_person(row)]
            if not (rows and target.format):
                continue
            handed = [_handed(row, workspace.source) for row in rows]
            name, languages = workspace.name(target)[0], (workspace.source, target.language)
            header = packed(Handoff(release, name, *languages, handed))
            units = [
                unit
                for number, pair in enumerate(zip(rows, handed, strict=True), 1)
                for unit in _units(number, *pair)
            ]
            yield writing.File(name, target.format.name, *languages, release, header, units)


def _needs_a_person(row: Row) -> bool:
    has_no_place = row.state == "missing" and not row.is_due
    return row.state != "approved" and bool(row.sources) and not has_no_place


def _handed(row: Row, language: str) -> HandedRow:
    drafts: list[Draft | None] = [None] * len(row.sources)
    if row.is_paired:
        texts = map(as_translation, row.translated, row.sources)
        drafts = [Draft(each.text, each.tags, row.reason, each.mnemonic) for each in texts]
    meanings = (Codes(segment, language).meanings for segment in row.sources)
    codes = [
        {id: meaning.text for id, meaning in each.items() if meaning.text} for each in meanings
    ]
    digests = row.source_digest, row.digest
    return HandedRow(row.id, row.record_key, *digests, plain(row.sources), drafts, codes)


def _units(number: int, row: Row, handed: HandedRow) -> Iterator[writing.Unit]:
    earlier = row.earlier or ("" if row.is_paired else " ".join(plain(row.translated)))
    note = f"Earlier translation: {readable(earlier)}" if earlier else ""
    origin: writing.Origin = "model" if row.is_machine else "person"
    for index, (segment, draft) in enumerate(zip(row.sources, handed.drafts, strict=True)):
        segment.key, segment.note = segment.key or row.key, segment.note or row.note
        yield writing.Unit(
            f"{number}.{index + 1}", segment, (draft, origin) if draft else None, note
        )


def merge(project: Project, xliff: Path) -> Report:
    with naming(xliff):
        deliveries = [
            (header, line, reading.units_of(file, header.target))
            for file, header, line in reading.headers(file_bytes(xliff), Handoff)
        ]
        for header, line, _ in deliveries:
            if any(not len(r.text) == len(r.drafts) == len(r.codes) > 0 for r in header.rows):
                raise damaged(line)
    with alone(project):
        workspace = Workspace(project)
        report = Report(warnings=workspace.warnings, failures=workspace.failures)
        targets = {workspace.name(target): target for target in workspace.all_targets()}
        for header, _, units in deliveries:
            if not (target := targets.get((header.file, header.target))):
                report.failures.append(
                    f"{xliff}: the project has no {header.file[:200]!r} in {header.target[:20]!r}; "
                    "merge it in the project that it was extracted from"
                )
                continue
            with workspace.reported(target):
                update = workspace.plan(target)
                delivery = _Delivery(update, header, units, f"{xliff}, {header.file}")
                if (result := delivery.result()) is None or commit(workspace, update, result):
                    report.files += bool(delivery.answers)
                    report.segments += len(delivery.answers)
                    report.review += sum(bool(each.reason) for each in delivery.answers.values())
                    report.warnings += delivery.warnings
        return report


class _Delivery:
    """What came back for one file."""

    def __init__(
        self, update: Update, header: Handoff, units: Mapping[str, Delivered], name: str
    ) -> None:
        self._update, self._header, self._name = update, header, name
        self._digest = short_digest(packed(header))
        self.answers: dict[str, Answer] = {}
        self.warnings: list[str] = []
        self._earlier: list[Earlier] = []
        rows = {row.id: row for row in update.rows()}
        handed_ids = {handed.id for handed in header.rows}
        new = [row for row in rows.values() if row.id not in handed_ids and row.state != "approved"]
        counts = Counter(row.source_digest for row in new)
        renamed = {row.source_digest: row for row in new if counts[row.source_digest] == 1}
        for number, handed in enumerate(header.rows, 1):
            own = [units.get(f"{number}.{index + 1}") for index in range(len(handed.text))]
            row = rows.get(handed.id) or renamed.pop(handed.source_digest, None)
            self._take(number, handed, own, row)

    def result(self) -> Result | None:
        if not (self.answers or self._earlier):
            return None
        result = self._update.answered(self.answers)
        result.earlier = list(dict.fromkeys([*result.earlier, *self._earlier]))
        return result

    def _warn(self, number: int, handed: HandedRow, warning: str) -> None:
        self.warnings.append(f"{self._name}, unit {number} ({handed.text[0][:40]!r}): {warning}")

    def _take(
        self, number: int, handed: HandedRow, units: Sequence[Delivered | None], row: Row | None
    ) -> None:
        texts = tuple(map(_plain, units, handed.codes))
        drafts = tuple(_bare(draft.text) if draft else "" for draft in handed.drafts)
        is_edited = tuple(map(_bare, texts)) != drafts and any(map(str.strip, texts))
        if not (is_edited or any(unit and unit.is_approved for unit in units)):
            return
        earlier = Earlier(handed.record_key, handed.source_digest, handed.text, texts)
        if not row or row.source_digest != handed.source_digest or len(row.sources) != len(units):
            self._earlier.append(earlier)
            self._warn(
                number, handed, "its source has changed or gone; the state keeps the translation"
            )
        elif row.digest in ("", handed.digest) or row.is_machine or row.handoff == self._digest:
            self._answer(number, handed, units, row)
        elif tuple(map(_bare, texts)) != tuple(map(_bare, plain(row.translated))) and is_edited:
            self._earlier.append(replace(earlier, is_backup=True))
            self._warn(number, handed, _EDITED)

    def _answer(
        self, number: int, handed: HandedRow, units: Sequence[Delivered | None], row: Row
    ) -> None:
        header, format = self._header, self._update.inputs.target.format
        outcomes = []
        for segment, unit, draft in zip(row.sources, units, handed.drafts, strict=True):
            if not unit:
                return self._warn(number, handed, "the XLIFF lacks a part of it, so it is left out")
            codes, is_message = Codes(segment, header.source), bool(format and format.has_entries)
            draft = draft if draft and draft.suits(segment.source) else None
            outcomes.append(merging.outcome(unit, codes, draft, header.target, is_message))
        for warning in (warning for each in outcomes for warning in each.warnings):
            self._warn(number, handed, warning.replace("left untranslated", "left as it was"))
        if len(texts := [each.translation for each in outcomes if each.translation]) < len(
            outcomes
        ):
            return None
        is_approved = all(each.approved for each in outcomes)
        faults = "; ".join(warning for each in outcomes for warning in each.warnings)
        reason = "" if is_approved else faults or _UNCONFIRMED
        is_as_it_is = row.digest == handed.digest and texts == [
            d and d.marked for d in handed.drafts
        ]
        if is_approved or not is_as_it_is:
            delivered = None if is_as_it_is else texts
            self.answers[row.id] = Answer(None, delivered, reason, handoff=self._digest)
        return None


def _plain(unit: Delivered | None, codes: Mapping[str, str]) -> str:
    """With its placeholders spelt out, and without other markup."""
    tokens = unit.target if unit else ()
    return "".join(codes.get(t.id, "") if isinstance(t, Code) else t for t in tokens).strip()


def _bare(text: str) -> str:
    return "".join(text.split())
