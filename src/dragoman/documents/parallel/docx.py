"""Word. A paragraph's translation is the next paragraph, with the same style.

A second paragraph would be counted in a list, in the outline and in a table of contents. Those
hold their translations themselves.
"""

import re
from collections.abc import Iterator
from functools import cache, partial

from dragoman.documents.core.document import Document, Reading
from dragoman.documents.office import docx, word
from dragoman.documents.office.markup import XmlPart, attribute, children, find, tag_name
from dragoman.documents.office.package import Package
from dragoman.documents.office.runs import Format, Paragraph
from dragoman.documents.parallel import pairing, word_copy
from dragoman.documents.parallel.one_line import SLASH, Joining
from dragoman.documents.parallel.pairing import Pair
from dragoman.documents.syntax.tree import Element

_NOT_REPEATED = ("pageBreakBefore", "sectPr", "pPrChange", "rPr", "cnfStyle")
_CONTENTS = re.compile(r"toc \d|table of figures", re.IGNORECASE)
_MOST_BASES = 20  # Styles may be based on each other in a circle.


def read(data: bytes, reading: Reading) -> Document:
    return pairing.read(docx.read, data, reading, partial(_join, data, reading))


def _join(data: bytes, reading: Reading, pairs: list[Pair]) -> None:
    joiner = _Joiner(Package.open(data, reading, "docx"))
    for pair in (pair for pair in pairs if pair.differs):
        source, translated = pair.source.writer, pair.translated.writer
        if isinstance(source, Paragraph) and isinstance(source.dialect, word.Word):
            assert isinstance(translated, Paragraph)
            joiner.join(source, translated)
        else:
            Joining(copy=lambda parts: [p for p in parts if isinstance(p, str)]).join([pair])


class _Joiner:
    def __init__(self, package: Package) -> None:
        self._editor = package.editor
        styles = (s for part in package.parts(package.main, "styles") for s in part.root.elements())
        self._styles = {attribute(style, "styleId"): style for style in styles}
        self._controls = cache(_single_controls)

    def join(self, source: Paragraph, translated: Paragraph) -> None:
        part, element = source.dialect.part, source.element
        w, styles = part.prefix(element), list(self._styles_of(element))
        properties = [each for owner in (element, *styles) if (each := owner.first("pPr"))]
        level, list_id = (_value(properties, *p) for p in (["outlineLvl"], ["numPr", "numId"]))
        names = [attribute(style.first("name"), "val") for style in styles]
        leaves = list(_in_runs(element))
        if any(map(_CONTENTS.fullmatch, names)) or _refers_to_page(leaves):
            return _join_entry(source, translated, leaves)
        runs = word_copy.repeated(translated.content())
        is_heading = level not in ("", "9") or any(n.lower().startswith("heading ") for n in names)
        if is_heading:
            runs = f'<{w}r><{w}t xml:space="preserve">{SLASH}</{w}t></{w}r>{runs}'
        elif list_id not in ("", "0") or find(element, "pPr", "sectPr") or _page_break(leaves):
            runs = f"<{w}r><{w}br/></{w}r>{runs}"
        else:
            tag = tag_name(part.start_tag(element))
            paragraph = f"<{tag}>{self._properties(part, element)}{runs}</{tag}>"
            return _insert(part, self._controls(part).get(element.start, element.end), paragraph)
        if last := _page_break(leaves):
            return _insert_in_run(part, *last, runs)
        return _insert(part, element.inner_end, runs)

    def _styles_of(self, paragraph: Element) -> Iterator[Element]:
        style = self._styles.get(attribute(find(paragraph, "pPr", "pStyle"), "val", "?"))
        for _ in range(_MOST_BASES):
            if style:
                yield style
                style = self._styles.get(attribute(style.first("basedOn"), "val", "?"))

    def _properties(self, part: XmlPart, paragraph: Element) -> str:
        w, editor = part.prefix(paragraph), self._editor
        own = [e for e in children(paragraph.first("pPr")) if e.name not in _NOT_REPEATED]
        if editor.flips_direction:
            own = [each for each in own if each.name != "bidi"]
        markup = list(map(part.markup, own))
        if editor.flips_direction:
            at = sum(each.name not in word.AFTER_DIRECTION["pPr"].split() for each in own)
            markup.insert(at, f'<{w}bidi {w}val="{int(editor.right_to_left)}"/>')
        return f"<{w}pPr>{''.join(markup)}</{w}pPr>" if markup else ""


def _value(properties: list[Element], *path: str) -> str:
    """The first that one of these has."""
    return next(filter(None, (attribute(find(each, *path), "val") for each in properties)), "")


def _in_runs(parent: Element) -> Iterator[tuple[Element, Element]]:
    """What the paragraph's runs hold, each with its run."""
    for child in parent.elements():
        if child.name == "r":
            yield from ((child, each) for each in child.elements())
        elif child.name != "pPr":
            yield from _in_runs(child)


def _refers_to_page(leaves: list[tuple[Element, Element]]) -> bool:
    """Whether it ends as an entry of a table of contents does, with a tab and a page's number."""
    tabs = [at for at, (_, leaf) in enumerate(leaves) if leaf.name == "tab"]
    codes = (
        (leaf.text() for _, leaf in leaves[tabs[-1] :] if leaf.name == "instrText") if tabs else ()
    )
    return "PAGEREF" in "".join(codes)


def _page_break(leaves: list[tuple[Element, Element]]) -> tuple[Element, Element] | None:
    """The last text with its run, if a new page begins after it."""
    last = max((at for at, (_, leaf) in enumerate(leaves) if leaf.name == "t"), default=len(leaves))
    ends_page = any(
        word_copy.begins_page(leaf.name, attribute(leaf, "type")) for _, leaf in leaves[last:]
    )
    return leaves[last] if ends_page else None


def _join_entry(
    source: Paragraph, translated: Paragraph, leaves: list[tuple[Element, Element]]
) -> None:
    """The translation of an entry's title goes before the tab that leads to its page."""
    part, cells = source.dialect.part, source.text(False).split("\t")
    texts = translated.text(True).split("\t")
    tabs = [at for at, (_, leaf) in enumerate(leaves) if leaf.name in ("tab", "ptab")]
    if tabs and not any(map(str.isalpha, cells[-1].strip().lower().strip("ivxlc"))):
        leaves, texts = leaves[: tabs[-1]], texts[:-1] or texts
    if len(texts) > 1 and texts[0] == cells[0]:  # This is the heading's number.
        del texts[0]
    if written := [each for each in leaves if each[1].name == "t"]:
        format = source.dialect.format(written[-1][0], Format())
        title = SLASH + " ".join(texts).strip()
        runs = translated.dialect.write(title, format, part.prefix(source.element), False)
        _insert_in_run(part, *written[-1], runs)


def _single_controls(part: XmlPart) -> dict[int, int]:
    """Where each control for one plain text ends, by the start of its paragraph."""
    return {
        paragraph.start: control.end
        for control in part.root.descendants("sdt")
        if find(control, "sdtPr", "text") or find(control, "sdtPr", "dataBinding")
        for paragraph in children(control.first("sdtContent"), "p")
    }


def _insert(part: XmlPart, at: int, markup: str) -> None:
    part.splice.edit(at, at, lambda: markup)


def _insert_in_run(part: XmlPart, run: Element, after: Element, runs: str) -> None:
    if after is list(run.elements())[-1]:
        return _insert(part, run.end, runs)
    properties = "".join(map(part.markup, children(run, "rPr")))
    closing = part.splice.text[run.inner_end : run.end]
    return _insert(part, after.end, closing + runs + part.start_tag(run) + properties)
