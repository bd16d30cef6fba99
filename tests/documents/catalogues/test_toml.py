"""TOML catalogues, in `translate`, `sync` and the server."""

import tomllib

import pytest
import requests
from hypothesis import given
from support import T5_SMALL
from support.documents import awkward, jumbles, read, same, saying, sources, translated
from support.projects import Folder
from support.server import serving

import dragoman
from dragoman.documents.core.catalogue import entries_of
from dragoman.documents.core.document import Malformed, OtherFormat

CATALOGUE = """# Our words
title = 'The old house'  # = "not this"
size = 12
when = 1979-05-27 07:32:00
tips = ["Open the door", { text = "Close it" },  # "nor this"
]
menu."save as" = \"""
Save the file\"""

[Cats]
description = "How many cats there are"
one = "{{.Count}} cat"
other = "{{.Count}} cats"

[[links]]
name = "Our shop"
url = "https://example.org"
[[links]]
name = "Your garden"
"""


def test_only_the_messages_change():
    assert translated("toml", CATALOGUE, same) == CATALOGUE
    expected = CATALOGUE
    for text in ("The old house", "Open the door", "Close it", "Save the file", "Our shop"):
        expected = expected.replace(text, text.upper())
    expected = expected.replace("Your garden", "YOUR GARDEN")
    expected = expected.replace('} cat"', '} CAT"').replace('} cats"', '} CATS"')
    assert translated("toml", CATALOGUE) == expected
    crlf = "\ufeff" + CATALOGUE.replace("\n", "\r\n")
    assert translated("toml", crlf) == "\ufeff" + expected.replace("\n", "\r\n")
    assert [entry.key for entry in entries_of(read("toml", CATALOGUE))] == [
        *("title", "tips.0", "tips.1.text", "menu.save as", "Cats"),
        *("links.0.name", "links.0.url", "links.1.name"),
    ]


@pytest.mark.parametrize(
    "plural",
    [
        '[n]\none = "%d dog"\nother = "%d dogs"\n',
        'n = { one = "%d dog", other = "%d dogs" }\n',
        'n.one = "%d dog"\nn.other = "%d dogs"\n',
    ],
)
def test_a_plural_gets_the_targets_forms(plural):
    forms = tomllib.loads(translated("toml", plural, target="ru"))["n"]
    assert forms == {"one": "%d DOG"} | dict.fromkeys(["few", "many", "other"], "%d DOGS")


@given(awkward)
def test_any_translation_reads_back(text):
    for quotes in ('"', "'", '"""', "'''"):
        written = translated("toml", f"a = {quotes}dog{quotes}\n", saying(text))
        assert tomllib.loads(written)["a"].replace("’", "'").replace("‘", "'") == text


@given(jumbles("a", "b.c", " = ", "[", "]", "{", "}", ",", '"', "'", '"""', "#", "1", '"a dog"'))
def test_it_reads_what_tomllib_does(text):
    try:
        expected = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        with pytest.raises(Malformed, match="not TOML"):
            read("toml", text)
    else:
        assert tomllib.loads(translated("toml", text, same)) == expected


def test_settings_in_a_folder_are_no_catalogue():
    settings = '[project]\nname = "shop"\ndescription = "A small shop for old books"\n'
    with pytest.raises(OtherFormat):
        read("toml", settings, in_folder=True, name="site/pyproject.toml")
    assert sources("toml", 'a = "The house"', in_folder=True, name="i18n/en.toml") == ["The house"]


def test_sync_keeps_a_correction(tmp_path):
    project = Folder(tmp_path, "en.toml", CATALOGUE)
    project.sync()
    project.correct("} CATS", "} Katzen")
    project.edit("Our shop", "Our new shop")
    project.sync()
    assert project.asked == ["Our new shop"]
    assert tomllib.loads(project.text)["Cats"]["other"] == "{{.Count}} Katzen"


def test_through_the_api_and_the_server(t5, tmp_path):
    (source := tmp_path / "en.toml").write_text('house = "The house is old."\n')
    german = 'house = "Das Haus ist alt."\n'
    t5.translate_file(source, tmp_path / "out.toml")
    dragoman.sync(source, tmp_path / "{lang}.toml", target="de", model=T5_SMALL)
    assert (tmp_path / "out.toml").read_text() == (tmp_path / "de.toml").read_text() == german
    with serving("-m", T5_SMALL) as server:
        form, files = {"source": "en", "target": "de"}, {"file": ("en.toml", source.read_bytes())}
        url = requests.post(f"{server.url}translate_file", form, files=files).json()
        assert requests.get(url["translatedFileUrl"]).text == german
