import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pikepdf = pytest.importorskip("pikepdf")

import pypdf  # noqa: E402
from support import shared  # noqa: E402
from support.documents import phrases, read, same, saying, shout, sources, translated  # noqa: E402
from support.pdf import add_form, build, extracted, inked, line, lines, rendered  # noqa: E402

from dragoman.documents.core.document import Malformed  # noqa: E402
from dragoman.documents.pdf import system_fonts  # noqa: E402
from dragoman.text.marked import Marked, Tag  # noqa: E402

CELL = "70 694 100 18 re S\n"
SAMPLES = ["single-column", "table-and-picture", "two-column-paper"]


def written(data, *translations, **reading):
    document = read("pdf", data, **reading)
    for segment, text in zip(document.segments, translations, strict=False):
        segment.translation = Marked(text) if isinstance(text, str) else text
    return document.write(), [w for segment in document.segments for w in segment.warnings]


def test_the_source_is_gone_and_the_rest_stays_in_place():
    data = build("BT /R 10 Tf 1 Tc 2 Tw 72 700 Td [(Old dog) -9000 (1234)] TJ 20 TL (5678) ' ET")
    output = translated("pdf", data, saying("Hund"))
    assert sorted(extracted(output)[0].split()) == ["1234", "5678", "Hund"]
    for number in ("1234", "5678"):
        assert inked(output, number) == pytest.approx(inked(data, number), abs=0.01)
    assert inked(output, "Hund")[:2] == pytest.approx((72.7, 700), abs=0.5)


def test_size_colour_weight_and_graphics_are_kept():
    data = build("0 0 1 rg 50 50 200 200 re f 1 0 0 rg " + line("Heading", font="B", size=30))
    output = translated("pdf", data, saying("Hm"))
    assert inked(output, "H")[3] == pytest.approx(inked(data, "H")[3], abs=1.5)
    assert (255, 0, 0) in dict(map(reversed, rendered(output).getcolors(9999)))
    below = (0, 200, 612, 792)
    assert rendered(output).crop(below) == rendered(data).crop(below)
    with pikepdf.open(io.BytesIO(output)) as pdf:
        assert "Bold" in str(pdf.pages[0].Resources.Font.T0.BaseFont)


def test_a_centred_line_stays_centred():
    output, _ = written(build(line("Title", 296.7) + line("Body", y=600)), "A long title")
    left, _, right, _ = inked(output, "A long title")
    assert (left + right) / 2 == pytest.approx(306, abs=1)


def test_free_room_is_used_before_the_type_shrinks():
    output, warnings = written(build(line("Hi")), "Hund " * 60 + "Ende")
    _, bottom, _, top = inked(output, "E")
    assert top < 690 and top - bottom == pytest.approx(7, abs=0.4) and not warnings


@pytest.mark.parametrize(("count", "warned"), [(5, False), (40, True)])
def test_text_stays_in_its_cell_and_warns_when_it_is_unreadable(count, warned):
    text = " ".join(["Hund"] * (count - 1) + ["Ende"])
    output, warnings = written(build(CELL + line("Dog", 74)), text)
    assert extracted(output) == [text]
    _, bottom, right, _ = inked(output, "Ende")
    assert right < 170 and bottom > 694
    assert bool(warnings) == warned and all("readable size" in w for w in warnings)


def test_text_that_cannot_fit_at_all_is_whole_and_warned_of():
    output, [warning] = written(build(CELL + line("Dog", 74)), "Hund " * 300)
    assert extracted(output)[0].count("Hund") == 300 and "runs over" in warning


def test_a_leader_gives_way_to_a_longer_entry():
    data = build(line("Start " + "." * 100 + " 7"))
    output, _ = written(data, "Ein viel längerer Anfang")
    assert inked(output, "Anfang")[2] < inked(output, "...")[0]
    assert inked(output, "7") == pytest.approx(inked(data, "7"), abs=0.01)


@pytest.mark.parametrize(
    "turn", ["0 1 -1 0 300 100", "-1 0 0 -1 400 300", "0.8 0.6 -0.6 0.8 99 99"]
)
def test_turned_and_cropped_pages(turn):
    def change(pdf):
        pdf.pages[0].Rotate, pdf.pages[0].CropBox = 90, [50, 50, 500, 500]

    data = build(f"{turn} cm " + line("Hello there", 0, 0), change=change)
    output, warnings = written(data, "Hello you")
    assert inked(output, "Hello") == pytest.approx(inked(data, "Hello"), abs=1.5) and not warnings


def test_each_use_of_a_form_has_its_own_translation():
    page = "q 1 0 0 1 0 -300 cm /F Do Q"
    data = build(page, page, change=lambda pdf: add_form(pdf, "F", line("Old dog")))
    assert extracted(written(data, "Hund")[0]) == ["Hund", "Old dog"]
    with pikepdf.open(io.BytesIO(written(data, "Hund", "Katze")[0])) as pdf:
        streams = [each.read_bytes() for each in pdf.objects if isinstance(each, pikepdf.Stream)]
    assert not any(b"Old dog" in stream for stream in streams)


