"""How each block is aligned, and how much of the free page around it its translation may use."""

from dragoman.documents.pdf.blocks import Alignment, Block
from dragoman.documents.pdf.frame import PADDING, Frame
from dragoman.documents.pdf.geometry import Box, Boxes, union

_NEIGHBOURS = 16
_NEARBY = 4  # Ems above and below a block, within which other blocks show where its column is.


def share_out(blocks: list[Block], frame: Frame) -> None:
    """Gives each block its room, which grows sideways and then down until it meets another."""
    rooms = Boxes(block.box for block in blocks)
    nearby = {}
    for block in blocks:
        band = block.box.grown(0, _NEARBY * block.size)
        band = band._replace(left=block.walls.left, right=block.walls.right)
        box = block.box
        areas = (
            band,
            box._replace(left=band.left, right=box.left),
            box._replace(left=box.right, right=band.right),
        )
        found = {index for area in areas for index in rooms.nearest(area, box, _NEIGHBOURS)}
        nearby[block] = [index for index in sorted(found) if blocks[index] is not block]
        block.alignment = _own_alignment(block) or "left"
    for block in blocks:
        others = [blocks[index] for index in nearby[block]]
        if _own_alignment(block) is None:
            block.alignment = _alignment_among(block, others)
        core = block.box.grown(-0.2 * block.size, -0.3 * block.size)
        inside = [*frame.obstacles(core), *(o.box for o in others if o.box.overlaps(core))]
        block.intrusions = [box for box in inside if _runs_around(block, box)]
        block.in_row |= len(block.lines) == 1 and any(
            len(o.lines) == 1 and abs(o.lines[0].y - block.lines[0].y) < 0.5 for o in others
        )
    for index, block in enumerate(blocks):
        others = [blocks[other] for other in nearby[block]]
        rooms[index] = block.room = _widened(block, others)
    footers = [b.box.top for b in blocks if b.running and b.box.top > frame.box.middle]
    floor = min([frame.margins.bottom, *(top - 6 for top in footers)])
    for index, block in enumerate(blocks):
        rooms[index] = block.room = _deepened(block, blocks, rooms, floor)


def _runs_around(block: Block, box: Box) -> bool:
    """Whether the block's lines flow around the box. If not, the box lies behind the text."""
    return not any(line.box.grown(-1, -0.3 * line.size).overlaps(box) for line in block.lines)


def _own_alignment(block: Block) -> Alignment | None:
    """The alignment that the block's own lines show, or None if they leave it open."""
    boxes, size = [line.box for line in block.lines], block.size

    def agree(values: list[float], ems: float) -> bool:
        return max(values) - min(values) < ems * size

    lefts, rights = [box.left for box in boxes], [box.right for box in boxes]
    if len(boxes) == 1:
        return "left" if block.lines[0].label or block.lines[0].leader else None
    if len(boxes) > 2 and agree(lefts[1:], 0.5):
        # Punctuation may hang over the edge.
        flush = sum(block.box.right - right < 0.3 * size for right in rights[:-1])
        if agree(rights[:-1], 0.02) or flush >= max(3, 0.8 * (len(boxes) - 1)):
            return "justified"
    if not agree(lefts, 0.3) and not block.lines[0].label:
        if agree([box.centre for box in boxes], 0.2):
            return "centre"
        if agree(rights, 0.1):
            return "right"
    return "left" if len(boxes) > 2 else None


