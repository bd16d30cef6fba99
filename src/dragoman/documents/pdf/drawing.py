"""The instructions that draw fitted translations on a page."""

from collections import defaultdict
from dataclasses import replace
from itertools import groupby

from dragoman.documents.pdf import bidi
from dragoman.documents.pdf.embedding import Embedded
from dragoman.documents.pdf.file import Object
from dragoman.documents.pdf.fitting import SetLine, Text
from dragoman.documents.pdf.geometry import Box, Matrix, shift
from dragoman.documents.pdf.page import ASCENT, DESCENT, Glyph, Link, Paint, Resources
from dragoman.documents.pdf.paragraphs import Kept
from dragoman.documents.pdf.system_fonts import Face
from dragoman.documents.pdf.words import Piece, kept_piece

_WIDEST_SPACE = 1.4  # Ems that justifying may add to a space. A looser line is left ragged.
_SLANT = 0.2


def _numbers(*values: float) -> str:
    return " ".join(f"{value:.4f}".rstrip("0").rstrip(".") for value in values)


class Canvas:
    """Collects the instructions for one page. `fonts` is shared by all pages."""

    def __init__(self, pdf: Object, resources: Resources, fonts: dict[Face, Embedded]) -> None:
        self._pdf, self._resources, self._fonts = pdf, resources, fonts
        self._names: dict[object, str] = {}
        self.instructions: list[str] = []
        self.links: dict[Link, list[Box]] = defaultdict(list)
        """Where each link's words are now."""
        self.covered: list[Glyph] = []
        """The dots of leaders that must be erased, since a translation takes their room."""
        self._frame = Matrix()

    def draw(self, text: Text) -> None:
        block, first = text.block, text.block.lines[0]
        self._frame = block.frame.matrix
        # A paragraph that changes its direction begins at the other side of its room.
        mirrored = text.rtl != first.rtl and not block.lines[-1].leader
        mirrored &= not block.intrusions

        def placed(left: float, width: float) -> float:
            return block.room.left + block.room.right - left - width if mirrored else left

        if first.label:
            label = kept_piece(Kept(first.label, first), text.paragraph.style)
            y = text.top + (text.lines[0].depth if text.lines else ASCENT * block.size)
            width = label.width * text.stretch
            self._line([label], placed(first.label[0].x, width), y, 0, text)
        end = block.box.left
        for line in text.lines:
            pieces = [piece for word in line.words for piece in (*word.pieces, *word.space)]
            pieces = pieces[: len(pieces) - len(line.words[-1].space)]
            left, width, extra = _aligned(text, line, pieces)
            pieces = bidi.reordered(pieces, lambda piece: piece.rtl, text.rtl)
            self._line(pieces, placed(left, width), text.top + line.depth, extra, text)
            end = left + width
        if block.lines[-1].leader:
            self._lead(end + 0.2 * block.size, text)

    def _lead(self, start: float, text: Text) -> None:
        """Makes the dots to a page number begin where the translation ends."""
        line = text.block.lines[-1]
        self.covered += [dot for dot in line.leader if dot.x < start]
        dot, pitch = line.leader[1], max(line.leader[2].x - line.leader[1].x, 0.2 * line.size)
        for count in range(1, int((line.leader[0].x - start) / pitch) + 1):
            x = line.leader[0].x - count * pitch
            self._redraw(Kept([dot], line), x, line.y, replace(text, scale=1))

    def _line(self, pieces: list[Piece], x: float, y: float, extra: float, text: Text) -> None:
        runs = []
        for (style, face, _), group in groupby(pieces, lambda p: (p.style, p.face, p.kept)):
            run = list(group)
            width = sum(p.width * text.stretch + (extra if p.text == " " else 0) for p in run)
            size = style.size * text.scale
            box = Box(x, y - ASCENT * size, x + width, y + DESCENT * size)
            if style.highlight:
                self._fill(box.grown(0, 0.08 * size), style.highlight)
            runs.append((run, style, face, size, box))
            x += width
        for run, style, face, size, box in runs:
            paint = style.paint
            if face:
                self._show(run, face, box.left, y - style.rise * text.scale, extra, text)
            elif kept := run[0].kept:
                self._redraw(kept, box.left, y, text)
                paint = kept.glyphs[0].pen.paint
            for drawn, depth in ((style.underline, 0.1), (style.strike, -0.3)):
                if drawn:
                    top = y + depth * size
                    self._fill(box._replace(top=top, bottom=top + 0.055 * size), paint)
        for link, linked in groupby(runs, lambda run: run[1].link):
            if link:
                boxes = [box for *_, box in linked]
                self.links[link].append(self._frame.box(boxes[0]._replace(right=boxes[-1].right)))

    def _paint(self, paint: Paint) -> str:
        if paint.alpha == 1:
            return paint.operators
        if paint.alpha not in self._names:
            state = self._pdf.make_indirect({"/ca": paint.alpha, "/CA": paint.alpha})
            self._names[paint.alpha] = self._resources.name("/ExtGState", state)
        return f"{paint.operators} {self._names[paint.alpha]} gs"

    def _fill(self, box: Box, paint: Paint) -> None:
        rectangle = _numbers(box.left, box.top, box.width, box.height)
        self.instructions.append(
            f"q {self._paint(paint)} {_numbers(*self._frame)} cm {rectangle} re f Q"
        )

    def _show(
        self, run: list[Piece], face: Face, x: float, y: float, extra: float, text: Text
    ) -> None:
        if face not in self._fonts:
            self._fonts[face] = Embedded(face, self._pdf)
        font, style = self._fonts[face], run[0].style
        size, squeeze = style.size * text.scale, text.stretch / text.scale
        slant = _SLANT if style.italic and not face.italic else 0
        matrix = Matrix(squeeze, 0, slant, -1, x, y).then(self._frame)
        name = self._resources.name("/Font", font.object)
        out = [f"q {self._paint(style.paint)}"]
        if style.bold and not face.bold:
            stroke = " ".join(
                w if w[0] == "/" else w.upper() for w in style.paint.operators.split()
            )
            out.append(f"{stroke} {_numbers(0.03 * size)} w 2 Tr")
        out.append(f"BT {name} {_numbers(size)} Tf {_numbers(*matrix)} Tm")
        shown: list[str] = []

        def flush(*then: str) -> None:
            out.extend([f"[{''.join(shown).replace('><', '')}] TJ"] if shown else [])
            out.extend(then)
            shown.clear()

        for piece in run:
            in_order = piece.rtl or "".join(g.text for g in piece.glyphs) == piece.text
            if spelt := not (font.use(list(piece.glyphs)) and in_order):
                flush(f"/Span <</ActualText <FEFF{piece.text.encode('utf-16-be').hex()}>>> BDC")
            for glyph in piece.glyphs:
                if glyph.y:
                    flush(f"{_numbers(glyph.y * size)} Ts")
                after = face.width(glyph.glyph) + glyph.x - glyph.advance
                after -= extra / (size * squeeze) if piece.text == " " else 0
                shown.append(f" {_numbers(-1000 * glyph.x)} " if glyph.x else "")
                shown.append(f"<{glyph.glyph:04X}>")
                shown.append(f"{1000 * after:.1f}" if abs(after) > 1e-4 else "")
                if glyph.y:
                    flush("0 Ts")
            if spelt:
                flush("EMC")
        flush("ET Q")
        self.instructions.append(" ".join(out))

    def _redraw(self, kept: Kept, x: float, y: float, text: Text) -> None:
        origin = shift(-min(glyph.x for glyph in kept.glyphs), -kept.line.y)
        move = origin.then(Matrix(text.stretch, 0, 0, text.scale, x, y))
        source = text.paragraph.blocks[0].frame.matrix
        accents = [a for glyph in kept.glyphs for a in glyph.companions if a.text != " "]
        for glyph in sorted([*kept.glyphs, *accents], key=lambda glyph: glyph.order):
            pen = glyph.pen
            size = glyph.size / pen.font.em
            shape = Matrix(*(value / size for value in pen.matrix[:4])).then(source)
            matrix = shape._replace(e=glyph.x, f=glyph.y).then(move).then(self._frame)
            if pen.font not in self._names:
                self._names[pen.font] = self._resources.name("/Font", pen.font.object)
            self.instructions.append(
                f"q {self._paint(pen.paint)} BT {self._names[pen.font]} {_numbers(size)} Tf "
                f"{_numbers(*matrix)} Tm <{glyph.code.raw.hex()}> Tj ET Q"
            )
        for bar, box in kept.bars:
            self._fill(move.box(box), bar.paint or Paint())


def _aligned(text: Text, line: SetLine, pieces: list[Piece]) -> tuple[float, float, float]:
    """A line's left end, its width, and what each of its spaces gains."""
    block = text.block
    width = sum(piece.width for piece in pieces) * text.stretch
    spare = line.right - line.left - width
    spaces = sum(piece.text == " " for piece in pieces)
    last = line is text.lines[-1] and not (text.rest and text.rest.words)
    if (
        block.alignment == "justified"
        and not last
        and 0 < spare <= _WIDEST_SPACE * block.size * spaces
    ):
        return line.left, width + spare, spare / spaces
    share = {"centre": 0.5, "right": 1.0}.get(block.alignment, 0)
    if block.alignment == "justified" and block.lines[0].rtl:
        share = 1
    return line.left + share * spare, width, 0
