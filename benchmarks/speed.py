"""Throughput, memory and BLEU beside CTranslate2 int8, as whole processes on the same text.

The peer's settings are tried on a sample of the text, and its fastest then runs on all of it.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from measure import DRAGOMAN, WORK, environment, processor, run

from dragoman.backends.cores import usable_cores
from dragoman.backends.native import instruction_set
from dragoman.checkpoint.folder import SOURCE_SPM, ModelFolder
from dragoman.evaluation import quality
from dragoman.spec import TransformerSpec
from dragoman.text.lines import read_aligned

HERE = Path(__file__).parent


def converted(model: str, folder: ModelFolder) -> Path:
    path = WORK / f"ct2-{model.replace('/', '-')}"
    if not (path / "spiece.model").exists():
        converter = Path(sys.executable).with_name("ct2-transformers-converter")
        options = ["--quantization", "int8", "--force", "--output_dir", path]
        subprocess.run([converter, "--model", model, *options], check=True, capture_output=True)
        shutil.copy(folder.path / SOURCE_SPM, path / "spiece.model")
    return path


def peak_gops(cores: int) -> float:
    binary = WORK / "peak"
    subprocess.run(
        ["c++", "-O2", "-march=native", "-pthread", HERE / "peak.cpp", "-o", binary], check=True
    )
    return float(subprocess.check_output([binary, str(cores)]))


def operations(spec: TransformerSpec, source_tokens: int, rows: int) -> int:
    """In the int8 products, counting a multiply-add as two."""
    square = spec.d_model * spec.heads * spec.d_k
    feed_forward = (3 if spec.gated else 2) * spec.d_model * spec.d_ff
    encoder = spec.encoder_layers * (4 * square + feed_forward) + spec.decoder_layers * 2 * square
    decoder = spec.decoder_layers * (6 * square + feed_forward) + spec.d_model * spec.vocab_size
    return 2 * (source_tokens * encoder + rows * decoder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("reference", type=Path)
    parser.add_argument("--model", default="google-t5/t5-small", help="a T5 model's hub id")
    parser.add_argument("--to", default="de")
    parser.add_argument("--beam", type=int, default=4)
    parser.add_argument("--sample", type=int, default=8, help="try settings on every Nth line")
    parser.add_argument("--settings", nargs="+", help="the peer's, as WORKERSxTHREADSxBATCH")
    parser.add_argument("--modes", nargs="+", default=["default", "no-split", "exact"])
    args = parser.parse_args()

    cores = usable_cores()
    sources, references = read_aligned(args.source, args.reference)
    pulled = subprocess.check_output([*DRAGOMAN, "models", "pull", args.model], text=True)
    folder = ModelFolder.open(Path(pulled.strip()))
    prefix = next(route.prefix for route in folder.config.routes if route.target == args.to)
    python = environment("ctranslate2", "ctranslate2==4.9.4", "sentencepiece") / "python"
    script = [str(python), str(HERE / "peer_ctranslate2.py"), str(converted(args.model, folder))]

    def peer(setting: str) -> list[str]:
        workers, threads, batch = setting.split("x")
        layout = ["--workers", workers, "--threads", threads, "--batch", batch]
        return [*script, "--prefix", prefix, "--beam", str(args.beam), *layout]

    def trial(setting: str) -> float:
        seconds = run(peer(setting), sources[:: args.sample]).seconds
        print(f"CTranslate2 {setting} on the sample: {seconds:.1f} s", flush=True)
        return seconds

    peak = peak_gops(cores)
    print(f"{processor()}, {instruction_set()}; int8 peak {peak:.0f} GOP/s", flush=True)
    layouts = dict.fromkeys([f"{cores}x1", f"1x{cores}"])
    settings = args.settings or [f"{layout}x{batch}" for layout in layouts for batch in (16, 32)]
    best = min(settings, key=trial) if len(settings) > 1 else settings[0]

    runs = {f"CTranslate2 {best}": (baseline := run(peer(best), sources))}
    ours = [*DRAGOMAN, "translate", "-m", args.model, "--to", args.to, "--beam", str(args.beam)]
    for mode in args.modes:
        runs[f"Dragoman {mode}"] = run(ours + [f"--{mode}"] * (mode != "default"), sources)

    vocabulary = folder.tokenizer().source
    source_tokens = sum(len(vocabulary.encode(prefix + line)) + 1 for line in sources)
    print("\n| | seconds | tokens/s | speed | peak MB | BLEU | chrF | share of peak |")
    print("|---" * 8 + "|")
    for name, result in runs.items():
        tokens = sum(len(vocabulary.encode(line)) + 1 for line in result.lines)
        scores = quality(result.lines, references, args.to)
        # Only a search that prunes nothing does a known amount of work.
        done = operations(folder.config.spec, source_tokens, tokens * args.beam) / 1e9
        unpruned = result is baseline or name.endswith("exact")
        share = f"{done / result.seconds / peak:.0%}" if unpruned else ""
        print(
            f"| {name} | {result.seconds:.1f} | {tokens / result.seconds:.0f} "
            f"| {baseline.seconds / result.seconds:.2f} | {result.megabytes:.0f} "
            f"| {scores.bleu:.2f} | {scores.chrf:.2f} | {share} |"
        )


if __name__ == "__main__":
    main()
