"""The lines of gettext's PO files. The libraries for it rewrite every entry, so we read them."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dragoman.documents.core.splice import Splice

_TOKEN = re.compile(
    r"(?:(?P<comment>#[^\r\n]*+)|(?P<key>msgctxt|msgid_plural|msgid|msgstr(?:\[\d\d?\])?)"
    r'(?:\s*+"(?:[^"\\\r\n]++|\\[^\r\n])*+")++|(?P<other>\S))(?P<gap>\s*+)'
)
_STRING = re.compile(r'"((?:[^"\\]|\\.)*+)"')
_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|x([0-9A-Fa-f]{1,2})|(.))")
_BYTE = re.compile("[\udc80-\udcff]")
_CONTROLS = dict(zip("ntrabfv", "\n\t\r\a\b\f\v", strict=True))
_ESCAPES = {"\\": r"\\", '"': r"\"", **{c: f"\\{k}" for k, c in _CONTROLS.items()}}
_ESCAPED = re.compile(r'[\\"\0-\x1f\x7f]')
_ORDER = re.compile(r"(?:msgctxt )?msgid (?:msgstr|msgid_plural(?: msgstr\[\d+\])+)")
_OBSOLETE = re.compile(
    r"(?m)^(?:#(?!~ *msgstr)[^\r\n]*+(?:\r\n?|\n)){1,1000}+"
    r'(?:#~ *(?:msgstr|")[^\r\n]*+(?:\r\n?|\n|\Z))++'
)
_WIDTH = 79


class Line(NamedTuple):
    """A comment, or a keyword with all its strings."""

    kind: str
    """The keyword, or the comment's sign: `#.`, `#:`, `#,`, `#|`, `#~`, or a translator's `#`."""
    text: str
    gap: str
    """The white space after it."""
    start: int = 0

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_translation(self) -> bool:
        return self.kind.startswith("msgstr")


class PoEntry:
    """What gettext calls an entry."""

    __slots__ = ("charset", "lines", "translations", "values")

    def __init__(self, lines: list[Line], charset: str) -> None:
        self.lines, self.charset = lines, charset
        self.values: dict[str, str] = {}
        """The decoded strings, by keyword."""
        self.translations: list[Line] = []
        for line in lines:
            if line.kind.startswith("msg"):
                self.values[line.kind] = _value(line.text, charset)
                if line.is_translation:
                    self.translations.append(line)

    def of(self, kind: str) -> list[Line]:
        return [line for line in self.lines if line.kind == kind]

    @property
    def flags(self) -> list[str]:
        return [flag for line in self.of("#,") for flag in re.findall(r"[^,\s]+", line.text[2:])]

    @property
    def previous(self) -> dict[str, str]:
        """The source that a fuzzy translation was made for, by keyword."""
        return PoEntry(
            list(lines("\n".join(c.text[2:] for c in self.of("#|")))), self.charset
        ).values


def lines(text: str) -> Iterator[Line]:
    """Splits the text into `Line`s. What is not PO syntax has an empty kind."""
    for token in _TOKEN.finditer(text):
        (comment, kind, _, gap), (start, end) = token.groups(""), token.span()
        if comment:
            kind = comment[:2] if comment[:2] in ("#.", "#:", "#,", "#|", "#~") else "#"
        yield Line(kind, text[start : end - len(gap)], gap, start)


def units(splice: Splice, charset: str) -> Iterator[PoEntry]:
    own, keywords = list[Line](), list[str]()
    for line in lines(splice.text):
        if not line.kind:
            raise splice.error(line.start, "not PO syntax; `msgfmt --check` shows the fault")
        if own and own[-1].is_translation and not line.is_translation:
            yield _checked(splice, PoEntry(own, charset), keywords)
            own, keywords = [], []
        if line.kind in keywords:
            raise splice.error(line.start, f"a second {line.kind} in one entry; mend it")
        own.append(line)
        if not line.kind.startswith("#"):
            keywords.append(line.kind)
        elif line.kind == "#~" and not keywords:  # The comments so far are an obsolete entry's.
            own = []
    if keywords:
        yield _checked(splice, PoEntry(own, charset), keywords)


def obsolete_units(splice: Splice, start: int, end: int) -> Iterator[tuple[int, int, list[Line]]]:
    """Those between two entries in use: each one's span, and its lines without their #~."""
    for found in _OBSOLETE.finditer(splice.text, start, end):
        own = list(lines(re.sub(r"(?m)^#~(?:(\|)| ?)", lambda m: "#|" if m[1] else "", found[0])))
        keywords = (line.kind for line in own if not line.kind.startswith("#"))
        if _ORDER.fullmatch(" ".join(keywords)):
            yield found.start(), found.start() + len(found[0].rstrip()), own


