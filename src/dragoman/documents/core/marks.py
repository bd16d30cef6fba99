"""Tells whether the inline marks of two files are the same."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from dragoman.documents.core.document import Part, Segment, written
from dragoman.files import text_digest
from dragoman.text.marked import ATOMS, Mark

# Attributes that an office program renumbers whenever it saves a file.
_SERIAL = re.compile(r' (?:r:\w+|w:id|\w+:rsid\w*|xml:id|text:style-name)="[^"]*"')
_LETTER = re.compile(rf"[^\W_]|[{ATOMS}]")
_QUOTE = re.compile(r"""["'\[]""")
_PLACE, _CONTENT = 4, 6  # The lengths of the digests.


class Print(NamedTuple):
    """What is known of a mark once its text is gone."""

    place: str
    """The digest of its kind and of the words that it stands at. Punctuation does not move it."""
    content: str
    """The digest of its markup, such as a link's address."""


def prints(segment: Segment, paragraph: Sequence[Segment] = ()) -> dict[int, Print]:
    """Gives one for each mark but the closing ones, by its index among the segment's parts.

    The `paragraph` may have further segments inside the marks, such as a link's tooltip. They are
    left out, since they are translated.
    """
    if not (segment.inline.tags or segment.inline.atoms):
        return {}
    parts, letters = list(segment.inline.parts(segment.source)), [0]
    for part in parts:
        size = len(_LETTER.findall(part)) if isinstance(part, str) else part.kind == "atom"
        letters.append(letters[-1] + size)
    ends, found = closing(parts), {}
    for at, (kind, markup) in signatures(parts).items():
        for inner in paragraph if _QUOTE.search(markup) else ():
            spellings = () if inner is segment else _quoted(inner.source.text)
            markup = next((markup.replace(q, "") for q in spellings if q in markup), markup)
        place = text_digest(kind, str(letters[at]), str(letters[ends.get(at, at)]))
        content = text_digest(kind, " ".join(markup.split()) if kind != "break" else markup)
        found[at] = Print(place[:_PLACE], content[:_CONTENT])
    return found


def own(translated: Sequence[Segment], source: Sequence[str]) -> list[Mark[Any]]:
    """Gives the marks of a translated paragraph that its source lacks. A pair has both halves.

    `source` has the prints of the source's segments, packed.
    """
    ours = {each.content for text in source for each in unpacked(text)}
    found = []
    for segment in translated:
        parts = list(segment.inline.parts(segment.source))
        ends, every = closing(parts), prints(segment, translated)
        for at in (at for at, each in every.items() if each.content not in ours):
            found += [parts[at], parts[ends[at]]] if at in ends else [parts[at]]
    return [each for each in found if not isinstance(each, str)]


def outside_own(translated: Sequence[Segment], source: Sequence[str]) -> list[Segment]:
    """Leaves out the segments in the translation's own marks, such as a picture's description."""
    found = own(translated, source)
    return [each for each in translated if not any(is_inside(each, mark) for mark in found)]


def is_inside(segment: Segment, mark: Mark[Any]) -> bool:
    """Tells whether the segment is a text in the mark, such as a picture's description."""
    return any(each in _spelt(mark) for each in _quoted(segment.source.text))


def _quoted(text: str) -> tuple[str, ...]:
    return f'"{text}"', f"'{text}'", f"[{text}]"


def packed(paragraph: Sequence[Segment]) -> tuple[str, ...]:
    """Gives the prints of each segment as one text, or nothing if no segment has a mark."""
    if not any(each.inline.tags or each.inline.atoms for each in paragraph):
        return ()
    return tuple("".join(map("".join, prints(each, paragraph).values())) for each in paragraph)


def unpacked(text: str) -> list[Print]:
    size = _PLACE + _CONTENT
    starts = range(0, len(text), size)
    return [Print(text[at : at + _PLACE], text[at + _PLACE : at + size]) for at in starts]


def kind_of(part: Part) -> str:
    return "text" if isinstance(part, str) else part.kind


def indices(parts: Sequence[Part]) -> list[int]:
    """Gives those of all marks but the closing ones."""
    return [index for index, part in enumerate(parts) if kind_of(part) not in ("text", "close")]


def closing(parts: Sequence[Part]) -> dict[int, int]:
    """Gives the index of each closing mark, by that of its opening one."""
    found, stack = {}, []
    for index, part in enumerate(parts):
        if kind_of(part) == "open":
            stack.append(index)
        elif kind_of(part) == "close":
            found[stack.pop()] = index
    return found


def signatures(parts: Sequence[Part]) -> dict[int, tuple[str, str]]:
    """Gives each mark's kind and markup, by its index."""
    ends = closing(parts)
    return {
        at: (
            kind_of(parts[at]),
            _spelt(parts[at]) + (_spelt(parts[ends[at]]) if at in ends else ""),
        )
        for at in indices(parts)
    }


def _spelt(raw: Any) -> str:
    """A format's marks hold its markup as texts, or as tuples of them."""
    if isinstance(raw, Mark):
        return _spelt_rst(raw) if hasattr(raw.raw, "refers_to") else _spelt(raw.raw)
    if isinstance(raw, tuple):
        return getattr(raw, "identity", "") or "".join(map(_spelt, raw))
    return _SERIAL.sub("", written(raw)) if isinstance(raw, str) or callable(raw) else ""


def _spelt_rst(mark: Mark[Any]) -> str:
    """reStructuredText's markup holds its offsets too, and the words that are translated."""
    markup = mark.raw
    is_address = markup.kind == "reference" and bool(markup.target)
    names_target = markup.kind != "emphasis" and not (markup.target or markup.is_anonymous)
    shown = markup.text if names_target or mark.kind in ("atom", "anchor") else ""
    return f"{markup.kind} {'' if is_address else markup.sign} {markup.target}{shown}"
