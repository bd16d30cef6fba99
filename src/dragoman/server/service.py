"""What the server does, whichever protocol asks for it."""

import asyncio
import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, TypeVar

from dragoman.checkpoint.config import LanguagePair
from dragoman.checkpoint.folder import Leg
from dragoman.documents import formats
from dragoman.documents.core.document import Malformed, Reading
from dragoman.documents.formats import Format
from dragoman.errors import InputError, ModelError
from dragoman.models.routing.choosing import missing_pair
from dragoman.models.routing.detection import Detected, detect_each
from dragoman.models.routing.router import NoRouteError, Route, Router, listed, named_pairs
from dragoman.pipeline.records import Finished, Sentence, Translation, characters
from dragoman.pipeline.settings import check_text
from dragoman.runtime.encoder import encoder_leg
from dragoman.runtime.executor import Caller, Executor
from dragoman.runtime.long_texts import LongTexts
from dragoman.runtime.plan import Options, Plan, Planner
from dragoman.server.advice import for_client
from dragoman.server.metrics import Metrics
from dragoman.server.refusal import overloaded
from dragoman.server.settings import MAX_RUNNING_UPLOADS, MAX_TEXTS
from dragoman.server.team import Team
from dragoman.text.address import Formality
from dragoman.text.languages import primary, same, script
from dragoman.text.marked import Marked
from dragoman.text.wrapping import unwrapped
from dragoman.workflows.documents import NOTHING, Files, Read, language_sample, translate_documents
from dragoman.workflows.isolation import OpenedInChild, Readers
from dragoman.workflows.review.checked import Checked

T = TypeVar("T")
# Each pair of limits, on characters and sentences, that a request meets raises its priority.
_URGENT = ((2000, 48), (500, 12))
_SENTENCE_END = re.compile(r"[.!?…]\s|[\n\t。！？]")
_SMALL = 1 << 14  # Bytes or characters. Reading this much takes no noticeable time.
_CONTEXT_CHARACTERS = 1000  # Only the end of a context fits a model's window.
_CONTEXT_SENTENCES = 3
_PAGES_AT_ONCE = 8  # The most requests whose markup is read at once, each in a process.


@dataclass(frozen=True)
class Order:
    source: str | None
    """None means that the language is to be detected."""
    target: str
    alternatives: int = 0
    split: bool = True
    keeps_lines: bool = True
    """Whether a line break in plain text ends a sentence."""
    glossary: Mapping[str, str] | None = None
    """The request's own terms. They are added to the team's, and win."""
    formality: Formality | None = None
    context: str = ""
    """Text in the source language that comes before each of the texts, and is not translated."""
    encoding: str = "utf-8"
    """The encoding of a file that declares none."""
    progress: Callable[[float], None] = field(default=lambda share: None)
    detected: Callable[[Detected], None] = field(default=lambda found: None)
    """This is called with a file's language, even if no model serves that language."""


class Markup(NamedTuple):
    """How a request's texts are read, if they are not plain."""

    name: str
    """The markup's name in the protocol."""
    read: Read

    @classmethod
    def named(cls, name: str) -> "Markup":
        return cls(name.upper(), formats.named(name).read)


class Sent(NamedTuple):
    """A file that a client has uploaded."""

    name: str
    format: Format
    data: bytes


class Answer(NamedTuple):
    translation: Translation
    """For markup or a file, its `sentences` are only those that need review."""
    detected: Detected
    pivot: str | None
    segments: Sequence[Checked] = ()
    """The segments of markup or a file, in order. It is empty if there is nothing to translate."""


class _Document(NamedTuple):
    data: bytes
    summary: Translation
    """The document's warnings, risk and doubtful sentences, with an empty text."""
    segments: Sequence[Checked]


