"""The comparison as a table, plots and a page."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import msgspec

from dragoman.comparison.contest import Entry
from dragoman.comparison.costs import LENGTHS, STEP_TOKENS
from dragoman.files import staged
from dragoman.spec import Architecture
from dragoman.training.monitor import duration
from dragoman.training.pages import heading, paragraph, plots, svg, table, write_page

REPORT = "report.html"
COLUMNS = ("architecture", "parameters", "time", "FLOPs", "BLEU", "chrF", "sentences/s")


def may_write(out: Path) -> bool:
    """Whether a folder is empty, or holds a comparison's runs."""
    runs = (out / name / "run" for name in get_args(Architecture))
    others = (path for path in out.iterdir() if path.name not in get_args(Architecture))
    return any(run.is_dir() for run in runs) or not any(others)


def rows(entries: Sequence[Entry]) -> list[list[str]]:
    return [
        [
            entry.architecture,
            f"{entry.parameters:,}",
            duration(entry.seconds),
            f"{entry.flops:.1e}",
            f"{entry.bleu:.2f}",
            f"{entry.chrf:.2f}",
            ", ".join(f"{n:.0f} {backend}" for backend, n in entry.sentences_per_second.items()),
        ]
        for entry in entries
    ]


def write_report(entries: Sequence[Entry], test: str, hardware: str, out: Path) -> None:
    names, picture = [entry.architecture for entry in entries], _plots(entries)
    p_values = [
        [e.architecture, *(f"{e.p_values[n]:.3f}" if n in e.p_values else "" for n in names)]
        for e in entries
    ]
    for name, data in (
        ("results.json", msgspec.json.encode(entries)),
        ("plots.svg", picture.encode()),
    ):
        with staged(out / name) as temporary:
            temporary.write_bytes(data)
    write_page(
        out / REPORT,
        "Architectures compared",
        paragraph(f"Trained on {hardware}. Scores are on {test}, at beam 4, without the guard."),
        table(COLUMNS, rows(entries)),
        picture,
        heading("Significance"),
        paragraph("The p-value of each difference in BLEU, by paired bootstrap resampling."),
        table(["", *names], p_values),
    )


def _plots(entries: Sequence[Entry]) -> str:
    with plots(
        ("minutes of training", "dev BLEU"),
        ("counted FLOPs of training", "dev BLEU"),
        ("words in the source", "BLEU"),
        ("tokens in a sentence", f"seconds for a step of {STEP_TOKENS:,} tokens"),
    ) as figure:
        by_time, by_flops, by_length, steps = figure.axes
        for entry in entries:
            seconds, flops, bleu = zip(*entry.curve, strict=True)
            for axes, x, y in (
                (by_time, [s / 60 for s in seconds], bleu),
                (by_flops, flops, bleu),
                (by_length, [*entry.bleu_by_length], [*entry.bleu_by_length.values()]),
                (steps, [*entry.step_seconds], [*entry.step_seconds.values()]),
            ):
                axes.plot(x, y, "o-", markersize=4, label=entry.architecture)
        steps.set_xscale("log", base=2)
        steps.set_xticks(LENGTHS, list(map(str, LENGTHS)))
        steps.set_ylim(bottom=0)
    return svg(figure)
