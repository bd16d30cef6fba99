"""Hands what needs a person to a translator as XLIFF, and takes the delivery into the project."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from itertools import zip_longest
from pathlib import Path

from msgspec.structs import replace

from dragoman.documents.core import marks
from dragoman.documents.core.document import Segment
from dragoman.documents.core.units import Code, Token
from dragoman.documents.exchange import merging, own_markup, reading, writing
from dragoman.documents.exchange.codes import Codes, Meaning
from dragoman.documents.exchange.reading import Delivered
from dragoman.documents.exchange.skeleton import (
    Draft,
    HandedRow,
    Handoff,
    OwnMarkup,
    damaged,
    packed,
)
from dragoman.documents.formats import file_bytes, naming
from dragoman.documents.prose.transplant import as_translation, runs_of
from dragoman.files import short_digest
from dragoman.projects.answering import commit, planned
from dragoman.projects.config import Project
from dragoman.projects.records import Earlier
from dragoman.projects.rows import Answer, Row
from dragoman.projects.update import Result, Update, plain
from dragoman.projects.workspace import Workspace, write_lock
from dragoman.text.marked import Marked
from dragoman.workflows.review.checked import readable
from dragoman.workflows.summary import Report

_EDITED = (
    "somebody has changed it in the file meanwhile, and that stays; the state keeps the delivered "
    "translation"
)
_LEFT_BEHIND = "the text that it replaces had links or code of its own; the state keeps that text"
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
            name, languages = workspace.name(target)[0], (workspace.source, target.language)
            handed = [_handed(row, *languages) for row in rows]
            header = packed(Handoff(release, name, *languages, handed))
            units = [
                unit
                for number, pair in enumerate(zip(rows, handed, strict=True), 1)
                for unit in _units(number, *pair, target.language)
            ]
            yield writing.File(name, target.format.name, *languages, release, header, units)


def _needs_a_person(row: Row) -> bool:
    has_no_place = row.state == "missing" and not row.is_due
    return row.state != "approved" and bool(row.sources) and not has_no_place


def _paired(row: Row) -> list[Segment]:
    """Gives the translation of each source, or none. A picture of its own may add a description."""
    if row.is_paired:
        return row.translated
    outer = marks.outside_own(row.translated, marks.packed(row.sources))
    return outer if dataclasses.replace(row, translated=outer).is_paired else []


def _handed(row: Row, source: str, target: str) -> HandedRow:
    handed = HandedRow(
        row.id, row.record_key, row.source_digest, row.digest, plain(row.sources), [], []
    )
    for index, (ours, theirs) in enumerate(zip_longest(row.sources, _paired(row))):
        codes, draft = Codes(ours, source), None
        if theirs:
            text = as_translation(theirs, ours)
            draft = Draft(text.text, text.tags, row.reason, text.mnemonic)
        # The marks of an office file point into that file, and cannot be written to another.
        if draft and not (row.is_machine or runs_of(ours)) and (ours.marks or theirs.marks):
            own = own_markup.handed(codes, Codes(theirs, target), [*row.sources, *row.translated])
            if own.target != codes.tokens(draft.marked):
                handed.own[index] = own
                codes.meanings |= _own_meanings(own, row, target)
                spelt = {id: each.text for id, each in codes.meanings.items()}
                draft = Draft(_plain(own.target, spelt), (), row.reason)
        handed.drafts.append(draft)
        handed.codes.append({id: each.text for id, each in codes.meanings.items() if each.text})
    return handed


def _own_meanings(own: OwnMarkup, row: Row, language: str) -> dict[str, Meaning]:
    translated = [Codes(segment, language) for segment in row.translated]
    return own_markup.meanings(own, translated, [*row.sources, *row.translated])


def _units(number: int, row: Row, handed: HandedRow, language: str) -> Iterator[writing.Unit]:
    earlier = row.earlier or ("" if any(handed.drafts) else " ".join(plain(row.translated)))
    note = f"Earlier translation: {readable(earlier)}" if earlier else ""
    origin: writing.Origin = "model" if row.is_machine else "person"
    for index, (segment, draft) in enumerate(zip(row.sources, handed.drafts, strict=True)):
        segment.key, segment.note = segment.key or row.key, segment.note or row.note
        unit = writing.Unit(
            f"{number}.{index + 1}", segment, (draft, origin) if draft else None, note
        )
        if own := handed.own.get(index):
            unit = unit._replace(target=own.target, own=_own_meanings(own, row, language))
        yield unit


def merge(project: Project, xliff: Path) -> Report:
    with naming(xliff):
        deliveries = [
            (header, line, reading.units_of(file, header.target))
            for file, header, line in reading.headers(file_bytes(xliff), Handoff)
        ]
        for header, line, _ in deliveries:
            if any(not len(r.text) == len(r.drafts) == len(r.codes) > 0 for r in header.rows):
                raise damaged(line)
    with write_lock(project):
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
        texts = tuple(map(_plain, (unit.target if unit else () for unit in units), handed.codes))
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
            if not self._answer(number, handed, units, row) and is_edited:
                self._earlier.append(replace(earlier, is_backup=True))
        elif tuple(map(_bare, texts)) != tuple(map(_bare, plain(row.translated))) and is_edited:
            self._earlier.append(replace(earlier, is_backup=True))
            self._warn(number, handed, _EDITED)

    def _answer(
        self, number: int, handed: HandedRow, units: Sequence[Delivered | None], row: Row
    ) -> bool:
        """Tells whether the delivery is usable."""
        header, format = self._header, self._update.inputs.target.format
        outcomes = []
        sides = zip(row.sources, units, handed.drafts, strict=True)
        for index, (segment, unit, draft) in enumerate(sides):
            if not unit:
                self._warn(number, handed, "the XLIFF lacks a part of it, so it is left out")
                return False
            codes, is_message = Codes(segment, header.source), bool(format and format.has_entries)
            draft = draft if draft and draft.suits(segment.source) else None
            if own := handed.own.get(index):
                codes.meanings |= _own_meanings(own, row, header.target)
            outcomes.append(merging.outcome(unit, codes, draft, header.target, is_message, own))
        if not any(handed.drafts) and _has_own_address(row):
            warnings = [*outcomes[0].warnings, _LEFT_BEHIND]
            outcomes[0] = outcomes[0]._replace(warnings=warnings, approved=False)
        for warning in (warning for each in outcomes for warning in each.warnings):
            self._warn(number, handed, warning.replace("left untranslated", "left as it was"))
        if len(texts := [each.translation for each in outcomes if each.translation]) < len(
            outcomes
        ):
            return False
        is_approved = all(each.approved for each in outcomes)
        faults = "; ".join(warning for each in outcomes for warning in each.warnings)
        reason = "" if is_approved else faults or _UNCONFIRMED
        is_as_it_is = row.digest == handed.digest and all(
            each.is_untouched or (not each.parts and draft and each.translation == draft.marked)
            for each, draft in zip(outcomes, handed.drafts, strict=True)
        )
        if is_approved or not is_as_it_is:
            delivered = [each.parts or text for each, text in zip(outcomes, texts, strict=True)]
            answer = Answer(None, None if is_as_it_is else delivered, reason, handoff=self._digest)
            self.answers[row.id] = answer
            _set_inner_texts(row, texts)
        return True


def _has_own_address(row: Row) -> bool:
    """Tells whether a person's translation has a link, a picture or code that its source lacks."""
    own = marks.own(row.translated, marks.packed(row.sources))
    return not row.is_machine and any(mark.kind in ("open", "atom") for mark in own)


def _set_inner_texts(row: Row, texts: Sequence[Marked]) -> None:
    """The translation's own mark is copied from its file, with any tooltip that it has there."""
    every = [mark for segment in row.translated for mark in segment.marks]
    for segment, text in zip(_paired(row), texts, strict=False):
        if not segment.marks and any(marks.is_inside(segment, mark) for mark in every):
            segment.translation = Marked(text.text)


def _plain(tokens: Sequence[Token], codes: Mapping[str, str]) -> str:
    """With its placeholders spelt out, and without other markup."""
    return "".join(codes.get(t.id, "") if isinstance(t, Code) else t for t in tokens).strip()


def _bare(text: str) -> str:
    return "".join(text.split())
