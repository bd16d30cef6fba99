"""Word's fields: which of them show words to translate, and which repeat other text."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from dragoman.documents.office.markup import XmlPart, attribute
from dragoman.documents.office.references import References, Target, has_prose
from dragoman.documents.office.runs import Paragraph
from dragoman.documents.syntax.tree import Element

_REFERENCE = re.compile(
    r'\s*+(?:REF\s++"?(?P<bookmark>[^\s"\\]++)|STYLEREF\s|(?P<bare>_Ref\d++))', re.IGNORECASE
)
# These switches ask for the target's number, or for "above" or "below", in place of its text.
_NOT_ITS_TEXT = re.compile(r"\\[nrwpsf]\b", re.IGNORECASE)
_OWN_WORDS = re.compile(r"\s*+(?:HYPERLINK|FORMTEXT|PAGEREF|NOTEREF)\b", re.IGNORECASE)
_PAGE_OF_HEADING = re.compile(r"\s*+PAGEREF\s++(_Toc\w++)", re.IGNORECASE)
_CASE = re.compile(r"\\\*\s*+(upper|lower|firstcap)", re.IGNORECASE)
_CASES: dict[str, Callable[[str], str]] = {
    "upper": str.upper,
    "lower": str.lower,
    "firstcap": lambda text: text[:1].upper() + text[1:],
}


def is_translated_in_place(code: str, shown: str) -> bool:
    """Whether a field shows words of its own, as a link does, or "above" in a cross-reference."""
    if "HYPERLINK" in code:
        return any(map(str.isalpha, shown))
    is_position = _REFERENCE.match(code) and _NOT_ITS_TEXT.search(code)
    return bool(is_position or _OWN_WORDS.match(code)) and has_prose(shown)


@dataclass
class _Field:
    paragraph: Paragraph | None
    place: str
    code: str = ""
    texts: list[Element] | None = None
    """The elements of its result. It is None until the result begins."""


@dataclass
class Fields:
    """Is given the elements of one part in order, and finds its bookmarks and cross-references."""

    part: XmlPart
    references: References
    _open: list[_Field] = field(default_factory=list)
    _bookmarks: dict[str, str] = field(default_factory=dict)

    def visit(self, element: Element, paragraph: Paragraph | None, place: str) -> None:
        name, targets, here = element.name, self.references.targets, (self.part.name, element.start)
        current = self._open[-1] if self._open else None
        if name == "t" and current and current.texts is not None:
            current.texts.append(element)
        elif name == "instrText" and current:
            current.code += element.text()
        elif name == "fldChar":
            self._boundary(attribute(element, "fldCharType"), paragraph, place)
        elif name == "fldSimple":
            texts = list(element.descendants("t"))
            self._add(_Field(paragraph, place, attribute(element, "instr"), texts))
        elif name == "bookmarkStart":
            bookmark = attribute(element, "name").lower()
            self._bookmarks[attribute(element, "id")] = bookmark
            targets[bookmark] = Target(here, None)
        elif name == "bookmarkEnd" and (
            bookmark := self._bookmarks.get(attribute(element, "id"), "")
        ):
            targets[bookmark] = targets[bookmark]._replace(end=here)
        elif name == "hyperlink" and paragraph and attribute(element, "anchor").startswith("_Toc"):
            self.references.add_entry(attribute(element, "anchor").lower(), paragraph)

    def _boundary(self, kind: str, paragraph: Paragraph | None, place: str) -> None:
        if kind == "begin":
            self._open.append(_Field(paragraph, place))
        elif kind == "separate" and self._open:
            self._open[-1].texts = []
        # A result of several paragraphs is translated like any other text.
        elif kind == "end" and self._open and (ended := self._open.pop()).paragraph is paragraph:
            self._add(ended)

    def _add(self, found: _Field) -> None:
        if (heading := _PAGE_OF_HEADING.match(found.code)) and found.paragraph:
            self.references.add_entry(heading[1].lower(), found.paragraph)
        reference = _REFERENCE.match(found.code)
        if not (reference and found.texts) or _NOT_ITS_TEXT.search(found.code):
            return
        name = (reference["bookmark"] or reference["bare"] or "").lower()
        shown = "".join(each.text() for each in found.texts)
        # Word updates a STYLEREF by itself, so one that is out of date needs no warning.
        write = partial(self._write, found.code, found.texts)
        self.references.add_field(name, shown, write, found.place if name else "")

    def _write(self, code: str, elements: list[Element], text: str) -> None:
        if case := _CASE.search(code):
            text = _CASES[case[1].lower()](text)
        for element in elements:
            if element.inner_start < element.end:
                self.part.set_text(element, text)
                text = ""
