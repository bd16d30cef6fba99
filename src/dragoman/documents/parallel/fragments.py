"""Rewrites a piece of markup, element by element."""

from collections.abc import Callable
from typing import NamedTuple

from dragoman.documents.core.splice import Splice
from dragoman.documents.syntax import html_tree
from dragoman.documents.syntax.tree import Element, Node


class Tagged(NamedTuple):
    opening: str
    inner: str
    closing: str


class Fragment:
    def __init__(self, markup: str, is_xml: bool) -> None:
        """Its elements' names are in lower case, and have their prefixes."""
        splice = Splice(markup.replace("\0", "").encode("utf-8-sig"), "utf-8")
        self._text = splice.text
        self.root = html_tree.parse(splice, 0, len(self._text), is_xml)

    def rewritten(self, rewrite: Callable[[Element, Tagged], str]) -> str:
        """`rewrite` is given each element once its content is rewritten."""
        text = self._text

        def written(node: Node) -> str:
            if not isinstance(node, Element):
                return text[node.start : node.end]
            opening, closing = text[node.start : node.inner_start], text[node.inner_end : node.end]
            return rewrite(node, Tagged(opening, "".join(map(written, node.children)), closing))

        return "".join(map(written, self.root.children))
