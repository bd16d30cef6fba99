"""Packs a decoder-only model's float weights for the engine, a few tensors at a time.

These models have a few huge activations, which one int8 scale for a row cannot serve. Two changes
that leave every product as it is mend that. The engine mixes each row (cpp/decoder_only/mixing.h).
Before that, each input is scaled so that its activations and its weights share the load.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dragoman.arrays import Floats
from dragoman.backends import _engine
from dragoman.backends.decoder_trace import TABLE_ROWS
from dragoman.backends.native import instruction_set
from dragoman.decoder_spec import Weights

Tensor = NDArray[np.uint8] | Floats
_FLOOR = 0.3
# The header is written last, so it gets more room than it can need. The data then starts on a page.
_HEADER_BYTES, _HEADER_BYTES_PER_LAYER = 4096, 4096


class Energies(dict[str, Floats]):
    """For each matrix, the share that each of its inputs has of a row's energy, on sample text."""

    def add(self, name: str, x: Floats) -> None:
        # Every token counts alike, though a text's first is a thousand times as large as the rest.
        squares = np.square(x, dtype=np.float64)
        self[name] = (squares / (squares.sum(1, keepdims=True) + 1e-30)).mean(0).astype(np.float32)


def write_packed(weights: Weights, energies: Mapping[str, Floats], path: Path) -> None:
    """Writes a safetensors file. Its library would hold all the tensors in memory."""
    start = _HEADER_BYTES + _HEADER_BYTES_PER_LAYER * len(weights.spec.layers)
    places: dict[str, dict[str, object]] = {}
    first: dict[str, int] = {}
    with path.open("wb") as file:
        file.seek(start)
        for name, piece in _Packer(weights, energies).pieces():
            begin = first.setdefault(name, file.tell() - start)
            file.write(piece.data)
            end, kind = file.tell() - start, "U8" if piece.dtype == np.uint8 else "F32"
            shape = [(end - begin) // piece.itemsize]
            places[name] = {"dtype": kind, "shape": shape, "data_offsets": [begin, end]}
        file.seek(0)
        file.write((start - 8).to_bytes(8, "little") + json.dumps(places).encode().ljust(start - 8))


def _padded(x: Floats, axis: int = 0, multiple: int = _engine.PADDING) -> Floats:
    if not x.shape[axis] % multiple:
        return x
    widths = [(0, 0)] * x.ndim
    widths[axis] = (0, -x.shape[axis] % multiple)
    return np.pad(x, widths)


def _balance(energy: Floats, columns: Floats) -> Floats:
    """What to multiply each input by, and to divide its weights by. Both arguments are squares.

    Once a row is mixed, a product's error grows with the norm of the row times that of the matrix,
    and these factors make that least (compare Xiao et al. 2023, SmoothQuant). The floors keep an
    input that is quiet in the sample, or that no weight reads, from getting an extreme factor.
    """
    energy, columns = (x / (x.mean() + 1e-30) + _FLOOR for x in (energy, columns))
    factors: Floats = ((columns / energy) ** 0.25).astype(np.float32)
    return factors


def _column_squares(matrix: Floats) -> Floats:
    squares: Floats = np.einsum("ij,ij->j", matrix, matrix)
    return squares


class _Packer:
    """Gives the tensors that cpp/decoder_only/model.cpp asks for. A large one comes in pieces."""

    def __init__(self, weights: Weights, energies: Mapping[str, Floats]) -> None:
        self._weights, self._energies, self._spec = weights, energies, weights.spec
        self._instruction_set = instruction_set()

    def pieces(self) -> Iterator[tuple[str, Tensor]]:
        spec = self._spec
        for layer in (f"layers.{number}" for number in range(len(spec.layers))):
            yield from self._attention(f"{layer}.attention")
            yield from self._feed_forward(f"{layer}.feed_forward")
        for table in ["embedding"] if spec.tie_output else ["output", "embedding"]:
            mean, variance = self._statistics(table)
            factors = _balance(self._energies.get(table, np.ones_like(variance)), variance)
            # Taking the mean out shifts all logits alike, which the softmax cancels.
            rows = ((each - mean) / factors for each in self._table(table))
            yield from self._matrix(table, rows)
            if f"{table}.weight" == spec.output_table:
                yield "norm", _padded(self._read("norm") * factors)
        yield "embedding.gain", _padded(factors * np.float32(spec.embedding_scale))
        yield "embedding.offset", _padded(mean * np.float32(spec.embedding_scale))

    def _attention(self, name: str) -> Iterator[tuple[str, Tensor]]:
        spec = self._spec
        q, k, v, out = (self._read(f"{name}.w_{m}") for m in "qkvo")

        def by_value(squares: Floats) -> Floats:
            """The heads of a group read the same values, and so have to share their factors."""
            shared: Floats = squares.reshape(spec.kv_heads, -1, spec.d_k).mean(1, keepdims=True)
            return shared

        factors = _balance(by_value(self._energies[f"{name}.w_o"]), by_value(_column_squares(out)))
        columns = _column_squares(q) + _column_squares(k) + _column_squares(v)
        v *= factors.reshape(-1, 1)
        by_head = out.reshape(spec.d_model, spec.kv_heads, -1, spec.d_k) / factors
        out = _padded(by_head, 3, _engine.LANES).reshape(spec.d_model, -1)
        heads = np.concatenate([q, k, v]).reshape(-1, spec.d_k, spec.d_model)
        joined = _padded(heads, 1, _engine.LANES).reshape(-1, spec.d_model)
        yield from self._sublayer(name, self._energies[f"{name}.w_q"], columns, [joined], out)
        for norm in ("q_norm", "k_norm") if spec.head_norm != "none" else ():
            yield f"{name}.{norm}", _padded(self._read(f"{name}.{norm}"))

    def _feed_forward(self, name: str) -> Iterator[tuple[str, Tensor]]:
        gate, up, down = (self._read(f"{name}.w_{m}") for m in ("gate", "up", "down"))
        factors = _balance(self._energies[f"{name}.w_down"], _column_squares(down))
        columns = _column_squares(gate) + _column_squares(up)
        up *= factors[:, None]
        down /= factors
        yield from self._sublayer(name, self._energies[f"{name}.w_up"], columns, [gate, up], down)

    def _sublayer(
        self, name: str, energy: Floats, columns: Floats, ins: Sequence[Floats], out: Floats
    ) -> Iterator[tuple[str, Tensor]]:
        factors = _balance(energy, columns)
        yield f"{name}.norm", _padded(self._read(f"{name}_norm") * factors)
        yield from self._matrix(f"{name}.in", (np.divide(each, factors, each) for each in ins))
        yield from self._matrix(f"{name}.out", iter([out]))
        if self._spec.output_norms:
            yield f"{name}.output_norm", _padded(self._read(f"{name}_output_norm"))

    def _matrix(self, name: str, pieces: Iterator[Floats]) -> Iterator[tuple[str, Tensor]]:
        scales = []
        for piece in pieces:
            rows = np.ascontiguousarray(_padded(_padded(piece, 0), 1), np.float32)
            packed = np.empty(rows.size, np.uint8)
            scales.append(np.empty(len(rows), np.float32))
            _engine.pack_mixed(self._instruction_set, rows, packed, scales[-1])
            yield f"{name}.weights", packed
        yield f"{name}.scale", np.concatenate(scales)

    def _statistics(self, table: str) -> tuple[Floats, Floats]:
        """Each dimension's mean and variance over the vocabulary."""
        sums = np.zeros((2, self._spec.d_model))
        for rows in self._table(table):
            sums += rows.sum(0), _column_squares(rows)
        mean, square = (sums / self._spec.vocab_size).astype(np.float32)
        return mean, np.maximum(square - mean**2, 0)

    def _table(self, table: str) -> Iterator[Floats]:
        for start in range(0, self._spec.vocab_size, TABLE_ROWS):
            yield self._weights.tensor(f"{table}.weight", slice(start, start + TABLE_ROWS))

    def _read(self, name: str) -> Floats:
        return self._weights.tensor(f"{name}.weight")
