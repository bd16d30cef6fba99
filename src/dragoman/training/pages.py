"""The parts that reports are made of. Each takes plain text, and gives HTML."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

from dragoman.files import staged

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem;
       color: #222; background: #fff }
svg { width: 100%; height: auto }
table { border-collapse: collapse; width: 100% }
td, th { border-top: 1px solid #ccc; padding: .4rem .6rem; text-align: left; vertical-align: top }
"""


def write_page(path: Path, title: str, *parts: str) -> None:
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    titles = f"<title>{escape(title)}</title><style>{_STYLE}</style><h1>{escape(title)}</h1>"
    lines = ["<!doctype html>", '<html lang="en">', head, titles, *parts, "</html>\n"]
    with staged(path) as temporary:
        temporary.write_text("\n".join(lines), encoding="utf-8", errors="replace")


def heading(text: str) -> str:
    return f"<h2>{escape(text)}</h2>"


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def table(names: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    head = "".join(f"<th>{escape(name)}</th>" for name in names)
    body = ("".join(f'<td dir="auto">{escape(cell)}</td>' for cell in row) for row in rows)
    return "<table>" + "".join(f"<tr>{cells}</tr>\n" for cells in (head, *body)) + "</table>"


@contextmanager
def plots(*labels: tuple[str, str]) -> Iterator["Figure"]:
    """Two in a row, each with these labels on its axes."""
    from matplotlib.figure import Figure

    rows = len(labels) // 2
    figure = Figure(figsize=(10, 3.5 * rows), layout="constrained")
    figure.subplots(rows, 2)
    yield figure
    for axes, (x, y) in zip(figure.axes, labels, strict=True):
        axes.set(xlabel=x, ylabel=y)
        axes.legend(fontsize="small")
        axes.grid(alpha=0.3)


def svg(figure: "Figure") -> str:
    import matplotlib

    text = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        unsaid = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(text, format="svg", metadata=unsaid)
    return text.getvalue()[text.getvalue().index("<svg") :]
