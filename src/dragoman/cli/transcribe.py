"""dragoman transcribe"""

import logging
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

from dragoman.api import speech
from dragoman.cli import flags
from dragoman.cli.command import Argument, Option
from dragoman.cli.streams import print_json

log = logging.getLogger("dragoman")


@dataclass(frozen=True)
class _Models(flags.ModelChoiceForTargets):
    model: Annotated[
        list[str] | None,
        Option(
            "-m",
            "--model",
            help="A Whisper model, or one that translates. May be repeated. Default: "
            "openai/whisper-small, and the catalogue's for the pair.",
        ),
    ] = None
    source: Annotated[
        str | None, Option("--from", help="The spoken language, such as en. Default: detected.")
    ] = None


@dataclass(frozen=True)
class _Searching(flags.Translating):
    beam: Annotated[int | None, Option(help="The beam's width in recognition; 1 is greedy.")] = None
    batch_size: Annotated[
        int | None, Option(help="Windows of 30 seconds at once. Fewer take less memory.")
    ] = None


def transcribe(
    recording: Annotated[Path, Argument(help="A sound or video file.")],
    *,
    output: Annotated[
        Path | None,
        Option(
            "-o", "--output", help="Where it is written. {lang} is the language. Default: stdout."
        ),
    ] = None,
    format: Annotated[
        str | None, Option(help="srt, vtt or txt. Default: by the output's suffix, or srt.")
    ] = None,
    track: Annotated[
        str | None, Option(help="The audio track, by its number from 1 or by its language.")
    ] = None,
    choice: _Models,
    bilingual: Annotated[bool, Option(help="Show what is said above each translation.")] = False,
    line_length: flags.LineLength = None,
    reading_speed: flags.ReadingSpeed = None,
    report: flags.ReportFile = None,
    force: flags.Force = False,
    how: _Searching,
    hardware: flags.Hardware,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
) -> None:
    """Make subtitles or a text of a recording, and with --to translate them."""
    transcript = speech.transcribe(
        recording,
        output,
        track=track,
        format=format,
        bilingual=bilingual,
        line_length=line_length,
        reading_speed=reading_speed,
        report=report,
        force=force,
        encoding=encoding,
        **vars(choice),
        **vars(hardware),
        **how.options(),
    )
    for cue in transcript.cues if json else ():
        print_json(asdict(cue))
    if not (json or output):
        print(transcript.text, end="")
    for warning in transcript.warnings:
        log.warning("warning: %s", warning)
    if transcript.usage:
        log.warning("%s", transcript.usage)
