"""What the guard and protected spans cost on plain text, in time and in BLEU.

The settings take turns on parts of the text, so that a noisy machine slows all alike.
"""

import argparse
import time
from pathlib import Path

import dragoman
from dragoman.text.lines import read_aligned
from dragoman.workflows.evaluation import quality


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("reference", type=Path)
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--to", default="de")
    parser.add_argument("--part", type=int, default=300, help="lines in one call")
    parser.add_argument("--check", action="store_true", help="time the second opinion too")
    args = parser.parse_args()

    sources, references = read_aligned(args.source, args.reference)
    translator = dragoman.load(args.model, target=args.to)
    settings = {"no guard": {"guard": False}, "default": {}}
    settings |= {"check": {"check": True}} if args.check else {}
    seconds, outputs = dict.fromkeys(settings, 0.0), {name: [] for name in settings}
    for turn, at in enumerate(range(0, len(sources), args.part)):
        for name in list(settings)[:: -1 if turn % 2 else 1]:
            started = time.perf_counter()
            outputs[name] += translator.translate(
                sources[at : at + args.part], typography=False, **settings[name]
            )
            seconds[name] += time.perf_counter() - started
    for name, done in outputs.items():
        bleu = quality([translation.text for translation in done], references, args.to).bleu
        warned = sum(bool(translation.warnings) for translation in done)
        print(f"{name}: {seconds[name]:.1f} s, BLEU {bleu:.2f}, {warned} lines warned of")
    print(f"the guard costs {1 - seconds['no guard'] / seconds['default']:.1%} of the speed")
    if args.check:
        print(f"--check takes {seconds['check'] / seconds['default']:.2f} times as long")


if __name__ == "__main__":
    main()
