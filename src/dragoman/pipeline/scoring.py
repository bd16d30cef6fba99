"""The log-probabilities of given translations."""

from collections import deque
from collections.abc import Iterable, Iterator

from dragoman.boundary import TokenPair
from dragoman.errors import InputError
from dragoman.options import MAX_CONTEXT, MAX_LENGTH, check_count
from dragoman.pipeline.model import LoadedModel
from dragoman.pipeline.settings import check_text

_BATCH_TOKENS = 4096  # Tokens of both sides, with the padding that the torch backend adds.


def score_all(
    pairs: Iterable[tuple[str, str]], model: LoadedModel, context: int = 0
) -> Iterator[float]:
    """Each pair is scored whole: there is no telling where to split both sides.

    With `context`, that many earlier pairs go before each pair, back to the last blank one.
    """
    check_count("context", context, 0, MAX_CONTEXT)
    history: deque[tuple[str, str]] = deque(maxlen=context)
    given: list[int] = []  # How many of each target's tokens are context.
    batch: list[TokenPair] = []
    longest = 0

    def scores() -> Iterator[float]:
        scored = zip(model.backend.score(batch), given, strict=True)
        return (float(tokens[skipped:].sum(dtype=float)) for tokens, skipped in scored)

    for number, (source, target) in enumerate(pairs, 1):
        check_text(source)
        check_text(target)
        ids, prefix = model.in_context(source, history)
        pair = TokenPair(ids, prefix + model.target_ids(target)[len(model.forced_ids) :])
        history.append((source, target))
        if not source.strip():
            history.clear()
        size = len(pair.source) + len(pair.target)
        if size > (limit := model.config.spec.longest or MAX_LENGTH):
            raise InputError(
                f"pair {number} has {size:,} tokens, and the limit is {limit:,}; "
                "split it into sentences"
            )
        if batch and max(longest, size) * (len(batch) + 1) > _BATCH_TOKENS:
            yield from scores()
            batch, given, longest = [], [], 0
        batch.append(pair)
        given.append(len(prefix))
        longest = max(longest, size)
    if batch:
        yield from scores()
