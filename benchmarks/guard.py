"""What the guard and protected spans cost on plain text, in time and in BLEU.

The two settings take turns on parts of the text, so that a noisy machine slows both alike.
"""

import argparse
import time
from pathlib import Path

import dragoman
from dragoman.evaluation import quality
from dragoman.text.lines import read_aligned

PART = 300


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("reference", type=Path)
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--to", default="de")
    args = parser.parse_args()

    sources, references = read_aligned(args.source, args.reference)
    translator = dragoman.load(args.model, target=args.to)
    seconds, outputs = {False: 0.0, True: 0.0}, {False: [], True: []}
    for turn, at in enumerate(range(0, len(sources), PART)):
        for guard in (True, False) if turn % 2 else (False, True):
            started = time.perf_counter()
            outputs[guard] += translator.translate(sources[at : at + PART], guard=guard)
            seconds[guard] += time.perf_counter() - started
    for guard, done in outputs.items():
        bleu = quality([translation.text for translation in done], references, args.to).bleu
        warned = sum(bool(translation.warnings) for translation in done)
        print(f"guard {guard}: {seconds[guard]:.1f} s, BLEU {bleu:.2f}, {warned} lines warned of")
    print(f"the guard takes {seconds[True] / seconds[False] - 1:.1%} more time")


if __name__ == "__main__":
    main()
