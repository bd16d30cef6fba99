import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from support.documents import awkward, mirror, phrases, read, same, saying, sources, translated
from support.office import keys, members, open_document, open_part, outcome

from dragoman import InputError


def style(name, family, properties, kind=None):
    group = f"<style:{kind or family}-properties {properties}/>"
    return f'<style:style style:name="{name}" style:family="{family}">{group}</style:style>'


def span(name, text):
    return f'<text:span text:style-name="{name}">{text}</text:span>'


def content(data):
    return members(data)["content.xml"].decode()


def cell(text, attributes=""):
    inner = f'office:value-type="string" {attributes}><text:p>{text}</text:p>'
    return f"<table:table-cell {inner}</table:table-cell>"


def sheet(*rows, before="", after="", inside="", **parts):
    lines = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    table = f'<table:table table:name="Sheet1">{inside}{lines}</table:table>'
    return open_document("spreadsheet", before + table + after, **parts)


STYLES = style("B", "text", 'fo:font-weight="bold"') + style("L", "text", 'fo:language="en"')


def test_a_text_makes_whole_sentences():
    note = "<text:note><text:note-body><text:p>A note</text:p></text:note-body></text:note>"
    page = span("B", "<text:page-number>3</text:page-number>")
    picture = '<draw:frame text:anchor-type="as-char"><svg:desc>A dog</svg:desc></draw:frame>'
    body = (
        "<text:tracked-changes><text:deletion><text:p>gone</text:p></text:deletion>"
        f"</text:tracked-changes><text:h>\n  The re{span('L', 'd')} {span('B', 'car')}{note} is on "
        f'page {page} of <text:a xlink:href="x">the<text:s/>book</text:a><text:tab/>'
        f"{picture}</text:h>"
    )
    data = open_document("text", body, STYLES)
    assert sources("odf", data) == ["The red car is on page ¤ of the book¤¤", "A note", "A dog"]
    result = content(translated("odf", data))
    for kept in ("gone", "THE RED ", span("B", "CAR"), "A NOTE", page, '"x">THE BOOK<', "A DOG"):
        assert result.count(kept) == 1
    assert translated("odf", data, same) == data
    spaced = content(translated("odf", data, saying(" a  b\tc")))
    assert "<text:h><text:s/>a <text:s/>b<text:tab/>c<" in spaced


@settings(max_examples=30, derandomize=True)
@given(st.lists(st.tuples(phrases, st.booleans()), min_size=1, max_size=5), awkward)
def test_every_word_keeps_its_format_and_any_text_is_escaped(runs, text):
    def words(data):
        found = etree.fromstring(content(data).replace("<text:s/>", " ")).xpath("//text()")
        bold = (t.is_text and t.getparent().tag.endswith("span") for t in found)
        return [(w.upper(), b) for t, b in zip(found, bold, strict=True) for w in t.split()]

    spans = (span("B", f"{phrase} ") if bold else f"{phrase} " for phrase, bold in runs)
    data = open_document("text", f"<text:p>{''.join(spans)}</text:p>", STYLES)
    assert words(translated("odf", data, mirror)) == words(data)[::-1]
    assert (
        sources("odf", translated("odf", data, saying(text)))[0].split() == text.split()
        or "    " in text
    )


def test_the_language_and_the_direction_are_set():
    default = '<style:default-style style:family="paragraph"/>'
    automatic = STYLES + style("P", "paragraph", 'fo:text-align="start" style:writing-mode="lr-tb"')
    data = open_document("text", "<text:p>word</text:p>", automatic, default)
    german = members(translated("odf", data))
    assert b'fo:language="de" fo:country="DE"' in german["styles.xml"]
    assert b'fo:language="de"' in german["content.xml"] and b"rl-tb" not in german["content.xml"]
    assert b">de</dc:language>" in german["meta.xml"]
    arabic = members(translated("odf", data, target="ar"))
    assert (
        b'style:language-complex="ar"' in arabic["styles.xml"] and b"rl-tb" in arabic["styles.xml"]
    )
    assert b'fo:text-align="right" style:writing-mode="rl-tb"' in arabic["content.xml"]


