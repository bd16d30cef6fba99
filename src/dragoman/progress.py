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
    from tqdm import tqdm

    counted = "{bar} {n}/{total_fmt} {unit} {remaining}" if total else "{n} {unit} {elapsed}"
    with tqdm(
        desc=doing,
        total=total,
        unit=unit,
        bar_format="{desc} " + counted,
        leave=False,
        mininterval=0.5,
        miniters=1,
        nrows=24,  # tqdm would hide the bar on a terminal that reports no size.
    ) as bar:
        for item in items:
            yield item
            bar.update()
        bar.refresh()


def print_above_bars(line: str) -> None:
    """Prints on stderr, where a progress bar may be showing."""
    if not sys.stderr.isatty():
        print(line, file=sys.stderr)
        return
    from tqdm import tqdm

    tqdm.write(line, file=sys.stderr)
