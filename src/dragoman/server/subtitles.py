"""Takes a client's recording to a transcript, and that to the language that was asked for."""

import threading
from collections.abc import Callable
from dataclasses import replace

from dragoman.documents import formats
from dragoman.errors import InputError
from dragoman.models.routing.detection import Detected
from dragoman.runtime.plan import Options
from dragoman.server.advice import for_client
from dragoman.server.orders import Answer, Order, Sent
from dragoman.server.plans import Plans
from dragoman.server.recordings import Hints, Recordings, Sound
from dragoman.speech.choosing import names_among, whisper_suffices
from dragoman.speech.transcript import Transcript
from dragoman.text.languages import name, same_as_written
from dragoman.workflows.summary import Report

TranslateFile = Callable[[Sent, Order, threading.Event], tuple[bytes, Answer]]


class Subtitler:
    def __init__(self, recordings: Recordings, plans: Plans, translate: TranslateFile) -> None:
        self._recordings, self._plans, self._translate = recordings, plans, translate

    def transcript(self, sound: Sound, order: Order, cancelled: threading.Event) -> Transcript:
        """With an empty target, it stays in the spoken language."""
        heard = self._heard(sound, order, cancelled)
        if not (order.target and heard.language) or same_as_written(heard.language, order.target):
            return heard
        data, answer = self._translated(sound, heard, order, cancelled)
        summary = Report(warnings=[f"{sound.name}, {each}" for each in answer.translation.warnings])
        return heard.translated(data.decode(), order.target, summary, sound.name)

    def file(self, sound: Sound, order: Order, cancelled: threading.Event) -> tuple[bytes, Answer]:
        """Answers as for a document."""
        heard = self._heard(sound, order, cancelled)
        data, answer = self._translated(sound, heard, order, cancelled)
        summary = replace(
            answer.translation, warnings=(*heard.warnings, *answer.translation.warnings)
        )
        spoken = Detected(heard.source or order.target, 1.0)
        return data, answer._replace(translation=summary, detected=spoken)

    def _heard(self, sound: Sound, order: Order, cancelled: threading.Event) -> Transcript:
        notices: list[str] = []

        def hints(spoken: str) -> Hints:
            try:
                route = self._plans.offer.route(spoken, order.target or spoken)
            except InputError:
                asked = Options(
                    glossary=order.glossary,
                    formality=order.formality if order.insists_on_formality else None,
                    instructions=order.instructions,
                )
                suffices = whisper_suffices(order.target, asked, order.bilingual)
                if self._recordings.can_translate and suffices:
                    notices.append(
                        f"{sound.name}: Whisper itself translated it, since the server has no "
                        f"model from {name(spoken)} to English"
                    )
                    return Hints(context=order.context, into_english=True)
                order.detected(Detected(spoken, 1.0))
                raise
            order.detected(Detected(spoken, 1.0))
            settings = self._plans.plan(route, order).settings
            glossary = settings[0].glossary if settings else None
            return Hints(tuple(names_among(glossary.entries if glossary else {})), order.context)

        found = self._recordings.transcript(sound, order.source, hints, order.progress, cancelled)
        return replace(found, warnings=[*notices, *map(for_client, found.warnings)])

    def _translated(
        self, sound: Sound, heard: Transcript, order: Order, cancelled: threading.Event
    ) -> tuple[bytes, Answer]:
        sent = Sent(sound.name, formats.named(sound.format), heard.text.encode())
        order = replace(order, source=heard.language or order.target, encoding="utf-8", context="")
        # The client has been told the language and the progress of the recording.
        silent = replace(order, progress=lambda share: None, detected=lambda found: None)
        return self._translate(sent, silent, cancelled)
