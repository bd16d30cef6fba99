"""Whether a translation fits its shape or table on a slide, and how much smaller it must be."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from dragoman.documents.office.measure import Block, Run, extent
from dragoman.documents.office.runs import Font, Paragraph

SMALLEST_SIZE, SMALLEST_SCALE = 9, 0.5
_STEP = 0.05
_TOLERANCE = 1.3
"""A source that overflows by less than this factor is taken to fit, since we only estimate."""
_SLACK = 0.5
_MOST_NEIGHBOURS = 200
# The share of a shape's width and height that its text may take.
_INSCRIBED = {
    **dict.fromkeys(("ellipse", "flowChartConnector", "wedgeEllipseCallout", "hexagon"), 0.71),
    **dict.fromkeys(("diamond", "flowChartDecision", "triangle", "rtTriangle"), 0.5),
    **dict.fromkeys(("cloud", "cloudCallout"), 0.65),
}
_POINTED = {"chevron": 1, "homePlate": 0.25, "roundRect": 0.1}
"""The width that a shape loses to its points or corners, as a share of its shorter side."""


class Frame(NamedTuple):
    left: float
    top: float
    width: float
    height: float


class Text(NamedTuple):
    """The text of a shape or a table's cell."""

    paragraphs: Sequence[Paragraph]
    block: Callable[[Paragraph, bool], Block]
    """Gives a paragraph's source, or its translation."""
    width: float
    """The width between the margins."""
    margins: float = 0
    """The sum of the margins above and below."""
    wraps: bool = True
    rows: float = 1
    """How many rows of a table it spans. They share its height."""
    grows_down: bool = True
    has_autofit: bool = False


class Row(NamedTuple):
    height: float
    """The least height. A row grows with its text."""
    cells: Sequence[Text]


class Fit(NamedTuple):
    scale: float = 1
    by_size: bool = False
    """Whether to set font sizes, since an autofit ignores wide words and overlapping shapes."""


class _Measured:
    def __init__(self, text: Text) -> None:
        self.text = text
        self.source = [text.block(paragraph, False) for paragraph in text.paragraphs]
        self.target = [text.block(paragraph, True) for paragraph in text.paragraphs]
        self.clear = math.inf
        """The width that no other shape covers. A line must stay within it."""
        self._limit = text.width if text.wraps else math.inf
        self._room = max(text.width, self._width(self.source, 1)) + _SLACK

    def height(self, blocks: list[Block], scale: float = 1) -> float:
        return (extent(blocks, self._limit, scale).height + self.text.margins) / self.text.rows

    def is_narrow(self, scale: float) -> bool:
        if self._width(self.target, scale) > self._room:
            return False
        is_covered = self.clear < self.text.width
        return (
            not is_covered or extent(self.target, self._limit, scale).width <= self.clear + _SLACK
        )

    def _width(self, blocks: list[Block], scale: float) -> float:
        found = extent(blocks, self._limit, scale)
        return found.word if self.text.wraps else found.width


def fit_shape(text: Text, frame: Frame, neighbours: Sequence[Frame] = ()) -> Fit:
    """The translation must not run into one of the `neighbours` any more than the source does."""
    if not any(paragraph.changed for paragraph in text.paragraphs):
        return Fit()
    shape = _Measured(text)
    before, source = shape.height(shape.source), extent(shape.source, text.width)
    room = min(frame.height, _room_below(frame, before, neighbours if text.grows_down else ()))
    by_size = room < frame.height * 0.9
    is_label = source.lines <= len(shape.source) or not text.wraps
    if is_label and text.wraps:
        centered = any(block.centered for block in shape.source)
        shape.clear = max(source.width, text.width - _covered(frame, neighbours, centered))
    if is_label or before < room * _TOLERANCE:
        room = max(room, before)
    elif not text.has_autofit:  # Its author let it run over, and an autofit would make it tiny.
        room, by_size = before, True
        _warn([shape], "the text leaves its box, as the original does")
    fit = _fitted([shape], lambda scale: shape.height(shape.target, scale), before, room)
    return fit._replace(by_size=fit.by_size or by_size)


