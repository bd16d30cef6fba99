"""Word documents: the body, headers, footers, notes, comments, text boxes and charts."""

import re
from functools import partial

from dragoman.documents.core.document import Document, Reading, Segment
from dragoman.documents.office import word
from dragoman.documents.office.boxes import check_box
from dragoman.documents.office.drawing import Drawing, TextBody, frame_of, translate_alt_text
from dragoman.documents.office.editor import Editor
from dragoman.documents.office.graphics import Graphics
from dragoman.documents.office.markup import XmlPart, attribute, children, find
from dragoman.documents.office.package import Package
from dragoman.documents.office.references import References
from dragoman.documents.office.runs import Paragraph
from dragoman.documents.office.word_fields import Fields
from dragoman.documents.syntax.tree import Element

_STORIES = ("header", "footer", "footnotes", "endnotes", "comments")
_USUAL_FONT = 11, False, ""
_ATTRIBUTES = {
    "tblCaption": "val",
    "tblDescription": "val",
    "hyperlink": "tooltip",
    "shape": "alt",
    "textpath": "string",  # A watermark.
}


def read(data: bytes, reading: Reading) -> Document:
    package = Package.open(data, reading, "docx")
    editor, main, graphics = package.editor, package.main, Graphics(package)
    editor.first_visit(main.name)
    references = References(editor)
    for part in (main, *package.unvisited(main, *_STORIES)):
        _Story(editor, part, references).translate(part.root)
        graphics.translate(part, part.name)
        if editor.flips_direction:
            editor.later(partial(word.set_direction, part, editor.right_to_left))
    for numbering in package.unvisited(main, "numbering"):
        for label in numbering.root.descendants("lvlText"):
            if re.search(r"[^\W\d_]{3}", attribute(label, "val")):  # As in "Chapter %1".
                editor.translate_attribute(numbering, label, "val", numbering.name)
    for styles in package.unvisited(main, "styles"):
        if editor.language:
            editor.later(partial(word.set_language, styles, editor.language))
    return editor.document()


class _Story:
    """The body, a header, or all the notes of one kind."""

    def __init__(self, editor: Editor, part: XmlPart, references: References) -> None:
        self._editor, self._part, self._count = editor, part, 0
        self._word, self._drawing = word.Word(part, editor), Drawing(part, editor)
        self._segment: Segment | None = None
        self._paragraphs: dict[int, Paragraph] = {}
        self._references, self._fields = references, Fields(part, references)

    def translate(self, parent: Element, around: Paragraph | None = None) -> None:
        editor, part, outer = self._editor, self._part, self._segment
        for element in parent.elements():
            self._count += element.name == "p"
            place, known = f"{part.name}, paragraph {max(self._count, 1)}", len(editor.segments)
            if element.name == "txBody":
                TextBody(self._drawing, element).translate(place)
                continue
            self._fields.visit(element, paragraph := around, place)
            if element.name == "p":
                paragraph = Paragraph(self._word, element)
                self._segment = segment = editor.segment(paragraph.parts, place)
                paragraph.translate(segment)
                self._paragraphs[element.start] = paragraph
                self._references.paragraphs.append(paragraph)
                if segment:
                    segment.key = attribute(element, "paraId")
            elif element.name in ("docPr", "cNvPr"):
                translate_alt_text(self._drawing, element, place)
            elif element.name in _ATTRIBUTES:
                editor.translate_attribute(part, element, _ATTRIBUTES[element.name], place)
            self.translate(element, paragraph)
            self._segment = outer
            if element.name == "wsp":
                self._check_box(element)
            elif element.name == "sdt":
                self._unbind(element, [*editor.segments[known:], *([outer] if outer else [])])

    def _check_box(self, shape: Element) -> None:
        frame = frame_of(find(shape, "spPr", "xfrm"))
        if frame and not find(shape, "bodyPr", "spAutoFit"):
            content = children(find(shape, "txbx", "txbxContent"), "p")
            paragraphs = [self._paragraphs[each.start] for each in content]
            inner = frame._replace(width=frame.width - 14, height=frame.height - 7)  # Its margins.
            self._editor.later(partial(check_box, paragraphs, inner, _USUAL_FONT))

    def _unbind(self, control: Element, segments: list[Segment]) -> None:
        """Word fills a bound control from the document's data, which would undo its translation."""
        binding, content = find(control, "sdtPr", "dataBinding"), control.first("sdtContent")
        if not binding or not content or not any(map(str.isalpha, content.text())):
            return

        def unbind() -> None:
            if any(segment.changed for segment in segments):
                self._part.replace(binding, "")

        if not any(find(control, "sdtPr", kind) for kind in ("showingPlcHdr", "date")):
            self._editor.later(unbind)
