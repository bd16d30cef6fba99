"""A memory's units, as they are given and as they are looked up."""

from typing import NamedTuple

from dragoman.text.composing import composed


class MemoryUnit(NamedTuple):
    source: str
    target: str
    context: str = ""
    """What distinguishes it from a unit with the same source, such as a PO entry's msgctxt."""
    numbers: tuple[int, ...] = ()
    """For a plural form, the numbers below 200 that take it."""


class Match(NamedTuple):
    source: str
    target: str
    similarity: float
    """How alike its source and the text that was looked up are, from 0 to 1."""


def comparable(text: str) -> str:
    """A source as it is looked up: with single spaces and composed accents."""
    return composed(" ".join(text.split()))


def has_sign(text: str) -> bool:
    """Whether it could have a mnemonic."""
    return "&" in text or "_" in text or "~" in text
