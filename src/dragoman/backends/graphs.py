"""A Transformer's step on a static cache, which CUDA replays as a graph.

A step is hundreds of small kernels, and launching them takes longer than running them. A graph
launches them all at once, but only on the shapes and addresses that it was captured with. So sizes
are rounded up to powers of two, and each combination of them gets a graph.
"""

import numpy as np
import torch
from torch import Tensor

from dragoman.backends.device_lock import free_under_lock
from dragoman.boundary import Rows
from dragoman.nn import Transformer
from dragoman.nn.attention import KeysValues
from dragoman.nn.cache import DecoderCache

_SHORTEST = 32


def _bucket(size: int, least: int = 1) -> int:
    return max(least, 1 << (size - 1).bit_length())


class StaticCache:
    """Its callers hold the device lock. Off CUDA, it does the same work without graphs."""

    @torch.inference_mode()
    def __init__(self, model: Transformer) -> None:
        self._model = model
        spec, like = model.spec, model.target_embedding.weight
        self._graphs: dict[tuple[int, int, int], torch.cuda.CUDAGraph] = {}
        self._stream: torch.cuda.Stream | None = None
        # [layers, keys and values, slots or rows, heads, positions, d_k]
        self._source = like.new_zeros(spec.decoder_layers, 2, 0, spec.heads, 0, spec.d_k)
        self._target = self._source.clone()
        self._source_lengths: dict[int, int] = {}  # by slot
        self._positions = np.zeros(0, np.int64)  # of the last step's rows
        # Each row's slot, parent, token, position and source length.
        self._inputs = like.new_zeros(5, 0, dtype=torch.long)
        self._log_probs = like.new_zeros(0, spec.vocab_size, dtype=torch.float32)

    def add(self, slots: list[int], source: Tensor, mask: Tensor) -> None:  # each [slots, source]
        encoded = self._model.start(source, mask).source
        length = source.shape[1]
        self._source = self._grown(self._source, max(slots) + 1, length)
        stacked = torch.stack([torch.stack(layer) for layer in encoded])
        self._source[:, :, slots, :, :length] = stacked.to(self._source.dtype)
        self._source_lengths.update(zip(slots, mask.sum(1).tolist(), strict=True))

    def step(self, rows: Rows) -> Tensor:  # -> log-probabilities [rows, vocabulary]
        count = len(rows.slots)
        self._positions = np.append(self._positions, -1)[rows.parents] + 1
        lengths = [self._source_lengths[slot] for slot in rows.slots.tolist()]
        longest = int(self._positions.max()) + 1
        sizes = (_bucket(count), _bucket(max(lengths), _SHORTEST), _bucket(longest, _SHORTEST))
        self._target = self._grown(self._target, count, longest)
        if self._inputs.shape[1] < (capacity := self._target.shape[2]):
            self._inputs = self._inputs.new_zeros(5, capacity)
            self._log_probs = self._log_probs.new_zeros(capacity, self._log_probs.shape[1])

        # The rows that round the count up repeat the last one.
        inputs = np.stack([rows.slots, rows.parents.clip(0), rows.tokens, self._positions, lengths])
        inputs = np.pad(inputs, [(0, 0), (0, sizes[0] - count)], mode="edge")
        self._inputs[:, : sizes[0]] = torch.from_numpy(inputs)
        if self._inputs.is_cuda:
            self._graph(sizes).replay()
        else:
            self._keep(*self._compute(*sizes))
        return self._log_probs[:count]

    def _compute(self, rows: int, source: int, target: int) -> tuple[Tensor, Tensor]:
        """Returns the rows' keys and values and log-probabilities, with no wait for the device.

        Whatever lies past a row's source or position is stale, and masked.
        """
        slots, parents, tokens, positions, lengths = self._inputs[:, :rows]
        cache = DecoderCache(
            [KeysValues(*layer) for layer in self._source[..., :source, :].index_select(2, slots)],
            torch.arange(source, device=lengths.device) < lengths[:, None],
            [
                KeysValues(*layer)  # Decoding makes it one position longer.
                for layer in self._target[..., : target - 1, :].index_select(2, parents)
            ],
            positions,
        )
        states = self._model.decode(tokens[:, None], cache)
        log_probs = self._model.project(states[:, 0]).float().log_softmax(-1)
        return torch.stack([torch.stack(layer) for layer in cache.target]), log_probs

    def _keep(self, target: Tensor, log_probs: Tensor) -> None:
        self._target[:, :, : len(log_probs), :, : target.shape[4]] = target
        self._log_probs[: len(log_probs)] = log_probs

    def _graph(self, sizes: tuple[int, int, int]) -> torch.cuda.CUDAGraph:
        if sizes not in self._graphs:
            with torch.cuda.device(self._inputs.device):
                # Graphs can share memory only if they were captured on one stream.
                if (stream := self._stream) is None:
                    stream = self._stream = torch.cuda.Stream()
                    free_under_lock(self, self._graphs)
                # Libraries set themselves up on their first call, which cannot be captured.
                stream.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(stream):
                    self._compute(*sizes)
                torch.cuda.current_stream().wait_stream(stream)
                # Graphs leave nothing in their own memory, so they can all share it.
                pool = next((other.pool() for other in self._graphs.values()), None)
                graph = torch.cuda.CUDAGraph()
                # The lock stops our own threads. This mode spares those of the calling program.
                with torch.cuda.graph(graph, pool, stream, capture_error_mode="thread_local"):
                    self._keep(*self._compute(*sizes))
            self._graphs[sizes] = graph
        return self._graphs[sizes]

    def _grown(self, cache: Tensor, rows: int, length: int) -> Tensor:
        more_rows = max(0, _bucket(rows) - cache.shape[2])
        more_length = max(0, _bucket(length, _SHORTEST) - cache.shape[4])
        if not more_rows and not more_length:
            return cache
        self._graphs.clear()
        return torch.nn.functional.pad(cache, (0, 0, 0, more_length, 0, 0, 0, more_rows))
