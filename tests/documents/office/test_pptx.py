import io

import openpyxl
import pptx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.enum.shapes import MSO_SHAPE
from pptx.util import Inches, Pt
from support.documents import awkward, mirror, phrases, read, same, saying, sources, translated
from support.office import converted, keys, members, outcome, saved, with_parts

from dragoman import InputError

SLIDE = "ppt/slides/slide1.xml"


def blank():
    deck = pptx.Presentation()
    return deck, deck.slides.add_slide(deck.slide_layouts[6]).shapes


def opened(data):
    return pptx.Presentation(io.BytesIO(data))


def boxed(text, width=2, height=1):
    deck, shapes = blank()
    box = shapes.add_shape(MSO_SHAPE.RECTANGLE, 0, 0, Inches(width), Inches(height))
    box.text_frame.text = text
    return saved(deck)


@pytest.fixture(scope="module")
def talk():
    deck = pptx.Presentation()
    last, first = (deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(2))
    order = deck.element.sldIdLst
    order.insert(0, order[1])
    last.shapes.title.text, first.shapes.title.text = "The end", "The start\vof it"
    first.notes_slide.notes_text_frame.text = "Speak slowly."
    table = first.shapes.add_table(1, 2, 0, Inches(2), Inches(4), Inches(1))
    table.table.cell(0, 1).text = "Price"
    table.element.nvGraphicFramePr.cNvPr.set("descr", "The prices")
    data = CategoryChartData()
    data.categories = ["Spring", "Summer"]
    data.add_series("Apples", [1, 2])
    data.add_series("Pears", [3, 4])
    chart = last.shapes.add_chart(XL_CHART_TYPE.LINE, 0, Inches(2), Inches(4), Inches(3), data)
    chart.chart.chart_title.text_frame.text = "Sales"
    footer = next(p for p in deck.slide_layouts[5].placeholders if "Footer" in p.name)
    footer.text = "For staff only"
    return saved(deck)


def test_slides_come_in_their_order_with_all_their_text(talk):
    texts = ["The start of it", "Price", "The prices", "Speak slowly.", "The end", "Sales"]
    texts += ["Apples", "Pears", "Spring", "Summer", "For staff only"]
    assert sources("pptx", talk) == texts
    result, warnings = outcome("pptx", talk)
    assert sources("pptx", result, source="de") == [text.upper() for text in texts] and not warnings
    assert keys("pptx", result) == keys("pptx", talk)
    assert keys("pptx", talk)[:2] == ["slide257/shape2/1", "slide257/shape3/r1c2/1"]
    assert sources("pptx", talk, keys=("*/notes/*",)) == ["Speak slowly."]
    assert translated("pptx", talk, same) == talk


def test_a_chart_and_its_workbook_stay_in_step(talk):
    chart = opened(translated("pptx", talk)).slides[1].shapes[1].chart
    assert list(chart.plots[0].categories) == ["SPRING", "SUMMER"]
    assert [(s.name, s.values) for s in chart.series] == [("APPLES", (1, 2)), ("PEARS", (3, 4))]
    cells = openpyxl.load_workbook(io.BytesIO(chart.part.chart_workbook.xlsx_part.blob)).active
    assert list(cells.values) == [(None, "APPLES", "PEARS"), ("SPRING", 1, 3), ("SUMMER", 2, 4)]


def test_smartart_and_comments():
    paragraph = "<a:p><a:r><a:t>Plan</a:t></a:r></a:p>"
    data = with_parts(
        boxed("1"),
        SLIDE,
        diagramData=f"<m xmlns:a='a'><pt><t>{paragraph}</t></pt></m>",
        diagramDrawing=f"<d xmlns:a='a'><sp><txBody>{paragraph}</txBody></sp></d>",
        comments="<cmLst><cm><text>Too long</text></cm></cmLst>",
    )
    assert sources("pptx", data) == ["Plan", "Too long"]
    result = members(translated("pptx", data))
    assert b">PLAN<" in result["diagramData.xml"] and b">PLAN<" in result["diagramDrawing.xml"]
    assert b">TOO LONG<" in result["comments.xml"]


