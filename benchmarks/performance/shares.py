"""Where t5-small's time goes on one thread, and the share of the int8 peak that products reach.

It needs Linux's perf, and an engine that was installed with -Cinstall.strip=false.
"""

import argparse
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import dragoman
from benchmarks.common.measure import WORK, processor
from benchmarks.performance.work import counted
from dragoman.backends.sketch import sketch_rank
from dragoman.models.importers.resolve import resolve
from dragoman.spec import TransformerSpec
from dragoman.text.lines import read_lines

MODEL = "google-t5/t5-small"
DENSE = "Dense products"
PARTS = {
    "Sparse products": r"sparse_product|sparsen",
    DENSE: r"\b(tile|product)<",
    "Attention": r"weigh_|attend|to_half",
    "Choosing and rescoring ids": r"dots|rescore|at_least|sketched|Best::|sum_exp|maximum",
    "Norms, activations and quantising": r"normalise|activate|quantise",
    "The rest of the engine": r"_engine",
    "Python, NumPy and the system": r"",
}


def dense_operations(spec: TransformerSpec, source_tokens: int, rows: int) -> int:
    """A multiply-add counts as two. W_2 is left out, since its product is sparse."""
    square, w_1 = spec.d_model * spec.heads * spec.d_k, spec.d_model * spec.d_ff
    sketch = sketch_rank(spec) * (spec.d_model + spec.vocab_size * 17 // 16)
    encoder = spec.encoder_layers * (4 * square + w_1) + spec.decoder_layers * 2 * square
    return 2 * (
        source_tokens * encoder + rows * (spec.decoder_layers * (6 * square + w_1) + sketch)
    )


def translate(lines: list[str]) -> None:
    dragoman.load(MODEL, threads=1).translate(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("--every", type=int, default=6)
    parser.add_argument("--profiled", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    lines = list(read_lines(args.source))[:: args.every]
    if args.profiled:
        return translate(lines)
    with counted() as work:
        translate(lines)
    operations = dense_operations(resolve(MODEL).config.spec, work.source_tokens, work.rows)

    WORK.mkdir(parents=True, exist_ok=True)
    compiler = ["c++", "-O2", "-march=native", "-pthread"]
    subprocess.run(
        [*compiler, Path(__file__).with_name("peak.cpp"), "-o", WORK / "peak"], check=True
    )
    peak = float(subprocess.check_output([WORK / "peak", "1"]))
    record = ["perf", "record", "-q", "-e", "cpu-clock", "-F", "1000", "-o", WORK / "perf.data"]
    again = [sys.executable, "-m", __spec__.name, *sys.argv[1:], "--profiled"]
    subprocess.run([*record, *again], check=True)
    script = ["perf", "script", "-i", WORK / "perf.data", "-F", "ip,sym,dso"]
    milliseconds: Counter[str] = Counter()
    for sample, count in Counter(subprocess.check_output(script, text=True).splitlines()).items():
        parts = PARTS if "_engine" in sample else list(PARTS)[-1:]
        milliseconds[next(part for part in parts if re.search(PARTS[part], sample))] += count

    print(f"{processor()}\n\n| | share of the time |\n|---|---|")
    for part, count in milliseconds.most_common():
        print(f"| {part} | {count / milliseconds.total():.0%} |")
    reached = operations / milliseconds[DENSE] / 1e6
    print(f"\nThe dense products reach {reached:.0f} of {peak:.0f} GOP/s: {reached / peak:.0%}")


if __name__ == "__main__":
    main()
