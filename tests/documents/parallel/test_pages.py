"""Bilingual text, Markdown, HTML and EPUB."""

import pytest
from lxml import etree
from support import office
from support.documents import same, saying, translated


def both(format, data, *translate, **reading):
    assert translated(format, data, same, bilingual=True, **reading) == data
    return translated(format, data, *translate, bilingual=True, **reading)


WRAPPED = "The old dog sees a very old cat and,\nlook, the cat runs far away from it.\nIt is gone."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("One.\n\nOK.\n\n  Two.", "One.\n\nONE.\n\nOK.\n\n  Two.\n\n  TWO."),
        ("One.\r\nTwo.\r\n", "One.\r\nONE.\r\nTwo.\r\nTWO.\r\n"),
        ("- one\n10. two\n> three\n", "- one\n  ONE\n10. two\n    TWO\n> three\n> THREE\n"),
        (f"{WRAPPED}\n", f"{WRAPPED}\n\n{WRAPPED.upper()}\n"),
    ],
)
def test_text(text, expected):
    assert both("text", text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "one *two*\nthree\n\n```\ncode\n```",
            "one *two*\nthree\n\nONE *TWO* THREE\n\n```\ncode\n```",
        ),
        ("> one\r\n", "> one\r\n>\r\n> ONE\r\n"),
        ("- [x] one\n  1. two\n", "- [x] one  \n  ONE\n  1. two  \n     TWO\n"),
        ("- [one](#one)\n", "- [one / ONE](#one)\n"),
        ("| one | OK |\n|-|-|\n", "| one<br />ONE | OK |\n|-|-|\n"),
        ("## one {#id}\n", "## one / ONE {#id}\n"),
        ("## one\n", '## one / ONE<a id="one"></a>\n'),
        ("one[^1]\n\n[^1]: two\n", "one[^1]\n\nONE\n\n[^1]: two  \n      TWO\n"),
        ("![a dog](a.png)\n", "![a dog / A DOG](a.png)\n"),
        ("[![x](a.png)](b) one", "[![x](a.png)](b) one\n\nONE"),
        (
            '<a id="x"></a>one [b](c){#d .e}.',
            '<a id="x"></a>one [b](c){#d .e}.\n\nONE [B](c){ .e}.',
        ),
        ("one {#id}\n", "one {#id}\n\nONE\n"),
        ('!!! note "one"\n    two\n', '!!! note "one / ONE"\n    two\n\n    TWO\n'),
        ("---\ntitle: A dog\nlang: en\n---\n", "---\ntitle: A dog / A DOG\nlang: en\n---\n"),
        ("<p id=a>one</p>\n", '<p id=a>one</p><p lang="de">ONE</p>\n'),
        ("a {% if x %}b{% endif %}", "a<br />A {% if x %}b<br />B{% endif %}"),
    ],
)
def test_markdown(text, expected):
    assert both("markdown", text) == expected


def test_a_component_stands_once():
    assert both("mdx", '<Tab id="a">one</Tab>\n') == '<Tab id="a">one<br />ONE</Tab>\n'


def test_a_translation_begins_no_block():
    assert both("markdown", "- one\n", saying("1. Mai")) == "- one  \n  1\\. Mai\n"


def de(text):
    return f'<span lang="de">{text}</span>'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            '\n <p id="a" class="b">one <a id="c" href="#n">two</a><a name="d"></a></p>',
            '{}\n <p class="b" lang="de">ONE <a href="#n">TWO</a></p>',
        ),
        ("<p><i>one</i><p>OK", '<p><i>one</i><p lang="de"><i>ONE</i></p><p>OK'),
        ('<p><img src="a"><br>one</p>', '{}<p lang="de">ONE</p>'),
        ("<h1 id=a>one</h1>", f"<h1 id=a>one<br/>{de('ONE')}</h1>"),
        ("<li>one\n<ul><li>OK</ul>", f"<li>one<br/>{de('ONE')}\n<ul><li>OK</ul>"),
        ("<td><b>one</b></td>", f"<td><b>one<br/>{de('ONE')}</b></td>"),
        ('<li><a href="a">one</a>', f'<li><a href="a">one / {de("ONE")}</a>'),
        ("<title>one</title><option>two", "<title>one / ONE</title><option>two / TWO"),
        ("<img alt=dog><pre>code</pre>", '<img alt="dog / DOG"><pre>code</pre>'),
        ('<p role="doc-footnote">one</p>', f'<p role="doc-footnote">one<br/>{de("ONE")}</p>'),
        ("<p>a <ruby>b<rt>c</rt></ruby></p>", '{}<p lang="de">A B</p>'),
        ("<html><p>one</p>", '<html lang="en"><p>one</p><p lang="de">ONE</p>'),
    ],
)
def test_html(text, expected):
    assert both("html", text) == expected.format(text)


def test_each_language_has_its_direction():
    page = '<html lang="en"><p>one</p>'
    assert both("html", page, target="ar") == f'{page}<p lang="ar" dir="rtl">ONE</p>'
    page = '<html lang="he" dir="rtl"><p>one</p>'
    assert both("html", page, source="he") == f'{page}<p lang="de" dir="ltr">ONE</p>'


def test_a_book_names_both_languages_and_has_both_in_its_titles():
    page = '<html xmlns="http://www.w3.org/1999/xhtml" xml:lang="en"><body>{}</body></html>'
    metadata = "<dc:title>Dogs{}</dc:title><dc:language id='l'>en</dc:language>{}"
    package = (
        f'<package xmlns:dc="dc" version="3.0"><metadata>{metadata}</metadata><manifest>'
        '<item id="a" href="a.xhtml" media-type="application/xhtml+xml"/><item id="n" href="n.ncx" '
        'media-type="application/x-dtbncx+xml"/></manifest><spine><itemref idref="a"/></spine>'
        "</package>"
    )
    contents = "<ncx><navLabel><text>One{}</text></navLabel></ncx>"
    book = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="b.opf"/></container>',
        "b.opf": package.format("", ""),
        "n.ncx": contents.format(""),
        "a.xhtml": page.format('<p id="a">one</p>'),
    }
    result = office.members(both("epub", office.zipped(book), target="ar"))
    assert {name: data.decode() for name, data in result.items()} == book | {
        "b.opf": package.format(" / DOGS", "<dc:language>ar</dc:language>"),
        "n.ncx": contents.format(" / ONE"),
        "a.xhtml": page.format('<p id="a">one</p><p xml:lang="ar" dir="rtl">ONE</p>'),
    }
    etree.fromstring(result["a.xhtml"])
