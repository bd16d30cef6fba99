"""Finds the text in a part of an OpenDocument file: in a document, a deck, a sheet or a chart."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from dragoman.documents.office import odf_references, odf_shapes, odf_styles
from dragoman.documents.office.boxes import Frame, check_box, page_end
from dragoman.documents.office.cells import Cells
from dragoman.documents.office.editor import Editor
from dragoman.documents.office.formulas import address
from dragoman.documents.office.markup import attribute, children, find
from dragoman.documents.office.odf_sheets import Spreadsheet
from dragoman.documents.office.odf_styles import Styles, points
from dragoman.documents.office.odf_text import OpenText
from dragoman.documents.office.references import References
from dragoman.documents.office.runs import Paragraph
from dragoman.documents.syntax.tree import Element

_PLAIN = ("footer-decl", "header-decl", "index-title-template")
_LABELLED = ("button", "checkbox", "radio", "fixed-text")
_RUNNING = ("", "footer", "header", "date-time", "page-number")
"""The placeholders whose text on a master page shows on slides. The others hold only a prompt."""
_MOST_NESTED = 3
_USUAL_FONT = 12, False, ""


class _Where(NamedTuple):
    place: str
    """If it is empty, a segment's place is the number of its paragraph."""
    key: str = ""
    neighbours: Sequence[Frame] | None = None
    """What text must keep clear of. It is None where translations are not fitted to shapes."""
    is_master: bool = False


def translate_folder(
    editor: Editor, folder: str, place: str = "", key: str = "", cells: Cells | None = None
) -> None:
    """Translates the file, or an object in it. A sheet's chart takes its labels from `cells`."""
    names = [name for n in ("content", "styles") if (name := f"{folder}{n}.xml") in editor.archive]
    parts = [editor.part(name) for name in names]
    if any(part.root.name == "math" for part in parts):
        return
    is_deck = find(parts[0].root, "body", "presentation")
    on_master = _Where("master pages", "", (), True) if is_deck else _Where(place, is_master=True)
    references = References(editor)
    for part in parts:
        styles = Styles(part, parts[-1])
        body = _Body(editor, OpenText(styles), folder, cells, references)
        for content in children(part.root.first("body")):
            body.translate_content(content, _Where(place, key))
        for masters in part.root.elements("master-styles"):
            body.translate(masters, on_master)
        editor.later(styles.write)
        if editor.language:
            editor.later(partial(odf_styles.set_language, part, editor.language))
        if editor.flips_direction:
            editor.later(partial(odf_styles.set_direction, part, editor.right_to_left))


