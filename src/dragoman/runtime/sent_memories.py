"""Sends a memory or a glossary to a replica's process once, however many streams use it."""

from dataclasses import replace
from typing import Any

from dragoman.pipeline.settings import Settings
from dragoman.runtime.messages import Work

_MOST = 4  # Of each kind.


class SentMemories:
    """Each end of a pipe has one. They see the same work in the same order, and so agree."""

    def __init__(self) -> None:
        # By name, the least recently used first.
        self._known: dict[str, dict[str, Any]] = {"memory": {}, "glossary": {}}

    def packed(self, work: Work) -> Work:
        if not isinstance(settings := work.settings, Settings):
            return work
        if memory := settings.memory:
            # One that was sent without its index would be indexed by each process.
            work = work._replace(memory=f"{memory.digest} {settings.adapt}")
            if self._use("memory", work.memory, True):
                settings = replace(settings, memory=None)
        if glossary := settings.glossary:
            work = work._replace(glossary=str(id(glossary)))  # Holding it keeps the id its own.
            if self._use("glossary", work.glossary, glossary):
                settings = replace(settings, glossary=None)
        return work._replace(settings=settings)

    def unpacked(self, work: Work) -> Work:
        if not isinstance(settings := work.settings, Settings):
            return work
        for kind, name in (("memory", work.memory), ("glossary", work.glossary)):
            if name:
                value = getattr(settings, kind) or self._known[kind][name]
                self._use(kind, name, value)
                settings = replace(settings, **{kind: value})
        return work._replace(settings=settings)

    def _use(self, kind: str, name: str, value: object) -> bool:
        """Tells whether it was known."""
        known = self._known[kind]
        was_known = known.pop(name, None) is not None
        known[name] = value
        if len(known) > _MOST:
            del known[next(iter(known))]
        return was_known
