"""No door lets a translation into a project that its app would not load, and no text is lost."""

import json

import pytest
from support.documents import saying
from support.projects import Folder, edit, write

import dragoman
from dragoman.errors import InputError
from dragoman.projects import answering
from dragoman.projects.rows import Answer
from dragoman.projects.workspace import Workspace

SOURCE = {"open": "Open {name}", "doors": "{n, plural, one {# door} other {# doors}}"}


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = 'languages = ["de"]\n[[files]]\nsource = "en.json"\nout = "{lang}.json"\n'
    write(tmp_path / "dragoman.toml", settings)
    folder = Folder(tmp_path, "en.json", json.dumps(SOURCE, indent=1))
    folder.sync()
    return folder


def test_sync_keeps_the_source_and_lists_it(app):
    write(app.source, json.dumps(SOURCE | {"new": "Close {name}"}))
    app.model = saying("Schließe {Name}")
    [listed] = app.sync().review
    assert "would not load" in listed.reason
    assert json.loads(app.text)["new"] == "Close {name}"


def test_sync_takes_the_syntax_from_the_source_file(tmp_path):
    source = json.dumps({"a": "Ask us", "b": "Ask a{'@'}b.org", "c": "Go on"})
    folder = Folder(tmp_path, "en.json", source, keys=("a",))
    write(folder.target, '{"c": "Weiter"}')
    folder.model = saying("Frag @uns")
    folder.sync()
    assert json.loads(folder.text)["a"] == "Frag {'@'}uns"


def test_a_reviewer_cannot_save_one(app):
    before, row = app.snapshot(), app.rows()[0]
    [target] = Workspace(app.project).all_targets()
    with pytest.raises(InputError, match=r"not saved, since it would not load.*adds \{Name\}"):
        answering.save(app.project, target, row, Answer(["Öffne {Name}"], dismisses=True))
    assert app.snapshot() == before


def test_one_in_the_file_is_reported_and_cannot_be_approved(app):
    app.correct("OPEN {name}", "Öffne {name")
    assert "'open' is not approved" in dragoman.approve().failures[0]
    found = [warning for each in dragoman.check(rules_only=True) for warning in each.warnings]
    assert any(each.startswith("it would not load") for each in found)
    assert "Öffne {name" in app.text


def test_merge_refuses_one_and_the_state_keeps_its_text(app, tmp_path):
    dragoman.extract(xliff=(xliff := tmp_path / "work.xlf"), unapproved=True)
    edit(xliff, ">OPEN ", ">Öffne {name, plural, one {die}, other {alle}} ")
    before = app.text
    assert dragoman.merge(xliff).warnings
    assert app.text == before
    assert "Öffne" in app.lock.read_text()
