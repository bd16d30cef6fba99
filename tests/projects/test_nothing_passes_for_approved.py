"""Changes to the files that look like a person's approval, and are none."""

import json

import pytest
from support.catalogues import FORMATS
from support.projects import Folder, edit, write

from dragoman.projects import answering, status
from dragoman.projects.rows import Answer
from dragoman.projects.workspace import Workspace

PAIRS = [("open", "Open the file"), ("save", "Save it all"), ("quit", "Leave now")]
SOURCES = FORMATS | {
    "md": lambda pairs: "\n".join(f"{text}\n" for _, text in pairs),
    "html": lambda pairs: "".join(f"<p>{text}</p>\n" for _, text in pairs),
}
# In PO a changed source is another entry, so an old file has nothing under the new key.
KEYED = [suffix for suffix in SOURCES if suffix != "pot"]


def app(root, suffix):
    folder = Folder(root, f"en.{suffix}", SOURCES[suffix](PAIRS))
    folder.sync()
    return folder


def save(folder, index, text):
    [target] = Workspace(folder.project).all_targets()
    answering.save(folder.project, target, folder.rows()[index], Answer([text]))


def states(folder):
    return [row.state for row in folder.rows()]


@pytest.mark.parametrize("suffix", KEYED)
def test_a_person_s_old_translation_is_stale_when_it_comes_back(tmp_path, suffix):
    folder = app(tmp_path, suffix)
    save(folder, 1, "Alles sichern")
    old = folder.text
    for before, text in (("Save it all", "Save nothing"), ("Save nothing", "Save a part")):
        folder.edit(before, text)
        folder.sync()
    for _ in range(2):
        write(folder.target, old)
        assert states(folder)[1] == "stale"
        [review] = folder.sync().review
        assert (review.text, review.state, folder.asked) == ("Alles sichern", "stale", [])
        assert "come back" in review.reason
    status.approve(folder.project, [], [])
    assert not folder.sync().review
    assert states(folder)[1] == "approved"


@pytest.mark.parametrize("suffix", KEYED)
def test_an_old_draft_is_a_draft_when_it_comes_back(tmp_path, suffix):
    folder = app(tmp_path, suffix)
    old = folder.text
    folder.edit("Save it all", "Save nothing")
    folder.sync()
    write(folder.target, old)
    [review] = folder.sync().review
    assert (review.state, "come back" in review.reason) == ("draft", True)
    folder.sync(redo=True)
    assert "SAVE NOTHING" in folder.text


@pytest.mark.parametrize("suffix", ["json", "md"])
def test_an_old_text_does_not_inherit_a_later_approval(tmp_path, suffix):
    folder = app(tmp_path, suffix)
    draft = folder.text
    folder.correct("SAVE IT ALL", "Alles sichern")
    folder.sync()
    old = folder.text
    folder.edit("Save it all", "Save nothing")
    folder.sync()
    folder.correct("SAVE NOTHING", "Nichts sichern")
    folder.sync()
    for text, state in ((draft, "draft"), (old, "stale")):
        write(folder.target, text)
        assert states(folder)[1] == state
    folder.sync()
    folder.correct("Alles sichern", "Gar nichts sichern")
    assert states(folder)[1] == "approved"
    write(folder.target, old)
    folder.edit("Save nothing", "Save it all")
    folder.sync()
    assert (states(folder)[1], folder.text) == ("approved", old)


def test_a_person_s_oldest_translation_is_known_too(tmp_path):
    folder = app(tmp_path, "json")
    for number in range(7):
        save(folder, 1, f"Fassung {number}")
        folder.edit("Save it", "Save it too")
        folder.sync()
    write(folder.target, SOURCES["json"]([("save", "Fassung 0")]))
    assert states(folder)[1] == "stale"


def test_an_old_file_is_known_after_its_texts_have_moved_to_other_keys(tmp_path):
    folder = Folder(tmp_path, "en.json", '{"a": "Back it up", "b": "Delete it"}')
    write(folder.target, '{"a": "Sichern", "b": "Löschen"}')
    folder.sync()
    write(folder.source, '{"a": "Unlock it", "b": "Back it up", "c": "Delete it"}')
    folder.sync()
    write(folder.target, json.dumps({"a": "Sichern", "b": "Löschen"}, indent=1))
    assert states(folder) == ["stale", "stale", "missing"]


