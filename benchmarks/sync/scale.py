"""Times `sync` on a large catalogue in which one source has changed, and on a renamed folder.

python -m benchmarks.sync.scale TEXT.en TEXT.de [--keys 50000] [--files 3000]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from dragoman.text.lines import open_bytes


def cpu_seconds(folder: Path, *arguments: str) -> float:
    before = sum(os.times()[2:4])
    command = [sys.executable, "-m", "dragoman", "sync", *arguments, "--from", "en", "--to", "de"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return sum(os.times()[2:4]) - before


def numbered(path: Path, count: int) -> list[str]:
    with open_bytes(path) as file:
        lines = file.read().decode().splitlines()
    return [f"{line} ({number})" for number, line in enumerate(islice(cycle(lines), count))]


def one_change(folder: Path, sides: dict[str, Path], keys: int, model: str) -> float:
    catalogues = {
        code: {f"key{number}": text for number, text in enumerate(numbered(path, keys))}
        for code, path in sides.items()
    }
    for code, catalogue in catalogues.items():
        (folder / f"{code}.json").write_text(json.dumps(catalogue, indent=2))
    arguments = "en.json", "--out", "{lang}.json", "-m", model
    cpu_seconds(folder, *arguments)
    changed = catalogues["en"] | {f"key{keys // 2}": "The door is open."}
    (folder / "en.json").write_text(json.dumps(changed, indent=2))
    return cpu_seconds(folder, *arguments)


def renaming(folder: Path, sides: dict[str, Path], files: int) -> float:
    for code, path in sides.items():
        (folder / code / "old").mkdir(parents=True)
        lines = numbered(path, 2 * files)
        for number in range(files):
            page = "\n\n".join([*lines[2 * number : 2 * number + 2], f"# {code.upper()} footer\n"])
            (folder / code / "old" / f"{number}.md").write_text(page)
    cpu_seconds(folder, "en", "--out", "{lang}")
    (folder / "en/old").rename(folder / "en/new")
    return cpu_seconds(folder, "en", "--out", "{lang}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("english", type=Path)
    parser.add_argument("german", type=Path)
    parser.add_argument("--keys", type=int, default=50_000)
    parser.add_argument("--files", type=int, default=3000)
    parser.add_argument("--model", default="google-t5/t5-small")
    given = parser.parse_args()
    sides = {"en": given.english, "de": given.german}
    with tempfile.TemporaryDirectory() as folder:
        seconds = one_change(Path(folder), sides, given.keys, given.model)
        print(f"one change in {given.keys:,} keys: {seconds:.1f} s of CPU")
    for files in (given.files // 4, given.files // 2, given.files):
        with tempfile.TemporaryDirectory() as folder:
            print(f"renaming {files:,} files: {renaming(Path(folder), sides, files):.1f} s of CPU")


if __name__ == "__main__":
    main()
