"""What a translator into one language consults: the glossary, and similar translations."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from rapidfuzz import fuzz, process

from dragoman.memory.reading import read_memory
from dragoman.projects.config import Project
from dragoman.projects.rows import Field
from dragoman.projects.terms import glossary_for, memories_for
from dragoman.projects.update import SIMILAR
from dragoman.text.direction import Direction
from dragoman.text.languages import normalise

_MOST_MATCHES = 3


class NearMatch(NamedTuple):
    source: str
    text: str
    percent: int
    origin: str
    """The memory's name, or empty for one of the project's own translations."""


class References:
    def __init__(self, project: Project, source: str, language: str) -> None:
        """`language` is as the user wrote it, since it may be part of a path."""
        self.direction = direction = Direction(source, normalise(language))
        self.glossary = glossary_for(project, language)
        self._memories = [
            (path.name, read_memory(path, direction, project.files[0].encoding))
            for path in map(Path, memories_for(project, language))
        ]

    def terms(self, texts: Iterable[str]) -> dict[str, str]:
        """The glossary's entries that occur in these sources."""
        if not self.glossary:
            return {}
        return {term.entry: term.target for text in texts for term in self.glossary.find(text)}

    def near(self, text: str, approved: Sequence[Field]) -> list[NearMatch]:
        """The best first. Of equally good ones, the project's own come first."""
        # The approved texts change with each save, so an index of them would never be up to date.
        sources = [each.source for each in approved]
        own = process.extract(text, sources, scorer=fuzz.ratio, limit=50, score_cutoff=SIMILAR)
        found = [NearMatch(source, approved[at].text, int(ratio), "") for source, ratio, at in own]
        found += [
            NearMatch(source, target, int(100 * similarity), name)
            for name, memory in reversed(self._memories)
            for source, target, similarity in memory.near(text, _MOST_MATCHES)
            if 100 * similarity >= SIMILAR
        ]
        distinct: dict[str, NearMatch] = {}
        for match in sorted(found, key=lambda each: -each.percent):
            distinct.setdefault(match.text, match)
        return list(distinct.values())[:_MOST_MATCHES]
