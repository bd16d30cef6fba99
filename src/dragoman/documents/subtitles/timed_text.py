"""What SubRip and WebVTT share: a line of times, and below it text with tags like HTML's."""

import re
from collections.abc import Callable
from typing import NamedTuple

from dragoman.documents.core.document import MAX_DEPTH
from dragoman.documents.core.splice import Splice
from dragoman.documents.core.styles import Style, Styled
from dragoman.documents.subtitles.timeline import TIME, seconds
from dragoman.documents.subtitles.turns import Cue
from dragoman.text.marked import Mark

TIMING = re.compile(
    rf"[ \t]*+(?P<appears>{TIME})[ \t]*+-->[ \t]*+(?P<leaves>{TIME})(?:[ \t][^\r\n]*+)?(?![^\r\n])"
)
LINE_START = r"(?<![^\r\n])"
# A colon fits both the first time and what follows it, so that time's length needs a bound.
_LIKE_A_TIMING = re.compile(r"\s*\d+:\d[\d:.,]{1,30}\W++\d+:\d\d[:.,]\d|.*?-->")
_LINE = re.compile(r"[^\r\n]+")
_LINE_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)  # Converters leave it, and players heed it.


class Timing(NamedTuple):
    start: int
    end: int
    appears: float
    leaves: float


def timings(splice: Splice, start: int) -> list[Timing]:
    found = []
    for line in _LINE.finditer(splice.text, start):
        if times := TIMING.match(line[0]):
            found.append(Timing(*line.span(), *map(seconds, times.groups())))
        elif _LIKE_A_TIMING.match(line[0]) and re.search(r"\d:\d", line[0]):
            raise splice.error(
                line.start(), "cannot read the cue's times; write them as in the others"
            )
    return found


def cue(
    splice: Splice, timing: Timing, end: int, tags: re.Pattern[str], unescape: Callable[[str], str]
) -> Cue:
    """The groups of `tags` are the slash and the name. A tag with no name has no partner."""
    payload = splice.text[timing.end : end]
    lines: list[list[Styled]] = []
    voiced = set()
    styles: tuple[Style, ...] = ()
    plain = _LINE_BREAK.sub("\n", payload.replace("\t", " "))
    for line in filter(None, map(str.strip, _LINE.findall(plain))):
        pieces: list[Styled] = []
        at = 0
        for tag in [*tags.finditer(line), None]:
            text = unescape(line[at : tag.start() if tag else None]).replace("\n", " ")
            pieces += [Styled(character, styles) for character in text]
            if not tag:
                break
            at, slash, name = tag.end(), tag[1], tag[2]
            if name == "v" and not slash:
                voiced.add(len(lines))
            if not name or name == "v" or (slash and not styles):
                pieces.append(Styled(Mark("anchor", tag[0]), styles))
            else:
                styles = styles[:-1] if slash else (*styles, Style(tag[0], f"</{name}>"))
            if len(styles) > MAX_DEPTH:
                raise splice.error(timing.start, f"tags nested over {MAX_DEPTH} deep; flatten them")
        lines += [pieces] if pieces else []
    start = end - len(payload.lstrip())
    return Cue(start, start + len(payload.strip()), timing.appears, timing.leaves, lines, voiced)
