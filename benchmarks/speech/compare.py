"""Times `transcribe` beside faster-whisper, as whole processes that take turns."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common.measure import DRAGOMAN, WORK, Run, environment, processor, run_process
from benchmarks.speech.scores import described, onset_errors, word_errors


def measured(command: list[object]) -> Run:
    with tempfile.TemporaryFile("w+", encoding="utf-8") as out:
        cost = run_process(list(map(str, command)), subprocess.DEVNULL, out, sys.stderr)
        out.seek(0)
        return Run(out.read().splitlines(), *cost)


def converted(model: str) -> Path:
    folder = WORK / f"{model.replace('/', '-')}-ct2"
    if not (folder / "tokenizer.json").exists():
        command = [sys.executable, "-m", "ctranslate2.converters.transformers", "--model", model]
        copied = ["--copy_files", "tokenizer.json", "preprocessor_config.json", "--force"]
        subprocess.run(
            [*command, "--output_dir", folder, "--quantization", "int8", *copied], check=True
        )
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path, help="a WAV file of 16 bits and one channel")
    parser.add_argument("clips", type=Path, help="each clip's start and end, in seconds")
    parser.add_argument("transcripts", type=Path, help="each clip's name, a tab, and its words")
    parser.add_argument("--model", default="openai/whisper-small")
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[1, 4, 8, 16])
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    lines = args.transcripts.read_text("utf-8").splitlines()
    reference = " ".join(line.partition("\t")[2] for line in lines)
    # faster-whisper 1.2 does not work with later releases of PyAV.
    python = environment("faster-whisper", "faster-whisper==1.2.*", "av<17") / "python"
    peer = [python, Path(__file__).with_name("peer_faster_whisper.py"), converted(args.model)]
    subprocess.run([*DRAGOMAN, "models", "pull", args.model], check=True, capture_output=True)
    os.environ["HF_HUB_OFFLINE"] = "1"
    ours = [*DRAGOMAN, "transcribe", args.recording, "-m", args.model, "--json"]
    threads = len(os.sched_getaffinity(0))
    commands = {"Dragoman": ours} | {
        f"faster-whisper, batches of {size}": [*peer, args.recording, size, threads]
        for size in args.batch_sizes
    }
    runs: dict[str, list[Run]] = {name: [] for name in commands}
    for _ in range(args.runs):
        for name, command in commands.items():
            runs[name].append(measured(command))

    cues = list(map(json.loads, runs["Dragoman"][0].lines))
    print(f"{args.model} on {processor()}\n")
    print("| | seconds | peak MB | word errors |\n|---|---|---|---|")
    for name, own in runs.items():
        texts = [cue["text"] for cue in cues] if name == "Dragoman" else own[0].lines
        seconds, memory = (
            statistics.median(x) for x in zip(*((r.seconds, r.megabytes) for r in own), strict=True)
        )
        errors = word_errors(" ".join(texts), reference)
        print(f"| {name} | {seconds:.1f} | {memory:,.0f} | {errors:.1f}% |")
    print(f"\n{described(onset_errors(cues, args.recording, args.clips))}")


if __name__ == "__main__":
    main()
