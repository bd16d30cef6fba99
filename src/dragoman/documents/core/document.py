"""The interface of a format: a function from a file's bytes to a `Document`."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from dragoman.errors import InputError
from dragoman.text import languages
from dragoman.text.marked import Inline, Mark, Marked
from dragoman.text.plural_rules import CATEGORIES

# Translating and checking must read the same text.
XLIFF_INDENTATION = re.compile(r"(?<!\s)\s*?\n[ \t]+")

MAX_BYTES = 1 << 26
"""The size limit of a file, and of each translated part of a zipped file."""
MAX_DEPTH = 200

_FORM = "|".join(CATEGORIES)
_NO_TEXT = re.compile(
    rf"""</?item\b[^<>]*>|<string\s*/>|</?string>|"[^"]*"\s*:|\b(?:{_FORM}):"""
    r"""|\{\s*""\s*\}|""|''|[\s,]|^null$|^~$"""
)

Raw = str | Callable[[], str]
"""Markup as the file has it. Markup with a translation inside is known only at the end."""
Part = str | Mark[Any]


class Malformed(InputError):
    """A fault in a file. The message is written to follow the file's name."""

    def __init__(self, line: int | None, problem: str) -> None:
        super().__init__(f", line {line}: {problem}" if line else f": {problem}")
        self._arguments = line, problem

    def __reduce__(self) -> tuple[type["Malformed"], tuple[int | None, str]]:
        return type(self), self._arguments


class OtherLanguage(Malformed):
    """The file is sound, but names another language than the one that was asked for."""


class OtherFormat(Malformed):
    """The file is sound, but of a kind that we do not translate."""


@dataclass(frozen=True)
class Reading:
    source: str | None
    target: str | None
    encoding: str = "utf-8"
    overwrite: bool = False
    keys: tuple[str, ...] = ()
    """Patterns with * and ?. If there are any, only the keys that match one are translated."""
    skip_keys: tuple[str, ...] = ()
    name: str = ""
    """The file's path with forward slashes, as far as it is known. It is never opened."""
    in_folder: bool = False
    """Whether the file was found in a folder. If so, a doubtful one raises `OtherFormat`."""
    text_only: bool = False
    """Whether a format with a fixed layout is written as Markdown."""
    labels: frozenset[str] | None = None
    """In a folder: the labels that reStructuredText pages link to and expect a title to define."""
    checking: bool = False
    """Whether all of a file's pairs are wanted as they stand, not only those of one direction."""
    syncing: bool = False
    """Whether a catalogue's settings are entries too, since a translation may have its own."""

    def wants(self, key: str) -> bool:
        def listed(patterns: tuple[str, ...]) -> bool:
            return any(key == pattern or fnmatchcase(key, pattern) for pattern in patterns)

        return (not self.keys or listed(self.keys)) and not listed(self.skip_keys)

    def check_source(self, declared: str | None, line: int | None) -> None:
        _check(declared, self.source, line, "source", "--from")

    def check_languages(self, source: str | None, target: str | None, line: int) -> None:
        """A translation that is read for its entries alone has its own language as the source."""
        if self.source != self.target:
            self.check_source(source, line)
        self.check_target(target, line)

    def check_target(self, declared: str | None, line: int | None) -> None:
        _check(declared, self.target, line, "target", "--to")


def key_patterns(given: str | Sequence[str] | None) -> tuple[str, ...]:
    """Each text may be several patterns with commas between them, or one key with a comma."""
    texts = [given] if isinstance(given, str) else given or ()
    found = (pattern.strip() for text in texts for pattern in (text, *text.split(",")))
    return tuple(dict.fromkeys(filter(None, found)))


def declared_language(label: str | None) -> str | None:
    """The normalised code of the language that a file names, as in `de_DE.UTF-8` or `sr@latin`."""
    code = languages.named(re.split("[@.]", label or "")[0])
    return None if code in ("und", "mul", "zxx") else code


def _check(declared: str | None, asked: str | None, line: int | None, side: str, flag: str) -> None:
    code = declared_language(declared)
    if code and asked and not languages.same(code, asked):
        raise OtherLanguage(
            line, f"its {side} language is {declared}, not {asked}; check {flag}, or mend the file"
        )


