"""Beam search over sentences that come and go. Greedy search is a beam of one.

Each step ranks a sentence's candidates, which are its hypotheses with one more token, by
log-probability. Those among the best `beam` that end are set aside, and the best `beam` that do
not end go on. `Search.step` lists the stages.
"""

import itertools
import math
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from dragoman.arrays import Array, Ids, Mask, np
from dragoman.boundary import Covering, Decoding, Rows
from dragoman.options import SearchOptions
from dragoman.search.constraints import Constraint, NoRepeatNgram, both
from dragoman.search.guide import Guide
from dragoman.search.prediction import predict
from dragoman.search.sampling import CANDIDATES, Sampling
from dragoman.search.timestamps import Timestamps

Key = TypeVar("Key")
_ID_BITS = 21  # Three ids fit into a row's suffix.


@dataclass(frozen=True)
class Request:
    source: Sequence[int]
    options: SearchOptions
    constraint: Constraint | None = None
    given: int = 0
    """How many tokens at the start are forced by the constraint, and add nothing to the score."""
    sampling: Sampling | None = None
    """Draws each token instead of taking the best. It needs a beam of one."""
    guide: Guide | None = None
    floor: float = -math.inf
    """A hypothesis is cut off, as by the length limit, once its log-probability is below this."""
    timestamps: Timestamps | None = None
    """For speech. Its prompt is a `Prefix`, and it takes no other constraint and no guide."""

    def whole_constraint(self, start_id: int) -> Constraint | None:
        n = self.options.no_repeat_ngram
        return both(self.constraint, NoRepeatNgram(n, (start_id,)) if n else None)


@dataclass(frozen=True)
class Hypothesis:
    tokens: list[int]
    """The output's ids, without the end token."""
    log_prob: float
    score: float
    """The log-probability after the penalties for length and coverage."""
    ended: bool
    """False if the length limit, or a constraint with no way on, stopped it."""


class Result(NamedTuple, Generic[Key]):
    key: Key
    hypotheses: list[Hypothesis]
    """The best comes first. There is at least one."""


@dataclass
class _Sentence(Generic[Key]):
    key: Key
    request: Request
    limit: int
    finished: list[Hypothesis] = field(default_factory=list)

    def finish(self, tokens: list[int], log_prob: float, ended: bool, coverage: float) -> None:
        options = self.request.options
        score = log_prob / options.penalty(len(tokens) + ended)
        score += options.coverage_penalty * coverage
        self.finished.append(Hypothesis(tokens, log_prob, score, ended))
        self.finished.sort(key=lambda hypothesis: -hypothesis.score)
        del self.finished[options.beam :]

    def is_settled(self, best_running: float, length: int) -> bool:
        options = self.request.options
        if len(self.finished) < options.beam:
            return False
        if options.early_stopping is True or options.beam == 1:
            return True
        if options.early_stopping == "never" and options.length_penalty > 0:
            length = self.limit
        return best_running / options.penalty(length) <= self.finished[-1].score


# What search knows of a running hypothesis. The rows of a sentence are adjacent, best first.
_FIELDS = [
    ("slot", "int32"),  # Its sentence's place in the backend.
    ("parent", "int32"),  # The row of the last step that it continues.
    ("token", "int32"),  # The hypothesis's last token.
    ("length", "int32"),
    ("beam", "int32"),
    ("given", "int32"),
    ("min_length", "int32"),
    ("limit", "int32"),
    ("log_prob", "float64"),
    ("floor", "float64"),
    ("gap", "float64"),  # Infinite where the sentence is neither pruned nor recombined.
    ("suffix", "int64"),  # Its last three tokens, packed into one number.
    ("shortlisted", "bool"),
]


def _row(**fields: float) -> tuple[float, ...]:
    """NumPy takes a record only as a tuple, in the order of its fields."""
    return tuple(fields[name] for name, _ in _FIELDS)


class _Candidates(NamedTuple):
    """The rows that a step could make. Those of a sentence are adjacent, best first."""

    rows: Array
    best: Array
    """For each row, the index of its sentence's best row."""

    def in_beam(self, among: Mask) -> Mask:
        """Selects each sentence's best `beam` rows from those that `among` marks."""
        before = among.cumsum() - among
        rank: Array = before - before[self.best]
        return among & (rank < self.rows["beam"])


