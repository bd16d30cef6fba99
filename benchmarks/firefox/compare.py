"""Dragoman against Bergamot, Firefox's engine. docs/firefox.md says how to install that.

    compare.py parity --bergamot PYTHON --student FOLDER --test STEM --real FOLDER --text FILE
    compare.py speed --bergamot PYTHON --student FOLDER --test STEM --real FOLDER --text FILE

The student reads STEM's source side. The random models read --text, and are built round the
vocabulary and the shortlist in --real. Leave out --student or --real to skip those models.
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from benchmarks.common.measure import DRAGOMAN, WORK, processor
from benchmarks.firefox.random_models import SHAPES, write_random
from dragoman.checkpoint.folder import WEIGHTS, ModelFolder
from dragoman.models.importers.resolve import resolve
from dragoman.text.lines import read_lines
from dragoman.workflows.evaluation import quality

RAW = {"guard": False, "split": False, "beam": 1}
MINI_BATCH_WORDS = (256, 512, 1024, 2048)
FIREFOXS_WORDS = 1024
SENTENCES = 300


class Worker:
    """A translator with its model loaded, in a process that is held to some cores."""

    def __init__(self, command: list[Any], cores: int) -> None:
        chosen = sorted(os.sched_getaffinity(0))[:cores]
        self._process = subprocess.Popen(
            ["taskset", "-c", ",".join(map(str, chosen)), *map(str, command)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self._most_shared = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()

    def ask(self, lines: list[str], singly: bool = False) -> dict[str, Any]:
        print(json.dumps({"lines": lines, "singly": singly}), file=self._process.stdin, flush=True)
        if not (answer := self._process.stdout.readline()):
            sys.exit(f"{' '.join(self._process.args)} failed")
        return json.loads(answer)

    def warm_up(self, lines: list[str], singly: bool) -> dict[str, Any]:
        """Watches the memory meanwhile, which would slow a pass that is timed."""
        done = threading.Event()

        def watch() -> None:
            while not done.wait(0.05):
                total = sum(
                    kilobytes(pid, "smaps_rollup", "Pss") for pid in tree(self._process.pid)
                )
                self._most_shared = max(self._most_shared, total)

        (watcher := threading.Thread(target=watch)).start()
        try:
            return self.ask(lines, singly)
        finally:
            done.set()
            watcher.join()

    def megabytes(self) -> float:
        """The peak of its processes' summed PSS, or the first one's peak RSS if that is more."""
        return max(self._most_shared, kilobytes(self._process.pid, "status", "VmHWM")) * 1024 / 1e6


def tree(pid: int) -> Iterator[int]:
    yield pid
    with suppress(OSError):
        for task in Path(f"/proc/{pid}/task").iterdir():
            for child in (task / "children").read_text().split():
                yield from tree(int(child))


def kilobytes(pid: int, file: str, field: str) -> int:
    with suppress(OSError, IndexError):  # The process has just ended.
        return int(Path(f"/proc/{pid}/{file}").read_text().split(f"\n{field}:")[1].split()[0])
    return 0


@dataclass(frozen=True)
class Subject:
    name: str
    theirs: Path
    """In Firefox's format."""
    ours: Path
    """Imported from that."""
    lines: list[str]
    python: str
    """Bergamot's."""

    @property
    def is_random(self) -> bool:
        return self.name in SHAPES

    def bergamot(self, cores: int, workers: int, words: int) -> Worker:
        factor = 1 if self.is_random else 2
        script = Path(__file__).with_name("peer_bergamot.py")
        return Worker([self.python, script, self.theirs, workers, words, factor], cores)

    def dragoman(self, cores: int, options: dict[str, Any]) -> Worker:
        script = Path(__file__).with_name("worker.py")
        return Worker([sys.executable, script, self.ours, cores, json.dumps(options)], cores)

    def limit_to(self, lines: list[str], tokens: int) -> int:
        """Has our random model write as many tokens as Bergamot did, whose limit depends on its
        batches. Returns how many that comes to."""
        folder = ModelFolder.open(self.ours)
        encode = folder.tokenizer().source.encode
        lengths = [len(encode(line)) + 1 for line in lines]

        def total(ratio: float) -> int:
            return sum(math.ceil(ratio * length) + 1 for length in lengths)

        ratio = min((n / 1000 for n in range(800, 2000)), key=lambda r: abs(total(r) - tokens))
        search = replace(folder.config.search, length_ratio=ratio, length_margin=1)
        folder.write_config(replace(folder.config, search=search))
        return total(ratio)

    def count(self, outputs: list[str]) -> int:
        encode = ModelFolder.open(self.ours).tokenizer().target.encode
        return sum(len(encode(output)) + 1 for output in outputs)


