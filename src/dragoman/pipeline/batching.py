"""Keeps a batch of sentences in flight, and gives the texts back in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator

from dragoman.pipeline.draft import Draft, Settings, Translation
from dragoman.pipeline.model import Model
from dragoman.search.beam import Request, Search

# For each place in the batch. These two keep memory flat, whatever the input.
_SOURCE_TOKENS = 48
_WAITING_TEXTS = 32

_Key = tuple[Draft, int]


def translate_all(
    texts: Iterable[str],
    model: Model,
    settings: Settings,
    ready: Callable[[], bool] = lambda: True,
) -> Iterator[Translation]:
    """`ready` tells whether the next text can be had at once. It is awaited only when idle."""
    ids, size = model.config.tokenizer, settings.batch_size
    search: Search[_Key] = Search(model.backend.start(), ids.start_id, ids.end_id)
    drafts: deque[Draft] = deque()
    failure: Exception | None = None
    exhausted = False

    def sentences() -> Iterator[tuple[_Key, Request] | None]:
        """Yields None whenever the work in hand has to go first."""
        nonlocal failure, exhausted
        try:
            for text in texts:
                drafts.append(draft := Draft(text, model, settings))
                for index, request in draft.requests():
                    yield (draft, index), request
                while drafts and (
                    drafts[0].done or len(drafts) >= _WAITING_TEXTS * size or not ready()
                ):
                    yield None
        except Exception as error:
            failure = error  # Raised once the texts before it are out.
        exhausted = True

    supply = sentences()
    while not exhausted or search:
        # The encoder is faster on several sentences at once, so places are not refilled singly.
        if len(search) < size - size // 8:
            batch: list[tuple[_Key, Request]] = []
            tokens = search.source_tokens()
            while len(search) + len(batch) < size and tokens < _SOURCE_TOKENS * size:
                if (item := next(supply, None)) is None:
                    break
                batch.append(item)
                tokens += len(item[1].source)
            if batch:
                search.add(batch)
        if search:
            for (draft, index), hypotheses in search.step():
                draft.accept(index, hypotheses)
        while drafts and drafts[0].done:
            yield drafts.popleft().result()
    if failure:
        raise failure
