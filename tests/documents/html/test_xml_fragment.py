import pytest
from support.documents import shout

from dragoman.documents.core.document import Malformed, Reading
from dragoman.documents.html.xml_fragment import Outline
from dragoman.workflows.review.checked import readable


def read(text, **options):
    given = {k: frozenset(v.split()) if isinstance(v, str) else v for k, v in options.items()}
    return Outline(**given).read(text.encode(), Reading("en", "de"))


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (
            "<a><t>Red shoes</t>\n<d>very light</d></a><a>too</a>",
            {},
            ["Red shoes", "very light", "too"],
        ),
        ("<x/> is &lt;b&gt;new&lt;/b&gt;", {}, ["⟨1⟩ is new"]),
        ("Press <k>the key</k> now", {}, ["Press the key now"]),
        ("<i>Intro: <para>one</para><para>two</para></i>", {}, ["Intro: ", "one", "two"]),
        ("<a>it has</a> <a>gone</a><b>far</b>", {"non_splitting": "a"}, ["it has gone", "far"]),
        ("<a>it has</a> <b>gone</b>", {"detect": False}, ["it has gone"]),
        ("one <b>two <s>three</s></b>", {"splitting": "s"}, ["one ", "two ", "three"]),
        ("<t>Red shoes</t><d>They are</d>", {"detect": False}, ["Red shoes\nThey are"]),
        ("See <n:g>a <b>b</b></n:g>.<c><n:g>no</n:g></c>", {"ignored": "g"}, ["See ⟨1⟩.⟨2⟩"]),
        ("<a><x>no</x><y>yes</y></a>", {"ignored": "x"}, ["yes"]),
        ('Hi <x id="3"></x>,<br/>48 m<sup>3</sup>', {}, ["Hi ⟨1⟩,\n48 m⟨2⟩"]),
        (
            "<a>\n she has\n sold it\n\n now\n</a>",
            {"keeps_lines": False},
            ["\n she has sold it\n\n now\n"],
        ),
        ("can&#x27;t &lt; caf&eacute; &product; AT&T", {}, ["can't < café ⟨1⟩ AT&T"]),
    ],
)
def test_segments(text, options, expected):
    document = read(text, **options)
    assert [readable(each.source.text) for each in document.segments] == expected
    assert document.write().decode() == text and not document.warnings


def shouted(text):
    document = read(text)
    for segment in document.segments:
        segment.translation = shout(segment.source)
    return document.write().decode(), document.warnings


def test_only_text_is_changed_and_it_is_spelt_as_it_was():
    frame = (
        '<?xml version="1.0" encoding="latin1"?>\n<!DOCTYPE a [<!ENTITY e "it\'s > x"><!-- ] -->]>'
        "<n:a t='b > c'><!-- a <b> --><b>{}&#x27;&amp;&e;<?pi x?></b>"
        " <c><![CDATA[{} & <]]></c></n:a>"
    )
    assert shouted(frame.format("é 1 dog", "cat")) == (frame.format("é 1 DOG", "CAT"), [])


@pytest.mark.parametrize("text", ["a <b>{}", "a </b>{}", "a <i>b <b>{}</i> c</b>"])
def test_a_tag_with_no_partner_is_kept_with_a_warning(text):
    written, [warning] = shouted(text.format("dog"))
    assert written.lower() == text.format("dog") and "DOG" in written and "malformed" in warning


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a <x>b", "never closed"), ("a <!-- b", "never closed"), ("<a>" * 300, "nested")],
)
def test_what_would_lose_text_is_refused(text, cause):
    with pytest.raises(Malformed, match=cause):
        read(text, ignored="x")
