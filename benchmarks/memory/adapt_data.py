"""Memories with held-out lines, on which adapting is fitted and tuned. None is a test set."""

import json
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from dragoman.memory.store import Memory, MemoryUnit
from dragoman.memory.words import words
from dragoman.text.lines import aligned_lines

Pairs = list[tuple[str, str]]


class Trial(NamedTuple):
    name: str
    target: str
    memory: Memory
    lines: Pairs


def pairs(stem: Path, target: str, ending: str = "") -> Pairs:
    return list(aligned_lines(Path(f"{stem}.en{ending}"), Path(f"{stem}.{target}{ending}")))


def held_out(name: str, target: str, units: Pairs, count: int, seed: int = 0) -> Trial:
    """No held-out source is in the memory, also when case and punctuation are ignored."""
    lines = random.Random(seed).sample([unit for unit in units if len(unit[0]) < 200], count)
    asked = {tuple(words(source)) for source, _ in lines}
    kept = (MemoryUnit(*unit) for unit in units if tuple(words(unit[0])) not in asked)
    return Trial(name, target, Memory(kept), lines)


def _plain(english: dict, other: dict) -> Pairs:
    both = ((text, other.get(key)) for key, text in english.items())
    return [(a, b) for a, b in both if a and b and not re.search(r"[<\\\n]", a + b) and words(a)]


def _flat(tree: dict, path: str = "") -> Iterator[tuple[str, str]]:
    for key, value in tree.items():
        yield from (
            _flat(value, f"{path}{key}.") if isinstance(value, dict) else [(path + key, value)]
        )


def _android(path: Path) -> dict:
    strings = (each for each in etree.parse(path).iter("string") if not len(each))
    return {each.get("name"): (each.text or "").replace("\\'", "'") for each in strings}


def trials(data: Path, fitting: bool) -> Iterator[Trial]:
    """Those that the factors are fitted on, or the others."""
    software = pairs(data / "software/memory", "de")
    whole = Memory(MemoryUnit(*unit) for unit in software)
    news = pairs(data / "wmt-news/newstest2013.en-de", "de")
    talk = random.Random(0).sample(pairs(data / "tatoeba/en-de/train", "de", ".gz"), 20_000)
    unrelated = {"software": whole, "talk": Memory(MemoryUnit(*unit) for unit in talk)}
    for number, (name, memory) in enumerate(unrelated.items()):
        lines = [line for line in news[number::4] if len(line[0]) < 160][:600]
        yield Trial(f"news, memory of {name}", "de", memory, lines if fitting else news[2::4])
    if not fitting:
        yield Trial("software/dev", "de", whole, pairs(data / "software/dev", "de"))
        yield held_out("software", "de", software, 800, seed=9)
        app = _plain(*(_android(data / f"releases/antennapod/old/{c}.xml") for c in ("en", "de")))
        yield from (held_out("AntennaPod", "de", app, 100, seed) for seed in range(4))
        return
    yield from (held_out("software", "de", software, 1000, seed) for seed in range(2))
    files = (data / f"releases/excalidraw/old/{code}.json" for code in ("en", "de"))
    app = _plain(*(dict(_flat(json.loads(file.read_bytes()))) for file in files))
    yield from (held_out("Excalidraw", "de", app, 80, seed) for seed in range(5))
    yield from (held_out("a tiny memory", "de", app[at : at + 30], 10) for at in range(0, 420, 30))
    files = (data / f"xml-markup/enfr_{code}_dev.json" for code in ("en", "fr"))
    helps = _plain(*(json.loads(file.read_bytes())["text"] for file in files))
    yield from (held_out("help pages", "fr", helps, 100, seed) for seed in range(3))
    talk = random.Random(0).sample(pairs(data / "tatoeba/en-fr/train", "fr", ".gz"), 15_000)
    yield held_out("talk", "fr", talk, 300)
