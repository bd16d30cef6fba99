"""A sentence that its author has wrapped with line breaks is translated whole, and wrapped again.

Lines that stand alone, as in an address, a list or a poem, are still translated one by one.
"""

import itertools
import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from dragoman.documents.core.document import Part, Reading, Segment
from dragoman.documents.core.spreading import spread
from dragoman.documents.core.styles import Styled, flattened, nested
from dragoman.documents.office.runs import Inset
from dragoman.text import languages
from dragoman.text.marked import Mark

_ENDS = re.compile(r"[.!?:;…。！？：؟।][\"'”’»)]*+\Z")
_FULL_STOP = re.compile(r"[.!?。！？؟।][\"'”’»)]*+\Z")
_STANDS_ALONE = re.compile(r"[^\w\"“„«‘'\ufffc$€£]|\w{1,3}[.)] |\S*?(?:[@/_]|\w\.\w\w)|[^\s:]++: ")
_UNSPACED = re.compile(f"[{languages.UNSPACED}，、]")
_LONG_LINE = 4
"""So many words are seldom an item of a list."""
_LONG_UNSPACED = 10


def segment_of(parts: Sequence[Part], place: str, reading: Reading) -> Segment:
    if not any("\n" in part if isinstance(part, str) else _is_line_break(part) for part in parts):
        return Segment(parts, place)
    pieces = flattened(parts)
    lines = _shown(pieces).split("\n")
    wraps = wrapped_breaks(lines, reading)
    return Wrapped(parts, place, lines, wraps) if any(wraps) else Segment(parts, place)


def wrapped_breaks(lines: Sequence[str], reading: Reading) -> list[bool]:
    """Tells for each break between the lines whether it is inside a sentence."""
    binding = _binding_words().get(languages.primary(reading.source or "en"), frozenset())
    # A translation's breaks fall anywhere in its sentences. We leave a space before each.
    is_translation = bool(reading.source) and reading.source == reading.target
    ends_in_stop, wraps = _stops(lines), list[bool]()
    for at, (line, following) in enumerate(itertools.pairwise(lines), 1):
        is_spaced, line, following = line.endswith(" "), line.strip(), following.strip()
        if not (line and following) or "\t" in line + following or "   " in line:
            goes_on = False
        elif is_translation and is_spaced:
            goes_on = True
        else:
            is_in_sentence = (bool(wraps) and wraps[-1]) or not line[0].islower()
            goes_on = _goes_on(line, following, is_in_sentence, ends_in_stop[at], binding)
        wraps.append(goes_on)
    return wraps


def _stops(lines: Sequence[str]) -> list[bool]:
    """For each line, whether a full stop ends it or the lines that follow it without a gap."""
    found, has_stop = [], False
    for line in map(str.strip, reversed(lines)):
        has_stop = bool(line) and (bool(_FULL_STOP.search(line[-6:])) or has_stop)
        found.append(has_stop)
    return found[::-1]


def _goes_on(
    line: str, following: str, is_in_sentence: bool, has_stop: bool, binding: frozenset[str]
) -> bool:
    if _ENDS.search(line[-6:]) or _STANDS_ALONE.match(following[:200]):
        return False
    words, start = line.split(), following.lstrip("\"“„«‘'")[:1]
    if len(words) > 1 and words[-1] in binding:
        return True
    # In a title such a word has capitals too, but so has the letter of "Block A".
    if words[-1].lower() in binding and len(words) > (_LONG_LINE if len(words[-1]) == 1 else 2):
        return True
    if _UNSPACED.match(line[-1]):
        return line[-1] in "，、" or (has_stop and len(line) >= _LONG_UNSPACED)
    is_long = len(words) >= _LONG_LINE
    if start.isalpha() and not (start.islower() or start.isupper()):  # Its script has no capitals.
        return line[-1] in ",،" or (has_stop and is_long)
    if not start.islower():
        return False
    if following.split()[0] in binding:
        return is_in_sentence or is_long
    # Each item of a list may begin with a small letter, but then the first does too.
    return is_in_sentence and (is_long or line[-1] == "," or (has_stop and len(words) > 1))


