"""Small PDFs from content streams, and what other readers find in a PDF."""

import io
import struct

import pikepdf
import pypdf
import pypdfium2
from pikepdf import Dictionary, Name

FONTS = {
    "R": "Helvetica",
    "B": "Helvetica-Bold",
    "I": "Helvetica-Oblique",
    "C": "Courier",
    "S": "Symbol",
}


def line(text, x=72, y=700, font="R", size=10):
    return f"BT /{font} {size} Tf {x} {y} Td ({text}) Tj ET\n"


def lines(*texts, x=72, y=700, **style):
    return "".join(line(text, x, y - 12 * index, **style) for index, text in enumerate(texts))


def build(*pages, change=None, **saving):
    """`change` is given the open PDF. /Scan is a picture."""
    pdf = pikepdf.new()
    fonts = Dictionary()
    for name, base in FONTS.items():
        font = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name(f"/{base}"))
        if base != "Symbol":
            font.Encoding = Name.WinAnsiEncoding
        fonts[f"/{name}"] = pdf.make_indirect(font)
    scan = pdf.make_stream(
        b"\xc0",
        Subtype=Name.Image,
        Width=1,
        Height=1,
        BitsPerComponent=8,
        ColorSpace=Name.DeviceGray,
    )
    resources = pdf.make_indirect(Dictionary(Font=fonts, XObject=Dictionary(Scan=scan)))
    for content in pages:
        page = pdf.add_blank_page()
        page.Contents, page.Resources = pdf.make_stream(content.encode("cp1252")), resources
    if change:
        change(pdf)
    pdf.save(output := io.BytesIO(), **saving)
    return output.getvalue()


def add_form(pdf, name, content):
    resources = pdf.pages[0].Resources
    resources.XObject[f"/{name}"] = pdf.make_stream(
        content.encode(), Subtype=Name.Form, BBox=[0, 0, 612, 792], Resources=resources
    )


def extracted(data):
    """Each page's text, as pypdf finds it."""
    pages = pypdf.PdfReader(io.BytesIO(data), strict=True).pages
    return [" ".join(page.extract_text().split()) for page in pages]


def inked(data, text, page=0):
    """Where PDFium draws a text: left, bottom, right and top."""
    found = pypdfium2.PdfDocument(data)[page].get_textpage()
    start, count = found.search(text, match_case=True).get_next()
    boxes = [found.get_charbox(i) for i in range(start, start + count)]
    sides = list(zip(*(box for box in boxes if box[3] - box[1] > 0.1), strict=True))
    return min(sides[0]), min(sides[1]), max(sides[2]), max(sides[3])


def rendered(data, page=0):
    return pypdfium2.PdfDocument(data)[page].render().to_pil().convert("RGB")


def lzw(data=b"", rounds=0):
    """The data, and then 7.4 MB of spaces for each round."""
    bits, width = [], 9
    parts = [list(data[at : at + 3000]) for at in range(0, len(data), 3000)]
    for codes in [*parts, *[[ord(" "), *range(258, 4094)]] * rounds]:
        bits.append(f"{256:0{width}b}")
        for entries, code in enumerate(codes, 258):
            bits.append(f"{code:0{entries.bit_length()}b}")
        width = (258 + len(codes)).bit_length()
    text = "".join(bits) + f"{257:0{width}b}"
    return int(text + "0" * (-len(text) % 8), 2).to_bytes(-(-len(text) // 8))


def with_structural_streams(filters, encode, where="objects", copies=1):
    """A page that says Word. Its object stream, or its cross-reference stream, has `filters` in
    its dictionary, and `encode` gives its data."""
    content = line("Word").encode()
    font = b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"
    packed = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Count 1/Kids[3 0 R]>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R"
        b"/Resources<</Font<</R %s>>>>>>" % font,
    ]
    index = b"".join(b"%d %d " % (n + 1, sum(map(len, packed[:n]))) for n in range(3))
    file, rows = bytearray(b"%PDF-1.5\n"), [(0, 0, 0), (2, 5, 0), (2, 5, 1), (2, 5, 2)]

    def add(header, data, is_encoded):
        if is_encoded:
            header, data = header + filters.encode(), encode(data)
        number = len(rows)
        rows.append((1, len(file), 0))
        file.extend(b"%d 0 obj\n<<%s/Length %d>>\nstream\n" % (number, header, len(data)))
        file.extend(data + b"\nendstream\nendobj\n")

    add(b"", content, False)
    for _ in range(copies):
        header = b"/Type/ObjStm/N 3/First %d" % len(index)
        add(header, index + b"".join(packed), where == "objects")
    start = len(file)
    table = b"".join(struct.pack(">BIB", *row) for row in [*rows, (1, start, 0)])
    add(b"/Type/XRef/Root 1 0 R/W[1 4 1]/Size %d" % (len(rows) + 1), table, where == "xref")
    return bytes(file) + b"startxref\n%d\n%%%%EOF\n" % start
