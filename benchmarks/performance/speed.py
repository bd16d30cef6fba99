"""Throughput, latency, memory and BLEU beside CTranslate2 int8, as whole processes on one text.

The peer's settings are tried on a sample of the text, and its fastest then runs on all of it.
"""

import argparse
import os
import subprocess
import time
from functools import cache
from pathlib import Path

from benchmarks.common.measure import DRAGOMAN, processor, run
from benchmarks.performance.peer import Peer
from dragoman.backends.cores import usable_cores
from dragoman.backends.native import instruction_set
from dragoman.text.lines import read_aligned
from dragoman.workflows.evaluation import quality

MODES = {
    "raw": ["--no-split", "--no-guard"],
    "no-split": ["--no-split"],
    "exact": ["--exact"],
    "one-thread": ["--threads", "1"],
}
AVX2_ALONE = {
    "DRAGOMAN_ISA": "avx2",
    "CT2_FORCE_CPU_ISA": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


def milliseconds_each(command: list[str], lines: list[str]) -> float:
    """Each line is sent once the last one's answer is there. The first waits for the loading."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **pipes) as process:
        times = []
        for line in ["Is the model loaded?", *lines]:
            process.stdin.write(f"{line}\n".encode())
            process.stdin.flush()
            if not process.stdout.readline():
                raise SystemExit(f"{' '.join(command)} failed")
            times.append(time.perf_counter())
    return 1000 * (times[-1] - times[0]) / len(lines)


def latency(peer: Peer, ours: list[str], beam: int, lines: list[str]) -> None:
    settings = {f"1x{n}x1{packed}" for n in (1, usable_cores()) for packed in ("", "-packed")}
    best = min(settings, key=lambda one: milliseconds_each(peer.command(one, beam), lines[::8]))
    theirs = milliseconds_each(peer.command(best, beam), lines)
    own = milliseconds_each([*ours, f"--beam={beam}"], lines)
    print(
        f"\nOne sentence at a time: CTranslate2 {best} {theirs:.0f} ms, "
        f"Dragoman {own:.0f} ms, {theirs / own:.2f} times as fast"
    )


def plot(points: dict[str, dict[int, tuple[float, float]]], path: Path) -> None:
    """`points` holds each engine's tokens a second and BLEU, by beam."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    for engine, by_beam in points.items():
        axes.plot(*zip(*by_beam.values(), strict=True), marker="o", label=engine)
        for beam, point in by_beam.items():
            axes.annotate(f"beam {beam}", point, xytext=(6, 3), textcoords="offset points")
    axes.margins(0.15)
    axes.set(xlabel="output tokens a second", ylabel="BLEU", xlim=(0, None))
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=110)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("reference", type=Path)
    parser.add_argument("--model", default="google-t5/t5-small", help="a T5 model's hub id")
    parser.add_argument("--to", default="de")
    parser.add_argument("--beams", type=int, nargs="+", default=[4, 2, 1])
    parser.add_argument("--modes", nargs="*", choices=MODES, default=["raw", "exact", "one-thread"])
    parser.add_argument("--sample", type=int, default=16, help="try settings on every Nth line")
    parser.add_argument("--settings", nargs="+", help="the peer's, as WORKERSxTHREADSxBATCH")
    parser.add_argument("--singly", type=int, default=30, help="every Nth line alone; 0 for none")
    parser.add_argument("--avx2", action="store_true", help="hold both to AVX2")
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--plot", type=Path)
    return parser.parse_args()


def main() -> None:
    args, cores = arguments(), usable_cores()
    os.environ |= AVX2_ALONE if args.avx2 else {}
    sources, references = read_aligned(args.source, args.reference)
    peer, first = Peer(args.model, args.to, args.device), args.beams[0]
    ours = [*DRAGOMAN, "translate", "-m", args.model, "--to", args.to, "--device", args.device]
    ours.append("--no-typography")  # All are scored with the quotes and apostrophes of the model.
    run(ours, ["The first run may have to pack the weights."])
    print(f"{processor()}, {instruction_set()}", flush=True)

    @cache
    def trial(setting: str) -> float:
        seconds = run(peer.command(setting, first), sources[:: args.sample]).seconds
        print(f"CTranslate2 {setting} on the sample: {seconds:.1f} s", flush=True)
        return seconds

    layouts = dict.fromkeys([f"{cores}x1", f"1x{cores}"])
    if not (settings := args.settings):
        # Packing need not help both layouts alike, so the slower one unpacked may still win.
        settings = [min(f"{layout}x16", f"{layout}x32", key=trial) for layout in layouts]
        settings += [f"{setting}-packed" for setting in settings]
    best = min(settings, key=trial) if len(settings) > 1 else settings[0]

    # All run before any is scored: a child's peak memory starts at this process's.
    runs = {}
    for beam in args.beams:
        commands = {
            ("CTranslate2", best): peer.command(best, beam),
            ("Dragoman", ""): (default := [*ours, f"--beam={beam}"]),
            **{("Dragoman", m): default + MODES[m] for m in args.modes if beam == first},
        }
        for (engine, mode), command in commands.items():
            runs[engine, mode, beam] = result = run(command, sources)
            print(f"{engine} {mode} at beam {beam}: {result.seconds:.1f} s", flush=True)

    vocabulary, points = peer.folder.tokenizer().source, {}
    print("\n| | beam | seconds | tokens/s | speed | peak MB | BLEU | chrF |\n" + "|---" * 8 + "|")
    for (engine, mode, beam), result in runs.items():
        rate = sum(len(vocabulary.encode(line)) + 1 for line in result.lines) / result.seconds
        scores = quality(result.lines, references, args.to)
        if mode not in MODES:
            points.setdefault(engine, {})[beam] = rate, scores.bleu
        print(
            f"| {engine} {mode} | {beam} | {result.seconds:.1f} | {rate:.0f} "
            f"| {runs['CTranslate2', best, beam].seconds / result.seconds:.2f} "
            f"| {result.megabytes:.0f} | {scores.bleu:.2f} | {scores.chrf:.2f} |",
            flush=True,
        )
    if alone := runs.get(("Dragoman", "one-thread", first)):
        same = alone.lines == runs["Dragoman", "", first].lines
        print(f"\nOn one thread the output is {'identical' if same else 'DIFFERENT'}.")
    if args.plot:
        plot(points, args.plot)
    if args.singly:
        latency(peer, ours, first, sources[:: args.singly])


if __name__ == "__main__":
    main()
