"""Lets a translation's records follow it when a person has moved or renamed its file."""

from collections import deque
from collections.abc import Callable, Mapping, Set
from dataclasses import replace
from functools import cache

from dragoman.projects.likeness import Likeness, is_alike
from dragoman.projects.paths import Target
from dragoman.projects.records import Section
from dragoman.projects.state import StateFile


def follow(
    state: StateFile, targets: Mapping[str, Target], read: Callable[[Target], Set[str]]
) -> None:
    """Gives each translated file that has no records those that it had under its old name.

    `targets` are those of one language, by their names. `read` gives the digests that a file has.
    """
    if not targets:
        return
    code = next(iter(targets.values())).language
    old = {
        name: section
        for (name, language), section in state.sections.items()
        if language == code and (section.records or section.pending)
    }
    waiting = deque(n for n, each in targets.items() if old and n not in old and each.path.exists())
    if not waiting:
        return
    recorded = {name: _digests(section) for name, section in old.items()}
    likeness, found = Likeness(recorded), cache(lambda name: read(targets[name]))
    by_origin = {section.origin: name for name, section in old.items()}

    def is_vacated(name: str) -> bool:
        """Another file may have moved up into its place, as when pages are renumbered."""
        if name not in old:
            return False
        if not state.file(name).exists():
            return True
        has_other = name in targets and bool(found(name))
        return has_other and not is_alike(found(name), recorded[name])

    moved: dict[str, Section] = {}
    while waiting:
        target = targets[name := waiting.popleft()]
        origin = state.name(target.source)
        # Where only the pattern of `out` has changed, the source tells.
        candidates = [*likeness.alike(found(name), target.path), by_origin.get(origin, "")]
        if before := next(filter(is_vacated, candidates), None):
            moved[name] = replace(old.pop(before), origin=origin)
            likeness.remove(before)
            del state.sections[before, code]
            if state.file(before).exists():
                waiting.append(before)
    for name, section in moved.items():
        earlier = state.sections.get((name, code), Section()).earlier
        state.sections[name, code] = replace(section, earlier=earlier | section.earlier)


def _digests(section: Section) -> set[str]:
    records = (each for each in section.records or section.pending if each.translation)
    return {digest for each in records for digest in (each.source, *each.translation) if digest}
