"""The command line against a stand-in for the hub, on loopback."""

import hashlib
import json
import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from support import T5_SMALL, assert_fails, cli
from support.models import save_marian, save_t5

OPUS, REVISION = "Helsinki-NLP/opus-mt-en-de", "a" * 40


@pytest.fixture
def hub(tmp_path):
    models, requests = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            parts = self.path.partition("?")[0].removeprefix("/api/models").split("/")
            name = "/".join(parts[1:3])
            if name not in models:
                body = b"{}"
            elif "resolve" in parts:
                body = (models[name] / parts[-1]).read_bytes()
            else:
                files = [{"rfilename": file.name} for file in models[name].iterdir()]
                info = {"id": name, "sha": REVISION, "siblings": files}
                body = json.dumps({**info, "cardData": {"license": "cc-by-4.0"}}).encode()
            self.send_response(200 if name in models else 403)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", hashlib.sha1(body).hexdigest())
            self.send_header("X-Repo-Commit", REVISION)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        environment = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path / "hf"),
            "DRAGOMAN_HOME": str(tmp_path / "home"),
        }
        save_marian(tmp_path / "opus", container="legacy")
        models[OPUS] = tmp_path / "opus"
        yield SimpleNamespace(
            models=models, requests=requests, env=environment, cli=partial(cli, **environment)
        )
        server.shutdown()


def test_opus_comes_first_and_once_installed_needs_no_request(hub):
    first = hub.cli("translate", "--from", "en", "--to", "de", "The dog.")
    assert first.returncode == 0 and first.stdout.strip()
    hub.requests.clear()
    assert hub.cli("translate", "The dog.").stdout == first.stdout
    assert hub.cli("translate", "-m", OPUS, "The dog.").stdout == first.stdout
    listed = json.loads(hub.cli("models", "list", "--json").stdout)
    assert hub.requests == []
    expected = {"name": OPUS, "pairs": ["en-de"], "revision": REVISION, "licence": "cc-by-4.0"}
    assert expected.items() <= listed.items()
    assert hub.cli("models", "remove", OPUS).returncode == 0
    assert hub.cli("models", "list").stdout == ""
    assert_fails(hub.cli("models", "remove", ".."), 2, "not installed")


def test_t5_stands_in_for_the_pairs_that_it_knows(hub, tmp_path):
    save_t5(tmp_path / "t5", task_specific_params={"translation_en_to_fr": {"prefix": "a "}})
    hub.models[T5_SMALL] = tmp_path / "t5"
    for _ in range(2):
        hub.requests.clear()
        result = hub.cli("translate", "--to", "fr", "The dog.")
        assert result.returncode == 0 and T5_SMALL in result.stderr
        assert "opus-mt-en-fr" in result.stderr
    assert hub.requests == []
    assert_fails(hub.cli("translate", "--to", "es", "x"), 2, "no model for en to es", "-m")
    assert_fails(hub.cli("translate", "-m", "some/model", "x"), 2, "some/model", "check the name")


def test_a_dead_network(hub):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        dead = {**hub.env, "HF_ENDPOINT": f"http://127.0.0.1:{unheard.getsockname()[1]}"}
        assert_fails(cli("translate", "x", **dead), 1, "cannot download", "check the connection")
    assert hub.cli("models", "list").stdout == ""


def test_two_processes_may_import_at_once(hub):
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: hub.cli("translate", "-m", OPUS, "The dog."), range(3)))
    assert [result.returncode for result in results] == [0, 0, 0]
    assert len({result.stdout for result in results}) == 1


def test_a_killed_import_leaves_no_model_and_the_next_one_clears_up(hub, tmp_path):
    script = (
        "import os, dragoman, dragoman.checkpoint.folder as folder\n"
        "folder.save_tensors = lambda *_: os.kill(os.getpid(), 9)\n"
        f"dragoman.load({OPUS!r})"
    )
    assert subprocess.run([sys.executable, "-c", script], env=os.environ | hub.env).returncode == -9
    assert hub.cli("models", "list").stdout == ""
    assert hub.cli("models", "pull", OPUS).returncode == 0
    assert len([path for path in (tmp_path / "home/models").iterdir() if path.is_dir()]) == 1


def test_importing_and_translating_load_neither_torch_nor_transformers(hub):
    script = (
        "import sys; sys.modules.update(torch=None, transformers=None)\n"
        f"import dragoman; print(dragoman.load({OPUS!r}).translate('The dog.'))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], env=os.environ | hub.env).strip()
