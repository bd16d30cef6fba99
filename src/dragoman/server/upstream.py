"""Keeps an endpoint's troubles from the clients: its errors are for the operator, and the requests
that wait for it leave room for others."""

import logging
import re
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from dragoman.errors import EndpointError
from dragoman.models.routing.endpoint import Endpoint
from dragoman.pipeline.records import UNANSWERED, Finished
from dragoman.runtime.plan import Plan
from dragoman.server.refusal import Refusal, overloaded

_QUIET_SECONDS = 600  # A failure that was not seen for this long is news again.
_QUOTATION = re.compile(rf"{UNANSWERED} \(([^:)]*).*", re.DOTALL)  # It ends its warning.
log = logging.getLogger("dragoman")


def check_settings(endpoint: Endpoint) -> None:
    """Refuses a malformed key or time-out. It sends nothing, so the endpoint may start later."""
    from dragoman.runtime.endpoint.connection import Connection

    Connection(endpoint)


def asks_chat_model(plan: Plan) -> bool:
    return bool(plan.route.chat or (plan.escalation and plan.escalation.route.chat))


class Share:
    """The part of the server's places that work for a slow, strong model may hold."""

    def __init__(self, places: int, has_others: bool, what: str) -> None:
        """`has_others` says whether there are local models, for which a quarter is kept."""
        self._most = max(1, 3 * places // 4) if has_others else places
        self._what, self._held, self._lock = what, 0, threading.Lock()

    def check(self) -> None:
        if self._held >= self._most:
            raise overloaded(self._what)

    @contextmanager
    def place(self, plan: Plan) -> Iterator[None]:
        if not asks_chat_model(plan):
            yield
            return
        with self._lock:
            self.check()
            self._held += 1
        try:
            yield
        finally:
            with self._lock:
                self._held -= 1


class Screen:
    """Takes a model's name and an endpoint's own words out of what clients are sent."""

    def __init__(self) -> None:
        self._seen: dict[str, float] = {}
        self._lock = threading.Lock()

    def screened(self, results: Iterable[Finished]) -> Iterator[Finished]:
        try:
            yield from map(self._screened, results)
        except EndpointError as error:
            # The endpoint's words are in brackets, and may differ each time.
            self._log_once(str(error).partition(" (")[0], f"error: {error}")
            raise Refusal(
                502, "the server's model does not answer; try again later, or tell its operator"
            ) from None

    def _screened(self, done: Finished) -> Finished:
        translation = replace(done.translation, model="")
        if translation.warnings:
            sentences = (replace(s, warnings=self._cut(s.warnings)) for s in translation.sentences)
            warnings = self._cut(translation.warnings)
            translation = replace(translation, warnings=warnings, sentences=tuple(sentences))
        return done._replace(translation=translation)

    def _cut(self, warnings: Iterable[str]) -> tuple[str, ...]:
        def unquoted(found: re.Match[str]) -> str:
            # Only the status is logged, since what is said of one text may quote that text.
            status = re.match(r"HTTP \d{3}", found[1])
            notice = f"{UNANSWERED} for a text ({status[0] if status else 'no usable response'})"
            self._log_once(notice, notice)
            return UNANSWERED

        return tuple(_QUOTATION.sub(unquoted, warning) for warning in warnings)

    def _log_once(self, cause: str, message: str) -> None:
        now = time.monotonic()
        with self._lock:
            last, self._seen[cause] = self._seen.get(cause), now
        if last is None or now - last > _QUIET_SECONDS:
            log.error("%s", message)