def _alignment_among(block: Block, others: list[Block]) -> Alignment:
    box, size, frame, walls = block.box, block.size, block.frame, block.walls
    column = [other for other in others if other.box.within(box).width > 0]

    def shares(side: str, block: Block) -> bool:
        return bool(abs(getattr(block.box, side) - getattr(box, side)) < 0.15 * size)

    if len(block.lines) > 1:
        flush = any(
            o.alignment == "justified" and abs(o.box.right - box.right) < 0.3 * size for o in column
        )
        return "justified" if flush else "left"
    left, right = box.left - walls.left, walls.right - box.right
    boxed = walls.left > frame.box.left and walls.right < frame.box.right
    unlike = [other for other in column if abs(other.box.width - box.width) > 0.5 * size]
    if any(shares("left", other) for other in unlike) or box.left - frame.margins.left < 1:
        return "left"
    if abs(left - right) < 0.4 * size and (left > 0.7 * size or not boxed):
        return "centre"
    if abs(box.centre - frame.box.centre) < 0.4 * size or any(shares("centre", o) for o in unlike):
        return "centre"
    figures = frame.obstacles(box.grown(0, 3 * size))
    if not boxed and any(abs(figure.centre - box.centre) < 0.15 * size for figure in figures):
        return "centre"
    if boxed and right < size and left > right + 0.5 * size:
        return "right"
    flush = frame.margins.right - box.right < 1 or any(shares("right", o) for o in unlike)
    far = all(box.left > other.box.left + 3.5 * size for other in column if len(other.lines) > 1)
    indented = box.left > frame.margins.left + 3.5 * size
    return "right" if flush and far and indented and not boxed else "left"


def _widened(block: Block, others: list[Block]) -> Box:
    box, size = block.box, block.size
    if block.alignment == "justified" or block.intrusions:
        return box
    if leader := block.lines[-1].leader:
        return box._replace(right=max(box.right, leader[-1].x - size / 2))
    left, _, right, _ = block.walls.grown(-PADDING * size, 0).within(block.frame.margins)
    for other in others:
        level = other.box.within(box).height > 0
        wide = len(other.lines) > 1
        gutter = (1.5 if wide else 0.7) * size
        if other.box.left >= box.right - 1 and (
            level or (wide and other.box.left > box.left + 4 * size)
        ):
            shared = other.alignment in ("right", "centre") and block.alignment != "right" and level
            halfway = (box.right + other.box.left - gutter) / 2 if shared else right
            right = min(right, halfway, other.room.left - gutter)
        elif other.box.right <= box.left + 1 and (level or wide):
            left = max(left, other.room.right + gutter)
        elif other.alignment == "justified" and other.box.grown(1, 1e9).contains(box):
            right = min(right, max(other.box.right, _column_edge(other, others)))
    left, right = min(left, box.left), max(right, box.right)
    if block.alignment == "centre":
        return box.grown(min(box.left - left, right - box.right), 0)
    return box._replace(left=left) if block.alignment == "right" else box._replace(right=right)


def _column_edge(justified: Block, others: list[Block]) -> float:
    """A justified block may be a narrow one in its column, such as a quotation."""
    around = (o.box for o in others if o.box.grown(1, 1e9).contains(justified.box))
    return max(box.right for box in around if box.width < 1.3 * justified.box.width + 1)


def _deepened(block: Block, blocks: list[Block], rooms: Boxes, floor: float) -> Box:
    room, size, frame = block.room, block.size, block.frame
    strip = room.grown(-0.1 * size, 0)
    start = room.bottom - 0.3 * size
    walls = block.walls
    edge, ceiling = walls.bottom, walls.top
    below = rooms.first_below(strip._replace(top=start, bottom=edge))
    reach = edge if below is None else rooms[below].bottom
    for box in frame.obstacles(strip._replace(top=room.top - 3 * size, bottom=reach)):
        if box.top >= start:
            edge = min(edge, box.top)
        elif box.bottom <= room.top + 0.3 * size:
            ceiling = max(ceiling, box.bottom)
    padding = max(0.2 * size, min(0.4 * (edge - room.bottom), 0.8 * size))
    bottom = min(edge - padding, max(floor, room.bottom))
    if below is not None and rooms[below].top >= edge:
        below = None
    if below is not None:
        block.below = blocks[below]
        gap = rooms[below].top - room.bottom
        bottom = min(bottom, rooms[below].top - max(0.25 * size, min(0.6 * gap, size)))
    above, under = room.top - ceiling, edge - room.bottom
    space = strip._replace(top=ceiling, bottom=room.top - 0.01)
    alone = below is None and under < 3 * size and above < 3 * size and not rooms.overlapping(space)
    block.centred_vertically = alone and abs(above - under) < 0.5 * size
    top = room.top
    if alone:  # A cell's text may fill it.
        top, bottom = ceiling + 0.15 * size, max(bottom, min(edge - 0.2 * size, floor))
    return union([room, room._replace(top=top, bottom=bottom)])
