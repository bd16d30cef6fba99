"""A decoder-only model on the int8 engine."""

import json
import mmap
from contextlib import suppress
from pathlib import Path

import numpy as np

from dragoman.arrays import Ids
from dragoman.backends import _engine
from dragoman.backends.cores import usable_cores
from dragoman.backends.native import instruction_set
from dragoman.boundary import Predictions
from dragoman.checkpoint.folder import reading
from dragoman.decoder_spec import DecoderSpec


class NativeDecoder:
    """The weights are mapped, so a start reads nothing twice and all processes share one copy."""

    def __init__(self, spec: DecoderSpec, packed: Path, spelt: int, workspace: _engine.Workspace):
        """Ids from `spelt` on have no piece, and are never predicted."""
        self._spelt, self._workspace = spelt, workspace
        self._instruction_set = instruction_set()
        with reading(packed), packed.open("rb") as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            with suppress(AttributeError, OSError):  # Only Linux knows it.
                mapped.madvise(mmap.MADV_HUGEPAGE)
            start = 8 + int.from_bytes(mapped[:8], "little")
            header = json.loads(mapped[8 : min(start, 1 << 22)])

            def place(name: str) -> tuple[int, int]:
                if name not in header:
                    raise ValueError(f"it has no tensor {name}")
                first, last = header[name]["data_offsets"]
                return start + first, start + last

            self._model = _engine.DecoderModel(_shape(spec), np.frombuffer(mapped, np.uint8), place)

    def start(self, capacity: int) -> "NativeDecoding":
        settings = self._instruction_set, self._workspace, capacity, self._spelt
        return NativeDecoding(_engine.DecoderDecoding(self._model, *settings))


class NativeDecoding:
    def __init__(self, engine: _engine.DecoderDecoding) -> None:
        self._engine = engine

    def forward(
        self, ids: Ids, entries: Ids, parents: Ids, predicted: Ids, k: int, wanted: Ids | None
    ) -> Predictions:
        count = len(predicted)
        wanted = np.empty((count, 0), np.int32) if wanted is None else wanted
        out = Predictions(
            np.empty((count, k), np.int32),
            np.empty((count, k), np.float32),
            np.empty(wanted.shape, np.float32),
        )
        self._engine.forward(ids, entries, parents, predicted, wanted, *out)
        return out


def spare_rows() -> int:
    """How many tokens a pass can take while it is still bound by reading the weights."""
    return 16 if instruction_set() in ("avx512-vnni", "avx-vnni", "neon") else 8


def threads_for(threads: int | None) -> _engine.Workspace:
    return _engine.Workspace(threads or usable_cores())


def _shape(spec: DecoderSpec) -> _engine.DecoderShape:
    return _engine.DecoderShape(
        vocab_size=spec.vocab_size,
        d_model=spec.d_model,
        d_ff=spec.d_ff,
        heads=spec.heads,
        kv_heads=spec.kv_heads,
        d_k=spec.d_k,
        norm_epsilon=spec.norm_epsilon,
        attention_scale=spec.attention_scale,
        activation=_engine.Activation[spec.activation],
        head_norm=_engine.HeadNorm[spec.head_norm],
        output_norms=spec.output_norms,
        tie_output=spec.tie_output,
        frequencies=[each.frequencies(spec.d_k).tolist() for each in spec.rotations],
        rotations=[layer.rotation for layer in spec.layers],
        windows=[layer.window or 0 for layer in spec.layers],
    )
