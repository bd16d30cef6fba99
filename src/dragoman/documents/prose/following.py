"""Carries a change of a source's inline markup into its translation.

A link, a code span or the like changes only if it is a copy of one in the old source, and that very
one has changed. Any other is the translator's own, and stays.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from dragoman.documents.core.document import Part, Segment
from dragoman.documents.core.marks import Print, closing, is_inside, prints
from dragoman.text.marked import Mark


class Followed(NamedTuple):
    parts: list[Part]
    """The translation's words, with the markup that it should have now."""
    is_changed: bool
    """Whether the source's markup has changed at all."""
    has_own: bool
    """Whether the translation has markup of its own."""
    is_passed_over: bool
    """Whether something changed in the source of which the translation has no copy."""
    lacks_new: bool
    """Whether the source has new markup, which only a model or a person can place."""
    inner: list[tuple[Segment, Segment]]
    """Each text inside a mark that follows the source, such as a tooltip, with the source's."""


def followed(
    theirs: Segment,
    their_paragraph: Sequence[Segment],
    ours: Segment,
    our_paragraph: Sequence[Segment],
    old: Sequence[Print] | None,
) -> Followed:
    """`old` is the markup of the source that `theirs` translates, which had the same words.

    It is None if the words have changed too, and then no markup of the translation's does.
    """
    new, found = prints(ours, our_paragraph), prints(theirs, their_paragraph)
    old = list(new.values()) if old is None else old
    successors = _successors(old, new)
    fates: dict[str, list[int | None]] = defaultdict(list)
    for at, each in enumerate(old):
        fates[each.content].append(successors.get(at))
    # Where equal marks have changed in different ways, nobody can tell which is which.
    heirs = {
        content: own
        for content, own in fates.items()
        if len({None if at is None else new[at].content for at in own}) == 1
    }
    # A translator may have made the change already.
    for at, each in new.items():
        if each.content not in fates:
            heirs.setdefault(each.content, []).append(at)
    partners: dict[int, int | None] = {}
    for at, each in found.items():
        if waiting := heirs.get(each.content):
            partners[at] = waiting.pop(0) if len(waiting) > 1 else waiting[0]
    there = {found[at].content if to is None else new[to].content for at, to in partners.items()}
    changed = {to for at, to in successors.items() if new[to].content != old[at].content}
    added = [at for at in new if at not in successors.values()]
    own, other = _parts(ours), _parts(theirs)
    inner = [
        pair
        for at, to in partners.items()
        if to is not None
        for pair in zip(
            _inside(other, at, their_paragraph), _inside(own, to, our_paragraph), strict=False
        )
    ]
    lacking = [own[at] for at in added if new[at].content not in there]
    marks = [each for each in lacking if not isinstance(each, str)]
    return Followed(
        [*_rewritten(other, own, partners), *(m for m in marks if m.kind == "anchor")],
        is_changed=bool(changed or added) or len(old) != len(successors),
        has_own=any(each.content not in heirs for each in found.values()),
        is_passed_over=any(new[at].content not in there for at in changed),
        lacks_new=any(each.kind in ("open", "atom") for each in marks),
        inner=inner,
    )


def _inside(parts: Sequence[Part], at: int, paragraph: Sequence[Segment]) -> list[Segment]:
    if len(paragraph) < 2:
        return []
    halves = parts[at], parts[closing(parts).get(at, at)]
    found = (s for s in paragraph if not s.marks)
    return [s for s in found if any(isinstance(m, Mark) and is_inside(s, m) for m in halves)]


def _parts(segment: Segment) -> list[Part]:
    return list(segment.inline.parts(segment.source))


def _successors(old: Sequence[Print], new: dict[int, Print]) -> dict[int, int]:
    """Pairs the old source's marks with the new one's: equal ones, and those on the same words."""
    found: dict[int, int] = {}
    keys: list[Callable[[Print], Hashable]] = [tuple, lambda p: p.place, lambda p: p.content]
    for step, key in enumerate(keys):
        groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        taken = set(found.values())
        for at, each in enumerate(old):
            groups[key(each)][0].extend([] if at in found else [at])
        for at, each in new.items():
            groups[key(each)][1].extend([] if at in taken else [at])
        for before, now in groups.values():
            if step != 1 or len(before) == len(now):
                found |= zip(before, now, strict=False)
    return found


def _rewritten(
    theirs: Sequence[Part], ours: Sequence[Part], partners: dict[int, int | None]
) -> list[Part]:
    """A mark whose partner is None has left the source."""
    our_ends, their_ends = closing(ours), closing(theirs)
    parts: list[Part | None] = list(theirs)
    for at, to in partners.items():
        mark = theirs[at]
        # Without a line break or a picture, the words around it would not fit together.
        if to is None and not isinstance(mark, str) and mark.kind in ("break", "atom"):
            continue
        parts[at] = None if to is None else ours[to]
        if at in their_ends:
            parts[their_ends[at]] = None if to is None else ours[our_ends[to]]
    return [part for part in parts if part is not None]
