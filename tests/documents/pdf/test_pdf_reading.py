import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pikepdf = pytest.importorskip("pikepdf")

from support import shared  # noqa: E402
from support.documents import phrases, read, same, saying, sources, translated  # noqa: E402
from support.pdf import add_form, build, line, lines  # noqa: E402

from dragoman.documents.core.document import Malformed, OtherFormat  # noqa: E402
from dragoman.documents.pdf import reader as pdf  # noqa: E402
from dragoman.documents.pdf.hyphens import Hyphens  # noqa: E402

SCAN = "q 612 0 0 792 0 0 cm /Scan Do Q\n"
LEFT = ["The old dog sees a cat on the wall and", "barks at it until the owner comes out of"]
RIGHT = ["the house to see what all the noise is", "about."]


def texts(*pages, **how):
    return sources("pdf", build(*pages, **how))


def as_markdown(data, translate=same):
    return translated("pdf", data, translate, text_only=True).decode()


def test_lines_become_paragraphs():
    page = line("A heading", y=720, font="B") + lines(*LEFT, "it.", "Then it sleeps.")
    assert texts(page) == ["A heading", f"{' '.join(LEFT)} it.", "Then it sleeps."]


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [0, 2, 1, 3], [3, 2, 1, 0]])
def test_a_paragraph_goes_on_in_the_next_column_however_it_is_drawn(order):
    drawn = [line(t, 72 + 200 * (i // 2), 700 - 12 * (i % 2)) for i, t in enumerate(LEFT + RIGHT)]
    assert texts("".join(drawn[i] for i in order)) == [" ".join(LEFT + RIGHT)]


def test_a_paragraph_goes_on_past_a_footnote_a_page_number_and_a_header():
    header = line("Annual report", y=760)
    first = header + lines(*LEFT, y=140) + line("A note.", y=100, size=8) + line("1", 300, 40)
    second = header + lines(*RIGHT) + line("2", 300, 40)
    assert texts(first, second) == [
        "Annual report",
        " ".join(LEFT + RIGHT),
        "A note.",
        "Annual report",
    ]
    assert as_markdown(build(first, second)).count("Annual report") == 1


@pytest.mark.parametrize(
    ("before", "after", "joint"),
    [
        ("a transla-", "tion of", "unhyphenate"),
        ("self-", "publishing", "none"),
        ("state-of-", "the-art", "none"),
        ("an open-", "domain task", "none"),
        ("Lucene-", "BM25", "none"),
        ("top-", "20", "none"),
        ("pre-", "and post-war", "space"),
        ("soft\xad", "ware", "unhyphenate"),
        ("see https://example.org/a-", "b", "none"),
        ("a dash -", "here", "space"),
        ("日本", "語", "none"),
    ],
)
def test_hyphens(before, after, joint):
    assert Hyphens(["open-domain questions"]).joint(before, after) == joint


def test_ligatures_and_accents_are_letters():
    def encode(pdf):
        differences = [1, pikepdf.Name.fi, pikepdf.Name.acute]
        pdf.pages[0].Resources.Font.R.Encoding = pikepdf.Dictionary(Differences=differences)

    page = r"BT /R 10 Tf 72 700 Td [(A \001ne caf) -110 (\002) 443 (e)] TJ ET"
    assert texts(page, change=encode) == ["A fine café"]


def test_styles_are_tags_and_code_and_formulas_are_kept():
    runs = [("R", "Call "), ("C", "run"), ("R", " with "), ("B", "care"), ("R", " if "), ("S", "a")]
    page = "BT 72 700 Td " + "".join(f"/{font} 10 Tf ({text}) Tj " for font, text in runs) + "ET\n"
    data = build(page + line("import os", y=650, font="C"))
    assert sources("pdf", data) == ["Call ¤ with care if ¤"]
    [segment] = read("pdf", data).segments
    assert [segment.source.text[a:b] for a, b, _ in segment.source.tags] == ["care"]


def test_a_typewritten_document_is_prose():
    assert texts(lines(*LEFT, font="C")) == [" ".join(LEFT)]


def test_text_that_is_drawn_twice_is_read_once():
    assert texts(line("A shadow", 72.4, 699.6) + line("A shadow")) == ["A shadow"]


def test_markdown_has_headings_lists_tables_and_code():
    cells = [("Fruit", "Price"), ("apple", "low"), ("pear", "high")]
    page = (
        line("Title", y=740, size=18)
        + lines("• First item", "• Second item")
        + lines("1. Step one", "2. Step two", y=660)
        + "".join(
            line(a, y=y) + line(b, 200, y) for y, (a, b) in zip((600, 588, 576), cells, strict=True)
        )
        + lines("if x:", "  run", y=520, font="C")
    )
    assert as_markdown(build(page)) == (
        "# Title\n\n- First item\n\n- Second item\n\n1. Step one\n\n2. Step two\n\n"
        "| Fruit | Price |\n|---|---|\n| apple | low |\n| pear | high |\n\n```\nif x:\n  run\n```\n"
    )


@pytest.mark.parametrize(
    "text", ["# a", "1. a", "- a", "*a* [b](c) <d> `e` &amp; \\", "> a", "==="]
)
def test_markdown_is_escaped(text):
    from markdown_it import MarkdownIt

    opening, inline, _ = MarkdownIt().parse(as_markdown(build(line("Word")), saying(text)))
    assert opening.type == "paragraph_open"
    assert [(token.type, token.content) for token in inline.children] == [("text", text)]


def _unmapped(pdf):
    names = [pikepdf.Name(f"/g{n}") for n in range(128)]
    pdf.pages[0].Resources.Font.B.Encoding = pikepdf.Dictionary(Differences=[0, *names])


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (SCAN, "is a scan or a picture"),
        (SCAN + "3 Tr " + line("Some words"), "invisible OCR layer"),
        (line("Some words") + SCAN, "invisible OCR layer"),
        (line("Some words", font="B"), "does not map its glyphs"),
        ("0 0 m 9 9 9 0 0 9 c f " * 30, "drawn as outlines"),
    ],
)
def test_an_unreadable_page_is_an_error_alone_and_a_warning_among_others(page, cause):
    with pytest.raises(Malformed, match=cause):
        read("pdf", build(page, change=_unmapped))
    [warning] = read("pdf", build(line("Fine text"), page, change=_unmapped)).warnings
    assert warning.startswith("page 2: ") and cause in warning


def test_an_ocr_layer_is_translated_to_markdown():
    document = read("pdf", build(SCAN + "3 Tr " + line("Some words")), text_only=True)
    assert document.write() == b"Some words\n"
    assert "OCR" in document.warnings[0]


def test_text_under_a_box_is_not_brought_to_light():
    document = read("pdf", build(line("Open") + line("Secret", y=600) + "70 595 60 15 re f"))
    assert [segment.source.text for segment in document.segments] == ["Open"]
    assert "hidden" in document.warnings[0]


@pytest.mark.parametrize("password", ["", "word"])
def test_encryption_is_named(password):
    with pytest.raises(Malformed, match="encrypted"):
        read("pdf", build(line("Word"), encryption=pikepdf.Encryption(user=password, owner="o")))


def test_damage_is_named():
    with pytest.raises(Malformed, match="damaged"):
        read("pdf", b"%PDF-1.4\nnothing more")
    assert "repaired" in read("pdf", build(line("Word")).replace(b"startxref", b"x")).warnings[0]
    assert "damaged" in read("pdf", build(line("Word") + "BT /None 9 Tf (x) Tj ET")).warnings[0]


def _inflating(size):
    def change(pdf):
        pdf.pages[0].Contents.write(zlib.compress(b" " * size, 1), filter=pikepdf.Name.FlateDecode)

    return change


def _multiplying(pdf):
    for level in range(10):
        add_form(pdf, f"F{level}", f"/F{level + 1} Do " * 10)


def _mapping_everything(pdf):
    table = b"begincmap 1 beginbfrange <00000000> <FFFFFFFF> <0041> endbfrange endcmap"
    pdf.pages[0].Resources.Font.R.ToUnicode = pdf.make_stream(table)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (_inflating(17 << 20), "inflates to over 16 MiB"),
        (_inflating(80 << 20), "inflates to over 16 MiB"),
        (lambda pdf: add_form(pdf, "F0", "/F0 Do"), "nested more than 32"),
        (_multiplying, "drawing instructions"),
        (_mapping_everything, "maps over"),
        (lambda pdf: [pdf.add_blank_page() for _ in range(2000)], "over 2,000 pages"),
    ],
)
def test_limits(change, cause):
    with pytest.raises(Malformed, match=cause) as raised:
        read("pdf", build(line("Word") + "/F0 Do", change=change))
    assert "damaged" not in str(raised.value)


