import io

import deepl
import pytest

ASK, DU, SIE = "Can you help me?", "Kannst du mir helfen?", "Können Sie mir helfen?"


@pytest.fixture
def client(server):
    return deepl.Translator("any", server_url=server.url)


def test_formality_takes_effect(client, server):
    for wish, expected in {"less": DU, "prefer_less": DU, "more": SIE, "default": SIE}.items():
        assert client.translate_text(ASK, target_lang="DE", formality=wish).text == expected
    for wish in ("prefer_more", "more"):
        done = client.translate_text("Do you like it?", target_lang="DE", formality=wish)
        assert done.text == "Mögen Sie es?"
    output = io.BytesIO()
    client.translate_document(ASK, output, filename="a.txt", target_lang="DE", formality="less")
    assert output.getvalue().decode() == DU
    for wish, expected in {"less": DU, "informal": DU, "": SIE}.items():
        answer = server.post("translate", q=ASK, source="en", target="de", formality=wish)
        assert answer.json() == {"translatedText": expected, "review": False}


def test_only_a_demand_is_refused_for_a_language_with_no_data(client):
    supported = {each.code: each.supports_formality for each in client.get_target_languages()}
    assert supported["DE"] and supported["FR"] and not supported["RO"]
    plain = client.translate_text(ASK, target_lang="RO").text
    assert client.translate_text(ASK, target_lang="RO", formality="prefer_less").text == plain
    with pytest.raises(deepl.DeepLException, match="not available for Romanian"):
        client.translate_text(ASK, target_lang="RO", formality="less")
    with pytest.raises(deepl.DeepLException, match="not available for Romanian"):
        client.translate_document_upload(ASK, filename="a.txt", target_lang="RO", formality="more")


def test_context_decides_a_gender_and_is_neither_returned_nor_billed(client):
    text, before = "It was built in 1990.", client.get_usage().character.count
    for context, pronoun in {"We bought a house.": "Elle", "We bought a boat.": "Il"}.items():
        context = "Nothing more was said. " * 500 + context
        done = client.translate_text(text, source_lang="EN", target_lang="FR", context=context)
        assert done.text.startswith(f"{pronoun} a été") and done.billed_characters == len(text)
    assert client.get_usage().character.count == before + 2 * len(text)


def test_both_go_through_a_pivot(server):
    asked = {"source_lang": "ES", "target_lang": "DE", "formality": "less", "context": "La casa."}
    [done] = server.post("v2/translate", text=["Es vieja."], **asked).json()["translations"]
    assert done["pivot"] == "en"
