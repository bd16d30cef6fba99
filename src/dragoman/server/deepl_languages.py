"""DeepL's lists of languages."""

import asyncio
from typing import Literal

from fastapi import APIRouter

from dragoman.server import codes
from dragoman.server.endpoints import Call, Params, route
from dragoman.text import languages

router = APIRouter(tags=["DeepL"])
_STABLE = {"status": "stable"}
_FEATURES = {
    "translate_text": ["formality", "glossary", "tag_handling", "auto_detection"],
    "translate_document": ["formality", "glossary", "auto_detection"],
    "glossary": [],
}
_ONLY_VARIANTS = ("en", "pt")  # DeepL's clients refuse these as a target.


class Side(Params):
    type: Literal["source", "target"] = "source"


class Resource(Params):
    resource: str = "translate_text"


@route(router, "GET POST", "/v2/languages", "key")
async def list_languages(call: Call, params: Side) -> object:
    served = call.server.service.router
    if params.type == "source":
        return [{"language": code.upper(), "name": languages.name(code)} for code in served.sources]
    formal = await _with_formality(call)
    return [
        {
            "language": variant.upper(),
            "name": languages.name(variant),
            "supports_formality": variant in formal,
        }
        for code in codes.targets(served)
        for variant in [code, *codes.variants(served, code)]
        if variant not in _ONLY_VARIANTS
    ]


@route(router, "GET", "/v3/languages", "key")
async def languages_of_resource(call: Call, params: Resource) -> object:
    """A resource that is not served, such as voice, has none."""
    if (features := _FEATURES.get(params.resource)) is None:
        return []
    served = call.server.service.router
    sources, targets = set(served.sources), set(codes.targets(served))
    formal = await _with_formality(call)

    def described(code: str, variant: str) -> dict[str, object]:
        is_source, is_target = variant in sources, code in targets
        has = {"formality": variant in formal, "auto_detection": is_source}
        return {
            "lang": languages.conventional(variant),
            "name": languages.name(variant),
            "usable_as_source": is_source,
            "usable_as_target": is_target,
            "features": {name: _STABLE for name in features if has.get(name, True)},
            **_STABLE,
        }

    has_variants = targets if params.resource != "glossary" else set()
    return [
        described(code, variant)
        for code in served.languages
        for variant in [code, *(codes.variants(served, code) if code in has_variants else ())]
    ]


async def _with_formality(call: Call) -> set[str]:
    """The first call tries thousands of pairs, so it runs on a thread."""
    served, offer = call.server.service.router, call.server.service.offer
    shown = [
        each for code in codes.targets(served) for each in [code, *codes.variants(served, code)]
    ]
    return await asyncio.to_thread(lambda: set(filter(offer.has_formality, shown)))
