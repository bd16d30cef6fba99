"""OpenDocument's styles, which hold all of its formatting, its language and its direction."""

import itertools
import re
from collections.abc import Mapping

from dragoman.documents.core.locales import Language
from dragoman.documents.office.markup import (
    Attributes,
    XmlPart,
    attribute,
    attributes_of,
    children,
    filled,
    number,
    quoted,
    retagged,
    spelt,
)
from dragoman.documents.office.runs import Font
from dragoman.documents.syntax.tree import Element
from dragoman.text.languages import primary

_NAMESPACES = {
    "xmlns:style": "urn:oasis:names:tc:opendocument:xmlns:style:1.0",
    "xmlns:fo": "urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0",
    "xmlns:draw": "urn:oasis:names:tc:opendocument:xmlns:drawing:1.0",
    "xmlns:text": "urn:oasis:names:tc:opendocument:xmlns:text:1.0",
    "xmlns:table": "urn:oasis:names:tc:opendocument:xmlns:table:1.0",
}
_POINTS = {"pt": 1, "pc": 12, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "px": 0.75}
_UNSEEN = re.compile(r"(?:paragraph-)?rsid|(?:language|country|script|rfc-language-tag)(?:-\w+)?")
_MOST_ANCESTORS = 50
_MIRRORED = {"start": "right", "left": "right", "end": "left", "right": "left"}

Properties = Mapping[str, str]
"""A style's properties, by their names without the prefix."""


class Styles:
    """The automatic styles of one part, and the common ones that they build on."""

    def __init__(self, part: XmlPart, common: XmlPart | None) -> None:
        self.part = part
        self._holder = part.root.first("automatic-styles")
        self._automatic = _by_name(self._holder)
        self._common = _by_name(common.root.first("styles") if common else None)
        self._resolved: dict[tuple[str, str], Properties] = {}
        self._canonical: dict[str, str] = {}
        self._by_look: dict[object, str] = {}
        self._added: dict[object, str] = {}
        self._names = (f"fitted{count}" for count in itertools.count(1))
        self._pending: list[str] = []

    def element(self, family: str, name: str) -> Element | None:
        return self._automatic.get((family, name)) or self._common.get((family, name))

    def properties(self, family: str, name: str) -> Properties:
        """A style's own and inherited properties. The empty name gives the family's defaults."""
        if (family, name) not in self._resolved:
            chain, style = list[Element](), self.element(family, name)
            while style and len(chain) < _MOST_ANCESTORS:
                chain.append(style)
                parent = attribute(style, "parent-style-name")
                style = self._common.get((family, parent)) if parent else None
            groups = (group for each in reversed(chain) for group in each.elements())
            self._resolved[family, name] = merged(*(group.attributes for group in groups))
        return self._resolved[family, name]

    def canonical(self, name: str) -> str:
        """One name for all text styles that look alike, and none for one that shows nothing.

        LibreOffice gives the text of each editing session a style of its own.
        """
        if name not in self._canonical:
            self._canonical[name] = name
            if style := self._automatic.get(("text", name)):
                items = (item for group in style.elements() for item in group.attributes.items())
                look = {item for item in items if not _UNSEEN.fullmatch(item[0])}
                parent = attribute(style, "parent-style-name")
                first = self._by_look.setdefault((parent, frozenset(look)), name)
                self._canonical[name] = first if look or parent else ""
        return self._canonical[name]

    def variant(self, family: str, name: str, changes: Attributes) -> str:
        """Adds a copy of a style with `changes` to its family's properties, and gives its name."""
        key = family, name, tuple(changes.items())
        if key not in self._added:
            free = (n for n in self._names if not self.element(family, n))
            part, new = self.part, self._added.setdefault(key, next(free))
            kind = f"{'graphic' if family == 'presentation' else family}-properties"
            inner = f"<style:{kind}{spelt(changes)}/>"
            if old := self._automatic.get((family, name)):
                if own := old.first(kind):
                    inner = filled(retagged(part.start_tag(own), changes), part.inner_markup(own))
                inner += "".join(part.markup(each) for each in old.elements() if each is not own)
                markup = filled(retagged(part.start_tag(old), {"style:name": new}), inner)
            else:
                names = {"style:name": new, "style:family": family}
                parent = {"style:parent-style-name": quoted(name) or None}
                markup = f"<style:style{spelt(names | parent)}>{inner}</style:style>"
            self._pending.append(markup)
        return self._added[key]

    def write(self) -> None:
        """Call it after the last `variant`."""
        part, markup = self.part, "".join(self._pending)
        if markup and self._holder:
            part.append(self._holder, markup)
        elif markup:
            name = f"{part.prefix(part.root)}automatic-styles"
            part.put(part.root, "", f"<{name}>{markup}</{name}>", ("master-styles", "body"))
        declared = attributes_of(part.start_tag(part.root))
        part.set(part.root, {k: v for k, v in _NAMESPACES.items() if k not in declared})


