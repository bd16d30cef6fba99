"""`extract --unapproved`, and `merge` into a project."""

import json
import re

import pytest
from support import assert_fails, cli
from support.catalogues import FORMATS
from support.projects import Folder, edit, write

import dragoman

PAIRS = [("open", "Open the file"), ("save", "Save %s files"), ("quit", "Leave now")]
SOURCES = FORMATS | {"md": lambda pairs: "\n".join(f"{text}\n" for _, text in pairs)}


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def made(suffix="json", source=None):
        folder = Folder(tmp_path, f"en.{suffix}", source or SOURCES[suffix](PAIRS))
        out = folder.target.name.replace("de", "{lang}", 1)
        settings = f'languages = ["de"]\n[[files]]\nsource = "en.{suffix}"\nout = "{out}"\n'
        write(tmp_path / "dragoman.toml", settings)
        folder.sync()
        folder.xliff = tmp_path / "work.xlf"
        return folder

    return made


def deliver(xliff, old, new, state="translated"):
    pattern = f"<target[^>]*>{re.escape(old)}"
    text, count = re.subn(pattern, f'<target state="{state}">{new}', xliff.read_text())
    assert count == 1
    xliff.write_text(text)


def seen(folder):
    return [(row.state, row.fields[0].text) for row in folder.rows()]


@pytest.mark.parametrize("suffix", SOURCES)
def test_only_what_needs_a_person_goes_out_and_comes_back(app, suffix):
    folder = app(suffix)
    dragoman.approve(keys="open,Open*,*|Open*,*/open")
    write(folder.source, SOURCES[suffix]([*PAIRS, ("new", "Get help")]))
    assert dragoman.extract(xliff=folder.xliff, unapproved=True).segments == 3
    assert "Open the file" not in folder.xliff.read_text()
    deliver(folder.xliff, "SAVE ", "Sichere ")
    deliver(folder.xliff, "LEAVE NOW", "LEAVE NOW")
    edit(folder.xliff, "Get help</source>", "Get help</source><target>Hilfe</target>")
    report = dragoman.merge(folder.xliff)
    assert (report.segments, report.warnings, report.failures) == (3, [], [])
    texts = ["OPEN THE FILE", "Sichere %s FILES", "LEAVE NOW", "Hilfe"]
    assert seen(folder) == [("approved", text) for text in texts]
    assert not folder.sync().due


@pytest.mark.parametrize("suffix", ["json", "pot", "md"])
def test_a_delivery_is_taken_unit_by_unit_when_the_source_has_moved_on(app, suffix):
    folder = app(suffix)
    dragoman.extract(xliff=folder.xliff, unapproved=True)
    deliver(folder.xliff, "OPEN THE FILE", "Datei auf")
    deliver(folder.xliff, "LEAVE NOW", "Geh jetzt")
    write(folder.source, SOURCES[suffix]([("new", "Get help"), *PAIRS[:2], ("quit", "Stay here")]))
    folder.sync()
    [warning] = dragoman.merge(folder.xliff).warnings
    assert "its source has changed" in warning
    assert seen(folder)[1] == ("approved", "Datei auf")
    assert "Geh jetzt" not in folder.text
    write(folder.source, SOURCES[suffix](PAIRS))
    folder.sync()
    assert seen(folder)[2] == ("approved", "Geh jetzt")


def test_a_later_edit_in_the_file_stays_but_a_corrected_delivery_is_taken(app):
    folder = app()
    dragoman.extract(xliff=folder.xliff, unapproved=True)
    deliver(folder.xliff, "OPEN THE FILE", "Datei auf")
    deliver(folder.xliff, "LEAVE NOW", "Geh jetzt")
    folder.correct("LEAVE NOW", "Hausintern")
    assert "meanwhile" in dragoman.merge(folder.xliff).warnings[0]
    deliver(folder.xliff, "Datei auf", "Datei öffnen")
    dragoman.merge(folder.xliff)
    assert json.loads(folder.text) == {
        "open": "Datei öffnen",
        "save": "SAVE %s FILES",
        "quit": "Hausintern",
    }
    assert all(text in folder.lock.read_text() for text in ("Geh jetzt", "Datei auf"))


