"""Changes to the tags of an XML part. All else in it stays as it was."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from dragoman.documents.core.splice import Splice
from dragoman.documents.syntax import xml
from dragoman.documents.syntax.tree import ATTRIBUTE, Element

Attributes = Mapping[str, str | None]
"""Escaped values by their prefixed names. A value of None removes the attribute."""

_NAME = re.compile(r"<([^\s/>]+)")
_LARGEST = 1e12


@dataclass
class _Change:
    attributes: dict[str, str | None] = field(default_factory=dict)
    before: list[str] = field(default_factory=list)
    first: list[str] = field(default_factory=list)
    last: list[str] = field(default_factory=list)


class XmlPart:
    """One XML file of an archive. Unlike plain edits, several changes to one element add up."""

    def __init__(self, name: str, splice: Splice, root: Element) -> None:
        self.name, self.splice, self.root = name, splice, root
        self._changes: dict[int, _Change] = {}

    def prefix(self, element: Element) -> str:
        return xml.prefix(self.splice, element)

    def markup(self, element: Element) -> str:
        """The whole element as the source file has it."""
        return self.splice.text[element.start : element.end]

    def inner_markup(self, element: Element) -> str:
        return self.splice.text[element.inner_start : element.inner_end]

    def start_tag(self, element: Element) -> str:
        return self.splice.text[element.start : element.inner_start]

    def set(self, element: Element, attributes: Attributes) -> None:
        self._change(element).attributes.update(attributes)

    def prepend(self, element: Element, markup: str) -> None:
        self._change(element).first.append(markup)

    def append(self, element: Element, markup: str) -> None:
        self._change(element).last.append(markup)

    def replace(self, element: Element, markup: str) -> None:
        self.splice.edit(element.start, element.end, lambda: markup)

    def set_text(self, element: Element, text: str) -> None:
        self.splice.edit(element.inner_start, element.inner_end, lambda: xml.escape(text))

    def put(self, parent: Element, name: str, markup: str, before: Collection[str] = ()) -> None:
        """Replaces a child or adds it. The schema wants it `before` the children of those names."""
        if old := parent.first(name):
            self.replace(old, markup)
        elif following := next((e for e in parent.elements() if e.name in before), None):
            self._change(following).before.append(markup)
        else:
            self.append(parent, markup)

    def set_properties(self, parent: Element, name: str, attributes: Attributes) -> None:
        """Sets attributes on the child `name`, which is added as the first child if missing."""
        if properties := parent.first(name):
            self.set(properties, attributes)
        else:
            self.prepend(parent, f"<{self.prefix(parent)}{name}{spelt(attributes)}/>")

    def _change(self, element: Element) -> _Change:
        if change := self._changes.get(element.start):
            return change
        change = self._changes[element.start] = _Change()
        is_empty = element.inner_start == element.end

        def opening() -> str:
            tag = retagged(self.start_tag(element), change.attributes)
            inner = "".join(change.first + change.last if is_empty else change.first)
            return "".join(change.before) + (filled(tag, inner) if is_empty else tag + inner)

        def closing() -> str:
            return "".join(change.last) + self.splice.text[element.inner_end : element.end]

        self.splice.edit(element.start, element.inner_start, opening)
        if not is_empty:
            self.splice.edit(element.inner_end, element.end, closing)
        return change


def attributes_of(tag: str) -> dict[str, str]:
    """A start tag's attributes, still escaped, and with the prefixes that `Element` drops."""
    found = ATTRIBUTE.finditer(tag, len(tag_name(tag)) + 1)
    return {a[1]: (a[2] or a[3] or "").replace('"', "&quot;") for a in found}


def tag_name(tag: str) -> str:
    name = _NAME.match(tag)
    assert name
    return name[1]


def retagged(tag: str, changes: Attributes) -> str:
    """A start tag with some attributes set or removed."""
    old = attributes_of(tag)
    if (new := {k: v for k, v in {**old, **changes}.items() if v is not None}) == old:
        return tag
    return f"<{tag_name(tag)}{spelt(new)}{'/>' if tag.endswith('/>') else '>'}"


def spelt(attributes: Attributes) -> str:
    return "".join(f' {name}="{value}"' for name, value in attributes.items() if value is not None)


def filled(tag: str, inner: str) -> str:
    """A whole element, from a start tag or an empty element."""
    if tag.endswith("/>") and not inner:
        return tag
    return f"{tag[:-1].removesuffix('/')}>{inner}</{tag_name(tag)}>"


def quoted(text: str) -> str:
    """The text, escaped for use as the value of an attribute."""
    return xml.escape(text).replace('"', "&quot;").replace("\n", "&#10;").replace("\t", "&#9;")


def find(element: Element | None, *path: str) -> Element | None:
    for name in path:
        element = element.first(name) if element else None
    return element


def children(element: Element | None, *names: str) -> list[Element]:
    return list(element.elements(*names)) if element else []


def attribute(element: Element | None, name: str, default: str = "") -> str:
    return element.attributes.get(name, default) if element else default


def is_on(element: Element | None, name: str) -> bool:
    return attribute(element, name) in ("1", "true")


def integer(element: Element | None, name: str, default: int = 0) -> int:
    return int(number(attribute(element, name), default))


def count_of(element: Element, name: str) -> int:
    """An attribute that counts repeats or spanned cells, and so is at least 1."""
    return max(integer(element, name), 1)


def number(text: str | None, default: float = 0) -> float:
    """Parses a size or an index. A malformed or absurdly large one gives the default."""
    try:
        value = float(text or "")
    except ValueError:
        return default
    return value if math.isfinite(value) and abs(value) < _LARGEST else default
