"""BLEU and work with several shortcuts. Run it on a dev set: it chooses thresholds."""

import argparse
from dataclasses import replace
from pathlib import Path

from benchmarks.performance.work import counted
from dragoman.backends.compute import Compute
from dragoman.models.routing.choosing import find_route
from dragoman.runtime.executor import Executor
from dragoman.runtime.plan import Planner
from dragoman.text.lines import read_aligned
from dragoman.workflows.evaluation import quality


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("reference", type=Path)
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--to", default="de")
    parser.add_argument("--gaps", nargs="+", default=["0.4", "0.7", "0.7-full", "none-full"])
    args = parser.parse_args()

    sources, references = read_aligned(args.source, args.reference)
    plan = Planner().plan(find_route([args.model], None, args.to), {"guard": False})
    executor = Executor(Compute(threads=1))  # Rows are counted in this process.
    model, [defaults] = executor.load(plan.route.legs[0]), plan.settings
    print("| gap | shortlist | decoder rows per output token | BLEU | chrF |\n" + "|---" * 5 + "|")
    for name in args.gaps:
        gap, _, full = name.partition("-")
        shortcuts = {"gap": None if gap == "none" else float(gap), "shortlist": not full}
        settings = replace(defaults, search=replace(defaults.search, **shortcuts))
        with counted() as work:
            done = executor.translate(sources, plan._replace(settings=(settings,)))
            outputs = [each.translation.text for each in done]
        rows = work.rows / sum(len(model.target_ids(output)) for output in outputs)
        scores = quality(outputs, references, args.to)
        print(
            f"| {gap} | {'no' if full else 'yes'} | {rows:.2f} | {scores.bleu:.2f} "
            f"| {scores.chrf:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
