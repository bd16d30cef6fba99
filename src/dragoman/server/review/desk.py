"""Saves the page's answers one at a time, and takes them back."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import msgspec

from dragoman.errors import InputError
from dragoman.projects import answering
from dragoman.projects.rows import Answer
from dragoman.projects.workspace import Busy, rare_collections
from dragoman.server.refusal import Refusal
from dragoman.server.review.cards import Card
from dragoman.server.review.listing import Place, card_at
from dragoman.server.review.shelf import Sheet, Shelf, Written, content_digest

# Each step holds its whole file and that file's records, so a large file gets fewer steps.
_FEWEST_STEPS, _MOST_STEPS, _MOST_BYTES = 5, 100, 16 << 20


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
    written: Written
    saved: answering.Saved | None
    """None once it is undone."""


class Desk:
    def __init__(self, shelf: Shelf) -> None:
        self.shelf = shelf
        self._lock = threading.Lock()
        self._steps: dict[str, _Step] = {}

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
            raise Refusal(404, "the project no longer has this text; its source has changed")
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
            if not set(found) <= set(given.dismissed):
                return self._outcome("findings", given.row) | {"findings": found}
            answer = Answer(None if given.texts == card.texts else given.texts)
            answer = answer._replace(dismisses=bool(found) or _stays_dismissed(card, answer))
            try:
                saved = answering.save(self.shelf.project, sheet.target, card.row, answer, False)
            except answering.Conflict:
                self.shelf.refresh()
                return self._outcome("conflict", given.row)
            old = saved.before
            digests = (content_digest(old.source, data) for data in (old.existing, saved.data))
            written = Written(sheet.id, card.row.id, *digests)
            self._remember(given.ticket, _Step(given.row, written, saved))
            self.shelf.refresh(written)
            return self._outcome("saved", given.row)

    def undo(self, ticket: str) -> dict[str, object]:
        with self._writing():
            if not (step := self._steps.get(ticket)):
                raise InputError("this save can no longer be undone; edit the text instead")
            if step.saved:
                answering.undo(self.shelf.project, step.saved, waits=False)
                self._steps[ticket] = step._replace(saved=None)
                written = step.written
                self.shelf.refresh(written._replace(before=written.after, after=written.before))
            return self._outcome("undone", step.place)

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

    def _remember(self, ticket: str, step: _Step) -> None:
        steps = self._steps
        steps[ticket] = step
        while len(steps) > _FEWEST_STEPS:
            size = sum(len(each.saved.data or b"") for each in steps.values() if each.saved)
            if len(steps) <= _MOST_STEPS and size <= _MOST_BYTES:
                break
            del steps[next(iter(steps))]


def _stays_dismissed(card: Card, answer: Answer) -> bool:
    """Approving a text once more must not bring back the findings that were dismissed for it."""
    return card.row.is_dismissed and not answer.has_text
