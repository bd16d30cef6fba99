"""Takes texts and a plan, and gives the translations in order. Every caller comes through here."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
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
from dragoman.runtime.escalation import escalated
from dragoman.runtime.flow import Flow
from dragoman.runtime.loaded_models import Models, Shared
from dragoman.runtime.messages import BatchKey, Work
from dragoman.runtime.plan import Plan
from dragoman.runtime.replicas import MOST_THREADS, Replicas
from dragoman.runtime.run import Run
from dragoman.runtime.steps import LocalStep, Step, steps_of
from dragoman.runtime.usage import Usage
from dragoman.text.feed import Feed
from dragoman.text.marked import Marked

if TYPE_CHECKING:
    from dragoman.runtime.chat_models import ChatModels

# Sentences in each replica's batch, unless the caller names a total.
_BATCH_SIZE, _URGENT_BATCH_SIZE = 40, 48
_SMALLEST_BATCH = 16  # A caller's total is never split into batches smaller than this.
# With fewer bytes of weights, Python takes too much of the time for two replicas to share a GIL.
_SMALL_MODEL = 32 << 20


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

    @contextmanager
    def started(
        self, texts: Sequence[str], plan: Plan, urgency: int, on_done: Callable[[], None]
    ) -> Iterator[Iterator[Finished] | None]:
        """Begins what `translate` does, for a few short texts, and never waits.

        The results may be taken once a replica has called `on_done`. Leaving the block cancels.
        It gives None, and begins nothing, unless the plan is a single model that is in memory.
        """
        legs = plan.route.legs
        if not texts or len(legs) != 1 or plan.encoder or plan.escalation:
            yield None
            return
        with self.models.using_if_loaded(legs[0]) as model:
            if not model:
                yield None
                return
            step, caller = LocalStep(legs[0], plan.settings[0]), Caller(urgency=urgency)
            with closing(self._open_run(step, model, plan.batch_size, caller)) as run:
                yield (_signed(done, plan.route.name) for done in run.start(texts, on_done))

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
            run = self._open_run(step, model, size, caller)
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

    def _open_run(
        self, step: LocalStep, model: LoadedModel, batch_size: int | None, caller: Caller
    ) -> Run:
        key = self._batch_key(model, step.settings, batch_size, caller.urgency)
        work = Work(key, step, model.backend.shared_weights, model)
        return Run(self._replicas, work, self._models.size(step.leg.folder), caller.cancelled)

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


def _signed(done: Finished, model: str) -> Finished:
    """Names the model in the record, if it wrote any of the text."""
    if any(each.origin in ("model", "adapted") for each in done.translation.sentences):
        return done._replace(translation=replace(done.translation, model=model))
    return done


def _unchanged(text: str | Marked) -> Finished:
    return Finished(Translation(characters(text)), text if isinstance(text, Marked) else None)
