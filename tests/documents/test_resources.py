"""Text, JSON, PO and XLIFF."""

import json
import shutil
import subprocess

import polib
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from support.documents import (
    awkward,
    jumbles,
    mirror,
    phrases,
    read,
    same,
    saying,
    sources,
    translated,
)

from dragoman import InputError

HEADER = r"""msgid ""
msgstr ""
"Project-Id-Version: demo\n"
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

"""


def xliff_1(*units, languages='source-language="en" target-language="de"'):
    body = "".join(f"\n{unit}" for unit in units)
    return f'<xliff version="1.2"><file {languages}><body>{body}</body></file></xliff>'


def test_wrapped_text_is_translated_whole_and_keeps_its_lines():
    text = "A title\n\n  the old dog that lives in the garden\n  sees a cat.\n- one\n- two\n"
    assert sources("text", text) == [
        "A title",
        "the old dog that lives in the garden sees a cat.",
        "one",
        "two",
    ]
    assert translated("text", text) == text.upper()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252"])
def test_a_file_keeps_its_encoding_and_line_ends(encoding):
    result = translated("text", "café\r\n\r\nnoir".encode(encoding), encoding="windows-1252")
    assert result == "CAFé\r\n\r\nNOIR".encode(encoding)


@given(jumbles("a long line of many words that goes on and", ".", "\t", "- ", "\r", "1. ", "\x85"))
def test_any_text_keeps_its_lines_and_words(text):
    result = translated("text", text)
    assert result.split() == text.upper().split() and result.count("\n") == text.count("\n")


def test_json_keeps_keys_layout_and_metadata():
    text = """{ "@@locale": "en", "a" :["one", 1.50, null, {"b": "two\\n"}], "@a": {"about": "x"},
      "c": {"message": "&open", "description": "a note"}, "a": "caf\\u00e9"}"""
    expected = text.replace('"en"', '"de"')
    for word in ("one", "two", "open", "caf"):
        expected = expected.replace(word, word.upper())
    assert translated("json", text) == expected
    assert translated("json", '["E&xit"]', saying("Beenden")) == '["&Beenden"]'


values = st.recursive(
    phrases | st.integers() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(awkward, inner, max_size=3),
)


