""".NET's resources."""

from xml.sax.saxutils import escape, quoteattr

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from support import shared
from support.documents import awkward, phrases, read, same, saying, sources, translated, with_kept

from dragoman import InputError
from dragoman.documents.core.catalogue import entries_of


def data(name, value, comment="", attributes=""):
    comment = comment and f"<comment>{escape(comment)}</comment>"
    return (
        f"<data name={quoteattr(name)}{attributes}><value>{escape(value)}</value>{comment}</data>"
    )


def resx(*resources):
    header = '<resheader name="resmimetype"><value>some words</value></resheader>'
    return "\n  ".join(["<root>", header, *resources]) + "\n</root>"


def test_only_text_is_translated():
    def resources(case):
        return resx(
            data("ok.Text", case("press here")),
            data("typed", case("a string"), attributes=' type="System.String, mscorlib"'),
            data("ok.AutomationProperties.Name", case("confirm")),
            f'<data name="bare">{case("no value element")}</data>',
            data("ok.Font", "Segoe UI, bold", attributes=' type="System.Drawing.Font, System"'),
            data("icon", "some bytes", attributes=' mimetype="application/x-microsoft.net"'),
            data(">>ok.Name", "ok button"),
            data("ok.Tag", "confirm"),
            data("ok.Visibility", "Collapsed"),
            data("ok.FontFamily", "Segoe UI"),
            data("home", "https://example.org/"),
            '<metadata name="m"><value>some words</value></metadata>',
        )

    before, after = resources(str), resources(str.upper)
    assert translated("resx", before) == after == with_kept("resx", before, after)
    keys = [entry.key for entry in entries_of(read("resx", before))]
    assert keys == ["ok.Text", "typed", "ok.AutomationProperties.Name", "bare", "home"]
    assert sources("resx", before, keys=("*.Text",)) == ["press here"]


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("{Locked}", "run dotnet build now"),
        ('A hint. {Locked="dotnet","dotnet build"}', "RUN dotnet build NOW"),
        ('{Locked="run"}{Locked="now"}', "run DOTNET BUILD now"),
        ("{Locked=de-DE,fr}", "run dotnet build now"),
        ("{Locked=ja}", "RUN DOTNET BUILD NOW"),
        ("{Locked=!ja}", "run dotnet build now"),
        ("{Locked=!de}", "RUN DOTNET BUILD NOW"),
    ],
)
def test_a_comment_locks_a_value_or_its_parts(comment, expected):
    result = translated("resx", resx(data("a", "run dotnet build now", comment)))
    assert result == resx(data("a", expected, comment))


def test_notes_limits_mnemonics_and_filters():
    text = resx(data("a", "E&xit", "A menu {MaxLength=9}"))
    [segment] = read("resx", text).segments
    assert (segment.source.text, segment.note, segment.limit) == ("Exit", "A menu {MaxLength=9}", 9)
    assert "<value>&amp;Beenden</value>" in translated("resx", text, saying("Beenden"))
    result = translated("resx", resx(data("a", "text (*.txt)|*.txt|all files|*.*")))
    assert result == resx(data("a", "TEXT (*.txt)|*.txt|ALL FILES|*.*"))


def test_what_is_left_out_is_told():
    text = resx(data("a", r"{\rtf1 some words}"), '<data name="b"><value>a <i>b</i></value></data>')
    document = read("resx", text)
    assert not document.segments and [w[:6] for w in document.warnings] == ["line 3", "line 4"]


@given(st.lists(phrases), awkward)
def test_a_translation_stays_text(values, text):
    before = resx(*(data(f"k{index}", value) for index, value in enumerate(values)))
    after = translated("resx", before, saying(text))
    assert [v.text for v in etree.fromstring(after).iterfind("data/value")] == [text] * len(values)
    assert with_kept("resx", before, after) == after


def test_real_files_come_back():
    for path in shared("data/formats/resx").iterdir():
        before = path.read_bytes()
        assert translated("resx", before, same) == before
        assert with_kept("resx", before, after := translated("resx", before)) == after != before


@pytest.mark.parametrize(
    ("text", "message"), [("<TS/>", "not the <root>"), (resx("<data/>"), "line 3: a <data> has no")]
)
def test_bad_files_are_named(text, message):
    with pytest.raises(InputError, match=message):
        read("resx", text)
