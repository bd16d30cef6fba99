"""What a run stores about itself. docs/training.md describes the format."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from dragoman.corpora.cleaning import Counts
from dragoman.errors import InputError
from dragoman.spec import Architecture
from dragoman.text.direction import Direction
from dragoman.training.recipe import Budget, Recipe, Shape

RUN_VERSION = 3
LABELS_VERSION = 1
Task = Literal["translate", "parse"]


@dataclass(frozen=True, kw_only=True)
class Origin:
    """What decides the labels of raw text. Files are named by a digest of their content."""

    format_version: int = LABELS_VERSION
    teacher: str
    texts: list[str]
    languages: str
    backwards: bool


@dataclass(frozen=True)
class LabelCounts:
    sentences: int
    faulty: int
    kept: int

    def __str__(self) -> str:
        unsure = self.sentences - self.faulty - self.kept
        doubted = f" and {unsure:,} that it was unsure of" if unsure else ""
        return (
            f"{self.sentences:,} sentences labelled by a model, {self.kept:,} kept; dropped "
            f"{self.faulty:,} with a fault{doubted}"
        )


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Everything that decides a run's result. Files are named by a digest of their content."""

    task: Task
    architecture: Architecture
    source: str
    target: str
    train: list[str]
    dev: str | None
    encoding: str
    model: str | None
    """The model that is fine-tuned, if any."""
    shape: Shape | None
    """The shape of a model that is trained from scratch."""
    recipe: Recipe
    budget: Budget
    seed: int
    preset: str | None = None
    """None for fine-tuning, and in version 1."""
    labelled: Origin | None = None
    further: list[Direction] = field(default_factory=list)
    """The directions besides that from `source` to `target`."""
    weights: list[float] = field(default_factory=list)
    """Of the training corpora. It is empty if all are 1."""
    vocabulary: str | None = None
    """The user's own SentencePiece model."""
    module: str | None = None
    """The name of the user's own module."""
    lora: int = 0
    """The rank of the adapters, or 0 if all weights are trained."""
    configured: list[str] = field(default_factory=list)
    """The names of the settings that the user's config has."""

    @property
    def directions(self) -> list[Direction]:
        return [Direction(self.source, self.target), *self.further]

    def goes_on_from(self, earlier: "Plan") -> bool:
        """Whether it has a larger budget of the same kind."""
        now, before = self.budget, earlier.budget
        return now.unit == before.unit and now.amount > before.amount

    def is_more_patient_than(self, earlier: "Plan") -> bool:
        return (self.recipe.patience or math.inf) > (earlier.recipe.patience or math.inf)

    def check_unchanged(self, earlier: "Plan", out: object) -> None:
        now, before = self.settings(), earlier.settings()
        names = {"train": "the training corpus", "dev": "the dev set", "model": "the model"}
        if self.goes_on_from(earlier):
            del before["budget"]
        names |= {"vocabulary": "the vocabulary", "further": "the list of directions"}
        names["labelled"] = "the raw text, or the model that labels it,"
        changes = [
            f"{names[name]} differs" if name in names else f"{name} was {value}, {_not(now[name])}"
            for name, value in before.items()
            if now.get(name, value) != value
        ]
        left_out = sorted(before.keys() & {*earlier.configured} - {*self.configured})
        changes += [f"{name} was {before[name]}, {_not(None)}" for name in left_out]
        if changes:
            raise InputError(
                f"{out} holds a run in which {'; '.join(changes)}. "
                "Repeat that run's command to resume it, with a larger budget if you like, or "
                "choose another --out"
            )

    def settings(self) -> dict[str, Any]:
        values = asdict(self)
        values["budget"] = str(self.budget)
        shape, recipe = values.pop("shape") or {}, values.pop("recipe")
        # These fit the run to a machine, and it may move to another.
        del recipe["pass_tokens"], recipe["checkpoint_seconds"], recipe["cuda_graphs"]
        del values["configured"]
        del recipe["patience"]  # Like the budget, it only says when to stop.
        if self.preset is None:
            del values["preset"]
        return {**values, **shape, **recipe}


@dataclass(frozen=True, kw_only=True)
class Setup:
    """run.json, which changes only when the run is given a larger budget."""

    format_version: int = RUN_VERSION
    plan: Plan
    counts: Counts
    added_characters: list[str]
    labels: LabelCounts | None = None


@dataclass(frozen=True, kw_only=True)
class Validation:
    step: int
    seconds: float
    tokens: int
    """The number of target tokens that were trained on so far."""
    loss: float
    """The mean loss of a token, with no label smoothing."""
    scores: dict[str, float]
    """BLEU and chrF, or F1 and tagging. The first is the one that counts."""
    samples: list[str]
    """The translations of the first dev sentences."""

    @property
    def metric(self) -> str:
        return next(iter(self.scores))

    @property
    def score(self) -> float:
        return self.scores[self.metric]

    def beats(self, other: "Validation | None") -> bool:
        # BLEU is 0 for all of a run's first models, and for most on a dev set of single words.
        return other is None or (self.score, -self.loss) > (other.score, -other.loss)


@dataclass
class Progress:
    """Saved inside the checkpoint, so that the two always agree."""

    step: int = 0
    seconds: float = 0.0
    tokens: int = 0
    skipped: int = 0
    validating: float = 0.0
    """How many of `seconds` went to validation."""
    losses: list[tuple[int, float]] = field(default_factory=list)
    """Some steps, with their training loss."""
    validations: list[Validation] = field(default_factory=list)
    best: Validation | None = None
    before: Validation | None = None
    """The validation of the original model, before fine-tuning."""
    in_average: int = 0
    averaged: Validation | None = None
    finished: bool = False
    probes: list[Validation] = field(default_factory=list)
    """Measurements on a few dev pairs, where there was no time to validate. They choose nothing."""
    extended_at: int = 0
    """The step at which a finished run last went on with a larger budget."""
    stalled: bool = False
    """Whether it stopped before its budget was spent, because dev no longer improved."""

    @property
    def validations_since_best(self) -> int:
        """A new lowest loss counts as progress too, since an early model's BLEU is mere noise."""
        lowest = min(self.validations, key=lambda each: each.loss, default=None)
        since = max(self.extended_at, *(each.step if each else 0 for each in (self.best, lowest)))
        return sum(each.step > since for each in self.validations)

    @property
    def result(self) -> Validation | None:
        """The better of the best and the averaged checkpoint."""
        return self.averaged if self.averaged and self.averaged.beats(self.best) else self.best

    def improves(self, validation: Validation) -> bool:
        """For a fine-tuned model, a lower loss is not enough: it must translate better."""
        before = self.before
        return before is None or [*validation.scores.values()] > [*before.scores.values()]


def _not(value: object) -> str:
    return "and is now left out" if value is None else f"not {value}"
