"""Tells from a file's first bytes that it is empty, or not what its suffix says."""

import re
from typing import Any

from dragoman.documents.core.document import Malformed, OtherFormat

OLD_OFFICE = {"doc": "docx", "ppt": "pptx", "xls": "xlsx"}
"""Each suffix of Office's binary files, with the one to save it as."""

_COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # Office's container before 2007.
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")  # A stream's name in that container.
ZIP = b"PK\x03\x04"
_NO_DOCUMENT = "give a document"
_SIGNATURES = [
    (rb"%PDF-\d", "a PDF", "name it .pdf"),
    (rb"\{\\rtf1", "Rich Text", "save it as .docx"),
    (rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a..[^ -~]|RIFF....WEBP", "a picture", _NO_DOCUMENT),
    (rb"\x1f\x8b\x08|7z\xbc\xaf|Rar!\x1a|\xfd7zXZ", "a compressed archive", "unpack it"),
]
_PAGE = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html)", re.IGNORECASE)
_BLANK = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s|\xc2\xa0)*+|\xff\xfe(?:\s\0)*+|\xfe\xff(?:\0\s)*+"  # UTF-8, UTF-16.
)
EMPTY = "the file is empty"
CUT_OFF = "its end is missing"


class EmptyFile(OtherFormat):
    """In a folder it is copied, like any file that we do not translate."""

    def __init__(self) -> None:
        super().__init__(None, f"{EMPTY}; save or download it again")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()


def is_blank(data: bytes) -> bool:
    """Whether the file has nothing but a byte order mark and white space."""
    return bool(_BLANK.fullmatch(data))


def begins_like(signature: bytes, data: bytes) -> bool:
    """Whether the file may be what is left of one with that signature.

    A download that stops early leaves a file that is short, or that is filled with zeros.
    """
    return signature.startswith(data[: len(signature)].rstrip(b"\0"))


def damaged(cause: str) -> Malformed:
    return Malformed(None, f"the file is damaged ({cause}); download or save it again")


def check_signature(container: str, data: bytes) -> None:
    if found := _other_kind(container, data):
        raise Malformed(None, "it is {}, whatever its name says; {}".format(*found))


def _other_kind(container: str, data: bytes) -> tuple[str, str] | None:
    if data.startswith(_COMPOUND):
        if _ENCRYPTED in data:
            return "an Office file with a password", "save it without one"
        return "an old Office file (.doc, .ppt or .xls)", "save it as .docx, .pptx or .xlsx"
    if data.startswith(ZIP) and container != "zip":
        return "a zip file, such as .docx, .xlsx or .epub", "give it its own suffix"
    if container in ("zip", "binary") and _PAGE.match(data[:1024]):
        return "a web page", "name it .html, or download the file again"
    for signature, kind, fix in _SIGNATURES:
        if re.match(signature, data, re.DOTALL) and (container, kind) != ("binary", "a PDF"):
            return kind, fix
    return None
