"""What a protocol asks of the service, and what it gets back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dragoman.documents import formats
from dragoman.documents.formats import Format
from dragoman.models.routing.detection import Detected
from dragoman.pipeline.records import Translation
from dragoman.text.address import Formality
from dragoman.workflows.documents import Read
from dragoman.workflows.review.checked import Checked


@dataclass(frozen=True)
class Order:
    source: str | None
    """None means that the language is to be detected."""
    target: str
    alternatives: int = 0
    split: bool = True
    keeps_lines: bool = True
    """Whether a line break in plain text ends a sentence."""
    glossary: Mapping[str, str] | None = None
    """The request's own terms. They are added to the team's, and win."""
    formality: Formality | None = None
    insists_on_formality: bool = False
    """Whether the order is refused if its model cannot give that form."""
    instructions: str = ""
    insists_on_instructions: bool = False
    """Whether the order is refused if its model cannot follow them."""
    context: str = ""
    """Text in the source language that comes before each of the texts, and is not translated."""
    passes_unserved: bool = False
    """Whether a text comes back as it is, with a warning, if no model has its detected language."""
    encoding: str = "utf-8"
    """The encoding of a file that declares none."""
    bilingual: bool = False
    """Whether a file gets its source beside each translation, if its format allows that."""
    progress: Callable[[float], None] = field(default=lambda share: None)
    detected: Callable[[Detected], None] = field(default=lambda found: None)
    """This is called with a file's language, even if no model serves that language."""


class Markup(NamedTuple):
    """How a request's texts are read, if they are not plain."""

    name: str
    """The markup's name in the protocol."""
    read: Read

    @classmethod
    def named(cls, name: str) -> "Markup":
        return cls(name.upper(), formats.named(name).read)


class Sent(NamedTuple):
    """A file that a client has uploaded."""

    name: str
    format: Format
    data: bytes


class Answer(NamedTuple):
    translation: Translation
    """For markup or a file, its `sentences` are only those that need review."""
    detected: Detected
    pivot: str | None
    segments: Sequence[Checked] = ()
    """The segments of markup or a file, in order. It is empty if there is nothing to translate."""
    matches: int = 0
    """How many sentences or whole segments are exact matches from the team's memory."""
    seeming: str | None = None
    """The language that a file seems to be in, if the client has named another."""
