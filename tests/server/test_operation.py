import http.client
import json
import os
import signal
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote, urlsplit

import pytest
import requests
from support import T5_SMALL, assert_fails, cli
from support.models import sentences
from support.processes import children, is_running
from support.server import serving, wait_for

import dragoman

LONG = " ".join(sentences(15_000))[:900_000]


def connect(server):
    return http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=60)


def test_each_of_many_requests_gets_what_its_text_gets_alone(server, t5):
    texts = sentences(24)
    with ThreadPoolExecutor(12) as pool:
        answers = pool.map(lambda q: server.post("translate", q=q, source="en", target="de"), texts)
        assert [a.json()["translatedText"] for a in answers] == [
            t.text for t in t5.translate(texts)
        ]


def test_a_short_request_overtakes_a_long_one_whose_work_ends_when_its_client_leaves(server):
    leaving = connect(server)
    leaving.request("POST", "/translate", json.dumps({"q": LONG, "source": "en", "target": "de"}))
    wait_for(lambda: server.metric("dragoman_sentences_in_flight"))
    assert server.post("translate", q="The house is old.", target="de").ok
    assert server.metric("dragoman_queued_requests") == 1
    leaving.close()
    wait_for(lambda: not server.metric("dragoman_sentences_in_flight"), 10)
    assert server.metric("dragoman_queued_requests") == 0


def test_a_very_long_text_has_a_process_that_ends_with_its_request(server):
    before = children(server.process.pid)
    leaving = connect(server)
    body = {"q": "<b>The house</b> is old. " * 30_000, "source": "en", "target": "de"}
    leaving.request("POST", "/translate", json.dumps(body))
    [process] = wait_for(lambda: children(server.process.pid) - before)
    os.kill(process, signal.SIGSTOP)
    assert server.post("translate", q="The <b>house</b> is old.", target="de").ok
    leaving.close()
    wait_for(lambda: not is_running(process))


def test_a_very_long_text_gets_what_it_gets_alone(server, t5):
    texts = ["The garden is large.", f"The <b>house</b> is old.{' ' * 17_000}Can you help me?"]
    answer = server.post("translate", q=texts, source="en", target="de", formality="informal")
    expected = t5.translate(texts, formality="informal")
    assert answer.json()["translatedText"] == [each.text for each in expected]


def test_it_pivots_through_english_and_says_so(server, t5, toys):
    expected = dragoman.load([toys[0], T5_SMALL], source="es", target="de").translate(
        "The red dog."
    )
    answer = server.post("translate", q="The red dog.", source="es-MX", target="de").json()
    assert (answer["translatedText"], answer["pivot"]) == (expected.text, "en")
    assert answer.get("warnings", []) == list(expected.warnings)


@pytest.mark.parametrize(
    ("body", "word"),
    [
        (b"{", "malformed"),
        (b'{"q": "\\ud800", "target": "de"}', "malformed"),
        (b'{"q":' + b"[" * 100_000, "malformed"),
        (b"q=%ff&target=de", "malformed"),
        (b'{"q": 1, "target": "de"}', "$.q"),
        (b"q=secret", "target"),
        (b"q=secret&source=en&target=../../etc", "not a language code"),
        (b"q=secret&source=de&target=en", "no model from de to en"),
        (b"q=a&" * 1001 + b"target=de", "1,000 texts"),
    ],
    ids=range(9),
)
def test_a_bad_request_is_a_400_that_names_the_cause(server, body, word):
    answer = requests.post(f"{server.url}translate", body)
    assert answer.status_code == 400 and word in answer.json()["error"]


def test_each_protocol_has_its_own_error_shape(server):
    assert (
        server.post("v2/translate").json().keys()
        == server.post("v2/x").json().keys()
        == {"message"}
    )
    assert server.post("detect").json().keys() == server.post("x").json().keys() == {"error"}


@pytest.mark.parametrize("declared", [True, False])
def test_an_oversized_body_is_refused_before_its_end(server, declared):
    connection = connect(server)
    connection.putrequest("POST", "/translate")
    connection.putheader(
        *(("Content-Length", 10**9) if declared else ("Transfer-Encoding", "chunked"))
    )
    connection.endheaders(b"" if declared else b"100001\r\n" + b"q" * 0x100001 + b"\r\n")
    assert connection.getresponse().status == 413


def test_a_file_name_stays_text(server):
    files = {"file": ('..\\../<b>"; x=ü\u202e.HTML', "<p>The house is old.</p>")}
    sent = requests.post(f"{server.url}translate_file", {"target": "de"}, files=files)
    headers = requests.get(sent.json()["translatedFileUrl"]).headers
    assert headers["Content-Type"] == "application/octet-stream"
    assert headers["Content-Disposition"].startswith('attachment; filename="_b__22__x__.de.HTML"; ')


