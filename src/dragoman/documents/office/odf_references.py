"""Finds OpenDocument's cross-references, and the entries of its tables of contents."""

from functools import partial
from urllib.parse import unquote

from dragoman.documents.office.markup import XmlPart, attribute
from dragoman.documents.office.references import References, Target
from dragoman.documents.office.runs import Paragraph
from dragoman.documents.syntax.tree import Element

_TEXT_FORMATS = ("text", "category-and-value", "caption")


def visit(references: References, part: XmlPart, element: Element, place: str) -> None:
    name, targets, here = element.name, references.targets, (part.name, element.start)
    if name in ("bookmark-start", "reference-mark-start", "bookmark"):
        targets[attribute(element, "name")] = Target(here, None)
    elif name in ("bookmark-end", "reference-mark-end") and attribute(element, "name") in targets:
        targets[attribute(element, "name")] = targets[attribute(element, "name")]._replace(end=here)
    elif name == "sequence":  # A caption's number.
        own = attribute(element, "ref-name")
        targets[f"{own} category-and-value"] = Target(None, here, includes_end=True)
        targets[f"{own} caption"] = Target(here, None)
    elif name in ("bookmark-ref", "reference-ref", "sequence-ref"):
        format, target = (
            attribute(element, "reference-format", "text"),
            attribute(element, "ref-name"),
        )
        if format in _TEXT_FORMATS and element.text():
            target = f"{target} {format}" if name == "sequence-ref" else target
            write = partial(_write, part, element, format == "caption")
            references.add_field(target, element.text(), write, place)
    elif name == "chapter" and attribute(element, "display") == "name" and element.text():
        references.add_field("", element.text(), partial(part.set_text, element), "")


def add_paragraph(references: References, paragraph: Paragraph) -> None:
    references.paragraphs.append(paragraph)
    for link in paragraph.element.elements("a"):
        if (address := attribute(link, "href")).startswith("#__RefHeading"):
            references.add_entry(unquote(address[1:]), paragraph)


def _write(part: XmlPart, element: Element, is_caption: bool, text: str) -> None:
    """A caption's text is without the sign after its number."""
    part.set_text(element, text.lstrip(" \xa0:.-–—") if is_caption else text)
