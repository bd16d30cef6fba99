"""dragoman distill"""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Literal

from dragoman.backends.compute import Compute, require_torch
from dragoman.checkpoint.folder import ModelFolder
from dragoman.cli import flags
from dragoman.cli.command import Argument, Option
from dragoman.cli.streams import print_json
from dragoman.cli.train import Arch, Out, Preset, carry_out, closing_record, closing_text
from dragoman.cli.training_flags import Corpora, Training
from dragoman.errors import InputError
from dragoman.models.routing.choosing import find_route
from dragoman.models.routing.router import Router
from dragoman.runtime.plan import Options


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
    instructions: flags.Instructions = None,
    token_budget: flags.TokenBudget = None,
    how: Training,
    json: flags.Json = False,
) -> None:
    """Train a small, fast student on what a teacher makes of raw text."""
    require_torch("distilling")
    from dragoman.training.labelling import Labelling
    from dragoman.training.raw_text import RawText
    from dragoman.training.run_folder import RunFolder
    from dragoman.training.side_by_side import SideBySide, measure

    texts = [RawText(file, corpora.encoding) for file in text]
    route = find_route([teacher], corpora.source, corpora.target)
    if any(folder.path.resolve() == out.resolve() for folder in route.folders):
        raise InputError(f"{out} is the teacher's own folder; choose another --out")
    labelling = Labelling(
        route, texts, options=Options(instructions=instructions, token_budget=token_budget)
    )
    task: Literal["translate", "parse"] = "parse" if labelling.parses else "translate"
    corpora = replace(corpora, source=route.source, target=route.target)
    train, dev = corpora.find(task, needed=False)
    tested = [pair for pair in corpora.one(test, task).pairs() if all(pair)] if test else []
    if test and not tested:
        raise InputError(f"{test} has no pairs; give a test set with sentences on both sides")
    training = how.training_run(
        train, dev, start=preset, labelling=labelling, task=task, architecture=arch
    )
    if not (finished := carry_out(training, out, how)):
        return
    pairs, compute = tested or RunFolder(out).dev(), Compute(threads=how.threads)
    both = SideBySide(
        measure(route, pairs, compute, labelling.options),
        measure(Router([ModelFolder.open(out)]).route(*labelling.direction), pairs, compute, {}),
        has_references=bool(test or dev or train),
    )
    if json:
        compared = {**asdict(both), "far_below": both.is_far_below}
        print_json({**closing_record(out, *finished), **compared})
        return
    print(closing_text(out, *finished), end="\n\n")
    print(f"On the {len(pairs):,} lines of {test or 'the dev set'}:")
    for row in both.table():
        print(row[0].ljust(8) + "".join(cell.rjust(9) for cell in row[1:]))
    print(*both.verdict(*finished), sep="\n")
