"""Splits a cue within its own time, and sees a split cue as the one that it was.

A file is handled as gaps and texts in turn. The gap before a cue's text ends with the cue's header,
which has its times. The text of a split cue holds the headers of its further parts.
"""

import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dragoman.documents.core.document import Document
from dragoman.documents.core.splice import Splice

CUT = "\0"
"""It stands between the parts of a text that have no times yet. No file that we read has one."""
TIME = r"(?:\d{1,4}:)?\d\d?:\d\d?(?:[.,:]\d{1,3})?"
_TIME = re.compile(r"(?:(\d{1,4}):)?(\d\d?):(\d\d?)(?:([.,:])(\d{1,3}))?")
# Of a line break with two characters, one counts.
_MARKUP = re.compile(r"<[^<>]*+>|\{[^{}]*+\}|\\(?=N)|\r(?=\n)")
_BLANK_LINE = re.compile(r"(?>\r\n?|\n)[ \t]*+(?>\r\n?|\n)")
_FRAME = 0.04  # Seconds. A part with less time might never be shown.
_LONGEST_PAUSE = 0.25  # Seconds between two parts. Subtitle editors leave a few frames there.


class Share(NamedTuple):
    """The part of a cue's time in which a part of its text is shown."""

    appears: float
    leaves: float
    is_first: bool
    is_last: bool


@dataclass(frozen=True)
class Timeline:
    header: re.Pattern[str]
    """Its groups are `appears` and `leaves`, and `number` in a format that counts its cues."""
    newline: str
    line_break: str = ""
    """The line break's markup, if a cue is one line of the file."""
    decimal_mark: str = "."
    decimals: int = 3
    adapted: Callable[[str, Share], str] = lambda text, share: text
    """Suits a part's tags to its time, where they depend on that."""

    def times(self, gap: str) -> tuple[float, float] | None:
        """Those of the cue whose text follows the gap."""
        header = self._last_header(gap)
        return _times(header) if header else None

    def split(self, gap: str, text: str) -> tuple[str, str]:
        """Gives each part of a text with `CUT`s its time, in proportion to its length."""
        parts, header = text.split(CUT), self._last_header(gap) if CUT in text else None
        appears, leaves = _times(header) if header else (0, 0)
        if not header or leaves - appears < _FRAME * len(parts):
            return gap, (self.line_break or self.newline).join(parts)
        lengths = [max(1, len(_MARKUP.sub("", part))) for part in parts]
        times, total = [appears], sum(lengths)
        for left, length in zip(
            range(len(parts))[::-1], itertools.accumulate(lengths), strict=True
        ):
            even = appears + (leaves - appears) * length / total
            times.append(min(max(even, times[-1] + _FRAME), leaves - left * _FRAME))
        shares = [
            Share(round(a, self.decimals), round(b, self.decimals), not at, at == len(parts) - 1)
            for at, (a, b) in enumerate(itertools.pairwise(times))
        ]
        first, *others = (self._timed(header, share.appears, share.leaves) for share in shares)
        before, after = (self.newline, "") if self.line_break else (2 * self.newline, self.newline)
        joints = [f"{before}{each}{after}" for each in others]
        return _replaced(header, first), _woven(map(self.adapted, parts, shares), joints)

    def is_split(self, gap: str, text: str) -> bool:
        """Whether the text has further cues, each of which begins as the one before it ends."""
        inner = [_times(header) for header in self.header.finditer(text)]
        if not (inner and (first := self.times(gap))):
            return False
        pauses = (b[0] - a[1] for a, b in itertools.pairwise([first, *inner]))
        return all(0 <= pause <= _LONGEST_PAUSE for pause in pauses)

    def has_moved_cut(self, gap: str, text: str) -> bool:
        """Whether a split cue's parts begin at other times than `split` would give them."""
        _, ours = self.split(self.whole(gap, text), CUT.join(self._parts(text)[0]))
        due, there = ([_times(h)[0] for h in self.header.finditer(each)] for each in (ours, text))
        return any(abs(a - b) > _FRAME / 2 for a, b in zip(due, there, strict=False))

    def whole(self, gap: str, text: str = "") -> str:
        """The gap as it is with no split: it has all of its cue's time, and each number is 0."""
        if self.is_split(gap, text) and (header := self._last_header(gap)):
            *_, last = self.header.finditer(text)
            gap = gap[: header.start("leaves")] + last["leaves"] + gap[header.end("leaves") :]
        return self.numbered([gap], itertools.repeat("0"))[0]

    def moved(self, gap: str, text: str, old_gap: str, old_text: str) -> tuple[str, str]:
        """For a cue that was split as `old_gap` and `old_text`, and now has the `whole` gap.

        Its parts keep their shares of the time, and follow a change of its other settings.
        """
        new, old = self._last_header(gap), self._last_header(old_gap)
        before = self.times(self.whole(old_gap, old_text))
        if not (new and old and before):
            return gap, text
        (start, end), (appears, leaves) = before, _times(new)
        scale = (leaves - appears) / (end - start) if end > start else 0

        def now(time: float) -> float:
            return appears + (time - start) * scale

        def part(own: re.Match[str]) -> str:
            if _times(own)[1] > end:  # This is a later cue of the source's.
                return own[0]
            follows = _settings(own) == _settings(old) != _settings(new)
            return self._timed(new if follows else own, *map(now, _times(own)))

        first = self._timed(new, appears, now(_times(old)[1]))
        return _replaced(new, first), self.header.sub(part, text)

    def for_typing(self, text: str) -> str:
        """A split cue's text as a person edits it, with an empty line between its parts."""
        return (2 * self.newline).join(self._parts(text)[0])

    def from_typing(self, typed: str, old_text: str = "") -> str:
        """The reverse. If it has as many parts as the `old_text`, they keep their headers."""
        if self.header.search(typed) or not _BLANK_LINE.search(typed.strip()):
            return typed
        parts = list(filter(None, map(str.strip, _BLANK_LINE.split(typed))))
        joints = self._parts(old_text)[1]
        return _woven(parts, joints) if len(joints) + 1 == len(parts) else CUT.join(parts)

    def numbers(self, text: str) -> list[str]:
        found = self.header.finditer(text) if "number" in self.header.groupindex else ()
        return [header["number"] for header in found if header["number"]]

    def numbered(self, pieces: Sequence[str], numbers: Iterable[object]) -> list[str]:
        """Gives the cues these numbers, if the format counts its cues."""
        if "number" not in self.header.groupindex:
            return list(pieces)
        remaining = map(str, numbers)

        def renumbered(header: re.Match[str]) -> str:
            return _with(header, number=next(remaining)) if header["number"] else header[0]

        return [self.header.sub(renumbered, piece) for piece in pieces]

    def in_order(self, pieces: Sequence[str], *models: str) -> list[str]:
        """Numbers the cues as the first of the texts that has as many. If none has, they are
        counted from the last one's first number."""
        count, numbers = sum(len(self.numbers(piece)) for piece in pieces), list[str]()
        for model in models:
            if len(numbers := self.numbers(model)) == count:
                return self.numbered(pieces, numbers)
        return self.numbered(pieces, itertools.count(int(numbers[0]) if numbers else 1))

    def _last_header(self, gap: str) -> re.Match[str] | None:
        found = list(self.header.finditer(gap))
        return found[-1] if found and not gap[found[-1].end() :].strip() else None

    def _parts(self, text: str) -> tuple[list[str], list[str]]:
        """The texts of the parts, and what stands between them."""
        bounds = [0, *(at for each in self.header.finditer(text) for at in each.span()), len(text)]
        spans = []
        for start, end in zip(bounds[::2], bounds[1::2], strict=True):
            start = end - len(text[start:end].lstrip())
            spans.append((start, start + len(text[start:end].rstrip())))
        joints = [text[a[1] : b[0]] for a, b in itertools.pairwise(spans)]
        return [text[start:end] for start, end in spans], joints

    def _timed(self, header: re.Match[str], appears: float, leaves: float) -> str:
        return _with(
            header,
            appears=self._spelt(appears, header["appears"]),
            leaves=self._spelt(leaves, header["leaves"]),
        )

    def _spelt(self, time: float, like: str) -> str:
        """Writes a time in the way of another."""
        unit, found = 10**self.decimals, _TIME.fullmatch(like)
        assert found
        ticks = round(max(0, time) * unit)
        if ticks == round(seconds(like) * unit):
            return like
        minutes, rest = divmod(ticks, 60 * unit)
        hours = f"{minutes // 60:0{len(found[1] or '00')}}:" if found[1] or minutes >= 60 else ""
        fraction = f"{found[4] or self.decimal_mark}{rest % unit:0{self.decimals}}"
        return f"{hours}{minutes % 60:02}:{rest // unit:02}{fraction}"


