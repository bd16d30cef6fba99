"""Reads XML. lxml checks it, and we note where each node stands in the text.

No entity is fetched or expanded: a reference to one stays in the text as it is.
"""

import re
from collections.abc import Callable, Container, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from xml.sax import saxutils

from lxml import etree

from dragoman.documents.core.document import MAX_DEPTH, Malformed
from dragoman.documents.core.entries import Inside, Member
from dragoman.documents.core.splice import Splice
from dragoman.documents.syntax import comment_notes
from dragoman.documents.syntax.tree import Element, Leaf
from dragoman.errors import malformed_xml
from dragoman.text.charsets import declared_encoding
from dragoman.text.lines import open_bytes

_MAX_ATTRIBUTES = 1000  # lxml's time to list them grows with the square of their number.
QUOTED = r"""\"[^"]*+"|'[^']*+'"""
_NAME = r"[A-Za-z_:\xc0-\U000effff][\w:.\xb7-\U000effff-]*+"
_MARKUP = re.compile(
    r"<!\[CDATA\[(?P<cdata>.*?)(?:\]\]>|\Z)"
    r"|(?P<comment><!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)"
    rf"|<!(?:{QUOTED}|[^\[<>]|\[(?:<!--.*?-->|<\?.*?\?>|{QUOTED}|[^\]])*+\])*+>)"
    rf"""|</(?P<close>{_NAME})\s*+>|<(?P<open>{_NAME})(?:"[^"<]*+"|'[^'<]*+'|[^<>])*+>"""
    rf"|&(?P<entity>{_NAME};)",
    re.DOTALL,
)
_REFERENCE = re.compile(r"&#(x?)(\w+);|&(\w+);")
_NAMED = {"lt": "<", "gt": ">", "amp": "&", "quot": '"', "apos": "'"}
_CHARACTERS = {f"{name};" for name in _NAMED}
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class _NoDtd(etree.Resolver):  # type: ignore[misc]
    """With `collect_ids` off, libxml2 asks for the DTD that a file names. It gets an empty one."""

    def resolve(self, url: str | None, public_id: str | None, context: Any, /) -> Any:
        return self.resolve_string("", context)


def checked(data: bytes) -> etree._Element:
    """The root as lxml reads it."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, collect_ids=False)
    parser.resolvers.add(_NoDtd())
    try:
        return etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise Malformed(error.lineno or 1, malformed_xml(error)) from None


def parse(data: bytes) -> tuple[Splice, Element]:
    originals = checked(data).iter(etree.Element)
    try:
        splice = Splice(data, declared_encoding(data, "xml") or "utf-8")
    except LookupError as label:
        raise Malformed(1, f"cannot write {label}; save the file as UTF-8") from None

    def named(element: Element) -> None:
        original = next(originals)
        if len(original.attrib) > _MAX_ATTRIBUTES:
            problem = f"a tag has over {_MAX_ATTRIBUTES:,} attributes; mend it"
            raise splice.error(element.start, problem)
        element.name = _local(original.tag)
        element.attributes = {_local(key): value for key, value in original.items()}

    top = outline(splice, partial(_REFERENCE.sub, _character), _CHARACTERS, on_open=named)
    return splice, next(top.elements())


def outline(
    splice: Splice,
    unescape: Callable[[str], str],
    characters: Container[str],
    on_unclosed: Callable[[Element], None] = lambda element: None,
    on_open: Callable[[Element], None] = lambda element: None,
) -> Element:
    """The nodes of any text, under a root with no name. A tag with no partner is an empty element.

    `characters` are the entities that are text, such as `amp;`. Elements keep their prefixes and
    have no attributes, unless `on_open` changes that.
    """
    text, at = splice.text, 0
    stack, names = [Element("", {}, 0, 0, len(text), len(text))], [""]

    def lone(name: str, start: int, end: int) -> Element:
        if not splice.warnings:
            splice.warnings.append(
                f"line {splice.line(start)}: the XML is malformed, as {text[start:end][:60]} has "
                "no partner; such a tag is kept, but may be misplaced"
            )
        return Element(name, {}, start, end, end, end)

    def abandon() -> None:
        on_unclosed(element := stack.pop())
        stack[-1].children[-1:] = [lone(names.pop(), element.start, element.inner_start)]
        stack[-1].children += element.children

    for token in _MARKUP.finditer(text):
        kind, (start, end) = token.lastgroup, token.span()
        if kind == "entity" and token["entity"] in characters:
            continue
        if start > at:
            stack[-1].children.append(Leaf("text", unescape(text[at:start]), at, start))
        at = end
        if kind == "open":
            stack[-1].children.append(element := Element(token["open"], {}, start, end, end, end))
            on_open(element)
            if text[end - 2] != "/":
                stack.append(element)
                names.append(token["open"])
            if len(stack) > MAX_DEPTH:
                raise splice.error(start, f"nested more than {MAX_DEPTH} deep; flatten it")
        elif kind == "close" and token["close"] in reversed(names):
            while names[-1] != token["close"]:
                abandon()
            names.pop()
            element = stack.pop()
            element.inner_end, element.end = start, end
        elif kind == "close":
            stack[-1].children.append(lone("", start, end))
        elif kind == "entity":
            stack[-1].children.append(Leaf("entity", "", start, end))
        elif not token[0].endswith("]]>" if kind == "cdata" else ">"):
            raise splice.error(start, f"{token[0][:9].split()[0]} is never closed; mend it")
        else:
            leaf = Leaf("cdata" if kind == "cdata" else "comment", token["cdata"] or "", start, end)
            stack[-1].children.append(leaf)
    if at < len(text):
        stack[-1].children.append(Leaf("text", unescape(text[at:]), at, len(text)))
    while len(stack) > 1:
        abandon()
    return stack[0]


def streamed(path: Path, *names: str) -> Iterator[etree._Element]:
    """The elements of these names, in flat memory: each is freed after use.

    No outside entity is read, and libxml2 bounds the inner ones.
    """
    with open_bytes(path) as file:
        events = etree.iterparse(
            file,
            tag=[f"{{*}}{name}" for name in names],
            resolve_entities="internal",
            no_network=True,
            remove_comments=True,
            remove_pis=True,
        )
        try:
            for _, element in events:
                yield element
                element.clear()
                for node in (element, *element.iterancestors()):
                    while node.getprevious() is not None:
                        del node.getparent()[0]
        except etree.XMLSyntaxError as error:
            raise Malformed(error.lineno or 1, malformed_xml(error)) from error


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
    """The element's namespace prefix with its colon, if it has one."""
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
    """The text of an element that may hold only text. If it holds more, warns and gives None."""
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


def add_member(parent: Member, element: Element, name: str) -> Member:
    return parent.add(name, element.start, element.end)


def opened(splice: Splice, member: Member, element: Element, is_list: bool = False) -> Member:
    """Makes the element's member a container."""
    member.start, member.end = element.start, element.end
    if element.inner_end < element.end:
        return member.opened(Inside(element.inner_start, element.inner_end, is_list=is_list))
    brackets = ">", f"</{prefix(splice, element)}{element.name}>"
    start = element.start + len(splice.text[element.start : element.end - 2].rstrip())
    return member.opened(Inside(start, element.end, is_list=is_list, brackets=brackets))