@given(values, awkward, st.booleans())
def test_json_keeps_its_structure(value, text, escaped):
    def expected(value):
        if isinstance(value, dict):
            return {key: expected(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(expected, value))
        return text if isinstance(value, str) else value

    data = json.dumps(value, ensure_ascii=escaped, indent=1)
    assert json.loads(translated("json", data, saying(text))) == expected(value)


@given(awkward)
def test_a_translation_stays_text(text):
    unit = "<trans-unit><source>a</source></trans-unit>"
    tree = etree.fromstring(translated("xliff", xliff_1(unit), saying(text)))
    assert tree.findtext(".//target") == text
    long = " ".join([text] * 9) + "\n" + text
    [entry] = polib.pofile(translated("po", HEADER + 'msgid "a"\nmsgstr ""\n', saying(long)))
    assert entry.msgstr == long and entry.fuzzy


def test_po_fills_what_is_empty_and_marks_it():
    text = r"""msgid ""
msgstr "Language: de\nContent-Type: text/plain; charset=UTF-8\n"

#: a.c:1
#, c-format
msgctxt "menu"
msgid "open "
"%s\n"
msgstr ""

msgid "done"
msgstr "fertig"

#, fuzzy
#~ msgid "gone"
#~ msgstr ""

#| msgid "older"
msgid "new"
msgstr ""
"""
    expected = (
        text.replace("#, c-format", "#, fuzzy, c-format")
        .replace('%s\\n"\nmsgstr ""', '%s\\n"\nmsgstr "OPEN %s\\n"')
        .replace("#|", "#, fuzzy\n#|")
        .replace('"new"\nmsgstr ""', '"new"\nmsgstr "NEW"')
    )
    assert translated("po", text) == expected
    overwritten = expected.replace(
        'msgid "done"\nmsgstr "fertig"', '#, fuzzy\nmsgid "done"\nmsgstr "DONE"'
    )
    assert translated("po", text, overwrite=True) == overwritten


@pytest.mark.parametrize(
    ("target", "forms"),
    [("de", ["ONE FILE", "%d FILES"]), ("ru", ["%d FILES"] * 3), ("ja", ["%d FILES"])],
)
@pytest.mark.parametrize("header", [HEADER, ""])
def test_a_template_gets_the_targets_plural_forms(target, forms, header):
    entry = '#, c-format\nmsgid "one file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    result = translated("po", header + entry, target=target)
    catalogue = polib.pofile(result)
    assert list(catalogue[0].msgstr_plural.values()) == forms
    assert catalogue.metadata["Language"] == target and catalogue.encoding == "UTF-8"
    if not shutil.which("msgfmt"):
        pytest.skip("needs gettext's msgfmt")
    command = ["msgfmt", "--check", "--use-fuzzy", "-o", "-", "-"]
    subprocess.run(command, input=result.encode(), check=True, capture_output=True)


@given(st.dictionaries(phrases, st.sampled_from(["", "alt"]), min_size=1), st.integers(10, 80))
def test_po_agrees_with_polib(messages, width):
    catalogue = polib.POFile(wrapwidth=width)
    catalogue.extend(polib.POEntry(msgid=key, msgstr=value) for key, value in messages.items())
    result = polib.pofile(translated("po", str(catalogue)))
    expected = [(key, value or key.upper(), not value) for key, value in messages.items()]
    assert [(entry.msgid, entry.msgstr, entry.fuzzy) for entry in result] == expected


def test_xliff_1_respects_states_and_inline_codes():
    inline = '<g id="1">red</g> <ph id="2">&lt;img></ph> <bpt id="3">b</bpt>car<ept id="3">b</ept>'
    mark = '<target state="needs-review-translation" state-qualifier="mt-suggestion">'
    units = [
        f"<trans-unit>\n <source>{inline}</source><note>kept</note></trans-unit>",
        '<trans-unit><source>one</source><target state="new">one</target></trans-unit>',
        "<trans-unit><source>two</source><target/></trans-unit>",
        '<trans-unit approved="yes"><source>three</source><target>drei</target></trans-unit>',
        '<group translate="no"><trans-unit><source>four</source></trans-unit></group>',
    ]
    shouted = inline.replace("red", "RED").replace("car", "CAR")
    expected = [
        units[0].replace("<note>", f"\n {mark}{shouted}</target><note>"),
        f"<trans-unit><source>one</source>{mark}ONE</target></trans-unit>",
        f"<trans-unit><source>two</source>{mark}TWO</target></trans-unit>",
        *units[3:],
    ]
    assert translated("xliff", xliff_1(*units)) == xliff_1(*expected)
    expected[3] = (
        f'<trans-unit approved="no"><source>three</source>{mark}THREE</target></trans-unit>'
    )
    assert translated("xliff", xliff_1(*units), overwrite=True) == xliff_1(*expected)


def test_xliff_2_gets_its_target_language_and_state():
    source = '<sm id="m" translate="no"/>kept<em startRef="m"/> <pc id="1">{}</pc><ph id="2"/>'
    frame = '<x:xliff xmlns:x="urn:x" version="2.0" srcLang="en-US"{}>'
    frame += "<x:file><x:unit>{}</x:unit></x:file></x:xliff>"
    before = f"<x:source>{source.format('red')}</x:source>"
    result = translated(
        "xliff", frame.format("", f"<x:segment>{before}</x:segment>"), target="pt-br"
    )
    assert result == frame.format(
        ' trgLang="pt-BR"',
        f'<x:segment state="translated" subState="dragoman:needs-review">{before}'
        f"<x:target>{source.format('RED')}</x:target></x:segment>",
    )


inline = st.recursive(
    phrases
    | st.sampled_from(['<x id="1"/>', "<!--<g>-->", "<![CDATA[1<2]]>", "&#233;", "<?a >?>"]),
    lambda inner: st.lists(inner | inner.map('<g id=">">{}</g>'.format), max_size=3).map(" ".join),
)


@given(inline)
def test_xliff_targets_hold_the_sources_elements(content):
    text = xliff_1(f"<trans-unit><source>word {content}</source></trans-unit>")
    source, target = etree.fromstring(translated("xliff", text, mirror)).find(".//trans-unit")
    assert sorted(str(e.tag) for e in target.iterdescendants()) == sorted(
        str(e.tag) for e in source.iterdescendants()
    )
    assert sorted(target.xpath("string()").lower()) == sorted(source.xpath("string()"))
    copied = etree.fromstring(translated("xliff", text, same)).find(".//target")
    assert copied.xpath("string()") == source.xpath("string()")


def test_entities_are_neither_fetched_nor_expanded(tmp_path):
    (tmp_path / "secret").write_text("secret")
    outside = f'<!DOCTYPE r [<!ENTITY e SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    body = "<resources><string>see &e;</string></resources>"
    assert translated("android", outside + body) == outside + body.replace("see", "SEE")
    levels = "".join(f'<!ENTITY e{n or ""} "{f"&e{n + 1};" * 10}">' for n in range(12))
    with pytest.raises(InputError, match="malformed XML"):
        read("android", f'<!DOCTYPE r [<!ENTITY e12 "ha">{levels}]>{body}')


def test_a_dtd_is_not_read(tmp_path):
    (tmp_path / "broken.dtd").write_text("<!ELEMENT")
    text = f'<!DOCTYPE r SYSTEM "{(tmp_path / "broken.dtd").as_uri()}">'
    text += "<resources><string>see</string></resources>"
    assert sources("android", text) == ["see"]


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("json", '{\n"a": "b",\n"c"}', "line 3: not JSON"),
        ("json", "[" * 300 + "]" * 300, "nested more than 200"),
        ("json", "[" * 100_000, "nested more than 200"),
        ("json", '["a\\ud800"]', "surrogate"),
        ("json", '{"@@locale": "fr"}', "source language is fr"),
        ("xliff", "<a>" * 220 + "</a>" * 220, "nested more than 200"),
        ("xliff", xliff_1(languages='target-language="fr"'), "target language is fr, not de"),
        ("xliff", xliff_1("<trans-unit/>"), "line 2: a <trans-unit> has no <source>"),
        ("po", 'msgid "a"\nmsgstr "b\n', "line 2: not PO syntax"),
        ("po", '\nmsgid "a"\n', "line 2: an entry needs a msgid and then its msgstr"),
        ("po", HEADER.replace("Language: ", "Language: fr_FR"), "target language is fr_FR"),
        ("po", HEADER.replace("CHARSET", "hex"), "charset hex is unknown"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_resources_are_named(format, text, message):
    with pytest.raises(InputError, match=message):
        read(format, text)
