"""What the server does, whichever protocol asks for it."""

import asyncio
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

from cachetools import LRUCache

from dragoman.checkpoint.decoder_folder import DecoderFolder
from dragoman.documents.core.document import Malformed, Reading
from dragoman.errors import InputError, ModelError
from dragoman.models.routing.detection import (
    Detected,
    detect_each,
    detect_together,
    seeming_language,
)
from dragoman.models.routing.endpoint import Endpoint
from dragoman.models.routing.router import Route, named_pairs
from dragoman.pipeline.records import Finished, Sentence, Translation, characters
from dragoman.pipeline.settings import check_text
from dragoman.runtime.executor import Caller, Executor
from dragoman.runtime.long_texts import LongTexts
from dragoman.runtime.plan import Plan
from dragoman.server import codes, upstream
from dragoman.server.advice import for_client
from dragoman.server.metrics import Metrics
from dragoman.server.offer import takes_instructions
from dragoman.server.orders import Answer, Markup, Order, Sent
from dragoman.server.plans import Plans, with_context
from dragoman.server.recordings import SUFFIXES, Recordings, Sound
from dragoman.server.refusal import overloaded
from dragoman.server.settings import MAX_RUNNING_UPLOADS, MAX_TEXTS
from dragoman.server.short_requests import urgency_of, without_thread
from dragoman.server.subtitles import Subtitler
from dragoman.speech.choosing import DEFAULT_MODEL
from dragoman.speech.transcript import Transcript
from dragoman.text.languages import name as language_name
from dragoman.text.languages import primary
from dragoman.text.marked import Marked
from dragoman.text.wrapping import unwrapped
from dragoman.workflows.documents import (
    NOTHING,
    Files,
    language_sample,
    sample_of,
    translate_documents,
)
from dragoman.workflows.isolation import OpenedInChild, Readers
from dragoman.workflows.review.checked import Checked

T = TypeVar("T")
_SMALL = 1 << 14  # Bytes or characters. Reading this much takes no noticeable time.
_PAGES_AT_ONCE = 8  # The most requests whose markup is read at once, each in a process.
_KEPT_PLANS = 256
_UNINSTRUCTED = "the instructions were not used, since the model for its language follows none"
_NOT_BILINGUAL = "it has only the translation, since its format has no place for both languages"
_GUESSED = "its language is only a guess, so name the source language if you know it"
_MATCH = "from the memory"


class _Document(NamedTuple):
    data: bytes
    summary: Translation
    """The document's warnings, risk and doubtful sentences, with an empty text."""
    segments: Sequence[Checked]
    matches: int


class _Text(NamedTuple):
    translation: Translation
    segments: Sequence[Checked] = ()
    matches: int = 0


