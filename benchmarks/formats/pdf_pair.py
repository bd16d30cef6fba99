"""Makes the picture in docs/formats/pdf.md: a page beside its translation."""

import argparse
import tempfile
from pathlib import Path

import pypdfium2
from PIL import Image
from reportlab.lib.enums import TA_JUSTIFY
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Frame, Paragraph, Table

import dragoman

WIDTH, HEIGHT = 460, 400
BLUE = (0.1, 0.3, 0.55)
BODY = ParagraphStyle(
    "body", fontName="Times-Roman", fontSize=10, leading=12.5, alignment=TA_JUSTIFY, spaceAfter=8
)
HEADING = ParagraphStyle("heading", BODY, fontName="Helvetica-Bold", textColor=BLUE, spaceAfter=4)
ITEM = ParagraphStyle("item", BODY, leftIndent=12, spaceAfter=2, alignment=0)
TEXT = [
    ("A day on the river", HEADING),
    (
        "The boat leaves the old harbour <b>every morning</b> and arrives at the island two hours "
        "later. On the way you can see the castle, three bridges and many birds.",
        BODY,
    ),
    ("What you need", HEADING),
    ("A warm jacket and good shoes.", ITEM),
    ("Some water for the journey.", ITEM),
    ("A ticket, which you can buy <i>on board</i>.", ITEM),
    (
        "The island has a small museum and a restaurant. Children can play on the beach while "
        "their parents visit the garden. If the weather is bad, the captain may decide to return "
        "earlier, and in that case you will get half of your money back. Please do not forget "
        "that the last boat leaves at six.",
        BODY,
    ),
]


def draw(path: Path) -> None:
    page = Canvas(str(path), (WIDTH, HEIGHT), invariant=True)
    page.setFillColor(BLUE)
    page.setStrokeColor(BLUE)
    page.setFont("Helvetica-Bold", 20)
    page.drawCentredString(WIDTH / 2, 355, "A journey to the island")
    page.line(30, 340, WIDTH - 30, 340)
    story = [Paragraph(text, style, "•" if style is ITEM else None) for text, style in TEXT]
    for left, bottom in ((24, 138), (234, 260)):
        column = Frame(left, bottom, 202, 332 - bottom)
        column.addFromList(story, page)
        if story and (parts := column.split(story[0], page)):
            column.add(parts[0], page)
            story[:1] = parts[1:]
    page.setFillColor((0.8, 0.9, 0.97))
    page.rect(240, 160, 190, 95, stroke=0, fill=1)
    page.setFillColor((0.95, 0.75, 0.2))
    page.circle(400, 230, 14, stroke=0, fill=1)
    page.setFillColor(BLUE)
    for corners in (
        [(280, 185), (370, 185), (355, 168), (295, 168)],
        [(322, 189), (322, 245), (360, 189)],
    ):
        shape = page.beginPath()
        shape.moveTo(*corners[0])
        for corner in corners[1:]:
            shape.lineTo(*corner)
        page.drawPath(shape, stroke=0, fill=1)
    page.setFillColor((0, 0, 0))
    page.setFont("Times-Italic", 9)
    page.drawCentredString(335, 146, "Figure 1: Our boat in the summer.")
    rows = [
        ["Passengers", "Price", "Conditions"],
        ["Adults", "12 €", "Every day of the week"],
        ["Children", "6 €", "Only with their parents"],
    ]
    style = [
        ("GRID", (0, 0), (-1, -1), 0.5, BLUE),
        ("BACKGROUND", (0, 0), (-1, 0), BLUE),
        ("TEXTCOLOR", (0, 0), (-1, 0), (1, 1, 1)),
        ("FONTNAME", (0, 0), (-1, 0), "Helvetica-Bold"),
        ("ALIGN", (1, 0), (1, -1), "RIGHT"),
    ]
    table = Table(rows, [120, 80, 200], style=style)
    table.wrapOn(page, WIDTH, HEIGHT)
    table.drawOn(page, 30, 50)
    page.save()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path)
    parser.add_argument("--model", default="t5-small")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "en.pdf"), Path(folder, "de.pdf")
        draw(source)
        dragoman.load(arguments.model, source="en", target="de").translate_file(source, target)
        pages = [pypdfium2.PdfDocument(path.read_bytes())[0] for path in (source, target)]
    left, right = (page.render(scale=1.6).to_pil() for page in pages)
    pair = Image.new("RGB", (2 * left.width + 12, left.height + 8), "gray")
    pair.paste(left, (4, 4))
    pair.paste(right, (left.width + 8, 4))
    pair.quantize(64).save(arguments.picture, optimize=True)


if __name__ == "__main__":
    main()
