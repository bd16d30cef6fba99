"""PDF."""

import io

import pikepdf
from pikepdf import Dictionary, Name


def build(content, pages=1, width=612, height=792, links=0):
    pdf = pikepdf.new()
    fonts = {
        f"/{base[0]}": Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name(f"/{base}"))
        for base in ("Helvetica", "Times-Bold", "Courier", "Symbol")
    }
    resources = pdf.make_indirect(Dictionary(Font=Dictionary(fonts)))
    form = b"BT /H 10 Tf 9 9 Td (word) Tj ET"
    box = [0, 0, 99, 99]
    resources.XObject = Dictionary(F=pdf.make_stream(form, Subtype=Name.Form, BBox=box))
    for _ in range(pages):
        page = pdf.add_blank_page()
        page.MediaBox, page.Resources = [0, 0, width, height], resources
        page.Contents = pdf.make_stream(content.encode())
        page.Annots = [
            Dictionary(Subtype=Name.Link, Rect=[20 + 24 * i, 697, 40 + 24 * i, 709], Dest=str(i))
            for i in range(links)
        ]
    pdf.save(output := io.BytesIO())
    return output.getvalue()


def down(piece, count):
    content = f"1 0 0 1 20 {12 * count + 20} cm /H 10 Tf " + f"{piece} 1 0 0 1 0 -12 cm " * count
    return build(content, height=12 * count + 60)


def across(piece, count, **more):
    content = f"BT /H 10 Tf 20 700 Td (A word ) Tj {piece * count} ET"
    return build(content, width=60 * count + 99, **more)


def cases():
    yield "pdf", "pages", lambda n: build("BT /H 10 Tf 72 700 Td (The old dog.) Tj ET", pages=n)
    for piece in (
        "BT (the old dog sees a cat and) Tj ET",
        "BT (The old dog.) Tj ET",
        "BT (1. The old dog) Tj ET",
        "BT (some good trans-) Tj ET",
        "BT [(Old) -9000 (Dog)] TJ ET -2 -3 200 12 re S",
        "/F Do",
    ):
        yield "pdf", f"lines of {piece}", lambda n, piece=piece: down(piece, n)
    for piece in (
        "(word ) Tj ",
        "(o) Tj ",
        "(.) Tj ",
        "( ) Tj ",
        "[(word) -2000] TJ ",
        "/T 10 Tf (word ) Tj /H 10 Tf (word ) Tj ",
        "/C 10 Tf (code ) Tj /H 10 Tf (word ) Tj ",
        "/S 10 Tf (a) Tj /H 10 Tf ( word ) Tj ",
        "/S 10 Tf (a) Tj ",
        "0 0 Td (word) Tj ",
        "/Span <</ActualText (word)>> BDC (w) Tj ",
        "q ",
        "0 0 m 9 9 l S ",
    ):
        yield "pdf", piece, lambda n, piece=piece: across(piece, n)
    yield "pdf", "links", lambda n: across("(word ) Tj ", n, links=n)
