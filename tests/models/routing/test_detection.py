"""Single words, and when a language is only a guess."""

from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest
from py3langid.langid import LanguageIdentifier

from dragoman.models.routing.detection import detect, unload

WORDS = """Water House Table Garden Window School Money Friend Family Music Book Night Morning Bread
Street Child World Letter Summer Doctor""".split()


@pytest.mark.parametrize("sources", [["en"], ["en", "de"], ["en", "de", "fr", "ro"]])
def test_common_english_words_are_english(sources):
    wrong = [word for word in WORDS if detect(word, sources).language != "en"]
    assert len(wrong) <= 1 and not {"Water", "House"} & set(wrong)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Größe", "de"),
        ("Wie geht es dir?", "de"),
        ("Où est la gare ?", "fr"),
        ("Где вокзал?", "ru"),
    ],
)
def test_a_clearly_foreign_text_is_not_hidden(text, language):
    assert detect(text, ["en"]).language == language


def test_a_word_is_a_guess_and_a_sentence_is_not():
    assert detect("Hand", ["en", "de"]).is_guess and detect("Danke", ["en"]).is_guess
    assert not detect("We are going home tomorrow.", ["en", "de"]).is_guess


def test_threads_that_begin_together_load_one_identifier(monkeypatch):
    load = Mock(wraps=LanguageIdentifier.from_model_file)
    monkeypatch.setattr(LanguageIdentifier, "from_model_file", load)
    unload()
    with ThreadPoolExecutor(4) as pool:
        found = set(pool.map(lambda text: detect(text, ["en"]).language, ["Où est la gare ?"] * 4))
    assert found == {"fr"} and load.call_count == 1
