"""Groups glyphs into lines of text. A line ends where a column or a table's cell does."""

import bisect
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from dragoman.documents.core.document import Malformed
from dragoman.documents.pdf import bidi
from dragoman.documents.pdf.frame import Frame
from dragoman.documents.pdf.geometry import Box
from dragoman.documents.pdf.page import ASCENT, DESCENT, Glyph, Graphic
from dragoman.documents.pdf.source_fonts import UNKNOWN

MAX_LINES = 10_000
"""The most lines on one page. A table's cell counts as a line."""
_SPACE, _WIDE = 0.13, 0.8  # Ems: the least gap between words, and the least between columns.

BULLET = re.compile(f"[•◦▪▫■□●○‣⁃∙·➢➤►▶▸✓✔❖◆◇★☐☑☒→§{UNKNOWN}]")
_MARKER = re.compile(r"[-–—*]|\(?(?:\d{1,2}|[a-zA-Z]|[ivx]{2,4}|[IVX]{2,4})[.)]|\[\d{1,3}\]")
_SET_OFF_MARKER = re.compile(r"o|(?:\d{1,3}|[A-Z](?=\.))(?:\.\d{1,2}){0,4}\.?")
_COMBINING = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328"
_ACCENTS = dict(zip("`´ˆ˜¯˘˙¨˚˝ˇ¸˛", _COMBINING, strict=True))


class Line:
    def __init__(self, glyphs: list[Glyph]) -> None:
        self.glyphs = glyphs
        """The glyphs are in reading order, and include no spaces."""
        self.label: list[Glyph] = []
        """Its bullet, its number, or a footnote's mark."""
        self.label_is_certain = False
        """If False, the label may be a sentence's dash or number that happens to begin a line."""
        self.leader: list[Glyph] = []
        """The dots that lead to a page number."""
        self.decorations: list[Graphic] = []
        self.bars: list[tuple[Graphic, Box]] = []
        """The rules of its fractions and roots."""
        self.in_row = False
        """Whether the file draws it in one go with other text beside it, as in a table."""
        self.rtl = False
        plain = [glyph for glyph in glyphs if not glyph.pen.font.math] or glyphs
        sizes = Counter(round(glyph.size, 1) for glyph in plain)
        self.size = max(size for size, count in sizes.items() if 4 * count >= max(sizes.values()))
        self.y = median(glyph.y for glyph in plain if round(glyph.size, 1) == self.size)
        self.left = min(glyph.x for glyph in glyphs)
        """The left edge of the text, which comes after the label."""
        self.right = max(glyph.right for glyph in glyphs)
        self.order = min(glyph.order for glyph in glyphs)

    @property
    def box(self) -> Box:
        left = self.label[0].x if self.label else self.left
        return Box(left, self.y - ASCENT * self.size, self.right, self.y + DESCENT * self.size)

    @property
    def text(self) -> str:
        return text_of(self.glyphs)

    @property
    def has_raised_label(self) -> bool:
        return bool(self.label and self.raised(self.label[0]))

    def first_word(self) -> list[Glyph]:
        end = next((i for i, glyph in enumerate(self.glyphs) if i and glyph.spaced), None)
        return self.glyphs[:end]

    def drop_label(self) -> None:
        self.left, self.glyphs, self.label = self.box.left, [*self.label, *self.glyphs], []

    def raised(self, glyph: Glyph) -> float:
        """How far a superscript is above the baseline. A subscript's is negative, and others' 0."""
        rise = self.y - glyph.y
        return rise if abs(rise) > 0.08 * self.size and glyph.size < 0.9 * self.size else 0


def text_of(glyphs: list[Glyph]) -> str:
    return "".join(" " + glyph.text if glyph.spaced else glyph.text for glyph in glyphs).strip()


