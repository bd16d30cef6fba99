"""dragoman train and dragoman finetune"""

import logging
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from dragoman.backends import require_torch
from dragoman.checkpoint.folder import ModelFolder
from dragoman.cli import flags
from dragoman.cli.output import print_json
from dragoman.errors import InputError
from dragoman.importers.resolve import resolve
from dragoman.pipeline.model import choose_route
from dragoman.text.languages import normalise

if TYPE_CHECKING:
    from dragoman.training.recipe import Budget

_CORPUS = "A TSV, CSV, JSON Lines, TMX, PO or XLIFF file, or the stem of STEM.en and STEM.de."
_Files = tuple[Path, Path]
Out = Annotated[Path, Option(help="The folder for the model. The same command resumes there.")]
Train = Annotated[list[Path] | None, Option("--train", help=f"{_CORPUS} May be repeated.")]
Dev = Annotated[Path | None, Option(help="A corpus to validate on. Default: one is held out.")]
FilePair = Annotated[_Files | None, Option(metavar="SRC TGT", help="Line-aligned files.")]
Minutes = Annotated[float | None, Option(help="A budget of time.")]
Epochs = Annotated[float | None, Option(help="A budget of passes over the corpus.")]
Steps = Annotated[int | None, Option(help="A budget of updates.")]
Seed = Annotated[int, Option(help="Of the first weights, the batches and dropout.")]
Config = Annotated[Path | None, Option(help="A TOML file of settings that override the usual.")]
Device = Annotated[str | None, Option(help="A PyTorch device. Default: cuda if there is one.")]
Precision = Annotated[
    str | None, Option(help="float32 or bfloat16. Default: bfloat16 if the device has it.")
]


def train(
    out: Out,
    source: Annotated[str, Option("--from", help="The source language, such as en.")],
    target: Annotated[str, Option("--to", help="The target language, such as de.")],
    train: Train = None,
    dev: Dev = None,
    train_pair: FilePair = None,
    dev_pair: FilePair = None,
    preset: Annotated[str, Option(help="tiny, small, base or big.")] = "tiny",
    minutes: Minutes = None,
    epochs: Epochs = None,
    steps: Steps = None,
    seed: Seed = 1,
    config: Config = None,
    device: Device = None,
    precision: Precision = None,
    threads: flags.Threads = None,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
) -> None:
    """Train a new model on parallel text."""
    require_torch("training")
    _run(
        preset,
        (normalise(source), normalise(target)),
        [*(train or []), *filter(None, [train_pair])],
        [*filter(None, [dev, dev_pair])],
        _budget(minutes, epochs, steps),
        (device, precision, threads),
        out,
        seed,
        config,
        encoding,
        json,
    )


def finetune(
    model: Annotated[str, Argument(help="A hub id or a folder.")],
    out: Out,
    source: flags.Source = None,
    target: flags.Target = None,
    train: Train = None,
    dev: Dev = None,
    train_pair: FilePair = None,
    dev_pair: FilePair = None,
    minutes: Minutes = None,
    epochs: Epochs = None,
    steps: Steps = None,
    seed: Seed = 1,
    config: Config = None,
    device: Device = None,
    precision: Precision = None,
    threads: flags.Threads = None,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
) -> None:
    """Adapt a model to parallel text, and measure it before and after."""
    require_torch("fine-tuning")
    folder = resolve(model)
    source, target = (code and normalise(code) for code in (source, target))
    route = choose_route(folder, source, target)
    source, target = source or route.source, target or route.target
    if not source or not target:
        raise InputError(f"{model} does not name its languages; give --from and --to")
    _run(
        folder,
        (source, target),
        [*(train or []), *filter(None, [train_pair])],
        [*filter(None, [dev, dev_pair])],
        _budget(minutes, epochs, steps),
        (device, precision, threads),
        out,
        seed,
        config,
        encoding,
        json,
    )


def _budget(minutes: float | None, epochs: float | None, steps: int | None) -> "Budget | None":
    from dragoman.training.recipe import Budget

    given = [
        None if minutes is None else Budget("minutes", minutes),
        None if epochs is None else Budget("epochs", epochs),
        None if steps is None else Budget("steps", steps),
    ]
    budgets = [budget for budget in given if budget]
    if len(budgets) > 1:
        raise InputError("there can be one budget; give one of --minutes, --epochs and --steps")
    return budgets[0] if budgets else None


def _run(
    start: str | ModelFolder,
    languages: tuple[str, str],
    train: list[Path | _Files],
    dev: list[Path | _Files],
    budget: "Budget | None",
    hardware: tuple[str | None, str | None, int | None],
    out: Path,
    seed: int,
    config: Path | None,
    encoding: str,
    json: bool,
) -> None:
    from dragoman.corpora.corpus import Corpus
    from dragoman.corpora.direction import Direction

    direction = Direction(*languages)
    if not train:
        raise InputError("there is nothing to train on; give --train or --train-pair")
    for flag in ("--train-pair", "--dev-pair", "--dev"):
        if sys.argv.count(flag) > 1:  # The parser would keep the last, and say nothing.
            raise InputError(f"{flag} is given twice; join the files, or repeat --train")
    if len(dev) > 1:
        raise InputError("there can be one dev set; give --dev or --dev-pair")
    corpora = [
        Corpus(name, direction, encoding)
        if isinstance(name, tuple)
        else Corpus.find(name, direction, encoding)
        for name in train + dev
    ]

    from dragoman.training.hardware import claim
    from dragoman.training.job import Job
    from dragoman.training.report import REPORT, summary
    from dragoman.training.run_folder import RunFolder

    held = corpora.pop() if dev else None
    job = Job(train=corpora, dev=held, start=start, config=config, budget=budget, seed=seed)
    run = RunFolder(out)
    with claim(*hardware) as on:
        logging.getLogger("dragoman").setLevel(logging.INFO if on.leads else logging.ERROR)
        setup, progress = job.carry_out(run, on)
    if not on.leads:
        return
    result, before = progress.result, progress.before
    assert result
    if json:
        record = {"out": str(out), "steps": progress.step, "seconds": progress.seconds}
        record |= {"bleu": result.bleu, "chrf": result.chrf, "loss": result.loss}
        if before:
            record |= {"bleu_before": before.bleu, "chrf_before": before.chrf}
            record["improved"] = progress.improves(result)
        print_json({**record, "corpus": asdict(setup.counts)})
    else:
        print(*summary(run, setup, progress), f"The report is {out / REPORT}.", sep="\n")
