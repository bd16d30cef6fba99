"""chrF against the share of lines that go to the strong model, by risk and at random."""

import argparse
import random
import statistics
from collections.abc import Collection
from pathlib import Path

from sacrebleu.metrics.chrf import CHRF

import dragoman
from dragoman.runtime.escalation import is_doubtful
from dragoman.text.lines import read_aligned

_DRAWS = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("reference", type=Path)
    parser.add_argument("--to", default="de")
    parser.add_argument("--fast", default="google-t5/t5-small")
    parser.add_argument("--strong", default="google-t5/t5-base")
    args = parser.parse_args()
    sources, references = read_aligned(args.source, args.reference)
    drafts = dragoman.load(args.fast, target=args.to).translate(
        sources, check=True, typography=False
    )
    seconds = dragoman.load(args.strong, target=args.to).translate(sources, typography=False)
    metric, lines, rng = CHRF(references=[references]), range(len(sources)), random.Random(0)

    def chrf(chosen: Collection[int]) -> float:
        texts = [(seconds if line in chosen else drafts)[line].text for line in lines]
        return metric.corpus_score(texts, None).score

    doubted = [is_doubtful(draft) for draft in drafts]
    ranked = sorted(lines, key=lambda line: (not doubted[line], -(drafts[line].risk or 0)))
    counts = {round(len(lines) * share) for share in (0, 0.1, 0.2, 0.3, 0.5, 0.75, 1)}
    print("| escalated | chrF, by risk | chrF, at random |\n|---|---|---|")
    for count in sorted({*counts, sum(doubted)}):
        drawn = statistics.mean(chrf({*rng.sample(lines, count)}) for _ in range(_DRAWS))
        default = " (`--escalate`)" if count == sum(doubted) else ""
        print(
            f"| {count / len(lines):.0%}{default} | {chrf({*ranked[:count]}):.2f} | {drawn:.2f} |"
        )


if __name__ == "__main__":
    main()
