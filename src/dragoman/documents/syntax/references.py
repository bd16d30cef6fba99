"""HTML's character references: reads them, and writes text as its source spelt it."""

import html
import re
from collections.abc import Iterable
from html.entities import html5

_REFERENCE = r"&(?:#(?:(?P<decimal>[0-9]++)|[xX](?P<hex>[0-9A-Fa-f]++));?|[A-Za-z]\w*+[;=]?)"
_ANY_REFERENCE = re.compile(_REFERENCE, re.ASCII)
_SPELT = re.compile(f"{_REFERENCE}|[&<>]", re.ASCII)
_NAME = re.compile(r"#?\w{0,40}[;=]?")
"""What follows an ampersand, as far as it bears on the ampersand's meaning."""
_SPECIAL = re.compile(r"[^\w .,]|[^\0-\x7f]")
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0e-\x1f\ufffe\uffff]")  # In XHTML.
_USUAL = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;"}
_MOST_DIGITS = 8


def unescape(text: str) -> str:
    return _ANY_REFERENCE.sub(_characters, text)


def _characters(reference: re.Match[str]) -> str:
    if number := reference["decimal"] or reference["hex"]:
        digits = number.lstrip("0") or "0"
        if len(digits) > _MOST_DIGITS:
            return "\ufffd"
        return html.unescape(f"&#{'x' if reference['hex'] else ''}{digits};")
    # Neither the "&copy=2" of an address nor a document's own "&notice;" holds a sign.
    is_name = reference[0][-1] in ";=" and reference[0][1:] not in html5
    return reference[0] if is_name else html.unescape(reference[0])


class Spelling:
    """How some markup writes its characters.

    `&nbsp;` stays a reference, and the bare `&` of an address stays bare. Markdown reads both.
    """

    def __init__(self, markup: Iterable[str], quote: str = "") -> None:
        """`quote` is the mark around an attribute's value."""
        self._references = {c: _USUAL[c] for c in f"&<>{quote}"}
        self._bare: set[str] = set()
        """Each sign that the source left unescaped, with the name that followed it."""
        for text in markup:
            for found in _SPELT.finditer(text):
                character = unescape(found[0])
                if character == found[0]:
                    self._bare.add(_with_name(text, found.start()))
                elif len(character) == 1 and found[0].endswith(";"):
                    self._references[character] = found[0]

    def escape(self, text: str) -> str:
        return _SPECIAL.sub(self._spelt, _FORBIDDEN.sub("", text))

    def _spelt(self, found: re.Match[str]) -> str:
        text, at, character = found.string, found.start(), found[0]
        if character in "&<>" and _with_name(text, at) in self._bare and _is_harmless(text, at):
            return character
        return self._references.get(character, character)


def _with_name(text: str, at: int) -> str:
    name = _NAME.match(text, at + 1) if text[at] == "&" else None
    return text[at] + (name[0] if name else "")


def _is_harmless(text: str, at: int) -> bool:
    """Whether a bare sign begins no tag, and ends no CDATA."""
    if text[at] == "<":
        return text.startswith((" ", "=", *"0123456789"), at + 1)
    return text[at] == "&" or not text.endswith("]", 0, at)
