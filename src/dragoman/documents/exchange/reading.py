"""Reads the XLIFF as a translator's tool has saved it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dragoman.documents.core.document import Malformed, declared_language
from dragoman.documents.core.splice import Splice
from dragoman.documents.exchange.codes import GAP, Code, Token, joined
from dragoman.documents.exchange.skeleton import Skeleton, unpacked
from dragoman.documents.syntax import xml
from dragoman.documents.syntax.tree import Element, Leaf
from dragoman.text import languages

_CONFIRMED = ("translated", "signed-off", "final")


class Unit(NamedTuple):
    source: list[Token]
    target: list[Token]
    state: str
    is_approved: bool
    fault: str
    """Why its target is of no use, if it is not."""


class Returned(NamedTuple):
    skeleton: Skeleton
    line: int
    """Of the skeleton."""
    units: dict[str, Unit]


def read(data: bytes, name: str, digest: str) -> Returned:
    """What the XLIFF has for the document of this name and digest. It may hold others too."""
    splice, root = xml.parse(data)
    if root.name != "xliff":
        raise Malformed(None, "it is no XLIFF; give the document first, and then its XLIFF")
    if root.attributes.get("version", "") >= "2":
        raise Malformed(None, "it is XLIFF 2, and `extract` writes 1.2; save it as XLIFF 1.2")
    ours = [(file, *found) for file in root.elements("file") for found in _skeletons(splice, file)]
    if not ours:
        raise Malformed(
            None,
            "it was not made by `dragoman extract`, or has lost its <header>; "
            "copy that in from the XLIFF that `extract` wrote",
        )
    matching = [each for each in ours if each[1].document == digest]
    if not matching:
        original = " ".join(ours[0][0].attributes.get("original", "").split())
        what = f"another version of {name}" if original == name else f"another document, {original}"
        raise Malformed(None, f"it was made from {what}; give the very file that was extracted")
    (file, skeleton, line), *others = matching
    if others:
        raise Malformed(others[0][2], f"it has {name} twice; give an XLIFF with one <file> for it")
    label = file.attributes.get("target-language")
    if (code := declared_language(label)) and not languages.same(code, skeleton.target or code):
        raise splice.error(
            file.start,
            f"its target language is {label}, but it was extracted for {skeleton.target}; "
            "extract an XLIFF for each language",
        )
    units: dict[str, Unit] = {}
    for element in _trans_units(file):
        id, unit = element.attributes.get("id", "").strip(), _unit(element)
        if units.setdefault(id, unit) != unit:
            raise splice.error(element.start, f"unit {id[:40]!r} is there twice; remove one")
    return Returned(skeleton, line, units)


def _skeletons(splice: Splice, file: Element) -> Iterator[tuple[Skeleton, int]]:
    """A tool that has a skeleton of its own may keep ours as a reference."""
    for header in file.elements("header"):
        for holder in header.elements("skl", "reference"):
            for inner in holder.elements("internal-file"):
                if skeleton := unpacked(inner.text(), line := splice.line(inner.start)):
                    yield skeleton, line
                    return


def _trans_units(element: Element) -> Iterator[Element]:
    for child in element.elements("body", "group", "trans-unit"):
        yield from [child] if child.name == "trans-unit" else _trans_units(child)


def _unit(unit: Element) -> Unit:
    source, target = _Content(unit.first("source")), _Content(element := unit.first("target"))
    state = element.attributes.get("state", "") if element else ""
    is_approved = unit.attributes.get("approved") == "yes" or state in _CONFIRMED
    # A tool that cuts a unit into sentences saves those that nobody has translated as empty.
    due = _Content(unit.first("seg-source")).sentences
    lacking = [mid for mid, has_text in due.items() if has_text and not target.sentences.get(mid)]
    fault = target.fault
    if lacking and any(target.sentences.values()):
        fault = f"its sentence {list(due).index(lacking[0]) + 1} has no translation"
    return Unit(source.tokens, target.tokens, state, is_approved, fault)


class _Content:
    """A source or a target. A pair of codes has the id of its first, however it is spelt."""

    def __init__(self, element: Element | None) -> None:
        self.tokens: list[Token] = []
        self.fault = ""
        self.sentences: dict[str, bool] = {}
        """Whether each has any text."""
        self._openers: dict[str, str] = {}
        self._open: list[str] = []
        self._sentence_end = -1
        if element:
            self._read(element.children)
        self.tokens = joined(self.tokens)

    def _read(self, nodes: Sequence[Element | Leaf]) -> None:
        for node in nodes:
            if isinstance(node, Element):
                self._element(node)
            elif node.kind == "entity":
                self.fault = "it has an entity, which we do not expand"
            elif node.text:
                self.tokens.append(re.sub("\r\n?", "\n", node.text))

    def _element(self, element: Element) -> None:
        name, get = element.name, element.attributes.get
        id = get("id", "").strip()
        if name == "it":
            name = "bx" if get("pos") == "open" else "ex"
        if name == "g":
            self.tokens.append(Code("open", id))
            self._read(element.children)
            self.tokens.append(Code("close", id))
        elif name in ("bx", "bpt"):
            self._openers[id] = self._openers[f"rid {get('rid', id)}"] = id
            self._open.append(id)
            self.tokens.append(Code("open", id))
        elif name in ("ex", "ept"):
            opener = self._openers.get(f"rid {get('rid')}") or self._openers.get(id)
            self.tokens.append(Code("close", opener or (self._open or [id])[-1]))
            del self._open[-1:]
        elif name in ("x", "ph"):
            self.tokens.append(Code("alone", id))
        elif get("mtype") == "seg":
            self._sentence(element)
        elif "delete" not in get("mtype", "") and get("tctype") != "del":  # A tracked change.
            self._read(element.children)

    def _sentence(self, element: Element) -> None:
        if self._sentence_end == len(self.tokens):  # The space between two is often left out.
            self.tokens.append(GAP)
        start = len(self.tokens)
        self._read(element.children)
        self._sentence_end = len(self.tokens)
        has_text = any(isinstance(token, str) and token.strip() for token in self.tokens[start:])
        self.sentences[element.attributes.get("mid", "")] = has_text