class _Body:
    def __init__(
        self,
        editor: Editor,
        dialect: OpenText,
        folder: str,
        cells: Cells | None,
        references: References,
    ) -> None:
        self._references = references
        self._editor, self._dialect, self._part = editor, dialect, dialect.part
        self._folder, self._cells = folder, cells
        self._paragraphs: dict[int, Paragraph] = {}
        self._counts: Counter[str] = Counter()

    def translate_content(self, content: Element, where: _Where) -> None:
        if content.name == "spreadsheet":
            self._spreadsheet(content)
        elif content.name == "chart":
            self._chart(content, where)
        elif content.name in ("presentation", "drawing"):
            self._slides(content)
        else:
            self.translate(content, where)

    def translate(self, parent: Element, where: _Where) -> None:
        for element in parent.elements():
            self._element(element, where)

    def _key(self, where: _Where, kind: str = "") -> str:
        """A numbered key for something that has no name of its own."""
        self._counts[stem := f"{where.key}/{kind}"] += 1
        return where.key and f"{stem}{self._counts[stem]}"

    def _place(self, where: _Where) -> str:
        return where.place or f"{self._part.name}, paragraph {max(len(self._paragraphs), 1)}"

    def _element(self, element: Element, where: _Where) -> None:
        editor, part, name = self._editor, self._part, element.name
        is_number = name == "table-cell" and attribute(element, "value-type", "string") != "string"
        is_prompt = where.is_master and attribute(element, "class") not in _RUNNING
        if name == "tracked-changes" or is_number or is_prompt:
            return
        odf_references.visit(self._references, part, element, self._place(where))
        if name in ("p", "h"):
            self._paragraphs[element.start] = paragraph = Paragraph(self._dialect, element)
            odf_references.add_paragraph(self._references, paragraph)
            paragraph.translate(
                editor.segment(paragraph.parts, self._place(where), self._key(where))
            )
        elif name in ("title", "desc") and part.prefix(element) == "svg:":
            place = f"{self._place(where)}, alt text"
            editor.translate_text(part, element, place, self._key(where, name))
        elif name in _PLAIN:
            editor.translate_text(part, element, self._place(where), self._key(where, name))
        elif name in _LABELLED or name in ("help-message", "error-message"):
            label = "label" if name in _LABELLED else "title"
            editor.translate_attribute(
                part, element, label, self._place(where), self._key(where, label)
            )
        elif name in ("object", "object-ole"):
            self._object(element, where)
        elif name in ("notes", "annotation"):
            kind = "notes" if name == "notes" else "comment"
            place = where.place and f"{where.place}, {kind}"
            where = _Where(place, where.key and f"{where.key}/{kind}", None, where.is_master)
        elif name in odf_shapes.SHAPES:
            where = self._shape(element, where)
        self.translate(element, where)

    def _shape(self, shape: Element, where: _Where) -> _Where:
        styles, paragraphs, name = self._dialect.styles, self._paragraphs, attribute(shape, "name")
        box = shape.first("text-box")

        def check() -> None:
            inside = [paragraphs[each.start] for each in children(box or shape, "p", "h")]
            check_box(inside, odf_shapes.frame_of(shape), _USUAL_FONT)

        if where.neighbours is not None:
            self._editor.later(partial(odf_shapes.fit, styles, shape, paragraphs, where.neighbours))
        elif not where.place and attribute(shape, "height") and not attribute(box, "min-height"):
            self._editor.later(check)
        place = f"{where.place}, {' '.join(name.split())}" if where.place and name else where.place
        return where._replace(place=place, key=self._key(where, "shape"))

    def _slides(self, deck: Element) -> None:
        count, masters = 0, self._masters()
        for element in deck.elements():
            if element.name != "page":
                self._element(element, _Where("the slides' footers", "footers"))
                continue
            count += 1
            master = masters.get(attribute(element, "master-page-name"), [])
            neighbours = [*master, *odf_shapes.neighbours_on(element)]
            self.translate(element, _Where(f"slide {count}", f"slide{count}", neighbours))

    def _masters(self) -> dict[str, list[Frame]]:
        """For each master page, its lower edge and its pictures."""
        if (name := f"{self._folder}styles.xml") not in self._editor.archive:
            return {}
        styles, masters = Styles(part := self._editor.part(name), None), {}
        for page in children(part.root.first("master-styles"), "master-page"):
            layout = styles.properties("page-layout", attribute(page, "page-layout-name"))
            end = page_end(points(layout.get("page-height"), math.inf))
            masters[attribute(page, "name")] = [end, *odf_shapes.pictures_on(page)]
        return masters

    def _spreadsheet(self, workbook: Element) -> None:
        folders = dict.fromkeys(filter(None, map(self._folder_of, workbook.descendants("object"))))
        roots = (self._editor.part(f"{folder}content.xml").root for folder in folders)
        charts = [chart for root in roots if (chart := find(root, "body", "chart"))]
        spreadsheet = Spreadsheet(self._editor, self._dialect, workbook, charts)
        self._cells = spreadsheet.cells
        for sheet in spreadsheet.sheets:
            for written in sheet.written:
                spreadsheet.translate_cell(written)
                for element in written.element.elements():
                    if element.name not in ("p", "h"):
                        cell = f"{sheet.name}!{address(*written.area[1:3])}"
                        self._element(element, _Where(cell, cell, ()))
            for element in sheet.element.elements("shapes", "forms"):
                self.translate(element, _Where(sheet.name, f"{sheet.name}!drawing", ()))
        for element in workbook.elements("content-validations"):
            self.translate(element, _Where("the cells' prompts", "prompts"))
        spreadsheet.cells.warn()
        spreadsheet.cells.warn_of_names()

    def _chart(self, chart: Element, where: _Where) -> None:
        """Translates a chart's paragraphs. Its descriptions are addresses of cells, and stay."""
        editor, cells = self._editor, self._cells
        labels = {p.start for table in chart.descendants("table") for p in table.descendants("p")}
        numbers = (c for c in chart.descendants("table-cell") if "value" in c.attributes)
        skipped = {p.start for cell in numbers for p in cell.descendants("p")}
        for element in chart.descendants("p"):
            paragraph = Paragraph(self._dialect, element)
            if cells and element.start in labels and paragraph.text(False) in cells.shown:
                editor.later(
                    partial(cells.update_label, self._part, element, paragraph.text(False))
                )
            elif element.start not in skipped:
                paragraph.translate(editor.segment(paragraph.parts, where.place, self._key(where)))

    def _folder_of(self, element: Element) -> str | None:
        link = attribute(element, "href").rstrip("/")
        name = link and self._editor.archive.resolve(f"{link}/content.xml", self._part.name)
        return name[: -len("content.xml")] if name and name.endswith("/content.xml") else None

    def _object(self, element: Element, where: _Where) -> None:
        folder, place = self._folder_of(element), self._place(where)
        if folder and folder.count("/") <= _MOST_NESTED and folder.startswith(self._folder):
            if self._editor.first_visit(folder):
                translate_folder(self._editor, folder, place, where.key, self._cells)
        elif link := attribute(element, "href"):
            self._editor.warn(f"{place}: the embedded file {link} is not translated")
