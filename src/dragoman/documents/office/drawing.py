"""DrawingML: the text of slides, shapes, charts and SmartArt, and what it inherits."""

import re
from collections.abc import Sequence

from dragoman.documents.office.boxes import Fit, Frame, Text, fit_shape, inscribed
from dragoman.documents.office.editor import Editor
from dragoman.documents.office.markup import (
    XmlPart,
    attribute,
    attributes_of,
    children,
    find,
    number,
    spelt,
)
from dragoman.documents.office.measure import Block, Run
from dragoman.documents.office.runs import Dialect, Format, Paragraph
from dragoman.documents.syntax import xml
from dragoman.documents.syntax.tree import Element

EMU = 12_700
"""English Metric Units, DrawingML's unit of length, in one point."""
_UNSEEN = ("lang", "altLang", "dirty", "err", "noProof", "smtClean", "smtId")
_AUTOFITS = ("noAutofit", "normAutofit", "spAutoFit")
_MIRRORED = {"l": "r", "r": "l"}
_TYPEFACE = re.compile(r'typeface="([^"]*)"')
_FILE_NAME = re.compile(r"\S+\.(?:png|jpe?g|gif|svg|emf|wmf|bmp|tiff?)", re.IGNORECASE)


class Drawing(Dialect):
    trailing = ("endParaRPr",)
    breaks = {"br": "\n"}  # noqa: RUF012
    atoms = ("fld", "m", "AlternateContent")

    def __init__(self, part: XmlPart, editor: Editor) -> None:
        super().__init__(part)
        self.editor = editor

    def format(self, run: Element, outer: Format) -> Format:
        if not (properties := run.first("rPr")):
            return Format()
        attributes = attributes_of(self.part.start_tag(properties)).items()
        return Format(
            tuple((name, value) for name, value in attributes if name not in _UNSEEN),
            tuple((each.name, self.part.markup(each)) for each in properties.elements()),
        )

    def write(self, text: str, format: Format, prefix: str, is_first: bool) -> str:
        a, language = prefix, self.editor.language
        attributes = spelt({"lang": language and language.code, **dict(format.attributes)})
        inner = "".join(markup for _, markup in format.children)
        return f"<{a}r><{a}rPr{attributes}>{inner}</{a}rPr><{a}t>{xml.escape(text)}</{a}t></{a}r>"


