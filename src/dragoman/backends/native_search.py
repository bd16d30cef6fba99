"""Search with its bookkeeping in the engine. `search.beam.Search` is its plain twin."""

import math
from collections.abc import Container, Sequence
from typing import Generic, TypeVar

from dragoman.backends import _engine
from dragoman.backends.native import NativeDecoding
from dragoman.boundary import Decoding
from dragoman.search.beam import Hypothesis, Request, Result, Search
from dragoman.search.constraints import Constraint, Prefix
from dragoman.search.guide import Guide
from dragoman.search.timestamps import Timestamps

Key = TypeVar("Key")
_SECONDS = 0.004  # How long the engine runs before its caller may add or drop sentences.
_STOPPING = {
    True: _engine.Stopping.early,
    False: _engine.Stopping.unbeaten_now,
    "never": _engine.Stopping.unbeaten_ever,
}
_NO_GUIDE, _NO_TIMESTAMPS = _engine.Guide(), _engine.Timestamps(0, 0, 0, 0)


class NativeSearch(Generic[Key]):
    """Beam search alone. Requests that sample go to the plain twin."""

    def __init__(self, decoding: NativeDecoding, start_id: int, end_id: int) -> None:
        self._decoding = decoding
        self._engine = _engine.Search(decoding.engine, start_id, end_id)
        self._sentences: dict[int, tuple[Key, int]] = {}  # By slot, with the source's length.
        self._constraints: dict[int, Constraint] = {}  # By row. The engine knows only prefixes.

    def __len__(self) -> int:
        return len(self._sentences)

    def source_tokens(self) -> int:
        return sum(length for _, length in self._sentences.values())

    def add(self, requests: Sequence[tuple[Key, Request]]) -> None:
        slots = self._decoding.add([request.source for _, request in requests])
        for slot, (key, request) in zip(slots, requests, strict=True):
            assert not request.sampling
            options, constraint = request.options, request.constraint
            self._sentences[slot] = key, len(request.source)
            row = self._engine.add(
                slot,
                beam=options.beam,
                given=request.given,
                min_length=options.min_length,
                limit=options.length_limit(len(request.source)),
                gap=math.inf if options.gap is None else options.gap,
                shortlisted=options.shortlist and self._decoding.shortlists,
                length_penalty=options.length_penalty,
                paper_penalty=options.penalty_form == "paper",
                stopping=_STOPPING[options.early_stopping],
                start_log_prob=-constraint.total_bonus() if constraint else 0,
                floor=request.floor,
                no_repeat_ngram=options.no_repeat_ngram,
                prefix=constraint.tokens if isinstance(constraint, Prefix) else (),
                guide=_native(request.guide),
                timestamps=_native_rules(request.timestamps),
            )
            if constraint and not isinstance(constraint, Prefix):
                self._constraints[row] = constraint

    def drop(self, keys: Container[Key]) -> None:
        slots = [slot for slot, (key, _) in self._sentences.items() if key in keys]
        kept, known = enumerate(self._engine.drop(slots)), self._constraints
        self._constraints = {new: known[old] for new, old in kept if old in known}
        for slot in slots:
            del self._sentences[slot]

    def step(self) -> list[Result[Key]]:
        """Extends every sentence by a token or more, and returns those that are done."""
        known, engine = self._constraints, self._engine
        for row, each in known.items():
            rewards = list(each.rewards().items())
            engine.constrain(row, each.allowed(), each.banned(), rewards, each.backoff_penalty())
        done = engine.run(_SECONDS)
        if known:
            heirs = ((row, known[parent].after(token)) for row, parent, token in engine.heirs())
            self._constraints = {row: each for row, each in heirs if each}
        return [
            Result(self._sentences.pop(slot)[0], [Hypothesis(*each) for each in hypotheses])
            for slot, hypotheses in done
        ]


def _native(guide: Guide | None) -> _engine.Guide:
    if not guide:
        return _NO_GUIDE
    tables = guide.tokens, guide.before, guide.weights
    return _engine.Guide(*tables, guide.power, guide.reuse, guide.start)


def _native_rules(rules: Timestamps | None) -> _engine.Timestamps:
    if not rules:
        return _NO_TIMESTAMPS
    return _engine.Timestamps(rules.first_id, rules.count, rules.latest_start, rules.start)


def fastest_search(
    decoding: Decoding, start_id: int, end_id: int
) -> Search[Key] | NativeSearch[Key]:
    if isinstance(decoding, NativeDecoding):
        return NativeSearch(decoding, start_id, end_id)
    return Search(decoding, start_id, end_id)
