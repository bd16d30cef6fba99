"""How well the risk finds bad translations.

`judged DATA` measures it on FLORES and on people's judgements. `own SOURCE REFERENCE OUTPUT` takes
what `translate --json` wrote, and compares the riskiest tenth with the rest.
"""

import argparse
import time
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from sacrebleu import corpus_chrf, sentence_chrf

from benchmarks.common.planting import KINDS
from benchmarks.risk import risk_data
from benchmarks.risk.risk_data import LANGUAGES, Example
from dragoman.checks.risk.opinion import THRESHOLD, Judge, Verdict
from dragoman.models.importers.resolve import resolve


class Judging:
    def __init__(self) -> None:
        self._encoder = risk_data.open_encoder()
        self._score_weights = resolve("google-t5/t5-small").fitted("risk")
        decoding = self._encoder.backend.start()
        # FLORES's English lines come again and again.
        self._encode = lru_cache(1500)(lambda ids: decoding.encode([ids])[0])

    def verdict(self, example: Example) -> Verdict:
        judge = Judge(self._encoder.tokenizer.source, *example.languages, self._score_weights)
        texts = example[:2]
        states = [self._encode(tuple(ids)) for ids in judge.inputs(*texts)]
        return judge.verdict(*texts, states, example.score, example.warned)

    def risks(self, examples: Sequence[Example]) -> np.ndarray:  # -> [examples]
        return np.array([self.verdict(example).risk for example in examples])

    def reviewed(self, examples: Sequence[Example]) -> str:
        return f"{np.mean(self.risks(examples) > THRESHOLD):.1%}" if examples else "-"


def auc(risks: np.ndarray, bad: Sequence[bool]) -> float:
    """The chance that a bad translation has a higher risk than a good one."""
    differences = risks[np.array(bad)][:, None] - risks[~np.array(bad)]
    return float(np.mean(differences > 0) + np.mean(differences == 0) / 2)


def chrf_gap(risks: np.ndarray, examples: Sequence[Example]) -> str:
    ordered = [examples[at] for at in np.argsort(-risks, kind="stable")]
    parts = ordered[: len(ordered) // 10], ordered[len(ordered) // 10 :]
    whole = [corpus_chrf([e.target for e in p], [[e.reference for e in p]]).score for p in parts]
    means = [np.mean([sentence_chrf(e.target, [e.reference]).score for e in p]) for p in parts]
    return (
        f"chrF {whole[0]:.1f} in the riskiest tenth and {whole[1]:.1f} in the rest: "
        f"{whole[1] - whole[0]:.1f} lower, or {means[1] - means[0]:.1f} by the mean of sentences"
    )


def doubted_words(judging: Judging, good: Sequence[Example]) -> str:
    hits = spans = count = 0
    for at, text, start in risk_data.wrong_words([example.target for example in good]):
        doubted = judging.verdict(good[at]._replace(target=text)).target_words
        hits += any(span.start <= start < span.end for span in doubted)
        spans, count = spans + len(doubted), count + 1
    return f"{hits / count:.0%} of {spans / count:.1f}" if count > len(good) / 2 else "-"


def judged(args: argparse.Namespace) -> None:
    judging, kinds = Judging(), (*KINDS, "wrong word")
    print("", "good", "into English", *kinds, "that word doubted, of so many", sep=" | ")
    for code in LANGUAGES:
        good = risk_data.flores(args.data, "en", code, args.lines)
        sets = [good, risk_data.flores(args.data, code, "en", args.lines)]
        sets += [risk_data.spoilt(good, kind) for kind in kinds]
        shares = list(map(judging.reviewed, sets))
        print(code, *shares, doubted_words(judging, good), sep=" | ", flush=True)
    part = "dev" if args.lines == "even" else "train"
    for name, label in (("invented.de-en", "invented"), (f"critical.en-de.{part}", "1")):
        examples = risk_data.judged(args.data, name, label)
        risks, bad = judging.risks(examples), np.array([example.bad for example in examples])
        reviewed = [np.mean(risks[which] > THRESHOLD) for which in (bad, ~bad)]
        print(
            f"{name}: AUC {auc(risks, bad):.3f}; "
            f"reviewed {reviewed[0]:.0%} of the bad, {reviewed[1]:.0%} of the rest"
        )


def own(args: argparse.Namespace) -> None:
    examples = risk_data.translated(args.source, args.reference, args.output, args.src, args.to)
    judging, started = Judging(), time.process_time()
    risks = judging.risks(examples)
    each = (time.process_time() - started) / len(examples)
    print(f"{np.mean(risks > THRESHOLD):.1%} reviewed; {1000 * each:.1f} ms of one core a line")
    print(chrf_gap(risks, examples))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    modes = parser.add_subparsers(required=True)
    mode = modes.add_parser("judged")
    mode.add_argument("data", type=Path)
    mode.add_argument("--lines", choices=["odd", "even"], default="odd", help="odd is for tuning")
    mode.set_defaults(run=judged)
    mode = modes.add_parser("own")
    for name in ("source", "reference", "output"):
        mode.add_argument(name, type=Path)
    mode.add_argument("--from", dest="src", default="en")
    mode.add_argument("--to", default="de")
    mode.set_defaults(run=own)
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