def test_without_the_extra_it_is_another_format(monkeypatch):
    monkeypatch.setattr(pdf, "find_spec", lambda name: None)
    with pytest.raises(OtherFormat, match="`pdf` extra"):
        read("pdf", build(line("Word")))


@settings(derandomize=True, max_examples=30, deadline=None)
@given(
    st.lists(
        st.tuples(phrases, st.sampled_from([40, 320]), st.sampled_from("RBI")),
        min_size=1,
        max_size=9,
    )
)
def test_every_word_is_read_once(drawn):
    page = "".join(line(text, x, 700 - 12 * i, font) for i, (text, x, font) in enumerate(drawn))
    words = " ".join(texts(page)).split()
    expected = " ".join(text for text, _, _ in drawn).split()
    assert sorted(w for w in words if w != "a") == sorted(w for w in expected if w != "a")


def test_the_paper_is_read_in_order():
    found = sources("pdf", shared("data/formats/pdf/two-column-paper.pdf").read_bytes())
    headings = ["Abstract", "Introduction", "Background", "Overview"]
    assert [text for text in found if text in headings] == headings
    assert len(found) == 26


def test_an_underscore_that_is_a_rule():
    assert texts(line("my") + line("name", 90) + "86 699.5 3.5 0.4 re f") == ["my_name"]


def test_a_cell_goes_on_over_a_page_break():
    first = line("The dog sees a", y=80) + line("The cat sits on", 200, 80)
    second = line("grey cat.") + line("the wall.", 200)
    assert texts(first, second) == ["The dog sees a grey cat.", "The cat sits on the wall."]


def test_a_line_at_the_right_is_no_second_column():
    page = line("First") + line("Second", 450, 670) + line("Third", y=640)
    assert texts(page) == ["First", "Second", "Third"]
