"""One `train` or `finetune` command, from its arguments to its closing report."""

import hashlib
import logging
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from dragoman.checkpoint.folder import WEIGHTS, ModelFolder
from dragoman.corpora.corpus import Corpus
from dragoman.errors import InputError
from dragoman.options import check_count
from dragoman.training import recipe as recipes
from dragoman.training.hardware import Hardware
from dragoman.training.preparation import prepare
from dragoman.training.recipe import Budget
from dragoman.training.record import Plan, Progress, Setup
from dragoman.training.report import write_report
from dragoman.training.run_folder import RunFolder
from dragoman.training.trainer import Trainer

log = logging.getLogger("dragoman")


@dataclass(frozen=True, kw_only=True)
class Job:
    train: list[Corpus]
    dev: Corpus | None
    start: str | ModelFolder
    """A preset's name, or the model to fine-tune."""
    config: Path | None = None
    budget: Budget | None = None
    seed: int = 1

    def plan(self) -> Plan:
        check_count("seed", self.seed, 0, 2**63 - 1)
        model = shape = None
        if isinstance(self.start, ModelFolder):
            config = recipes.read_config(self.config, ("training",))
            recipe = recipes.finetune_recipe(self.start.config.spec)
            budget = recipes.FINETUNE_BUDGET
            self.start.check_weights()
            with (self.start.path / WEIGHTS).open("rb") as file:
                model = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        elif preset := recipes.PRESETS.get(self.start):
            config = recipes.read_config(self.config, ("model", "training"))
            shape = recipes.changed(preset.shape, config.get("model", {}))
            recipe, budget = preset.recipe, preset.budget
        else:
            names = ", ".join(recipes.PRESETS)
            raise InputError(f"there is no preset {self.start!r}; choose from {names}")
        source, target = self.train[0].direction
        return Plan(
            source=source,
            target=target,
            train=[corpus.digest() for corpus in self.train],
            dev=self.dev.digest() if self.dev else None,
            encoding=self.train[0].encoding,
            model=model,
            shape=shape,
            recipe=recipes.changed(recipe, config.get("training", {})),
            budget=self.budget or budget,
            seed=self.seed,
        )

    def carry_out(self, run: RunFolder, on: Hardware) -> tuple[Setup, Progress]:
        """Starts the run, or resumes it."""
        plan = self.plan()
        with run.locked() if on.leads else nullcontext():
            if on.leads and not run.is_prepared:
                original = self.start if isinstance(self.start, ModelFolder) else None
                prepare(run, plan, self.train, self.dev, original)
            on.total(0)  # The others wait for that.
            setup = run.setup()
            plan.check_unchanged(setup.plan, run.out)
            log.info("%s", setup.counts)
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
