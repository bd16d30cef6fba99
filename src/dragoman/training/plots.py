"""A report's plots, as SVG."""

import io
import math
from collections.abc import Callable, Sequence
from html import escape
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BLACK = "#000000"
_LEGEND_ROW = 0.23  # Inches.


class Plot(NamedTuple):
    x: str
    y: str
    """The labels of the axes."""
    draw: Callable[["Axes"], None]


def figures(plots: Sequence[Plot]) -> str:
    """HTML with a picture for each plot, so that a phone can put one under another.

    They are small, so their text stays readable there, and they take the page's colours.
    """
    pictures = (
        f'<div role="img" aria-label="{escape(f"A plot of {plot.y} by {plot.x}")}">'
        f"{_svg([plot], 4, 3.3, transparent=True).replace(_BLACK, 'currentColor')}</div>"
        for plot in plots
    )
    return f'<div class="plots">{"".join(pictures)}</div>'


def sheet(plots: Sequence[Plot]) -> str:
    """One SVG file of all the plots, with two in each row."""
    return _svg(plots, 5, 3.5, transparent=False)


def _svg(plots: Sequence[Plot], width: float, height: float, transparent: bool) -> str:
    """The size is each plot's, in inches."""
    import matplotlib
    from matplotlib.figure import Figure

    columns, rows, text = min(2, len(plots)), math.ceil(len(plots) / 2), io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "font.size": 11}):
        figure = Figure(figsize=(width * columns, height * rows), layout="constrained")
        for place, plot in enumerate(plots, 1):
            axes = figure.add_subplot(rows, columns, place)
            plot.draw(axes)
            axes.set(xlabel=plot.x, ylabel=plot.y)
            axes.grid(alpha=0.3)
            # Above the plot, where it hides no curve.
            axes.legend(
                loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, borderpad=0
            )
        legend_rows = max(math.ceil(len(axes.get_lines()) / 2) for axes in figure.axes)
        figure.set_figheight((height + _LEGEND_ROW * max(0, legend_rows - 2)) * rows)
        unsaid = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(text, format="svg", metadata=unsaid, transparent=transparent)
    return text.getvalue()[text.getvalue().index("<svg") :]
