"""How long /health and a short translation take while the server has one hard request in hand.

For each format, the file is the case of `growth_cases` that is slowest to read for its size. It is
sent once so large that reading takes about as long as is allowed, and once so small that its
segments reach the replicas too. The exit code is 1 if any answer takes over a second.
"""

import argparse
import asyncio
import itertools
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import quote

from benchmarks.common.growth_cases import all_cases
from benchmarks.common.measure import DRAGOMAN, processor
from benchmarks.documents.growth import seconds
from benchmarks.performance.clients import Client, Raw, serving, upload
from dragoman.documents import formats

MOST_SECONDS = 1.0
BODY, UPLOAD = 1_000_000, 20_000_000
PAIR, DEEPL = {"source": "en", "target": "de"}, {"source_lang": "en", "target_lang": "de"}
SHORT = {"q": "The house is old, and the garden is large.", **PAIR}
TRIAL = 100  # The count with which cases are compared.

Make = Callable[[int], bytes | str]
Case = tuple[str, str, object]
"""A name, a path and a body."""


def encoded(make: Make, count: int) -> bytes:
    data = make(count)
    return data.encode() if isinstance(data, str) else data


def files(asked: list[str]) -> Iterator[Case]:
    makers: dict[str, list[tuple[str, Make]]] = {}
    for format, name, make in all_cases():
        if not asked or format in asked:
            makers.setdefault(format, []).append((name, make))
    for format, cases in makers.items():
        seconds(format, cases[0][1](1))  # Imports the reader.
        trials = []
        for name, make in cases:
            few, many = encoded(make, 1), encoded(make, TRIAL)
            size, cost = max(len(many) - len(few), TRIAL), seconds(format, many)
            trials.append(
                (max(cost - seconds(format, few), 1e-4) / TRIAL, size / TRIAL, name, make)
            )
        cost, size, name, make = max(trials, key=lambda trial: trial[0] / trial[1])
        suffix = next(s for s in formats.SUFFIXES if formats.of(Path(f"a{s}")).name == format)
        for reading in (
            0.5,
            30,
        ):  # Seconds. A file that takes longer would only be read for longer.
            count = int(min(reading / cost, UPLOAD / size))
            while len(data := encoded(make, count)) > UPLOAD:
                count = count * 9 // 10
            label = f"{format} {name[:20]!r}, {len(data) / 1e6:.2f} MB"
            yield label, "/translate_file", upload(f"a{suffix}", data, **PAIR)


def filled(piece: str, size: int) -> str:
    """`#` stands for a word that differs each time."""
    words = ("".join(letters) for letters in itertools.product("abcdefghiklmnoprstuw", repeat=5))
    count = size // len(piece.replace("#", "abcde").encode())
    return "".join(piece.replace("#", word) for word in itertools.islice(words, count))