def _covered(frame: Frame, neighbours: Sequence[Frame], centered: bool) -> float:
    """How much of a box's width is lost to what lies on its side, such as a logo."""
    lost, right = 0.0, frame.left + frame.width
    for other in neighbours[:_MOST_NEIGHBOURS]:
        shared = min(frame.top + frame.height, other.top + other.height) - max(frame.top, other.top)
        if shared > min(frame.height, other.height) / 2:
            from_left, from_right = other.left + other.width - frame.left, right - other.left
            if centered and min(from_left, from_right) < frame.width * 0.4:
                lost = max(lost, 2 * min(from_left, from_right))
            elif not centered and from_right < frame.width * 0.7:
                lost = max(lost, from_right)
    return lost


def check_box(paragraphs: Sequence[Paragraph], frame: Frame, font: Font) -> None:
    """Warns if a translation overflows a document's text box. Such text is never shrunk."""
    box = _Measured(Text(paragraphs, partial(plain_block, font=font), frame.width))
    if box.height(box.target) > max(frame.height, box.height(box.source)) + _SLACK:
        _warn([box], "the translation may not fit its box")


def plain_block(paragraph: Paragraph, translated: bool, font: Font) -> Block:
    """The paragraph as a block to measure, with no indents or gaps."""
    dialect = paragraph.dialect
    runs = [Run(text, *dialect.font(format, font)) for text, format in paragraph.runs(translated)]
    return Block(runs or [Run("", *font)])


def fit_table(rows: Sequence[Row], frame: Frame, neighbours: Sequence[Frame]) -> Fit:
    """Rows grow with their text, so the table may take the free room below it."""
    measured = [(row.height, [_Measured(cell) for cell in row.cells]) for row in rows]

    def height(scale: float, translated: bool = True) -> float:
        return sum(
            max([least, *(c.height(c.target if translated else c.source, scale) for c in cells)])
            for least, cells in measured
        )

    before = height(1, translated=False)
    room = _room_below(frame, min(before, frame.height), neighbours)
    room = max(room, before) if before < room * _TOLERANCE else room
    return _fitted([cell for _, cells in measured for cell in cells], height, before, room)


def inscribed(frame: Frame, outline: str) -> tuple[float, float]:
    """The width and the height of the room for text in a shape, by its name in DrawingML."""
    share = _INSCRIBED.get(outline, 1)
    width, height = frame.width * share, frame.height * share
    return width - _POINTED.get(outline, 0) * min(width, height), height


def page_end(height: float) -> Frame:
    """A neighbour that stands for the slide's lower edge."""
    return Frame(-1e9, height, 2e9, 0)


def _room_below(frame: Frame, used: float, neighbours: Sequence[Frame]) -> float:
    right = frame.left + frame.width
    gaps = (
        other.top - frame.top
        for other in neighbours[:_MOST_NEIGHBOURS]
        if min(right, other.left + other.width) - max(frame.left, other.left) > frame.width / 10
    )
    return min((gap for gap in gaps if gap > 0 and gap * _TOLERANCE >= used), default=math.inf)


def _fitted(
    texts: list[_Measured], height: Callable[[float], float], before: float, room: float
) -> Fit:
    if not any(paragraph.changed for each in texts for paragraph in each.text.paragraphs):
        return Fit()
    sizes = (run.size for t in texts for b in t.target for run in b.runs if run.text.strip())
    least = max(SMALLEST_SCALE, SMALLEST_SIZE / max(min(sizes, default=1), 1))
    steps = [round(1 - step * _STEP, 2) for step in range(round(1 / _STEP))]
    scales = [scale for scale in steps if scale == 1 or scale >= least]
    too_wide = not all(text.is_narrow(1) for text in texts)
    for scale in scales:
        if height(scale) <= room + _SLACK and all(text.is_narrow(scale) for text in texts):
            return Fit(scale, too_wide)
    if height(1) <= before and not too_wide:
        _warn(texts, "the text may not fit its box, and the original may not either")
        return Fit()
    _warn(texts, "the translation does not fit its box at a readable size")
    return Fit(scales[-1], too_wide)


def _warn(texts: list[_Measured], problem: str) -> None:
    """Puts the warning on the segment that has grown the most."""
    changed = [p.segment for t in texts for p in t.text.paragraphs if p.segment and p.changed]
    if changed:
        segment = max(changed, key=lambda each: len(each.translation.text) - len(each.source.text))
        segment.warnings.append(f"{problem}; shorten it, or enlarge the box")
