"""Transcribes clients' recordings, one at a time, in a process that can be killed.

FFmpeg reads files from anybody there, and a client that leaves stops the work at once.
"""

import tempfile
import threading
import time
from collections.abc import Callable, Generator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from dragoman.backends.compute import Compute
from dragoman.checkpoint.folder import ModelFolder
from dragoman.documents.core.document import Reading
from dragoman.errors import DragomanError, InputError
from dragoman.models.importers.resolve import opened
from dragoman.runtime.cancelling import check_cancelled, holding
from dragoman.runtime.child import Child, ChildGoneError, give_way
from dragoman.server.settings import MAX_RECORDING_SECONDS
from dragoman.speech.transcript import Transcript

SUFFIXES = """.aac .aif .aiff .amr .avi .flac .m4a .m4b .m4v .mka .mkv .mov .mp3 .mp4 .mpeg .mpg
    .mpga .oga .ogg .ogv .opus .wav .webm .wma .wmv""".split()
_STALLED = 900  # Seconds with no sign of life.


class Sound(NamedTuple):
    """A recording that a client has uploaded."""

    name: str
    data: bytes
    format: str = "srt"
    """That of its transcript."""


class Hints(NamedTuple):
    """What Whisper is told, once the language is known."""

    names: tuple[str, ...] = ()
    context: str = ""
    into_english: bool = False


class Recordings:
    def __init__(self, folder: ModelFolder, compute: Compute) -> None:
        assert folder.config.speech
        self.can_translate = bool(folder.config.speech.translate_id)
        self._task = partial(_work_in_child, folder.path, compute)
        self._child: Child | None = None
        self._free = threading.Semaphore()

    def transcript(
        self,
        sound: Sound,
        language: str | None,
        hints: Callable[[str], Hints],
        progress: Callable[[float], None],
        cancelled: threading.Event,
    ) -> Transcript:
        """`hints` is given the spoken language, and may refuse it."""
        with holding(self._free, cancelled), tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "recording")).write_bytes(sound.data)
            child, heard = self._started(), time.monotonic()
            try:
                with child.killed_when(
                    lambda: cancelled.is_set() or time.monotonic() > heard + _STALLED
                ):
                    spoken = child.ask((path, sound.name, sound.format, language))
                    try:
                        told = hints(spoken) if spoken else Hints()
                    except DragomanError:
                        child.ask(None)
                        raise
                    while not isinstance(answer := child.ask(told), Transcript):
                        heard = time.monotonic()
                        progress(answer)
                    return answer
            except ChildGoneError:
                child.close()
                check_cancelled(cancelled)
                raise InputError(
                    f"{sound.name} could not be transcribed; check that a player can open it"
                ) from None

    def _started(self) -> Child:
        if not (self._child and self._child.is_alive):
            self._child = Child(self._task)
            self._child.ask()
        return self._child


def _work_in_child(folder: Path, compute: Compute) -> Generator[object, Any, None]:
    from dragoman.speech.recogniser import Whisper
    from dragoman.speech.recording import Recording
    from dragoman.speech.transcription import Transcription

    give_way()
    model: Whisper | None = None
    outcome: object = None
    while True:
        path, name, format, language = yield outcome
        try:
            recording = Recording(path, name=name, longest=MAX_RECORDING_SECONDS)
            model = model or Whisper(opened(folder), compute)
            heard, outcome = Transcription(recording, model, language), None
            if (told := (yield heard.language)) is None:
                continue
            spoken = heard.language or "und"
            task = model.task(spoken, names=told.names, into_english=told.into_english)
            for seconds in heard.run(
                task._replace(context=f"{task.context} {told.context}".strip())
            ):
                yield min(1, seconds / (recording.seconds or MAX_RECORDING_SECONDS))
            reading = Reading(spoken, "en" if told.into_english else spoken)
            outcome = Transcript.of(heard.spoken, recording, reading, format)
        except DragomanError as error:
            outcome = error
