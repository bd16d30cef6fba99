"""Typography and whole terms on their way through models, files and projects."""

import json

import pytest
from support import cli
from support.endpoint import endpoint
from support.projects import write

import dragoman
from dragoman.backends.compute import Compute
from dragoman.models.routing.choosing import find_route
from dragoman.runtime.executor import Executor
from dragoman.runtime.plan import Planner
from dragoman.text.marked import Marked, Tag

TABLE = {"Is it water?": "C'est de l'eau?", "Name:": "Nom :"}
SET, PLAIN = "C’est de l’eau\u00a0?", "C'est de l'eau ?"
PO = 'msgid ""\nmsgstr "Content-Type: text; charset={}\\n"\n\nmsgid "Is it water?"\nmsgstr ""\n'


@pytest.fixture
def mock(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with endpoint(TABLE) as mock:
        mock.translator = dragoman.load(mock.model, source="en", target="fr")
        yield mock


def test_a_small_models_text_is_typeset_unless_that_is_turned_off(french):
    source = "Where is the water?"
    assert french.translate(source).text == "Où est l’eau\u00a0?"
    for off in ({"typography": False}, {"guard": False}):
        assert french.translate(source, **off).text == "Où est l'eau?"


def test_a_memorys_text_stays_and_shows_the_style(mock, tmp_path):
    assert mock.translator.translate("Is it water?").text == SET
    write(tmp_path / "a.csv", "en,fr\nThe hour?,L'heure ?\n")
    done = mock.translator.translate(["The hour?", "Is it water?"], memory="a.csv")
    assert [each.text for each in done] == ["L'heure ?", PLAIN]


@pytest.mark.parametrize(
    ("charset", "more", "expected"),
    [
        ("UTF-8", "", SET),
        ("ISO-8859-1", "", "C'est de l'eau\u00a0?"),
        ("UTF-8", '\nmsgid "The hour?"\nmsgstr "L\'heure ?"\n', PLAIN),
        ("UTF-8", '\n#, fuzzy\nmsgid "The hour?"\nmsgstr "L\'heure ?"\n', SET),
    ],
)
def test_a_file_gets_what_its_encoding_and_its_translations_ask_for(
    mock, tmp_path, charset, more, expected
):
    write(tmp_path / "a.po", PO.format(charset) + more)
    mock.translator.translate_file("a.po", "b.po")
    assert f'msgstr "{expected}"' in (tmp_path / "b.po").read_text(charset)


def test_sync_follows_people_and_not_its_own_drafts(mock, tmp_path):
    def synced(source):
        write(tmp_path / "en.json", json.dumps(source))
        dragoman.sync("en.json", out="{lang}.json", to=["fr"], model=mock.model)
        return json.loads((tmp_path / "fr.json").read_text())

    drafts = synced({"a": "Name:"})
    assert drafts == {"a": "Nom\u00a0:"}
    write(tmp_path / "fr.json", json.dumps(drafts | {"b": "L'heure ?"}))
    done = synced({"a": "Name:", "b": "The hour?", "c": "Is it water?"})
    assert done == {"a": "Nom\u00a0:", "b": "L'heure ?", "c": PLAIN}


def test_sync_heeds_the_translations_encoding(mock, tmp_path):
    write(tmp_path / "a.pot", PO.format("CHARSET"))
    write(tmp_path / "fr.po", PO.format("ISO-8859-1"))
    assert not dragoman.sync("a.pot", out="{lang}.po", to=["fr"], model=mock.model).failures
    assert "C'est de l'eau\u00a0?" in (tmp_path / "fr.po").read_text("latin-1")


def test_a_space_that_breaks_the_limit_is_warned_of(mock, tmp_path):
    string = '<!-- [CHAR LIMIT=15] -->\n<string name="a">Is it water?</string>'
    write(tmp_path / "a.xml", f"<resources>\n{string}</resources>")
    [warning] = mock.translator.translate_file("a.xml", "b.xml").warnings
    assert "16 characters" in warning


@pytest.mark.slow
def test_evaluate_scores_the_models_own_marks(mock, tmp_path):
    write(tmp_path / "a.en", "Is it water?\n")
    write(tmp_path / "a.fr", "C'est de l'eau ?\n")
    write(tmp_path / "ours.fr", f"{SET}\n")
    both = "evaluate", "a.en", "a.fr", "--to", "fr", "--json"
    assert json.loads(cli(*both, "--from", "en", "-m", mock.model).stdout)["chrf"] == 100
    assert "with theirs, BLEU would be 100" in cli(*both, "--hypotheses", "ours.fr").stderr


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("queue", "file d'attente"),
        (" Queue:", " File d'attente\u00a0:"),
        ("QUEUE…", "FILE D'ATTENTE…"),
        ("Phone", "iPhone"),
        ("REST API", "API REST"),
    ],
)
def test_a_text_that_is_one_term_is_that_term(mock, french, text, expected):
    terms = {"queue": "file d'attente", "phone": "iPhone", "REST API": "API REST"}
    for translator in (mock.translator, french):
        done = translator.translate(text, glossary=terms)
        assert (done.text, done.warnings, done.sentences[0].origin) == (expected, (), "glossary")
    assert not mock.texts


def test_a_whole_term_keeps_its_tags(mock):
    text = Marked("Queue:", (Tag(0, 6, -1), Tag(0, 5, 0)))
    plan = Planner().plan(find_route([mock.model], "en", "fr"), {"glossary": {"queue": "file"}})
    [done] = Executor(Compute()).translate([text], plan)
    assert done.marked[:2] == ("File\u00a0:", (Tag(0, 6, -1), Tag(0, 4, 0)))
