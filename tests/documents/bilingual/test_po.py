"""PO's keys, escapes and entries."""

import re
import shutil
import subprocess

import polib
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import shared
from support.documents import editor, phrases, read, saying, shout, sources, translated, with_kept

from dragoman.documents.core.catalogue import entries_of

TEMPLATE = r"""# SOME TITLE.
#, fuzzy
msgid ""
msgstr ""
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"

#. A button.
#. Keep it short.
#: new.c:10
#, max-length:12
msgctxt "menu"
msgid "Open"
msgstr ""

#: new.c:20
#, c-format
msgid "%d file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""

#: new.c:30
msgid "Open"
msgstr ""
"""
TEAM = r"""# The French team.
msgid ""
msgstr ""
"Language: fr\n"
"Content-Type: text/plain; charset=ISO-8859-1\n"
"Plural-Forms: nplurals=3; plural=n <= 1 ? 0 : n % 1000000 == 0 ? 1 : 2;\n"

# Not sure.
#: old.c:1
#, fuzzy, no-wrap
#| msgid "Opened"
msgid "Open"
msgstr "Ouv"
"ert é"

#: old.c:2
msgctxt "menu"
msgid "Open"
msgstr  "Ouvrir"
"""


def synced(template, translation, target):
    """Their file, with new translations for all that it lacks."""
    editing = editor("po", template, translation, target)
    sources = {entry.key: entry.source for entry in entries_of(read("po", template, target=target))}
    due = [key for key in sources if key not in editing.entries or not editing.entries[key].raw]
    for key, source in sources.items():
        if key in due:
            editing.translate(key)
        elif source != editing.entries[key].source:
            editing.set_raw(key, editing.entries[key].raw)
    for segment in (segment for key in due for segment in editing.segments(key)):
        segment.translation = shout(segment.source)
    return editing.write()


def test_segments_have_keys_notes_limits_and_categories():
    document = read("po", TEMPLATE, target="pl")
    assert [(s.key, s.note, s.limit, s.plural) for s in document.segments] == [
        ("menu", "A button.\nKeep it short.", 12, ""),
        *(("", "", None, category) for category in ("one", "few", "many")),
        ("", "", None, ""),
    ]
    assert [(e.key, e.source, len(e.segments)) for e in entries_of(document)] == [
        ("menu\x04Open", "Open", 1),
        ("%d file", "%d file\0%d files", 3),
        ("Open", "Open", 1),
    ]
    assert len(read("po", TEMPLATE, source=None, target=None).segments) == 4


@pytest.mark.parametrize(
    ("target", "categories"),
    [("de", "one other"), ("ja", "other"), ("lv", "one other zero"), ("he", "one other")],
)
def test_categories_follow_gettexts_order(target, categories):
    assert [
        s.plural for s in read("po", TEMPLATE, target=target).segments[1:-1]
    ] == categories.split()


@pytest.mark.parametrize(("target", "first"), [("de", "One"), ("fr", "{n}"), ("ru", "{n}")])
def test_a_singular_without_its_number_serves_only_for_one(target, first):
    text = 'msgid "One file in {dir}"\nmsgid_plural "{n} files in {dir}"\nmsgstr[0] ""\n'
    assert sources("po", text, target=target)[0].startswith(first)


def test_keys_match_the_context_or_the_msgid():
    assert sources("po", TEMPLATE, keys=("menu",)) == ["Open"]
    assert sources("po", TEMPLATE, keys=("Op*",)) == ["Open", "Open"]
    assert sources("po", TEMPLATE, keys=("Op*",), skip_keys=("menu",)) == ["Open"]
    assert translated("po", TEMPLATE, keys=("none",)) == TEMPLATE


@pytest.mark.parametrize(
    ("charset", "spelt"),
    [("UTF-8", r"caf\303\251"), ("UTF-8", r'caf\xc3" "\xa9'), ("ISO-8859-1", r"caf\351")],
)
def test_an_escape_by_number_is_a_byte(charset, spelt):
    header = f'msgid ""\nmsgstr "Content-Type: text/plain; charset={charset}\\n"\n'
    assert sources("po", f'{header}msgid "{spelt}"\nmsgstr ""') == ["café"]


