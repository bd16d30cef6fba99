"""A frame is a page's text at one angle, with the page rotated so that it runs to the right."""

from collections import defaultdict
from collections.abc import Iterator

from dragoman.documents.pdf.geometry import Box, Boxes, union, upright
from dragoman.documents.pdf.page import Glyph, Graphic, Page

_MAX_ANGLES = 8  # Text along a curve has an angle for each letter.
PADDING = 0.35
"""Ems that are kept free between text and a graphic, where the source has as much."""


class Frame:
    def __init__(self, page: Page, angle: int, glyphs: list[Glyph], others: list[Graphic]) -> None:
        self.page, self.glyphs = page, glyphs
        self.matrix = upright(angle)
        """Maps the page's coordinates to the frame's, and also back."""
        self.box = self.matrix.box(page.box)
        # At a slant, the boxes around the graphics would say little about where they are.
        self.graphics = [*page.graphics, *others] if angle % 90 == 0 else []
        self.boxes = Boxes(self.matrix.box(graphic.box) for graphic in self.graphics)
        self.decorations: set[Graphic] = set()
        """Underlines and the like, which belong to their text."""
        for glyph in glyphs:
            glyph.x, glyph.y = self.matrix.point(glyph.x, glyph.y)
        text = union(glyph.box for glyph in glyphs)
        inset = min(text.left - self.box.left, self.box.right - text.right, 0.15 * self.box.width)
        self.margins = union([text, self.box.grown(-max(inset, 0), -max(inset, 0))])
        if angle % 90:
            self.margins = text

    def near(self, box: Box) -> Iterator[tuple[Graphic, Box]]:
        for index in self.boxes.overlapping(box):
            if self.graphics[index] not in self.decorations:
                yield self.graphics[index], self.boxes[index]

    def obstacles(self, box: Box) -> Iterator[Box]:
        """The graphics that can be seen on white paper."""
        return (at for graphic, at in self.near(box) if not (graphic.paint and graphic.paint.white))

    def ruled(self, gap: Box, vertical: bool) -> bool:
        """Whether a rule runs through the gap between two pieces of text."""
        if vertical:
            return any(b.width < 3 and b.height > gap.height for b in self.obstacles(gap))
        return any(b.height < 3 and b.width > 0.9 * gap.width for b in self.obstacles(gap))

    def enclosure(self, text: Box, size: float, clip: Box) -> Box:
        """The inside of the shapes that text stands on, or else the page."""
        core = text.grown(-min(0.2 * size, text.width / 4), -0.2 * size)
        shapes = [(graphic, at) for graphic, at in self.near(core) if at.contains(core)]
        inside = self.box
        if any(not (graphic.paint and graphic.paint.white) for graphic, _ in shapes):
            for graphic, at in shapes:
                corner = 0 if graphic.rectangle else 0.1 * min(at.width, at.height)
                inside = inside.within(at.grown(-corner, -corner))
        if (clip := self.matrix.box(clip)).contains(core):
            inside = inside.within(clip)
        return union([inside, text])

    def walls(self, text: Box, size: float, clip: Box) -> Box:
        """The enclosure, narrowed to the nearest graphics to the left and right of the text."""
        inside = self.enclosure(text, size, clip)
        left, right = inside.left, inside.right
        for at in self.obstacles(Box(left, text.top + size / 5, right, text.bottom - size / 5)):
            if at.right <= text.left + size / 4 or (at.left < text.left and at.right < text.centre):
                left = max(left, at.right)
            elif at.left >= text.right - size / 4 or (
                at.right > text.right and at.left > text.centre
            ):
                right = min(right, at.left)
        return inside._replace(left=min(left, text.left), right=max(right, text.right))


def frames(page: Page, glyphs: list[Glyph]) -> list[Frame]:
    """A frame for each angle of the page's text. The one with the most text comes first."""
    by_angle: dict[int, list[Glyph]] = defaultdict(list)
    for glyph in glyphs:
        by_angle[glyph.pen.angle].append(glyph)
    angles = sorted(by_angle, key=lambda angle: -len(by_angle[angle]))
    kept = [a for a in angles[:_MAX_ANGLES] if a % 90 == 0 or len(by_angle[a]) > 2]
    if any(g.text.isalpha() for angle in angles if angle not in kept for g in by_angle[angle]):
        page.warn("text along a curve is not translated")
    # Text at a right angle is in the way. A slanting watermark is not.
    square = {a: _as_graphics(by_angle[a], a) for a in kept if a % 90 == 0 and len(kept) > 1}
    return [
        Frame(page, a, by_angle[a], [g for b, theirs in square.items() if b != a for g in theirs])
        for a in kept
    ]


def _as_graphics(glyphs: list[Glyph], angle: int) -> list[Graphic]:
    matrix = upright(angle)
    boxes: list[Box] = []
    for glyph in glyphs:
        x, y = matrix.point(glyph.x, glyph.y)
        box = Box(x, y - 0.75 * glyph.size, x + glyph.width, y + 0.2 * glyph.size)
        if boxes and box.top == boxes[-1].top and abs(x - boxes[-1].right) < glyph.size:
            boxes[-1] = union([boxes[-1], box])
        else:
            boxes.append(box)
    return [Graphic(matrix.box(box), 0) for box in boxes]
