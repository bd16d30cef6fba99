"""HTML. A paragraph's translation is the next paragraph. Any other is in its source's element."""

import bisect
import re
from collections.abc import Sequence

from dragoman.documents.core.document import Document, Reading
from dragoman.documents.html import labels, reader
from dragoman.documents.parallel import pairing
from dragoman.documents.parallel.fragments import Fragment, Tagged
from dragoman.documents.parallel.one_line import SLASH, Joining
from dragoman.documents.parallel.pairing import Pair, Paired, Text
from dragoman.documents.syntax.tree import ATTRIBUTE, Element
from dragoman.text.languages import conventional

_ONLY_TEXT = frozenset("option svg svg:svg textarea title".split())
_CONTROLS = frozenset(("button", "label"))
_HEADINGS = frozenset("h1 h2 h3 h4 h5 h6".split())
_ONCE = frozenset(
    "audio canvas embed iframe img input map meter object picture progress script select style svg "
    "svg:svg textarea video rp rt rtc".split()
)
_IDENTITY = frozenset("accesskey autofocus id itemid itemprop name xml:id".split())
_NOTE = re.compile(r"note\b|biblioentry")
_EDGE = re.compile(r"(?:\s|<br\b[^<>]*+>)*+", re.IGNORECASE)
_INDENTATION = re.compile(r"[\r\n]([ \t]*+)\Z")


def read(data: bytes, reading: Reading) -> Document:
    def join(pairs: list[Pair]) -> None:
        for text in pairing.texts(pairs):
            Page(text, reader.parse(text.source, reading), reading).join(text.blocks)

    return pairing.read(reader.read, data, reading, join)


class Page:
    def __init__(self, text: Text, root: Element, reading: Reading, is_book: bool = False) -> None:
        self._text, self._root, self._is_book = text, root, is_book
        top = root.first("html")
        named = [name for name in labels.LANGUAGE if top and name in top.attributes]
        # EPUB 2 has only xml:lang, and a browser heeds only lang.
        names = (named or ["xml:lang"]) if is_book else list(dict.fromkeys(["lang", *named]))
        self._label = _label(names, reading.target, reading.source)
        if top and not named and "dir" not in top.attributes:
            text.insert(top.start + len("<html"), _label(names, reading.source, reading.target))

    def join(self, blocks: Sequence[Paired]) -> None:
        paragraphs: dict[int, Element] = {}
        for block in blocks:
            path = self._path(block)
            names = {element.name for element in path}
            if block.start < path[-1].inner_start or names & _ONLY_TEXT:
                Joining().join(block.pairs)
            elif not names & _CONTROLS and (paragraph := _paragraph(path)):
                paragraphs[paragraph.start] = paragraph
            elif translation := self._translation(block.start, block.end):
                joint = "<br/>" if self._has_own_line(path, block) else SLASH
                self._text.follow(block, f"{joint}<span{self._label}>{translation}</span>")
        for paragraph in paragraphs.values():
            self._repeat(paragraph)

    def _path(self, block: Paired) -> list[Element]:
        """The elements around the block, from the root on. The last may have it in an attribute."""
        path = [self._root]
        while at := bisect.bisect_left(path[-1].children, block.start, key=lambda node: node.start):
            child = path[-1].children[at - 1]
            if not isinstance(child, Element) or child.end < block.end:
                break
            path.append(child)
        return path

    def _has_own_line(self, path: list[Element], block: Paired) -> bool:
        """A link in a menu or a table of contents has not, nor has one of several labels."""
        inline, path = [], list(path)
        while path[-1].name in reader.INLINE or path[-1].name in _CONTROLS:
            inline.append(path.pop())
        if not inline or path[-1].name in _HEADINGS:
            return True
        if any(element.name in ("a", *_CONTROLS) for element in inline):
            return False
        siblings = path[-1].children
        return len(siblings) <= 3 and len(list(path[-1].elements())) == 1

    def _repeat(self, paragraph: Element) -> None:
        if not (translation := self._translation(paragraph.inner_start, paragraph.inner_end)):
            return
        source = self._text.source
        tag = self._text.translated.edited(paragraph.start, paragraph.inner_start)
        tag = without_attributes(tag, _IDENTITY | {*labels.LANGUAGE, "dir"})
        indent = _INDENTATION.search(source.text[max(0, paragraph.start - 200) : paragraph.start])
        space = source.newline + indent[1] if indent else ""
        copy = f"{tag[:-1].rstrip()}{self._label}>{translation}</{tag[1]}>"
        is_closed = paragraph.inner_end < paragraph.end
        self._text.insert(paragraph.end, space + copy if is_closed else copy + space)

    def _translation(self, start: int, end: int) -> str:
        """It is empty if it would only repeat the source."""
        translation = self._copy(self._text.translated.edited(start, end))
        is_same = translation.split() == self._copy(self._text.source.text[start:end]).split()
        return "" if is_same else translation

    def _copy(self, markup: str) -> str:
        if "<" not in markup:
            return markup.strip()
        markup = Fragment(markup, self._is_book).rewritten(_repeated)
        filled = [edge.span() for edge in _EDGE.finditer(markup)]
        end = next((start for start, end in filled if end == len(markup)), len(markup))
        return markup[filled[0][1] : end]


def _label(names: Sequence[str], language: str | None, other: str | None) -> str:
    """The attributes for text in a language that stands beside text in the other."""
    if not language:
        return ""
    label = "".join(f' {name}="{conventional(language)}"' for name in names)
    if labels.is_right_to_left(language):
        return f'{label} dir="rtl"'
    return f'{label} dir="ltr"' if labels.is_right_to_left(other) else label


def _paragraph(path: Sequence[Element]) -> Element | None:
    """The paragraph that is repeated as a whole. A note is not, as a reader may show it alone."""
    paragraph = next((each for each in reversed(path) if each.name not in reader.INLINE), None)
    if not paragraph or paragraph.name != "p":
        return None
    kinds = " ".join(paragraph.attributes.get(name, "") for name in ("epub:type", "role"))
    return None if _NOTE.search(kinds) else paragraph


def _repeated(element: Element, tagged: Tagged) -> str:
    """The element as a translation has it, beside a source that has it too."""
    if element.name in _ONCE or reader.numbers_pages(element):
        return ""
    if element.name in ("ruby", "rb"):  # The pronunciation was that of the source's word.
        return tagged.inner
    opening = without_identity(tagged.opening)
    was_filled = any(element.elements()) or opening != tagged.opening
    if was_filled and not tagged.inner.strip() and element.name in reader.INLINE - {"br"}:
        return tagged.inner  # It was only an anchor, or a link around a picture.
    return opening + tagged.inner + tagged.closing


def without_attributes(tag: str, names: frozenset[str]) -> str:
    pieces, at = [], 0
    for attribute in list(ATTRIBUTE.finditer(tag))[1:]:
        if attribute[1].lower() in names:
            pieces.append(tag[at : attribute.start()].rstrip())
            at = attribute.end()
    return "".join([*pieces, tag[at:]])


def without_identity(tag: str) -> str:
    return without_attributes(tag, _IDENTITY)
