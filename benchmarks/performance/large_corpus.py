"""Peak memory of preparing a generated corpus as large as WMT14 en-de, and taking a few steps."""

import argparse
import shutil
import sys
from pathlib import Path

import numpy as np

from benchmarks.common.measure import DRAGOMAN, WORK, processor, run_process

WORDS, CHUNK = 200_000, 10_000


def generate(stem: Path, pairs: int) -> None:
    """Sentences of 23 made-up words on average, as frequent as Zipf's law has them."""
    rng = np.random.default_rng(0)
    syllables = np.array([c + v for c in "bdfghklmnprstvwz" for v in ("a", "e", "i", "o", "un")])
    lexicons = [
        np.array(["".join(rng.choice(syllables, len(str(i)))) for i in range(WORDS)], object)
        for _ in range(2)
    ]
    with stem.with_suffix(".en").open("w") as source, stem.with_suffix(".de").open("w") as target:
        for _ in range(pairs // CHUNK):
            ends = (2 + rng.gamma(3, 7.2, CHUNK).astype(int)).cumsum().tolist()
            ids = (WORDS ** rng.random(ends[-1])).astype(int) - 1
            for file, lexicon in zip((source, target), lexicons, strict=True):
                words = lexicon[ids].tolist()
                spans = zip([0, *ends], ends, strict=False)
                file.writelines(" ".join(words[a:b]) + ".\n" for a, b in spans)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=4_500_000)
    parser.add_argument("--preset", default="tiny")
    parser.add_argument("--steps", default="20")
    args = parser.parse_args()

    folder = WORK / "scale"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    generate(folder / "corpus", args.pairs)
    (config := folder / "once.toml").write_text("[training]\nvalidations = 1\naveraged = 1\n")
    corpus = ["--train", str(folder / "corpus"), "--from", "en", "--to", "de"]
    options = ["--preset", args.preset, "--steps", args.steps, "--config", str(config)]
    command = [*DRAGOMAN, "train", *corpus, *options, "--out", str(folder / "model")]
    seconds, megabytes = run_process(command, sys.stdin, sys.stdout, sys.stderr)
    print(f"{processor()}: {seconds:.0f} s, at a peak of {megabytes:.0f} MB")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
