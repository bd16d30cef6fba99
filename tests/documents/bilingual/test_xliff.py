"""XLIFF's keys, markers and entries."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from support import shared
from support.documents import mirror, phrases, read, shout, sources, translated, with_kept

from dragoman.documents.core.catalogue import entries_of


def version_1(body, root=""):
    file = '<file original="app" source-language="en" target-language="de">'
    return f'<xliff version="1.2"{root}>{file}<body>{body}</body></file></xliff>'


def version_2(body, file="f"):
    root = '<xliff xmlns:slr="urn:slr" version="2.0" srcLang="en" trgLang="de">'
    return f'{root}<file id="{file}">{body}</file></xliff>'


def unit(*contents, attributes=""):
    segments = "".join(f"<segment><source>{each}</source></segment>" for each in contents)
    return version_2(f'<unit id="u"{attributes}>{segments}</unit>')


def targets(text):
    return re.findall("<target[^>]*>(.*?)</target>", text)


KEYED = version_1("""<group maxwidth="20" size-unit="char">
<trans-unit id="1" resname="menu.open"><source>Open</source><note>A verb.</note></trans-unit>
<trans-unit id="2" maxwidth="90" size-unit="pixel"><source>Close</source></trans-unit></group>
<trans-unit id="n|==|plural.one"><source>%d day</source></trans-unit>
<group restype="x-gettext-plurals">
<trans-unit id="4[1]"><source>%d days</source></trans-unit></group>
<trans-unit id="5" translate="no"><source>Brand</source></trans-unit>""")


def test_segments_have_keys_notes_limits_and_categories():
    document = read("xliff", KEYED)
    assert [(s.key, s.note, s.limit, s.plural, s.source.number) for s in document.segments] == [
        ("menu.open", "A verb.", 20, "", None),
        ("2", "", None, "", None),
        ("n|==|plural.one", "", None, "one", 1),
        ("4[1]", "", None, "other", 27),
    ]
    assert [(e.key, e.source, e.raw) for e in entries_of(document)[:2]] == [
        ("app/menu.open", "Open", ""),
        ("app/2", "Close", ""),
    ]
    assert len(entries_of(document)) == 4


def test_the_segments_of_a_unit_share_its_limit():
    text = unit("One.", "The other.", attributes=' slr:sizeRestriction="5,28"')
    assert [segment.limit for segment in read("xliff", text).segments] == [8, 20]


def test_keys_match_the_id_the_name_or_the_file():
    assert sources("xliff", KEYED, keys=("menu.*",)) == sources("xliff", KEYED, keys=("1",))
    assert sources("xliff", KEYED, keys=("app/*",), skip_keys=("[1n4]*",)) == ["Close"]


@pytest.mark.parametrize(
    ("setting", "contents", "expected"),
    [
        ("no", ['keep <mrk id="m" translate="yes">old</mrk>'], ["OLD"]),
        ("no", ['keep <pc id="p">it <mrk id="m" translate="yes">old</mrk></pc>'], ["OLD"]),
        (
            "no",
            ['keep <sm id="m" translate="yes"/>old', 'red<em startRef="m"/> it'],
            ["OLD", "RED"],
        ),
        (
            "yes",
            ['old <sm id="m" translate="no"/>keep', 'it<em startRef="m"/> red'],
            ["OLD", "RED"],
        ),
        (
            "yes",
            ['old <mrk id="a" translate="no">keep <mrk id="b" translate="yes">red</mrk></mrk>'],
            ["OLD", "RED"],
        ),
    ],
)
def test_markers_turn_translation_on_and_off(setting, contents, expected):
    result = translated("xliff", unit(*contents, attributes=f' translate="{setting}"'))
    wanted = [re.sub("old|red", lambda word: word[0].upper(), each) for each in contents]
    assert targets(result) == wanted and re.findall("OLD|RED", result) == expected
    assert re.findall("<source>(.*?)</source>", result) == contents


def test_text_inside_a_code_is_translated_in_the_target_only():
    content = 'see <ph id="1">&lt;img alt="<sub>a cat</sub>"></ph>'
    result = translated("xliff", version_1(f"<trans-unit><source>{content}</source></trans-unit>"))
    assert f"<source>{content}</source>" in result
    assert targets(result) == [content.replace("see", "SEE").replace("a cat", "A CAT")]


def test_elements_that_touch_are_not_one_word():
    text = unit('<pc id="1">Winter sale</pc><pc id="2">Only today</pc>')
    assert sources("xliff", text) == ["Winter sale¤Only today"]


def test_a_persons_work_goes_into_a_new_template():
    frame = """
  <trans-unit id="a"{}>
    <source>It's red</source>{}
    <note>{}</note>{}
  </trans-unit>"""
    target = "\n    <target  state='final' q:by='ann'>Es ist&#32;rot</target>"
    remark = '\n    <note from="translator">Sure.</note>'
    theirs = frame.format(' approved="yes"', target, "Old note", remark).replace(
        "It's", "It&apos;s"
    )
    theirs, template = (
        version_1(theirs, ' xmlns:q="urn:q"'),
        version_1(frame.format("", "", "New note", "")),
    )
    expected = frame.format(' approved="yes" xmlns:q="urn:q"', target, "New note", remark)
    assert with_kept("xliff", template, theirs) == version_1(expected)
    entries = [
        entries_of(read("xliff", text))[0] for text in (template, theirs, version_1(expected))
    ]
    assert {entry.source for entry in entries} == {"It's red"} and entries[1].raw == entries[2].raw


def test_version_2_keeps_a_persons_segments_but_never_an_old_source():
    segments = (
        '<segment state="final"><source>One.</source><target>Eins.</target></segment>'
        "<ignorable><source> </source></ignorable>"
        '<segment state="reviewed"><source>Two.</source><target>Zwei.</target></segment>'
    )
    theirs = version_2(f'<unit id="u">{segments}</unit>', "f.de")
    assert with_kept("xliff", unit("One. Two."), theirs) == theirs.replace("f.de", "f")
    changed = with_kept("xliff", unit("One. Three."), theirs)
    assert "<source>One. Three.</source><target>Eins. Zwei.</target>" in changed


contents = st.recursive(
    phrases
    | st.sampled_from(['<ph id="1"/>', '<sm id="m" translate="no"/>', '<em startRef="m"/>']),
    lambda inner: st.lists(
        inner
        | st.builds('<mrk translate="{}">{}</mrk>'.format, st.sampled_from(["yes", "no"]), inner),
        max_size=3,
    ).map(" ".join),
    max_leaves=6,
)


@given(st.lists(contents, min_size=1, max_size=3), st.sampled_from(["", ' translate="no"']))
def test_a_translation_is_sound_and_survives_being_kept(texts, attributes):
    text = unit(*texts, attributes=attributes)
    for source, target in (
        e for e in etree.fromstring(translated("xliff", text, mirror)).iter("segment") if len(e) > 1
    ):
        assert sorted(target.xpath("string()").lower()) == sorted(source.xpath("string()"))
        assert len(list(target.iter())) == len(list(source.iter()))
    document = read("xliff", text)
    for segment in document.segments:
        segment.translation, segment.reason = shout(segment.source), "why"
    if document.segments:
        assert with_kept("xliff", text, result := document.write().decode()) == result


def test_real_translations_go_back_into_their_templates():
    for path in sorted(shared("data/formats/xliff").iterdir()):
        text = path.read_bytes().decode()
        target = "fr" if path.name.startswith(("everything", "birds")) else "de"
        template = re.sub(r"(?s)\s*<target\b.*?</target>", "", text)
        ours = translated("xliff", template, target=target)
        assert with_kept("xliff", template, ours, target) == ours, path.name
        added = ' trgLang="fr"' * ("trgLang" not in text)
        assert with_kept("xliff", template, text, target).replace(added, "") == text, path.name
