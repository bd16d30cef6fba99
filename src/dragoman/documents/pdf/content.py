"""Follows the content streams of a PDF's pages, to learn where each glyph and graphic lands."""

import copy
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

import pikepdf

from dragoman.documents.core.document import Malformed
from dragoman.documents.pdf.file import MISSHAPEN, Object, PdfFile, array, dictionary
from dragoman.documents.pdf.geometry import Box, Matrix, around, shift
from dragoman.documents.pdf.page import Glyph, Graphic, Link, Page, Paint, Pen, Resources, Stream
from dragoman.documents.pdf.source_fonts import SourceFont, readable

MAX_FORM_DEPTH = 32
MAX_INSTRUCTIONS = 10_000_000
MAX_GLYPHS = 3_000_000
_MAX_ACTUAL_TEXT = (
    120  # An /ActualText of more glyphs says too little about the place of each letter.
)
_DAMAGED = "its content is damaged, so text or pictures may be missing"
_HIDDEN = "what is on a hidden layer is not translated"

_NUMBERS = {
    "w": "line_width",
    "Tc": "character_spacing",
    "Tw": "word_spacing",
    "Tz": "scaling",
    "TL": "leading",
    "Ts": "rise",
    "Tr": "mode",
}
_DEVICE_SPACES = {"g": "/DeviceGray", "rg": "/DeviceRGB", "k": "/DeviceCMYK"}
_FILLS = frozenset(["f", "F", "f*", "B", "B*", "b", "b*"])
_PAINTS = _FILLS | {"S", "s", "n"}


@dataclass(slots=True)
class _State:
    clip: Box
    matrix: Matrix = Matrix()  # noqa: RUF009
    fill: Paint = Paint()  # noqa: RUF009
    stroke: Paint = Paint()  # noqa: RUF009
    fill_space: Object = None
    stroke_space: Object = None
    blended: bool = False
    masked: bool = False
    shaped_clip: bool = False
    line_width: float = 1
    font: SourceFont | None = None
    size: float = 0
    character_spacing: float = 0
    word_spacing: float = 0
    scaling: float = 100
    leading: float = 0
    rise: float = 0
    mode: float = 0


class Reader:
    """Holds what the pages of a file share, and counts them against the limits."""

    def __init__(self, file: PdfFile) -> None:
        self.file = file
        self.resources = Resources()
        self.glyphs = 0
        self._instructions = 0
        self._fonts: dict[bytes, SourceFont] = {}
        self._forms: dict[tuple[int, int], tuple[bytes, list[Object], bool]] = {}
        self._costs: dict[tuple[int, int], int] = {}
        off = dictionary(file.pdf.Root, "/OCProperties", "/D").get("/OFF")
        self._hidden_layers = {dictionary(layer).objgen for layer in array(off)} - {(0, 0)}

    def pages(self) -> Iterator[Page]:
        for number, page in enumerate(self.file.pdf.pages, 1):
            contents = page.obj.get("/Contents")
            content = self.file.inflate(*(array(contents) or [contents]))
            stream = Stream(content, dictionary(page.obj, "/Resources"))
            box = _box(page.mediabox) or Box(0, 0, 612, 792)
            if (crop := _box(page.obj.get("/CropBox"))) and crop.overlaps(box):
                box = box.within(crop)
            result = Page(number, page.obj, box, stream, links=list(_links(page.obj)))
            instructions, sound = self.file.parse(content)
            if not sound:
                result.warn(_DAMAGED)
            self._instructions += self._cost(instructions, stream.resources, 0)
            if self._instructions > MAX_INSTRUCTIONS:
                raise _too_much(f"{MAX_INSTRUCTIONS:,} drawing instructions")
            _Interpreter(self, result, stream, _State(box), 0, False).run(instructions)
            yield result

    def font(self, font: Object) -> SourceFont:
        if (key := font.unparse()) not in self._fonts:
            self._fonts[key] = SourceFont(font, self.file)
        return self._fonts[key]

    def form(self, form: Object) -> tuple[bytes, list[Object], bool]:
        if form.objgen not in self._forms:
            content = self.file.inflate(form)
            self._forms[form.objgen] = content, *self.file.parse(content)
        return self._forms[form.objgen]

    def hides(self, layer: Object) -> bool:
        layers = dictionary(layer).get("/OCGs", layer)
        return all(dictionary(x).objgen in self._hidden_layers for x in array(layers) or [layers])

    def _cost(self, instructions: list[Object], resources: Object, depth: int) -> int:
        """Counts instructions, with each use of a form, to refuse an excess before it is run."""
        _check_depth(depth)
        cost = len(instructions)
        if not (xobjects := dictionary(resources, "/XObject")).keys():
            return cost
        for instruction in instructions:
            if str(instruction.operator) == "Do":
                form = _named(xobjects, instruction.operands)
                if _is_form(form):
                    if form.objgen not in self._costs:
                        inner = form.get("/Resources", resources)
                        self._costs[form.objgen] = self._cost(self.form(form)[1], inner, depth + 1)
                    cost += self._costs[form.objgen] + 10
        return cost


