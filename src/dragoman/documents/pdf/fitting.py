"""Fits translations into their blocks' rooms: the lines, their places and the size of the type.

Paragraphs that follow each other in a column form a stack. They get the same scale, and may push
each other by a few lines, so that a long one uses what a short one leaves.
"""

import bisect
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from dragoman.documents.pdf.blocks import Block
from dragoman.documents.pdf.geometry import Box, Boxes, union
from dragoman.documents.pdf.page import ASCENT, DESCENT
from dragoman.documents.pdf.paragraphs import Paragraph
from dragoman.documents.pdf.words import Typesetter, Word

_SCALES = [step / 100 for step in (*range(100, 60, -2), *range(60, 19, -4))]
_NARROWEST = 0.94  # Letters are condensed this far along with their size.
_TIGHTEST = 1.12  # Ems from one baseline to the next.
_TALL_SCRIPT = re.compile("[\u0600-\u109f\u1780-\u17ff]")  # Marks stack above and below letters.
_TALL_LEADING = 1.35
_DRIFT = 3.0  # Ems that a paragraph may move up or down.


def readable_size(size: float) -> float:
    return min(max(6.0, 0.6 * size), 0.8 * size)


class SetLine(NamedTuple):
    words: list[Word]
    left: float
    right: float
    depth: float
    """How far its baseline is below the top of the text."""


@dataclass(eq=False)
class Text:
    """A block's share of its paragraph's translation."""

    block: Block
    paragraph: Paragraph
    words: list[Word]
    rtl: bool
    rest: "Text | None" = None
    lines: list[SetLine] = field(default_factory=list)
    top: float = 0
    scale: float = 1

    @property
    def stretch(self) -> float:
        """The horizontal scale. Shrunk letters are also condensed a little."""
        return self.scale * max(self.scale, _NARROWEST)

    @property
    def height(self) -> float:
        return self.lines[-1].depth + DESCENT * self.block.size * self.scale if self.lines else 0


def spread(paragraph: Paragraph, words: list[Word], rtl: bool) -> list[Text]:
    """Gives each block the same share of the translation as it had of the source."""
    shares = [sum(line.right - line.left for line in b.lines) + 0.01 for b in paragraph.blocks]
    unit = sum(word.step for word in words) / sum(shares)
    texts, at, owed = [], 0, 0.0
    for block, share in zip(paragraph.blocks, shares, strict=True):
        start, owed = at, owed + share * unit
        while at < len(words) and (owed > words[at].step / 2 or at == 0):
            owed -= words[at].step
            at += 1
        texts.append(Text(block, paragraph, words[start:at], rtl))
    texts[-1].words += words[at:]
    for text, rest in pairwise(texts):
        text.rest = rest
    return texts


def fit(texts: list[Text], blocks: list[Block], typesetter: Typesetter) -> None:
    """`blocks` are all those of a frame, and `texts` the translated ones, in reading order."""
    for stack in _stacks(texts, blocks):
        fitted = _shrink(stack, typesetter)
        if len(stack) > 1 and not (fitted and all(map(_is_readable, stack))):
            # One paragraph that is far too long must not make the others unreadable.
            parts: list[list[Text]] = [[]]
            for text in stack:
                if _shrink([text], typesetter) and _is_readable(text):
                    parts[-1].append(text)
                else:
                    parts += [[text], []]
            for part in filter(None, parts):
                if not _shrink(part, typesetter) or not all(map(_is_readable, part)):
                    for text in part:
                        _report(text, _shrink([text], typesetter))
        else:
            _report(stack[0], fitted)
        _fill_last_line(stack[-1])


def _is_readable(text: Text) -> bool:
    return text.scale * text.block.size >= readable_size(text.block.size) - 0.01


def _report(text: Text, fitted: bool) -> None:
    size, page = text.block.size, text.block.frame.page.number
    where = "" if text.block is text.paragraph.blocks[0] else f" on page {page}"
    if not fitted:
        text.paragraph.warn(
            f"the translation does not fit its place{where} even at {text.scale * size:.1f} pt, "
            "and runs over it; shorten it"
        )
    elif not _is_readable(text):
        text.paragraph.warn(
            f"the translation does not fit its place{where} at a readable size, and is set at "
            f"{text.scale * size:.1f} pt instead of {size:.1f}; shorten it"
        )


def _stacks(texts: list[Text], blocks: list[Block]) -> Iterator[list[Text]]:
    rooms = Boxes(block.room for block in blocks)
    stack: list[Text] = []
    members: set[Block] = set()
    area = Box(0, 0, 0, 0)
    for text in texts:
        block = text.block
        joined = union([area, block.room])
        if stack and _may_push(stack[-1].block, block):
            # Each may move into the others' rooms, so all of their joint width has to be free.
            top = joined.top if joined.width > area.width else stack[-1].block.box.top
            new = joined._replace(top=top).grown(-0.5, -0.3 * block.size)
            members.add(block)
            free = all(blocks[index] in members for index in rooms.overlapping(new))
            if free and all(box.contains(new) for box in block.frame.obstacles(new)):
                stack.append(text)
                area = joined
                continue
        if stack:
            yield stack
        stack, members, area = [text], {block}, block.room
    if stack:
        yield stack


def _may_push(above: Block, block: Block) -> bool:
    pinned = any(
        b.in_row or b.running or b.intrusions or b.lines[-1].leader for b in (above, block)
    )
    near = block.box.top - above.box.bottom < 2.5 * max(above.size, block.size)
    return above.below is block and near and not pinned


