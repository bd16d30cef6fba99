"""A model as the pipeline sees it: set to one direction, with or without its weights."""

import copy
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Self

from cachetools import LRUCache

from dragoman.backends.compute import Compute
from dragoman.boundary import EnsembleSource
from dragoman.checkpoint.capabilities import capabilities_of
from dragoman.checkpoint.config import LanguagePair, ModelConfig
from dragoman.checkpoint.folder import Leg
from dragoman.checks.rules import rules_for
from dragoman.errors import ModelError
from dragoman.options import SearchOptions
from dragoman.search.beam import Hypothesis
from dragoman.text.tokenizer import Vocabulary

AT_LIMIT = "the output reached the length limit, and may be incomplete"
_MOST_KEPT = 4
_UNWRITTEN = "the model cannot write a character here, which is left out"


class Model:
    """All of a model but its weights: its vocabularies, prompt, tuning and capabilities."""

    def __init__(self, leg: Leg) -> None:
        self.folder = leg.folder
        self.config = leg.folder.config
        self.tuning = self.config.tuned
        self.can = capabilities_of(self.config.architecture, bool(self.config.module))
        self.tokenizer = leg.folder.tokenizer()
        self._carried: dict[str, bool] = {}
        self._known_carried: set[str] = set()
        self.kept: LRUCache[object, Any] = LRUCache(_MOST_KEPT)
        """What stages have worked out for this model. It is freed when the model is unloaded."""
        self._peer_vocabularies = [peer.tokenizer().source for peer in leg.folder.models[1:]]
        self._set_direction(leg)

    def for_leg(self, leg: Leg) -> Self:
        """The same model, set to another direction."""
        other = copy.copy(self)
        other._set_direction(leg)  # noqa: SLF001 (it is of this very class)
        return other

    def _set_direction(self, leg: Leg) -> None:
        self.pair, self.source, self.target = leg.pair, leg.source, leg.target
        self.rules = rules_for(self.source, self.target)
        self.tag_ids = self._piece(self.tokenizer.source, self.pair.tag)
        self.forced_ids = self._piece(self.tokenizer.target, self.pair.forced)
        self.doubtful_ids: frozenset[int] | None = None
        """The ids that may stand for another letter. `restore.py` works them out at first need."""
        self._peer_pairs = [self._pair_of(peer.config) for peer in self.folder.models[1:]]
        self.framing = len(self.source_ids(""))
        """How many of a source's ids are not of its text: the prefix, the tag and the end."""

    def _pair_of(self, peer: ModelConfig) -> LanguagePair:
        """The peer's prefix and tag for our direction. All models list routes in one order."""
        ours = [
            replace(pair, source=pair.source or self.pair.source) for pair in self.config.routes
        ]
        return peer.routes[ours.index(self.pair)] if self.pair in ours else self.pair

    def _piece(self, vocabulary: Vocabulary, piece: str) -> list[int]:
        if piece and piece not in vocabulary.ids:
            path = self.folder.path
            raise ModelError(f"{path} is corrupt: it has no piece {piece}; import it again")
        return [vocabulary.ids[piece]] if piece else []

    def source_ids(
        self, text: str, prefix: str | None = None, limit: int | None = None
    ) -> list[int]:
        """`prefix` selects a task other than translating. Ids past `limit` are left out."""
        ids = self._read(self.tokenizer.source, self.pair, text, prefix)[:limit]
        if not self._peer_pairs:
            return ids
        peers = zip(self._peer_vocabularies, self._peer_pairs, strict=True)
        return EnsembleSource(ids, [self._read(*peer, text, prefix)[:limit] for peer in peers])

    def _read(
        self, vocabulary: Vocabulary, pair: LanguagePair, text: str, prefix: str | None
    ) -> list[int]:
        ids = vocabulary.encode((pair.prefix if prefix is None else prefix) + text)
        return [*self._piece(vocabulary, pair.tag), *ids, vocabulary.end_id]

    def fits(self, text: str, window: int) -> bool:
        """Whether the text has at most so many ids. A short one need not be cut to tell."""
        # NFKC may spell out another character, and a model of bytes has an id for each byte.
        most = len(unicodedata.normalize("NFKC", text).encode()) + 1 + self.framing
        return most <= window or len(self.source_ids(text)) <= window

    def target_ids(self, text: str) -> list[int]:
        vocabulary = self.tokenizer.target
        return [*self.forced_ids, *vocabulary.encode(text), vocabulary.end_id]

    def within_positions(self, options: SearchOptions, source_length: int) -> SearchOptions:
        """The options, with the length limit lowered to what the model has positions for."""
        longest = self.config.spec.longest
        fits = not longest or options.length_limit(source_length) <= longest
        return options if fits else replace(options, max_length=longest)

    def target_text(self, ids: Sequence[int], unknown: str = "") -> str:
        # A model that spells bytes could write a line break, which would shift all later lines.
        return " ".join(self.tokenizer.target.decode(ids, unknown).splitlines()).strip()

    def warnings(self, hypothesis: Hypothesis, start: int) -> tuple[str, ...]:
        """The warnings about the model's raw output, which begins at the token `start`."""
        unknown = self.tokenizer.target.unknown_id in hypothesis.tokens[start:]
        warnings = () if hypothesis.ended else (AT_LIMIT,)
        return (*warnings, _UNWRITTEN) if unknown else warnings

    def in_context(
        self, text: str, earlier: Iterable[tuple[str, str]]
    ) -> tuple[list[int], list[int]]:
        """The source's ids with earlier sentences first, and the ids that begin the output.

        The oldest are left out until the source fits the window.
        """
        if not (pairs := list(earlier)):
            return self.source_ids(text), self.forced_ids
        while True:
            source = self.source_ids(" ".join([*(pair[0] for pair in pairs), text]))
            if not pairs or len(source) <= self.config.window:
                return source, self.target_ids(" ".join(pair[1] for pair in pairs))[:-1]
            del pairs[0]

    def lost(self, text: str) -> set[str]:
        """The text's characters that the model does not carry."""
        return {each for each in set(text) - self._known_carried if not self.carries(each)}

    def carries(self, character: str) -> bool:
        """Whether the model can read a character, and copy it unless it is a letter."""
        if character not in self._carried:
            source, target = self.tokenizer
            kind = unicodedata.category(character)
            copied = kind[0] in "SN" or kind == "Cf"
            self._carried[character] = character.isspace() or (
                source.spells(character)
                and (not copied or target.decode(target.encode(character)).strip() == character)
            )
            if self._carried[character]:
                self._known_carried.add(character)
        return self._carried[character]


class LoadedModel(Model):
    def __init__(self, leg: Leg, compute: Compute, shared_weights: bytes | None = None) -> None:
        super().__init__(leg)
        never_ids = self.folder.never_ids(self.tokenizer)
        self.backend = compute.open(self.folder, never_ids, shared_weights)