@settings(max_examples=8, derandomize=True, deadline=None)
@given(st.lists(st.tuples(phrases, st.booleans()), min_size=1, max_size=5), awkward)
def test_every_word_keeps_its_format_and_any_text_is_escaped(runs, text):
    def words(paragraph):
        return [(word.upper(), r.font.bold) for r in paragraph.runs for word in r.text.split()]

    deck, shapes = blank()
    [paragraph] = shapes.add_textbox(0, 0, Inches(9), Inches(5)).text_frame.paragraphs
    for phrase, bold in runs:
        run = paragraph.add_run()
        run.text, run.font.bold = f"{phrase} ", bold
    data = saved(deck)
    frame = opened(translated("pptx", data, mirror)).slides[0].shapes[0].text_frame
    assert words(frame.paragraphs[0]) == words(paragraph)[::-1]
    assert opened(translated("pptx", data, saying(text))).slides[0].shapes[0].text == text


def test_text_that_outgrows_its_box_shrinks_or_is_a_warning():
    data = boxed("Short")
    assert b"fontScale" not in members(translated("pptx", data))[SLIDE]
    result, warnings = outcome("pptx", data, saying("some more words " * 4))
    assert b"<a:normAutofit fontScale=" in members(result)[SLIDE] and not warnings
    result, warnings = outcome("pptx", data, saying("Geschwindigkeitsgrenze"))
    [run] = opened(result).slides[0].shapes[0].text_frame.paragraphs[0].runs
    assert Pt(9) < run.font.size < Pt(14) and not warnings
    _, warnings = outcome("pptx", data, saying("some more words " * 40))
    assert "slide 1, Rectangle 1: the translation does not fit" in warnings


def test_a_table_shrinks_only_if_it_has_no_room_to_grow():
    def size(top):
        deck, shapes = blank()
        shapes.add_table(1, 1, 0, Inches(top), Inches(2), Inches(1)).table.cell(0, 0).text = "Short"
        result = opened(translated("pptx", saved(deck), saying("some more words " * 4)))
        return (
            result.slides[0].shapes[0].table.cell(0, 0).text_frame.paragraphs[0].runs[0].font.size
        )

    assert size(top=1) is None and size(top=6.5) < Pt(18)


def test_the_language_and_the_direction_are_set(talk):
    german = members(translated("pptx", talk))
    assert b'<a:rPr lang="de"' in german[SLIDE] and b'rtl="1"' not in german[SLIDE]
    assert b">de</dc:language>" in german["docProps/core.xml"]
    arabic = members(translated("pptx", talk, target="ar"))["ppt/slides/slide2.xml"].decode()
    assert '<a:pPr rtl="1"/>' in arabic and '<a:pPr rtl="1" algn="r"/>' in arabic
    assert 'bandRow="1" rtl="1"' in arabic


def test_a_deck_with_another_suffix_is_named(talk):
    for format in ("docx", "xlsx", "odf"):
        with pytest.raises(InputError, match=r"PowerPoint deck.*end in \.pptx"):
            read(format, talk)


@pytest.mark.slow
def test_libreoffice_opens_a_deck_and_its_own(talk, tmp_path):
    files = {"en.pptx": talk, "de.pptx": translated("pptx", talk)}
    theirs = converted(tmp_path, files, "odp")
    assert {"PRICE", "SPEAK SLOWLY.", "SALES", "PEARS"} <= {*sources("odf", theirs["de"])}
    back = converted(tmp_path, {"back.odp": translated("odf", theirs["en"])}, "pptx")["back"]
    assert {"PRICE", "SPEAK SLOWLY.", "SALES", "PEARS"} <= {*sources("pptx", back)}