def _shrink(stack: list[Text], typesetter: Typesetter) -> bool:
    """Sets the stack at the largest scale that fits, or else at the smallest."""
    if _set(stack, 1, typesetter):
        return True
    index = bisect.bisect_left(_SCALES, True, 1, key=lambda s: _set(stack, s, typesetter))
    return _set(stack, _SCALES[min(index, len(_SCALES) - 1)], typesetter)


def _set(stack: list[Text], scale: float, typesetter: Typesetter) -> bool:
    fits = True
    for text in stack:
        block = text.block
        text.scale = scale
        text.top = block.lines[0].y - ASCENT * block.size * scale
        fits &= _break_lines(text, typesetter)
        if block.centred_vertically and len(text.lines) != len(block.lines):
            text.top = max(block.box.middle - text.height / 2, block.room.top)
    gaps = [scale * _least_gap(a.block, b.block) for a, b in pairwise(stack)]
    for (above, text), gap in zip(pairwise(stack), gaps, strict=True):
        text.top = max(text.top, above.top + above.height + gap)
    floor = stack[-1].block.room.bottom
    for text, gap in zip(reversed(stack), reversed([0, *gaps]), strict=True):
        if text.block.intrusions:  # Its lines were measured for this very place.
            fits &= text.top + text.height <= floor + 0.05
        else:
            text.top = min(text.top, floor - text.height)
        floor = text.top - gap
    if stack[0].top < stack[0].block.room.top - 0.05:
        stack[0].top, fits = stack[0].block.room.top, False
    drift = max(abs(text.top - text.block.box.top) / text.block.size for text in stack)
    return fits and (len(stack) == 1 or drift <= _DRIFT)


def _least_gap(above: Block, block: Block) -> float:
    gap = block.box.top - above.box.bottom
    between_lines = min(gap, (_TIGHTEST + 0.05 - ASCENT - DESCENT) * block.size)
    return between_lines + 0.65 * (gap - between_lines)


def _break_lines(text: Text, typesetter: Typesetter) -> bool:
    """Breaks the text into lines. The result is False if a word is wider than its line."""
    block, scale, stretch = text.block, text.scale, text.stretch
    leading = block.leading / block.size
    if not any(piece.kept for word in text.words for piece in word.pieces):
        leading = max(min(leading, _TIGHTEST), leading * scale**0.5)
    if any(_TALL_SCRIPT.search(piece.text) for word in text.words for piece in word.pieces):
        leading = max(leading, _TALL_LEADING)
    size = block.size * scale
    # In a narrow cell, smaller type looks better than a broken word.
    may_break = block.room.width > 14 * block.size or size * 0.96 < readable_size(block.size)
    waiting, text.lines, fits = text.words[::-1], [], True
    depth, bottom = ASCENT * size, 0.0
    while waiting:
        left, right = _measure(text, text.top + depth)
        width = (right - left) / stretch + 0.01
        if waiting[-1].width > width and block.intrusions and text.top + depth < block.room.bottom:
            depth += leading * size
            continue
        if waiting[-1].width > width and may_break:
            waiting += typesetter.broken(waiting.pop(), max(width, 3 * block.size))[::-1]
        words = [waiting.pop()]
        fits &= words[0].width <= width
        used = words[0].step
        while waiting and used + waiting[-1].width <= width:
            words.append(waiting.pop())
            used += words[-1].step
        above, below = (scale * reach for reach in _reach(words, block.size))
        if text.lines:
            depth = max(depth, bottom + above)
        else:
            depth += max(above - ASCENT * size - 0.2 * size, 0)
        bottom = depth + below
        text.lines.append(SetLine(words, left, right, depth))
        depth += leading * size
    return fits


def _reach(words: list[Word], size: float) -> tuple[float, float]:
    """How far the words reach above and below the baseline, with large type and formulas."""
    above, below = 0.7 * size, 0.15 * size
    for piece in (piece for word in words for piece in word.pieces):
        if piece.kept:
            raised = [(piece.kept.line.y - g.y, g.size) for g in piece.kept.glyphs]
        else:
            raised = [(piece.style.rise, piece.style.size)]
        for rise, own in raised:
            above, below = max(above, rise + 0.7 * own), max(below, 0.2 * own - rise)
    return above, below


def _measure(text: Text, baseline: float) -> tuple[float, float]:
    """Where the next line may begin and end."""
    block, first = text.block, text.block.lines[0]
    left, right = block.room.left, block.room.right
    if block.alignment in ("left", "justified") and not first.rtl:
        later = median_low(line.left for line in block.lines[1:] or block.lines)
        if len(block.lines) == 1 and first.has_raised_label:
            later = left
        left = later if text.lines else first.left
        if block.intrusions and left > block.room.left + 4 * block.size:
            left = block.room.left
    size = block.size * text.scale
    for box in block.intrusions:
        if box.top < baseline + DESCENT * size and box.bottom > baseline - ASCENT * size:
            if box.left - left > right - box.right:
                right = min(right, box.left - block.size / 2)
            else:
                left = max(left, box.right + block.size / 2)
    return left, right


def _fill_last_line(text: Text) -> None:
    """A paragraph that goes on in the next column has no short line at the end of this one."""
    if text.rest and text.lines:
        line, rest = text.lines[-1], text.rest.words
        spare = (line.right - line.left) / text.stretch - sum(word.step for word in line.words)
        while rest and rest[0].width <= spare:
            spare -= rest[0].step
            line.words.append(rest.pop(0))
