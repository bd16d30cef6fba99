"""What the page asks of the server. Only the page uses these routes, and any release may change
them."""

import inspect
from collections.abc import Callable
from typing import Any

import msgspec
from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from dragoman.documents.core.locales import described
from dragoman.errors import InputError, first_line
from dragoman.files import text_digest
from dragoman.server.endpoints import json_response
from dragoman.server.refusal import Refusal
from dragoman.server.review import listing
from dragoman.server.review.desk import Desk, Submitted, Typed
from dragoman.server.review.listing import Filter, Place
from dragoman.server.settings import MAX_BODY
from dragoman.text import languages

router = APIRouter(prefix="/api")


def _route(handler: Callable[[Desk, Any], object]) -> Callable[[Desk, Any], object]:
    """Serves it under its own name, on a thread. Its parameter `asked` is the request's JSON."""
    kind = inspect.signature(handler).parameters["asked"].annotation

    async def endpoint(request: Request) -> Response:
        request.app.state.session.check_key(request)
        if len(body := await request.body()) > MAX_BODY:
            raise Refusal(413, f"the text is over {MAX_BODY >> 20} MiB; edit it in the file")
        try:
            asked = msgspec.json.decode(body, type=kind)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise InputError(f"the request is malformed: {first_line(error)}") from None
        return json_response(await run_in_threadpool(handler, request.app.state.desk, asked))

    router.add_api_route(f"/{handler.__name__}", endpoint, methods=["POST"])
    return handler


class _Known(msgspec.Struct):
    changes: int = 0


class _Stretch(msgspec.Struct):
    filter: Filter = msgspec.field(default_factory=Filter)
    at: Place | None = None


class _Ticket(msgspec.Struct):
    ticket: str


@_route
def overview(desk: Desk, asked: _Known) -> object:
    """The languages, and the files with their counts. It is null if nothing has changed."""
    desk.catch_up()
    shelf = desk.shelf
    if asked.changes == shelf.changes:
        return None
    return {
        "changes": shelf.changes,
        "outsideChanges": shelf.outside_changes,
        "project": text_digest(str(shelf.project.lock.resolve())),
        "source": _language(shelf.source),
        "languages": [_language(code) for code in shelf.references],
        "files": [
            {
                "id": sheet.id,
                "name": str(sheet.target.path),
                "language": sheet.target.language,
                "counts": sheet.counts,
            }
            for sheet in shelf.sheets.values()
            if sheet.cards
        ],
        "problems": shelf.problems,
    }


def _language(code: str) -> dict[str, str]:
    return {
        "code": code,
        "name": languages.name(code),
        "lang": languages.conventional(code),
        "dir": "rtl" if described(code).right_to_left else "ltr",
    }


@_route
def rows(desk: Desk, asked: _Stretch) -> object:
    desk.catch_up()
    return listing.stretch(desk.shelf.sheets, asked.filter, asked.at)


@_route
def current(desk: Desk, asked: list[Place]) -> object:
    """Each of these rows as it is now, or null if it is gone."""
    cards = ((place.file, listing.card_at(desk.shelf.sheets, place)) for place in asked)
    return [card.record(file) if card else None for file, card in cards]


@_route
def surroundings(desk: Desk, asked: Place) -> object:
    return listing.surroundings(desk.shelf.sheets, *desk.find(asked))


@_route
def check(desk: Desk, asked: Typed) -> object:
    _, card = desk.find(asked.row)
    return card.findings_for(asked.texts)


@_route
def save(desk: Desk, asked: Submitted) -> object:
    return desk.save(asked)


@_route
def undo(desk: Desk, asked: _Ticket) -> object:
    return desk.undo(asked.ticket)
