"""How a sentence is searched."""

import math
from dataclasses import dataclass
from typing import Literal

from dragoman.errors import InputError, check_choices

MAX_BEAM = 256
MAX_LENGTH = 8192
MAX_CONTEXT = 16


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    """Lengths count tokens, the end token included. A model's folder holds its defaults."""

    beam: int = 4
    length_penalty: float = 1.0
    penalty_form: Literal["power", "paper"] = "power"
    """Log-probabilities are divided by n^a, or by the paper's ((5 + n) / 6)^a."""
    coverage_penalty: float = 0.0
    """GNMT's beta: how much a hypothesis loses for source tokens that it did not attend to."""
    early_stopping: bool | Literal["never"] = True
    """With True, search ends once `beam` hypotheses have ended. With False, it goes on while a
    running one would beat them at its present length, and with "never" at any length."""
    min_length: int = 0
    max_length: int | None = None
    """If None, `length_ratio` times the source's length plus `length_margin`."""
    length_ratio: float = 2.0
    length_margin: int = 50
    no_repeat_ngram: int = 0
    gap: float | None = None
    """A shortcut: a hypothesis is dropped once its log-probability is this far below the step's
    best, or once a better one has the same last three tokens. None searches in full."""
    shortlist: bool = False
    """A shortcut: the backend may leave out ids that it takes for unlikely."""

    def __post_init__(self) -> None:
        check_choices(self)
        for name, least, most in (
            ("beam", 1, MAX_BEAM),
            ("min_length", 0, MAX_LENGTH),
            ("max_length", 1, MAX_LENGTH),
            ("length_margin", 1, MAX_LENGTH),
            ("no_repeat_ngram", 0, MAX_LENGTH),
        ):
            if (value := getattr(self, name)) is not None:
                check_count(name, value, least, most)
        if not -10 <= self.length_penalty <= 10:
            raise InputError(f"length_penalty is {self.length_penalty}; choose from -10 to 10")
        if not 0 <= self.coverage_penalty <= 10:
            raise InputError(f"coverage_penalty is {self.coverage_penalty}; choose from 0 to 10")
        if not 0 <= self.length_ratio <= 100:
            raise InputError(f"length_ratio is {self.length_ratio}; choose from 0 to 100")
        if self.early_stopping not in (True, False, "never"):
            raise InputError("early_stopping must be True, False or 'never'")

    def length_limit(self, source_length: int) -> int:
        relative = math.ceil(self.length_ratio * source_length) + self.length_margin
        return self.max_length or max(relative, self.min_length)

    def penalty(self, length: int) -> float:
        base = (5 + length) / 6 if self.penalty_form == "paper" else length
        return math.pow(base, self.length_penalty)


def check_count(name: str, value: object, least: int, most: int) -> None:
    if not isinstance(value, int) or not least <= value <= most:
        raise InputError(f"{name} is {value!r}; choose a whole number from {least} to {most}")
