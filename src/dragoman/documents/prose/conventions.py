"""Gives a page's source the line ends and the encoding of its translation."""

from dragoman.documents.core.document import Malformed
from dragoman.documents.core.splice import Splice
from dragoman.documents.formats import Format
from dragoman.text.charsets import declared_encoding


def conformed(format: Format, source: bytes, translation: bytes | None, encoding: str) -> bytes:
    if not translation or format.container == "zip":
        return source
    try:
        ours, theirs = (_opened(format, data, encoding) for data in (source, translation))
        text = ours.text
        if len(theirs.line_starts) > 1:
            text = text.replace(ours.newline, theirs.newline)
        # A web page declares its encoding in the midst of its text.
        return (ours if format.name == "html" else theirs).encode(text, "strict")
    except (Malformed, LookupError, UnicodeEncodeError):
        return source  # Reading or writing it reports the fault.


def _opened(format: Format, data: bytes, encoding: str) -> Splice:
    declared = declared_encoding(data, "html", lenient=True) if format.name == "html" else None
    return Splice(data, declared or encoding)
