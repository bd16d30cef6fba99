"""The PyTorch model behind the backend boundary: the reference, and the way to a GPU."""

import itertools
import weakref
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial, reduce
from threading import get_ident
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dragoman.arrays import Floats, Ids
from dragoman.backends.cores import usable_cores
from dragoman.backends.device_lock import device_lock
from dragoman.backends.graphs import StaticCache
from dragoman.backends.trace import Block, Trace
from dragoman.boundary import Head, Heard, Predictions, Rows, TokenPair, Workspace, as_read_by
from dragoman.checkpoint.folder import ModelFolder, Module
from dragoman.errors import InputError, first_line
from dragoman.nn import DecoderCache, MultiHeadAttention, Transformer
from dragoman.nn.forerunners import FORERUNNERS
from dragoman.nn.forerunners.base import Forerunner
from dragoman.nn.forerunners.gnmt import Gnmt
from dragoman.spec import Architecture, TransformerSpec

Network = Transformer | Forerunner
"""Both kinds of network have `start`, `decode` and `project`."""


def build(
    architecture: Architecture,
    spec: TransformerSpec,
    dropout: float = 0.0,
    module: Module | None = None,
) -> Network:
    network = (module or FORERUNNERS.get(architecture, Transformer))(spec, dropout)
    if not isinstance(network, Network):
        raise InputError(
            f"`module` gave a {type(network).__name__}; it must take a spec and a rate of dropout, "
            "and give a dragoman.nn.Transformer or a subclass of it"
        )
    return network


def load_network(folder: ModelFolder, dropout: float = 0.0) -> Network:
    config, own = folder.config, folder.module
    if not own:
        folder.require_ours("loaded by its folder alone")
    # A user's module may hold tensors that are not saved, so it is really built.
    with torch.device("cpu" if own else "meta"):
        model = build(config.architecture, config.spec, dropout, own)
    folder.check_weights({name: tuple(x.shape) for name, x in model.state_dict().items()})
    tensors = {name: torch.from_numpy(folder.tensor(name)) for name in model.state_dict()}
    model.load_state_dict(tensors, assign=not own)
    return model


@torch.inference_mode()
def forerunner_trace(folder: ModelFolder, pair: TokenPair) -> Trace:
    """Like `trace`, with the alignments alone."""
    model, cpu = load_network(folder).eval(), torch.device("cpu")
    assert isinstance(model, Forerunner)
    state = model.start(*padded([pair.source], cpu))
    target, _ = padded([[folder.config.tokenizer.start_id, *pair.target]], cpu)
    log_probs = model.project(model.decode(target, state)).log_softmax(-1)
    if not state.alignments:
        raise InputError(
            f"the {folder.config.architecture} architecture has no attention; choose another model"
        )
    return Trace({"cross": [Block(a.numpy()) for a in state.alignments]}, log_probs[0].numpy())


def usable_device(name: str) -> torch.device:
    try:
        device = torch.device(name)
        with device_lock(device.type):
            torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"device {name} cannot be used ({first_line(error)}); choose another, such as cpu"
        ) from error
    return device


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    capabilities = torch.cpu.get_capabilities()
    return device.type == "cpu" and any(capabilities.get(c) for c in ("avx512_bf16", "amx_bf16"))


def set_up(
    precision: str | None, device: str | None, threads: int | None
) -> tuple[torch.device, torch.dtype]:
    """Sets the process's threads, and chooses where a model runs and in which type."""
    chosen = usable_device(device or "cpu")
    torch.set_num_threads(threads or min(torch.get_num_threads(), usable_cores()))
    on_cuda = chosen.type == "cuda"
    narrow = precision == "bfloat16" if precision else on_cuda and has_bfloat16(chosen)
    return chosen, torch.bfloat16 if narrow else torch.float32


def padded(sequences: Sequence[Sequence[int]], device: torch.device) -> tuple[Tensor, Tensor]:
    """Ids [batch, length], and a mask of that shape which is False on the padding."""
    ids = np.full((len(sequences), max(map(len, sequences))), -1)
    for row, sequence in zip(ids, sequences, strict=True):
        row[: len(sequence)] = sequence
    tensor = torch.from_numpy(ids).to(device)
    return tensor.clamp(min=0), tensor >= 0


