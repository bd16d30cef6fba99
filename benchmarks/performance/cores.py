"""What a second core adds, in speed and in memory, and how much of the work cannot be spread.

Each run is a whole process, and the runs take turns, so that a noisy machine slows all alike.
"""

import argparse
import itertools
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from benchmarks.common.measure import DRAGOMAN, processor


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: bytes


def pss(pid: int) -> int:
    """In bytes, of a process and all below it."""
    total = 0
    with suppress(OSError, IndexError):
        total = 1024 * int(
            Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]
        )
        for task in Path(f"/proc/{pid}/task").iterdir():
            total += sum(pss(int(child)) for child in (task / "children").read_text().split())
    return total


def run(command: list[str], source: Path) -> Run:
    with source.open() as stdin, tempfile.TemporaryFile() as stdout:
        started, peak = time.perf_counter(), 0
        process = subprocess.Popen(command, stdin=stdin, stdout=stdout, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            peak = max(peak, pss(process.pid))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.5)
        seconds = time.perf_counter() - started
        if process.returncode:
            sys.exit(f"{' '.join(command)} failed")
        stdout.seek(0)
        return Run(seconds, peak / 1e6, stdout.read())


def coordinate(arguments: list[str]) -> None:
    """Runs the command with every replica in another process. This one's time is then all that
    cannot be spread: reading, queueing, passing messages and printing."""
    import resource

    from dragoman.cli import main
    from dragoman.runtime import executor, replicas

    load_all, loaded = executor.Executor.load_all, []

    def timed(*values: object) -> None:
        load_all(*values)
        loaded.append(time.process_time())

    def stop(self: replicas.Replicas, stop=replicas.Replicas.stop) -> None:
        own = time.process_time() - loaded[0]
        stop(self)
        print(own, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), file=sys.stderr)

    executor.MOST_THREADS = replicas.MOST_THREADS = 0
    replicas.Replicas.stop = stop
    with patch.object(executor.Executor, "load_all", timed), patch("sys.argv", ["", *arguments]):
        main()


def serial_share(arguments: list[str], source: Path, expected: bytes) -> None:
    with source.open() as stdin:
        command = [sys.executable, "-m", __spec__.name, "--coordinate", *arguments]
        result = subprocess.run(command, stdin=stdin, capture_output=True, check=True)
    own, others = map(float, result.stderr.split()[-2:])
    share, lines = own / (own + others), expected.count(b"\n")
    print(
        f"Not spread: {1e6 * own / lines:.0f} µs of {1e3 * (own + others) / lines:.1f} ms a line, "
        f"or {share:.2%}; by Amdahl's law {1 / (share + (1 - share) / 64):.0f} times on 64 cores. "
        f"The output is {'identical' if result.stdout == expected else 'DIFFERENT'}."
    )


def one_sentence(commands: dict[str, list[str]], lines: list[str], rounds: int) -> None:
    """The versions run side by side and get five lines each in turn, since 1% is at stake."""
    each, starts = {name: [] for name in commands}, {name: [] for name in commands}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    for _ in range(rounds):
        with ExitStack() as stack:
            running = {
                n: stack.enter_context(subprocess.Popen(c, **pipes)) for n, c in commands.items()
            }
            for process in running.values():
                answer_time(process, "Is the model loaded?")
            for at, (name, process) in itertools.product(range(0, len(lines), 5), running.items()):
                each[name] += [answer_time(process, line) for line in lines[at : at + 5]]
        for _, (name, command) in itertools.product(range(10), commands.items()):
            started = time.perf_counter()
            subprocess.run([*command, "The house is old."], check=True, capture_output=True)
            starts[name].append(time.perf_counter() - started)
    for name in commands:
        alone, start = 1000 * statistics.mean(each[name]), statistics.median(starts[name])
        print(f"{name}: one sentence alone {alone:.1f} ms, from the shell {start:.3f} s")


def answer_time(process: subprocess.Popen, line: str) -> float:
    started = time.perf_counter()
    process.stdin.write(f"{line}\n".encode())
    process.stdin.flush()
    process.stdout.readline()
    return time.perf_counter() - started


def main() -> None:
    if sys.argv[1:2] == ["--coordinate"]:
        return coordinate(sys.argv[2:])
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peer", help="the command of another version of Dragoman")
    args = parser.parse_args()

    arguments = ["translate", "-m", args.model]
    versions = {"this": DRAGOMAN} | ({"peer": shlex.split(args.peer)} if args.peer else {})
    print(processor(), flush=True)
    runs = {(name, threads): [] for name in versions for threads in (1, 2)}
    for _ in range(args.rounds):
        for (name, threads), done in runs.items():
            done.append(run([*versions[name], *arguments, f"--threads={threads}"], args.source))
            print(
                f"{name}, {threads}: {done[-1].seconds:.1f} s, {done[-1].megabytes:.0f} MB",
                flush=True,
            )
    for name in versions:
        pairs = list(zip(runs[name, 1], runs[name, 2], strict=True))
        speed = statistics.median(one.seconds / two.seconds for one, two in pairs)
        memory = statistics.median(two.megabytes / one.megabytes for one, two in pairs)
        print(
            f"{name}: two cores give {speed:.2f} times the speed in {memory:.2f} times the memory"
        )
    outputs = {each.output for done in runs.values() for each in done}
    print(f"The outputs are {'identical' if len(outputs) == 1 else 'DIFFERENT'}.")
    serial_share([*arguments, "--threads=2"], args.source, runs["this", 1][0].output)
    lines = args.source.read_text().split("\n")[:-1]
    commands = {name: [*command, *arguments] for name, command in versions.items()}
    one_sentence(commands, lines[:: max(1, len(lines) // 100)], args.rounds)


if __name__ == "__main__":
    main()
