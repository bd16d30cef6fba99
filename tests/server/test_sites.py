"""What other sites can get from a server that has no keys."""

import base64
import json
import shutil
import stat

import pytest
import requests
from support import assert_fails, cli
from support.server import serving

TERMS = {"source_lang": "es", "target_lang": "en", "entries": "casa\thouse"}
GLOSSARY = {"name": "ours", **TERMS}
TEXT = {"q": "casa", "source": "es", "target": "en"}
FILE = {"file": ("a.txt", "casa")}
FOREIGN = [
    {"Origin": "http://other.example"},
    {"Origin": "null"},
    {"Origin": "http://127.0.0.1:1"},
    {"Origin": "http://mt.example.org.other.example"},
    {"Sec-Fetch-Site": "cross-site"},
    {"Sec-Fetch-Site": "same-site", "Origin": "http://mt.example.org:81"},
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("sites") / "glossaries"


@pytest.fixture(scope="module")
def own(toys, folder):
    hosts = "--allowed-host", "MT.example.org", "--allowed-host", "bücher.example:8443"
    with serving("-m", toys[0], "--glossaries", folder, *hosts) as running:
        yield running


def ask(server, method, path, headers=None, **more):
    return requests.request(method, server.url + path, headers=headers, timeout=60, **more)


def test_only_the_servers_own_names_are_answered(own):
    ours = "localhost LocalHost.:80 127.0.0.1:9 127.8.9.1 [::1]:5000 [::ffff:127.0.0.1]"
    for host in [*ours.split(), "mt.EXAMPLE.org:443", "xn--bcher-kva.example"]:
        assert ask(own, "GET", "health", {"Host": host}).status_code == 200, host
    others = "other.example localhost.other.example 127.0.0.1.other.example a.mt.example.org"
    for host in [*others.split(), "10.0.0.1", "0.0.0.0", "[::2]", "localhost:1@other.example"]:
        for path in ("", "health", "openapi.json", "v2/glossaries"):
            answer = ask(own, "GET", path, {"Host": host})
            assert answer.status_code == 421 and "--allowed-host" in answer.text, host


def test_a_wrong_allowed_host_is_named(toys):
    result = cli("serve", "-m", toys[0], "--allowed-host", "https://mt.example.org/")
    assert_fails(result, 2, "--allowed-host")


@pytest.mark.parametrize("headers", FOREIGN)
def test_another_site_neither_changes_nor_reads_what_is_stored(own, folder, headers):
    id = ask(own, "POST", "v2/glossaries", data=GLOSSARY).json()["glossary_id"]
    before = {file: file.read_bytes() for file in folder.iterdir()}
    link = ask(own, "POST", "translate_file", data=TEXT, files=FILE).json()["translatedFileUrl"]
    for method, path in [
        ("POST", "v2/glossaries"),
        ("POST", "v3/glossaries"),
        ("GET", "v2/glossaries"),
        ("GET", f"v2/glossaries/{id}/entries"),
        ("PATCH", f"v3/glossaries/{id}"),
        ("PUT", f"v3/glossaries/{id}/dictionaries"),
        ("DELETE", f"v2/glossaries/{id}"),
        ("GET", "v2/translate"),
        ("POST", "v2/document"),
        ("POST", "page/translate_file"),
        ("POST", "page/file/remove"),
        ("GET", link.removeprefix(own.url)),
    ]:
        assert ask(own, method, path, headers, data=GLOSSARY).status_code == 403, path
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


@pytest.mark.parametrize("headers", FOREIGN)
def test_another_site_may_translate_and_gets_its_file_at_once(own, headers):
    for path in ("translate", "detect", "languages"):
        assert ask(own, "POST", path, headers, data=TEXT).status_code == 200
    held, inline = (
        ask(own, "POST", "translate_file", each, data=TEXT, files=FILE).json()["translatedFileUrl"]
        for each in ({}, headers)
    )
    kind, _, content = inline.partition(",")
    assert kind == "data:application/octet-stream;base64"
    assert base64.b64decode(content) == requests.get(held, timeout=60).content


def test_another_sites_files_take_up_no_room(toys):
    # It has room for eight of these. They have no words, so they take no time.
    files = {"file": ("a.txt", b"\n" * 1_000_000)}
    with serving("-m", toys[0], "--max-upload", 1) as server:
        for _ in range(10):
            assert ask(server, "POST", "translate_file", FOREIGN[0], data=TEXT, files=files).ok


def test_a_link_from_another_site_may_be_followed(own):
    link = ask(own, "POST", "translate_file", data=TEXT, files=FILE).json()["translatedFileUrl"]
    headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
    for url in (own.url, link):
        assert requests.get(url, headers=headers, timeout=60).status_code == 200


def test_the_servers_own_page_may_store_also_behind_a_proxy(own):
    for headers in [
        {"Origin": own.url.rstrip("/")},
        {"Origin": "https://mt.example.org:8443", "Host": "mt.example.org"},
        {"Origin": "http://mt.example.org"},
        {"Origin": "http://localhost:8080", "Sec-Fetch-Site": "same-origin"},
    ]:
        assert ask(own, "POST", "v2/glossaries", headers, data=GLOSSARY).status_code == 201


ANOTHER_SITES_SCRIPT = """async ([url, glossary]) => {
  await fetch(url + "v2/glossaries", { method: "POST", mode: "no-cors", body: glossary });
  const body = new FormData();
  body.set("source", "es");
  body.set("target", "en");
  body.set("file", new File(["1 + 1"], "a.txt"));
  const answer = await (await fetch(url + "translate_file", { method: "POST", body })).json();
  return (await fetch(answer.translatedFileUrl)).text();
}"""


@pytest.mark.slow
def test_in_a_browser_another_site_gets_its_file_and_stores_nothing(own, server, page):
    page.goto(server.url + "health")
    glossary = json.dumps(GLOSSARY | {"name": "theirs"})
    assert page.evaluate(ANOTHER_SITES_SCRIPT, [own.url, glossary]) == "1 + 1"
    assert "theirs" not in ask(own, "GET", "v2/glossaries").text


def test_a_key_or_cors_admits_another_site(toys, tmp_path):
    options, site = ("-m", toys[0], "--glossaries", tmp_path), FOREIGN[0]
    with serving(*options, "--api-key", "k") as server:
        headers = site | {"Host": "other.example", "Authorization": "Bearer k"}
        assert ask(server, "POST", "v2/glossaries", headers, data=GLOSSARY).status_code == 201
    with serving(*options, "--cors", site["Origin"]) as server:
        assert ask(server, "POST", "v2/glossaries", site, data=GLOSSARY).status_code == 201
        assert ask(server, "POST", "translate", FOREIGN[1], data=TEXT).status_code == 403


def test_glossaries_are_private_to_the_servers_user(own, folder, toys, tmp_path):
    def mode(path):
        return stat.S_IMODE(path.stat().st_mode)

    id = ask(own, "POST", "v2/glossaries", data=GLOSSARY).json()["glossary_id"]
    file = folder / f"{id}.json"
    assert (mode(folder), mode(file)) == (0o700, 0o600)
    assert ask(own, "PATCH", f"v3/glossaries/{id}", json={"name": "new"}).ok
    assert mode(file) == 0o600
    (found := shutil.copy(file, tmp_path / file.name)).chmod(0o644)
    with serving("-m", toys[0], "--glossaries", tmp_path):
        assert mode(found) == 0o600
