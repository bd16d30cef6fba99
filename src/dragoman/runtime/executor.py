"""Takes texts and a plan, and gives the translations in order. Every caller comes through here."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, cast

from dragoman.backends.compute import Compute
from dragoman.backends.cores import usable_cores
from dragoman.checkpoint.folder import Leg
from dragoman.models.routing.router import Route
from dragoman.pipeline.model import LoadedModel
from dragoman.pipeline.records import Finished, Text, Translation, characters
from dragoman.pipeline.settings import Settings, check_text
from dragoman.runtime import parts
from dragoman.runtime.cancelling import check_cancelled
from dragoman.runtime.escalation import escalated
from dragoman.runtime.flow import Flow
from dragoman.runtime.loaded_models import Models, Shared
from dragoman.runtime.messages import BatchKey, Task, Work
from dragoman.runtime.plan import Plan
from dragoman.runtime.replicas import MOST_THREADS, Replicas
from dragoman.runtime.steps import LocalStep, Step, steps_of
from dragoman.runtime.usage import Usage
from dragoman.text.feed import Feed
from dragoman.text.marked import Marked

if TYPE_CHECKING:
    from dragoman.runtime.chat_models import ChatModels

# Sentences in each replica's batch, unless the caller names a total.
_BATCH_SIZE, _URGENT_BATCH_SIZE = 40, 48
_SMALLEST_BATCH = 16  # A caller's total is never split into batches smaller than this.
_READ_AHEAD = 32  # Batches' worth of sentences held, finished or not. It keeps memory flat.
_SENTENCE = 160  # Characters, for guessing at a text's sentences.
# With fewer bytes of weights, Python takes too much of the time for two replicas to share a GIL.
_SMALL_MODEL = 32 << 20
# Starting a process takes as long as this much work on one core, in sentences × bytes of weights.
_WORTH_A_PROCESS = 5e9
_PYTHON_AS_BYTES = 4 << 20  # Python's cost for a sentence, as if it were more weights.


@dataclass(frozen=True, kw_only=True)
class Caller:
    """Says how a caller's texts arrive, how urgent they are, and whether they are cancelled."""

    feed: Feed | None = None
    """The source of texts that may be slow to arrive. We wait for it only when there is no work."""
    urgency: int = 0
    cancelled: threading.Event | None = None

    def ready(self) -> bool:
        return not self.feed or self.feed.ready()


