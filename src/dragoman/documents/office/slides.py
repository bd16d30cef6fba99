"""The shapes and tables of a slide, a layout, a master or a page of notes."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from dragoman.documents.office.boxes import Frame, Row, Text, fit_table, page_end
from dragoman.documents.office.drawing import (
    EMU,
    Drawing,
    TextBody,
    frame_of,
    outline_of,
    translate_alt_text,
)
from dragoman.documents.office.markup import (
    XmlPart,
    attribute,
    children,
    find,
    integer,
    is_on,
    number,
)
from dragoman.documents.office.package import Package
from dragoman.documents.syntax.tree import Element

_SHAPES = ("sp", "pic", "graphicFrame", "cxnSp", "grpSp")
_UNSCALED = Frame(0, 0, 1, 1)
_RUNNING = ("ftr", "hdr", "dt", "sldNum")
"""The placeholders whose text in a layout shows on slides. The others hold only a prompt."""


class _Shape(NamedTuple):
    element: Element
    frame: Frame | None
    inherited: list[Element]
    """The placeholders of the layout and the master that it inherits from."""


class _Template(NamedTuple):
    """A layout or a master."""

    part: XmlPart
    by_index: dict[str, Element]
    by_kind: dict[str, Element]
    pictures: list[Frame]


class Deck:
    def __init__(self, package: Package) -> None:
        self._package, self._editor = package, package.editor
        self._templates: dict[str, _Template] = {}
        self._height = number(attribute(package.main.root.first("sldSz"), "cy"), 6_858_000) / EMU
        self._defaults = children(package.main.root, "defaultTextStyle")

    def translate(self, part: XmlPart, place: str, key: str) -> None:
        dialect, templates = Drawing(part, self._editor), self._templates_of(part)
        is_slide, is_notes = part.root.name == "sld", part.root.name == "notes"
        shapes = list(_shapes(find(part.root, "cSld", "spTree"), _UNSCALED, templates))
        neighbours = [page_end(self._height), *(s.frame for s in shapes if s.frame and _shows(s))]
        neighbours += [picture for template in templates for picture in template.pictures]
        master = templates[-1].part if templates else part
        fonts = self._fonts(master)
        for shape in shapes:
            properties = next(shape.element.descendants("cNvPr"), None)
            own_key = f"{key}/shape{attribute(properties, 'id')}"
            name = " ".join(attribute(properties, "name").split())
            own_place = place if is_notes or not name else f"{place}, {name}"
            kind = _kind(shape.element)
            body = shape.element.first("txBody")
            if body and (is_slide or is_notes or kind in ("", *_RUNNING)):
                style = {"title": "titleStyle", "body": "bodyStyle"}.get(kind, "otherStyle")
                lists = children(master.root.first("txStyles"), style) if kind else []
                bodies = [found for each in shape.inherited if (found := each.first("txBody"))]
                font = fonts[kind != "title"]
                text = TextBody(dialect, body, bodies, lists + self._defaults, font)
                text.translate(own_place, own_key)
                if shape.frame and not is_notes:
                    self._editor.later(partial(_fit, text, shape.element, shape.frame, neighbours))
            if table := find(shape.element, "graphic", "graphicData", "tbl"):
                cells = self._table(dialect, table, fonts[1], own_place, own_key)
                if shape.frame:
                    self._editor.later(partial(_fit_table, table, cells, shape.frame, neighbours))
            if properties:
                translate_alt_text(dialect, properties, own_place, own_key)

    def _table(
        self, dialect: Drawing, table: Element, font: str, place: str, key: str
    ) -> dict[int, TextBody]:
        """Translates a table. Returns the text of each cell, by the cell's offset in the file."""
        cells = {}
        for row, line in enumerate(table.elements("tr"), 1):
            for column, cell in enumerate(line.elements("tc"), 1):
                if body := cell.first("txBody"):
                    cells[cell.start] = text = TextBody(dialect, body, (), self._defaults, font)
                    text.translate(f"{place}, row {row}", f"{key}/r{row}c{column}")
        if self._editor.flips_direction:
            direction = {"rtl": f"{self._editor.right_to_left:d}"}
            self._editor.later(partial(dialect.part.set_properties, table, "tblPr", direction))
        return cells

    def _templates_of(self, part: XmlPart) -> list[_Template]:
        related = self._package.parts(part, "slideLayout")
        layouts = related[:1] if part.root.name == "sld" else []
        masters = self._package.parts([part, *layouts][-1], "slideMaster", "notesMaster")[:1]
        for each in layouts + masters:
            if each.name not in self._templates:
                shapes = [shape for shape in each.root.descendants("sp") if _kind(shape)][::-1]
                every = _shapes(find(each.root, "cSld", "spTree"), _UNSCALED, [])
                self._templates[each.name] = _Template(
                    each,
                    {attribute(_placeholder(shape), "idx", "0"): shape for shape in shapes},
                    {_kind(shape): shape for shape in shapes},
                    [shape.frame for shape in every if shape.frame and shape.element.name == "pic"],
                )
        return [self._templates[each.name] for each in layouts + masters]

    def _fonts(self, master: XmlPart) -> list[str]:
        """The theme's two fonts: the one for titles, and the one for all other text."""
        theme = next((each.root for each in self._package.parts(master, "theme")), None)
        scheme = find(theme, "themeElements", "fontScheme")
        return [attribute(find(scheme, n, "latin"), "typeface") for n in ("majorFont", "minorFont")]


