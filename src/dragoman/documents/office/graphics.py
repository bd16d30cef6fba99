"""Charts and SmartArt, which Word, PowerPoint and Excel store alike.

Both keep their text twice: a chart in its cells and in a cache, SmartArt as data and as shapes.
Each text is translated once, and its copy follows.
"""

from collections.abc import Iterator
from functools import partial

from dragoman.documents.core.document import Malformed, Segment, has_words
from dragoman.documents.office.boxes import Frame
from dragoman.documents.office.drawing import (
    Drawing,
    TextBody,
    frame_of,
    outline_of,
    translate_alt_text,
)
from dragoman.documents.office.markup import XmlPart, attribute, find
from dragoman.documents.office.package import Package
from dragoman.documents.office.runs import Paragraph
from dragoman.documents.office.workbook import Workbook, chart_references
from dragoman.documents.office.wrapping import segment_of
from dragoman.documents.syntax.archive import MAX_UNZIPPED, Archive
from dragoman.documents.syntax.tree import Element
from dragoman.text.marked import Marked

_CACHES = ("strRef", "multiLvlStrRef", "strLit", "datalabelsRange", "strDim", "txData", "tx")


class Graphics:
    def __init__(self, package: Package, workbook: Workbook | None = None) -> None:
        """The charts of a `workbook` take their text from it."""
        self._package, self._editor, self._workbook = package, package.editor, workbook
        self._unzipped = package.editor.archive.unzipped_size

    def translate(self, owner: XmlPart, place: str, key: str = "") -> None:
        """Translates the charts and SmartArt of a slide, a drawing or a part of a document."""
        for count, chart in enumerate(self._package.unvisited(owner, "chart", "chartEx"), 1):
            self._chart(chart, f"{place}, chart {count}", key and f"{key}/chart{count}")
        drawn: dict[str, Segment] = {}
        for count, data in enumerate(self._package.unvisited(owner, "diagramData"), 1):
            known = len(self._editor.segments)
            self.translate_shapes(data, f"{place}, SmartArt", key and f"{key}/smartart{count}")
            drawn |= {each.source.text: each for each in self._editor.segments[known:]}
        for drawing in self._package.unvisited(owner, "diagramDrawing"):
            self._diagram(drawing, drawn, f"{place}, SmartArt", key and f"{key}/smartart")
        self._package.warn_of_objects(owner, place)

    def translate_shapes(self, part: XmlPart, place: str, key: str = "") -> None:
        """Translates the text and the alt texts of a part that inherits no styles."""
        dialect = Drawing(part, self._editor)
        found = part.root.descendants("sp", "rich", "txPr", "t", "cNvPr")
        count = 0
        for element in found:
            body = element.first("txBody") if element.name == "sp" else element
            if element.name == "cNvPr":
                id = attribute(element, "id")
                translate_alt_text(dialect, element, place, key and f"{key}/shape{id}")
            elif body and next(body.descendants("r"), None):
                count += 1
                text = TextBody(dialect, body)
                text.translate(place, key and f"{key}/text{count}")
                if (frame := frame_of(find(element, "spPr", "xfrm"))) and frame.width:
                    self._editor.later(partial(_fit, text, frame, outline_of(element)))

    def _chart(self, chart: XmlPart, place: str, key: str) -> None:
        self.translate_shapes(chart, place, key)
        for count, line in enumerate(chart.root.descendants("trendline"), 1):
            if name := line.first("name"):
                self._editor.translate_text(chart, name, place, key and f"{key}/trend{count}")
        for shapes in self._package.unvisited(chart, "chartUserShapes"):
            self.translate_shapes(shapes, place, key and f"{key}/shapes")
        is_wanted = not key or self._editor.reading.wants(f"{key}/data")
        workbook = self._workbook or (self._embedded(chart, place, key) if is_wanted else None)
        own: dict[tuple[str, int], Segment | None] = {}
        for reference, index, value in _cached(chart):
            if workbook and reference and value.text() in workbook.cells.shown:
                self._editor.later(partial(workbook.cells.update_label, chart, value, value.text()))
                continue
            # Each series repeats the categories.
            cell = (reference, index) if reference else ("", value.start)
            if cell not in own:
                own[cell] = self._editor.segment([value.text()], place, key and f"{key}/data")
            if segment := own[cell]:
                self._editor.when_changed(segment, partial(chart.set_text, value))
        if any(reference and segment for (reference, _), segment in own.items()):
            self._editor.warn(
                f"{place}: its labels come from cells that are not in this file, or not readable; "
                "refreshing the chart's data undoes their translation"
            )

    def _embedded(self, chart: XmlPart, place: str, key: str) -> Workbook | None:
        """The workbook that opens when someone edits the chart's data."""
        names = self._package.related(chart.name, "package")
        if not names or not self._editor.first_visit(names[0]):
            return None
        known = len(self._editor.segments)
        try:
            archive = Archive(self._editor.archive.read(names[0]), "xlsx")
        except Malformed:
            return None
        self._unzipped += archive.unzipped_size
        if self._unzipped > MAX_UNZIPPED:
            raise Malformed(None, f"unzips to over {MAX_UNZIPPED >> 20} MiB; split it")
        try:
            with self._editor.embedded(names[0], archive, place) as editor:
                workbook = Workbook(Package(editor, "xlsx"), chart_references(chart))
                for sheet in workbook.sheets:
                    workbook.translate_cells(sheet)
                workbook.cells.warn()
        except Malformed:
            return None  # The chart shows its cache, which is translated with a warning.
        for segment in self._editor.segments[known:]:
            segment.key = key and f"{key}/data"
        return workbook

    def _diagram(self, part: XmlPart, drawn: dict[str, Segment], place: str, key: str) -> None:
        dialect = Drawing(part, self._editor)
        for shape in part.root.descendants("sp"):
            if not (element := shape.first("txBody")):
                continue
            body, copies = TextBody(dialect, element), []
            for paragraph in (each for each in body.paragraphs if has_words(each.parts)):
                copy = segment_of(paragraph.parts, place, self._editor.reading)
                if original := drawn.get(copy.source.text):
                    copies.append((paragraph, original))
                    paragraph.translate(copy)
                else:
                    paragraph.translate(self._editor.segment(paragraph.parts, place, key))
            self._editor.later(partial(_copy, copies))
            inner = frame_of(shape.first("txXfrm"))
            if frame := inner or frame_of(find(shape, "spPr", "xfrm")):
                self._editor.later(partial(_fit, body, frame, "" if inner else outline_of(shape)))


def _cached(chart: XmlPart) -> Iterator[tuple[str, int, Element]]:
    """Each label in the chart's cache, after the reference to its cells and its index there."""
    for cache in chart.root.descendants(*_CACHES):
        reference = formula.text() if (formula := cache.first("f")) else ""
        name = "pt" if cache.name == "strDim" else "v"
        values = cache.elements(name) if cache.name == "tx" else cache.descendants(name)
        for index, value in enumerate(values):
            if has_words([value.text()]):
                yield reference, index, value


def _copy(copies: list[tuple[Paragraph, Segment]]) -> None:
    for paragraph, original in copies:
        if (copy := paragraph.segment) and original.changed:
            alike = copy.source == original.source
            copy.translation = original.translation if alike else Marked(original.translation.text)
            copy.warnings = original.warnings


def _fit(body: TextBody, frame: Frame, outline: str) -> None:
    body.resize(body.fit(frame, outline).scale)
