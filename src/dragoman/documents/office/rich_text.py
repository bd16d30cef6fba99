"""SpreadsheetML's strings: those of cells and comments, and of a page's headers."""

import re

from dragoman.documents.core.document import Part
from dragoman.documents.office.markup import children, number
from dragoman.documents.office.runs import Dialect, Font, Format, Paragraph
from dragoman.documents.syntax import xml
from dragoman.documents.syntax.tree import Element, Leaf
from dragoman.text.marked import Mark

_ESCAPED = re.compile(r"(?:_x[0-9A-Fa-f]{4}_)+")
_TO_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)|[\0-\x08\x0b-\x1f]")
_VALUE = re.compile(r'val="([^"]*)"')
_HEADER_CODE = re.compile(r'(&(?:"[^"]*+"?|\d++|K[0-9A-Fa-f+-]{6}|P[-+]\d++|[^&])|&&)')


class RichText(Dialect):
    leading = ()
    trailing = ("phoneticPr",)
    stale = ("rPh", "extLst")  # The first says how the old text was pronounced.

    def text(self, node: Element | Leaf) -> str | None:
        text = super().text(node)
        return text and decoded(text)

    def format(self, run: Element, outer: Format) -> Format:
        return Format((), tuple((e.name, self.part.markup(e)) for e in children(run.first("rPr"))))

    def write(self, text: str, format: Format, prefix: str, is_first: bool) -> str:
        x, inner = prefix, "".join(markup for _, markup in format.children)
        properties = f"<{x}rPr>{inner}</{x}rPr>" if inner else ""
        return f"<{x}r>{properties}{_text(text, x)}</{x}r>"

    def font(self, format: Format, inherited: Font) -> Font:
        if not format.children:
            return inherited
        own = {name: (_VALUE.findall(markup) or ["1"])[0] for name, markup in format.children}
        size = number(own.get("sz"), inherited[0])
        return size, own.get("b") in ("1", "true"), own.get("rFont", inherited[2])


class BareValue(RichText):
    """Text that stands where a formula's result would."""

    def text(self, node: Element | Leaf) -> str | None:
        return decoded(node.text) if isinstance(node, Leaf) else None


class CellString(Paragraph):
    def content(self) -> str:
        """A string that had no runs gets none."""
        if isinstance(self.dialect, BareValue):
            return xml.escape(encoded(self.text(True)))
        if self.element.first("r"):
            return super().content()
        return _text(self.text(True), self.dialect.part.prefix(self.element))


def _text(text: str, x: str) -> str:
    return f'<{x}t xml:space="preserve">{xml.escape(encoded(text))}</{x}t>'


def decoded(text: str) -> str:
    """Excel writes a control character as `_x000D_`."""

    def characters(found: re.Match[str]) -> str:
        return bytes.fromhex(re.sub("[_x]", "", found[0])).decode("utf-16-be", "replace")

    return _ESCAPED.sub(characters, text.replace("\r\n", "\n"))


def encoded(text: str) -> str:
    return _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def header_parts(header: str) -> list[Part]:
    """Splits a header such as `&LPage &P&R&"Arial,Bold"Draft` into text and codes."""
    parts: list[Part] = []
    for index, piece in enumerate(_HEADER_CODE.split(header)):
        if index % 2 == 0 or piece == "&&":
            parts += [piece.replace("&&", "&")] if piece else []
        elif piece[1] in "PNDTFAZG":
            parts.append(Mark("atom", piece))
        else:  # A code holds until the next one, so no word may move across it.
            parts.append(Mark("break", piece))
    return parts


def header_text(parts: list[Part]) -> str:
    pieces = [""]
    for part in parts:
        if isinstance(part, str):
            gap = " " if re.fullmatch(r"&\d+", pieces[-1]) and part[:1].isdigit() else ""
            pieces.append(gap + part.replace("&", "&&"))
        else:
            pieces.append(part.raw)
    return "".join(pieces)
