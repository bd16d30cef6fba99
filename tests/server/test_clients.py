"""The clients that people use, unmodified, and pointed at a server on loopback."""

import html
import io
import json
import re

import deepl
import pytest
import requests
from deep_translator import LibreTranslator
from libretranslatepy import LibreTranslateAPI
from support import shared

HOUSE, HAUS = "The house is old.", "Das Haus ist alt."
GARDEN, GARTEN = "The garden is large.", "Der Garten ist groß."
SRT = "1\n00:00:01,000 --> 00:00:03,000\n{}\n"


def test_libretranslatepy(server):
    client = LibreTranslateAPI(server.url)
    assert client.translate(HOUSE, "en", "de") == client.translate(HOUSE, "auto", "de") == HAUS
    [found] = client.detect("Der Garten ist sehr groß und schön.")
    assert found["language"] == "de" and 50 < found["confidence"] <= 100
    listed = {language["code"]: language for language in client.languages()}
    assert listed["en"] == {"code": "en", "name": "English", "targets": ["de", "fr", "ro"]}
    assert listed["es"]["targets"] == ["de", "en", "fr", "ro"]


def test_deep_translator(server, tmp_path):
    client = LibreTranslator("auto", "de", api_key="any", custom_url=server.url)
    assert client.translate(HOUSE) == HAUS
    assert client.translate_batch([HOUSE, GARDEN]) == [HAUS, GARTEN]
    (tmp_path / "a.txt").write_text(GARDEN)
    assert client.translate_file(str(tmp_path / "a.txt")) == GARTEN


def test_libretranslate_lists_html_alternatives_and_files(server):
    answer = server.post("translate", q=[HOUSE, GARTEN], target="de", alternatives=2).json()
    assert answer["translatedText"] == [HAUS, GARTEN]
    assert [found["language"] for found in answer["detectedLanguage"]] == ["en", "de"]
    # The next hypothesis invents a balcony, so it is not offered.
    [[other], none] = answer["alternatives"]
    assert "Balkon" not in other and none == []
    answer = server.post("translate", q="The door is open.", target="de", alternatives=2).json()
    assert answer["alternatives"] == ["Die Tür ist geöffnet.", "Die Tür öffnet sich."]
    page = '<meta charset="latin1"><p>The <b>garden</b> is large.</p><script>the house</script>'
    answer = server.post("translate", q=page, source="en", target="de", format="html").json()
    assert answer == {
        "translatedText": page.replace("The <b>garden</b> is large", "Der <b>Garten</b> ist groß"),
        "review": False,
    }
    files = {"file": ("a.srt", SRT.format(HOUSE))}
    sent = requests.post(f"{server.url}translate_file", {"target": "de"}, files=files)
    assert requests.get(sent.json()["translatedFileUrl"]).text == SRT.format(HAUS)


def test_a_file_may_come_back_with_both_languages(server):
    def sent(name):
        form = {"source": "en", "target": "de", "bilingual": "true"}
        return requests.post(f"{server.url}translate_file", form, files={"file": (name, HOUSE)})

    assert requests.get(sent("a.md").json()["translatedFileUrl"]).text == f"{HOUSE}\n\n{HAUS}"
    refused = sent("a.rst")
    assert refused.status_code == 400 and "bilingual is only for text," in refused.text


@pytest.fixture
def client(server):
    return deepl.DeepLClient("any", server_url=server.url)


def test_deepl_text_languages_and_usage(client):
    used = client.get_usage().character.count
    one, two = client.translate_text([HOUSE, GARDEN], target_lang="DE")
    assert (one.text, two.text, one.detected_source_lang) == (HAUS, GARTEN, "EN")
    assert client.get_usage().character.count - used == one.billed_characters + len(GARDEN)
    assert [language.code for language in client.get_source_languages()] == ["EN", "ES"]
    assert {"DE", "EN-US"} <= {language.code for language in client.get_target_languages()}
    assert client.translate_text(HOUSE, target_lang="EN-US").text == HOUSE
    with pytest.raises(deepl.DeepLException, match="no model from en to ja"):
        client.translate_text(HOUSE, target_lang="JA")


