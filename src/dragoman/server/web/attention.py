"""The web page's routes for the attention viewer."""

import threading
from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter
from msgspec import Meta

from dragoman.models.routing.choosing import only_leg
from dragoman.research.viewer import decoder_only, encoder_decoder, html_page, tokens
from dragoman.research.viewer.subject import Subject
from dragoman.server.endpoints import Call, route
from dragoman.server.web.text import TranslatedSentence

router = APIRouter(tags=["The web page"])


class Layer(TranslatedSentence, kw_only=True):
    layer: Annotated[int, Meta(ge=0)]
    """Counted from 0."""


@route(router, "POST", "/page/attention")
async def attention(call: Call, params: TranslatedSentence) -> object:
    """The viewer for one sentence, as a page in a string."""

    def page(subject: Subject) -> str:
        first = {"kind": next(iter(subject.trace.blocks)), "layer": 0, "head": None}
        return html_page.page(subject, first, is_served=True)

    return await _traced(call, params, 0, page)


@route(router, "POST", "/page/attention/layer")
async def attention_layer(call: Call, params: Layer) -> object:
    """The inner values of a layer for which that page had no room."""
    layer = params.layer
    return await _traced(call, params, layer, lambda found: html_page.inner_values(found, layer))


async def _traced(
    call: Call, params: TranslatedSentence, layer: int, show: Callable[[Subject], object]
) -> object:
    service, texts = call.server.service, (params.q, params.translation)
    way = params.route(service, takes_decoder=True)

    def run(cancelled: threading.Event) -> object:
        plan = service.own_plan(way, params.order(way.source, params.target))
        if way.decoder:
            decoder = service.executor.chat_models.decoder(way.decoder)
            return show(decoder_only.subject(decoder, plan, *texts, layer + 1))
        with service.executor.models.using([only_leg(way)], cancelled) as [model]:
            found = tokens.displayed(model, *texts, plan.settings[0])
            return show(encoder_decoder.subject(model, found))

    with service.place():
        async with call.server.viewing:
            return await service.run(run)
