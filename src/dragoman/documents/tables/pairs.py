"""TSV, CSV and JSON Lines."""

import csv
import itertools
import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from dragoman.documents.tables import columns as column_names
from dragoman.documents.tables import row_languages
from dragoman.errors import InputError, first_line
from dragoman.text import languages
from dragoman.text.direction import Direction, OtherLanguagesError, TextPair
from dragoman.text.lines import MAX_LINE, read_lines

_SAMPLE = 50  # How many lines are searched for a header.
_QUOTED_BY_A_SPREADSHEET = re.compile(r'"((?:[^"]|"")*)"')
_QUOTED_ROW = re.compile(r'"(?:[^"]|"")*"(?:\t"|\t*$)')
# A first row that names other languages than those asked for is refused as a wrong header. Most of
# CLDR's codes are words somewhere (car, my, so), so only these languages count.
_COMMON_LANGUAGES = frozenset(
    "af ar be bg bn ca cs cy da de el en eo es et eu fa fi fr ga gl he hi hr hu hy id is it ja ka "
    "ko la lt lv mk mt nb nl nn pl pt ro ru sk sl sq sr sv ta th tr uk ur vi zh".split()
)
# These rarer codes and names of those languages are likelier to be a glossary's first term.
_LIKELIER_TERMS = frozenset(
    "alb arm baq chi cze dut fre geo ger gre ice in iw mac pb per rum scc scr slo wel zt "
    "bangla dari flemish moldavian montenegrin".split()
)

_Row = tuple[int, list[str]]
Malformed = Callable[[InputError], None]
"""Is given the error of a row that cannot be read. If it returns, the row is skipped."""


def refuse(error: InputError) -> None:
    raise error


def read_table(
    path: Path,
    direction: Direction,
    encoding: str,
    lone_sources: bool = False,
    malformed: Malformed = refuse,
) -> Iterator[TextPair]:
    """Reads a table whose header names the two columns, or that has two columns and no header.

    Its rows may also name their own languages. With `lone_sources`, a row may end after its source.
    """
    lines = (line.replace("\r", " ") for line in _lines(path, encoding))
    sample = list(itertools.islice(lines, _SAMPLE))
    separators = "\t,;|" if ".tsv" in path.name.lower() else ",;\t|"
    if own := _find_row_languages(sample, separators, direction):
        rest = itertools.chain(sample, lines)
        yield from _in_own_languages(path, rest, *own, direction, lone_sources)
        return
    header = _find_header(sample, separators, direction)
    if header:
        skipped, separator, columns, width = header
    else:
        skipped = int(bool(sample) and sample[0].lower().startswith("sep="))
        separator = max(separators, key=lambda s: _two_column_rows(sample, s))
        columns, width = (0, 1), 2
    # Text in a TSV has quotation marks of its own, unless the header or all rows are quoted.
    rows = list(filter(str.strip, sample))
    all_quoted = len(rows) > 1 and all(map(_QUOTED_ROW.match, rows))
    quoted = separator != "\t" or all_quoted or bool(header and sample[skipped - 1].startswith('"'))
    rest = itertools.chain(sample[skipped:], lines)
    first = not header
    for number, cells in _rows(path, rest, skipped, separator, quoted):
        if not "".join(cells).strip():
            continue
        if first and sum(map(_is_label, cells)) > 1:
            raise OtherLanguagesError(
                f"{path}, line {number}: the header names {' and '.join(cells)}, not {direction}; "
                "check --from and --to"
            )
        if first and len(cells) == 1 and (code := _lone_label(cells[0], direction)):
            if languages.same(code, direction.source):
                continue  # The header of a list of terms to keep.
            if languages.same(code, direction.target):
                raise OtherLanguagesError(
                    f"{path}, line {number}: no column is {direction.source}; add it"
                )
        first = False
        if lone_sources and len(cells) > columns[0]:
            cells += [""] * (width - len(cells))
        if len(cells) <= max(columns) or "".join(cells[width:]).strip():
            fix = "quote text that holds the separator" if header else "add a header row that names"
            error = InputError(
                f"{path}, line {number}: {len(cells)} column{'' if len(cells) == 1 else 's'} where "
                f"{width} are expected; mend the row, or {fix}"
                + ("" if header else f" the columns {direction}")
            )
            malformed(error)
        else:
            yield TextPair(cells[columns[0]], cells[columns[1]])


