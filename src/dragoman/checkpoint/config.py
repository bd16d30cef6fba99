"""What a model folder's config.json says."""

from dataclasses import dataclass, field
from typing import Literal

from dragoman.errors import InputError
from dragoman.options import SearchOptions
from dragoman.spec import TransformerSpec

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Route:
    """A direction that a model translates in. A language of None is not known, and fits any."""

    source: str | None = None
    target: str | None = None
    prefix: str = ""
    """Text that goes before each source, such as T5's task."""
    tag: str = ""
    """A piece that goes before each source, such as Marian's >>deu<<."""

    def __str__(self) -> str:
        return f"{self.source or 'any'}-{self.target or 'any'}"


@dataclass(frozen=True, kw_only=True)
class TokenizerConfig:
    kind: Literal["sentencepiece"] = "sentencepiece"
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


@dataclass(frozen=True)
class Origin:
    name: str = ""
    """A hub id or a folder."""
    revision: str | None = None
    family: str | None = None


@dataclass(frozen=True, kw_only=True)
class ModelConfig:
    format_version: int = FORMAT_VERSION
    architecture: Literal["transformer"] = "transformer"
    task: Literal["translate"] = "translate"
    spec: TransformerSpec
    tokenizer: TokenizerConfig
    routes: tuple[Route, ...] = (Route(),)
    window: int = 512
    """The longest source, in tokens, that the model is given in one piece."""
    search: SearchOptions = field(default_factory=SearchOptions)
    origin: Origin = Origin()
    licence: str | None = None

    def __post_init__(self) -> None:
        ids, spec = self.tokenizer, self.spec
        targets = (ids.start_id, ids.end_id, ids.unknown_id, *ids.never_ids)
        sources = (ids.source_end_id, ids.source_unknown_id)
        if (
            min(targets + sources) < 0
            or max(targets) >= spec.vocab_size
            or max(sources) >= (spec.source_vocab_size or spec.vocab_size)
        ):
            raise InputError("a special token's id is outside the vocabulary")
        if not self.routes or self.window < 8:
            raise InputError("a model needs a route, and a window of at least 8 tokens")