class GrowingCache:
    """The model's own cache, gathered anew for each step. It is the twin of `StaticCache`."""

    def __init__(self, model: Network) -> None:
        self._model = model
        # The last step's rows, and after them one for each sentence that was added since.
        self._cache: Any = None  # Whatever the model's `start` returns.
        self._first_rows: dict[int, int] = {}

    def add(self, slots: list[int], source: Tensor, mask: Tensor) -> None:  # each [slots, source]
        self.adopt(slots, self._model.start(source, mask))

    def adopt(self, slots: list[int], cache: Any) -> None:
        known = len(self._cache.lengths) if self._cache else 0
        self._first_rows.update({slot: known + i for i, slot in enumerate(slots)})
        self._cache = self._cache.join(cache) if self._cache else cache

    def step(self, rows: Rows) -> Tensor:  # -> log-probabilities [rows, vocabulary]
        parents = [
            parent if parent >= 0 else self._first_rows[slot]
            for slot, parent in zip(rows.slots.tolist(), rows.parents.tolist(), strict=True)
        ]
        self._first_rows.clear()
        inputs = self._cache.lengths.new_tensor([parents, rows.tokens.tolist()])
        self._cache = self._cache.select(inputs[0])
        states = self._model.decode(inputs[1, :, None], self._cache)
        return self._model.project(states[:, 0]).float().log_softmax(-1)

    def coverage(self) -> Tensor:  # -> [rows]
        assert isinstance(self._model, Gnmt)
        return self._model.coverage(self._cache)