class Segment:
    """Text that is translated as a whole. The job sets `translation` and `reason`."""

    def __init__(self, parts: Sequence[Part], place: str) -> None:
        try:
            self.inline = Inline(parts)
        except InputError as error:
            raise Malformed(None, f"{place}: {error}") from None
        self.place = place
        self.key = ""
        """Its id, path or context, where the format has one."""
        self.context = ""
        """What distinguishes it from the same text elsewhere, for a translation memory."""
        self.note = ""
        """What the file tells a translator about it."""
        self.limit: int | None = None
        """The most characters that its translation should have."""
        self.plural = ""
        """Its CLDR category, if it is a plural form."""
        self.reason = ""
        """Why it needs review, in one line. A format that has notes writes it into the file."""
        self.approved = False
        """Whether a person vouches for the translation, so that no file marks it for review."""
        self.warnings: list[str] = []
        """The format's warnings, such as that the translation does not fit. Writing adds some."""
        self.source = self.translation = self.inline.marked
        self.writer: object = None
        """What writes it: the `Splice` that it stands in, or in an office file its paragraph."""
        self.kept: Sequence[Part] | None = None
        """An earlier translation with its own markup, written in place of `translation`."""
        self.escapes: list[Callable[[Marked], Marked]] = []
        """Functions that keep the translation's signs from being read as a message's syntax."""

    @property
    def changed(self) -> bool:
        return self.translation[:2] != self.source[:2]

    @property
    def request(self) -> Marked:
        """The source, with all that bears on its translation."""
        return self.source._replace(context=self.context, limit=self.limit)

    def set_number(self, number: int | None) -> None:
        """Sets a number that takes this plural form, to show to the model."""
        self.source = self.translation = self.source._replace(number=number)

    def parts(self) -> Iterator[Part]:
        """The translation as text and marks."""
        if self.kept is not None and self.translation is not self.source:
            return iter(self.kept)
        translation = self.translation
        for escape in self.escapes if self.changed else ():
            translation = escape(translation)
        return self.inline.parts(translation)

    def write(self, escape: Callable[[str], str]) -> str:
        return "".join(escape(p) if isinstance(p, str) else written(p.raw) for p in self.parts())


@dataclass
class Entry:
    """What a catalogue holds under one key: a message, or all the forms of a plural."""

    key: str
    """The key is unique within a document."""
    raw: str
    """The value as the file spells it. In a bilingual file it is the translation, or empty."""
    segments: list[Segment] = field(default_factory=list)
    """The list is empty if the value is no prose, or is not to be translated."""
    source: str | None = None
    """In a bilingual file, the source's text."""
    kept: str | None = None
    """The `raw` of a translated file's entry, to be written in place of a new translation."""
    previous: str | None = None
    """The source that its translation was made for, where the file says that this has changed."""
    is_optional: bool = False
    """Whether it is left out unless it is `kept`, as the program falls back on the source's."""
    texts: tuple[str, ...] = ()
    """In a bilingual file, the plain text of each form of the translation."""
    is_draft: bool = False
    """Whether the file marks the translation as not reviewed."""
    unmarked: str | None = None
    """`raw` without that mark, where a tool may have copied it from a similar entry."""
    stem: str | None = None
    """The common prefix of a plural's keys, if `raw` holds the keys of its forms."""

    @property
    def translations(self) -> tuple[str, ...]:
        """In a translated file, the plain text of each of its forms."""
        if self.source is None:
            return tuple(segment.source.text for segment in self.segments)
        return self.texts if self.raw else ()

    @property
    def is_empty(self) -> bool:
        """Whether it has no text. Translation platforms write "" for an untranslated entry."""
        if self.source is not None:
            return not self.raw
        return not self.segments and not _NO_TEXT.sub("", self.raw)

    def moved_to(self, stem: str | None) -> str:
        """`raw`, with another stem in the keys of its forms."""
        if self.stem is None or stem is None:
            return self.raw
        return re.sub(
            rf'"{re.escape(self.stem)}(?=(?:{_FORM})"\s*:)', lambda _: f'"{stem}', self.raw
        )


class Document(NamedTuple):
    segments: list[Segment]
    write: Callable[[], bytes]
    """Gives the file with its segments' translations."""
    entries: Sequence[Entry] = ()
    """A catalogue's entries, in the file's order."""
    warnings: Sequence[str] = ()
    """Warnings about the whole file, such as unreadable text. Writing may add some."""
    header: Entry | None = None
    """The file's header. A translated file has its own version of it."""


def written(raw: Raw) -> str:
    return raw if isinstance(raw, str) else raw()


def has_words(parts: Sequence[Part]) -> bool:
    return any(isinstance(part, str) and any(map(str.isalpha, part)) for part in parts)
