"""Reads HTML as forgivingly as a browser, and notes where each node stands in the text."""

import re
from contextlib import suppress

from dragoman.documents.core.document import MAX_DEPTH, Malformed
from dragoman.documents.core.splice import Splice
from dragoman.documents.syntax.references import unescape
from dragoman.documents.syntax.tree import ATTRIBUTE, Element, Leaf

_TOKEN = re.compile(
    r"(?P<comment><!--.*?(?:-->|\Z)|<\?php.*?(?:\?>|\Z)|<%.*?(?:%>|\Z)|<[!?][^>]*+>?)"
    r"""|<(?P<slash>/?)(?P<name>[A-Za-z][^\s/>]*+)(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+(?:>|\Z)""",
    re.DOTALL,
)
# XML has CDATA, and a document type may declare entities.
_XML_TOKEN = re.compile(
    r"<!\[CDATA\[(?P<cdata>.*?)(?:\]\]>|\Z)|"
    + _TOKEN.pattern.replace("<!--", r"<!DOCTYPE[^\[<>]*+\[.*?(?:\]\s*+>|\Z)|<!--", 1),
    re.DOTALL,
)
VOID = frozenset("area base br col embed hr img input link meta param source track wbr".split())
_END_TAG = re.compile(r"\s*+</(\w++)\s*+>")
_RAW_TEXT = ("script", "style", "textarea", "title")
_ENDS_P = (
    "address article aside blockquote details div dl fieldset figure footer form h1 h2 h3 h4 h5 h6 "
    "header hr main nav ol p pre section table ul li dt dd td th tr"
)
_SECTION = "tbody tfoot thead"
# The start tags that end an element whose end tag may be left out.
_ENDED_BY = {
    name: frozenset(enders.split())
    for names, enders in {
        "p": _ENDS_P,
        "li": "li",
        "dt dd": "dt dd",
        "option": "option optgroup",
        "td th": f"td th tr {_SECTION}",
        "tr caption colgroup": f"tr {_SECTION}",
        _SECTION: _SECTION,
        "head": "body",
        "a": "a",
        "rb rt rp": "rb rt rp rtc",
    }.items()
    for name in names.split()
}


def attributes(tag: str) -> dict[str, str]:
    found = list(ATTRIBUTE.finditer(tag))[1:]
    return {a[1].lower(): unescape(a[2] or a[3] or a[4] or "") for a in reversed(found)}


def _closes_itself(tag: str) -> bool:
    """The slash of `<a href=/docs/>` is the end of a value."""
    if not tag.endswith("/>"):
        return False
    *_, last = ATTRIBUTE.finditer(tag)
    return not last[4]


def parse_page(splice: Splice, xml: bool) -> Element:
    """Falls back on HTML's rules, since many XHTML pages omit end tags and seem to nest forever."""
    if xml:
        with suppress(Malformed):
            return parse(splice, 0, len(splice.text), xml=True)
    return parse(splice, 0, len(splice.text))


def parse(splice: Splice, start: int, end: int, xml: bool = False) -> Element:
    """Parses that part of the text under one root. An unclosed element ends with its content.

    With `xml`, it is XHTML, where a start tag ends no other element.
    """
    text, at = splice.text, start
    tokens = _XML_TOKEN if xml else _TOKEN
    stack = [Element("", {}, start, start, end, end)]

    def add_text(until: int) -> None:
        if until > at:
            stack[-1].children.append(Leaf("text", unescape(text[at:until]), at, until))

    def close(inner_end: int, outer_end: int) -> None:
        element = stack.pop()
        element.inner_end, element.end = inner_end, outer_end

    while token := tokens.search(text, at, end):
        add_text(token.start())
        at, name = token.end(), (token["name"] or "").lower()
        if xml and token["cdata"] is not None:
            stack[-1].children.append(Leaf("cdata", token["cdata"], *token.span()))
        elif token["comment"] or (token["slash"] and all(e.name != name for e in stack)):
            stack[-1].children.append(Leaf("comment", "", *token.span()))
        elif token["slash"]:
            while stack[-1].name != name:
                close(token.start(), token.start())
            close(*token.span())
        else:
            while name in _ENDED_BY.get(stack[-1].name, ()) and not xml:
                close(token.start(), token.start())
            element = Element(name, attributes(token[0]), token.start(), at, at, at)
            stack[-1].children.append(element)
            if _closes_itself(token[0]):
                continue
            if name in VOID:
                if xml and (closing := _END_TAG.match(text, at, end)) and closing[1] == name:
                    at = element.inner_end = element.end = closing.end()
                continue
            stack.append(element)
            if len(stack) > MAX_DEPTH:
                raise splice.error(at, f"nested more than {MAX_DEPTH} deep; close the open tags")
            if name in _RAW_TEXT and not (xml and name == "title"):
                closing = re.compile(rf"</{name}[\s/>]", re.IGNORECASE).search(text, at, end)
                add_text(until := closing.start() if closing else end)
                at = until
    add_text(end)
    while len(stack) > 1:
        close(end, end)
    return stack[0]
