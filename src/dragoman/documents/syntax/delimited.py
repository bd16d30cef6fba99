"""Reads CSV and TSV into cells with positions, which the csv module does not give."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from dragoman.documents.core.splice import Splice

_SAMPLED_ROWS = 50
_HINT = re.compile(r'"?sep=([^\w\r\n"])"?[,;]*(?:\r\n?|\n)', re.IGNORECASE)


class Cell(NamedTuple):
    text: str
    start: int
    end: int
    is_quoted: bool


Row = list[Cell]


class Table(NamedTuple):
    rows: list[Row]
    separator: str


def parse(splice: Splice, separators: str) -> Table:
    """The separator is the one that Excel's `sep=` line names, or that makes the evenest table."""
    text = splice.text
    hint = _HINT.match(text)
    start = hint.end() if hint else 0
    separator = (
        hint[1] if hint else max(separators, key=lambda each: _evenness(text, each, separators[0]))
    )
    rows = list(_rows(text, start, separator))
    # Tab-separated files are often written with no quoting at all.
    for cell in itertools.chain(*rows) if separator != "\t" else ():
        if _is_unclosed(cell):
            raise splice.error(
                cell.start,
                'a quote that opens a cell does not close it; write "" for a quote inside one',
            )
    return Table(rows, separator)


def _evenness(text: str, separator: str, usual: str) -> tuple[bool, int, int]:
    rows = list(itertools.islice(filter(is_filled, _rows(text, 0, separator)), _SAMPLED_ROWS))
    widths = Counter(len(row) for row in rows)
    width, count = max(widths.items(), key=lambda pair: pair[::-1], default=(0, 0))
    # Other signs are common inside the sentences of a single column, and so is the comma.
    if width < 2 or (separator != usual and 2 * count < len(rows)):
        return False, 0, 0
    is_torn = separator != "\t" and any(map(_is_unclosed, itertools.chain(*rows)))
    return not is_torn, count, width


def _is_unclosed(cell: Cell) -> bool:
    return not cell.is_quoted and cell.text.startswith('"')


def is_filled(row: Row) -> bool:
    return any(cell.text.strip() for cell in row)


def _rows(text: str, at: int, separator: str) -> Iterator[Row]:
    sign = re.escape(separator)
    cell = re.compile(
        rf'(?: *+(?P<quoted>"(?:[^"]++|"")*+") *+|(?P<bare>[^{sign}\r\n]*+))'
        rf"(?:(?P<more>{sign})|\r\n?|\n|\Z)"
    )
    row: Row = []
    while (at < len(text) or row) and (found := cell.match(text, at)):
        if found["quoted"]:
            row.append(Cell(found["quoted"][1:-1].replace('""', '"'), *found.span("quoted"), True))
        else:
            row.append(Cell(found["bare"], *found.span("bare"), False))
        at = found.end()
        if not found["more"]:
            yield row
            row = []


def spelt(text: str, separator: str, in_quotes: bool) -> str:
    needs_quotes = text.lstrip().startswith('"') if separator == "\t" else '"' in text
    if in_quotes or needs_quotes or any(sign in text for sign in (separator, "\r", "\n")):
        return '"' + text.replace('"', '""') + '"'
    return text
