"""One step of one call, on the replicas."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence

from dragoman.pipeline.records import Finished, Text, characters
from dragoman.runtime.cancelling import check_cancelled
from dragoman.runtime.messages import Task, Work
from dragoman.runtime.replicas import Replicas

_READ_AHEAD = 32  # Batches' worth of sentences held, finished or not. It keeps memory flat.
_SENTENCE = 160  # Characters, for guessing at a text's sentences.
# Starting a process takes as long as this much work on one core, in sentences × bytes of weights.
_WORTH_A_PROCESS = 5e9
_PYTHON_AS_BYTES = 4 << 20  # Python's cost for a sentence, as if it were more weights.


class Run:
    """Keeps the scheduler supplied, and takes the results in order."""

    def __init__(
        self, replicas: Replicas, work: Work, size: int, cancelled: threading.Event | None
    ) -> None:
        """`size` is the size of the model's weights, in bytes."""
        self._replicas, self._scheduler = replicas, replicas.scheduler
        self._stream = self._scheduler.open(work)
        self._cancelled = cancelled
        self._batch_key = batch_key = work.batch_key
        total = batch_key.batch_size * batch_key.replicas
        self._window = _READ_AHEAD * total if total > 1 else 1
        self._worth_processes = min(_WORTH_A_PROCESS / (size + _PYTHON_AS_BYTES), self._window - 1)
        self._sizes: deque[int] = deque()
        """The guessed sentences of each task whose result is not yet taken."""

    def ready_or(self, ready: Callable[[], bool]) -> Callable[[], bool]:
        """Gives a function that tells whether a result will come without waiting for input."""
        return lambda: bool(self._sizes) or ready()

    def results(self, texts: Iterator[Text], ready: Callable[[], bool]) -> Iterator[Finished]:
        stream, sizes = self._stream, self._sizes
        taken = ahead = 0
        failure: Exception | None = None
        exhausted = False
        while sizes or not exhausted:
            check_cancelled(self._cancelled)
            has_room = not exhausted and ahead < self._window
            if outcome := stream.results.pop(taken, None):
                taken, ahead = taken + 1, ahead - sizes.popleft()
                yield _raised_or_given(outcome)
            elif has_room and (not sizes or ready()):
                try:
                    text = next(texts)
                except Exception as error:
                    exhausted, failure = True, None if isinstance(error, StopIteration) else error
                    continue
                sizes.append(size := guessed_sentences(text))
                ahead += size
                self._submit([Task(stream.number, taken + len(sizes) - 1, text, size)])
            else:
                self._scheduler.wait(stream, taken, ready if has_room else lambda: False)
        if failure:
            raise failure

    def start(self, texts: Sequence[Text], on_done: Callable[[], None]) -> Iterator[Finished]:
        """Submits all the texts now. The results may be taken once `on_done` has been called."""
        stream = self._stream
        stream.on_done = on_done
        self._submit([Task(stream.number, n, t, guessed_sentences(t)) for n, t in enumerate(texts)])
        return (_raised_or_given(stream.results[number]) for number in range(len(texts)))

    def _submit(self, tasks: Sequence[Task]) -> None:
        batch_key = self._batch_key
        self._scheduler.submit(self._stream, tasks)
        if (backlog := self._scheduler.backlog(batch_key)) >= self._worth_processes:
            wanted = min(batch_key.replicas, backlog // batch_key.batch_size)
            self._replicas.start_processes(wanted - batch_key.in_process)

    def wake(self) -> None:
        self._scheduler.wake(self._stream)

    def close(self) -> None:
        self._scheduler.close(self._stream)


def guessed_sentences(text: Text) -> int:
    return 1 + len(characters(text)) // _SENTENCE


def _raised_or_given(outcome: Finished | Exception) -> Finished:
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
