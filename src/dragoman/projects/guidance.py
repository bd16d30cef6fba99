"""What a project's own translations teach the model."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from dragoman.memory.units import MemoryUnit
from dragoman.projects.update import KnownTranslation
from dragoman.text.languages import primary
from dragoman.text.marked import BREAKS, MARKUP
from dragoman.text.sentences import sentences

_BREAK = re.compile(f"[{BREAKS}]")


class Guidance(NamedTuple):
    machine: list[MemoryUnit]
    people: list[MemoryUnit]
    """Within each, a unit beats the earlier ones with its source."""


def guidance(
    pairs: Iterable[KnownTranslation], due: Collection[str], source: str, target: str
) -> Guidance:
    """`due` are the texts to translate. The machine's stale work is no answer to any of them."""
    found = Guidance([], [])
    for pair in sorted(pairs, key=lambda pair: not pair.leaves_file):
        if not (pair.is_machine and pair.leaves_file and pair.source in due):
            units = found.machine if pair.is_machine else found.people
            units += filter(_is_plain, _units(pair, primary(source), primary(target)))
    return found


def _units(pair: KnownTranslation, source: str, target: str) -> Iterator[MemoryUnit]:
    """Its sentences too, so that a change to one of them leaves a person's others as they are."""
    ours, theirs = _sentences(pair.source, source), _sentences(pair.target, target)
    if len(ours) == len(theirs) > 1:
        ratio = len(pair.target) / len(pair.source)
        split = [MemoryUnit(*both, pair.context) for both in zip(ours, theirs, strict=True)]
        if all(0.5 < len(unit.target) / len(unit.source) / ratio < 2 for unit in split):
            yield from split
    yield MemoryUnit(pair.source, pair.target, pair.context)


def _sentences(text: str, language: str) -> list[str]:
    text = _BREAK.sub("\n", text)
    return [text[start:end] for start, end in sentences(text, language)]


def _is_plain(unit: MemoryUnit) -> bool:
    """Each side numbers its own inline markup, so two pieces of it could be mixed up."""
    markup = MARKUP.findall(unit.source)
    return bool(unit.target.strip()) and len(markup) < 2 and markup == MARKUP.findall(unit.target)