def test_a_slide_shrinks_its_text_or_warns():
    box = "<draw:text-box><text:p>Short</text:p></draw:text-box>"
    frame = f'<draw:frame draw:name="Box" svg:width="2in" svg:height="1in">{box}</draw:frame>'
    notes = f"<presentation:notes>{frame}</presentation:notes>"
    data = open_document("presentation", f"<draw:page>{frame}{notes}</draw:page>")
    assert keys("odf", data) == ["slide1/shape1/1", "slide1/notes/shape1/1"]
    result, warnings = outcome("odf", data, saying("some more words " * 4))
    assert content(result).count('style:shrink-to-fit="true"') == 1 and not warnings
    assert "fo:font-size=" in content(translated("odf", data, saying("Geschwindigkeitsgrenze")))
    assert "slide 1, Box: the translation does not" in outcome("odf", data, saying("word " * 99))[1]


def test_a_link_on_a_slide_keeps_its_span_outside():
    link = '<text:a xlink:href="x">{}</text:a>'.format
    text = f"<text:p>{span('I', 'See ')}{span('B', link('the book'))}</text:p>"
    data = open_document("presentation", f"<draw:page>{text}</draw:page>", STYLES)
    assert span("I", "SEE ") + span("B", link("THE BOOK")) in content(translated("odf", data))


def test_a_sheet_keeps_what_its_formulas_need():
    shown = cell("Apple", 'table:formula="of:=[.A1]" office:string-value="Apple"')
    counted = cell("", 'table:formula="of:=COUNTIF([$Sheet1.C2:.C3];&quot;Done&quot;)"')
    repeated = cell("Done", 'table:number-columns-repeated="3"')
    data = sheet(cell("Apple") + shown + counted, repeated + cell("Done"))
    assert keys("odf", data) == ["Sheet1!A1", "Sheet1!D2"]
    result, warnings = outcome("odf", data)
    assert 'office:string-value="APPLE"><text:p>APPLE<' in content(result)
    assert "Sheet1!C2: not translated" in warnings
    assert cell("=A1") in content(translated("odf", data, saying("=A1")))


@pytest.mark.parametrize(
    ("condition", "left"),
    [
        ("of:cell-content-is-in-list(&quot;Done&quot;;&quot;Late&quot;)", ["Open", "Pear"]),
        ("of:cell-content-is-in-list([.$C$1])", []),
        ("of:cell-content()=&quot;Open&quot;", ["Done", "Pear"]),
        ("of:is-true-formula(LEN([.$C$1])&gt;2)", ["Done", "Open"]),
        ("of:cell-content-is-whole-number() and cell-content()&gt;1", ["Done", "Open", "Pear"]),
    ],
)
def test_allowed_values(condition, left):
    rule = f'<table:content-validation table:name="v" table:condition="{condition}"/>'
    checked = 'table:content-validation-name="v"'
    row = cell("Done", checked) + cell("Open", checked) + cell("Pear")
    data = sheet(row, before=f"<table:content-validations>{rule}</table:content-validations>")
    assert sources("odf", data) == left


def test_a_filter_keeps_what_it_shows():
    rule = '<table:filter-condition table:field-number="0" table:operator="=" table:value="Done"/>'
    cells = 'table:target-range-address="Sheet1.A1:Sheet1.A3"'
    database = f"<table:database-range {cells}>{rule}</table:database-range>"
    after = f"<table:database-ranges>{database}</table:database-ranges>"
    data = sheet(cell("State"), cell("Done"), cell("Open"), after=after)
    assert sources("odf", data) == ["State", "Open"]


def test_a_chart_follows_its_cells():
    chart = (
        "<office:body><office:chart><chart:title><text:p>Sales</text:p></chart:title>"
        '<chart:categories table:cell-range-address="Sheet1.A1"/>'
        f"<table:table>{cell('Apple')}</table:table></office:chart></office:body>"
    )
    shapes = '<table:shapes><draw:object xlink:href="./Object 1"/></table:shapes>'
    extra = {"Object 1/content.xml": open_part("content", chart)}
    data = sheet(cell("Apple"), inside=shapes, extra=extra)
    assert sources("odf", data) == ["Apple", "Sales"]
    assert b">APPLE<" in members(translated("odf", data))["Object 1/content.xml"]


def test_a_cell_that_would_be_cut_off_wraps_and_its_row_grows():
    result = content(translated("odf", sheet(cell("one") + cell("1")), saying("a few more words")))
    assert 'fo:wrap-option="wrap"' in result and "style:row-height=" in result


def test_an_encrypted_file_is_named():
    manifest = "<manifest><file-entry><encryption-data/></file-entry></manifest>"
    extra = {"META-INF/manifest.xml": manifest, "content.xml": b"\xff\0"}
    with pytest.raises(InputError, match="encrypted; save it with no password"):
        read("odf", open_document("text", "", extra=extra))
