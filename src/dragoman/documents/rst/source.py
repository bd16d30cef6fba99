"""A page or a table's cell, as lines that know their offsets in the text."""

import bisect
import itertools
from collections.abc import Sequence
from typing import NamedTuple

from dragoman.documents.core.document import Malformed, Part, Segment
from dragoman.documents.core.splice import Splice

_TO_SPACES = str.maketrans("\t\v\f", "   ")


class Line(NamedTuple):
    at: int
    indent: int
    """In columns. Text after a marker, such as a bullet, takes the indent of the lines below."""
    text: str
    """The text has no white space at its ends, and a space for each tab."""
    begins: int
    """The offset of the whole line, before its indentation."""

    @property
    def end(self) -> int:
        return self.at + len(self.text)

    def part(self, start: int, end: int | None = None) -> "Line":
        text = self.text[start:end].rstrip()
        bare = text.lstrip(" ")
        return self._replace(at=self.at + start + len(text) - len(bare), text=bare)


def margin(lines: Sequence[Line], default: int = 0) -> int:
    return min((line.indent for line in lines if line.text), default=default)


def indented_until(lines: Sequence[Line], start: int, indent: int) -> int:
    """The index of the first line from `start` on that has text left of `indent`."""
    ends = (i for i in range(start, len(lines)) if lines[i].text and lines[i].indent < indent)
    return next(ends, len(lines))


def flush_until(lines: Sequence[Line], start: int) -> int:
    """The index of the first line after `start` that is blank or has another indentation."""
    indent, rest = lines[start].indent, range(start + 1, len(lines))
    return next((i for i in rest if not lines[i].text or lines[i].indent != indent), len(lines))


def marked_block(lines: Sequence[Line], start: int, marker: int) -> tuple[list[Line], int]:
    """Gives the text after a marker of that length with its indented lines, and their end."""
    first = lines[start]
    end = indented_until(lines, start + 1, first.indent + 1)
    rest = lines[start + 1 : end]
    return [first.part(marker)._replace(indent=margin(rest, first.indent + 1)), *rest], end


class Joined:
    """Lines as one text."""

    def __init__(self, lines: Sequence[Line], keep_layout: bool = False) -> None:
        self._lines = lines
        left = margin(lines)
        self._pads = [line.indent - left if keep_layout and line.text else 0 for line in lines]
        texts = [" " * pad + line.text for pad, line in zip(self._pads, lines, strict=True)]
        self._starts = [0, *itertools.accumulate(len(text) + 1 for text in texts)]
        self.text = ("\n" if keep_layout else " ").join(texts)

    def place(self, offset: int) -> int:
        index = bisect.bisect_right(self._starts, offset) - 1
        return self._lines[index].at + max(0, offset - self._starts[index] - self._pads[index])


class Source:
    """A cell is edited as a text of its own, since its lines lie between those of others."""

    def __init__(self, splice: Splice, page: Splice | None = None, lines_above: int = 0) -> None:
        self.splice = splice
        self.is_cell = page is not None
        self._page = page or splice
        self._lines_above = lines_above
        self._table_at: int | None = None  # For a cell, its offset in the page.

    def cell(self, text: str, at: int) -> "Source":
        cell = Source(Splice(text.encode(), "utf-8"), self._page, self._line(at) - 1)
        cell._table_at = self._table_at or at
        return cell

    def lines(self) -> list[Line]:
        text, lines = self.splice.text.translate(_TO_SPACES), []
        # docutils ends a line wherever Python does, as at U+2028.
        ends = itertools.accumulate(map(len, text.splitlines(keepends=True)))
        for begins, end in itertools.pairwise([0, *ends]):
            line = Line(begins, 0, text[begins:end], begins).part(0)
            lines.append(line._replace(indent=self.column(line, line.at)))
        return lines

    def column(self, line: Line, at: int) -> int:
        return len(self.splice.text[line.begins : at].expandtabs())

    def edited(self) -> str:
        return self.splice.edited(0, len(self.splice.text))

    def indented(self, rows: Sequence[str], indent: int) -> str:
        """Joins the rows, and indents those after the first unless they are empty."""
        rest = (" " * indent + row if row else "" for row in rows[1:])
        return self.splice.newline.join([rows[0], *rest])

    def segment(self, at: int, parts: Sequence[Part]) -> Segment:
        self._page.segments.append(Segment(parts, f"line {self._line(at)}"))
        self._page.locate(self._page.segments[-1], self._table_at or at)
        return self._page.segments[-1]

    def warn(self, at: int, problem: str) -> None:
        self._page.warnings.append(f"line {self._line(at)}: {problem}")

    def error(self, at: int, problem: str) -> Malformed:
        return Malformed(self._line(at), problem)

    def _line(self, at: int) -> int:
        return self._lines_above + self.splice.line(at)
