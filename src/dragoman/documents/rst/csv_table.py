"""The cells of the directive csv-table, each of which holds reStructuredText."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from dragoman.documents.rst.source import Joined, Line, Source, margin


def read(
    source: Source,
    at: int,
    options: Mapping[str, Sequence[Line]],
    content: Sequence[Line],
    read_cell: Callable[[str, int], Source],
) -> None:
    if {"file", "url"} & set(options):
        source.warn(at, "the table's rows are in another file, and are not translated")
    value = {name: Joined(lines).text.strip() for name, lines in options.items()}
    delimiter, quote = value.get("delim", ",").replace("space", " "), value.get("quote", '"')
    if "escape" in options or len(delimiter) != 1 or len(quote) != 1:
        source.warn(at, "a table with this :delim: or :escape: is not translated")
        return

    def write(cell: Source, had_quotes: bool, indent: int) -> str | None:
        if (text := cell.edited()) == cell.splice.text:
            return None
        if had_quotes or any(sign in text for sign in (delimiter, quote, "\n")):
            text = quote + text.replace(quote, quote * 2) + quote
        return source.indented(text.split("\n"), indent)

    d, q = re.escape(delimiter), re.escape(quote)
    field = re.compile(rf"{q}((?:[^{q}]|{q}{q})*+){q}|[^\s{d}](?:[^\n{d}]*[^\s{d}])?")
    for lines in (options.get("header", ()), content):
        joined, indent = Joined(lines, keep_layout=True), margin(lines)
        for found in field.finditer(joined.text):
            had_quotes = found[1] is not None
            start, end = joined.place(found.start()), joined.place(found.end() - 1) + 1
            cell = read_cell(found[1].replace(quote * 2, quote) if had_quotes else found[0], start)
            source.splice.edit(start, end, partial(write, cell, had_quotes, indent))