def _too_much(what: str) -> Malformed:
    return Malformed(None, f"the PDF has over {what}; split it")


def _check_depth(depth: int) -> None:
    if depth > MAX_FORM_DEPTH:
        raise Malformed(
            None, f"the PDF's forms are nested more than {MAX_FORM_DEPTH} deep; flatten it"
        )


def _named(table: Object, operands: list[Object]) -> Object:
    return table.get(operands[0]) if operands and isinstance(operands[0], pikepdf.Name) else None


def _is_form(value: Object) -> bool:
    return isinstance(value, pikepdf.Stream) and value.get("/Subtype") == "/Form"


def _box(value: Object) -> Box | None:
    with suppress(*MISSHAPEN):
        left, low, right, high = map(float, array(value))
        box = around([(left, low), (right, high)])
        if 0 < box.width < 1e9 and 0 < box.height < 1e9:
            return box
    return None


def _links(page: Object) -> Iterator[Link]:
    for annotation in map(dictionary, array(page.get("/Annots"))):
        if annotation.get("/Subtype") == "/Link" and (box := _box(annotation.get("/Rect"))):
            action = dictionary(annotation, "/A")
            address = action.get("/URI")
            target = pikepdf.Array([annotation.get("/Dest"), action]).unparse()
            known = isinstance(address, pikepdf.String)
            yield Link(annotation, box, target, bytes(address).decode("latin-1") if known else "")


