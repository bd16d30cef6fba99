"""Peak memory for a large input, beside that for a tenth of it."""

import argparse
import gzip
from pathlib import Path

from benchmarks.common.measure import DRAGOMAN, run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="gzipped, with 30,000 distinct lines and 1 MB")
    parser.add_argument("--model", default="google-t5/t5-small")
    args = parser.parse_args()

    lines: dict[str, None] = {}
    size = 0
    with gzip.open(args.text, "rt", encoding="utf-8", newline="\n") as file:
        while len(lines) < 30_000 or size < 1_000_000:
            if (line := next(file).strip()) not in lines:
                lines[line] = None
                size += len(line) + 1
    # Dealt out in ten hands, so that the first tenth is like the whole even if the file is sorted.
    mixed = [line for hand in range(10) for line in list(lines)[hand::10]]
    joined = " ".join(mixed)
    command = [*DRAGOMAN, "translate", "-m", args.model]
    run(command, ["The first run may have to pack the weights."])

    print("| input | peak MB | for a tenth | ratio | seconds | for a tenth |\n" + "|---" * 6 + "|")
    for name, whole, tenth in (
        ("30,000 lines", mixed[:30_000], mixed[:3_000]),
        ("a line of 1 MB", [joined[:1_000_000]], [joined[:100_000]]),
    ):
        small, large = run(command, tenth), run(command, whole)
        print(
            f"| {name} | {large.megabytes:.0f} | {small.megabytes:.0f} "
            f"| {large.megabytes / small.megabytes:.2f} | {large.seconds:.0f} "
            f"| {small.seconds:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