def test_keys_limits_cors_a_prefix_and_expiry(toys, tmp_path):
    (tmp_path / "keys").write_text(
        "# Ours\nslow 2\n\nfast\n%41^[\n schlüssel \nключ", encoding="utf-16"
    )
    options = ["-m", toys[1], "--keys-file", tmp_path / "keys", "--cors", "https://a.example"]
    with serving(*options, "--keep-minutes", 0.02, DRAGOMAN_PREFIX="mt/") as server:

        def status(key):
            return server.post("translate", q="dog", source="en", target="pt-BR", api_key=key)

        keys = [None, "wrong", "slow", "slow", "slow", "fast"]
        assert [status(key).status_code for key in keys] == [403, 403, 200, 200, 429, 200]
        assert 1 <= int(status("slow").headers["Retry-After"]) <= 60
        for origin, allowed in (("https://a.example", True), ("https://b.example", False)):
            headers = requests.post(f"{server.url}translate", headers={"Origin": origin}).headers
            assert ("Access-Control-Allow-Origin" in headers) == allowed
        for key in ("%41^[", "schlüssel", "ключ"):
            spellings = [key, f" {key} "]
            usage, sent = f"{server.url}v2/usage", key.encode()
            answers = [
                *(requests.get(usage, {"auth_key": each}) for each in spellings),
                *(requests.post(usage, {"api_key": each}) for each in spellings),
                *(server.post("v2/usage", api_key=each) for each in spellings),
                requests.post(usage, files={"api_key": (None, key)}),
                requests.post(usage, {"api_key": key}, auth=("a proxy's", "login")),
                requests.get(usage, headers={"Authorization": b"Bearer  " + sent}),
            ]
            assert {answer.status_code for answer in answers} == {200}, key
            assert requests.get(usage, {"auth_key": key[:-1]}).status_code == 403
            encoded = {"Authorization": f"Bearer {quote(key)}"}
            assert requests.get(usage, headers=encoded).status_code == 403
        assert status(unicodedata.normalize("NFD", "schlüssel")).status_code == 403
        # A proxy may pass the prefix on, or take it off.
        assert requests.get(server.url.replace("/mt/", "/health")).json() == {"status": "ok"}
        form = {"source": "en", "target": "pt", "api_key": "fast"}
        sent = requests.post(f"{server.url}translate_file", form, files={"file": ("a.txt", "dog")})
        url = sent.json()["translatedFileUrl"]
        assert url.startswith(f"{server.url}download_file/") and requests.get(url).ok
        wait_for(lambda: requests.get(url).status_code == 404)
        assert server.log.read_text().splitlines() == [f"dragoman: serving on {server.url}"]


@pytest.mark.parametrize("keys", [["--api-key", "a", "--api-key", "b"], []])
def test_a_deepl_document_is_served_only_by_its_own_routes_to_its_own_key(toys, keys):
    with serving("-m", toys[1], *keys) as server:
        form, files = {"target_lang": "pt", "source_lang": "en"}, {"file": ("a.txt", "dog")}
        sent = requests.post(f"{server.url}v2/document?auth_key=a", form, files=files).json()
        path, secret = f"v2/document/{sent['document_id']}", {"document_key": sent["document_key"]}
        wait_for(lambda: server.post(path, auth_key="a", **secret).json()["status"] == "done")
        for query in ("", "?api_key=a"):
            url = f"{server.url}download_file/{sent['document_id']}{query}"
            assert requests.get(url).status_code == 404
        assert server.post(f"{path}/result", auth_key="a", document_key="").status_code == 404
        for route in (path, f"{path}/result") if keys else ():
            assert server.post(route, auth_key="b", **secret).status_code == 404
        assert server.post(f"{path}/result", auth_key="a", **secret).ok


def test_glossaries_outlive_the_server_and_belong_to_their_key(toys, tmp_path):
    options = ["-m", toys[1], "--api-key", "a", "--api-key", "b", "--glossaries", tmp_path]
    with serving(*options) as server:
        terms = {"entries": '\ufeff"dog, big",cão\r\n\r\n', "entries_format": "csv"}
        made = server.post(
            "v2/glossaries", name="g", source_lang="EN", target_lang="PT-BR", auth_key="a", **terms
        )
    with serving(*options) as server:
        url = f"{server.url}v2/glossaries/{made.json()['glossary_id']}/entries"
        assert requests.get(url, {"auth_key": "a"}).text == "dog, big\tcão"
        assert requests.get(url, {"auth_key": "b"}).status_code == 404
    [file] = tmp_path.iterdir()
    file.write_text('{"format_version": 2}')
    assert_fails(cli("serve", "--port", 0, *options), 2, "upgrade")


def test_a_full_queue_gives_429_and_sigterm_finishes_what_is_in_flight(t5):
    with serving("-m", T5_SMALL, "--max-queue", 1) as server, ThreadPoolExecutor() as pool:
        first = pool.submit(server.post, "translate", q=sentences(150), source="en", target="de")
        wait_for(lambda: server.metric("dragoman_sentences_in_flight"))
        second = server.post("v2/translate", text=["dog"], target_lang="DE")
        assert (second.status_code, second.headers["Retry-After"]) == (429, "1")
        assert not first.done()
        server.process.send_signal(signal.SIGTERM)
        assert len(first.result().json()["translatedText"]) == 150
        server.process.wait(30)


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(toys, tmp_path):
    with serving("-m", toys[0], "-m", toys[1], "--glossaries", tmp_path / "g") as server:
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}openapi.json"]
        options = ["--checks", "not_a_server_error", "--max-examples", "30", "--seed", "1"]
        result = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
        print(result.stdout[-3000:])
        assert result.returncode == 0 and "generated" in result.stdout, result.stderr
        assert server.log.read_text().splitlines()[1:] == []


@pytest.mark.slow
def test_a_reader_that_is_stuck_holds_up_no_other_request(toys):
    cue = "1\n00:00:01,000 --> 00:00:02,000\n1:1" + ":" * 200_000

    with serving("-m", toys[1]) as server, ThreadPoolExecutor() as pool:

        def upload():
            form, files = {"source": "en", "target": "pt"}, {"file": ("a.srt", cue)}
            return requests.post(f"{server.url}translate_file", form, files=files, timeout=120)

        assert upload().ok
        [reader] = children(server.process.pid)
        os.kill(reader, signal.SIGSTOP)
        stuck = pool.submit(upload)
        assert requests.get(f"{server.url}health").ok
        assert server.post("translate", q="<b>dog</b>", source="en", target="pt").ok
        assert not stuck.done()
        os.kill(reader, signal.SIGCONT)
        assert stuck.result().ok
