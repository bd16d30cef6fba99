"""Gives a config.json random weights and another model's tokenizer, and times it on the engine.

Random weights write nonsense, so each answer is made to have a fixed length.
"""

import argparse
import json
import shutil
import time
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.common.measure import WORK
from dragoman.arrays import Floats
from dragoman.backends.compute import Compute
from dragoman.checkpoint.decoder_folder import DecoderFolder
from dragoman.checkpoint.folder import PIECES
from dragoman.models.importers.decoder_only.convert import convert
from dragoman.models.importers.decoder_only.families import read_family, read_spec
from dragoman.models.importers.resolve import locate
from dragoman.models.importers.source import Source
from dragoman.runtime.decoders import Decoder
from dragoman.search.decoder_only.batch import Completion
from dragoman.text.chat_tokenizer import TokenizerData

_SHARED, _OWN, _ANSWER = 24, 36, 32  # Tokens: a short instruction, a sentence, its translation.


class RandomCheckpoint:
    licence = None

    def __init__(self, source: Source, like: DecoderFolder) -> None:
        self.spec, self.family, self._like = read_spec(source), read_family(source), like
        self._shapes = self.spec.tensor_shapes()
        self._noise = np.random.default_rng(0).standard_normal(1 << 26, np.float32) * 0.02

    def tensor(self, name: str, rows: slice = slice(None)) -> Floats:
        count, *rest = self._shapes[name]
        if not rest:
            return np.ones(count, np.float32)
        # Each row is a stretch of the noise, so any rows can be read again.
        starts = (np.arange(count)[rows] * 401 + 7919 * list(self._shapes).index(name)) % (1 << 25)
        return np.lib.stride_tricks.sliding_window_view(self._noise, rest[0])[starts]

    def tokenizer(self) -> TokenizerData:
        return msgspec.json.decode((self._like.path / PIECES).read_bytes(), type=TokenizerData)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path, help="the folder of a config.json")
    parser.add_argument("--tokenizer", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    like, out = DecoderFolder.open(locate(args.tokenizer)), WORK / "random-decoder"
    convert(RandomCheckpoint(Source(args.config, "random"), like), out, "random", None, None)
    model = Decoder(folder := DecoderFolder.open(out), Compute(threads=args.threads))
    rng = np.random.default_rng(0)

    def lines_per_second(count: int, at_once: int) -> float:
        started = time.perf_counter()
        for _ in range(count // at_once):
            prompts = (
                [100] * _SHARED + rng.integers(100, 9000, _OWN).tolist() for _ in range(at_once)
            )
            futures = [model.complete(Completion(prompt, _ANSWER)) for prompt in prompts]
            assert all(future.result().ending == "cut off" for future in futures)
        return round(count / (time.perf_counter() - started), 2)

    figures = {"parameters": folder.config.spec.parameters, "KL": folder.config.divergence}
    print(json.dumps(figures | {"bulk": lines_per_second(96, 96), "alone": lines_per_second(4, 1)}))
    shutil.rmtree(out)


if __name__ == "__main__":
    main()
