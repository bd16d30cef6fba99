"""Runs a first sync on copies of real projects, and counts what it does to people's files.

python -m benchmarks.sync.first_sync PROJECT...

Each folder has a dragoman.toml and no state file. A line counts as changed if the file had it and
no longer does, apart from a comma that an added JSON member needs.
"""

import argparse
import json
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import dragoman
from dragoman.api.projects import open_project
from dragoman.projects.answering import planned
from dragoman.projects.workspace import Workspace


def texts(settings: Path) -> dict[tuple[Path, str], list[str]]:
    """Of every entry and paragraph that has a translation."""
    return {
        (update.inputs.target.path, row.id): [field.text for field in row.fields]
        for update in planned(Workspace(open_project(settings)))
        for row in update.rows()
        if row.state != "missing"
    }


def lines(data: bytes) -> Counter[bytes]:
    return Counter(line.removesuffix(b",") for line in data.splitlines())


def measure(project: Path, work: Path) -> dict[str, object]:
    settings = shutil.copytree(project, work / "copy") / "dragoman.toml"
    before = texts(settings)
    files = {path: path.read_bytes() for path, _ in before}
    outcome = dragoman.sync(settings)
    after = texts(settings)
    changes = [(lines(data), lines(path.read_bytes())) for path, data in files.items()]
    return {
        "project": project.name,
        "files": len(files),
        "refused": len(outcome.failures),
        "translations": len(before),
        "kept": sum(after.get(place) == text for place, text in before.items()),
        "added": len(after.keys() - before.keys()),
        "lines_added": sum((new - old).total() for old, new in changes),
        "lines_changed": sum((old - new).total() for old, new in changes),
        "due_again": dragoman.sync(settings, check=True).due,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="+", type=Path)
    for project in parser.parse_args().projects:
        with tempfile.TemporaryDirectory() as work:
            print(json.dumps(measure(project, Path(work))), flush=True)


if __name__ == "__main__":
    main()
