"""Text with decomposed accents is judged as its composed twin."""

import time
import unicodedata

import pytest

from dragoman.checks.rules import rules_for
from dragoman.memory.store import Memory, MemoryUnit
from dragoman.text.composing import composed


def decomposed(text):
    return unicodedata.normalize("NFD", text)


@pytest.mark.parametrize(
    ("pair", "source", "text", "kinds"),
    [
        (("en", "de"), "It takes five or twelve days.", "Es dauert fünf oder zwölf Tage.", []),
        (("en", "fr"), "It was on 3 February.", "C'était le 3 février.", []),
        (
            ("ko", "en"),
            "파일을 저장할 수 없습니다. 다시 시도하십시오.",
            "Cannot save. Try again.",
            None,
        ),
        (("vi", "en"), "Tệp đã được lưu. Hãy thử lại.", "The file is saved, try again.", None),
        (("en", "fr"), "The summer had 12 days.", "L'été a eu 13 journées.", ["number"]),
        (
            ("fr", "de"),
            "Il a été créé sur le côté.",
            "Il a été créé sur le côté.",
            ["untranslated"],
        ),
    ],
)
def test_the_rules_find_the_same_at_the_same_words(pair, source, text, kinds):
    def found(source, text):
        rules = rules_for(*pair)
        return [
            (each.kind, each.message, each.target and composed(text[slice(*each.target)]))
            for each in (*rules.check(source, text), *rules.doubts(source, text))
        ]

    plain = found(source, text)
    assert found(decomposed(source), text) == found(source, decomposed(text)) == plain
    assert kinds is None or [each.kind for each in rules_for(*pair).check(source, text)] == kinds


def test_a_memory_matches_either_form_and_gives_its_target_as_it_is():
    source, target = "Un café très serré", decomposed("Ein Kaffee für dich")
    for stored, asked in [(source, decomposed(source)), (decomposed(source), source)]:
        memory = Memory([MemoryUnit(stored, target)])
        assert memory.exact(asked) == target and memory.near(asked, 1)[0].similarity == 1


def test_a_heap_of_accents_takes_linear_time():
    started = time.perf_counter()
    assert composed("e\u0301 a" + "\u0301\u0323" * 50_000).startswith("é a")
    assert time.perf_counter() - started < 3
