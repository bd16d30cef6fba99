"""Turns a handler of typed parameters into a route.

The clients of both protocols send the same parameters as JSON, as a form or in the query string,
which FastAPI's own parsing cannot take at once.
"""

import asyncio
import inspect
import json
import re
import typing
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar
from urllib.parse import parse_qsl

import msgspec
from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from starlette.datastructures import UploadFile

from dragoman.errors import InputError, first_line
from dragoman.server.access import Access, header_key
from dragoman.server.glossaries import Glossaries
from dragoman.server.refusal import Refusal
from dragoman.server.service import Service
from dragoman.server.settings import MAX_TEXTS, ServerSettings
from dragoman.server.sites import foreign_refusal, is_foreign
from dragoman.server.uploads import Uploads

_UNWATCHED_SECONDS = 0.1


class Params(msgspec.Struct, kw_only=True):
    """Unknown ones are ignored, since clients send many that mean nothing here."""

    api_key: str | None = None
    auth_key: str | None = None


@dataclass(frozen=True)
class Server:
    settings: ServerSettings
    service: Service
    access: Access
    uploads: Uploads
    glossaries: Glossaries
    viewing: asyncio.Lock
    """The viewer works in float32 and outside the batch, so it serves one client at a time."""


@dataclass(frozen=True)
class Call:
    request: Request
    server: Server
    owner: str
    uploaded: tuple[str, bytes] | None
    is_foreign: bool
    """Whether it is from another site's page, which may neither store nor read what is stored."""

    def file(self) -> tuple[str, bytes]:
        if not self.uploaded:
            raise InputError("there is no file; send one as the multipart field `file`")
        return self.uploaded

    def bill(self, characters: int) -> None:
        self.server.access.characters[self.owner] += characters


P = TypeVar("P", bound=Params)
Handler = Callable[[Call, P], Any]
Entry = typing.Literal["open", "key", "counted"]
"""Whether a route needs the key, and whether it counts towards the rate limit too."""