@cache
def _binding_words() -> dict[str, frozenset[str]]:
    data = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return {language: frozenset(words.split()) for language, words in data.items()}


class Wrapped(Segment):
    """Its source has a space for each break inside a sentence. Its `parts` have the breaks."""

    def __init__(
        self, parts: Sequence[Part], place: str, lines: Sequence[str], wraps: Sequence[bool]
    ) -> None:
        self._original, self._is_typed = parts, False
        self._lengths = [[len(lines[0]) + 1]]
        """For each line that stands alone, the lengths of the lines that it is wrapped into."""
        self._breaks: list[Part] = []
        joined, following = list[Styled](), iter(zip(wraps, lines[1:], strict=True))
        for piece in flattened(parts):
            if not _is_line_break(piece.part):
                is_second_space = piece.part == " " and joined and joined[-1].part == " "
                joined += [] if is_second_space and len(self._lengths[-1]) > 1 else [piece]
                continue
            is_wrap, line = next(following)
            if not is_wrap:
                joined.append(piece)
                self._lengths.append([len(line) + 1])
                continue
            self._breaks.append(piece.part)
            self._lengths[-1].append(len(line) + 1)
            if joined[-1].part != " " and not _UNSPACED.match(line.lstrip()):
                joined.append(Styled(" "))
        super().__init__(_merged(nested(joined)), place)

    def set_typed(self, text: str, others: Sequence[Mark[Any]] = ()) -> None:
        super().set_typed(text, others)
        self._is_typed = True

    def set_parts(self, parts: Sequence[Part]) -> None:
        super().set_parts(parts)
        self._is_typed = True

    def parts(self) -> Iterator[Part]:
        if not self.changed:
            return iter(self._original)
        if self.kept is not None and not self._is_typed:  # It has its own file's breaks.
            return super().parts()
        return iter(self._wrapped(list(super().parts())))

    def _wrapped(self, parts: Sequence[Part]) -> list[Part]:
        pieces = [Styled(c) for part in parts for c in (part if isinstance(part, str) else [part])]
        lines = _shown(pieces).split("\n")
        if len(lines) != len(self._lengths):  # Whoever translated it has set the lines.
            return list(parts)
        cuts, offset, breaks = dict[int, Part](), 0, iter(self._breaks)
        for line, lengths in zip(lines, self._lengths, strict=True):
            for span in spread(line, lengths)[1:]:
                mark = next(breaks)
                cuts |= {offset + span.start: mark} if span.start < span.end else {}
            offset += len(line) + 1
        result, offset = list[Part](), 0
        for piece in pieces:
            # The break goes after the space, and before any tag that opens at the next word.
            is_closing = isinstance(piece.part, Mark) and piece.part.kind == "close"
            result += [cuts.pop(offset)] if offset in cuts and not is_closing else []
            result.append(piece.part)
            offset += len(_shown([piece]))
        return _merged(result)


def _is_line_break(part: Part) -> bool:
    if isinstance(part, str):
        return part == "\n"
    return isinstance(part.raw, Inset) and part.raw.is_line_break


def _shown(pieces: Sequence[Styled]) -> str:
    """One character for each letter, atom and break, and none for a tag."""
    signs = {"atom": "\ufffc", "break": "\t"}
    parts = ("\n" if _is_line_break(piece.part) else piece.part for piece in pieces)
    return "".join(part if isinstance(part, str) else signs.get(part.kind, "") for part in parts)


def _merged(parts: Sequence[Part]) -> list[Part]:
    merged: list[Part] = []
    for is_text, group in itertools.groupby(parts, lambda part: isinstance(part, str)):
        own = list(group)
        merged += ["".join(map(str, own))] if is_text else own
    return merged