@pytest.mark.parametrize("kind", ["html", "xml"])
def test_deepl_tags(client, kind):
    text = "The <x>old <x>house</x></x> is in the <b>garden</b>."
    done = client.translate_text(text, target_lang="DE", tag_handling=kind, ignore_tags=["x"]).text
    assert "<x>old <x>house</x></x>" in done and "<b>Garten</b>" in done


def test_deepl_documents(client):
    output = io.BytesIO()
    done = client.translate_document(SRT.format(HOUSE), output, filename="a.srt", target_lang="DE")
    assert output.getvalue().decode() == SRT.format(HAUS) and done.billed_characters == len(HOUSE)
    with pytest.raises(deepl.DocumentTranslationException, match=r"a\.json, line 1"):
        client.translate_document("{", output, filename="a.json", target_lang="DE")


def test_deepl_glossaries(client):
    made = client.create_glossary("g", "EN", "DE", {"house": "Gebäude"})
    assert client.get_glossary_entries(made) == {"house": "Gebäude"}
    assert "Gebäude" in client.translate_text_with_glossary(HOUSE, made).text
    more = deepl.api_data.MultilingualGlossaryDictionaryEntries("en", "fr", {"house": "demeure"})
    both = client.update_multilingual_glossary_dictionary(made.glossary_id, more)
    assert [d.entry_count for d in client.list_multilingual_glossaries()[0].dictionaries] == [1, 1]
    assert (
        "demeure"
        in client.translate_text(HOUSE, source_lang="EN", target_lang="FR", glossary=both).text
    )
    client.delete_multilingual_glossary_dictionary(both, source_lang="en", target_lang="de")
    [left] = client.get_multilingual_glossary_entries(both, "en", "fr").dictionaries
    assert left.entries == "house\tdemeure"
    client.delete_glossary(made)
    with pytest.raises(deepl.GlossaryNotFoundException):
        client.get_glossary(made.glossary_id)


def test_the_recorded_requests(server):
    for case in map(json.loads, shared("cases/api.jsonl").read_text().splitlines()):
        answer = server.post(case["route"][1:], **case["body"]).json()
        said = answer.get("translatedText") or [each["text"] for each in answer["translations"]]
        text = said if isinstance(said, str) else "\n".join(said)
        assert all(each in text for each in case["keeps"]), (case["why"], text)
        assert not any(each in text for each in case["drops"]), (case["why"], text)


def test_what_weblate_asks(server):
    def ask(method, path, **given):
        answer = requests.request(method, server.url + path, **given)
        assert answer.ok, answer.text
        return answer.content and answer.json()

    listed = {e["lang"]: e for e in ask("GET", "v3/languages?resource=translate_text")}
    assert {code for code, each in listed.items() if each["usable_as_source"]} == {"en", "es"}
    assert listed["en-GB"]["usable_as_target"] and not listed["es"]["usable_as_target"]
    assert listed["de"]["features"].keys() == {"formality", "glossary", "tag_handling"}
    assert "formality" not in listed["ro"]["features"]
    codes = [each["lang"] for each in ask("GET", "v3/languages?resource=glossary")]
    assert codes == ["de", "en", "es", "fr", "ro"]
    assert ask("GET", "v3/languages?resource=voice") == []

    terms = {"source_lang": "en", "target_lang": "de", "entries": "house\tHeim"}
    id = ask("POST", "v3/glossaries", json={"name": "a", "dictionaries": [terms]})["glossary_id"]
    ask("PUT", f"v3/glossaries/{id}/dictionaries", json=terms | {"entries": "house\tGebäude"})
    assert ask("PATCH", f"v3/glossaries/{id}", json={"name": "b"})["name"] == "b"
    text = html.escape("The user's house is very <b>cold</b>.\n") + 'Open <x id="9"></x> now.'
    body = {"text": [text], "source_lang": "EN", "target_lang": "DE", "glossary_id": id}
    body |= {"formality": "default", "tag_handling": "xml", "ignore_tags": ["x"]}
    [done] = ask("POST", "v2/translate", json=body)["translations"]
    first, second = done["text"].split("\n")
    assert "Gebäude" in first and "&lt;b&gt;kalt&lt;/b&gt;" in first and "<" not in first
    assert ' <x id="9"></x>' in second and "Open" not in second
    ask("DELETE", f"v3/glossaries/{id}")


