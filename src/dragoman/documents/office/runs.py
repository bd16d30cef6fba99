"""One paragraph of Word, DrawingML, a sheet or OpenDocument.

Editors cut text into runs at will, so alike runs are joined. The commonest format is the
paragraph's own, and each other one is an inline tag.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import ClassVar, Literal, NamedTuple

from dragoman.documents.core.document import Part, Raw, Segment, written
from dragoman.documents.core.styles import Style, Styled, nested
from dragoman.documents.office.markup import XmlPart
from dragoman.documents.syntax.tree import Element, Leaf
from dragoman.text.marked import Mark

Kind = Literal["anchor", "atom", "break"]
Font = tuple[float, bool, str]
"""Its size in points, whether it is bold, and its name."""

_PROPERTIES = {
    **dict.fromkeys(("b", "bCs"), "bold"),
    **dict.fromkeys(("i", "iCs"), "italic"),
    **dict.fromkeys(("sz", "szCs"), "size"),
    **dict.fromkeys(("rFonts", "rFont", "latin", "ea", "cs"), "font"),
    **dict.fromkeys(("color", "solidFill"), "colour"),
    **dict.fromkeys(("vertAlign", "baseline"), "height"),
    "u": "underline",
    "rStyle": "style",
    "hlinkClick": "link",
}


class Format(NamedTuple):
    """The properties of a run, without those that do not show, such as its language."""

    attributes: tuple[tuple[str, str], ...] = ()
    children: tuple[tuple[str, str], ...] = ()
    """The name and the markup of each."""


class Inset(NamedTuple):
    """What stands in a line and is not translated with it, such as a field or a tab."""

    raw: Raw
    shown: str = ""
    start: int = -1
    """The offset of its first element."""
    is_line_break: bool = False
    identity: str = ""
    """What it is known by in another file, where its markup differs by language."""

    @property
    def original(self) -> str | None:
        """A model is shown a tab or a line break as such, and anything else as an empty tag."""
        return self.shown if self.shown.isspace() else None


class Piece(NamedTuple):
    content: str | Mark[Inset]
    raw: Raw
    """The piece's markup, with the tags of its run around it."""
    element: Element
    wrappers: tuple[Style, ...]
    format: Format


class Dialect:
    """How a file format writes a paragraph. The class variables hold names of XML elements."""

    run: ClassVar = "r"
    texts: ClassVar[tuple[str, ...]] = ("t",)
    properties: ClassVar[tuple[str, ...]] = ("rPr",)
    """These hold the properties of a run or a wrapper."""
    leading: ClassVar[tuple[str, ...]] = ("pPr",)
    trailing: ClassVar[tuple[str, ...]] = ()
    """The leading and the trailing elements stay at the paragraph's start and end."""
    wrappers: ClassVar[tuple[str, ...]] = ()
    """These enclose runs, as a link does."""
    stale: ClassVar[tuple[str, ...]] = ()
    """These describe only the source's text, and are dropped from a translation."""
    breaks: ClassVar[Mapping[str, str]] = {}
    """The tabs and line breaks, each with the character that it stands for."""
    atoms: ClassVar[tuple[str, ...]] = ()
    fields: ClassVar[tuple[str, ...]] = ()

    def __init__(self, part: XmlPart) -> None:
        self.part = part

    def format(self, run: Element, outer: Format) -> Format:
        raise NotImplementedError

    def write(self, text: str, format: Format, prefix: str, is_first: bool) -> str:
        raise NotImplementedError

    def text(self, node: Element | Leaf) -> str | None:
        """The node's text, or None if it is no text node."""
        return node.text() if isinstance(node, Element) and node.name in self.texts else None

    def is_wrapper(self, element: Element) -> bool:
        return element.name in self.wrappers

    def kind(self, element: Element) -> Kind:
        if element.name in self.breaks:
            return "break"
        return "atom" if element.name in self.atoms else "anchor"

    def shown(self, element: Element) -> str:
        """The characters that the element shows, by which its room is measured."""
        text = element.text() if element.name in self.atoms else ""
        return self.breaks.get(element.name) or text

    def inset(self, element: Element, raw: Raw) -> Inset:
        # A break of a page or a column has a type, and is never inside a sentence.
        is_plain = element.attributes.get("type", "textWrapping") == "textWrapping"
        is_line_break = self.breaks.get(element.name) == "\n" and is_plain
        shown, identity = self.shown(element), self.identity(element)
        return Inset(raw, shown, element.start, is_line_break, identity)

    def identity(self, element: Element) -> str:
        """A field is known by its start tag, since what it shows may be translated."""
        return self.part.start_tag(element) if element.name in self.fields else ""

    def is_bare(self, wrapper: Element) -> bool:
        """Whether the wrapper takes only plain text, so that its format has to go `around` it."""
        return False

    def around(self, markup: str, format: Format, prefix: str) -> str:
        raise NotImplementedError

    def font(self, format: Format, inherited: Font) -> Font:
        return inherited

    def look(self, format: Format) -> str:
        """A key to match formats across files. It leaves out link ids and the fitted size."""
        attributes = [pair for pair in format.attributes if pair[0] != "sz"]
        return re.sub(r' r:\w+="[^"]*"', "", repr((attributes, format.children)))

    def is_portable(self, format: Format) -> bool:
        """Whether a format of another file means the same in this part."""
        prefixes = set(re.findall(r"[<\s'](\w+):", repr(format))) - {"xml", "xmlns"}
        text = self.part.splice.text
        return "r" not in prefixes and all(f"xmlns:{prefix}=" in text for prefix in prefixes)

    def grouped(self, pieces: list[Piece]) -> list[Piece]:
        return pieces


