"""Changes a PDF's pages: the source's glyphs go, and the translations are drawn in their place."""

import re
import unicodedata
from collections import defaultdict

import pikepdf

from dragoman.documents.core.document import Malformed
from dragoman.documents.pdf.blocks import Block
from dragoman.documents.pdf.drawing import Canvas
from dragoman.documents.pdf.embedding import Embedded
from dragoman.documents.pdf.erasing import Eraser
from dragoman.documents.pdf.file import Object, PdfFile, array, copied, dictionary
from dragoman.documents.pdf.fitting import Text, fit, spread
from dragoman.documents.pdf.layout import Layout
from dragoman.documents.pdf.page import Glyph, Graphic, Page, Resources
from dragoman.documents.pdf.system_fonts import FOLDERS_VARIABLE, Face
from dragoman.documents.pdf.words import MissingGlyph, Typesetter

_OUR_NAME = re.compile(r"/Dragoman\w+")


def rewrite(file: PdfFile, layout: Layout, resources: Resources, language: str) -> None:
    typesetter = Typesetter(language)
    texts = _texts(layout, typesetter)
    by_page: dict[Page, list[Text]] = defaultdict(list)
    for frame, blocks in layout.blocks.items():
        if own := [texts[block] for block in blocks if block in texts]:
            fit(own, blocks, typesetter)
            by_page[frame.page] += own
    fonts: dict[Face, Embedded] = {}
    gone: set[Glyph | Graphic] = set()
    eraser = Eraser(file, gone)
    for page, own in by_page.items():
        canvas = Canvas(file.pdf, resources, fonts)
        gone.clear()
        for text in own:
            canvas.draw(text)
            for line in text.block.lines:
                gone.update(line.decorations)
                for glyph in (*line.label, *line.glyphs):
                    gone.update((glyph, *glyph.companions))
        gone.update(canvas.covered)
        content, named = eraser.erase(page.stream)
        drawn = _with_resources("\n".join(canvas.instructions), resources, named)
        stream = file.pdf.make_stream(content + b"\n" + drawn.encode())
        file.change(page.object, "/Contents", stream)
        file.change(page.object, "/Resources", named)
        # A thumbnail shows the source, and an editor's private data holds it.
        file.change(page.object, "/Thumb", None)
        file.change(page.object, "/PieceInfo", None)
        if canvas.links:
            file.change(page.object, "/Annots", _annotations(file, page, canvas, gone))
    for font in fonts.values():
        font.finish()


def _texts(layout: Layout, typesetter: Typesetter) -> dict[Block, Text]:
    texts: dict[Block, Text] = {}
    failures, count = [], 0
    for paragraph in layout.paragraphs:
        if paragraph.segment and paragraph.segment.changed:
            count += 1
            try:
                words, rtl = typesetter.words(paragraph.segment.parts(), paragraph.style)
            except MissingGlyph as missing:
                failures.append(_no_font(missing.character))
                paragraph.warn(f"it is left untranslated, since {failures[-1]}")
            else:
                texts |= {text.block: text for text in spread(paragraph, words, rtl)}
    if 2 * len(failures) > count:
        raise Malformed(None, failures[0])
    return texts


def _no_font(character: str) -> str:
    name = f"U+{ord(character):04X} {unicodedata.name(character, '').lower()}".strip()
    return (
        f"no font on this machine has the translation's {name}; "
        f"install one, such as a Noto font, name its folder in {FOLDERS_VARIABLE}, or ask for "
        "-o FILE.md"
    )


def _with_resources(drawn: str, resources: Resources, named: Object) -> str:
    """Adds what the instructions use to a page's resources, under names that are free there."""
    names: dict[str, str] = {}
    tables = {}
    for name in dict.fromkeys(_OUR_NAME.findall(drawn)):
        category, value = resources.named[name]
        if category not in tables:
            tables[category] = copied(dictionary(named, category))
        names[name] = f"/T{len(names)}"
        while names[name] in tables[category]:
            names[name] += "x"
        tables[category][names[name]] = value
    for category, table in tables.items():
        named[category] = table
    return _OUR_NAME.sub(lambda match: names[match[0]], drawn)


def _annotations(file: PdfFile, page: Page, canvas: Canvas, gone: set[Glyph | Graphic]) -> Object:
    """A link gets one annotation for each line that its words are on."""
    moved = {link.target for link in canvas.links}
    stale = [x for x in page.links if x.target in moved and x.glyphs and gone.issuperset(x.glyphs)]
    dropped = {link.annotation.unparse() for link in stale}
    old = array(page.object.get("/Annots"))
    result = [each for each in old if dictionary(each).unparse() not in dropped]
    for link, boxes in canvas.links.items():
        for box in boxes:
            annotation = copied(link.annotation)
            for key in ("/QuadPoints", "/Contents", "/StructParent", "/P", "/NM"):
                if key in annotation:
                    del annotation[key]
            annotation.Rect = [round(side, 2) for side in box]
            result.append(file.pdf.make_indirect(annotation))
    return pikepdf.Array(result)
