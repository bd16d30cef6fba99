"""EPUB. Its pages are as in HTML, and its titles have both languages in one line."""

from functools import partial

from dragoman.documents.core.document import Document, Reading, declared_language
from dragoman.documents.html import epub, labels
from dragoman.documents.parallel import pairing
from dragoman.documents.parallel.html import Page, without_identity
from dragoman.documents.parallel.one_line import Joining
from dragoman.documents.parallel.pairing import Pair, Text
from dragoman.documents.syntax import html_tree
from dragoman.documents.syntax.tree import Element
from dragoman.text.languages import conventional


def read(data: bytes, reading: Reading) -> Document:
    return pairing.read(epub.read, data, reading, partial(_join, reading))


def _join(reading: Reading, pairs: list[Pair]) -> None:
    for text in pairing.texts(pairs):
        root = html_tree.parse_page(text.source, xml=True)
        kind = next((element.name.rpartition(":")[2] for element in root.elements()), "")
        if kind in ("package", "ncx"):
            Joining().join(pair for block in text.blocks for pair in block.pairs)
            _add_language(text, root, reading.target)
        else:
            Page(text, root, reading, is_book=True).join(text.blocks)


def _add_language(text: Text, root: Element, target: str | None) -> None:
    """The book's first language stays the source's, since the rest of its text is."""
    named = list(root.descendants("dc:language", "language"))
    codes = (declared_language(element.text()) for element in named)
    if not (named and target) or any(labels.same_language(code, target) for code in codes):
        return
    last, source = named[-1], text.source.text
    tag = without_identity(source[last.start : last.inner_start])
    if closing := source[last.inner_end : last.end]:
        text.insert(last.end, tag + conventional(target) + closing)
