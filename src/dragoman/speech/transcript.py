"""What `transcribe` gives: cues with their warnings, and the text of their file."""

import bisect
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

from dragoman.documents.core.document import Reading
from dragoman.documents.subtitles.limits import Limits
from dragoman.documents.subtitles.new_file import Shown, clock, read_back, written
from dragoman.runtime.usage import Usage
from dragoman.speech.cues import Cue, cues, paragraphs
from dragoman.speech.records import Doubt, Spoken
from dragoman.workflows.summary import Report

if TYPE_CHECKING:
    from dragoman.speech.recording import Recording


@dataclass(frozen=True)
class Transcript:
    """docs/speech.md describes each field."""

    text: str
    cues: list[Cue]
    format: str
    source: str | None
    language: str | None
    seconds: float
    warnings: list[str]
    usage: Usage = field(default_factory=Usage)

    @classmethod
    def of(cls, spoken: Spoken, recording: "Recording", reading: Reading, format: str) -> Self:
        source, language = (reading.source, reading.target) if spoken.words else (None, None)
        if format == "txt":
            found = paragraphs(spoken.words)
            text = "\n".join(f"{each.text}\n" for each in found)
        else:
            found = cues(spoken.words, language or "en", Limits.of(reading))
            text = written((Shown(each.start, each.end, each.text) for each in found), format)
        warnings = [f"{recording.name}: {warning}" for warning in recording.warnings]
        warnings += [] if found else [f"{recording.name}: no speech was found"]
        warnings += [
            f"{recording.name}, {clock(each.start)} to {clock(math.ceil(each.end))}: {each.reason}"
            for each in spoken.doubts
        ]
        seconds = round(recording.seconds_read, 3)
        return cls(text, _warned(found, spoken.doubts), format, source, language, seconds, warnings)

    def translated(
        self, text: str | None, language: str | None, summary: Report, name: str
    ) -> Self:
        """`text` is the translation of its own text, or None to keep that. `summary` speaks of the
        lines of the file `name`, which no user has seen, so times take their place."""
        if self.format == "txt":
            lines = [2 * number + 1 for number in range(len(self.cues))]
        else:
            lines = [line for line, _ in read_back(self.text, self.format)]
        place = re.compile(rf"(?:(\S+): )?{re.escape(name)}, lines? (\d+)[^:]*: (.*)", re.DOTALL)
        warnings = list(self.warnings)
        doubts = [Doubt(cue.start, cue.end, each) for cue in self.cues for each in cue.warnings]
        for message in (*summary.warnings, *summary.doubts):
            if found := place.fullmatch(message):
                cue = self.cues[max(0, bisect.bisect_right(lines, int(found[2])) - 1)]
                label = f"{found[1]}: " if found[1] else ""
                message = f"{label}{name}, {clock(cue.start)}: {found[3]}"
                doubts += [Doubt(cue.start, cue.end, found[3])] * (found[1] in (None, language))
            warnings.append(message)
        told = replace(self, warnings=warnings, usage=summary.usage)
        if text is None:
            return told
        return replace(
            told, text=text, language=language, cues=_warned(self._cues_of(text), doubts)
        )

    def _cues_of(self, text: str) -> list[Cue]:
        """The translation's cues, each with the words that are spoken while it is shown."""
        if self.format == "txt":
            parts = text.strip().split("\n\n")
            each = max(1, round(len(parts) / len(self.cues)))  # A bilingual text has two for one.
            texts = ("\n".join(parts[at : at + each]) for at in range(0, len(parts), each))
            return [
                Cue(c.start, c.end, own, c.words) for c, own in zip(self.cues, texts, strict=False)
            ]
        words = [word for cue in self.cues for word in cue.words]
        starts, shown = [word.start for word in words], [s for _, s in read_back(text, self.format)]
        firsts = [0, *(bisect.bisect_left(starts, each.start) for each in shown[1:]), len(words)]
        return [
            Cue(*each, tuple(words[firsts[at] : firsts[at + 1]])) for at, each in enumerate(shown)
        ]


def _warned(found: Sequence[Cue], doubts: Sequence[Doubt]) -> list[Cue]:
    """Gives each cue the doubts about its time."""
    starts, ends = [cue.start for cue in found], [cue.end for cue in found]
    reasons: list[dict[str, None]] = [{} for _ in found]
    for doubt in doubts:
        first = bisect.bisect_right(ends, doubt.start)
        for at in range(first, bisect.bisect_left(starts, doubt.end)):
            reasons[at][doubt.reason] = None
    return [replace(cue, warnings=tuple(own)) for cue, own in zip(found, reasons, strict=True)]
