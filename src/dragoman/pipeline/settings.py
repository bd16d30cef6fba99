"""How one model is to translate."""

from dataclasses import dataclass, field
from typing import NamedTuple

from dragoman.errors import InputError
from dragoman.memory.store import Memory
from dragoman.options import SearchOptions
from dragoman.text.address import Formality as Formality
from dragoman.text.glossary import Glossary
from dragoman.text.lines import MAX_LINE
from dragoman.text.typesetting import Typesetter


class ChosenForm(NamedTuple):
    """A form of address, with the languages of the whole route, which are also the memory's."""

    form: Formality
    source: str | None
    target: str | None


@dataclass(frozen=True, kw_only=True)
class Settings:
    search: SearchOptions
    split: bool
    guard: bool
    alternatives: int
    context: int
    into_pivot: bool = False
    """Whether this is the first of two legs. The glossary and the memory are the whole route's."""
    glossary: Glossary | None = None
    memory: Memory | None = None
    adapt: bool = False
    """Whether the memory's near matches steer the model."""
    formality: Formality | None = None
    chosen_form: ChosenForm | None = None
    """The form that a memory's exact match must not contradict."""
    instructions: str = ""
    background: str = ""
    """Text that comes before every other. These two are for a model that follows instructions."""
    earlier: tuple[tuple[str, str], ...] = ()
    """Sentences, each with its translation, that the model is shown before every other."""
    typesetter: Typesetter = field(default_factory=Typesetter)
    """It has the languages of the whole route."""


def check_text(text: object) -> None:
    if not isinstance(text, str):
        raise InputError(f"expected text, not {type(text).__name__}; pass a str")
    if len(text) > MAX_LINE:
        raise InputError(f"a text is longer than {MAX_LINE:,} characters; split it into lines")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"character {error.start + 1} of a text is a byte that was not decoded; "
            "convert the text to UTF-8"
        ) from None
