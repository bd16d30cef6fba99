"""Writes subtitles that have no source file, as those of a recording, and reads them back."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dragoman.documents.subtitles.timed_text import TIMING
from dragoman.documents.subtitles.timeline import seconds

FORMATS = ("srt", "vtt", "txt")


class Shown(NamedTuple):
    start: float
    end: float
    text: str
    """A line feed ends each of its lines but the last."""


def clock(time: float, decimal_mark: str = "") -> str:
    """As 01:02:03, or with a mark as 01:02:03,004."""
    whole, thousandths = divmod(round(time * 1000), 1000)
    fraction = f"{decimal_mark}{thousandths:03}" if decimal_mark else ""
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{fraction}"


def written(cues: Iterable[Shown], format: str) -> str:
    """As SubRip or WebVTT."""
    is_vtt = format == "vtt"
    blocks = ["WEBVTT\n"] if is_vtt else []
    for number, (start, end, text) in enumerate(cues, 1):
        times = " --> ".join(clock(time, "." if is_vtt else ",") for time in (start, end))
        # SubRip has no escapes, so an arrow is all that can be kept from being read as syntax.
        text = html.escape(text, quote=False) if is_vtt else re.sub("-{2,}>", "->", text)
        blocks.append(f"{times}\n{text}\n" if is_vtt else f"{number}\n{times}\n{text}\n")
    return "\n".join(blocks)


def read_back(text: str, format: str) -> Iterator[tuple[int, Shown]]:
    """The cues of a file that `written` made, or of its translation, each with its first line."""
    line = 1
    for block in text.split("\n\n"):
        lines = block.splitlines()
        for at, timing in enumerate(map(TIMING.match, lines[:2])):
            if timing:
                shown = "\n".join(lines[at + 1 :])
                times = map(seconds, timing.groups())
                yield (
                    line,
                    Shown(
                        next(times), next(times), html.unescape(shown) if format == "vtt" else shown
                    ),
                )
        line += block.count("\n") + 2
