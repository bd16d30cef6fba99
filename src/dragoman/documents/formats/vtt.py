"""WebVTT subtitles. Notes, styles, regions and the settings of cues stay as they are."""

import html
import re
from functools import partial

from dragoman.documents import cues
from dragoman.documents.document import Document, Reading
from dragoman.documents.splice import Splice
from dragoman.text.languages import conventional

_TAG = re.compile(r"<(/?)([biuc]|lang|ruby|rt|v)\b[^<>]{0,200}>|<\d[\d:.]*>")
_BLANK_LINE = re.compile(r"(?>\r\n?|\n)[ \t]*(?:\r|\n)|\Z")
_LANGUAGE = re.compile(r"[\r\n]Language:[ \t]*([\w-]+)")


def read(data: bytes, reading: Reading) -> Document:
    splice = Splice(data, reading.encoding)
    text = splice.text
    if not (signature := re.match(r"\s*WEBVTT[^\r\n]*", text)):
        raise splice.error(0, "it does not begin with WEBVTT; add that line, or check --format")
    timings = cues.timings(splice, signature.end())
    if language := _LANGUAGE.search(text, 0, timings[0].start if timings else len(text)):
        reading.check_source(language[1], splice.line(language.start(1)))
        splice.relabel(*language.span(1), conventional(reading.target or language[1]))
    found = []
    for timing, following in zip(timings, [*timings[1:], None], strict=False):
        blank = _BLANK_LINE.search(text, timing.end, following.start if following else len(text))
        assert blank
        found.append(cues.Cue(timing, blank.start()))
    syntax = cues.Syntax(_TAG, html.unescape, partial(html.escape, quote=False))
    cues.translate(splice, found, syntax, reading)
    return splice.document("xmlcharrefreplace")
