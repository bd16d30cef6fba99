import json

import pytest
from support.catalogues import FORMATS
from support.projects import Folder, write

from dragoman.projects.guidance import guidance

FIRST = [("open", "Open the file"), ("save", "Save all changes"), ("quit", "Leave now")]


def app(root, suffix="json", pairs=FIRST, **how):
    folder = Folder(root, f"en.{suffix}", FORMATS[suffix](pairs), **how)
    folder.sync()
    return folder


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_catalogue_s_life(tmp_path, suffix):
    folder, spelt = app(tmp_path, suffix), FORMATS[suffix]
    assert folder.asked == [text for _, text in FIRST]
    folder.correct("OPEN THE FILE", "Datei auf")
    folder.correct("SAVE ALL CHANGES", "Alles sichern")
    assert not folder.attempt(check=True).due
    assert not folder.sync().due

    second = [("help", "Get help"), ("save", "Save all your changes"), ("load", "Open the file")]
    write(folder.source, spelt(second))
    before = folder.snapshot()
    assert folder.attempt(check=True).due
    assert (folder.asked, folder.snapshot()) == ([], before)
    outcome = folder.sync()
    assert folder.asked == ["Get help", "Save all your changes"]
    places = [folder.text.index(t) for t in ("GET HELP", "SAVE ALL YOUR CHANGES", "Datei auf")]
    assert places == sorted(places)
    assert "LEAVE" not in folder.text
    [file], [review] = outcome.files, outcome.review
    assert (file.new, file.changed, file.moved, file.removed) == (1, 1, 1, 1)
    assert review.text == "SAVE ALL YOUR CHANGES"
    assert "Alles sichern" in review.reason
    assert ("Save all changes", "Alles sichern") in [pair[:2] for pair in folder.pairs]
    assert "Alles sichern" in folder.lock.read_text()

    translated = folder.text
    folder.lock.unlink()
    assert not folder.sync().due
    assert folder.text == translated


def test_adopts_what_is_there_and_fills_the_gaps(tmp_path):
    folder = Folder(tmp_path, "en.json", FORMATS["json"](FIRST))
    write(folder.target, '{"quit": "Tsch\\u00fcss", "save": "", "old": "Alt"}')
    folder.sync()
    assert folder.asked == ["Open the file", "Save all changes"]
    assert folder.text == (
        '{"quit": "Tsch\\u00fcss", "open": "OPEN THE FILE", "save": "SAVE ALL CHANGES", '
        '"old": "Alt"}'
    )


def test_a_copy_of_the_source_is_no_translation(tmp_path):
    folder = Folder(tmp_path, "en.yml", FORMATS["yml"](FIRST))
    write(folder.target, folder.source.read_bytes())
    folder.sync()
    assert folder.text.startswith("de:\n  open: OPEN THE FILE")


def test_a_translation_that_changed_with_its_source_is_kept_and_listed(tmp_path):
    folder = app(tmp_path)
    folder.edit("Leave now", "Stay here")
    folder.correct("LEAVE NOW", "Bleib hier")
    assert folder.attempt(check=True).due
    [review] = folder.sync().review
    assert (review.key, review.text, review.place) == ("quit", "Bleib hier", "line 4")


def test_a_review_lasts_until_a_person_acts(tmp_path):
    folder = app(tmp_path, pairs=[("a", "A doubt"), ("b", "More doubt"), ("c", "Fine words")])
    folder.edit('"c"', '"d": "New words",\n"c"')
    assert [each.key for each in folder.sync().review] == ["a", "b"]
    assert [pair.source for pair in folder.pairs] == ["Fine words"]
    folder.correct("A DOUBT", "Zweifel")
    assert [each.key for each in folder.sync().review] == ["b"]
    assert not folder.sync(accept=True).review


def test_people_s_translations_guide_before_the_machine_s(tmp_path):
    folder = app(tmp_path, pairs=[("a", "It works. Try it now."), ("b", "Old words")])
    folder.correct("IT WORKS. TRY IT NOW.", "Es geht. Versuch es mal.")
    folder.edit("Old words", "Older words")
    folder.sync()
    machine, people = guidance(folder.pairs, set(), "en", "de")
    assert [unit.target for unit in machine] == ["OLD WORDS"]
    assert ("Try it now.", "Versuch es mal.") in [unit[:2] for unit in people]
    assert not guidance(folder.pairs, {"Old words"}, "en", "de").machine


def test_items_of_an_array_and_plurals_keep_theirs_when_they_move(tmp_path):
    source = {"days": ["Monday", "Friday"], "n_one": "{{count}} cat", "n_other": "{{count}} cats"}
    folder = Folder(tmp_path, "en.json", json.dumps(source))
    folder.sync()
    folder.correct("FRIDAY", "Freitag")
    folder.correct("CATS", "Katzen")
    folder.edit('"Monday"', '"Sunday", "Monday"')
    folder.edit("n_one", "pet_one")
    folder.edit("n_other", "pet_other")
    folder.sync()
    assert folder.asked == ["Sunday"]
    assert json.loads(folder.text) == {
        "days": ["SUNDAY", "MONDAY", "Freitag"],
        "pet_one": "{{count}} CAT",
        "pet_other": "{{count}} Katzen",
    }


