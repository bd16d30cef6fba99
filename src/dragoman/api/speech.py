"""`transcribe`: from a recording to subtitles, in its own language or in others."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from dragoman.backends.compute import Compute
from dragoman.documents.subtitles.new_file import FORMATS
from dragoman.errors import InputError
from dragoman.models.importers.resolve import resolve
from dragoman.models.routing.choosing import target_codes
from dragoman.models.routing.preference import Preference
from dragoman.options import check_count
from dragoman.progress import with_progress
from dragoman.runtime.executor import Executor
from dragoman.runtime.plan import File, Options
from dragoman.speech.choosing import DEFAULT_MODEL, names_in, require_speech, split
from dragoman.speech.delivery import Delivery
from dragoman.speech.transcript import Transcript
from dragoman.text.languages import normalise
from dragoman.workflows.files import FileOptions

__all__ = ["Transcript", "transcribe"]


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

    format = (format or Path(output or "-.srt").suffix[1:]).lower()
    if format not in FORMATS:
        raise InputError(
            f"a transcript cannot be {format!r}; give --format srt, vtt or txt, or --json"
        )
    beam, exact = options.pop("beam", None), options.pop("exact", False)
    if (batch_size := options.pop("batch_size", None)) is not None:
        check_count("batch_size", batch_size, 1, 64)
    sound, compute = Recording(Path(recording), track), Compute(backend, precision, device, threads)
    how = FileOptions(format, force=force, bilingual=bilingual)
    how = how._replace(line_length=line_length, reading_speed=reading_speed)
    out = Path(output) if output else None
    delivery = Delivery(sound.path, out, report, target_codes(target), how, options, encoding)
    folder, translators = split(model)
    if translators and not target:
        raise InputError(f"{translators[0]} does not transcribe; give --to, or leave it out")
    named = normalise(source) if source and source.lower() != "auto" else None
    whisper = Whisper(folder := folder or resolve(DEFAULT_MODEL), compute)
    heard = Transcription(sound, whisper, named)

    # All that can be refused is refused now, before the long work.
    spoken, can_translate = heard.language, bool(whisper.speech.translate_id)
    foreign = delivery.plan(spoken, translators, Preference(catalogue, quality), can_translate)
    listed = [normalise(code) for code in foreign] or [spoken or "en", *whisper.speech.languages]
    names = names_in(options.get("glossary"), spoken, listed, encoding) if spoken else []
    task = whisper.task(spoken or "und", beam, exact, names, delivery.into_english)
    setting = sound.track, folder.path, folder.stamp(), replace(compute, threads=None), task
    journal = Journal(sound.path, setting)
    steps = heard.run(task, batch_size, journal)
    for _ in with_progress(steps, "transcribing", round(sound.seconds), "s"):
        pass
    transcript = Transcript.of(heard.spoken, sound, delivery.reading(spoken), format)
    del heard, whisper  # This frees the model's memory for the translators.

    transcript = delivery.deliver(transcript, Executor(compute))
    journal.delete()
    return transcript