class TorchDecoding:
    def __init__(
        self,
        model: Network,
        start_id: int,
        cache: GrowingCache | StaticCache,
        suppressed: Tensor,
    ) -> None:
        self._model = model
        self._start_id = start_id
        self._cache = cache
        self._suppressed = suppressed
        self._device = suppressed.device
        self._slots: set[int] = set()
        self._peers: list[tuple[TorchDecoding, int]] = []  # Each with its start id.
        self._heard: dict[int, DecoderCache] = {}  # By slot.

    def join(self, peer: "TorchDecoding", start_id: int) -> None:
        self._peers.append((peer, start_id))

    @torch.inference_mode()
    def add(self, sources: Sequence[Sequence[int]]) -> list[int]:
        for number, (peer, _) in enumerate(self._peers):
            peer.add(as_read_by(number, sources))
        slots = self._take(len(sources))
        if heard := [self._heard[each.slot] for each in sources if isinstance(each, Heard)]:
            self._heard.update(zip(slots, heard, strict=True))
            return slots
        with device_lock(self._device.type):
            self._cache.add(slots, *padded(sources, self._device))
        return slots

    def _take(self, count: int) -> list[int]:
        free = (slot for slot in itertools.count() if slot not in self._slots)
        slots = list(itertools.islice(free, count))
        self._slots.update(slots)
        return slots

    @torch.inference_mode()
    def listen(self, spectrogram: Floats) -> Heard:
        assert isinstance(self._model, Transformer)
        [slot], like = self._take(1), self._model.target_embedding.weight
        with device_lock(self._device.type):
            self._heard[slot] = self._model.start(like.new_tensor(spectrogram)[None])
        return Heard(slot, len(spectrogram) // 2)

    def watch(self, source: Heard, target: Sequence[int], heads: Sequence[Head]) -> Floats:
        assert isinstance(self._model, Transformer)
        unread = self._heard[source.slot]
        cache = replace(unread, target=list(unread.target))
        with device_lock(self._device.type):
            ids, layers = padded([target], self._device)[0], {layer for layer, _ in heads}
            weights = _watched(self._model, ids, cache, layers)
            return torch.stack([weights[layer][head] for layer, head in heads]).cpu().numpy()

    def drop(self, slots: Sequence[int]) -> None:
        self._slots.difference_update(slots)
        self._heard = {slot: each for slot, each in self._heard.items() if slot in self._slots}
        for peer, _ in self._peers:
            peer.drop(slots)

    @torch.inference_mode()
    def encode(self, sources: Sequence[Sequence[int]]) -> list[Floats]:
        if not isinstance(self._model, Transformer):
            raise InputError("only a Transformer gives the outputs of its encoder's layers")
        states = (self._model.encoder_states(*padded([ids], self._device)) for ids in sources)
        with device_lock(self._device.type):
            return [layers[:, 0].float().cpu().numpy() for layers in states]

    def step(self, rows: Rows, k: int) -> Predictions:
        with device_lock(self._device.type):
            return Predictions(*(result.cpu().numpy() for result in self._step(rows, k)))

    def coverage(self) -> Floats:
        assert isinstance(self._cache, GrowingCache)
        with device_lock(self._device.type):
            return self._cache.coverage().cpu().numpy()

    def align(self, pairs: Sequence[TokenPair], layer: int) -> list[Floats]:
        model, start_id = self._model, self._start_id
        with device_lock(self._device.type):
            return [_cross_attention(model, start_id, pair, layer, self._device) for pair in pairs]

    def log_probs(self, rows: Rows) -> Tensor:  # -> [rows, vocabulary]
        """Takes a step, and leaves its result on the device."""
        if self._heard:
            self._start_heard(rows)
        mean = self._cache.step(rows)
        for count, (peer, start_id) in enumerate(self._peers, 2):
            tokens = np.where(rows.parents < 0, np.int32(start_id), rows.tokens)
            mean = mean.lerp(peer.log_probs(replace(rows, tokens=tokens)), 1 / count)
        return mean.log_softmax(-1) if self._peers else mean

    def _start_heard(self, rows: Rows) -> None:
        """What was heard may be decoded several times, each time from the encoder's output."""
        assert isinstance(self._cache, GrowingCache)
        if slots := list(dict.fromkeys(rows.slots[rows.parents < 0].tolist())):
            self._cache.adopt(slots, reduce(DecoderCache.join, (self._heard[s] for s in slots)))

    @torch.inference_mode()
    def _step(self, rows: Rows, k: int) -> tuple[Tensor, Tensor, Tensor]:
        log_probs = self.log_probs(rows)
        # The padding, -1, indexes a last column that nothing can choose.
        log_probs = torch.nn.functional.pad(log_probs, (0, k), value=-torch.inf)
        each_row = torch.arange(len(log_probs), device=self._device)[:, None]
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
        return ids.int(), best, wanted

    def _tensor(self, ids: Ids) -> Tensor:
        return torch.from_numpy(ids).to(self._device, torch.long)


class TorchBackend:
    shared_weights: bytes | None = None

    def __init__(
        self,
        folder: ModelFolder,
        suppressed: Sequence[int],
        precision: str | None,
        device: str | None,
        threads: int | None,
    ) -> None:
        self._device, dtype = set_up(precision, device, threads)
        self._spare: deque[StaticCache] = deque()
        network = load_network(folder)
        with device_lock(self._device.type):
            self._model = network.to(self._device, dtype).eval()
            self._suppressed = torch.tensor(suppressed, dtype=torch.long, device=self._device)
        self._start_id = folder.config.tokenizer.start_id
        spec = folder.config.spec
        # That cache holds keys and values of one width, and has no place for an SSRU's cells.
        attends = spec.decoder_layers > 0 and spec.decoder_history == "attention"
        is_plain = folder.config.is_standard and not (spec.d_v or spec.mel_bands)
        self._fits_static_cache = attends and is_plain

    def start(self, workspace: Workspace | None = None) -> TorchDecoding:
        decode = partial(TorchDecoding, self._model, self._start_id)
        if self._device.type != "cuda" or not self._fits_static_cache:
            return decode(GrowingCache(self._model), self._suppressed)
        try:
            cache = self._spare.pop()
        except IndexError:
            assert isinstance(self._model, Transformer)
            with device_lock(self._device.type):
                cache = StaticCache(self._model)
        decoding = decode(cache, self._suppressed)
        weakref.finalize(decoding, self._spare.append, cache)  # Graphs are slow to capture.
        return decoding

    def score(self, pairs: Sequence[TokenPair]) -> list[Floats]:
        with device_lock(self._device.type):
            return self._score(pairs)

    @torch.inference_mode()
    def _score(self, pairs: Sequence[TokenPair]) -> list[Floats]:
        source, mask = padded([pair.source for pair in pairs], self._device)
        target, _ = padded([[self._start_id, *pair.target] for pair in pairs], self._device)
        cache: Any = self._model.start(source, mask)
        states = self._model.decode(target[:, :-1], cache)
        log_probs = self._model.project(states).float().log_softmax(-1)
        chosen = log_probs.gather(-1, target[:, 1:, None])[..., 0].cpu().numpy()
        return [row[: len(pair.target)] for row, pair in zip(chosen, pairs, strict=True)]


@torch.inference_mode()
def _cross_attention(
    model: Network, start_id: int, pair: TokenPair, layer: int, device: torch.device
) -> Floats:
    source, mask = padded([pair.source], device)
    target, _ = padded([[start_id, *pair.target]], device)
    if isinstance(model, Forerunner):
        model.decode(target, state := model.start(source, mask))
        return state.alignments[-1][0].float().cpu().numpy()
    return _watched(model, target, model.start(source), [layer])[layer].mean(0).cpu().numpy()


@torch.inference_mode()
def _watched(
    model: Transformer, target: Tensor, cache: DecoderCache, layers: Iterable[int]
) -> dict[int, Tensor]:
    """Those layers' cross-attention, [heads, target, source], for a batch of one."""
    weights, thread = {}, get_ident()

    def keep(layer: int, attention: MultiHeadAttention, inputs: tuple[Any, ...]) -> None:
        if get_ident() == thread:  # Others may run the model too.
            weights[layer] = attention.weights(*inputs)[0].float()

    with ExitStack() as hooks:
        for layer in layers:
            attention = model.decoder.layers[layer].get_submodule("cross_attention")
            hooks.enter_context(attention.register_forward_pre_hook(partial(keep, layer)))
        model.decode(target, cache)
    return weights
