"""Training from Python: `train`, `finetune`, `distill`, `compare` and `load_module`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from dragoman.backends.compute import Compute, require_torch
from dragoman.checkpoint.decoder_folder import DecoderFolder
from dragoman.checkpoint.folder import Module
from dragoman.errors import InputError
from dragoman.models.importers.resolve import float_weights, open_any
from dragoman.models.routing.choosing import find_route, only_leg, target_codes
from dragoman.models.routing.router import Router
from dragoman.runtime.plan import File, Options
from dragoman.training.options import TrainingOptions
from dragoman.training.recipe import Config

if TYPE_CHECKING:
    from dragoman.training.arguments import Arguments
    from dragoman.training.comparison.contest import Entry
    from dragoman.training.record import Progress, Setup
    from dragoman.training.training_run import TrainingRun


@dataclass(frozen=True)
class Trained:
    """What a run has come to. docs/api.md describes each field."""

    out: Path
    steps: int
    seconds: float
    scores: dict[str, float]
    loss: float
    corpus: dict[str, int]
    before: dict[str, float] | None = None
    improved: bool | None = None
    labels: dict[str, int] | None = None
    compared: dict[str, Any] | None = None
    summary: str = field(default="", repr=False)

    def __fspath__(self) -> str:
        return str(self.out)

    def __str__(self) -> str:
        return self.summary


def train(
    out: File,
    *,
    task: str | None = None,
    arch: str = "transformer",
    preset: str = "tiny",
    vocabulary: File | None = None,
    target_text: File | Sequence[File] | None = None,
    reverse: File | None = None,
    **options: Unpack[TrainingOptions],
) -> Trained:
    """Trains a new model in the folder `out`. The same call resumes it."""
    given = _arguments("training", options, task or "translate")
    labelling, own = given.back_translation(target_text, reverse), vocabulary and Path(vocabulary)
    run = given.run(start=preset, labelling=labelling, architecture=arch, vocabulary=own or None)
    return _carry_out(run, Path(out), options)[0]


def finetune(
    model: File,
    out: File,
    *,
    task: str | None = None,
    lora: int | None = None,
    expected_reward: bool = False,
    target_text: File | Sequence[File] | None = None,
    reverse: File | None = None,
    **options: Unpack[TrainingOptions],
) -> Trained:
    """Adapts a model to parallel text. If that makes it no better, `out` holds the original."""
    require_torch("fine-tuning")
    from dragoman.training.presets import REWARD_CHANGES

    if lora is not None and (not isinstance(lora, int) or lora < 1):
        raise InputError(f"--lora is {lora!r}; give a rank of 1 or more, such as 16")
    folder = open_any(model, None if lora else "it learns with LoRA alone, so give --lora 16")
    source, target = options.get("source"), options.get("target")
    if folder.path.resolve() == Path(out).resolve():
        raise InputError(f"{out} is the model's own folder; choose another --out")
    parses = not isinstance(folder, DecoderFolder) and folder.config.task == "parse"
    if not isinstance(folder, DecoderFolder) and not (source and target):
        # The model's own languages fill in what is not given.
        first = (target_codes(side)[0] for side in (source, target))
        leg = only_leg(find_route([folder.path], next(first), next(first)))
        options |= TrainingOptions(source=source or leg.source, target=target or leg.target)
    given = _arguments("fine-tuning", options, task or ("parse" if parses else "translate"))
    for direction in given.directions if given.task == "translate" else ():
        find_route([folder.path], *direction)  # It refuses a direction that the model lacks.
    run = given.run(
        start=folder,
        labelling=given.back_translation(target_text, reverse),
        changes=REWARD_CHANGES if expected_reward else {},
        lora=lora or 0,
    )
    return _carry_out(run, Path(out), options)[0]


def distill(
    teacher: File,
    text: File | Sequence[File],
    out: File,
    *,
    test: File | None = None,
    arch: str = "transformer",
    preset: str = "tiny",
    vocabulary: File | None = None,
    instructions: str | None = None,
    token_budget: int | None = None,
    **options: Unpack[TrainingOptions],
) -> Trained:
    """Trains a small, fast student on what a teacher makes of raw text."""
    require_torch("distilling")
    from dragoman.training.arguments import paths
    from dragoman.training.labelling import Labelling
    from dragoman.training.raw_text import RawText
    from dragoman.training.run_folder import RunFolder
    from dragoman.training.side_by_side import SideBySide, measure

    texts = [RawText(file, options.get("encoding", "utf-8")) for file in paths(text)]
    source, target = options.get("source"), options.get("target")
    if not isinstance(source, str | None) or not isinstance(target, str | None) or not texts:
        raise InputError("a student needs raw text and one direction; give --text, --from and --to")
    route = find_route([teacher], source, target)
    if any(folder.path.resolve() == Path(out).resolve() for folder in route.folders):
        raise InputError(f"{out} is the teacher's own folder; choose another --out")
    asked = Options(instructions=instructions, token_budget=token_budget)
    labelling = Labelling(route, texts, options=asked)
    options |= TrainingOptions(source=route.source, target=route.target)
    given = _arguments("distilling", options, "parse" if labelling.parses else "translate")
    own = Path(vocabulary) if vocabulary else None
    run = given.run(False, start=preset, labelling=labelling, architecture=arch, vocabulary=own)
    tested = given.corpus(Path(test), labelling.direction).test_pairs() if test else []
    trained, finished = _carry_out(run, Path(out), options)
    if not finished:
        return trained
    folder = RunFolder(Path(out), given.module)
    pairs, compute = tested or folder.dev(), Compute(threads=options.get("threads"))
    both = SideBySide(
        measure(route, pairs, compute, labelling.options),
        measure(Router([folder.result()]).route(*labelling.direction), pairs, compute, {}),
        has_references=bool(test or run.dev or run.train),
    )
    table = (row[0].ljust(8) + "".join(cell.rjust(9) for cell in row[1:]) for row in both.table())
    lines = [trained.summary, "", f"On the {len(pairs):,} lines of {test or 'the dev set'}:"]
    return replace(
        trained,
        compared={**asdict(both), "far_below": both.is_far_below},
        summary="\n".join([*lines, *table, *both.verdict(*finished)]),
    )


def compare(
    out: File,
    *,
    configs: Sequence[File] | Mapping[str, Config] = (),
    arch: str | Sequence[str] | None = None,
    preset: str = "tiny",
    seeds: int = 1,
    test: File | None = None,
    **options: Unpack[TrainingOptions],
) -> list["Entry"]:
    """Trains each architecture in each configuration, with one corpus and budget, and writes a
    report. A configuration is named after its file, or by its key."""
    given = _arguments("comparing", options, "translate")
    from dragoman.training.comparison import contest, report
    from dragoman.training.hardware import claim

    out = Path(out)
    if not given.budget():
        raise InputError("each needs the same budget; give --minutes, --epochs or --steps")
    if len(given.directions) > 1:
        raise InputError("a comparison has one direction; give one --from and one --to")
    systems = contest.systems(given.run(start=preset), configs, arch)
    if out.exists() and not (out.is_dir() and report.may_write(out, systems)):
        raise InputError(f"{out} holds something other than a comparison; choose another --out")
    pairs = given.corpus(Path(test), given.directions[0]).test_pairs() if test else None
    with claim(options.get("device"), options.get("precision"), options.get("threads")) as on:
        if on.processes > 1:
            raise InputError("a comparison is timed in one process; run it without torchrun")
        entries = contest.compare(systems, seeds, pairs, out, on)
    report.write_report(entries, Path(test).name if test else "the dev set", str(on), out)
    return entries


class Loaded(NamedTuple):
    module: Any
    """A torch module in float32 on the CPU, in evaluation mode."""
    tokenizer: Any


def load_module(
    model: File,
    *,
    source: str | None = None,
    target: str | None = None,
    module: Module | None = None,
) -> Loaded:
    """A model as a torch module, with its tokenizer. The languages choose a tag or a prefix."""
    require_torch("load_module")
    import torch

    from dragoman.backends.decoder_torch import load_decoder
    from dragoman.backends.torch import load_network
    from dragoman.training.module_tokenizer import ModuleTokenizer

    folder = open_any(model)
    if isinstance(folder, DecoderFolder):
        network = load_decoder(float_weights(folder), torch.device("cpu"), torch.float32)
        return Loaded(network.requires_grad_(True), folder.tokenizer())
    folder.require_single("one module", "load each of its members/")
    folder = folder.with_module(module)
    return Loaded(load_network(folder).eval(), ModuleTokenizer(folder, source, target))


def _arguments(purpose: str, options: TrainingOptions, task: str) -> "Arguments":
    require_torch(purpose)
    from dragoman.training.arguments import Arguments, task_named

    return Arguments(options, task_named(task))


def _carry_out(
    training: "TrainingRun", out: Path, options: TrainingOptions
) -> "tuple[Trained, tuple[Setup, Progress] | None]":
    """Under torchrun, only the first process knows the scores and gets the run's records."""
    from dragoman.training.hardware import claim
    from dragoman.training.report import REPORT, summary
    from dragoman.training.run_folder import RunFolder

    run = RunFolder(out, training.module)
    with claim(options.get("device"), options.get("precision"), options.get("threads")) as on:
        setup, progress = training.carry_out(run, on)
    counts, result, before = asdict(setup.counts), progress.result, progress.before
    if not on.leads or not result:
        return Trained(out, progress.step, progress.seconds, {}, 0.0, counts), None
    trained = Trained(
        *(out, progress.step, progress.seconds, result.scores, result.loss, counts),
        before=before.scores if before else None,
        improved=progress.improves(result) if before else None,
        labels=asdict(setup.labels) if setup.labels else None,
        summary="\n".join([*summary(run, setup, progress), f"The report is {out / REPORT}."]),
    )
    return trained, (setup, progress)
