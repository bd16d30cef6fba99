"""A server with an endpoint, beside a local model from English to Portuguese and Chinese."""

import io
import json
import socket
import subprocess
import threading
from urllib.parse import urlsplit

import deepl
import pytest
import requests
from playwright.sync_api import expect
from support import DRAGOMAN
from support.axe import serious_violations
from support.endpoint import endpoint, error
from support.server import serving, wait_for
from support.web import downloaded, drop, row, settled, translate, visit, word

KEY, SECRET, HOUSE_STYLE = "sk-hidden", "cluster-7 is down", "Write for bankers."
OLD, ALT = "The house is old.", "Das Haus ist alt."
TABLE = {
    OLD: ALT,
    "The house is <b>old</b>.": "Das Haus ist <b>alt</b>.",
    'The <dragoman-kept n="0"/> is old.': 'Das <dragoman-kept n="0"/> ist alt.',
    "The gate is old.": "Das Portal ist alt.",
    "Open": "Öffnen",
    "Good morning": "Bore da",
}
EN_DE = {"source_lang": "EN", "target_lang": "DE"}


def usual(request):
    return TABLE.get(request.text, "Bonjour.")


@pytest.fixture(scope="module")
def upstream():
    with endpoint(usual) as mock:
        yield mock


@pytest.fixture(scope="module")
def server(upstream, toys, tmp_path_factory):
    folder = tmp_path_factory.mktemp("endpoint")
    (folder / "terms.csv").write_text("en,de\ngate,Portal\n")
    options = ["-m", upstream.model, "-m", toys[1], "--max-queue", 4]
    options += ["--glossary", folder / "terms.csv", "--glossaries", folder / "stored"]
    (folder / "sv.csv").write_text("en,sv,fi\nGood night,God natt,\n")
    options += ["--memory", folder / "sv.csv"]
    environment = {
        "DRAGOMAN_HOME": str(folder / "home"),
        "DRAGOMAN_INSTRUCTIONS": HOUSE_STYLE,
        "DRAGOMAN_ENDPOINT_KEYS": f"{upstream.host}={KEY}",
    }
    with serving(*options, **environment) as running:
        yield running
        assert not list(folder.rglob("answers*"))
        assert not any(each in running.log.read_text() for each in (KEY, OLD, "Traceback"))


@pytest.fixture(autouse=True)
def mock(upstream):
    upstream.answer = usual
    upstream.requests.clear()
    return upstream


@pytest.fixture
def client(server, monkeypatch):
    monkeypatch.setattr(deepl.http_client, "max_network_retries", 0)
    return deepl.Translator("any", server_url=server.url)


def libre(server, q=OLD, target="de", **more):
    return server.post("translate", q=q, source="en", target=target, **more)


def upload(server, name, content, **fields):
    fields = {"source": "en", "target": "de"} | fields
    return requests.post(f"{server.url}translate_file", fields, files={"file": (name, content)})


def test_texts_are_translated_anew_each_time_and_have_no_alternatives(server, mock):
    expected = {"translatedText": ALT, "alternatives": [], "review": False}
    assert [libre(server, alternatives=3).json() for _ in range(2)] == [expected] * 2
    assert mock.texts == [OLD, OLD]


def test_a_local_model_wins_its_pair_and_no_client_chooses_a_model(server, mock):
    other = f"{mock.base}#other"
    chosen = dict.fromkeys(["model", "endpoint", "escalate", "model_type"], other)
    assert libre(server, target="pt", **chosen).ok and not mock.requests
    assert libre(server, **chosen).ok and mock.requests[0].body["model"] == "strong"
    assert libre(server, target="qqq").status_code == 400 and len(mock.requests) == 1


def test_markup_is_shown_under_its_own_names(client):
    for kind in ("html", "xml"):
        done = client.translate_text("<p>The house is <b>old</b>.</p>", tag_handling=kind, **EN_DE)
        assert done.text == "<p>Das Haus ist <b>alt</b>.</p>"
    done = client.translate_text("The <x>Inn</x> is old.", ignore_tags="x", **EN_DE)
    assert done.text == "Das <x>Inn</x> ist alt."


