"""Search with its bookkeeping in the engine. `search.beam.Search` is its plain twin."""

import math
from collections.abc import Container, Sequence
from typing import Generic, TypeVar

import numpy as np

from dragoman.backends import _engine
from dragoman.backends.native import NativeDecoding
from dragoman.boundary import Decoding, Rows
from dragoman.search.beam import Hypothesis, Request, Result, Search
from dragoman.search.constraints import Constraint, Prefix
from dragoman.search.guide import Guide
from dragoman.search.prediction import predict

Key = TypeVar("Key")
_SECONDS = 0.004  # How long the engine runs before its caller may add or drop sentences.
_STOPPING = {True: "early", False: "unbeaten_now", "never": "unbeaten_ever"}


class NativeSearch(Generic[Key]):
    """Beam search alone. Requests that sample go to the plain twin."""

    def __init__(self, decoding: NativeDecoding, start_id: int, end_id: int) -> None:
        self._decoding = decoding
        self._start_id = start_id
        self._engine = _engine.Search(decoding.engine, start_id, end_id)
        self._sentences: dict[int, tuple[Key, int]] = {}  # By slot, with the source's length.
        self._constraints: dict[int, Constraint] = {}  # By row. The engine knows only prefixes.
        self._guides: dict[int, Guide | None] = {}  # By slot.

    def __len__(self) -> int:
        return len(self._sentences)

    def source_tokens(self) -> int:
        return sum(length for _, length in self._sentences.values())

    def add(self, requests: Sequence[tuple[Key, Request]]) -> None:
        slots = self._decoding.add([request.source for _, request in requests])
        for slot, (key, request) in zip(slots, requests, strict=True):
            assert not request.sampling
            options, constraint = request.options, request.whole_constraint(self._start_id)
            self._sentences[slot] = key, len(request.source)
            self._guides[slot] = request.guide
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
                stopping=_engine.Stopping[_STOPPING[options.early_stopping]],
                start_log_prob=-constraint.total_bonus() if constraint else 0,
                prefix=constraint.tokens if isinstance(constraint, Prefix) else (),
                guide=_native(request.guide),
            )
            if constraint and not isinstance(constraint, Prefix):
                self._constraints[row] = constraint

    def drop(self, keys: Container[Key]) -> None:
        slots = [slot for slot, (key, _) in self._sentences.items() if key in keys]
        kept = (row for row, slot in enumerate(self._engine.inputs()[0]) if slot not in slots)
        known = self._constraints
        self._constraints = {new: known[old] for new, old in enumerate(kept) if old in known}
        self._engine.drop(slots)
        for slot in slots:
            del self._sentences[slot]

    def step(self) -> list[Result[Key]]:
        """Extends every sentence by a token or more, and returns those that are done."""
        done = self._constrained_step() if self._constraints else self._engine.run(_SECONDS)
        return [
            Result(self._sentences.pop(slot)[0], [Hypothesis(*each) for each in hypotheses])
            for slot, hypotheses in done
        ]

    def _constrained_step(self) -> list[tuple[int, list[tuple[list[int], float, float, bool]]]]:
        slots, parents, tokens, forced, shortlisted, k = self._engine.inputs()
        columns = np.array([slots, parents, tokens], np.int32)
        rows = Rows(columns[0], columns[1], columns[2], shortlisted=np.array(shortlisted, bool))
        known = self._constraints
        prefixes = {row: Prefix((token,)) for row, token in enumerate(forced) if token >= 0}
        guides = {row: guide for row, slot in enumerate(slots) if (guide := self._guides[slot])}
        ids, scores = predict(self._decoding, rows, k, prefixes | known, guides)
        done = self._engine.advance(ids, scores.astype(np.float64), list(known))
        _, parents, tokens, *_ = self._engine.inputs()
        self._constraints = {
            row: after
            for row, (parent, token) in enumerate(zip(parents, tokens, strict=True))
            if parent in known and (after := known[parent].after(token))
        }
        return done


def _native(guide: Guide | None) -> _engine.Guide:
    if not guide:
        return _engine.Guide()
    tables = guide.tokens, guide.before, guide.weights
    return _engine.Guide(*tables, guide.power, guide.reuse, guide.start)


def fastest_search(
    decoding: Decoding, start_id: int, end_id: int
) -> Search[Key] | NativeSearch[Key]:
    if isinstance(decoding, NativeDecoding):
        return NativeSearch(decoding, start_id, end_id)
    return Search(decoding, start_id, end_id)
