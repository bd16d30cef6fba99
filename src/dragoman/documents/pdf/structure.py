"""Holds a PDF's object streams and cross-reference streams to the limits, before qpdf opens it.

qpdf inflates these by itself, so they have to be found in the file's bytes. The cross-references
may point anywhere, so every `obj` counts as the start of an object, even one inside another.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import pikepdf

from dragoman.documents.core.document import MAX_BYTES, Malformed
from dragoman.documents.pdf.filters import LZW, Inflater, filters_of, is_lossless

_REGULAR = rb"[^\s\0()<>\[\]{}/%]"
_TOKEN = re.compile(
    rb"(?:[\s\0]|%[^\r\n]*+)*+(<<|>>|<[\s\0\da-fA-F]*+.?|/?" + _REGULAR + rb"++|.|\Z)", re.DOTALL
)
_IN_STRING = re.compile(rb"\\.|[()]", re.DOTALL)
_REFERENCE = re.compile(rb"(?<= )[+-]?\d+ [+-]?\d+ R(?= )")
_LINE_END = re.compile(rb"[ \t]*(?:\r\n|\n|\r)")
_STREAM_END = re.compile(rb"\s{0,8}endstream(?!" + _REGULAR + rb")")
_CLOSERS = {b"<<": b">>", b"[": b"]"}
_MOST_PASSES = 4  # Scans of the whole file. Objects inside each other would take many more.


def _name(*names: str) -> re.Pattern[bytes]:
    """Any letter of a name may be written as # and its code."""
    spelt = ("".join(f"(?:{letter}|#(?i:{ord(letter):x}))" for letter in name) for name in names)
    return re.compile(f"/(?:{'|'.join(spelt)})(?!".encode() + _REGULAR + b")")


_XREF, _ENCRYPT = _name("XRef"), _name("Encrypt")
# qpdf needs the first in an object stream, and the second in a cross-reference stream.
_STRUCTURAL_KEY = _name("First", "W")


def check_structure(data: bytes, inflater: Inflater) -> None:
    if not _XREF.search(data):  # Only a cross-reference stream can point into an object stream.
        return
    is_encrypted = bool(_ENCRYPT.search(data))
    for header, start, end, is_exact in _Scanner(data).structural_streams():
        names = filters_of(header)
        if not is_lossless(names):
            raise ValueError(f"an object stream has the filters {' '.join(names)}")
        if LZW.intersection(names):
            # qpdf has no limit of its own here, so it must not see other data than we do.
            if not is_exact or is_encrypted:
                raise ValueError("an object stream in LZW cannot be measured")
            inflater.inflate(header, data[start:end], MAX_BYTES)
        elif not is_encrypted:
            try:
                inflater.inflate(header, data[start:end], MAX_BYTES)
            except Malformed:
                raise
            except (pikepdf.PikepdfError, RuntimeError, TypeError, ValueError):
                continue  # qpdf may be able to repair the file.


class _Stream(NamedTuple):
    header: pikepdf.Object
    start: int
    end: int
    is_exact: bool
    """Whether it ends where its dictionary says. If not, `end` is a guess."""


class _Scanner:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._at = 0

    def structural_streams(self) -> Iterator[_Stream]:
        left = _MOST_PASSES * len(self._data)
        for keyword in re.finditer(rb"(?<!end)obj", self._data):
            self._at = keyword.end()
            text = self._structural_dictionary()
            if text and self._token() == b"stream":
                yield self._stream(pikepdf.Object.parse(_REFERENCE.sub(b"/Indirect", text)))
            left -= self._at - keyword.end()
            if left < 0:
                raise ValueError("its objects overlap")

    def _stream(self, header: pikepdf.Object) -> _Stream:
        data = self._data
        length: object = header.get("/Length")
        line_end = _LINE_END.match(data, self._at)
        start = line_end.end() if line_end else self._at
        has_length = line_end and isinstance(length, int) and 0 <= length < len(data)
        if has_length and _STREAM_END.match(data, end := start + int(header.Length)):
            self._at = end
            return _Stream(header, start, end, True)
        end = data.find(b"endstream", start)
        self._at = end if end >= 0 else len(data)
        return _Stream(header, start, self._at, False)

    def _structural_dictionary(self) -> bytes | None:
        """Reads a dictionary, if one follows. Only one with a structural key is returned."""
        if self._token() != b"<<":
            return None
        tokens, closers, is_structural = [b"<<"], [b">>"], False
        while closers and (token := self._token()):
            tokens.append(token)
            if token in _CLOSERS:
                closers.append(_CLOSERS[token])
            elif token == closers[-1]:
                closers.pop()
            elif len(closers) == 1 and _STRUCTURAL_KEY.match(token):
                is_structural = True
        return b" ".join(tokens) if is_structural else None

    def _token(self) -> bytes:
        """The next token, which is empty at the end of the file. A string loses its text."""
        found = _TOKEN.match(self._data, self._at)
        assert found
        self._at = found.end()
        if found[1] != b"(":
            return found[1]
        depth = 1
        for sign in _IN_STRING.finditer(self._data, self._at):
            depth += {b"(": 1, b")": -1}.get(sign[0], 0)
            if not depth:
                self._at = sign.end()
                return b"()"
        self._at = len(self._data)
        return b""
