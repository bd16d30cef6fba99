"""Grid and simple tables. docutils finds their cells, and we draw them again around new texts."""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from docutils.parsers.rst import tableparser
from docutils.statemachine import StringList
from docutils.utils import column_width

MAX_COLUMNS = 200  # The parser's time grows with the square of the number of columns.


class Cell(NamedTuple):
    row: int
    column: int
    rows: int
    columns: int
    line: int
    """The index of the cell's first line among the table's lines."""
    lines: list[str]


class Table(NamedTuple):
    lines: Sequence[str]
    widths: list[int]
    head_rows: int
    cells: list[Cell]

    @property
    def is_grid(self) -> bool:
        return self.lines[0].startswith("+")

    def redrawn(self, texts: Sequence[str]) -> list[str] | None:
        """Draws the table with new texts. Gives None if it would be read back as other cells."""
        cells = [c._replace(lines=t.split("\n")) for c, t in zip(self.cells, texts, strict=True)]
        lines = (_grid if self.is_grid else _simple)(self, cells)
        again = parse(lines)
        return lines if again and _words(again.cells) == _words(cells) else None


def _words(cells: Sequence[Cell]) -> list[list[str]]:
    return [" ".join(cell.lines).split() for cell in cells]


def parse(lines: Sequence[str]) -> Table | None:
    """None for a table that is malformed, or has too many columns."""
    is_grid = lines[0].startswith("+")
    if is_grid:
        columns = max(len(re.findall(r"[-=]\+", line)) for line in lines)
        is_even = len(set(map(column_width, lines))) == 1
    else:
        columns, is_even = len(lines[0].split()), len(lines[0]) == len(lines[-1])
    if columns > MAX_COLUMNS or not is_even or len(lines) < 3:
        return None
    parser = tableparser.GridTableParser() if is_grid else tableparser.SimpleTableParser()
    block = StringList(list(lines), "")
    block.pad_double_width(parser.double_width_pad_char)
    try:
        widths, head, body = parser.parse(block)
    except (tableparser.TableMarkupError, AssertionError, IndexError):
        return None
    cells = []
    for row, found in enumerate([*head, *body]):
        column = 0
        for index, cell in enumerate(found):
            if cell:  # A grid has None under a spanning cell. A simple table has no item there.
                more_rows, more_columns, line, text = cell
                at = index if is_grid else column
                cells.append(Cell(row, at, more_rows + 1, more_columns + 1, line, list(text)))
                column += more_columns + 1
    return Table(lines, widths, len(head), cells) if cells else None


def _edges(sizes: list[int], gaps: Sequence[int], needs: list[tuple[int, int, int]]) -> list[int]:
    """Where each column or row starts, once they have room for every (span, first, size)."""
    for span, first, size in sorted(needs):
        last = first + span - 1
        sizes[last] += max(0, size - sum(sizes[first : last + 1]) - sum(gaps[first:last]))
    return [0, *itertools.accumulate(size + gap for size, gap in zip(sizes, gaps, strict=True))]


def _width(cell: Cell) -> int:
    return max(map(column_width, cell.lines), default=0)


def _grid(table: Table, cells: Sequence[Cell]) -> list[str]:
    needs = [(cell.columns, cell.column, _width(cell) + 2) for cell in cells]
    xs = _edges(list(table.widths), [1] * len(table.widths), needs)
    rows = max(cell.row + cell.rows for cell in cells)
    ys = _edges([0] * rows, [1] * rows, [(c.rows, c.row, len(c.lines)) for c in cells])
    canvas = [[" "] * (xs[-1] + 1) for _ in range(ys[-1] + 1)]
    corners = []
    for cell in cells:
        left, right = xs[cell.column], xs[cell.column + cell.columns]
        top, bottom = ys[cell.row], ys[cell.row + cell.rows]
        for y in (top, bottom):
            rule = "=" if table.head_rows and y == ys[table.head_rows] else "-"
            canvas[y][left:right] = rule * (right - left)
            corners += [(y, left), (y, right)]
        for y in range(top + 1, bottom):
            canvas[y][left] = canvas[y][right] = "|"
        for y, line in enumerate(cell.lines, top + 1):
            if (width := column_width(line)) > 0:
                canvas[y][left + 2 : left + 2 + width] = [line, *[""] * (width - 1)]
    for y, x in corners:
        canvas[y][x] = "+"
    return ["".join(line) for line in canvas]


def _simple(table: Table, cells: Sequence[Cell]) -> list[str]:
    old = [run.span() for run in re.finditer("=+", table.lines[0])]
    gaps = [*(after[0] - before[1] for before, after in itertools.pairwise(old)), 0]
    needs = [(cell.columns, cell.column, _width(cell)) for cell in cells]
    xs = _edges([end - start for start, end in old], gaps, needs)
    moved = {start: x for (start, _), x in zip(old, xs, strict=False)}
    moved |= {end: x - gap for (_, end), x, gap in zip(old, xs[1:], gaps, strict=True)}
    rows = {line: list(row) for line, row in itertools.groupby(cells, lambda cell: cell.line)}
    heights = {cell.line: len(cell.lines) for cell in table.cells}
    lines, index = [], 0
    while index < len(table.lines):
        line = table.lines[index]
        if heights.get(index):
            row = rows[index]
            for texts in itertools.zip_longest(*(cell.lines for cell in row), fillvalue=""):
                lines.append(_placed([(xs[c.column], t) for c, t in zip(row, texts, strict=True)]))
        elif re.fullmatch(r"=[= ]*|-[- ]*", line):
            spans = [map(moved.get, run.span(), run.span()) for run in re.finditer(r"\S+", line)]
            lines.append(_placed([(start, line[0] * (end - start)) for start, end in spans]))
        else:
            lines.append(line)
        index += heights.get(index) or 1
    return lines


def _placed(texts: Sequence[tuple[int, str]]) -> str:
    parts, at = [], 0
    for column, text in texts:
        parts += [" " * (column - at), text]
        at = column + column_width(text)
    return "".join(parts).rstrip()
