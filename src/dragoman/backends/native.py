"""The int8 engine behind the backend boundary."""

import itertools
import os
from collections.abc import Sequence

from dragoman.arrays import Floats, np
from dragoman.backends import _engine
from dragoman.backends.cores import usable_cores
from dragoman.backends.packing import load_packed, map_packed
from dragoman.backends.scoring import score_by_steps
from dragoman.backends.sketch import LEAST_RECALL, recall
from dragoman.boundary import Head, Heard, Predictions, Rows, TokenPair, Workspace, as_read_by
from dragoman.checkpoint.config import ModelConfig
from dragoman.checkpoint.folder import ModelFolder
from dragoman.errors import InputError


def instruction_set() -> str:
    supported = _engine.instruction_sets()
    chosen = os.environ.get("DRAGOMAN_ISA", "").lower() or supported[0]
    if chosen not in supported:
        raise InputError(
            f"DRAGOMAN_ISA is {chosen}, which this processor cannot run; "
            f"unset it, or choose from {', '.join(supported)}"
        )
    return chosen


class NativeDecoding:
    def __init__(self, engine: _engine.Decoding, config: ModelConfig, shortlists: bool) -> None:
        self._spec = config.spec
        self._start_id = config.tokenizer.start_id
        self.engine = engine
        self.shortlists = shortlists
        self._peers: list[NativeDecoding] = []

    def join(self, peer: "NativeDecoding", start_id: int) -> None:
        self.engine.join(peer.engine, start_id)
        self._peers.append(peer)

    def add(self, sources: Sequence[Sequence[int]]) -> list[int]:
        for number, peer in enumerate(self._peers):
            peer.add(as_read_by(number, sources))
        if self._spec.mel_bands:
            return [self.engine.share(each.slot) for each in sources if isinstance(each, Heard)]
        return self.engine.add(sources)

    def listen(self, spectrogram: Floats) -> Heard:
        return Heard(self.engine.listen(spectrogram), len(spectrogram) // 2)

    def watch(self, source: Heard, target: Sequence[int], heads: Sequence[Head]) -> Floats:
        weights = np.empty((len(heads), len(target), source.positions), np.float32)
        self.engine.watch(source.slot, target, heads, weights)
        return weights

    def drop(self, slots: Sequence[int]) -> None:
        self.engine.drop(slots)

    def encode(self, sources: Sequence[Sequence[int]]) -> list[Floats]:
        starts = list(itertools.accumulate(map(len, sources), initial=0))
        states = np.empty((self._spec.encoder_layers, starts[-1], self._spec.d_model), np.float32)
        self.engine.encode(sources, states)
        return [states[:, start:end] for start, end in itertools.pairwise(starts)]

    def step(self, rows: Rows, k: int) -> Predictions:
        count = len(rows.slots)
        out = Predictions(
            np.empty((count, k), np.int32),
            np.empty((count, k), np.float32),
            np.empty((count, 0 if rows.wanted is None else rows.wanted.shape[1]), np.float32),
        )
        shortlisted = rows.shortlisted if self.shortlists else None
        lists = (shortlisted, rows.allowed, rows.banned, rows.wanted)
        self.engine.step(rows.slots, rows.parents, rows.tokens, *lists, *out)
        return out

    def align(self, pairs: Sequence[TokenPair], layer: int) -> list[Floats]:
        sizes = [(1 + len(pair.target)) * len(pair.source) for pair in pairs]
        weights = np.empty(sum(sizes), np.float32)
        inputs = [[self._start_id, *pair.target] for pair in pairs]
        self.engine.align([pair.source for pair in pairs], inputs, layer, weights)
        tables = zip(np.split(weights, np.cumsum(sizes)[:-1]), pairs, strict=True)
        return [table.reshape(-1, len(pair.source)) for table, pair in tables]


class NativeBackend:
    def __init__(
        self,
        folder: ModelFolder,
        suppressed: Sequence[int],
        threads: int | None,
        shared_weights: bytes | None,
    ) -> None:
        self._instruction_set = instruction_set()
        self._threads = threads or usable_cores()
        self._suppressed = suppressed
        self._config = folder.config

        def trial(model: _engine.Model) -> bool:
            decoding = self._start(model, None, folder.never_ids(folder.tokenizer()), True)
            return recall(decoding, folder.config) >= LEAST_RECALL

        packed = (
            map_packed(folder, shared_weights) if shared_weights else load_packed(folder, trial)
        )
        self._model, self._shortlists, self.shared_weights = packed

    def start(self, workspace: Workspace | None = None) -> NativeDecoding:
        return self._start(self._model, workspace, self._suppressed, self._shortlists)

    def _start(
        self,
        model: _engine.Model,
        workspace: Workspace | None,
        suppressed: Sequence[int],
        shortlists: bool,
    ) -> NativeDecoding:
        workspace = workspace or _engine.Workspace(self._threads)
        assert isinstance(workspace, _engine.Workspace)
        engine = _engine.Decoding(model, self._instruction_set, workspace, suppressed)
        return NativeDecoding(engine, self._config, shortlists)

    def score(self, pairs: Sequence[TokenPair]) -> list[Floats]:
        return score_by_steps(self.start(), pairs, self._config.tokenizer.start_id)


def new_workspace() -> Workspace:
    return _engine.Workspace(1)
