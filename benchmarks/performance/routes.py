"""Times the server's routes. Its clients share its cores."""

import asyncio
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial

from benchmarks.common.measure import run
from benchmarks.performance.clients import Client, serving, upload
from benchmarks.performance.lines import translate_commands
from benchmarks.performance.rows import NOW, PEER, Job, Timer
from benchmarks.performance.subjects import Subject

CLIENTS = 64
_REPEATS = 40
BUSY = f"`/translate`, {CLIENTS} clients"
_Requests = Callable[[list[str], str, str], list[tuple[str, object]]]
"""Gives the path and the body of each request, from the lines and the languages."""

ROUTES: dict[str, _Requests] = {
    BUSY: lambda lines, a, b: [("/translate", {"q": q, "source": a, "target": b}) for q in lines],
    "`/translate`, a list": lambda lines, a, b: [
        ("/translate", {"q": lines, "source": a, "target": b})
    ],
    "`/v2/translate`, 50 texts each": lambda lines, a, b: [
        ("/v2/translate", {"text": lines[at : at + 50], "source_lang": a, "target_lang": b})
        for at in range(0, len(lines), 50)
    ],
    "`/translate_file`": lambda lines, a, b: [
        ("/translate_file", upload("a.md", "\n\n".join(lines).encode(), source=a, target=b))
    ],
    "`/detect`": lambda lines, a, b: [("/detect", {"q": line}) for line in lines],
}


def job(subject: Subject, name: str, size: int) -> Job:
    """The peer of the busy route is the command line, without its start."""
    lines = subject.lines[:size]
    requests = ROUTES[name](lines, subject.source, subject.target)

    def from_the_shell() -> float:
        command = translate_commands(subject)[NOW]
        return run(command, lines).seconds - run(command, [""]).seconds

    @contextmanager
    def timers() -> Iterator[Mapping[str, Timer]]:
        found: dict[str, Timer] = {PEER: from_the_shell} if name == BUSY and size > CLIENTS else {}
        with ExitStack() as stack:
            for system, python in subject.installations().items():
                serve = ["-m", "dragoman", "serve", "-m", subject.folder(system), "--port", "0"]
                port, _ = stack.enter_context(serving([*python, *serve]))
                _seconds(port, requests[:CLIENTS])  # Loads the model.
                found[system] = partial(_seconds if size > 1 else _mean_seconds, port, requests)
            yield found

    return Job("server", name, subject.name, size, timers)


def _mean_seconds(port: int, requests: list[tuple[str, object]]) -> float:
    """One short request is over too soon to be timed by itself."""
    return sum(_seconds(port, requests) for _ in range(_REPEATS)) / _REPEATS


def _seconds(port: int, requests: list[tuple[str, object]]) -> float:
    left = iter(requests)

    async def work(client: Client) -> None:
        for path, body in left:
            status, answer = await client.ask(path, body)
            assert status == 200, answer
        client.leave()

    async def all_clients() -> None:
        await asyncio.gather(*(work(Client(port)) for _ in range(CLIENTS)))

    started = time.perf_counter()
    asyncio.run(all_clients())
    return time.perf_counter() - started