def test_a_documents_briefs_reach_the_model(client, mock):
    output, catalogue = io.BytesIO(), '#. A verb, on a button.\nmsgid "Open"\nmsgstr ""\n'
    handle = client.translate_document_upload(catalogue, filename="a.po", **EN_DE)
    wait_for(lambda: client.translate_document_get_status(handle).done)
    client.translate_document_download(handle, output, chunk_size=1024)
    assert 'msgstr "Öffnen"' in output.getvalue().decode()
    assert "A verb, on a button." in mock.prompt_for("Open")


def test_the_teams_files_and_a_clients_glossary_serve_the_endpoints_pairs(server, client, mock):
    glossary = client.create_glossary("g", "EN", "DE", {"old": "alt"})
    client.translate_text("The gate is old.", glossary=glossary, **EN_DE)
    assert all(term in mock.requests[0].prompt for term in ("gate → Portal", "old → alt"))
    assert libre(server, "Good night", "sv").json()["translatedText"] == "God natt"
    for _ in range(2):
        faulty = libre(server, "Good night", "fi")
        assert faulty.status_code == 503 and ".csv" not in faulty.text
    assert server.log.read_text().count("holds no translation") == 1


def test_the_lists_have_the_variants_and_say_where_formality_works(server, client):
    formal = {each.code: each.supports_formality for each in client.get_target_languages()}
    assert all(formal[code] for code in ("EN-GB", "EN-US", "CY", "RO"))
    assert not formal["PT-BR"] and not formal["ZH-HANT"]  # From English, the local model has these.
    assert "EN" not in formal
    listed = {each["lang"]: each for each in requests.get(f"{server.url}v3/languages").json()}
    assert "formality" in listed["cy"]["features"]
    settings = requests.get(f"{server.url}frontend/settings").json()
    assert settings["language"]["target"]["code"] == "de"


def test_context_formality_and_instructions_are_in_the_one_prompt(client, mock):
    client.translate_text(
        "Good morning",
        source_lang="EN",
        target_lang="CY",
        context="Nothing more was said. " * 500 + "She woke up.",
        formality="more",
        custom_instructions=["Be brief.", "Be kind."],
    )
    [prompt] = [request.prompt for request in mock.requests]
    assert f"{HOUSE_STYLE}\nBe brief.\nBe kind." in prompt and "reader formally" in prompt
    assert "She woke up." in prompt and len(prompt) < 3000


@pytest.mark.parametrize("given", [["One, two.", "Three."], '["One, two.", "Three."]'])
def test_instructions_may_come_in_a_form(server, mock, given):
    fields = {"text": OLD, "custom_instructions": given, **EN_DE}
    assert requests.post(f"{server.url}v2/translate", fields).ok
    assert "One, two.\nThree." in mock.requests[0].prompt


def test_instructions_that_are_too_many_or_cannot_be_followed_are_refused(server, mock):
    def asked(given, target="DE"):
        fields = {"source_lang": "EN", "target_lang": target, "custom_instructions": given}
        return server.post("v2/translate", text=[OLD], **fields)

    log = server.log.read_text()
    assert {asked(given).status_code for given in (["a"] * 11, ["a" * 301], [1])} == {400}
    refused = asked(["Be brief."], "PT-BR")
    assert refused.status_code == 400 and "cannot follow" in refused.json()["message"]
    fields = {"source_lang": "EN", "target_lang": "PT-BR", "custom_instructions": "Be brief."}
    sent = requests.post(f"{server.url}v2/document", fields, files={"file": ("a.txt", OLD)})
    assert sent.status_code == 400
    assert asked([], "PT-BR").ok and not mock.requests and server.log.read_text() == log


def test_other_sites_cannot_spend_the_operators_credit(server):
    origin = {"Origin": "https://a.example"}
    assert requests.post(f"{server.url}translate", {"q": OLD}, headers=origin).status_code == 403


