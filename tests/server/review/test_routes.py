"""What the page's routes give and write, with no browser."""

import gc
import json
from dataclasses import replace

import pytest
from support.catalogues import FORMATS
from support.projects import Folder, write
from support.review import PAIRS, Client, drafted, place

from dragoman.documents.core.splice import Splice
from dragoman.projects.workspace import Workspace, write_lock
from dragoman.server.review import desk


def keys(rows):
    return [row["key"] for row in rows]


@pytest.fixture
def folder(tmp_path):
    return drafted(tmp_path)


@pytest.fixture
def planned(monkeypatch):
    """The names of the files that are planned."""
    names, plan = [], Workspace.plan

    def noted(self, target, *more):
        names.append(target.path.name)
        return plan(self, target, *more)

    monkeypatch.setattr(Workspace, "plan", noted)
    return names


def test_the_filters_and_the_search(serve, tmp_path):
    folder = drafted(tmp_path, languages=("de", "ar"))
    folder.correct("OPEN THE FILE", "Öffne die Datei")
    folder.correct("IT HAS 3 DOORS", "Es hat 4 Türen")
    write(folder.source, FORMATS["json"]([*PAIRS, ("new", "Brand new")]))
    client = Client(serve(folder))
    assert keys(client.rows(language="de")) == ["save", "doors", "quit", "new"]
    assert len(client.rows()) == 9
    for state, expected in (
        ("findings", ["doors"]),
        ("approved", ["open", "doors"]),
        ("draft", ["save", "quit"]),
        ("missing", ["new"]),
    ):
        assert keys(client.rows(language="de", state=state)) == expected
    assert keys(client.rows(state="all", search="DATEI öffne")) == ["open"]
    assert keys(client.rows(search="quit")) == ["quit", "quit"]
    overview = client.ask("overview", {})
    assert [each["dir"] for each in overview["languages"]] == ["ltr", "rtl"]
    german, arabic = overview["files"]
    assert german["counts"] == {"approved": 2, "draft": 2, "missing": 1}
    assert {row["language"] for row in client.rows(file=arabic["id"])} == {"ar"}


def test_a_stretch_goes_on_from_a_row_that_has_left_the_list(serve, tmp_path):
    client = Client(serve(drafted(tmp_path, [(f"k{n}", f"Text {n}") for n in range(330)])))
    first = client.ask("rows", {})
    assert (len(first["onward"]), first["above"], first["below"]) == (100, 0, 230)
    client.save(last := first["onward"][-1])
    second = client.ask("rows", {"at": place(last)})
    assert (second["before"][-1]["key"], second["onward"][0]["key"]) == ("k98", "k100")
    third = client.ask("rows", {"at": place(second["onward"][-1])})
    assert (third["above"], third["below"]) == (98, 31)


@pytest.mark.parametrize("suffix", ["json", "pot", "xml"])
@pytest.mark.parametrize("most_reread", [0, 100])
def test_saves_are_undone_step_by_step(serve, tmp_path, monkeypatch, suffix, most_reread):
    monkeypatch.setattr(desk, "_MOST_REREAD", most_reread)
    folder = drafted(tmp_path, suffix=suffix)
    client, snapshots = Client(serve(folder)), []
    rows = client.rows()
    for ticket, (at, texts) in enumerate([(0, ["Datei auf"]), (1, []), (0, ["Datei öffnen"])]):
        snapshots.append(folder.snapshot())
        rows[at] = client.save(rows[at], *texts, ticket=str(ticket)).json()["row"]
    assert [(row.state, row.fields[0].text) for row in folder.rows()[:3]] == [
        ("approved", "Datei öffnen"),
        ("approved", "SAVE THE FILE"),
        ("draft", "IT HAS 3 DOORS"),
    ]
    assert client.rows(state="all") == rows
    for ticket in "210":
        client.ask("undo", {"ticket": ticket})
        assert folder.snapshot() == snapshots.pop()
    assert len(client.rows(state="draft")) == 4
    assert client.ask("overview", {})["outsideChanges"] == 1


def test_a_repeated_request_is_carried_out_once(serve, folder):
    client, before = Client(serve(folder)), folder.snapshot()
    row = client.rows()[0]
    first, again = (client.save(row, "Datei auf", ticket="t").json() for _ in range(2))
    assert first == again and first["outcome"] == "saved"
    assert client.ask("undo", {"ticket": "t"}) == client.ask("undo", {"ticket": "t"})
    assert folder.snapshot() == before


