"""Firefox's models, from an index on loopback."""

import gzip
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support.firefox import LEXICAL, MODEL, random_weights, save_firefox

from dragoman import ModelError, NetworkError
from dragoman.checkpoint.config import LanguagePair
from dragoman.errors import NotOnHubError
from dragoman.models import store
from dragoman.models.importers.resolve import resolve
from dragoman.models.routing.choosing import find_route
from dragoman.models.routing.preference import Preference


class Host(BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, self.path[1:]
        server.asked.append(path)
        if statuses := server.failures.get(path):
            if status := statuses.pop():  # With None, the connection is dropped.
                self.send_error(status)
            return
        data = json.dumps(server.index).encode() if path == "index" else server.files.get(path)
        self.send_response(404 if data is None else 200)
        self.send_header("Content-Length", len(data or b""))
        self.end_headers()
        self.wfile.write(data[:100] if path == server.breaks_off else data or b"")

    def log_message(self, *_):
        pass


def entry(server, folder, kind, status):
    roles = {"model": "model", "lex": "lexicalShortlist", "vocab": "vocab"}
    roles |= {"srcvocab": "srcVocab", "trgvocab": "trgVocab"}
    files = {}
    for file in folder.iterdir():
        server.files[path := f"{kind}/{file.name}.gz"] = gzip.compress(file.read_bytes(), 1)
        files[roles[file.name.partition(".")[0]]] = {"path": path}
    data = (folder / MODEL).read_bytes()
    files["model"] |= {
        "uncompressedSize": len(data),
        "uncompressedHash": hashlib.sha256(data).hexdigest(),
    }
    languages = {"sourceLanguage": "en", "targetLanguage": "de"}
    return {"architecture": kind, "releaseStatus": status, **languages, "files": files}


@pytest.fixture
def host(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Host) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("DRAGOMAN_FIREFOX_INDEX", f"{address}/index")
        monkeypatch.setenv("DRAGOMAN_HOME", str(tmp_path / "home"))
        server.files, server.asked, server.breaks_off = {}, [], None
        server.failures = {}
        split = save_firefox(tmp_path / "split", random_weights(source_size=72))
        server.tiny = entry(server, save_firefox(tmp_path / "tiny"), "tiny", "Release Android")
        models = {"en-de": [entry(server, split, "base", None), server.tiny], "en-xx": "odd"}
        server.index = {"generated": "today", "baseUrl": address, "models": models}
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_the_released_model_is_installed_and_then_needs_no_network(host):
    folder = resolve("firefox:en-de")
    config, stated = folder.config, host.tiny["files"]["model"]["uncompressedHash"]
    assert (config.routes, config.licence) == ((LanguagePair("en", "de"),), "mpl-2.0")
    assert config.origin.revision == stated and folder.shortlist().first == 8
    assert len(host.asked) == 4 and store.installed() == ["firefox:en-de"]
    assert resolve("firefox:en-de") == folder and len(host.asked) == 4


def test_each_script_of_chinese_has_its_own_model(host):
    models, chinese = host.index["models"], host.tiny | {"targetLanguage": "zh"}
    models["en-zh"] = [chinese]
    with pytest.raises(NotOnHubError, match="has no firefox:en-zh_hant"):
        find_route([], "en", "zh-Hant", Preference("firefox"))
    assert store.installed() == []
    models["en-zh_hant"] = [chinese]
    [leg] = find_route([], "en", "zh-TW", Preference("firefox")).legs
    assert (leg.folder.name, str(leg.pair)) == ("firefox:en-zh_hant", "en-zh-hant")


def test_a_kind_may_be_named(host):
    assert resolve("firefox:en-de@base").config.spec.source_vocab_size == 72
    with pytest.raises(NotOnHubError, match="choose from 'base', 'tiny'"):
        resolve("firefox:en-de@huge")
    with pytest.raises(NotOnHubError, match="has no firefox:de-fr"):
        resolve("firefox:de-fr")


def test_failures_that_pass_are_retried(host):
    host.failures = {"index": [429], f"tiny/{MODEL}.gz": [503, None]}
    assert resolve("firefox:en-de").config.routes == (LanguagePair("en", "de"),)
    assert len(host.asked) == 4 + 3


def listed(role, **changes):
    return lambda host: host.tiny["files"][role].update(changes)


def served(name, change):
    path = f"tiny/{name}.gz"
    return lambda host: host.files.update({path: change(host.files[path])})


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [
        (listed("model", uncompressedHash="0" * 64), ModelError, f"{MODEL}.*checksum"),
        (listed("model", uncompressedHash=None), ModelError, "index.*lacks .* a checksum"),
        (listed("model", uncompressedSize=2**40), ModelError, f"{MODEL}.*which no model has"),
        (listed("model", uncompressedSize=10**6), ModelError, f"{MODEL}.*the index says"),
        (served(MODEL, lambda _: gzip.compress(bytes(10**7))), ModelError, f"{MODEL}.*more than"),
        (served(LEXICAL, lambda data: data[:-9]), ModelError, f"{LEXICAL}.gz is corrupt"),
        (served(LEXICAL, lambda _: None), NetworkError, f"{LEXICAL}.*404"),
        (lambda host: host.failures.update(index=[503] * 4), NetworkError, "HTTP 503"),
        (listed("vocab", path="../../vocab.spm"), ModelError, "leaves its baseUrl"),
        (listed("vocab", path="/vocab.spm"), ModelError, "leaves its baseUrl"),
        (lambda host: host.index.update(baseUrl="file:///nowhere"), ModelError, "baseUrl"),
        (lambda host: host.index.pop("models"), ModelError, "index is corrupt"),
        (lambda host: setattr(host, "breaks_off", f"tiny/{MODEL}.gz"), NetworkError, "closed"),
    ],
)
def test_a_fault_is_named_and_leaves_nothing(host, fault, error, message):
    fault(host)
    with pytest.raises(error, match=message):
        resolve("firefox:en-de")
    assert [path for path in store.home().glob("*/*") if path.suffix != ".lock"] == []


def test_a_host_that_does_not_answer_is_a_network_error():
    with pytest.raises(NetworkError, match=r"cannot download http://127\.0\.0\.1"):
        resolve("firefox:en-fr")