def requests(glossary: str) -> Iterator[Case]:
    pieces = ["The <b>old</b> #. ", "<b>#</b>", "# ", "#", "a. ", "*#* {0} ", "<a ", "1,5 % "]
    for piece in pieces:
        for size, count in [(BODY, 1), (16_000, 1), (4000, 240), (2000, 1), (500, 1)]:
            texts = [filled(piece, size)] * count
            yield f"{count} of {size} characters of {piece!r}", "/translate", {"q": texts, **PAIR}
    page = filled("<p>The <b>old</b> #.</p>", BODY)
    yield "HTML", "/translate", {"q": page, "format": "html", **PAIR}
    yield "XML", "/v2/translate", {"text": [page], "tag_handling": "xml", **DEEPL}
    yield "ignore_tags", "/v2/translate", {"text": [page], "ignore_tags": "b", **DEEPL}
    text = filled("the old\n#. ", BODY * 9 // 10)
    yield "nonewlines", "/v2/translate", {"text": [text], "split_sentences": "nonewlines", **DEEPL}
    texts = [filled("the old house ", 2000) + str(n) for n in range(400)]
    yield "no splitting", "/v2/translate", {"text": texts, "split_sentences": "0", **DEEPL}
    text = filled("The old # is a house by the sea. ", 1500)
    yield "alternatives", "/translate", {"q": text, "alternatives": 10, **PAIR}
    yield "detection", "/translate", {"q": [filled("# ", 1000)] * 1000, "target": "de"}
    yield "JSON", "/translate", SHORT | {"unknown": [[]] * (BODY // 4)}
    form = f"source=en&target=de&q=a&x={quote('ü' * (BODY // 6))}".encode()
    yield "a form", "/translate", Raw("application/x-www-form-urlencoded", form)
    yield "a new glossary", "/v2/glossaries", big_glossary()
    yield "a glossary's use", "/v2/translate", {"text": [text], "glossary_id": glossary, **DEEPL}
    for name, data in {
        "one long paragraph": filled("The <b>old</b> #. ", 16_000_000),
        "the most segments": filled("The #\n\n", 250_000 * 11),
        "one segment repeated": "The house\n\n" * 250_000,
        "boundaries": "\r\n--b0undar" * (UPLOAD // 11),
    }.items():
        yield f"a file of {name}", "/translate_file", upload("a.txt", data.encode(), **PAIR)


def big_glossary() -> dict[str, str]:
    return {"name": "g", "entries": filled("# a b c d e f g\tx\n", BODY * 9 // 10), **DEEPL}


async def slowest(port: int, path: str, body: object, until: Callable[[], bool]) -> float:
    client, worst = Client(port), 0.0
    while True:
        started = time.perf_counter()
        status, _ = await client.ask(path, body)
        assert status == 200
        worst = max(worst, time.perf_counter() - started)
        if until():
            client.leave()
            return worst
        await asyncio.sleep(0.1)


async def measure(port: int, case: Case, duration: float) -> list[float]:
    (name, path, body), client = case, Client(port)
    hard = asyncio.create_task(client.ask(path, body))
    await asyncio.sleep(0)
    deadline = time.monotonic() + duration

    def is_over() -> bool:
        return hard.done() or time.monotonic() > deadline

    times = await asyncio.gather(
        slowest(port, "/health", None, is_over), slowest(port, "/translate", SHORT, is_over)
    )
    status, said = hard.result() if hard.done() else ("in hand", {})
    hard.cancel()
    client.leave()
    verdict = " TOO SLOW" * (max(times) > MOST_SECONDS)
    outcome = f"{status} {said.get('error', said.get('message', ''))[:60]}".strip()
    print(f"{name} ({outcome}): {times[0]:.2f} s, {times[1]:.2f} s{verdict}", flush=True)
    return times


async def warm_up(port: int) -> str:
    client = Client(port)
    await client.ask("/translate", SHORT)
    _, made = await client.ask("/v2/glossaries", big_glossary())
    client.leave()
    return made["glossary_id"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", help="Formats, or `requests`. Default: all")
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--seconds", type=float, default=3, help="for each case")
    parser.add_argument("--only", default="", help="a part of the cases' names")
    args = parser.parse_args()

    print(processor())
    with tempfile.TemporaryDirectory() as folder:
        options = ["-m", args.model, "--port", "0", "--glossaries", folder]
        with serving([*DRAGOMAN, "serve", *options]) as (port, _):
            glossary = asyncio.run(warm_up(port))
            others = requests(glossary) if not args.formats or "requests" in args.formats else ()
            cases = (c for c in itertools.chain(files(args.formats), others) if args.only in c[0])
            times = [asyncio.run(measure(port, case, args.seconds)) for case in cases]
    health, short = map(max, zip(*times, strict=True))
    print(f"{len(times)} cases; at worst /health takes {health:.2f} s, a translation {short:.2f} s")
    sys.exit(max(health, short) > MOST_SECONDS)


if __name__ == "__main__":
    main()
