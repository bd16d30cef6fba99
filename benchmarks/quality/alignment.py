"""Alignment error rate on gold links: each layer on the first half, and ours on the second."""

import argparse
import copy
import re
from dataclasses import replace
from pathlib import Path

from dragoman.backends.compute import Compute
from dragoman.models.routing.choosing import find_route
from dragoman.pipeline.batch import run_alone
from dragoman.pipeline.generate.word_alignment import WordPair, align, alignment_layer
from dragoman.pipeline.model import LoadedModel
from dragoman.text.lines import read_lines
from dragoman.text.sentences import Span


def error_rate(model: LoadedModel, rows: list[tuple[str, ...]], layer: int, step: str) -> float:
    """Each target word is linked to the source word that it attends to most."""
    model = copy.copy(model)
    model.tuning = replace(model.tuning, alignment_layer=layer, alignment_step=step)
    model.config = replace(model.config, tuning=model.tuning)
    found = sure = hits = 0
    for source, target, gold in rows:
        words = [[Span(*w.span()) for w in re.finditer(r"\S+", text)] for text in (source, target)]
        [shares] = run_alone(align(model, [WordPair(source, words[0], target, words[1])]), model)
        links = {(int(i) + 1, j + 1) for j, i in enumerate(shares.argmax(1))}
        certain, possible = (
            {(int(i), int(j)) for i, j in re.findall(rf"(\d+){mark}(\d+)", gold)}
            for mark in ("-", "[-p]")
        )
        found, sure = found + len(links), sure + len(certain)
        hits += len(links & certain) + len(links & possible)
    return 1 - hits / (found + sure)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stem", type=Path, help="of the files .en, .fr and .links")
    parser.add_argument("--model", default="google-t5/t5-small")
    args = parser.parse_args()

    files = (read_lines(args.stem.with_suffix(f".{end}")) for end in ("en", "fr", "links"))
    rows = list(zip(*files, strict=True))
    model, half = LoadedModel(*find_route([args.model], "en", "fr").legs, Compute()), len(rows) // 2
    for layer in range(model.config.spec.decoder_layers):
        for step in ("input", "output"):
            rate = error_rate(model, rows[:half], layer, step)
            print(f"first half, layer {layer + 1}, {step} step: {rate:.3f}")
    layer, step = alignment_layer(model.config), model.tuning.alignment_step
    rate = error_rate(model, rows[half:], layer, step)
    print(f"second half, layer {layer + 1}, {step} step: {rate:.3f}")


if __name__ == "__main__":
    main()
