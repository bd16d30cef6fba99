"""Stdin and stdout."""

import os
from collections.abc import Iterator, Sequence

from dragoman.files import json_line
from dragoman.text.lines import CHUNK


def print_json(record: object) -> None:
    print(json_line(record), flush=True)


def stdin_chunks() -> Iterator[bytes]:
    # A thread that waited on sys.stdin would hold a lock that Python needs in order to exit.
    return iter(lambda: os.read(0, CHUNK), b"")


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
