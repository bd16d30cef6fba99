"""Reads XML. lxml checks it, and we note where each node stands in the text.

No entity is fetched or expanded: a reference to one stays in the text as it is.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any
from xml.sax import saxutils

from lxml import etree

from dragoman.documents.core.document import MAX_DEPTH, Malformed
from dragoman.documents.core.splice import Splice
from dragoman.documents.syntax import comment_notes
from dragoman.documents.syntax.tree import Element, Leaf
from dragoman.errors import malformed_xml
from dragoman.text.charsets import declared_encoding

_MAX_ATTRIBUTES = 1000  # lxml's time to list them grows with the square of their number.
QUOTED = r"""\"[^"]*+"|'[^']*+'"""
_TOKEN = re.compile(
    r"(?P<text>(?:[^<&]++|&(?:#\w+|lt|gt|amp|quot|apos);)++)|(?P<entity>&[^;]++;)"
    r"|<!\[CDATA\[(?P<cdata>.*?)\]\]>"
    rf"|(?P<comment><!--.*?-->|<\?.*?\?>|<!(?:{QUOTED}|[^\[>]"
    rf"|\[(?:<!--.*?-->|<\?.*?\?>|{QUOTED}|[^\]])*+\])*+>)"
    rf"|(?P<close></[^>]++>)|(?P<open><(?:{QUOTED}|[^>])++>)",
    re.DOTALL,
)
_REFERENCE = re.compile(r"&#(x?)(\w+);|&(\w+);")
_NAMED = {"lt": "<", "gt": ">", "amp": "&", "quot": '"', "apos": "'"}
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class _NoDtd(etree.Resolver):  # type: ignore[misc]
    """With `collect_ids` off, libxml2 asks for the DTD that a file names. It gets an empty one."""

    def resolve(self, url: str | None, public_id: str | None, context: Any, /) -> Any:
        return self.resolve_string("", context)


def parse(data: bytes) -> tuple[Splice, Element]:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, collect_ids=False)
    parser.resolvers.add(_NoDtd())
    try:
        checked = etree.fromstring(data, parser)
        splice = Splice(data, declared_encoding(data, "xml") or "utf-8")
    except etree.XMLSyntaxError as error:
        raise Malformed(error.lineno or 1, malformed_xml(error)) from None
    except LookupError as label:
        raise Malformed(1, f"cannot write {label}; save the file as UTF-8") from None

    originals = checked.iter(etree.Element)
    stack = [Element("", {}, 0, 0, 0, 0)]
    for token in _TOKEN.finditer(splice.text):
        start, end = token.span()
        if token["open"]:
            original = next(originals)
            if len(original.attrib) > _MAX_ATTRIBUTES:
                raise splice.error(start, f"a tag has over {_MAX_ATTRIBUTES:,} attributes; mend it")
            attributes = {_local(key): value for key, value in original.items()}
            element = Element(_local(original.tag), attributes, start, end, end, end)
            stack[-1].children.append(element)
            if not token[0].endswith("/>"):
                stack.append(element)
            if len(stack) > MAX_DEPTH:
                raise splice.error(start, f"nested more than {MAX_DEPTH} deep; flatten it")
        elif token["close"]:
            element = stack.pop()
            element.inner_end, element.end = start, end
        elif token["text"]:
            text = _REFERENCE.sub(_character, token[0])
            stack[-1].children.append(Leaf("text", text, start, end))
        elif token["cdata"] is not None:
            stack[-1].children.append(Leaf("cdata", token["cdata"], start, end))
        else:
            stack[-1].children.append(
                Leaf("entity" if token["entity"] else "comment", "", start, end)
            )
    return splice, next(stack[0].elements())


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _character(reference: re.Match[str]) -> str:
    hexadecimal, digits, name = reference.groups()
    return _NAMED[name] if name else chr(int(digits.lstrip("0"), 16 if hexadecimal else 10))


def escape(text: str) -> str:
    return saxutils.escape(_FORBIDDEN.sub("", text))


def escaper(splice: Splice, element: Element) -> Callable[[str], str]:
    """Writes text the way in which the element has it, as CDATA or with references."""
    leaves = [child for child in element.children if isinstance(child, Leaf) and child.text.strip()]
    # A character that the file's encoding lacks needs a reference, and CDATA can hold none.
    as_cdata = splice.is_unicode and leaves and all(leaf.kind == "cdata" for leaf in leaves)
    return cdata if as_cdata else escape


def cdata(text: str) -> str:
    inner = _FORBIDDEN.sub("", text).replace("]]>", "]]]]><![CDATA[>")
    return f"<![CDATA[{inner}]]>" if text else ""


def prefix(splice: Splice, element: Element) -> str:
    """Its namespace's prefix with the colon, if it has one."""
    return (
        splice.text[element.start + 1 : element.inner_start].split()[0].rpartition(element.name)[0]
    )


def indentation(splice: Splice, at: int) -> str:
    """The white space before a tag, from its last line break on."""
    start = at
    while start and splice.text[start - 1] in " \t":
        start -= 1
    line_break = next((b for b in ("\r\n", "\n", "\r") if splice.text.endswith(b, 0, start)), "")
    return line_break + splice.text[start:at]


def plain_text(splice: Splice, element: Element) -> str | None:
    """Of an element that may hold only text. None, with a warning, if it holds more."""
    if any(isinstance(child, Element) or child.kind == "entity" for child in element.children):
        splice.warnings.append(
            f"line {splice.line(element.start)}: not translated, since <{element.name}> holds "
            "an element or an entity; write it as text"
        )
        return None
    return element.text()


def commented(splice: Splice, parent: Element) -> Iterator[tuple[Element, str]]:
    """The children, each with the comments right above it or after it on its line."""
    comments, elements = list[comment_notes.Comment](), list(parent.elements())
    for child in parent.children:
        if isinstance(child, Leaf) and splice.text.startswith("<!--", child.start):
            text = splice.text[child.start + 4 : child.end - 3]
            comments.append(comment_notes.Comment(text, child.start, child.end))
    spans = [(element.start, element.end) for element in elements]
    return zip(elements, comment_notes.notes(splice, spans, comments), strict=True)
