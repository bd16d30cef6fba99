"""Java's .properties bundles, as java.util.Properties reads them."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from dragoman.documents.catalogues import keyed, recognition
from dragoman.documents.core.catalogue import Catalogue, Syntax
from dragoman.documents.core.document import Document, Malformed, Reading
from dragoman.documents.core.entries import Entry
from dragoman.documents.core.splice import Splice
from dragoman.documents.messages import message_format
from dragoman.documents.messages.message import add_message
from dragoman.documents.messages.syntaxes import choosing, printf
from dragoman.documents.messages.values import is_prose

_CONTINUATION = r"\\(?:\r\n?|\n)[ \t\f]*+"
_BLANK = rf"(?:[ \t\f]|{_CONTINUATION})*+"
_LINE = re.compile(
    rf"{_BLANK}(?:[#!](?P<comment>[^\r\n]*+)"
    rf"|(?P<key>(?:[^\\\r\n=: \t\f]|{_CONTINUATION}|\\.)*+)(?P<separator>{_BLANK}[=:]?{_BLANK})"
    rf"(?P<value>(?:[^\\\r\n]++|{_CONTINUATION}|\\.)*+))\\?(?:\r\n?|\n|\Z)"
)
_ESCAPE = re.compile(rf"{_CONTINUATION}|\\(u[0-9A-Fa-f]{{4}}|.)")
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}
_ESCAPES = {"\\": r"\\"} | {character: f"\\{name}" for name, character in _CONTROLS.items()}


class _Property(NamedTuple):
    key: str
    value: str
    start: int
    end: int
    key_span: tuple[int, int]
    note: str


def read(data: bytes, reading: Reading) -> Document:
    try:
        splice = Splice(data, reading.encoding)
        properties = list(_properties(splice))
    except Malformed:
        if reading.in_folder:
            recognition.check_is_catalogue(reading, [], False)
        raise
    if reading.in_folder:
        values = [(each.key, each.value) for each in properties if each.value]
        recognition.check_is_catalogue(reading, values, True)
    # Whether a message with no argument goes through MessageFormat is up to the program.
    plain = [each.value for each in properties if not message_format.ARGUMENT.search(each.value)]
    always_doubles = any("''" in value for value in plain) and not any(
        map(message_format.has_lone_apostrophe, plain)
    )
    # Before Java 9 a bundle is Latin-1, so UTF-8 is written only if the file already has some.
    is_ascii = not splice.is_unicode or data.isascii()
    catalogue = Catalogue(splice, reading, Syntax())

    def translate(each: _Property, entry: Entry) -> None:
        is_wanted = reading.wants(each.key) and is_prose(each.value, each.key)
        if is_wanted and not keyed.is_forbidden(each.value, entry.note):
            _translate(splice, each, always_doubles, is_ascii)

    for each in properties:
        member = catalogue.root.add(each.key, each.key_span[0], each.end)
        member.assignment = each.key_span[1], each.start
        entry = catalogue.add(each.key, (each.start, each.end), [member], partial(translate, each))
        entry.note = each.note
    return catalogue.document()


def _properties(splice: Splice) -> Iterator[_Property]:
    comments: list[str] = []
    for line in _LINE.finditer(splice.text):
        if line["comment"] is not None:
            comments.append(line["comment"].strip("#! \t"))
            continue
        if line["separator"]:
            key, value = (_decoded(splice, line.start(), line[name]) for name in ("key", "value"))
            yield _Property(key, value, *line.span("value"), line.span("key"), "\n".join(comments))
        comments = []


def _decoded(splice: Splice, at: int, raw: str) -> str:
    if "\\" not in raw:
        return raw

    def character(escape: re.Match[str]) -> str:
        name = escape[1] or ""
        if name == "u":
            raise splice.error(at, r"\u needs four hex digits; write \\ for a backslash")
        return chr(int(name[1:], 16)) if len(name) > 1 else _CONTROLS.get(name, name)

    try:
        return _ESCAPE.sub(character, raw).encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeDecodeError:
        raise splice.error(at, "half a surrogate pair; mend it") from None


def _translate(splice: Splice, each: _Property, always_doubles: bool, is_ascii: bool) -> None:
    value, first = each.value, len(splice.segments)
    is_pattern = message_format.ARGUMENT.search(value) or (
        (always_doubles or "''" in value) and not printf.is_format(value)
    )
    write: Callable[[], str]
    if is_pattern and not message_format.has_lone_apostrophe(value):
        write = message_format.translate(splice, each.start, value)
    else:
        message = add_message(splice, each.start, value)
        write = message.text
        message.set_syntax(choosing.of_java(value))
    segments = splice.segments[first:]
    continuation = re.search(rf"(?<=\\n){_CONTINUATION}", splice.text[each.start : each.end])

    def written() -> str | None:
        if not any(segment.changed for segment in segments):
            return None
        lines = re.findall(r"[^\n]*\n|[^\n]+", write()) if continuation else [write()]
        return (continuation[0] if continuation else "").join(_encoded(s, is_ascii) for s in lines)

    splice.edit(each.start, each.end, written)


def _encoded(text: str, is_ascii: bool) -> str:
    def escape(found: re.Match[str]) -> str:
        units = found[0].encode("utf-16-be").hex(" ", 2).split()
        return _ESCAPES.get(found[0]) or "".join(f"\\u{unit}" for unit in units)

    text = re.sub(r"\\|[^ -~]" if is_ascii else r"[\\\x00-\x1f]", escape, text)
    return "\\" + text if text.startswith((" ", "=", ":")) else text
