"""A job is a generator that yields what it needs of the model, and is sent the answer.

So a retry is plain sequential code, and still shares a batch with all other sentences.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from dragoman.boundary import TokenPair
from dragoman.pipeline.records import Finished, Text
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
Deliver = Callable[[Finished | Exception], None]


class Worker(Protocol):
    """Does one step's work on the texts of one call."""

    def jobs(self, text: Text, deliver: Deliver) -> Iterator[Job[None]]:
        """The jobs for one text. The last of them to end calls `deliver`."""


def delivering_errors(
    jobs: Callable[[], Iterable[Job[None]]], deliver: Deliver
) -> Iterator[Job[None]]:
    """Makes an error the text's result, since it must not end the other texts in its batch."""

    def guarded(job: Job[None]) -> Job[None]:
        try:
            yield from job
        except Exception as error:
            deliver(error)

    try:
        yield from map(guarded, jobs())
    except Exception as error:
        deliver(error)
