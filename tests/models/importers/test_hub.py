"""The command line against a stand-in for the hub, on loopback."""

import hashlib
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import pytest
from support import T5_SMALL, assert_fails, cli
from support.decoders import save_decoder
from support.models import edit_json, save_marian, save_t5

OPUS, REVISION = "Helsinki-NLP/opus-mt-en-de", "a" * 40
HY3, HY2 = "tencent/Hy-MT3-1.8B", "tencent/Hy-MT2-1.8B"
WEIGHTS = "pytorch_model.bin"


class Fault(NamedTuple):
    """The answer to one request for OPUS or HY3. With no status, the connection is dropped."""

    stage: str
    status: int | None
    headers: dict[str, str] | None = None


@pytest.fixture
def hub(tmp_path):
    models, requests, faults, cards = {}, [], [], {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            parts = self.path.partition("?")[0].removeprefix("/api/models").split("/")
            name = "/".join(parts[1:3])
            stage = f"{self.command} {parts[-1]}" if "resolve" in parts else "listing"
            if name in (OPUS, HY3) and faults and faults[0].stage == stage:
                return self.fail(faults.pop(0))
            if name not in models:
                body = b"{}"
            elif "resolve" in parts:
                body = (models[name] / parts[-1]).read_bytes()
            else:
                files = [{"rfilename": file.name} for file in models[name].iterdir()]
                info = {"id": name, "sha": REVISION, "siblings": files}
                card = cards.get(name, {"license": "cc-by-4.0"})
                body = json.dumps({**info, "cardData": card}).encode()
            self.send_response(200 if name in models else 403)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", hashlib.sha1(body).hexdigest())
            self.send_header("X-Repo-Commit", REVISION)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

        def fail(self, fault):
            if fault.status is not None:
                self.send_response(fault.status)
                for header, value in {"Content-Length": "0", **(fault.headers or {})}.items():
                    self.send_header(header, value)
                self.end_headers()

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
            models=models,
            requests=requests,
            faults=faults,
            cards=cards,
            env=environment,
            cli=partial(cli, **environment),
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


def test_float_weights_are_dropped_and_come_back_from_the_same_revision(hub, tmp_path):
    folder = Path(hub.cli("models", "pull", OPUS).stdout.strip())
    weights, packed = folder / "weights.safetensors", (folder / "int8.cache").read_bytes()
    first = hub.cli("translate", "The dog.").stdout
    assert first.strip() and not weights.exists()
    shutil.rmtree(tmp_path / "hf")
    (folder / "int8.cache").write_bytes(packed[:-9])
    offline = cli("translate", "The dog.", **hub.env | {"HF_HUB_OFFLINE": "1"})
    assert_fails(offline, 1, "needs its float weights again", "HF_HUB_OFFLINE")
    hub.requests.clear()
    assert hub.cli("translate", "The dog.").stdout == first
    assert {REVISION in request for request in hub.requests if OPUS in request} == {True}
    assert not weights.exists() and (folder / "int8.cache").read_bytes() == packed
    assert hub.cli("translate", "--backend", "torch", "The dog.").stdout.strip()
    assert weights.exists() and (folder / "int8.cache").read_bytes() == packed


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


@pytest.fixture
def both(hub, tmp_path):
    """The hub offers t5-small too, which must not take the place of OPUS."""
    save_t5(tmp_path / "t5", task_specific_params={"translation_en_to_de": {"prefix": "a "}})
    hub.models[T5_SMALL] = tmp_path / "t5"
    return hub


def installed(hub):
    return [path.name for path in Path(hub.env["DRAGOMAN_HOME"]).glob("models/[!.]*")]


def test_failures_that_pass_are_retried_at_each_stage(both):
    both.faults += [
        Fault("listing", 429, {"Retry-After": "3"}),
        Fault("listing", None),
        Fault("HEAD config.json", 503),
        Fault(f"GET {WEIGHTS}", 502),
        Fault(f"GET {WEIGHTS}", None),
    ]
    started = time.monotonic()
    assert (both.cli("translate", "The dog.").returncode, both.faults) == (0, [])
    assert installed(both) == ["Helsinki-NLP%2Fopus-mt-en-de"] and time.monotonic() - started > 3


BAD_TOKEN = {"X-Error-Message": "Invalid credentials in Authorization header"}
GATED = {"X-Error-Code": "GatedRepo"}


@pytest.mark.parametrize(
    ("fault", "tries", "status", "words"),
    [
        (Fault("listing", 503), 4, 1, "HTTP 503"),
        (Fault("listing", None), 4, 1, "disconnected"),
        (Fault(f"HEAD {WEIGHTS}", 500), 4, 1, "HTTP 500"),
        (Fault(f"GET {WEIGHTS}", 429, {"Retry-After": "3600"}), 1, 1, "try again in 3600 s"),
        (Fault("listing", 503, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), 1, 1, "HTTP 503"),
        (Fault(f"GET {WEIGHTS}", 403), 1, 1, "HTTP 403"),
        (Fault(f"HEAD {WEIGHTS}", 404), 1, 1, "HTTP 404"),
        (Fault("listing", 401, BAD_TOKEN), 1, 2, "token is invalid"),
        (Fault("listing", 401, {"X-Error-Message": "Token expired"}), 1, 2, "token is invalid"),
        (Fault("listing", 403, GATED), 1, 2, "is gated"),
        (Fault("HEAD config.json", 401, GATED), 1, 2, "is gated"),
    ],
)
def test_a_lasting_failure_is_named_and_no_other_model_is_tried(both, fault, tries, status, words):
    both.faults += [fault] * 10
    assert_fails(both.cli("translate", "The dog.", HF_TOKEN="hf_made_up"), status, OPUS, words)
    assert len(both.faults) == 10 - tries
    assert installed(both) == [] and not any(T5_SMALL in path for path in both.requests)


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_refusal_leads_to_the_next_model(both, status):
    both.faults.append(Fault("listing", status))
    assert both.cli("translate", "The dog.", HF_TOKEN="").returncode == 0
    assert installed(both) == ["google-t5%2Ft5-small"]


@pytest.mark.parametrize(
    ("writer", "error"),
    [
        ("huggingface_hub.file_download.http_get", "OSError(28, os.strerror(28))"),
        ("huggingface_hub.file_download.http_get", "RuntimeError(f'IO: {os.strerror(28)}')"),
        ("dragoman.checkpoint.folder.save_tensors", "OSError(28, os.strerror(28))"),
    ],
)
def test_a_full_disk_is_named_and_no_other_model_is_tried(both, writer, error):
    script = (
        "import os, unittest.mock, dragoman.cli\n"
        "os.environ['HF_HUB_VERBOSITY'] = 'error'\n"
        f"unittest.mock.patch({writer!r}, side_effect={error}).start()\n"
        "dragoman.cli.main()"
    )
    command = [sys.executable, "-c", script, "translate", "The dog."]
    environment = os.environ | both.env | {"HF_HUB_DISABLE_PROGRESS_BARS": "1"}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert_fails(result, 1, os.strerror(28), "the disk")
    assert installed(both) == [] and not any(T5_SMALL in path for path in both.requests)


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


@pytest.fixture
def large(hub, tmp_path):
    """The hub offers the second of the best models."""
    save_decoder(tmp_path / "large", "hunyuan")
    hub.models[HY2] = tmp_path / "large"
    return hub


def fetched_weights(hub):
    return [path for path in hub.requests if path.endswith((".safetensors", WEIGHTS))]


def test_the_best_that_the_hub_gives_is_installed_and_its_code_is_left_there(large, tmp_path):
    (tmp_path / "large/own.py").write_text("raise SystemExit(7)")
    edit_json(tmp_path / "large/config.json", auto_map={"AutoModelForCausalLM": "own.Model"})
    pulled = large.cli("models", "pull", "--quality", "best")
    assert pulled.returncode == 0, pulled.stderr
    assert "GB to download" in pulled.stderr and f"did not give {HY3}" in pulled.stderr
    assert not any("own.py" in path for path in large.requests)

    large.requests.clear()
    script = (
        "import dragoman; from dragoman.models.importers.resolve import float_weights, open_any\n"
        f"print(dragoman.load(quality='best')); float_weights(open_any({HY2!r}))"
    )
    run = partial(subprocess.check_output, [sys.executable, "-c", script], text=True)
    assert HY2 in run(env=os.environ | large.env) and large.requests == []
    shutil.rmtree(large.env["HF_HOME"])
    assert HY2 in run(env=os.environ | large.env) and fetched_weights(large)


def test_a_decoder_only_model_of_no_use_is_refused_before_its_weights_come(large, tmp_path):
    large.models[HY3], large.cards[HY3] = large.models[HY2], {"license": "other"}
    best = partial(large.cli, "translate", "--quality", "best", "x")
    assert_fails(best(), 2, HY3, "'other'", "-m", f"models pull {HY2}")
    large.faults.append(Fault("listing", 400))
    assert_fails(best(), 1, f"cannot download {HY3}")
    assert not any(HY2 in path for path in large.requests)
    assert_fails(large.cli("summarize", "-m", HY2, "x"), 2, HY2, "decoder-only")
    (tmp_path / "large/model.safetensors").rename(tmp_path / "large" / WEIGHTS)
    assert_fails(large.cli("models", "pull", HY2), 2, "no model.safetensors")
    assert fetched_weights(large) == installed(large) == []
