"""The flags that train, finetune, distill and compare share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from dragoman.cli import flags
from dragoman.cli.command import Option
from dragoman.errors import InputError
from dragoman.text.languages import normalise

if TYPE_CHECKING:
    from dragoman.corpora.corpus import Corpus
    from dragoman.text.direction import Direction
    from dragoman.training.labelling import Labelling
    from dragoman.training.recipe import Budget
    from dragoman.training.training_run import TrainingRun

_CORPUS = "A TSV, CSV, JSON Lines, TMX, PO or XLIFF file, or the stem of STEM.en and STEM.de."
_Files = tuple[Path, Path]
_FilePair = Annotated[_Files | None, Option(metavar="SRC TGT", help="Line-aligned files.")]


@dataclass(frozen=True)
class Corpora:
    source: flags.Source = None
    target: flags.Target = None
    train: Annotated[list[Path] | None, Option(help=f"{_CORPUS} May be repeated.")] = None
    dev: Annotated[
        Path | None, Option(help="A corpus to validate on. Default: one is held out.")
    ] = None
    train_pair: _FilePair = None
    dev_pair: _FilePair = None
    encoding: flags.Encoding = "utf-8"

    def find(self, task: str, needed: bool = True) -> tuple[list["Corpus"], "Corpus | None"]:
        """Gives the training corpora and the dev set. Unless `needed`, there may be no corpus."""
        if task == "parse" and (self.train_pair or self.dev_pair):
            raise InputError("a treebank is one file; give it with --train or --dev")
        self.direction(task)
        if needed and not self.train and not self.train_pair:
            raise InputError("there is nothing to train on; give --train or --train-pair")
        if self.dev and self.dev_pair:
            raise InputError("there can be one dev set; give --dev or --dev-pair")
        held = self.dev or self.dev_pair
        names: list[Path | _Files | None] = [*(self.train or []), self.train_pair]
        train = [self.one(name, task) for name in names if name]
        return train, self.one(held, task) if held else None

    def one(self, name: Path | _Files, task: str) -> "Corpus":
        from dragoman.corpora.corpus import Corpus
        from dragoman.research.parsing.treebank import Treebank

        if isinstance(name, tuple):
            return Corpus(name, self.direction(task), self.encoding)
        if task == "parse":
            return Treebank((name,), self.direction(task), self.encoding)
        return Corpus.find(name, self.direction(task), self.encoding)

    def direction(self, task: str) -> "Direction":
        from dragoman.text.direction import Direction

        source, target = (
            (self.source or "en",) * 2 if task == "parse" else (self.source, self.target)
        )
        if not source or not target:
            raise InputError("the languages are not known; give --from and --to")
        return Direction(normalise(source), normalise(target))


@dataclass(frozen=True)
class BackTranslation:
    target_text: Annotated[
        list[Path] | None,
        Option(help="Plain text in the target language, to back-translate. May be repeated."),
    ] = None
    reverse: Annotated[
        str | None, Option(metavar="MODEL", help="The model that back-translates --target-text.")
    ] = None

    def labelling(self, corpora: Corpora, task: str) -> "Labelling | None":
        from dragoman.models.routing.choosing import find_route
        from dragoman.training.labelling import Labelling
        from dragoman.training.raw_text import RawText

        if not self.target_text and not self.reverse:
            return None
        if task == "parse":
            raise InputError("a parser learns from raw text with `dragoman distill`; use that")
        source, target = corpora.direction(task)
        if not self.target_text:
            raise InputError(f"--reverse has nothing to translate; give --target-text in {target}")
        if not self.reverse:
            raise InputError(
                f"--target-text needs a model from {target} to {source}; name one with --reverse, "
                "such as one that `train` makes of the same pairs with --from and --to swapped"
            )
        texts = [RawText(file, corpora.encoding) for file in self.target_text]
        return Labelling(find_route([self.reverse], target, source), texts, backwards=True)


@dataclass(frozen=True)
class Training:
    minutes: Annotated[float | None, Option(help="A budget of time.")] = None
    epochs: Annotated[float | None, Option(help="A budget of passes over the corpus.")] = None
    steps: Annotated[int | None, Option(help="A budget of updates.")] = None
    seed: Annotated[int, Option(help="Of the first weights, the batches and dropout.")] = 1
    config: Annotated[
        Path | None, Option(help="A TOML file of settings that override the usual.")
    ] = None
    device: Annotated[
        str | None, Option(help="A PyTorch device. Default: cuda if there is one.")
    ] = None
    precision: Annotated[
        str | None, Option(help="float32 or bfloat16. Default: bfloat16 if the device has it.")
    ] = None
    threads: flags.Threads = None

    def training_run(
        self, train: list["Corpus"], dev: "Corpus | None", **rest: Any
    ) -> "TrainingRun":
        from dragoman.training.training_run import TrainingRun

        return TrainingRun(
            train=train, dev=dev, config=self.config, budget=self.budget(), seed=self.seed, **rest
        )

    def budget(self) -> "Budget | None":
        from dragoman.training.recipe import Budget

        given: dict[Literal["minutes", "epochs", "steps"], float | None]
        given = {"minutes": self.minutes, "epochs": self.epochs, "steps": self.steps}
        budgets = [Budget(unit, amount) for unit, amount in given.items() if amount is not None]
        if len(budgets) > 1:
            raise InputError("there can be one budget; give one of --minutes, --epochs and --steps")
        return budgets[0] if budgets else None
