"""The text of an XLIFF source, with its inline codes as marks."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from dragoman.documents.core.document import XLIFF_INDENTATION, Part
from dragoman.documents.core.splice import Splice
from dragoman.documents.syntax import tree, xml
from dragoman.documents.syntax.tree import Element, Leaf, Node
from dragoman.text.marked import Mark, balanced
from dragoman.text.neighbours import parted

_PAIRS = ("g", "pc", "mrk")
_HALVES = ("bx", "bpt", "sc", "sm", "ex", "ept", "ec", "em")
_ANGULAR_HALF = re.compile(r"(START|CLOSE)_(\w+?)(?:_\d+)?")


class Content:
    """The sources of one unit. A marker may turn translation off or on across its segments."""

    def __init__(self, splice: Splice, sources: Iterable[Element], translate: bool) -> None:
        self._splice, self._translate = splice, translate
        self._markers: dict[object, bool] = {}
        """The open markers, the innermost last, each with whether it says to translate."""
        self._on: set[int] = set()
        """The starts of the nodes that are translated, or that hold some text which is."""
        for source in sources:
            if self._mark(source.children):
                self._on.add(source.start)

    def is_translated(self, source: Element) -> bool:
        return self._translate or source.start in self._on

    def _mark(self, nodes: Sequence[Node]) -> bool:
        """Notes which of the nodes are translated, and tells whether any of their text is."""
        found = False
        for node in nodes:
            element = node if isinstance(node, Element) else Element("", {}, 0, 0, 0, 0)
            name, get = element.name, element.attributes.get
            setting = "no" if get("mtype") == "protected" else get("translate")
            marker = get("id") if name == "sm" else node.start
            if setting and name in ("mrk", "sm"):
                self._markers[marker] = setting != "no"
            on = next(reversed(self._markers.values()), self._translate)
            if isinstance(node, Leaf):
                found |= on and bool(node.text.strip())
            elif name in _PAIRS and self._mark(node.children):
                on = found = True
            if name != "sm":
                self._markers.pop(get("startRef") if name == "em" else marker, None)
            if on:
                self._on.add(node.start)
        return found

    def parts(self, source: Element, preserve: bool) -> list[Part]:
        parts = parted((part, "") for part in self._parts(source, self._translate))
        return parts if preserve else tree.flowed(parts, XLIFF_INDENTATION)

    def _parts(self, element: Element, in_sentence: bool) -> list[Part]:
        return balanced(self._named_parts(element, in_sentence))

    def _named_parts(self, element: Element, in_sentence: bool) -> Iterator[tuple[Part, object]]:
        """Yields each part, with the name by which a code finds its partner."""
        splice = self._splice
        for on, group in itertools.groupby(element.children, lambda node: node.start in self._on):
            nodes = list(group)
            if not on:
                raw = splice.raw(nodes[0].start, nodes[-1].end)
                yield Mark("atom" if in_sentence else "break", raw), None
                continue
            for node in nodes:
                if isinstance(node, Leaf):
                    yield tree.leaf_part(splice, node), None
                elif node.name in _PAIRS:
                    setting = node.attributes.get("translate", "yes" if in_sentence else "no")
                    inner = tree.around(splice, node, self._parts(node, setting != "no"))
                    yield from ((part, node.start) for part in inner)
                else:
                    yield self._code(node)

    def _code(self, code: Element) -> tuple[Part, object]:
        splice, get = self._splice, code.attributes.get
        for flow in code.elements("sub"):  # Text inside a code, such as a picture's description.
            parts = self._flow(flow)
            splice.translate(flow.inner_start, flow.inner_end, parts, xml.escaper(splice, flow))
        if code.name in _HALVES:
            mark = Mark(
                "close" if code.name[0] == "e" else "open", splice.raw(code.start, code.end)
            )
            return mark, get("startRef") or get("rid") or get("id")
        # Angular writes each half of an HTML element as an <x/>.
        if half := _ANGULAR_HALF.fullmatch(get("id", "")):
            raw = splice.raw(code.start, code.end)
            return Mark("open" if half[1] == "START" else "close", raw), half[2]
        if get("ctype") == "lb" or get("subType") == "xlf:lb":
            return tree.whole(splice, code, "break"), None
        return tree.whole(splice, code, "anchor" if code.name == "it" else "atom"), None

    def _flow(self, flow: Element) -> list[Part]:
        return Content(self._splice, [flow], True).parts(flow, preserve=True)


def source_text(nodes: Iterable[Node]) -> str:
    """The text with its codes by name and id, which is the same however a tool spells the XML."""
    texts = []
    for node in nodes:
        if isinstance(node, Leaf):
            texts.append(node.text)
        elif node.name == "mrk":
            texts.append(source_text(node.children))
        elif node.name not in ("sm", "em"):
            name, inner = (
                f"{node.name} {node.attributes.get('id', '')}".strip(),
                source_text(node.children),
            )
            texts.append(f"<{name}>{inner}</{node.name}>" if inner else f"<{name}/>")
    return "".join(texts)
