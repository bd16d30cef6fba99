"""The time to a given greedy dev BLEU, for the `tiny` preset and for eole with a model as large.

Dragoman's schedule ends on its budget, so it gets ever larger budgets. Its time is the whole
process of the first that is enough, vocabulary and validation included. eole gets Dragoman's
vocabulary for nothing, and its validations do not count. It runs at three learning rates, each
until it reaches the target, or has had `--patience` times Dragoman's time.
"""

import argparse
import gzip
import json
import re
import shutil
import subprocess
import time
from pathlib import Path

from benchmarks.common.measure import DRAGOMAN, WORK, environment, processor
from dragoman.checkpoint.folder import SOURCE_SPM, ModelFolder
from dragoman.training.presets import PRESETS

RUNS = WORK / "training"
WARMUP = 200


def dragoman(data: Path, target: float) -> tuple[float, ModelFolder]:
    (config := RUNS / "once.toml").write_text("[training]\nvalidations = 1\n")
    for epochs in (1, 1.25, 1.5, 2, 3, 4):
        out = RUNS / f"dragoman-{epochs}"
        corpora = ["--train", data / "train", "--dev", data / "val", "--from", "en", "--to", "de"]
        budget = ["--preset", "tiny", "--epochs", str(epochs), "--config", config]
        started = time.perf_counter()
        subprocess.run(
            [*DRAGOMAN, "train", *corpora, *budget, "--out", out], check=True, capture_output=True
        )
        seconds = time.perf_counter() - started
        evaluate = ["evaluate", data / "val.en", data / "val.de", "-m", out, "--json"]
        raw = ["--beam", "1", "--no-guard"]  # As eole validates.
        bleu = json.loads(subprocess.check_output([*DRAGOMAN, *evaluate, *raw]))["bleu"]
        print(f"Dragoman, {epochs} epochs: BLEU {bleu:.2f} in {seconds:.0f} s", flush=True)
        if bleu >= target:
            return seconds, ModelFolder.open(out)
    raise SystemExit("Dragoman did not reach the target")


def eole_config(data: Path, model: ModelFolder, rate: float, every: int) -> dict[str, object]:
    spec, recipe = model.config.spec, PRESETS["tiny"].recipe
    spm = str(model.path / SOURCE_SPM)
    pieces = model.tokenizer().source.pieces[3:]
    (RUNS / "vocabulary").write_text("".join(f"{piece}\t1\n" for piece in pieces))
    for language in ("en", "de"):
        text = gzip.decompress((data / f"train.{language}.gz").read_bytes()).replace(b"\t", b" ")
        (RUNS / f"train.{language}").write_bytes(text)
    return {
        "seed": 1,
        "data": {
            name: {"path_src": f"{stem}.en", "path_tgt": f"{stem}.de"}
            for name, stem in (("corpus", RUNS / "train"), ("valid", data / "val"))
        },
        "src_vocab": str(RUNS / "vocabulary"),
        "share_vocab": True,
        "transforms": ["sentencepiece"],
        "transforms_configs": {
            "sentencepiece": {"src_subword_model": spm, "tgt_subword_model": spm}
        },
        "valid_metrics": ["BLEU"],
        "report_every": every,
        "model": {
            "architecture": "transformer",
            "hidden_size": spec.d_model,
            "heads": spec.heads,
            "transformer_ff": spec.d_ff,
            "encoder": {"layers": spec.encoder_layers},
            "decoder": {"layers": spec.decoder_layers},
            "share_embeddings": True,
            "share_decoder_embeddings": True,
            "embeddings": {
                "word_vec_size": spec.d_model,
                "position_encoding_type": "SinusoidalInterleaved",
            },
        },
        "training": {
            "model_path": str(RUNS / f"eole-{rate}"),
            "train_steps": 100_000,
            "save_checkpoint_steps": 100_000,
            "valid_steps": every,
            "num_workers": 0,
            "bucket_size": 32_768,
            "batch_type": "tokens",
            "batch_size": recipe.batch_tokens,
            "valid_batch_size": 4096,
            "normalization": "tokens",
            "optim": "adam",
            "adam_beta2": 0.98,
            "decay_method": "noam",
            "warmup_steps": WARMUP,
            "learning_rate": rate * (spec.d_model * WARMUP) ** 0.5,  # Makes `rate` the peak.
            "max_grad_norm": recipe.clip_norm,
            "label_smoothing": recipe.label_smoothing,
            "dropout": [recipe.dropout],
            "attention_dropout": [0.0],
            "param_init_method": "xavier_uniform",
        },
    }


def eole(program: Path, config: Path, target: float, limit: float) -> tuple[float, float]:
    """Its last dev BLEU, and the seconds until then without the validations."""
    command = [program, "train", "-config", config]
    started, validating, log = time.perf_counter(), 0.0, []
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, cwd=RUNS, **pipes) as process:
        assert process.stderr
        try:
            for line in process.stderr:
                log.append(line)
                if re.search(r"\] Step +\d+/", line):  # Logged just before each validation.
                    paused = time.perf_counter()
                    seconds = paused - started - validating
                elif found := re.search(r"validation BLEU: ([\d.]+)", line):
                    validating += time.perf_counter() - paused
                    if float(found[1]) >= target or seconds >= limit:
                        return float(found[1]), seconds
        finally:
            process.kill()
    raise SystemExit("eole failed:\n" + "".join(log[-30:]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="Multi30k: train.{en,de}.gz and val.{en,de}")
    parser.add_argument("--target", type=float, default=25)
    parser.add_argument("--rates", type=float, nargs="+", default=[2e-3, 4e-3, 1e-3])
    parser.add_argument("--patience", type=float, default=5)
    parser.add_argument("--every", type=int, default=100, help="eole's steps between validations")
    args = parser.parse_args()

    program = environment("eole", "torch==2.13.0", "eole==0.6.4", "aiohttp") / "eole"
    shutil.rmtree(RUNS, ignore_errors=True)
    RUNS.mkdir(parents=True)
    print(processor(), flush=True)
    ours, model = dragoman(args.data.absolute(), args.target)
    best, reached = args.patience * ours, False
    for rate in args.rates:
        config = RUNS / "eole.yaml"  # JSON is YAML.
        config.write_text(json.dumps(eole_config(args.data.absolute(), model, rate, args.every)))
        bleu, seconds = eole(program, config, args.target, best)
        print(f"eole, peak rate {rate}: BLEU {bleu:.2f} in {seconds:.0f} s", flush=True)
        if bleu >= args.target and (seconds < best or not reached):
            best, reached = seconds, True
    print(f"Dragoman takes {'' if reached else 'less than '}{ours / best:.2f} of eole's time")


if __name__ == "__main__":
    main()
