"""Jupyter notebooks: their Markdown cells. Code, outputs and metadata stay."""

import bisect
import itertools
import json
import re

from dragoman.documents.core.addresses import Move
from dragoman.documents.core.document import Document, Malformed, Reading
from dragoman.documents.core.splice import Splice
from dragoman.documents.markdown import front_matter
from dragoman.documents.markdown.addresses import relink_page
from dragoman.documents.markdown.anchors import Anchors
from dragoman.documents.markdown.reader import Page
from dragoman.documents.syntax import json_tree
from dragoman.documents.syntax.json_tree import Array, Object, Scalar

_LINE = re.compile(r"[^\n]*+\n|[^\n]++")


class _Cell(Splice):
    """A cell's text. Its segments and warnings are the notebook's, and name the file's lines."""

    def __init__(self, notebook: Splice, strings: list[Scalar]) -> None:
        texts = [str(string.value) for string in strings]
        self.strings = strings
        self._ends = list(itertools.accumulate(map(len, texts)))
        self._lines = [notebook.line(string.start) for string in strings]
        json_tree.check_text(notebook, strings[0].start, text := "".join(texts))
        super().__init__(text.encode(), "utf-8")
        self.segments, self.warnings = notebook.segments, notebook.warnings

    def line(self, at: int) -> int:
        return self._lines[min(bisect.bisect_right(self._ends, at), len(self._lines) - 1)]


def read(data: bytes, reading: Reading) -> Document:
    splice = Splice(data, reading.encoding)
    sources = _cells(splice)
    text = "\n".join(cell.text for _, _, cell in sources)
    anchors = Anchors(["jupyter", "github"], text, splice.warnings)
    is_ascii = json_tree.escapes_all(splice)
    for index, (kind, source, cell) in enumerate(sources):
        start = 0 if index else front_matter.translate(cell, reading)
        if kind == "markdown":
            Page(cell, start, is_mdx=False).translate(anchors)
        _write_back(splice, source, cell, is_ascii)
    return splice.document()


def relink(data: bytes, reading: Reading, move: Move) -> bytes:
    splice = Splice(data, reading.encoding)
    is_ascii = json_tree.escapes_all(splice)
    for _, source, cell in _cells(splice):
        relink_page(cell, move, is_mdx=False)
        _write_back(splice, source, cell, is_ascii)
    return splice.document().write()


def _cells(splice: Splice) -> list[tuple[str | None, json_tree.Node, _Cell]]:
    """The cells that have prose, each with its type and the node of its text."""
    root = json_tree.parse(splice)
    if isinstance(root, Object) and root.get("worksheets"):
        raise Malformed(
            None, "a notebook of version 3; convert it with `jupyter nbconvert --to notebook`"
        )
    if not isinstance(root, Object) or not isinstance(cells := root.get("cells"), Array):
        raise Malformed(None, "JSON with no list of cells, so no notebook; try --format json")
    sources = []
    for index, node in enumerate(cells.items):
        if not isinstance(node, Object):
            raise splice.error(node.start, "a cell is no object; mend it")
        kind, source = node.string("cell_type"), node.get("source")
        # Quarto keeps its front matter in a first, raw cell.
        is_read = kind == "markdown" or (kind == "raw" and not index)
        if is_read and source and (strings := _strings(splice, source)):
            sources.append((kind, source, _Cell(splice, strings)))
    return sources


def _strings(splice: Splice, source: json_tree.Node) -> list[Scalar]:
    items = source.items if isinstance(source, Array) else [source]
    strings = [item for item in items if isinstance(item, Scalar) and isinstance(item.value, str)]
    if len(strings) < len(items):
        raise splice.error(source.start, "a cell's source is no text; mend it")
    return strings


def _write_back(splice: Splice, source: json_tree.Node, cell: _Cell, is_ascii: bool) -> None:
    """Writes the cell's source as it was laid out: as one string, or as a list of lines."""
    items = cell.strings
    if len(items) > 1:
        separator = splice.text[items[0].end : items[1].start]
    else:
        separator = "," + (splice.text[source.start + 1 : items[0].start] or " ")
    # A line that has not changed keeps its escapes.
    spelt = {i.value: splice.text[i.start : i.end] for i in items}

    def replacement() -> str | None:
        if (text := cell.edited(0, len(cell.text))) == cell.text:
            return None
        lines = _LINE.findall(text) if isinstance(source, Array) else [text]
        return separator.join(spelt.get(s) or json.dumps(s, ensure_ascii=is_ascii) for s in lines)

    splice.edit(items[0].start, items[-1].end, replacement)
