from dataclasses import replace
from pathlib import Path

import pytest
from support import T5_SMALL, assert_fails, cli

import dragoman
from dragoman.checkpoint.config import LanguagePair
from dragoman.checkpoint.folder import ModelFolder
from dragoman.models.routing.detection import detect, detect_each
from dragoman.models.routing.router import Router
from dragoman.text.languages import normalise


@pytest.fixture
def route(toy):
    """Each model is its pairs, such as "de-en en-fr", or the languages that it goes between."""
    config = ModelFolder.open(toy).config

    def folder(number, offered):
        pairs = [pair.split(">") for pair in offered.split() if ">" in pair]
        routes = tuple(LanguagePair(one or None, other or None) for one, other in pairs)
        languages = {} if pairs else {code: code for code in offered.split()}
        changed = replace(config, routes=routes or config.routes, languages=languages)
        return ModelFolder(Path(str(number)), changed)

    def find(models, source, target):
        router = Router([folder(*each) for each in enumerate(models)])
        legs = router.route(*(code and normalise(code) for code in (source, target))).legs
        return [f"{s.folder.path}:{s.pair.source}>{s.pair.target}" for s in legs]

    return find


@pytest.mark.parametrize(
    ("models", "source", "target", "expected"),
    [
        (["de>en", "en>fr"], "deu", "FR", ["0:de>en", "1:en>fr"]),
        (["de>en", "en>fr", "de>fr"], "de-AT", "fr", ["2:de>fr"]),
        (["en>de", "en>de"], "en", "de", ["0:en>de"]),
        (["en>fr", "de>en"], None, "en", ["1:de>en"]),
        (["en>nb"], "en-US", "no", ["0:en>nb"]),
        (["en>pt", "en>pt-br"], "en", "pt_BR", ["1:en>pt-br"]),
        (["en>pt-br", "en>pt"], "en", "pt-PT", ["1:en>pt"]),
        (["en>zh-hant en>zh-hans"], "en", "zh", ["0:en>zh-hans"]),
        (["en>zh-hans en>zh-hant"], "en", "zh-TW", ["0:en>zh-hant"]),
        (["swh-latn zh-hans zh-hant"], "sw", "zh-Hant", ["0:swh-latn>zh-hant"]),
        ([">", "de>en", "en>fr"], "de", "fr", ["1:de>en", "2:en>fr"]),
        ([">", "de>en"], "ja", "fr", ["0:None>None"]),
        (["de>en fr>en", "de>en"], "de", "en", ["1:de>en"]),
        (["en>de en>nl", "en>de"], None, None, ["1:en>de"]),
        (["en>fr", "en>de en>nl"], None, None, ["1:en>de"]),
        (["en>fr", "en>fr"], None, None, ["0:en>fr"]),
        (["de en fr", "en>de en>nl"], "en", "de", ["1:en>de"]),
        (["en>ar en>de en>fr", "en>ar en>apc"], "en", "ar", ["1:en>ar"]),
        (["pt-br>en es>en", "pt>en"], "pt-BR", "en", ["1:pt>en"]),
        (["de>en nl>en", "en>es en>fr", "de>en", "en>fr"], "de", "fr", ["2:de>en", "3:en>fr"]),
        (["en>pt", "en>pt-br en>es"], "en", "pt-BR", ["1:en>pt-br"]),
        (["en>zh", "en>zh-hant en>ja"], "en", "zh-HK", ["1:en>zh-hant"]),
        (["zh-hant>en", "zh-hans>en ja>en"], "zh-CN", "en", ["1:zh-hans>en"]),
        (["zh-hant>en", "zh-hans>en ja>en"], "zh", "en", ["1:zh-hans>en"]),
        (["zh>en"], "zh-Hant", "en", ["0:zh>en"]),
        (["en-latn ko-hang"], "en", "ko-KR", ["0:en-latn>ko-hang"]),
    ],
)
def test_routes(route, models, source, target, expected):
    assert route(models, source, target) == expected


@pytest.mark.parametrize("pair", [("fr", "de"), ("de", "de"), ("de", "es")])
def test_no_route(route, pair):
    with pytest.raises(dragoman.InputError, match="only de-en, en-fr, en-de"):
        route(["de>en", "en>fr en>de"], *pair)


@pytest.mark.parametrize(
    ("models", "source", "target"),
    [
        (["en>zh"], "en", "zh-Hant"),
        (["en>zh-hans"], "en", "zh-TW"),
        (["en>zh-hant"], "en", "zh"),
        (["de>en", "en>zh"], "de", "zt"),
        (["en zh"], "en", "zh-HK"),
        (["zh-hans>en"], "zh-TW", "en"),
        (["en>sr-cyrl"], "en", "sr-Latn"),
        (["en>uz"], "en", "uz-Cyrl"),
    ],
)
def test_another_script_is_no_route(route, models, source, target):
    with pytest.raises(dragoman.InputError, match="does not translate"):
        route(models, source, target)


def test_a_pair_with_no_route_is_told_what_is_installed_and_what_to_pull(t5):
    result = cli("translate", "-m", T5_SMALL, "--from", "es", "--to", "fr", "Hola")
    installed = f"{T5_SMALL} (en-de, en-fr, en-ro)"
    assert_fails(result, 2, installed, "models pull --from es --to en", "opus-mt-es-en")


def test_detection_favours_the_sources():
    assert detect("Password", ["en"]).language == "en"
    assert detect("Password", ["de"]).language == "de"
    assert detect("Nous sommes très heureux de vous voir.", ["en"]).language == "fr"


def test_a_short_text_takes_its_lists_language_unless_it_cannot_be_in_that():
    texts = [
        "Das Haus ist alt, und der Garten dahinter ist sehr groß und sehr grün.",
        "Wir fahren morgen früh mit dem ersten Zug nach Hause.",
        *["OK", "Taxi", "12", "Data", "Спасибо"],
        "The weather was terrible all of last week.",
    ]
    found = [each.language for each in detect_each(texts, ["en", "de", "ru"])]
    assert found == ["de"] * 6 + ["ru", "en"]
