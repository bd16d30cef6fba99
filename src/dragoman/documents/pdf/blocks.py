"""Groups lines into blocks. A block is a paragraph, or the part of one that is in one column."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import Literal

from dragoman.documents.pdf.frame import PADDING, Frame
from dragoman.documents.pdf.geometry import Box, Boxes, union
from dragoman.documents.pdf.lines import Line
from dragoman.documents.pdf.page import Glyph
from dragoman.text.languages import UNSPACED

Alignment = Literal["left", "right", "centre", "justified"]
Kind = Literal["prose", "code", "formula", "unmapped"]

_SENTENCE_END = re.compile(r"[.!?:。！？؟।][\"'”’)\]»\d*†‡]{0,3}$")
_MAX_PITCH = 2.5  # Ems from one baseline to the next. Double spacing is a little less.
_NEIGHBOURS = 16
_WORD = re.compile(r"[^\W\d_]{4}")
_OPERATOR_NAMES = re.compile(r"\b(?:softmax|arg ?m(?:ax|in)|(?:sin|cos|tan)h|arc(?:sin|cos|tan))")


class Block:
    def __init__(self, lines: list[Line], kind: Kind, frame: Frame) -> None:
        self.lines, self.kind, self.frame = lines, kind, frame
        self.size = median(line.size for line in lines)
        self.box = union(line.box for line in lines)
        pitches = [b.y - a.y for a, b in pairwise(lines)]
        self.leading = median(pitches) if pitches else 1.17 * self.size
        self.bold = all(_bold(line) > 0.9 for line in lines)
        self.walls = frame.walls(self.box, self.size, lines[0].glyphs[0].pen.clip)
        self.in_row = False
        """Whether it has to stay level with what is beside it, as a table's cell does."""
        self.running = False
        """Whether it is a page's header, footer or number."""
        self.alignment: Alignment = "left"
        self.room = self.box
        """Where its translation may go. No other block's room overlaps it."""
        self.centred_vertically = False
        self.intrusions: list[Box] = []
        """The pictures and other blocks that its lines flow around."""
        self.below: Block | None = None

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    @property
    def glyphs(self) -> Iterator[Glyph]:
        return (glyph for line in self.lines for glyph in line.glyphs)


def is_code(glyph: Glyph) -> bool:
    return glyph.pen.font.generic == "mono" and glyph.text.isascii()


def find_blocks(lines: list[Line], frame: Frame, typewritten: bool) -> list[Block]:
    """`typewritten` says that the document's prose is in a font of fixed width."""
    kinds = {line: _kind(line, typewritten) for line in lines}
    boxes = Boxes(line.box for line in lines)
    blocks = []
    for chain in _chains(lines, boxes):
        for run in _runs(chain, kinds, frame):
            prose = any(kinds[line] == "prose" for line in run)
            for paragraph in _paragraphs(run, boxes, frame) if prose else [run]:
                own = [kinds[line] for line in paragraph]
                blocks.append(Block(paragraph, "prose" if "prose" in own else own[0], frame))
    blocks.sort(key=lambda block: block.lines[0].order)
    for one, other in pairwise(blocks):
        a, b = one.box, other.box
        level = min(abs(a.top - b.top), abs(a.middle - b.middle), abs(a.bottom - b.bottom))
        columns = (
            min(len(one.lines), len(other.lines)) > 5 and min(a.width, b.width) > 14 * one.size
        )
        if a.within(b).width < 0 and level < 0.6 * one.size and not columns:
            one.in_row = other.in_row = True
    return blocks


def _kind(line: Line, typewritten: bool) -> Kind:
    glyphs = line.glyphs
    if sum(glyph.unmapped for glyph in glyphs) > 0.3 * len(glyphs):
        return "unmapped"
    if not typewritten and all(is_code(g) or not g.text.isalpha() for g in glyphs):
        return "code" if any(map(is_code, glyphs)) else "prose"
    if sum(glyph.pen.font.math for glyph in glyphs) > 0.25 * len(glyphs):
        plain = "".join(" " if g.pen.font.math or line.raised(g) else g.spaced_text for g in glyphs)
        if not _WORD.search(_OPERATOR_NAMES.sub("", plain)):
            return "formula"
    return "prose"