def test_an_outage_is_told_to_the_operator_once_and_passes(server, client, mock):
    mock.answer = lambda request: error(402, f"{SECRET} {len(mock.requests)}")
    answers = {
        "error": [libre(server), upload(server, "a.txt", OLD)],
        "message": [server.post("v2/translate", text=[OLD], **EN_DE)],
    }
    said = [answer.json()[field] for field, some in answers.items() for answer in some]
    assert {answer.status_code for some in answers.values() for answer in some} == {502}
    handle = client.translate_document_upload(OLD, filename="a.txt", **EN_DE)
    said.append(wait_for(lambda: client.translate_document_get_status(handle).error_message))
    assert all("does not answer" in each and "127." not in each for each in said)
    assert SECRET not in str(said) and server.log.read_text().count(SECRET) == 1
    mock.answer = usual
    assert libre(server).json()["translatedText"] == ALT


@pytest.mark.parametrize("first", [error(400, SECRET), "Sure! Here it is:\n\n**Haus**\0"])
def test_a_warning_does_not_quote_the_endpoint(server, mock, first):
    def answer(request):
        return "Bonjour." if not request.text else error(400, SECRET) if request.is_retry else first

    mock.answer = answer
    page = server.post("page/translate", q=OLD, source="en", target="de")
    for each in (libre(server), upload(server, "a.txt", OLD), page):
        assert "not translated" in each.text and SECRET not in each.text


def test_a_slow_endpoint_holds_up_nothing_else_and_is_left_with_its_client(server, mock):
    released = threading.Event()
    mock.answer = lambda request: released.wait(60) and ALT
    address, body = urlsplit(server.url), {"source": "en", "target": "de"}
    body = json.dumps(body | {"q": [f"House {n}" for n in range(40)]})
    head = f"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
    clients = [socket.create_connection((address.hostname, address.port)) for _ in range(3)]
    try:
        for each in clients:
            each.sendall((head + body).encode())
        wait_for(lambda: server.metric("dragoman_queued_requests") == 3 and mock.requests)
        assert libre(server).status_code == 429
        assert libre(server, target="pt").ok and requests.get(f"{server.url}health").ok
        for each in clients:
            each.close()
        # This is answered only once the abandoned requests have given up their slots.
        mock.answer = lambda request: ALT if request.text == OLD else released.wait(60) and ALT
        wait_for(lambda: libre(server).ok)
    finally:
        released.set()
    assert libre(server).ok and len(mock.requests) < 40


def test_a_bad_key_setting_is_reported_at_the_start(mock, monkeypatch):
    monkeypatch.setenv("DRAGOMAN_ENDPOINT_KEYS", KEY)
    command = [*DRAGOMAN, "serve", "--port", "0", "-m", mock.model]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode and "is not HOST=KEY" in done.stderr and KEY not in done.stderr


def test_the_pages_routes_that_need_weights_say_so(server):
    asked = {"q": OLD, "translation": ALT, "source": "en", "target": "de", "word": 1}
    for path in ("page/alternatives", "page/attention"):
        assert "only its one translation" in server.post(path, **asked).json()["error"]


def test_the_page_offers_what_the_pairs_model_can_do(page, server, mock):
    visit(page, server.url).fill("#instructions", "Be <b>brief</b>.")
    assert translate(page, OLD) == ALT and "Be <b>brief</b>." in mock.requests[-1].prompt
    expect(page.locator("#look")).to_be_hidden()
    word(page, "Haus").click()
    expect(page.locator(".lit")).to_have_count(0)
    drop(page, {"a.txt": "The gate is old."})
    assert downloaded(page, "a.txt") == b"Das Portal ist alt."
    assert "Be <b>brief</b>." in mock.prompt_for("The gate is old.")
    row(page, "a.txt").get_by_text("Review report").click()
    assert "strong" not in page.frame_locator("#report").locator("body").inner_text()

    page.select_option("#to", "cy")
    expect(page.locator("#formality")).to_be_visible()
    page.focus("#to")
    page.select_option("#to", "pt")
    settled(page)
    expect(page.locator("#instructing")).to_be_hidden()
    expect(page.locator("#look")).to_be_visible()
    expect(page.locator("#status")).to_contain_text("Your instructions were not used")


@pytest.mark.slow
def test_axe_finds_no_serious_violation_with_instructions(page, server):
    visit(page, server.url).fill("#instructions", "Be brief.")
    translate(page, OLD)
    assert serious_violations(page) == []
