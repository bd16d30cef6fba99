"""One `train`, `finetune` or `distill` command, from its arguments to its closing report."""

import logging
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from dragoman.backends.compute import Compute
from dragoman.checkpoint.decoder_folder import DecoderFolder
from dragoman.checkpoint.folder import ModelFolder, Module, module_name
from dragoman.corpora.cleaning import Counts
from dragoman.corpora.corpus import Corpus
from dragoman.decoder_spec import DecoderSpec
from dragoman.errors import InputError
from dragoman.files import digest, keep_private
from dragoman.options import check_count
from dragoman.spec import Architecture
from dragoman.text.direction import Direction
from dragoman.training import presets
from dragoman.training.hardware import Hardware
from dragoman.training.labelling import Labelling
from dragoman.training.labels import Labels
from dragoman.training.preparation import Material, prepare
from dragoman.training.recipe import Budget, Config, Recipe, Shape, changed, read_config
from dragoman.training.record import Plan, Progress, Setup, Task
from dragoman.training.report import write_report
from dragoman.training.run_folder import RunFolder
from dragoman.training.trainer import Trainer, extend

_PATIENT_VALIDATIONS = 20
_MOST_RANK = 1024
log = logging.getLogger("dragoman")


@dataclass(frozen=True, kw_only=True)
class TrainingRun:
    train: list[Corpus]
    dev: Sequence[Corpus] = ()
    """One for each direction. With none, pairs are held out."""
    start: str | ModelFolder | DecoderFolder
    """A preset's name, or the model to fine-tune."""
    labelling: Labelling | None = None
    """Makes synthetic pairs, which are the whole corpus if `train` is empty."""
    task: Task = "translate"
    architecture: str = "transformer"
    """The architecture of a new model. Fine-tuning ignores it."""
    config: Config | None = None
    changes: Mapping[str, object] = field(default_factory=dict)
    """Changes to the recipe. Those in `config` override them."""
    budget: Budget | None = None
    seed: int = 1
    vocabulary: Path | None = None
    module: Module | None = None
    lora: int = 0

    def plan(self, stored: Plan | None = None) -> Plan:
        """Settings that the command leaves open come from the `stored` run, or the defaults."""
        check_count("seed", self.seed, 0, 2**63 - 1)
        model = shape = name = preset = None
        if isinstance(self.start, str):
            name, architecture = self.start, cast(Architecture, self.architecture)
            preset = presets.find_preset(name, architecture, self.task)
            config = read_config(self.config, ("model", "training"))
            shape = self._shape(preset.shape, config.get("model", {}), stored)
            recipe, budget = preset.recipe, preset.budget
            if self.labelling and not self.labelling.backwards:
                recipe = presets.student_recipe(preset, self.budget or budget)
        else:
            config = read_config(self.config, ("training",))
            architecture = self._check_tunable(self.start)
            model, budget = digest(*self.start.weight_files()), presets.FINETUNE_BUDGET
            spec = self.start.config.spec
            if self.lora or isinstance(spec, DecoderSpec):
                recipe = presets.lora_recipe(spec)
            else:
                recipe = presets.finetune_recipe(spec)
        changes = {**self.changes, **config.get("training", {})}
        if stored:
            recipe, budget = stored.recipe, stored.budget
        elif changes.get("patience"):  # A few validations would leave nothing to wait for.
            recipe = replace(recipe, validations=max(recipe.validations, _PATIENT_VALIDATIONS))
        recipe = changed(recipe, changes)
        is_open = not stored and "learning_rate" not in changes
        if is_open and preset and shape and preset.follows_equation_3:
            recipe = recipe.by_equation_3(shape.d_model)
        directions = list(dict.fromkeys(corpus.direction for corpus in self.train))
        self._check_combination(architecture, directions, shape, recipe)
        configured = sorted(name for table in config.values() for name in table)
        weights = [corpus.weight for corpus in self.train]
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
            dev=" ".join(corpus.digest() for corpus in self.dev) or None,
            encoding=encoding,
            model=model,
            shape=shape,
            recipe=recipe,
            budget=self.budget or budget,
            seed=self.seed,
            preset=name,
            labelled=self.labelling.origin() if self.labelling else None,
            further=directions[1:],
            weights=weights if set(weights) - {1} else [],
            vocabulary=digest(self.vocabulary) if self.vocabulary else None,
            module=module_name(self.module) if self.module else None,
            lora=self.lora,
            configured=stored.configured if stored and self.config is None else configured,
        )

    def _check_combination(
        self, architecture: str, directions: list[Direction], shape: Shape | None, recipe: Recipe
    ) -> None:
        is_chat = isinstance(self.start, DecoderFolder)
        has_words = self.task == "parse" or architecture == "ffnn"
        if len(directions) > 1 and (self.labelling or is_chat or has_words):
            raise InputError("such a run has one direction; give one --from and one --to")
        if self.vocabulary and has_words:
            raise InputError("this model reads whole words; leave --vocabulary out")
        if (self.module or self.lora) and architecture != "transformer":
            raise InputError(f"{architecture} takes neither a module nor --lora; leave them out")
        if self.lora and self.task == "parse":
            raise InputError("a parser's new pieces need all weights trained; leave --lora out")
        noise = recipe.word_dropout, recipe.piece_dropout, recipe.dropout
        if is_chat and (any(noise) or recipe.consistency or recipe.reward_samples):
            raise InputError("a decoder-only model takes no dropout, consistency or reward; set 0")
        positions = shape and shape.spec("transformer", 1, None).longest
        if positions and recipe.max_length >= positions:
            raise InputError(f"max_length is {recipe.max_length}; choose less than {positions}")

    def _check_tunable(self, model: ModelFolder | DecoderFolder) -> Architecture:
        if self.lora:
            check_count("lora", self.lora, 1, _MOST_RANK)
        if isinstance(model, DecoderFolder):
            if not self.lora or self.task != "translate":
                raise InputError(
                    f"{model.name} is decoder-only, and learns to translate with LoRA alone; "
                    "give --lora 16"
                )
            return "transformer"
        if not self.module:
            model.require_ours("fine-tuned by its folder alone")
        model.with_module(self.module)
        model.require_decoder()
        model.require_single("fine-tuned", "fine-tune each of its members/, and join them again")
        if self.task != model.config.task and model.config.tokenizer.kind.endswith("words"):
            raise InputError(f"this model cannot learn to {self.task}; choose another --task")
        model.check_weights()
        return model.config.architecture

    def _shape(self, usual: Shape, changes: dict[str, Any], stored: Plan | None) -> Shape:
        if stored and stored.shape:
            # Version 1 does not name its preset. A preset with the same shape is taken for it.
            known = presets.presets_for(self.architecture, self.task).values()
            newer: Any = {
                name: getattr(stored.shape, name) for name in ("initialisation", "search")
            }
            is_a_presets = stored.shape in [replace(preset.shape, **newer) for preset in known]
            usual = replace(usual, **newer) if is_a_presets and not stored.preset else stored.shape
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
            plan.check_unchanged((setup := run.setup()).plan, run.out)
            on.total(0)
            if on.leads and plan.goes_on_from(setup.plan):
                log.info("the budget grows from %s to %s", setup.plan.budget, plan.budget)
                extend(run, setup, plan)
            elif on.leads and plan.is_more_patient_than(setup.plan) and run.load()[0].stalled:
                log.info("the run goes on with more patience")
                extend(run, setup, plan)
            on.total(0)
            setup = run.setup()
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
        corpora = [*self.train, *self.dev]
        # The folder holds the corpus's tokens, and the report quotes its sentences.
        texts = [text.file for text in self.labelling.texts] if self.labelling else []
        keep_private(run.out, [*texts, *(file for corpus in corpora for file in corpus.files)])
        if self.labelling:
            for corpus in corpora:
                deque(
                    corpus.training_pairs(Counts()), 0
                )  # A damaged one is refused now, not hours later.
            # As in validation, the engine labels: on small models it outruns a GPU.
            self.labelling.carry_out(Labels(run), Compute(threads=on.threads))
        original = None if isinstance(self.start, str) else self.start
        prepare(
            run, plan, Material(self.train, self.dev, self.labelling, self.vocabulary), original
        )
