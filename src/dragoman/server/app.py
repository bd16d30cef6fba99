"""Puts the server together, and runs it."""

import asyncio
import faulthandler
import gc
import logging
import math
import os
import signal
import sys
from importlib.metadata import version
from types import FrameType

import prometheus_client
import uvicorn
from fastapi import APIRouter, FastAPI, Request, Response
from starlette.exceptions import HTTPException

from dragoman.server import deepl, deepl_glossaries, deepl_languages, libretranslate, openai, sites
from dragoman.server.access import Access
from dragoman.server.connection import timed_protocol
from dragoman.server.cors import Cors
from dragoman.server.endpoints import Call, Params, Server, route
from dragoman.server.envelope import Envelope, error_response
from dragoman.server.glossaries import Glossaries
from dragoman.server.listening import listen
from dragoman.server.service import Service
from dragoman.server.settings import ServerSettings
from dragoman.server.uploads import Uploads
from dragoman.server.web import static_files

router = APIRouter(tags=["Operation"])
log = logging.getLogger("dragoman")
# Seconds after a signal: for the requests in flight, and until the process ends whatever it does.
_GRACE, _LAST_MOMENT = 20.0, 27.0
# A translation gives up the GIL at each step, and waits this long to get it from a busy thread.
_SWITCH_SECONDS = 0.0005


@route(router, "GET", "/health", "open")
async def health(call: Call, params: Params) -> object:
    return {"status": "ok"}


@route(router, "GET", "/metrics", "open")
async def metrics(call: Call, params: Params) -> object:
    text = prometheus_client.generate_latest(call.server.service.metrics.registry)
    return Response(text, media_type=prometheus_client.CONTENT_TYPE_LATEST)


def build(service: Service, settings: ServerSettings, hosts: frozenset[str] | None) -> FastAPI:
    uploads = Uploads(service, settings.max_upload, settings.keep_seconds)

    # The usual pages for the schema would load their scripts from elsewhere.
    app = FastAPI(
        title="Dragoman",
        version=version("dragoman"),
        docs_url=None,
        redoc_url=None,
    )
    access, glossaries = Access(settings.keys, settings.rate_limit), Glossaries(settings.glossaries)
    app.state.server = Server(settings, service, access, uploads, glossaries, asyncio.Lock())
    # FastAPI's `include_router` would have each request matched twice.
    for each in (libretranslate, deepl, deepl_languages, deepl_glossaries, openai, static_files):
        app.router.routes += each.router.routes
    app.router.routes += router.routes

    async def refused(request: Request, error: Exception) -> Response:
        return error_response(request.scope, error)

    app.add_exception_handler(HTTPException, refused)
    app.add_middleware(Envelope, metrics=service.metrics, settings=settings, hosts=hosts)
    app.add_middleware(Cors, settings=settings)
    return app


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if not self.should_exit:  # This timer needs neither the event loop nor the GIL.
            nowhere = os.open(os.devnull, os.O_WRONLY)
            faulthandler.dump_traceback_later(_LAST_MOMENT, file=nowhere, exit=True)
        super().handle_exit(sig, frame)


def serve(service: Service, settings: ServerSettings, host: str, port: int) -> None:
    """Serves until SIGTERM or Ctrl-C, after which the requests in flight get time to finish."""
    listener = listen(host, port)
    # With keys, DNS rebinding gains a site nothing. On a network, we cannot know all our names.
    is_private = not settings.keys and sites.is_loopback(listener.getsockname()[0])
    hosts = settings.allowed_hosts | sites.read_hosts([host]) if is_private else None
    app = build(service, settings, hosts)
    # This library's messages may quote a request, as an access log would quote query strings.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
    config = uvicorn.Config(
        app,
        access_log=False,
        log_level="error",
        lifespan="off",
        ws="none",
        http=timed_protocol(settings.timeout),
        timeout_graceful_shutdown=math.ceil(min(settings.timeout, _GRACE)),
    )
    address = f"[{host}]" if ":" in host else host
    log.warning("serving on http://%s:%d%s/", address, listener.getsockname()[1], settings.prefix)
    # uvicorn raises the signal again at its end. Exiting, unlike dying, ends our processes too.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    sys.setswitchinterval(_SWITCH_SECONDS)
    # A collection stops all threads, so keep it from visiting modules and memories. Collections
    # must stay frequent, since a refused upload is held by its traceback until the next one.
    gc.freeze()
    _Server(config).run([listener])
