"""OpenDocument's paragraphs."""

import itertools
import re
from dataclasses import replace

from dragoman.documents.core.document import Reading
from dragoman.documents.office.markup import attribute, integer, quoted
from dragoman.documents.office.odf_styles import Styles, font_of
from dragoman.documents.office.runs import Dialect, Font, Format, Kind, Paragraph, Piece
from dragoman.documents.office.wrapping import wrapped_breaks
from dragoman.documents.syntax import xml
from dragoman.documents.syntax.tree import Element, Leaf

_WHITE_SPACE = re.compile(r"[ \t\r\n]+")
_SPELT_OUT = re.compile(r"(?<= ) +|[\t\n]")
_LONGEST_GAP = 3
"""A longer run of spaces is taken for layout, and is treated like a tab."""
_UNSEEN = re.compile("language|country|rsid|font-size")
_FLOATING = ("note", "annotation", "number", "a")


class OpenText(Dialect):
    """A format is the styles of the spans around the text, the outermost first."""

    run = "span"
    texts = properties = leading = ()
    wrappers = ("a", "meta")
    fields = ("bookmark-ref", "reference-ref", "sequence-ref", "chapter")
    stale = ("soft-page-break",)
    breaks = {"tab": "\t", "line-break": "\n", "s": "    "}  # noqa: RUF012

    def __init__(self, styles: Styles) -> None:
        super().__init__(styles.part)
        self.styles = styles

    def text(self, node: Element | Leaf) -> str | None:
        if isinstance(node, Leaf):
            return _WHITE_SPACE.sub(" ", node.text)
        count = integer(node, "c", 1)
        return " " * count if node.name == "s" and count <= _LONGEST_GAP else None

    def kind(self, element: Element) -> Kind:
        if element.name in self.breaks:
            return "break"
        if anchor := attribute(element, "anchor-type"):
            return "atom" if anchor == "as-char" else "anchor"
        is_field = element.inner_start < element.end and element.name not in _FLOATING
        return "atom" if is_field or self.part.prefix(element) == "presentation:" else "anchor"

    def shown(self, element: Element) -> str:
        is_field = self.kind(element) == "atom" and "anchor-type" not in element.attributes
        return element.text() if is_field else self.breaks.get(element.name, "")

    def format(self, run: Element, outer: Format) -> Format:
        name = self.styles.canonical(attribute(run, "style-name"))
        own = ("style-name", name), ("class-names", attribute(run, "class-names"))
        return Format((*outer.attributes, *((key, value) for key, value in own if value)))

    def font(self, format: Format, inherited: Font) -> Font:
        for _, name in format.attributes:
            inherited = font_of(self.styles.properties("text", name), inherited)
        return inherited

    def look(self, format: Format) -> str:
        """The styles' properties and not their names, which change whenever the file is saved."""
        found: dict[str, str] = {}
        for _, name in format.attributes:
            found |= self.styles.properties("text", name)
        return repr(sorted(pair for pair in found.items() if not _UNSEEN.search(pair[0])))

    def is_portable(self, format: Format) -> bool:
        return not format.attributes

    def grouped(self, pieces: list[Piece]) -> list[Piece]:
        """White space at a paragraph's start does not show, unless it is spelt out."""
        first = pieces[0] if pieces else None
        if first and isinstance(first.content, str) and first.element.name != "s":
            pieces[0] = first._replace(content=first.content.lstrip(" "))
        return pieces

    def write(self, text: str, format: Format, prefix: str, is_first: bool) -> str:
        t = prefix

        def element(space: re.Match[str]) -> str:
            name = {"\t": "tab", "\n": "line-break"}.get(space[0], "s")
            return f"<{t}{name}/>" * len(space[0])

        lead = " " if is_first else ""  # After it, a space that begins the text is spelt out too.
        markup = _SPELT_OUT.sub(element, lead + xml.escape(text)).removeprefix(lead)
        return self.around(markup, format, prefix)

    def is_bare(self, wrapper: Element) -> bool:
        """On a slide or in a cell, LibreOffice drops the text of a span that is inside a link."""
        return all(each.name == "s" for each in wrapper.elements())

    def around(self, markup: str, format: Format, prefix: str) -> str:
        for name, value in reversed(format.attributes):
            markup = f'<{prefix}span {prefix}{name}="{quoted(value)}">{markup}</{prefix}span>'
        return markup


def joined_lines(lines: list[Paragraph], reading: Reading) -> list[Paragraph]:
    """Each line of a cell is a paragraph. Those of one sentence become one, with line breaks."""
    # The tags between two lines cannot stand inside a link.
    if len(lines) < 2 or any(any(p.element.descendants(*OpenText.wrappers)) for p in lines):
        return lines
    wraps = wrapped_breaks([line.text(False) for line in lines], reading)
    groups = [lines[:1]]
    for is_wrap, line in zip(wraps, lines[1:], strict=True):
        if not is_wrap:
            groups.append([])
        groups[-1].append(line)
    return [_as_one(group) if len(group) > 1 else group[0] for group in groups]


def _as_one(lines: list[Paragraph]) -> Paragraph:
    elements = [line.element for line in lines]
    children = list(elements[0].children)
    for before, after in itertools.pairwise(elements):
        start, end = before.inner_end, after.inner_start
        children += [Element("line-break", {}, start, end, end, end), *after.children]
    last = elements[-1]
    whole = replace(elements[0], inner_end=last.inner_end, end=last.end, children=children)
    return Paragraph(lines[0].dialect, whole)


def resize(paragraph: Paragraph, styles: Styles, inherited: Font, scale: float) -> None:
    """Gives each run a smaller size, in a style of its own."""
    smaller = {}
    for _, format in paragraph.runs(True):
        size = f"{paragraph.dialect.font(format, inherited)[0] * scale:.1f}pt"
        names = ("fo:font-size", "style:font-size-asian", "style:font-size-complex")
        kind, name = format.attributes[-1] if format.attributes else ("", "")
        is_styled = kind == "style-name"
        new = styles.variant("text", name if is_styled else "", dict.fromkeys(names, size))
        outer = format.attributes[:-1] if is_styled else format.attributes
        smaller[format] = Format((*outer, ("style-name", new)))
    paragraph.restyle = lambda format: smaller.get(format, format)
