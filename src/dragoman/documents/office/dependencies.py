"""Which cells' text a workbook's formulas and rules depend on.

A function that is not listed here is taken to depend on all the text that it is given.
"""

import bisect
import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from operator import attrgetter
from typing import NamedTuple

from dragoman.documents.office import formulas
from dragoman.documents.office.formulas import (
    COLUMNS,
    ROWS,
    Area,
    Atom,
    Call,
    Expression,
    Reference,
    Structured,
    Term,
)


class Use(Enum):
    IGNORED = auto()
    """The result does not depend on the text, as in SUM or COUNTA."""
    SHOWN = auto()
    """The text is passed on unchanged, as by =A1."""
    TESTED = auto()
    """It is compared with constants, so only the text that matches one has to stay."""
    READ = auto()


@dataclass(eq=False)
class Formula:
    text: str
    area: Area
    """The cells that share the formula. Its references are relative to the first."""
    is_array: bool = False
    """In an array formula, the references are the same for all cells of the area."""
    constants: set[str] = field(default_factory=set)
    """The string literals that may become its result."""
    shows_cells: bool = False


@dataclass(eq=False)
class Cell:
    """A cell that holds text or a formula."""

    sheet: int
    row: int
    column: int
    text: str
    """For a formula, this is its last result, if that was text."""
    formula: Formula | None = None
    uses: set[Use] = field(default_factory=set)


class Table(NamedTuple):
    area: Area
    columns: dict[str, int]
    """The index of each column, by its case-folded name."""
    has_header: bool


_IGNORING = frozenset(
    "SUM SUMSQ SUMPRODUCT PRODUCT COUNT COUNTA COUNTBLANK AVERAGE AVERAGEA MIN MAX MEDIAN MODE "
    "SUBTOTAL AGGREGATE LARGE SMALL RANK RANK.EQ RANK.AVG STDEV STDEV.S STDEV.P STDEVP VAR VAR.S "
    "VAR.P PERCENTILE QUARTILE CORREL ROW ROWS COLUMN COLUMNS ISBLANK ISTEXT ISNONTEXT ISNUMBER "
    "ISERR ISERROR ISNA ISFORMULA N".split()
)
# Which arguments may become the result.
_PASSING = {
    **dict.fromkeys(("", "{", "IFERROR", "IFNA", "TRANSPOSE", "T", "SINGLE"), slice(None)),
    **dict.fromkeys(("IF", "CHOOSE", "HYPERLINK"), slice(1, None)),
    **dict.fromkeys(("INDEX", "TAKE", "DROP", "CHOOSECOLS", "CHOOSEROWS"), slice(1)),
    "IFS": slice(1, None, 2),
    "FILTER": slice(0, None, 2),
}
# Where the pairs of a range and its criterion begin.
_CRITERIA = {
    **dict.fromkeys(("COUNTIF", "COUNTIFS", "SUMIF", "AVERAGEIF"), 0),
    **dict.fromkeys(("SUMIFS", "AVERAGEIFS", "MAXIFS", "MINIFS"), 1),
}
_COMPARISONS = ("=", "<>", "<", ">", "<=", ">=")
_MOST_PATTERNS = 100
_row = attrgetter("row")
_EVERYWHERE = Area(-1, 0, 0, ROWS, COLUMNS)
"""The sheet -1 stands for every sheet."""


