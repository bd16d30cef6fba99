"""The flags that train, finetune, distill and compare share."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, cast

from dragoman.cli import flags
from dragoman.cli.command import Option
from dragoman.training.options import TrainingOptions

_CORPUS = "A TSV, CSV, JSON Lines, TMX, PO or XLIFF file, or the stem of STEM.en and STEM.de."
_Files = tuple[Path, Path]
_FilePair = Annotated[_Files | None, Option(metavar="SRC TGT", help="Line-aligned files.")]


Vocabulary = Annotated[
    Path | None, Option(help="Your own SentencePiece model. Default: one is learnt.")
]
ConfigFile = Annotated[Path | None, Option(help="A TOML file of settings that override the usual.")]


@dataclass(frozen=True)
class Corpora:
    source: Annotated[
        str | None, Option("--from", help="The source language, such as en, or several: de,fr.")
    ] = None
    target: Annotated[
        str | None, Option("--to", help="The target language, such as de, or several: de,fr.")
    ] = None
    train: Annotated[list[Path] | None, Option(help=f"{_CORPUS} May be repeated.")] = None
    weights: Annotated[
        str | None, Option(help="How often each corpus is trained on, in their order: 1,3.")
    ] = None
    dev: Annotated[
        list[Path] | None, Option(help="A corpus to validate on. Default: one is held out.")
    ] = None
    train_pair: _FilePair = None
    dev_pair: _FilePair = None
    encoding: flags.Encoding = "utf-8"


@dataclass(frozen=True)
class BackTranslation:
    target_text: Annotated[
        list[Path] | None,
        Option(help="Plain text in the target language, to back-translate. May be repeated."),
    ] = None
    reverse: Annotated[
        str | None, Option(metavar="MODEL", help="The model that back-translates --target-text.")
    ] = None


@dataclass(frozen=True)
class Training:
    minutes: Annotated[float | None, Option(help="A budget of time.")] = None
    epochs: Annotated[float | None, Option(help="A budget of passes over the corpus.")] = None
    steps: Annotated[int | None, Option(help="A budget of updates.")] = None
    seed: Annotated[int, Option(help="Of the first weights, the batches and dropout.")] = 1
    patience: Annotated[
        int | None, Option(help="Stop after so many validations in a row that are no better.")
    ] = None
    device: Annotated[
        str | None, Option(help="A PyTorch device. Default: cuda if there is one.")
    ] = None
    precision: Annotated[
        str | None, Option(help="float32 or bfloat16. Default: bfloat16 if the device has it.")
    ] = None
    threads: flags.Threads = None


def options_of(corpora: Corpora, how: Training, config: Path | None) -> TrainingOptions:
    """Also turns the run's messages on, in the first of torchrun's processes."""
    leads = os.environ.get("RANK", "0") == "0" or os.environ.get("WORLD_SIZE", "1") == "1"
    logging.getLogger("dragoman").setLevel(logging.INFO if leads else logging.ERROR)
    return cast(TrainingOptions, {**vars(corpora), **vars(how), "config": config})
