"""Drafts, stale and approved text, and what people do with them."""

import json
from dataclasses import replace

import pytest
from support import assert_fails, cli
from support.catalogues import FORMATS
from support.projects import Folder, write

import dragoman
from dragoman.errors import InputError
from dragoman.projects import answering, status
from dragoman.projects.rows import Answer
from dragoman.projects.workspace import Workspace

PAIRS = [("open", "Open the file"), ("save", "Save it all"), ("quit", "Leave now")]
SOURCES = FORMATS | {
    "md": lambda pairs: "\n".join(f"{text}\n" for _, text in pairs),
    "html": lambda pairs: "".join(f"<p>{text}</p>\n" for _, text in pairs),
}
MARKS = ("fuzzy", "unfinished", "needs-review", "needs_review")
every_format = pytest.mark.parametrize("suffix", SOURCES)


def app(root, suffix="json", pairs=PAIRS):
    folder = Folder(root, f"en.{suffix}", SOURCES[suffix](pairs))
    folder.sync()
    return folder


def states(folder):
    return [row.state for row in folder.rows()]


def save(folder, index, *texts):
    [target] = Workspace(folder.project).all_targets()
    return answering.save(folder.project, target, folder.rows()[index], Answer(texts or None))


@every_format
def test_approving_clears_the_marks_and_nothing_else(tmp_path, suffix):
    folder = app(tmp_path, suffix, [*PAIRS, ("why", "A doubt")])
    assert states(folder) == ["draft"] * 4
    assert status.approve(folder.project, [], []).approved == 4
    assert states(folder) == ["approved"] * 4
    assert not any(word in folder.text for word in (*MARKS, "dragoman"))
    assert not folder.sync(redo=True).review
    assert not folder.asked


@every_format
def test_editing_approves_unless_the_mark_is_still_set(tmp_path, suffix):
    folder = app(tmp_path, suffix)
    folder.correct("SAVE IT ALL", "Alles sichern")
    is_marked = any(mark in folder.text for mark in MARKS)
    assert states(folder) == ["draft", "draft" if is_marked else "approved", "draft"]
    folder.sync(redo=True)
    assert folder.asked == ["Open the file", "Leave now"]
    assert "Alles sichern" in folder.text


@every_format
def test_a_person_s_text_comes_back_with_its_source(tmp_path, suffix):
    folder = app(tmp_path, suffix)
    save(folder, 1, "Alles sichern")
    for text, state in (
        ("Save it all again", "stale"),
        ("Save it all once more", "stale"),
        (None, None),
    ):
        write(
            folder.source,
            SOURCES[suffix]([PAIRS[0], *([("save", text)] if text else []), PAIRS[2]]),
        )
        folder.sync()
        assert not text or states(folder)[1] == state
        assert not text or ("Save it all", "Alles sichern") in [pair[:2] for pair in folder.pairs]
    write(folder.source, SOURCES[suffix](PAIRS))
    folder.sync()
    assert (folder.asked, states(folder)[1]) == ([], "approved")
    assert folder.rows()[1].fields[0].text == "Alles sichern"
    folder.target.unlink()
    folder.sync()
    assert "Save it all" in folder.asked


@every_format
def test_punctuation_and_case_keep_a_person_s_wording(tmp_path, suffix):
    folder = app(tmp_path, suffix)
    save(folder, 1, "Alles sichern")
    folder.edit("Save it all", "Save It All!")
    folder.edit("Leave now", "Leave now!")
    folder.sync()
    assert (folder.asked, states(folder)[1]) == (["Leave now!"], "stale")
    assert folder.rows()[1].fields[0].text == "Alles sichern"
    folder.edit("Save It All!", "Save it all")
    folder.sync()
    assert states(folder)[1] == "approved"


@pytest.mark.parametrize(
    ("old", "new"), [("Hi {name}", "Hi {Name}"), ("Hi {name}", "Hi {{name}}"), ("1.5 km", "15 km")]
)
def test_a_placeholder_or_a_number_is_no_punctuation(tmp_path, old, new):
    folder = app(tmp_path, pairs=[("a", old)])
    save(folder, 0, f"So {old}")
    folder.edit(old, new)
    folder.sync()
    assert folder.asked == [new]


@every_format
def test_a_saved_answer_changes_one_text_and_can_be_undone(tmp_path, suffix):
    folder = app(tmp_path, suffix)
    before, text = folder.snapshot(), 'Sag "ja" & geh, 5% zurück'
    saved = save(folder, 1, text)
    assert [row.fields[0].text for row in folder.rows()] == ["OPEN THE FILE", text, "LEAVE NOW"]
    assert states(folder) == ["draft", "approved", "draft"]
    assert not folder.attempt(check=True).due
    answering.undo(folder.project, saved)
    assert folder.snapshot() == before


@every_format
def test_a_missing_text_can_be_written_before_any_sync(tmp_path, suffix):
    folder = Folder(tmp_path, f"en.{suffix}", SOURCES[suffix](PAIRS))
    assert states(folder) == ["missing"] * 3
    save(folder, 1, "Alles sichern")
    assert states(folder) == ["missing", "approved", "missing"]
    folder.sync()
    assert folder.asked == ["Open the file", "Leave now"]
    assert states(folder) == ["draft", "approved", "draft"]


