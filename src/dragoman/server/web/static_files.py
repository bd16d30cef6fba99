"""The web page's files. Its routes for texts and for documents are in the modules beside this."""

from functools import cache
from importlib.resources import files
from pathlib import PurePosixPath

from fastapi import APIRouter, Response

from dragoman.server.endpoints import Call, Params, route
from dragoman.server.refusal import Refusal
from dragoman.server.web import files as page_files
from dragoman.server.web import text
from dragoman.text.address import address_of

router = APIRouter(tags=["The web page"])
router.include_router(text.router)
router.include_router(page_files.router)

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    # The viewer's frame inherits this, and its script and style are inline.
    "Content-Security-Policy": (
        "default-src 'self'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data:; base-uri 'none'; frame-ancestors 'self'"
    ),
    # The modules of two releases must not be mixed.
    "Cache-Control": "no-cache",
}


@route(router, "GET", "/", "open")
@route(router, "GET", "/static/{name}", "open")
async def static(call: Call, params: Params) -> object:
    if (name := call.request.path_params.get("name", "index.html")) not in _files():
        raise Refusal(404, "there is no such file")
    return Response(_files()[name], media_type=_TYPES[PurePosixPath(name).suffix], headers=_HEADERS)


@route(router, "GET", "/page/settings", "open")
async def settings(call: Call, params: Params) -> object:
    """What the page needs beyond `/languages` and `/frontend/settings`."""
    return {
        "formality": [c for c in call.server.service.router.languages if address_of(c).has_forms],
        "mostTerms": text.MOST_TERMS,
        "maxUpload": call.server.settings.max_upload,
    }


@cache
def _files() -> dict[str, str]:
    found = (files(__package__) / "static").iterdir()
    texts = {f.name: f.read_text("utf-8") for f in found if f.name.endswith((*_TYPES,))}
    # Behind a proxy, the page has no safe relative address until its first script has run.
    texts["index.html"] = texts["index.html"].replace("/* page.css */", texts["page.css"])
    return texts
