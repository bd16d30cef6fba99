"""Writes the measured rows into docs/performance.md, and finds the worst gaps."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.performance.rows import NOW, PEER, RELEASED, UNGUARDED, Row

PAGE = Path(__file__).parents[2] / "docs" / "performance.md"
_MOST_GROWTH = 12  # For ten times the input.
_LEAST_LEAD = {"lines": 2, "server": 0.9}


def write(rows: Sequence[Row], machine: str) -> None:
    """Each table takes the place of what stands between its two comments."""
    parts = {"machine": machine, "gaps": "\n".join(f"- {gap}" for gap in gaps(rows)) or "None."}
    for section in dict.fromkeys(row.job.section for row in rows):
        parts[section] = _table([row for row in rows if row.job.section == section], rows)
    text = PAGE.read_text()
    for name, part in parts.items():
        pattern = f"(?s)(?<=<!-- {name} -->\n).*?(?=<!-- end -->)"
        text = re.sub(pattern, lambda _, part=part: f"\n{part}\n\n", text, count=1)
    PAGE.write_text(text)


def gaps(rows: Sequence[Row]) -> list[str]:
    found = sorted(gap for row in rows for gap in _gaps(row, rows))
    return [said for _, said in found]


def _gaps(row: Row, rows: Sequence[Row]) -> Iterator[tuple[float, str]]:
    """Each with the share of its aim that it reaches."""
    job = row.job
    name = f"{job.name} ({job.model}, {job.size:,})"
    if (lead := row.lead_over(RELEASED)) and round(lead, 2) < 1:
        yield lead, f"{name} has {lead:.2f} times the speed of the last release."
    if (lead := row.lead_over(PEER)) and lead < (least := _LEAST_LEAD[job.section]):
        yield lead / least, f"{name} has {lead:.2f} times the speed of its peer."
    if (growth := _growth(row, rows)) and growth > _MOST_GROWTH:
        yield _MOST_GROWTH / growth, f"{name} takes {growth:.1f} times as long as a tenth of it."


def _growth(row: Row, rows: Sequence[Row]) -> float | None:
    job = row.job
    for other in rows:
        its = other.job
        if (its.name, its.model, its.size * 10) == (job.name, job.model, job.size):
            return row.seconds[NOW] / other.seconds[NOW]
    return None


def _table(shown: Sequence[Row], rows: Sequence[Row]) -> str:
    """A row that is only the tenth of another is given as that one's growth."""
    tenths = {(r.job.name, r.job.model, r.job.size / 10) for r in shown if r.job.size > 10}
    cells = [_cells(r, rows) for r in shown if (r.job.name, r.job.model, r.job.size) not in tenths]
    columns = [name for name in cells[0] if any(each[name] for each in cells)]
    lines = [columns, ["---"] * len(columns), *([each[c] for c in columns] for each in cells)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cells(row: Row, rows: Sequence[Row]) -> dict[str, str]:
    def figure(value: float | None) -> str:
        return f"{value:.2f}" if value else ""

    def noted(what: str) -> str:
        notes = (row.job.notes.get(f"{system} {what}") for system in (NOW, PEER))
        return "; ".join(filter(None, notes))

    unguarded = row.lead_over(UNGUARDED)
    return {
        "job": row.job.name,
        "model": row.job.model,
        "sentences": f"{row.job.size:,}",
        "seconds": f"{row.seconds[NOW]:.3g}",
        "over the peer": figure(row.lead_over(PEER)),
        "over the release": figure(row.lead_over(RELEASED)),
        "the checks' share": f"{1 - unguarded:.0%}" if unguarded else "",
        "growth": f"{growth:.1f}" if (growth := _growth(row, rows)) else "",
        "BLEU": noted("BLEU"),
        "peak MB": noted("MB"),
    }
