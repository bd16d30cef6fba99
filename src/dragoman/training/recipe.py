"""The settings of a training run. docs/training.md describes each setting."""

import math
import os
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

import msgspec

from dragoman.errors import InputError, check_choices, first_line
from dragoman.options import check_count
from dragoman.spec import FIREFOX_DETAILS, Activation, Architecture, TransformerSpec
from dragoman.text.lines import read_lines

Settings = TypeVar("Settings", "Shape", "Recipe")


@dataclass(frozen=True)
class Budget:
    unit: Literal["minutes", "epochs", "steps"]
    amount: float

    def __post_init__(self) -> None:
        check_choices(self)
        if not 0 < self.amount < math.inf:
            raise InputError(f"--{self.unit} is {self.amount:g}; give a number above 0")

    def __str__(self) -> str:
        return f"{self.amount:g} {self.unit}"


@dataclass(frozen=True, kw_only=True)
class Shape:
    """A new model's shape. A Transformer has only what the engine runs and exports can write."""

    vocab_size: int = 37_000
    encoder_layers: int = 6
    decoder_layers: int = 6
    d_model: int = 512
    d_ff: int = 2048
    heads: int = 8
    norm_position: Literal["post", "pre"] = "post"
    activation: Activation = "relu"
    decoder_history: Literal["attention", "ssru"] = "attention"
    """An SSRU brings along the other details in which Firefox's models differ from the paper's."""
    experts: int = 8
    d_k: int | None = None
    d_v: int | None = None
    """The widths of a head's keys and of its values. Each is d_model / heads unless it is set."""
    positions: Literal["sinusoids", "learned"] = "sinusoids"
    initialisation: Literal["xavier", "identity"] = "xavier"
    """With `identity`, the last matrix of each sublayer starts at zero."""
    search: Literal["paper", "plain"] = "paper"
    """The model's default search: the paper's, or one by mean log-probability."""

    def __post_init__(self) -> None:
        check_choices(self)
        if self.heads < 1 or (self.d_model % self.heads and not (self.d_k and self.d_v)):
            raise InputError(
                f"heads is {self.heads}; choose a number that divides d_model, or set d_k and d_v"
            )
        self.spec("transformer", self.vocab_size, None)

    def spec(
        self, architecture: Architecture, vocab_size: int, source_size: int | None
    ) -> TransformerSpec:
        """Takes the learnt vocabularies' sizes. `source_size` is None if the sides share one."""
        values = asdict(self)
        values.update(vocab_size=vocab_size, source_vocab_size=source_size)
        d_k, d_v = (self.d_model // self.heads if d is None else d for d in (self.d_k, self.d_v))
        values.update(d_k=d_k, d_v=None if d_v == d_k else d_v)
        values.update(positions="learned" if self.positions == "learned" else "interleaved")
        del values["initialisation"], values["search"]
        is_varied = self.d_k or self.d_v or self.positions == "learned"
        if is_varied and (architecture != "transformer" or self.decoder_history == "ssru"):
            raise InputError("only the paper's Transformer takes d_k, d_v and positions; drop them")
        if self.decoder_history == "ssru":
            if architecture != "transformer":
                raise InputError(f"{architecture} has no SSRU; leave decoder_history out")
            values.update(FIREFOX_DETAILS)
        if architecture != "transformer":
            values.update(source_vocab_size=source_size or vocab_size, tie_output=False)
        if architecture == "conv":
            values.update(positions="learned")
        if architecture in ("rnn", "rnn-dot") and self.encoder_layers != self.decoder_layers:
            raise InputError(
                f"an {architecture} decoder starts from its encoder's state; "
                "set encoder_layers and decoder_layers alike"
            )
        return TransformerSpec(**values)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The defaults are the paper's for its base model. A run that was stored before a setting
    existed gets its default, so a default never changes; presets do."""

    optimizer: Literal["adam", "muon"] = "adam"
    learning_rate: float = (512 * 4000) ** -0.5
    warmup_steps: int = 4000
    schedule: Literal["inverse_sqrt", "linear"] = "inverse_sqrt"
    decay_share: float = 0.6
    beta2: float = 0.98
    weight_decay: float = 0.0
    clip_norm: float = 0.0
    dropout: float = 0.1
    word_dropout: float = 0.0
    piece_dropout: float = 0.0
    consistency: float = 0.0
    label_smoothing: float = 0.1
    reward_samples: int = 0
    likelihood_weight: float = 0.017
    confident_share: float = 1.0
    human_share: float = 0.3
    batch_tokens: int = 25_000
    strands: int = 8  # The number of length buckets in a batch. Stored runs have this key.
    pass_tokens: int = 3125
    max_length: int = 256
    averaged: int = 5
    averaged_share: float = 0.05
    rounded: bool = False
    """Whether checkpoints are rounded as in Firefox's files, so that what is measured is what is
    shipped. It would undo a light fine-tuning."""
    validations: int = 20
    timed_validation: bool = True
    checkpoint_seconds: float = 60.0
    patience: int = 0
    """The run stops after so many validations in a row that are no better. With 0 it never does."""
    filter: bool = True
    temperature: float = 5.0
    """Directions are drawn in proportion to their sizes to the power of 1 / temperature."""
    cuda_graphs: bool = True

    def __post_init__(self) -> None:
        check_choices(self)
        shares = (
            "decay_share",
            "dropout",
            "word_dropout",
            "piece_dropout",
            "label_smoothing",
            "averaged_share",
        )
        for name in ("beta2", "human_share", *shares):
            value = getattr(self, name)
            if not (0 <= value < 1 or (value == 1 and name == "decay_share")):
                raise InputError(f"{name} is {value}; choose from 0 to below 1")
        for name in (
            "learning_rate",
            "weight_decay",
            "clip_norm",
            "consistency",
            "likelihood_weight",
            "checkpoint_seconds",
        ):
            if not 0 <= getattr(self, name) < math.inf:
                raise InputError(f"{name} is {getattr(self, name)}; choose 0 or more")
        for name in ("warmup_steps", "batch_tokens", "pass_tokens", "averaged", "validations"):
            check_count(name, getattr(self, name), 1, 10**9)
        if not 0 < self.confident_share <= 1:
            raise InputError(f"confident_share is {self.confident_share}; choose from above 0 to 1")
        if self.reward_samples:  # A single sample would have no others to be compared with.
            check_count("reward_samples", self.reward_samples, 2, 256)
            if self.consistency:
                raise InputError("consistency does not go with reward_samples; set one to 0")
        if not 1 <= self.temperature <= 100:
            raise InputError(f"temperature is {self.temperature}; choose from 1 to 100")
        check_count("patience", self.patience, 0, 10**9)
        check_count("strands", self.strands, 1, 1024)
        check_count("max_length", self.max_length, 8, 4096)

    def by_equation_3(self, d_model: int) -> "Recipe":
        """With the peak learning rate that the paper gives a model of that width."""
        return replace(self, learning_rate=(d_model * self.warmup_steps) ** -0.5)

    def rate(self, step: int, spent: float) -> float:
        """The learning rate of a step, counted from 1, once the budget's share `spent` is gone."""
        # The warm-up takes a tenth of the budget at most.
        warm = min(1.0, max(step / self.warmup_steps, 10 * spent))
        if self.schedule == "inverse_sqrt":
            return self.learning_rate * min(warm, math.sqrt(self.warmup_steps / step))
        return self.learning_rate * warm * min(1.0, (1 - spent) / max(self.decay_share, 1e-9))


Config = str | os.PathLike[str] | Mapping[str, Mapping[str, Any]]
"""A TOML file of settings, or its tables."""


def read_config(given: Config | None, tables: tuple[str, ...]) -> dict[str, dict[str, Any]]:
    config: Mapping[str, Any] = given if isinstance(given, Mapping) else {}
    if given is not None and not isinstance(given, Mapping):
        try:
            config = tomllib.loads("\n".join(read_lines(Path(given))))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"{given} is not TOML ({first_line(error)}); mend it") from None
    for name, table in config.items():
        if name not in tables or not isinstance(table, Mapping):
            allowed = " or ".join(f"[{table}]" for table in tables)
            place = "the config" if isinstance(given, Mapping) else given
            raise InputError(f"{place} has {name!r}; put settings under {allowed}")
    return {name: dict(table) for name, table in config.items()}


def changed(settings: Settings, changes: dict[str, Any]) -> Settings:
    values = asdict(settings)
    if unknown := changes.keys() - values.keys():
        table, other = ("model", Recipe) if isinstance(settings, Shape) else ("training", Shape)
        belongs_elsewhere = min(unknown) in {field.name for field in fields(other)}
        fix = (
            "move it to the other table"
            if belongs_elsewhere
            else f"choose from {', '.join(values)}"
        )
        raise InputError(f"there is no setting {min(unknown)!r} in [{table}]; {fix}")
    for field in fields(settings):
        if field.name not in changes:
            continue
        try:
            values[field.name] = msgspec.convert(changes[field.name], field.type)
        except msgspec.ValidationError:
            allowed = _allowed(field.type)
            raise InputError(f"{field.name} is {changes[field.name]!r}; {allowed}") from None
    return type(settings)(**values)


def _allowed(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return f"choose from {', '.join(get_args(kind))}"
    return {bool: "choose true or false", float: "give a number"}.get(kind, "give a whole number")
