"""OpenAI's two routes for speech."""

import json
from typing import Literal

import msgspec
from fastapi import APIRouter, Response

from dragoman.errors import InputError
from dragoman.server.endpoints import Call, Params, route
from dragoman.server.orders import Order
from dragoman.server.recordings import Sound
from dragoman.server.uploads import file_name
from dragoman.speech.transcript import Transcript
from dragoman.text import languages

router = APIRouter(tags=["OpenAI"])
_FORMATS = {"json": "txt", "text": "txt", "verbose_json": "srt", "srt": "srt", "vtt": "vtt"}
_LONGEST_PROMPT = 8000
_IN_HEADER = 3  # Warnings. Proxies refuse long headers.


class Audio(Params, kw_only=True):
    """`model` and `temperature` are ignored. The server has one model, and it does not sample."""

    language: str | None = None
    prompt: str = ""
    response_format: Literal["json", "text", "verbose_json", "srt", "vtt"] = "json"
    granularities: list[Literal["word", "segment"]] = msgspec.field(
        default_factory=list, name="timestamp_granularities[]"
    )
    stream: bool = False


@route(router, "POST", "/v1/audio/transcriptions", upload=True)
async def transcriptions(call: Call, params: Audio) -> object:
    return await _answer(call, params, "")


@route(router, "POST", "/v1/audio/translations", upload=True)
async def translations(call: Call, params: Audio) -> object:
    """Into English."""
    return await _answer(call, params, "en")


async def _answer(call: Call, params: Audio, target: str) -> object:
    if params.stream:
        raise InputError("the server does not stream a transcript; leave `stream` out")
    name, data = call.file()
    sound = Sound(file_name(name).name or "the file", data, _FORMATS[params.response_format])
    source = languages.normalise(params.language) if params.language else None
    with call.server.uploads.room_for(len(data)):
        order = Order(source, target, context=params.prompt[-_LONGEST_PROMPT:])
        transcript = await call.server.service.transcribe(sound, order)
    call.bill(sum(len(cue.text) for cue in transcript.cues))
    if params.response_format not in ("json", "verbose_json"):
        shown = {"X-Warnings": json.dumps(transcript.warnings[:_IN_HEADER])}
        return Response(transcript.text, 200, shown if transcript.warnings else None, "text/plain")
    space = " " if languages.spaces_sentences(transcript.language) else ""
    texts = [cue.text.replace("\n", space) for cue in transcript.cues]
    body: dict[str, object] = {"text": space.join(texts)}
    if params.response_format == "verbose_json":
        body["task"] = "translate" if target else "transcribe"
        body |= _timed(transcript, texts, "word" in params.granularities)
    return body | ({"warnings": transcript.warnings} if transcript.warnings else {})


def _timed(transcript: Transcript, texts: list[str], with_words: bool) -> dict[str, object]:
    segments = [
        {"id": id, "start": cue.start, "end": cue.end, "text": text, "warnings": cue.warnings}
        for id, (cue, text) in enumerate(zip(transcript.cues, texts, strict=True))
    ]
    words = [
        {"word": word.text.strip(), "start": word.start, "end": word.end}
        for cue in transcript.cues
        for word in cue.words
    ]
    return {
        "language": languages.name(transcript.language).lower() if transcript.language else "",
        "duration": transcript.seconds,
        "segments": segments,
    } | ({"words": words} if with_words else {})
