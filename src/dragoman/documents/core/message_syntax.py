"""What the syntax of a program's messages is. `documents/messages/syntaxes/` has each of them."""

import bisect
import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

from dragoman.text.marked import Marked
from dragoman.text.protected import protected_spans
from dragoman.text.sentences import replaced

Edit = tuple[int, int, str]
WOULD_NOT_LOAD = "it would not load"
ANY = "any"
"""The type of a placeholder that takes any value."""
BRANCHES = "branches"
"""The type of a plural or a select, whose span is only its head."""


class Unloadable(Exception):
    """A message breaks its syntax. The text says how, and how to mend it."""


class Placeholder(NamedTuple):
    start: int
    end: int
    argument: str
    """The name or the position of the value that fills it."""
    type: str = ANY


@dataclass(frozen=True, kw_only=True)
class MessageSyntax:
    """Finds a message's placeholders, escapes a translation, and tells whether one would load.

    This base class is the syntax of plain text, in which no sign means anything.
    """

    name: ClassVar[str] = "plain text"
    needs_known_arguments: ClassVar[bool] = True
    """Whether the program fails on a placeholder that it has no value for."""

    forms: tuple[str, ...] = ()
    """The source's plural forms. A translation may use the arguments of any of them."""
    is_exact: bool = False
    """Whether types are compared as strictly as msgfmt compares them."""
    uses_all: bool = False
    """Whether a translation has to use each of its source's arguments."""

    def placeholders(self, text: str) -> list[Placeholder]:
        """In order. Raises `Unloadable`."""
        return []

    def escapes(self, source: str, translation: Marked) -> Iterable[Edit]:
        """The edits, in order, that keep a translation's signs from being read as syntax."""
        return ()

    def unescapes(self, source: str) -> Iterable[Edit]:
        """The edits that turn an escape into the sign itself, which a model reads better."""
        return ()

    def among(self, forms: Sequence[str]) -> Self:
        is_plural = len(forms) > 1 and self is not PLAIN
        return replace(self, forms=(*self.forms, *forms)) if is_plural else self

    def escaped(self, source: str, translation: Marked, is_machine: bool = True) -> Marked:
        edits = self.escapes(source, translation)
        if not is_machine:
            # A translator who adds one of these means another plural form, or its number.
            edits = (
                edit for edit in edits if translation.text[edit[0] : edit[1]] not in ("|", "#")
            )
        return edited(translation, list(edits))

    def plain(self, source: Marked) -> Marked:
        """The source without its escapes, provided that escaping puts them all back."""
        bare = edited(source, list(self.unescapes(source.text)))
        is_safe = bare is source or self.escaped(source.text, bare).text == source.text
        return bare if is_safe else source

    def rejection(self, text: str) -> str:
        """Why the text would not load, whatever its source is. It is empty if the text would."""
        try:
            self.placeholders(text)
        except Unloadable as problem:
            return self.worded(str(problem))
        return ""

    def fault(self, source: str, text: str) -> str:
        """Why the translation would not load, or would fail when it is filled in."""
        if text == source or self.rejection(source):
            return ""
        try:
            self.compare(source, text)
        except Unloadable as problem:
            return self.worded(str(problem))
        return ""

    def worded(self, problem: str) -> str:
        return f"{WOULD_NOT_LOAD} in {self.name}: {problem}"

    def compare(self, source: str, text: str) -> None:
        """Raises `Unloadable`."""
        used, known = self.placeholders(text), dict[str, dict[str, str]]()
        for form in (source, *(each for each in self.forms if not self.rejection(each))):
            for start, end, argument, type in self.placeholders(form):
                known.setdefault(argument, {}).setdefault(type, form[start:end])
        for start, end, argument, type in used:
            if argument not in known and self.needs_known_arguments:
                raise Unloadable(f"the translation adds {text[start:end][:40]}")
            if argument in known and not any(self.fits(type, due) for due in known[argument]):
                spelt = next(iter(known[argument].values()))
                raise Unloadable(
                    f"the source has {spelt[:40]}, the translation {text[start:end][:40]}"
                )
        arguments = {each.argument for each in used}
        for start, end, argument, _ in self.placeholders(source) if self.uses_all else ():
            if argument not in arguments:
                raise Unloadable(f"the translation lacks {source[start:end][:40]}")

    def fits(self, used: str, due: str) -> bool:
        """Whether a placeholder of the type `used` takes a value that is meant for `due`."""
        return used == due or (used == ANY and not self.is_exact)


PLAIN = MessageSyntax()


def unknown_placeholders(syntax: MessageSyntax, text: str) -> re.Pattern[str] | None:
    """Matches the text's placeholders that lie in none of its protected spans, such as %,d."""
    if not ("%" in text or "$" in text) or syntax.rejection(text):
        return None
    known = {at for start, end, _ in protected_spans(text) for at in range(start, end)}
    spans = (range(each.start, each.end) for each in syntax.placeholders(text))
    unknown = {text[span.start : span.stop] for span in spans if not known.issuperset(span)}
    # The "% s" of "100% sure" is a mistake of the source's, and must not cut the word.
    spelt = sorted((each for each in unknown if not each.startswith("% ")), key=len, reverse=True)
    return re.compile(f"((?<!%)(?:{'|'.join(map(re.escape, spelt[:100]))}))") if spelt else None


def edited(marked: Marked, edits: Sequence[Edit]) -> Marked:
    """The edits are in order and do not overlap. The tags move with their text."""
    if not edits:
        return marked
    growths = (len(new) - (end - start) for start, end, new in edits)
    shifts = [0, *itertools.accumulate(growths)]

    def moved(at: int) -> int:
        done = bisect.bisect_right(edits, at, key=lambda edit: edit[1])
        is_inside = done < len(edits) and edits[done][0] < at
        return (edits[done][0] if is_inside else at) + shifts[done]

    return marked._replace(
        text=replaced(marked.text, edits),
        tags=tuple(tag._replace(start=moved(tag.start), end=moved(tag.end)) for tag in marked.tags),
    )
