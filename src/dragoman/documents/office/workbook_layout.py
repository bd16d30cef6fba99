"""The styles, widths and heights of an Excel workbook, and the changes that translations need."""

import math

from dragoman.documents.office import formulas
from dragoman.documents.office.cells import Cells
from dragoman.documents.office.grid import Axis, Grid, Look, make_room
from dragoman.documents.office.markup import (
    XmlPart,
    attribute,
    attributes_of,
    children,
    filled,
    find,
    integer,
    is_on,
    number,
    retagged,
    spelt,
)
from dragoman.documents.office.measure import Block, Run, extent
from dragoman.documents.office.workbook import Sheet
from dragoman.documents.syntax.tree import Element

_MOST_STYLES = 64_000


class Layout:
    def __init__(self, styles: XmlPart | None, cells: Cells) -> None:
        self._styles, self._cells = styles, cells
        root = styles.root if styles else None
        self._fonts = children(find(root, "fonts"), "font")
        self._list = find(root, "cellXfs")
        self._formats = children(self._list, "xf")
        self._looks = [self._look(format) for format in self._formats]
        self._added: dict[tuple[int, bool, bool], int] = {}
        # A column's width counts digits of the first font, which Excel cuts to whole pixels.
        self._digit = extent([Block([Run("0", *self._font(0))])], math.inf).width * 0.94

    def _font(self, index: int) -> tuple[float, bool, str]:
        font = self._fonts[index] if 0 <= index < len(self._fonts) else None
        bold = find(font, "b")
        is_bold = bool(bold) and attribute(bold, "val", "1") in ("1", "true")
        size = number(attribute(find(font, "sz"), "val"), 11)
        return size, is_bold, attribute(find(font, "name"), "val")

    def _look(self, format: Element) -> Look:
        alignment = format.first("alignment")
        across = attribute(alignment, "horizontal")
        return Look(
            self._font(integer(format, "fontId")),
            is_on(alignment, "wrapText") or across in ("justify", "distributed"),
            is_on(alignment, "shrinkToFit"),
            number(attribute(alignment, "textRotation")) != 0,
            "end" if across == "right" else "center" if across == "center" else "start",
            number(attribute(alignment, "indent")) * 7,
        )

    def _grid(self, sheet: Sheet) -> Grid:
        root = sheet.part.root
        defaults = root.first("sheetFormatPr")
        width = number(attribute(defaults, "baseColWidth"), 8) + 1
        width = number(attribute(defaults, "defaultColWidth"), width)
        height = number(attribute(defaults, "defaultRowHeight"), 15)
        grid = Grid(Axis(width * self._digit), Axis(height))
        columns = children(root.first("cols"), "col")
        for column in sorted(columns, key=lambda each: number(attribute(each, "min"))):
            first, last = integer(column, "min"), integer(column, "max")
            size = 0 if is_on(column, "hidden") else number(attribute(column, "width"), width)
            grid.widths.add(first - 1, last - first + 1, size * self._digit)
        for index, row in sheet.rows.items():
            size = 0 if is_on(row, "hidden") else number(attribute(row, "ht"), height)
            grid.heights.add(index, 1, size)
        for index, position in sheet.elements:
            grid.filled[index].append(position)
        for merged in children(root.first("mergeCells")):
            _, top, left, bottom, right = formulas.area(0, attribute(merged, "ref"))
            grid.merged[top, left] = bottom - top + 1, right - left + 1
            grid.filled[top] += [left, right]
        return grid

    def adjust(self, sheet: Sheet) -> list[str]:
        """Wraps cells and raises rows where translations need room. Returns the warnings."""
        cells, part, grid = self._cells, sheet.part, self._grid(sheet)
        elements = {cell: sheet.elements[at] for at, cell in sheet.cells.items() if cell.text}
        styles = {cell: integer(element, "s") for cell, element in elements.items()}
        known = range(len(self._looks))
        looks = {cell: self._looks[s] if s in known else Look() for cell, s in styles.items()}
        room = make_room(sheet.name, grid, cells, looks)
        wrapped = set(room.wrapped)
        for cell, style in styles.items():
            # With a quote prefix, such text does not become a formula when someone edits it.
            quotes = (
                bool(cells.segments(cell))
                and not cell.formula
                and cells.translation(cell).startswith(("=", "+", "-", "@"))
            )
            if (quotes or cell in wrapped) and style in known and self._has_room():
                part.set(elements[cell], {"s": str(self._variant(style, cell in wrapped, quotes))})
            elif cell in wrapped:
                room.warnings.append(f"{cells.key(cell)}: the translation is cut off")
        for index, height in room.heights.items():
            if row := sheet.rows.get(index):
                part.set(row, {"ht": f"{height:.1f}", "customHeight": "1"})
            elif height > grid.heights.span(index, index + 1):
                room.warnings.append(f"{sheet.name}, row {index + 1}: too low for its merged cell")
        return room.warnings

    def _has_room(self) -> bool:
        return len(self._formats) + len(self._added) < _MOST_STYLES

    def _variant(self, index: int, wraps: bool, quotes: bool) -> int:
        styles, key = self._styles, (index, wraps, quotes)
        assert styles and self._list
        if key not in self._added:
            self._added[key] = len(self._formats) + len(self._added)
            format = self._formats[index]
            changes = {"applyAlignment": "1"} if wraps else {}
            changes |= {"quotePrefix": "1"} if quotes else {}
            old = format.first("alignment")
            alignment = attributes_of(styles.start_tag(old)) if old else {}
            alignment |= {"wrapText": "1"} if wraps else {}
            inner = f"<{styles.prefix(format)}alignment{spelt(alignment)}/>" if alignment else ""
            inner += "".join(styles.markup(each) for each in format.elements() if each is not old)
            styles.append(self._list, filled(retagged(styles.start_tag(format), changes), inner))
            styles.set(self._list, {"count": str(self._added[key] + 1)})
        return self._added[key]
