"""WebVTT subtitles. Notes, styles, regions and the settings of cues stay as they are."""

import html
import re
from functools import partial

from dragoman.documents.core.document import Document, Reading
from dragoman.documents.core.splice import Splice
from dragoman.documents.core.styles import Style, Styled
from dragoman.documents.subtitles import cues, rolling, timed_text
from dragoman.documents.subtitles.timeline import TIME, Share, Subtitles, Timeline, seconds
from dragoman.documents.subtitles.writing import Lines, Syntax
from dragoman.documents.syntax.references import unescape
from dragoman.text.languages import conventional

_TAG = re.compile(r"<(/?)([biuc]|lang|ruby|rt|v)\b[^<>]{0,200}>|<\d[\d:.]*>")
# Only an empty line ends a cue. One of spaces does too if a note or the next cue's name follows.
_CUE_END = re.compile(
    r"(?>\r\n?|\n)(?:[\r\n]|[ \t]++(?>\r\n?|\n)NOTE\s)"
    r"|(?P<before_name>(?>\r\n?|\n)[ \t]++(?>\r\n?|\n)[\w-]++[ \t]*+(?>\r\n?|\n)\Z)|\Z"
)
_LANGUAGE = re.compile(r"[\r\n]Language:[ \t]*([\w-]+)")
# A cue's name is no part of its header. It has to be unique, so only the first part keeps it.
_HEADER = re.compile(timed_text.LINE_START + timed_text.TIMING.pattern)
_TIMESTAMP = re.compile(rf"<({TIME})>")
_VOICE = re.compile(r"</?v\b")


def read(data: bytes, reading: Reading) -> Document:
    splice = Splice(data, reading.encoding)
    text = splice.text
    if not (signature := re.match(r"\s*WEBVTT[^\r\n]*", text)):
        raise splice.error(0, "it does not begin with WEBVTT; add that line, or check --format")
    timings = timed_text.timings(splice, signature.end())
    if language := _LANGUAGE.search(text, 0, timings[0].start if timings else len(text)):
        reading.check_source(language[1], splice.line(language.start(1)))
        if not reading.bilingual:
            splice.relabel(*language.span(1), conventional(reading.target or language[1]))
    found = []
    for timing, following in zip(timings, [*timings[1:], None], strict=False):
        after = _CUE_END.search(text, timing.end, following.start if following else len(text))
        assert after
        is_text = after["before_name"] and (not following or after.start() == timing.end)
        end = after.end() if is_text else after.start()
        found.append(timed_text.cue(splice, timing, end, _TAG, unescape))
    syntax = Syntax(
        partial(html.escape, quote=False),
        _open_voice,
        below_source=partial(_below_source, reading.target),
        adapted=_with_own_timestamps,
    )
    cues.translate(splice, rolling.unrolled(splice, found), syntax, reading)
    timeline = Timeline(_HEADER, splice.newline, adapted=_with_own_timestamps)
    return Subtitles.of(splice, timeline, "xmlcharrefreplace")


def _open_voice(tags: list[str]) -> list[str]:
    last = list(filter(_VOICE.match, tags))[-1:]
    return [tag for tag in last if not tag.startswith("</")]


def _with_own_timestamps(text: str, share: Share) -> str:
    """A timestamp has to lie within its cue's time, and after those before it."""
    latest = share.appears

    def valid(tag: re.Match[str]) -> str:
        nonlocal latest
        if not latest < seconds(tag[1]) < share.leaves:
            return ""
        latest = seconds(tag[1])
        return tag[0]

    return _TIMESTAMP.sub(valid, text)


def _below_source(target: str | None, lines: Lines) -> Lines:
    """Names the translation's language. It loses its timestamps, as a cue's have to increase."""
    language = (Style(f"<lang {conventional(target)}>", "</lang>"),) if target else ()
    return [
        [
            Styled(part, language + styles)
            for part, styles in line
            if isinstance(part, str) or not _TIMESTAMP.match(str(part.raw))
        ]
        for line in lines
    ]
