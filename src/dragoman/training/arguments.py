"""Turns the options that `train`, `finetune`, `distill` and `compare` share into a run."""

import itertools
import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from dragoman.checkpoint.folder import Module
from dragoman.corpora.corpus import Corpus
from dragoman.errors import InputError
from dragoman.models.routing.choosing import find_route, target_codes
from dragoman.research.parsing.treebank import Treebank
from dragoman.runtime.plan import File
from dragoman.text.direction import Direction, OtherLanguagesError
from dragoman.text.languages import normalise
from dragoman.training.labelling import Labelling
from dragoman.training.options import TrainingOptions
from dragoman.training.raw_text import RawText
from dragoman.training.recipe import Budget
from dragoman.training.record import Task
from dragoman.training.training_run import TrainingRun

_MOST_DIRECTIONS = 1000
_WIDEST_WEIGHTS = 1000
_Name = Path | tuple[Path, Path]


def paths(given: File | Sequence[File] | None) -> list[Path]:
    return [
        Path(each) for each in ([given] if isinstance(given, str | os.PathLike) else given or ())
    ]


def task_named(name: str) -> Task:
    if name not in ("translate", "parse"):
        raise InputError(f"there is no task {name!r}; choose translate or parse")
    return "parse" if name == "parse" else "translate"


class Arguments:
    def __init__(self, options: TrainingOptions, task: Task = "translate") -> None:
        if unknown := options.keys() - TrainingOptions.__optional_keys__:
            known = ", ".join(sorted(TrainingOptions.__optional_keys__))
            raise InputError(f"there is no option {min(unknown)!r}; choose from {known}")
        self.options, self.task = options, task
        self.encoding = options.get("encoding", "utf-8")

    @property
    def directions(self) -> list[Direction]:
        """Each source language with each target language other than itself."""
        source, target = self.options.get("source"), self.options.get("target")
        if self.task == "parse":
            source = target = source or "en"
        if not source or not target:
            raise InputError("the languages are not known; give --from and --to")
        sides = (
            [normalise(code or "") for code in target_codes(side)] for side in (source, target)
        )
        every = list(itertools.starmap(Direction, itertools.product(*sides)))
        if len(every) > _MOST_DIRECTIONS:
            raise InputError(
                f"there are over {_MOST_DIRECTIONS:,} directions; name fewer languages"
            )
        return every if len(every) == 1 else [way for way in every if way.source != way.target]

    def run(self, needs_corpus: bool = True, **rest: Any) -> TrainingRun:
        options = self.options
        train, dev = self._corpora(needs_corpus)
        changes = dict(rest.pop("changes", {}))
        if (patience := options.get("patience")) is not None:
            changes["patience"] = patience
        return TrainingRun(
            train=train,
            dev=dev,
            task=self.task,
            config=options.get("config"),
            changes=changes,
            budget=self.budget(),
            seed=options.get("seed", 1),
            module=self.module,
            **rest,
        )

    @property
    def module(self) -> Module | None:
        return self.options.get("module")

    def budget(self) -> Budget | None:
        units: tuple[Literal["minutes", "epochs", "steps"], ...] = ("minutes", "epochs", "steps")
        given = {unit: self.options.get(unit) for unit in units}
        budgets = [Budget(unit, amount) for unit, amount in given.items() if amount is not None]
        if len(budgets) > 1:
            raise InputError("there can be one budget; give one of --minutes, --epochs and --steps")
        return budgets[0] if budgets else None

    def back_translation(
        self, target_text: File | Sequence[File] | None, reverse: File | None
    ) -> Labelling | None:
        if not target_text and not reverse:
            return None
        if self.task == "parse":
            raise InputError("a parser learns from raw text with `dragoman distill`; use that")
        source, target = self.directions[0]
        if not target_text:
            raise InputError(f"--reverse has nothing to translate; give --target-text in {target}")
        if not reverse:
            raise InputError(
                f"--target-text needs a model from {target} to {source}; name one with --reverse, "
                "such as one that `train` makes of the same pairs with --from and --to swapped"
            )
        texts = [RawText(file, self.encoding) for file in paths(target_text)]
        return Labelling(find_route([reverse], target, source), texts, backwards=True)

    def corpus(self, name: _Name, direction: Direction) -> Corpus:
        if isinstance(name, tuple):
            return Corpus(name, direction, self.encoding)
        if self.task == "parse":
            return Treebank((name,), direction, self.encoding)
        return Corpus.find(name, direction, self.encoding)

    def _corpora(self, needed: bool) -> tuple[list[Corpus], list[Corpus]]:
        """Gives the training corpora, and the dev set of each direction."""
        directions = self.directions
        train, dev = self._names("train", "train_pair"), self._names("dev", "dev_pair")
        if needed and not train:
            raise InputError("there is nothing to train on; give --train or --train-pair")
        if len(directions) == 1 and len(dev) > 1:
            raise InputError("there can be one dev set; give one --dev, or --dev-pair")
        weighted = zip(train, self._weights(len(train)), strict=True)
        corpora = [replace(each, weight=w) for name, w in weighted for each in self._in_each(name)]
        corpora.sort(key=lambda each: directions.index(each.direction))
        found = list(dict.fromkeys(each.direction for each in corpora)) or directions
        for side, flag in enumerate(("--from", "--to")):
            if lacking := {way[side] for way in directions} - {way[side] for way in found}:
                raise InputError(f"no corpus has {flag} {min(lacking)}; add one with --train")
        held = [each for name in dev for each in self._in_each(name) if each.direction in found]
        for source, target in found if dev else ():
            if (count := [each.direction for each in held].count(Direction(source, target))) != 1:
                raise InputError(f"{source} to {target} has {count} dev sets; give one with --dev")
        return corpora, sorted(held, key=lambda each: found.index(each.direction))

    def _names(
        self, single: Literal["train", "dev"], double: Literal["train_pair", "dev_pair"]
    ) -> list[_Name]:
        names: list[_Name] = [*paths(self.options.get(single))]
        if not (files := paths(self.options.get(double))):
            return names
        if self.task == "parse":
            raise InputError("a treebank is one file; give it with --train or --dev")
        if len(files) != 2:
            raise InputError(f"{double} has {len(files)} files; give the source's and the target's")
        return [*names, (files[0], files[1])]

    def _weights(self, count: int) -> list[float]:
        given = self.options.get("weights") or [1.0] * count
        try:
            weights = list(map(float, given.split(",") if isinstance(given, str) else given))
        except (TypeError, ValueError):
            weights = [math.nan]
        is_sound = all(0 < each <= _WIDEST_WEIGHTS * min(weights) < math.inf for each in weights)
        if len(weights) != count or not is_sound:
            raise InputError(
                f"--weights is {given}; give {count} numbers above 0, one for each corpus, of "
                f"which none is over {_WIDEST_WEIGHTS:,} times another"
            )
        return weights

    def _in_each(self, name: _Name) -> list[Corpus]:
        """The corpus in each of the directions that it has."""
        if len(directions := self.directions) == 1:
            return [self.corpus(name, directions[0])]
        if isinstance(name, tuple):
            raise InputError("a pair of files names no languages; give STEM.en and STEM.de as STEM")
        found = []
        for direction in directions:
            if corpus := Corpus.named(name, direction, self.encoding):
                try:
                    corpus.check_names_languages()
                    found.append(corpus)
                except OtherLanguagesError:
                    continue
        if not found:
            raise InputError(
                f"{name} has none of the directions; name the stem of files such as "
                f"{name}.{directions[0].source}, or a file that names its languages"
            )
        return found
