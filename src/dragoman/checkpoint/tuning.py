"""The values that suit one model and not another. docs/models.md describes each."""

import re
from dataclasses import dataclass
from typing import Literal

from dragoman.errors import InputError, check_choices


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """The defaults are cautious, for a family whose values were never measured."""

    gap: float = 2.0
    """Search drops a hypothesis whose log-probability is this far below the best one's."""
    longest_sentence: int = 160
    """In tokens. Models learn from sentences, and drop clauses well before their window is full."""
    least_ratio: float = 0.4
    """An output with fewer tokens than this for each of the source's has left something out."""
    least_ratio_of_sentences: float = 0.7
    """Replaces `least_ratio` where the source seems to be several sentences and the output one."""
    most_ratio: float = 4.0
    """An output with more tokens than this for each of the source's has run away."""
    doubtful_below: float = -0.8
    """An output may be invented if the mean log-probability of its tokens is below this."""
    unsure_below: float = -1.5
    """An output whose mean is below this gets a warning, even if it has no fault."""
    invented_below: float = 1.5
    """An output counts as invented if its source raises that mean by less than this."""
    mended_above: float = 2.5
    """The bar for a retry after an invention. It is higher, or one of many would pass by luck."""
    name_stand_ins: tuple[str, ...] = ()
    """The model sees these in place of names that it cannot spell, or codes if there are none."""
    code_stand_ins: tuple[str, str] = ("X", "Z")
    """With a number, these replace other spans: one on the first try, the other on later tries."""
    phrase_bonus: float = 3.0
    """Added to the log-probability of each token of a phrase that search is forced to write."""
    alignment_layer: int | None = None
    """The decoder layer, from 0, that aligns words. If None, `alignment_step` decides which."""
    alignment_step: Literal["input", "output"] = "output"
    """Whether attention finds a word's source as the decoder writes it, or as it reads it back."""

    def __post_init__(self) -> None:
        check_choices(self)
        for name in ("gap", "most_ratio", "phrase_bonus"):
            if not 0 < getattr(self, name) <= 100:
                raise InputError(f"{name} must be above 0, and at most 100")
        if self.longest_sentence < 8:
            raise InputError("longest_sentence must be at least 8")
        stand_ins = (*self.name_stand_ins, *self.code_stand_ins)
        if not all(re.fullmatch(r"[^\W\d_]+", stand_in) for stand_in in stand_ins):
            raise InputError("a stand-in must be made of letters")


# Chosen with t5-small on newstest2013. The names neither inflect nor translate.
_T5 = Tuning(
    gap=0.7,
    least_ratio=0.55,
    least_ratio_of_sentences=0.85,
    most_ratio=3.0,
    doubtful_below=-0.55,
    unsure_below=-0.9,
    invented_below=2.3,
    mended_above=3.5,
    alignment_step="input",
    name_stand_ins=("Novak", "Kovac", "Malik", "Petrov", "Tanaka", "Okafor", "Moreno", "Lindgren"),
)


def family_tuning(family: str | None) -> Tuning:
    if family == "firefox":
        return Tuning(longest_sentence=128)  # Where Firefox cuts a sentence.
    return _T5 if family == "t5" else Tuning()
