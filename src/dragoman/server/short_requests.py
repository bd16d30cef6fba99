"""Short requests go first, and no thread waits for them.

With a small model, handing a request to a thread and back costs more than translating it.
"""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress

from dragoman.pipeline.records import Finished, characters
from dragoman.runtime.executor import Executor
from dragoman.runtime.plan import Plan
from dragoman.text.marked import Marked

# Each pair of limits, on characters and sentences, that a request meets raises its priority.
_URGENT = ((2000, 48), (500, 12))
_SENTENCE_END = re.compile(r"[.!?…]\s|[\n\t。！？]")


def urgency_of(texts: Sequence[str | Marked], size: int, alternatives: int) -> int:
    if size > _URGENT[0][0]:
        return 0
    ends = sum(len(_SENTENCE_END.findall(characters(text))) for text in texts)
    cost = size * (1 + alternatives // 2)  # Each alternative is one more unpruned hypothesis.
    return sum(cost <= most and len(texts) + ends <= sentences for most, sentences in _URGENT)


async def without_thread(
    executor: Executor, texts: Sequence[str], plan: Plan, urgency: int
) -> list[Finished] | None:
    """None if the executor cannot begin the work without waiting."""
    loop, done = asyncio.get_running_loop(), asyncio.Event()

    def on_done() -> None:
        with suppress(RuntimeError):  # The loop has closed, since the server is stopping.
            loop.call_soon_threadsafe(done.set)

    with executor.started(texts, plan, urgency, on_done) as results:
        if not results:
            return None
        await done.wait()
        return list(results)
