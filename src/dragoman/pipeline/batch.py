"""Runs jobs side by side on one model, and starts new ones as others finish."""

from collections.abc import Container, Iterator
from typing import TypeVar

from dragoman.backends.native_search import NativeSearch, fastest_search
from dragoman.boundary import Workspace
from dragoman.pipeline.generate.word_alignment import alignment_layer
from dragoman.pipeline.jobs import Alignment, Encoding, Job
from dragoman.pipeline.model import LoadedModel
from dragoman.search.beam import Request, Result, Search

T = TypeVar("T")
_SOURCE_TOKENS = 48  # Per job in the batch. It bounds the cache's memory, whatever the input.
_ALIGNMENT_STEPS = 12  # An alignment waits at most this many steps for others to share its pass.
# Python runs several times slower just after the engine, which has emptied the processor's caches.
# So while this many sentences are running, finished ones wait until they are a quarter of all.
_BUSY = 16
# Urgent sentences come one at a time, and cannot wait that long. A busy batch of them takes in new
# ones and hands out finished ones once in this many steps, so that they share the encoder's pass.
_ROUND = 4


class Batch:
    def __init__(
        self,
        model: LoadedModel,
        size: int,
        workspace: Workspace | None = None,
        is_urgent: bool = False,
    ) -> None:
        self._is_urgent = is_urgent
        ids = model.config.tokenizer
        self.backend = model.backend
        self._size = size
        self._decoding = model.backend.start(workspace)
        self._search: Search[Job[None]] | NativeSearch[Job[None]]
        self._search = fastest_search(self._decoding, ids.start_id, ids.end_id)
        self._requests: list[tuple[Job[None], Request]] = []
        self._found: list[Result[Job[None]]] = []
        self._alignments: list[tuple[Job[None], Alignment]] = []
        self._encodings: list[tuple[Job[None], Encoding]] = []
        self._layer = alignment_layer(model.config)
        self._waited = self._steps = 0

    def __len__(self) -> int:
        waiting = len(self._requests) + len(self._alignments) + len(self._encodings)
        return len(self._search) + len(self._found) + waiting

    def refill(self, supply: Iterator[Job[None] | None]) -> None:
        """Starts jobs until the batch is full, or the supply ends or gives None."""
        size = self._size
        # The encoder is faster on several sentences at once, so jobs are not started singly.
        if len(self) >= size - size // 8:
            return
        tokens = self._search.source_tokens()
        while len(self) < size and tokens < _SOURCE_TOKENS * size:
            if not (job := next(supply, None)):
                return
            tokens += self._advance(job, None)

    def drop(self, jobs: Container[Job[None]]) -> None:
        self._search.drop(jobs)
        self._found = [waiting for waiting in self._found if waiting[0] not in jobs]
        self._requests = [waiting for waiting in self._requests if waiting[0] not in jobs]
        self._alignments = [waiting for waiting in self._alignments if waiting[0] not in jobs]
        self._encodings = [waiting for waiting in self._encodings if waiting[0] not in jobs]

    def step(self) -> None:
        """Extends each sentence by a token or more, and runs the jobs that have their answer."""
        is_mid_round = self._is_urgent and self._steps % _ROUND and len(self._search) >= _BUSY
        self._steps += 1
        if self._requests and not is_mid_round:
            self._search.add(self._requests)
            self._requests.clear()
        if self._search:
            self._found += self._search.step()
        running = len(self._search)
        ends_round = self._is_urgent and self._steps % _ROUND == 0
        if ends_round or running < _BUSY or 3 * len(self._found) >= running:
            found, self._found = self._found, []
            for job, hypotheses in found:
                self._advance(job, hypotheses)
        if self._alignments:
            self._waited += 1
            if self._waited >= _ALIGNMENT_STEPS or 6 * len(self._alignments) >= len(self):
                self._align()
        if self._encodings:
            self._encode()

    def _encode(self) -> None:
        waiting, self._encodings = self._encodings, []
        sources = [source for _, encoding in waiting for source in encoding.sources]
        states = iter(self._decoding.encode(sources) if sources else ())
        for job, encoding in waiting:
            self._advance(job, [next(states) for _ in encoding.sources])

    def _align(self) -> None:
        waiting, self._alignments, self._waited = self._alignments, [], 0
        pairs = [pair for _, alignment in waiting for pair in alignment.pairs]
        tables = iter(self._decoding.align(pairs, self._layer))
        for job, alignment in waiting:
            self._advance(job, [next(tables) for _ in alignment.pairs])

    def _advance(self, job: Job[None], answer: object) -> int:
        """Runs a job up to its next request, and returns that request's count of source tokens."""
        try:
            asked = job.send(answer)
        except StopIteration:
            return 0
        if isinstance(asked, Alignment):
            self._alignments.append((job, asked))
            return 0
        if isinstance(asked, Encoding):
            self._encodings.append((job, asked))
            return sum(map(len, asked.sources))
        self._requests.append((job, asked))
        return len(asked.source)


def run_alone(job: Job[T], model: LoadedModel) -> T:
    results: list[T] = []

    def keeping() -> Job[None]:
        results.append((yield from job))

    batch = Batch(model, 1)
    batch.refill(iter([keeping()]))
    while batch:
        batch.step()
    return results[0]