class Dependencies:
    """Give it the names, the tables and the cells, then the rules, and then `resolve`."""

    def __init__(self, sheets: Sequence[str]) -> None:
        self._sheets = {name.casefold(): index for index, name in enumerate(sheets)}
        self.names: defaultdict[str, list[Expression | None]] = defaultdict(list)
        self.tables: dict[str, Table] = {}
        self.cells: list[Cell] = []
        self.matches_parts = self.matches_regex = False
        """OpenDocument has settings by which a criterion matches more than its own text."""
        self.unknown: list[Formula] = []
        """The formulas that may refer to any cell."""
        self._constants: set[str] = set()
        self._patterns: dict[str, re.Pattern[str]] = {}
        self._due: list[tuple[Area | Formula | str, Use]] = []
        self._seen: set[tuple[Area | Formula | str, Use]] = set()
        self._formula = Formula("", Area(0, 0, 0, 0, 0))

    def define(self, name: str, formula: str) -> None:
        self.names[name.casefold()].append(formulas.parse(formula))

    def use(self, what: Area | Formula | str, use: Use) -> None:
        """A string is a defined name or a table. The empty one is whatever INDIRECT may name."""
        if (what, use) not in self._seen:
            self._seen.add((what, use))
            self._due.append((what, use))

    def test(self, areas: Iterable[Area], criteria: Iterable[str]) -> None:
        """The criteria are as COUNTIF takes them."""
        self.mark(areas, Use.TESTED if all(map(self._criterion, criteria)) else Use.READ)

    def compare(self, areas: Sequence[Area], sign: str, operand: str) -> None:
        """A rule that compares each cell's own value with a formula."""
        if (texts := constants(formulas.parse(operand) or [])) is not None:
            self.test(areas, (sign + text for text in texts))
        else:
            self.mark(areas, Use.READ)
            for area in bounds(areas):
                self.use(Formula(operand, area), Use.READ)

    def areas(self, references: str) -> list[Area]:
        """The areas that a list of references points to."""
        self._formula = Formula("", Area(0, 0, 0, 0, 0))
        return self._all_areas(formulas.parse(references) or [])

    def matches(self, text: str) -> bool:
        """Whether the text matches any constant that a formula or a rule compares cells with."""
        text = text.casefold().strip()
        return text in self._constants or any(p.match(text) for p in self._patterns.values())

    def must_stay(self, cell: Cell) -> bool:
        return Use.READ in cell.uses or (Use.TESTED in cell.uses and self.matches(cell.text))

    def resolve(self) -> None:
        """Gives each cell its `uses`."""
        unmarked: dict[Use, _CellIndex] = {}
        for cell in self.cells:
            if cell.formula:
                self.use(cell.formula, Use.SHOWN)
        while self._due:
            what, use = self._due.pop()
            if isinstance(what, Formula):
                self._formula = what
                self._walk(formulas.parse(what.text), use)
            elif isinstance(what, str):
                self._named(what, use)
            elif use is not Use.IGNORED:
                index = unmarked.get(use) or unmarked.setdefault(use, _CellIndex(self.cells))
                for cell in index.take(what):
                    cell.uses.add(use)
                    if cell.formula:
                        self.use(cell.formula, use)

    def _named(self, name: str, use: Use) -> None:
        if not name:
            for each in (*self.names, *self.tables, *(cell.text.casefold() for cell in self.cells)):
                if each and (each in self.names or each in self.tables):
                    self.use(each, use)
                elif [type(term) for term in formulas.parse(each) or ()] == [Reference]:
                    self.use(Formula(each, _EVERYWHERE, is_array=True), use)
        if table := self.tables.get(name):
            self.use(table.area._replace(top=table.area.top + table.has_header), use)
        for expression in self.names.get(name, ()):
            # A relative reference in a name moves with the cell that uses it.
            self._formula = Formula(name, _EVERYWHERE)
            self._walk(expression, use)

    def _anything(self, use: Use) -> None:
        if use in (Use.TESTED, Use.READ):
            self.unknown.append(self._formula)
        self.mark([_EVERYWHERE], use)

    def mark(self, areas: Iterable[Area], use: Use) -> None:
        self._formula.shows_cells |= use is Use.SHOWN
        for area in areas if use is not Use.IGNORED else ():
            self.use(area, use)

    def _areas(self, term: Term) -> list[Area] | None:
        """The areas that the term points to, or None if it is no plain reference."""
        if isinstance(term, Reference):
            own, moves = self._formula.area, not self._formula.is_array
            down, across = (own.bottom - own.top, own.right - own.left) if moves else (0, 0)
            area = formulas.area(own.sheet, term.address, down, across)
            if own.sheet < 0 and moves:
                area = _anywhere(area, term.address)
            if term.sheet is None:
                return [area]
            names = [term.sheet] if term.sheet.casefold() in self._sheets else term.sheet.split(":")
            ends = [self._sheets[n.casefold()] for n in names if n.casefold() in self._sheets]
            return [area._replace(sheet=s) for s in range(min(ends), max(ends) + 1)] if ends else []
        if isinstance(term, Structured):
            return list(self._table_areas(term))
        if isinstance(term, Atom) and term.kind == "name":
            if term.text.casefold() in self.tables:
                return list(self._table_areas(Structured(term.text, ())))
            [expression, *others] = self.names.get(term.text.casefold()) or [None]
            only = expression[0] if expression and len(expression) == 1 and not others else None
            if isinstance(only, Structured) or (isinstance(only, Reference) and _is_fixed(only)):
                return self._areas(only)
        return None

    def _table_areas(self, term: Structured) -> Iterator[Area]:
        sheet, items = self._formula.area.sheet, [item.casefold() for item in term.items]
        named = self.tables.get(term.table.casefold())
        near = (t for t in self.tables.values() if not term.table and sheet in (-1, t.area.sheet))
        for area, columns, has_header in [named] if named else near:
            found = [columns[item] for item in items if item in columns]
            for column in found:  # The formula has the column's name, which is its header's text.
                self.use(Area(area.sheet, area.top, column, area.top, column), Use.READ)
            top = area.top + (has_header and not {"#all", "#headers"} & {*items})
            left, right = min(found, default=area.left), max(found, default=area.right)
            yield Area(area.sheet, top, left, area.bottom, right)

    def _walk(self, terms: Expression | None, use: Use) -> None:
        if terms is None:
            return self._anything(Use.READ)
        while terms and terms[0] in (Atom("sign", "+"), Atom("sign", "@")) and len(terms) < 4:
            terms = terms[1:]
        signs = [
            i for i, term in enumerate(terms) if isinstance(term, Atom) and term.kind == "sign"
        ]
        comparisons = [i for i in signs if terms[i][1] in _COMPARISONS]
        if len(comparisons) == 1:
            at = comparisons[0]
            return self._compare(terms[:at], terms[at][1] in ("=", "<>"), terms[at + 1 :])
        if use is Use.SHOWN and any(terms[i][1] == "&" for i in signs):
            self._formula.constants.update(_strings(terms))
        if any(terms[i][1] == ":" for i in signs):  # As in A1:INDEX(...), which spans more.
            use = use if all(terms[i][1] == ":" for i in signs) else Use.READ
            self.mark(bounds(self._all_areas(terms)), use)
        elif signs:
            use = Use.READ
        for term in terms:
            self._term(term, use)

    def _all_areas(self, terms: Expression) -> list[Area]:
        return [area for term in _operands(terms) for area in self._areas(term) or ()]

    def _term(self, term: Term, use: Use) -> None:
        if isinstance(term, Call):
            self._call(term, use)
        elif (areas := self._areas(term)) is not None:
            self.mark(areas, use)
        elif isinstance(term, Atom) and term.kind == "name" and term.text.casefold() in self.names:
            self._formula.shows_cells |= use is Use.SHOWN
            self.use(term.text.casefold(), use)
        elif isinstance(term, Atom) and term.kind == "label":  # A column, called by its header.
            self._constants.add(term.text.casefold())
            self.use(_EVERYWHERE, Use.TESTED)
        elif isinstance(term, Atom) and term.kind == "string" and use is Use.SHOWN:
            self._formula.constants.add(term.text)

    def _compare(self, left: Expression, is_equality: bool, right: Expression) -> None:
        for constant, other in ((right, left), (left, right)):
            texts = constants(constant)
            if texts is not None and not any(texts):
                # No text is empty, or is like a number. LEN(A1)=0 asks the same.
                while constant[0][1] in ("", "0") and (call := _call_of(other, "LEN", "TRIM")):
                    other = call.arguments[0]
                return self._walk(other, Use.IGNORED)
            if texts is not None and is_equality:
                self._constants.update(text.casefold().strip() for text in texts)
                return self._walk(other, Use.TESTED)
        self._walk(left, Use.READ)
        self._walk(right, Use.READ)

    def _criterion(self, text: str) -> bool:
        """Records a criterion. The result is False if we cannot tell which texts it matches."""
        sign, text = re.findall(r"(?s)^(<>|[<>]=?|=|)(.*)", text.casefold().strip())[0]
        if (
            not any(map(str.isalpha, text))
            and "?" not in text
            and text.count("*") in (0, len(text))
        ):
            self._constants.add(text)
            return True
        is_regex = self.matches_regex and re.search(r"[.^$*+?()\[\]{}|\\]", text)
        if sign not in ("", "=", "<>") or is_regex or "~" in text:
            return False
        self._constants.add(text)
        text = f"*{text}*" if self.matches_parts else text
        if ("*" in text or "?" in text) and text not in self._patterns:
            if len(self._patterns) >= _MOST_PATTERNS or len(text) > 255:
                return False
            self._patterns[text] = re.compile(fnmatch.translate(text.replace("[", "[[]")))
        return True

    def _searched(self, criterion: Expression, is_exact: bool = True) -> Use:
        """How a search for the criterion uses the cells that are searched."""
        texts = constants(criterion)
        if texts is not None and (
            not any(texts) or (is_exact and all(map(self._criterion, texts)))
        ):
            return Use.TESTED
        self._walk(criterion, Use.READ)
        return Use.READ

    def _call(self, call: Call, use: Use) -> None:
        name, arguments = call
        uses = [Use.READ] * len(arguments)
        if name.casefold() in self.names:
            self.use(name.casefold(), Use.READ)
        elif name in _IGNORING:
            uses = [Use.IGNORED] * len(arguments)
        elif name in _PASSING:
            uses[_PASSING[name]] = [use] * len(uses[_PASSING[name]])
        elif name in _CRITERIA:
            uses = [Use.IGNORED] * len(arguments)
            for at in range(_CRITERIA[name], len(arguments) - 1, 2):
                uses[at] = self._searched(arguments[at + 1])
        elif name in ("MATCH", "XMATCH", "XLOOKUP") and len(arguments) > 1:
            modes = arguments[4:] if name == "XLOOKUP" else arguments[2:]
            is_exact = all(map(_is_false, modes)) and (bool(modes) or name != "MATCH")
            uses[:2] = Use.IGNORED, self._searched(arguments[0], is_exact)
            uses[2:4] = [use] * len(uses[2:4]) if name == "XLOOKUP" else uses[2:4]
        elif name in ("VLOOKUP", "HLOOKUP") and len(arguments) > 2 and self._lookup(call, use):
            uses[:2] = Use.IGNORED, Use.IGNORED
        elif name in ("SEARCH", "FIND") and len(arguments) > 1:
            texts = constants(arguments[0])
            if texts and all(text and self._criterion(f"*{text}*") for text in texts):
                uses[1] = Use.TESTED
        elif name == "OFFSET":
            self._offset(arguments, use)
            uses[0] = Use.IGNORED
        elif name == "INDIRECT":
            self._indirect(arguments, use)
        elif use is Use.SHOWN and name in ("CONCATENATE", "CONCAT", "TEXTJOIN", "SWITCH"):
            self._formula.constants.update(text for each in arguments for text in _strings(each))
        for argument, its_use in zip(arguments, uses, strict=True):
            self._walk(argument, its_use)

    def _lookup(self, call: Call, use: Use) -> bool:
        """Only the first column is searched, and only the one that is asked for is passed on."""
        name, (value, table, index, *mode) = call
        if len(table) != 1 or (areas := self._areas(table[0])) is None:
            return False
        own, vertical = self._formula.area, name == "VLOOKUP"
        is_fixed = not isinstance(table[0], Reference) or _is_fixed(table[0])
        moves = 0 if is_fixed else own.right - own.left if vertical else own.bottom - own.top

        def line(area: Area, offset: int) -> Area:
            if vertical:
                return area._replace(left=area.left + offset, right=area.left + offset + moves)
            return area._replace(top=area.top + offset, bottom=area.top + offset + moves)

        searched = self._searched(value, bool(mode) and _is_false(mode[0]))
        self.mark([line(area, 0) for area in areas], searched)
        count = index[0][1] if len(index) == 1 and isinstance(index[0], Atom) else ""
        is_known = count.isdecimal() and len(count) < 8
        self.mark([line(area, int(count) - 1) for area in areas] if is_known else areas, use)
        return True

    def _offset(self, arguments: list[Expression], use: Use) -> None:
        if not (areas := self._all_areas(arguments[0])):
            return self._anything(use)
        across, width = arguments[2:3], arguments[4:5]
        upright = all(map(_is_false, across)) and width in ([], [[]], [[Atom("number", "1")]])
        columns = [area._replace(top=0, bottom=ROWS) for area in areas]
        sheets = [_EVERYWHERE._replace(sheet=area.sheet) for area in areas]
        self.mark(columns if upright else sheets, use)

    def _indirect(self, arguments: list[Expression], use: Use) -> None:
        first = arguments[0]
        if len(arguments) == 1 and (texts := constants(first)) and len(texts) == 1:
            terms = formulas.parse(texts[0]) or []
            if len(terms) == 1 and not isinstance(terms[0], Call):
                return self._term(terms[0], use)
        is_cell = len(first) == 1 and isinstance(first[0], Reference)
        if len(arguments) == 1 and (is_cell or _call_of(first, "SUBSTITUTE")):
            self._formula.shows_cells |= use is Use.SHOWN
            return self.use("", use)
        self._anything(use)


