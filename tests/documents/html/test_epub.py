import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from support import shared
from support.documents import awkward, mirror, phrases, read, same, saying, sources, translated

from dragoman import InputError

PACKAGE = """<package xmlns="http://www.idpf.org/2007/opf" version="3.0" xml:lang="en" dir="ltr">
<metadata xmlns:dc="http://purl.org/dc/elements/1.1/">
<dc:identifier>old book</dc:identifier><dc:creator>Ann Baker</dc:creator>
<dc:title id="t">The title</dc:title><meta property="file-as" refines="#t">Title, The</meta>
<dc:title xml:lang="fr">Le titre</dc:title><dc:subject>Gardens</dc:subject>
<dc:description>&lt;p&gt;Tea &amp; cake&lt;/p&gt;</dc:description>
<dc:language>en-GB</dc:language><dc:language>fr</dc:language>
</metadata><manifest>
<item id="nav" href="nav.xhtml" media-type="application/xhtml+xml" properties="nav"/>
<item id="b" href="text/b%20b.xhtml" media-type="application/xhtml+xml"/>
<item id="a" href="../a.xhtml" media-type="application/xhtml+xml"/>
<item id="ncx" href="toc.ncx" media-type="application/x-dtbncx+xml"/>
</manifest><spine toc="ncx"><itemref idref="a"/><itemref idref="b"/><itemref idref="a"/></spine>
<guide><reference href="../a.xhtml" title="Start" type="text"/></guide></package>"""
NCX = """<ncx xml:lang="en"><docAuthor><text>Ann Baker</text></docAuthor><navMap><navPoint>
<navLabel><text>Part one</text></navLabel><content src="../a.xhtml"/></navPoint></navMap></ncx>"""
INDEX = '<container><rootfiles><rootfile full-path="book/p.opf"/></rootfiles></container>'


def page(body, doctype=""):
    return (
        f'<?xml version="1.0"?>{doctype}<html xmlns="http://www.w3.org/1999/xhtml" xml:lang="en">'
        f"<head><title/></head><body>{body}</body></html>"
    )


def book(body="<p>First</p>", package=PACKAGE, more=()):
    members = {
        "META-INF/container.xml": INDEX,
        "mimetype": "application/epub+zip",
        "book/p.opf": package,
        "book/text/b b.xhtml": page("<p>Second</p>"),
        "a.xhtml": page(body),
        "book/nav.xhtml": page('<nav><ol><li><a href="../a.xhtml">Contents</a></li></ol></nav>'),
        "book/toc.ncx": NCX,
        **dict(more),
    }
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            if content is not None:
                archive.writestr(name, content)
    return file.getvalue()


def member(data, name):
    return zipfile.ZipFile(io.BytesIO(data)).read(name).decode()


def encryption(algorithm):
    method = f'<EncryptionMethod Algorithm="{algorithm}"/>'
    return {"META-INF/encryption.xml": f"<e><EncryptedData>{method}</EncryptedData></e>"}


def test_metadata_comes_first_and_then_the_spine_in_order():
    assert sources("epub", book()) == [
        *("The title", "Title, The", "Gardens", "<p>Tea & cake</p>", "Start"),
        *("First", "Second", "Contents", "Part one"),
    ]
    assert read("epub", book()).segments[6].place == "book/text/b b.xhtml, line 1"
    assert "First" in sources("epub", book(), source=None, target=None)


def test_names_stay_and_the_language_changes():
    result = translated("epub", book("<p>1</p>"))
    expected = PACKAGE.replace('"en"', '"de"').replace("en-GB", "de")
    for text in ("The title", "Title, The", "Gardens", "Tea", "cake", "Start"):
        expected = expected.replace(text, text.upper())
    assert member(result, "book/p.opf") == expected
    assert member(result, "book/toc.ncx") == NCX.replace('"en"', '"de"').replace(
        "Part one", "PART ONE"
    )
    assert member(result, "a.xhtml") == page("<p>1</p>").replace('"en"', '"de"')
    assert result[30:58] == b"mimetypeapplication/epub+zip"


def test_pages_turn_the_other_way_for_a_right_to_left_target():
    arabic = translated("epub", book(), target="ar")
    assert 'xml:lang="ar" dir="rtl">' in member(arabic, "a.xhtml")
    assert 'dir="rtl">' in member(arabic, "book/p.opf")
    assert 'page-progression-direction="rtl"' in member(arabic, "book/p.opf")
    back = translated("epub", arabic, saying("x"), source="ar", target="en")
    assert "rtl" not in member(back, "a.xhtml") + member(back, "book/p.opf")
    old = translated("epub", book(package=PACKAGE.replace('"3.0"', '"2.0"')), target="ar")
    assert "progression" not in member(old, "book/p.opf")


def test_poetry_keeps_its_lines():
    poem = (
        "<p><span>the dog</span>\n<br/>\n<span>a cat</span></p><pre class='poem'>one\n  two</pre>"
    )
    expected = poem.replace("the dog", "THE DOG").replace("a cat", "A CAT")
    expected = expected.replace("one", "ONE").replace("two", "TWO")
    assert expected in member(translated("epub", book(poem)), "a.xhtml")


