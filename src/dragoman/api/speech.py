"""`transcribe`: from a recording to subtitles, in its own language or in others."""

import logging
import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from dragoman.backends.compute import Compute
from dragoman.documents.core.document import Reading
from dragoman.documents.subtitles.new_file import check_format
from dragoman.errors import InputError, ModelError
from dragoman.models.routing.choosing import find_routes, target_codes
from dragoman.models.routing.preference import Preference
from dragoman.models.routing.router import Route
from dragoman.options import check_count
from dragoman.output import Output
from dragoman.runtime.executor import Executor
from dragoman.runtime.plan import File, Options, Plan, Planner
from dragoman.speech.choosing import models_of, names_in, require_speech
from dragoman.speech.transcript import Transcript
from dragoman.text.languages import language, normalise
from dragoman.workflows.files import FileOptions, check_output, check_writable, translate_files
from dragoman.workflows.output_paths import LANGUAGE, output_paths
from dragoman.workflows.review.paths import reviews_for
from dragoman.workflows.review.report import ReviewReport

if TYPE_CHECKING:
    from dragoman.speech.recogniser import Whisper

__all__ = ["Transcript", "transcribe"]

_KEPT = "--force replaces it, or choose another -o"
log = logging.getLogger("dragoman")


def transcribe(
    recording: File,
    output: File | None = None,
    *,
    model: File | Sequence[File] | None = None,
    source: str | None = None,
    target: str | Sequence[str] | None = None,
    track: int | str | None = None,
    format: str | None = None,
    bilingual: bool = False,
    line_length: int | None = None,
    reading_speed: float | None = None,
    report: File | None = None,
    force: bool = False,
    encoding: str = "utf-8",
    catalogue: str | None = None,
    quality: str | None = None,
    backend: str | None = None,
    precision: str | None = None,
    device: str | None = None,
    threads: int | None = None,
    **options: Unpack[Options],
) -> Transcript:
    """Gives the transcript in the first target language, and writes each to `output`.

    `model` names Whisper, the models that translate, or both. `beam`, `exact` and `batch_size` are
    for recognition, and the other options for translation.
    """
    require_speech()
    from dragoman.speech.journal import Journal
    from dragoman.speech.recogniser import Whisper
    from dragoman.speech.recording import Recording
    from dragoman.speech.transcription import Transcription

    path, asked = Path(recording), target_codes(target)
    format = (format or Path(output or "-.srt").suffix[1:]).lower()
    check_format(format)
    if asked[1:] and LANGUAGE not in str(output):
        raise InputError(
            f"several targets need {LANGUAGE} in the output's path, as in film.{LANGUAGE}.srt"
        )
    beam, exact = options.pop("beam", None), options.pop("exact", False)
    if (batch_size := options.pop("batch_size", None)) is not None:
        check_count("batch_size", batch_size, 1, 64)
    how = FileOptions(
        format,
        force=force,
        bilingual=bilingual,
        line_length=line_length,
        reading_speed=reading_speed,
    )
    job = _Job(path, Path(output) if output else None, how, options, encoding, report)
    sound, compute = Recording(path, track), Compute(backend, precision, device, threads)
    job.check(asked)
    folder, translators = models_of(model)
    if translators and not target:
        raise InputError(
            f"{os.fspath(translators[0])} does not transcribe; give --to, or leave it out"
        )
    whisper = Whisper(folder, compute)
    heard = Transcription(
        sound, whisper, None if (source or "auto").lower() == "auto" else normalise(source or "")
    )

    # All that can be refused is refused now, before the long work.
    spoken_in = heard.language or "und"
    codes = [code or spoken_in for code in asked]
    job.check(codes)
    foreign = [c for c in codes if heard.language and language(normalise(c)) != language(spoken_in)]
    routes = job.routes(
        translators, spoken_in, foreign, Preference(catalogue, quality), whisper, codes
    )
    into_english = bool(foreign and not routes)
    plans = dict(
        zip(routes, Planner().plans(list(routes.values()), options, encoding), strict=True)
    )
    reviews = reviews_for(report, list(routes) or codes, options, path, job.paths(codes), force)
    names = (
        names_in(options.get("glossary"), spoken_in, foreign, encoding) if heard.language else []
    )
    task = whisper.task(spoken_in, beam, exact, names, into_english)
    journal = Journal(
        path, sound.track, folder.path, folder.stamp(), replace(compute, threads=None), task
    )
    spoken = heard.spoken(task, batch_size, journal)
    del heard, whisper  # This frees the model's memory for the translators.

    reading = Reading(
        spoken_in,
        "en" if into_english else spoken_in,
        line_length=line_length,
        reading_speed=reading_speed,
    )
    transcript = Transcript.of(spoken, sound, reading, format)
    found = job.finish(transcript, codes, plans, reviews, Executor(compute))
    journal.delete()
    return found


@dataclass
class _Job:
    recording: Path
    output: Path | None
    how: FileOptions
    options: Options
    encoding: str
    report: File | None

    def paths(self, codes: Sequence[str | None]) -> list[Path]:
        return output_paths(self.output, codes) if self.output else []

    def check(self, codes: Sequence[str | None]) -> None:
        Reading(None, None, line_length=self.how.line_length, reading_speed=self.how.reading_speed)
        if codes == [None] and (self.how.bilingual or self.options.get("formality")):
            raise InputError("--bilingual and --formality are for a translation; give --to")
        for path in self.paths(codes):
            check_output(path, self.recording)
            Output(path, self.how.force, _KEPT).check()
            if LANGUAGE not in str(path):
                check_writable(path)

    def routes(
        self,
        translators: Sequence[File],
        source: str,
        foreign: Sequence[str],
        preference: Preference,
        whisper: "Whisper",
        codes: Sequence[str | None],
    ) -> dict[str | None, Route]:
        """There are none if nothing is to be translated, or if Whisper has to do that itself."""
        try:
            return find_routes(translators, source, foreign, preference) if foreign else {}
        except ModelError as error:
            asks_more = any(
                map(self.options.get, ("glossary", "memory", "formality", "check", "escalate"))
            )
            is_english = [language(normalise(code or "")) for code in codes] == ["en"]
            if (
                translators
                or asks_more
                or self.how.bilingual
                or not (is_english and whisper.speech.translate_id)
            ):
                raise
            log.warning(
                "Whisper itself translates, since there is %s", str(error).partition(";")[0]
            )
            return {}

    def finish(
        self,
        transcript: Transcript,
        codes: Sequence[str | None],
        plans: Mapping[str | None, Plan],
        reviews: Sequence[ReviewReport],
        executor: Executor,
    ) -> Transcript:
        for review in dict.fromkeys(reviews):
            review.notices += transcript.warnings
        with tempfile.TemporaryDirectory() as scratch:
            paths = dict(
                zip(codes, self.paths(codes) or [Path(scratch, "translation")], strict=True)
            )
            content = transcript.text.encode()
            translated = [code for code in plans if transcript.cues]
            for code in set(codes).difference(translated) if self.output else ():
                Output(paths[code], self.how.force, _KEPT).write(content, [self.recording])
            if not translated:
                for review in dict.fromkeys(reviews):
                    review.write()
                return transcript
            targets = [(plans[code], paths[code]) for code in translated]
            how = self.how._replace(content=content)
            summary = translate_files(self.recording, targets, how, executor, reviews)
            shown = codes[0] if codes[0] in plans else None
            text = paths[shown].read_text("utf-8") if shown else None
            if not self.output:
                Output(paths[codes[0]]).forget()
        return transcript.translated(text, shown, summary, str(self.recording))
