"""A segment that is a plain string, as in a text file or a program's messages."""

import re

from dragoman.documents.document import Segment
from dragoman.documents.spreading import spread

_LINE_BREAK = re.compile(r"((?<![ \t])[ \t]*+(?:\r\n?|\n)[ \t]*+)")
_SHORTEST_WRAPPED, _SHORTEST_FULL = 30, 55
# The letter that opens a menu item: &File, E&xit or _File, but not R&D or user_name.
_MNEMONIC = re.compile(
    r"(?<!\S)&(?=[A-Za-z]+(?![\w;=]))|(?<=[A-Za-z])&(?=[a-z]+(?![\w;=]))|^_(?=[A-Z][a-z])"
)
_LONGEST_LABEL = 60


class Message(Segment):
    """A sentence that was wrapped is translated whole, and wrapped into as many lines again."""

    def __init__(self, text: str, place: str, mnemonics: bool) -> None:
        self._original = text
        self._mnemonic = ""
        found = list(_MNEMONIC.finditer(text)) if mnemonics and len(text) < _LONGEST_LABEL else []
        if len(found) == 1 and not re.search("[{%<]", text):
            start = found[0].start()
            self._mnemonic, text = text[start : start + 2], text[:start] + text[start + 1 :]
        pieces = _LINE_BREAK.split(text)
        lines, self._breaks = pieces[::2], pieces[1::2]
        self._paragraphs = [lines[:1]]
        parts = lines[:1]
        for before, between, line in zip(lines, self._breaks, lines[1:], strict=False):
            if soft := _goes_on(before, line):
                self._paragraphs[-1].append(line)
            else:
                self._paragraphs.append([line])
            parts += [" " if soft else between, line]
        super().__init__(["".join(parts)], place)

    def text(self) -> str:
        """The translation."""
        if not self.changed:
            return self._original
        text = self._wrapped(self.translation.text)
        if self._mnemonic:
            sign, letter = self._mnemonic[0], self._mnemonic[1]
            place = re.search(letter, text, re.IGNORECASE) or re.search(r"\w|$", text)
            assert place
            text = text[: place.start()] + sign + text[place.start() :]
        return text

    def _wrapped(self, text: str) -> str:
        translated = _LINE_BREAK.split(text)[::2]
        # A match from a translation memory brings its own line breaks.
        if len(translated) != len(self._paragraphs):
            return text
        breaks, parts = iter([*self._breaks, ""]), []
        for lines, paragraph in zip(self._paragraphs, translated, strict=True):
            spans = spread(paragraph, [len(line) + 1 for line in lines])
            cut = [paragraph[start:end] for start, end in spans]
            cut[0] = paragraph[: spans[0].start] + cut[0]
            cut[-1] += paragraph[spans[-1].end :]
            parts += [line + next(breaks) for line in cut]
        return "".join(parts)


def _goes_on(line: str, following: str) -> bool:
    """Whether a line break is only there because the line was full."""
    if len(line) < _SHORTEST_WRAPPED or "\t" in line or "   " in line.strip():
        return False
    if re.search(r"[.!?:…][\"'”’)]*$", line[-4:]) or not re.match(r"[\"“(]?[^\W\d_]", following):
        return False
    if following.lstrip('"“(')[0].islower():
        return not re.match(r"\w[.)] ", following)
    # Before a capital it could be the end of a title, which seldom ends in a small word.
    return len(line) >= _SHORTEST_FULL and bool(re.search(r"(?:,| [a-z]{1,4})$", line[-6:]))
