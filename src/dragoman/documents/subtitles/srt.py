"""SubRip subtitles."""

import re

from dragoman.documents.core.document import Document, Reading
from dragoman.documents.core.splice import Splice
from dragoman.documents.subtitles import cues, rolling, timed_text
from dragoman.documents.subtitles.timeline import Subtitles, Timeline
from dragoman.documents.subtitles.writing import Syntax

_TAG = re.compile(r"<(/?)([bisu]|font)\b[^<>]{0,200}>|\{\\[^{}]{0,200}\}", re.IGNORECASE)
_NEXT_NUMBER = re.compile(r"(?<=[\r\n])[ \t]*\d+\s*\Z")
_HEADER = re.compile(
    rf"{timed_text.LINE_START}(?:[ \t]*+(?P<number>\d{{1,9}})[ \t]*+[\r\n]\s*+)?"
    + timed_text.TIMING.pattern
)
_SYNTAX = Syntax(
    escape=lambda text: re.sub("(?<!-)-{2,}+>", "->", text),
    lasting=lambda tags: [tag for tag in tags if tag.startswith("{")],
)


def read(data: bytes, reading: Reading) -> Document:
    splice = Splice(data, reading.encoding)
    text, timings = splice.text, timed_text.timings(splice, 0)
    if not timings and text.strip():
        raise splice.error(0, "no cue with times such as 00:00:01,000 --> 00:00:02,000; mend it")
    found = []
    # Players take all up to the next cue's number as text, even after a blank line.
    for timing, following in zip(timings, [*timings[1:], None], strict=False):
        end = following.start if following else len(text)
        number = _NEXT_NUMBER.search(text, max(timing.end, end - 100), end) if following else None
        found.append(timed_text.cue(splice, timing, number.start() if number else end, _TAG, str))
    cues.translate(splice, rolling.unrolled(splice, found), _SYNTAX, reading)
    return Subtitles.of(splice, Timeline(_HEADER, splice.newline, decimal_mark=","))
