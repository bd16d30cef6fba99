"""BLEU on a text in capitals, beside the ordinary text's. Both are compared in lower case."""

import argparse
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
    parser.add_argument("--every", type=int, default=1, help="take every Nth line")
    args = parser.parse_args()

    sources, references = (s[:: args.every] for s in read_aligned(args.source, args.reference))
    translator, small = dragoman.load(args.model, target=args.to), [r.lower() for r in references]
    for name, texts in (("ordinary", sources), ("in capitals", [s.upper() for s in sources])):
        done = translator.translate(texts, typography=False)
        outputs = [each.text for each in done]
        cased = quality(outputs, references, args.to).bleu
        bleu = quality([output.lower() for output in outputs], small, args.to).bleu
        warned = sum(bool(each.warnings) for each in done) / len(done)
        print(f"{name}: BLEU {bleu:.2f} in lower case, {cased:.2f} cased, {warned:.1%} warned of")


if __name__ == "__main__":
    main()