def find_lines(frame: Frame, hidden_too: bool) -> list[Line]:
    rows = list(_rows(frame.glyphs))
    _check_count(frame, len(rows))
    if not hidden_too:
        rows = [seen for row in rows if (seen := _uncovered(row, frame))]
    whole = [Line(row) for row in rows]
    pieces: list[Line] = []
    for index, row in enumerate(whole):
        parts = _cut(row, whole[max(index - 2, 0) : index + 3], frame)
        _check_count(frame, len(pieces) + len(parts))
        pieces += [row] if len(parts) == 1 else map(Line, parts)
    lines = [line for level in _levels(pieces) for line in _level_lines(level, frame)]
    lines.sort(key=lambda line: line.order)
    lines = list(_with_drop_caps(lines))
    for one, other in pairwise(lines):
        if abs(one.y - other.y) < 0.3 * one.size:
            one.in_row = other.in_row = True
    return lines


def _check_count(frame: Frame, count: int) -> None:
    if count > MAX_LINES:
        raise Malformed(
            None, f"page {frame.page.number} has over {MAX_LINES:,} lines and cells; split it"
        )


def _rows(glyphs: list[Glyph]) -> Iterator[list[Glyph]]:
    """Glyphs that the file draws one after another along a baseline."""
    row: list[Glyph] = []
    for glyph in glyphs:
        if not row:
            if glyph.text != " ":
                row, base = [glyph], glyph
            continue
        last = row[-1]
        if glyph.text == " ":
            if len(last.companions) < 4:
                last.companions += (glyph,)
        elif _same_place(glyph, last):
            glyph.companions += (last, *last.companions[:8])
            row[-1] = glyph
        elif accented := _accented(last, glyph) or _accented(glyph, last):
            row[-1] = accented
        elif _follows(glyph, last, base):
            row.append(glyph)
            if not glyph.pen.font.math and (glyph.size > 1.1 * base.size or base.pen.font.math):
                base = glyph
        else:
            yield row
            row, base = [glyph], glyph
    if row:
        yield row


def _same_place(one: Glyph, other: Glyph) -> bool:
    """A glyph is drawn twice for a shadow, or to look bold."""
    near = min(0.1 * one.size, one.width / 2)
    return one.text == other.text and abs(one.x - other.x) < near > abs(one.y - other.y) / 1.5


def _accented(accent: Glyph, letter: Glyph) -> Glyph | None:
    """TeX draws an accent as a glyph of its own."""
    if accent.text not in _ACCENTS or not letter.text.isalpha() or letter.pen.font.math:
        return None
    if not letter.box.grown(0, letter.size / 4).holds(accent.box.centre, accent.y):
        return None
    letter.text = unicodedata.normalize(
        "NFC", letter.text.replace("ı", "i") + _ACCENTS[accent.text]
    )
    letter.companions += (accent, *accent.companions)
    return letter


def _follows(glyph: Glyph, last: Glyph, base: Glyph) -> bool:
    size, small = max(glyph.size, base.size), min(glyph.size, base.size)
    formula = glyph.pen.font.math or last.pen.font.math
    if size > 2.1 * small and not formula:
        return False
    # Scripts and the parts of a fraction stand above each other.
    stacked = formula or min(glyph.size, last.size) < 0.9 * size
    overlap = 0 if glyph.width else last.width
    if glyph.x < (last.x - 2.5 * size if stacked else last.x - 0.3 * size - overlap):
        return False
    return abs(glyph.y - base.y) < size * (0.9 if formula else 0.55 if stacked else 0.3)


def _uncovered(row: list[Glyph], frame: Frame) -> list[Glyph]:
    """A translation is drawn last, and must not bring to light what a box or a picture hides."""
    first, last = row[0], row[-1]
    band = Box(first.x, first.y - first.size / 2, last.right, first.y)
    covers = [(g.order, at) for g, at in frame.near(band) if g.opaque and g.order > first.order]
    covers = [(order, at) for order, at in covers if at.height > first.size / 2][-50:]

    def covered(glyph: Glyph) -> bool:
        x, top = glyph.x + glyph.width / 2, glyph.y - glyph.size / 2
        core = Box(x - glyph.width / 4, top, x + glyph.width / 4, glyph.y)
        return any(order > glyph.order and at.contains(core) for order, at in covers)

    seen = [glyph for glyph in row if not covered(glyph)] if covers else row
    if len(seen) < len(row):
        frame.page.warn("text that lies hidden under a shape or a picture is not translated")
    return seen