@pytest.mark.parametrize("new", ["Save it all again.\n\nWait.", "Nothing is kept.\n\nWait."])
def test_an_old_page_lacks_the_paragraphs_that_were_added_since(tmp_path, new):
    folder = Folder(tmp_path, "en.md", "# Title\n\nSave it all.\n\nThe end.\n")
    write(folder.target, old := "# Titel\n\nAlles sichern.\n\nEnde.\n")
    folder.sync()
    folder.edit("Save it all.", new)
    folder.sync()
    write(folder.target, old)
    assert states(folder) == ["approved", "stale", "missing", "approved"]


def test_an_old_copy_of_a_picture_is_replaced_again(tmp_path):
    folder = Folder(tmp_path, "en", out="{lang}")
    write(tmp_path / "en/page.md", "Look.\n")
    for data in (b"\x89PNG one", b"\x89PNG two"):
        write(tmp_path / "en/logo.png", data)
        folder.sync()
    write(tmp_path / "de/logo.png", b"\x89PNG one")
    folder.sync()
    assert (tmp_path / "de/logo.png").read_bytes() == b"\x89PNG two"


def test_a_plural_is_a_draft_until_each_form_is_edited_or_it_is_approved(tmp_path):
    folder = Folder(tmp_path, "en.json", '{"n_one": "{{count}} cat", "n_other": "{{count}} cats"}')
    folder.sync()
    folder.correct('CAT"', 'Katze"')
    [review] = folder.sync(redo=True).review
    assert (review.state, "plural" in review.reason, folder.asked) == ("draft", True, [])
    folder.correct("CATS", "Katzen")
    assert states(folder) == ["approved"]
    folder.correct("Katzen", "CATS")
    status.approve(folder.project, [], [])
    assert states(folder) == ["approved"]


REWORDED = {
    "po": (
        'msgid ""\nmsgstr "Language: en\\n"\n\nmsgid "Close"\nmsgstr "Close it"\n\n'
        '{mark}msgid "{source}"\nmsgstr "Enable the backup"\n',
        ["#, fuzzy\n"],
    ),
    "ts": (
        '<TS language="en"><context><name>A</name>\n<message><source>Close</source><translation>'
        "Close it</translation></message>\n<message><source>{source}</source>"
        "<translation{mark}>Enable the backup</translation></message>\n</context></TS>\n",
        [' type="unfinished"'],
    ),
    "xlf": (
        '<xliff version="1.2"><file source-language="en" target-language="en"><body>\n'
        '<trans-unit id="a"><source>Close</source><target>Close it</target></trans-unit>\n'
        '<trans-unit id="b"><source>{source}</source><target{mark}>Enable the backup</target>'
        "</trans-unit>\n</body></file></xliff>\n",
        [' state="needs-review-translation"', ' state="new"'],
    ),
}


@pytest.mark.parametrize(
    ("suffix", "mark"), [(suffix, mark) for suffix in REWORDED for mark in REWORDED[suffix][1]]
)
def test_a_source_file_s_unreviewed_translation_is_not_the_source(tmp_path, suffix, mark):
    text = REWORDED[suffix][0]
    folder = Folder(tmp_path, f"en.{suffix}", text.format(source="Enable the backup", mark=""))
    folder.sync()
    assert folder.asked == ["Close it", "Enable the backup"]
    status.approve(folder.project, [], [])
    write(folder.source, text.format(source="Disable the backup", mark=mark))
    folder.sync()
    assert (folder.asked, states(folder)) == (["Disable the backup"], ["approved", "stale"])


def moved(root, name, out):
    folder = Folder(root, name, out=out)
    before = folder.lock.read_bytes()
    found = states(folder)
    assert folder.lock.read_bytes() == before
    assert not folder.sync().warnings
    assert (states(folder), folder.asked) == (found, [])
    return folder


