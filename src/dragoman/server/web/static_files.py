"""The web page's files. Its routes for texts and for documents are in the modules beside this."""

from functools import cache

from fastapi import APIRouter

from dragoman.server.endpoints import Call, Params, route
from dragoman.server.web import attention, text
from dragoman.server.web import files as page_files
from dragoman.server.web.assets import asset_response, read_assets
from dragoman.text.address import address_of

router = APIRouter(tags=["The web page"])
router.routes += [*text.router.routes, *attention.router.routes, *page_files.router.routes]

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
    response = asset_response(_files(), call.request.path_params.get("name", "index.html"))
    response.headers.update(_HEADERS)
    return response


@route(router, "GET", "/page/settings", "open")
async def settings(call: Call, params: Params) -> object:
    """What the page needs beyond `/languages` and `/frontend/settings`."""
    service = call.server.service
    return {
        "formality": [code for code in service.router.languages if address_of(code).has_forms],
        # Only if this is true does a choice depend on the pair, and not just on the target.
        "hasPrompts": bool(service.router.chat) or service.offer.has_instructions,
        "longestInstructions": text.LONGEST_INSTRUCTIONS,
        "mostTerms": text.MOST_TERMS,
        "maxUpload": call.server.settings.max_upload,
    }


@cache
def _files() -> dict[str, str]:
    texts = read_assets(__package__)
    # Behind a proxy, the page has no safe relative address until its first script has run.
    styles = texts["base.css"] + texts["page.css"]
    texts["index.html"] = texts["index.html"].replace("/* base.css and page.css */", styles)
    return texts