def _gaps(glyphs: list[Glyph]) -> list[float]:
    """The gap before each glyph but the first."""
    gaps, right = [], glyphs[0].right
    for glyph in glyphs[1:]:
        gaps.append(glyph.x - right)
        right = max(right, glyph.right)
    return gaps


def _cut(row: Line, neighbours: list[Line], frame: Frame) -> list[list[Glyph]]:
    gaps, size = _gaps(row.glyphs), row.size
    widest = 4 * size if max(gaps, default=0) > _WIDE * size and _justified(row, neighbours) else 0
    band = Box(row.left, row.y - size / 2, row.right, row.y)
    rules = sorted(b.centre for b in frame.obstacles(band) if b.width < 3 and b.height > 0.8 * size)
    parts = [row.glyphs[:1]]
    for (last, glyph), gap in zip(pairwise(row.glyphs), gaps, strict=True):
        spaces = [space.width for space in last.companions if space.text == " "]
        typed = len(spaces) <= 2 and gap < sum(spaces) + 0.1 * size
        ruled = bisect.bisect(rules, glyph.x - gap) < bisect.bisect(rules, glyph.x)
        if (gap > max(_WIDE * size, widest) and not typed) or (ruled and gap > _SPACE * size):
            parts.append([])
        parts[-1].append(glyph)
    return parts


def _justified(row: Line, neighbours: list[Line]) -> bool:
    """Whether its wide gaps are spaces, stretched so that it ends where the lines around it do."""
    size = row.size
    spaces = [gap for gap in _gaps(row.glyphs) if gap > _SPACE * size]
    usual = median(spaces)
    if usual < 0.35 * size or max(spaces) > 3.5 * usual:
        return False
    if sum(abs(gap - usual) < 0.08 * usual for gap in spaces) < 0.6 * len(spaces):
        return False
    return any(
        0 < abs(other.y - row.y) < 4 * size
        and abs(other.left - row.left) < 3 * size
        and (abs(other.right - row.right) < 0.3 * size or (other.y > row.y and len(spaces) > 3))
        and max(_gaps(other.glyphs), default=0) < _WIDE * size
        for other in neighbours
    )


def _levels(pieces: list[Line]) -> Iterator[list[Line]]:
    """The pieces on each baseline, from left to right."""
    level: list[Line] = []
    for piece in sorted(pieces, key=lambda piece: piece.y):
        if level and piece.y - level[0].y > 0.2 * min(piece.size, level[0].size):
            yield sorted(level, key=lambda piece: piece.left)
            level = []
        level.append(piece)
    if level:
        yield sorted(level, key=lambda piece: piece.left)


def _level_lines(level: list[Line], frame: Frame) -> list[Line]:
    """Joins the pieces that touch, which a file may draw in any order."""
    groups, right = [level[:1]], level[0].right
    for last, piece in pairwise(level):
        size = min(piece.size, last.size)
        alike = max(piece.size, last.size) < 1.5 * size
        if not alike or piece.left - right > 0.6 * size or _ruled(right, piece, frame):
            groups.append([])
        groups[-1].append(piece)
        right = max(right, piece.right) if len(groups[-1]) > 1 else piece.right
    lines: list[Line] = []
    for whole in (line for group in groups for line in _joined(group)):
        _find_spaces(whole)
        for line in _cut_at_leaders(whole):
            _decorate(line, frame)
            if lines and _is_label_of(lines[-1], line, frame):
                marker = lines.pop()
                line.label, line.label_is_certain = marker.glyphs, True
                line.order = min(line.order, marker.order)
            elif bidi.mostly_right_to_left(line.text):
                _read_right_to_left(line)
            else:
                _find_label(line)
            lines.append(line)
    return lines


