"""Qt Linguist's .ts files."""

import shutil
import subprocess
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from support import shared
from support.documents import awkward, phrases, read, same, saying, sources, translated, with_kept

from dragoman import InputError
from dragoman.documents.core.catalogue import entries_of
from dragoman.documents.core.document import OtherFormat
from dragoman.text.protected import protected_spans

EMPTY = '<translation type="unfinished"></translation>'


def message(source, *rest, attributes=""):
    lines = [f"<source>{escape(source)}</source>", *(rest or [EMPTY])]
    inner = "".join(f"\n        {line}" for line in lines)
    return f"\n    <message{attributes}>{inner}\n    </message>"


def numerus(source, *forms, state=' type="unfinished"'):
    inner = "".join(f"\n            <numerusform>{form}</numerusform>" for form in forms)
    translation = f"<translation{state}>{inner}\n        </translation>"
    return message(source, translation, attributes=' numerus="yes"')


def unfinished(text):
    return f'<translation type="unfinished">{text}</translation>'


def ts(*messages, language="de"):
    root = '<TS version="2.1"' + (language and f' language="{language}"')
    context = f"<context>\n    <name>Main</name>{''.join(messages)}\n</context>"
    return f'<?xml version="1.0" encoding="utf-8"?>\n<!DOCTYPE TS>\n{root}>\n{context}\n</TS>\n'


def test_what_is_empty_is_filled_and_marked():
    rest = [
        message("two", "<translation>zwei</translation>"),
        message("three", unfinished("drei")),
        message("four", '<translation type="vanished"></translation>'),
        message("five", '<translation type="obsolete">fünf</translation>'),
        message("Ctrl+O", "<translation>Strg+O</translation>"),
    ]
    notes = "<comment>a number</comment>", "<extracomment>max 9 chars</extracomment>"
    before = ts(message("one", *notes, "<translation/>"), message("six", "<!---->"), *rest)
    first = message("one", *notes, unfinished("ONE"))
    first += message("six", unfinished("SIX") + "\n        <!---->")
    after = ts(first, *rest)
    assert translated("qt", before) == after == with_kept("qt", before, after)
    rest[:2] = message("two", unfinished("TWO")), message("three", unfinished("THREE"))
    assert translated("qt", before, overwrite=True) == ts(first, *rest)

    document = read("qt", before)
    segment = document.segments[0]
    assert (segment.key, segment.limit) == ("Main.one|a number", 9) and "a number" in segment.note
    assert [(e.key, e.source, e.raw) for e in entries_of(document)[1:3]] == [
        ("Main.six", "six", ""),
        ("Main.two", "two", "<translation>zwei</translation>"),
    ]
    assert sources("qt", before, skip_keys=("Main.one*",)) == ["six"]


@pytest.mark.parametrize(
    ("target", "forms"),
    [
        ("de", {"one": "%n FILE", "other": "%n FILES"}),
        ("tr", {"other": "%n FILES"}),
        ("ru", {"one": "%n FILE", "few": "%n FILES", "many": "%n FILES"}),
        ("lv", {"one": "%n FILE", "other": "%n FILES", "zero": "%n FILES"}),
    ],
)
def test_a_template_gets_its_language_and_qts_forms(target, forms):
    before = ts(numerus("%n file(s)", "", ""), language="")
    after = ts(numerus("%n file(s)", *forms.values()), language=target)
    assert translated("qt", before, target=target) == after
    assert with_kept("qt", before, after, target) == after
    assert [s.plural for s in read("qt", before, target=target).segments] == list(forms)


def test_only_the_empty_forms_are_filled():
    result = translated("qt", ts(numerus("%n dog(s)", "ein Hund", "", state="")))
    assert result == ts(numerus("%n dog(s)", "ein Hund", "%n DOGS"))


def test_the_count_is_the_number_among_the_placeholders():
    segment, _ = read("qt", ts(numerus("%1 has %Ln entry(ies) of %L2"))).segments
    assert [span.kind for span in protected_spans(segment.source.text)] == [
        "word",
        "number",
        "word",
    ]
    assert "%1 HAS %Ln ENTRIES OF %L2" in translated(
        "qt", ts(numerus("%1 has %Ln entry(ies) of %L2"))
    )


def test_a_file_in_the_source_language_is_translated_from_its_translations():
    before = numerus("%n child(ren)", "%n child", "%n children", state="")
    after = numerus("%n child(ren)", "%n CHILD", "%n CHILDREN")
    assert translated("qt", ts(before, language="en_US")) == ts(after)


@pytest.mark.parametrize(
    ("source", "texts"),
    [
        ("E&xit\tCtrl+Q", ["Exit"]),
        ("Ctrl+Shift+S", []),
        ("images (*.png *.jpg);;all files (*)", ["images", "all files"]),
        ("<html><head/><body><p>a dog</p></body></html>", ["<p>a dog</p>"]),
        (
            '<!DOCTYPE HTML PUBLIC "x">\n<html><head><style type="text/css">\np { color: red; }\n'
            '</style></head><body style="a">\n<p>a dog</p></body></html>',
            ["\n<p>a dog</p>"],
        ),
    ],
)
def test_qts_own_syntax_is_not_shown(source, texts):
    assert sources("qt", ts(message(source))) == texts
    result = etree.fromstring(translated("qt", ts(message(source)), same).encode())
    assert result.findtext(".//translation") == source


