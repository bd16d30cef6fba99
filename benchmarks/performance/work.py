"""Counts the work that the engine is given."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from unittest.mock import patch

from dragoman.backends.native import NativeDecoding
from dragoman.search.beam import Search


@dataclass
class Work:
    source_tokens: int = 0
    rows: int = 0
    """Of the decoder."""


@contextmanager
def counted() -> Iterator[Work]:
    work, add, step = Work(), NativeDecoding.add, NativeDecoding.step

    def counted_add(self, sources):
        work.source_tokens += sum(map(len, sources))
        return add(self, sources)

    def counted_step(self, rows, *rest):
        work.rows += len(rows.slots)
        return step(self, rows, *rest)

    # The engine's own search steps out of sight. Its plain twin asks for the same rows.
    plain = patch("dragoman.pipeline.batch.fastest_search", Search)
    with plain, patch.multiple(NativeDecoding, add=counted_add, step=counted_step):
        yield work
