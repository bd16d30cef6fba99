import copy
import json
import random
import re
from xml.dom import minidom
from xml.etree import ElementTree

import polib
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from lxml import etree
from support import T5_SMALL, assert_fails, cli, shared
from support import exchange as x
from support.documents import mirror, read, shout
from support.subtitles import headers, whole_cues
from translate.storage import xliff as toolkit

import dragoman
from dragoman import InputError
from dragoman.documents import formats
from dragoman.documents.core.catalogue import entries_of
from dragoman.documents.exchange import skeleton
from dragoman.text.marked import Marked, Tag

PAGE = (
    "<html><body><p>\n  The <b>old <i>dog</i></b> sees <img src='cat.png'> a "
    "<a href='/c'>cat</a>. It <!-- hm -->runs.<br>\n  So <u>do</u> <s>we</s>.\n</p>\n"
    "<p>Good night</p></body></html>\n"
)
GERMAN = (
    '<g id="4">Katzen</g> <x id="3"/> sieht der <g id="1"><g id="2">Hund</g>, der alte</g>. '
    'Er <x id="5"/>rennt.<x id="6"/><x id="7"/><g id="8">Wir</g> <g id="9">auch</g>.'
)
MERGED = (
    "<p>\n  <a href='/c'>Katzen</a> <img src='cat.png'> sieht der <b><i>Hund</i>, der alte</b>. "
    "Er <!-- hm -->rennt.<br>\n  <u>Wir</u> <s>auch</s>.\n</p>"
)
PO = """msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\\n"

#. Shown on the button
#, c-format, max-length:20
msgctxt "toolbar"
msgid "Open %s now"
msgstr ""

#, c-format
msgid "%d file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""
"""


