"""Results for stdout, and progress for a terminal."""

import json
import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

# JSON allows these raw, but many readers of lines would break at them.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def print_json(record: object) -> None:
    print(json.dumps(record, ensure_ascii=False).translate(_LINE_BREAKS), flush=True)


def with_progress(items: Iterable[T], doing: str, total: int | None) -> Iterator[T]:
    """Counts the items on stderr, if that is a terminal."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich import console, progress

    columns = (
        progress.TextColumn(doing),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("lines"),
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
