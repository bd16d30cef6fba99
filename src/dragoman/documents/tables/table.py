"""Translates a CSV or TSV file: a localisation sheet by its languages, another by its columns."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from dragoman.documents.catalogues import keyed
from dragoman.documents.core.document import Document, Entry, Malformed, OtherFormat, Reading
from dragoman.documents.core.splice import Splice
from dragoman.documents.messages import escaping
from dragoman.documents.messages.message import add_message
from dragoman.documents.messages.values import is_prose
from dragoman.documents.syntax import delimited
from dragoman.documents.syntax.delimited import Cell, Row
from dragoman.documents.tables import columns
from dragoman.documents.tables.columns import Language
from dragoman.text import languages

_HEADER_WITHIN = 20  # The header is among this many first rows with text.
_MAX_COLUMNS = 16_384  # As in Excel.
_FORMULA = re.compile(r"=[\w$(\"'+-]")
_TEXT_COLUMNS = {"value", "text", "message", "string"}
_NO_SHEET = "a table with no column for the source language; to translate it, give it alone"


def read(data: bytes, reading: Reading, separators: str = ",;\t|") -> Document:
    """Spreadsheets save CSV with other separators where the comma is the decimal sign."""
    try:
        splice = Splice(data, reading.encoding)
        table = delimited.parse(splice, separators)
    except Malformed:
        if reading.in_folder:
            keyed.check_is_catalogue(reading, [], False)
        raise
    rows = [row for row in table.rows if delimited.is_filled(row)]
    if not rows:
        if reading.in_folder:
            raise OtherFormat(None, _NO_SHEET)
        return splice.document()
    reader = _Reader(splice, reading, table, rows)
    reader.read()
    return keyed.fitting(splice.document(), reader.fits)


read_tsv = partial(read, separators="\t;,|")


def _text(row: Row, index: int | None) -> str:
    return row[index].text if index is not None and index < len(row) else ""


class _Reader:
    def __init__(
        self, splice: Splice, reading: Reading, table: delimited.Table, rows: list[Row]
    ) -> None:
        self._splice, self._reading, self._table = splice, reading, table
        if too_wide := next((row for row in rows if len(row) > _MAX_COLUMNS), None):
            raise splice.error(too_wide[0].start, f"over {_MAX_COLUMNS:,} columns; split the table")
        at = self._header_index(rows)
        self._titles, self._header, self._body = rows[:at], rows[at], rows[at + 1 :]
        self._names = [cell.text.strip() for cell in self._header]
        self.fits: list[tuple[Entry, Callable[[str], str]]] = []

    def _languages(self, row: Row) -> list[Language]:
        asked = self._reading.source, self._reading.target
        return columns.language_columns([cell.text for cell in row], asked)

    def _sources(self, found: Sequence[Language]) -> list[Language]:
        """The columns in the source language, one for each field."""
        source = self._reading.source
        if source is None:
            source = next((c.code for c in found if c.code != "target"), "")
        fields: dict[str, list[Language]] = {}
        for column in found:
            if column.code == "source" or (source and languages.same(column.code, source)):
                fields.setdefault(column.field, []).append(column)
        # A column called Source may as well say where a row's data come from.
        if [c.code for c in found] == ["source"]:
            return []
        return [
            min(each, key=lambda c: (c.code == "source", c.code != source))
            for each in fields.values()
        ]

    def _header_index(self, rows: list[Row]) -> int:
        """Title rows may come first. They have fewer cells with text than the table's rows."""
        filled = [sum(bool(cell.text.strip()) for cell in row) for row in rows[:200]]
        usual = max(Counter(filled).items(), key=lambda pair: pair[::-1])[0]
        width = Counter(map(len, rows[:200])).most_common(1)[0][0]
        least = max(min(2, max(filled), width), usual // 2 + 1)
        first = enumerate(rows[:_HEADER_WITHIN])
        plain = next((i for i, row in first if filled[i] >= least and len(row) >= width - 1), 0)
        for index, row in enumerate(rows[:_HEADER_WITHIN]):
            found, names = self._languages(row), [cell.text for cell in row]
            is_keyed = columns.key_column(names, False) is not None
            if self._sources(found) and (index == plain or is_keyed):
                return index
        return plain

    def read(self) -> None:
        reading, names = self._reading, self._names
        found = self._languages(self._header)
        sources = self._sources(found)
        key = columns.key_column(names, bool(sources))
        chosen = replace(self._lowered(), skip_keys=())
        named = [i for i, name in enumerate(names) if reading.keys and chosen.wants(name.lower())]
        is_sheet = bool(sources) and (not named or any(c.position in named for c in sources))
        if sources and not is_sheet:
            # The patterns may be meant for the rows' keys, and match a column by chance.
            is_sheet = any(reading.wants(_text(row, key)) for row in self._body)
        values = [i for i, name in enumerate(names) if name.lower() in _TEXT_COLUMNS]
        is_keyed = key is not None and "key" in names[key].lower()
        if reading.in_folder and not (is_sheet and self._is_catalogue(found, key)):
            raise OtherFormat(None, _NO_SHEET)
        self._check_widths()
        if is_sheet:
            self._sheet(sources, found, key, bool(named))
        elif not named and is_keyed and (others := [c for c in found if not c.field]):
            raise self._splice.error(
                self._header[0].start,
                f"it has a column for {names[others[0].position]}, but none for {reading.source}; "
                "check --from, or name the columns to translate in place with --keys",
            )
        elif not named and is_keyed and len(values) == 1:
            self._keyed(key, values[0])
        else:
            self._plain(key, named)

    def _lowered(self) -> Reading:
        """The reading with its patterns in lower case, since columns are chosen in any case."""
        keys, skipped = self._reading.keys, self._reading.skip_keys
        return replace(
            self._reading,
            keys=tuple(map(str.lower, keys)),
            skip_keys=tuple(map(str.lower, skipped)),
        )

    def _is_catalogue(self, found: Sequence[Language], key: int | None) -> bool:
        """Data may have a column such as name_en too, among others that are no language's."""
        whole = [column for column in found if not column.field]
        return bool(whole) and (key is not None or len(whole) > 1 or len(self._names) <= 2)

    def _check_widths(self) -> None:
        width = len(self._header)
        for row in self._body:
            if delimited.is_filled(row[width:]):
                raise self._splice.error(
                    row[0].start,
                    f"{len(row)} cells, but the header on line "
                    f"{self._splice.line(self._header[0].start)} has {width}; put quotes around a "
                    f"cell that holds {self._table.separator!r}, or name every column",
                )

    def _sheet(
        self, sources: list[Language], found: list[Language], key: int | None, by_column: bool
    ) -> None:
        reading, separator = self._reading, self._table.separator
        lowered = self._lowered() if by_column else replace(self._lowered(), keys=())
        sources = [c for c in sources if lowered.wants(self._names[c.position].lower())]
        reading = replace(reading, keys=()) if by_column else reading
        if key is None and not self._names[0] and all(c.position for c in found):
            key = 0  # Godot's sheets may leave it unnamed.
        pairs, width = [], len(self._header)
        for source in sources:
            if (target := self._target(source, found)) is None:
                target, width = width, width + 1
                name = source.name_for(reading.target or "und")
                cell = self._header[source.position]
                self._append(
                    self._header, separator + delimited.spelt(name, separator, cell.is_quoted)
                )
            pairs.append((source, target))
        pairs.sort(key=lambda pair: pair[1])
        note, limit = columns.note_column(self._names), columns.limit_column(self._names)
        for row in self._table.rows:
            is_body = row[0].start > self._header[0].start and delimited.is_filled(row)
            length = len(row)
            for source, target in pairs if is_body else ():
                if target >= length:
                    self._append(row, separator * (target + 1 - length))
                    length = target + 1
                if not (text := _text(row, source.position)).strip():
                    continue
                name = _text(row, key).strip() or text
                end = self._row_end(row)
                cell = row[target] if target < len(row) else Cell("", end, end, False)
                full = f"{name}.{source.field}" if len(sources) > 1 and source.field else name
                with self._entry(full, cell, _text(row, note)) as entry:
                    entry.source, entry.raw = text, entry.raw if cell.text.strip() else ""
                    entry.texts = (cell.text,)
                    is_due = reading.overwrite or not cell.text.strip()
                    if is_due and keyed.wants(reading, full, name):
                        self._translate(row[source.position], cell, name)
                if re.fullmatch("[0-9]{1,6}", most := _text(row, limit).strip()) and int(most):
                    for segment in entry.segments:
                        segment.limit = int(most)
            # A title or an empty row that has all its cells gets the new ones too.
            if row is not self._header and len(row) >= max(len(self._header), 2 - is_body):
                self._append(row, separator * (width - length))

    def _target(self, source: Language, found: Sequence[Language]) -> int | None:
        """A column for another region or script is not the target's, unless none was asked for."""
        target = self._reading.target or ""
        fellows = [column for column in found if column.field == source.field]
        exact = [column for column in fellows if column.code == target]
        near = [
            column
            for column in fellows
            if column is not source
            and languages.same(column.code, target)
            and languages.primary(target) == target
        ]
        candidates = exact or near or [column for column in fellows if column.code == "target"]
        if len(candidates) > 1:
            names = " and ".join(self._names[column.position] for column in candidates[:3])
            raise self._splice.error(
                self._header[0].start,
                f"the columns {names} could each be the target's; give --to with a region, or "
                "rename one",
            )
        return candidates[0].position if candidates else None

    def _row_end(self, row: Row) -> int:
        end = row[-1].end
        while self._splice.text.startswith(" ", end):
            end += 1
        return end

    def _append(self, row: Row, text: str) -> None:
        self._splice.edit(end := self._row_end(row), end, lambda: text)

    def _keyed(self, key: int | None, column: int) -> None:
        """A catalogue of one language, with a column of keys and one of messages."""
        note = columns.note_column(self._names)
        for row in self._body:
            if column < len(row):
                name = _text(row, key).strip()
                with self._entry(name, row[column], _text(row, note)):
                    if self._reading.wants(name):
                        self._translate(row[column], row[column], name)

    def _plain(self, key: int | None, named: Sequence[int]) -> None:
        splice, names, lowered = self._splice, self._names, self._lowered()
        line = splice.line(self._header[0].start)
        if lowered.keys and not named:
            raise Malformed(
                line, f"--keys names none of its columns; choose from {', '.join(names[:30])[:600]}"
            )
        wanted = [
            index
            for index, name in enumerate(names)
            if lowered.wants(name.lower()) and (named or index != key)
        ]
        if not named:
            splice.warnings.append(
                f"line {line}: this row is taken for the columns' names, and stays; --keys and "
                "--skip-keys choose which columns are translated"
            )
            for cell in (cell for row in self._titles for cell in row if cell.text):
                with self._entry("title", cell, ""):
                    self._translate(cell, cell, "")
        for number, row in enumerate(self._body, 1):
            label = _text(row, key).strip()[:200] or number
            for index in wanted:
                if index >= len(row):
                    break
                with self._entry(f"{label}.{names[index][:200] or index + 1}", row[index], ""):
                    self._translate(row[index], row[index], names[index])

    @contextmanager
    def _entry(self, key: str, cell: Cell, note: str) -> Iterator[Entry]:
        with self._splice.entry(key, cell.start, cell.end, note) as entry:
            yield entry
        self.fits.append((entry, self._fitted))

    def _fitted(self, kept: str) -> str:
        """A spreadsheet may have saved the translated file with another separator."""
        is_quoted = re.fullmatch(r'"(?:[^"]++|"")*+"', kept)
        needs_quotes = not is_quoted and self._table.separator in kept
        return delimited.spelt(kept, self._table.separator, True) if needs_quotes else kept

    def _translate(self, source: Cell, target: Cell, key: str) -> None:
        """A value that is no prose is copied into an empty cell, for the program to find."""
        splice = self._splice
        raw = splice.text[source.start : source.end]
        if (
            _FORMULA.match(source.text)
            or source.text in ("TRUE", "FALSE")
            or not is_prose(source.text, key)
        ):
            splice.edit(target.start, target.end, lambda: None if target.text.strip() else raw)
            return
        message = add_message(splice, source.start, source.text, syntax=keyed.LIBRARY_SYNTAX)
        escaping.escape([message])
        in_quotes = source.is_quoted or target.is_quoted
        spelt = partial(delimited.spelt, separator=self._table.separator, in_quotes=in_quotes)

        def written() -> str:
            if not message.changed:
                return raw
            if (text := message.text()).lstrip().startswith(("=", "+", "-", "@")):
                warning = "an apostrophe is put before it, or a spreadsheet would read a formula"
                message.warnings += [warning] * (warning not in message.warnings)
                text = "'" + text
            return spelt(text)

        splice.edit(target.start, target.end, written)
