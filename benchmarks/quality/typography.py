"""Scores a model's translations with their own punctuation, and as they are typeset."""

import argparse
import time
from pathlib import Path

import dragoman
from dragoman.text.lines import read_aligned
from dragoman.text.marked import Marked
from dragoman.text.typesetting import Typesetter
from dragoman.workflows.evaluation import quality


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("reference", type=Path)
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--to", default="fr")
    parser.add_argument("--lines", type=int, default=500)
    args = parser.parse_args()

    sources, references = (side[: args.lines] for side in read_aligned(args.source, args.reference))
    translator = dragoman.load(args.model, target=args.to, threads=1)
    started = time.process_time()
    plain = [each.text for each in translator.translate(sources, typography=False)]
    translated, setter = time.process_time(), Typesetter("en", args.to)
    typeset = [setter.typeset(a, Marked(b)).text for a, b in zip(sources, plain, strict=True)]
    share = (time.process_time() - translated) / (translated - started)
    for name, outputs in (("the model's marks", plain), ("typeset", typeset)):
        scores = quality(outputs, references, args.to)
        print(f"{name}: BLEU {scores.bleu:.2f}, chrF {scores.chrf:.2f}")
    print(f"typesetting adds {share:.1%} to the time")


if __name__ == "__main__":
    main()
