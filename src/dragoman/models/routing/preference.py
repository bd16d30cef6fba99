"""What a user who names no model says about the one that is chosen."""

from collections.abc import Sequence
from dataclasses import dataclass

from dragoman.errors import InputError

HUB, FIREFOX = "hub", "firefox"
FAST, BEST = "fast", "best"


@dataclass(frozen=True)
class Preference:
    """None stands for a value that was not given, which is `hub` or `fast`."""

    catalogue: str | None = None
    quality: str | None = None

    def __post_init__(self) -> None:
        if self.catalogue not in (None, HUB, FIREFOX):
            raise InputError(f"there is no catalogue {self.catalogue!r}; choose {HUB} or {FIREFOX}")
        if self.quality not in (None, FAST, BEST):
            raise InputError(f"there is no quality {self.quality!r}; choose {FAST} or {BEST}")
        if self.wants_best and self.catalogue == FIREFOX:
            raise InputError(
                "Firefox's models are all fast ones; give either --quality best or "
                "--catalogue firefox"
            )

    @property
    def wants_best(self) -> bool:
        return self.quality == BEST

    @property
    def flag(self) -> str | None:
        """The flag by which it asks for a model to be chosen, if it does."""
        return "--quality best" if self.wants_best else "--catalogue" if self.catalogue else None

    def check(self, models: Sequence[object]) -> None:
        """Refuses models that are named besides."""
        if models and self.flag:
            raise InputError(f"a catalogue chooses the models; give either -m or {self.flag}")

    def over(self, other: "Preference") -> "Preference":
        """`other` fills in what this one leaves open, unless the two would then conflict."""
        return Preference(
            self.catalogue or (None if self.wants_best else other.catalogue),
            self.quality or (None if self.catalogue == FIREFOX else other.quality),
        )


USUAL = Preference()