@pytest.mark.parametrize("suffix", ["json", "pot", "md"])
@pytest.mark.parametrize("source", ["loc/en", "en"])
def test_records_follow_a_translation_that_has_moved(tmp_path, suffix, source):
    folder = app(tmp_path, suffix)
    save(folder, 1, "Alles sichern")
    (tmp_path / "loc").mkdir()
    folder.source.rename(tmp_path / f"{source}.{suffix}")
    folder.target.rename(tmp_path / "loc" / folder.target.name)
    folder = moved(tmp_path, f"{source}.{suffix}", f"loc/{{lang}}{folder.target.suffix}")
    assert states(folder) == ["draft", "approved", "draft"]
    assert '["de.' not in folder.lock.read_text()


def test_records_follow_renumbered_pages_and_a_whole_folder(tmp_path):
    folder = Folder(tmp_path, "docs/en", out="docs/{lang}")
    write(tmp_path / "docs/en/1.md", "One house.\n\nOne garden.\n")
    write(tmp_path / "docs/en/2.md", "Two cars.\n\nTwo dogs.\n")
    folder.sync()
    edit(tmp_path / "docs/de/1.md", "ONE HOUSE", "Ein Haus")
    for language in ("en", "de"):
        for old, new in ("23", "12"):
            (tmp_path / f"docs/{language}/{old}.md").rename(tmp_path / f"docs/{language}/{new}.md")
    expected = ["approved", "draft", "draft", "draft"]
    assert states(moved(tmp_path, "docs/en", "docs/{lang}")) == expected
    (tmp_path / "docs").rename(tmp_path / "site")
    assert states(moved(tmp_path, "site/en", "site/{lang}")) == expected
    assert "docs/" not in folder.lock.read_text()


def test_another_translation_does_not_get_the_records_of_one_that_is_gone(tmp_path):
    folder = app(tmp_path, "json")
    folder.source.unlink()
    folder.target.unlink()
    write(tmp_path / "b/en.json", '{"open": "Open it", "save": "Keep it"}')
    write(tmp_path / "b/de.json", '{"open": "Auf", "save": "Behalten"}')
    assert states(moved(tmp_path, "b/en.json", "b/{lang}.json")) == ["approved"] * 2


HOUSE = "Das Haus am Ende der Straße ist sehr alt."
BACKUP = "Sichere alle Dateien, bevor du anfängst."
CAR = "Der Wagen vor der Tür ist knallrot."


def street(root):
    source = "# Guide\n\nThe house is old.\n\nBack up your files.\n\nThe car is red.\n\nThe end.\n"
    folder = Folder(root, "en.md", source)
    write(folder.target, f"# Hilfe\n\n{HOUSE}\n\n{BACKUP}\n\n{CAR}\n\nEnde.\n")
    folder.sync()
    return folder


@pytest.mark.parametrize("words", [["knallrot"], ["sehr alt"], ["knallrot", "sehr alt"]])
def test_a_paragraph_deleted_beside_an_edit_is_missing(tmp_path, words):
    folder = street(tmp_path)
    for each in words:
        folder.correct(each, "ganz neu")
    expected = folder.text.replace(BACKUP, "BACK UP YOUR FILES.")
    folder.correct(f"{BACKUP}\n\n", "")
    assert states(folder) == ["approved", "approved", "missing", "approved", "approved"]
    folder.sync()
    assert folder.text == expected


@pytest.mark.parametrize(
    ("own", "state"),
    [
        (f"{BACKUP} {CAR}", "approved"),
        ("Sichere alle Dateien; der Wagen ist knallrot.", "approved"),
        ("Mach zuerst eine Kopie von allem, und wisse: Unser Auto glänzt rötlich.", "approved"),
        ("Unser Auto glänzt rötlich.", "stale"),
        (f"{CAR} Man sieht ihn schon von weitem kommen.", "stale"),
    ],
)
def test_a_join_stays_one_and_is_listed_if_a_part_may_be_lacking(tmp_path, own, state):
    folder = street(tmp_path)
    folder.correct(f"{BACKUP}\n\n{CAR}", own)
    folder.sync()
    assert (folder.asked, states(folder)) == ([], ["approved", "approved", state, "approved"])