def _bold(line: Line) -> float:
    letters = [glyph.pen.bold for glyph in line.glyphs if glyph.text.isalpha()]
    return sum(letters) / max(len(letters), 1)


def _chains(lines: list[Line], boxes: Boxes) -> Iterator[list[Line]]:
    """Groups lines into chains, in which each line is the only one right below the last."""
    claims: dict[Line, list[Line]] = defaultdict(list)
    for line in lines:
        size, left = line.size, line.box.left
        # The second search is for a short line below an indented one.
        for start in (left, left - 3 * size):
            area = Box(start, line.y + 0.3 * size, line.right, line.y + (_MAX_PITCH - 0.7) * size)
            found = [
                other
                for other in map(lines.__getitem__, boxes.nearest(area, line.box, _NEIGHBOURS))
                if other.y > line.y + 0.6 * size
                and (start == left or other.left > left - 4 * size)
                and (other.size > 0.8 * size or len(other.glyphs) > 3)
            ]
            if found:
                if nearest := _only_nearest(found, line):
                    claims[nearest].append(line)
                break
    below = {above: line for line in claims if (above := _only_nearest(claims[line], line))}
    later = set(below.values())
    for line in lines:
        if line not in later:
            chain = [line]
            while chain[-1] in below:
                chain.append(below[chain[-1]])
            yield chain


def _only_nearest(lines: list[Line], to: Line) -> Line | None:
    first, *rest = sorted(lines, key=lambda line: abs(line.y - to.y))
    return None if rest and abs(rest[0].y - first.y) < 0.3 * to.size else first


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-6:]))


def runs_on(before: str, after: str) -> bool:
    """Whether the words alone show that a sentence goes on in the next line."""
    first = after.lstrip("(\"“‘'[")[:1]
    if first.isalpha() and first.lower() == first.upper():  # The script has no capitals.
        return len(before) > 12 and not ends_sentence(before)
    if first.isdigit():
        return before.endswith((",", "(")) and before.count(" ") > 3
    return first.islower() and not before.endswith((".", "!", "?"))


def _runs(chain: list[Line], kinds: dict[Line, Kind], frame: Frame) -> Iterator[list[Line]]:
    """Cuts a chain where the size, the weight or the spacing changes, and at rules."""
    alike = [abs(a.size - b.size) < 0.06 * a.size for a, b in pairwise(chain)]
    pitches = [
        b.y - a.y if same else 1e9 for (a, b), same in zip(pairwise(chain), alike, strict=True)
    ]
    run = chain[:1]
    for index, (above, line) in enumerate(pairwise(chain)):
        goes_on, size = runs_on(above.text, line.text), line.size
        around = [*pitches[max(index - 1, 0) : index], *pitches[index + 1 : index + 2]]
        usual = min((p for p in around if p < 1e9), default=size * (2 if goes_on else 1.35))
        last, first = above.glyphs[-1].pen, line.glyphs[0].pen
        restyled = abs(_bold(above) - _bold(line)) > 0.6 and _bold(above) > 0.95 and not first.bold
        restyled |= _bold(line) > 0.95 and not last.bold
        paints = {glyph.pen.paint for glyph in above.glyphs}
        restyled |= (
            len(paints) == 1
            and all(g.pen.paint not in paints for g in line.glyphs[:3])
            and not (above.glyphs[-1].link or line.glyphs[0].link)
        )
        common = above.box.within(line.box)
        gap = Box(common.left, above.y, common.right, line.y - 0.6 * size)
        both = {kinds[above], kinds[line]}
        # A line of a paragraph may be all code or all formula, but one that is set off is not.
        displayed = len(both) > 1 and (
            "unmapped" in both
            or abs(above.left - line.left) > 1.3 * size
            or (kinds[line] != "prose" and ends_sentence(above.text))
            or (kinds[above] != "prose" and len(run) == 1)
        )
        if (
            pitches[index] > usual * (1.4 if goes_on else 1.13)
            or displayed
            or above.leader
            or (restyled and not goes_on)
            or frame.ruled(gap, vertical=False)
        ):
            yield run
            run = []
        run.append(line)
    yield run


