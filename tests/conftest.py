import os
import shutil
import signal

import pytest
from hypothesis import settings
from support import T5_SMALL
from support.models import SPECS, save_bert, save_ours
from support.pipeline import open_model

import dragoman
from dragoman.options import SearchOptions

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """No test touches the user's installed models, or the record of their outputs."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))
    os.environ["DRAGOMAN_HOME"] = str(path := tmp_path_factory.mktemp("home"))
    return path


@pytest.fixture(scope="session", autouse=True)
def no_mozilla():
    """No test calls Mozilla's host. A test that needs an index serves its own."""
    os.environ["DRAGOMAN_FIREFOX_INDEX"] = "http://127.0.0.1:0/models.json"
    bypassed = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    os.environ["no_proxy"] = ",".join(filter(None, [bypassed, "127.0.0.1"]))


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """The folder of a random model. What it writes is nonsense, but depends on the source."""

    def ends_sometimes(tensors):
        tensors["output_bias"][1] = 1.0

    search = SearchOptions(length_ratio=1, length_margin=4)
    path = tmp_path_factory.mktemp("toy")
    return save_ours(path, SPECS["marian"], ends_sometimes, search=search, window=64).path


@pytest.fixture(scope="session")
def encoder_home(tmp_path_factory):
    from dragoman.checks.risk.opinion import ENCODER
    from dragoman.models import store
    from dragoman.models.importers.resolve import resolve

    save_bert(folder := tmp_path_factory.mktemp("bert"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DRAGOMAN_HOME", str(path := tmp_path_factory.mktemp("encoder-home")))
        shutil.copytree(resolve(folder).path, store.location(ENCODER))
    return path


@pytest.fixture
def random_encoder(encoder_home, monkeypatch):
    """A small one gives the second opinion. Its risks are nonsense, but depend on both texts."""
    monkeypatch.setenv("DRAGOMAN_HOME", str(encoder_home))


@pytest.fixture(scope="session")
def t5(home):
    try:
        return dragoman.load(T5_SMALL, source="en", target="de")
    except dragoman.NetworkError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def french(t5):
    return dragoman.load(T5_SMALL, source="en", target="fr")


@pytest.fixture(scope="session")
def t5_model(t5):
    return open_model(T5_SMALL, "en", "de")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    # It can reach loopback, and nothing else.
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=offline)


@pytest.fixture
def page(browser):
    """A script's error, or a request for anything but the page's own parts, fails the test."""
    page, faults = browser.new_page(), []
    own = ("file:", "blob:", "data:", "http://127.0.0.1:")
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    yield page
    page.close()
    assert not faults
