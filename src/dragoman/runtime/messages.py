"""What the scheduler and a replica tell each other. All of it can be pickled."""

from typing import NamedTuple

from dragoman.pipeline.model import LoadedModel
from dragoman.pipeline.records import Finished, Text
from dragoman.runtime.steps import LocalStep


class BatchKey(NamedTuple):
    """Work that can share a batch."""

    model: str
    urgency: int
    """A step costs in proportion to the sentences in it, so a short request would be slow in a
    batch that a document has filled. It gets a batch of its own, for which less urgent ones wait.
    The usual urgency is 0."""
    batch_size: int
    """The most sentences in each replica's batch."""
    replicas: int
    """The most that may run it."""
    in_process: int
    """How many of those are threads of the caller's process."""


class Work(NamedTuple):
    """What the texts of one stream have in common."""

    batch_key: BatchKey
    step: LocalStep
    shared_weights: bytes | None
    model: LoadedModel | None
    """None on its way to another process, which opens the model for itself."""
    memory: str = ""
    """On its way to another process: a name for the settings' memory, which is sent only once."""
    glossary: str = ""
    """The same for their glossary."""


class Task(NamedTuple):
    stream: int
    number: int
    text: Text
    weight: int
    """A guess at its sentences."""


class Result(NamedTuple):
    stream: int
    number: int
    outcome: Finished | Exception


class Status(NamedTuple):
    """From a replica."""

    results: list[Result]
    loads: dict[BatchKey, int]
    """The sentences that it has in flight or waiting."""


class Assignment(NamedTuple):
    """To a replica."""

    opened: dict[int, Work]
    """The streams that it has not heard of."""
    tasks: list[Task]
    closed: list[int]
    """The streams that have ended, or were cancelled."""
    threads: int
