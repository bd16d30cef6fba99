"""The boundary through which search drives every backend. Full logits never cross it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

from dragoman.arrays import Floats, Ids, Mask

Head = tuple[int, int]
"""A decoder's layer, and a head's number in it."""


@dataclass(frozen=True)
class Rows:
    """The hypotheses to extend. Each table of ids is padded with -1."""

    slots: Ids
    """[rows]"""
    parents: Ids
    """[rows]: the row of the last step that each continues, or -1 at the first position."""
    tokens: Ids
    """[rows]: each row's last token."""
    allowed: Ids | None = None
    """[rows, any]: the only ids that may follow; a row with none allows all."""
    banned: Ids | None = None
    """[rows, any]"""
    wanted: Ids | None = None
    """[rows, any]: ids whose log-probability is wanted, whatever their rank."""
    shortlisted: Mask | None = None
    """[rows]: whether the backend may leave out ids that it takes for unlikely."""


class Predictions(NamedTuple):
    """Log-probabilities are over the whole vocabulary or shortlist, whatever a row is allowed."""

    ids: Ids
    """[rows, k], best first."""
    log_probs: Floats
    """[rows, k]; minus infinity where fewer than k ids are possible."""
    wanted: Floats
    """Shaped like `Rows.wanted`."""


class TokenPair(NamedTuple):
    """Token ids, each side with its end token."""

    source: Sequence[int]
    target: Sequence[int]


class EnsembleSource(list[int]):
    """A source's ids as the first model of an ensemble reads it, with those of the others."""

    def __init__(self, ids: Sequence[int], others: Sequence[Sequence[int]]) -> None:
        super().__init__(ids)
        self.others = others


class Heard(list[int]):
    """A source with no ids: a spectrogram that `Listening.listen` has encoded into a slot."""

    def __init__(self, slot: int, positions: int) -> None:
        super().__init__()
        self.slot, self.positions = slot, positions


def as_read_by(peer: int, sources: Sequence[Sequence[int]]) -> list[Sequence[int]]:
    """The sources as that peer of an ensemble reads them. Plain ids are the same for all."""
    return [each.others[peer] if isinstance(each, EnsembleSource) else each for each in sources]


class Decoding(Protocol):
    """Sentences being decoded, with their cache. For one thread at a time."""

    def join(self, peer: Any, start_id: int) -> None:
        """Forms an ensemble with `peer`, a new decoding of the same kind, before any sentence is
        added. Steps then predict from the mean of their logits, with no shortlist. `encode` and
        `align` still use the first model alone."""

    def add(self, sources: Sequence[Sequence[int]]) -> list[int]:
        """Encodes sentences into free slots, and returns the slots."""

    def drop(self, slots: Sequence[int]) -> None:
        """Frees slots."""

    def encode(self, sources: Sequence[Sequence[int]]) -> list[Floats]:
        """For each source, [layers, source, d_model]: the output of each encoder layer. It takes
        no slot, and is all that a model with no decoder can do."""

    def step(self, rows: Rows, k: int) -> Predictions:
        """Rows of the last step that are not continued here are forgotten."""

    def align(self, pairs: Sequence[TokenPair], layer: int) -> list[Floats]:
        """For each pair, [1 + target, source]: that decoder layer's cross-attention, as the mean
        over its heads. The inputs of the steps are the start token, and then the target's."""


@runtime_checkable
class Listening(Decoding, Protocol):
    """A decoding whose sources are spectrograms, [frames, bands], with an even number of frames."""

    def listen(self, spectrogram: Floats) -> Heard:
        """Takes a slot until that is dropped. `add` takes the result any number of times, and
        does not encode it again."""

    def watch(self, source: Heard, target: Sequence[int], heads: Sequence[Head]) -> Floats:
        """[heads, target, source]: the cross-attention of the decoder's inputs `target`."""


@runtime_checkable
class Covering(Protocol):
    """A decoding that knows how much of its source each hypothesis has attended to."""

    def coverage(self) -> Floats:
        """[rows] of the last step: 0 where every source token has had a full share of attention,
        and lower for each that has not."""


class Workspace(Protocol):
    """The engine's threads and scratch memory. For one thread at a time."""

    def set_threads(self, threads: int, /) -> None: ...


class Backend(Protocol):
    """A loaded model. Safe across threads."""

    shared_weights: bytes | None
    """Names the weights, if another process can map them from a file instead of loading a copy."""

    def start(self, workspace: Workspace | None = None) -> Decoding:
        """Without a workspace, the decoding gets one of its own."""

    def score(self, pairs: Sequence[TokenPair]) -> list[Floats]:
        """The log-probability of each target token, given those before it."""


class TreeDecoding(Protocol):
    """A decoder-only model's cache, whose tokens form a tree. For one thread at a time."""

    def forward(
        self, ids: Ids, entries: Ids, parents: Ids, predicted: Ids, k: int, wanted: Ids | None
    ) -> Predictions:
        """Row r is the token ids[r]. It is cached in entries[r], and follows the token in the entry
        parents[r], which is -1 at a text's start and may be an earlier row's. The result is about
        the tokens that follow the rows `predicted`, which are in rising order."""


class TreeBackend(Protocol):
    def start(self, capacity: int) -> TreeDecoding:
        """Makes a cache with so many entries."""