def test_deepl_outline_and_line_breaks(client):
    def translated(text, **options):
        return client.translate_text(text, source_lang="EN", target_lang="DE", **options).text

    text = "<a>I think that she has</a> <b>sold the house.</b>"
    apart = translated(text, tag_handling="xml")
    whole = translated(text, tag_handling="xml", outline_detection=False)
    assert apart != whole == translated(text, tag_handling="xml", non_splitting_tags=["a", "b"])
    options = {"tag_handling": "xml", "outline_detection": False, "splitting_tags": "a,b"}
    assert translated(text, **options) == apart
    text = f"The house\nis old.\n{GARDEN}"
    assert translated(text).count("\n") == 2
    assert translated(text, split_sentences="nonewlines") == f"{HAUS}\n{GARTEN}"
    assert "\n" not in translated(text, split_sentences="0")


def test_what_mastodon_asks(server):
    link = (
        '<a href="https://example.org/old/house"><span class="invisible">https://</span>'
        '<span class="ellipsis">example.org/old</span><span class="invisible">/house</span></a>'
    )
    page = f"<p>{HOUSE} {link}</p>"
    for format in ("html", ""):
        answer = server.post("translate", q=[page], source="en", target="de", format=format)
        assert answer.json()["translatedText"] == [page.replace(HOUSE, HAUS)]


def test_any_page_may_ask_libretranslates_routes_only(server):
    headers = {"Origin": "https://a.example", "Access-Control-Request-Method": "POST"}
    for method in ("OPTIONS", "POST"):
        for path, allowed in {"translate": "*", "languages": "*", "v3/glossaries": None}.items():
            answer = requests.request(method, server.url + path, headers=headers)
            assert answer.headers.get("Access-Control-Allow-Origin") == allowed


def test_a_files_error_names_it_and_its_encoding_can_be_given(server):
    def upload(name, data, **form):
        form |= {"source": "en", "target": "de"}
        return requests.post(f"{server.url}translate_file", form, files={"file": (name, data)})

    data = "The café is old.".encode("cp1252")
    assert re.match(r"a\.txt, line 1: .* name its encoding", upload("a.txt", data).json()["error"])
    url = upload("a.txt", data, encoding="windows-1252").json()["translatedFileUrl"]
    assert requests.get(url).content.decode("cp1252") == "Das Café ist alt."
    assert "unknown encoding" in upload("a.txt", data, encoding="x").json()["error"]
    error = upload("b.po", 'msgid ""\nmsgstr "Language: fr\\n"\n').json()["error"]
    assert error.startswith("b.po") and "check the target language" in error
    assert upload("c.txt", "12").json()["warnings"] == ["it has nothing to translate"]


@pytest.mark.slow
def test_a_file_of_every_format(server, t5, tmp_path):
    for folder in sorted(shared("data/formats").iterdir()):
        path = min(folder.iterdir(), key=lambda each: each.stat().st_size)
        if folder.name in ("tmx", "xliff") or ".fr." in path.name:
            continue
        files = {"file": (path.name, path.read_bytes())}
        sent = requests.post(
            f"{server.url}translate_file", {"source": "en", "target": "de"}, files=files
        )
        assert sent.ok, (path.name, sent.text)
        t5.translate_file(path, output := tmp_path / path.name)
        served, ours = requests.get(sent.json()["translatedFileUrl"]).content, output.read_bytes()
        # A label in reStructuredText holds a hash of the page's path.
        assert served == ours or re.sub(rb"_\d+-", b"", served) == re.sub(rb"_\d+-", b"", ours), (
            path
        )
