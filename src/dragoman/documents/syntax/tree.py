"""The elements of XML and HTML, each with its place in the file's text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from dragoman.documents.core.document import Part
from dragoman.documents.core.splice import Splice
from dragoman.text.marked import Mark

ATTRIBUTE = re.compile(r"""([^\s/>=]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s>]*+)))?""")


class Leaf(NamedTuple):
    kind: Literal["text", "cdata", "entity", "comment"]
    """A comment is also any other markup that means nothing to a reader."""
    text: str
    start: int
    end: int


@dataclass
class Element:
    name: str
    """The name has no namespace, and neither have the names of the attributes."""
    attributes: Mapping[str, str]
    start: int
    inner_start: int
    inner_end: int
    end: int
    children: list["Element | Leaf"] = field(default_factory=list)

    def elements(self, *names: str) -> Iterator["Element"]:
        """The children with these names, or all."""
        for child in self.children:
            if isinstance(child, Element) and (not names or child.name in names):
                yield child

    def first(self, name: str) -> "Element | None":
        return next(self.elements(name), None)

    def descendants(self, *names: str) -> Iterator["Element"]:
        for child in self.elements():
            if child.name in names:
                yield child
            yield from child.descendants(*names)

    def text(self) -> str:
        return "".join(c.text() if isinstance(c, Element) else c.text for c in self.children)


Node = Element | Leaf


def whole(splice: Splice, node: Node, kind: Literal["anchor", "atom", "break"]) -> Part:
    return Mark(kind, splice.raw(node.start, node.end))


def leaf_part(splice: Splice, leaf: Leaf) -> Part:
    if leaf.kind in ("text", "cdata"):
        return leaf.text
    return whole(splice, leaf, "atom" if leaf.kind == "entity" else "anchor")


def around(splice: Splice, element: Element, inner: Sequence[Part]) -> list[Part]:
    opening = splice.raw(element.start, element.inner_start)
    if element.inner_end == element.end:  # It has no end tag.
        return [Mark("anchor", opening), *inner]
    return [
        Mark("open", opening),
        *inner,
        Mark("close", splice.raw(element.inner_end, element.end)),
    ]


def flowed(parts: Sequence[Part], gap: re.Pattern[str]) -> list[Part]:
    """Replaces each gap by a space, except at the ends of lines, which keep the file's layout."""
    breaks = (i for i, part in enumerate(parts) if isinstance(part, Mark) and part.kind == "break")
    ends = {-1, *breaks, len(parts)}

    def closed(index: int, text: str) -> str:
        start = len(text) - len(text.lstrip()) if index - 1 in ends else 0
        end = max(start, len(text.rstrip())) if index + 1 in ends else len(text)
        return text[:start] + gap.sub(" ", text[start:end]) + text[end:]

    return [closed(i, part) if isinstance(part, str) else part for i, part in enumerate(parts)]


def with_attributes(tag: str, values: Mapping[str, str]) -> str:
    """A start tag with these attributes set, and all else as it was."""
    name = re.match(r"<[^\s/>]+", tag)
    assert name
    parts, at, missing = [], 0, dict(values)
    for attribute in ATTRIBUTE.finditer(tag, name.end()):
        if (key := attribute[1]) in missing:
            parts += [tag[at : attribute.start()], f'{key}="{missing.pop(key)}"']
            at = attribute.end()
    end = len(tag) - (2 if tag.endswith("/>") else 1)
    added = (f' {key}="{value}"' for key, value in missing.items())
    return "".join([*parts, tag[at:end], *added, tag[end:]])
