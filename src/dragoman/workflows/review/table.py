"""The review report as CSV, for a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

from dragoman.workflows.review.checked import Checked

_COLUMNS = (
    "review risk score file place key from to source translation reason doubted_source "
    "doubted_translation skipped state model notices"
).split()
# A spreadsheet would run the first as a formula, and rewrite the second as a number or a date.
_NOT_TEXT = re.compile(r"\s*[-=+@－＝＋＠]|[\t\r]|[\W_]*\d[\W\d_]*\Z")
_LONGEST_CELL = 32_000  # Excel spills a cell of over 32,767 characters into the next row.


def table(segments: Sequence[Checked], notices: Sequence[str]) -> Iterator[str]:
    """The notices are in the first row's last cell."""
    # Without a byte order mark, Excel does not read UTF-8.
    yield "\ufeff" + ",".join(_COLUMNS) + "\r\n"
    for index, each in enumerate(segments):
        texts = (
            *(each.file, each.place, each.key, each.source_language, each.target_language),
            *(each.source, each.text, each.reason),
            *map(" | ".join, (each.doubted_source, each.doubted_text, each.skipped)),
            *(each.state, each.model, "\n".join(notices) if index == 0 else ""),
        )
        numbers = ("" if number is None else f"{number:.4f}" for number in (each.risk, each.score))
        row = io.StringIO()
        csv.writer(row).writerow([str(each.review).lower(), *numbers, *map(_cell, texts)])
        yield row.getvalue()


def _cell(text: str | None) -> str:
    text = (text or "").replace("\0", "\ufffd")
    text = text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}…"
    return f"'{text}" if _NOT_TEXT.match(text) else text
