"""A step turns texts into translations, in order. A plan is a chain of steps.

Each step takes the results of the one before as they come. So a pivot is two models' steps, and the
second opinion is one more step after them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from dragoman.checkpoint.folder import Leg
from dragoman.pipeline.jobs import Worker
from dragoman.pipeline.model import Model
from dragoman.pipeline.settings import Settings
from dragoman.pipeline.text import TextTranslator
from dragoman.runtime.flow import Flow
from dragoman.runtime.plan import Plan

OnReplicas = Callable[["LocalStep", Flow], Flow]


class Step(Protocol):
    @property
    def legs(self) -> Sequence[Leg]:
        """The models that must be in memory while it runs."""

    def run(self, flow: Flow, on_replicas: OnReplicas) -> Flow:
        """Translates lazily. A step that needs no local model can ignore `on_replicas`."""


@dataclass(frozen=True)
class LocalStep:
    """A step whose model runs on the replicas. It is pickled for those that are processes."""

    leg: Leg
    settings: Settings | None = None

    @property
    def legs(self) -> Sequence[Leg]:
        return [self.leg]

    def run(self, flow: Flow, on_replicas: OnReplicas) -> Flow:
        return on_replicas(self, flow)

    def worker(self, model: Model) -> Worker:
        assert self.settings
        return TextTranslator(model, self.settings)


@dataclass(frozen=True)
class OpinionStep(LocalStep):
    """Gives translations the second opinion. Its model is the encoder."""

    score_weights: dict[str, dict[str, float]] | None = None
    """How the translating model's own score bears on the risk, if that was fitted."""

    def worker(self, model: Model) -> Worker:
        from dragoman.pipeline.second_opinion import SecondOpinion

        return SecondOpinion(model.tokenizer.source, model.source, model.target, self.score_weights)


def steps_of(plan: Plan, instructed: Callable[[], Step]) -> list[Step]:
    """`instructed` makes the step of a model that follows instructions."""
    legs, steps = plan.route.legs, list[Step]()
    if plan.route.prompts:
        steps.append(instructed())
    else:
        steps += (LocalStep(*each) for each in zip(legs, plan.settings, strict=True))
    if plan.encoder:
        # A pivot's score is the sum of two models', to which nothing was fitted.
        weights = legs[0].folder.fitted("risk") if len(legs) == 1 else None
        steps.append(OpinionStep(plan.encoder, score_weights=weights))
    return steps
