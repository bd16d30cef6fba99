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
    """The most replicas that may run this work."""
    in_process: int
    """How many of those replicas are threads of the caller's process."""


class Work(NamedTuple):
    """What the texts of one stream have in common."""

    batch_key: BatchKey
    step: LocalStep
    shared_weights: bytes | None
    model: LoadedModel | None
    """It is None when sent to another process, which opens the model for itself."""
    memory: str = ""
    """Names the settings' memory for another process, so that the memory is sent only once."""
    glossary: str = ""
    """Names the settings' glossary in the same way."""


class Task(NamedTuple):
    stream: int
    number: int
    text: Text
    weight: int
    """An estimate of the number of sentences in the text."""


class Result(NamedTuple):
    stream: int
    number: int
    outcome: Finished | Exception


class Status(NamedTuple):
    """What a replica reports to the scheduler."""

    results: list[Result]
    loads: dict[BatchKey, int]
    """How many sentences the replica has in flight or waiting."""


class Assignment(NamedTuple):
    """What the scheduler gives a replica."""

    opened: dict[int, Work]
    """The streams that are new to this replica."""
    tasks: list[Task]
    closed: list[int]
    """The streams that have ended, or were cancelled."""
    threads: int
