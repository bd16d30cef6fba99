"""Gets the reply to a question from an endpoint, whatever happens on the way.

A failure that may pass is tried again. If it stays, and the endpoint answers other questions, it
costs only its own segment. Otherwise it ends the run with an `EndpointError`.

All requests of a process run on one event loop, in a thread of its own. Cancelling a request closes
its connection, which makes the server stop generating.
"""

import asyncio
import os
import threading
import time
from concurrent.futures import Future
from functools import cache, cached_property

import tenacity

from dragoman.errors import DragomanError, EndpointError
from dragoman.models.routing.endpoint import Endpoint
from dragoman.pipeline.instructed.chat import Message, Question, Reply
from dragoman.runtime.answers import Answers
from dragoman.runtime.endpoint.connection import Connection, FailedRequestError
from dragoman.runtime.endpoint.gate import Gate
from dragoman.runtime.endpoint.protocol import Dialect, estimated_prompt, read_completion
from dragoman.runtime.usage import Redo, Usage

_TRIES = {"stall": 2, "fault": 4, "unreachable": 6}
_LONGEST_BUSY = 300  # Seconds. A model may take minutes to load.
_BACKOFF = tenacity.wait_exponential(multiplier=0.25, max=20) + tenacity.wait_random(0, 0.25)
_PROBE = Question((Message("user", "Translate into French: Good morning."),), 16)


@cache
def _event_loop(process: int) -> asyncio.AbstractEventLoop:
    """It is cached by the process, since a forked child has none of its parent's threads."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="dragoman-endpoint", daemon=True).start()
    return loop


class Client:
    """Holds what was learnt of an endpoint. All calls of one executor share it."""

    def __init__(self, endpoint: Endpoint, most_at_once: int, usage: Usage) -> None:
        self.endpoint, self.usage = endpoint, usage
        self.gate = Gate(most_at_once)
        self.dialect = Dialect()
        self._connection = Connection(endpoint)
        self._has_answered = False

    @cached_property
    def answers(self) -> Answers:
        return Answers(self.endpoint)

    async def reply(self, question: Question) -> Reply:
        try:
            return await self._with_retries(question)
        except FailedRequestError as error:
            if error.cause == "filter":
                return Reply("", "refused")
            if error.cause in ("busy", "unreachable"):
                raise self._connection.dead(error) from None
            try:  # A harmless question tells whether the text or the server is at fault.
                await self._request(_PROBE, self._connection.timeout)
            except FailedRequestError as second:
                if second.cause != "busy":
                    raise self._connection.dead(second) from None
            return Reply(str(error), "failed")

    async def _with_retries(self, question: Question) -> Reply:
        seconds = self._connection.timeout
        async for attempt in tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(FailedRequestError),
            stop=self._gives_up,
            wait=_BACKOFF,
            reraise=True,
        ):
            with attempt:
                try:
                    reply = await self._request(question, seconds)
                except FailedRequestError as error:
                    if error.cause in ("busy", "stall", "fault"):
                        self.gate.narrow(error.pause if error.pause <= _LONGEST_BUSY else 0)
                    if error.cause == "stall":
                        seconds *= 2
                    raise
        return reply

    def _gives_up(self, state: tenacity.RetryCallState) -> bool:
        error = state.outcome and state.outcome.exception()
        assert isinstance(error, FailedRequestError)
        if error.cause == "busy":
            return (state.seconds_since_start or 0) + error.pause > _LONGEST_BUSY
        # A server that has answered may be restarting. One that never has is not there.
        if error.cause == "unreachable" and not self._has_answered:
            return True
        return state.attempt_number >= _TRIES.get(error.cause, 1)

    async def _request(self, question: Question, seconds: float) -> Reply:
        """Sends the request again for as long as its refusal says what to change."""
        is_limited = True
        while True:
            await self.gate.reopened()
            dialect, started = self.dialect, time.monotonic()
            self.usage.requests += 1
            body = dialect.body(self.endpoint.model, question, is_limited)
            response = await self._connection.post(body, seconds)
            if response.status == 200 and (done := read_completion(response.data, question)):
                self._has_answered = True
                self.usage.prompt_tokens += done.prompt_tokens
                self.usage.answer_tokens += done.answer_tokens
                if done.reply.ending == "cut off" and done.has_reasoned and not dialect.reasons:
                    self.dialect = self.dialect._replace(reasons=True)
                    continue
                # A server that takes requests in turn would make more of them time out.
                if time.monotonic() - started < self._connection.timeout / 4:
                    self.gate.widen()
                return done.reply
            failure = self._connection.failure(response)
            if isinstance(failure, EndpointError):
                raise failure
            if failure.cause == "length" and is_limited:
                is_limited = False  # vLLM counts the limit itself against the model's context.
            elif failure.cause in ("request", "fault") and dialect.after(str(failure)) != dialect:
                self.dialect = dialect.after(str(failure))._replace(reasons=self.dialect.reasons)
            else:
                raise failure


class Asker:
    """Asks the questions of one call. After an error that ends the run, it sends nothing more."""

    def __init__(self, client: Client, budget: int | None, redo: Redo | None, keeps: bool) -> None:
        self._client, self._budget, self._redo, self._keeps = client, budget, redo, keeps
        self._failure: DragomanError | None = None
        self._reserved = 0
        self._settled = asyncio.Event()

    def ask(self, question: Question) -> Future[Reply]:
        return asyncio.run_coroutine_threadsafe(self._reply(question), _event_loop(os.getpid()))

    def finish(self) -> None:
        """Says that the call has all its replies."""

        async def end_redo() -> None:
            self._client.answers.end_redo()

        if self._redo and self._keeps:
            asyncio.run_coroutine_threadsafe(end_redo(), _event_loop(os.getpid())).result()

    @cached_property
    def _since(self) -> float:
        return self._client.answers.begin_redo(self._redo) if self._redo else 0

    async def _reply(self, question: Question) -> Reply:
        client = self._client
        if self._keeps and (reply := client.answers.get(question, self._since)):
            client.usage.reused += 1
            return reply
        # A request keeps its slot while it waits for a retry, which holds the others back.
        async with client.gate.slot():
            most = estimated_prompt(question) + client.dialect.room(question)
            await self._afford(most)
            self._reserved += most
            try:
                reply = await client.reply(question)
            except DragomanError as error:
                self._failure = error
                raise
            finally:
                self._reserved -= most
                self._settled.set()
        if self._keeps and reply.ending != "failed":
            client.answers.put(question, reply)
        return reply

    async def _afford(self, tokens: int) -> None:
        """Waits until the budget would hold even if every answer took all its room."""
        usage, budget = self._client.usage, self._budget
        while not self._failure and budget and usage.tokens + self._reserved + tokens > budget:
            if self._reserved:
                self._settled.clear()
                await self._settled.wait()
            else:
                self._failure = EndpointError(
                    f"the next request could pass the budget of {budget:,} tokens, of which "
                    f"{usage.tokens:,} are spent; raise --token-budget, or run again to go on"
                )
        if self._failure:
            raise self._failure
