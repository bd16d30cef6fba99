import pytest

import dragoman
from dragoman.documents.core.document import Reading
from dragoman.workflows.review.units import read_bilingual

TWO = "nplurals=2; plural=(n != 1);"
SLAVIC = "nplurals=3; plural=n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 ? 1 : 2;"


def po(body, language="de", plurals="nplurals=2; plural=n != 1;"):
    return f'msgid ""\nmsgstr "Language: {language}\\nPlural-Forms: {plurals}\\n"\n\n{body}'


def plural(singular, several, *forms):
    texts = "".join(f'msgstr[{i}] "{form}"\n' for i, form in enumerate(forms))
    return f'msgid "{singular}"\nmsgid_plural "{several}"\n{texts}\n'


def xliff(body, languages='source-language="en" target-language="de"'):
    return f'<xliff version="1.2"><file {languages}><body>\n{body}</body></file></xliff>'


def tmx(*variants, source="en"):
    variant = '<tuv xml:lang="{}"><seg>{}</seg></tuv>'.format
    body = "".join(f"\n<tu>{''.join(variant(*v) for v in unit.items())}</tu>" for unit in variants)
    return f'<tmx><header srclang="{source}"/><body>{body}</body></tmx>'


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def units(path, source=None, target=None):
    return list(read_bilingual(path, Reading(source, target)))


def read(path, source=None, target=None):
    return [unit and unit[:6] for unit in units(path, source, target)]


def test_po_entries_have_their_line_and_context(file):
    body = (
        '#: a.c:1\n#, fuzzy\nmsgctxt "menu"\nmsgid "Open"\nmsgstr "Öffnen"\n\n'
        'msgid "Close"\nmsgstr ""\n\n#~ msgid "Old"\n#~ msgstr "Alt"\n'
    )
    assert read(file("a.po", po(body, "de_AT.UTF-8"))) == [
        ("Open", "Öffnen", ("en", "de-at"), "line 8", "menu", None),
        None,
    ]


@pytest.mark.parametrize(
    ("language", "rule", "entry", "sources"),
    [
        ("de", "", ["%d file", "%d files", "%d Datei", "%d Dateien"], ["%d file", "%d files"]),
        ("de", "", ["One file", "%d files", "Eine Datei", "%d Dateien"], ["One file", "%d files"]),
        ("de", "", ["One file", "%d files", "%d Datei", "%d Dateien"], ["%d files"] * 2),
        ("ru", SLAVIC, ["One file", "%d files", "файл", "%d файла", ""], ["%d files"] * 3),
        ("ja", "nplurals=1; plural=0;", ["%d file", "%d files", "%d 個"], ["%d files"]),
    ],
)
def test_each_plural_form_has_its_source(file, language, rule, entry, sources):
    found = units(file("a.po", po(plural(*entry), language, rule)))
    assert [(unit.source, unit.key) for unit in found] == [
        (source, f"msgstr[{form}]") for form, source in enumerate(sources)
    ]


@pytest.mark.parametrize(
    ("language", "rule", "forms", "reviews"),
    [
        ("de", TWO, ["Eine Datei", "Viele Dateien"], [False, True]),
        ("de", TWO, ["%d Datei", ""], [False, True]),
        ("de", TWO, ["%d Datei"], [True, True]),
        ("ru", SLAVIC, ["Файл", "%d файла", "%d файлов"], [True, False, False]),
    ],
)
def test_only_a_form_for_one_number_may_leave_it_out(file, language, rule, forms, reviews):
    path = file("a.po", po(plural("%d file", "%d files", *forms), language, rule))
    assert [each.review for each in dragoman.check(path, rules_only=True)] == reviews


