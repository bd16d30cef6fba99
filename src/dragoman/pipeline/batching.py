"""Keeps a batch of sentences in flight, and gives the texts back in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator

from dragoman.pipeline.draft import Draft, Finished
from dragoman.pipeline.model import Model
from dragoman.pipeline.sentence import Job, SentenceTranslator
from dragoman.pipeline.settings import Settings
from dragoman.search.beam import Hypothesis, Request, Search
from dragoman.text.marked import Marked

# For each place in the batch. These two keep memory flat, whatever the input.
_SOURCE_TOKENS = 48
_WAITING_TEXTS = 32


def translate_all(
    texts: Iterable[str | Marked],
    model: Model,
    settings: Settings,
    ready: Callable[[], bool] = lambda: True,
) -> Iterator[Finished]:
    """`ready` tells whether the next text can be had at once. It is awaited only when idle."""
    ids = model.config.tokenizer
    size = 1 if settings.context else settings.batch_size  # Context waits for what comes before.
    search: Search[Job[None]] = Search(model.backend.start(), ids.start_id, ids.end_id)
    translator = SentenceTranslator(model, settings)
    drafts: deque[Draft] = deque()
    requests: list[tuple[Job[None], Request]] = []
    failure: Exception | None = None
    exhausted = False

    def jobs() -> Iterator[Job[None] | None]:
        """Yields None whenever the work in hand has to go first."""
        nonlocal failure, exhausted
        try:
            for text in texts:
                drafts.append(draft := Draft(text, model, translator))
                yield from draft.jobs()
                while drafts and (
                    drafts[0].done or len(drafts) >= _WAITING_TEXTS * size or not ready()
                ):
                    yield None
        except Exception as error:
            failure = error  # Raised once the texts before it are out.
        exhausted = True

    def advance(job: Job[None], hypotheses: list[Hypothesis] | None) -> int:
        """Runs a job up to its next request, and gives that one's source tokens."""
        try:
            request = next(job) if hypotheses is None else job.send(hypotheses)
        except StopIteration:
            return 0
        requests.append((job, request))
        return len(request.source)

    supply = jobs()
    while not exhausted or search or requests:
        # The encoder is faster on several sentences at once, so places are not refilled singly.
        if len(search) < size - size // 8:
            tokens = search.source_tokens()
            while len(search) + len(requests) < size and tokens < _SOURCE_TOKENS * size:
                if (job := next(supply, None)) is None:
                    break
                tokens += advance(job, None)
        if requests:
            search.add(requests)
            requests.clear()
        if search:
            for job, hypotheses in search.step():
                advance(job, hypotheses)
        while drafts and drafts[0].done:
            yield drafts.popleft().result()
    if failure:
        raise failure