def _placeholder(shape: Element) -> Element | None:
    return find(next(shape.elements(), None), "nvPr", "ph")


def _kind(shape: Element) -> str:
    """The kind of a placeholder, as a master names it. It is empty for any other shape."""
    if not (placeholder := _placeholder(shape)):
        return ""
    kind = attribute(placeholder, "type")
    return "title" if kind in ("title", "ctrTitle") else kind if kind in _RUNNING else "body"


def _shapes(group: Element | None, scale: Frame, templates: list[_Template]) -> Iterator[_Shape]:
    """`scale` has the offsets and the factors from the group's coordinates to the slide's."""
    for element in children(group):
        if element.name in ("AlternateContent", "Choice", "Fallback"):
            yield from _shapes(element, scale, templates)
        elif element.name in _SHAPES:
            inherited = _inherited(element, templates)
            own = element.first("xfrm") or find(element, "grpSpPr", "xfrm")
            transforms = [own, *(find(each, "spPr", "xfrm") for each in (element, *inherited))]
            frame = next(filter(None, map(frame_of, transforms)), None)
            frame = frame and Frame(
                scale.left + frame.left * scale.width,
                scale.top + frame.top * scale.height,
                frame.width * scale.width,
                frame.height * scale.height,
            )
            yield _Shape(element, frame, inherited)
            if element.name == "grpSp":
                yield from _shapes(element, _inner_scale(own, frame) or scale, templates)


def _inner_scale(transform: Element | None, frame: Frame | None) -> Frame | None:
    left, top = (number(attribute(find(transform, "chOff"), n)) / EMU for n in "xy")
    width, height = (number(attribute(find(transform, "chExt"), n)) / EMU for n in ("cx", "cy"))
    if not frame or width <= 0 or height <= 0:
        return None
    x, y = min(frame.width / width, 1e6), min(frame.height / height, 1e6)
    return Frame(frame.left - left * x, frame.top - top * y, x, y)


def _inherited(shape: Element, templates: list[_Template]) -> list[Element]:
    found, kind = [], _kind(shape)
    for template in templates if kind else ():
        index = attribute(_placeholder(shape), "idx", "0")
        by_index = template.by_index.get(index) if template.part.root.name == "sldLayout" else None
        if match := by_index or template.by_kind.get(kind):
            found.append(match)
            kind = _kind(match)
    return found


def _shows(shape: _Shape) -> bool:
    """Whether text must keep clear of the shape. An empty one may be the text's background."""
    element = shape.element
    return element.name in ("pic", "graphicFrame") or (
        element.name == "sp" and any(text.text().strip() for text in element.descendants("t"))
    )


def _fit(text: TextBody, shape: Element, frame: Frame, neighbours: Sequence[Frame]) -> None:
    text.shrink(text.fit(frame, outline_of(shape), neighbours))


def _fit_table(
    table: Element, bodies: dict[int, TextBody], frame: Frame, neighbours: Sequence[Frame]
) -> None:
    """A table has no autofit, so all its cells get smaller sizes alike."""
    widths = (number(attribute(c, "w")) / EMU for c in children(table.first("tblGrid"), "gridCol"))
    edges, rows = [0, *accumulate(widths)], []
    for row in table.elements("tr"):
        cells = []
        for column, cell in enumerate(children(row, "tc")[: len(edges) - 1]):
            body, properties = bodies.get(cell.start), cell.first("tcPr")
            if not body or is_on(cell, "hMerge") or is_on(cell, "vMerge"):
                continue
            end = column + max(integer(cell, "gridSpan"), 1)
            left, right = (number(attribute(properties, n), 91_440) for n in ("marL", "marR"))
            top, bottom = (number(attribute(properties, n), 45_720) for n in ("marT", "marB"))
            width = edges[min(end, len(edges) - 1)] - edges[column] - (left + right) / EMU
            spanned = max(number(attribute(cell, "rowSpan")), 1)
            cells.append(
                Text(body.paragraphs, body.block, width, (top + bottom) / EMU, True, spanned)
            )
        rows.append(Row(number(attribute(row, "h")) / EMU, cells))
    scale = fit_table(rows, frame, neighbours).scale
    for each in bodies.values():
        each.resize(scale)