class Service:
    """The service's models are fixed at the start, so no request can name a model or a path."""

    def __init__(
        self, plans: Plans, executor: Executor, max_queue: int, recordings: Recordings | None = None
    ) -> None:
        folders = [folder for router in plans.routers for folder in router.folders]
        for folder in folders:
            if not named_pairs(folder.config):
                raise ModelError(
                    f"{folder.name} names no languages to translate; serve another model"
                )
        chats = [router.chat for router in plans.routers]
        for decoder in {chat for chat in chats if isinstance(chat, DecoderFolder)}:
            executor.models.set_aside(decoder.name, decoder.config.spec.parameters)
            executor.chat_models.decoder(decoder)
        for folder in filter(None, [*folders, plans.encoder]):
            if not executor.models.fit_together([folder]):
                megabytes = executor.models.size(folder) >> 20
                raise InputError(f"{folder.name} needs {megabytes} MB; raise --max-memory")
        if not plans.offer.router.sources:
            raise ModelError("the model has no list of languages to offer; serve another model")
        for endpoint in (chat for chat in chats if isinstance(chat, Endpoint)):
            upstream.check_settings(endpoint)
        plans.warn_of_unused()
        self.offer, self.router = plans.offer, plans.offer.router
        self.executor = executor
        self._plans = plans
        self._kept_plans: LRUCache[tuple[str, Order], Plan] = LRUCache(_KEPT_PLANS)
        self._subtitler = Subtitler(recordings, plans, self._file) if recordings else None
        self.recording_suffixes = SUFFIXES if recordings else []
        self._screen = upstream.Screen()
        is_mixed = bool(self.router.folders)
        self._text_share = upstream.Share(max_queue, is_mixed, "requests")
        self._file_share = upstream.Share(MAX_RUNNING_UPLOADS, is_mixed, "documents")
        self._long_texts = LongTexts(executor)
        self._file_readers = Readers(MAX_RUNNING_UPLOADS)
        # Small pages have readers of their own, so that they never wait for large ones.
        self._small_readers, self._large_readers = Readers(_PAGES_AT_ONCE), Readers(_PAGES_AT_ONCE)
        # A request in hand may have a thread, which mostly waits.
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

    def admit_file(self, order: Order) -> None:
        """Refuses at once what would fail, since a file's failure is learnt only by asking."""
        self.offer.check(order)
        if order.source and self.offer.route(order.source, order.target).chat:
            self._file_share.check()

    async def detect(self, texts: Sequence[str]) -> Detected:
        """Nothing is being translated, so target languages are as likely as source languages."""
        served = [*self.router.sources, *self.router.languages]
        return await self.run_queued(lambda _: detect_together(texts, served))

    def seeming_language(self, text: str, named: str) -> str | None:
        return seeming_language(text, named, codes.likely_sources(self.router))

    def own_plan(self, route: Route, order: Order) -> Plan:
        """The plan for the route's own model, with the team's settings. Nothing is escalated."""
        return self._plans.plan(route, order, escalates=False)

    async def translate(
        self, texts: Sequence[str], order: Order, markup: Markup | None = None
    ) -> list[Answer]:
        if len(texts) > MAX_TEXTS:
            raise InputError(f"there are over {MAX_TEXTS:,} texts; send them in several requests")
        for text in (*texts, order.context, order.instructions):
            check_text(text)
        with self.place():
            return await self._texts(texts, order, markup)

    async def translate_segments(
        self, texts: Sequence[Marked], plan: Plan, order: Order
    ) -> list[Translation]:
        def work(cancelled: threading.Event) -> list[Translation]:
            return [each.translation for each in self._along(plan, order, cancelled, texts)]

        return await self.run_queued(work)

    async def translate_file(self, sent: Sent | Sound, order: Order) -> tuple[bytes, Answer]:
        """The answer has the warnings. Its text is all the source text that was read."""
        if isinstance(sent, Sound):
            return await self.run(partial(self.require_speech().file, sent, order))
        return await self.run(partial(self._file, sent, order))

    async def transcribe(self, sound: Sound, order: Order) -> Transcript:
        return await self.run(partial(self.require_speech().transcript, sound, order))

    def require_speech(self) -> Subtitler:
        if not self._subtitler:
            raise InputError(
                "the server has no model for speech; its operator can add one with `dragoman "
                f"serve -m {DEFAULT_MODEL}`"
            )
        return self._subtitler

    def _sources(self, texts: Sequence[str], order: Order) -> list[Detected]:
        if order.source:
            return [Detected(order.source, 1.0)] * len(texts)
        return detect_each(texts, codes.likely_sources(self.router))

    async def _texts(
        self, texts: Sequence[str], order: Order, markup: Markup | None
    ) -> list[Answer]:
        order = replace(order, alternatives=0) if markup else order
        if order.source:
            detected = self._sources(texts, order)
        else:
            detected = await self.run(lambda _: self._sources(texts, order))
        languages = dict.fromkeys(found.language for found in detected)
        answers: dict[int, Answer] = {}
        # All are planned first, so that no model is asked for a request that is then refused.
        try:
            plans = [await self._kept_plan(source, order) for source in languages]
        except InputError as error:
            if len(detected) == 1 and detected[0].is_guess:
                raise InputError(f"{error}; {_GUESSED}") from None
            raise
        for source, plan in zip(languages, plans, strict=True):
            chosen = [i for i, found in enumerate(detected) if found.language == source]
            some = [texts[i] for i in chosen]
            if not plan:
                done = [_unserved(text, source, order.target) for text in some]
            else:
                with self._text_share.place(plan):
                    if markup:
                        done = await self.run(partial(self._pages, some, markup, plan, order))
                    else:
                        done = await self._plain(some, plan, order)
            pivot = plan.route.pivot if plan else None
            for i, (translation, segments, matches) in zip(chosen, done, strict=True):
                if plan and not plan.route.translates:
                    translation = _passed_on_a_guess(translation, detected[i])
                answers[i] = Answer(translation, detected[i], pivot, segments, matches)
        return [answers[i] for i in range(len(texts))]

    async def _kept_plan(self, source: str, order: Order) -> Plan | None:
        """Planning may read files, so it takes a thread. No text of a client's is kept."""
        has_text = order.glossary is not None or order.instructions or order.context
        is_common = not has_text and order.encoding == "utf-8"
        if is_common and (plan := self._kept_plans.get((source, order))):
            return plan
        plan = await self.run(lambda _: self._plan_from(source, order))
        if is_common and plan:
            self._kept_plans[source, order] = plan
        return plan

    def _plan_from(self, source: str, order: Order) -> Plan | None:
        """None if the order lets texts in this language pass untranslated."""
        try:
            route = self.offer.route(source, order.target)
        except InputError:
            # A language that the client has named wrongly is the fault of the whole request.
            may_pass = order.passes_unserved and not order.source
            if may_pass and next(self.offer.routes(None, order.target), None):
                return None
            raise
        return self._plans.plan(route, order)

    async def _plain(self, texts: Sequence[str], plan: Plan, order: Order) -> list[_Text]:
        size = sum(map(len, texts))
        if plan.route.translates and not order.keeps_lines:
            language, wrapped = primary(plan.route.source or "en"), texts
            texts = await self.read(lambda: [unwrapped(text, language) for text in wrapped], size)
        urgency = 0 if order.context else urgency_of(texts, size, order.alternatives)
        if urgency and (done := await without_thread(self.executor, texts, plan, urgency)):
            self.metrics.characters.inc(size)
            done = list(self._screen.screened(done))
        else:
            done = await self.run(
                lambda cancelled: list(self._along(plan, order, cancelled, texts))
            )
        return [_Text(each.translation, (), _matches(each.translation)) for each in done]

    def _pages(
        self,
        texts: Sequence[str],
        markup: Markup,
        plan: Plan,
        order: Order,
        cancelled: threading.Event,
    ) -> list[_Text]:
        # A byte order mark outweighs any charset that the page declares.
        pages = [text.encode("utf-8-sig") for text in texts]
        files = Files(markup.read, pages, _reading(plan))
        readers = self._small_readers if sum(map(len, pages)) <= _SMALL else self._large_readers
        try:
            opened = OpenedInChild(readers, cancelled, files)
            done = self._documents(opened, plan, order, cancelled)
        except Malformed as error:
            raise InputError(for_client(f"the {markup.name}{error}")) from None
        return [
            _Text(replace(summary, text=data.decode("utf-8-sig")), segments, matches)
            for data, summary, segments, matches in done
        ]

    def _file(self, sent: Sent, order: Order, cancelled: threading.Event) -> tuple[bytes, Answer]:
        name, format, data = sent
        open = partial(OpenedInChild, self._file_readers, cancelled)
        sample = "" if order.source else language_sample(format.read, data, order.encoding, open)
        [found] = self._sources([sample], order)
        order.detected(found)
        route = self.offer.route(found.language, order.target)
        plan = self._plans.plan(route, order)
        reading = _reading(plan, order.encoding, name)
        reading = replace(reading, bilingual=order.bilingual and bool(format.parallel))
        with self._file_share.place(plan):
            opened = open(Files(format.read, [data], reading))
            [done] = self._documents(opened, plan, order, cancelled, name)
        data, summary, segments, matches = done
        seeming = order.source and self.seeming_language(sample_of(opened.units[0]), order.source)
        text = "".join(unit.source.text for unit in opened.units[0])
        warnings = summary.warnings if segments else (*summary.warnings, NOTHING)
        if order.instructions and route.translates and not takes_instructions(route):
            warnings = (_UNINSTRUCTED, *warnings)
        if order.bilingual and not reading.bilingual:
            warnings = (_NOT_BILINGUAL, *warnings)
        summary = replace(summary, text=text, warnings=warnings)
        return data, Answer(summary, found, route.pivot, segments, matches, seeming)

    def _documents(
        self,
        opened: OpenedInChild,
        plan: Plan,
        order: Order,
        cancelled: threading.Event,
        name: str = "",
    ) -> list[_Document]:
        doubtful: dict[Marked, list[Sentence]] = {}
        matches: dict[Marked, int] = {}
        segments: list[Checked] = []

        def translate(texts: Sequence[Marked]) -> Iterator[Finished]:
            done = self._along(plan, order, cancelled, texts)
            for text, finished in zip(texts, done, strict=True):
                if finished.translation.review:
                    doubtful[text] = [s for s in finished.translation.sentences if s.review]
                if count := _matches(finished.translation):
                    matches[text] = count
                yield finished

        def observe(segment: Checked) -> None:
            pair = {"source_language": plan.route.source, "target_language": plan.route.target}
            segments.append(replace(segment, file=name, **pair))  # type: ignore[arg-type]

        documents, at = [], 0
        done = translate_documents(opened, translate, reuse=True, observe=observe)
        for units, (data, warnings, _) in zip(opened.units, done, strict=True):
            own = segments[at : (at := at + len(units))]
            counts = [matches.get(unit.source, 0) for unit in units]
            own = [replace(s, state=_MATCH) if n else s for s, n in zip(own, counts, strict=True)]
            summary = Translation(
                "",
                warnings=tuple(map(for_client, warnings)),
                sentences=tuple(s for unit in units for s in doubtful.get(unit.source, ())),
                risk=max((each.risk for each in own if each.risk is not None), default=None),
            )
            documents.append(_Document(data, summary, own, sum(counts)))
        return documents

    def _along(
        self, plan: Plan, order: Order, cancelled: threading.Event, texts: Sequence[str | Marked]
    ) -> Iterator[Finished]:
        self.metrics.characters.inc(size := sum(len(characters(text)) for text in texts))
        caller = Caller(urgency=urgency_of(texts, size, order.alternatives), cancelled=cancelled)
        if order.context.strip():
            plan = with_context(plan, order.context, self.executor, caller)
        # Another process would load a strong model for itself, outside --max-memory.
        if not plan.escalation and self._long_texts.takes(texts, plan):
            done = self._long_texts.translate(texts, plan, cancelled)
        else:
            done = self.executor.translate(texts, plan, caller)
        for count, finished in enumerate(self._screen.screened(done), 1):
            order.progress(count / len(texts))
            yield finished


def _matches(translation: Translation) -> int:
    return sum(sentence.origin == "memory" for sentence in translation.sentences)


def _passed_on_a_guess(translation: Translation, found: Detected) -> Translation:
    """A word such as "Error" may be taken for the target language, and so come back as it is."""
    if not (found.is_guess and found.confidence):  # A text with no words has no confidence.
        return translation
    warning = f"not translated, since it may be {language_name(found.language)} already; {_GUESSED}"
    return replace(translation, warnings=(*translation.warnings, warning))


def _unserved(text: str, source: str, target: str) -> _Text:
    pair = f"from {language_name(source)} to {language_name(target)}"
    return _Text(Translation(text, warnings=(f"not translated: the server has no model {pair}",)))


def _reading(plan: Plan, encoding: str = "utf-8", name: str = "") -> Reading:
    route = plan.route
    return Reading(route.source, route.target, encoding, name=name, briefs=plan.uses_briefs)