def _ruled(left: float, line: Line, frame: Frame) -> bool:
    gap = Box(left, line.y - line.size / 2, line.left, line.y)
    return gap.width > 0 and frame.ruled(gap, vertical=True)


def _joined(group: list[Line]) -> list[Line]:
    if len(group) == 1:
        return group
    glyphs = [glyph for piece in group for glyph in piece.glyphs]
    if all(b.left > a.right - 0.3 * a.size for a, b in pairwise(group)):
        return [Line(glyphs)]
    merged: list[Glyph] = []
    doubles = []
    for glyph in sorted(glyphs, key=lambda glyph: glyph.x):
        if merged and _same_place(glyph, merged[-1]):
            under, merged[-1] = sorted([merged[-1], glyph], key=lambda glyph: glyph.order)
            doubles.append((merged[-1], under))
        else:
            merged.append(glyph)
    if sum(gap < -0.25 * group[0].size for gap in _gaps(merged)) > 0.2 * len(merged):
        return group  # Two texts on top of each other.
    for glyph, under in doubles:
        glyph.companions += (under, *under.companions[:8])
    return [Line(merged)]


def _find_spaces(line: Line) -> None:
    gaps, size = _gaps(line.glyphs), line.size
    least = _SPACE * size
    tracked = len(gaps) > 2 and sum(gap > 0.05 * size for gap in gaps) > 0.9 * len(gaps)
    if tracked and sum(g.text.isalpha() for g in line.glyphs) > 0.7 * len(gaps):
        least += median(gaps)  # The letters are spaced out.
    for (last, glyph), gap in zip(pairwise(line.glyphs), gaps, strict=True):
        typed = any(space.text == " " and space.x < glyph.x for space in last.companions)
        glyph.spaced = gap > least or (typed and gap > 0.03 * size)


def _cut_at_leaders(line: Line) -> list[Line]:
    lines: list[Line] = []
    glyphs: list[Glyph] = []
    for dots, group in groupby(line.glyphs, lambda glyph: glyph.text in (".", "·", "…", "_")):
        run = list(group)
        if dots and len(run) > 4 and glyphs:
            lines.append(Line(glyphs))
            lines[-1].leader, glyphs = run if run[-1].text != "_" else [], []
            lines += [Line(run)] if run[-1].text == "_" else []  # A blank to fill in stays whole.
        else:
            glyphs += run
    return [*lines, *([Line(glyphs)] if glyphs else [])] if lines else [line]


def _read_right_to_left(line: Line) -> None:
    """Right-to-left text is drawn as it is seen, so its order has to be worked out."""
    seen: list[Glyph | None] = []
    for glyph in sorted(line.glyphs, key=lambda glyph: glyph.x + glyph.width / 2):
        seen += [None, glyph] if glyph.spaced else [glyph]
    seen.reverse()
    text = "".join(" " if glyph is None else glyph.text[:1] or "\u0301" for glyph in seen)
    pairs = list(zip(seen, bidi.directions(text, True), strict=True))
    read = [glyph for glyph, _ in bidi.reordered(pairs, lambda pair: not pair[1], False)]
    for before, each in pairwise([read[0] or line.glyphs[0], *read]):
        if each:
            each.spaced = before is None
    line.glyphs, line.rtl = [glyph for glyph in read if glyph], True


def _is_label_of(marker: Line, line: Line, frame: Frame) -> bool:
    if marker.label or len(marker.glyphs) > 12 or line.left - marker.right > 3 * line.size:
        return False
    known = any(pattern.fullmatch(marker.text) for pattern in (BULLET, _MARKER, _SET_OFF_MARKER))
    known |= len(marker.glyphs) == 1 and marker.glyphs[0].pen.font.pictorial
    return known and any(map(str.isalpha, line.text)) and not _ruled(marker.right, line, frame)