class _Run(NamedTuple):
    format: Format = Format()
    opening: tuple[Raw, ...] = ()
    closing: tuple[Raw, ...] = ()


class Paragraph:
    def __init__(self, dialect: Dialect, element: Element) -> None:
        self.dialect, self.element = dialect, element
        self.segment: Segment | None = None
        self._kept_formats: list[Format] = []
        self.restyle: Callable[[Format], Format] | None = None
        """Changes each run's format, in a paragraph that is not translated too."""
        leading = (e.end for e in element.elements() if e.name in dialect.leading)
        trailing = (e.start for e in element.elements() if e.name in dialect.trailing)
        self._start = next(leading, element.inner_start)
        self._end = max(self._start, next(trailing, element.inner_end))
        nodes = [node for node in element.children if self._start <= node.start < self._end]
        self._bare: dict[Style, Format] = {}
        pieces = dialect.grouped(list(self._pieces(element, nodes, (), _Run())))
        lengths: Counter[Format] = Counter()
        for piece in pieces:
            if isinstance(piece.content, str) and self._has_own_format(piece):
                lengths[piece.format] += len(piece.content)
        self._usual = max(lengths, key=lengths.__getitem__, default=Format())
        # A style with nothing to close it is a run's format.
        self._formats = {
            Style(_label(index, format, self._usual), ""): format
            for index, format in enumerate(lengths)
        }
        tags = {f: (style,) for style, f in self._formats.items() if f != self._usual}
        styled = []
        for piece in pieces:
            if piece.content:
                tag = tags.get(piece.format, ()) if self._has_own_format(piece) else ()
                styled.append(Styled(piece.content, piece.wrappers + tag))
        self.parts = nested(styled)

    def attach(self, segment: Segment | None) -> None:
        self.segment = segment
        if segment:
            segment.writer = segment.writer or self

    def formatted(self) -> list[tuple[Part, Format]]:
        """The source's parts, with formats in place of the marks that stand for them."""
        joined: list[tuple[Part, Format]] = []
        for part, format in self._formatted(False):
            before, its = joined[-1] if joined else (None, None)
            if isinstance(part, str) and isinstance(before, str) and its == format:
                joined[-1] = before + part, format
            else:
                joined.append((part, format))
        return joined

    def keep_formats(self, other: "Paragraph") -> bool:
        """Takes the formats of another file's paragraph, for the texts of the segment's `kept`.

        The result is False if one of those formats cannot be used in this file.
        """
        own = list(self._formats.values())
        looks, formats = [self.dialect.look(format) for format in own], []
        for part, format in other.formatted():
            if isinstance(part, str):
                look = other.dialect.look(format)
                alike = [each for each, its in zip(own, looks, strict=True) if its == look]
                if not (alike or self.dialect.is_portable(format)):
                    return False
                formats.append(format if format in alike or not alike else alike[0])
        self._kept_formats = formats
        return True

    def _has_own_format(self, piece: Piece) -> bool:
        return isinstance(piece.content, str) and not self._bare.keys() & piece.wrappers

    def _pieces(
        self,
        parent: Element,
        nodes: Sequence[Element | Leaf],
        wrappers: tuple[Style, ...],
        run: _Run,
    ) -> Iterator[Piece]:
        dialect, raw = self.dialect, self.dialect.part.splice.raw
        for node in nodes:
            whole = joined([*run.opening, raw(node.start, node.end), *run.closing])
            if (text := dialect.text(node)) is not None:
                element = node if isinstance(node, Element) else parent
                yield Piece(text, whole, element, wrappers, run.format)
            elif isinstance(node, Leaf) or node.name in dialect.stale + dialect.properties:
                continue
            elif node.name == dialect.run:
                own = next((e for e in node.elements() if e.name in dialect.properties), None)
                inner = _Run(
                    dialect.format(node, run.format),
                    (*run.opening, raw(node.start, own.end if own else node.inner_start)),
                    (raw(node.inner_end, node.end), *run.closing),
                )
                yield from self._pieces(node, node.children, wrappers, inner)
            elif dialect.is_wrapper(node) and (content := self._wrapped(node)):
                style = Style(raw(node.start, content[0].start), raw(content[-1].end, node.end))
                if dialect.is_bare(node):
                    self._bare[style] = run.format
                yield from self._pieces(node, content, (*wrappers, style), run)
            else:
                mark = Mark(dialect.kind(node), dialect.inset(node, whole))
                yield Piece(mark, whole, node, wrappers, run.format)

    def _wrapped(self, wrapper: Element) -> list[Element | Leaf]:
        """The wrapper's content, or nothing if there is no text in it."""
        properties = self.dialect.properties
        content = [n for n in wrapper.children if isinstance(n, Leaf) or n.name not in properties]
        return content if any(map(self._has_text, content)) else []

    def _has_text(self, node: Element | Leaf) -> bool:
        if (text := self.dialect.text(node)) is not None:
            return bool(text.strip())
        return isinstance(node, Element) and any(map(self._has_text, node.children))

    def translate(self, segment: Segment | None) -> None:
        """Makes the segment's translation take the place of the paragraph's text."""
        self.attach(segment)
        if any(isinstance(part, str) and part for part in self.parts):
            self.dialect.part.splice.edit(self._start, self._end, self._replacement)

    @property
    def changed(self) -> bool:
        return bool(self.segment and self.segment.changed)

    def _replacement(self) -> str | None:
        return self.content() if self.changed or self.restyle else None

    def runs(self, translated: bool) -> Iterator[tuple[str, Format]]:
        """The text as it shows."""
        for part, format in self._formatted(translated):
            if isinstance(part, str):
                yield part, format
            elif isinstance(part.raw, Inset):
                yield part.raw.shown, format

    def text(self, translated: bool) -> str:
        return "".join(text for text, _ in self.runs(translated))

    def content(self) -> str:
        """The markup of the translation."""
        dialect, markup, bare_since = self.dialect, list[str](), None
        prefix, restyle = dialect.part.prefix(self.element), self.restyle or (lambda same: same)
        for part, format in self._formatted(True):
            if isinstance(part, str):
                format = restyle(format) if bare_since is None else Format()
                markup.append(dialect.write(part, format, prefix, not markup))
            elif isinstance(part.raw, Inset):
                markup.append(written(part.raw.raw))
            else:
                markup.append(written(getattr(part.raw, part.kind)))
                if part.raw in self._bare and part.kind == "open":
                    bare_since = len(markup) - 1
                elif part.raw in self._bare:
                    inner, format = "".join(markup[bare_since:]), restyle(self._bare[part.raw])
                    markup[bare_since:], bare_since = [dialect.around(inner, format, prefix)], None
        return "".join(markup)

    def _formatted(self, translated: bool) -> Iterator[tuple[Part, Format]]:
        format, kept = self._usual, iter(self._kept_formats if translated and self.changed else ())
        for part in self.segment.parts() if translated and self.segment else self.parts:
            if isinstance(part, Mark) and isinstance(part.raw, Style):
                own = self._formats.get(part.raw, self._bare.get(part.raw))
                if own is not None:
                    format = own if part.kind == "open" else self._usual
                if not part.raw.close:
                    continue
            if part:
                yield part, next(kept, format) if isinstance(part, str) else format


def _label(index: int, format: Format, usual: Format) -> str:
    """A format's name in its paragraph. It shows a translator how it differs from the usual."""
    differences = {*format.attributes, *format.children} ^ {*usual.attributes, *usual.children}
    names = {name.rpartition(":")[2] for name, _ in differences}
    return f"format {index + 1} ({', '.join(sorted({_PROPERTIES.get(n, n) for n in names}))})"


def joined(raws: Sequence[Raw]) -> Raw:
    return lambda: "".join(map(written, raws))
