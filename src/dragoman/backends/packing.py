"""Packs a model's float weights for the engine, and keeps the result beside them."""

import math
import mmap
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from functools import cached_property
from typing import NamedTuple

from dragoman.arrays import Floats, np
from dragoman.backends import _engine
from dragoman.backends.sketch import sketch_rank, sketch_tensors
from dragoman.checkpoint.folder import ModelFolder
from dragoman.errors import ModelError
from dragoman.files import staged
from dragoman.spec import TransformerSpec, position_buckets, tensor_shapes

PACKED = "int8.cache"
# Raise it with any change to what is packed, or to where the engine keeps it. A folder without its
# float weights then has to fetch them, so a new layout should come with a conversion of the last.
_LAYOUT = 3


class Packed(NamedTuple):
    model: _engine.Model
    shortlists: bool
    """Whether the model has a sketch whose recall is good enough for shortlists."""
    fingerprint: bytes | None
    """Identifies the cache file. It is None if the weights could not be saved for sharing."""


def load_packed(folder: ModelFolder, trial: Callable[[_engine.Model], bool]) -> Packed:
    """Reads the cache, or makes it anew if it is missing, stale or damaged.

    The copy in memory gets huge pages, on which one sentence is 3% faster than on a mapped file.
    """
    model = _engine.Model(_shape(folder))
    memory = model.memory()
    with suppress(OSError), (folder.path / PACKED).open("rb") as file:
        if file.readinto(memory) == len(memory):
            passed = file.read(1) == b"\1"
            if (fingerprint := file.read()) == _fingerprint(folder, memory, passed):
                return Packed(model, passed, fingerprint)
    was_dropped = folder.is_dropped()
    folder.weights()
    folder.check_weights()
    model.pack(_Arranged(folder).tensor)
    passed = bool(sketch_rank(folder.config.spec)) and trial(model)
    fingerprint = _fingerprint(folder, memory, passed)
    try:
        with staged(folder.path / PACKED) as temporary, temporary.open("wb") as written:
            written.writelines([memory, bytes([passed]), fingerprint])
    except OSError:  # A read-only folder costs the packing at each load.
        return Packed(model, passed, None)
    if was_dropped:  # They were fetched only for this.
        folder.drop_weights()
    return Packed(model, passed, fingerprint)


def map_packed(folder: ModelFolder, fingerprint: bytes) -> Packed:
    """Maps the weights that another process has packed, so that all share one copy in memory."""
    with (folder.path / PACKED).open("rb") as file:
        saved = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    with suppress(AttributeError, OSError):  # Only Linux knows it, and not for every file system.
        saved.madvise(mmap.MADV_HUGEPAGE)
    model = _engine.Model(_shape(folder), memoryview(saved))
    size = len(model.memory())
    if saved[size + 1 :] != fingerprint:
        raise ModelError(f"{folder.path} has changed since it was loaded; load it again")
    return Packed(model, saved[size] == 1, fingerprint)


def _fingerprint(folder: ModelFolder, memory: memoryview, passed: bool) -> bytes:
    # Defaults are left out, so that a new field of the spec makes no cache stale.
    spec = folder.config.spec
    values = [
        (f.name, value) for f in fields(spec) if (value := getattr(spec, f.name)) != f.default
    ]
    made_from = (_LAYOUT, values, *folder.stamp())
    return repr((made_from, passed, zlib.crc32(memory))).encode()


def _shape(folder: ModelFolder) -> _engine.Shape:
    spec = folder.config.spec
    return _engine.Shape(
        source_vocab_size=spec.source_vocab_size or spec.vocab_size,
        vocab_size=spec.vocab_size,
        d_model=spec.d_model,
        d_ff=spec.d_ff,
        heads=spec.heads,
        d_k=_head_width(spec),
        encoder_layers=spec.encoder_layers,
        decoder_layers=spec.decoder_layers,
        pre_norm=spec.norm_position == "pre",
        rms_norm=spec.norm == "rms",
        norm_epsilon=spec.norm_epsilon,
        positions=_engine.Positions[spec.positions],
        reach=spec.max_distance,
        activation=_engine.Activation[spec.activation],
        gated=spec.gated,
        tie_inputs=spec.source_vocab_size is None,
        tie_output=spec.tie_output,
        max_positions=spec.max_positions,
        embedding_norm=spec.embedding_norm,
        sketch_rank=sketch_rank(spec),
        recurrent=spec.decoder_history == "ssru",
        start_embedding=spec.start_embedding,
        mel_bands=spec.mel_bands or 0,
    )


