"""Android's strings.xml."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from support import shared
from support.documents import awkward, jumbles, read, same, saying, sources, translated, with_kept

from dragoman import InputError
from dragoman.documents.core.catalogue import entries_of
from dragoman.documents.core.document import OtherFormat

PLURALS = """<resources>
\t<plurals name="n">
\t\t<item quantity='one'>%d day</item>
\t\t<!-- kept -->
\t\t<item quantity='other'>%d <b>days</b></item>
\t</plurals>
</resources>"""


def test_android_strings():
    text = r"""<!DOCTYPE resources [<!ENTITY app "an <b>app</b>">]>
<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
  <string name="a">
    don\'t <b>quit</b> &app;\nnow <xliff:g id="n" example="x">%d</xliff:g> times
  </string>
  <string name="b" translatable="false">kept</string><string name="c">@string/a</string>
  <string name="d">" spaced  out "</string>
  <string name="e"><![CDATA[<i>salt</i> & pepper]]></string>
  <plurals name="f"><item quantity="other">\@ home</item></plurals><color name="g">kept</color>
</resources>"""
    expected = text.replace(r"don\'t", r"DON\'T")
    for word in ("quit", "now", "times", "spaced  out", "salt", "pepper", "home"):
        expected = expected.replace(word, word.upper())
    assert translated("android", text, target="ja") == expected


def test_keys_notes_and_limits():
    text = """<resources>
  <!-- A heading -->

  <string name="a">one</string> <!-- beside a -->
  <!-- Above b. [CHAR LIMIT=12] -->
  <string name="b" product="tablet">two</string>
  <!-- [CHAR LIMIT=NONE] --><item type="string" name="c">three</item>
  <string-array name="d" description="sizes"><item>four</item><item>@string/a</item></string-array>
  <plurals name="a"><item quantity="other">five</item></plurals>
  <string name="e">https://example.org/</string><string name="f" translatable="false">six</string>
</resources>"""
    document = read("android", text, target="ja")
    assert [(s.key, s.note, s.limit, s.plural) for s in document.segments] == [
        ("a", "beside a", None, ""),
        ("b@tablet", "Above b. [CHAR LIMIT=12]", 12, ""),
        ("c", "[CHAR LIMIT=NONE]", None, ""),
        ("d[0]", "sizes", None, ""),
        ("a", "", None, "other"),
    ]
    keys = [entry.key for entry in entries_of(document)]
    assert keys == ["a", "b@tablet", "c", "d[0]", "d[1]", "plurals/a", "e"]
    assert sources("android", text, keys=("b", "d")) == ["two", "four"]
    assert sources("android", text, skip_keys=("[a-c]",)) == ["four"]


@pytest.mark.parametrize(
    ("target", "categories"),
    [
        ("de", "one other"),
        ("fr", "one many other"),
        ("ja", "other"),
        ("ru", "one few many other"),
        ("ar", "zero one two few many other"),
    ],
)
@pytest.mark.parametrize("text", [PLURALS, PLURALS.replace("\n", "").replace("\t", "")])
def test_a_plural_gets_the_targets_categories(text, target, categories):
    result = translated("android", text, target=target)
    items = list(etree.fromstring(result).iter("item"))
    assert [item.get("quantity") for item in items] == categories.split()
    for item in items:
        assert item.xpath("string()") == ("%d DAY" if item.get("quantity") == "one" else "%d DAYS")
    assert result.count("\n\t\t<item quantity='") == len(items) * ("\n" in text)
    assert with_kept("android", text, result, target) == result
    assert translated("android", text, target=target, skip_keys=("n",)) == text


def test_each_form_is_shown_a_number_that_takes_it():
    segments = read("android", PLURALS, target="ru").segments
    assert [(s.plural, s.source.number) for s in segments[:3]] == [
        ("one", 1),
        ("few", 22),
        ("many", 27),
    ]


def test_what_is_left_out_is_told():
    text = '<resources><array name="a"><item>two words</item></array></resources>'
    assert "<array> is not translated" in read("android", text).warnings[0]
    with pytest.raises(OtherFormat):
        read("android", text, in_folder=True, name="values/donottranslate.xml")


@given(awkward)
def test_a_translation_stays_text(text):
    result = translated("android", "<resources><string>a</string></resources>", saying(text))
    assert sources("android", result) in ([text], [])
    assert etree.fromstring(result).find("string").text.startswith(("x", '"x'))


@given(st.lists(jumbles("\\'", '"', "\\n", "\\u00e9", "<b>x</b>", "&amp;", "<!--c-->", "@", "%s")))
def test_any_strings_come_back_and_can_be_kept(values):
    strings = (f'<string name="s{i}">{value}</string>' for i, value in enumerate(values))
    text = f"<resources>{''.join(strings)}</resources>"
    assert translated("android", text, same) == text
    assert with_kept("android", text, result := translated("android", text)) == result
    assert len(etree.fromstring(result)) == len(values)


@pytest.mark.parametrize("release", ["old", "new"])
def test_a_real_translation_is_kept_byte_for_byte(release):
    folder = shared(f"data/releases/antennapod/{release}")
    english, german = ((folder / name).read_bytes() for name in ("en.xml", "de.xml"))
    assert translated("android", english, same) == english
    theirs = {e.key: e.raw for e in entries_of(read("android", german, source="de"))}
    ours = {e.key: e.raw for e in entries_of(read("android", english))}
    result = read("android", with_kept("android", english, german), source="de")
    assert len(theirs.keys() & ours.keys()) > 600
    assert {e.key: e.raw for e in entries_of(result)} == {k: theirs.get(k, ours[k]) for k in ours}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<resources>\n<string>a</resources>", "line 2: malformed XML"),
        ("<manifest/>", "not Android's <resources>"),
        (PLURALS.replace("other", "one"), "line 5: each <item> needs its own quantity"),
        (PLURALS.replace("other", "lots"), "line 5: each <item> needs its own quantity"),
    ],
)
def test_bad_files_are_named(text, message):
    with pytest.raises(InputError, match=message):
        read("android", text)


def test_an_icu_plural_gets_the_targets_categories():
    text = "<resources><string>{n, plural, one {# day} other {# days}}</string></resources>"
    assert "few {# days}" in translated("android", text, same, target="ru")
    bold = text.replace("days", "<b>days</b>")
    assert "few {# <b>days</b>}" in translated("android", bold, same, target="ru")
