"""Excel workbooks: each sheet's cells, comments, text boxes, charts, prompts and headers."""

import re
from functools import partial

from dragoman.documents.core.document import Document, Part, Reading, Segment
from dragoman.documents.office.editor import Editor, listed, within_limit
from dragoman.documents.office.graphics import Graphics
from dragoman.documents.office.markup import XmlPart, attribute, children, integer
from dragoman.documents.office.package import Package
from dragoman.documents.office.rich_text import CellString, RichText, header_parts, header_text
from dragoman.documents.office.workbook import Sheet, Workbook, chart_references
from dragoman.documents.office.workbook_layout import Layout
from dragoman.documents.syntax.tree import Element
from dragoman.text.marked import Mark

_PROMPTS = {"promptTitle": 32, "prompt": 255, "errorTitle": 32, "error": 255}
_LONGEST_HEADER = 255
_AFTER_VIEWS = ("sheetFormatPr", "cols", "sheetData")


def read(data: bytes, reading: Reading) -> Document:
    package = Package.open(data, reading, "xlsx")
    editor, main = package.editor, package.main
    sheets = package.parts(main, "worksheet", "chartsheet")
    drawings = {part.name: part for sheet in sheets for part in package.parts(sheet, "drawing")}
    charts = {c.name: c for d in drawings.values() for c in package.parts(d, "chart", "chartEx")}
    workbook = Workbook(package, [r for chart in charts.values() for r in chart_references(chart)])
    styles = next(iter(package.parts(main, "styles")), None)
    graphics, layout = Graphics(package, workbook), Layout(styles, workbook.cells)

    def adjust(sheet: Sheet) -> None:
        for warning in layout.adjust(sheet):
            editor.warn(warning)
        if editor.flips_direction and sheet.part.root.name == "worksheet":
            _set_direction(sheet.part, editor.right_to_left)

    for sheet in workbook.sheets:
        workbook.translate_cells(sheet)
        _translate_comments(package, sheet)
        for drawing in package.unvisited(sheet.part, "drawing"):
            graphics.translate_shapes(drawing, f"{sheet.name}, drawing", f"{sheet.name}!drawing")
            graphics.translate(drawing, sheet.name, f"{sheet.name}!drawing")
        package.warn_of_objects(sheet.part, sheet.name)
        _translate_prompts(editor, sheet)
        _translate_headers(editor, sheet)
        editor.later(partial(adjust, sheet))
    workbook.cells.warn()
    workbook.cells.warn_of_names()
    formats = children(styles.root.first("numFmts")) if styles else []
    literals = (text for each in formats for text in attribute(each, "formatCode").split('"')[1::2])
    if words := [text.strip() for text in literals if re.search(r"[a-z]{3}", text)]:
        editor.warn(f"the words in number formats are not translated: {listed(words)}")
    return editor.document()


def _translate_comments(package: Package, sheet: Sheet) -> None:
    editor = package.editor
    for part in package.unvisited(sheet.part, "comments", "threadedComment"):
        for comment in part.root.descendants("comment", "threadedComment"):
            cell = f"{sheet.name}!{attribute(comment, 'ref')}"
            place, key = f"{cell}, comment", f"{cell}/comment{attribute(comment, 'id')}"
            if not (text := comment.first("text")):
                continue
            if comment.name == "comment":
                string = CellString(RichText(part), text)
                string.translate(editor.segment(string.parts, place, key))
            elif segment := editor.segment(_with_mentions(comment, text.text()), place, key):
                editor.later(partial(_write_mentions, part, text, segment))


def _with_mentions(comment: Element, text: str) -> list[Part]:
    """A mention of a person is a stretch of the text, counted in UTF-16."""
    units, parts, at = text.encode("utf-16-le"), list[Part](), 0
    for mention in children(comment.first("mentions")):
        start = 2 * integer(mention, "startIndex")
        end = start + 2 * integer(mention, "length")
        if at <= start < end <= len(units):
            name = units[start:end].decode("utf-16-le", "ignore")
            parts += [units[at:start].decode("utf-16-le", "ignore"), Mark("atom", (mention, name))]
            at = end
    return [*parts, units[at:].decode("utf-16-le", "ignore")]


def _write_mentions(part: XmlPart, text: Element, segment: Segment) -> None:
    pieces, at = [], 0
    for piece in segment.parts() if segment.changed else ():
        if isinstance(piece, Mark):
            part.set(piece.raw[0], {"startIndex": str(at)})
        pieces.append(piece if isinstance(piece, str) else piece.raw[1])
        at += len(pieces[-1].encode("utf-16-le")) // 2
    if pieces:
        part.set_text(text, "".join(pieces))


def _translate_prompts(editor: Editor, sheet: Sheet) -> None:
    """Translates the messages that a cell shows when selected, hovered over or wrongly filled."""
    for block in sheet.part.root.elements("dataValidations", "hyperlinks", "extLst"):
        for element in block.descendants("dataValidation", "hyperlink"):
            newer = "".join(each.text() for each in element.elements("sqref"))
            cells = attribute(element, "sqref") or attribute(element, "ref") or newer
            cell = f"{sheet.name}!{cells.strip().partition(' ')[0]}"
            limits = {"tooltip": 255} if element.name == "hyperlink" else _PROMPTS
            for name, limit in limits.items():
                place, key = f"{cell}, {name}", f"{cell}/{name}"
                editor.translate_attribute(sheet.part, element, name, place, key, limit)


def _translate_headers(editor: Editor, sheet: Sheet) -> None:
    def write(header: Element, segment: Segment) -> None:
        text = header_text(list(segment.parts()))
        if segment.changed and within_limit(segment, text):
            sheet.part.set_text(header, text)

    for header in children(sheet.part.root.first("headerFooter")):
        place, key = f"{sheet.name}, {header.name}", f"{sheet.name}!{header.name}"
        if segment := editor.segment(header_parts(header.text()), place, key):
            segment.limit = max(_LONGEST_HEADER, len(header.text()))
            editor.later(partial(write, header, segment))


def _set_direction(sheet: XmlPart, right_to_left: bool) -> None:
    x, value = sheet.prefix(sheet.root), f"{right_to_left:d}"
    for view in (views := children(sheet.root.first("sheetViews"), "sheetView")):
        sheet.set(view, {"rightToLeft": value})
    if not views:
        view_markup = f'<{x}sheetView rightToLeft="{value}" workbookViewId="0"/>'
        markup = f"<{x}sheetViews>{view_markup}</{x}sheetViews>"
        sheet.put(sheet.root, "sheetViews", markup, _AFTER_VIEWS)
