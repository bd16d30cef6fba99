"""Runs a translator as a whole process, and measures it."""

import os
import platform
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

DRAGOMAN = [sys.executable, "-m", "dragoman"]
WORK = Path(__file__).parents[2] / "build" / "benchmarks"


@dataclass(frozen=True)
class Run:
    lines: list[str]
    seconds: float
    megabytes: float
    """Peak resident memory."""


def run_process(
    command: list[str], stdin: IO[Any], stdout: IO[Any], stderr: IO[Any]
) -> tuple[float, float]:
    """Seconds and peak MB. Call it while this process is small: a child's peak starts there."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdin=stdin, stdout=stdout, stderr=stderr)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed")
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6


def run(command: list[str], lines: list[str]) -> Run:
    """The command's messages go to stderr.log, among the benchmarks' working files."""
    WORK.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryFile() as stdin,
        tempfile.TemporaryFile() as stdout,
        (WORK / "stderr.log").open("w") as stderr,
    ):
        stdin.write("".join(f"{line}\n" for line in lines).encode())
        stdin.seek(0)
        seconds, megabytes = run_process(command, stdin, stdout, stderr)
        stdout.seek(0)
        outputs = stdout.read().decode().removesuffix("\n").split("\n")
    if len(outputs) != len(lines):
        sys.exit(f"{' '.join(command)} gave {len(outputs)} lines for {len(lines)}")
    return Run(outputs, seconds, megabytes)


def environment(name: str, *requirements: str) -> Path:
    """The `bin` folder of a virtual environment that holds just these packages."""
    folder = WORK / name
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *requirements], check=True)
        (folder / "ready").touch()
    return folder / "bin"


def processor() -> str:
    names = [
        line.partition(":")[2].strip()
        for line in Path("/proc/cpuinfo").read_text().splitlines()
        if line.startswith("model name")
    ]
    return f"{names[0] if names else platform.machine()}, {len(os.sched_getaffinity(0))} cores"
