"""Requests whose language is to be detected, or was named wrongly."""

import pytest
import requests
from support.web import SRT

HOUSE, HAUS = "The house is old.", "Das Haus ist alt."
RUSSIAN = "Этот дом очень старый, и мы завтра пойдём в школу."


@pytest.mark.parametrize("format", ["text", "html"])
def test_a_text_of_a_list_that_no_model_takes_comes_back_with_a_warning(server, format):
    asked = {"source": "auto", "target": "de", "format": format, "alternatives": 1}
    done = server.post("translate", q=[HOUSE, RUSSIAN], **asked).json()
    assert done["translatedText"] == [HAUS, RUSSIAN] and done["review"] == [False, True]
    said = "not translated: the server has no model from Russian to German"
    assert done["warnings"] == [[], [said]] and done["alternatives"][1] == []
    assert [each["language"] for each in done["detectedLanguage"]] == ["en", "ru"]


def test_deepls_route_does_the_same(server):
    done = server.post("v2/translate", text=[RUSSIAN, HOUSE], target_lang="DE").json()
    first, second = done["translations"]
    assert (first["text"], first["review"], second["text"]) == (RUSSIAN, True, HAUS)
    assert server.post("v2/translate", text=[RUSSIAN], target_lang="DE").status_code == 400


@pytest.mark.parametrize(
    "asked",
    [
        {"q": RUSSIAN, "target": "de"},
        {"q": [HOUSE, RUSSIAN], "target": "ja"},
        {"q": [HOUSE, RUSSIAN], "source": "ru", "target": "de"},
    ],
)
def test_a_lone_text_or_a_named_language_with_no_model_is_refused(server, asked):
    answer = server.post("translate", **asked)
    assert answer.status_code == 400 and "no model" in answer.json()["error"]


def test_a_text_that_is_passed_or_refused_on_a_guess_says_so(server):
    def sent(text, target):
        return server.post("translate", q=text, target=target).json()

    guessed = sent("Hotel", "en")
    assert guessed["detectedLanguage"]["language"] == "en" and guessed["review"]
    assert "may be English already" in guessed["warnings"][0]
    assert not sent("The house is old, and we like it.", "en")["review"]
    assert not sent("12", "en")["review"]
    assert "only a guess" in sent("Hotel", "ja")["error"]
    assert "only a guess" not in sent(RUSSIAN, "de")["error"]


def test_detect_gives_one_result_for_a_list(server):
    [found] = server.post("detect", q=["OK", RUSSIAN, "12", RUSSIAN]).json()
    assert found["language"] == "ru" and found["confidence"] > 60
    [found] = server.post("detect", q=[]).json()
    assert found["confidence"] == 0


def test_a_file_in_another_language_than_the_named_one_has_a_warning(server):
    def sent(source):
        pair, file = {"source": source, "target": "de"}, {"file": ("a.srt", SRT)}
        return requests.post(f"{server.url}translate_file", pair, files=file).json()

    assert sent("es")["warnings"][0].startswith("it seems to be in English, but was taken for Span")
    assert "warnings" not in sent("en")
