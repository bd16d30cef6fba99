"""The web page's routes for a text. One pause in typing takes one request."""

import threading
from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter
from msgspec import Meta, field

from dragoman.errors import InputError
from dragoman.models.routing.choosing import only_leg
from dragoman.models.routing.detection import Detected, detect
from dragoman.models.routing.router import PIVOT, Route, Router
from dragoman.pipeline.records import Translation
from dragoman.pipeline.settings import check_text
from dragoman.research.viewer.attention import displayed_attention
from dragoman.runtime.plan import Options, Planner
from dragoman.server import codes
from dragoman.server.endpoints import Call, Params, route
from dragoman.server.offer import takes_formality, takes_instructions
from dragoman.server.orders import Order
from dragoman.server.service import Service
from dragoman.server.settings import MAX_INSTRUCTION, MAX_INSTRUCTIONS
from dragoman.server.web import parts as page_parts
from dragoman.server.web.parts import Part
from dragoman.text import languages
from dragoman.text.address import Formality
from dragoman.text.literal_tags import TAG
from dragoman.text.marked import Beginning, Marked

router = APIRouter()
MOST_TERMS = 100  # For each target language.
LONGEST_INSTRUCTIONS = MAX_INSTRUCTIONS * MAX_INSTRUCTION
_LONGEST = 100_000  # Characters.
_LONGEST_LINKED = 5000
_LONGEST_SENTENCE = 2000
_TRIED, _OFFERED = 10, 6  # Alternatives.
# How far an alternative may score below the best one, as the difference times its words.
_WORST_LOSS = 5.0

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

    def route(self, service: Service) -> Route:
        for text in (self.q, self.translation):
            check_text(text)
            if len(text) > _LONGEST_SENTENCE:
                raise InputError(
                    f"the sentence is longer than {_LONGEST_SENTENCE:,} characters; split it"
                )
        way = service.offer.route(*map(languages.normalise, (self.source, self.target)))
        if way.prompts:
            raise InputError(
                "the model for this pair gives only its one translation, with no alternatives "
                "and no attention"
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
        return [part.json() for part in parts]

    parts = await service.run(cut)
    named = described(found) | ({"code": params.source} if source else {})
    return {
        "source": named,
        "target": target,
        "pivot": way.pivot,
        "parts": parts,
        "hasWords": not way.prompts,
        "isUninstructed": bool(order.instructions) and not takes_instructions(way),
    }


@route(router, "POST", "/page/alternatives")
async def alternatives(call: Call, params: Word) -> object:
    """Translations of the sentence that are the same up to the word, and differ there."""
    service = call.server.service
    way, shown = params.route(service), page_parts.whole(params.q, Translation(params.translation))
    if params.word >= len(shown.text_words):
        raise InputError("the translation has no such word; translate the text again")
    kept = shown.text[: shown.text_words[params.word].start]
    tries = [Marked(params.q, beginning=Beginning(kept, rank)) for rank in range(_TRIED)]
    order = params.order(way.source, params.target)
    done = await service.translate_segments(tries, way, replace(order, split=False))

    def choose(cancelled: threading.Event) -> list[dict[str, object]]:
        offered = _offered(shown, params.word, done, order.target)
        _link(service, way, offered, cancelled)
        return [part.json() for part in offered]

    return await service.run(choose)


@route(router, "POST", "/page/attention")
async def attention(call: Call, params: TranslatedSentence) -> object:
    """The viewer for one sentence, as a page in a string."""
    service = call.server.service
    leg = only_leg(way := params.route(service))
    order = params.order(way.source, params.target)

    def run(cancelled: threading.Event) -> str:
        form = order.formality if takes_formality(way) else None
        options = Options(glossary=order.glossary, formality=form)
        [settings] = Planner().plan(way, options).settings
        with service.executor.models.using([leg], cancelled) as [model]:
            return displayed_attention(model, params.q, params.translation, settings).html()

    with service.place():
        async with call.server.viewing:
            return await service.run(run)


def _link(service: Service, way: Route, parts: list[Part], cancelled: threading.Event) -> None:
    """Links the words, except in a pivot, where no one model has seen both texts."""
    if len(way.legs) == 1 and not way.prompts:
        with service.executor.models.using(list(way.legs), cancelled) as [model]:
            page_parts.link(model, parts)


def _offered(shown: Part, word: int, tries: list[Translation], target: str) -> list[Part]:
    """Picks one translation for each different word, with the sound and likely ones first."""
    made = [t for t in tries if all(sentence.origin != "source" for sentence in t.sentences)]
    # A model of several languages may go on in another, once it is pushed off its way.
    expected = {languages.language(target), detect(shown.text, [target]).language}
    made = [t for t in made if (d := detect(t.text, [target])).is_guess or d.language in expected]
    best = max((each.score for each in made), default=0)
    kept, tags = shown.words()[:word], sorted(TAG.findall(shown.text))
    seen, offered = {shown.words()[word].casefold()}, []
    for each in sorted(made, key=lambda each: (each.review, -each.score)):
        words = (part := page_parts.whole(shown.source, each)).words()
        fits = words[:word] == kept and sorted(TAG.findall(part.text)) == tags
        is_likely = (best - each.score) * len(words) < _WORST_LOSS
        if fits and is_likely and words[word:] and words[word].casefold() not in seen:
            seen.add(words[word].casefold())
            offered.append(part)
    return offered[:_OFFERED]
