"""A sentence that is wrapped with line breaks is translated whole."""

import io

import docx
import openpyxl
import pptx
import pytest
from support.documents import mirror, same, saying, sources, translated
from support.office import members, open_document, saved, zipped
from support.projects import Folder, write

WRAPPED = "We want to build a\nnew house for the\nwhole family"


def word(text):
    document = docx.Document()
    document.add_paragraph(text)
    return saved(document)


def deck(text):
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = text.replace("\n", "\v")
    return saved(deck)


def workbook(text):
    book = openpyxl.Workbook()
    book.active["A1"] = text
    return saved(book)


def open_text(text):
    return open_document(
        "text", "<text:p>{}</text:p>".format(text.replace("\n", "<text:line-break/>"))
    )


def open_sheet(text):
    lines = "".join(f"<text:p>{line}</text:p>" for line in text.split("\n"))
    row = f"<table:table-row><table:table-cell>{lines}</table:table-cell></table:table-row>"
    return open_document("spreadsheet", f'<table:table table:name="Sheet1">{row}</table:table>')


def odf_lines(data):
    from lxml import etree

    content = members(data)["content.xml"].replace(b"<text:line-break/>", b"\n")
    return "\n".join("".join(p.itertext()) for p in etree.fromstring(content).iter("{*}p"))


FILES = [
    ("docx", word, lambda data: docx.Document(io.BytesIO(data)).paragraphs[0].text),
    ("pptx", deck, lambda d: pptx.Presentation(io.BytesIO(d)).slides[0].shapes.title.text),
    ("xlsx", workbook, lambda data: openpyxl.load_workbook(io.BytesIO(data)).active["A1"].value),
    ("odt", open_text, odf_lines),
    ("ods", open_sheet, odf_lines),
]


@pytest.mark.parametrize(("format", "make", "shown"), FILES)
def test_it_is_translated_whole_and_gets_as_many_lines(format, make, shown):
    data, german = make(WRAPPED), "Wir wollen ein neues Haus für die ganze Familie bauen"
    assert sources(format, data)[0] == WRAPPED.replace("\n", " ")
    result = translated(format, data, saying(german))
    lines = ["Wir wollen ein neues", "Haus für die ganze", "Familie bauen"]
    assert [line.strip() for line in shown(result).splitlines()] == lines
    assert sources(format, result, source="de")[0] == german
    assert shown(translated(format, data, saying("Hausbau"))) == "Hausbau"
    assert translated(format, data, same) == data


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "Ann Lee¤12 Garden Road¤Leeds LS1 4AP¤ann@example.org"),
        ("en", "Write to us any day¤www.example.org"),
        ("en", "Ann Lee¤head gardener"),
        ("en", "Shopping list¤red apples¤green pears"),
        ("en", "easy to set up¤cheap to run all year¤no contract"),
        ("en", "Kind regards,¤Ann"),
        ("en", "The wind is in the trees¤The moon is on the sea"),
        ("en", "You will need these things:¤a spade¤b) a rake"),
        ("en", "What we did last year¤- dug a pond"),
        ("en", "Plan A¤Plan B"),
        ("en", "Welcome to the|Leeds office¤Open daily"),
        ("en", "WE WANT TO BUILD A|NEW HOUSE FOR THE|WHOLE FAMILY"),
        ("en", "Flat 4 Block A¤Leeds"),
        ("en", "Annual report|of the board"),
        ("en", "Our garden grows|fresh food|all year.¤Come and see."),
        ("de", "Willkommen in der|Gärtnerei"),
        ("sv", "Vi vill bygga ett|nytt hus"),
        ("ja", "私たちは家族のために、|新しい家を建てます。¤東京¤大阪"),
    ],
)
def test_lines_that_stand_alone_stay_lines(language, text):
    data = word(text.replace("¤", "\n").replace("|", "\n"))
    assert sources("docx", data, source=language, target="fr") == [
        text.replace("|", "" if language == "ja" else " ")
    ]


def test_a_page_break_is_no_wrap():
    document = docx.Document()
    paragraph = document.add_paragraph("We want to build a")
    paragraph.add_run().add_break(docx.enum.text.WD_BREAK.PAGE)
    paragraph.add_run("new house")
    assert sources("docx", saved(document)) == ["We want to build a¤new house"]


def test_formats_follow_their_words_across_the_lines():
    document = docx.Document()
    paragraph = document.add_paragraph("We want a ")
    paragraph.add_run("large and\nnew").bold = True
    paragraph.add_run(" house")
    [result] = docx.Document(io.BytesIO(translated("docx", saved(document), mirror))).paragraphs
    assert " ".join(run.text for run in result.runs if run.bold).split() == ["NEW", "AND", "LARGE"]
    assert result.text.split() == "HOUSE NEW AND LARGE A WANT WE".split()
    assert result.text.count("\n") == 1


@pytest.mark.parametrize(("format", "make", "shown"), FILES)
def test_sync_keeps_a_persons_own_lines(tmp_path, format, make, shown):
    project = Folder(tmp_path, f"en.{format}", make(WRAPPED))
    project.sync()
    assert project.states() == {"draft"}
    parts = members(project.target.read_bytes())
    write(project.target, zipped({n: c.replace(b"WE WANT", b"Wir") for n, c in parts.items()}))
    corrected = shown(project.target.read_bytes())
    write(project.source, zipped(members(make(WRAPPED)) | {"new.txt": "x"}))
    project.sync()
    assert "new.txt" in members(result := project.target.read_bytes())
    assert shown(result) == corrected and corrected.startswith("Wir") and not project.asked