class _CellIndex:
    """Gives each cell only once, so that many large areas take no longer than one."""

    def __init__(self, cells: Iterable[Cell]) -> None:
        self._cells: dict[int, dict[int, list[Cell]]] = {}
        for cell in sorted(cells, key=_row):
            self._cells.setdefault(cell.sheet, {}).setdefault(cell.column, []).append(cell)
        self._columns = {sheet: sorted(columns) for sheet, columns in self._cells.items()}

    def take(self, area: Area) -> list[Cell]:
        taken = []
        for sheet in self._cells if area.sheet < 0 else {area.sheet} & self._cells.keys():
            columns, cells = self._columns[sheet], self._cells[sheet]
            span = slice(bisect.bisect_left(columns, area.left), bisect.bisect(columns, area.right))
            for column in columns[span]:
                start = bisect.bisect_left(cells[column], area.top, key=_row)
                end = bisect.bisect(cells[column], area.bottom, key=_row)
                taken += cells[column][start:end]
                del cells[column][start:end]
            columns[span] = [column for column in columns[span] if cells[column]]
        return taken


def spread_arrays(arrays: Sequence[Formula], cells: Iterable[Cell]) -> None:
    """Gives an array formula to each cell of its area that has no formula of its own."""
    results = _CellIndex(cells if arrays else ())
    for formula in arrays:
        for cell in results.take(formula.area):
            cell.formula = cell.formula or formula


