"""Puts the review's server together, runs it, and opens the browser."""

import logging
import os
import socket
import sys
import threading
import webbrowser
from contextlib import suppress

import uvicorn
from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from dragoman.errors import InputError
from dragoman.files import text_digest
from dragoman.projects.config import Project
from dragoman.server.envelope import error_response
from dragoman.server.listening import listen
from dragoman.server.review import routes
from dragoman.server.review.desk import Desk
from dragoman.server.review.guard import Guard, Session
from dragoman.server.review.shelf import Shelf
from dragoman.server.web.assets import asset_response, read_assets

_HOST = "127.0.0.1"
_USUAL_PORTS = range(20000, 30000)
# A check gives up the GIL several times, and waits this long to get it back from a save.
_SWITCH_SECONDS = 0.0005
log = logging.getLogger("dragoman")


def build(shelf: Shelf, session: Session) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.desk, app.state.session = Desk(shelf), session
    app.include_router(routes.router)
    # The addresses mirror the package's folders, so the scripts' imports hold on disk too.
    assets = {
        f"{folder}/static/{name}": text
        for folder in ("web", "review")
        for name, text in read_assets(f"dragoman.server.{folder}").items()
    }
    page = assets["review/static/index.html"]

    @app.get("/")
    async def index(request: Request) -> Response:
        key = session.key if request.state.is_first else ""
        response = Response(page.replace("{key}", key), media_type="text/html")
        if request.state.is_first:
            session.give_cookie(response)
        return response

    @app.get("/{folder}/static/{name}")
    async def static(folder: str, name: str) -> Response:
        return asset_response(assets, f"{folder}/static/{name}")

    async def refused(request: Request, error: Exception) -> Response:
        return error_response(request.scope, error)

    app.add_exception_handler(HTTPException, refused)
    app.add_middleware(Guard, session=session)
    return app


def serve(project: Project, port: int | None, opens_browser: bool) -> None:
    """Serves until Ctrl-C. A save that is under way is finished first."""
    with _listener(project, port) as listener:
        log.info("reading the project")
        shelf = Shelf(project)
        if not any(sheet.cards for sheet in shelf.sheets.values()):
            nothing = "the project has no text to review; check its source, and --keys"
            raise InputError(next(iter(shelf.problems), nothing))
        for problem in shelf.problems:
            log.warning("warning: %s", problem)
        port = listener.getsockname()[1]
        session = Session(port)
        config = uvicorn.Config(
            build(shelf, session),
            access_log=False,
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
        )
        address = f"http://{_HOST}:{port}/?token={session.token}"
        log.warning("reviewing at %s", address)
        log.warning("that address works once, for one browser; Ctrl-C ends the review")
        if opens_browser:
            # Some browsers' commands return only when their window is closed.
            threading.Thread(target=_open, args=[address], daemon=True).start()
        sys.setswitchinterval(_SWITCH_SECONDS)
        uvicorn.Server(config).run([listener])


def _listener(project: Project, port: int | None) -> socket.socket:
    """A browser keeps unsaved text by port, so a project gets the same one whenever it is free."""
    if port is None:
        number = int(text_digest(str(project.lock.resolve())), 16)
        with suppress(InputError):
            return listen(_HOST, _USUAL_PORTS[number % len(_USUAL_PORTS)])
    return listen(_HOST, port or 0)


def _open(address: str) -> None:
    # With no display, Python would start a text browser, which would use up the address.
    names = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    has_display = sys.platform != "linux" or any(map(os.environ.get, names))
    if not (has_display and webbrowser.open(address)):
        log.warning("no browser could be started; open the address yourself")