def test_escapes_that_are_no_text_are_a_warning():
    document = read("po", 'msgid "caf\\351"\nmsgstr ""\n')
    assert not document.segments and entries_of(document)[0].key == r"caf\351"
    assert document.warnings[0].startswith("line 1: not translated, since its escapes")


def test_control_characters_are_written_as_escapes():
    result = translated("po", 'msgid "a"\nmsgstr ""\n', saying("a\0 b\x001 \x1b[1m\a"))
    assert result.endswith(r'msgstr "a\0 b\0001 \033[1m\a"' "\n")


def test_a_fuzzy_entry_has_the_source_that_it_was_made_for():
    entries = entries_of(read("po", TEAM.encode("latin-1"), target="fr"))
    assert [(entry.key, entry.previous) for entry in entries] == [
        ("Open", "Opened"),
        ("menu\x04Open", None),
    ]


def test_a_teams_file_gains_entries_with_its_own_forms_and_encoding():
    result = synced(TEMPLATE, TEAM.encode("latin-1"), "fr")
    assert result.decode("latin-1") == TEAM + (
        '\n#: new.c:20\n#, fuzzy, c-format\nmsgid "%d file"\nmsgid_plural "%d files"\n'
        'msgstr[0] "%d FILE"\nmsgstr[1] "%d FILES"\nmsgstr[2] "%d FILES"\n'
    )
    assert synced(TEMPLATE, result, "fr") == result


def test_a_message_that_gains_or_loses_its_plural_becomes_fuzzy():
    single = TEMPLATE[: TEMPLATE.index("#.")] + 'msgid "%d file"\nmsgstr ""\n'
    gained = synced(TEMPLATE, single.replace('file"\nmsgstr ""', 'file"\nmsgstr "x"'), "de")
    entry = polib.pofile(gained.decode())[1]
    assert entry.fuzzy and entry.msgstr_plural == {0: "x", 1: "x"}
    assert polib.pofile(synced(single, gained, "de").decode()).find("%d file").msgstr == "x"


entries = st.fixed_dictionaries(
    {"msgid": phrases},
    optional={
        "msgctxt": phrases,
        "comment": phrases,
        "tcomment": phrases,
        "previous_msgid": phrases,
        "flags": st.sampled_from([["fuzzy"], ["c-format"], ["c-format", "fuzzy"]]),
        "msgstr": phrases,
    },
)


@given(st.lists(entries, max_size=5), st.sampled_from(["\n", "\r\n"]))
def test_a_translation_survives_being_kept(fields, newline):
    catalogue = polib.POFile(wrapwidth=30)
    unique = {(each.get("msgctxt"), each["msgid"]): each for each in fields}
    catalogue.extend(polib.POEntry(**each) for each in unique.values())
    text = str(catalogue).replace("\n", newline)
    for overwrite in (False, True):
        result = translated("po", text, overwrite=overwrite)
        assert with_kept("po", text, result) == result


def test_real_translations_go_back_into_their_templates():
    for path in sorted(shared("data/formats/po").glob("*.po")):
        text, target = path.read_text(), path.suffixes[0][1:]
        template = re.sub(r'(?m)^(msgstr\S*) ".*"(?:\n".*")*', r'\1 ""', text)
        template = re.sub(r"(?m)^(?:#[ |].*|#|#, fuzzy)\n|, fuzzy", "", template)
        result = with_kept("po", template, text, target)
        assert [e.raw for e in entries_of(read("po", result, target=target))] == [
            e.raw for e in entries_of(read("po", text, target=target))
        ]
        if shutil.which("msgfmt"):
            command = ["msgfmt", "--check", "--use-fuzzy", "-o", "-", "-"]
            data = synced(template, text, target)
            subprocess.run(command, input=data, check=True, capture_output=True)