def saved(folder, name, text):
    (path := folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def human(folder, name, text, *targets, state="translated"):
    """The document with these targets, and the warnings."""
    path = saved(folder, name, text)

    def fill(root):
        for unit, target in zip(x.units(root), targets, strict=True):
            x.set_target(unit, target, state)

    data, report = x.merge(path, x.edit(x.extract(path, folder / "out.xlf"), fill))
    return data.decode(), report.warnings


def samples(most):
    paths = sorted(shared("data/formats").glob("*/*"))
    return [path for path in paths if formats.of(path) and path.stat().st_size <= most]


def how(path):
    is_french = path.name.startswith(("django-comments", "everything-core", "birds"))
    return {"target": "fr" if is_french else "de", "overwrite": True}


def turned(marked):
    """The words in reverse order, each in its tags. Placeholders and anchors stay in order."""
    if (
        re.search("[%{<$:\n\U00108000-\U0010fffd]", marked.text)
        or marked.text != marked.text.strip()
    ):
        return shout(marked)
    return shout(marked) if any(a == b for a, b, _ in marked.tags) else mirror(marked)


def check_sample(path, folder):
    stand_in = x.model(mirror)
    xliff = x.extract(path, folder / "drafts.xlf", stand_in, **how(path))
    expected = x.translate(path, folder / path.name, stand_in, **how(path))
    assert x.merge(path, xliff)[0] == expected, path.name
    opened = toolkit.xlifffile.parsestring(xliff.read_bytes())
    count = len(read(formats.of(path), path.read_bytes(), name=path.name, **how(path)).segments)
    assert len(opened.units) == count and all(unit.isfuzzy() for unit in opened.units), path.name

    # A person's targets take another way: they are read from the codes.
    stand_in = x.model(turned, lambda text: False)
    drafts = etree.parse(x.extract(path, xliff, stand_in, **how(path)))

    def fill(root):
        for unit, drafted in zip(x.units(root), x.units(drafts), strict=True):
            unit.find("{*}source").addnext(drafted.find("{*}target"))

    empty = x.edit(x.extract(path, folder / "empty.xlf", **how(path)), fill)
    data, report = x.merge(path, empty)
    assert data == x.translate(path, folder / path.name, stand_in, **how(path)), report.warnings


def test_small_samples_come_back_as_translate_writes_them(tmp_path):
    for path in samples(9000):
        check_sample(path, tmp_path)


@pytest.mark.slow
def test_all_samples_come_back_as_translate_writes_them(tmp_path):
    for path in samples(1 << 30):
        check_sample(path, tmp_path)


@pytest.mark.slow
def test_no_order_of_codes_breaks_a_sample(tmp_path):
    rng = random.Random(1)

    def jumble(root):
        for unit in x.units(root):
            pieces = ["Wort", " ", " zwei & <drei> ", "\n", "\n\n# ", "*_`\\"]
            for code in unit.find("{*}source").iterdescendants():
                names = ["bx", "ex"] if code.tag.endswith("}g") else ["x"]
                times = rng.choice([1] * 9 + [0, 2])
                pieces += [(name, code.get("id")) for name in names] * times
            rng.shuffle(pieces)
            escaped = (
                p.replace("&", "&amp;").replace("<", "&lt;")
                if isinstance(p, str)
                else '<{} id="{}"/>'.format(*p)
                for p in pieces
            )
            x.set_target(unit, "".join(escaped))

    for path in samples(110_000):
        format, reading = formats.of(path), how(path)
        data, _ = x.merge(path, x.edit(x.extract(path, tmp_path / "j.xlf", **reading), jumble))
        source = "en" if format.kind == "bilingual" else reading["target"]
        before = read(format, path.read_bytes(), **reading)
        after = read(format, data, source=source, **reading)
        assert len(entries_of(after)) == len(entries_of(before)), path.name
        if format.name in ("srt", "vtt", "ass"):
            assert whole_cues(data, path.read_bytes()) == headers(path.read_bytes())


@pytest.mark.parametrize("name", ["srt/sintel.en.srt", "po/humanize.de.po", "html/letter.html"])
@pytest.mark.slow
def test_the_real_model_drafts_what_it_translates(t5, tmp_path, name):
    path = shared(f"data/formats/{name}")
    t5.translate_file(path, output := tmp_path / path.name, overwrite=True)
    dragoman.extract(path, xliff := tmp_path / "a.xlf", model=T5_SMALL, target="de", overwrite=True)
    assert x.merge(path, xliff)[0] == output.read_bytes()


def test_a_draft_keeps_the_access_key_that_a_memory_gave_it(tmp_path):
    path = saved(tmp_path, "a.json", '{"a": "&File"}')
    stand_in = x.model(lambda source: Marked("Datei", mnemonic="t"))
    assert x.merge(path, x.extract(path, tmp_path / "a.xlf", stand_in))[0] == b'{"a": "Da&tei"}'
    assert human(tmp_path, "a.json", '{"a": "&File"}', "Le fichier")[0] == '{"a": "Le &fichier"}'


def test_a_pdf_is_merged_as_markdown_too(tmp_path):
    path, stand_in = shared("data/formats/pdf/table-and-picture.pdf"), x.model(mirror)
    data, _ = x.merge(path, x.extract(path, tmp_path / "a.xlf", stand_in), ".md")
    assert data == x.translate(path, tmp_path / "a.md", stand_in)


def test_a_unit_has_what_a_translator_needs(tmp_path):
    stand_in = x.model(shout, lambda text: "Open" in text)
    xliff = x.extract(saved(tmp_path, "a.po", PO), tmp_path / "a.xlf", stand_in)
    first, one, other = x.units(etree.parse(xliff))
    assert (first.get("maxwidth"), first.get("size-unit")) == ("20", "char")
    assert "toolbar" in first.get("resname")
    assert first.find("{*}source/{*}x").get("equiv-text") == "%s"
    assert first.find("{*}target").get("state") == "needs-review-translation"
    note, reason = first.findall("{*}note")
    assert note.text.startswith("Shown on the button") and reason.text.startswith("the model is")
    assert one.findtext("{*}note") == "Plural form: one, as for 1"
    assert "Plural form: other" in other.findtext("{*}note")


@pytest.mark.parametrize(
    ("name", "text", "hints"),
    [
        ("a.html", "<p>A <b>b</b> <img src=c> d</p>", ["<b>", "<img src=c>"]),
        ("a.md", "See **the** [dog](/d) and `cat`.", ["**", "[…](/d)", "`cat`"]),
        ("a.rst", "See **the** dog and ``cat``.", ["**the**", "``cat``"]),
        ("a.json", '{"a": "Hi {name},\\r\\nsee\\u000b it"}', ["{name}", "line break", "U+000B"]),
    ],
)
def test_codes_say_what_they_are(tmp_path, name, text, hints):
    root = etree.parse(x.extract(saved(tmp_path, name, text), tmp_path / "a.xlf"))
    assert [code.get("equiv-text") for code in root.iter("{*}g", "{*}x")] == hints


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(st.text("ab \t\r\n\x0b\x1b\x85\u2028\xa0&<]>%s\ufffe\U000f8000", max_size=12))
def test_characters_that_xml_does_not_keep_come_back(tmp_path, odd):
    path = saved(tmp_path, "a.json", json.dumps({"a": f"{odd}The dog{odd}sees a cat{odd}"}))
    for stand_in in (x.model(shout), x.model(lambda source: Marked(f"{odd}Hund{odd[::-1]}"))):
        expected = x.translate(path, tmp_path / "b.json", stand_in)
        assert x.merge(path, x.extract(path, tmp_path / "a.xlf", stand_in))[0] == expected

    def copy_sources(root):
        for source in list(root.iter("{*}source")):
            source.addnext(target := copy.deepcopy(source))
            target.tag = target.tag.replace("source", "target")

    data, report = x.merge(path, x.edit(x.extract(path, tmp_path / "b.xlf"), copy_sources))
    assert data == path.read_bytes() and not report.warnings


def as_halves(opening, closing, renumber=False):
    def save(data):
        root = etree.fromstring(data)
        for code in root.iter("{*}g", "{*}x"):
            code.set("id", f"c{code.get('id')}" if renumber else code.get("id"))
        for pair in list(root.iter("{*}g")):
            id = pair.get("id")
            own = {"id": f"e{id}", "rid": f"r{id}"} if renumber else {"id": id}
            first = etree.Element(f"{{{x.NAMESPACE}}}{opening}", own, id=id)
            last = etree.SubElement(pair, f"{{{x.NAMESPACE}}}{closing}", own)
            first.text, last.text = ("<b>", "</b>") if opening == "bpt" else (None, None)
            first.tail, pair.text = pair.text, None
            pair.insert(0, first)
        etree.strip_tags(root, "{*}g")
        for code in root.iter("{*}x") if opening == "bpt" else ():
            code.tag, code.text = f"{{{x.NAMESPACE}}}ph", "{1}"
        return etree.tostring(root)

    return save


def segmented(data):
    def cut(found):
        sentences = enumerate(re.split(r"(?<=\.) (?=[A-Z])", found[3]))
        inner = "".join(f'<mrk mtype="seg" mid="{i}">{text}</mrk>' for i, text in sentences)
        if found[1] == "source":
            return f"{found[0]}<seg-source>{inner}</seg-source>"
        return f"<target{found[2]}>{inner}</target>"

    return re.sub(r"<(source|target)([^>]*)>(.*?)</\1>", cut, data.decode()).encode()


def with_extras(data):
    root = etree.fromstring(data)
    body = root.find(".//{*}body")
    group = etree.SubElement(body, f"{{{x.NAMESPACE}}}group")
    for unit in x.units(root)[::-1]:
        group.append(unit)
        extra = "<alt-trans><source>No</source><target>Nein</target></alt-trans><note>Hm</note>"
        unit.extend(etree.fromstring(f'<a xmlns="{x.NAMESPACE}">{extra}</a>'))
    return etree.tostring(root)


def indented(data):
    ElementTree.indent(root := ElementTree.fromstring(data))
    return ElementTree.tostring(root)


TOOLS = {
    "prefixes": lambda data: ElementTree.tostring(ElementTree.fromstring(data)),
    "no namespace": lambda data: data.replace(f' xmlns="{x.NAMESPACE}"'.encode(), b""),
    "utf-16": lambda data: etree.tostring(etree.fromstring(data), encoding="UTF-16"),
    "bom and crlf": lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
    "indented": indented,
    "all indented": lambda data: minidom.parseString(data).toprettyxml("  ").encode(),
    "bpt": as_halves("bpt", "ept"),
    "bx, renumbered": as_halves("bx", "ex", renumber=True),
    "segmented": segmented,
    "segmented and indented": lambda data: indented(segmented(data)),
    "extras": with_extras,
    "toolkit": lambda data: bytes(toolkit.xlifffile.parsestring(data)),
}


@pytest.mark.parametrize("tool", TOOLS)
def test_it_takes_what_tools_save(tmp_path, tool):
    path, stand_in = saved(tmp_path, "a.html", PAGE), x.model(shout, lambda text: True)
    xliff = x.extract(path, tmp_path / "a.xlf", stand_in)
    resaved = saved(tmp_path, "b.xlf", TOOLS[tool](xliff.read_bytes()))
    data, report = x.merge(path, resaved)
    assert data == x.translate(path, tmp_path / "b.html", stand_in)
    assert len(report.doubts) == 2 and not report.warnings

    x.edit(xliff, lambda root: x.set_target(x.units(root)[0], GERMAN))
    data, report = x.merge(path, saved(tmp_path, "b.xlf", TOOLS[tool](xliff.read_bytes())))
    assert MERGED in data.decode()
    assert len(report.doubts) == 1 and not report.warnings


@pytest.mark.parametrize(
    ("target", "written", "warning"),
    [
        (None, "A <b>big</b> <img> <a>dog</a>", "it has no translation"),
        (" ", "A <b>big</b> <img> <a>dog</a>", "it has no translation"),
        ('<g id="1">X</g> <g id="3">Y</g>', "A <b>big</b> <img> <a>dog</a>", "lacks code 2"),
        ('<x id="2"/>X<x id="2"/>', "A <b>big</b> <img> <a>dog</a>", "repeats code 2"),
        ('X <x id="2"/> <g id="3">Y</g>', "<b></b>X <img> <a>Y</a>", "lacks code 1"),
        (
            '<g id="1">X</g> <x id="2"/> <g id="3">Y</g> <g id="1">Z</g>',
            "<b>X</b> <img> <a>Y</a> Z",
            "repeats code 1",
        ),
        (
            '<g id="1">X</g> <x id="2"/><x id="9"/> <g id="3">Y</g>',
            "<b>X</b> <img> <a>Y</a>",
            "has no code 9",
        ),
        (
            '<g id="1">X <g id="3">Y</g></g> <x id="2"/>',
            "<b>X </b><a>Y</a> <img>",
            "code 1 had to be moved",
        ),
    ],
)
def test_wrong_codes_name_the_unit_and_break_nothing(tmp_path, target, written, warning):
    page = "<p>A <b>big</b> <img> <a>dog</a></p>"
    text, [said] = human(tmp_path, "a.html", page, target)
    assert text == f"<p>{written}</p>"
    assert "unit 1 (a.html, line 1)" in said and warning in said


def test_a_sentence_that_nobody_translated_is_not_lost(tmp_path):
    path = saved(tmp_path, "a.md", "One dog. Two cats.\n")
    xliff = x.extract(path, tmp_path / "a.xlf", x.model(shout))
    xliff.write_bytes(segmented(xliff.read_bytes()).replace(b"TWO CATS.", b""))
    data, report = x.merge(path, xliff)
    assert data == path.read_bytes() and "sentence 2 has no" in report.warnings[0]


def test_deleted_words_stay_deleted_and_typed_breaks_stay_where_they_can(tmp_path):
    target = 'Ein <mrk mtype="x-sdl-deleted">alter </mrk>Hund\n\nbellt'
    assert human(tmp_path, "a.json", '{"a": "A dog"}', target)[0] == '{"a": "Ein Hund\\n\\nbellt"}'
    cue = "1\n00:00:01,000 --> 00:00:05,000\n"
    assert human(tmp_path, "a.srt", f"{cue}A dog\n", target)[0] == f"{cue}Ein Hund bellt\n"


def test_placeholders_are_held_to_the_source(tmp_path):
    text, warnings = human(tmp_path, "a.po", PO, "Jetzt öffnen", "Eine Datei", "%d Dateien")
    first, plural = polib.pofile(text)
    assert first.msgstr == "" and "unit 1" in warnings[0] and "lacks %s" in warnings[0]
    assert plural.msgstr_plural == {0: "Eine Datei", 1: "%d Dateien"}
    assert plural.fuzzy and "lacks %d" in plural.tcomment


@pytest.mark.parametrize(
    ("target", "warning"),
    [
        ('<x id="1"/>ein Hund<x id="2"/># Hunde<x id="3"/>', None),
        ("{n, plural, =0 {keiner} one {ein Hund} other {# Hunde}}", None),
        ('<x id="1"/>ein Hund<x id="3"/>', "lacks the branch other"),
        ('<x id="1"/>ein Hund<x id="2"/># Hunde', "left untranslated"),
    ],
)
def test_an_icu_message_keeps_its_syntax(tmp_path, target, warning):
    source = '{"a": "{n, plural, one {a dog} other {# dogs}}"}'
    text, warnings = human(tmp_path, "a.json", source, target)
    if warning:
        assert text == source and warning in warnings[0]
    else:
        assert "one {ein Hund} other {# Hunde}}" in text and not warnings


def test_a_person_takes_our_reason_away(tmp_path):
    path = saved(tmp_path, "a.po", PO)

    def first_entry(change):
        xliff = x.extract(path, tmp_path / "a.xlf", x.model(shout, lambda text: True))
        data, _ = x.merge(path, x.edit(xliff, lambda root: change(x.units(root)[0])))
        entry = polib.pofile(data.decode())[0]
        return entry.msgstr, entry.fuzzy, "unsure" in entry.tcomment

    draft, edited = "OPEN %s NOW", '<x id="1"/> öffnen'
    assert first_entry(lambda unit: None) == (draft, True, True)
    assert first_entry(lambda unit: unit.set("approved", "yes")) == (draft, False, False)
    assert first_entry(lambda unit: x.set_target(unit, edited)) == ("%s öffnen", False, False)
    unsure = first_entry(lambda unit: x.set_target(unit, edited, "needs-review-translation"))
    assert unsure == ("%s öffnen", True, False)


@pytest.mark.parametrize(
    ("name", "text", "mark"),
    [
        (
            "a.ts",
            "<TS><context><name>A</name><message><source>A dog</source></message></context></TS>",
            "unfinished",
        ),
        ("a.xcstrings", '{"sourceLanguage": "en", "strings": {"A dog": {}}}', "needs_review"),
        (
            "a.xliff",
            '<xliff version="1.2"><file><body><trans-unit id="1"><source>A dog</source>'
            "</trans-unit></body></file></xliff>",
            "needs-review",
        ),
        (
            "a.xliff",
            '<xliff version="2.0"><file><unit id="1"><segment><source>A dog</source>'
            "</segment></unit></file></xliff>",
            "needs-review",
        ),
    ],
)
def test_what_a_person_has_confirmed_needs_no_review(tmp_path, name, text, mark):
    confirmed, _ = human(tmp_path, name, text, "Ein Hund")
    assert "Ein Hund" in confirmed and mark not in confirmed
    assert mark in human(tmp_path, name, text, "Ein Hund", state="needs-review-translation")[0]


def test_a_translation_over_its_limit_is_kept_with_a_warning(tmp_path):
    text, [said] = human(tmp_path, "a.po", PO, "Öffnen Sie %s jetzt sofort", "%d D", "%d Ds")
    assert "jetzt sofort" in text and "26 characters" in said and "20" in said


def test_a_character_that_the_document_cannot_hold_names_its_unit(tmp_path):
    latin = PO.replace("UTF-8", "ISO-8859-1")
    with pytest.raises(InputError, match="unit 2 has 'ő'"):
        human(tmp_path, "a.po", latin, "%s auf", "%d ő", "%d Ds")


def swap_ids(data):
    return (
        data.replace(b'unit id="1"', b"@")
        .replace(b'unit id="2"', b'unit id="1"')
        .replace(b"@", b'unit id="2"')
    )


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda data: data[:-200], "malformed XML"),
        (lambda data: b"<html/>", "no XLIFF"),
        (lambda data: data.replace(b'version="1.2"', b'version="2.0"'), "save it as XLIFF 1.2"),
        (lambda data: re.sub(rb"(?s)<header>.*</header>", b"", data), "lost its <header>"),
        (lambda data: data.replace(b"skeleton-1\n", b"skeleton-1\nAAAA"), "damaged"),
        (lambda data: data.replace(b"skeleton-1", b"skeleton-2"), "upgrade"),
        (lambda data: data.replace(b'language="de"', b'language="fr"'), "extracted for de"),
        (lambda data: data.replace(b'unit id="2"', b'unit id="1"'), "there twice"),
        (swap_ids, "another unit's source"),
    ],
)
def test_a_bad_xliff_is_refused(tmp_path, change, words):
    path = saved(tmp_path, "a.html", PAGE)
    xliff = x.extract(path, tmp_path / "a.xlf", x.model(shout))
    xliff.write_bytes(change(xliff.read_bytes()))
    with pytest.raises(InputError, match=words):
        x.merge(path, xliff)
    assert not (tmp_path / "merged.html").exists()


