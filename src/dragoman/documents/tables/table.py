"""Translates a CSV or TSV file: a localisation sheet by its languages, another by its columns."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from dragoman.documents.catalogues import keyed, recognition
from dragoman.documents.core.catalogue import Catalogue, Make, Syntax
from dragoman.documents.core.document import Document, Malformed, OtherFormat, Reading, Segment
from dragoman.documents.core.entries import Entry, Member
from dragoman.documents.core.splice import Splice
from dragoman.documents.messages.message import add_message
from dragoman.documents.messages.syntaxes.choosing import Library
from dragoman.documents.messages.values import is_prose
from dragoman.documents.syntax import delimited
from dragoman.documents.syntax.delimited import Cell, Row
from dragoman.documents.tables import columns
from dragoman.documents.tables.columns import Language
from dragoman.text import languages

_HEADER_WITHIN = 20  # The header is among this many first rows with text.
_MAX_COLUMNS = 16_384  # As in Excel.
_FORMULA = re.compile(r"=[\w$(\"'+-]")
_NO_SHEET = "a table with no column for the source language; to translate it, give it alone"


def read(data: bytes, reading: Reading, separators: str = ",;\t|") -> Document:
    """Spreadsheets save CSV with other separators where the comma is the decimal sign."""
    try:
        splice = Splice(data, reading.encoding)
        table = delimited.parse(splice, separators)
    except Malformed:
        if reading.in_folder:
            recognition.check_is_catalogue(reading, [], False)
        raise
    rows = [row for row in table.rows if delimited.is_filled(row)]
    if not rows:
        if reading.in_folder:
            raise OtherFormat(None, _NO_SHEET)
        return Catalogue(splice, reading, Syntax()).document()
    reader = _Reader(splice, reading, table, rows)
    reader.read()
    return reader.catalogue.document()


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
        syntax = Syntax(last_key_wins=False, respelt=self._respelt)
        self.catalogue = Catalogue(splice, reading, syntax)
        self.catalogue.library = Library(splice.text)
        self._members: dict[int, Member] = {}
        """By the start of their rows."""
        self._repeats: Counter[str] = Counter()
        self._writers: dict[Entry, Callable[[], str]] = {}
        for row in [*self._titles, self._header]:
            self._member(row, "")

    def _member(self, row: Row, name: str) -> Member:
        if row[0].start not in self._members:
            self._repeats[name] += 1
            line_start = self._splice.line_starts[self._splice.line(row[0].start) - 1]
            name = f"{name}#{self._repeats[name]}"
            member = self.catalogue.root.add(name, line_start, self._row_end(row))
            member.cells = {n.lower(): c.text for n, c in zip(self._names, row, strict=False)}
            self._members[row[0].start] = member
        return self._members[row[0].start]

    def _respelt(self, row: Member) -> str:
        """A translation may have other columns than its source, and another separator."""
        cells, separator = row.cells or {}, self._table.separator
        return separator.join(
            delimited.spelt(cells.get(name.lower(), ""), separator, cell.is_quoted)
            for name, cell in zip(self._names, self._header, strict=True)
        )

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
        value = columns.value_column(names)
        is_keyed = key is not None and "key" in names[key].lower()
        if reading.in_folder and not (is_sheet and self._is_catalogue(found, key)):
            raise OtherFormat(None, _NO_SHEET)
        self._check_widths()
        if is_sheet:
            codes = dict.fromkeys(column.code for column in found if column not in sources)
            self.catalogue.languages = sources[0].code, list(codes)
            self._sheet(sources, found, key, bool(named))
        elif not named and is_keyed and (others := [c for c in found if not c.field]):
            raise self._splice.error(
                self._header[0].start,
                f"it has a column for {names[others[0].position]}, but none for {reading.source}; "
                "check --from, or name the columns to translate in place with --keys",
            )
        elif not named and is_keyed and value is not None:
            self._keyed(key, value)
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
                is_due = reading.overwrite or not cell.text.strip()
                is_due = is_due and keyed.wants(reading, full, name)
                most = _text(row, limit).strip()
                make = partial(self._translate, row[source.position], cell, name, most)
                entry = self._entry(full, self._member(row, name), cell, make if is_due else None)
                entry.note, entry.source, entry.texts = _text(row, note), text, (cell.text,)
                entry.raw = entry.raw if cell.text.strip() else ""
                entry.source_span = row[source.position].start, row[source.position].end
                entry.read_translation = partial(self._translation, cell)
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
                make = partial(self._translate, row[column], row[column], name, "")
                wanted = make if self._reading.wants(name) else None
                entry = self._entry(name, self._member(row, name), row[column], wanted)
                entry.note = _text(row, note)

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
            titles = [(row, cell) for row in self._titles for cell in row if cell.text]
            for row, cell in titles:
                make = partial(self._translate, cell, cell, "", "")
                self._entry("title", self._member(row, ""), cell, make)
        for number, row in enumerate(self._body, 1):
            label = _text(row, key).strip()[:200] or number
            for index in wanted:
                if index >= len(row):
                    break
                make = partial(self._translate, row[index], row[index], names[index], "")
                name = f"{label}.{names[index][:200] or index + 1}"
                self._entry(name, self._member(row, str(label)), row[index], make)

    def _entry(self, key: str, row: Member, cell: Cell, make: Make | None) -> Entry:
        entry = self.catalogue.add(key, (cell.start, cell.end), [row], make)
        entry.fit = self._fitted
        # The file's own edit, so that new cells at a row's end stay in order with their separators.
        self._splice.edit(cell.start, cell.end, partial(self._written, entry))
        return entry

    def _written(self, entry: Entry) -> str | None:
        if entry not in self.catalogue.written:
            return None
        if entry.kept is not None:
            return self._fitted(entry.kept)
        return self._writers[entry]() if entry in self._writers else None

    def _translation(self, cell: Cell) -> list[Segment]:
        with self._splice.apart() as (segments, _):
            add_message(self._splice, cell.start, cell.text, markup=keyed.LIBRARY_MARKUP)
        return segments

    def _fitted(self, kept: str) -> str:
        """A spreadsheet may have saved the translated file with another separator."""
        is_quoted = re.fullmatch(r'"(?:[^"]++|"")*+"', kept)
        needs_quotes = not is_quoted and self._table.separator in kept
        return delimited.spelt(kept, self._table.separator, True) if needs_quotes else kept

    def _translate(self, source: Cell, target: Cell, key: str, limit: str, entry: Entry) -> None:
        """A value that is no prose is copied into an empty cell, for the program to find."""
        splice = self._splice
        raw = splice.text[source.start : source.end]
        if (
            _FORMULA.match(source.text)
            or source.text in ("TRUE", "FALSE")
            or not is_prose(source.text, key)
        ):
            if not target.text.strip():
                self._writers[entry] = lambda: raw
            return
        message = add_message(splice, source.start, source.text, markup=keyed.LIBRARY_MARKUP)
        message.limit = int(limit) or None if re.fullmatch("[0-9]{1,6}", limit) else None
        self.catalogue.set_syntax([source.text])
        in_quotes = source.is_quoted or target.is_quoted
        spelt = partial(delimited.spelt, separator=self._table.separator, in_quotes=in_quotes)

        def written() -> str:
            if not message.changed:
                return raw
            if (text := message.text()).lstrip().startswith(("=", "+", "-", "@")):
                warning = "an apostrophe is put before it, or a spreadsheet would read a formula"
                if warning not in message.warnings:
                    message.warnings.append(warning)
                text = "'" + text
            return spelt(text)

        self._writers[entry] = written
