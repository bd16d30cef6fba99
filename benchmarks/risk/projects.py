"""How much of real projects' own translations `check` doubts.

Each argument is a project's dragoman.toml. People's translations do have faults, so `--list` writes
what needs a look, for a reader to tell the true findings from the false. `--planted` gives each
entry the translation of another one of its length, and counts how many of those are caught.
"""

import argparse
import random
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from dragoman.api.projects import open_project
from dragoman.backends.compute import Compute
from dragoman.checks.risk.opinion import MEANING
from dragoman.files import json_line
from dragoman.projects.findings import read_project
from dragoman.projects.workspace import Workspace
from dragoman.runtime.encoder import encoder_leg
from dragoman.runtime.executor import Executor
from dragoman.workflows.review.judging import judged
from dragoman.workflows.review.units import ToCheck

COLUMNS = ("warned", "doubted", "either", "not asked")


def sample(path: Path, languages: str | None, most: int) -> list[ToCheck]:
    """Up to `most` of the project's approved segments, the same ones each time."""
    workspace = Workspace(open_project(path, target=languages))
    units = [unit for unit in read_project(workspace) if unit and unit.state == "approved"]
    for failure in workspace.failures:
        print(failure)
    return random.Random(1).sample(units, min(most, len(units)))


def swapped(units: Sequence[ToCheck]) -> list[ToCheck]:
    ordered = sorted(units, key=lambda unit: (unit.languages, len(unit.source)))
    return [
        ToCheck(unit.texts[0], other.texts[1], unit.languages, is_software=True)
        for unit, other in pairwise(ordered)
        if unit.languages == other.languages and unit.source != other.source
    ]


def row(name: str, counts: Counter[str]) -> str:
    shares = (f"{counts[column] / max(1, counts['all']):.1%}" for column in COLUMNS)
    return " | ".join([name, f"{counts['all']:,}", *shares])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", type=Path, nargs="+")
    parser.add_argument("--to", help="languages, with commas; by default each project's own")
    parser.add_argument("--most", type=int, default=2000, help="segments of each project")
    parser.add_argument("--planted", action="store_true")
    parser.add_argument("--list", type=Path, help="a file for the records of what needs a look")
    args = parser.parse_args()

    executor, total, listed = Executor(Compute(threads=1)), Counter[str](), []
    print("project", "segments", *COLUMNS, sep=" | ")
    for path in args.projects:
        units, counts = sample(path, args.to, args.most), Counter[str]()
        units = swapped(units) if args.planted else units
        for each in judged(units, {}, lambda texts, to: executor.judge(texts, encoder_leg(*to))):
            counts["all"] += 1
            if each.review:
                counts.update(["either", "warned" if each.warnings else "doubted"])
                listed.append(f"{json_line(each.record())}\n")
            if MEANING in each.skipped:
                counts["not asked"] += 1
        print(row(path.parent.name, counts), flush=True)
        total += counts
    print(row("all", total))
    if args.list:
        args.list.write_text("".join(listed), encoding="utf-8")


if __name__ == "__main__":
    main()
