"""dragoman train and dragoman finetune"""

from pathlib import Path
from typing import Annotated, get_args

from dragoman.api import training
from dragoman.cli import flags
from dragoman.cli.command import Argument, Option
from dragoman.cli.streams import print_json
from dragoman.cli.training_flags import (
    BackTranslation,
    ConfigFile,
    Corpora,
    Training,
    Vocabulary,
    options_of,
)
from dragoman.spec import Architecture

Out = Annotated[Path, Option(help="The folder for the model. The same command resumes there.")]
Task = Annotated[str | None, Option(help="translate, or parse to learn from treebanks.")]
Arch = Annotated[str, Option(help=f"One of {', '.join(get_args(Architecture))}.")]
Preset = Annotated[
    str, Option(help="tiny, small, medium, student, base or big; to parse, tiny, small or paper.")
]


def train(
    out: Out,
    *,
    text: Corpora,
    task: Task = None,
    arch: Arch = "transformer",
    preset: Preset = "tiny",
    vocabulary: Vocabulary = None,
    back: BackTranslation,
    how: Training,
    config: ConfigFile = None,
    json: flags.Json = False,
) -> None:
    """Train a new model on parallel text, or on a treebank."""
    own = {"task": task, "arch": arch, "preset": preset, "vocabulary": vocabulary, **vars(back)}
    show(training.train(out, **own, **options_of(text, how, config)), json)


def finetune(
    model: Annotated[str, Argument(help="A hub id or a folder.")],
    out: Out,
    *,
    text: Corpora,
    task: Task = None,
    back: BackTranslation,
    lora: Annotated[
        int | None, Option(metavar="RANK", help="Train only adapters of this rank, in less memory.")
    ] = None,
    expected_reward: Annotated[
        bool, Option(help="Learn from the model's own samples, scored by GLEU.")
    ] = False,
    how: Training,
    config: ConfigFile = None,
    json: flags.Json = False,
) -> None:
    """Adapt a model to parallel text, and measure it before and after."""
    own = {"task": task, "lora": lora, "expected_reward": expected_reward, **vars(back)}
    show(training.finetune(model, out, **own, **options_of(text, how, config)), json)


def show(trained: training.Trained, json: bool) -> None:
    if not trained.scores:  # It is not the first of torchrun's processes.
        return
    if not json:
        return print(trained)
    record = {"out": str(trained.out), "steps": trained.steps, "seconds": trained.seconds}
    record |= {_key(name): value for name, value in trained.scores.items()}
    record["loss"] = trained.loss
    if trained.before:
        record |= {f"{_key(name)}_before": value for name, value in trained.before.items()}
        record["improved"] = trained.improved
    if trained.labels:
        record["labels"] = trained.labels
    return print_json({**record, "corpus": trained.corpus, **(trained.compared or {})})


def _key(metric: str) -> str:
    return metric.lower().replace(" ", "_")
