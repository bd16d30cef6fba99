"""JSON catalogues, and the ICU messages in any format."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.documents import jumbles, read, same, saying, sources, translated, with_kept

from dragoman.documents.core.catalogue import entries_of
from dragoman.text.plural_rules import example_number


def shape(text, target):
    return sources("json", json.dumps([text]), target=target)[0]


def test_keys_notes_and_values_that_are_no_prose():
    text = """{"menu": {"open": "Open", "url": "https://example.org", "list": ["Up", 1]},
      "bye": "Bye", "@bye": {"description": "On leaving"}, "empty": "",
      "ext": {"message": "Hi", "description": "A greeting"}}"""
    document = read("json", text)
    assert [(s.key, s.note) for s in document.segments] == [
        ("menu.open", ""),
        ("menu.list.0", ""),
        ("bye", "On leaving"),
        ("ext", "A greeting"),
    ]
    raw = {entry.key: entry.raw for entry in entries_of(document)}
    assert raw["menu.url"] == '"https://example.org"' and raw["empty"] == '""'
    assert sources("json", text, keys=("menu.*",), skip_keys=("*.0",)) == ["Open"]


ITEMS = """{
  "item_zero": "no items",
  "item_one": "{{count}} item",
  "item_other": "{{count}} items",
  "kind_other": "other",
  "box": {"one": "one box", "other": "{{count}} boxes"}
}"""


def test_plurals_get_the_targets_categories():
    assert translated("json", ITEMS, same) == ITEMS
    russian = json.loads(translated("json", ITEMS, target="ru"))
    assert [key.removeprefix("item_") for key in russian][:6] == [
        *("zero", "one", "few", "many", "other", "kind_other")
    ]
    assert russian["box"] == dict.fromkeys(["one", "few", "many", "other"], "{{count}} BOXES")
    forms = [(s.key, s.plural, s.source.number) for s in read("json", ITEMS, target="ru").segments]
    assert forms[1:3] == [("item_one", "one", 1), ("item_few", "few", 22)]
    assert translated("json", ITEMS, same, target="ja") == ITEMS.replace(
        '  "item_one": "{{count}} item",\n', ""
    ).replace('"one": "one box", ', "")


def test_ordinals_and_words_that_only_look_like_categories():
    places = {f"place_ordinal_{c}": f"{{{{count}}}}th {c}" for c in ("one", "two", "few", "other")}
    document = read("json", json.dumps(places))
    assert list(json.loads(document.write())) == ["place_ordinal_other"]
    assert "English ending" in document.segments[0].warnings[0]
    steps = {"step_one": "Mix", "step_two": "Bake", "step_other": "Wait", "one": "A", "other": "B"}
    assert list(json.loads(translated("json", json.dumps(steps), target="ja"))) == list(steps)
    arrows = '{"arrow_one": "One", "arrow_many": "Many"}'
    assert [e.key for e in entries_of(read("json", arrows, source="fr"))] == [
        "arrow_one",
        "arrow_many",
    ]


@pytest.mark.parametrize("target", ["de", "fr", "ru", "ja", "ar"])
def test_a_translated_files_values_can_be_kept(target):
    apart = '{"a_one": "{{count}} cat", "b": "dog", "a_other": "{{count}} cats"}'
    for text in (ITEMS, apart):
        theirs = translated("json", text, target=target)
        assert json.loads(theirs) and with_kept("json", text, theirs, target) == theirs


def test_references_and_bars_are_markup():
    text = json.dumps(['see $t(menu.open, {"n": 1}) or @:menu.close', "no car | {n} cars"])
    assert sources("json", text) == ["see ¤ or ¤", "no car¤{n} cars"]
    assert json.loads(translated("json", text))[1] == "NO CAR | {n} CARS"


def test_icu_plurals_get_the_targets_categories():
    text = "a {n, plural, offset:1 =0 {none} one {# cat} other {# cats}}."
    assert shape(text, "de") == text
    assert shape(text, "ja") == text.replace("one {# cat} ", "")
    assert shape(text, "ru") == text.replace("other", "few {# cats} many {# cats} other")
    nested = "{g, select, one {x} other {{n, plural, one{# cat} other{# cats}}}}"
    assert shape(nested, "ja") == nested.replace("one{# cat} ", "")
    assert shape("{n, selectordinal, one {#st} two {#nd} other {#th}}", "de").count("{") == 2
    exact = "{n, plural, =1 {a cat} other {# cats}}"
    assert shape(exact, "de") == exact
    assert "one {# cats}" in shape(exact, "ru")


def test_a_plural_that_would_grow_too_long_is_reported():
    text = json.dumps(["{n, plural, one {a} other {" + "word " * 300 + "}}"])
    assert "too long" in read("json", text, target="ar").segments[0].warnings[0]


def test_an_apostrophe_does_not_hide_an_icu_placeholder():
    text = json.dumps(["{n, plural, one {of {a}} other {of {a}}}"])
    result = translated("json", text, saying("{n, plural, one {d'{a}} other {c'est {a}}}"))
    assert "d’{a}" in result and "c'est" in result


def test_each_branch_is_shown_a_number_that_takes_it():
    assert [example_number(c, "ru", False, True) for c in ("one", "few", "many")] == [1, 22, None]
    assert example_number("one", "ru", False, False) == 21
    assert example_number("many", "ar", False, False) is None
    assert example_number("two", "ar", False, False) == 2


@given(
    jumbles("{n, plural,", "{n,select,", "one", "=1", "other", "{", "}", "#", "other {a}}"),
    st.sampled_from(["ru", "ja", "fr"]),
)
def test_reshaping_keeps_braces_balanced(text, target):
    [result] = json.loads(translated("json", json.dumps([text]), same, target=target))
    assert result.count("{") - result.count("}") == text.count("{") - text.count("}")
