"""A student beside its teacher: quality, speed, and what would help if it is far behind."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from dragoman.backends.compute import Compute
from dragoman.models.routing.router import Route
from dragoman.research.parsing.brackets import bracket_scores
from dragoman.research.parsing.parser import parse_lines
from dragoman.research.parsing.treebank import tree_of
from dragoman.runtime.executor import Executor
from dragoman.runtime.plan import Options, Planner, search_options
from dragoman.text.direction import TextPair
from dragoman.training.record import Progress, Setup
from dragoman.workflows.evaluation import for_scoring, quality, timed

_FAR_BELOW = 0.9  # A share of the teacher's score.
_FAR_FROM_TEACHER = {"BLEU": 55.0, "F1": 80.0}  # Where the teacher's own output is the reference.
_MUCH_TEXT = 1_000_000  # Pairs.
_MANY_STEPS = 3000


@dataclass(frozen=True)
class Measured:
    scores: dict[str, float]
    """BLEU and chrF, or F1. The first is the one that counts."""
    lines_per_second: float | None
    """None if an endpoint's answers came from disk."""
    megabytes: float | None
    """The size of the weights on disk. None for an endpoint."""

    @property
    def main(self) -> tuple[str, float]:
        return next(iter(self.scores.items()))


@dataclass(frozen=True)
class SideBySide:
    teacher: Measured
    student: Measured
    has_references: bool
    """If not, both are scored against the teacher's own output."""

    @property
    def is_far_below(self) -> bool:
        metric, score = self.student.main
        if self.has_references:
            return score < _FAR_BELOW * self.teacher.main[1]
        return score < _FAR_FROM_TEACHER[metric]

    def table(self) -> list[list[str]]:
        rows = [["", *self.student.scores, "lines/s", "MB"]]
        for name, each in (("teacher", self.teacher), ("student", self.student)):
            is_scored = self.has_references or each is self.student
            scores = (f"{score:.2f}" if is_scored else "-" for score in each.scores.values())
            others = (
                "-" if n is None else f"{n:.0f}" for n in (each.lines_per_second, each.megabytes)
            )
            rows.append([name, *scores, *others])
        return rows

    def verdict(self, setup: Setup, progress: Progress) -> list[str]:
        (metric, score), teachers = self.student.main, self.teacher.main[1]
        own, theirs = self.student.lines_per_second, self.teacher.lines_per_second
        speed = f"{own / theirs:.1f} times" if own and theirs else ""
        if self.has_references:
            side = "below" if score < teachers else "above"
            lines = [
                f"The student is {abs(teachers - score):.2f} {metric} {side} its teacher"
                + (f", at {speed} its speed." if speed else ".")
            ]
        else:
            lines = [
                (f"The student has {speed} its teacher's speed. Its" if speed else "The student's")
                + " scores say how like the teacher's its output is, and not how right; --dev or "
                "--test would tell that."
            ]
        if self.is_far_below:
            lines.append(f"The student is far below its teacher. {_advice(setup, progress)}")
        return lines


def _advice(setup: Setup, progress: Progress) -> str:
    helps = []
    if setup.counts.kept < _MUCH_TEXT:
        helps.append(f"more --text, since it had only {setup.counts.kept:,} sentences")
    helps.append("text like that which it is to work on")
    steps = f", since it took only {progress.step:,} steps" if progress.step < _MANY_STEPS else ""
    helps += [f"a longer budget than {setup.plan.budget}{steps}", "a larger --preset"]
    return f"What would help: {'; '.join(helps)}."


def measure(
    route: Route, pairs: Sequence[TextPair], compute: Compute, options: Options
) -> Measured:
    """Scores and times a model in the way that `dragoman evaluate` does."""
    executor, folders = Executor(compute), [leg.folder for leg in route.legs]
    sources, references = zip(*pairs, strict=True)
    if folders and folders[0].config.task == "parse":
        model = executor.load(route.legs[0])
        search = search_options(model.config, model.config.search, {})
        started = time.perf_counter()
        trees = list(parse_lines(sources, True, model, search))
        seconds = time.perf_counter() - started
        scores = {"F1": bracket_scores(trees, list(map(tree_of, references))).f1}
    else:
        translations, seconds = timed(
            sources, Planner().plan(route, for_scoring(options)), executor
        )
        found = quality([each.text for each in translations], references, route.target)
        scores = {"BLEU": found.bleu, "chrF": found.chrf}
    size = sum(file.stat().st_size for file in route.weight_files())
    speed = None if executor.usage.reused else len(sources) / seconds
    return Measured(scores, speed, size / 1e6 if size else None)
