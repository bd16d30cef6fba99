"""Syncs real apps from one release to the next, and compares with their later translations.

Each folder has old/ and new/, with a source and a translated file named by their languages.
With --dev, the new release is not read: a seeded sample of the old one's strings is held out.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sacrebleu.metrics import CHRF

import dragoman
from dragoman.documents import formats
from dragoman.documents.core.catalogue import entries_of
from dragoman.documents.core.document import Reading
from dragoman.documents.core.entries import Entry
from dragoman.documents.editing.editor import Editor

HELD_OUT = 0.2


def read(path: Path, language: str) -> dict[str, Entry]:
    document = formats.of(path).read(path.read_bytes(), Reading(language, language))
    return {entry.key: entry for entry in entries_of(document) if not entry.is_empty}


def text(entry: Entry) -> str:
    return " ".join(" ".join(segment.source.text for segment in entry.segments).split())


def hold_out(path: Path, language: str, seed: int) -> set[str]:
    """Removes some translations from the file, and gives their keys."""
    format, reading = formats.of(path), Reading(language, language, syncing=True)
    catalogue = format.read_catalogue(path.read_bytes(), reading).catalogue
    entries = catalogue.entries.values()
    single = [entry for entry in entries if len(entry.segments) == 1 and not entry.is_in_list]
    chosen = random.Random(seed).sample(single, round(HELD_OUT * len(single)))
    editor = Editor(format, catalogue, catalogue)
    for entry in chosen:
        editor.remove(entry.key)
    path.write_bytes(editor.write())
    return {entry.key for entry in chosen}


def timed(command: list, environment: dict[str, str]) -> dict[str, float]:
    before, start = sum(os.times()[2:4]), time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
    wall, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - before
    return {"seconds": round(wall, 2), "cpu_seconds": round(cpu, 2)}


def measure(app: Path, work: Path, args: argparse.Namespace) -> tuple[dict, list[list[str]]]:
    [old] = (app / "old").glob(f"{args.source}.*")
    source, target = work / old.name, work / f"{args.to}{old.suffix}"
    release, pattern = app / ("old" if args.dev else "new"), work / f"{{lang}}{old.suffix}"
    how = {"source": args.source, "target": args.to, "threads": args.threads}

    def sync() -> dragoman.Synced:
        outcome = dragoman.sync(source, pattern, model=args.model, **how)
        if outcome.failures:
            sys.exit(outcome.failures[0])
        return outcome

    shutil.copyfile(old, source)
    shutil.copyfile(app / "old" / target.name, target)
    before, now = read(old, args.source), read(release / source.name, args.source)
    if args.dev:
        due = hold_out(target, args.to, args.seed)
    else:
        due = {key for key in now if key not in before or before[key].raw != now[key].raw}
    human = {
        key: e.raw for key, e in read(target, args.to).items() if key in now and key not in due
    }
    if not args.dev:
        sync()
        shutil.copyfile(release / source.name, source)
    start = time.perf_counter()
    outcome = sync()
    seconds, ours = time.perf_counter() - start, read(target, args.to)

    files = {path: path.read_bytes() for path in work.iterdir()}
    command = [sys.executable, "-m", "dragoman", "sync", source, "--out", pattern, "-m", args.model]
    command += ["--from", args.source, "--to", args.to]
    idle = timed(command, {})
    is_same = files == {path: path.read_bytes() for path in work.iterdir()}

    references = read(release / target.name, args.to)
    keys = [key for key in now if key in due and key in references and now[key].segments]
    names = [key.removeprefix("plurals/").partition("[")[0] for key in keys]
    plain_path = work / f"plain{old.suffix}"
    dragoman.load(args.model, **how).translate_file(source, plain_path, keys=names)
    sides = ours, read(plain_path, args.to), references
    texts = [[text(side[key]) for key in keys] for side in sides]
    if args.show:
        for key, *row in zip(keys, *texts, strict=True):
            print(json.dumps([text(now[key]), *row], ensure_ascii=False), file=sys.stderr)
    figures = {
        "app": app.name,
        "human": len(human),
        "human_kept": sum(key in ours and ours[key].raw == raw for key, raw in human.items()),
        "missing": sum(bool(entry.segments) and key not in ours for key, entry in now.items()),
        "to_review": len(outcome.review),
        "seconds": round(seconds, 2),
        "idle": idle,
        "idle_changes_nothing": is_same,
    }
    return figures | scores(*texts), texts


def scores(synced: list[str], plain: list[str], references: list[str]) -> dict:
    ours, theirs = (CHRF().corpus_score(each, [references]).score for each in (synced, plain))
    figures = {"chrf_sync": ours, "chrf_translate": theirs, "gain": ours - theirs}
    return {"scored": len(references)} | {name: round(x, 1) for name, x in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("apps", nargs="+", type=Path)
    parser.add_argument("-m", "--model", default="google-t5/t5-small")
    parser.add_argument("--from", dest="source", default="en")
    parser.add_argument("--to", default="de")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="source, sync, translate, reference")
    args, every = parser.parse_args(), [[], [], []]
    for app in args.apps:
        with tempfile.TemporaryDirectory() as work:
            figures, texts = measure(app, Path(work), args)
        print(json.dumps(figures), flush=True)
        every = [a + b for a, b in zip(every, texts, strict=True)]
    print(json.dumps({"app": "all"} | scores(*every)))


if __name__ == "__main__":
    main()
