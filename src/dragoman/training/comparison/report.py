"""The comparison as a table, plots and a page."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import msgspec

from dragoman.files import staged
from dragoman.spec import Architecture
from dragoman.training.comparison.contest import Entry
from dragoman.training.comparison.costs import LENGTHS, STEP_TOKENS
from dragoman.training.html_page import heading, paragraph, table, write_page
from dragoman.training.monitor import duration
from dragoman.training.plots import Plot, figures, sheet

if TYPE_CHECKING:
    from matplotlib.axes import Axes

REPORT = "report.html"
COLUMNS = ("architecture", "parameters", "time", "FLOPs", "BLEU", "chrF", "sentences/s")

_Points = Callable[[Entry], Iterable[tuple[float | str, float]]]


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
    names, plots = [entry.architecture for entry in entries], _plots(entries)
    p_values = [
        [e.architecture, *(f"{e.p_values[n]:.3f}" if n in e.p_values else "" for n in names)]
        for e in entries
    ]
    for name, data in (
        ("results.json", msgspec.json.encode(entries)),
        ("plots.svg", sheet(plots).encode()),
    ):
        with staged(out / name) as temporary:
            temporary.write_bytes(data)
    write_page(
        out / REPORT,
        "Architectures compared",
        paragraph(f"Trained on {hardware}. Scores are on {test}, at beam 4, without the guard."),
        table(COLUMNS, rows(entries)),
        figures(plots),
        heading("Significance"),
        paragraph("The p-value of each difference in BLEU, by paired bootstrap resampling."),
        table(["architecture", *names], p_values),
    )


def _plots(entries: Sequence[Entry]) -> list[Plot]:
    def curves(points: _Points) -> Callable[["Axes"], None]:
        def draw(axes: "Axes") -> None:
            for entry in entries:
                x, y = zip(*points(entry), strict=True)
                axes.plot(x, y, "o-", markersize=4, label=entry.architecture)

        return draw

    def steps(axes: "Axes") -> None:
        curves(lambda entry: entry.step_seconds.items())(axes)
        axes.set_xscale("log", base=2)
        axes.set_xticks(LENGTHS, list(map(str, LENGTHS)))
        axes.set_ylim(bottom=0)

    by_time = curves(lambda entry: [(seconds / 60, bleu) for seconds, _, bleu in entry.curve])
    by_flops = curves(lambda entry: [(flops, bleu) for _, flops, bleu in entry.curve])
    return [
        Plot("minutes of training", "dev BLEU", by_time),
        Plot("counted FLOPs of training", "dev BLEU", by_flops),
        Plot("words in the source", "BLEU", curves(lambda entry: entry.bleu_by_length.items())),
        Plot("tokens in a sentence", f"seconds per {STEP_TOKENS:,} tokens", steps),
    ]
