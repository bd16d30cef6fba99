"""The C++ engine. The headers in cpp/ describe each call."""

from collections.abc import Callable, Sequence
from enum import Enum
from typing import overload

import numpy as np
from numpy.typing import NDArray

LANES: int
PADDING: int
COMMON_IDS: int
SAMPLE_STRIDE: int

def instruction_sets() -> list[str]: ...

class Positions(Enum):
    interleaved = 0
    halves = 1
    marian = 2
    shifted = 3
    learned = 4
    relative = 5

class Activation(Enum):
    relu = 0
    gelu = 1
    gelu_tanh = 2
    swish = 3

class Shape:
    def __init__(
        self,
        source_vocab_size: int,
        vocab_size: int,
        d_model: int,
        d_ff: int,
        heads: int,
        d_k: int,
        encoder_layers: int,
        decoder_layers: int,
        pre_norm: bool,
        rms_norm: bool,
        norm_epsilon: float,
        positions: Positions,
        reach: int,
        activation: Activation,
        gated: bool,
        tie_inputs: bool,
        tie_output: bool,
        max_positions: int,
        embedding_norm: bool,
        sketch_rank: int,
        recurrent: bool,
        start_embedding: bool,
        mel_bands: int,
    ) -> None: ...

class Model:
    def __init__(self, shape: Shape, saved: memoryview = ..., /) -> None: ...
    def pack(self, fetch: Callable[[str], NDArray[np.float32] | None], /) -> None: ...
    def memory(self) -> memoryview: ...

class Workspace:
    def __init__(self, threads: int, /) -> None: ...
    def set_threads(self, threads: int, /) -> None: ...

class Decoding:
    def __init__(
        self, model: Model, instruction_set: str, workspace: Workspace, suppressed: Sequence[int], /
    ) -> None: ...
    def join(self, peer: Decoding, start_id: int, /) -> None: ...
    def add(self, sources: Sequence[Sequence[int]], /) -> list[int]: ...
    def listen(self, frames: NDArray[np.float32], /) -> int: ...
    def share(self, slot: int, /) -> int: ...
    def drop(self, slots: Sequence[int], /) -> None: ...
    def watch(
        self,
        slot: int,
        target: Sequence[int],
        heads: Sequence[tuple[int, int]],
        out: NDArray[np.float32],
    ) -> None: ...
    def encode(self, sources: Sequence[Sequence[int]], out: NDArray[np.float32]) -> None: ...
    def step(
        self,
        slots: NDArray[np.int32],
        parents: NDArray[np.int32],
        tokens: NDArray[np.int32],
        shortlisted: NDArray[np.bool_] | None,
        allowed: NDArray[np.int32] | None,
        banned: NDArray[np.int32] | None,
        wanted: NDArray[np.int32] | None,
        ids: NDArray[np.int32],
        log_probs: NDArray[np.float32],
        wanted_log_probs: NDArray[np.float32],
    ) -> None: ...
    def align(
        self,
        sources: Sequence[Sequence[int]],
        targets: Sequence[Sequence[int]],
        layer: int,
        out: NDArray[np.float32],
    ) -> None: ...
    def cached_tokens(self) -> int: ...

class Stopping(Enum):
    early = 0
    unbeaten_now = 1
    unbeaten_ever = 2

_Results = list[tuple[int, list[tuple[list[int], float, float, bool]]]]

class Guide:
    @overload
    def __init__(self) -> None: ...
    @overload
    def __init__(
        self,
        tokens: NDArray[np.int32],
        before: NDArray[np.int32],
        weights: NDArray[np.float32],
        power: float,
        reuse: float,
        start: int,
        /,
    ) -> None: ...

class Timestamps:
    def __init__(self, first_id: int, count: int, latest_start: int, start: int, /) -> None: ...

class Search:
    def __init__(self, decoding: Decoding, start_id: int, end_id: int, /) -> None: ...
    def add(
        self,
        slot: int,
        beam: int,
        given: int,
        min_length: int,
        limit: int,
        gap: float,
        shortlisted: bool,
        length_penalty: float,
        paper_penalty: bool,
        stopping: Stopping,
        start_log_prob: float,
        floor: float,
        no_repeat_ngram: int,
        prefix: Sequence[int],
        guide: Guide,
        timestamps: Timestamps,
    ) -> int: ...
    def drop(self, slots: Sequence[int], /) -> list[int]: ...
    def constrain(
        self,
        row: int,
        allowed: Sequence[int],
        banned: Sequence[int],
        rewards: Sequence[tuple[int, float]],
        backoff_penalty: float,
        /,
    ) -> None: ...
    def run(self, seconds: float, /) -> _Results: ...
    def heirs(self) -> list[tuple[int, int, int]]: ...

class HeadNorm(Enum):
    none = 0
    before = 1
    after = 2

class DecoderShape:
    def __init__(
        self,
        *,
        vocab_size: int,
        d_model: int,
        d_ff: int,
        heads: int,
        kv_heads: int,
        d_k: int,
        norm_epsilon: float,
        attention_scale: float,
        activation: Activation,
        head_norm: HeadNorm,
        output_norms: bool,
        tie_output: bool,
        frequencies: Sequence[Sequence[float]],
        rotations: Sequence[int],
        windows: Sequence[int],
    ) -> None: ...

class DecoderModel:
    def __init__(
        self,
        shape: DecoderShape,
        memory: NDArray[np.uint8],
        place: Callable[[str], tuple[int, int]],
    ) -> None: ...

class DecoderDecoding:
    def __init__(
        self,
        model: DecoderModel,
        instruction_set: str,
        workspace: Workspace,
        capacity: int,
        spelt: int,
        /,
    ) -> None: ...
    def forward(
        self,
        tokens: NDArray[np.int32],
        entries: NDArray[np.int32],
        parents: NDArray[np.int32],
        predicted: NDArray[np.int32],
        wanted: NDArray[np.int32],
        ids: NDArray[np.int32],
        log_probs: NDArray[np.float32],
        wanted_log_probs: NDArray[np.float32],
    ) -> None: ...

def pack_mixed(
    instruction_set: str,
    rows: NDArray[np.float32],
    weights: NDArray[np.uint8],
    scale: NDArray[np.float32],
) -> None: ...
