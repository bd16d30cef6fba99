"""The judged pairs on which the risk is fitted and measured, and the encoder that reads them."""

import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.common.planting import planted
from dragoman.backends.compute import Compute
from dragoman.checkpoint.folder import Leg
from dragoman.checks.risk.opinion import ENCODER
from dragoman.models.importers.resolve import resolve
from dragoman.pipeline.model import LoadedModel
from dragoman.text.lines import read_aligned, read_lines

LANGUAGES = ("de", "fr", "es", "ru", "zh", "ja", "ar", "hi", "tr")


class Example(NamedTuple):
    source: str
    target: str
    languages: tuple[str, str]
    bad: bool = False
    reference: str = ""
    score: float | None = None
    warned: bool = False


def open_encoder() -> LoadedModel:
    folder = resolve(ENCODER)
    return LoadedModel(Leg(folder, folder.config.routes[0], None, None), Compute(threads=1))


def professional(sources: Sequence[str], targets: Sequence[str], *languages: str) -> list[Example]:
    return [Example(*pair, languages) for pair in zip(sources, targets, strict=True)]


def flores(data: Path, source: str, target: str, lines: str) -> list[Example]:
    """`lines` is odd or even, counting from 1."""
    sides = read_aligned(*(data / f"flores/devtest.{code}" for code in (source, target)))
    return professional(*(side[lines == "even" :: 2] for side in sides), source, target)


def spoilt(good: Sequence[Example], kind: str) -> list[Example]:
    """With one of planting.py's errors, or with a "wrong word"."""
    sources, targets = [e.source for e in good], [e.target for e in good]
    if kind == "wrong word":
        wrong = ((at, text) for at, text, _ in wrong_words(targets))
    else:
        wrong = planted(kind, sources, targets, good[0].languages[1])
    return [good[at]._replace(target=text, bad=True) for at, text in wrong]


def wrong_words(texts: Sequence[str]) -> Iterator[tuple[int, str, int]]:
    """Each text's index, the text with one long word replaced, and where that is."""
    chance = random.Random(1)
    long = [[word for word in text.split() if len(word) > 4 and word.isalpha()] for text in texts]
    every = [word for words in long for word in words]
    for at, (text, words) in enumerate(zip(texts, long, strict=True)):
        if words and text.count(" ") > len(text) / 15:
            start = text.index(word := chance.choice(words))
            yield at, text[:start] + chance.choice(every) + text[start + len(word) :], start


def judged(data: Path, name: str, bad_label: str) -> list[Example]:
    """`name` is as in critical.en-de.dev."""
    source, target = name.split(".")[1].split("-")
    rows = (line.split("\t") for line in read_lines(data / f"judged/{name}.tsv"))
    return [Example(a, b, (source, target), label == bad_label) for a, b, label in rows]


def translated(source: Path, reference: Path, output: Path, *languages: str) -> list[Example]:
    """`output` is what `translate --json` wrote."""
    examples = []
    for text, right, line in zip(*read_aligned(source, reference), read_lines(output), strict=True):
        found = json.loads(line)
        warned = bool(found["warnings"])
        examples.append(
            Example(text, found["text"], languages, False, right, found["score"], warned)
        )
    return examples