class Search(Generic[Key]):
    """A sentence's result depends on its own request alone."""

    def __init__(self, decoding: Decoding, start_id: int, end_id: int) -> None:
        self._decoding = decoding
        self._start_id = start_id
        self._end_id = end_id
        self._sentences: dict[int, _Sentence[Key]] = {}
        self._samplings: dict[int, Sampling] = {}
        self._rows = np.zeros(0, np.dtype(_FIELDS, align=True))
        self._tokens: Ids = np.zeros((0, 64), np.int32)
        self._constraints: list[Constraint | None] = []

    def __len__(self) -> int:
        return len(self._sentences)

    def source_tokens(self) -> int:
        return sum(len(sentence.request.source) for sentence in self._sentences.values())

    def add(self, requests: Sequence[tuple[Key, Request]]) -> None:
        slots = self._decoding.add([request.source for _, request in requests])
        rows = []
        for slot, (key, request) in zip(slots, requests, strict=True):
            options = request.options
            limit = options.length_limit(len(request.source))
            self._sentences[slot] = _Sentence(key, request, limit)
            if request.sampling:
                self._samplings[slot] = request.sampling
            bonus = request.constraint.total_bonus() if request.constraint else 0
            rows.append(
                _row(
                    slot=slot,
                    parent=-1,
                    token=self._start_id,
                    length=0,
                    beam=options.beam,
                    given=request.given,
                    min_length=options.min_length,
                    limit=limit,
                    log_prob=-bonus,
                    floor=request.floor,
                    gap=np.inf if options.gap is None else options.gap,
                    suffix=0,
                    shortlisted=options.shortlist and not request.sampling,
                )
            )
            self._constraints.append(request.whole_constraint(self._start_id))
        self._rows = np.concatenate([self._rows, np.array(rows, self._rows.dtype)])
        self._tokens = np.pad(self._tokens, [(0, len(rows)), (0, 0)])

    def drop(self, keys: Container[Key]) -> None:
        """Forgets these sentences."""
        slots = [slot for slot, sentence in self._sentences.items() if sentence.key in keys]
        for slot in slots:
            del self._sentences[slot]
            self._samplings.pop(slot, None)
        self._decoding.drop(slots)
        kept = ~np.isin(self._rows["slot"], slots)
        self._rows, self._tokens = self._rows[kept], self._tokens[kept]
        self._constraints = list(itertools.compress(self._constraints, kept))

    def step(self) -> list[Result[Key]]:
        """Extends every sentence by one token, and returns those that are done."""
        ids, token_scores = self._predict()
        log_probs = self._update_scores(ids, token_scores)
        if self._samplings:
            self._sample(log_probs)
        candidates = self._rank(ids, log_probs)
        viable, ending = self._prune(candidates), self._ending(candidates)
        running = self._recombine(candidates, viable & ~ending)
        self._set_aside_finished(candidates, viable & ending)
        # On records, compress is several times as fast as indexing with a mask.
        return self._continue(candidates.rows.compress(candidates.in_beam(running)))

    def _predict(self) -> tuple[Ids, Array]:
        """Each row's next ids, [rows, any], with what each would add to its log-probability."""
        k = int(self._rows["beam"].max()) + 1  # One of a row's best may be the end token.
        k = max(k, CANDIDATES) if self._samplings else k
        fields = ("slot", "parent", "token", "shortlisted")
        slots, parents, tokens, shortlisted = (self._rows[name].copy() for name in fields)
        constraints = {row: each for row, each in enumerate(self._constraints) if each}
        rows = Rows(slots, parents, tokens, shortlisted=shortlisted)
        requests = (self._sentences[slot].request for slot in slots.tolist())
        guides = {
            row: guide
            for row, each in enumerate(requests)
            if (guide := each.guide or each.timestamps)
        }
        ids, scores = predict(self._decoding, rows, k, constraints, guides)
        scores = scores.astype(np.float64) if guides else scores
        for row, guide in guides.items():
            guide.mix(
                self._tokens[row, : self._rows["length"][row]].tolist(), ids[row], scores[row]
            )
        return ids, scores

    def _update_scores(self, ids: Ids, token_scores: Array) -> Array:
        """Each candidate's log-probability, shaped like `ids`."""
        rows = self._rows
        forced = (rows["length"] < rows["given"])[:, None]
        token_scores[forced & (token_scores > -np.inf)] = 0
        log_probs: Array = rows["log_prob"][:, None] + token_scores
        too_short = (rows["length"] + 1 < rows["min_length"])[:, None]
        log_probs[too_short & (ids == self._end_id)] = -np.inf
        return log_probs

    def _sample(self, log_probs: Array) -> None:
        """Leaves each sampled row one candidate."""
        for row, candidates in zip(self._rows, log_probs, strict=True):
            if (sampling := self._samplings.get(row["slot"])) and candidates.max() > -np.inf:
                drawn = sampling.draw(candidates, int(row["length"]))
                candidates[np.arange(len(candidates)) != drawn] = -np.inf

    def _rank(self, ids: Ids, log_probs: Array) -> _Candidates:
        """Sorts within each sentence. The sort is stable, so ties keep their order."""
        slots, k = self._rows["slot"], ids.shape[1]
        starts_sentence = np.ones(len(slots), bool)
        starts_sentence[1:] = slots[1:] != slots[:-1]
        sentence = np.repeat(starts_sentence.cumsum() - 1, k)
        order = np.lexsort((-log_probs.ravel(), sentence))
        parents = order // k
        rows = self._rows.take(parents)
        rows["parent"] = parents
        rows["token"] = tokens = ids.ravel()[order]
        rows["log_prob"] = log_probs.ravel()[order]
        rows["length"] += 1
        last_two = rows["suffix"] & ((1 << 2 * _ID_BITS) - 1)
        rows["suffix"] = (last_two << _ID_BITS) | tokens
        return _Candidates(rows, best=(starts_sentence.nonzero()[0] * k)[sentence])

    def _prune(self, candidates: _Candidates) -> Mask:
        """Threshold pruning: keeps possible candidates within the gap of their sentence's best."""
        log_probs, gaps = candidates.rows["log_prob"], candidates.rows["gap"]
        kept: Mask = (log_probs > -np.inf) & (log_probs >= log_probs[candidates.best] - gaps)
        return kept

    def _ending(self, candidates: _Candidates) -> Mask:
        rows = candidates.rows
        ending: Mask = (rows["token"] == self._end_id) | (rows["length"] >= rows["limit"])
        ending |= rows["log_prob"] < rows["floor"]
        return ending

    def _recombine(self, candidates: _Candidates, running: Mask) -> Mask:
        """Recombination: keeps only the best of a sentence's hypotheses that share a suffix.

        They mostly go on alike to the end, so a worse one would seldom overtake it. A constraint
        could still make them differ, so hypotheses under a constraint are all kept.
        """
        rows, kept, seen = candidates.rows, running.copy(), set()
        indices = (running & (rows["gap"] < np.inf)).nonzero()[0]
        fields = (rows[name][indices].tolist() for name in ("parent", "slot", "suffix"))
        for index, parent, slot, suffix in zip(indices.tolist(), *fields, strict=True):
            if not self._constraints[parent]:
                if (slot, suffix) in seen:
                    kept[index] = False
                seen.add((slot, suffix))
        return kept

    def _set_aside_finished(self, candidates: _Candidates, ending: Mask) -> None:
        """An ended candidate counts only if it is among its sentence's best `beam`."""
        if not ending.any():
            return
        rows = candidates.rows
        rank = np.arange(len(rows)) - candidates.best
        coverage = self._coverage()
        for row in rows.compress(ending & (rank < rows["beam"])):
            tokens = self._tokens[row["parent"], : row["length"] - 1].tolist()
            ended = bool(row["token"] == self._end_id)
            if not ended:
                tokens.append(int(row["token"]))
            log_prob, covered = float(row["log_prob"]), float(coverage[row["parent"]])
            self._sentences[row["slot"]].finish(tokens, log_prob, ended, covered)

    def _coverage(self) -> Array:
        """Each row's coverage of the source, or zeros if no sentence has a coverage penalty."""
        if not any(each.request.options.coverage_penalty for each in self._sentences.values()):
            return np.zeros(len(self._rows))
        assert isinstance(self._decoding, Covering)
        return self._decoding.coverage()

    def _continue(self, rows: Array) -> list[Result[Key]]:
        """Makes these the running hypotheses, and returns the sentences that are done."""
        slots = rows["slot"].tolist()
        best = dict(zip(reversed(slots), range(len(slots) - 1, -1, -1), strict=True))
        done = []
        for slot, sentence in self._sentences.items():
            if slot not in best:
                done.append(slot)
            elif sentence.finished:
                row = rows[best[slot]]
                if sentence.is_settled(float(row["log_prob"]), int(row["length"])):
                    done.append(slot)
        results = [self._result(slot) for slot in done]
        if done:
            self._decoding.drop(done)
            rows = rows.compress([slot in self._sentences for slot in slots])

        self._rows = rows
        self._tokens = self._tokens.take(rows["parent"], axis=0)
        if rows["length"].max(initial=0) > self._tokens.shape[1]:
            self._tokens = np.pad(self._tokens, [(0, 0), (0, 64)])
        self._tokens[np.arange(len(rows)), rows["length"] - 1] = rows["token"]
        parents = (self._constraints[parent] for parent in rows["parent"].tolist())
        self._constraints = [
            parent and parent.after(token)
            for parent, token in zip(parents, rows["token"].tolist(), strict=True)
        ]
        return results

    def _result(self, slot: int) -> Result[Key]:
        sentence = self._sentences.pop(slot)
        self._samplings.pop(slot, None)
        if not sentence.finished:
            # Its constraints left no way on, so the best that it has is unfinished.
            at = int((self._rows["slot"] == slot).argmax())
            tokens = self._tokens[at, : self._rows["length"][at]].tolist()
            log_prob = float(self._rows["log_prob"][at])
            return Result(sentence.key, [Hypothesis(tokens, log_prob, log_prob, ended=False)])
        return Result(sentence.key, sentence.finished)
