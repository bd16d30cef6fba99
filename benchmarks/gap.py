"""BLEU and work at several pruning gaps. Run it on a dev set: it chooses a threshold."""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import dragoman
from dragoman.backends.native import NativeDecoding
from dragoman.boundary import Predictions, Rows
from dragoman.evaluation import quality
from dragoman.pipeline.batching import translate_all
from dragoman.text.lines import read_aligned


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("reference", type=Path)
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--to", default="de")
    parser.add_argument("--gaps", nargs="+", default=["0.5", "1", "1.5", "exact"])
    args = parser.parse_args()

    sources, references = read_aligned(args.source, args.reference)
    translator = dragoman.load(args.model, target=args.to)
    model, defaults = translator._model, translator._settings({"guard": False})
    counts: list[int] = []
    step = NativeDecoding.step

    def counted_step(self: NativeDecoding, rows: Rows, k: int) -> Predictions:
        counts.append(len(rows.slots))
        return step(self, rows, k)

    NativeDecoding.step = counted_step
    print("| gap | decoder rows per output token | BLEU | chrF | seconds |\n|---|---|---|---|---|")
    for gap in args.gaps:
        search = replace(defaults.search, gap=None if gap == "exact" else float(gap))
        counts.clear()
        started = time.perf_counter()
        done = translate_all(sources, model, replace(defaults, search=search))
        outputs = [finished.translation.text for finished in done]
        seconds = time.perf_counter() - started
        rows = sum(counts) / sum(len(model.target_ids(output)) for output in outputs)
        scores = quality(outputs, references, args.to)
        print(
            f"| {gap} | {rows:.2f} | {scores.bleu:.2f} | {scores.chrf:.2f} | {seconds:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