def test_numbers_of_pages_and_chapters_are_no_words():
    body = '<h2>I.</h2><p>The old<span role="doc-pagebreak">vii</span> dog</p>'
    pages = "<pageList><pageTarget><navLabel><text>[Pg v]</text></navLabel></pageTarget></pageList>"
    more = {"book/toc.ncx": NCX.replace("</ncx>", f"{pages}</ncx>")}
    texts = sources("epub", book(body, PACKAGE.replace("Gardens", "Gardens--History"), more))
    assert (texts[2], *texts[5:]) == (
        "Gardens¤History",
        "The old dog",
        "Second",
        "Contents",
        "Part one",
    )


def test_xhtml_keeps_its_entities_and_empty_elements():
    doctype = '<!DOCTYPE html [<!ENTITY notice "a <b>note</b>"><!ENTITY nbsp "&#160;">]>'
    body = '<p>one<a id="x"/>&nbsp;two &notice;</p><script src="s.js"/><p>three</p>'
    result = member(translated("epub", book(more={"a.xhtml": page(body, doctype)})), "a.xhtml")
    expected = '<p>ONE<a id="x"/>&nbsp;TWO &notice;</p><script src="s.js"/><p>THREE</p>'
    assert result == page(expected, doctype).replace('"en"', '"de"')


bodies = st.recursive(
    phrases
    | st.sampled_from(["<br/>", "&amp;", "&#160;", "]]&gt;", "<![CDATA[<&]]>", "<a id='1'/>"]),
    lambda inner: st.lists(
        inner | st.builds("<{0}>{1}</{0}>".format, st.sampled_from(["p", "i", "a", "div"]), inner),
        max_size=3,
    ).map("".join),
    max_leaves=8,
)


@given(bodies, awkward)
def test_every_page_stays_well_formed(body, text):
    def tags(data):
        return sorted(e.tag for e in etree.fromstring(member(data, "a.xhtml")).iter())

    data = book(body)
    assert translated("epub", data, same) == data
    assert tags(translated("epub", data, mirror)) == tags(data)
    result = translated("epub", book(), saying(text))
    assert etree.fromstring(member(result, "a.xhtml")).findtext(".//{*}p") == text
    assert (
        etree.fromstring(member(result, "book/p.opf")).find(".//{*}reference").get("title") == text
    )


def test_an_obfuscated_font_and_a_spent_licence_are_no_drm():
    more = {**encryption("http://www.idpf.org/2008/embedding"), "META-INF/rights.xml": "<r/>"}
    assert "First" in sources("epub", book(more=more))


AES = encryption("http://www.w3.org/2001/04/xmlenc#aes128-cbc")


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({**AES, "META-INF/rights.xml": "<r/>"}, "Adobe's DRM"),
        ({**AES, "META-INF/license.lcpl": "{}"}, "Readium LCP's DRM"),
        ({"rights.xml": "<kdrm/>"}, "Kobo's DRM"),
        (AES, "some DRM"),
        ({"META-INF/container.xml": None}, "no EPUB book"),
        ({"book/p.opf": None}, "names no package"),
        ({"book/p.opf": "<package/>"}, "book/p.opf, line 1: a package needs a <spine>"),
        ({"book/p.opf": PACKAGE.replace("en-GB", "it")}, "line 7: its source language is it"),
        ({"a.xhtml": b"<p>\xff"}, "a.xhtml, line 1: byte 0xff"),
    ],
)
def test_a_bad_book_is_named(more, message):
    with pytest.raises(InputError, match=message):
        read("epub", book(more=more))


def test_what_is_not_translated_is_a_warning():
    package = PACKAGE.replace('id="b"', 'id="b" media-overlay="m"')
    package = package.replace(
        "</metadata>", '<meta property="rendition:layout">pre-paginated</meta></metadata>'
    )
    data = book(f"<pre>{'some old words ' * 5}</pre>", package, {"book/nav.xhtml": None})
    warnings = "\n".join(read("epub", data).warnings)
    for cause in (
        "fixed layout",
        "recording",
        "lacks nav.xhtml",
        "a.xhtml, line 1: the text of <pre>",
    ):
        assert cause in warnings


def test_real_books():
    for path in sorted(shared("data/formats/epub").glob("*.epub")):
        data = path.read_bytes()
        before, after = (zipfile.ZipFile(io.BytesIO(d)) for d in (data, translated("epub", data)))
        assert before.namelist() == after.namelist()
        for name in before.namelist():
            if not name.endswith(("html", ".opf", ".ncx")):
                assert before.read(name) == after.read(name)
                continue
            trees = [etree.fromstring(each.read(name)) for each in (before, after)]
            old, new = ([(e.tag, e.get("href"), e.get("id")) for e in t.iter()] for t in trees)
            assert old == new, name
