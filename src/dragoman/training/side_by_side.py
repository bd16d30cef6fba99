"""A student beside its teacher: quality, speed, and what would help if it is far behind."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from dragoman.backends.compute import Compute
from dragoman.checkpoint.folder import ModelFolder
from dragoman.models.routing.router import Router
from dragoman.research.parsing.brackets import bracket_scores
from dragoman.research.parsing.parser import parse_lines
from dragoman.research.parsing.treebank import tree_of
from dragoman.runtime.executor import Executor
from dragoman.runtime.plan import Planner, search_options
from dragoman.text.direction import Direction, TextPair
from dragoman.training.record import Progress, Setup
from dragoman.workflows.evaluation import quality, timed

_FAR_BELOW = 0.9  # A share of the teacher's score.
_FAR_FROM_TEACHER = {"BLEU": 55.0, "F1": 80.0}  # Where the teacher's own output is the reference.
_MUCH_TEXT = 1_000_000  # Pairs.
_MANY_STEPS = 3000


@dataclass(frozen=True)
class Measured:
    scores: dict[str, float]
    """BLEU and chrF, or F1. The first is the one that counts."""
    lines_per_second: float
    megabytes: float
    """The size of the weights on disk."""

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
            rows.append([name, *scores, f"{each.lines_per_second:.0f}", f"{each.megabytes:.0f}"])
        return rows

    def verdict(self, setup: Setup, progress: Progress) -> list[str]:
        (metric, score), teachers = self.student.main, self.teacher.main[1]
        speed = self.student.lines_per_second / self.teacher.lines_per_second
        if self.has_references:
            side = "below" if score < teachers else "above"
            lines = [
                f"The student is {abs(teachers - score):.2f} {metric} {side} its teacher, "
                f"at {speed:.1f} times its speed."
            ]
        else:
            lines = [
                f"The student has {speed:.1f} times its teacher's speed. Its scores say how like "
                "the teacher's its output is, and not how right; --dev or --test would tell that."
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
    folder: ModelFolder, pairs: Sequence[TextPair], direction: Direction, compute: Compute
) -> Measured:
    """Scores and times a model in the way that `dragoman evaluate` does."""
    executor, route = Executor(compute), Router([folder]).route(*direction)
    sources, references = zip(*pairs, strict=True)
    if folder.config.task == "parse":
        model, search = executor.load(route.legs[0]), folder.config.search
        started = time.perf_counter()
        trees = list(parse_lines(sources, True, model, search_options(folder.config, search, {})))
        seconds = time.perf_counter() - started
        scores = {"F1": bracket_scores(trees, list(map(tree_of, references))).f1}
    else:
        translations, seconds = timed(sources, Planner().plan(route, {}), executor)
        found = quality([each.text for each in translations], references, direction.target)
        scores = {"BLEU": found.bleu, "chrF": found.chrf}
    size = sum(file.stat().st_size for file in folder.weight_files())
    return Measured(scores, len(sources) / seconds, size / 1e6)
