"""Times the translation of plain lines beside the peers: in bulk, one by one, and from Python."""

import json
import resource
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from benchmarks.common.measure import run
from benchmarks.firefox import compare
from benchmarks.performance.peer import Peer
from benchmarks.performance.rows import NOW, PEER, UNGUARDED, Job, Timer
from benchmarks.performance.subjects import Subject
from dragoman.backends.cores import usable_cores
from dragoman.workflows.evaluation import quality

_BEAM = 4  # The default of t5-small, and so the peer's too.
_TRIAL_LINES = 100


def translate_commands(subject: Subject) -> dict[str, list[str]]:
    return {
        system: [*python, "-m", "dragoman", "translate", *subject.flags(system)]
        for system, python in subject.installations().items()
    }


def in_bulk(subject: Subject, size: int, peer: Peer | None = None, guarded: bool = True) -> Job:
    lines, notes = subject.lines[:size], {}

    def seconds(system: str, command: list[str]) -> float:
        done = run(command, lines)
        # A child's peak starts at this process's own, so a lower one cannot be seen.
        if done.megabytes > 1.1 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6:
            notes[f"{system} MB"] = f"{done.megabytes:.0f}"
        if peer and size > _TRIAL_LINES and f"{system} BLEU" not in notes:
            # The references have straight quotes, and the peer writes them as the model does.
            plain = run([*command, "--no-typography"], lines) if system == NOW else done
            bleu = quality(plain.lines, subject.references[:size], subject.target).bleu
            notes[f"{system} BLEU"] = f"{bleu:.2f}"
        return done.seconds

    @contextmanager
    def timers() -> Iterator[Mapping[str, Timer]]:
        commands = translate_commands(subject)
        if guarded:
            commands[UNGUARDED] = [*commands[NOW], "--no-guard"]
        if peer:
            commands[PEER] = peer.command(_best_setting(peer, lines[:_TRIAL_LINES]), _BEAM)
        yield {system: partial(seconds, system, command) for system, command in commands.items()}

    return Job("lines", "`translate`", subject.name, size, timers, notes)


def _best_setting(peer: Peer, lines: list[str]) -> str:
    cores = usable_cores()
    layouts = {f"{cores}x1x16", f"{cores}x1x32", f"1x{cores}x32"} if lines[1:] else {f"1x{cores}x1"}
    settings = [layout + packed for layout in layouts for packed in ("", "-packed")]
    return min(settings, key=lambda setting: run(peer.command(setting, _BEAM), lines).seconds)


def one_by_one(subject: Subject, size: int, peer: Peer | None = None) -> Job:
    lines = subject.lines[:size]

    @contextmanager
    def timers() -> Iterator[Mapping[str, Timer]]:
        commands = translate_commands(subject)
        if peer:
            settings = [
                f"1x{n}x1{packed}" for n in (1, usable_cores()) for packed in ("", "-packed")
            ]
            tried = (peer.command(setting, _BEAM) for setting in settings)
            commands[PEER] = min(tried, key=lambda command: _in_turn(command, lines[::8]))
        yield {system: partial(_in_turn, command, lines) for system, command in commands.items()}

    return Job("lines", "One sentence at a time, loaded", subject.name, size, timers)


def _in_turn(command: list[str], lines: list[str]) -> float:
    """Each line is sent once the last one's answer is there. The first waits for the loading."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **pipes) as process:
        times = []
        for line in ["Is the model loaded after 3 days?", *lines]:
            process.stdin.write(f"{line}\n".encode())
            process.stdin.flush()
            if not process.stdout.readline():
                raise SystemExit(f"{' '.join(command)} failed")
            times.append(time.perf_counter())
    return times[-1] - times[0]


def from_python(subject: Subject, size: int, singly: bool, bergamot: str | None) -> Job:
    """Loading is not timed. Bergamot, if its Python is given, runs at the best of its settings."""
    lines, cores = subject.lines[:size], usable_cores()
    script = Path(compare.__file__).with_name("worker.py")

    @contextmanager
    def timers() -> Iterator[Mapping[str, Timer]]:
        def ours(system: str, options: dict[str, bool]) -> compare.Worker:
            python, folder = subject.installations()[system], subject.folder(system)
            return compare.Worker([*python, script, folder, cores, json.dumps(options)], cores)

        workers = {system: ours(system, {}) for system in subject.installations()}
        workers[UNGUARDED] = ours(NOW, {"guard": False})
        if bergamot:
            peer = compare.exported(Path(subject.model), lines, bergamot)
            setting = (1, compare.FIREFOXS_WORDS)
            setting = setting if singly else compare.best_setting(peer, lines, cores)
            workers[PEER] = peer.bergamot(cores, *setting)
        with ExitStack() as stack:
            for worker in workers.values():
                stack.enter_context(worker).ask(lines, singly)
            yield {
                system: lambda worker=worker: worker.ask(lines, singly)["seconds"]
                for system, worker in workers.items()
            }

    name = f"`Translator.translate`, {'one call each' if singly else 'a list'}"
    return Job("lines", name, subject.name, size, timers)
