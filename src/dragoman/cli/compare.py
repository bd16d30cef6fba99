"""dragoman compare"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from dragoman.api import training
from dragoman.cli import flags
from dragoman.cli.command import Option
from dragoman.cli.streams import print_json, print_table
from dragoman.cli.training_flags import Corpora, Training, options_of


def compare(
    out: Annotated[Path, Option(help="The folder for the runs and the report.")],
    *,
    text: Corpora,
    test: Annotated[Path | None, Option(help="A corpus to score on. Default: the dev set.")] = None,
    arch: Annotated[
        list[str] | None,
        Option(help="May be repeated. Default: all, or transformer with several --config."),
    ] = None,
    preset: Annotated[str, Option(help="tiny, small, medium, student, base or big.")] = "tiny",
    config: Annotated[
        list[Path] | None, Option(help="A TOML file of settings. Repeat it to compare several.")
    ] = None,
    seeds: Annotated[int, Option(help="Train each so many times, from --seed upwards.")] = 1,
    how: Training,
    json: flags.Json = False,
) -> None:
    """Train several architectures or configurations on one corpus and budget, and compare them."""
    options = options_of(text, how, None)
    entries = training.compare(
        out, configs=config or (), arch=arch, preset=preset, seeds=seeds, test=test, **options
    )
    from dragoman.training.comparison import report

    if json:
        for entry in entries:
            print_json(asdict(entry))
        return
    print_table([report.COLUMNS, *report.rows(entries)])
    print(f"The report is {out / report.REPORT}.")