def test_xliff_units_have_their_id_and_codes(file):
    body = """<trans-unit id="a"><source>The <g id="1">old</g>
      dog<x id="2"/></source><target>Der <g id="1">alte</g> Hund</target>
      <alt-trans><target>Köter</target></alt-trans></trans-unit>
    <group translate="no"><trans-unit><source>A</source><target>B</target></trans-unit></group>
    <trans-unit id="c"><source>Cat</source><target state="new">Cat</target></trans-unit>
    <trans-unit id="d"><source>Hi <ph id="1">%s</ph></source>
    <target>Hallo <ph id="1">%d</ph></target></trans-unit>"""
    first, untranslated, last = read(path := file("a.xlf", xliff(body)))
    assert first[:2] == ("The <g1>old</g1> dog<x2/>", "Der <g1>alte</g1> Hund")
    assert first[2:5] == (("en", "de"), "line 3", "a") and untranslated is None
    assert last[:2] == ("Hi <ph1/>", "Hallo <ph1-changed/>")
    reasons = [each.reason for each in dragoman.check(path, rules_only=True)]
    assert "x2" in reasons[0] and "ph1" in reasons[1]


def test_xliff_2_may_write_a_pair_of_codes_in_two_ways(file):
    text = """<xliff version="2.0" srcLang="en" trgLang="fr"><file id="f"><unit id="u">
    <segment id="s"><source><pc id="1">Red</pc> <mrk id="m">wine</mrk><cp hex="0001"/></source>
    <target>Vin <sc id="1"/>rouge<ec startRef="1"/></target></segment></unit></file></xliff>"""
    assert read(file("a.xliff", text)) == [
        ("<pc1>Red</pc1> wine\x01", "Vin <pc1>rouge</pc1>", ("en", "fr"), "line 3", "u/s", None)
    ]


def test_tmx_gives_each_target_language_unless_one_is_asked_for(file):
    path = file("a.tmx", tmx({"de": "Hund", "EN-US": "Dog", "fr": "Chien"}, {"en": "Cat"}))
    german = ("Dog", "Hund", ("en-us", "de"), "line 2", "de", None)
    assert read(path) == [german, ("Dog", "Chien", ("en-us", "fr"), "line 2", "fr", None), None]
    assert read(path, "fr", "de")[0][:3] == ("Chien", "Hund", ("fr", "de"))


def test_tmx_codes_without_ids_are_matched_by_what_they_hold(file):
    bold, picture = '<bpt i="{0}">[b]</bpt>{1}<ept i="{0}">[/b]</ept>'.format, "<ph>[img]</ph>"
    [unit] = read(file("a.tmx", tmx({"en": bold(1, "A") + picture, "de": picture + bold(7, "B")})))
    assert unit[:2] == ("<bpt1>A</bpt1><ph1/>", "<ph1/><bpt1>B</bpt1>")


UNIT = "<trans-unit><source>Dog</source><target>Hund</target></trans-unit>"


@pytest.mark.parametrize(
    ("name", "text", "target", "message"),
    [
        ("a.po", po('msgid "a"\nmsgstr "b"', ""), None, "target language; give --to"),
        ("a.po", po('msgid "a"\nmsgstr "b"'), "fr", "is de, not fr"),
        ("a.po", po(plural("a", "b", "c", "d"), "de", "plural=n +;"), None, "Plural-Forms"),
        ("a.po", "A letter.", "de", "line 1: not PO syntax"),
        ("a.xlf", xliff(UNIT, ""), "de", "source language; give --from"),
        ("a.xlf", xliff(UNIT)[:-3], None, "malformed XML"),
        ("a.po", "", None, "nothing to check"),
        ("a.xlf", "<html/>", None, "nothing to check"),
        ("a.tmx", tmx({"en": "a", "de": "b"}, source="*all*"), None, "give --from"),
        ("a.tmx", tmx({"en": "a", "de": "b"}), "fr", "it has de, en"),
        ("a.txt", "Dog", "de", "two files of lines"),
    ],
)
def test_a_file_that_cannot_be_checked_is_refused(file, name, text, target, message):
    with pytest.raises(dragoman.InputError, match=message):
        dragoman.check(file(name, text), target=target, rules_only=True)
