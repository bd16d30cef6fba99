"""Runs `dragoman review`, and drives its page as a translator would."""

import re
import threading
from contextlib import contextmanager
from uuid import uuid4

import requests
import uvicorn
from playwright.sync_api import expect

from dragoman.server.listening import listen
from dragoman.server.review.app import build
from dragoman.server.review.guard import Session
from dragoman.server.review.shelf import Shelf
from support.catalogues import FORMATS
from support.projects import Folder
from support.server import running

expect.set_options(timeout=60_000)
PAIRS = [
    ("open", "Open the file"),
    ("save", "Save the file"),
    ("doors", "It has 3 doors"),
    ("quit", "Leave now"),
]


def drafted(root, pairs=PAIRS, suffix="json", **project):
    """A project in which each translation is a draft, in capitals."""
    folder = Folder(root, f"en.{suffix}", FORMATS[suffix](pairs), **project)
    assert not folder.attempt().failures
    return folder


@contextmanager
def on_thread(project):
    """Yields the address. It starts much faster than the command does."""
    with listen("127.0.0.1", 0) as listener:
        port = listener.getsockname()[1]
        session = Session(port)
        app = build(Shelf(project), session)
        server = uvicorn.Server(
            uvicorn.Config(app, log_config=None, lifespan="off", loop="asyncio")
        )
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{port}/?token={session.token}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def reviewing(root, *arguments, **environment):
    """The `url` of what it yields has the token."""
    with running(["review", *arguments], "Ctrl-C", environment, root) as server:
        yield server


def enter(page, url):
    page.goto(url)
    expect(page.locator("#actions button").first).to_be_visible()
    return page


def box(page):
    return page.locator("#fields textarea").first


def retype(page, text):
    page.keyboard.press("Control+a")
    page.keyboard.type(text)


def settled(page):
    """Waits until no save is on its way."""
    expect(page.locator("#status")).not_to_have_text(re.compile("Saving|keeps trying"))


class Client:
    """Asks as the page does."""

    def __init__(self, address):
        self.origin, self.http = address.partition("/?")[0], requests.Session()
        self.first = self.http.get(address, timeout=60)
        self.key = re.search(r'"review-key" content="(.+?)"', self.first.text)[1]

    def post(self, route, body, **headers):
        headers = {"X-Review-Key": self.key} | headers
        return self.http.post(f"{self.origin}/api/{route}", json=body, headers=headers, timeout=60)

    def ask(self, route, body):
        response = self.post(route, body)
        assert response.ok, response.text
        return response.json()

    def rows(self, **filter):
        return self.ask("rows", {"filter": filter})["onward"]

    def save(self, row, *texts, **more):
        """With no texts, it approves the row as it is."""
        return self.post("save", submitted(row, *texts) | more)


def place(row):
    return {"file": row["file"], "id": row["id"]}


def submitted(row, *texts):
    texts = texts or [field["text"] for field in row["fields"]]
    return {"row": place(row), "version": row["version"], "texts": texts, "ticket": uuid4().hex}
