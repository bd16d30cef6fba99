"""Every catalogue format is a memory, and `check` reads the same pairs."""

import json

import pytest
from support.catalogues import FORMATS
from support.projects import Folder, write

import dragoman
from dragoman.errors import InputError
from dragoman.memory.folders import files_of
from dragoman.memory.reading import read_memory
from dragoman.text.direction import Direction

GERMAN = Direction("en", "de")
BILINGUAL = ("csv", "pot", "xlf", "ts", "xcstrings")


def pairs(path, direction=GERMAN):
    return [unit[:2] for unit in read_memory(path, direction)]


@pytest.mark.parametrize("suffix", FORMATS)
def test_each_format_is_a_memory_and_is_checked_by_key(tmp_path, suffix):
    texts = [("a", "The 5 dogs"), ("b", "The cat")]
    folder = Folder(tmp_path, f"en.{suffix}", FORMATS[suffix](texts))
    folder.sync()
    folder.correct("THE 5 DOGS", "Die 6 Hunde")
    dragoman.approve(folder.source, out=folder.project.files[0].out, to="de", keys="a,*/a,a|*")
    # A draft stays out if its file marks it.
    drafts = [] if suffix in BILINGUAL[1:] else [("The cat", "THE CAT")]
    for path in (folder.target, tmp_path):
        assert pairs(path) == [("The 5 dogs", "Die 6 Hunde"), *drafts]
    backwards = pairs(folder.target, Direction("de", "en"))
    assert backwards[0] == ("Die 6 Hunde", "The 5 dogs")

    files = [folder.target] if suffix in BILINGUAL else [folder.source, folder.target]
    if suffix not in BILINGUAL:
        write(folder.source, FORMATS[suffix](texts[::-1]))
    found = dragoman.check(*files, rules_only=True, glossary={"cat": "Katze"})
    reasons = {each.text: each.reason for each in found}
    assert "6" in reasons["Die 6 Hunde"] and "Katze" in reasons["THE CAT"]
    lines = folder.text.split("\n")
    assert all(each.text in lines[each.record()["line"] - 1] for each in found)


@pytest.mark.parametrize(
    ("source", "translation", "language"),
    [
        ("en/app.json", "de/app.json", "de"),
        ("en/a/b.json", "pt_BR/a/b.json", "pt-br"),
        ("app.en.json", "app.de-DE.json", "de"),
        ("messages.json", "messages_de.json", "de"),
        ("res/values/a.json", "res/values-pt-rBR/a.json", "pt-br"),
        ("res/values/a.json", "res/values-b+sr+Latn/a.json", "sr-latn"),
        ("Base.lproj/a.json", "zh-Hans.lproj/a.json", "zh"),
    ],
)
def test_a_catalogue_finds_its_other_language_by_its_path(tmp_path, source, translation, language):
    write(source := tmp_path / source, '{"a": "Dog", "b": "The old cat", "c": "Bird"}')
    write(translation := tmp_path / translation, '{"b": "The old cat", "a": "Hund"}')
    for path in (source, translation, translation.parent, tmp_path):
        assert pairs(path, Direction("en", language)) == [("Dog", "Hund")]
        assert {source, translation} <= set(files_of(path))
        with pytest.raises(InputError, match="check --from and --to"):
            pairs(path, Direction("en", "fr"))


def test_a_folders_other_files_do_no_harm(tmp_path, caplog):
    files = {"en.json": '{"a": "Dog"}', "de.json": '{"a": "Hund"}', "fr.json": '{"a": "Chien"}'}
    files |= {"package.json": "{}", "de.ts": "export {}", "en.yml": "a: Cat", "de.yml": "a: ["}
    for name, text in files.items():
        write(tmp_path / name, text)
    assert pairs(tmp_path) == [("Dog", "Hund")]
    assert ["de.yml" in message for message in caplog.messages] == [True]
    with pytest.raises(InputError, match="not one of a pair"):
        pairs(tmp_path / "fr.json")


@pytest.mark.parametrize("header", ["Key,English(en),German(de)", "id,title_en,title_de"])
def test_a_sheet_may_have_its_languages_inside_longer_names(tmp_path, header):
    write(tmp_path / "a.csv", f"{header}\na,Dog,Hund\n")
    assert pairs(tmp_path / "a.csv") == pairs(tmp_path) == [("Dog", "Hund")]


def test_a_plural_form_serves_only_its_numbers(tmp_path):
    forms = {"one": "{{count}} пёс", "few": "{{count}} пса", "many": "{{count}} псов"}
    write(tmp_path / "en.json", '{"a_one": "{{count}} dog", "a_other": "{{count}} dogs"}')
    write(tmp_path / "ru.json", json.dumps({f"a_{name}": text for name, text in forms.items()}))
    memory = read_memory(tmp_path / "ru.json", Direction("en", "ru"))
    found = [memory.exact("{{count}} dogs", number=number) for number in (3, 5)]
    assert found == [forms["few"], forms["many"]]
