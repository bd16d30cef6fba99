"""The log-probabilities of given translations."""

from collections.abc import Iterable, Iterator

from dragoman.boundary import Pair
from dragoman.errors import InputError
from dragoman.options import MAX_LENGTH
from dragoman.pipeline.draft import check_text
from dragoman.pipeline.model import Model

_BATCH_TOKENS = 4096  # Of both sides, with the padding that the torch backend adds.


def score_all(pairs: Iterable[tuple[str, str]], model: Model) -> Iterator[float]:
    """Each pair is scored whole: there is no telling where to split both sides."""
    batch: list[Pair] = []
    longest = 0

    def scores() -> Iterator[float]:
        return (float(tokens.sum(dtype=float)) for tokens in model.backend.score(batch))

    for number, (source, target) in enumerate(pairs, 1):
        check_text(source)
        check_text(target)
        pair = Pair(model.source_ids(source), model.target_ids(target))
        size = len(pair.source) + len(pair.target)
        if size > MAX_LENGTH:
            raise InputError(
                f"pair {number} has {size:,} tokens, and the limit is {MAX_LENGTH:,}; "
                "split it into sentences"
            )
        if batch and max(longest, size) * (len(batch) + 1) > _BATCH_TOKENS:
            yield from scores()
            batch, longest = [], 0
        batch.append(pair)
        longest = max(longest, size)
    if batch:
        yield from scores()
