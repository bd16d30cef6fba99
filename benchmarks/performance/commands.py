"""Times each command as a whole process, in a fresh folder with a small project in it."""

import html
import json
import shlex
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.performance.rows import NOW, Job, Timer
from benchmarks.performance.subjects import Subject

_PROJECT = "source.json --out 'out/{lang}.json' --from SOURCE --to TARGET"
_SYNC = "sync source.json --out 'out/{lang}.json' MODEL"


class Command(NamedTuple):
    timed: str
    """MODEL stands for the model's flags, and SOURCE and TARGET for its languages."""
    before: str = ""
    is_released: bool = True


COMMANDS = {
    "`translate`, Markdown": Command("translate MODEL -i text.md -o out.md"),
    "`translate`, HTML with tags": Command("translate MODEL -i text.html -o out.html"),
    "`translate`, JSON": Command("translate MODEL -i source.json -o out.json"),
    "`sync`, first run": Command(_SYNC),
    "`sync`, nothing to do": Command(_SYNC, _SYNC),
    "`status`": Command(f"status {_PROJECT}", _SYNC, False),
    "`approve`": Command(f"approve {_PROJECT}", _SYNC, False),
    "`check --rules-only`": Command(
        "check text.txt reference.txt --from SOURCE --to TARGET --rules-only"
    ),
    "`extract`": Command("extract text.md -o out.xlf MODEL"),
    "`merge`": Command("merge text.md out.xlf -o out.md", "extract text.md -o out.xlf MODEL"),
    "`score`": Command("score text.txt reference.txt MODEL"),
    "`evaluate`": Command("evaluate text.txt reference.txt MODEL"),
}
OF_ONE_SENTENCE = {
    "`attention`": Command("attention 'The house is old.' -o out.html MODEL"),
    "`summarize`": Command("summarize -m NAME 'The house is old. The garden is large.'"),
    "`generate`": Command("generate -m NAME --seed 1 'summarize: The house is old.'"),
    "`models list`": Command("models list"),
}
_HAS_FINDINGS = 1  # The exit status of `check`, and of a translation with warnings.


def jobs(subject: Subject, commands: dict[str, Command], sizes: list[int]) -> Iterator[Job]:
    for name, command in commands.items():
        for size in sizes:
            timers: dict[str, Timer] = {
                system: partial(_seconds, subject, system, command, size)
                for system in subject.installations()
                if command.is_released or system == NOW
            }
            yield Job("commands", name, subject.name, size, partial(nullcontext, timers))


def _seconds(subject: Subject, system: str, command: Command, size: int) -> float:
    words = {"MODEL": subject.flags(system), "NAME": [subject.folder(system)]}
    words |= {"SOURCE": [subject.source], "TARGET": [subject.target]}

    def run(line: str, folder: str) -> None:
        given = [part for word in shlex.split(line) for part in words.get(word, [word])]
        python = subject.installations()[system]
        done = subprocess.run([*python, "-m", "dragoman", *given], cwd=folder, capture_output=True)
        if done.returncode > _HAS_FINDINGS or b"error:" in done.stderr:
            raise SystemExit(f"{line} failed: {done.stderr.decode()[-500:]}")

    with tempfile.TemporaryDirectory() as folder:
        _write_files(Path(folder), subject.lines[:size], subject.references[:size])
        if command.before:
            run(command.before, folder)
        started = time.perf_counter()
        run(command.timed, folder)
        return time.perf_counter() - started


def _write_files(folder: Path, lines: list[str], references: list[str]) -> None:
    tagged = ("<p><b>{}</b> {}</p>".format(*html.escape(x).partition(" ")[::2]) for x in lines)
    files = {
        "text.txt": "\n".join(lines),
        "reference.txt": "\n".join(references),
        "text.md": "\n\n".join(lines),
        "text.html": "\n".join(tagged),
        "source.json": json.dumps({f"key{i}": line for i, line in enumerate(lines)}, indent=1),
    }
    for name, text in files.items():
        (folder / name).write_text(f"{text}\n", encoding="utf-8")
