"""Cross-references and tables of contents show the translation of their targets."""

import io
import re

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from support.documents import mirror, shout, sources, translated
from support.office import members, open_document, outcome, saved, zipped
from support.projects import Folder, write

MARK = '<w:r><w:fldChar w:fldCharType="{}"/></w:r>'.format


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(code, *shown):
    start = f"{MARK('begin')}<w:r><w:instrText>{code}</w:instrText></w:r>{MARK('separate')}"
    return start + "".join(map(run, shown)) + MARK("end")


def simple(code, shown):
    return f'<w:fldSimple w:instr="{code}">{run(shown)}</w:fldSimple>'


def bookmark(name, inner):
    start = f'<w:bookmarkStart w:id="{name[-1]}" w:name="{name}"/>'
    return f'{start}{inner}<w:bookmarkEnd w:id="{name[-1]}"/>'


def word(*paragraphs, header=""):
    document = docx.Document()
    for at, inner in enumerate(paragraphs):
        document.element.body.insert(at, parse_xml(f"<w:p {nsdecls('w')}>{inner}</w:p>"))
    if header:
        document.sections[0].header.part.element.append(
            parse_xml(f"<w:p {nsdecls('w')}>{header}</w:p>")
        )
    return saved(document)


def shown(data, part="word/document.xml"):
    paragraphs = members(data)[part].decode().split("</w:p>")[:-1]
    return ["".join(re.findall(r"<w:t(?: [^>]*)?>([^<]*)", each)) for each in paragraphs]


HEADING = bookmark("_Ref1", run("The old house"))


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        (field(r" REF _Ref1 \h ", "The old", " house"), "THE OLD HOUSE"),
        (simple("REF _ref1", "The old house"), "THE OLD HOUSE"),
        (field("REF _Ref1", "An earlier title"), "THE OLD HOUSE"),
        (field(r"REF _Ref1 \* Lower", "the old house"), "the old house"),
        (field("REF gone", "The old house"), "THE OLD HOUSE"),
        (field(r"REF _Ref1 \r", "2.1 (iii)"), "2.1 (iii)"),
        (field(r"REF _Ref1 \p", "below"), "BELOW"),
        (simple(r"PAGEREF _Ref1 \p", "on page 2"), "ON PAGE 2"),
        (field("PAGEREF _Ref1", "2"), "2"),
    ],
)
def test_a_reference_shows_its_targets_translation(reference, expected):
    data = word(run("See ") + reference, reference, HEADING)
    result, warnings = outcome("docx", data)
    assert shown(result) == [f"SEE {expected}", expected, "THE OLD HOUSE"] and not warnings
    codes = re.compile(rb"(?i)REF \w+|<w:fld\w+")
    before, after = (codes.findall(members(each)["word/document.xml"]) for each in (data, result))
    assert before == after


def test_a_reference_may_be_to_a_captions_label():
    caption = bookmark("_Ref2", run("Figure ") + field("SEQ Figure", "1")) + run(": a door")
    result = translated("docx", word(caption, run("See ") + field("REF _Ref2", "Figure 1")))
    assert shown(result) == ["FIGURE 1: A DOOR", "SEE FIGURE 1"]


def test_a_reference_with_no_target_is_a_warning():
    result, warnings = outcome("docx", word(run("See ") + field("REF gone", "The shed")))
    assert shown(result) == ["SEE The shed"] and "'The shed' is not translated" in warnings


def test_a_running_head_shows_the_translated_heading():
    data = word(HEADING, header=field('STYLEREF "Heading 1"', "The old house"))
    assert shown(translated("docx", data), "word/header1.xml")[-1] == "THE OLD HOUSE"


def by_context(marked):
    """A heading gets another wording than the same words in the table of contents."""
    if marked.text == "The old house":
        end = len("Altbau")
        tags = tuple(t._replace(start=min(t.start, end), end=min(t.end, end)) for t in marked.tags)
        return marked._replace(text="Altbau", tags=tags)
    return shout(marked)


def test_the_table_of_contents_has_the_headings_wording():
    entry = run("1 The old house") + "<w:r><w:tab/></w:r>" + field("PAGEREF _Toc1", "2")
    linked = f'<w:hyperlink w:anchor="_Toc1">{entry}</w:hyperlink>'
    opening = field("TOC").removesuffix(MARK("end"))
    data = word(opening + linked, entry + MARK("end"), bookmark("_Toc1", run("The old house")))
    result = translated("docx", data, by_context)
    assert shown(result) == ["1 Altbau2", "1 Altbau2", "Altbau"]
    assert docx.Document(io.BytesIO(result)).paragraphs[0].hyperlinks[0].text == "1 Altbau\t2"


def test_in_sync_references_follow_a_corrected_heading_and_keep_their_order(tmp_path):
    sentence = field("REF _Ref1", "The old house") + run(" or ") + field("REF _Ref2", "Shed")
    paragraphs = HEADING, bookmark("_Ref2", run("Shed")), sentence
    project = Folder(tmp_path, "en.docx", word(*paragraphs))
    parts = members(translated("docx", project.source.read_bytes(), mirror))
    body = parts["word/document.xml"].replace(b"HOUSE OLD THE", b"Altbau", 1)
    write(project.target, zipped(parts | {"word/document.xml": body}))
    project.sync()
    write(project.source, word(*paragraphs, run("More")))
    project.sync()
    assert shown(project.target.read_bytes()) == ["Altbau", "SHED", "SHED OR Altbau", "MORE"]


def test_opendocuments_references():
    reference = '<text:{0}-ref text:reference-format="{1}" text:ref-name="{2}">{3}</text:{0}-ref>'
    body = (
        '<text:p><text:a xlink:href="#__RefHeading_1">The old house<text:tab/>2</text:a></text:p>'
        '<text:h><text:bookmark-start text:name="__RefHeading_1"/>The old house'
        '<text:bookmark-end text:name="__RefHeading_1"/></text:h>'
        '<text:p>Figure <text:sequence text:ref-name="f">1</text:sequence>: a door</text:p><text:p>'
        + reference.format("bookmark", "text", "__RefHeading_1", "The old house")
        + reference.format("bookmark", "page", "__RefHeading_1", "2")
        + reference.format("sequence", "category-and-value", "f", "Figure 1")
        + reference.format("sequence", "caption", "f", "a door")
        + "</text:p>"
    )
    result, warnings = outcome("odf", open_document("text", body), by_context)
    content = members(result)["content.xml"].decode()
    assert re.findall(r">([^<]*)</text:\w+-ref>", content) == ["Altbau", "2", "FIGURE 1", "A DOOR"]
    assert sources("odf", result)[0] == "Altbau¤2" and not warnings
