"""Has a model label raw text: a teacher's translations or trees, or back-translations."""

import itertools
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from dragoman.backends.compute import Compute
from dragoman.checkpoint.folder import Leg
from dragoman.errors import InputError
from dragoman.files import digest
from dragoman.models.routing.router import Route
from dragoman.progress import with_progress
from dragoman.research.parsing.parser import scored_trees
from dragoman.runtime.executor import Executor
from dragoman.runtime.plan import Planner, search_options
from dragoman.text.direction import Direction, TextPair
from dragoman.training.labels import PART_LINES, Label, Labels
from dragoman.training.raw_text import RawText
from dragoman.training.record import Origin

log = logging.getLogger("dragoman")


@dataclass(frozen=True)
class Labelling:
    model: Leg
    texts: Sequence[RawText]
    """The raw texts, in the model's source language."""
    backwards: bool = False
    """Whether the texts become the pairs' targets, and the model's output their sources."""

    def __post_init__(self) -> None:
        folder = self.model.folder
        if folder.config.task not in ("translate", "parse") or (self.backwards and self.parses):
            raise InputError(f"{folder.name} does not translate; choose another model")
        if not self.model.source or not self.model.target:
            raise InputError(f"{folder.name} does not name its languages; give --from and --to")
        folder.check_weights()

    @property
    def parses(self) -> bool:
        return self.model.folder.config.task == "parse"

    @property
    def direction(self) -> Direction:
        """The direction of the resulting pairs."""
        source, target = self.model.source or "", self.model.target or ""
        return Direction(target, source) if self.backwards else Direction(source, target)

    def origin(self) -> Origin:
        return Origin(
            teacher=digest(*self.model.folder.weight_files()),
            texts=[digest(text.file) for text in self.texts],
            languages=f"{self.model.source}-{self.model.target}",
            backwards=self.backwards,
        )

    def carry_out(self, labels: Labels, compute: Compute) -> None:
        """Labels the lines that `labels` does not hold yet."""
        if not labels.exists:
            for text in self.texts:
                text.check_language(self.model.source or "")
        total = sum(1 for text in self.texts for _ in text.lines())
        labels.claim(self.origin())
        if (done := labels.parts() * PART_LINES) >= total:
            return
        name, left = self.model.folder.name, total - done
        log.info("%s is labelling %s lines%s", name, f"{left:,}", " more" if done else "")
        lines = ((line, text.is_tokenised) for text in self.texts for line in text.lines())
        label = self._trees if self.parses else self._translations
        by_line = label(itertools.islice(lines, done, None), Executor(compute))
        by_line = with_progress(by_line, "labelling", left)
        while part := list(itertools.islice(by_line, PART_LINES)):
            labels.add_part(itertools.chain.from_iterable(part))

    def pairs(self, labels: Labels, confident_share: float) -> Iterator[TextPair]:
        for text, output, *_ in labels.kept(confident_share):
            yield TextPair(output, text) if self.backwards else TextPair(text, output)

    def _translations(
        self, lines: Iterable[tuple[str, bool]], executor: Executor
    ) -> Iterator[list[Label]]:
        """Translates with all safeguards, so that a fault is retried, and marked if it stays."""
        plan = Planner().plan(Route(self.model.source, self.model.target, (self.model,)), {})
        for done in executor.translate((line for line, _ in lines), plan):
            yield [
                Label(
                    " ".join(sentence.source.split()),
                    " ".join(sentence.text.split()),
                    sentence.score,
                    "; ".join(sentence.warnings)
                    or ("not translated" if sentence.origin == "source" else ""),
                )
                for sentence in done.translation.sentences
            ]

    def _trees(
        self, lines: Iterable[tuple[str, bool]], executor: Executor
    ) -> Iterator[list[Label]]:
        model = executor.load(self.model)
        search = search_options(model.config, model.config.search, {})
        for trees in scored_trees(lines, model, search):
            yield [
                Label(" ".join(tree.words), str(tree), score, "" if whole else "parsed in parts")
                for tree, score, whole in trees
            ]
