"""Makes room for a sheet's translations: a cell that would be cut off wraps, and its row grows."""

import bisect
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from dragoman.documents.office.boxes import plain_block
from dragoman.documents.office.cells import Cells
from dragoman.documents.office.dependencies import Cell
from dragoman.documents.office.editor import listed
from dragoman.documents.office.formulas import COLUMNS, address
from dragoman.documents.office.measure import Block, Run, extent
from dragoman.documents.office.runs import Font

_PADDING, _LEADING = 3, 2
_SAFETY_FACTOR = 0.94  # A line too many does less harm than a line too few.
_TOLERANCE = 1.15
_TALLEST_ROW = 409
_SMALLEST_SIZE = 7


class Look(NamedTuple):
    """What a cell's style says about the room for its text."""

    font: Font = 11, False, ""
    wraps: bool = False
    shrinks: bool = False
    rotated: bool = False
    alignment: Literal["start", "center", "end"] = "start"
    indent: float = 0


class Axis:
    """The widths of columns or the heights of rows, in points. A hidden one has the size 0."""

    def __init__(self, default: float) -> None:
        self._default = default
        self._starts, self._offsets, self._sizes = [0], [0.0], [default]

    def add(self, start: int, count: int, size: float) -> None:
        """Sets the size of `count` columns or rows. Calls must come in the order of `start`."""
        if start >= self._starts[-1] and count > 0:
            offset = self._offset(start)
            self._starts += [start, start + count]
            self._offsets += [offset, offset + count * size]
            self._sizes += [size, self._default]

    def _offset(self, index: int) -> float:
        at = bisect.bisect_right(self._starts, index) - 1
        return self._offsets[at] + (index - self._starts[at]) * self._sizes[at]

    def span(self, start: int, end: int) -> float:
        return self._offset(end) - self._offset(start)


@dataclass
class Grid:
    widths: Axis
    heights: Axis
    filled: defaultdict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    """For each row, the columns at which text from another cell is cut off."""
    merged: dict[tuple[int, int], tuple[int, int]] = field(default_factory=dict)
    """How many rows and columns each merged cell spans, by its top left corner."""


@dataclass
class Room:
    wrapped: list[Cell] = field(default_factory=list)
    heights: dict[int, float] = field(default_factory=dict)
    """Heights to set. Autofit misses merged cells, and LibreOffice's is often a line short."""
    warnings: list[str] = field(default_factory=list)


def make_room(name: str, grid: Grid, cells: Cells, looks: Mapping[Cell, Look]) -> Room:
    room, cut = Room(), []
    for filled in grid.filled.values():
        filled.sort()
    # A row that grows for one cell must stay high enough for those that have not changed.
    for cell in sorted(looks, key=lambda cell: not cells.segments(cell)):
        look, segments, row, column = looks[cell], cells.segments(cell), cell.row, cell.column
        rows, columns = grid.merged.get((row, column), (1, 1))
        width = grid.widths.span(column, column + columns) - _PADDING - look.indent
        height, last = grid.heights.span(row, row + rows), row + rows - 1
        if width <= 0 or height <= 0 or not (segments or last in room.heights):
            continue
        before, after = _blocks(cells, cell, look, False), _blocks(cells, cell, look, True)
        old, new = extent(before, math.inf).width, extent(after, math.inf).width
        wraps, problem = look.wraps and not look.rotated, ""
        if look.rotated:
            problem = "may be cut off" if new > max(old, height) else ""
        elif look.shrinks and not wraps:
            is_tiny = new > old and look.font[0] * width < _SMALLEST_SIZE * new
            problem = "is shrunk below a readable size" if is_tiny else ""
        elif segments and not wraps and new > (free := width + _spill(grid, cell, look)):
            if old > _TOLERANCE * free:  # Its author wanted one line.
                cut.append(address(row, column))
            elif wraps := new > old:
                room.wrapped.append(cell)
        needed = extent(after, width * _SAFETY_FACTOR if wraps else math.inf)
        old_word = extent(before, width).word if wraps and look.wraps else 0
        if wraps and needed.word > max(width * 1.05, old_word):
            problem = "has a word that is wider than its column"
        if needed.height > height and ((wraps and needed.lines > 1) or not segments):
            wanted = needed.height + _LEADING - height + grid.heights.span(last, last + 1)
            room.heights[last] = max(room.heights.get(last, 0), min(wanted, _TALLEST_ROW))
            problem = "is too long for the tallest row" if wanted > _TALLEST_ROW else problem
        elif wraps and needed.lines > 1:
            room.heights.setdefault(last, grid.heights.span(last, last + 1))
        if problem and segments:
            where = f" in {cells.key(cell)}" if segments[0].place != cells.key(cell) else ""
            segments[0].warnings.append(
                f"the translation{where} {problem}; shorten it, or widen the column"
            )
    if cut:
        room.warnings.append(f"{name}!{listed(cut)}: the text is cut off, as the original's is")
    return room


def _blocks(cells: Cells, cell: Cell, look: Look, translated: bool) -> list[Block]:
    blocks = [plain_block(each, translated, look.font) for each in cells.paragraphs.get(cell, ())]
    return blocks or [Block([Run(cell.text, *look.font)])]


def _spill(grid: Grid, cell: Cell, look: Look) -> float:
    """The width of the empty cells beside a cell, into which its line may run."""
    if (cell.row, cell.column) in grid.merged:
        return 0
    filled = grid.filled[cell.row]
    before, after = bisect.bisect_left(filled, cell.column), bisect.bisect(filled, cell.column)
    left = grid.widths.span(filled[before - 1] + 1 if before else 0, cell.column)
    right = grid.widths.span(cell.column + 1, filled[after] if after < len(filled) else COLUMNS)
    return {"start": right, "center": 2 * min(left, right), "end": left}[look.alignment]
