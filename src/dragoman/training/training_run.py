"""One `train`, `finetune` or `distill` command, from its arguments to its closing report."""

import logging
from collections import deque
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from dragoman.backends.compute import Compute
from dragoman.checkpoint.folder import ModelFolder
from dragoman.corpora.corpus import Corpus
from dragoman.errors import InputError
from dragoman.files import digest, keep_private
from dragoman.options import check_count
from dragoman.spec import Architecture
from dragoman.training import presets
from dragoman.training.hardware import Hardware
from dragoman.training.labelling import Labelling
from dragoman.training.labels import Labels
from dragoman.training.preparation import prepare
from dragoman.training.recipe import Budget, Shape, changed, read_config
from dragoman.training.record import Plan, Progress, Setup, Task
from dragoman.training.report import write_report
from dragoman.training.run_folder import RunFolder
from dragoman.training.trainer import Trainer

log = logging.getLogger("dragoman")


@dataclass(frozen=True, kw_only=True)
class TrainingRun:
    train: list[Corpus]
    dev: Corpus | None
    start: str | ModelFolder
    """A preset's name, or the model to fine-tune."""
    labelling: Labelling | None = None
    """Makes synthetic pairs, which are the whole corpus if `train` is empty."""
    task: Task = "translate"
    architecture: str = "transformer"
    """The architecture of a new model. Fine-tuning ignores it."""
    config: Path | None = None
    changes: Mapping[str, object] = field(default_factory=dict)
    """Changes to the recipe. Those in `config` override them."""
    budget: Budget | None = None
    seed: int = 1

    def plan(self, stored: Plan | None = None) -> Plan:
        """Settings that the command leaves open come from the `stored` run, or the defaults."""
        check_count("seed", self.seed, 0, 2**63 - 1)
        model = shape = name = None
        if isinstance(self.start, ModelFolder):
            config = read_config(self.config, ("training",))
            self._check_tunable(self.start)
            model, architecture = digest(*self.start.weight_files()), self.start.config.architecture
            recipe = presets.finetune_recipe(self.start.config.spec)
            budget = presets.FINETUNE_BUDGET
        else:
            name, architecture = self.start, cast(Architecture, self.architecture)
            preset = presets.find_preset(name, architecture, self.task)
            config = read_config(self.config, ("model", "training"))
            shape = self._shape(preset.shape, config.get("model", {}), stored)
            recipe, budget = preset.recipe, preset.budget
            if self.labelling and not self.labelling.backwards:
                recipe = presets.student_recipe(preset, self.budget or budget)
        if stored:
            recipe, budget = stored.recipe, stored.budget
        if self.labelling:
            (source, target), encoding = self.labelling.direction, self.labelling.texts[0].encoding
        else:
            (source, target), encoding = self.train[0].direction, self.train[0].encoding
        return Plan(
            task=self.task,
            architecture=architecture,
            source=source,
            target=target,
            train=[corpus.digest() for corpus in self.train],
            dev=self.dev.digest() if self.dev else None,
            encoding=encoding,
            model=model,
            shape=shape,
            recipe=changed(recipe, {**self.changes, **config.get("training", {})}),
            budget=self.budget or budget,
            seed=self.seed,
            preset=name,
            labelled=self.labelling.origin() if self.labelling else None,
        )

    def _check_tunable(self, model: ModelFolder) -> None:
        model.require_decoder()
        model.require_single("fine-tuned", "fine-tune each of its members/, and join them again")
        if self.task != model.config.task and model.config.tokenizer.kind.endswith("words"):
            raise InputError(f"this model cannot learn to {self.task}; choose another --task")
        model.check_weights()

    def _shape(self, usual: Shape, changes: dict[str, Any], stored: Plan | None) -> Shape:
        if stored and stored.shape:
            # Version 1 does not name its preset. A preset with the same shape is taken for it.
            known = presets.presets_for(self.architecture, self.task).values()
            if stored.preset or stored.shape not in [preset.shape for preset in known]:
                usual = stored.shape
        shape = changed(usual, changes)
        shape.spec(cast(Architecture, self.architecture), shape.vocab_size, None)
        return shape

    def carry_out(self, run: RunFolder, on: Hardware) -> tuple[Setup, Progress]:
        """Starts the run, or resumes it."""
        plan = self.plan(run.setup().plan if run.is_prepared else None)
        with run.locked() if on.leads else nullcontext():
            if on.leads and not run.is_prepared:
                self._prepare(run, plan, on)
            on.total(0)  # The other processes wait here until the run is prepared.
            setup = run.setup()
            plan.check_unchanged(setup.plan, run.out)
            for counts in filter(None, (setup.labels, setup.counts)):
                log.info("%s", counts)
            if added := setup.added_characters:
                shown = " ".join(filter(str.isprintable, added[:40]))
                log.info("%d characters added to the vocabulary: %s", len(added), shown)
            trainer = Trainer(run, plan, on)
            if trainer.progress.finished:
                log.info("this run has finished already")
            elif trainer.progress.step:
                left = 100 * (1 - trainer.spent())
                log.info("resuming after step %d, with %.0f%% left", trainer.progress.step, left)
            else:
                log.info("training for %s on %s", plan.budget, on)
            progress = trainer.train()
            if on.leads:
                write_report(run, setup, progress)
        return setup, progress

    def _prepare(self, run: RunFolder, plan: Plan, on: Hardware) -> None:
        corpora = list(filter(None, [*self.train, self.dev]))
        # The folder holds the corpus's tokens, and the report quotes its sentences.
        texts = [text.file for text in self.labelling.texts] if self.labelling else []
        keep_private(run.out, [*texts, *(file for corpus in corpora for file in corpus.files)])
        if self.labelling:
            for corpus in corpora:
                deque(corpus.pairs(), 0)  # A damaged one is refused now, not hours later.
            # As in validation, the engine labels: on small models it outruns a GPU.
            self.labelling.carry_out(Labels(run), Compute(threads=on.threads))
        original = self.start if isinstance(self.start, ModelFolder) else None
        prepare(run, plan, self.train, self.dev, original, self.labelling)
