"""A run's closing report: a few lines of text, and a page with curves and samples."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from dragoman.training.html_page import heading, paragraph, table, write_page
from dragoman.training.monitor import duration
from dragoman.training.plots import Plot, figures
from dragoman.training.record import Plan, Progress, Setup
from dragoman.training.run_folder import RunFolder

if TYPE_CHECKING:
    from matplotlib.axes import Axes

REPORT = "report.html"
_FEW_DEV_PAIRS = 200


def summary(run: RunFolder, setup: Setup, progress: Progress) -> list[str]:
    result, before = progress.result, progress.before
    assert result
    which = (
        f"the average of {progress.in_average} checkpoints"
        if result is progress.averaged
        else f"the checkpoint of step {result.step}"
    )
    skipped = f"; {progress.skipped} steps gave NaN and were skipped" if progress.skipped else ""
    lines = [
        f"Trained for {progress.step:,} steps in {duration(progress.seconds)}, at "
        f"{progress.tokens / progress.seconds:,.0f} target tokens/s{skipped}."
    ]
    if progress.stalled:
        lines.append(
            "It stopped before its budget was spent, since dev no longer improved. With a larger "
            "--patience it goes on."
        )
    if before is None:
        scores = ", ".join(f"{name} {value:.2f}" for name, value in result.scores.items())
        is_human = setup.plan.train or setup.plan.dev
        against = "" if is_human else ", against the teacher's own output"
        dev = f"Dev {scores}, loss {result.loss:.3f}{against}."
        return [*lines, dev, f"{run.out} holds {which}."]
    changes = (
        f"{name} {before.scores[name]:.2f} before and {value:.2f} after"
        for name, value in result.scores.items()
    )
    lines.append(f"Dev {'; '.join(changes)}.")
    if progress.improves(result):
        lines.append(f"Fine-tuning improved the model. {run.out} holds {which}.")
    else:
        lines.append(
            f"The fine-tuned model is no better, so {run.out} holds the original, unchanged. "
            f"The best attempt is in {run.path / 'best'}. "
            "More data or a lower learning_rate may help."
        )
    if setup.counts.dev < _FEW_DEV_PAIRS:
        lines.append(f"With only {setup.counts.dev} dev pairs, a few points may be chance.")
    return lines


def write_report(run: RunFolder, setup: Setup, progress: Progress) -> None:
    assert progress.result
    dev = run.dev_by_direction()[0]
    columns = {"source": [pair.source for pair in dev], "reference": [pair.target for pair in dev]}
    if progress.before:
        columns["before fine-tuning"] = progress.before.samples
    columns["after fine-tuning" if progress.before else "translation"] = progress.result.samples
    plan = setup.plan
    ways = ", ".join(f"{source} to {target}" for source, target in plan.directions)
    subject = "a parser" if plan.task == "parse" else ways
    facts = [*summary(run, setup, progress), f"Corpus: {setup.counts}."]
    if setup.labels:
        facts.append(f"Raw text: {setup.labels}.")
    if setup.added_characters:
        facts.append(f"Added to the vocabulary: {' '.join(setup.added_characters)}")
    write_page(
        run.out / REPORT,
        f"{run.out.absolute().name}: {subject}",
        *map(paragraph, facts),
        heading("Learning curves"),
        paragraph("The training loss is label-smoothed."),
        _curves(progress),
        heading("Samples from the dev set"),
        table(columns, zip(*columns.values(), strict=False)),
        heading("Settings"),
        table(["setting", "value"], _settings(plan)),
    )


def _settings(plan: Plan) -> list[tuple[str, str]]:
    general = {"preset": plan.preset, "budget": plan.budget, "seed": plan.seed, "lora": plan.lora}
    settings = general | (asdict(plan.shape) if plan.shape else {}) | asdict(plan.recipe)
    return [(name, str(value)) for name, value in settings.items() if value is not None]


def _curves(progress: Progress) -> str:
    points = [*filter(None, [progress.before]), *progress.validations]
    steps = [point.step for point in points]

    probes, sampled = progress.probes, "a sample of dev"
    probed = [probe.step for probe in probes]

    def loss(axes: "Axes") -> None:
        axes.plot(*zip(*progress.losses, strict=True), color="0.6", label="training")
        axes.plot(steps, [point.loss for point in points], "o-", label="dev")
        if probes:
            axes.plot(probed, [probe.loss for probe in probes], ".--", label=sampled)

    def score(axes: "Axes") -> None:
        axes.plot(steps, [point.score for point in points], "o-", label="dev")
        for name in (name for name in points[0].scores if name.startswith("BLEU ")):
            axes.plot(steps, [point.scores[name] for point in points], ":", label=name)
        if probes:
            axes.plot(probed, [probe.score for probe in probes], ".--", label=sampled)
        if progress.averaged:
            axes.plot(progress.step, progress.averaged.score, "*", markersize=12, label="averaged")

    return figures([Plot("step", "loss per token", loss), Plot("step", points[0].metric, score)])
