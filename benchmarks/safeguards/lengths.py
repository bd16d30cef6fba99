"""What limits of length achieve on subtitles, and what they cost in quality on news."""

import argparse
import json
import time
from pathlib import Path

from dragoman.backends.compute import Compute
from dragoman.documents import formats
from dragoman.documents.core.document import Reading
from dragoman.models.routing.choosing import find_route
from dragoman.runtime.executor import Executor
from dragoman.runtime.plan import Plan, Planner
from dragoman.text.length import excess
from dragoman.text.lines import read_aligned
from dragoman.text.marked import Marked
from dragoman.workflows.evaluation import quality


def translated(executor: Executor, plan: Plan, texts: list[Marked]) -> tuple[list[str], float]:
    start = time.process_time()
    done = [each.translation.text for each in executor.translate(texts, plan)]
    return done, round(time.process_time() - start, 1)


def over(texts: list[str], limited: list[Marked]) -> int:
    return sum(bool(excess(text, each.limit)) for text, each in zip(texts, limited, strict=True))


def subtitles(executor: Executor, plan: Plan, path: Path) -> dict[str, object]:
    reading = Reading(plan.route.source, plan.route.target)
    document = (formats.of(path) or formats.named("srt")).read(path.read_bytes(), reading)
    limited = [segment.request for segment in document.segments]
    before, plain_seconds = translated(executor, plan, [t._replace(limit=None) for t in limited])
    after, seconds = translated(executor, plan, limited)
    return {
        "file": path.name,
        "segments": len(limited),
        "over": [over(before, limited), over(after, limited)],
        "seconds": [plain_seconds, seconds],
    }


def news(executor: Executor, plan: Plan, sources: list[str], references: list[str]) -> None:
    """Each line's limit is a share of its free translation's length, so all are over it."""
    free, plain_seconds = translated(executor, plan, list(map(Marked, sources)))
    for share in (0.95, 0.9):
        limited = [Marked(s, limit=int(share * len(t))) for s, t in zip(sources, free, strict=True)]
        after, seconds = translated(executor, plan, limited)
        changed = [i for i, text in enumerate(after) if text != free[i]]
        wanted = [references[i] for i in changed]
        sides = ([side[i] for i in changed] for side in (free, after) if changed)
        scores = [quality(side, wanted, plan.route.target) for side in sides]
        record = {"share": share, "lines": len(sources), "shortened": len(changed)}
        chrf = [round(score.chrf, 1) for score in scores]
        print(json.dumps(record | {"chrf": chrf, "seconds": [plain_seconds, seconds]}), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--from", dest="source", default="en")
    parser.add_argument("--to", dest="target", default="de")
    parser.add_argument("--subtitles", nargs="*", type=Path, default=[])
    parser.add_argument("--news", nargs=2, type=Path, metavar=("SOURCE", "REFERENCE"))
    parser.add_argument("--every", type=int, default=15, help="Take only each such line.")
    arguments = parser.parse_args()
    executor = Executor(Compute(threads=1))
    plan = Planner().plan(
        find_route([arguments.model], arguments.source, arguments.target), {"typography": False}
    )
    executor.load_all([plan.route])
    for path in arguments.subtitles:
        print(json.dumps(subtitles(executor, plan, path)), flush=True)
    if arguments.news:
        sides = read_aligned(*arguments.news)
        # The thresholds were chosen on each twentieth line, from the first.
        news(executor, plan, *(list(side[1 :: arguments.every]) for side in sides))


if __name__ == "__main__":
    main()