def test_an_xliff_of_another_document_is_refused(tmp_path):
    xliff = x.extract(path := saved(tmp_path, "a.html", PAGE), tmp_path / "a.xlf")
    with pytest.raises(InputError, match=r"another document, a\.html"):
        x.merge(saved(tmp_path, "b.html", "<p>Hello</p>"), xliff)
    assert x.merge(saved(tmp_path, "renamed.html", PAGE), xliff)
    with pytest.raises(InputError, match=r"another version of a\.html"):
        x.merge(saved(tmp_path, path.name, PAGE.replace("/c", "/d")), xliff)


@pytest.mark.parametrize("known", [("two", "four"), ("four",)])
def test_a_document_that_is_now_read_differently_gets_the_units_that_fit(tmp_path, known):
    path = saved(tmp_path, "a.json", '{"a": "one", "b": "two", "c": "three", "d": "four"}')
    # As if an earlier release had found no text in the first entry, and other text in the third.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("dragoman.documents.catalogues.json.is_prose", lambda text, _: text != "one")
        xliff = x.extract(path, tmp_path / "a.xlf", x.model(shout, lambda text: False))
    for word in {"two", "three", "four"} - set(known):
        xliff.write_text(xliff.read_text().replace(f"<source>{word}<", "<source>other<"))
    if len(known) == 1:
        with pytest.raises(InputError, match="other segments"):
            x.merge(path, xliff)
        return
    data, report = x.merge(path, xliff)
    assert data == b'{"a": "one", "b": "TWO", "c": "three", "d": "FOUR"}'
    assert len(report.warnings) == 3 and "'2, as extracted'" in report.warnings[-1]


