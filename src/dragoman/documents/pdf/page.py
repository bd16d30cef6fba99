"""What a page shows, and where in its content streams each thing comes from."""

from dataclasses import dataclass, field
from typing import NamedTuple

from dragoman.documents.pdf.file import Object
from dragoman.documents.pdf.geometry import Box, Matrix
from dragoman.documents.pdf.source_fonts import UNKNOWN, Code, SourceFont

ASCENT, DESCENT = 0.75, 0.22
"""How far letters reach above and below their baseline, in ems. Fonts' own figures are erratic."""


class Paint(NamedTuple):
    operators: str = "0 g"
    """The instructions that set the fill colour. They use the names that `Resources` gave."""
    white: bool = False
    alpha: float = 1.0


class Pen(NamedTuple):
    """What the glyphs of one instruction share."""

    font: SourceFont
    paint: Paint
    matrix: Matrix
    """Maps the font's space to the page's, except that each glyph has its own origin."""
    angle: int
    bold: bool
    italic: bool
    clip: Box


@dataclass(eq=False, slots=True)
class Graphic:
    """A picture, a shape or a rule."""

    box: Box
    order: int
    """How many glyphs were drawn before it."""
    paint: Paint | None = None
    """It is None for a picture."""
    filled: bool = False
    rectangle: bool = True
    opaque: bool = False
    """Whether it hides all that is in its box."""


@dataclass(eq=False)
class Link:
    annotation: Object
    box: Box
    target: bytes
    """Its destination. This is equal for the parts of a link that runs over several lines."""
    address: str
    glyphs: list["Glyph"] = field(default_factory=list)
    """The glyphs under the link. It follows them when they move."""


@dataclass(eq=False, slots=True)
class Glyph:
    """`x` and `y` are the page's coordinates, until its `Frame` converts them to its own."""

    code: Code
    pen: Pen
    text: str
    x: float
    y: float
    width: float
    size: float
    advance: float
    """The number in a TJ array that moves the pen as far as the glyph does."""
    order: int
    spaced: bool = False
    """Whether a space comes before it."""
    companions: tuple["Glyph", ...] = ()
    """The glyphs that are erased with it: its accent, its shadow, and the spaces after it."""
    link: Link | None = None
    underline: bool = False
    strike: bool = False
    highlight: Paint | None = None

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def box(self) -> Box:
        return Box(self.x, self.y - ASCENT * self.size, self.right, self.y + DESCENT * self.size)

    @property
    def spaced_text(self) -> str:
        return " " + self.text if self.spaced else self.text

    @property
    def unmapped(self) -> bool:
        """Whether it is probably a letter, though the file does not say which."""
        return self.text == UNKNOWN and not (self.pen.font.math or self.pen.font.pictorial)


@dataclass(eq=False)
class Stream:
    """A page's content, or one use of a form. The keys of its dicts are instructions' indices."""

    content: bytes
    resources: Object
    form: Object = None
    shown: dict[int, list[Glyph | float]] = field(default_factory=dict)
    painted: dict[int, list[Graphic]] = field(default_factory=dict)
    forms: dict[int, "Stream"] = field(default_factory=dict)
    actual_text: dict[int, list[Glyph]] = field(default_factory=dict)
    """Marked content that repeats its glyphs' text in an /ActualText."""


@dataclass(eq=False)
class Page:
    number: int
    object: Object
    box: Box
    stream: Stream
    glyphs: list[Glyph] = field(default_factory=list)
    invisible: list[Glyph] = field(default_factory=list)
    """The glyphs that are not painted, such as the text that OCR lays over a scan."""
    graphics: list[Graphic] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def warn(self, problem: str) -> None:
        if problem not in self.problems:
            self.problems.append(problem)


class Resources:
    """Names the fonts and colours of translations, since a form's names hold only inside it."""

    def __init__(self) -> None:
        self._names: dict[object, str] = {}
        self.named: dict[str, tuple[str, Object]] = {}

    def name(self, category: str, value: Object) -> str:
        key = category, value.unparse()
        if key not in self._names:
            self._names[key] = name = f"/Dragoman{len(self._names)}"
            self.named[name] = category, value
        return self._names[key]