def _is_fixed(reference: Reference) -> bool:
    return not re.search(r"(?<![$A-Z])[A-Z]|(?<![$\d])\d", reference.address)


def _anywhere(area: Area, address: str) -> Area:
    """Where a name's relative reference may point. It wraps round the sheet's edges."""
    if re.search(r"(?<![$A-Z])[A-Z]", address):
        area = area._replace(left=0, right=COLUMNS)
    return area._replace(top=0, bottom=ROWS) if re.search(r"(?<![$\d])\d", address) else area


def bounds(areas: Iterable[Area]) -> list[Area]:
    """For each sheet, the smallest area that holds all of its areas."""
    found: dict[int, Area] = {}
    for area in areas:
        sheet, top, left, bottom, right = found.get(area.sheet, area)
        top, left = min(top, area.top), min(left, area.left)
        found[sheet] = Area(sheet, top, left, max(bottom, area.bottom), max(right, area.right))
    return list(found.values())


def _operands(terms: Expression) -> Iterator[Term]:
    for term in terms:
        if isinstance(term, Call):
            yield from (inner for argument in term.arguments for inner in _operands(argument))
        else:
            yield term


def _strings(terms: Expression) -> list[str]:
    return [term.text for term in terms if isinstance(term, Atom) and term.kind == "string"]


def constants(terms: Expression) -> list[str] | None:
    """The text of a constant or an array of them, with an empty one for a number."""
    if len(terms) != 1:
        return None
    [term] = terms
    if isinstance(term, Call) and term.name == "{":
        return [text for argument in term.arguments for text in _strings(argument)]
    if isinstance(term, Atom) and term.kind in ("string", "number"):
        return [term.text if term.kind == "string" else ""]
    return None


def _call_of(terms: Expression, *names: str) -> Call | None:
    only = terms[0] if len(terms) == 1 else None
    return only if isinstance(only, Call) and only.name in names else None


def _is_false(terms: Expression) -> bool:
    atom = terms[0] if len(terms) == 1 else None
    is_zero = isinstance(atom, Atom) and atom.text.upper() in ("0", "FALSE")
    return not terms or is_zero or bool(_call_of(terms, "FALSE"))
