"""Fits translations into the shapes and tables of an OpenDocument slide or sheet."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

from dragoman.documents.office import boxes
from dragoman.documents.office.boxes import Frame, Row, Text
from dragoman.documents.office.markup import attribute, attributes_of, count_of, integer, number
from dragoman.documents.office.measure import Block
from dragoman.documents.office.odf_styles import Properties, Styles, font_of, merged, points
from dragoman.documents.office.odf_text import resize
from dragoman.documents.office.runs import Font, Paragraph
from dragoman.documents.syntax.tree import Element

SHAPES = ("frame", "custom-shape", "rect", "ellipse", "circle", "caption")
_USUAL_FONT = 18, False, ""
_LEVEL_INDENT = 22
_MOST_COLUMNS = 1000
_AUTOFIT = {
    "draw:auto-grow-height": "false",
    "draw:fit-to-size": "false",
    "style:shrink-to-fit": "true",
}


class _Body:
    """The paragraphs of a shape or a cell."""

    def __init__(
        self,
        styles: Styles,
        holder: Element,
        paragraphs: Mapping[int, Paragraph],
        layout: Properties,
        outline_style: str = "",
    ) -> None:
        self._styles, self.layout = styles, layout
        self._looks: dict[Paragraph, tuple[Font, Properties, int]] = {}
        for element, level in _with_levels(holder, 0):
            own = styles.properties("paragraph", attribute(element, "style-name"))
            # Each level of an outline has a style whose name ends in its number.
            name = re.sub(r"(?<=outline)1$", str(level), outline_style)
            by_level = styles.properties("presentation", name) if level > 1 else {}
            look = merged(layout, by_level, own)
            if paragraph := paragraphs.get(element.start):
                self._looks[paragraph] = font_of(look, _USUAL_FONT), look, level

    def block(self, paragraph: Paragraph, translated: bool) -> Block:
        font, look, level = self._looks[paragraph]
        block, line = boxes.plain_block(paragraph, translated, font), look.get("line-height", "")
        is_first = paragraph is next(iter(self._looks))
        return Block(
            block.runs,
            max(points(look.get("margin-left")), level * _LEVEL_INDENT),
            number(line[:-1], 100) / 100 if line.endswith("%") else 1,
            0 if is_first else points(look.get("margin-top")) + points(look.get("margin-bottom")),
            look.get("text-align") == "center",
        )

    def text(self, width: float, rows: float = 1) -> Text:
        layout = self.layout
        left, right, top, bottom = (
            points(layout.get(f"padding-{side}", layout.get("padding")))
            for side in ("left", "right", "top", "bottom")
        )
        return Text(list(self._looks), self.block, width - left - right, top + bottom, True, rows)

    def resize(self, scale: float) -> None:
        for paragraph, (font, _, _) in self._looks.items() if scale < 1 else ():
            resize(paragraph, self._styles, font, scale)


def _with_levels(holder: Element, level: int) -> Iterator[tuple[Element, int]]:
    for child in holder.elements("p", "h", "list", "list-item", "list-header"):
        if child.name in ("p", "h"):
            yield child, level
        else:
            yield from _with_levels(child, level + (child.name == "list"))


def frame_of(shape: Element) -> Frame:
    return Frame(*(points(attribute(shape, name)) for name in ("x", "y", "width", "height")))


def pictures_on(master: Element) -> list[Frame]:
    return [frame_of(shape) for shape in master.elements("frame") if shape.first("image")]


def neighbours_on(page: Element) -> list[Frame]:
    """The frames that text must keep clear of. Empty shapes may be backgrounds, so none counts."""
    shapes = (s for e in page.elements(*SHAPES, "g") for s in (e, *e.descendants(*SHAPES)))
    shown = (s for s in shapes if s.first("image") or s.first("object") or s.text().strip())
    return [frame_of(shape) for shape in shown]


def fit(
    styles: Styles, shape: Element, paragraphs: Mapping[int, Paragraph], neighbours: Sequence[Frame]
) -> None:
    """Shrinks a shape's text to fit. The keys of `paragraphs` are their offsets in the file."""
    part, frame = styles.part, frame_of(shape)
    if frame.width <= 0 or frame.height <= 0:
        return
    if table := shape.first("table"):
        return _fit_table(styles, table, paragraphs, frame, neighbours)
    is_placeholder = "presentation:style-name" in attributes_of(part.start_tag(shape))
    family, name = "presentation" if is_placeholder else "graphic", attribute(shape, "style-name")
    layout = merged(styles.properties("graphic", ""), styles.properties(family, name))
    parent = attribute(styles.element(family, name), "parent-style-name", name)
    body = _Body(styles, shape.first("text-box") or shape, paragraphs, layout, parent)
    outline = attribute(shape.first("enhanced-geometry"), "type", shape.name).removeprefix("ooxml-")
    width, height = boxes.inscribed(frame, outline)
    is_box = shape.name == "frame"
    wraps = (
        layout.get("auto-grow-width") != "true" if is_box else layout.get("wrap-option") == "wrap"
    )
    text = body.text(width)._replace(
        wraps=wraps,
        grows_down=layout.get("textarea-vertical-align", "top") == "top",
        has_autofit=layout.get("shrink-to-fit") == "true",
    )
    result = boxes.fit_shape(text, frame._replace(height=height), neighbours)
    if result.by_size or not is_box or not neighbours:  # Only a slide's text box has an autofit.
        body.resize(result.scale)
    elif result.scale < 1:
        attribute_name = f"{'presentation' if is_placeholder else 'draw'}:style-name"
        part.set(shape, {attribute_name: styles.variant(family, name, _AUTOFIT)})


def _fit_table(
    styles: Styles,
    table: Element,
    paragraphs: Mapping[int, Paragraph],
    frame: Frame,
    neighbours: Sequence[Frame],
) -> None:
    widths: list[float] = []
    for column in table.descendants("table-column"):
        look = styles.properties("table-column", attribute(column, "style-name"))
        count = min(integer(column, "number-columns-repeated", 1), _MOST_COLUMNS)
        widths += [points(look.get("column-width"), frame.width)] * count
    edges, rows, bodies = [0, *accumulate(widths)], [], []
    for row in table.descendants("table-row"):
        cells, default = [], attribute(row, "default-cell-style-name")
        for index, cell in zip(range(len(widths)), row.elements(), strict=False):
            look = styles.properties("table-cell", attribute(cell, "style-name", default))
            bodies.append(body := _Body(styles, cell, paragraphs, look))
            across, down = (count_of(cell, f"number-{n}-spanned") for n in ("columns", "rows"))
            cells.append(body.text(edges[min(index + across, len(widths))] - edges[index], down))
        look = styles.properties("table-row", attribute(row, "style-name"))
        rows.append(Row(points(look.get("row-height", look.get("min-row-height"))), cells))
    scale = boxes.fit_table(rows, frame, neighbours).scale
    for body in bodies:
        body.resize(scale)
