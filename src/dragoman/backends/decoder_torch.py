"""A decoder-only model on PyTorch: the engine's reference, and the way to a GPU."""

import numpy as np
import torch
from torch import Tensor

from dragoman.arrays import Ids
from dragoman.backends.device_lock import device_lock
from dragoman.backends.torch import set_up
from dragoman.boundary import Predictions
from dragoman.decoder_spec import Weights
from dragoman.nn import DecoderOnly
from dragoman.nn.attention import KeysValues

# These bound the memory of what is not kept: float32 weights, attention scores and logits.
_VALUES_AT_ONCE = 1 << 22
_ROWS_AT_ONCE = 256


def load_decoder(weights: Weights, device: torch.device, dtype: torch.dtype) -> DecoderOnly:
    """Fills each parameter in place, some rows at a time, so the model is never held twice."""
    with torch.device("meta"):
        model = DecoderOnly(weights.spec).to(dtype)
    model.to_empty(device=device).requires_grad_(False)
    for name, parameter in model.named_parameters():
        step = max(1, _VALUES_AT_ONCE // parameter[0].numel())
        for first in range(0, len(parameter), step):
            rows = slice(first, min(first + step, len(parameter)))
            parameter[rows] = torch.from_numpy(weights.tensor(name, rows))
    return model.eval()


class TorchDecoding:
    """A tree of tokens, with their keys and values in a cache. For one thread at a time."""

    def __init__(self, model: DecoderOnly, capacity: int) -> None:
        self._model = model
        self._capacity = capacity
        spec, weight = model.spec, model.embedding.weight
        self._device = weight.device
        # Only entries that were written are read, so the CPU's memory is taken as it is used.
        shape = (len(spec.layers), capacity, spec.kv_heads, spec.d_k)
        with device_lock(self._device.type):
            self._keys, self._values = weight.new_empty(shape), weight.new_empty(shape)
        self._parents: dict[int, int] = {}  # Of each entry that holds a token.

    @torch.inference_mode()
    def forward(
        self,
        ids: Ids,  # [rows]
        entries: Ids,  # [rows]
        parents: Ids,  # [rows]
        predicted: Ids,  # [n]
        k: int,
        wanted: Ids | None = None,  # [n, any], padded with -1
    ) -> Predictions:
        """Row r is the token ids[r], which is cached in entries[r] and follows the one in entry
        parents[r]. That is -1 at a text's start, and may be the entry of an earlier row. A token
        sees itself and its ancestors, so an entry may be used again once none of its descendants
        will be continued. The result is about the tokens that follow the rows `predicted`."""
        wanted = np.empty((len(predicted), 0), np.int32) if wanted is None else wanted
        self._check(ids, entries, parents, predicted, wanted)
        with device_lock(self._device.type):
            hidden = self._keys.new_empty(len(ids), self._model.spec.d_model)
            for rows in _parts(len(ids)):
                paths = self._extend_tree(entries[rows], parents[rows])
                hidden[rows] = self._hidden(ids[rows], entries[rows], paths)
            return self._predict(hidden[self._tensor(predicted)], k, wanted)

    def _check(self, ids: Ids, entries: Ids, parents: Ids, predicted: Ids, wanted: Ids) -> None:
        """On CUDA, an index out of range would leave the device unusable."""
        if not len(ids) == len(entries) == len(parents) or len(wanted) != len(predicted):
            raise ValueError("the arrays differ in their numbers of rows")
        if len(np.unique(entries)) < len(entries):
            raise ValueError("two rows have the same entry")
        for name, values, least, end in [
            ("ids", ids, 0, self._model.spec.vocab_size),
            ("entries", entries, 0, self._capacity),
            ("predicted", predicted, 0, len(ids)),
            ("wanted", wanted, -1, self._model.spec.vocab_size),
        ]:
            if ((values < least) | (values >= end)).any():
                raise ValueError(f"{name} must be from {least} to {end - 1}")

    def _extend_tree(self, entries: Ids, parents: Ids) -> list[Ids]:
        """For each row, the entries from its own back to its text's start."""
        paths: dict[int, Ids] = {}
        for entry, parent in zip(entries.tolist(), parents.tolist(), strict=True):
            self._parents.pop(entry, None)  # So no token can become its own ancestor.
            path, at = [entry], parent
            while at != -1 and at not in paths:
                if at not in self._parents:
                    raise ValueError(f"entry {at} is an ancestor, but its token is not there")
                path.append(at)
                at = self._parents[at]
            self._parents[entry] = parent
            paths[entry] = np.concatenate([path, paths[at]] if at != -1 else [path], dtype=np.int32)
        return list(paths.values())

    def _hidden(self, ids: Ids, entries: Ids, paths: list[Ids]) -> Tensor:  # -> [rows, d_model]
        # The rows attend together over every entry that any of them sees.
        seen = np.unique(np.concatenate(paths))
        distances = np.full((len(paths), len(seen)), -1, np.int32)
        for row, path in zip(distances, paths, strict=True):
            row[np.searchsorted(seen, path)] = np.arange(len(path))
        positions = np.array([len(path) - 1 for path in paths], np.int32)
        written, read = self._tensor(entries), self._tensor(seen)

        def through(cache: Tensor, new: Tensor) -> Tensor:  # [1, kv_heads, rows or keys, d_k]
            cache[written] = new[0].transpose(0, 1)
            return cache[read].transpose(0, 1)[None]

        def remember(layer: int, new: KeysValues) -> KeysValues:
            keys, values = self._keys[layer], self._values[layer]
            return KeysValues(through(keys, new.keys), through(values, new.values))

        tokens, places, back = (self._tensor(each)[None] for each in (ids, positions, distances))
        return self._model.hidden(tokens, places, back, remember)[0]

    def _predict(self, hidden: Tensor, k: int, wanted: Ids) -> Predictions:
        shape = (len(hidden), k)
        result = Predictions(
            np.empty(shape, np.int32),
            np.empty(shape, np.float32),
            np.empty(wanted.shape, np.float32),
        )
        for rows in _parts(len(hidden)):
            log_probs = self._model.project(hidden[rows]).float().log_softmax(-1)
            # The padding, -1, indexes a last column that nothing can choose.
            spare = max(1, k - log_probs.shape[1])
            log_probs = torch.nn.functional.pad(log_probs, (0, spare), value=-torch.inf)
            best, ids = log_probs.topk(k)
            chosen = log_probs.gather(1, self._tensor(wanted[rows]) % log_probs.shape[1])
            for whole, part in zip(result, (ids, best, chosen), strict=True):
                whole[rows] = part.cpu().numpy()
        return result

    def _tensor(self, ids: Ids) -> Tensor:
        return torch.from_numpy(ids.astype(np.int64)).to(self._device)


class TorchDecoder:
    """A loaded model. Safe across threads."""

    def __init__(
        self, weights: Weights, precision: str | None, device: str | None, threads: int | None
    ) -> None:
        self.spec = weights.spec
        where, dtype = set_up(precision, device, threads)
        with device_lock(where.type):
            self.model = load_decoder(weights, where, dtype)

    def start(self, capacity: int) -> TorchDecoding:
        """`capacity` is the number of entries in the cache, each of which holds one token."""
        return TorchDecoding(self.model, capacity)


def _parts(rows: int) -> list[slice]:
    return [slice(first, first + _ROWS_AT_ONCE) for first in range(0, rows, _ROWS_AT_ONCE)]