def test_an_unconfirmed_edit_is_a_person_s_draft_and_a_broken_one_is_left_out(app):
    folder = app()
    dragoman.extract(xliff=folder.xliff, unapproved=True)
    deliver(folder.xliff, "LEAVE NOW", "Geh jetzt", "needs-review-translation")
    folder.xliff.write_text(re.sub("SAVE <x[^>]*/> FILES", "Sichern", folder.xliff.read_text()))
    assert "%s" in dragoman.merge(folder.xliff).warnings[0]
    folder.sync(redo=True)
    assert seen(folder)[1:] == [("draft", "SAVE %s FILES"), ("draft", "Geh jetzt")]


def test_a_paragraph_s_markup_travels_as_codes(app):
    folder = app("md", "Read [the guide](a.md) and run `make`.\n\nThe end.\n")
    write(folder.source, folder.source.read_text() + "\nNobody has this.\n")
    dragoman.extract(xliff=folder.xliff, unapproved=True)
    deliver(folder.xliff, "READ ", "Lies ")
    dragoman.merge(folder.xliff)
    assert folder.text.startswith("Lies [THE GUIDE](a.md) AND RUN `make`.")
    assert [state for state, _ in seen(folder)] == ["approved", "draft", "missing"]


OWN = {
    "md": (
        "Get it [here](a) or *there*.\n",
        'Hol es im [Spiegel](m "Tipp") oder [hier](a), *nur* mit `apt`.\n',
    ),
    "html": (
        '<p>Get it <a href="a">here</a> or <b>there</b>.</p>',
        '<p>Hol es <i><a href="de">hier</a></i> mit <code>apt</code>.</p>',
    ),
    "rst": ("Get it `here <a>`__.\n", "Hol es `hier <de>`__ mit ``apt``.\n"),
    "xml": (
        '<resources><string name="a">Get it <b>here</b>.</string></resources>',
        '<resources><string name="a">Hol es <a href="de">hier</a>.</string></resources>',
    ),
}


def handed_off(app, suffix, source, theirs):
    folder = app(suffix, source)
    write(folder.target, theirs)
    folder.sync()
    folder.edit("Get it", "Get It")
    folder.sync()
    assert (folder.text, folder.states()) == (theirs, {"stale"})
    dragoman.extract(xliff=folder.xliff, unapproved=True)
    return folder


@pytest.mark.parametrize("suffix", OWN)
def test_markup_that_only_the_translation_has_travels_too(app, suffix):
    folder = handed_off(app, suffix, *OWN[suffix])
    for old, new in (("Hol es", "Lade es"), ("Lade es", "Nimm es")):
        deliver(folder.xliff, old, new)
        assert dragoman.merge(folder.xliff).warnings == []
        assert (folder.text, folder.states()) == (
            OWN[suffix][1].replace("Hol es", new),
            {"approved"},
        )


def test_a_delivery_that_has_lost_the_translation_s_own_code_is_listed(app):
    folder = handed_off(app, "md", "Get it now.\n", "Hol es mit `apt`.\n")
    deliver(folder.xliff, "Hol es", "Lade es")
    folder.xliff.write_text(re.sub(" mit <x[^>]*/>", "", folder.xliff.read_text()))
    assert "lacks code 1" in dragoman.merge(folder.xliff).warnings[0]
    assert seen(folder) == [("draft", "Lade es.")]
    assert "`apt`" in folder.lock.read_text()


def test_the_tooltip_of_the_translation_s_own_link_can_be_edited(app):
    folder = handed_off(app, "md", 'Get it [here](a "The help").\n', 'Hol [es](de "Hilfe").\n')
    deliver(folder.xliff, "Hilfe", "Die Hilfe")
    dragoman.merge(folder.xliff)
    assert folder.text == 'Hol [es](de "Die Hilfe").\n'


def test_the_commands_tell_the_two_kinds_of_xliff_apart(app, tmp_path):
    folder = app()
    assert cli("extract", "--unapproved", "-o", "work.xlf").returncode == 0
    assert cli("merge", "work.xlf").returncode == 0
    assert_fails(cli("merge", "en.json", "work.xlf", "-o", "x.json"), 2, "made from a project")
    dragoman.extract("en.json", "one.xlf", target="de", drafts=False)
    assert_fails(cli("merge", "one.xlf"), 2, "made from one document")
    deliver(folder.xliff, "LEAVE NOW", "Geh jetzt")
    assert_fails(cli("extract", "--unapproved", "-o", "work.xlf"), 2, "translator's work")
    edit(tmp_path / "dragoman.toml", "{lang}.json", "out/{lang}.json")
    assert "has no 'de.json'" in dragoman.merge("work.xlf").failures[0]
