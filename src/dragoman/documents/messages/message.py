"""A segment that is a plain string, as in a text file or a program's messages."""

import re
from collections.abc import Callable, Sequence
from typing import Any, cast

from dragoman.documents.core.document import Part, Segment
from dragoman.documents.core.splice import Splice
from dragoman.documents.core.spreading import spread
from dragoman.documents.messages import icu
from dragoman.text import languages
from dragoman.text.marked import Mark, Marked, balanced
from dragoman.text.mnemonics import without_mnemonic

_LINE_BREAK = re.compile(r"((?<![ \t])[ \t]*+(?:\r\n?|\n)[ \t]*+)")
_AMPERSAND = re.compile(r"(?<!&)&(?!&|#?\w+[;=])")  # Not in an entity or an address.
_SHORTEST_WRAPPED, _SHORTEST_FULL = 30, 55
_ENGLISH_ORDINAL = re.compile(r"[#}](?:st|nd|rd|th)\b")
_ORDINAL_WARNING = "an ordinal number keeps its English ending; write the target's by hand"


class Message(Segment):
    """A sentence that was wrapped is translated whole, and wrapped into as many lines again."""

    def __init__(
        self,
        text: str,
        place: str,
        mnemonics: bool,
        markup: re.Pattern[str] | None = None,
        for_gtk: bool = False,
    ) -> None:
        """What a group of `markup` matches stays as it is. Its name is the kind of mark."""
        self._original = text
        self._is_reshaped = False
        self.typed: str | None = None
        """A person's translation, which is written just as they typed it."""
        self._markup = markup
        # A label with mnemonics spells a plain "&" as "&&".
        self._doubled = mnemonics and " && " in text and " & " not in text
        text = text.replace(" && ", " & ") if self._doubled else text
        text, self._mnemonic = without_mnemonic(text, for_gtk) if mnemonics else (text, None)
        pieces = _LINE_BREAK.split(text)
        lines, self._breaks = pieces[::2], pieces[1::2]
        self._paragraphs = [lines[:1]]
        parts = lines[:1]
        has_code = "<script" in text or "<style" in text
        for before, between, line in zip(lines, self._breaks, lines[1:], strict=False):
            if soft := not has_code and _goes_on(before, line):
                self._paragraphs[-1].append(line)
            else:
                self._paragraphs.append([line])
            parts += [" " if soft else between, line]
        text = "".join(parts)
        self._is_icu = bool(icu.ARGUMENT.search(text))
        super().__init__(self._marked(text), place)

    def _marked(self, text: str) -> list[Part]:
        if not self._markup:
            return [text]
        parts, at = list[Part](), 0
        for found in self._markup.finditer(text):
            # A break must not cut an ICU message in two.
            if found.lastgroup == "atom" or (found.lastgroup and not self._is_icu):
                parts += [text[at : found.start()], Mark(cast(Any, found.lastgroup), found[0])]
                at = found.end()
        return balanced((part, None) for part in [*parts, text[at:]]) if parts else [text]

    def set_languages(self, source: str | None, target: str | None) -> None:
        if target and not languages.same(target, "en") and _ENGLISH_ORDINAL.search(self._original):
            self.warnings.append(_ORDINAL_WARNING)
        if self._is_icu:
            self._is_reshaped = icu.give_target_forms(self, source, target)

    @property
    def request(self) -> Marked:
        return super().request._replace(mnemonic=self._mnemonic.letter if self._mnemonic else "")

    @property
    def changed(self) -> bool:
        return self._is_reshaped or self.typed is not None or super().changed

    @property
    def spelt(self) -> str:
        return self._original

    def as_loaded(self, spelt: str) -> str:
        return spelt

    def output(self) -> str:
        return self.text()

    def set_typed(self, text: str, others: Sequence[Mark[Any]] = ()) -> None:
        self.typed, self.translation = text, Marked(text)

    def text(self, escape: Callable[[str], str] = str) -> str:
        """The translation. `escape` is for its text, and is not applied if nothing has changed."""
        if not self.changed:
            return self._original
        if self.typed is not None:
            parts = self._marked(self.typed)
            return "".join(escape(part) if isinstance(part, str) else part.raw for part in parts)
        text = self._wrapped(self.write(escape))
        if self._doubled or (self._mnemonic and self._mnemonic.sign == "&"):
            text = _AMPERSAND.sub("&&", text)
        if not self._mnemonic:
            return text
        markup = [found.span() for found in self._markup.finditer(text)] if self._markup else []
        if not self.syntax.rejection(text):
            markup += [placeholder[:2] for placeholder in self.syntax.placeholders(text)]
        # A match from a translation memory brings its own letter.
        letter = self.translation.mnemonic or self._mnemonic.letter
        return self._mnemonic._replace(letter=letter).placed(text, markup)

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


def add_message(
    splice: Splice,
    at: int,
    text: str,
    mnemonics: bool = True,
    markup: re.Pattern[str] | None = None,
) -> Message:
    """Adds a message to the file's segments. `at` is its offset in the file's text."""
    place = f"line {splice.line_of(text, at)}"
    for_gtk = mnemonics and "_" in text and splice.is_for_gtk
    return placed(splice, at, Message(text, place, mnemonics, markup, for_gtk))


def placed(splice: Splice, at: int, message: Message) -> Message:
    splice.segments.append(message)
    splice.locate(message, at)
    return message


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
