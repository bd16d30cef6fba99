"""Reads the XLIFF as a translator's tool has saved it."""

from collections.abc import Iterator
from typing import NamedTuple

from lxml import etree

from dragoman.documents.bilingual.inline_content import Content
from dragoman.documents.core.document import Malformed, declared_language
from dragoman.documents.core.units import Token
from dragoman.documents.exchange.codes import joined
from dragoman.documents.exchange.skeleton import H, Skeleton, unpacked
from dragoman.documents.syntax import xml
from dragoman.text import languages

_CONFIRMED = ("translated", "signed-off", "final")


class Delivered(NamedTuple):
    source: list[Token]
    target: list[Token]
    state: str
    is_approved: bool
    fault: str
    """Why the target cannot be used. It is empty if it can."""


class Returned(NamedTuple):
    skeleton: Skeleton
    line: int
    """The line of the XLIFF in which the skeleton stands."""
    units: dict[str, Delivered]


def read(data: bytes, name: str, digest: str) -> Returned:
    """What the XLIFF has for the document of this name and digest. It may hold others too."""
    ours = headers(data, Skeleton)
    matching = [each for each in ours if each[1].document == digest]
    if not matching:
        original = " ".join(ours[0][0].get("original", "").split())
        what = f"another version of {name}" if original == name else f"another document, {original}"
        raise Malformed(None, f"it was made from {what}; give the very file that was extracted")
    (file, skeleton, line), *others = matching
    if others:
        raise Malformed(others[0][2], f"it has {name} twice; give an XLIFF with one <file> for it")
    return Returned(skeleton, line, units_of(file, skeleton.target))


def headers(data: bytes, kind: type[H]) -> list[tuple[etree._Element, H, int]]:
    """Each <file> that `extract` wrote, with its header and the line of that."""
    root = xml.checked(data)
    if etree.QName(root).localname != "xliff":
        raise Malformed(None, "it is no XLIFF; give the document first, and then its XLIFF")
    if root.get("version", "") >= "2":
        raise Malformed(None, "it is XLIFF 2, and `extract` writes 1.2; save it as XLIFF 1.2")
    ours = [
        (f, header, line) for f in root.iterfind("{*}file") for header, line in _headers(f, kind)
    ]
    if not ours:
        raise Malformed(
            None,
            "it was not made by `dragoman extract`, or has lost its <header>; "
            "copy that in from the XLIFF that `extract` wrote",
        )
    return ours


def units_of(file: etree._Element, target: str | None) -> dict[str, Delivered]:
    label = file.get("target-language")
    if (code := declared_language(label)) and not languages.same(code, target or code):
        raise Malformed(
            file.sourceline,
            f"its target language is {label}, but it was extracted for {target}; "
            "extract an XLIFF for each language",
        )
    units: dict[str, Delivered] = {}
    for element in file.iter("{*}trans-unit"):
        id, unit = element.get("id", "").strip(), _delivered(element)
        if units.setdefault(id, unit) != unit:
            raise Malformed(element.sourceline, f"unit {id[:40]!r} is there twice; remove one")
    return units


def _headers(file: etree._Element, kind: type[H]) -> Iterator[tuple[H, int]]:
    """A tool that has a skeleton of its own may keep ours as a reference."""
    for inner in file.iterfind("{*}header/*/{*}internal-file"):
        if skeleton := unpacked("".join(inner.itertext()), inner.sourceline, kind):
            yield skeleton, inner.sourceline
            return


def _delivered(unit: etree._Element) -> Delivered:
    source, target = Content(unit.find("{*}source")), Content(element := unit.find("{*}target"))
    state = "" if element is None else element.get("state", "")
    is_approved = unit.get("approved") == "yes" or state in _CONFIRMED
    # A tool that cuts a unit into sentences saves those that nobody has translated as empty.
    due = Content(unit.find("{*}seg-source")).sentences
    lacking = [mid for mid, has_text in due.items() if has_text and not target.sentences.get(mid)]
    fault = "it has an entity, which we do not expand" if target.has_entity else ""
    if lacking and any(target.sentences.values()):
        fault = f"its sentence {list(due).index(lacking[0]) + 1} has no translation"
    return Delivered(joined(source.tokens), joined(target.tokens), state, is_approved, fault)
