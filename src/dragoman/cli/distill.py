"""dragoman distill"""

from pathlib import Path
from typing import Annotated

from dragoman.api import training
from dragoman.cli import flags
from dragoman.cli.command import Argument, Option
from dragoman.cli.train import Arch, Out, Preset, show
from dragoman.cli.training_flags import ConfigFile, Corpora, Training, Vocabulary, options_of


def distill(
    teacher: Annotated[str, Argument(help="A translator or a parser, named as -m takes it.")],
    text: Annotated[list[Path], Option(help="Plain text in the source language. May be repeated.")],
    out: Out,
    *,
    corpora: Corpora,
    test: Annotated[
        Path | None, Option(help="A corpus to score both on. Default: the dev set.")
    ] = None,
    arch: Arch = "transformer",
    preset: Preset = "tiny",
    vocabulary: Vocabulary = None,
    instructions: flags.Instructions = None,
    token_budget: flags.TokenBudget = None,
    how: Training,
    config: ConfigFile = None,
    json: flags.Json = False,
) -> None:
    """Train a small, fast student on what a teacher makes of raw text."""
    trained = training.distill(
        teacher,
        text,
        out,
        test=test,
        arch=arch,
        preset=preset,
        vocabulary=vocabulary,
        instructions=instructions,
        token_budget=token_budget,
        **options_of(corpora, how, config),
    )
    show(trained, json)
