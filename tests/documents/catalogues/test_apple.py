"""Apple's .strings, .stringsdict and .xcstrings."""

import json
import plistlib
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import shared
from support.documents import (
    awkward,
    jumbles,
    phrases,
    read,
    same,
    saying,
    sources,
    translated,
    with_kept,
)

from dragoman import InputError
from dragoman.documents.core.catalogue import entries_of

STRINGS = r"""/* A licence */

/* The title. Max 20 characters. */
"title" = "the \"old\" dog\n";
// No comment provided by engineer.
bare_key='caf\U00e9 \UD83D\UDE00';  // beside
"a cat";
/* "gone" = "away"; */

link = "https://example.org/a";
word = plain;
"""


def test_strings_give_keys_notes_and_limits():
    assert [(s.key, s.source.text, s.note, s.limit) for s in read("strings", STRINGS).segments] == [
        ("title", 'the "old" dog\n', "The title. Max 20 characters.", 20),
        ("bare_key", "café 😀", "beside", None),
        ("a cat", "a cat", "", None),
        ("word", "plain", "", None),
    ]
    assert sources("strings", STRINGS, keys=("w*",)) == ["plain"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_only_the_values_of_strings_change(encoding):
    expected = (
        STRINGS.replace(r"the \"old\" dog", r"THE \"OLD\" DOG")
        .replace(r"'caf\U00e9 \UD83D\UDE00'", '"CAFé 😀"')
        .replace('"a cat"', '"a cat" = "A CAT"')
        .replace("plain", '"PLAIN"')
    ).encode(encoding)
    data = STRINGS.encode(encoding)
    assert translated("strings", data) == expected == with_kept("strings", data, expected)
    assert translated("strings", data, same) == data == with_kept("strings", data, data)


def test_strings_escape_what_their_encoding_lacks():
    result = translated("strings", b'a = "b";', saying("漢😀"), encoding="windows-1252")
    assert result == rb'a = "\U6F22\UD83D\UDE00";'


def test_strings_may_be_a_property_list():
    assert plistlib.loads(translated("strings", plistlib.dumps({"a": "dog"}))) == {"a": "DOG"}


def test_an_octal_escape_beyond_ascii_is_told():
    document = read("strings", r'a = "caf\335"; b = "a\040b";')
    assert [s.source.text for s in document.segments] == ["a b"]
    assert "NeXTSTEP" in document.warnings[0]


@given(awkward)
def test_a_translation_stays_text(text):
    [entry] = entries_of(read("strings", translated("strings", 'a = "b";', saying(text))))
    assert json.loads(entry.raw) == text
    result = translated("stringsdict", plistlib.dumps({"a": "b"}), saying(text))
    assert plistlib.loads(result) == {"a": text}
    result = json.loads(translated("xcstrings", catalogue({"b": {}}), saying(text)))
    assert result["strings"]["b"]["localizations"]["de"] == unit(text, "needs_review")


@given(jumbles('"a"', '"a" = "b";', "=", ";", '"', "\\", "/*", "*/", "//", "'", "{", "\\U"))
def test_any_strings_come_back_or_are_refused(text):
    try:
        result = translated("strings", text)
    except InputError:
        return
    assert translated("strings", text, same) == text
    assert with_kept("strings", text, result) == result


def plural(**forms):
    rule = {"NSStringFormatSpecTypeKey": "NSStringPluralRuleType"}
    variable = {**rule, "NSStringFormatValueTypeKey": "lld", **forms}
    return {"NSStringLocalizedFormatKey": "%#@files@", "files": variable}


def plist(value):
    return plistlib.dumps(value, sort_keys=False)


@pytest.mark.parametrize(
    ("target", "forms"),
    [
        ("de", {"zero": "NONE", "one": "%d FILE", "other": "%d FILES"}),
        ("ja", {"zero": "NONE", "other": "%d FILES"}),
        ("lv", {"zero": "%d FILES", "one": "%d FILE", "other": "%d FILES"}),
        (
            "pl",
            {"zero": "NONE", "one": "%d FILE"}
            | dict.fromkeys(["few", "many", "other"], "%d FILES"),
        ),
    ],
)
def test_a_stringsdict_gets_the_targets_categories_and_keeps_zero(target, forms):
    data = plist({"key": plural(zero="none", one="%d file", other="%d files")})
    result = translated("stringsdict", data, target=target)
    assert (
        result == plist({"key": plural(**forms)}) == with_kept("stringsdict", data, result, target)
    )
    segments = read("stringsdict", data, target=target).segments
    assert [(s.key, s.plural) for s in segments] == [("key", category) for category in forms]


def test_a_stringsdict_varies_by_width_and_device():
    def table(case):
        devices = {"mac": case("click"), "iphone": plural(one=case("tap"), other=case("taps"))}
        return {
            "a": {"NSStringVariableWidthRuleType": {"1": case("hi"), "20": case("welcome")}},
            "b": {"NSStringDeviceSpecificRuleType": devices},
            "c": {"NSStringLocalizedFormatKey": f"%1$#@files@ {case('in')} %2$#@folders@"},
            "d": {"NSStringLocalizedFormatKey": "%1$#@files@"},
            "skipped": {"NSStringLocalizedFormatKey": "stays"},
        }

    result = translated("stringsdict", plist(table(str)), skip_keys=("skipped",))
    assert result == plist(table(str.upper))


@given(st.dictionaries(st.sampled_from(["zero", "one", "two", "few", "many"]), phrases), phrases)
def test_any_stringsdict_keeps_plistlibs_layout(forms, other):
    result = translated("stringsdict", plist({"a": plural(**forms, other=other)}), target="sl")
    value = plistlib.loads(result)
    assert result == plist(value)
    assert set(value["a"]["files"]) - set(plural()["files"]) == {
        *("one", "two", "few", "other"),
        *forms.keys() & {"zero"},
    }


def unit(value, state="translated"):
    return {"stringUnit": {"state": state, "value": value}}


def catalogue(strings):
    """In Xcode's layout."""
    value = {"sourceLanguage": "en", "strings": strings, "version": "1.0"}
    text = json.dumps(value, indent=2, separators=(",", " : "), sort_keys=True, ensure_ascii=False)
    return re.sub(r"(?m)^( *)(.*)\{\}", r"\1\2{\n\n\1}", text)


def new(text):
    return unit(text.upper(), "needs_review")


def test_a_catalogue_gains_the_target_in_xcodes_order():
    strings = {
        "a dog": {},
        "a cat": {"comment": "A pet", "shouldTranslate": True},
        "id.1": {"localizations": {"da": unit("et"), "en": unit("one"), "fr": unit("un")}},
        "id.2": {"localizations": {"de": unit("zwei"), "en": unit("two")}},
        "id.3": {"localizations": {"de": unit("", "new"), "en": unit("three")}},
        "id.4": {"localizations": {"en": unit("%@: %@")}},
        "four": {"localizations": {"da": unit("fire")}},
        "%lld": {},
        "Brand": {"shouldTranslate": False},
        "gone": {"extractionState": "stale"},
    }
    before = catalogue(strings)
    added = {"a dog": "a dog", "a cat": "a cat", "id.1": "one", "id.3": "three", "four": "four"}
    for key, text in {**added, "id.4": "%@: %@"}.items():
        strings[key].setdefault("localizations", {})["de"] = new(text)
    after = catalogue(strings)
    assert translated("xcstrings", before) == after == with_kept("xcstrings", before, after)
    assert translated("xcstrings", after) == after
    strings["id.2"]["localizations"]["de"] = new("two")
    assert translated("xcstrings", before, overwrite=True) == catalogue(strings)

    document = read("xcstrings", before)
    assert (document.segments[0].key, document.segments[0].note) == ("a cat", "A pet")
    entries = {e.key: (e.source, e.raw and json.loads(e.raw)) for e in entries_of(document)}
    assert entries["id.1"] == ("one", "") and entries["id.2"] == ("two", unit("zwei"))
    assert "Brand" not in entries and "stale strings are not translated" in document.warnings[0]
    assert sources("xcstrings", before, keys=("id.*",)) == ["one", "three"]


def test_a_catalogues_variations_substitutions_and_sets():
    def localization(make, state, categories):
        texts = {"zero": "none", "one": "%arg file"}
        forms = {c: make(texts.get(c, "%arg files")) for c in categories.split()}
        files = {"argNum": 1, "formatSpecifier": "lld", "variations": {"plural": forms}}
        devices = {"mac": make("click"), "other": {"variations": {"plural": forms}}}
        phrase = make("open")["stringUnit"]["value"] + " ${applicationName}"
        return {
            "a": {
                "stringUnit": {"state": state, "value": "%1$#@f@"},
                "substitutions": {"f": files},
            },
            "b": {"variations": {"device": devices}},
            "c": {"stringSet": {"state": state, "values": [phrase, phrase]}},
        }

    def review(text):
        return unit(text.upper().replace("%ARG", "%arg"), "needs_review")

    english = localization(unit, "translated", "zero one other")
    russian = localization(review, "needs_review", "zero one few many other")
    before = catalogue({k: {"localizations": {"en": english[k]}} for k in english})
    after = catalogue({k: {"localizations": {"en": english[k], "ru": russian[k]}} for k in english})
    assert translated("xcstrings", before, target="ru") == after
    assert with_kept("xcstrings", before, after, "ru") == after


def test_a_partly_translated_plural_stays_and_is_told():
    forms = {"one": unit("ein Hund"), "other": unit("", "new")}
    text = catalogue({"dogs": {"localizations": {"de": {"variations": {"plural": forms}}}}})
    assert translated("xcstrings", text) == text
    assert "only some forms" in read("xcstrings", text).warnings[0]


@pytest.mark.parametrize(
    ("present", "target", "labels"),
    [
        ("zh-Hant", "zh-tw", ["zh-Hant"]),
        ("zh-Hant", "zh", ["zh-Hans", "zh-Hant"]),
        ("pt-PT", "pt-br", ["pt-BR", "pt-PT"]),
        ("en", "en-gb", ["en", "en-GB"]),
    ],
)
def test_a_language_has_xcodes_name(present, target, labels):
    text = catalogue({"dog": {"localizations": {present: unit("dog")}}})
    result = json.loads(translated("xcstrings", text, target=target))
    assert list(result["strings"]["dog"]["localizations"]) == labels


def test_the_source_is_never_overwritten():
    text = catalogue({"a": {"localizations": {"en": unit("dog")}}})
    assert translated("xcstrings", text, target="en", overwrite=True) == text
    assert sources("xcstrings", text, source=None, target=None) == ["dog"]


@given(
    st.dictionaries(phrases, st.sets(st.sampled_from(["ar", "de", "fr", "uk"]))),
    st.sampled_from([None, 1, "\t"]),
    st.permutations(["de", "fr"]),
)
def test_languages_are_added_in_any_layout_and_order(present, indent, targets):
    def text(added):
        strings = {
            key: {"localizations": {c: new(key) for c in added} | {c: unit("x") for c in codes}}
            for key, codes in present.items()
        }
        value = {"sourceLanguage": "en", "strings": strings}
        return json.dumps(value, indent=indent, separators=(",", ":"), sort_keys=True)

    result = text([])
    for target in targets:
        result = translated("xcstrings", result, target=target)
    assert result == text(targets)


@pytest.mark.parametrize("format", ["strings", "stringsdict"])
def test_real_files_come_back(format):
    for path in shared(f"data/formats/{format}").iterdir():
        data = path.read_bytes()
        assert translated(format, data, same) == data
        result = translated(format, data, target="ru")
        assert with_kept(format, data, result, "ru") == result != data


def test_real_catalogues_only_gain_lines():
    for path in shared("data/formats/xcstrings").iterdir():
        text = path.read_text(encoding="utf-8")
        written = translated("xcstrings", text, target="cs")
        result = json.loads(written)
        assert with_kept("xcstrings", text, written, "cs") == written != text
        for string in result["strings"].values():
            table = string.get("localizations", {})
            assert list(table) == sorted(table)
            table.pop("cs", None)
        assert result == json.loads(text)


NESTED = {"variations": {"plural": {"other": {"variations": {"plural": {"other": unit("a")}}}}}}


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("strings", '"a" = "b"\n"c" = "d";', "line 1: no ; after the value"),
        ("strings", '\n"a" = "b', "line 2: a string is never closed"),
        ("strings", "/* a", "a comment is never closed"),
        ("strings", '"a" = "b"', "no ; at its end"),
        ("strings", '"a" "b";', "not of the form"),
        ("strings", plistlib.dumps({}, fmt=plistlib.FMT_BINARY), "binary property list"),
        ("stringsdict", "<resources/>", "not a <plist>"),
        ("stringsdict", "<plist><dict><key>a</key></dict></plist>", "a <key> and a value"),
        ("xcstrings", "[]", "not a string catalogue"),
        ("xcstrings", "[" * 300 + "]" * 300, "nested more than 200"),
        ("xcstrings", '{"strings": {}}', 'no "sourceLanguage"'),
        ("xcstrings", catalogue({}).replace('"en"', '"fr"'), "line 2: its source language is fr"),
        ("xcstrings", catalogue({"a": 1}), "line 4: a string catalogue needs an object"),
        ("xcstrings", catalogue({"a?": {}}).replace("?", r"\ud800"), "surrogate"),
        (
            "xcstrings",
            catalogue({"a": {"localizations": {"en": NESTED}}}),
            "plural inside a plural",
        ),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_bad_files_are_named(format, text, message):
    with pytest.raises(InputError, match=message):
        read(format, text)