def test_a_link_and_its_underline_follow_their_words():
    def change(pdf):
        action = {"/S": pikepdf.Name.URI, "/URI": "https://example.org/"}
        link = {"/Subtype": pikepdf.Name.Link, "/Rect": [72, 697, 94, 709], "/A": action}
        pdf.pages[0].Annots = [pdf.make_indirect(link)]

    data = build(line("Click to see more") + "72 698.5 21.7 0.6 re f", change=change)
    output, _ = written(data, Marked("Um mehr zu sehen, klicken", (Tag(18, 25, -1),)))
    [link] = [each.get_object() for each in pypdf.PdfReader(io.BytesIO(output)).pages[0]["/Annots"]]
    left, _, right, _ = inked(output, "klicken")
    assert link["/A"]["/URI"] == "https://example.org/"
    assert (link["/Rect"][0], link["/Rect"][2]) == pytest.approx((left, right), abs=1.5)
    assert rendered(output).getpixel((80, 93)) == (255, 255, 255)
    assert rendered(output).getpixel((int(left) + 9, 93)) != (255, 255, 255)


def test_language_title_and_outline():
    def change(pdf):
        with pdf.open_metadata() as xmp, pdf.open_outline() as outline:
            xmp["dc:title"] = "The old dog"
            outline.root.append(pikepdf.OutlineItem("First part", 0))

    output = translated("pdf", build(line("Word"), change=change), target="pt-br")
    reader = pypdf.PdfReader(io.BytesIO(output))
    assert reader.root_object["/Lang"] == "pt-BR"
    assert reader.metadata.title == reader.xmp_metadata.dc_title["x-default"] == "THE OLD DOG"
    assert reader.outline[0].title == "FIRST PART"


@pytest.mark.parametrize(
    ("target", "text"),
    [
        ("pl", "Zażółć gęślą jaźń"),
        ("ru", "Старая собака"),
        ("he", "כלב זקן רואה 25 חתולים"),
        ("ar", "الكلب العجوز يرى PDF هنا"),
        ("hi", "बूढ़ा कुत्ता बिल्ली"),
    ],
)
def test_other_scripts_can_be_read_back(target, text):
    if not system_fonts.Fonts(target).choose(
        system_fonts.Wanted("", "sans", False, False), text[:4]
    ):
        pytest.skip(f"needs a font for {target}")
    output, warnings = written(build(line("Old dog")), text, target=target)
    assert sources("pdf", output) == [text] and not warnings


def test_with_no_fonts_installed_latin_works_and_the_rest_is_named(monkeypatch):
    monkeypatch.setattr(system_fonts, "_FOLDERS", ())
    monkeypatch.delenv(system_fonts.FOLDERS_VARIABLE, raising=False)
    data = build(lines("One dog.", "Two dogs.", "Three dogs."))
    output, [warning] = written(data, "Größe", "Œuvre", "犬")
    assert "Three dogs." in extracted(output)[0] and "Größe" in extracted(output)[0]
    assert "left untranslated" in warning and "U+72AC" in warning
    with pytest.raises(Malformed, match="no font on this machine has"):
        written(data, "犬", "犬", "犬")


@pytest.mark.parametrize("name", SAMPLES)
def test_samples(name):
    data = shared(f"data/formats/pdf/{name}.pdf").read_bytes()
    assert translated("pdf", data, same) == data
    document = read("pdf", data)
    for segment in document.segments:
        segment.translation = shout(segment.source)
    output = document.write()
    assert output == document.write() == translated("pdf", data)
    left = re.findall(r"\b(?:the|and|is|of)\b", " ".join(extracted(output)))
    assert not left and not any(segment.warnings for segment in document.segments)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.tuples(phrases, st.integers(12, 40), st.integers(1, 4)), min_size=1, max_size=6))
def test_no_two_letters_overlap_and_no_word_is_lost(items):
    import pdfplumber

    page, y = "", 700
    for text, step, _ in items:
        page += line(f"The {text}.", y=y) + line(f"The {text}.", 330, y - 3)
        y -= step
    document = read("pdf", build(page))
    for segment, (_, _, times) in zip(document.segments, items * 2, strict=False):
        segment.translation = Marked(" ".join([segment.source.text.upper()] * times))
    output = document.write()
    assert sorted(extracted(output)[0].split()) == sorted(
        word for segment in document.segments for word in segment.translation.text.split()
    )
    words = pdfplumber.open(io.BytesIO(output)).pages[0].extract_words(y_tolerance=0.1)
    for index, a in enumerate(words):
        for b in words[:index]:
            across = min(a["x1"], b["x1"]) - max(a["x0"], b["x0"])
            down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
            assert min(across, down) < 0.6


def test_an_inline_picture_and_an_unbalanced_state_survive():
    picture = "Q q 50 0 0 50 99 99 cm BI /W 1 /H 1 /BPC 8 /CS /G ID @ EI Q "
    data = build(picture + line("Old dog") + "q 2 0 0 2 0 0 cm")
    output, _ = written(data, "Old cat")
    assert rendered(output).getpixel((120, 670)) == (64, 64, 64)
    assert inked(output, "Old") == pytest.approx(inked(data, "Old"), abs=0.5)
