"""Translates very long texts in a process of their own, with an executor of its own.

A replica reads a text's markup, and places its tags, in one go. For a megabyte that takes seconds,
in which all that share the replica or the GIL would wait, and nothing could cancel it.
"""

import threading
from collections.abc import Generator, Iterator, Sequence
from functools import partial

from dragoman.backends.compute import Compute
from dragoman.errors import DragomanError, InputError
from dragoman.pipeline.records import Finished, characters
from dragoman.runtime.cancelling import check_cancelled, holding
from dragoman.runtime.child import Child, ChildGoneError, give_way
from dragoman.runtime.executor import Executor
from dragoman.runtime.loaded_models import Shared
from dragoman.runtime.plan import Plan
from dragoman.runtime.run import guessed_sentences
from dragoman.text.marked import Marked

# In characters: when a text counts as long, and how much long text is worth starting a process.
_LONG, _WORTH_A_PROCESS = 1 << 12, 1 << 14
_AT_ONCE = 8


class LongTexts:
    def __init__(self, executor: Executor) -> None:
        """The processes map the weights that `executor` loads."""
        self._executor = executor
        self._free = threading.Semaphore(_AT_ONCE)
        self._left: dict[Child, int] = {}

    @property
    def in_flight(self) -> int:
        """An estimate of the sentences that are still to be translated."""
        return sum(list(self._left.values()))

    def takes(self, texts: Sequence[str | Marked], plan: Plan) -> bool:
        """Never with PyTorch: its weights cannot be shared, and a copy may not fit its device."""
        folders, compute = [leg.folder for leg in plan.route.legs], self._executor.compute
        sizes = (len(characters(text)) for text in texts)
        is_long = sum(size for size in sizes if size > _LONG) > _WORTH_A_PROCESS
        is_local = bool(folders) and not plan.uses_briefs
        return is_long and is_local and all(map(compute.uses_engine, folders))

    def translate(
        self, texts: Sequence[str | Marked], plan: Plan, cancelled: threading.Event
    ) -> Iterator[Finished]:
        """Gives the same results as the executor would."""
        shared = {}
        for leg in filter(None, [*plan.route.legs, plan.encoder]):
            with self._executor.models.using([leg], cancelled) as [model]:
                shared[str(leg.folder.path)] = model.backend.shared_weights
        with holding(self._free, cancelled):
            child = Child(partial(_translate, self._executor.compute, shared, texts, plan))
            self._left[child] = sum(map(guessed_sentences, texts))
            try:
                with child.killed_when(cancelled.is_set):
                    for text in texts:
                        finished = child.ask()
                        self._left[child] -= guessed_sentences(text)
                        yield finished
            except ChildGoneError:
                check_cancelled(cancelled)
                raise InputError(
                    "the process for a very long text failed, perhaps for lack of memory; "
                    "split the text"
                ) from None
            finally:
                del self._left[child]
                child.close()


def _translate(
    compute: Compute, shared: Shared, texts: Sequence[str | Marked], plan: Plan
) -> Generator[Finished | DragomanError, None, None]:
    """Runs in the child."""
    give_way()
    try:
        yield from Executor(compute, shared=shared).translate(texts, plan)
    except DragomanError as error:
        yield error
