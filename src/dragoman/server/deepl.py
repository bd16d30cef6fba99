"""DeepL's API for text and documents."""

from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Literal

import msgspec
from fastapi import APIRouter
from msgspec import Meta

from dragoman.documents.html.xml_fragment import Outline
from dragoman.errors import InputError
from dragoman.server.endpoints import Call, Params, route
from dragoman.server.formality import Wish, with_form
from dragoman.server.ignored_tags import Ignored
from dragoman.server.libretranslate import remarks
from dragoman.server.orders import Markup, Order
from dragoman.server.refusal import Refusal
from dragoman.server.settings import MAX_INSTRUCTION, MAX_INSTRUCTIONS
from dragoman.server.uploads import Upload
from dragoman.text import languages

router = APIRouter(tags=["DeepL"])
_NO_LIMIT = 10**12
_MOST_GLOSSARIES = 10


class Direction(Params):
    target_lang: Annotated[str, Meta(examples=["DE"])]
    source_lang: Annotated[str, Meta(examples=["EN"])] = ""
    glossary_id: str = ""
    glossary_ids: str | list[str] = ""
    formality: Wish = "default"
    custom_instructions: str | list[str] = ""

    async def order(self, call: Call) -> Order:
        named = self.source_lang.lower() not in ("", "auto")
        source = languages.normalise(self.source_lang) if named else None
        target = languages.normalise(self.target_lang)
        ids = _items([self.glossary_id, *_items(self.glossary_ids)])
        if ids and not source:
            raise InputError("a glossary needs source_lang; give it")
        if len(ids) > _MOST_GLOSSARIES:
            raise InputError(f"there are over {_MOST_GLOSSARIES} glossaries; name fewer")
        found = (call.server.glossaries.find(call.owner, id) for id in ids)
        parts = [each.dictionary(source or "", target).entries for each in found]

        def merged() -> dict[str, str]:
            return {term: translation for part in parts for term, translation in part.items()}

        # A lone glossary is passed on as the same object, so that it is not indexed again.
        size = sum(map(len, parts))
        terms = parts[0] if len(parts) == 1 else await call.server.service.read(merged, size)
        told = _instructions(self.custom_instructions)
        order = Order(
            source,
            target,
            glossary=terms or None,
            instructions=told,
            insists_on_instructions=bool(told),
        )
        return with_form(order, self.formality)


def _instructions(given: str | list[str]) -> str:
    """A form repeats the field, or has the JSON array as its one value."""
    items = [given] if isinstance(given, str) else given
    if isinstance(given, str):
        with suppress(msgspec.DecodeError, RecursionError):
            items = msgspec.json.decode(given, type=list[str])
    if len(items) > MAX_INSTRUCTIONS or any(len(each) > MAX_INSTRUCTION for each in items):
        raise InputError(
            f"custom_instructions may be {MAX_INSTRUCTIONS} texts of {MAX_INSTRUCTION} characters "
            "each; send fewer or shorter ones"
        )
    return "\n".join(filter(None, map(str.strip, items)))


class Translate(Direction, kw_only=True):
    text: list[str]
    context: str = ""
    tag_handling: Literal["", "xml", "html"] = ""
    ignore_tags: str | list[str] = ""
    splitting_tags: str | list[str] = ""
    non_splitting_tags: str | list[str] = ""
    outline_detection: Literal["", "0", "1", "false", "true", "False", "True"] | bool | int = True
    split_sentences: Literal["0", "1", "nonewlines"] | int = "1"

    def markup(self) -> Markup | None:
        if self.tag_handling != "xml":
            return Markup.named(self.tag_handling) if self.tag_handling else None
        names = (self.splitting_tags, self.non_splitting_tags, self.ignore_tags)
        splitting, non_splitting, ignored = (frozenset(_items(each)) for each in names)
        detect = str(self.outline_detection).lower() not in ("0", "false")
        keeps_lines = str(self.split_sentences) == "1"
        return Markup("XML", Outline(detect, splitting, non_splitting, ignored, keeps_lines).read)


def _items(given: str | list[str]) -> list[str]:
    """Clients send a list, or its items with commas between them."""
    items = (given if isinstance(given, str) else ",".join(given)).split(",")
    return list(filter(None, dict.fromkeys(map(str.strip, items))))


class NewDocument(Direction):
    filename: str = ""
    output_format: str = ""
    encoding: Annotated[str, Meta(examples=["utf-8"])] = ""


class DocumentKey(Params):
    document_key: str

    def find(self, call: Call) -> Upload:
        id = call.request.path_params["id"]
        return call.server.uploads.find(id, call.owner, self.document_key)


@route(router, "POST GET", "/v2/translate")
async def translate(call: Call, params: Translate) -> object:
    service, size = call.server.service, sum(map(len, params.text))
    ignored = Ignored(set(_items(params.ignore_tags) if params.tag_handling != "xml" else ()))
    texts = await service.read(lambda: list(map(ignored.hidden, params.text)), size)
    split = str(params.split_sentences)
    order = replace(
        await params.order(call),
        split=split != "0",
        keeps_lines=split != "nonewlines",
        context=params.context,
        # This protocol sends a lone text as a list too, and its clients show no warnings.
        passes_unserved=len(texts) > 1,
    )
    answers = await service.translate(texts, order, params.markup())
    call.bill(size)
    return {
        "translations": [
            {
                "text": ignored.restored(answer.translation.text),
                "detected_source_language": languages.primary(answer.detected.language).upper(),
                "billed_characters": len(text),
                **remarks(answer),
            }
            for text, answer in zip(params.text, answers, strict=True)
        ]
    }


@route(router, "GET POST", "/v2/usage", "key")
async def usage(call: Call, params: Params) -> object:
    """Since the server started."""
    count = call.server.access.characters[call.owner]
    return {"character_count": count, "character_limit": _NO_LIMIT}


@route(router, "POST", "/v2/document", upload=True)
async def upload_document(call: Call, params: NewDocument) -> object:
    name, data = call.file()
    name = params.filename or name
    if not name.lower().endswith(params.output_format.lower()):
        raise InputError("a document keeps its format; leave output_format out")
    order = replace(await params.order(call), encoding=params.encoding or "utf-8")
    upload = call.server.uploads.start(name, data, order, call.owner)
    upload.task.add_done_callback(lambda _: call.bill(upload.characters))
    return {"document_id": upload.id, "document_key": upload.key}


@route(router, "POST GET", "/v2/document/{id}", "key")
async def document_status(call: Call, params: DocumentKey) -> object:
    upload = params.find(call)
    status: dict[str, object] = {"status": "translating", "progress": upload.progress}
    if upload.error:
        status = {"status": "error", "error_message": upload.error}
    elif upload.result:
        status = {"status": "done", "billed_characters": upload.characters}
        status |= remarks(upload.result[1])
    return {"document_id": upload.id, **status}


@route(router, "POST GET", "/v2/document/{id}/result", "key")
async def document_result(call: Call, params: DocumentKey) -> object:
    """It can be fetched once."""
    upload = params.find(call)
    if upload.error:
        raise upload.failure()
    if not upload.result:
        raise Refusal(503, "the document is not translated yet; ask for its status", retry_after=1)
    call.server.uploads.remove(upload)
    return upload.response()