@dataclass(frozen=True, kw_only=True)
class Subtitles(Document):
    timeline: Timeline

    @classmethod
    def of(cls, splice: Splice, timeline: Timeline, errors: str = "strict") -> "Subtitles":
        def write() -> bytes:
            pieces = splice.cut(splice.blocks())
            for at in range(0, len(pieces) - 1, 2):
                pieces[at : at + 2] = timeline.split(*pieces[at : at + 2])
            return splice.encode("".join(timeline.in_order(pieces, splice.text)), errors)

        return cls(splice.segments, write, splice.warnings, timeline=timeline)


def seconds(time: str) -> float:
    found = _TIME.fullmatch(time)
    assert found
    hours, minutes, whole, _, fraction = found.groups()
    return 3600 * int(hours or 0) + 60 * int(minutes) + float(f"{whole}.{fraction or 0}")


def _times(header: re.Match[str]) -> tuple[float, float]:
    return seconds(header["appears"]), seconds(header["leaves"])


def _with(header: re.Match[str], **groups: str) -> str:
    """The header, with other texts in these groups."""
    text, start = header[0], header.start()
    for name in sorted(groups, key=header.start, reverse=True):
        text = text[: header.start(name) - start] + groups[name] + text[header.end(name) - start :]
    return text


def _settings(header: re.Match[str]) -> list[str]:
    return _with(header, **{name: "" for name, text in header.groupdict().items() if text}).split()


def _replaced(header: re.Match[str], text: str) -> str:
    return header.string[: header.start()] + text + header.string[header.end() :]


def _woven(parts: Iterable[str], joints: Sequence[str]) -> str:
    return "".join(part + joint for part, joint in zip(parts, [*joints, ""], strict=True))
