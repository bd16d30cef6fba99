"""What goes around every request: the checks of its host and size, its errors, and its metrics."""

import asyncio
import logging
import re
import time
import traceback

from fastapi import Response
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dragoman.errors import InputError, ModelError
from dragoman.server.endpoints import json_response
from dragoman.server.metrics import Metrics
from dragoman.server.refusal import Refusal
from dragoman.server.settings import MAX_BODY, ServerSettings
from dragoman.server.sites import check_host

_UPLOADS = ("/translate_file", "/v2/document", "/audio/transcriptions", "/audio/translations")
_DEEPL = re.compile(r"/v[23]/")
log = logging.getLogger("dragoman")


def error_response(scope: Scope, error: Exception) -> Response:
    """Gives the error in the shape of the protocol that the path belongs to."""
    headers: dict[str, str] = {}
    if isinstance(error, Refusal):
        status, message = error.status, str(error)
        headers = {"Retry-After": str(error.retry_after)} if error.retry_after else {}
    elif isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, dict(error.headers or {})
    elif isinstance(error, InputError):
        status, message = 400, str(error)
    elif isinstance(error, ClientDisconnect):
        status, message = 499, "the client has left"
    elif isinstance(error, ModelError | OSError):
        log.error("error: %s", error)
        status, message = 503, "a model or the disk is out of order; tell the server's operator"
    else:
        # An exception's own message may quote the user's text.
        log.error(
            "%s at\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
        )
        status, message = 500, "the server failed; tell its operator"
    path = scope["path"].removeprefix(scope.get("root_path", ""))
    body: dict[str, object] = {"message" if _DEEPL.match(path) else "error": message}
    if path.startswith("/v1/audio/"):  # OpenAI's.
        kind = "server_error" if status >= 500 else "invalid_request_error"
        body = {"error": {"message": message, "type": kind, "param": None, "code": None}}
    response = json_response(body, status)
    response.headers.update(headers)
    return response


class Envelope:
    def __init__(
        self, app: ASGIApp, metrics: Metrics, settings: ServerSettings, hosts: frozenset[str] | None
    ) -> None:
        """`hosts` are the names that are answered besides loopback's. With None, all are."""
        self._app = app
        self._metrics = metrics
        self._settings = settings
        self._hosts = hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        scope["root_path"] = self._settings.prefix  # Routes then match with it and without it.
        # A proxy that takes off /mt and puts its own slash first makes //health of /mt/health.
        scope["path"] = "/" + scope["path"].lstrip("/")
        limit = self._settings.max_upload if scope["path"].endswith(_UPLOADS) else MAX_BODY
        started, received, status = time.perf_counter(), 0, 0

        def check(size: int) -> None:
            if size > limit:
                raise Refusal(413, f"the request is larger than {limit >> 20} MiB; split it")

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            check(received := received + len(message.get("body", b"")))
            return message

        async def watched(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message)["X-Content-Type-Options"] = "nosniff"
            await send(message)

        try:
            headers = Headers(scope=scope)
            if self._hosts is not None:
                check_host(headers, self._hosts)
            check(int(headers.get("content-length", 0)))
            await self._app(scope, counted, watched)
        except (Exception, asyncio.CancelledError) as error:
            # Only the server's end cancels a request.
            stopping = Refusal(503, "the server is stopping; try again shortly", retry_after=5)
            response = error_response(scope, error if isinstance(error, Exception) else stopping)
            if not status:
                await response(scope, receive, watched)
        route = getattr(scope.get("route"), "path", "other")
        self._metrics.requests.labels(route, status).inc()
        self._metrics.seconds.labels(route).observe(time.perf_counter() - started)