class _Interpreter:
    def __init__(
        self, reader: Reader, page: Page, stream: Stream, state: _State, depth: int, hidden: bool
    ) -> None:
        _check_depth(depth)
        self._reader, self._page, self._stream, self._depth = reader, page, stream, depth
        self._state = state
        self._saved: list[_State] = []
        self._text = self._line = Matrix()
        self._path: list[list[tuple[float, float]]] = []
        self._curved: set[int] = set()
        self._clipping = False
        self._hidden = hidden
        self._marked: list[tuple[int, int, str | None, bool]] = []
        self._drawn: list[Glyph] = []
        self._index = 0

    def run(self, instructions: list[Object]) -> None:
        for self._index, instruction in enumerate(instructions):
            operator = str(instruction.operator)
            try:
                self._do(operator, [] if operator == "INLINE IMAGE" else list(instruction.operands))
            except Malformed:
                raise
            except MISSHAPEN:  # Viewers skip such an instruction too.
                self._page.warn(_DAMAGED)

    def _resource(self, category: str, operands: list[Object]) -> Object:
        return _named(dictionary(self._stream.resources, category), operands)

    def _do(self, operator: str, operands: list[Object]) -> None:
        state = self._state
        match operator:
            case "m" | "l" | "c" | "v" | "y" | "re" | "h":
                self._extend_path(operator, [float(x) for x in operands])
            case "Tj" | "TJ" | "'" | '"':
                if operator == '"':
                    state.word_spacing, state.character_spacing = map(float, operands[:2])
                if operator in "'\"":
                    self._move(0, -state.leading)
                self._show(array(operands[-1]) if operator == "TJ" else operands[-1:])
            case "Td" | "TD":
                self._move(*map(float, operands))
                if operator == "TD":
                    state.leading = -float(operands[1])
            case "T*":
                self._move(0, -state.leading)
            case "Tm" | "BT":
                self._text = self._line = Matrix(*map(float, operands if operator == "Tm" else []))
            case "Tf":
                state.font, state.size = None, float(operands[1])
                state.font = self._reader.font(self._resource("/Font", operands))
            case "q":
                self._saved.append(copy.copy(state))
            case "Q" if self._saved:
                self._state = self._saved.pop()
            case "cm":
                state.matrix = Matrix(*map(float, operands)).then(state.matrix)
            case "gs":
                self._set_parameters(dictionary(self._resource("/ExtGState", operands)))
            case "W" | "W*":
                self._clipping = True
            case "Do":
                self._draw_object(self._resource("/XObject", operands))
            case "INLINE IMAGE":
                self._add(state.matrix.box(Box(0, 0, 1, 1)), None, filled=True)
            case "sh":
                self._add(state.clip, Paint(), filled=True)
            case "BMC" | "BDC":
                self._begin_marked(operands)
            case "EMC" if self._marked:
                self._end_marked()
            case _ if operator in _PAINTS:
                self._paint(operator)
            case _ if operator in _NUMBERS:
                setattr(state, _NUMBERS[operator], float(operands[0]))
            case _ if operator.lower() in ("g", "rg", "k", "cs", "sc", "scn"):
                self._set_colour(operator, operands)

    def _set_parameters(self, parameters: Object) -> None:
        state = self._state
        state.fill = state.fill._replace(alpha=float(parameters.get("/ca", state.fill.alpha)))
        state.line_width = float(parameters.get("/LW", state.line_width))
        if "/BM" in parameters:
            state.blended = parameters.BM != "/Normal"
        if "/SMask" in parameters:
            state.masked = parameters.SMask != "/None"
        if font := array(parameters.get("/Font")):
            state.font, state.size = self._reader.font(font[0]), float(font[1])

    def _set_colour(self, operator: str, operands: list[Object]) -> None:
        state, names = self._state, self._reader.resources
        side, operator = "fill" if operator.islower() else "stroke", operator.lower()
        space = getattr(state, f"{side}_space")
        if operator == "cs":
            own = self._resource("/ColorSpace", operands)
            space, operands = operands[0] if own is None else own, []
        elif operator in _DEVICE_SPACES:
            space = pikepdf.Name(_DEVICE_SPACES[operator])
        setattr(state, f"{side}_space", space)
        values = [float(x) for x in operands if not isinstance(x, pikepdf.Name)]
        words = [f"{value:.4f}" for value in values]
        if len(values) < len(operands):
            words.append(names.name("/Pattern", self._resource("/Pattern", operands[-1:])))
        family = next(iter(array(space)), space)
        device = [op for op, name in _DEVICE_SPACES.items() if family == name]
        if not words or space is None:
            operators = "0 g"
        elif device:
            operators = " ".join([*words, *device])
        else:
            operators = " ".join([names.name("/ColorSpace", space), "cs", *words, "scn"])
        direct = family not in ("/Separation", "/DeviceN", "/Indexed", "/Lab")
        white = direct and set(values) == ({0} if len(values) == 4 else {1})
        setattr(state, side, Paint(operators, white, getattr(state, side).alpha))

    def _extend_path(self, operator: str, numbers: list[float]) -> None:
        if operator == "re":
            x, y, width, height = numbers
            numbers = [x, y, x + width, y, x + width, y + height, x, y + height, x, y]
        points = list(map(self._state.matrix.point, numbers[::2], numbers[1::2]))
        if operator in ("m", "re") or not self._path:
            self._path += [points] if points else []
        else:
            self._path[-1] += points or self._path[-1][:1]
            if operator in "cvy":
                self._curved.add(len(self._path) - 1)

    def _paint(self, operator: str) -> None:
        state, before = self._state, len(self._page.graphics)
        filled, plain = operator in _FILLS, len(self._path) == 1
        half = max(state.line_width * math.hypot(*state.matrix[:2]), 0.1) / 2
        for index, points in enumerate(self._path):
            sides = list(pairwise(points if operator == "S" else points + points[:1]))
            straight = index not in self._curved and all(
                min(abs(x - u), abs(y - v)) < 0.1 for (x, y), (u, v) in sides
            )
            rectangle = straight and len(points) <= 6
            plain &= rectangle
            if operator == "n" or len(points) < 2:
                continue
            if filled:
                paint = state.fill if operator in "fFf*" else state.fill._replace(white=False)
                self._add(around(points), paint, True, rectangle, opaque=plain)
            elif straight:  # Each side is a rule, as in a table's grid.
                for side in sides:
                    self._add(around(side).grown(half, half), state.stroke)
            else:
                self._add(around(points).grown(half, half), state.stroke, rectangle=False)
        if self._clipping and self._path:
            state.clip = state.clip.within(around(p for points in self._path for p in points))
            state.shaped_clip |= not plain
        elif added := self._page.graphics[before:]:
            self._stream.painted[self._index] = added
        self._path, self._curved, self._clipping = [], set(), False

    def _add(
        self,
        box: Box,
        paint: Paint | None,
        filled: bool = False,
        rectangle: bool = True,
        opaque: bool = False,
    ) -> None:
        state = self._state
        box = box.within(state.clip)
        if box.width >= 0 and box.height >= 0 and not self._hidden:
            opaque &= state.fill.alpha == 1 and "/Pattern" not in str(state.fill_space)
            opaque &= not (state.blended or state.masked or state.shaped_clip)
            graphic = Graphic(box, self._reader.glyphs, paint, filled, rectangle, opaque)
            self._page.graphics.append(graphic)

    def _draw_object(self, xobject: Object) -> None:
        state = self._state
        if self._reader.hides(xobject.get("/OC")):
            self._page.warn(_HIDDEN)
        elif _is_form(xobject):
            content, instructions, sound = self._reader.form(xobject)
            if not sound:
                self._page.warn(_DAMAGED)
            inner = copy.copy(state)
            inner.matrix = Matrix(*map(float, array(xobject.get("/Matrix")))).then(state.matrix)
            inner.masked |= state.blended or state.fill.alpha < 1
            if box := _box(xobject.get("/BBox")):
                inner.clip = state.clip.within(inner.matrix.box(box))
            stream = Stream(content, xobject.get("/Resources", self._stream.resources), xobject)
            depth, hidden = self._depth + 1, self._hidden
            _Interpreter(self._reader, self._page, stream, inner, depth, hidden).run(instructions)
            if stream.shown or stream.forms:
                self._stream.forms[self._index] = stream
        else:
            masked = any(key in xobject for key in ("/SMask", "/Mask", "/SMaskInData"))
            tilted = abs(state.matrix.a * state.matrix.b) > 1
            opaque = not (masked or tilted or xobject.get("/ImageMask"))
            self._add(state.matrix.box(Box(0, 0, 1, 1)), None, filled=True, opaque=opaque)

    def _begin_marked(self, operands: list[Object]) -> None:
        properties = dictionary(self._resource("/Properties", operands[1:]) or operands[-1])
        text = properties.get("/ActualText")
        spelt = str(text) if isinstance(text, pikepdf.String) else None
        self._marked.append((self._index, len(self._drawn), spelt, self._hidden))
        if operands[0] == "/OC" and self._reader.hides(properties):
            self._page.warn(_HIDDEN)
            self._hidden = True

    def _end_marked(self) -> None:
        index, first, text, self._hidden = self._marked.pop()
        if text is not None and (glyphs := self._drawn[first : first + _MAX_ACTUAL_TEXT + 1]):
            self._stream.actual_text[index] = glyphs
            if len(glyphs) <= _MAX_ACTUAL_TEXT and text:
                for glyph in glyphs:
                    glyph.text = ""
                glyphs[0].text = "".join(map(readable, text))

    def _move(self, x: float, y: float) -> None:
        self._text = self._line = shift(x, y).then(self._line)

    def _show(self, items: list[Object]) -> None:
        state, page, reader = self._state, self._page, self._reader
        if (font := state.font) is None:
            raise ValueError("text without a font")
        scaling, to_page = state.scaling / 100, self._text.then(state.matrix)
        matrix = Matrix(state.size * scaling, 0, 0, state.size, 0, state.rise).then(to_page)
        a, b, c, d, e, f = matrix
        if not (stretch := math.hypot(a, b)):
            return
        size = abs(a * d - b * c) / stretch * font.em
        pen = Pen(
            font,
            state.stroke if state.mode == 1 else state.fill,
            matrix,
            round(math.degrees(math.atan2(b, a))) % 360,
            bold=font.bold or state.mode == 2,
            italic=font.italic or abs(a * c + b * d) > 0.1 * stretch * math.hypot(c, d),
            clip=state.clip,
        )
        into = page.invisible if state.mode == 3 or state.fill.alpha == 0 else page.glyphs
        if font.vertical or state.mode > 3:
            kind = "vertical text" if font.vertical else "text that masks a picture"
            page.warn(f"{kind} is not translated")
            page.graphics.append(Graphic(matrix.box(Box(-0.5, -1, 0.5, 1)), 0))
            into = []
        visible = 0.5 < size < 1e4 and min(state.clip.width, state.clip.height) > 0
        visible &= not self._hidden
        window = state.clip.grown(size / 2, size / 2)
        shown: list[Glyph | float] = []
        at = 0.0  # In units of the font's size.
        for item in items:
            if not isinstance(item, pikepdf.String):
                shown.append(kerning := float(item))
                at -= kerning / 1000
                continue
            if reader.glyphs + len(string := bytes(item)) // 2 > MAX_GLYPHS:
                raise _too_much(f"{MAX_GLYPHS:,} characters")
            for code in font.decode(string):
                spacing = state.character_spacing + (state.word_spacing if code.raw == b" " else 0)
                step = code.width + spacing / state.size
                x, y, width = e + at * a, f + at * b, abs(code.width) * stretch
                glyph = Glyph(code, pen, code.text, x, y, width, size, -1000 * step, reader.glyphs)
                reader.glyphs += 1
                shown.append(glyph)
                self._drawn.append(glyph)
                at += step
                if visible and window.holds(x, y):
                    into.append(glyph)
        self._stream.shown[self._index] = shown
        self._text = shift(at * state.size * scaling, 0).then(self._text)
