"""Parses a spreadsheet's formula far enough to tell which cells it reads. Nothing is computed."""

import re
from typing import Literal, NamedTuple

ROWS, COLUMNS = 1 << 20, 1 << 14
_MAX_DEPTH = 64  # Excel's own limit.
_CELL, _COLUMN, _ROW = r"\$?[A-Z]{1,3}\$?\d{1,7}", r"\$?[A-Z]{1,3}", r"\$?\d{1,7}"
_AREA = rf"{_CELL}(?::{_CELL})?|{_COLUMN}:{_COLUMN}|{_ROW}:{_ROW}"
_QUOTED = r"'(?:[^']|'')*+'"
_STRING = r'"(?:[^"]|"")*+"'
_INSIDE = r"[^\[\]']|'."
_TOKEN = re.compile(
    rf"\s++|(?P<string>{_STRING})|(?P<error>#[A-Z/0]++[!?]?)"
    rf"|(?P<sheet>{_QUOTED}|(?:\[\d++\])?(?!{_CELL}:)(?:[\w.]++(?::[\w.]++)?)?)!"
    rf"|(?P<area>{_AREA})(?![\w.(\[!])|(?P<number>\d++\.?\d*+(?:E[-+]?\d++)?|\.\d++)"
    rf"|(?P<call>[\w.\\]*+)\(|(?P<table>[\w.\\]*+)\[(?P<columns>(?:{_INSIDE}|\[(?:{_INSIDE})*+\])*+)\]"
    rf"|(?P<name>[\w.\\?]++)|(?P<label>{_QUOTED})|(?P<sign><>|<=|>=|[-+*/^&%=<>:@#~|,;(){{}}])",
    re.IGNORECASE,
)
_CORNER = re.compile(r"(\$?)([A-Z]*)(\$?)(\d*)")
_COLUMN_NAME = re.compile(rf"\[((?:{_INSIDE})*+)\]")
_OPEN_CORNER = rf"\$?({_QUOTED}|[^'.:\[\]]*+)\.([$\w#!]++)"
_OPEN_REFERENCE = re.compile(
    rf"{_STRING}|\[(?P<file>{_QUOTED}#)?{_OPEN_CORNER}(?::{_OPEN_CORNER})?\]|\[[^\[\]]*+\]|\$\$"
)
_OPEN_ADDRESS = re.compile(rf"(?:{_QUOTED}|[^\s'])++")


class Area(NamedTuple):
    """Rows and columns count from 0, and both ends belong to it."""

    sheet: int
    top: int
    left: int
    bottom: int
    right: int


class Reference(NamedTuple):
    sheet: str | None
    address: str
    """Such as $A$1:B2."""


class Structured(NamedTuple):
    """As in Sales[Price]."""

    table: str
    items: tuple[str, ...]
    """Columns, and words such as #Headers."""


class Atom(NamedTuple):
    kind: Literal["string", "number", "name", "label", "sign", "error"]
    text: str


class Call(NamedTuple):
    name: str
    """The name is empty for plain brackets, and { for an array of constants."""
    arguments: "list[list[Term]]"


Term = Reference | Structured | Atom | Call
Expression = list[Term]
"""Operands and operators, with no regard to precedence."""


def parse(formula: str) -> Expression | None:
    """The formula's terms, or None if we cannot parse it."""
    stack, at, sheet = [Call("", [[]])], 0, None
    while at < len(formula):
        if not (token := _TOKEN.match(formula, at)) or len(stack) > _MAX_DEPTH:
            return None
        at, kind, terms = token.end(), token.lastgroup, stack[-1].arguments[-1]
        if kind == "sheet":
            sheet = _unquoted(token[kind]) or None
            continue
        if kind == "call" or token[0] == "{":
            name = re.sub(r"^(?:_XL\w+\.|COM\.MICROSOFT\.)+", "", token[0].rstrip("(").upper())
            terms.append(call := Call(name, [[]]))
            stack.append(call)
        elif token[0] in (")", "}"):
            if stack.pop() and not stack:
                return None
        elif token[0] in (",", ";", "|"):
            stack[-1].arguments.append([])
        elif kind == "area":
            terms.append(Reference(sheet, token[0].upper()))
        elif kind == "columns":
            inner = token[kind].removeprefix("@")
            items = _COLUMN_NAME.findall(inner) or ([inner] if inner else [])
            terms.append(Structured(token["table"], tuple(re.sub("'(.)", r"\1", i) for i in items)))
        elif kind:
            terms.append(Atom(kind, _unquoted(token[0])))  # type: ignore[arg-type]
        sheet = None
    if len(stack) > 1:
        return None
    return stack[0].arguments[0] if len(stack[0].arguments) == 1 else [stack[0]]


def _unquoted(text: str) -> str:
    quote = text[:1]
    return text[1:-1].replace(quote * 2, quote) if quote in ("'", '"') else text


def area(sheet: int, address: str, down: int = 0, across: int = 0) -> Area:
    """A formula that is filled `down` and `across` moves its relative references with it."""
    rows, columns = list[int](), list[int]()
    for corner in address.upper().split(":")[:2]:
        found = _CORNER.match(corner)
        assert found
        fixed_column, letters, fixed_row, digits = found.groups()
        row = max(int(digits[:8] or 1) - 1, 0)
        column = sum((ord(c) - 64) * 26**i for i, c in enumerate(reversed(letters[:3]))) - 1
        is_fixed = fixed_row or (fixed_column and not letters)
        rows += [row, row if is_fixed else row + down] if digits else [0, ROWS]
        columns += (
            [column, column if fixed_column else column + across] if letters else [0, COLUMNS]
        )
    return Area(sheet, min(rows), min(columns), max(rows), max(columns))


def address(row: int, column: int) -> str:
    letters, column = "", column + 1
    while column:
        column, rest = divmod(column - 1, 26)
        letters = chr(65 + rest) + letters
    return f"{letters}{row + 1}"


def from_open_formula(formula: str) -> str:
    """OpenDocument's `of:=SUM([$Sheet.A1:.B2])` as Excel would have it."""

    def respelt(found: re.Match[str]) -> str:
        file, first_sheet, first, last_sheet, last = found.groups()
        if found[0].startswith('"') or found[0] == "$$":
            return found[0].removeprefix("$$")
        if file or not first or "#" in first + (last or ""):
            return "#REF!"
        sheets = dict.fromkeys(_unquoted(name) for name in (first_sheet, last_sheet) if name)
        name = ":".join(sheets).replace("'", "''")
        cells = f"{first}:{last}" if last else first
        return f"'{name}'!{cells}" if name else cells

    return _OPEN_REFERENCE.sub(respelt, re.sub(r"^(?:\w++:(?==))?=?", "", formula))


def from_open_addresses(addresses: str) -> str:
    """Addresses such as `Sheet.A1:Sheet.B2 Sheet.D1` as Excel would have them."""
    return from_open_formula(",".join(f"[{each}]" for each in _OPEN_ADDRESS.findall(addresses)))
