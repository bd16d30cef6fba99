"""Takes a translation out of an XLIFF unit, and puts it into the unit of a newer file.

The translation is held as a small unit, with the targets, their states and the translator's notes.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

from dragoman.documents.bilingual import xliff_notes
from dragoman.documents.bilingual.xliff_inline import source_text
from dragoman.documents.bilingual.xliff_notes import Change
from dragoman.documents.core.splice import NEWLINE, Splice
from dragoman.documents.syntax import tree, xml
from dragoman.documents.syntax.tree import Element

Namespaces = Mapping[str, str]
"""Namespaces by the attribute that declares each, such as `xmlns:sdl`. Values keep their quotes."""

_PREFIX = re.compile(r"[<\s]([\w.-]{1,100}):")
_STATES = ("approved", "state", "subState")
_DOCTYPE = '<!DOCTYPE unit SYSTEM "none">'  # It lets entities go undeclared.


def namespaces(splice: Splice, element: Element, inherited: Namespaces) -> Namespaces:
    tag = _start_tag(splice, element)
    if "xmlns" not in tag:
        return inherited
    found = (a for a in tree.ATTRIBUTE.finditer(tag) if a[1].partition(":")[0] == "xmlns")
    return {**inherited, **{a[1]: a[0].partition("=")[2].strip() for a in found}}


def pairs(unit: Element) -> list[Element]:
    """The elements that hold a source and its target."""
    return [unit] if unit.name == "trans-unit" else list(unit.elements("segment", "ignorable"))


def unit_source(unit: Element) -> str:
    sources = (source for pair in pairs(unit) for source in pair.elements("source"))
    return source_text(node for source in sources for node in source.children)


def extracted(splice: Splice, unit: Element, declared: Namespaces) -> str:
    notes = [
        _whole(splice, note) for note in xliff_notes.notes(unit) if xliff_notes.is_translators(note)
    ]
    if unit.name == "unit":
        content = splice.text[pairs(unit)[0].start : pairs(unit)[-1].end]
    else:
        content = "".join(_whole(splice, e) for e in unit.elements("seg-source", "target"))
    content = NEWLINE.sub("\n", "".join([content, *notes]))
    used = {f"xmlns:{prefix}" for prefix in _PREFIX.findall(content)}
    used |= set() if xml.prefix(splice, unit) else {"xmlns"}
    attributes = "".join(f" {name}={declared[name]}" for name in sorted(used) if name in declared)
    if (approved := unit.attributes.get("approved")) in ("yes", "no"):
        attributes += f' approved="{approved}"'
    return f"<{unit.name}{attributes}>{content}</{unit.name}>"


def inserted(splice: Splice, unit: Element, declared: Namespaces, raw: str) -> Iterator[Change]:
    """An empty `raw` leaves the unit with no translation."""
    theirs, other = xml.parse((_DOCTYPE + (raw or f"<{unit.name}/>")).encode())

    def text(start: int, end: int) -> str:
        return NEWLINE.sub(splice.newline, theirs.text[start:end])

    def whole(elements: Iterator[Element]) -> list[str]:
        return [text(element.start, element.end) for element in elements]

    tag = _with_states(_start_tag(splice, unit), other)
    lacking = (f" {k}={v}" for k, v in namespaces(theirs, other, {}).items() if k not in declared)
    yield Change(unit.start, unit.inner_start, f"{tag[:-1]}{''.join(lacking)}>")
    own, kept = pairs(unit), pairs(other)
    if unit.name == "trans-unit":
        yield from _with_targets(splice, unit, whole(other.elements("seg-source", "target")))
    elif kept and unit_source(other) == unit_source(unit):
        # The translator may have split or joined the segments.
        yield Change(own[0].start, own[-1].end, text(kept[0].start, kept[-1].end))
    else:
        targets = [whole(pair.elements("target")) for pair in kept]
        if kept and len(kept) != len(own):
            sides = filter(None, (pair.first("target") or pair.first("source") for pair in kept))
            inner = (text(side.inner_start, side.inner_end) for side in sides)
            name = f"{xml.prefix(splice, unit)}target"
            targets = [[f"<{name}>{''.join(inner)}</{name}>"], *[[f"<{name}/>"]] * (len(own) - 1)]
        for index, pair in enumerate(own):
            state = kept[min(index, len(kept) - 1)] if kept else other
            if pair.name == "segment" and pair.children:
                yield Change(
                    pair.start, pair.inner_start, _with_states(_start_tag(splice, pair), state)
                )
            yield from _with_targets(splice, pair, targets[index] if kept else [])
    notes = whole(other.elements("note"))
    yield from xliff_notes.replace_notes(splice, unit, xliff_notes.is_translators, notes)


def _with_targets(splice: Splice, pair: Element, elements: Sequence[str]) -> Iterator[Change]:
    for source in list(pair.elements("source"))[:1]:
        indent = xml.indentation(splice, source.start)
        old = list(pair.elements("seg-source", "target"))
        # In place of the old target, if there is one.
        start = xliff_notes.removal(splice, old[-1]).start if old else source.end
        indent = splice.text[start : old[-1].start] if old else indent
        yield Change(start, old[-1].end if old else start, "".join(indent + e for e in elements))
        yield from (xliff_notes.removal(splice, element) for element in old[:-1])


def _with_states(tag: str, other: Element) -> str:
    """A start tag with the other element's state, and none of its own."""
    states = {name: other.attributes[name] for name in _STATES if name in other.attributes}
    for found in reversed(list(tree.ATTRIBUTE.finditer(tag))):
        if found[1] in _STATES and found[1] not in states:
            tag = tag[: found.start()].rstrip() + tag[found.end() :]
    quoted = {name: xml.escape(value).replace('"', "&quot;") for name, value in states.items()}
    return tree.with_attributes(tag, quoted)


def _start_tag(splice: Splice, element: Element) -> str:
    return splice.text[element.start : element.inner_start]


def _whole(splice: Splice, element: Element) -> str:
    return splice.text[element.start : element.end]
