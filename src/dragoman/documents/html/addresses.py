"""Finds the files that a web page links to, shows or loads."""

import re
from collections.abc import Iterator

from dragoman.documents.core.addresses import Address, Move, moved, rewrite
from dragoman.documents.core.document import Reading
from dragoman.documents.core.splice import Splice
from dragoman.documents.html import labels, reader
from dragoman.documents.syntax.tree import Element

_SINGLE = frozenset("href src poster data action cite background xlink:href data-src".split())
_LISTS = frozenset(("srcset", "imagesrcset", "data-srcset"))
_ATTRIBUTE = re.compile(
    r"""(?<=\s)(?P<name>href|src|srcset|poster)\s*+=\s*+(?:"([^"<>]*+)"|'([^'<>]*+)'|([^\s"'<>{]++))""",
    re.IGNORECASE,
)
_CANDIDATE = re.compile(r"([^\s,]++)[^,]*+")
_IN_STYLE = re.compile(r"""(?:url\(\s*+["']?|@import\s++["'])([^\s"'()]++)""")


def relink(data: bytes, reading: Reading, move: Move) -> bytes:
    splice = reader.decoded(data, reading)
    root = reader.parse(splice, reading)
    if not any("href" in base.attributes for base in root.descendants("base")):
        rewrite(splice, moved(splice, _in_element(splice, root), move))
    return splice.document("xmlcharrefreplace").write()


def in_tags(text: str, start: int, end: int) -> Iterator[Address]:
    """For HTML and JSX that stand in a page of another format."""
    for found in _ATTRIBUTE.finditer(text, start, end):
        yield from _in_value(text, found["name"].lower(), *found.span(found.lastindex or 0))


def _in_element(splice: Splice, parent: Element) -> Iterator[Address]:
    for element in parent.elements():
        for each in labels.attributes(splice, element):
            yield from _in_value(splice.text, each.name, each.start, each.end)
        if element.name == "style":
            yield from _in_value(splice.text, "style", element.inner_start, element.inner_end)
        yield from _in_element(splice, element)


def _in_value(text: str, name: str, start: int, end: int) -> Iterator[Address]:
    if name in _SINGLE:
        yield Address(start, end)
    elif name in _LISTS or name == "style":
        pattern = _IN_STYLE if name == "style" else _CANDIDATE
        yield from (Address(*found.span(1)) for found in pattern.finditer(text, start, end))
