"""The cells of an Excel workbook, on its own or behind a chart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dragoman.documents.core.document import Malformed
from dragoman.documents.office import formulas
from dragoman.documents.office.cells import Cells
from dragoman.documents.office.dependencies import (
    Cell,
    Dependencies,
    Formula,
    Table,
    Use,
    spread_arrays,
)
from dragoman.documents.office.formulas import Area
from dragoman.documents.office.markup import XmlPart, attribute, children, integer, number, quoted
from dragoman.documents.office.package import Package
from dragoman.documents.office.rich_text import BareValue, CellString, RichText, decoded, encoded
from dragoman.documents.office.runs import Paragraph
from dragoman.documents.office.workbook_rules import read_filters, read_rules
from dragoman.documents.syntax.tree import Element

_LONGEST_CELL, _LONGEST_HEADER = 32_767, 255


class Charted(NamedTuple):
    """A reference to the cells that a chart shows, and the chart's cached copy of their text."""

    reference: str
    texts: list[str]


@dataclass
class Sheet:
    index: int
    name: str
    part: XmlPart
    rows: dict[int, Element] = field(default_factory=dict)
    elements: dict[tuple[int, int], Element] = field(default_factory=dict)
    """The element of each cell that has a value, by its row and column."""
    cells: dict[tuple[int, int], Cell] = field(default_factory=dict)
    """The cells that hold text or a formula."""


class Workbook:
    def __init__(self, package: Package, charted: Sequence[Charted]) -> None:
        self._package, self._editor, main = package, package.editor, package.main
        self.sheets: list[Sheet] = []
        for entry in children(main.root.first("sheets"), "sheet"):
            name, target = attribute(entry, "name"), package.target(main, entry)
            if not target:
                self._editor.warn(f"{name}: the sheet is missing from the file")
            elif self._editor.first_visit(target):
                self.sheets.append(Sheet(len(self.sheets), name, self._editor.part(target)))
        self._shared = next(iter(package.parts(main, "sharedStrings")), None)
        self._strings: list[CellString] = []
        if part := self._shared:
            self._strings = [CellString(RichText(part), item) for item in part.root.elements("si")]
        self._texts = [string.text(False) for string in self._strings]
        self._inline: dict[Cell, CellString] = {}
        self._indices: dict[Cell, int] = {}
        self._graph = graph = Dependencies([sheet.name for sheet in self.sheets])
        for defined in children(main.root.first("definedNames")):
            graph.define(attribute(defined, "name"), defined.text())
        self._tables = [table for sheet in self.sheets for table in self._read_tables(sheet)]
        for sheet in self.sheets:
            self._read_cells(sheet)
            read_rules(graph, sheet.part.root, sheet.index)
        self._read_pivots()
        for reference, _ in charted:
            graph.use(Formula(reference, Area(0, 0, 0, 0, 0)), Use.SHOWN)
        names, texts = [s.name for s in self.sheets], (t for each in charted for t in each.texts)
        self.cells = Cells(self._editor, names, graph, texts)
        self._editor.later(self._write)

    def _read_cells(self, sheet: Sheet) -> None:
        shared: dict[str, Formula] = {}
        arrays: list[Formula] = []
        for row, column, element in _positions(sheet):
            value, kind = element.first("v"), attribute(element, "t")
            inline, written = element.first("is"), element.first("f")
            if not (value or inline or written):
                continue
            sheet.elements[row, column] = element
            cell = Cell(sheet.index, row, column, "")
            if kind == "s" and value:
                index = int(number(value.text(), -1))
                if not 0 <= index < len(self._strings):
                    where = f"{sheet.name}!{formulas.address(row, column)}"
                    raise Malformed(None, f"the text of {where} is missing; repair it in Excel")
                cell.text, self._indices[cell] = self._texts[index], index
            elif inline:
                self._inline[cell] = CellString(RichText(sheet.part), inline)
                cell.text = self._inline[cell].text(False)
            elif kind == "str" and value:
                cell.text = decoded(value.text())
                if not written:  # Some programs store all text as if it were a formula's result.
                    self._inline[cell] = CellString(BareValue(sheet.part), value)
            if written:
                cell.formula = _formula(written, cell, shared)
                if cell.formula.is_array:
                    arrays.append(cell.formula)
            if cell.text or cell.formula:
                sheet.cells[row, column] = cell
        spread_arrays(arrays, sheet.cells.values())
        self._graph.cells += sheet.cells.values()

    def _read_tables(self, sheet: Sheet) -> Iterator[tuple[XmlPart, Area]]:
        for part in self._package.unvisited(sheet.part, "table"):
            root, area = part.root, formulas.area(sheet.index, attribute(part.root, "ref"))
            columns = children(root.first("tableColumns"), "tableColumn")
            names = (decoded(attribute(column, "name")).casefold() for column in columns)
            has_header = attribute(root, "headerRowCount") != "0"
            table = Table(area, {name: area.left + i for i, name in enumerate(names)}, has_header)
            self._graph.tables[attribute(root, "displayName").casefold()] = table
            for formula in root.descendants("calculatedColumnFormula", "totalsRowFormula"):
                self._graph.use(Formula(formula.text(), area, is_array=True), Use.SHOWN)
            if attribute(root, "tableType", "worksheet") != "worksheet":  # A query fills it.
                self._graph.use(area._replace(bottom=area.top), Use.READ)
            read_filters(self._graph, root, sheet.index)
            yield part, area

    def _read_pivots(self) -> None:
        graph, main = self._graph, self._package.main
        for sheet in self.sheets:
            for pivot in self._package.parts(sheet.part, "pivotTable"):
                location = pivot.root.first("location")
                area = formulas.area(sheet.index, attribute(location, "ref"))
                filters = integer(location, "rowPageCount")
                graph.use(area._replace(top=area.top - (filters and filters + 1)), Use.READ)
        for cache in self._package.parts(main, "pivotCacheDefinition"):
            for source in cache.root.descendants("worksheetSource", "rangeSet"):
                name = attribute(source, "name").casefold()
                sheet_name = attribute(source, "sheet").replace("'", "''")
                if table := graph.tables.get(name):
                    graph.use(table.area, Use.READ)
                elif name:
                    graph.use(name, Use.READ)
                graph.mark(graph.areas(f"'{sheet_name}'!{attribute(source, 'ref')}"), Use.READ)

    def translate_cells(self, sheet: Sheet) -> None:
        """A shared string is one segment, at the first cell that may be translated."""
        for cell in filter(self.cells.is_free, sheet.cells.values()):
            index, key = self._indices.get(cell), self.cells.key(cell)
            string = self._inline[cell] if index is None else self._strings[index]
            if not string.segment:
                string.attach(self._editor.segment(string.parts, key, key))
            self.cells.paragraphs[cell] = [string]

    def _write(self) -> None:
        cells = self.cells
        for cell in cells.paragraphs:
            if len(cells.translation(cell)) > _LONGEST_CELL:
                cells.keep(cell, f"a cell holds at most {_LONGEST_CELL:,} characters")
        for _, area in self._tables:
            self._check_headers(area)
        for part, area in self._tables:
            self._rename_columns(part, area)
        self._write_strings()
        cells.refresh(self._write_result)

    def _header(self, area: Area, row: int) -> list[Cell | None]:
        cells = self.sheets[area.sheet].cells
        return [cells.get((row, column)) for column in range(area.left, area.right + 1)]

    def _check_headers(self, area: Area) -> None:
        """Excel refuses a table in which two columns have one name."""
        headers = [cell for cell in self._header(area, area.top) if cell]
        taken = {cell.text.casefold() for cell in headers}
        for cell in headers:
            name = self.cells.translation(cell).casefold()
            if name != cell.text.casefold() and name in taken:
                self.cells.keep(cell, "another column of its table would have the same name")
            elif not name.strip() or len(name) > _LONGEST_HEADER:
                self.cells.keep(cell, f"a column's name has 1 to {_LONGEST_HEADER} characters")
            taken.add(name)

    def _rename_columns(self, table: XmlPart, area: Area) -> None:
        columns = children(table.root.first("tableColumns"), "tableColumn")
        for name, row in (("name", area.top), ("totalsRowLabel", area.bottom)):
            for column, cell in zip(columns, self._header(area, row), strict=False):
                old = decoded(attribute(column, name))
                if cell and cell.text == old and self.cells.segments(cell):
                    text = encoded(self.cells.translation(cell)).replace("\n", "_x000a_")
                    table.set(column, {name: quoted(text)})

    def _write_strings(self) -> None:
        """A shared string that some cell must keep stays, and its translation is added."""
        translated = self.cells.paragraphs
        kept = {index for cell, index in self._indices.items() if cell not in translated}
        added, replaced = dict[int, int](), set[Paragraph]()
        for cell, [string] in translated.items():
            index = self._indices.get(cell)
            if string.changed and index is not None and index in kept:
                added.setdefault(index, len(self._strings) + len(added))
                self._set_value(cell, str(added[index]))
            elif string.changed:
                replaced.add(string)
        for string in replaced:
            string.translate(string.segment)
        if (part := self._shared) and added:
            x = part.prefix(part.root)
            markup = [f"<{x}si>{self._strings[i].content()}</{x}si>" for i in added]
            part.put(part.root, "", "".join(markup), ("extLst",))
            part.set(part.root, {"uniqueCount": str(len(self._strings) + len(added))})

    def _set_value(self, cell: Cell, text: str) -> None:
        sheet = self.sheets[cell.sheet]
        if value := sheet.elements[cell.row, cell.column].first("v"):
            sheet.part.set_text(value, text)

    def _write_result(self, cell: Cell, text: str) -> None:
        sheet = self.sheets[cell.sheet]
        if (element := sheet.elements[cell.row, cell.column]).first("v"):
            sheet.part.set(element, {"t": "str"})
            self._set_value(cell, encoded(text))