class Service:
    """The service's models are fixed at the start, so no request can name a model or a path."""

    def __init__(
        self,
        router: Router,
        executor: Executor,
        max_queue: int,
        team: Team | None = None,
        check: bool = False,
    ) -> None:
        """With `check`, every translation gets the second opinion."""
        self._encoder = encoder_leg(None, None).folder if check else None
        for folder in router.folders:
            if not named_pairs(folder.config):
                raise ModelError(
                    f"{folder.name} names no languages to translate; serve another model"
                )
        for folder in filter(None, [*router.folders, self._encoder]):
            if not executor.models.fit_together([folder]):
                megabytes = executor.models.size(folder) >> 20
                raise InputError(f"{folder.name} needs {megabytes} MB; raise --max-memory")
        self.router = router
        self.executor = executor
        self._team = team or Team(router)
        self._planner = Planner()
        self._long_texts = LongTexts(executor)
        self._file_readers = Readers(MAX_RUNNING_UPLOADS)
        # Small pages have readers of their own, so that they never wait for large ones.
        self._small_readers, self._large_readers = Readers(_PAGES_AT_ONCE), Readers(_PAGES_AT_ONCE)
        # Each request in hand has a thread, which mostly waits.
        self._threads = ThreadPoolExecutor(max_queue + MAX_RUNNING_UPLOADS, "dragoman-request")
        self._max_queue = max_queue
        self._queued = 0
        self.metrics = Metrics(
            queued_requests=lambda: self._queued,
            sentences_in_flight=lambda: executor.in_flight + self._long_texts.in_flight,
            loaded_models=lambda: len(executor.models.loaded),
        )

    @contextmanager
    def place(self) -> Iterator[None]:
        """Holds a place in the queue of requests, or refuses the request if the queue is full."""
        if self._queued >= self._max_queue:
            raise overloaded("requests")
        self._queued += 1
        try:
            yield
        finally:
            self._queued -= 1

    async def run(self, work: Callable[[threading.Event], T]) -> T:
        """Runs `work` on a thread. Its event is set once nobody waits for the result."""
        cancelled = threading.Event()
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work, cancelled)
        finally:
            cancelled.set()

    async def run_queued(self, work: Callable[[threading.Event], T]) -> T:
        with self.place():
            return await self.run(work)

    async def read(self, work: Callable[[], T], size: int) -> T:
        """Does work that grows with a request's size, on a thread unless `size` is small."""
        return work() if size <= _SMALL else await asyncio.to_thread(work)

    def route(self, source: str, target: str) -> Route:
        if same(source, target) and script(source) == script(target):
            return Route(source, target, ())
        try:
            return self.router.route(source, target)
        except NoRouteError:
            # Its own message names the models' folders, which are not for clients.
            pairs = [pair for f in self.router.folders for pair in named_pairs(f.config)]
            one, other = missing_pair(self.router, source, target)
            raise InputError(
                f"the server has no model from {source} to {target}, only for "
                f"{listed(dict.fromkeys(map('-'.join, pairs)))}; its operator can add one with "
                f"`dragoman models pull --from {one} --to {other}`"
            ) from None

    async def detect(self, texts: Sequence[str]) -> list[Detected]:
        """Nothing is being translated, so target languages are as likely as source languages."""
        served = [*self.router.sources, *self.router.languages]
        return await self.run_queued(lambda _: detect_each(texts, served))

    async def translate(
        self, texts: Sequence[str], order: Order, markup: Markup | None = None
    ) -> list[Answer]:
        if len(texts) > MAX_TEXTS:
            raise InputError(f"there are over {MAX_TEXTS:,} texts; send them in several requests")
        for text in (*texts, order.context):
            check_text(text)
        return await self.run_queued(partial(self._texts, texts, order, markup))

    async def translate_segments(
        self, texts: Sequence[Marked], route: Route, order: Order
    ) -> list[Translation]:
        done = await self.run_queued(lambda left: list(self._along(route, order, left, texts)))
        return [each.translation for each in done]

    async def translate_file(self, sent: Sent, order: Order) -> tuple[bytes, Answer]:
        """The answer has the warnings. Its text is all the source text that was read."""
        return await self.run(partial(self._file, sent, order))

    def _sources(self, texts: Sequence[str], order: Order) -> list[Detected]:
        if order.source:
            return [Detected(order.source, 1.0)] * len(texts)
        return detect_each(texts, self.router.sources)

    def _texts(
        self, texts: Sequence[str], order: Order, markup: Markup | None, cancelled: threading.Event
    ) -> list[Answer]:
        detected = self._sources(texts, order)
        languages = dict.fromkeys(found.language for found in detected)
        answers: dict[int, Answer] = {}
        for source, route in [(code, self.route(code, order.target)) for code in languages]:
            chosen = [i for i, found in enumerate(detected) if found.language == source]
            some = [texts[i] for i in chosen]
            if markup:
                done = self._pages(some, markup, route, order, cancelled)
            else:
                if route.legs and not order.keeps_lines:
                    some = [unwrapped(text, primary(source)) for text in some]
                done = [(f.translation, ()) for f in self._along(route, order, cancelled, some)]
            for i, (translation, segments) in zip(chosen, done, strict=True):
                answers[i] = Answer(translation, detected[i], route.pivot, segments)
        return [answers[i] for i in range(len(texts))]

    def _pages(
        self,
        texts: Sequence[str],
        markup: Markup,
        route: Route,
        order: Order,
        cancelled: threading.Event,
    ) -> list[tuple[Translation, Sequence[Checked]]]:
        # A byte order mark outweighs any charset that the page declares.
        pages = [text.encode("utf-8-sig") for text in texts]
        files = Files(markup.read, pages, Reading(route.source, route.target))
        readers = self._small_readers if sum(map(len, pages)) <= _SMALL else self._large_readers
        try:
            opened = OpenedInChild(readers, cancelled, files)
            done = self._documents(opened, route, order, cancelled)
        except Malformed as error:
            raise InputError(for_client(f"the {markup.name}{error}")) from None
        return [(replace(d.summary, text=d.data.decode("utf-8-sig")), d.segments) for d in done]

    def _file(self, sent: Sent, order: Order, cancelled: threading.Event) -> tuple[bytes, Answer]:
        name, format, data = sent
        open = partial(OpenedInChild, self._file_readers, cancelled)
        sample = "" if order.source else language_sample(format.read, data, order.encoding, open)
        [found] = self._sources([sample], order)
        order.detected(found)
        route = self.route(found.language, order.target)
        reading = Reading(route.source, route.target, order.encoding, name=name)
        opened = open(Files(format.read, [data], reading))
        [(data, summary, segments)] = self._documents(opened, route, order, cancelled, name)
        text = "".join(unit.source.text for unit in opened.units[0])
        warnings = summary.warnings if segments else (*summary.warnings, NOTHING)
        summary = replace(summary, text=text, warnings=warnings)
        return data, Answer(summary, found, route.pivot, segments)

    def _documents(
        self,
        opened: OpenedInChild,
        route: Route,
        order: Order,
        cancelled: threading.Event,
        name: str = "",
    ) -> list[_Document]:
        doubtful: dict[Marked, list[Sentence]] = {}
        segments: list[Checked] = []

        def translate(texts: Sequence[Marked]) -> Iterator[Finished]:
            done = self._along(route, replace(order, alternatives=0), cancelled, texts)
            for text, finished in zip(texts, done, strict=True):
                if finished.translation.review:
                    doubtful[text] = [s for s in finished.translation.sentences if s.review]
                yield finished

        def observe(segment: Checked) -> None:
            pair = {"source_language": route.source, "target_language": route.target}
            segments.append(replace(segment, file=name, **pair))  # type: ignore[arg-type]

        documents, at = [], 0
        done = translate_documents(opened, translate, reuse=True, observe=observe)
        for units, (data, warnings, _) in zip(opened.units, done, strict=True):
            own = segments[at : (at := at + len(units))]
            summary = Translation(
                "",
                warnings=tuple(map(for_client, warnings)),
                sentences=tuple(s for unit in units for s in doubtful.get(unit.source, ())),
                risk=max((each.risk for each in own if each.risk is not None), default=None),
            )
            documents.append(_Document(data, summary, own))
        return documents

    def _along(
        self, route: Route, order: Order, cancelled: threading.Event, texts: Sequence[str | Marked]
    ) -> Iterator[Finished]:
        team = self._team.resources(route.source or order.target, order.target)
        options = Options(
            split=order.split,
            alternatives=order.alternatives,
            glossary=order.glossary,
            memory=team.memory,
            formality=order.formality,
        )
        self.metrics.characters.inc(size := sum(len(characters(text)) for text in texts))
        caller = Caller(urgency=_urgency(texts, size, order.alternatives), cancelled=cancelled)
        plan = self._planner.plan(route, options)
        if plan.settings and team.glossary:
            first, *second = plan.settings
            terms = first.glossary.over(team.glossary) if first.glossary else team.glossary
            plan = plan._replace(settings=(replace(first, glossary=terms), *second))
        if order.context.strip():
            plan = self._after(order.context, plan, caller)
        if self._encoder:
            encoder = Leg(self._encoder, LanguagePair(), route.source, route.target)
            plan = plan._replace(encoder=encoder)
        if self._long_texts.takes(texts, plan):
            done = self._long_texts.translate(texts, plan, cancelled)
        else:
            done = self.executor.translate(texts, plan, caller)
        for count, finished in enumerate(done, 1):
            order.progress(count / len(texts))
            yield finished

    def _after(self, context: str, plan: Plan, caller: Caller) -> Plan:
        """Each leg translates the context's last sentences, and then gets them as earlier ones."""
        text, settings = context[-_CONTEXT_CHARACTERS:], []
        for leg, own in zip(plan.route.legs, plan.settings, strict=True):
            plain = replace(own, alternatives=0, split=True, into_pivot=False)
            if plan.route.pivot:  # The glossary and memory are for the route, not for a leg.
                plain = replace(plain, glossary=None, memory=None)
            alone = Plan(Route(leg.source, leg.target, (leg,)), (plain,))
            [done] = self.executor.translate([text], alone, caller)
            sound = [each for each in done.translation.sentences if each.origin != "source"]
            earlier = tuple((each.source, each.text) for each in sound[-_CONTEXT_SENTENCES:])
            settings.append(replace(own, earlier=earlier))
            text = " ".join(translation for _, translation in earlier)
        return plan._replace(settings=tuple(settings))


def _urgency(texts: Sequence[str | Marked], size: int, alternatives: int) -> int:
    if size > _URGENT[0][0]:
        return 0
    ends = sum(len(_SENTENCE_END.findall(characters(text))) for text in texts)
    cost = size * (1 + alternatives // 2)  # Each alternative is one more unpruned hypothesis.
    return sum(cost <= most and len(texts) + ends <= sentences for most, sentences in _URGENT)