def test_an_answer_to_what_has_changed_on_disk_is_refused(tmp_path):
    folder = app(tmp_path)
    [target], rows = Workspace(folder.project).all_targets(), folder.rows()
    folder.correct("SAVE IT ALL", "Im Editor")
    with pytest.raises(answering.Conflict):
        answering.save(folder.project, target, rows[1], Answer(["Im Browser"]))
    saved = answering.save(folder.project, target, rows[0], Answer(["Datei auf"]))
    folder.correct("LEAVE NOW", "Geh")
    with pytest.raises(answering.Conflict):
        answering.undo(folder.project, saved)
    assert list(json.loads(folder.text).values()) == ["Datei auf", "Im Editor", "Geh"]


def test_markup_mnemonics_and_plurals_are_typed_as_the_file_has_them(tmp_path):
    source = (
        '<resources><string name="a">Hi <b>you</b></string><plurals name="p">'
        '<item quantity="one">%d cat</item><item quantity="other">%d cats</item>'
        "</plurals></resources>"
    )
    folder = Folder(tmp_path, "en.xml", source)
    folder.sync()
    assert [field.source for field in folder.rows()[0].fields] == ["Hi <b>you</b>"]
    save(folder, 0, "<b>Du</b>, geht's < 5?")
    save(folder, 1, "Eine Katze", "%d Katzen")
    assert r"<b>Du</b>, geht\'s &lt; 5?" in folder.text
    assert '"one">Eine Katze</item><item quantity="other">%d Katzen<' in folder.text
    menu = app(tmp_path, "properties", [("a", "&Save")])
    save(menu, 0, "Spei&chern")
    assert menu.text == "a=Spei&chern\n"


@pytest.mark.parametrize("suffix", ["json", "md"])
def test_a_draft_is_made_again_when_its_term_changes(tmp_path, suffix):
    folder = app(tmp_path, suffix, [*PAIRS, ("own", "My file")])
    save(folder, 3, "Meine Datei")
    for term, asked in (("Datei", ["Open the file"]), ("Datei", []), ("Akte", ["Open the file"])):
        folder.project = replace(folder.project, glossary={"": {"file": term, "port": "Hafen"}})
        assert not folder.attempt(check=True).due
        folder.sync()
        assert folder.asked == asked


def test_a_dismissed_finding_stays_so_until_either_text_changes(tmp_path):
    def findings():
        return status.status(folder.project).files[0].findings

    folder = Folder(tmp_path, "en.json", '{"a": "It has 3 doors."}')
    write(folder.target, '{"a": "Es hat 4 Türen."}')
    assert findings() == 1
    status.approve(folder.project, [], [])
    folder.sync()
    assert findings() == 0
    folder.correct("4", "5")
    assert findings() == 1


def test_what_is_due_is_not_approved_unread(tmp_path):
    folder = app(tmp_path)
    folder.edit("Save it all", "Delete it all")
    assert "1 not approved" in status.approve(folder.project, [], []).warnings[0]
    folder.sync()
    assert states(folder) == ["approved", "draft", "approved"]


@pytest.mark.parametrize("suffix", ["json", "md"])
def test_source_text_that_merge_filled_in_is_missing(tmp_path, suffix):
    folder = Folder(tmp_path, f"en.{suffix}", SOURCES[suffix](PAIRS))
    dragoman.extract(folder.source, xliff := tmp_path / "a.xlf", target="de", drafts=False)
    done = "now</source><target>Geh jetzt</target>"
    xliff.write_text(xliff.read_text().replace("now</source>", done))
    dragoman.merge(folder.source, xliff, folder.target)
    assert states(folder) == ["missing", "missing", "approved"]
    folder.sync()
    assert folder.asked == ["Open the file", "Save it all"]


def test_the_commands(tmp_path, monkeypatch):
    folder = app(tmp_path)
    monkeypatch.chdir(tmp_path)
    project = ["en.json", "--out", "{lang}.json", "--to", "de"]
    result = cli("status", *project, "--strict", "--report", "r.jsonl")
    assert (result.returncode, result.stdout.split()[-7:-2]) == (1, "de 0 3 0 0".split())
    assert {json.loads(row)["line"] for row in (tmp_path / "r.jsonl").read_text().splitlines()} == {
        2,
        3,
        4,
    }
    assert_fails(cli("approve", *project, "--keys", "nothing"), 2, "no key matches")
    assert cli("approve", *project, "--keys", "s*").returncode == 0
    assert states(folder) == ["draft", "approved", "draft"]
    write(
        tmp_path / "dragoman.toml",
        'languages = ["de"]\n[[files]]\nsource = "en.json"\nout = "{lang}.json"\n',
    )
    with pytest.raises(InputError, match="none of this project's files"):
        dragoman.approve("fr.json")
    assert dragoman.approve("de.json").approved == 2
    result = cli("status", "--strict", "--json")
    assert (result.returncode, json.loads(result.stdout)["files"][0]["approved"]) == (0, 3)
