"""The texts that go into a step, or come out of one."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from dragoman.pipeline.records import Text


class Flow(NamedTuple):
    texts: Iterator[Text]
    is_ready: Callable[[], bool]
    """Whether the next text will come without waiting for the caller's input."""
