"""How much text a subtitle may have."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from dragoman.documents.core.document import Reading
from dragoman.text import languages

LINES = 2
# Subtitles are often as fast as can be read, and a translation is often longer than its source. One
# that takes up to this much longer to read is still ordinary: a share, and some characters more.
_ORDINARY_GROWTH, _ORDINARY_MARGIN = 1.2, 5


class Limits(NamedTuple):
    line_length: int
    source_line_length: int
    """For the source's lines in a bilingual cue."""
    reading_speed: float
    scale: float
    """How many characters of the target are read in the time for one of the source."""
    is_speed_given: bool
    """Whether the user has set the speed. It then holds even where the source is faster."""

    @classmethod
    def of(cls, reading: Reading) -> "Limits":
        source, target = _usual(reading.source), _usual(reading.target)
        return cls(
            reading.line_length or target["line_length"],
            reading.line_length or source["line_length"],
            reading.reading_speed or target["reading_speed"],
            target["reading_speed"] / source["reading_speed"],
            bool(reading.reading_speed),
        )

    def for_sentence(self, length: int, seconds: float, cues: float) -> int:
        """The most characters for a sentence of that length, by its share of the time and cues."""
        own, readable = length * self.scale, self.reading_speed * seconds
        if not self.is_speed_given:
            readable = max(readable, _ORDINARY_GROWTH * own + _ORDINARY_MARGIN)
        room = LINES * self.line_length * cues
        # A source that overflows the lines itself was not made for them, and its cues are split.
        return max(1, round(min(readable, room) if own <= room else readable))


def _usual(code: str | None) -> Any:
    table = _table()
    return table.get(languages.language(code or ""), table["default"])


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("limits.toml").read_text("utf-8"))
