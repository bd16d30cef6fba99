"""A run's closing report: a few lines of text, and a page with curves and samples."""

import io
from html import escape

from dragoman.files import staged
from dragoman.training.monitor import duration
from dragoman.training.record import Progress, Setup
from dragoman.training.run_folder import RunFolder

REPORT = "report.html"
_FEW_DEV_PAIRS = 200
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem;
       color: #222; background: #fff }
svg { width: 100%; height: auto }
table { border-collapse: collapse; width: 100% }
td, th { border-top: 1px solid #ccc; padding: .4rem .6rem; text-align: left; vertical-align: top }
"""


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
    if before is None:
        return [
            *lines,
            f"Dev BLEU {result.bleu:.2f}, chrF {result.chrf:.2f}, loss {result.loss:.3f}.",
            f"{run.out} holds {which}.",
        ]
    lines.append(
        f"Dev BLEU {before.bleu:.2f} before and {result.bleu:.2f} after; "
        f"chrF {before.chrf:.2f} before and {result.chrf:.2f} after."
    )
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
    dev = run.dev()
    columns = {"source": [pair.source for pair in dev], "reference": [pair.target for pair in dev]}
    if progress.before:
        columns["before fine-tuning"] = progress.before.samples
    columns["after fine-tuning" if progress.before else "translation"] = progress.result.samples
    rows = "".join(
        "<tr>" + "".join(f'<td dir="auto">{escape(cell)}</td>' for cell in row) + "</tr>\n"
        for row in zip(*columns.values(), strict=False)
    )
    title = escape(f"{run.out.absolute().name}: {setup.plan.source} to {setup.plan.target}")
    facts = [*summary(run, setup, progress), f"Corpus: {setup.counts}."]
    if setup.added_characters:
        facts.append(f"Added to the vocabulary: {' '.join(setup.added_characters)}")
    page = f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{title}</title><style>{_STYLE}</style>
<h1>{title}</h1>
{"".join(f"<p>{escape(fact)}</p>" for fact in facts)}
<h2>Learning curves</h2>
{_curves(progress)}
<h2>Samples from the dev set</h2>
<table><tr>{"".join(f"<th>{name}</th>" for name in columns)}</tr>
{rows}</table></html>
"""
    with staged(run.out / REPORT) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="replace")


def _curves(progress: Progress) -> str:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3.5), layout="constrained")
    loss, bleu = figure.subplots(1, 2)
    points = [*filter(None, [progress.before]), *progress.validations]
    steps = [point.step for point in points]
    loss.plot(*zip(*progress.losses, strict=True), color="0.7", label="training, label-smoothed")
    loss.plot(steps, [point.loss for point in points], "o-", label="dev")
    bleu.plot(steps, [point.bleu for point in points], "o-", label="dev")
    if progress.averaged:
        bleu.plot(progress.step, progress.averaged.bleu, "*", markersize=12, label="averaged")
    for axes, name in ((loss, "loss per token"), (bleu, "BLEU")):
        axes.set(xlabel="step", ylabel=name)
        axes.legend()
        axes.grid(alpha=0.3)
    svg = io.StringIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return svg.getvalue()[svg.getvalue().index("<svg") :]
