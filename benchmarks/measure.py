"""Runs a translator as a whole process, and measures it."""

import os
import platform
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

DRAGOMAN = [sys.executable, "-m", "dragoman"]
WORK = Path(__file__).parent.parent / "build" / "benchmarks"


@dataclass(frozen=True)
class Run:
    lines: list[str]
    seconds: float
    megabytes: float
    """Peak resident memory."""


def run(command: list[str], lines: list[str]) -> Run:
    """Call it while this process is small: a child's peak starts at its parent's size."""
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout:
        stdin.write("".join(f"{line}\n" for line in lines).encode())
        stdin.seek(0)
        with tempfile.TemporaryFile() as stderr:
            started = time.perf_counter()
            process = subprocess.Popen(command, stdin=stdin, stdout=stdout, stderr=stderr)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode:
                stderr.seek(0)
                sys.exit(f"{' '.join(command)} failed:\n{stderr.read().decode()}")
        stdout.seek(0)
        outputs = stdout.read().decode().removesuffix("\n").split("\n")
    if len(outputs) != len(lines):
        sys.exit(f"{' '.join(command)} gave {len(outputs)} lines for {len(lines)}")
    return Run(outputs, seconds, usage.ru_maxrss * 1024 / 1e6)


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