def chart_references(chart: XmlPart) -> list[Charted]:
    holders = ("strRef", "multiLvlStrRef", "datalabelsRange", "strDim", "txData")
    return [
        Charted(formula.text(), [value.text() for value in holder.descendants("v", "pt")])
        for holder in chart.root.descendants(*holders)
        if (formula := holder.first("f"))
    ]


def _positions(sheet: Sheet) -> Iterator[tuple[int, int, Element]]:
    """A row or a cell that does not say where it is follows the one before."""
    row = -1
    for line in children(sheet.part.root.first("sheetData"), "row"):
        row, column = max(integer(line, "r", row + 2) - 1, 0), -1
        sheet.rows[row] = line
        for element in line.elements("c"):
            reference = attribute(element, "r")
            column = formulas.area(0, reference).left if reference else column + 1
            yield row, column, element


def _formula(element: Element, cell: Cell, shared: dict[str, Formula]) -> Formula:
    kind, reference = attribute(element, "t"), attribute(element, "ref")
    own = Area(cell.sheet, cell.row, cell.column, cell.row, cell.column)
    area = formulas.area(cell.sheet, reference) if reference else own
    if kind != "shared":
        return Formula(element.text(), area, is_array=kind == "array")
    if element.text():
        shared[attribute(element, "si")] = Formula(element.text(), area)
    return shared.get(attribute(element, "si")) or Formula("", own)
