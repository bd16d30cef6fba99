"""Counts the cues of translated subtitles that have over two lines, or a line that is too long."""

import argparse
import json
import tempfile
from pathlib import Path

import pysubs2

import dragoman

LINE_LENGTH = 42


def counts(path: Path) -> dict[str, int]:
    events = (
        e for e in pysubs2.load(str(path), "utf-8-sig") if e.is_text and "\\pos" not in e.text
    )
    cues = [list(filter(str.strip, event.plaintext.split("\n"))) for event in events]
    return {
        "cues": len(cues),
        "over two lines": sum(len(lines) > 2 for lines in cues),
        "with a long line": sum(any(len(line) > LINE_LENGTH for line in lines) for lines in cues),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--to", dest="target", default="de")
    arguments = parser.parse_args()
    translator = dragoman.load(arguments.model, target=arguments.target, threads=1)
    for path in arguments.files:
        with tempfile.TemporaryDirectory() as folder:
            translator.translate_file(path, output := Path(folder, path.name))
            record = {"file": path.name, "source": counts(path), "translation": counts(output)}
        print(json.dumps(record), flush=True)


if __name__ == "__main__":
    main()