def _by_name(holder: Element | None) -> dict[tuple[str, str], Element]:
    return {
        (attribute(style, "family", style.name), attribute(style, "name")): style
        for style in children(holder, "style", "default-style", "page-layout")
    }


def merged(*layers: Properties) -> Properties:
    """A later layer wins, and its font size may be a percentage of an earlier layer's."""
    result: dict[str, str] = {}
    for layer in layers:
        before, size = points(result.get("font-size")), layer.get("font-size", "")
        result |= layer
        if size.endswith("%") and before:
            result["font-size"] = f"{before * number(size[:-1], 100) / 100}pt"
    return result


def points(length: str | None, default: float = 0) -> float:
    if not length or length[-2:] not in _POINTS:
        return default
    return number(length[:-2]) * _POINTS[length[-2:]]


def font_of(properties: Properties, inherited: Font) -> Font:
    size, bold, name = inherited
    own, weight = properties.get("font-size", ""), properties.get("font-weight")
    return (
        size * number(own[:-1], 100) / 100 if own.endswith("%") else points(own, size),
        weight in ("bold", "600", "700", "800", "900") if weight else bold,
        properties.get("font-name") or properties.get("font-family") or name,
    )


def _defaults(part: XmlPart) -> list[Element]:
    styles = children(part.root.first("styles"), "default-style")
    return [s for s in styles if attribute(s, "family") in ("paragraph", "graphic", "table-cell")]


def _set(part: XmlPart, style: Element, group: str, values: Attributes) -> None:
    if own := style.first(group):
        part.set(own, values)
    else:
        part.put(style, group, f"<style:{group}{spelt(values)}/>", ("text-properties",))


def set_language(part: XmlPart, language: Language) -> None:
    def named(name: str) -> str:
        is_western = language.script == "western"
        return f"fo:{name}" if is_western else f"style:{name}-{language.script}"

    values: dict[str, str | None] = {
        named("language"): primary(language.code),
        named("country"): language.region or "none",
        named("script"): next((s for s in language.code.split("-") if len(s) == 4), None),
        named("rfc-language-tag").replace("fo:", "style:"): None,
    }
    # The language of a number format says how numbers and dates are written, and stays.
    for holder in part.root.elements("styles", "automatic-styles"):
        for group in holder.descendants("text-properties"):
            if attribute(group, named("language").partition(":")[2], "zxx") not in ("zxx", "none"):
                part.set(group, values)
    for style in _defaults(part):
        _set(part, style, "text-properties", values)


def set_direction(part: XmlPart, right_to_left: bool) -> None:
    """LibreOffice takes `start` for left in both directions, so alignments are swapped by name."""
    mode = {"style:writing-mode": "rl-tb" if right_to_left else "lr-tb"}
    for holder in part.root.elements("styles", "automatic-styles"):
        groups = ("paragraph-properties", "table-properties", "page-layout-properties")
        for style in holder.elements():
            for group in style.elements(*groups, "section-properties"):
                old = attribute(group, "writing-mode")
                if old[:2] in ("lr", "rl") or (not old and group.name != groups[0]):
                    part.set(group, mode)
                if (side := attribute(group, "text-align")) in _MIRRORED:
                    part.set(group, {"fo:text-align": _MIRRORED[side]})
    for style in _defaults(part):
        is_aligned = attribute(style.first("paragraph-properties"), "text-align")
        is_cell = attribute(style, "family") == "table-cell"  # Its value's type aligns it.
        edge = {} if is_aligned or is_cell or not right_to_left else {"fo:text-align": "right"}
        _set(part, style, "paragraph-properties", mode | edge)