class TextBody:
    """The paragraphs of a shape, a cell or a label."""

    def __init__(
        self,
        dialect: Drawing,
        element: Element,
        inherited: Sequence[Element] = (),
        lists: Sequence[Element] = (),
        font: str = "",
    ) -> None:
        """Styles come from the `inherited` text bodies, and then from the `lists` by level."""
        self._dialect, self._element, self._font = dialect, element, font
        bodies = [element, *inherited]
        self._layouts = [found for body in bodies if (found := body.first("bodyPr"))]
        self._lists = [*(found for body in bodies if (found := body.first("lstStyle"))), *lists]
        autofits = (fit for layout in self._layouts for fit in layout.elements(*_AUTOFITS))
        self._autofit = next(autofits, None)
        self._scale = _share(attribute(self._autofit, "fontScale"), 1)
        self.paragraphs = [Paragraph(dialect, each) for each in element.elements("p")]
        if dialect.editor.flips_direction:
            dialect.editor.later(self._flip_direction)

    def translate(self, place: str, key: str = "") -> None:
        for count, paragraph in enumerate(self.paragraphs, 1):
            own = key and f"{key}/{count}"
            paragraph.translate(self._dialect.editor.segment(paragraph.parts, place, own))

    def _levels(self, paragraph: Paragraph) -> list[Element]:
        """The paragraph's own properties, followed by those that it inherits."""
        own = paragraph.element.first("pPr")
        name = f"lvl{number(attribute(own, 'lvl')) + 1:.0f}pPr"
        return [found for found in (own, *(each.first(name) for each in self._lists)) if found]

    def _flip_direction(self) -> None:
        """Left and right mean the same in both directions, so they have to be swapped."""
        part, right_to_left = self._dialect.part, self._dialect.editor.right_to_left
        for paragraph in self.paragraphs:
            levels = self._levels(paragraph)
            values = {"rtl": f"{right_to_left:d}"}
            is_label = self._element.name in ("rich", "t")  # A chart or a diagram places it.
            aligned = _first(levels, "algn", "" if is_label else "l")
            was_right_to_left = _first(levels, "rtl") in ("1", "true")
            if aligned in _MIRRORED and was_right_to_left != right_to_left:
                values["algn"] = _MIRRORED[aligned]
            part.set_properties(paragraph.element, "pPr", values)

    def _defaults(self, paragraph: Paragraph) -> list[Element]:
        return [found for level in self._levels(paragraph) if (found := level.first("defRPr"))]

    def _size(self, hundredths: str) -> float:
        return number(hundredths, 1800) / 100 * self._scale

    def block(self, paragraph: Paragraph, translated: bool) -> Block:
        levels, defaults = self._levels(paragraph), self._defaults(paragraph)
        inherited = {name: _first(defaults, name) for name in ("sz", "b", "cap")}
        font = _first([latin for each in defaults if (latin := each.first("latin"))], "typeface")
        runs = []
        for text, format in paragraph.runs(translated):
            values = inherited | dict(format.attributes)
            own = _TYPEFACE.search(dict(format.children).get("latin", ""))
            face = own[1] if own else font
            face = face if face and not face.startswith("+") else self._font
            shown = text.upper() if values["cap"] == "all" else text
            runs.append(Run(shown, self._size(values["sz"]), values["b"] in ("1", "true"), face))
        if not runs:
            end = attribute(paragraph.element.first("endParaRPr"), "sz", inherited["sz"])
            runs = [Run("", self._size(end), False, self._font)]
        line = max(runs[0].size * 1.2, 1)
        spacing = _spacing(levels, "lnSpc", line, line) / line
        spacing -= _share(attribute(self._autofit, "lnSpcReduction"), 0)
        gap = _spacing(levels, "spcBef", line, 0) if paragraph is not self.paragraphs[0] else 0
        gap += _spacing(levels, "spcAft", line, 0) if paragraph is not self.paragraphs[-1] else 0
        indent = number(_first(levels, "marL")) / EMU
        return Block(runs, indent, spacing, gap, _first(levels, "algn") == "ctr")

    def fit(self, frame: Frame, outline: str, neighbours: Sequence[Frame] = ()) -> Fit:
        """`outline` is the name of the shape's geometry."""
        layouts, (width, height) = self._layouts, inscribed(frame, outline)
        if _first(layouts, "vert", "horz") != "horz":
            width, height, neighbours = height, width, ()
        width -= sum(number(_first(layouts, side), 91_440) for side in ("lIns", "rIns")) / EMU
        margins = sum(number(_first(layouts, side), 45_720) for side in ("tIns", "bIns")) / EMU
        if (columns := number(_first(layouts, "numCol"), 1)) > 1:
            width = (width - (columns - 1) * number(_first(layouts, "spcCol")) / EMU) / columns
            height, margins, neighbours = height * columns, margins * columns, ()
        text = Text(self.paragraphs, self.block, width, margins, _first(layouts, "wrap") != "none")
        text = text._replace(
            grows_down=_first(layouts, "anchor", "t") == "t",
            has_autofit=bool(self._autofit and self._autofit.name == "normAutofit"),
        )
        return fit_shape(text, frame._replace(height=height), neighbours)

    def shrink(self, fit: Fit) -> None:
        """Uses the shape's autofit where that is enough, since a later edit undoes it."""
        part, layout = self._dialect.part, self._element.first("bodyPr")
        if fit.by_size or not layout:
            self.resize(fit.scale)
        elif fit.scale < 1:
            values = {"fontScale": f"{max(self._scale * fit.scale * 100_000, 1000):.0f}"}
            if reduction := attribute(self._autofit, "lnSpcReduction"):
                values["lnSpcReduction"] = f"{_share(reduction, 0) * 100_000:.0f}"
            own = next((each.name for each in layout.elements(*_AUTOFITS)), "normAutofit")
            markup = f"<{part.prefix(layout)}normAutofit{spelt(values)}/>"
            part.put(layout, own, markup, ("scene3d", "sp3d", "flatTx", "extLst"))

    def resize(self, scale: float) -> None:
        """Gives each run a smaller size."""
        for paragraph in self.paragraphs if scale < 1 else ():
            inherited = _first(self._defaults(paragraph), "sz")

            def smaller(format: Format, inherited: str = inherited) -> Format:
                values = dict(format.attributes)
                size = number(values.get("sz", inherited), 1800) * scale
                values["sz"] = f"{max(size // 10 * 10, 100):.0f}"
                return format._replace(attributes=tuple(values.items()))

            paragraph.restyle = smaller


def frame_of(transform: Element | None) -> Frame | None:
    corner, size = find(transform, "off"), find(transform, "ext")
    sides = [attribute(corner, "x"), attribute(corner, "y")]
    sides += [attribute(size, "cx"), attribute(size, "cy")]
    return Frame(*(number(side) / EMU for side in sides)) if size else None


def outline_of(shape: Element) -> str:
    return attribute(find(shape, "spPr", "prstGeom"), "prst")


def translate_alt_text(dialect: Drawing, properties: Element, place: str, key: str = "") -> None:
    """Translates the alt text of a picture or a shape, and the tooltip of its link."""
    editor, part = dialect.editor, dialect.part
    for name in ("title", "descr"):
        # Programs fill in the picture's file name where there is no description.
        if not _FILE_NAME.fullmatch(attribute(properties, name)[-300:]):
            own = key and f"{key}/{name}"
            editor.translate_attribute(part, properties, name, f"{place}, alt text", own)
    for link in children(properties, "hlinkClick"):
        editor.translate_attribute(part, link, "tooltip", place, key and f"{key}/tooltip")


def _first(elements: Sequence[Element], name: str, default: str = "") -> str:
    return next((e.attributes[name] for e in elements if name in e.attributes), default)


def _share(percentage: str, default: float) -> float:
    """A percentage as a fraction. Files write either 90000 or 90%."""
    if percentage.endswith("%"):
        return number(percentage[:-1], default * 100) / 100
    return number(percentage, default * 100_000) / 100_000


def _spacing(levels: Sequence[Element], name: str, line: float, default: float) -> float:
    found = next((each for level in levels if (each := level.first(name))), None)
    if points := find(found, "spcPts"):
        return number(attribute(points, "val")) / 100
    return line * _share(attribute(find(found, "spcPct"), "val"), 1) if found else default
