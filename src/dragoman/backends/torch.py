"""The PyTorch model behind the backend boundary: the reference, and the way to a GPU."""

import itertools
from collections.abc import Sequence
from threading import get_ident
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dragoman.backends.cores import usable_cores
from dragoman.boundary import Floats, Ids, Pair, Predictions, Rows
from dragoman.checkpoint.folder import ModelFolder
from dragoman.errors import InputError, first_line
from dragoman.nn import DecoderCache, MultiHeadAttention, Transformer


def load_transformer(folder: ModelFolder, dropout: float = 0.0) -> Transformer:
    with torch.device("meta"):
        model = Transformer(folder.config.spec, dropout)
    tensors = {name: torch.from_numpy(folder.tensor(name)) for name in model.state_dict()}
    model.load_state_dict(tensors, assign=True)
    return model


def usable_device(name: str) -> torch.device:
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"device {name} cannot be used ({first_line(error)}); choose another, such as cpu"
        ) from error
    return device


def padded(sequences: Sequence[Sequence[int]], device: torch.device) -> tuple[Tensor, Tensor]:
    """Ids [batch, length], and a mask of that shape which is False on the padding."""
    ids = np.full((len(sequences), max(map(len, sequences))), -1)
    for row, sequence in zip(ids, sequences, strict=True):
        row[: len(sequence)] = sequence
    tensor = torch.from_numpy(ids).to(device)
    return tensor.clamp(min=0), tensor >= 0


class TorchDecoding:
    def __init__(self, model: Transformer, suppressed: Tensor) -> None:
        self._model = model
        self._suppressed = suppressed
        self._device = suppressed.device
        self._slots: set[int] = set()
        # The last step's rows, and after them one for each sentence that was added since.
        self._cache: DecoderCache | None = None
        self._first_rows: dict[int, int] = {}

    @torch.inference_mode()
    def add(self, sources: Sequence[Sequence[int]]) -> list[int]:
        free = (slot for slot in itertools.count() if slot not in self._slots)
        slots = list(itertools.islice(free, len(sources)))
        self._slots.update(slots)
        source, mask = padded(sources, self._device)
        cache = self._model.start_cache(self._model.encode(source, mask), mask)
        known = len(self._cache.lengths) if self._cache else 0
        self._first_rows.update({slot: known + i for i, slot in enumerate(slots)})
        self._cache = self._cache.join(cache) if self._cache else cache
        return slots

    def drop(self, slots: Sequence[int]) -> None:
        self._slots.difference_update(slots)

    @torch.inference_mode()
    def step(self, rows: Rows, k: int) -> Predictions:
        assert self._cache is not None
        parents = [
            parent if parent >= 0 else self._first_rows[slot]
            for slot, parent in zip(rows.slots.tolist(), rows.parents.tolist(), strict=True)
        ]
        self._first_rows.clear()
        self._cache = self._cache.select(torch.tensor(parents, device=self._device))
        states = self._model.decode(self._tensor(rows.tokens)[:, None], self._cache)
        log_probs = self._model.project(states[:, 0]).float().log_softmax(-1)

        # The padding, -1, indexes a last column that nothing can choose.
        log_probs = torch.nn.functional.pad(log_probs, (0, k), value=-torch.inf)
        each_row = torch.arange(len(parents), device=self._device)[:, None]
        wanted = log_probs[:, :0]
        if rows.wanted is not None:
            wanted = log_probs[each_row, self._tensor(rows.wanted)]
        log_probs[:, self._suppressed] = -torch.inf
        if rows.banned is not None:
            log_probs[each_row, self._tensor(rows.banned)] = -torch.inf
        if rows.allowed is not None:
            allowed = self._tensor(rows.allowed)
            excluded = (allowed[:, :1] >= 0).repeat(1, log_probs.shape[1])
            excluded[each_row, allowed] = False
            log_probs[excluded] = -torch.inf
        best, ids = log_probs.topk(k)
        return Predictions(ids.int().cpu().numpy(), best.cpu().numpy(), wanted.cpu().numpy())

    def _tensor(self, ids: Ids) -> Tensor:
        return torch.from_numpy(ids).to(self._device, torch.long)


class TorchBackend:
    def __init__(
        self,
        folder: ModelFolder,
        suppressed: Sequence[int],
        precision: str | None,
        device: str | None,
        threads: int | None,
    ) -> None:
        self._device = usable_device(device or "cpu")
        torch.set_num_threads(threads or min(torch.get_num_threads(), usable_cores()))
        dtype = torch.bfloat16 if precision == "bfloat16" else torch.float32
        self._model = load_transformer(folder).to(self._device, dtype).eval()
        self._suppressed = torch.tensor(suppressed, dtype=torch.long, device=self._device)
        self._start_id = folder.config.tokenizer.start_id

    def start(self) -> TorchDecoding:
        return TorchDecoding(self._model, self._suppressed)

    @torch.inference_mode()
    def score(self, pairs: Sequence[Pair]) -> list[Floats]:
        source, mask = padded([pair.source for pair in pairs], self._device)
        target, _ = padded([[self._start_id, *pair.target] for pair in pairs], self._device)
        log_probs = self._model(source, target[:, :-1], mask).float().log_softmax(-1)
        chosen = log_probs.gather(-1, target[:, 1:, None])[..., 0].cpu().numpy()
        return [row[: len(pair.target)] for row, pair in zip(chosen, pairs, strict=True)]

    @torch.inference_mode()
    def align(self, pair: Pair, layer: int) -> Floats:
        source, _ = padded([pair.source], self._device)
        target, _ = padded([[self._start_id, *pair.target]], self._device)
        attention = self._model.decoder.layers[layer].get_submodule("cross_attention")
        assert isinstance(attention, MultiHeadAttention)
        inputs: dict[int, tuple[Any, ...]] = {}  # By thread, since others may run the model too.
        with attention.register_forward_pre_hook(lambda _, x: inputs.update({get_ident(): x})):
            self._model.decode(target, self._model.start_cache(self._model.encode(source)))
        weights = attention.weights(*inputs[get_ident()])
        return weights[0, :, 1:].float().mean(0).cpu().numpy()