def _head_width(spec: TransformerSpec) -> int:
    """The engine's heads have one width. Zeros fill up keys or values, and change no sum."""
    unit = _engine.PADDING if spec.mel_bands else _engine.LANES
    return math.ceil(max(spec.d_k, spec.value_width) / unit) * unit


def _pad(tensor: Floats, axis: int, multiple: int) -> Floats:
    widths = [(0, 0)] * tensor.ndim
    widths[axis] = (0, -tensor.shape[axis] % multiple)
    return np.pad(tensor, widths)


class _Standard(NamedTuple):
    """The mean and the deviation over the vocabulary of each dimension of a table.

    Tables are stored standardised. In T5 a few dimensions of the decoder's output are huge, and
    weigh almost the same for every word; they would use up int8's range. Taking out the mean
    shifts all logits alike, which the softmax cancels, and moving the deviation into the last
    norm shrinks just those dimensions.
    """

    mean: Floats
    deviation: Floats

    @classmethod
    def of(cls, table: Floats) -> "_Standard":
        deviation = table.std(0)
        return cls(table.mean(0), np.maximum(deviation, 1e-3 * deviation.max() + 1e-20))


class _Arranged:
    """The tensors that cpp/model.cpp asks for: joined, padded, and with constants folded in."""

    def __init__(self, folder: ModelFolder) -> None:
        self._folder = folder
        self._spec = folder.config.spec
        self._shapes = tensor_shapes(self._spec)
        self._tables = {
            table: f"{table if f'{table}.weight' in self._shapes else 'target_embedding'}.weight"
            for table in ("source_embedding", "target_embedding", "output")
        }
        found = {name: _Standard.of(folder.tensor(name)) for name in set(self._tables.values())}
        self._standards = {table: found[name] for table, name in self._tables.items()}

    def tensor(self, name: str) -> Floats | None:
        tensor = self._arrange(name)
        return None if tensor is None else np.ascontiguousarray(tensor, np.float32).ravel()

    def _stored(self, name: str) -> Floats | None:
        return self._folder.tensor(name) if name in self._shapes else None

    def _arrange(self, name: str) -> Floats | None:
        spec = self._spec
        match name.split("."):
            case ["sketch", matrix, kind]:
                return self._sketch[f"{matrix}.{kind}"]
            case ["convolutions", _, "weight"]:
                return self._folder.tensor(name).swapaxes(1, 2)
            case ["output", "bias"]:
                return self._stored("output_bias")
            case [table, "weight"]:
                mean, deviation = self._standards[table]
                centred = self._folder.tensor(self._tables[table])
                centred -= mean  # In place, since a table may be most of the model.
                centred /= deviation
                return centred
            case [stack, "embedding", part]:
                table = "source_embedding" if stack == "encoder" else "target_embedding"
                mean, deviation = self._standards[table]
                scale = np.float32(math.sqrt(spec.d_model) if spec.scale_embeddings else 1)
                return scale * (deviation if part == "gain" else mean)
            case [stack, "position_bias"]:
                buckets = position_buckets(spec, causal=stack == "decoder")
                return _pad(self._folder.tensor(f"{name}.weight")[buckets], 1, _engine.LANES)
            case [stack, "layers", layer, sublayer, "norm", kind]:
                return self._norm(f"{stack}.layers.{layer}.{sublayer}_residual.norm", kind)
            case [stack, "layers", layer, sublayer, "damping"]:
                return self._damping(f"{stack}.layers.{layer}.{sublayer}")
            case [stack, "norm", kind]:
                return self._norm(f"{stack}.norm", kind)
            case [stack, "layers", layer, "recurrence", _, kind]:
                return self._recurrence(f"{stack}.layers.{layer}.recurrence", kind)
            case [_, "layers", *_, "bias"] if not spec.bias:
                return None
            case [stack, "layers", layer, sublayer, part, kind]:
                return self._matrix(f"{stack}.layers.{layer}.{sublayer}", part, kind)
        return self._stored(name)

    @property
    def _last_norm(self) -> str:
        """The name of the norm that feeds the output projection."""
        if self._spec.norm_position == "pre":
            return "decoder.norm"
        return f"decoder.layers.{self._spec.decoder_layers - 1}.feed_forward_residual.norm"

    @cached_property
    def _sketch(self) -> dict[str, Floats]:
        table, bias = self._arrange("output.weight"), self._arrange("output.bias")
        gain, shift = (self._norm(self._last_norm, kind) for kind in ("weight", "bias"))
        assert table is not None and gain is not None
        return sketch_tensors(table, bias, gain, shift, sketch_rank(self._spec))

    def _norm(self, name: str, kind: str) -> Floats | None:
        spec, tensor = self._spec, self._stored(f"{name}.{kind}")
        if tensor is None or name != self._last_norm:
            return tensor
        scale = np.float32(spec.d_model**-0.5 if spec.scale_output else 1)
        return tensor * scale * self._standards["output"].deviation

    def _damping(self, sublayer: str) -> Floats:
        """BART's norms have a few gains so large that their dimensions would use up int8's range.
        Those are scaled down for quantising, and the weights that read them are scaled up."""
        stack = sublayer.partition(".")[0]
        norms = [n for n in self._shapes if n.startswith(f"{stack}.") and n.endswith("norm.weight")]
        if not (at := norms.index(f"{sublayer}_residual.norm.weight")):
            return np.ones(self._spec.d_model, np.float32)
        gains = np.abs(self._folder.tensor(norms[at - 1])) + np.float32(1e-20)
        damping: Floats = np.clip(1.5 * np.median(gains) / gains, 1 / 16, 1)
        return damping

    def _recurrence(self, sublayer: str, kind: str) -> Floats:
        """W and W_f side by side."""
        parts = (self._stored(f"{sublayer}.{matrix}.{kind}") for matrix in ("w", "w_f"))
        zeros = np.zeros(self._spec.d_model, np.float32)
        joined = np.concatenate(
            [_pad(zeros if p is None else p, 0, _engine.PADDING) for p in parts]
        )
        is_damped = (kind, self._spec.norm_position) == ("weight", "post")
        return joined / self._damping(sublayer) if is_damped else joined

    def _matrix(self, sublayer: str, part: str, kind: str) -> Floats:
        spec = self._spec
        feed_forward = sublayer.endswith("feed_forward")

        def padded(matrix: str, axis: int | None) -> Floats:
            tensor = self._folder.tensor(f"{sublayer}.{matrix}.{kind}")
            if matrix == "w_q" and spec.scale_attention:
                tensor = tensor / np.float32(math.sqrt(spec.d_k))
            if axis is None:
                return tensor
            if not feed_forward:
                before, after = tensor.shape[:axis], tensor.shape[axis + 1 :]
                by_head = tensor.reshape(*before, spec.heads, -1, *after)
                tensor = _pad(by_head, axis + 1, _head_width(spec)).reshape(*before, -1, *after)
            return _pad(tensor, axis, _engine.PADDING)

        if part == "out":
            return padded("w_2" if feed_forward else "w_o", 1 if kind == "weight" else None)
        if feed_forward:
            matrices = ["w_1", "w_gate"] if spec.gated else ["w_1"]
        elif sublayer.endswith("self_attention"):
            matrices = ["w_q", "w_k", "w_v"]
        else:
            matrices = ["w_k", "w_v"] if part == "memory" else ["w_q"]
        joined = np.concatenate([padded(matrix, 0) for matrix in matrices])
        is_damped = (part, kind, spec.norm_position) == ("in", "weight", "post")
        return joined / self._damping(sublayer) if is_damped else joined
