"""An XLIFF unit's notes: those for the translator, and those about the translation."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dragoman.documents.core.splice import Splice
from dragoman.documents.syntax import xml
from dragoman.documents.syntax.tree import Element

_AUTHOR = "dragoman"


class Change(NamedTuple):
    start: int
    end: int
    text: str = ""


def notes(unit: Element) -> list[Element]:
    return list((unit.first("notes") or unit).elements("note"))


def is_ours(note: Element) -> bool:
    return _AUTHOR in (note.attributes.get("from"), note.attributes.get("category"))


def is_translators(note: Element) -> bool:
    """Whether it belongs with the translation. All others come from the source's author."""
    get = note.attributes.get
    about_target = "target" in (get("annotates"), get("appliesTo"))
    author = get("from") or get("category") or ""
    return about_target or author.lower().removeprefix("po-") in (_AUTHOR, "translator", "reviewer")


def note_id(number: int) -> str:
    """In version 2 a unit's segments share its notes, so ours have their segment's number."""
    return f"{_AUTHOR}-{number}"


def our_note(splice: Splice, unit: Element, reason: str, number: int) -> str:
    """Why a segment needs review."""
    name = f"{xml.prefix(splice, unit)}note"
    attributes = f'from="{_AUTHOR}" annotates="target"'
    if unit.name == "unit":
        attributes = f'id="{note_id(number)}" category="{_AUTHOR}" appliesTo="target"'
    return f"<{name} {attributes}>{xml.escape(reason)}</{name}>"


def replace_notes(
    splice: Splice, unit: Element, goes: Callable[[Element], bool], added: Sequence[str]
) -> list[Change]:
    """Added notes come after the others, since some tools show only a unit's first note."""
    staying = [note for note in notes(unit) if not goes(note)]
    if unit.name == "trans-unit":
        anchors = [*unit.elements("source", "seg-source", "target"), *staying]
        staying = [max(anchors, key=lambda element: element.start)]
    if staying:
        last = staying[-1]
        text = "".join(xml.indentation(splice, last.start) + note for note in added)
        removed = (removal(splice, note) for note in notes(unit) if goes(note))
        return [Change(last.end, last.end, text), *removed]
    # The schema has <notes> before these, and allows none that is empty.
    first, prefix = (
        next(unit.elements("originalData", "segment", "ignorable")),
        xml.prefix(splice, unit),
    )
    outer = xml.indentation(splice, first.start)
    inner = outer and outer + ("\t" if outer.endswith("\t") else "  ")
    text = "".join(inner + note for note in added)
    group = text and f"<{prefix}notes>{text}{outer}</{prefix}notes>{outer}"
    removed = (removal(splice, old) for old in unit.elements("notes"))
    return [Change(first.start, first.start, group), *removed]


def removal(splice: Splice, element: Element) -> Change:
    return Change(element.start - len(xml.indentation(splice, element.start)), element.end)