def test_only_the_latest_steps_of_a_large_file_are_kept(serve, folder, monkeypatch):
    monkeypatch.setattr(desk, "_MOST_BYTES", 1)
    client = Client(serve(folder))
    for ticket in "abcdef":
        client.save(client.rows(state="all")[0], f"Datei {ticket}", ticket=ticket)
    statuses = [client.post("undo", {"ticket": ticket}).status_code for ticket in "fedcba"]
    assert statuses == [200] * 5 + [400]
    assert "Datei a" in folder.text


def test_findings_must_be_seen_before_they_are_dismissed(serve, folder):
    client, before = Client(serve(folder)), folder.snapshot()
    row, text = client.rows()[2], "Es hat 4 Türen"
    found = client.ask("check", {"row": place(row), "texts": [text]})
    assert "4" in found[0]
    for seen in ([], ["another finding"]):
        refused = client.save(row, text, dismissed=seen).json()
        assert (refused["outcome"], refused["findings"]) == ("findings", found)
    assert folder.snapshot() == before
    saved = client.save(row, text, dismissed=found).json()["row"]
    assert (saved["state"], saved["findings"]) == ("approved", [])
    assert client.save(saved).json()["row"] == saved


def test_what_changed_on_disk_is_never_written_over(serve, folder):
    client = Client(serve(folder))
    rows = client.rows()
    folder.correct("OPEN THE FILE", "Im Editor")
    folder.edit("Leave now", "Stay here")
    for row, side, text in ((rows[0], "text", "Im Editor"), (rows[3], "source", "Stay here")):
        refused = client.save(row, "Im Browser").json()
        assert (refused["outcome"], refused["row"]["fields"][0][side]) == ("conflict", text)
    client.save(rows[1], "Datei sichern", ticket="t")
    folder.correct("IT HAS", "Es hat")
    assert "has changed since" in client.post("undo", {"ticket": "t"}).json()["error"]
    texts = ["Im Editor", "Datei sichern", "Es hat 3 DOORS", "LEAVE NOW"]
    assert list(json.loads(folder.text).values()) == texts


def test_an_edit_during_a_save_into_a_large_file_is_seen(serve, folder, monkeypatch):
    monkeypatch.setattr(desk, "_MOST_REREAD", 0)
    client, save = Client(serve(folder)), desk.answering.save

    def edited_first(*arguments, **options):
        folder.correct("LEAVE NOW", "Geh jetzt")
        return save(*arguments, **options)

    monkeypatch.setattr(desk.answering, "save", edited_first)
    client.save(client.rows()[0], "Datei auf")
    assert keys(client.rows()) == ["save", "doors"]


def test_a_file_is_planned_again_only_when_it_has_changed(serve, tmp_path, planned):
    folder = drafted(tmp_path, languages=("de", "fr"))
    client = Client(serve(folder))
    planned.clear()
    row, changes = client.rows()[0], client.ask("overview", {})["changes"]
    client.ask("surroundings", place(row))
    assert (client.ask("overview", {"changes": changes}), planned) == (None, [])
    client.save(row, "Datei auf")
    assert set(planned) == {"de.json"}
    planned.clear()
    folder.edit("Leave now", "Stay here")
    client.rows()
    assert planned == ["de.json", "fr.json"]


def test_it_follows_a_sync_and_says_when_it_must_wait_for_one(serve, tmp_path):
    write(tmp_path / "en/a.md", "One page.\n")
    folder = Folder(tmp_path, "en", out="{lang}")
    client = Client(serve(folder))
    write(tmp_path / "en/b.md", "Another page.\n")
    assert [row["state"] for row in client.rows()] == ["missing"] * 2
    folder.sync()
    with write_lock(folder.project):
        rows = client.rows()
        assert [row["state"] for row in rows] == ["draft"] * 2
        waiting = client.save(rows[0], "Eine Seite.")
        assert waiting.status_code == 429 and "sync" in waiting.text
    assert client.save(rows[0], "Eine Seite.").json()["outcome"] == "saved"
    assert (tmp_path / "de/a.md").read_text() == "Eine Seite.\n"


@pytest.mark.parametrize("name", ["de.json", "dragoman.lock"])
def test_conflict_markers_are_named_and_left_alone_until_resolved(serve, folder, name):
    client, path = Client(serve(folder)), folder.root / name
    row, sound = client.rows()[0], path.read_text()
    write(path, f"<<<<<<< ours\n{sound}=======\n>>>>>>> theirs\n")
    before = folder.snapshot()
    [problem] = client.ask("overview", {})["problems"]
    assert name in problem and "merge conflict" in problem
    assert client.save(row, "Datei auf").json()["error"] == problem
    assert folder.snapshot() == before
    write(path, sound)
    assert client.ask("overview", {})["problems"] == []
    assert client.save(row, "Datei auf").json()["outcome"] == "saved"


