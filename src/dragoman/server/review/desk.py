"""Saves the page's answers one at a time, and takes them back."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import msgspec

from dragoman.documents.core.message_syntax import WOULD_NOT_LOAD
from dragoman.errors import InputError
from dragoman.projects import answering
from dragoman.projects.rows import Answer
from dragoman.projects.workspace import Busy, rare_collections
from dragoman.server.refusal import Refusal
from dragoman.server.review.cards import Card
from dragoman.server.review.listing import Place, card_at
from dragoman.server.review.shelf import Sheet, Shelf, Version, Written

# Each step holds its whole file and that file's records, so a large file gets fewer steps.
_FEWEST_STEPS, _MOST_STEPS, _MOST_BYTES = 5, 100, 16 << 20
# After a save into a file with more rows, only the saved row is replaced. Reading such a file again
# would take longer than the save itself.
_MOST_REREAD = 500


class Typed(msgspec.Struct):
    row: Place
    texts: list[str]


class Submitted(Typed):
    version: str
    """Of the row that the person saw."""
    ticket: str
    """The page's name for this save. A request that is repeated is not carried out twice."""
    dismissed: list[str] = []
    """The findings that the person has seen."""


class _Step(NamedTuple):
    place: Place
    undoing: Written
    saved: answering.Saved


class Desk:
    def __init__(self, shelf: Shelf) -> None:
        self.shelf = shelf
        self._lock = threading.Lock()
        self._steps: dict[str, _Step] = {}
        self._undone: dict[str, Place] = {}
        """Both are by ticket."""

    def catch_up(self) -> None:
        """Reads what has changed on disk. It waits for no save, which does the same at its end."""
        if self._lock.acquire(blocking=False):
            try:
                self.shelf.refresh()
            finally:
                self._lock.release()

    def find(self, place: Place) -> tuple[Sheet, Card]:
        sheet = self.shelf.sheets.get(place.file)
        if sheet and sheet.failure:
            raise InputError(sheet.failure)
        if not sheet or place.id not in sheet.cards:
            raise Refusal(
                404, "the project no longer has this row; search for its text, and edit it there"
            )
        return sheet, sheet.cards[place.id]

    def save(self, given: Submitted) -> dict[str, object]:
        """The outcome is "saved", or else "conflict" or "findings", and nothing is written."""
        with self._writing():
            if given.ticket in self._steps:
                return self._outcome("saved", given.row)
            sheet, card = self.find(given.row)
            if card.version != given.version:
                return self._outcome("conflict", given.row)
            found = card.findings_for(given.texts)
            if fault := next((each for each in found if each.startswith(WOULD_NOT_LOAD)), None):
                raise answering.unloadable(fault)
            if not set(found) <= set(given.dismissed):
                return self._outcome("findings", given.row) | {"findings": found}
            answer = Answer(None if given.texts == card.texts else given.texts)
            answer = answer._replace(dismisses=bool(found) or _stays_dismissed(card, answer))
            project = self.shelf.project
            try:
                saved = answering.save(project, sheet.target, card.row, answer, waits=False)
            except answering.Conflict:
                self.shelf.refresh()
                return self._outcome("conflict", given.row)
            self._note(given, sheet, saved)
            return self._outcome("saved", given.row)

    def undo(self, ticket: str) -> dict[str, object]:
        with self._writing():
            if step := self._steps.get(ticket):
                answering.undo(self.shelf.project, step.saved, waits=False)
                self._undone[ticket] = self._steps.pop(ticket).place
                self.shelf.refresh(step.undoing)
            if ticket not in self._undone:
                raise InputError("this save can no longer be undone; edit the text instead")
            return self._outcome("undone", self._undone[ticket])

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._lock, rare_collections():
            self.shelf.refresh()
            try:
                yield
            except Busy as error:
                raise Refusal(429, str(error), retry_after=1) from None

    def _outcome(self, outcome: str, place: Place) -> dict[str, object]:
        card = card_at(self.shelf.sheets, place)
        return {"outcome": outcome, "row": card.record(place.file) if card else None}

    def _note(self, given: Submitted, sheet: Sheet, saved: answering.Saved) -> None:
        inputs, place, old, new = saved.before, given.row, None, None
        # The first save into a new file may change its other rows too, such as their plural forms.
        if saved.row and inputs.existing and len(sheet.cards) > _MOST_REREAD:
            old = sheet.cards[place.id]
            new = old.after_save(saved.row)
        before = Version.of(inputs.source, inputs.existing, inputs.section)
        after = Version.of(inputs.source, saved.data, saved.section)
        undoing = Written(place.file, place.id, after, before, old)
        self._remember(given.ticket, _Step(place, undoing, saved._replace(row=None)))
        self.shelf.refresh(Written(place.file, place.id, before, after, new))

    def _remember(self, ticket: str, step: _Step) -> None:
        steps = self._steps
        steps[ticket] = step
        while len(steps) > _FEWEST_STEPS:
            size = sum(len(each.saved.data or b"") for each in steps.values())
            if len(steps) <= _MOST_STEPS and size <= _MOST_BYTES:
                break
            del steps[next(iter(steps))]


def _stays_dismissed(card: Card, answer: Answer) -> bool:
    """Approving a text once more must not bring back the findings that were dismissed for it."""
    return card.row.is_dismissed and not answer.has_text