def imported(name: str, theirs: Path, lines: list[str], python: str) -> Subject:
    """Each is written once, and stays among the working files."""
    ours = theirs.with_name(f"{theirs.name}-imported")
    if not ours.exists():
        shutil.copytree(resolve(theirs).path, ours)
    # Packing the weights is no part of what is measured.
    subprocess.run([*DRAGOMAN, "models", "pull", ours], check=True, capture_output=True)
    return Subject(name, theirs, ours, lines, python)


def exported(student: Path, lines: list[str], python: str) -> Subject:
    theirs = WORK / f"firefox-student-{(student / WEIGHTS).stat().st_mtime:.0f}"
    if not theirs.exists():
        export = ["models", "export", student, "--format", "firefox", "--out", theirs]
        subprocess.run([*DRAGOMAN, *export], check=True, stdout=subprocess.DEVNULL)
    return imported("student", theirs, lines, python)


def subjects(arguments: argparse.Namespace) -> Iterator[Subject]:
    WORK.mkdir(parents=True, exist_ok=True)
    if student := arguments.student:
        source = ModelFolder.open(student).config.routes[0].source
        lines = list(read_lines(Path(f"{arguments.test}.{source}")))
        yield exported(student, lines, arguments.bergamot)
    for kind in SHAPES if arguments.real else ():
        # Neither engine cuts these in two.
        lines = [line for line in read_lines(arguments.text) if len(line) < 300]
        if not (theirs := WORK / f"firefox-{kind}").exists():
            write_random(kind, arguments.real, lines[:32], theirs)
        yield imported(kind, theirs, lines, arguments.bergamot)


def parity(subject: Subject, arguments: argparse.Namespace) -> None:
    lines = subject.lines[: arguments.sentences or (100 if subject.is_random else None)]
    with subject.bergamot(1, 1, FIREFOXS_WORDS) as worker:
        alone = worker.ask(lines, singly=True)
        batched = None if subject.is_random else worker.ask(lines)["outputs"]
    if subject.is_random:
        subject.limit_to(lines, alone["tokens"])
    with subject.dragoman(1, RAW) as worker:
        converted = worker.ask(lines)["outputs"]
    if subject.is_random:
        share = agreement(converted, alone["outputs"])
        print(f"\n{subject.name}, random: the next word is Bergamot's in {share:.1%} of steps")
        return

    with replace(subject, ours=arguments.student).dragoman(1, RAW) as worker:
        trained = worker.ask(lines)["outputs"]
    with subject.dragoman(1, RAW | {"backend": "torch"}) as worker:
        unrounded = worker.ask(lines)["outputs"]
    target = ModelFolder.open(subject.ours).config.routes[0].target
    references = list(read_lines(Path(f"{arguments.test}.{target}")))[: len(lines)]
    systems = {
        "Dragoman, as trained": trained,
        "Dragoman, exported and imported": converted,
        "Dragoman in float32": unrounded,
        "Bergamot, one at a time": alone["outputs"],
        "Bergamot, in batches": batched,
    }
    print(f"\n| student, {len(lines)} sentences | BLEU | equal to the engine's | to float32's |")
    print("|---|---|---|---|")
    for name, outputs in systems.items():
        bleu = quality(outputs, references, target).bleu
        equal = (sum(map(str.__eq__, outputs, each)) / len(lines) for each in (trained, unrounded))
        print(f"| {name} | {bleu:.2f} | {' | '.join(f'{share:.1%}' for share in equal)} |")


def agreement(ours: list[str], theirs: list[str]) -> float:
    """A random model has many near ties, and once rounding has tipped one the rest differs. So
    this counts words up to and with each sentence's first difference. A last one may be cut."""
    same = different = 0
    for one, other in zip(ours, theirs, strict=True):
        matches = list(map(str.__eq__, one.split()[:-1], other.split()[:-1]))
        same += [*matches, False].index(False)
        different += False in matches
    return same / (same + different)


