"""Has a model label raw text: a teacher's translations or trees, or back-translations."""

import itertools
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from dragoman.backends.compute import Compute
from dragoman.errors import InputError
from dragoman.files import digest
from dragoman.models.routing.choosing import only_leg
from dragoman.models.routing.router import Route
from dragoman.progress import with_progress
from dragoman.research.parsing.parser import scored_trees
from dragoman.runtime.executor import Executor
from dragoman.runtime.plan import Options, Planner, search_options
from dragoman.text.direction import Direction, TextPair
from dragoman.text.languages import primary
from dragoman.text.sentences import sentences
from dragoman.training.labels import PART_LINES, Label, Labels
from dragoman.training.raw_text import RawText
from dragoman.training.record import Origin

log = logging.getLogger("dragoman")


@dataclass(frozen=True)
class Labelling:
    route: Route
    """It has one model: a chat model, or a single leg."""
    texts: Sequence[RawText]
    """The raw texts, in the model's source language."""
    backwards: bool = False
    """Whether the texts become the pairs' targets, and the model's output their sources."""
    options: Options = field(default_factory=Options)

    def __post_init__(self) -> None:
        if self.route.chat:
            return
        folder = only_leg(self.route).folder
        if folder.config.task not in ("translate", "parse") or (self.backwards and self.parses):
            raise InputError(f"{folder.name} does not translate; choose another model")
        if not self.route.source or not self.route.target:
            raise InputError(f"{folder.name} does not name its languages; give --from and --to")
        folder.check_weights()

    @property
    def parses(self) -> bool:
        return any(leg.folder.config.task == "parse" for leg in self.route.legs)

    @property
    def direction(self) -> Direction:
        """The direction of the resulting pairs."""
        source, target = self.route.source or "", self.route.target or ""
        return Direction(target, source) if self.backwards else Direction(source, target)

    def origin(self) -> Origin:
        route = self.route
        teacher = route.name if route.endpoint else digest(*route.weight_files())
        if route.prompts and (instructions := self.options.get("instructions")):
            teacher += f", told: {instructions}"
        return Origin(
            teacher=teacher,
            texts=[digest(text.file) for text in self.texts],
            languages=f"{route.source}-{route.target}",
            backwards=self.backwards,
        )

    def carry_out(self, labels: Labels, compute: Compute) -> None:
        """Labels the lines that `labels` does not hold yet."""
        if not labels.exists:
            for text in self.texts:
                text.check_language(self.route.source or "")
        total = sum(1 for text in self.texts for _ in text.lines())
        labels.claim(self.origin())
        if (done := labels.parts() * PART_LINES) >= total:
            return
        name, left = self.route.name, total - done
        log.info("%s is labelling %s lines%s", name, f"{left:,}", " more" if done else "")
        lines = ((line, text.is_tokenised) for text in self.texts for line in text.lines())
        label = self._trees if self.parses else self._translations
        by_line = label(itertools.islice(lines, done, None), executor := Executor(compute))
        by_line = with_progress(by_line, "labelling", left)
        while part := list(itertools.islice(by_line, PART_LINES)):
            labels.add_part(itertools.chain.from_iterable(part))
        if executor.usage:
            log.warning("%s", executor.usage)

    def pairs(self, labels: Labels, confident_share: float) -> Iterator[TextPair]:
        for text, output, *_ in labels.kept(confident_share):
            yield TextPair(output, text) if self.backwards else TextPair(text, output)

    def _translations(
        self, lines: Iterable[tuple[str, bool]], executor: Executor
    ) -> Iterator[list[Label]]:
        """Translates with all safeguards, so that a fault is retried, and marked if it stays."""
        # The student's own translations are typeset, and its vocabulary may lack those marks.
        plan = Planner().plan(self.route, self.options | Options(typography=False))
        texts = (line for line, _ in lines)
        if self.route.prompts:  # It takes a paragraph whole, and a student learns from sentences.
            texts = (_a_paragraph_each(line, self.route.source or "") for line in texts)
        for done in executor.translate(texts, plan):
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
        model = executor.load(only_leg(self.route))
        search = search_options(model.config, model.config.search, {})
        for trees in scored_trees(lines, model, search):
            yield [
                Label(" ".join(tree.words), str(tree), score, "" if whole else "parsed in parts")
                for tree, score, whole in trees
            ]


def _a_paragraph_each(line: str, language: str) -> str:
    return "\n\n".join(line[start:end] for start, end in sentences(line, primary(language)))