def _find_label(line: Line) -> None:
    glyphs, word = line.glyphs, line.first_word()
    count = next((i for i, glyph in enumerate(word) if line.raised(glyph) <= 0), len(word))
    text, first = text_of(word), glyphs[0]
    set_off = len(word) < len(glyphs) and glyphs[len(word)].x - word[-1].right > 0.45 * line.size
    if first.text != UNKNOWN or len(word) == 1:
        bullet = BULLET.fullmatch(first.text) or first.pen.font.pictorial
        if bullet and (first.text != "§" or set_off):
            count, line.label_is_certain = 1, True
    if not count and (_MARKER.fullmatch(text) or (set_off and _SET_OFF_MARKER.fullmatch(text))):
        count = len(word)
    if 0 < count < len(glyphs):
        line.label, line.glyphs, line.left = glyphs[:count], glyphs[count:], glyphs[count].x


def _with_drop_caps(lines: list[Line]) -> Iterator[Line]:
    """A large initial becomes the first letter of its word, and its room goes to the lines."""
    for index, cap in enumerate(lines):
        beside = [
            line
            for line in (lines[index + 1 : index + 7] if len(cap.glyphs) == 1 else [])
            if cap.size > 2 * line.size
            and -0.2 * line.size < line.left - cap.right < line.size
            and cap.box.top < line.y < cap.y + line.size / 2
        ]
        if len(beside) < 2 or not cap.text.isupper():
            yield cap
            continue
        letter, first = cap.glyphs[0], beside[0]
        letter.size, letter.y, letter.pen = first.size, first.y, first.glyphs[0].pen
        first.glyphs = [letter, *first.label, *first.glyphs]
        first.label = []
        for line in beside:
            line.left = cap.left


def _decorate(line: Line, frame: Frame) -> None:
    """Finds the rules and shading that belong to the line's words, and have to move with them."""
    size, box = line.size, line.box
    found = [
        (graphic, at)
        for graphic, at in frame.near(box.grown(0, 0.15 * size))
        if graphic.paint and box.grown(0.6 * size, 0.5 * size).contains(at)
    ]
    glyphs = sorted(line.glyphs, key=lambda glyph: glyph.x + glyph.width / 2) if found else []
    centres = [glyph.x + glyph.width / 2 for glyph in glyphs]
    for graphic, at in found:
        start, end = bisect.bisect(centres, at.left), bisect.bisect(centres, at.right)
        if not (under := glyphs[start:end]):
            low = at.height < 0.15 * size and abs(at.middle - line.y) < 0.15 * size
            if low and 0 < start < len(glyphs) and at.width < 0.6 * size:
                # TeX draws an underscore as a rule.
                glyphs[start - 1].text += "_"
                glyphs[start].spaced = glyphs[start].x - at.right > 0.2 * size
                line.bars.append((graphic, at))
                line.decorations.append(graphic)
                frame.decorations.add(graphic)
            continue
        slack = max(abs(under[0].x - at.left), abs(under[-1].right - at.right))
        depth, thin = (at.middle - line.y) / size, at.height < 0.15 * size
        if thin and depth < 0 and any(g.pen.font.math or line.raised(g) for g in under):
            line.bars.append((graphic, at))
        elif thin and slack < 0.6 * size and -0.45 < depth < 0.3:
            for glyph in under:
                glyph.underline |= depth > -0.1
                glyph.strike |= depth <= -0.1
        elif graphic.filled and at.height > 0.8 * size and graphic.order <= under[0].order:
            if slack > (0.45 if len(under) < len(glyphs) else 0.1) * size:
                continue
            for glyph in under:
                glyph.highlight = None if graphic.paint and graphic.paint.white else graphic.paint
        else:
            continue
        line.decorations.append(graphic)
        frame.decorations.add(graphic)
