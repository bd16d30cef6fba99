"""dragoman train and dragoman finetune"""

import logging
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, get_args

from dragoman.backends.compute import require_torch
from dragoman.cli import flags
from dragoman.cli.command import Argument, Option
from dragoman.cli.streams import print_json
from dragoman.cli.training_flags import BackTranslation, Corpora, Training
from dragoman.errors import InputError
from dragoman.models.importers.resolve import resolve
from dragoman.models.routing.choosing import find_route, only_leg
from dragoman.spec import Architecture

if TYPE_CHECKING:
    from dragoman.training.record import Progress, Setup
    from dragoman.training.training_run import TrainingRun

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
    back: BackTranslation,
    how: Training,
    json: flags.Json = False,
) -> None:
    """Train a new model on parallel text, or on a treebank."""
    require_torch("training")
    kind = _task(task or "translate")
    corpora, labelling = text.find(kind), back.labelling(text, kind)
    training = how.training_run(
        *corpora, start=preset, labelling=labelling, task=kind, architecture=arch
    )
    _run(training, out, how, json)


def finetune(
    model: Annotated[str, Argument(help="A hub id or a folder.")],
    out: Out,
    *,
    text: Corpora,
    task: Task = None,
    back: BackTranslation,
    expected_reward: Annotated[
        bool, Option(help="Learn from the model's own samples, scored by GLEU.")
    ] = False,
    how: Training,
    json: flags.Json = False,
) -> None:
    """Adapt a model to parallel text, and measure it before and after."""
    require_torch("fine-tuning")
    from dragoman.training.presets import REWARD_CHANGES

    folder = resolve(model)
    kind = _task(task or ("parse" if folder.config.task == "parse" else "translate"))
    leg = only_leg(find_route([folder.path], text.source, text.target))
    text = replace(text, source=leg.source, target=leg.target)
    corpora, labelling = text.find(kind), back.labelling(text, kind)
    changes = REWARD_CHANGES if expected_reward else {}
    training = how.training_run(
        *corpora, start=folder, labelling=labelling, task=kind, changes=changes
    )
    _run(training, out, how, json)


def _task(name: str) -> Literal["translate", "parse"]:
    if name not in ("translate", "parse"):
        raise InputError(f"there is no task {name!r}; choose translate or parse")
    return "parse" if name == "parse" else "translate"


def _run(training: "TrainingRun", out: Path, how: Training, json: bool) -> None:
    if not (finished := carry_out(training, out, how)):
        return
    if json:
        print_json(closing_record(out, *finished))
    else:
        print(closing_text(out, *finished))


def carry_out(training: "TrainingRun", out: Path, how: Training) -> "tuple[Setup, Progress] | None":
    """Gives None in all of torchrun's processes but the first."""
    from dragoman.training.hardware import claim
    from dragoman.training.run_folder import RunFolder

    with claim(how.device, how.precision, how.threads) as on:
        logging.getLogger("dragoman").setLevel(logging.INFO if on.leads else logging.ERROR)
        finished = training.carry_out(RunFolder(out), on)
    return finished if on.leads else None


def closing_record(out: Path, setup: "Setup", progress: "Progress") -> dict[str, object]:
    result, before = progress.result, progress.before
    assert result
    record = {"out": str(out), "steps": progress.step, "seconds": progress.seconds}
    record |= {name.lower(): value for name, value in result.scores.items()}
    record["loss"] = result.loss
    if before:
        record |= {f"{name.lower()}_before": value for name, value in before.scores.items()}
        record["improved"] = progress.improves(result)
    if setup.labels:
        record["labels"] = asdict(setup.labels)
    return {**record, "corpus": asdict(setup.counts)}


def closing_text(out: Path, setup: "Setup", progress: "Progress") -> str:
    from dragoman.training.report import REPORT, summary
    from dragoman.training.run_folder import RunFolder

    return "\n".join([*summary(RunFolder(out), setup, progress), f"The report is {out / REPORT}."])