def _find_row_languages(
    sample: list[str], separators: str, direction: Direction
) -> tuple[int, str, row_languages.Layout] | None:
    """Gives the number of lines before the first row, the separator and the columns."""

    def is_label(cell: str) -> bool:
        code = languages.named(cell) or ""
        return _is_label(cell) or any(languages.same(code, each) for each in direction if code)

    for separator in separators:
        rows = [_cells(line, separator) for line in sample]
        # A title is a line with one cell.
        filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
        start = next((at for at, count in enumerate(filled) if count > 1), 0)
        if layout := row_languages.layout_of(rows[start:], is_label):
            return start + layout.has_header, separator, layout
    return None


def _in_own_languages(
    path: Path,
    lines: Iterable[str],
    skipped: int,
    separator: str,
    layout: row_languages.Layout,
    direction: Direction,
    is_glossary: bool,
) -> Iterator[TextPair]:
    rest = itertools.islice(lines, skipped, None)
    rows = (cells for _, cells in _rows(path, rest, skipped, separator, separator != "\t"))
    chooser = row_languages.Rows(layout, direction)
    applying = chooser.applying(cells for cells in rows if "".join(cells).strip())
    pairs = row_languages.closest(applying) if is_glossary else (each.pair for each in applying)
    count = 0
    for count, pair in enumerate(pairs, 1):  # noqa: B007
        yield pair
    if not count and chooser.others:
        raise OtherLanguagesError(
            f"{path} has no row from {direction.source} to {direction.target} (it has "
            f"{', '.join(itertools.islice(chooser.others, 10))}); check --from and --to"
        )


def names_languages(path: Path, direction: Direction, encoding: str) -> bool:
    """Whether a table's header, or the first object of JSON Lines, names both languages."""
    sample = itertools.islice(filter(str.strip, _lines(path, encoding)), 4)
    rows = (re.split(r'[\t,;|":{}]', line[:10_000].replace("\r", " ")) for line in sample)
    return any(direction.find(map(_code_only, cells)) for cells in rows)


def is_keyed(path: Path, encoding: str) -> bool:
    """Whether a table's header names a column of keys, and one of texts in a single language."""
    names = _first_row(path, encoding)
    key, found = column_names.key_column(names, False), column_names.language_columns(names, ())
    if key is None or len(found) > 1:
        return False
    if found:
        return found[0].code not in ("source", "target")
    return "key" in names[key].lower() and column_names.value_column(names) is not None


def has_longer_names(path: Path, direction: Direction, encoding: str) -> bool:
    """Whether a sheet's header has both languages inside longer names, such as title_en."""
    names = _first_row(path, encoding)
    codes = [column.code for column in column_names.language_columns(names, direction)]
    has_both = all(any(languages.same(code, each) for code in codes) for each in direction)
    return has_both and not direction.find(names)


def _first_row(path: Path, encoding: str) -> list[str]:
    row = next(filter(str.strip, _lines(path, encoding)), "")[:10_000]
    return [name.strip(' "') for name in re.split(r"[\t,;|]", row)]


def _lines(path: Path, encoding: str) -> Iterator[str]:
    """Spreadsheets can still save for the old Macintosh, where carriage returns end the rows."""
    lines = read_lines(path, encoding)
    start = list(itertools.islice(lines, 2))
    return itertools.chain(start[0].split("\r") if len(start) == 1 else start, lines)


def _is_label(cell: str) -> bool:
    if languages.primary(cell.strip().lower().replace("_", "-")) in _LIKELIER_TERMS:
        return False
    return languages.primary(languages.named(cell) or "") in _COMMON_LANGUAGES


