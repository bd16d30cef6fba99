"""The cells of an OpenDocument spreadsheet."""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dragoman.documents.office import odf_rules
from dragoman.documents.office.cells import Cells
from dragoman.documents.office.dependencies import Cell, Dependencies, Formula, Use, spread_arrays
from dragoman.documents.office.editor import Editor
from dragoman.documents.office.formulas import Area, from_open_formula
from dragoman.documents.office.grid import Axis, Grid, Look, make_room
from dragoman.documents.office.markup import attribute, children, count_of, number, quoted
from dragoman.documents.office.odf_styles import font_of, merged, points
from dragoman.documents.office.odf_text import OpenText, joined_lines
from dragoman.documents.office.runs import Format, Paragraph
from dragoman.documents.syntax.tree import Element

_MOST_REPEATS = 200_000
_DEFAULT_WIDTH, _DEFAULT_HEIGHT = 64, 12.8


class Written(NamedTuple):
    """A cell's element in the file. If it is repeated, it stands for a whole area of cells."""

    element: Element
    area: Area
    style: str
    paragraphs: list[Paragraph]
    cells: list[Cell]


@dataclass
class Sheet:
    name: str
    element: Element
    grid: Grid = field(default_factory=lambda: Grid(Axis(_DEFAULT_WIDTH), Axis(_DEFAULT_HEIGHT)))
    written: list[Written] = field(default_factory=list)
    rows: list[tuple[int, Element]] = field(default_factory=list)
    """Each row's element, after the index of the first row that it stands for."""


