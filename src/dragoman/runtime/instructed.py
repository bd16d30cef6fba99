"""The step of a model that follows instructions: many chats at once, and results in order.

The chats run in the caller's thread. Only the waiting for replies is done elsewhere.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from queue import Empty, SimpleQueue

from dragoman.checkpoint.folder import Leg
from dragoman.pipeline.instructed.chat import Chat, Question, Reply
from dragoman.pipeline.instructed.segments import Segmenter, joined
from dragoman.pipeline.instructed.way import InstructedTranslator
from dragoman.pipeline.records import Finished, Text
from dragoman.runtime import parts
from dragoman.runtime.cancelling import POLL_SECONDS, check_cancelled
from dragoman.runtime.flow import Flow
from dragoman.runtime.plan import Plan
from dragoman.runtime.steps import OnReplicas
from dragoman.text.marked import Marked

Ask = Callable[[Question], Future[Reply]]
_AHEAD = 1024  # The most segments that are held, so that one slow reply holds few others up.


def translator_of(plan: Plan) -> InstructedTranslator:
    route, [settings] = plan.route, plan.settings
    assert route.prompts and route.source and route.target
    return InstructedTranslator(route.prompts, route.source, route.target, settings)


@dataclass
class _Segment:
    chat: Chat[Finished]
    ends: Text | None
    """The text of which it is the last segment."""
    outcome: Finished | Exception | None = None


class InstructedStep:
    legs: Sequence[Leg] = ()

    def __init__(
        self,
        translator: InstructedTranslator,
        segmenter: Segmenter,
        ask: Ask,
        finish: Callable[[], None],
        at_once: int,
        cancelled: threading.Event | None,
    ) -> None:
        """`at_once` is the most questions that are open at a time. `finish` is called once all
        have been answered."""
        self._finish = finish
        self._translator, self._segmenter, self._ask = translator, segmenter, ask
        self._at_once, self._cancelled = at_once, cancelled
        self._segments: deque[_Segment] = deque()
        self._open: dict[Question, tuple[Future[Reply], list[_Segment]]] = {}
        self._answered: SimpleQueue[Question] = SimpleQueue()
        self._unopened: deque[tuple[Marked, Text | None]] = deque()
        self._has_failed = False

    def run(self, flow: Flow, on_replicas: OnReplicas) -> Flow:
        return Flow(self._results(flow), lambda: bool(self._segments) or flow.is_ready())

    def close(self) -> None:
        for future, _ in self._open.values():
            future.cancel()

    def _results(self, flow: Flow) -> Iterator[Finished]:
        segments, done = self._segments, list[Finished]()
        bad_input: Exception | None = None
        exhausted = False
        while segments or self._unopened or not exhausted:
            check_cancelled(self._cancelled)
            has_room = len(self._open) < self._at_once and len(segments) < _AHEAD
            has_room = has_room and not self._has_failed
            if segments and (outcome := segments[0].outcome):
                if isinstance(outcome, Exception):
                    raise outcome
                done.append(outcome)
                if (text := segments.popleft().ends) is not None:
                    marked = joined([each.marked for each in done if each.marked])
                    whole, done = parts.join(done).translation, []
                    yield Finished(whole, None if isinstance(text, str) else marked)
            elif has_room and self._unopened:
                marked, ends = self._unopened.popleft()
                segments.append(_Segment(self._translator.translate(marked), ends))
                self._advance(segments[-1], None)
            elif has_room and not exhausted and (not segments or flow.is_ready()):
                try:
                    self._read(next(flow.texts))
                except StopIteration:
                    exhausted = True
                except Exception as error:  # It is raised after the results that come before it.
                    exhausted, bad_input = True, error
            else:
                self._take_reply()
        if bad_input:
            raise bad_input
        self._finish()

    def _read(self, text: Text) -> None:
        assert not isinstance(text, Finished)
        *earlier, last = self._segmenter.segments(text)
        self._unopened += [*((each, None) for each in earlier), (last, text)]

    def _advance(self, segment: _Segment, reply: Reply | None) -> None:
        try:
            question = next(segment.chat) if reply is None else segment.chat.send(reply)
        except StopIteration as end:
            segment.outcome = end.value
            return
        if question not in self._open:  # A question that is open already is not asked twice.
            self._open[question] = (future := self._ask(question)), []
            future.add_done_callback(lambda _: self._answered.put(question))
        self._open[question][1].append(segment)

    def _take_reply(self) -> None:
        try:
            future, waiting = self._open.pop(self._answered.get(timeout=POLL_SECONDS))
        except Empty:
            return
        for segment in waiting:
            if isinstance(error := future.exception(), Exception):
                segment.outcome, self._has_failed = error, True
            else:
                self._advance(segment, future.result())
