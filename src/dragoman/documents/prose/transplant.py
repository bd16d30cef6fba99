"""Gives a segment the translation that a segment of another file holds, with its markup."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, cast

from dragoman.documents.core.document import Part, Segment, written
from dragoman.documents.core.splice import Splice
from dragoman.text.marked import MARKUP, Mark, Marked, Tag

if TYPE_CHECKING:
    from dragoman.documents.office.runs import Paragraph

Fit = Literal["exact", "guessed", "impossible"]
# Attributes that an office program renumbers whenever it saves a file.
_SERIAL = re.compile(r' (?:r:\w+|w:id|\w+:rsid\w*|xml:id|text:style-name)="[^"]*"')


def runs_of(segment: Segment) -> "Paragraph | None":
    """The segment's paragraph, if it is from an office file."""
    return None if isinstance(segment.writer, Splice) else cast("Paragraph | None", segment.writer)


def transplant(theirs: Segment, ours: Segment, is_same_source: bool) -> Fit:
    """Gives `ours` the text of `theirs`, with our own marks, as they may be changed or renumbered.

    The fit is "guessed" if a mark has no equal in ours. Unless `is_same_source`, a mark that the
    translation lacks is taken to be new, and only a model can place that.
    """
    our_runs, their_runs = runs_of(ours), runs_of(theirs)
    is_office = bool(our_runs and their_runs)
    if is_office and is_same_source and theirs.source[:2] == ours.source[:2]:
        return "exact"
    own, other = _parts(ours), _parts(theirs)
    partners, is_exact = _partners(own, other)
    closing, their_closing = _closing(own), _closing(other)
    taken = set(partners.values())
    lacking = [index for index in _marks(own) if index not in taken]
    if not is_same_source and any(_kind(own[i]) in ("open", "atom") for i in lacking):
        return "impossible"
    parts: list[Part] = []
    ends: list[Part] = []
    for index, part in enumerate(other):
        if _kind(part) == "close":
            parts.append(ends.pop())
        elif index in partners:
            parts.append(own[partners[index]])
            ends += [own[closing[partners[index]]]] if _kind(part) == "open" else []
        elif isinstance(part, str) or not is_office or part.kind == "break":
            parts.append(part)
            ends += [other[their_closing[index]]] if _kind(part) == "open" else []
        elif part.kind != "anchor":  # The mark points into its own file.
            return "impossible"
    # Missing anchors are added, since the file needs a footnote's mark or a bookmark's end.
    parts += [own[i] for i in lacking if _kind(own[i]) == "anchor"]
    if our_runs and their_runs and not our_runs.keep_formats(their_runs):
        return "impossible"
    text = MARKUP.sub(" ", theirs.source.text) if is_office else theirs.source.text
    ours.kept, ours.translation = parts, Marked(text)
    return "exact" if is_exact else "guessed"


def as_translation(theirs: Segment, ours: Segment) -> Marked:
    """Their text with our markup, as a model would have given it. Tags that do not fit are lost."""
    own, other = (list(each.inline.parts(each.source)) for each in (ours, theirs))
    partners, _ = _partners(own, other)
    atoms = iter(ours.inline.atoms)
    characters = {
        at: next(atoms) for at, part in enumerate(own) if _kind(part) in ("atom", "break")
    }
    numbers = {at: n for n, at in enumerate(a for a in _marks(own) if a not in characters)}
    text, tags, stack = "", dict[int, Tag](), [-1]
    for at, part in enumerate(other):
        number = numbers.get(partners.get(at, -1), -2)
        if isinstance(part, str):
            text += part
        elif part.kind == "close":
            if (closed := stack.pop()) in tags:
                tags[closed] = tags[closed]._replace(end=len(text))
        elif part.kind in ("atom", "break"):
            text += characters.get(partners.get(at, -1), "")
        else:
            tags[number] = Tag(len(text), len(text), stack[-1])
            stack += [number] if part.kind == "open" else []
    found = tuple(tags[n] for n in range(len(numbers)) if n in tags)
    fits = [tag.parent for tag in found] == [tag.parent for tag in ours.source.tags]
    return Marked(text, found if fits else (), mnemonic=theirs.request.mnemonic)


def _parts(segment: Segment) -> list[Part]:
    if runs := runs_of(segment):
        return [part for part, _ in runs.formatted()]
    return list(segment.parts())


def _kind(part: Part) -> str:
    return "text" if isinstance(part, str) else part.kind


def _marks(parts: Sequence[Part]) -> list[int]:
    return [index for index, part in enumerate(parts) if _kind(part) not in ("text", "close")]


def _closing(parts: Sequence[Part]) -> dict[int, int]:
    closing, stack = {}, []
    for index, part in enumerate(parts):
        if _kind(part) == "open":
            stack.append(index)
        elif _kind(part) == "close":
            closing[stack.pop()] = index
    return closing


def _partners(own: Sequence[Part], other: Sequence[Part]) -> tuple[dict[int, int], bool]:
    """Pairs the other's marks with our equal ones, and the rest by kind and in order."""
    partners: dict[int, int] = {}
    ours, theirs = _signatures(own), _signatures(other)
    is_exact = sorted(ours.values()) == sorted(theirs.values())
    for length in (2, 1):
        free: dict[tuple[str, ...], deque[int]] = defaultdict(deque)
        taken = set(partners.values())
        for index, signature in ours.items():
            if index not in taken:
                free[signature[:length]].append(index)
        for index, signature in theirs.items():
            if index not in partners and (waiting := free[signature[:length]]):
                partners[index] = waiting.popleft()
    return partners, is_exact


def _signatures(parts: Sequence[Part]) -> dict[int, tuple[str, str]]:
    closing = _closing(parts)
    return {
        index: (
            _kind(parts[index]),
            _spelt(parts[index]) + _spelt(parts[closing.get(index, index)]),
        )
        for index in _marks(parts)
    }


def _spelt(raw: Any) -> str:
    """A format's marks hold its markup as texts, or as tuples of them."""
    if isinstance(raw, Mark):
        return _spelt(raw.raw)
    if hasattr(raw, "refers_to"):  # reStructuredText's markup holds its offsets too.
        shown = "" if raw.kind == "emphasis" else raw.text
        return f"{raw.kind} {raw.sign} {raw.target}{shown}"
    if isinstance(raw, tuple):
        return "".join(map(_spelt, raw))
    return _SERIAL.sub("", written(raw)) if isinstance(raw, str) or callable(raw) else ""