def _lone_label(cell: str, direction: Direction) -> str | None:
    """The language that heads a single column. "May" is a word there, so Malay must be "ms"."""
    spelt = languages.primary(cell.strip().lower().replace("_", "-"))
    is_asked_for = spelt in ("no", *map(languages.primary, direction))
    has_script = "_" in cell  # NLLB's tags have an underscore, and words do not.
    return languages.named(cell) if is_asked_for or has_script or _is_label(cell) else None


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), [])


def _find_header(
    sample: list[str], separators: str, direction: Direction
) -> tuple[int, str, tuple[int, int], int] | None:
    """Gives the header's line number, the separator, the two columns, and the column count."""
    for number, line in enumerate(sample, 1):
        for separator in separators:
            cells = _cells(line, separator)
            if columns := direction.find(cells):
                # A title is a cell or a few. Anything else above it shows that this is a pair.
                above = sum(
                    sum(bool(cell.strip()) for cell in _cells(earlier, separator)) >= len(cells)
                    for earlier in sample[: number - 1]
                )
                if not above or (above < 4 and columns == direction.find(map(_code_only, cells))):
                    return number, separator, columns, len(cells)
    return None


def _code_only(cell: str) -> str:
    return cell if languages.named(cell) else ""


def _two_column_rows(sample: list[str], separator: str) -> int:
    widths = (len(_cells(line.rstrip(separator), separator)) for line in sample)
    return sum(2 if width == 2 else width > 2 for width in widths) * (3 if separator == "\t" else 1)


def _rows(
    path: Path, lines: Iterable[str], skipped: int, separator: str, quoted: bool
) -> Iterator[_Row]:
    if not quoted:
        for number, line in enumerate(lines, skipped + 1):
            yield number, [_unquote(cell) for cell in line.split("\t")]
        return
    csv.field_size_limit(MAX_LINE)
    ended = (f"{line}\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
    number = skipped + 1
    try:
        for cells in reader:
            yield number, cells
            number = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {number}: {first_line(error)}; check the row's quotation marks"
        ) from error


def _unquote(cell: str) -> str:
    match = '""' in cell and _QUOTED_BY_A_SPREADSHEET.fullmatch(cell)
    return match[1].replace('""', '"') if match else cell


def read_json_lines(
    path: Path, direction: Direction, encoding: str, malformed: Malformed = refuse
) -> Iterator[TextPair]:
    """Each line is an object with the two sides as keys, at its top or under "translation"."""
    find, matched = lru_cache(16)(direction.find), False
    for number, line in enumerate(_lines(path, encoding), 1):
        if not line.strip():
            continue
        try:
            record = _record(line)
            sides = [record[key] for key in map([*record].__getitem__, find((*record,)) or ())]
            if not sides or not all(isinstance(side, str | None) for side in sides):
                is_other = not sides and not matched and sum(map(_is_label, record)) > 1
                raise (OtherLanguagesError if is_other else InputError)(
                    f"no text under the keys {direction}, or source and target; mend the line, or "
                    "check --from and --to"
                )
            "".join(side or "" for side in sides).encode()
        except UnicodeEncodeError:
            malformed(InputError(f"{path}, line {number}: half a surrogate pair; mend it"))
        except OtherLanguagesError as error:
            raise OtherLanguagesError(f"{path}, line {number}: {error}") from None
        except InputError as error:
            malformed(InputError(f"{path}, line {number}: {error}"))
        else:
            matched = True
            yield TextPair(*(side or "" for side in sides))


def _record(line: str) -> dict[str, Any]:
    try:
        record = json.loads(line, strict=False)
    except (ValueError, RecursionError) as error:
        cause = error.msg if isinstance(error, json.JSONDecodeError) else first_line(error)
        raise InputError(f"not JSON ({cause}); put one whole object on each line") from None
    record = record if isinstance(record, dict) else {}
    nested = (value for key, value in record.items() if key.lower() == "translation")
    return next((value for value in nested if isinstance(value, dict)), record)
