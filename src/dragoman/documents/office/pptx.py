"""PowerPoint decks: slides in their order, each with its charts, notes and comments."""

from functools import partial

from dragoman.documents.core.document import Document, Reading
from dragoman.documents.core.locales import Language
from dragoman.documents.office.drawing import Drawing, TextBody
from dragoman.documents.office.graphics import Graphics
from dragoman.documents.office.markup import XmlPart, attributes_of, children
from dragoman.documents.office.package import Package
from dragoman.documents.office.slides import Deck


def read(data: bytes, reading: Reading) -> Document:
    package = Package.open(data, reading, "pptx")
    editor, main = package.editor, package.main
    deck, graphics = Deck(package), Graphics(package)

    def translate(part: XmlPart, place: str, key: str) -> None:
        deck.translate(part, place, key)
        graphics.translate(part, place, key)
        if editor.language:
            editor.later(partial(_set_language, part, editor.language))

    for count, entry in enumerate(children(main.root.first("sldIdLst"), "sldId"), 1):
        place, key = f"slide {count}", f"slide{attributes_of(main.start_tag(entry)).get('id')}"
        if not (name := package.target(main, entry)):
            editor.warn(f"{place}: it is missing from the file")
        elif editor.first_visit(name):
            translate(slide := editor.part(name), place, key)
            for notes in package.unvisited(slide, "notesSlide"):
                translate(notes, f"{place}, notes", f"{key}/notes")
            for comments in package.unvisited(slide, "comments"):
                _comments(Drawing(comments, editor), f"{place}, comment", f"{key}/comment")
    masters = package.unvisited(main, "slideMaster", "notesMaster", "handoutMaster")
    for count, master in enumerate(masters, 1):
        translate(master, f"master {count}", f"master{count}")
        for index, layout in enumerate(package.unvisited(master, "slideLayout"), 1):
            translate(layout, f"master {count}, layout {index}", f"master{count}/layout{index}")
    for count, section in enumerate(main.root.descendants("section"), 1):
        editor.translate_attribute(main, section, "name", f"section {count}", f"section{count}")
    if editor.language:
        editor.later(partial(_set_language, main, editor.language))
    if editor.flips_direction:
        editor.later(lambda: main.set(main.root, {"rtl": f"{editor.right_to_left:d}"}))
    return editor.document()


def _comments(dialect: Drawing, place: str, key: str) -> None:
    """The older kind of comment holds plain text, and the newer kind holds paragraphs."""
    for count, body in enumerate(dialect.part.root.descendants("text", "txBody"), 1):
        if body.name == "text":
            dialect.editor.translate_text(dialect.part, body, place, f"{key}{count}")
        else:
            TextBody(dialect, body).translate(place, f"{key}{count}")


def _set_language(part: XmlPart, language: Language) -> None:
    """Sets the language of text that is typed later. A translated run already names its own."""
    for properties in part.root.descendants("defRPr", "endParaRPr", "rPr"):
        if "lang" in properties.attributes:
            part.set(properties, {"lang": language.code})
