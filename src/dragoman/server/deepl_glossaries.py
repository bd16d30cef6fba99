"""DeepL's API for glossaries. Version 2 sees a glossary's first dictionary, and version 3 all."""

from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Response
from msgspec import Meta

from dragoman.errors import InputError
from dragoman.server.endpoints import Call, Params, json_response, route
from dragoman.server.glossaries import Dictionary, Stored, merged

router = APIRouter(tags=["DeepL glossaries"])
_Name = Annotated[str, Meta(min_length=1, max_length=1024)]


class Languages(Params):
    source_lang: Annotated[str, Meta(examples=["en"])]
    target_lang: Annotated[str, Meta(examples=["de"])]


class Entries(Languages):
    entries: Annotated[str, Meta(examples=["car\tWagen"])]
    entries_format: Literal["tsv", "csv"] = "tsv"

    def read(self) -> Dictionary:
        return Dictionary.read(
            self.source_lang, self.target_lang, self.entries, self.entries_format
        )


class Bilingual(Entries, kw_only=True):
    name: _Name


class Multilingual(Params):
    name: _Name
    dictionaries: Annotated[list[Entries], Meta(min_length=1)]


class Changes(Params):
    name: _Name | None = None
    dictionaries: list[Entries] | None = None


@route(router, "GET", "/v2/glossary-language-pairs", "key")
def language_pairs(call: Call, params: Params) -> object:
    served = call.server.service.router
    pairs = ((source, target) for source in served.sources for target in served.targets(source))
    return {"supported_languages": [{"source_lang": s, "target_lang": t} for s, t in pairs]}


@route(router, "POST", "/v2/glossaries")
def create_bilingual(call: Call, params: Bilingual) -> object:
    stored = Stored(owner=call.owner, name=params.name, dictionaries=[params.read()])
    return json_response(_info(call.server.glossaries.save(stored)), 201)


@route(router, "POST", "/v3/glossaries")
def create_multilingual(call: Call, params: Multilingual) -> object:
    dictionaries = merged(each.read() for each in params.dictionaries)
    stored = Stored(owner=call.owner, name=params.name, dictionaries=dictionaries)
    return json_response(_info(call.server.glossaries.save(stored)), 201)


@route(router, "GET", "/v2/glossaries", "key")
@route(router, "GET", "/v3/glossaries", "key")
def list_glossaries(call: Call, params: Params) -> object:
    return {"glossaries": list(map(_info, call.server.glossaries.of(call.owner)))}


@route(router, "GET", "/v2/glossaries/{id}", "key")
@route(router, "GET", "/v3/glossaries/{id}", "key")
def get_glossary(call: Call, params: Params) -> object:
    return _info(_find(call))


@route(router, "DELETE", "/v2/glossaries/{id}", "key")
@route(router, "DELETE", "/v3/glossaries/{id}", "key")
def delete_glossary(call: Call, params: Params) -> object:
    with call.server.glossaries.changing:
        call.server.glossaries.delete(_find(call))
    return Response(status_code=204)


@route(router, "GET", "/v2/glossaries/{id}/entries", "key")
def bilingual_entries(call: Call, params: Params) -> object:
    return Response(_tsv(_find(call).dictionaries[0]), media_type="text/tab-separated-values")


@route(router, "GET", "/v3/glossaries/{id}/entries", "key")
def multilingual_entries(call: Call, params: Languages) -> object:
    found = _find(call).dictionary(params.source_lang, params.target_lang)
    return {"dictionaries": [_counted(found) | {"entries": _tsv(found), "entries_format": "tsv"}]}


@route(router, "PATCH", "/v3/glossaries/{id}")
def change_glossary(call: Call, params: Changes) -> object:
    """New entries are added to the old."""
    added = [each.read() for each in params.dictionaries or []]
    with call.server.glossaries.changing:
        stored = _find(call)
        stored = replace(stored, dictionaries=merged([*stored.dictionaries, *added]))
        return _info(call.server.glossaries.save(replace(stored, name=params.name or stored.name)))


@route(router, "PUT", "/v3/glossaries/{id}/dictionaries")
def replace_dictionary(call: Call, params: Entries) -> object:
    new = params.read()
    with call.server.glossaries.changing:
        stored = _find(call)
        call.server.glossaries.save(replace(stored, dictionaries=[*_others(stored, new), new]))
    return _counted(new)


@route(router, "DELETE", "/v3/glossaries/{id}/dictionaries", "key")
def delete_dictionary(call: Call, params: Languages) -> object:
    with call.server.glossaries.changing:
        stored = _find(call)
        gone = stored.dictionary(params.source_lang, params.target_lang)
        if not (others := _others(stored, gone)):
            raise InputError("that is the glossary's only dictionary; delete the glossary")
        call.server.glossaries.save(replace(stored, dictionaries=others))
    return Response(status_code=204)


def _find(call: Call) -> Stored:
    return call.server.glossaries.find(call.owner, call.request.path_params["id"])


def _others(stored: Stored, one: Dictionary) -> list[Dictionary]:
    return [d for d in stored.dictionaries if (d.source, d.target) != (one.source, one.target)]


def _info(stored: Stored) -> dict[str, object]:
    """Describes a glossary with the fields of both versions of the API."""
    counted = list(map(_counted, stored.dictionaries))
    own = {"glossary_id": stored.id, "name": stored.name, "creation_time": stored.created}
    return {**own, **counted[0], "ready": True, "dictionaries": counted}


def _counted(dictionary: Dictionary) -> dict[str, object]:
    pair = {"source_lang": dictionary.source, "target_lang": dictionary.target}
    return {**pair, "entry_count": len(dictionary.entries)}


def _tsv(dictionary: Dictionary) -> str:
    return "\n".join(f"{source}\t{target}" for source, target in dictionary.entries.items())