def speed(subject: Subject, arguments: argparse.Namespace) -> None:
    for cores, singly in ((1, False), (2, False), (1, True), (2, True)):
        wanted = arguments.singly if singly else arguments.sentences or SENTENCES
        # A student's sentences are short, and a pass should take a while.
        lines = subject.lines[: wanted if subject.is_random else 3 * wanted]
        workers, words = (1, FIREFOXS_WORDS) if singly else best_setting(subject, lines, cores)
        with ExitStack() as stack:
            peer = stack.enter_context(subject.bergamot(cores, workers, words))
            theirs = peer.warm_up(lines, singly)
            limit = subject.limit_to(lines, theirs["tokens"]) if subject.is_random else None
            variants = [RAW] if subject.is_random else [RAW, {}]
            ours = [stack.enter_context(subject.dragoman(cores, each)) for each in variants]
            counts = [theirs["tokens"] if limit else subject.count(theirs["outputs"])]
            for worker in ours:
                outputs = worker.warm_up(lines, singly)["outputs"]
                counts.append(limit or subject.count(outputs))
            runs = [partial(worker.ask, lines, singly) for worker in (peer, *ours)]
            seconds = fastest(runs, arguments.rounds)
            memory = [worker.megabytes() for worker in (peer, *ours)]
        rates = [count / taken for count, taken in zip(counts, seconds, strict=True)]
        cells = [
            subject.name,
            f"{'one at a time' if singly else 'throughput'}, {cores}",
            f"{workers} x {words}",
            " / ".join(f"{count / len(lines):.1f}" for count in counts),
            f"{rates[0]:,.0f}",
            *[*(f"{rate:,.0f} ({rate / rates[0]:.2f})" for rate in rates[1:]), ""][:2],
            " / ".join(f"{megabytes:.0f}" for megabytes in memory)
            + f" ({memory[1] / memory[0]:.2f})",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


def best_setting(subject: Subject, lines: list[str], cores: int) -> tuple[int, int]:
    """Bergamot's workers and mini-batch-words. Padding makes it write more in larger batches, so
    they are compared by the token."""
    rates = {}
    for workers, words in [*((cores, words) for words in MINI_BATCH_WORDS), (cores + 1, 512)]:
        with subject.bergamot(cores, workers, words) as worker:
            worker.ask(lines[: 16 * workers])
            answer = worker.ask(lines)
        rates[workers, words] = answer["tokens"] / answer["seconds"]
    return max(rates, key=rates.__getitem__)


def fastest(runs: list[Callable[[], dict[str, Any]]], rounds: int) -> list[float]:
    """They take turns, so that a busy spell of the machine hits all alike."""
    times = [[run()["seconds"] for run in runs] for _ in range(rounds)]
    return [min(each) for each in zip(*times, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mode", choices=["parity", "speed"])
    parser.add_argument("--bergamot", required=True, help="a Python that has the package")
    parser.add_argument("--student", type=Path)
    parser.add_argument("--test")
    parser.add_argument("--real", type=Path)
    parser.add_argument("--text", type=Path)
    parser.add_argument("--only", nargs="+", choices=["student", *SHAPES])
    parser.add_argument("--sentences", type=int, help=f"default for speed: {SENTENCES}")
    parser.add_argument("--singly", type=int, default=40, help="sentences, one at a time")
    parser.add_argument("--rounds", type=int, default=2)
    arguments = parser.parse_args()
    if bool(arguments.student) != bool(arguments.test) or bool(arguments.real) != bool(
        arguments.text
    ):
        parser.error("--student goes with --test, and --real with --text")

    print(processor())
    if arguments.mode == "speed":
        print("Target tokens a second, with their ratio to Bergamot's\n")
        print(
            "| model | work, cores | Bergamot's workers x words | tokens a sentence | Bergamot "
            "| Dragoman, no guard | with its defaults | peak MB |\n" + "|---" * 8 + "|"
        )
    for subject in subjects(arguments):
        if subject.name in (arguments.only or [subject.name]):
            (speed if arguments.mode == "speed" else parity)(subject, arguments)


if __name__ == "__main__":
    main()
