"""LibreTranslate's API."""

import asyncio
import base64
import itertools
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from msgspec import Meta

from dragoman.documents import formats
from dragoman.errors import InputError
from dragoman.models.routing.detection import Detected
from dragoman.models.routing.router import Router
from dragoman.pipeline.records import Translation
from dragoman.server import codes
from dragoman.server.endpoints import Call, Params, route
from dragoman.server.formality import Wish, with_form
from dragoman.server.orders import Answer, Markup, Order
from dragoman.server.settings import MAX_ALTERNATIVES, MAX_BODY
from dragoman.server.sites import foreign_refusal
from dragoman.text import languages
from dragoman.text.address import Formality
from dragoman.workflows.review.checked import readable

router = APIRouter(tags=["LibreTranslate"])
_VARIANTS = ("pt-BR", "zh-Hans", "zh-Hant")  # Those that LibreTranslate lists.
_REMARKS = {
    "review": False,
    "pivot": None,
    "warnings": (),
    "risk": None,
    "doubts": (),
    "matches": 0,
}
"""Each field has the value that stands in a list for a text with nothing to remark."""
_MOST_DOUBTS = 1000


class Direction(Params):
    target: Annotated[str, Meta(examples=["de"])]
    source: Annotated[str, Meta(examples=["en", "auto"])] = "auto"
    formality: Wish | Formality | Literal[""] = "default"
    encoding: Annotated[str, Meta(examples=["utf-8"], description="Of a file")] = ""

    def order(self, alternatives: int = 0) -> Order:
        source = None if self.source.lower() == "auto" else languages.normalise(self.source)
        target = languages.normalise(self.target)
        order = Order(source, target, alternatives, encoding=self.encoding or "utf-8")
        return with_form(order, self.formality or "default")


class TranslateFile(Direction):
    bilingual: bool = False


class Translate(Direction, kw_only=True):
    q: str | list[str]
    format: Literal["text", "html", ""] = "text"
    alternatives: Annotated[int, Meta(ge=0)] = 0


class Text(Params):
    q: str | list[str]


@route(router, "POST", "/translate", for_pages=True)
async def translate(call: Call, params: Translate) -> object:
    """Each field of the answer is a list if `q` is one."""
    texts = [params.q] if isinstance(params.q, str) else params.q
    order = params.order(min(params.alternatives, MAX_ALTERNATIVES))
    order = replace(order, passes_unserved=isinstance(params.q, list))
    answers = await call.server.service.translate(
        texts, order, None if params.format in ("text", "") else Markup.named(params.format)
    )
    call.bill(sum(map(len, texts)))
    fields: dict[str, list[Any]] = {"translatedText": [a.translation.text for a in answers]}
    if not order.source:
        fields["detectedLanguage"] = [_detected(answer.detected) for answer in answers]
    if params.alternatives:
        fields["alternatives"] = [[t.text for t in a.translation.alternatives] for a in answers]
    said = list(map(remarks, answers))
    for name, absent in _REMARKS.items():
        if any(name in each for each in said):
            fields[name] = [each.get(name, absent) for each in said]
    return {name: all[0] if isinstance(params.q, str) else all for name, all in fields.items()}


@route(router, "POST", "/detect", for_pages=True)
async def detect(call: Call, params: Text) -> object:
    """A list of texts gets one result, for all of them together."""
    texts = [params.q] if isinstance(params.q, str) else params.q
    return [_detected(await call.server.service.detect(texts))]


@route(router, "GET POST", "/languages", "open")
async def list_languages(call: Call, params: Params) -> object:
    served = call.server.service.router
    shown = {code: _with_variants(served, code) for code in served.languages}
    return [
        _language(each) | {"targets": [t for target in served.targets(code) for t in shown[target]]}
        for code in served.languages
        for each in shown[code]
    ]


def _with_variants(served: Router, code: str) -> list[str]:
    variants = map(languages.conventional, codes.variants(served, code))
    return [code, *(variant for variant in variants if variant in _VARIANTS)]


@route(router, "POST", "/translate_file", upload=True, for_pages=True)
async def translate_file(call: Call, params: TranslateFile) -> object:
    """Answers once the file is translated."""
    uploads = call.server.uploads
    name, data = call.file()
    if params.bilingual and (format := formats.of(PurePosixPath(name))) and not format.parallel:
        raise InputError(formats.NOT_BILINGUAL.removeprefix("--"))
    upload = uploads.start(name, data, replace(params.order(), bilingual=params.bilingual))
    try:
        await asyncio.shield(upload.task)
    finally:
        if call.is_foreign or not upload.result:
            uploads.remove(upload)
    if not upload.result:
        raise upload.failure()
    call.bill(upload.characters)
    if call.is_foreign:  # We store nothing for another site, so the link holds the file itself.
        url = "data:application/octet-stream;base64," + base64.b64encode(upload.result[0]).decode()
    else:
        url = str(call.request.url_for("download_file", id=upload.id))
    return {"translatedFileUrl": url, **remarks(upload.result[1])}


@route(router, "GET", "/download_file/{id}", "open")
async def download_file(call: Call, params: Params) -> object:
    # A person may follow a link from another site, which shows that site nothing.
    if call.is_foreign and call.request.headers.get("sec-fetch-mode") != "navigate":
        raise foreign_refusal()
    return call.server.uploads.find(call.request.path_params["id"]).response()


@route(router, "GET", "/frontend/settings", "open")
async def frontend_settings(call: Call, params: Params) -> object:
    served, has_keys = call.server.service.router, bool(call.server.settings.keys)
    source = served.sources[0]
    target = codes.usual_target(served, source)
    return {
        "apiKeys": has_keys,
        "keyRequired": has_keys,
        "charLimit": MAX_BODY,
        "frontendTimeout": 250,
        "suggestions": False,
        "filesTranslation": True,
        "supportedFilesFormat": [*formats.SUFFIXES, *call.server.service.recording_suffixes],
        "language": {"source": _language(source), "target": _language(target)},
    }


def remarks(answer: Answer) -> dict[str, object]:
    """Our additions to both protocols: `review`, and the others where there is something to say."""
    translation, warnings = answer.translation, answer.translation.warnings
    if answer.seeming:
        seems, taken = map(languages.name, (answer.seeming, answer.detected.language))
        doubt = f"it seems to be in {seems}, but was taken for {taken}; check the source language"
        warnings = (doubt, *warnings)
    said = {
        "pivot": answer.pivot,
        "warnings": warnings,
        "matches": answer.matches,
        "risk": translation.risk,
        "doubts": _doubts(translation),
    }
    review = translation.review or bool(warnings)
    return {"review": review} | {n: v for n, v in said.items() if v != _REMARKS[n]}


def _doubts(translation: Translation) -> tuple[str, ...]:
    """The sentences that have no warning, and still need review."""
    doubted = (each for each in translation.sentences if each.review and not each.warnings)
    return tuple(readable(each.text) for each in itertools.islice(doubted, _MOST_DOUBTS))


def _detected(found: Detected) -> dict[str, object]:
    return {"confidence": round(100 * found.confidence, 1), "language": found.language}


def _language(code: str) -> dict[str, object]:
    return {"code": code, "name": languages.name(code)}