class Spreadsheet:
    def __init__(
        self, editor: Editor, dialect: OpenText, workbook: Element, charts: Sequence[Element]
    ) -> None:
        self._editor, self._dialect, self._styles = editor, dialect, dialect.styles
        self.sheets = [Sheet(attribute(each, "name"), each) for each in workbook.elements("table")]
        names = [sheet.name for sheet in self.sheets]
        self._graph = graph = Dependencies(names)
        self._repeats = 0
        self._validated: defaultdict[str, list[Area]] = defaultdict(list)
        self._conditional: defaultdict[str, list[Area]] = defaultdict(list)
        self._written: dict[Cell, Written] = {}
        odf_rules.read_workbook(graph, workbook)
        for index, sheet in enumerate(self.sheets):
            self._read_cells(index, sheet)
        self._read_conditions(workbook)
        labels = []
        for chart in charts:
            labels += [paragraph.text() for paragraph in chart.descendants("p")]
            for element in chart.descendants("categories", "series", "title", "subtitle"):
                for name in ("cell-range-address", "label-cell-address", "cell-range"):
                    graph.mark(odf_rules.areas_in(graph, element, name), Use.SHOWN)
        self.cells = Cells(editor, names, graph, labels)
        editor.later(self._write)

    def _read_cells(self, index: int, sheet: Sheet) -> None:
        starts, defaults = [0], [""]
        for column in _parts(sheet.element, "table-column"):
            count = count_of(column, "number-columns-repeated")
            sheet.grid.widths.add(starts[-1], count, self._size(column, _DEFAULT_WIDTH))
            defaults[-1] = attribute(column, "default-cell-style-name")
            starts.append(starts[-1] + count)
            defaults.append("")
        top, arrays = 0, list[Formula]()
        for row in _parts(sheet.element, "table-row"):
            down, left = count_of(row, "number-rows-repeated"), 0
            sheet.grid.heights.add(top, down, self._size(row, _DEFAULT_HEIGHT))
            sheet.rows.append((top, row))
            row_style = attribute(row, "default-cell-style-name")
            for element in row.elements("table-cell", "covered-table-cell"):
                across = count_of(element, "number-columns-repeated")
                area = Area(index, top, left, top + down - 1, left + across - 1)
                style = attribute(element, "style-name") or row_style
                style = style or defaults[bisect.bisect(starts, left) - 1] or "Default"
                if element.children or element.attributes.keys() & {"formula", "value-type"}:
                    arrays += self._read_cell(sheet, element, area, style)
                if name := attribute(element, "content-validation-name"):
                    self._validated[name].append(area)
                self._conditional[style].append(area)
                left += across
            top += down
        spread_arrays(arrays, (cell for each in sheet.written for cell in each.cells))

    def _size(self, line: Element, default: float) -> float:
        look = self._styles.properties(line.name, attribute(line, "style-name"))
        size = points(look.get("column-width", look.get("row-height")), default)
        return size if attribute(line, "visibility", "visible") == "visible" else 0

    def _read_cell(self, sheet: Sheet, element: Element, area: Area, style: str) -> list[Formula]:
        """Records a cell. Returns its formula, if that is an array which fills other cells too."""
        grid, (index, top, left, bottom, right) = sheet.grid, area
        spans = (
            count_of(element, "number-rows-spanned"),
            count_of(element, "number-columns-spanned"),
        )
        if spans != (1, 1):
            grid.merged[top, left] = spans
        grid.filled[top] += [left, right + spans[1] - 1]
        is_text = attribute(element, "value-type", "string") == "string"
        paragraphs = [Paragraph(self._dialect, p) for p in element.elements("p", "h") if is_text]
        paragraphs = joined_lines(paragraphs, self._editor.reading)
        text = "\n".join(paragraph.text(False) for paragraph in paragraphs)
        formula, own = None, area
        if written := attribute(element, "formula"):
            rows, columns = (
                count_of(element, f"number-matrix-{n}-spanned") for n in ("rows", "columns")
            )
            own = area._replace(bottom=bottom + rows - 1, right=right + columns - 1)
            formula = Formula(from_open_formula(written), own, is_array=True)
        count = (bottom - top + 1) * (right - left + 1) if text or formula else 0
        self._repeats += max(count - 1, 0)
        positions = [(top, left)] if count else []
        if positions and self._repeats <= _MOST_REPEATS:
            positions = list(itertools.product(range(top, bottom + 1), range(left, right + 1)))
        cells = [Cell(index, row, column, text, formula) for row, column in positions]
        # The cell's value may be stored apart from what its number format makes of it.
        is_formatted = attribute(element, "string-value", text) != text
        if is_formatted or len(cells) < count:
            self._graph.use(area, Use.READ)
        sheet.written.append(Written(element, area, style, paragraphs, cells))
        self._written |= dict.fromkeys(cells, sheet.written[-1])
        self._graph.cells += cells
        return [formula] if formula and own != area else []

    def _read_conditions(self, workbook: Element) -> None:
        graph, newer = self._graph, False
        for rule in children(workbook.first("content-validations")):
            odf_rules.read_condition(graph, rule, self._validated[attribute(rule, "name")])
        for sheet in self.sheets:
            for format in children(sheet.element.first("conditional-formats")):
                areas, newer = odf_rules.areas_in(graph, format, "target-range-address"), True
                for rule in format.elements("condition"):
                    odf_rules.read_condition(graph, rule, areas)
        # LibreOffice repeats its own conditional formats as standard maps, so those can be skipped.
        for style, areas in () if newer else self._conditional.items():
            for rule in children(self._styles.element("table-cell", style), "map"):
                odf_rules.read_condition(graph, rule, areas)

    def translate_cell(self, written: Written) -> None:
        if not written.cells or not all([*map(self.cells.is_free, written.cells)]):
            return
        place = self.cells.key(written.cells[0])
        for count, paragraph in enumerate(written.paragraphs, 1):
            paragraph.translate(self._editor.segment(paragraph.parts, place))
            if paragraph.segment:
                paragraph.segment.key = f"{place}/{count}" if count > 1 else place
        self.cells.paragraphs |= dict.fromkeys(written.cells, written.paragraphs)

    def _write(self) -> None:
        part = self._dialect.part
        for cell in self.cells.paragraphs:
            if self.cells.segments(cell):
                self._set_value(self._written[cell].element, self.cells.translation(cell))
        self.cells.refresh(self._write_result)
        for sheet in self.sheets:
            cells = (each.cells[0] for each in sheet.written if each.cells)
            looks = {cell: self._look(self._written[cell].style) for cell in cells if cell.text}
            room = make_room(sheet.name, sheet.grid, self.cells, looks)
            for written in map(self._written.__getitem__, room.wrapped):
                name = self._styles.variant("table-cell", written.style, {"fo:wrap-option": "wrap"})
                part.set(written.element, {"table:style-name": name})
            for index, height in room.heights.items():
                self._set_height(sheet, index, height)
            for warning in room.warnings:
                self._editor.warn(warning)

    def _set_value(self, cell: Element, text: str) -> None:
        if "string-value" in cell.attributes:
            self._dialect.part.set(cell, {"office:string-value": quoted(text)})

    def _write_result(self, cell: Cell, text: str) -> None:
        part, written = self._dialect.part, self._written[cell]
        self._set_value(written.element, text)
        t = part.prefix(written.paragraphs[0].element)
        lines = (self._dialect.write(line, Format(), t, True) for line in text.split("\n"))
        markup = "".join(f"<{t}p>{line}</{t}p>" for line in lines)
        for paragraph in written.paragraphs:
            part.replace(paragraph.element, markup if paragraph is written.paragraphs[0] else "")

    def _look(self, style: str) -> Look:
        look = merged(*(self._styles.properties("table-cell", name) for name in ("", style)))
        side = look.get("text-align", "")
        return Look(
            font_of(look, (10, False, "")),
            look.get("wrap-option") == "wrap" or side == "justify",
            look.get("shrink-to-fit") == "true",
            number(look.get("rotation-angle")) != 0,
            "end" if side in ("end", "right") else "center" if side == "center" else "start",
            points(look.get("margin-left")),
        )

    def _set_height(self, sheet: Sheet, index: int, height: float) -> None:
        row = sheet.rows[bisect.bisect(sheet.rows, index, key=lambda row: row[0]) - 1][1]
        changes = {"style:row-height": f"{height:.0f}pt", "style:use-optimal-row-height": "false"}
        name = self._styles.variant("table-row", attribute(row, "style-name"), changes)
        self._dialect.part.set(row, {"table:style-name": name})


def _parts(parent: Element, name: str) -> Iterator[Element]:
    """A table's rows or columns, including those that are nested in groups."""
    for child in parent.elements():
        if child.name == name:
            yield child
        elif child.name.endswith(("-group", "-rows", "-columns")):
            yield from _parts(child, name)
