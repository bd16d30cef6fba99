"""Heat maps for papers."""

import math
import warnings
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path

from dragoman.arrays import Floats
from dragoman.errors import InputError

_INCHES_A_WORD = 0.17
_PIXELS = 6000  # The greatest width of a picture.


def draw(
    maps: Mapping[str, Floats], queries: Sequence[str], keys: Sequence[str], path: Path, format: str
) -> None:
    """Each map is [queries, keys], under its title."""
    if not find_spec("matplotlib"):
        raise InputError("a picture needs Matplotlib; run `pip install matplotlib`, or write .html")
    import matplotlib
    from matplotlib.figure import Figure

    columns = min(len(maps), 4)
    rows = math.ceil(len(maps) / columns)
    width, height = (max(3, _INCHES_A_WORD * len(labels) + 1.2) for labels in (keys, queries))
    figure = Figure((columns * width + 0.6, rows * height), layout="constrained")
    for place, (title, weights) in enumerate(maps.items(), 1):
        axes = figure.add_subplot(rows, columns, place)
        image = axes.pcolormesh(
            weights, cmap="Blues", vmin=0, vmax=1, rasterized=weights.size > 900
        )
        axes.set(aspect="equal", ylim=(len(queries), 0))
        axes.set_title(title, fontsize=9)
        for axis, labels, angle in ((axes.xaxis, keys, 90), (axes.yaxis, queries, 0)):
            ticks = [i + 0.5 for i in range(len(labels))]
            axis.set_ticks(ticks, labels, fontsize=8, rotation=angle, parse_math=False)
    figure.colorbar(image, ax=figure.axes, shrink=0.6, aspect=30, label="weight")
    with warnings.catch_warnings():
        if format == "png":
            warnings.filterwarnings("error", "Glyph .* missing")
        else:
            warnings.filterwarnings("ignore", "Glyph .* missing")  # An SVG viewer has other fonts.
        try:
            with matplotlib.rc_context({"svg.fonttype": "none"}):
                figure.savefig(path, format=format, dpi=min(200, _PIXELS / figure.get_figwidth()))
        except UserWarning:
            raise InputError("Matplotlib's font lacks a letter of the text; write .svg") from None