def _paragraphs(run: list[Line], boxes: Boxes, frame: Frame) -> Iterator[list[Line]]:
    # Where sentences wrap, the lines show how wide the column is.
    wrapping = [
        a for a, b in pairwise(run) if " " in a.text and not b.label and runs_on(a.text, b.text)
    ]
    extent = union(line.box for line in run)
    flush = sum(extent.right - line.right < 0.5 and line.text.count(" ") > 3 for line in run)
    column = extent if wrapping or flush > 2 else None
    paragraph = run[:1]
    for index, line in enumerate(run[1:], 1):
        following = run[index + 1] if index + 1 < len(run) else None
        free = _free_width(paragraph[-1], boxes, frame)
        if _continues(paragraph, line, following, free.within(column or free)):
            line.drop_label()
            paragraph.append(line)
        else:
            yield paragraph
            paragraph = [line]
    yield paragraph


def _free_width(line: Line, boxes: Boxes, frame: Frame) -> Box:
    box, size = line.box, line.size
    walls = frame.walls(box, size, line.glyphs[0].pen.clip).grown(-2 * PADDING * size, 0)
    left, _, right, _ = walls.within(frame.margins)
    band = Box(left, box.top - size, right, box.bottom + size)
    for other in (boxes[index] for index in boxes.nearest(band, box, _NEIGHBOURS)):
        if other.left >= box.right and other.left > box.left + 4 * size:
            right = min(right, other.left - 2 * size)
        elif other.right <= box.left:
            left = max(left, other.right + size)
    return union([box, box._replace(left=left, right=right)])


def _continues(paragraph: list[Line], line: Line, following: Line | None, column: Box) -> bool:
    above, size = paragraph[-1], line.size
    text = above.text
    ended, goes_on = ends_sentence(text), runs_on(text, line.text)
    if line.label:
        sibling = paragraph[0].label and abs(paragraph[0].box.left - line.box.left) < size
        if line.label_is_certain or ended or sibling or (following and following.label):
            return False
    in_row = above.in_row and line.in_row
    if in_row and (text.count(" ") < 4 or not (goes_on or column.width > 14 * size)):
        return False
    set_apart = len(paragraph) == 1 and line.y - above.y > 1.45 * size
    if set_apart and ended and ends_sentence(line.text):
        return False
    indent = line.box.left - above.left
    if line.rtl:
        indent = above.right - line.right
    centred = abs(above.box.centre - line.box.centre) < 0.3 * size < abs(indent)
    flush_right = abs(above.right - line.right) < 0.1 * size and abs(indent) > 3.5 * size
    word = line.label or line.first_word()
    if re.match(f"[{UNSPACED}]", word[0].text):
        word = word[:2]
    spare = column.right - above.right
    if centred or flush_right or line.rtl:
        spare = column.width - above.box.width
    full = spare < sum(glyph.width for glyph in word) + (0.3 if ended else 1.2) * size
    if goes_on and not line.label:
        return full or (" " in text and above.box.width > 0.55 * column.width)
    if not full or centred or flush_right or abs(indent) < 0.5 * size:
        return full
    if len(paragraph) > 1:
        return not ended and indent < 0 and abs(indent) > 3.5 * size  # Below a picture.
    # The first line is indented, or it hangs.
    hangs = following is not None and abs(following.left - line.left) < 0.3 * size
    return indent < 0 or not ended or hangs
