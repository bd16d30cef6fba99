"""Shows the progress of long work on a terminal."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def with_progress(
    items: Iterable[T], doing: str, total: int | None, unit: str = "lines"
) -> Iterator[T]:
    """Counts the items on stderr, if that is a terminal."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich import console, progress

    columns = (
        progress.TextColumn(doing.replace("{", "{{").replace("}", "}}"), markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn(unit),
        progress.TimeRemainingColumn() if total else progress.TimeElapsedColumn(),
    )
    with progress.Progress(
        *columns,
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=2,
    ) as bar:
        yield from bar.track(items, total=total)
