"""dragoman compare"""

import logging
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, get_args

from dragoman.backends.compute import require_torch
from dragoman.cli import flags
from dragoman.cli.command import Option
from dragoman.cli.streams import print_json
from dragoman.cli.training_flags import Corpora, Training
from dragoman.errors import InputError
from dragoman.spec import Architecture


def compare(
    out: Annotated[Path, Option(help="The folder for the runs and the report.")],
    *,
    text: Corpora,
    test: Annotated[Path | None, Option(help="A corpus to score on. Default: the dev set.")] = None,
    arch: Annotated[list[str] | None, Option(help="May be repeated. Default: all.")] = None,
    how: Training,
    json: flags.Json = False,
) -> None:
    """Train several architectures on one corpus and budget, and write a report."""
    require_torch("comparing")
    from dragoman.training.comparison import contest, report
    from dragoman.training.hardware import claim

    names = [name.strip() for given in arch or get_args(Architecture) for name in given.split(",")]
    if not how.budget():
        raise InputError("each needs the same budget; give --minutes, --epochs or --steps")
    if out.exists() and not (out.is_dir() and report.may_write(out)):
        raise InputError(f"{out} holds something other than a comparison; choose another --out")
    corpora, held = text.find("translate")
    tested = text.one(test, "translate") if test else None
    training = how.training_run(corpora, held, start="tiny")
    logging.getLogger("dragoman").setLevel(logging.INFO)
    with claim(how.device, how.precision, how.threads) as on:
        if on.processes > 1:
            raise InputError("a comparison is timed in one process; run it without torchrun")
        entries = contest.compare(training, list(dict.fromkeys(names)), tested, out, on)
    report.write_report(entries, test.name if test else "the dev set", str(on), out)
    if json:
        for entry in entries:
            print_json(asdict(entry))
        return
    for row in [report.COLUMNS, *report.rows(entries)]:
        print("".join(cell.ljust(14) for cell in row).rstrip())
    print(f"The report is {out / report.REPORT}.")
