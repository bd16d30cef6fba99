"""What the server does, whichever protocol asks for it."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from dragoman.documents import formats
from dragoman.documents.document import Document, Malformed, Reading
from dragoman.documents.job import distinct, fill, written
from dragoman.documents.sampling import language_sample
from dragoman.errors import InputError
from dragoman.pipeline.draft import Finished
from dragoman.pipeline.settings import Translation, check_text
from dragoman.server.metrics import Metrics
from dragoman.server.refusal import overloaded
from dragoman.server.scheduler import Progress, Scheduler
from dragoman.server.settings import MAX_TEXTS
from dragoman.server.shelf import Leg, Shelf
from dragoman.text.detection import Detected, detect
from dragoman.text.marked import Marked
from dragoman.translator import Options, Translator


@dataclass(frozen=True)
class Order:
    source: str | None
    """None is to be detected."""
    target: str
    alternatives: int = 0
    split: bool = True
    glossary: Mapping[str, str] | None = None
    progress: Progress = field(default=lambda share: None)


class Answer(NamedTuple):
    translation: Translation
    detected: Detected
    way: list[Leg]

    @property
    def pivot(self) -> str | None:
        return self.way[0].target if len(self.way) > 1 else None


class Service:
    def __init__(self, shelf: Shelf, max_queue: int) -> None:
        self.shelf = shelf
        self._scheduler = scheduler = Scheduler()
        self._max_queue = max_queue
        self._queued = 0
        self.metrics = Metrics(
            queued_requests=lambda: self._queued,
            sentences_in_flight=lambda: scheduler.in_flight,
            loaded_models=lambda: len(shelf.loaded),
        )

    @contextmanager
    def place(self) -> Iterator[None]:
        """In the queue."""
        if self._queued >= self._max_queue:
            raise overloaded("requests")
        self._queued += 1
        try:
            yield
        finally:
            self._queued -= 1

    async def detect(self, texts: Sequence[str]) -> list[Detected]:
        expected = [*self.shelf.sources, *self.shelf.languages]
        return await asyncio.to_thread(lambda: [detect(text, expected) for text in texts])

    async def translate(
        self, texts: Sequence[str], order: Order, html: bool = False
    ) -> list[Answer]:
        if len(texts) > MAX_TEXTS:
            raise InputError(f"there are over {MAX_TEXTS:,} texts; send them in several requests")
        for text in texts:
            check_text(text)
        with self.place():
            given = order.source and [Detected(order.source, 1.0)] * len(texts)
            detected = given or await self.detect(texts)
            ways = {
                found.language: self.shelf.way(found.language, order.target) for found in detected
            }
            answers: dict[int, Answer] = {}
            for source, way in ways.items():
                chosen = [i for i, found in enumerate(detected) if found.language == source]
                some = [texts[i] for i in chosen]
                if html:
                    done = await self._pages(some, replace(order, source=source), way)
                else:
                    done = [each.translation for each in await self._along(way, some, order)]
                answers |= {
                    i: Answer(t, detected[i], way) for i, t in zip(chosen, done, strict=True)
                }
            return [answers[i] for i in range(len(texts))]

    async def translate_file(self, data: bytes, format: str, order: Order) -> tuple[bytes, Answer]:
        """The answer has the warnings, and in place of a text all that was read."""
        if not order.source:
            [found] = await self.detect([await asyncio.to_thread(language_sample, format, data)])
        else:
            found = Detected(order.source, 1.0)
        way = self.shelf.way(found.language, order.target)
        reading = Reading(found.language, order.target)
        document = await asyncio.to_thread(formats.read, format, data, reading)
        [warnings] = await self._fill([document], order, way)
        text = "".join(segment.source.text for segment in document.segments)
        answer = Answer(Translation(text, warnings=warnings), found, way)
        return await asyncio.to_thread(written, document), answer

    async def _pages(self, texts: Sequence[str], order: Order, way: list[Leg]) -> list[Translation]:
        # A byte order mark outweighs any charset that the page declares.
        pages, reading = (
            (text.encode("utf-8-sig") for text in texts),
            Reading(order.source, order.target),
        )
        try:
            documents = await asyncio.to_thread(
                lambda: [formats.read("html", p, reading) for p in pages]
            )
            warnings = await self._fill(documents, order, way)
            outputs = await asyncio.to_thread(lambda: list(map(written, documents)))
        except Malformed as error:
            raise InputError(f"the HTML{error}") from None
        done = zip(outputs, warnings, strict=True)
        return [Translation(data.decode("utf-8-sig"), warnings=found) for data, found in done]

    async def _fill(
        self, documents: list[Document], order: Order, way: list[Leg]
    ) -> list[tuple[str, ...]]:
        """Gives each one's warnings."""
        groups = [distinct(document.segments) for document in documents]
        sources = [group[0].source for each in groups for group in each]
        done = await self._along(way, sources, replace(order, alternatives=0))
        results = ((each.marked, each.translation.warnings) for each in done)
        return [tuple(fill(each, results)) for each in groups]

    async def _along(
        self, way: list[Leg], texts: Sequence[str | Marked], order: Order
    ) -> list[Finished]:
        marked = (text if isinstance(text, Marked) else Marked(text) for text in texts)
        done = [Finished(Translation(text.text), text) for text in marked]
        self.metrics.characters.inc(sum(len(each.marked.text) for each in done))
        for n, leg in enumerate(way):
            options = Options(split=order.split)
            if leg is way[-1]:
                options["alternatives"] = order.alternatives
            if order.glossary:
                # A term takes its final form on the first leg, and is then left alone.
                kept = {term: term for term in order.glossary.values()}
                options["glossary"] = kept if n else order.glossary

            def progress(share: float, n: int = n) -> None:
                order.progress((n + share) / len(way))

            async with self.shelf.using(leg) as model:
                settings = Translator(model, self.shelf.compute)._settings(options)
                new = await asyncio.wrap_future(
                    self._scheduler.submit(model, texts, settings, progress)
                )
            done = [_with_warnings(after, before) for after, before in zip(new, done, strict=True)]
            texts = [
                d.marked if isinstance(t, Marked) else d.marked.text
                for d, t in zip(done, texts, strict=True)
            ]
        return done


def _with_warnings(after: Finished, before: Finished) -> Finished:
    warnings = (*before.translation.warnings, *after.translation.warnings)
    return after._replace(translation=replace(after.translation, warnings=warnings))