class _Route(APIRoute):
    """FastAPI only describes the route. Its parsing and its dependencies would be wasted time."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self.endpoint


def route(
    router: APIRouter,
    methods: str,
    path: str,
    entry: Entry = "counted",
    upload: bool = False,
    for_pages: bool = False,
) -> Callable[[Handler[P]], Handler[P]]:
    """A handler gives a `Response`, or a value that becomes JSON.

    One that is not `async` runs on a thread, and takes a place in the queue. Another site's page
    may ask only the open routes and those that are `for_pages`.
    """

    def register(handler: Handler[P]) -> Handler[P]:
        kind = typing.get_type_hints(handler)["params"]
        fields = msgspec.structs.fields(kind)
        lists = {f.encode_name for f in fields if typing.get_origin(f.type) is list}

        is_async = inspect.iscoroutinefunction(handler)

        async def answer(call: Call, params: P) -> Response:
            if is_async:
                return _response(await handler(call, params))
            return await call.server.service.run_queued(lambda _: _response(handler(call, params)))

        async def endpoint(request: Request) -> Response:
            server: Server = request.app.state.server
            foreign = is_foreign(request.headers, server.settings)
            if foreign and entry != "open" and not (for_pages and server.settings.open_to_pages):
                raise foreign_refusal()
            values, uploaded = await _read(request, lists, server.service)
            owner = ""
            if entry != "open":
                address = request.client.host if request.client else ""
                owner = server.access.admit(_keys(request, values), address, entry == "counted")
            try:
                params = msgspec.convert(values, kind, strict=False)
            except msgspec.ValidationError as error:
                raise InputError(f"a parameter is missing or wrong: {first_line(error)}") from None
            call = Call(request, server, owner, uploaded, foreign)
            return await _while_connected(request, answer(call, params))

        for method in methods.split():
            router.add_api_route(
                path,
                endpoint,
                methods=[method],
                route_class_override=_Route,
                name=handler.__name__,
                description=handler.__doc__ or "",
                openapi_extra=_described(kind, method, path, upload),
            )
        return handler

    return register


def _response(result: object) -> Response:
    return result if isinstance(result, Response) else json_response(result)


def json_response(value: object, status: int = 200) -> Response:
    data = json.dumps(value, ensure_ascii=False).encode(errors="replace")
    return Response(data, status, media_type="application/json")


async def _read(
    request: Request, lists: set[str], service: Service
) -> tuple[dict[str, Any], tuple[str, bytes] | None]:
    """Gives the parameters and the uploaded file. `lists` are the names that a form may repeat."""
    content_type, uploaded = request.headers.get("content-type", "").lower(), None
    values: dict[str, Any] = {}
    try:
        items = _fields(request.scope["query_string"])
        if content_type.startswith("multipart/form-data"):
            async with request.form(max_files=1, max_fields=2 * MAX_TEXTS) as form:
                for name, value in form.multi_items():
                    if isinstance(value, UploadFile):
                        uploaded = value.filename or "", await value.read()
                    else:
                        items.append((name, value))
        elif (body := await request.body()) and ("json" in content_type or body[:1] == b"{"):
            values = msgspec.json.decode(body.removeprefix(b"\xef\xbb\xbf"), type=dict[str, Any])
        else:
            items += await service.read(partial(_fields, body), len(body))
    except (ValueError, LookupError, RecursionError) as error:
        raise InputError(
            f"the request is malformed ({first_line(error)}); send UTF-8 JSON or a form"
        ) from None
    repeated: dict[str, list[str]] = {}
    for name, value in items:
        repeated.setdefault(name, []).append(value)
    given = {
        name: all if name in lists or len(all) > 1 else all[0] for name, all in repeated.items()
    }
    return given | {name: value for name, value in values.items() if value is not None}, uploaded


def _fields(data: bytes) -> list[tuple[str, str]]:
    return parse_qsl(data.decode(), True, errors="strict", max_num_fields=2 * MAX_TEXTS)


def _keys(request: Request, values: dict[str, Any]) -> list[str]:
    """Gives all candidates, since the header may be a proxy's while the key is a parameter."""
    given = [values.get(name) for name in ("api_key", "auth_key")]
    header = header_key(request.headers.get("authorization", ""))
    return [header, *(key for key in given if isinstance(key, str))]


async def _while_connected(request: Request, answering: Awaitable[Response]) -> Response:
    """Cancels the work if the client leaves. Most requests are answered before anyone looks."""
    loop, watching = asyncio.get_running_loop(), []

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        limit.reschedule(loop.time())

    timer = loop.call_later(_UNWATCHED_SECONDS, lambda: watching.append(loop.create_task(watch())))
    try:
        async with asyncio.timeout(None) as limit:
            return await answering
    except TimeoutError:
        if not limit.expired():
            raise
        raise Refusal(499, "the client has left") from None
    finally:
        timer.cancel()
        for task in watching:
            task.cancel()


def _described(kind: type, method: str, path: str, upload: bool) -> dict[str, Any]:
    """Describes a route's parameters for OpenAPI."""
    _, components = msgspec.json.schema_components([kind], ref_template="{name}")

    def inlined(node: Any) -> Any:
        if isinstance(node, dict) and "$ref" in node:
            return inlined(components[node["$ref"]])
        if isinstance(node, dict):
            return {key: inlined(value) for key, value in node.items()}
        return list(map(inlined, node)) if isinstance(node, list) else node

    schema = inlined(components[kind.__name__])
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in re.findall(r"{(\w+)}", path)
    ]
    if method in ("GET", "DELETE"):
        parameters += [
            {"name": name, "in": "query", "required": name in schema["required"], "schema": value}
            for name, value in schema["properties"].items()
        ]
        return {"parameters": parameters}
    types = ["application/json", "application/x-www-form-urlencoded"]
    if upload:
        types = ["multipart/form-data"]
        schema["properties"]["file"] = {"type": "string", "format": "binary"}
        schema["required"].append("file")
    return {
        "parameters": parameters,
        "requestBody": {"content": {t: {"schema": schema} for t in types}},
    }
