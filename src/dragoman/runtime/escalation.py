"""A fast model translates all, and a strong one gets what the first cannot be trusted with."""

import itertools
from collections.abc import Callable, Iterator, Sequence

from dragoman.pipeline.records import Finished, Translation
from dragoman.runtime.usage import Usage
from dragoman.text.marked import Marked

Translate = Callable[[Sequence[str | Marked]], Iterator[Finished]]
_CHUNK = 1024  # Texts. The two models take turns, so each needs enough to fill its batch.


def escalated(
    texts: Iterator[str | Marked],
    is_ready: Callable[[], bool],
    fast: Translate,
    strong: Translate,
    usage: Usage,
) -> Iterator[Finished]:
    """`fast` has to give the second opinion. `is_ready` says whether another text is at hand."""
    for first in texts:
        chunk = [first]
        while len(chunk) < _CHUNK and is_ready() and (more := list(itertools.islice(texts, 1))):
            chunk += more
        drafts = list(fast(chunk))
        doubted = [
            is_doubtful(draft.translation) or _is_ambiguous(text)
            for text, draft in zip(chunk, drafts, strict=True)
        ]
        usage.first_tried += sum(bool(draft.translation.sentences) for draft in drafts)
        usage.escalated += sum(doubted)
        seconds = strong(list(itertools.compress(chunk, doubted)))
        for draft, is_doubted in zip(drafts, doubted, strict=True):
            yield _better(draft, next(seconds)) if is_doubted else draft
        next(seconds, None)  # This lets the strong model's call end.


def is_doubtful(translation: Translation) -> bool:
    """Whether it has a warning or a high risk, or is a label too short for anything to check."""
    if all(sentence.origin in ("memory", "glossary") for sentence in translation.sentences):
        return False
    return translation.review or (bool(translation.skipped) and bool(translation.model))


def _is_ambiguous(text: str | Marked) -> bool:
    return isinstance(text, Marked) and bool(text.brief and text.brief.is_ambiguous)


def _better(draft: Finished, second: Finished) -> Finished:
    """If the strong model has given nothing of use, the draft stays, and says so."""
    if second.translation.model or not draft.translation.model or not second.translation.warnings:
        return second
    cause = second.translation.warnings[0].removeprefix("not translated: ")
    return draft._replace(translation=draft.translation.warned(f"it was not escalated: {cause}"))
