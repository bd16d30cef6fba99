"""Gives a source file the line ends, the encoding and the header comment of its translation."""

import re

from dragoman.documents.core.document import Malformed
from dragoman.documents.core.splice import Splice
from dragoman.documents.formats import Format
from dragoman.text.charsets import declared_encoding

_BLANK = r"(?:[ \t]*+(?:\r\n?|\n))"
_XML_HEADER = re.compile(r"(?:<\?xml.*?\?>)?\s*+(?:<!--.*?-->\s*+)*+", re.DOTALL)
# A comment right above the first entry is that entry's note. In YAML the root key follows.
_HEADERS = {
    "yaml": re.compile(rf"(?:(?:#[^\r\n]*+|---){_BLANK}++)*+"),
    "properties": re.compile(rf"(?:(?:[#!][^\r\n]*+{_BLANK})++{_BLANK}++)?"),
    "fluent": re.compile(rf"(?:(?:#(?!#[^#])[^\r\n]*+{_BLANK})++{_BLANK}++)?"),
    "strings": re.compile(
        rf"(?:(?:(?:/\*(?:[^*]|\*(?!/))*+\*/|//[^\r\n]*+){_BLANK})++{_BLANK}++)?"
    ),
}


def conformed(format: Format, source: bytes, translation: bytes | None, encoding: str) -> bytes:
    if not translation or format.container == "zip":
        return source
    try:
        ours, theirs = (_opened(format, data, encoding) for data in (source, translation))
    except (Malformed, LookupError):
        return source  # Reading it reports the fault.
    text = ours.text
    if theirs.newline != ours.newline and len(theirs.line_starts) > 1:
        text = text.replace(ours.newline, theirs.newline)
    if format.name in ("po", "html"):  # Each declares its encoding in the midst of its text.
        return ours.encode(text, "strict")
    if pattern := _XML_HEADER if format.container == "xml" else _HEADERS.get(format.name):
        own, header = (_header(pattern, each) for each in (text, theirs.text))
        if format.container == "xml" and "<!--" not in header and "<!--" in own:
            header += own[own.index("<!--") :]
        text = (header if header.strip("-\r\n") or format.container == "xml" else own) + text[
            len(own) :
        ]
    try:
        return theirs.encode(text, "xmlcharrefreplace" if format.container == "xml" else "strict")
    except UnicodeEncodeError:
        return source


def _header(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.match(text)
    return found[0] if found else ""


def _opened(format: Format, data: bytes, encoding: str) -> Splice:
    if format.container == "xml":
        return Splice(data, declared_encoding(data, "xml") or "utf-8")
    if format.name == "po":
        return Splice(data, declared_encoding(data, "po") or encoding)
    if format.name == "html":
        return Splice(data, declared_encoding(data, "html", lenient=True) or encoding)
    return Splice(data, encoding)
