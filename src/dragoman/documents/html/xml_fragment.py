"""XML of no known vocabulary, as DeepL's clients send it: a whole file, or any part of one.

Several roots, bare text, and entities or prefixes that are declared elsewhere are all usual, and
a validating parser would refuse them.
"""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from html.entities import html5
from typing import NamedTuple

from dragoman.documents.core.document import Document, Part, Reading
from dragoman.documents.core.splice import Splice
from dragoman.documents.syntax import tree, xml
from dragoman.documents.syntax.references import Spelling, unescape
from dragoman.documents.syntax.tree import Element, Leaf, Node
from dragoman.text.literal_tags import literal_tags
from dragoman.text.marked import Mark
from dragoman.text.neighbours import Named, is_raised, parted
from dragoman.text.wrapping import LINE_BREAK

# Most vocabularies mean by these what HTML and DocBook do, even where text stands beside them.
_BLOCK = re.compile("p|para?|div|[uod]l|li|d[td]|h[1-6]|t[rdh]|table|blockquote|section", re.I)
_LINE_END = re.compile("br|hr|lb|sbr|line-break", re.IGNORECASE)


class Outline(NamedTuple):
    """Which elements separate one text from the next. Names may have a prefix or not."""

    detect: bool = True
    """Whether an element is a text of its own unless there is text beside it."""
    splitting: frozenset[str] = frozenset()
    non_splitting: frozenset[str] = frozenset()
    ignored: frozenset[str] = frozenset()
    keeps_lines: bool = True
    """Whether a line break ends a sentence."""

    def read(self, data: bytes, reading: Reading) -> Document:
        splice = Splice(data, reading.encoding)

        def check_unclosed(element: Element) -> None:
            if _is_among(element, self.ignored):
                problem = f"<{element.name}> is never closed; mend the text, or ignore_tags"
                raise splice.error(element.start, problem)

        _Reader(splice, self).block(xml.outline(splice, unescape, html5, check_unclosed))
        return splice.document()


class _Reader:
    def __init__(self, splice: Splice, outline: Outline) -> None:
        self._splice, self._outline = splice, outline

    def block(self, element: Element) -> None:
        for splits, group in itertools.groupby(element.children, self._splits):
            nodes = list(group)
            if not splits and (not self._outline.detect or any(map(_is_text, nodes))):
                self._sentences(nodes)
                continue
            for joins, run in itertools.groupby(nodes, self._joins):
                if joins and not splits:
                    self._sentences(list(run), is_one=True)
                    continue
                for child in run:
                    if isinstance(child, Element) and not _is_among(child, self._outline.ignored):
                        self.block(child)

    def _splits(self, node: Node) -> bool:
        """Whether a sentence cannot run through it, wherever it stands."""
        outline = self._outline
        if isinstance(node, Leaf):
            return False
        if _is_among(node, outline.splitting):
            return True
        if _is_among(node, outline.ignored):
            return False
        is_block = outline.detect and _BLOCK.fullmatch(node.name) and not self._joins(node)
        return bool(is_block) or any(map(self._splits, node.children))

    def _joins(self, node: Node) -> bool:
        return isinstance(node, Leaf) or _is_among(node, self._outline.non_splitting)

    def _sentences(self, nodes: Sequence[Node], is_one: bool = False) -> None:
        """Translates a run of nodes. With `is_one`, the client says that they are one sentence."""
        filled = [i for i, n in enumerate(nodes) if isinstance(n, Element) or _is_text(n)]
        if not filled:
            return
        run, markup = nodes[filled[0] : filled[-1] + 1], list[str]()
        parts: list[Part] = [
            " " if is_one and part == Mark("break", "") else part
            for part in parted(self._parts(run, markup))
        ]
        if not self._outline.keeps_lines:
            parts = tree.flowed(parts, LINE_BREAK)
        escape = Spelling(markup).escape if markup else xml.cdata
        if any(isinstance(part, Mark) for part in parts):  # Otherwise the pipeline finds them.
            parts = [each for part in parts for each in _with_literal_tags(part, escape)]
        self._splice.translate(run[0].start, run[-1].end, parts, escape)

    def _parts(self, nodes: Sequence[Node], markup: list[str]) -> Iterator[Named]:
        """`markup` collects the text as it is spelt."""
        splice, before = self._splice, ""
        for node in nodes:
            if isinstance(node, Leaf):
                if node.kind == "text":
                    markup.append(splice.text[node.start : node.end])
                yield tree.leaf_part(splice, node), ""
                before = node.text[-1:]
                continue
            text, name = node.text(), _local(node.name)
            is_kept = _is_among(node, self._outline.ignored) or is_raised(name, text, before)
            if text.strip() and not is_kept:
                opening, closing = tree.around(splice, node, [])
                yield from [(opening, name), *self._parts(node.children, markup), (closing, name)]
            elif text.isspace() and not is_kept:
                yield from [(tree.whole(splice, node, "anchor"), ""), (" ", "")]
            else:
                # An empty element mostly stands for a placeholder, and so for a word.
                ends_line = _LINE_END.fullmatch(name) and not self._joins(node)
                yield tree.whole(splice, node, "break" if ends_line else "atom"), ""
            before = text[-1:]


def _with_literal_tags(part: Part, escape: Callable[[str], str]) -> list[Part]:
    """Escaped text may hold markup of its own, as a program's messages do."""
    if not isinstance(part, str) or not (inline := literal_tags(part)):
        return [part]
    found = inline.parts(inline.marked)
    return [each if isinstance(each, str) else Mark(each.kind, escape(each.raw)) for each in found]


def _is_text(node: Node) -> bool:
    return isinstance(node, Leaf) and (node.kind == "entity" or bool(node.text.strip()))


def _local(name: str) -> str:
    return name.rpartition(":")[2]


def _is_among(element: Element, names: frozenset[str]) -> bool:
    return element.name in names or _local(element.name) in names