def test_a_draft_must_have_its_sources_tags():
    source = Marked("a b", (Tag(0, 1, -1),))
    assert skeleton.Draft("x", (Tag(0, 1, -1),), "").suits(source)
    assert not skeleton.Draft("x", (Tag(0, 2, -1),), "").suits(source)
    assert not skeleton.Draft("x", (Tag(0, 1, 0),), "").suits(source)


def test_nobodys_work_is_written_over(tmp_path):
    path, xliff = saved(tmp_path, "a.html", PAGE), tmp_path / "a.xlf"
    for _ in range(2):
        dragoman.extract(path, xliff, target="de", drafts=False)
    before = x.edit(xliff, lambda root: x.set_target(x.units(root)[1], "Gute Nacht")).read_bytes()
    with pytest.raises(InputError, match="translator's work"):
        dragoman.extract(path, xliff, target="de", drafts=False)
    for output in (path, xliff):
        with pytest.raises(InputError, match="is an input"):
            dragoman.merge(path, xliff, output)
    assert xliff.read_bytes() == before and path.read_text() == PAGE


def test_the_commands(toy, tmp_path):
    path = saved(tmp_path, "a.json", '{"a": "The dog", "b": "A cat"}')
    flags = ["--from", "en", "--to", "de", "--keys", "a"]
    assert not cli("translate", "-i", path, "-o", tmp_path / "b.json", "-m", toy, *flags).returncode
    assert not cli("extract", path, "-o", tmp_path / "{lang}.xlf", "-m", toy, *flags).returncode
    assert not cli("merge", path, tmp_path / "de.xlf", "-o", tmp_path / "c.json").returncode
    assert (tmp_path / "c.json").read_bytes() == (tmp_path / "b.json").read_bytes()
    assert_fails(cli("extract", path, "-o", tmp_path / "e.xlf", "--no-drafts"), 2, "--to")