def test_settings_follow_the_source_unless_the_translation_has_its_own(tmp_path):
    text = "en:\n  hi: Hello you\n  url: https://a.example\n  digits: 2\n"
    text += "  date:\n    order:\n    - :year\n"
    folder = Folder(tmp_path, "en.yml", text)
    folder.sync()
    folder.correct(":year", ":day")
    folder.correct("digits: 2", "digits: 3")
    folder.edit("a.example", "b.example")
    folder.sync()
    assert folder.text == (
        "de:\n  hi: HELLO YOU\n  url: https://b.example\n  digits: 3\n"
        "  date:\n    order:\n    - :day\n"
    )


def test_android_s_untranslatable_resources_are_not_copied(tmp_path):
    fixed = (
        '  <string name="id" translatable="false">x.y</string>\n  <bool name="big">true</bool>\n'
    )
    folder = Folder(tmp_path, "en.xml", FORMATS["xml"](FIRST).replace("\n", "\n" + fixed, 1))
    write(folder.target, '<resources><bool name="big">false</bool></resources>')
    folder.sync()
    assert "x.y" not in folder.text
    assert '<bool name="big">false</bool>' in folder.text


@pytest.mark.parametrize(
    ("suffix", "header"),
    [
        ("xml", '<?xml version="1.0" encoding="utf-16"?>\n<!-- By Jürgen -->\n'),
        ("strings", "/* By\n Jürgen */\n\n"),
        ("properties", "# By Jürgen\n\n"),
        ("yml", "# By Jürgen\n"),
        ("ftl", "# By Jürgen\n\n"),
    ],
)
def test_the_header_the_encoding_and_the_line_ends_survive(tmp_path, suffix, header):
    folder = app(tmp_path, suffix)
    theirs = (header + folder.text).replace("\n", "\r\n")
    write(folder.target, theirs.encode("utf-16"))
    folder.edit("Leave now", "Leave later")
    folder.sync()
    assert folder.target.read_bytes() == theirs.replace("NOW", "LATER").encode("utf-16")


PO = """msgid ""
msgstr "Language: de\\nContent-Type: text/plain; charset=UTF-8\\n"

#, fuzzy
#| msgid "Open a file"
msgid "Open a folder"
msgstr "Datei öffnen"

#, fuzzy
msgid "Close it"
msgstr "Vielleicht zu"
"""


@pytest.mark.parametrize("out", ["de.po", "out/{lang}.po"])
def test_a_first_sync_leaves_fuzzy_entries_and_lists_those_for_another_source(tmp_path, out):
    folder = Folder(tmp_path, "de.po", PO, out)
    [review] = folder.sync().review
    assert (folder.asked, folder.text) == ([], PO)
    assert (review.key, review.state) == ("Open a folder", "stale")


def test_an_entry_that_msgmerge_made_fuzzy_is_due_and_its_translation_is_kept(tmp_path):
    folder = Folder(tmp_path, "de.po", 'msgid "Open a file"\nmsgstr "Datei öffnen"\n', "de.po")
    folder.sync()
    write(folder.source, PO)
    [review] = folder.sync().review
    assert folder.asked == ["Open a folder"]
    assert ("Open a file", "Datei öffnen") in [pair[:2] for pair in folder.pairs]
    assert "Vielleicht zu" in folder.text
    assert "#|" not in folder.text
    assert "Datei öffnen" in review.reason
    write(folder.source, 'msgid "Open a file"\nmsgstr ""\n')
    folder.sync()
    assert folder.text.endswith('msgid "Open a file"\nmsgstr "Datei öffnen"\n')
    assert "fuzzy" not in folder.text


def test_msgmerge_s_guess_is_due_without_its_previous_source(tmp_path):
    folder = Folder(tmp_path, "de.po", 'msgid "Open a file"\nmsgstr "Datei auf"\n', "de.po")
    folder.sync()
    folder.edit('msgid "Open a file"', '#, fuzzy\nmsgid "Open a folder"')
    folder.sync()
    assert folder.asked == ["Open a folder"]


@pytest.mark.parametrize("suffix", ["xcstrings", "csv"])
def test_a_file_of_all_languages_is_updated_in_place(tmp_path, suffix):
    folder = app(tmp_path, suffix, out=f"en.{suffix}", languages=("de", "fr"))
    assert folder.text.count("LEAVE NOW") == 2
    folder.correct("OPEN THE FILE", "Datei auf")
    folder.edit("Leave now", "Leave later")
    assert len(folder.sync().review) == 2
    assert folder.asked == ["Leave later"] * 2
    assert (folder.text.count("LEAVE LATER"), folder.text.count("Datei auf")) == (2, 1)


def test_a_skipped_key_is_due_once_it_is_chosen(tmp_path):
    assert app(tmp_path, skip_keys=("quit",)).asked == ["Open the file", "Save all changes"]
    assert app(tmp_path).asked == ["Leave now"]


def test_a_translation_that_does_not_parse_is_left(tmp_path):
    folder = app(tmp_path, languages=("de", "fr"))
    folder.correct('"save"', "<<<<<<< HEAD")
    folder.edit("Leave now", "Leave later")
    folder.refused("line 3", "untouched")
    assert "LATER" in (tmp_path / "fr.json").read_text()
    folder.correct("<<<<<<< HEAD", '"save"')
    folder.sync()
    assert folder.asked == ["Leave later"]
