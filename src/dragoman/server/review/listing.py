"""Chooses the rows that the page lists, a stretch at a time, and what it shows beside one."""

from collections.abc import Iterator, Mapping
from typing import Literal

import msgspec

from dragoman.projects.records import State
from dragoman.server.review.cards import Card
from dragoman.server.review.shelf import Sheet

_STRETCH = 100
_NEIGHBOURS = 2


class Place(msgspec.Struct, frozen=True):
    file: str
    id: str


class Filter(msgspec.Struct):
    language: str = ""
    file: str = ""
    state: State | Literal["open", "findings", "all"] = "open"
    search: str = ""

    def takes_sheet(self, sheet: Sheet) -> bool:
        return self.language in ("", sheet.target.language) and self.file in ("", sheet.id)

    def takes_state(self, card: Card) -> bool:
        if self.state == "open":
            return card.row.state != "approved" or bool(card.findings)
        if self.state == "findings":
            return bool(card.findings)
        return self.state in ("all", card.row.state)


def card_at(sheets: Mapping[str, Sheet], place: Place) -> Card | None:
    sheet = sheets.get(place.file)
    return sheet.cards.get(place.id) if sheet else None


def stretch(sheets: Mapping[str, Sheet], chosen: Filter, at: Place | None) -> dict[str, object]:
    """The chosen rows on both sides of a place, or else the first ones.

    A number would not do as the place, since rows leave the list as they are approved.
    """
    found: list[tuple[str, Card]] = []
    middle, marked = 0, card_at(sheets, at) if at else None
    words = chosen.search.casefold().split()
    for file, card in _cards(sheets, chosen):
        if card is marked:
            middle = len(found)
        if all(word in card.searched for word in words) and chosen.takes_state(card):
            found.append((file, card))
    start, end = max(middle - _STRETCH, 0), min(middle + _STRETCH, len(found))
    return {
        "before": [card.record(file) for file, card in found[start:middle]],
        "onward": [card.record(file) for file, card in found[middle:end]],
        "above": start,
        "below": len(found) - end,
    }


def _cards(sheets: Mapping[str, Sheet], chosen: Filter) -> Iterator[tuple[str, Card]]:
    for sheet in filter(chosen.takes_sheet, sheets.values()):
        for card in sheet.cards.values():
            yield sheet.id, card


def surroundings(sheets: Mapping[str, Sheet], sheet: Sheet, card: Card) -> dict[str, object]:
    """Its neighbours in the file, whatever their state, and its terms and near matches."""
    cards = list(sheet.cards.values())
    at, sources = cards.index(card), [field.source for field in card.fields]
    approved = [
        field
        for _, other in _cards(sheets, Filter(language=sheet.target.language))
        if other.row.state == "approved" and other is not card
        for field in other.fields
    ]
    matches = card.references.near(sources[0], approved) if sources else []
    before, after = cards[max(at - _NEIGHBOURS, 0) : at], cards[at + 1 : at + 1 + _NEIGHBOURS]
    return {
        "before": [each.fields[0]._asdict() for each in before if each.fields],
        "after": [each.fields[0]._asdict() for each in after if each.fields],
        "terms": list(card.references.terms(sources).items()),
        "matches": [match._asdict() for match in matches],
    }
