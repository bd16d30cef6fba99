"""The web page's routes for a text. One pause in typing takes one request."""

import threading
from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter
from msgspec import Meta, field

from dragoman.errors import InputError
from dragoman.models.routing.detection import Detected, detect
from dragoman.models.routing.router import PIVOT, Route, Router
from dragoman.pipeline.records import Translation
from dragoman.pipeline.settings import check_text
from dragoman.server import codes
from dragoman.server.endpoints import Call, Params, route
from dragoman.server.offer import takes_formality, takes_instructions
from dragoman.server.orders import Order
from dragoman.server.service import Service
from dragoman.server.settings import MAX_INSTRUCTION, MAX_INSTRUCTIONS
from dragoman.server.web import parts as page_parts
from dragoman.server.web.alternatives import Alternatives
from dragoman.server.web.parts import Part
from dragoman.text import languages
from dragoman.text.address import Formality

router = APIRouter(tags=["The web page"])
MOST_TERMS = 100  # For each target language.
LONGEST_INSTRUCTIONS = MAX_INSTRUCTIONS * MAX_INSTRUCTION
_LONGEST = 100_000  # Characters.
_LONGEST_LINKED = 5000
_LONGEST_SENTENCE = 2000

Terms = Annotated[list[tuple[str, str]], Meta(max_length=MOST_TERMS)]


class Pair(Params):
    target: str
    source: str = "auto"

    def named_source(self) -> str | None:
        return None if self.source == "auto" else languages.normalise(self.source)


class Choices(Pair):
    """What is set on the page."""

    formality: Formality | Literal[""] = ""
    instructions: Annotated[str, Meta(max_length=LONGEST_INSTRUCTIONS)] = ""
    """These two are dropped for a model that cannot use them, and the page hides their fields."""
    glossaries: dict[str, Terms] = field(default_factory=dict)
    """The terms are keyed by target language, since the server may choose another target."""

    def order(self, source: str | None, target: str) -> Order:
        """`target` is spelt as the page spells it."""
        return Order(
            source,
            languages.normalise(target),
            glossary=dict(self.glossaries.get(target, ())) or None,
            formality=self.formality or None,
            instructions=self.instructions.strip(),
        )


class Text(Choices, kw_only=True):
    q: str


class TranslatedSentence(Choices, kw_only=True):
    """A sentence, and the translation that is shown."""

    q: str
    translation: str

    def route(self, service: Service, takes_decoder: bool = False) -> Route:
        for text in (self.q, self.translation):
            check_text(text)
            if len(text) > _LONGEST_SENTENCE:
                raise InputError(
                    f"the sentence is longer than {_LONGEST_SENTENCE:,} characters; split it"
                )
        way = service.offer.route(*map(languages.normalise, (self.source, self.target)))
        if way.prompts and not (way.decoder and takes_decoder):
            lacking = "no alternatives" if way.decoder else "no alternatives and no attention"
            raise InputError(
                f"the model for this pair gives only its one translation, with {lacking}"
            )
        return way


class Word(TranslatedSentence, kw_only=True):
    word: Annotated[int, Meta(ge=0)]
    """The word's index in the translation."""


def usable_target(served: Router, source: str, wanted: str) -> str | None:
    """Gives the wanted target if it is served for a detected source, or else a substitute."""
    targets = served.targets(source)
    if languages.language(code := languages.normalise(wanted)) in targets:
        return wanted
    if PIVOT in targets:
        return PIVOT
    return codes.usual_target(served, source) if targets and languages.same(source, code) else None


def described(found: Detected) -> dict[str, object]:
    code = languages.language(found.language)
    return {"code": code, "name": languages.name(code), "isGuess": found.is_guess}


@route(router, "GET", "/page/pair", "open")
def pair(call: Call, params: Pair) -> object:
    """The choices that take effect. With no source, they are those that may, for some source."""
    offer, target = call.server.service.offer, languages.normalise(params.target)
    ways = list(offer.routes(params.named_source(), target))
    return {
        "formality": any(map(takes_formality, ways)),
        "instructions": any(map(takes_instructions, ways)),
    }


@route(router, "POST", "/page/translate")
async def translate(call: Call, params: Text) -> object:
    """Its `target` is null if the language that was detected cannot be translated."""
    if len(params.q) > _LONGEST:
        raise InputError(f"the text is over {_LONGEST:,} characters; drop it here as a file")
    check_text(params.q)
    service = call.server.service
    target: str | None = params.target
    if source := params.named_source():
        found = Detected(source, 1.0)
    else:
        likely = codes.likely_sources(service.router)
        found = await service.run_queued(lambda _: detect(params.q, likely))
        target = usable_target(service.router, found.language, params.target)
    if not target:
        return {"source": described(found), "target": None, "pivot": None, "parts": []}
    order = params.order(found.language, target)
    [answer] = await service.translate([params.q], order)
    call.bill(len(params.q))
    way = service.offer.route(found.language, order.target)

    def cut(cancelled: threading.Event) -> list[dict[str, object]]:
        parts = page_parts.parts(params.q, answer.translation)
        if len(params.q) <= _LONGEST_LINKED:
            _link(service, way, parts, cancelled)
        page_parts.note_terms(parts, order.glossary, found.language)
        return [part.json() for part in parts]

    parts = await service.run(cut)
    seeming = source and await service.run(lambda _: service.seeming_language(params.q, source))
    named = described(found) | ({"code": params.source} if source else {})
    return {
        "source": named,
        "target": target,
        "pivot": way.pivot,
        "parts": parts,
        "seeming": seeming and described(Detected(seeming, 1.0)),
        "hasWords": not way.prompts,
        # Through English, no one model has seen both texts.
        "hasAttention": len(way.legs) == 1 or bool(way.decoder),
        "isUninstructed": bool(order.instructions) and not takes_instructions(way),
    }


@route(router, "POST", "/page/alternatives")
async def alternatives(call: Call, params: Word) -> object:
    """Translations of the sentence that are the same up to the word, and differ there."""
    service = call.server.service
    way, shown = params.route(service), page_parts.whole(params.q, Translation(params.translation))
    if params.word >= len(shown.text_words):
        raise InputError("the translation has no such word; translate the text again")
    order = replace(params.order(way.source, params.target), split=False)
    plan = await service.run_queued(lambda _: service.own_plan(way, order))
    others = Alternatives(shown, params.word, plan.settings[0].glossary if plan.settings else None)
    done = await service.translate_segments(others.tries(), plan, order)

    def choose(cancelled: threading.Event) -> list[dict[str, object]]:
        offered = others.offered(done, order.target)
        page_parts.note_terms(offered, order.glossary, params.source)
        _link(service, way, offered, cancelled)
        return [part.json() for part in offered]

    return await service.run(choose)


def _link(service: Service, way: Route, parts: list[Part], cancelled: threading.Event) -> None:
    """Links the words, except in a pivot, where no one model has seen both texts."""
    if len(way.legs) == 1 and not way.prompts:
        with service.executor.models.using(list(way.legs), cancelled) as [model]:
            page_parts.link(model, parts)
