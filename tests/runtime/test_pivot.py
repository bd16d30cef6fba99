"""German to French, with a small stored model into English and t5-small out of it."""

import json
import pickle
import shutil

import pytest
import requests
from support import T5_SMALL, assert_fails, cli, shared
from support.server import serving

import dragoman
from dragoman import Sentence
from dragoman.memory.store import Memory, MemoryUnit
from dragoman.pipeline import pivot

LINES = ["Das Haus ist alt. Der Hund ist klein.", "", "Ich habe <b>ein Buch</b> gelesen."]
PAGE = "# Mein Haus\n\nDas **Haus** ist alt. Ich lese [ein Buch](https://example.org/a).\n"


@pytest.fixture(scope="module")
def models(t5, tmp_path_factory):
    copy = tmp_path_factory.mktemp("pivot")
    for file in shared("data/stored/v1/de-en").iterdir():
        shutil.copyfile(file, copy / file.name)
    return [copy, T5_SMALL]


@pytest.fixture(scope="module")
def french(models):
    return dragoman.load(models, source="de", target="fr")


def flags(models):
    return ["-m", models[0], "-m", models[1]]


def test_it_is_one_step_after_the_other_with_a_record_for_each_sentence(models, french):
    english = [each.text for each in dragoman.load(models[0]).translate(LINES)]
    second = dragoman.load(T5_SMALL, target="fr").translate(english)
    done = french.translate(LINES)
    assert [each.text for each in done] == [each.text for each in second]
    assert [(s.source, s.text) for s in done[0].sentences] == [
        ("Das Haus ist alt.", "La maison est vieille."),
        ("Der Hund ist klein.", "Le chien est petit."),
    ]
    assert done[0].score < second[0].score and "<b>un livre</b>" in done[2].text
    assert pickle.loads(pickle.dumps(french)).translate(LINES, context=0) == done
    with pytest.raises(dragoman.InputError, match="directly"):
        french.score("Ja.", "Oui.")


@pytest.mark.parametrize("extra", [[], pytest.param(["--ray"], marks=pytest.mark.slow)])
def test_the_command_gives_what_the_api_gives(models, french, tmp_path, extra):
    command = ["translate", *flags(models), "--from", "deu", "--to", "FR"]
    result = cli(*command, "--json", *extra, stdin="\n".join(LINES).encode())
    records = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(r["text"], r["score"]) for r in records] == [
        (each.text, each.score) for each in french.translate(LINES)
    ]
    (source := tmp_path / "de.md").write_text(PAGE)
    cli(*command, "-i", source, "-o", tmp_path / "command.md", *extra)
    french.translate_file(source, tmp_path / "api.md")
    page = (tmp_path / "api.md").read_text()
    assert page == (tmp_path / "command.md").read_text()
    assert "maison** est" in page and "[un livre](https://example.org/a)" in page


def test_the_server_gives_what_the_api_gives(models, french, tmp_path):
    (source := tmp_path / "de.md").write_text(PAGE)
    french.translate_file(source, tmp_path / "api.md")
    with serving(*flags(models), no_proxy="127.0.0.1") as server:
        answer = server.post("translate", q=LINES, source="auto", target="fra").json()
        assert answer["translatedText"] == [each.text for each in french.translate(LINES)]
        form = {"source": "de-AT", "target": "fr"}
        sent = requests.post(f"{server.url}translate_file", form, files={"file": ("a.md", PAGE)})
        page = requests.get(sent.json()["translatedFileUrl"]).content
        assert page == (tmp_path / "api.md").read_bytes()


def test_placeholders_terms_and_memory_survive_both_steps(french, tmp_path):
    assert "{name}" in french.translate("Ich habe {name} gestern gesehen.").text
    terms = {"Hund": "toutou", "Katze": "chat"}
    done = french.translate(["Der Hund ist klein.", "Wir plaudern gern."], glossary=terms)
    assert done[0].text == "Le toutou est petit." and done[1] == french.translate(
        "Wir plaudern gern."
    )
    (memory := tmp_path / "memory.tsv").write_text("Das Haus ist alt.\tVieille baraque. Hélas.\n")
    done = french.translate(LINES[0], memory=memory)
    assert done.text == "Vieille baraque. Hélas. Le chien est petit."
    assert [sentence.origin for sentence in done.sentences] == ["memory", "model"]


def test_warnings_of_both_steps_reach_the_caller(french):
    done = french.translate("Ich habe gestern einen sehr alten Mann gesehen.", max_length=4)
    assert [warning.split(", the")[0] for warning in done.warnings] == [
        "into English",
        "from English",
    ]
    assert done.review


def test_records_join_where_the_steps_cut_the_english_differently():
    first = [Sentence("a", "One. Two."), Sentence("b", "Three"), Sentence("c", "four.")]
    second = [Sentence("One.", "x"), Sentence("Two.", "y"), Sentence("Three four.", "z")]
    assert [(s.source, s.text) for s in pivot.joined(first, second)] == [("a", "x y"), ("b c", "z")]


def test_several_targets_in_one_run(models, tmp_path):
    (source := tmp_path / "in").mkdir()
    (source / "a.txt").write_text("Das Haus ist alt.")
    command = ["translate", *flags(models), "--from", "de", "-i", source]
    assert_fails(cli(*command, "--to", "en,ja", "-o", source / "{lang}"), 2, "de-ja")
    command += ["--to", "en,fr-CA"]
    assert_fails(cli(*command, "-o", tmp_path / "out"), 2, "{lang}")
    assert [path.name for path in tmp_path.rglob("*")] == ["in", "a.txt"]
    assert "2 segments in 2 files" in cli(*command, "-o", source / "{lang}").stderr
    assert (source / "en/a.txt").read_text() == "The house is old."
    assert (source / "fr-CA/a.txt").read_text() == "La maison est vieille."

    both = dragoman.load(models, source="de", target=["en", "fr"])
    assert both.translate_file(source / "a.txt", tmp_path / "{lang}.txt").files == 2
    assert (tmp_path / "fr.txt").read_text() == "La maison est vieille."
    with pytest.raises(dragoman.InputError, match="several targets"):
        both.translate("Ja.")


def test_a_match_is_judged_by_the_choices_for_the_last_language(french):
    text, match = "Kannst du das Haus sehen?", "Peux-tu voir la demeure ?"
    memory = Memory([MemoryUnit(text, match)])

    def translated(**choices):
        return french.translate(f"Der Hund ist klein. {text}", memory=memory, **choices).text

    assert translated(formality="informal", glossary={"Haus": "demeure"}).endswith(match)
    assert "vous" in translated(formality="formal").lower()
    assert "villa" in translated(glossary={"Haus": "villa"})
