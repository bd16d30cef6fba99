import io

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given, settings
from hypothesis import strategies as st
from support.documents import mirror, phrases, read, same, saying, sources, translated
from support.office import converted, members, outcome, saved, with_parts, zipped

from dragoman import InputError


def minimal(body):
    """Its main part is known only from the package's relationship."""
    link = '<Relationship Id="a" Type="x/officeDocument" Target="/Word/Main%20Part.xml"/>'
    names = nsdecls("w", "wp", "a")
    document = f"<w:document {names}><w:body>{body}</w:body></w:document>"
    rels = f"<Relationships>{link}</Relationships>"
    return zipped({"_rels/.rels": rels, "word/main part.xml": document})


def body_of(data):
    return members(data)["word/main part.xml"].decode()


def field(code, shown):
    mark = '<w:r><w:fldChar w:fldCharType="{}"/></w:r>'.format
    instruction = f"<w:r><w:instrText>{code}</w:instrText></w:r>"
    return mark("begin") + instruction + mark("separate") + run(shown) + mark("end")


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


@pytest.fixture(scope="module")
def letter():
    document = docx.Document()
    document.add_heading("The house is old.")
    document.add_table(1, 2).cell(0, 1).text = "The garden is large."
    document.sections[0].footer.paragraphs[0].text = "The dog is small."
    content = [
        run("The re") + '<w:proofErr w:type="spellStart"/>' + run("d ", '<w:lang w:val="en-GB"/>'),
        '<w:bookmarkStart w:id="1" w:name="a"/>'
        + run("car", "<w:b/>")
        + '<w:bookmarkEnd w:id="1"/>',
        run(" is on page ") + field("PAGE", "3") + run(" of "),
        f'<w:hyperlink w:anchor="a">{run("the book")}</w:hyperlink>' + run("."),
        "<w:del w:id='2' w:author='a'><w:r><w:delText>gone</w:delText></w:r></w:del>",
        "<w:r><w:tab/></w:r>" + field('HYPERLINK \\l "a"', "Thank you."),
    ]
    document.element.body.insert(1, parse_xml(f"<w:p {nsdecls('w')}>{''.join(content)}</w:p>"))
    return saved(document)


def test_runs_make_whole_sentences_and_keep_their_formats(letter):
    assert sources("docx", letter) == [
        "The house is old.",
        "The red car is on page ¤ of the book.¤Thank you.",
        "The garden is large.",
        "The dog is small.",
    ]
    result = translated("docx", letter)
    paragraph = docx.Document(io.BytesIO(result)).paragraphs[1]
    assert paragraph.text == "THE RED CAR IS ON PAGE 3 OF THE BOOK.\tTHANK YOU."
    assert [run.text for run in paragraph.runs if run.bold] == ["CAR"]
    assert [link.text for link in paragraph.hyperlinks] == ["THE BOOK"]
    before, after = members(letter), members(result)
    changed = {name for name in before if before[name] != after[name]}
    assert changed == {
        "word/document.xml",
        "word/footer1.xml",
        "word/styles.xml",
        "docProps/core.xml",
    }
    for kept in (b"<w:fldChar ", b"<w:bookmark", b"gone", b"PAGE<", b"HYPERLINK"):
        assert after["word/document.xml"].count(kept) == before["word/document.xml"].count(kept)
    assert members(translated("docx", letter, same)) == before


@settings(max_examples=10, derandomize=True)
@given(st.lists(st.tuples(phrases, st.booleans(), st.booleans()), min_size=1, max_size=5))
def test_every_word_keeps_its_format_when_it_moves(runs):
    def formats(paragraph):
        return [(w.upper(), r.bold, r.italic) for r in paragraph.runs for w in r.text.split()]

    document = docx.Document()
    paragraph = document.add_paragraph()
    for text, bold, italic in runs:
        added = paragraph.add_run(f"{text} ")
        added.bold, added.italic = bold, italic
    result = docx.Document(io.BytesIO(translated("docx", saved(document), mirror)))
    assert formats(result.paragraphs[0]) == formats(paragraph)[::-1]


def test_bad_archives_are_named(letter):
    for data, message in (
        (letter[:-100], "damaged"),
        (b"Dear Ann", "not a DOCX file"),
        (zipped({"a": ""}), "no Word document"),
        (zipped({"a": bytes(257 << 20)}), "unzips to over 256 MiB"),
        (
            zipped(members(letter) | {"word/document.xml": "\n<a>"}),
            "document.xml, line 2: malformed",
        ),
    ):
        with pytest.raises(InputError, match=message):
            read("docx", data)


