"""The encoding that a file declares in its own text."""

import codecs
import re
from typing import Literal

import webencodings

_HTML = re.compile(rb"<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*[\"']?([\w-]+)", re.IGNORECASE)
_PO = re.compile(rb"Content-Type:[^\n]{0,80}?charset=([\w.:-]+)")
_XML = re.compile(rb"<\?xml\s[^>]*?encoding\s*=\s*[\"']([\w.-]+)")
# With no byte order mark, XML in a wide encoding shows it by the way in which it spells "<?".
_WIDE = {
    b"<\0?\0": "utf-16le",
    b"\0<\0?": "utf-16be",
    b"<\0\0\0": "utf-32le",
    b"\0\0\0<": "utf-32be",
}
_HEAD = 4096  # Bytes. HTML declares its encoding at the start.
# The labels of a PO template. They count as none, since a translation needs more than ASCII.
_LEFT_OPEN = ("charset", "ascii", "us-ascii")


def declared_encoding(
    data: bytes, format: Literal["html", "po", "xml"], *, lenient: bool = False
) -> webencodings.Encoding | None:
    """What to give `webencodings.decode`, or None if the file leaves it open.

    A label means exactly the encoding that it names, since other tools will use it on our output.
    An unknown one is a `LookupError` with the label as its message.

    With `lenient`, a label is read as a browser reads it: ISO-8859-1 is windows-1252, and an
    unusable label counts as none.
    """
    if format == "po":
        found = _PO.search(data)
    elif format == "html":
        found = _HTML.search(data[:_HEAD])
    elif wide := _WIDE.get(data[:4]):
        return webencodings.Encoding(wide, codecs.lookup(wide))
    else:
        found = _XML.match(data)
    if not found:
        return None
    label = found[1].decode().lower()
    if lenient:
        encoding = webencodings.lookup(label)
        # A declaration that reads as ASCII is not in UTF-16, whatever it says.
        usable = encoding and encoding.name not in ("utf-16le", "utf-16be", "replacement")
        return encoding if usable else None
    if format == "po" and label in _LEFT_OPEN:
        return None
    try:
        b"a".decode(label, "ignore")  # Refuses a codec that is not for text, such as hex.
    except (LookupError, UnicodeError):
        raise LookupError(label) from None
    return webencodings.Encoding(label, codecs.lookup(label))