@pytest.mark.parametrize(
    ("source", "shown", "said", "written"),
    [
        ("&Open %1", "Open %1", "%1 öffnen", "%1 &öffnen"),
        ("&Load %L1", "Load %L1", "%L1 laden", "%L1 &laden"),
        ("<b>&Bold</b>", "<b>Bold</b>", "<b>Fett</b>", "<b>&Fett</b>"),
        ("Cut && &Paste", "Cut & Paste", "Kopie & Platz", "Kopie && &Platz"),
        ("R&D&nbsp;costs", "R&D&nbsp;costs", "R&D", "R&D"),
    ],
)
def test_a_mnemonic_moves_to_a_letter_of_the_translation(source, shown, said, written):
    assert sources("qt", ts(message(source))) == [shown]
    result = translated("qt", ts(message(source)), saying(said))
    assert result == ts(message(source, unfinished(escape(written))))


def test_line_ends_are_kept_and_are_no_part_of_a_key():
    text = ts(message("one.\ntwo."))
    windows = text.replace("\n", "\r\n")
    assert translated("qt", windows) == translated("qt", text).replace("\n", "\r\n")
    assert entries_of(read("qt", windows))[0].key == "Main.one.\ntwo."


def test_length_variants_and_bytes():
    before = ts(message("long one\x9cshort ?")).replace("?<", '<byte value="x1b"/><')
    variants = ["LONG ONE", 'SHORT <byte value="x1b"/>']
    inner = "".join(f"\n            <lengthvariant>{text}</lengthvariant>" for text in variants)
    new = f'<translation type="unfinished" variants="yes">{inner}\n        </translation>'
    assert translated("qt", before) == before.replace(EMPTY, new)
    assert not sources("qt", before.replace(EMPTY, new))


@pytest.mark.parametrize("theirs", ["", "A person's note"])
def test_the_reason_for_review_replaces_an_earlier_one(theirs):
    def file(reason, translation):
        notes = "\n".join(filter(None, [theirs, reason and f"dragoman: {escape(reason)}"]))
        comment = [f"<translatorcomment>{notes}</translatorcomment>"] if notes else []
        return ts(message("dog", *comment, unfinished(translation)))

    text = file("", "")
    for reason in ("a < b", "another", ""):
        document = read("qt", text, overwrite=True)
        document.segments[0].reason = reason
        text = document.write().decode()
        assert text == file(reason, "dog")


def test_a_message_with_only_an_id_is_told():
    document = read(
        "qt", ts(message("", attributes=' id="a"'), message("dog", attributes=' id="b"'))
    )
    assert [s.key for s in document.segments] == ["b"] and "only an id" in document.warnings[0]


@given(st.dictionaries(phrases, st.sampled_from(["", "alt"])), awkward)
def test_a_translation_stays_text(messages, text):
    before = ts(*(message(source, unfinished(old)) for source, old in messages.items()))
    after = translated("qt", before, saying(text))
    written = [each.text for each in etree.fromstring(after.encode()).iter("translation")]
    assert written == [old or text for old in messages.values()]
    assert with_kept("qt", before, after) == after


def test_real_files_keep_their_translations():
    for path in shared("data/formats/ts").iterdir():
        before = path.read_bytes()
        result = translated("qt", before, overwrite=True)
        kept = entries_of(read("qt", with_kept("qt", result, before)))
        for ours, theirs in zip(kept, entries_of(read("qt", before)), strict=True):
            assert ours.raw == theirs.raw or not theirs.raw


@pytest.mark.slow
def test_lrelease_takes_each_languages_forms(tmp_path):
    if not (lrelease := shutil.which("lrelease") or shutil.which("/usr/lib/qt6/bin/lrelease")):
        pytest.skip("needs Qt's lrelease")
    targets = "ar cs cy de fa fil fr ga gd he hu is ja lt lv mk mt nb pl pt-br ro ru sl tr yue zh"
    template = ts(numerus("%n file(s)", ""), message("long\x9cshort"), language="")
    for target in targets.split():
        result = translated("qt", template, target=target)
        (tmp_path / f"{target}.ts").write_text(result, encoding="utf-8")
        # It warns of a form too many, and is silent about one too few.
        extra = result.replace("<numerusform>", "<numerusform>x</numerusform><numerusform>", 1)
        (tmp_path / f"{target}.extra").write_text(extra, encoding="utf-8")
    for suffix, warnings in (("ts", 0), ("extra", len(targets.split()))):
        command = [lrelease, *tmp_path.glob(f"*.{suffix}")]
        run = subprocess.run(command, check=True, capture_output=True, text=True)
        assert (run.stdout + run.stderr).count("Removed plural forms") == warnings


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("export const a = <T>(b: T) => b;\n", "TypeScript"),
        ('/// <reference types="node" />\n', "TypeScript"),
        ("", "is empty"),
        (b"G\x40\x11\x10".ljust(188, b"\xff") * 5, "MPEG"),
        ('<?xml version="1.0"?><map/>', "not Qt's <TS>"),
    ],
    ids=range(5),
)
def test_other_files_with_the_suffix_are_named(data, cause):
    with pytest.raises(OtherFormat, match=cause):
        read("qt", data)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ts(language="fr_FR"), "line 3: its target language is fr_FR"),
        (ts(language='de" sourcelanguage="ru'), "source language is ru"),
        (ts("<message/>"), "has no <source>"),
        (ts(message("a", unfinished("b"), attributes=' numerus="yes"')), "needs <numerusform>"),
    ],
    ids=range(4),
)
def test_bad_files_are_named(text, cause):
    with pytest.raises(InputError, match=cause):
        read("qt", text)