def retired(text: str) -> str:
    """An entry as gettext writes it once it is obsolete. It loses its places in the code."""
    rows = (row for row in text.splitlines(keepends=True) if not row.startswith(("#.", "#:")))
    return re.sub(r"(?m)^(?:#(\|)|(?!#))(?=.)", lambda m: "#~|" if m[1] else "#~ ", "".join(rows))


def _checked(splice: Splice, unit: PoEntry, keywords: list[str]) -> PoEntry:
    if not _ORDER.fullmatch(" ".join(keywords)):
        start = unit.of(keywords[0])[0].start
        raise splice.error(start, "an entry needs a msgid and then its msgstr; mend it")
    return unit


def _value(field: str, charset: str) -> str:
    """Decodes a field. A numeric escape is a byte in `charset`, or a surrogate if invalid."""
    if "\\" not in field:
        return "".join(field.split('"')[1::2])
    text = "".join(_ESCAPE.sub(_character, string) for string in _STRING.findall(field))
    if _BYTE.search(text):
        try:
            return text.encode(charset, "surrogateescape").decode(charset)
        except UnicodeError:
            pass
    return text


def _character(escape: re.Match[str]) -> str:
    octal, hexadecimal, other = escape.groups()
    if other:
        return _CONTROLS.get(other, other)
    byte = (int(octal, 8) if octal else int(hexadecimal, 16)) % 256
    return bytes([byte]).decode("ascii", "surrogateescape")


def is_legible(value: str) -> bool:
    return not _BYTE.search(value)


def legible(value: str) -> str:
    """The value, with an escape for each byte that is no character."""
    return value if value.isascii() else _BYTE.sub(_escape, value)


def _escape(found: re.Match[str]) -> str:
    if found[0] == "\0" and not found.string[found.end() : found.end() + 1].isdigit():
        return r"\0"
    return _ESCAPES.get(found[0]) or f"\\{ord(found[0]) % 256:03o}"


def field(keyword: str, value: str, newline: str, width: int = _WIDTH) -> Line:
    """A keyword with its value, wrapped as gettext does it."""
    escaped = [
        legible(_ESCAPED.sub(_escape, line)) for line in re.findall(r"[^\n]*\n|[^\n]+", value)
    ]
    if len(escaped) < 2 and len(single := f'{keyword} "{"".join(escaped)}"') <= width:
        return Line(keyword, single, newline)
    row = re.compile(rf".{{1,{width - 2}}}$|.{{0,{width - 3}}} |[^ ]+ ?")
    rows = (f'"{text}"' for line in escaped for text in row.findall(line))
    return Line(keyword, newline.join([f'{keyword} ""', *rows]), newline)


def joined(parts: Iterable[Line]) -> str:
    return "".join(line.text + line.gap for line in parts).rstrip()


def header_fields(msgstr: str) -> dict[str, str]:
    """The header's fields, by their names in lower case."""
    pairs = (row.partition(":") for row in msgstr.split("\n") if row)
    return {key.strip().lower(): value.strip() for key, _, value in pairs}
