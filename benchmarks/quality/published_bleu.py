"""BLEU as papers on Multi30k give it: in lower case, and normalised and tokenised by Moses' rules.

It needs `pip install sacremoses`.
"""

import argparse
from pathlib import Path

from sacrebleu import corpus_bleu

from benchmarks.common.measure import DRAGOMAN, run
from dragoman.text.lines import read_aligned


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("reference", type=Path)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--to", default="de")
    args = parser.parse_args()

    # No extra installs it, and --help should work without it.
    from sacremoses import MosesPunctNormalizer, MosesTokenizer

    normaliser, tokeniser = MosesPunctNormalizer(args.to), MosesTokenizer(args.to)

    def tokenised(lines: list[str]) -> list[str]:
        normal = (normaliser.normalize(line.lower()) for line in lines)
        return [tokeniser.tokenize(line, return_str=True) for line in normal]

    sources, references = read_aligned(args.source, args.reference)
    for model in args.models:
        lines = run([*DRAGOMAN, "translate", "-m", model, "--to", args.to], sources).lines
        theirs = corpus_bleu(tokenised(lines), [tokenised(references)], tokenize="none", force=True)
        ours = corpus_bleu(lines, [references])
        print(
            f"{model}: {theirs.score:.2f} as published, {ours.score:.2f} by sacreBLEU", flush=True
        )


if __name__ == "__main__":
    main()
