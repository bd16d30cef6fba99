"""The comparison as a table, plots and a page."""

from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from dragoman.files import staged
from dragoman.training.comparison.contest import Entry
from dragoman.training.comparison.costs import LENGTHS, STEP_TOKENS
from dragoman.training.html_page import heading, paragraph, table, write_page
from dragoman.training.monitor import duration
from dragoman.training.plots import Plot, figures, sheet

if TYPE_CHECKING:
    from matplotlib.axes import Axes

REPORT = "report.html"
COLUMNS = ("system", "parameters", "time", "FLOPs", "BLEU", "95%", "p", "chrF", "sentences/s")

_Points = Callable[[Entry], Iterable[tuple[float | str, float]]]


def may_write(out: Path, names: Collection[str]) -> bool:
    """Whether a folder is empty, or holds a comparison's runs."""
    paths = list(out.iterdir())
    return any((path / "run").is_dir() for path in paths) or all(p.name in names for p in paths)


def rows(entries: Sequence[Entry]) -> list[list[str]]:
    return [
        [
            entry.name,
            f"{entry.parameters:,}",
            duration(entry.seconds),
            f"{entry.flops:.1e}",
            f"{entry.bleu:.2f}",
            "{:.1f} to {:.1f}".format(*entry.bleu_interval),
            "" if entry.p is None else f"{entry.p:.3f}",
            f"{entry.chrf:.2f}",
            ", ".join(f"{n:.0f} {backend}" for backend, n in entry.sentences_per_second.items()),
        ]
        for entry in entries
    ]


def write_report(entries: Sequence[Entry], test: str, hardware: str, out: Path) -> None:
    names, plots = [entry.name for entry in entries], _plots(entries)
    p_values = [
        [e.name, *(f"{e.p_values[n]:.3f}" if n in e.p_values else "" for n in names)]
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
        "Models compared",
        paragraph(f"Trained on {hardware}. Scores are on {test}, with --no-guard and --no-split."),
        table(COLUMNS, rows(entries)),
        figures(plots),
        heading("Significance"),
        paragraph(f"BLEU is the mean of {len(entries[0].bleu_by_seed)} seeds, with its interval.")
        if entries[0].bleu_by_seed[1:]
        else paragraph("There is one seed, so only the choice of test sentences counts as chance."),
        paragraph("The p-value of each difference in BLEU, by paired bootstrap resampling."),
        table(["system", *names], p_values),
    )


def _plots(entries: Sequence[Entry]) -> list[Plot]:
    def curves(points: _Points) -> Callable[["Axes"], None]:
        def draw(axes: "Axes") -> None:
            for entry in entries:
                x, y = zip(*points(entry), strict=True)
                axes.plot(x, y, "o-", markersize=4, label=entry.name)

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
