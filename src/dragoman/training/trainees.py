"""The two kinds of model that a run can train: how each is built, written and measured."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch.utils.checkpoint import checkpoint

from dragoman.arrays import Floats
from dragoman.backends.decoder_torch import load_decoder
from dragoman.backends.memory import check_fits
from dragoman.backends.torch import load_network
from dragoman.boundary import TokenPair
from dragoman.checkpoint.adapter import Adapted, adapted, stacked
from dragoman.checkpoint.decoder_folder import DecoderFolder
from dragoman.checkpoint.folder import ADAPTER, PIECES, save_tensors
from dragoman.files import remove
from dragoman.models.importers.decoder_only.convert import pack
from dragoman.models.importers.firefox.marian_binary import as_stored
from dragoman.models.importers.resolve import float_weights
from dragoman.nn import Transformer
from dragoman.nn.lora import add_adapters, relative_sizes
from dragoman.text.direction import TextPair
from dragoman.training import validation
from dragoman.training.chat import ChatExamples, ChatObjective
from dragoman.training.examples import model_for
from dragoman.training.hardware import Hardware
from dragoman.training.learner import Learner
from dragoman.training.loss import Objective
from dragoman.training.new_rows import learn_new_rows, with_new_rows
from dragoman.training.noise import Noise
from dragoman.training.record import Plan
from dragoman.training.reward import RewardObjective
from dragoman.training.run_folder import ORIGINAL, START, RunFolder, copy_model
from dragoman.training.shortlist import add_shortlist

_CHAT_DEV_PAIRS = 200  # Such a model translates only a few sentences a second.
_RECOMPUTED_FROM = 1e9  # Parameters. A larger model recomputes its layers in the backward pass.


class Trainee(Protocol):
    def learner(self) -> Learner: ...

    def with_noise(self, pair: TokenPair, rng: np.random.Generator) -> TokenPair: ...

    def write(self, name: str, weights: Mapping[str, Floats]) -> Path:
        """Makes run/NAME a model with the learner's weights."""

    def measure(self, name: str, dev: Sequence[Sequence[TextPair]]) -> validation.Measures:
        """Measures run/NAME. `dev` has the pairs of each direction."""

    def complete(self) -> None:
        """Adds what else the result needs, once it is in the output folder."""


def trainee_of(run: RunFolder, plan: Plan, on: Hardware) -> Trainee:
    is_chat = DecoderFolder.holds_model(run.path / ORIGINAL)
    return ChatTrainee(run, plan, on) if is_chat else EncoderDecoderTrainee(run, plan, on)


class EncoderDecoderTrainee:
    def __init__(self, run: RunFolder, plan: Plan, on: Hardware) -> None:
        self._run, self._plan, self._on = run, plan, on
        self._start = run.model(START)
        self.with_noise = Noise(model_for(self._start, plan.source, plan.target), plan.recipe)

    def learner(self) -> Learner:
        recipe, ids = self._plan.recipe, self._start.config.tokenizer
        model = load_network(self._start, recipe.dropout)
        if self._plan.lora:
            assert isinstance(model, Transformer)
            self._adapt(model)
        objective: Objective | RewardObjective
        if recipe.reward_samples:
            objective = RewardObjective(model, recipe, ids.start_id, ids.end_id)
        else:
            objective = Objective(model, ids.start_id, recipe.label_smoothing, recipe.consistency)
        return Learner(model, objective, recipe, self._on)

    def _adapt(self, model: Transformer) -> None:
        torch.manual_seed(self._plan.seed)
        self._scales = relative_sizes(model)
        add_adapters(model, self._plan.lora, self._on.dtype, self._scales)
        grown, original = model.spec, self._run.model(ORIGINAL).config.spec
        new_sources = (grown.source_vocab_size or 0) - (original.source_vocab_size or 0)
        learn_new_rows(model, new_sources, grown.vocab_size - original.vocab_size)
        # The tables are much of a small model, and each pass would make a copy in this type.
        for table in filter(None, (model.source_embedding, model.target_embedding, model.output)):
            table.weight.data = table.weight.data.to(self._on.dtype)
            table.register_forward_hook(lambda _table, _ids, vectors: vectors.float())

    def write(self, name: str, weights: Mapping[str, Floats]) -> Path:
        if self._plan.lora:
            ups = {
                f"{stem}.up": scale * weights[f"{stem}.up"] for stem, scale in self._scales.items()
            }
            adapter, weights = {**weights, **ups}, self._start.tensors()
            for key in weights:
                weights[key] = with_new_rows(adapter, key, adapted(adapter, key, weights[key]))
        if self._plan.recipe.rounded:
            weights = {key: as_stored(tensor) for key, tensor in weights.items()}
        return self._run.write_model(name, weights).path

    def measure(self, name: str, dev: Sequence[Sequence[TextPair]]) -> validation.Measures:
        return validation.measure(self._run.model(name), dev, self._plan.directions, self._on)

    def complete(self) -> None:
        add_shortlist(self._run)


class ChatTrainee:
    """A decoder-only model. Only adapters are trained, and the result names its float weights."""

    def __init__(self, run: RunFolder, plan: Plan, on: Hardware) -> None:
        self._run, self._plan, self._on = run, plan, on
        self._original = DecoderFolder.open(run.path / ORIGINAL)

    def learner(self) -> Learner:
        plan, on, original = self._plan, self._on, self._original
        parameters = original.config.spec.parameters
        if on.device.type == "cpu":  # Validation also holds the model in int8.
            check_fits(f"fine-tuning {original.name}", (on.dtype.itemsize + 1) * parameters)
        model = load_decoder(float_weights(original), on.device, on.dtype)
        torch.manual_seed(plan.seed)
        add_adapters(model, plan.lora, on.dtype)
        for layer in model.layers if parameters > _RECOMPUTED_FROM else ():
            layer.forward = partial(checkpoint, layer.forward, use_reentrant=False)
        beginning = ChatExamples(original, plan.directions[0]).beginning
        objective = ChatObjective(model, beginning, plan.recipe.label_smoothing)
        return Learner(model, objective, plan.recipe, on)

    def with_noise(self, pair: TokenPair, rng: np.random.Generator) -> TokenPair:
        return pair

    def write(self, name: str, weights: Mapping[str, Floats]) -> Path:
        path, original, base = self._run.path / name, self._original, float_weights(self._original)
        if isinstance(base, Adapted):  # The model was fine-tuned before.
            weights, base = stacked(base.adapter, weights), base.base
        remove(path)  # Its files may be linked to those of the result.
        copy_model(original.path, path, [PIECES])
        save_tensors(weights, path / ADAPTER)
        config = replace(original.config, tuned_for=(self._plan.source, self._plan.target))
        pack(Adapted(base, weights), original.tokenizer(), config, path)
        return path

    def measure(self, name: str, dev: Sequence[Sequence[TextPair]]) -> validation.Measures:
        folder, [direction] = DecoderFolder.open(self._run.path / name), self._plan.directions
        return validation.measure_chat(folder, dev[0][:_CHAT_DEV_PAIRS], direction, self._on)

    def complete(self) -> None:
        pass
