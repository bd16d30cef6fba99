"""Sends a memory or a glossary to a replica's process once, however many streams use it."""

from dataclasses import replace
from typing import Any

from cachetools import LRUCache

from dragoman.runtime.messages import Work

_MOST = 4  # Of each kind.


class SentMemories:
    """Each end of a pipe has one. They see the same work in the same order, and so agree."""

    def __init__(self) -> None:
        self._known = {kind: LRUCache[str, Any](_MOST) for kind in ("memory", "glossary")}

    def packed(self, work: Work) -> Work:
        """Names the work's memory and glossary, and leaves out those that were sent before."""
        if not (settings := work.step.settings):
            return work
        if settings.memory:
            # A memory that was sent without its index would be indexed by each process.
            work = work._replace(memory=f"{settings.memory.digest} {settings.adapt}")
        if settings.glossary:
            work = work._replace(glossary=str(id(settings.glossary)))
        for kind, known in self._known.items():
            if name := getattr(work, kind):
                if known.get(name):
                    settings = replace(settings, **{kind: None})  # type: ignore[arg-type]
                else:  # Holding on to a glossary keeps its id from being reused.
                    known[name] = settings.glossary if kind == "glossary" else True
        return work._replace(step=replace(work.step, settings=settings))

    def unpacked(self, work: Work) -> Work:
        if not (settings := work.step.settings):
            return work
        for kind, known in self._known.items():
            if name := getattr(work, kind):
                known[name] = getattr(settings, kind) or known[name]
                settings = replace(settings, **{kind: known[name]})
        return work._replace(step=replace(work.step, settings=settings))
