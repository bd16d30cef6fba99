import pytest

from dragoman.text.mnemonics import is_for_gtk, without_mnemonic


@pytest.mark.parametrize(
    ("label", "shown", "translation", "written"),
    [
        ("E&xit", "Exit", "Beenden", "&Beenden"),
        ("&Print page", "Print page", "Seite drucken", "&Seite drucken"),
        ("&Load %(list)s", "Load %(list)s", "%(list)s laden", "%(list)s &laden"),
        ("Save _As", "Save As", "Sichern als", "Sichern _als"),
        ("ファイル(&F)...", "ファイル...", "Open file...", "Open &file..."),
        ("&Edit…", "Edit…", "編集…", "編集(&E)…"),
        ("&Count", "Count", "%d", "%d"),
    ],
)
def test_a_mnemonic_moves_to_a_letter_of_the_translation(label, shown, translation, written):
    text, mnemonic = without_mnemonic(label)
    assert (text, mnemonic.placed(translation)) == (shown, written)


@pytest.mark.parametrize(
    "text", ["R&D", "a &amp; b", "x?a=1&b=2", "user_name", "_Very_ good", "_id"]
)
def test_other_signs_stay(text):
    assert without_mnemonic(text) == (text, None)


@pytest.mark.parametrize(
    ("label", "shown"),
    [("Data is _already there", "Data is already there"), ("E_xit", "Exit"), ("_ok:", "ok:")],
)
def test_a_file_for_gtk_may_mark_any_letter(label, shown):
    assert without_mnemonic(label) == (label, None)
    assert without_mnemonic(label, for_gtk=True)[0] == shown


@pytest.mark.parametrize("text", ["Set user_name", "Call _exit()", "See _config.yml", "A _b_ c"])
def test_names_stay_in_a_file_for_gtk(text):
    assert without_mnemonic(text, for_gtk=True) == (text, None)


def test_a_file_is_for_gtk_if_several_labels_show_it():
    assert is_for_gtk('msgid "_File"\nmsgid "Save _As"\nmsgid "_Quit"')
    assert not is_for_gtk('msgid "_File"\nmsgid "Use _blank or _self"\nmsgid "_Exit()"')
