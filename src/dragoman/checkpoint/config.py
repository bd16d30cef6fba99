"""What a model folder's config.json says."""

import re
from dataclasses import dataclass, field
from typing import Literal

from dragoman.checkpoint.tuning import Tuning, family_tuning
from dragoman.errors import InputError, check_choices
from dragoman.options import SearchOptions
from dragoman.spec import Architecture, TransformerSpec

FORMAT_VERSION = 4
"""The newest. A folder states the lowest version that can hold it, which for most is 1."""
ENSEMBLE_VERSION = 2
DECODER_ONLY_VERSION = 3
MAX_MEMBERS = 64


def is_non_commercial(licence: str | None) -> bool:
    return bool(re.search(r"\bnc\b|non-?commercial", licence or "", re.IGNORECASE))


@dataclass(frozen=True)
class LanguagePair:
    """A direction that a model translates in. A language of None is not known, and fits any."""

    source: str | None = None
    target: str | None = None
    prefix: str = ""
    """Text that goes before each source, such as T5's task."""
    tag: str = ""
    """A piece that goes before each source, such as Marian's >>deu<<."""
    forced: str = ""
    """A piece that each output begins with, such as M2M100's __de__."""

    def __str__(self) -> str:
        return f"{self.source or 'any'}-{self.target or 'any'}"


@dataclass(frozen=True, kw_only=True)
class TokenizerConfig:
    kind: Literal["sentencepiece", "tokenizers", "words", "shaped_words"] = "sentencepiece"
    start_id: int
    """The decoder's first input."""
    end_id: int
    unknown_id: int
    source_end_id: int
    source_unknown_id: int
    never_ids: tuple[int, ...] = ()
    """Ids that are never generated, besides those that have no piece."""
    added: str = ""
    """The characters that fine-tuning gave the target's vocabulary."""

    def __post_init__(self) -> None:
        check_choices(self)


@dataclass(frozen=True)
class Summary:
    prefix: str
    search: SearchOptions


@dataclass(frozen=True, kw_only=True)
class Speech:
    """The special ids of a model that transcribes, and what else its search needs."""

    languages: dict[str, int]
    """Each language's id, by code. A model of English alone has none, and no ids of tasks."""
    transcribe_id: int | None
    translate_id: int | None
    """None if the model has not learnt to translate."""
    previous_id: int
    """It begins text that is given as context."""
    no_speech_id: int
    untimed_id: int
    """It asks for text without times. The times' ids follow it."""
    latest_start: int
    """The latest of the encoder's positions at which the first segment may begin."""
    alignment_heads: tuple[tuple[int, int], ...]
    """The layers and heads whose cross-attention follows the words in time."""


@dataclass(frozen=True)
class Origin:
    name: str = ""
    """A hub id or a folder."""
    revision: str | None = None
    family: str | None = None


@dataclass(frozen=True, kw_only=True)
class ModelConfig:
    format_version: int = 1
    architecture: Architecture = "transformer"
    task: Literal["translate", "summarize", "parse", "encode", "transcribe"] = "translate"
    spec: TransformerSpec
    tokenizer: TokenizerConfig
    routes: tuple[LanguagePair, ...] = (LanguagePair(),)
    sources: tuple[str, ...] = ()
    """The languages that a route with no source stands for. If there are none, it fits any."""
    languages: dict[str, str] = field(default_factory=dict)
    """Each language's tag, by code. It replaces `routes` where any language goes to any other."""
    window: int = 512
    """The longest source, in tokens, that the model is given in one piece."""
    search: SearchOptions = field(default_factory=SearchOptions)
    tuning: Tuning | None = None
    """If None, the tuning of the model's family applies."""
    summary: Summary | None = None
    """How it summarises, if it can."""
    speech: Speech | None = None
    """How it transcribes, if that is its task. `window` is then the most tokens that it writes."""
    origin: Origin = Origin()
    licence: str | None = None
    members: int = 0
    """The number of models in an ensemble, or 0. The spec and tokenizer are the first model's."""
    module: str | None = None
    """The name of the user's own torch module that it was trained with. It is never imported."""

    @property
    def is_standard(self) -> bool:
        """Whether it is the Transformer that its spec describes, which the engine can run."""
        return self.architecture == "transformer" and not self.module

    @property
    def least_version(self) -> int:
        """The lowest format that can hold the model. Older readers ignore new fields."""
        if self.module or self.spec.d_v or self.speech:
            return FORMAT_VERSION
        return ENSEMBLE_VERSION if self.members else 1

    @property
    def tuned(self) -> Tuning:
        return self.tuning or family_tuning(self.origin.family)

    def __post_init__(self) -> None:
        check_choices(self)
        ids, spec = self.tokenizer, self.spec
        targets = (ids.start_id, ids.end_id, ids.unknown_id, *ids.never_ids)
        sources = (ids.source_end_id, ids.source_unknown_id)
        if (
            min(targets + sources) < 0
            or max(targets) >= spec.vocab_size
            or max(sources) >= (spec.source_vocab_size or spec.vocab_size)
        ):
            raise InputError("a special token's id is outside the vocabulary")
        if not self.routes or not 8 <= self.window <= (spec.longest or self.window):
            raise InputError("a model needs a route, and a window from 8 tokens to its positions")
        if self.members and not 2 <= self.members <= MAX_MEMBERS:
            raise InputError(f"an ensemble has from 2 to {MAX_MEMBERS} models")
        if self.search.coverage_penalty and (
            self.members or self.architecture not in ("gnmt", "moe")
        ):
            raise InputError("only a gnmt or moe model has a coverage_penalty; set it to 0")
        if (self.task == "encode") != (spec.decoder_layers == 0):
            raise InputError("decoder_layers must be at least 1, or 0 in a model that only encodes")
        if not (self.task == "transcribe") == bool(self.speech) == bool(spec.mel_bands):
            raise InputError(
                "a model that transcribes has `speech` and mel_bands, and no other has"
            )
        if spec.decoder_layers and not 0 <= (self.tuned.alignment_layer or 0) < spec.decoder_layers:
            raise InputError(f"alignment_layer must be from 0 to {spec.decoder_layers - 1}")
