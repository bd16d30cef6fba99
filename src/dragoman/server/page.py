"""The web page, and the two routes that only it uses."""

import asyncio
import re
from importlib.resources import files

from fastapi import APIRouter, Response

from dragoman.errors import InputError
from dragoman.pipeline.alignment import align
from dragoman.pipeline.model import Model
from dragoman.server.libretranslate import Direction
from dragoman.server.refusal import Refusal
from dragoman.server.routing import Call, Params, route
from dragoman.server.shelf import Leg
from dragoman.text import languages
from dragoman.text.sentences import Span, sentences
from dragoman.translator import Translator

router = APIRouter(tags=["The web page"])
_TYPES = {"index.html": "text/html", "page.css": "text/css", "page.js": "text/javascript"}
# The viewer's frame inherits this, and its script and style are inline.
_POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; base-uri 'none'; frame-ancestors 'self'"
)
_WORD = re.compile(rf"[^\W{languages.UNSPACED}]+(?:['’-][^\W{languages.UNSPACED}]+)*|\w")
_LONGEST = 5000  # Characters.
_LONGEST_SENTENCE = 200  # Tokens.
_LINKED = 0.25  # The share of a word's attention from which it is linked.


class Pair(Direction, kw_only=True):
    q: str
    translation: str


@route(router, "GET", "/", "open")
@route(router, "GET", "/static/{name}", "open")
async def static(call: Call, params: Params) -> object:
    if (name := call.request.path_params.get("name", "index.html")) not in _TYPES:
        raise Refusal(404, "there is no such file")
    data = (files(__package__) / "static" / name).read_bytes()
    return Response(data, media_type=_TYPES[name], headers={"Content-Security-Policy": _POLICY})


@route(router, "POST", "/page/alignment")
async def alignment(call: Call, params: Pair) -> object:
    """Each link has the start and end of a source word, and those of a target word."""
    service = call.server.service
    with service.place():
        async with service.shelf.using(_leg(call, params)) as model:
            return await asyncio.to_thread(_links, model, params.q, params.translation)


@route(router, "POST", "/page/attention")
async def attention(call: Call, params: Pair) -> object:
    """The viewer for one sentence, as a page in a string."""
    service = call.server.service
    with service.place():
        async with service.shelf.using(_leg(call, params)) as model, call.server.viewing:
            look = Translator(model, service.shelf.compute).attention
            return await asyncio.to_thread(lambda: look(params.q, params.translation).html())


def _leg(call: Call, params: Pair) -> Leg:
    if max(len(params.q), len(params.translation)) > _LONGEST:
        raise InputError(f"the text is longer than {_LONGEST:,} characters; give a part of it")
    order = params.order()
    way = call.server.service.shelf.way(order.source or order.target, order.target)
    if len(way) != 1:
        raise InputError("this needs a model that translates directly; choose other languages")
    return way[0]


def _links(model: Model, source: str, target: str) -> list[list[int]]:
    texts, codes = (source, target), (model.source, model.target)
    spans = [
        list(sentences(t, languages.primary(c or "en"))) for t, c in zip(texts, codes, strict=True)
    ]
    if len(spans[0]) != len(spans[1]):
        spans = [[Span(0, len(text))] for text in texts]
    links = []
    for one, other in zip(*spans, strict=True):
        parts = source[one.start : one.end], target[other.start : other.end]
        words = [[Span(*word.span()) for word in _WORD.finditer(part)] for part in parts]
        tokens = max(len(model.source_ids(parts[0])), len(model.target_ids(parts[1])))
        if all(words) and tokens <= _LONGEST_SENTENCE:
            shares = align(model, parts[0], words[0], parts[1], words[1])
            for j, i in zip(*(shares >= _LINKED).nonzero(), strict=True):
                links.append(
                    [one.start + at for at in words[0][i]]
                    + [other.start + at for at in words[1][j]]
                )
    return links
