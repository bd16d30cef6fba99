"""SubStation Alpha subtitles, and their advanced form. Only the text of dialogue changes."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from functools import partial

from dragoman.documents.core.document import Document, Reading, has_words
from dragoman.documents.core.splice import Splice
from dragoman.documents.subtitles import cues, override_tags
from dragoman.documents.subtitles.timeline import Subtitles, Timeline, seconds
from dragoman.documents.subtitles.turns import Cue
from dragoman.documents.subtitles.writing import Syntax
from dragoman.text.languages import conventional

_LINE = re.compile(
    r"(?<![^\r\n])[ \t]*+(?:\[(?P<section>[^\]\r\n]++)\]|(?P<key>\w++):[ \t]*+(?P<value>[^\r\n]*))"
)
_FIELDS = "layer start end style name marginl marginr marginv effect text"
_TIME = r"\d{1,4}:\d\d?:\d\d?(?:[.:]\d{1,3})?"
_IN_HEADER = {
    "start": rf"[ \t]*+(?P<appears>{_TIME})[ \t]*+,",
    "end": rf"[ \t]*+(?P<leaves>{_TIME})[ \t]*+,",
}
_SLACK = 0.25  # Seconds by which one speaker's lines may overlap through careless timing.


def read(data: bytes, reading: Reading) -> Document:
    splice = Splice(data, reading.encoding)
    found, karaoke, fields = [], [], _FIELDS.split()
    copies: Counter[Hashable] = Counter()
    for start, event in _events(splice, reading):
        text, fields = event["text"].rstrip(), list(event)
        parsed = override_tags.parse(text, event["wrapstyle"] == "2")
        if parsed.is_karaoke or event.get("effect", "").strip().lower() == "fx":
            if has_words([parsed.text]):
                karaoke.append(start)
            continue
        times = _seconds(splice, start, event["start"]), _seconds(splice, start, event["end"])
        track = tuple(event.get(key, "").strip() for key in ("layer", "style", "name", "actor"))
        # A line that is drawn twice, as for a shadow, must be cut and translated alike each time.
        copies[shown := (track, times, parsed.text)] += 1
        cue = Cue(start, start + len(text), *times, parsed.lines, track=(track, copies[shown]))
        if parsed.has_loose_tags or parsed.is_sign:
            cue = cue._replace(joins="never" if parsed.has_loose_tags else "in small letters")
        found.append(cue._replace(keeps_lines=parsed.is_sign))
    if karaoke:
        splice.warnings.append(
            f"line {splice.line(karaoke[0])}: karaoke is timed by the syllable, so it is not "
            f"translated ({len(karaoke)} of the file's lines)"
        )
    escape = partial(override_tags.escaped, is_unicode=splice.is_unicode)
    syntax = Syntax(escape, override_tags.lasting, line_break=r"\N", reset=r"{\r}")
    cues.translate(splice, list(_in_time(found)), syntax, reading)
    timeline = Timeline(
        _header(fields), splice.newline, r"\N", decimals=2, adapted=override_tags.with_outer_fades
    )
    return Subtitles.of(splice, timeline)


def _header(fields: list[str]) -> re.Pattern[str]:
    """Matches a dialogue's line up to its text."""
    before = (_IN_HEADER.get(field, r"[^,\r\n]*+,") for field in fields[: fields.index("text")])
    return re.compile(rf"(?<![^\r\n])[ \t]*+(?i:dialogue):{''.join(before)}")


def _events(splice: Splice, reading: Reading) -> Iterator[tuple[int, dict[str, str]]]:
    """Where each dialogue's text starts, and its fields with the script's wrapping style."""
    section, fields, wrap_style = "", _FIELDS.split(), "0"
    is_script = False
    for line in _LINE.finditer(splice.text):
        key, value = (line["key"] or "").lower(), line["value"]
        if line["section"]:
            section = line["section"].lower()
            is_script |= section in ("script info", "events")
        elif (section, key) == ("script info", "wrapstyle"):
            wrap_style = value.strip()
        elif (section, key) == ("script info", "language") and value.strip():
            start = line.start("value")
            reading.check_source(value.strip(), splice.line(start))
            if not reading.bilingual:
                language = conventional(reading.target or value)
                splice.relabel(start, start + len(value.strip()), language)
        elif (section, key) == ("events", "format"):
            fields = [field.strip() for field in value.lower().split(",")]
            if fields[-1] != "text" or not {"start", "end"} <= set(fields):
                raise splice.error(line.start(), "Format needs Start, End and, last, Text; mend it")
        elif key == "dialogue":
            is_script = True
            values = value.split(",", len(fields) - 1)
            if len(values) < len(fields):
                raise splice.error(
                    line.start(), f"{len(values)} fields where Format has {len(fields)}; mend it"
                )
            event = dict(zip(fields, values, strict=True)) | {"wrapstyle": wrap_style}
            yield line.end() - len(values[-1]), event
    if not is_script and splice.text.strip():
        raise splice.error(0, "it has no [Script Info] or [Events]; check --format")


def _seconds(splice: Splice, at: int, time: str) -> float:
    if not (found := re.fullmatch(rf"(-?)({_TIME})", time.strip())):
        raise splice.error(at, f"cannot read the time {time[:20]!r}; write it as 0:00:01.50")
    return 0 if found[1] else seconds(found[2])


def _in_time(found: list[Cue]) -> Iterator[Cue]:
    """Sorts the cues by time. Two that are shown at once are seldom one sentence."""
    leaves: dict[Hashable, float] = {}
    for cue in sorted(found, key=lambda cue: cue.appears):
        overlaps = cue.appears < leaves.get(cue.track, 0) - _SLACK
        leaves[cue.track] = cue.leaves
        yield cue._replace(joins="in small letters") if overlaps and cue.joins == "freely" else cue
