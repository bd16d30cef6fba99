"""A job is a generator that yields what it needs of the model, and is sent the answer.

So a retry is plain sequential code, and still shares a batch with all other sentences.
"""

from collections.abc import Generator, Sequence
from typing import Any, NamedTuple, TypeVar

from dragoman.boundary import TokenPair
from dragoman.search.beam import Request


class Alignment(NamedTuple):
    """Asks for the cross-attention of each pair."""

    pairs: Sequence[TokenPair]


class Encoding(NamedTuple):
    """Asks for the encoder's states of each text."""

    sources: Sequence[Sequence[int]]


T = TypeVar("T")
Job = Generator[Request | Alignment | Encoding, Any, T]
"""A `Request` is answered with its hypotheses, and the others with a table for each item."""
