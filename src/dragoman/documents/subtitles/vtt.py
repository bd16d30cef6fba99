"""WebVTT subtitles. Notes, styles, regions and the settings of cues stay as they are."""

import html
import re
from functools import partial

from dragoman.documents.core.document import Document, Reading
from dragoman.documents.core.splice import Splice
from dragoman.documents.subtitles import cues, timed_text
from dragoman.documents.syntax.references import unescape
from dragoman.text.languages import conventional

_TAG = re.compile(r"<(/?)([biuc]|lang|ruby|rt|v)\b[^<>]{0,200}>|<\d[\d:.]*>")
# Only an empty line ends a cue. One of spaces does too if a note or the next cue's name follows.
_CUE_END = re.compile(
    r"(?>\r\n?|\n)(?:[\r\n]|[ \t]++(?>\r\n?|\n)NOTE\s)"
    r"|(?P<before_name>(?>\r\n?|\n)[ \t]++(?>\r\n?|\n)[\w-]++[ \t]*+(?>\r\n?|\n)\Z)|\Z"
)
_LANGUAGE = re.compile(r"[\r\n]Language:[ \t]*([\w-]+)")


def read(data: bytes, reading: Reading) -> Document:
    splice = Splice(data, reading.encoding)
    text = splice.text
    if not (signature := re.match(r"\s*WEBVTT[^\r\n]*", text)):
        raise splice.error(0, "it does not begin with WEBVTT; add that line, or check --format")
    timings = timed_text.timings(splice, signature.end())
    if language := _LANGUAGE.search(text, 0, timings[0].start if timings else len(text)):
        reading.check_source(language[1], splice.line(language.start(1)))
        splice.relabel(*language.span(1), conventional(reading.target or language[1]))
    found = []
    for timing, following in zip(timings, [*timings[1:], None], strict=False):
        after = _CUE_END.search(text, timing.end, following.start if following else len(text))
        assert after
        is_text = after["before_name"] and (not following or after.start() == timing.end)
        end = after.end() if is_text else after.start()
        found.append(timed_text.cue(splice, timing, end, _TAG, unescape))
    cues.translate(splice, found, cues.Syntax(partial(html.escape, quote=False)), reading)
    return splice.document("xmlcharrefreplace")
