"""Times a translation memory's lookups, and compares their results with a full scan's.

    python -m benchmarks.memory.lookup DATA [--units 1000000] [--language zh] [--dev]
    python -m benchmarks.memory.lookup DATA --small

DATA is the folder that holds software/, tatoeba/ and wmt-news/. Their training text has too few
distinct lines, so each kind is padded to an equal share with seeded recombinations: the start of
one of its lines, and the end of another. The queries are held-out lines. Times are CPU time.
"""

import argparse
import pickle
import random
import resource
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from rapidfuzz import fuzz, process

from dragoman.memory.reading import read_memory
from dragoman.memory.store import Memory, MemoryUnit
from dragoman.memory.words import words
from dragoman.text.direction import Direction
from dragoman.text.lines import read_lines
from dragoman.text.mnemonics import unmarked

T = TypeVar("T")
GOOD = 70  # The ratio below which translators' tools commonly show no match.
# For each kind of text: the memory's sources and targets, then the queries for tuning and testing.
KINDS = {
    "en": {
        "software": "software/memory.en software/memory.de software/dev.en software/test.en",
        "Tatoeba": "tatoeba/en-de/train.en.gz tatoeba/en-de/train.de.gz "
        "tatoeba/en-de/dev.en tatoeba/en-de/test.en",
        "news": "wmt-news/train.en-de.en.gz wmt-news/train.en-de.de.gz "
        "wmt-news/newstest2013.en-de.en wmt14/newstest2014.en-de.en",
    },
    "zh": {
        "Tatoeba": "tatoeba/en-zh/train.zh.gz tatoeba/en-zh/train.en.gz "
        "tatoeba/en-zh/dev.zh tatoeba/en-zh/test.zh",
    },
}


def padded(pairs: list[tuple[str, str]], count: int, joint: str) -> list[MemoryUnit]:
    chance = random.Random(1)
    units = dict(pairs[:count])

    def spliced(first: str, second: str, share: float, joint: str) -> str:
        head, tail = (text.split(joint) if joint else list(text) for text in (first, second))
        return joint.join(head[: round(share * len(head))] + tail[round(share * len(tail)) :])

    while len(units) < count:
        first, second, share = chance.choice(pairs), chance.choice(pairs), chance.random()
        source = spliced(first[0], second[0], share, joint)
        if source not in units:
            units[source] = spliced(first[1], second[1], share, " ")
    return [MemoryUnit(*pair) for pair in units.items()]


def corpus(data: Path, language: str, count: int) -> list[MemoryUnit]:
    units: list[MemoryUnit] = []
    for files in KINDS[language].values():
        sources, targets = (read_lines(data / name) for name in files.split()[:2])
        pairs = list(zip(sources, targets, strict=True))
        share = count // len(KINDS[language]) * 1001 // 1000  # A few turn out to be the same.
        units += padded(pairs, share, " " * (language != "zh"))
    return units


def queries(data: Path, language: str, count: int, dev: bool) -> dict[str, list[str]]:
    found = {}
    for kind, files in KINDS[language].items():
        lines = read_lines(data / files.split()[2 if dev else 3])
        found[kind] = random.Random(1).sample([" ".join(line.split()) for line in lines], count)
    return found


def full_scan(texts: Sequence[str], sources: list[str]) -> list[float]:
    best: list[float] = []
    for at in range(0, len(texts), 64):
        best += process.cdist(texts[at : at + 64], sources, scorer=fuzz.ratio).max(axis=1).tolist()
    return best


def timed(work: Callable[..., T], *arguments: object) -> tuple[T, float]:
    started = time.process_time()
    return work(*arguments), time.process_time() - started


def percent(hits: Sequence[bool]) -> str:
    return f"{100 * statistics.mean(hits):.1f}% of {len(hits)}" if hits else "none"


def report(memory: Memory, asked: dict[str, list[str]]) -> None:
    print(
        "| queries | ms a lookup | best match found | where it is good | where it is not "
        "| mean ratio lost in a miss | ms for `with_words` |\n|---|---|---|---|---|---|---|"
    )
    lookups = {kind: [timed(memory.near, text, 8) for text in asked[kind]] for kind in asked}
    sources = [unmarked(unit.source, unit.target)[0] for unit in memory]
    for kind, texts in asked.items():
        best = full_scan(texts, sources)
        ours = [100 * found[0].similarity if found else 0 for found, _ in lookups[kind]]
        lost = [most - got for most, got in zip(best, ours, strict=True)]
        hits = [(most >= GOOD, less < 1e-3) for most, less in zip(best, lost, strict=True)]
        searches = [timed(memory.with_words, words(text)[:2], 20)[1] for text in texts]
        cells = [
            kind,
            f"{1000 * statistics.mean(seconds for _, seconds in lookups[kind]):.2f}",
            percent([hit for _, hit in hits]),
            percent([hit for good, hit in hits if good]),
            percent([hit for good, hit in hits if not good]),
            f"{statistics.mean([less for less in lost if less >= 1e-3] or [0]):.1f}",
            f"{1000 * statistics.mean(searches):.2f}",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--units", type=int, default=1_000_000)
    parser.add_argument("--queries", type=int, default=200, help="of each kind")
    parser.add_argument("--language", choices=KINDS, default="en")
    parser.add_argument("--dev", action="store_true", help="the queries for tuning")
    parser.add_argument("--small", action="store_true", help="software/memory as it is")
    given = parser.parse_args()
    if given.small:
        memory, storing = timed(read_memory, given.data / "software/memory", Direction("en", "de"))
    else:
        memory, storing = timed(Memory, corpus(given.data, given.language, given.units))
    stored = len(pickle.dumps(memory))
    _, indexing = timed(memory.index)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(
        f"{len(memory):,} units: stored in {storing:.2f} s and {stored / 1e6:.0f} MB, indexed in "
        f"{indexing:.2f} s and {(len(pickle.dumps(memory)) - stored) / 1e6:.0f} MB more; "
        f"this process's peak was {peak / 1e6:.0f} MB\n"
    )
    report(memory, queries(given.data, given.language, given.queries, given.dev))


if __name__ == "__main__":
    main()
