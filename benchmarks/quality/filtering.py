"""Plants faulty pairs in a corpus, and counts what training's filter drops."""

import argparse
import random
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

from dragoman.corpora.cleaning import Cleaned, Part
from dragoman.corpora.corpus import Corpus
from dragoman.text.direction import Direction, TextPair
from dragoman.text.lines import read_lines
from dragoman.training.filtering import drop_unsuitable


def planted(pairs: list[TextPair], foreign: list[str], each: int, seed: int) -> dict[TextPair, str]:
    """All pairs in their order, each with its kind."""
    rng = random.Random(seed)
    kinds = dict.fromkeys(range(len(pairs)), "sound")
    spoilt, chosen = list(pairs), rng.sample(range(len(pairs) - 1), 4 * each)
    for number, at in enumerate(chosen):
        kinds[at], target = [
            ("copy", pairs[at].source),
            ("wrong language", " ".join(foreign[at % len(foreign)].split())),
            ("misaligned, any line", rng.choice(pairs).target),
            ("misaligned, next line", pairs[at + 1].target),
        ][number % 4]
        spoilt[at] = TextPair(pairs[at].source, target)
    return {pair: kinds[at] for at, pair in enumerate(spoilt)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("foreign", type=Path, help="lines in a third language")
    parser.add_argument("--languages", nargs=2, default=["en", "de"])
    parser.add_argument("--each", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    direction = Direction(*args.languages)
    pairs = [pair for pair in Corpus.find(args.corpus, direction).pairs() if all(pair)]
    foreign = [line for line in read_lines(args.foreign) if line.strip()]
    for each in dict.fromkeys([0, args.each]):
        kinds, started = planted(pairs, foreign, each, args.seed), time.perf_counter()
        with tempfile.TemporaryFile() as spool:
            dev, chosen = [Part([TextPair("-", "-")])], partial(drop_unsuitable, [direction])
            corpus = Cleaned([Part(kinds)], dev, spool, filter=chosen)
            kept = Counter(kinds[pair] for pair in corpus)
        shares = (f"{kind} {1 - kept[kind] / n:.1%}" for kind, n in Counter(kinds.values()).items())
        print(f"Dropped in {time.perf_counter() - started:.0f} s: {'; '.join(shares)}")
        print(corpus.counts)


if __name__ == "__main__":
    main()