class Executor:
    """An executor is safe across threads and after fork. It starts and ends replicas as needed."""

    def __init__(
        self,
        compute: Compute,
        budget: int | None = None,
        shared: Shared | None = None,
        usage: Usage | None = None,
        keeps_answers: bool = True,
    ) -> None:
        """Executors that are given one `usage` share a run's budget of tokens."""
        self.compute = compute
        self.usage = Usage() if usage is None else usage
        self._keeps_answers = keeps_answers
        self._chat_models: dict[int, ChatModels] = {}
        self._cores = compute.threads or usable_cores()
        self._models = Models(compute, budget, shared)
        self._process = os.getpid()
        self._replicas = Replicas(self._cores)

    @property
    def models(self) -> Models:
        if self._process != os.getpid():  # A forked child has none of its parent's threads.
            self._models.reset()
            self._replicas = Replicas(self._cores)
            self._process = os.getpid()
        return self._models

    @property
    def chat_models(self) -> "ChatModels":
        """A run with a small model is spared their import. A forked child makes its own."""
        if (process := os.getpid()) not in self._chat_models:
            from dragoman.runtime.chat_models import ChatModels

            made = ChatModels(self.compute, self.usage, self._keeps_answers)
            self._chat_models.setdefault(process, made)
        return self._chat_models[process]

    @property
    def in_flight(self) -> int:
        decoders = [d for each in self._chat_models.values() for d in [*each.decoders.values()]]
        return self._replicas.scheduler.in_flight + sum(each.in_flight for each in decoders)

    def load(self, leg: Leg) -> LoadedModel:
        """Loads a model for work other than translation. Without a budget, it stays loaded."""
        with self.models.using([leg]) as [model]:
            return model

    def load_all(self, routes: Iterable[Route]) -> None:
        """Loads the models now, so that a damaged one is reported before any work is done."""
        for route in routes:
            for leg in route.legs:
                self.load(leg)
            if route.decoder:
                self.chat_models.decoder(route.decoder)

    def translate(
        self, texts: Iterable[str | Marked], plan: Plan, caller: Caller | None = None
    ) -> Iterator[Finished]:
        """Yields results lazily. An error comes after the earlier results. Closing cancels."""
        caller = caller or Caller()
        if not plan.route.translates:
            yield from map(_unchanged, texts)
            return
        if plan.escalation:
            own = plan._replace(escalation=None)
            at_hand = replace(caller, feed=None)
            fast, strong = (
                partial(self.translate, plan=each, caller=at_hand)
                for each in (own, plan.escalation)
            )
            yield from escalated(iter(texts), caller.ready, fast, strong, self.usage)
            return
        name = plan.route.name
        pending: deque[Text] = deque()  # The later parts of the text that was last read.
        counts: deque[int] = deque()

        def cut() -> Iterator[Text]:
            for text in texts:
                check_text(text.text if isinstance(text, Marked) else text)
                pending.extend(parts.cut(text, plan))
                counts.append(len(pending))
                while pending:
                    yield pending.popleft()

        done: list[Finished] = []
        with ExitStack() as stack:
            flow = Flow(cut(), lambda: bool(pending) or caller.ready())
            for part in self._run(flow, plan, caller, stack):
                done.append(part)
                if len(done) == counts[0]:
                    counts.popleft()
                    whole, done = parts.join(done), []
                    yield _signed(whole, name)

    def judge(self, translations: Iterable[Finished], encoder: Leg) -> Iterator[Finished]:
        """Adds the second opinion to translations that were made elsewhere."""
        plan, caller = Plan(Route(encoder.source, encoder.target, ()), (), None, encoder), Caller()
        with ExitStack() as stack:
            yield from self._run(Flow(iter(translations), caller.ready), plan, caller, stack)

    def _run(self, flow: Flow, plan: Plan, caller: Caller, stack: ExitStack) -> Iterator[Finished]:
        """The steps run side by side if their models fit into memory together, or else in turn."""
        steps, models = steps_of(plan, lambda: self._instructed(plan, caller, stack)), self.models
        legs = [leg for step in steps for leg in step.legs]
        loaded: dict[int, LoadedModel] = {}

        def load(some: Sequence[Leg]) -> None:
            held = stack.enter_context(models.using(some, caller.cancelled))
            loaded.update(zip(map(id, some), held, strict=True))

        def on_replicas(step: LocalStep, flow: Flow) -> Flow:
            model = loaded.pop(id(step.leg))
            sharing = len(plan.route.legs) if together else 1
            size = plan.batch_size and max(1, plan.batch_size // sharing)
            key = self._batch_key(model, step.settings, size, caller.urgency)
            work = Work(key, step, model.backend.shared_weights, model)
            run = _Run(self._replicas, work, models.size(step.leg.folder), caller.cancelled)
            stack.callback(run.close)
            if caller.feed:
                caller.feed.listeners.append(run.wake)
            return Flow(run.results(*flow), run.ready_or(flow.is_ready))

        if together := models.fit_together(leg.folder for leg in legs):
            load(legs)
        for step in steps:
            if not together:
                flow = Flow(iter(list(flow.texts)), Caller().ready)
                stack.close()
                load(step.legs)
            flow = step.run(flow, on_replicas)
        return cast(Iterator[Finished], flow.texts)

    def _instructed(self, plan: Plan, caller: Caller, stack: ExitStack) -> Step:
        def draft(text: str, small: Plan) -> str:
            return next(self.translate([text], small, replace(caller, feed=None))).translation.text

        step = self.chat_models.step(plan, caller.urgency, caller.cancelled, draft)
        stack.callback(step.close)
        return step

    def _batch_key(
        self, model: LoadedModel, settings: Settings | None, batch_size: int | None, urgency: int
    ) -> BatchKey:
        # With context each sentence waits for the one before it. PyTorch has threads of its own.
        in_turn = settings and settings.context
        spreads = self.compute.uses_engine(model.folder) and not in_turn
        replicas = self._cores if spreads else 1
        in_process = 1 if self._models.size(model.folder) < _SMALL_MODEL else MOST_THREADS
        if not model.backend.shared_weights:
            replicas = min(replicas, in_process := MOST_THREADS)
        if batch_size:
            replicas = max(1, min(replicas, batch_size // _SMALLEST_BATCH))
            size = batch_size // replicas
        else:
            size = _URGENT_BATCH_SIZE if urgency else _BATCH_SIZE
        return BatchKey(str(model.folder.path), urgency, size, replicas, min(in_process, replicas))


class _Run:
    """One step of one call: keeps the scheduler supplied, and takes the results in order."""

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
                if isinstance(outcome, Exception):
                    raise outcome
                taken, ahead = taken + 1, ahead - sizes.popleft()
                yield outcome
            elif has_room and (not sizes or ready()):
                try:
                    text = next(texts)
                except Exception as error:
                    exhausted, failure = True, None if isinstance(error, StopIteration) else error
                    continue
                sizes.append(size := guessed_sentences(text))
                ahead += size
                self._submit(Task(stream.number, taken + len(sizes) - 1, text, size))
            else:
                self._scheduler.wait(stream, taken, ready if has_room else lambda: False)
        if failure:
            raise failure

    def _submit(self, task: Task) -> None:
        batch_key = self._batch_key
        self._scheduler.submit(self._stream, task)
        if (backlog := self._scheduler.backlog(batch_key)) >= self._worth_processes:
            wanted = min(batch_key.replicas, backlog // batch_key.batch_size)
            self._replicas.start_processes(wanted - batch_key.in_process)

    def wake(self) -> None:
        self._scheduler.wake(self._stream)

    def close(self) -> None:
        self._scheduler.close(self._stream)


def guessed_sentences(text: Text) -> int:
    return 1 + len(characters(text)) // _SENTENCE


def _signed(done: Finished, model: str) -> Finished:
    """Names the model in the record, if it wrote any of the text."""
    if any(each.origin in ("model", "adapted") for each in done.translation.sentences):
        return done._replace(translation=replace(done.translation, model=model))
    return done


def _unchanged(text: str | Marked) -> Finished:
    return Finished(Translation(characters(text)), text if isinstance(text, Marked) else None)