def test_alt_texts_and_charts_are_translated():
    picture = (
        '<wp:inline><wp:docPr id="1" name="Picture" descr="A dog" title="dog.png"/></wp:inline>'
    )
    data = minimal(f"<w:p>{run('See ')}<w:r><w:drawing>{picture}</w:drawing></w:r></w:p>")
    chart = (
        "<c xmlns:a='a'><rich><a:p><a:r><a:t>Sales</a:t></a:r></a:p></rich><tx><v>Cars</v></tx></c>"
    )
    data = with_parts(data, "word/main part.xml", chart=chart, oleObject="")
    result, warnings = outcome("docx", data)
    assert sources("docx", result) == ["SEE ¤", "A DOG", "SALES", "CARS"]
    assert 'name="Picture" descr="A DOG" title="dog.png"' in body_of(result)
    assert "oleObject.xml is not translated" in warnings


def test_a_bound_control_keeps_its_translation():
    control = "<w:sdtPr><w:dataBinding w:xpath='/title'/></w:sdtPr>"
    data = minimal(
        f"<w:p><w:sdt>{control}<w:sdtContent>{run('Title')}</w:sdtContent></w:sdt></w:p>"
    )
    result = body_of(translated("docx", data))
    assert "TITLE" in result and "<w:sdtPr></w:sdtPr>" in result


def test_a_text_box_that_overflows_is_a_warning():
    box = f"<txbx><w:txbxContent><w:p>{run('Note')}</w:p></w:txbxContent></txbx>"
    shape = f'<wsp><spPr><a:xfrm><a:ext cx="914400" cy="300000"/></a:xfrm></spPr>{box}</wsp>'
    data = minimal(f"<w:p><w:r><w:drawing>{shape}</w:drawing></w:r></w:p>")
    assert not outcome("docx", data)[1]
    assert "may not fit its box" in outcome("docx", data, saying("a long note " * 5))[1]


def test_the_language_and_the_direction_are_set(letter):
    german = members(translated("docx", letter))
    assert b'<w:lang w:val="de" ' in german["word/styles.xml"]
    assert b"bidi/>" not in german["word/document.xml"]
    data = minimal(f"<w:p><w:pPr><w:jc w:val='left'/></w:pPr>{run('Old', '<w:b/>')}</w:p><w:p/>")
    hebrew = translated("docx", data, saying("בית New York"), target="he")
    assert "<w:pPr><w:bidi/><w:jc" in body_of(hebrew)
    assert "<w:p><w:pPr><w:bidi/></w:pPr></w:p>" in body_of(hebrew)
    assert '<w:b/><w:bCs/><w:rtl/><w:lang w:bidi="he"/>' in body_of(hebrew)
    assert '<w:bCs/><w:lang w:bidi="he"/></w:rPr><w:t xml:space="preserve">New York<' in body_of(
        hebrew
    )
    back = body_of(translated("docx", hebrew, saying("House"), source="he", target="en"))
    assert "<w:bidi/>" not in back and "<w:rtl/>" not in back
    arabic = members(translated("docx", letter, target="ar"))["word/document.xml"]
    assert b"<w:bidiVisual/><w:tblW" in arabic and b"<w:bidi/><w:docGrid" in arabic


@pytest.mark.slow
def test_libreoffice_opens_a_translation(t5, letter, tmp_path):
    (tmp_path / "en.docx").write_bytes(letter)
    t5.translate_file(tmp_path / "en.docx", tmp_path / "de.docx")
    files = {"de.docx": (tmp_path / "de.docx").read_bytes()}
    text = converted(tmp_path, files, "txt:Text (encoded):UTF8")["de"].decode()
    assert "Das Haus ist alt." in text and "Der Garten ist groß." in text and "rote Auto" in text


def test_hidden_text_inside_a_sentence_stays_out_of_it():
    hidden = run("check this ", "<w:vanish/>") + run("name ", "<w:b/><w:vanish/>")
    shown = run("old", '<w:vanish w:val="0"/>')
    data = minimal(f"<w:p>{run('The ')}{hidden}{shown}{run(' house')}</w:p><w:p>{hidden}</w:p>")
    assert sources("docx", data) == ["The old house", "check this name "]
    assert hidden in body_of(translated("docx", data, mirror))


def test_templates_and_files_with_macros_are_read(letter):
    assert sources("dotx", letter) == sources("docx", letter)
    result, warnings = outcome("docm", with_parts(letter, "word/document.xml", vbaProject="code"))
    assert members(result)["vbaProject.xml"] == b"code" and "macros are not translated" in warnings


def test_a_malformed_address_of_a_link_does_no_harm(letter):
    link = (
        b'<Relationship Id="z" Type="x/hyperlink" Target="http://[a b" TargetMode="External"/></R'
    )
    parts, name = members(letter), "word/_rels/document.xml.rels"
    data = zipped(parts | {name: parts[name].replace(b"</R", link)})
    assert link in members(translated("docx", data))[name]
