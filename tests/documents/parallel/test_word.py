import io

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from support import office
from support.documents import same, translated


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(code, shown):
    mark = '<w:r><w:fldChar w:fldCharType="{}"/></w:r>'.format
    code = f"<w:r><w:instrText>{code}</w:instrText></w:r>"
    return mark("begin") + code + mark("separate") + run(shown) + mark("end")


def style(name):
    return f'<w:pPr><w:pStyle w:val="{name}"/></w:pPr>'


def both(document, **reading):
    data = office.saved(document)
    return docx.Document(io.BytesIO(translated("docx", data, bilingual=True, **reading)))


def xpath(paragraph, path):
    return paragraph.paragraph_format.element.xpath(path)


def of_paragraphs(*contents):
    document = docx.Document()
    for content in contents:
        document.element.body.sectPr.addprevious(parse_xml(f"<w:p {nsdecls('w')}>{content}</w:p>"))
    return document


TAB, PAGE = "<w:r><w:tab/></w:r>", '<w:br w:type="page"/>'
ENTRY = f'<w:hyperlink w:anchor="a">{run("1.2")}{TAB}{run("one")}{TAB}{field("PAGEREF a", "3")}'


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (style("Quote") + run("one"), [("Quote", "one"), ("Quote", "ONE")]),
        (run("OK"), [("Normal", "OK")]),
        (style("Heading1") + run("one"), [("Heading 1", "one / ONE")]),
        (style("ListNumber") + run("one"), [("List Number", "one\nONE")]),
        ("<w:pPr><w:sectPr/></w:pPr>" + run("one"), [("Normal", "one\nONE")]),
        (f"{ENTRY}</w:hyperlink>", [("Normal", "1.2\tone / ONE\t3")]),
    ],
)
def test_a_translation_follows_its_paragraph(content, expected):
    assert [(p.style.name, p.text) for p in both(of_paragraphs(content)).paragraphs] == expected


def test_a_translation_stays_on_its_source_s_page():
    [paragraph] = both(of_paragraphs(f"<w:r><w:t>one</w:t>{PAGE}</w:r>")).paragraphs
    found = xpath(paragraph, ".//w:t/text() | .//w:br/@w:type")
    assert found == ["one", "ONE", "page"]


def test_what_has_an_id_or_a_count_stands_once():
    bookmark = '<w:bookmarkStart w:id="1" w:name="a"/>{}<w:bookmarkEnd w:id="1"/>'
    note, picture = '<w:r><w:footnoteReference w:id="2"/></w:r>', "<w:r><w:drawing/></w:r>"
    added = f'<w:ins w:id="3" w:author="a">{run(" page ")}</w:ins>'
    content = bookmark.format(run("figure ") + field("SEQ Figure", "1")) + note + picture + added
    source, translation = both(of_paragraphs(content + field("PAGE", "7"))).paragraphs
    assert translation.text == "FIGURE 1 PAGE 7"
    assert xpath(source, ".//@w:id") == ["1", "1", "2", "3"]
    assert not xpath(translation, ".//@w:id | .//w:drawing")
    assert xpath(translation, ".//w:instrText/text()") == ["PAGE"]


def test_a_cell_holds_both_and_each_has_its_language_and_direction():
    document = docx.Document()
    document.add_table(1, 1).cell(0, 0).paragraphs[0].add_run("one").bold = True
    source, translation = both(document, target="he").tables[0].cell(0, 0).paragraphs
    assert (source.text, xpath(source, ".//w:bidi | .//w:lang")) == ("one", [])
    assert [(each.text, each.bold) for each in translation.runs] == [("ONE", True)]
    assert xpath(translation, "w:pPr/w:bidi/@w:val | .//w:lang/@w:bidi") == ["1", "he"]


def test_a_file_with_no_new_text_keeps_its_bytes():
    data = office.saved(of_paragraphs(run("one")))
    assert translated("docx", data, same, bilingual=True) == data
