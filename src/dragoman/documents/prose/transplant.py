"""Gives a segment the translation that a segment of another file holds, with its markup."""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from dragoman.documents.core.document import Part, Segment
from dragoman.documents.core.marks import closing, indices, kind_of, signatures
from dragoman.documents.core.splice import Splice
from dragoman.text.marked import MARKUP, Marked, Tag

if TYPE_CHECKING:
    from dragoman.documents.office.runs import Paragraph


def runs_of(segment: Segment) -> "Paragraph | None":
    """The segment's paragraph, if it is from an office file."""
    return None if isinstance(segment.writer, Splice) else cast("Paragraph | None", segment.writer)


def transplant(theirs: Segment, ours: Segment, is_same_source: bool) -> bool:
    """Gives `ours` the text of `theirs`, with our own marks, as they may be changed or renumbered.

    It tells whether that is possible. Unless `is_same_source`, a mark that the translation lacks is
    taken to be new, and only a model can place that. A mark that has no equal in ours becomes one
    of the same kind, so text that is written to a file with addresses needs `following.py`.
    """
    our_runs, their_runs = runs_of(ours), runs_of(theirs)
    is_office = bool(our_runs and their_runs)
    if is_office and is_same_source and theirs.source[:2] == ours.source[:2]:
        return True
    own, other = _parts(ours), _parts(theirs)
    partners = _partners(own, other)
    our_ends, their_ends = closing(own), closing(other)
    taken = set(partners.values())
    lacking = [index for index in indices(own) if index not in taken]
    if not is_same_source and any(kind_of(own[i]) in ("open", "atom") for i in lacking):
        return False
    parts: list[Part] = []
    ends: list[Part] = []
    for index, part in enumerate(other):
        if kind_of(part) == "close":
            parts.append(ends.pop())
        elif index in partners:
            parts.append(own[partners[index]])
            ends += [own[our_ends[partners[index]]]] if kind_of(part) == "open" else []
        elif isinstance(part, str) or not is_office or part.kind == "break":
            parts.append(part)
            ends += [other[their_ends[index]]] if kind_of(part) == "open" else []
        elif part.kind != "anchor":  # The mark points into its own file.
            return False
    # Missing anchors are added, since the file needs a footnote's mark or a bookmark's end.
    parts += [own[i] for i in lacking if kind_of(own[i]) == "anchor"]
    if our_runs and their_runs and not our_runs.keep_formats(their_runs):
        return False
    text = MARKUP.sub(" ", theirs.source.text) if is_office else theirs.source.text
    ours.kept, ours.translation = parts, Marked(text)
    return True


def as_translation(theirs: Segment, ours: Segment) -> Marked:
    """Their text with our markup, as a model would have given it. Tags that do not fit are lost."""
    own, other = (list(each.inline.parts(each.source)) for each in (ours, theirs))
    partners = _partners(own, other)
    atoms = iter(ours.inline.atoms)
    characters = {
        at: next(atoms) for at, part in enumerate(own) if kind_of(part) in ("atom", "break")
    }
    numbers = {at: n for n, at in enumerate(a for a in indices(own) if a not in characters)}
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


def _partners(own: Sequence[Part], other: Sequence[Part]) -> dict[int, int]:
    """Pairs the other's marks with our equal ones, and the rest by kind and in order."""
    partners: dict[int, int] = {}
    ours, theirs = signatures(own), signatures(other)
    for length in (2, 1):
        free: dict[tuple[str, ...], deque[int]] = defaultdict(deque)
        taken = set(partners.values())
        for index, signature in ours.items():
            if index not in taken:
                free[signature[:length]].append(index)
        for index, signature in theirs.items():
            if index not in partners and (waiting := free[signature[:length]]):
                partners[index] = waiting.popleft()
    return partners