@pytest.mark.parametrize("name", ["de.json", "dragoman.lock"])
def test_a_read_only_file_is_not_replaced(serve, folder, name):
    client, before = Client(serve(folder)), folder.snapshot()
    (folder.root / name).chmod(0o444)
    assert f"{name} is read-only" in client.save(client.rows()[0], "Auf").json()["error"]
    assert folder.snapshot() == before
    assert len(client.rows(state="draft")) == 4


def test_bad_requests_name_their_fault(serve, folder):
    client, before = Client(serve(folder)), folder.snapshot()
    row = client.rows()[0]
    seen = client.ask("check", {"row": place(row), "texts": [" "]})
    for response, status, words in (
        (client.post("rows", {"filter": {"state": "odd"}}), 400, "filter.state"),
        (client.post("save", {}), 400, "missing"),
        (client.save(row, "\ud800"), 400, "malformed"),
        (client.save(row, " ", dismissed=seen), 400, "empty"),
        (client.save(row, "Eins", "Zwei"), 400, "each form"),
        (client.save(row, "a" * (2 << 20)), 413, "edit it in the file"),
        (client.save(row | {"id": "gone"}, "Auf"), 404, "no longer has"),
    ):
        assert (response.status_code, words in response.text) == (status, True), response.text
    assert folder.snapshot() == before


def test_terms_near_matches_and_neighbours(serve, tmp_path):
    folder = drafted(tmp_path, [*PAIRS, ("all", "Save the files")])
    folder.correct("OPEN THE FILE", "Öffne die Datei")
    write(tmp_path / "de.tsv", "en\tde\nSave this file\tSichere diese Datei\nA dog\tEin Hund\n")
    glossary, memory = {"": {"file": "Datei", "port": "Port"}}, {"": [tmp_path / "{lang}.tsv"]}
    folder.project = replace(folder.project, glossary=glossary, memory=memory)
    client = Client(serve(folder))
    row = client.rows()[0]
    found = client.ask("surroundings", place(row))
    assert found["terms"] == [["file", "Datei"]]
    assert [(match["text"], match["origin"]) for match in found["matches"]] == [
        ("Sichere diese Datei", "de.tsv"),
        ("Öffne die Datei", ""),
    ]
    assert [each["source"] for each in found["before"] + found["after"]] == [
        "Open the file",
        "It has 3 doors",
        "Leave now",
    ]
    assert "Datei" in client.ask("check", {"row": place(row), "texts": ["Akte sichern"]})[0]
    client.save(client.rows()[-1], "Sichere die Dateien")
    assert client.ask("surroundings", place(row))["matches"][0]["text"] == "Sichere die Dateien"


def test_a_paragraph_keeps_its_file_s_line_ends(serve, tmp_path):
    folder = Folder(tmp_path, "en.md", "One line,\r\nand another.\r\n\r\nThe end.\r\n")
    folder.sync()
    client = Client(serve(folder))
    client.save(client.rows()[0], "Eine Zeile\nund noch eine.")
    assert folder.text == "Eine Zeile\r\nund noch eine.\r\n\r\nTHE END.\r\n"
    assert client.rows(state="all")[0]["fields"][0]["text"] == "Eine Zeile\nund noch eine."


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_large_file_is_not_read_again_after_a_save(serve, tmp_path, monkeypatch, planned, suffix):
    monkeypatch.setattr(desk, "_MOST_REREAD", 0)
    folder = drafted(tmp_path, suffix=suffix)
    client = Client(serve(folder))
    first, second, *_ = client.rows()
    planned.clear()
    client.save(first, 'Sag "ja" & öffne die Datei')
    client.save(second)
    assert len(planned) == 2  # Each save plans its file once.
    assert client.rows(state="all") == Client(serve(folder)).rows(state="all")
    assert len(client.rows()) == 2


def test_saves_keep_no_parsed_file_in_memory(serve, folder, monkeypatch):
    def parsed():
        gc.collect()
        return sum(type(each) is Splice for each in gc.get_objects())

    monkeypatch.setattr(desk, "_MOST_REREAD", 0)
    client = Client(serve(folder))
    before = parsed()
    for row in client.rows()[:2]:
        assert client.save(row, "Datei").json()["outcome"] == "saved"
    assert parsed() <= before


def test_a_text_that_would_join_the_next_draft_is_refused(serve, tmp_path):
    folder = Folder(tmp_path, "en.md", "## One is here\nTwo is here.\n")
    folder.sync()
    client = Client(serve(folder))
    row, texts = client.rows()[0], ["Eins\n\nEin Zusatz."]
    found = client.ask("check", {"row": place(row), "texts": texts})
    assert "would run into the paragraph" in client.save(row, *texts, dismissed=found).text
    assert len(client.rows(state="draft")) == 2
