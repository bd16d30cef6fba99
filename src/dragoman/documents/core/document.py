"""The interface of a format: a function from a file's bytes to a `Document`."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from dragoman.documents.core.message_syntax import PLAIN, MessageSyntax, unknown_placeholders
from dragoman.errors import InputError
from dragoman.text import languages
from dragoman.text.marked import Inline, Mark, Marked

# Translating and checking must read the same text.
XLIFF_INDENTATION = re.compile(r"(?<!\s)\s*?\n[ \t]+")

MAX_BYTES = 1 << 26
"""The size limit of a file, and of each translated part of a zipped file."""
MAX_DEPTH = 200

Raw = str | Callable[[], str]
"""Markup as the file has it. Markup with a translation inside is known only at the end."""
Part = str | Mark[Any]
_TAG = re.compile(r"""</?[\w:.-]++(?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*+>""")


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
    """Whether a catalogue is read to be edited. Its settings are then entries too, since a
    translation may have its own, and an entry's segments are made only on demand."""
    briefs: bool = False
    """Whether the model can use a brief on each segment. Without one, repeats are all alike."""
    is_translation: bool = False
    """Whether the file is a translation into which some of the source's text has been copied."""
    bilingual: bool = False
    """Whether the file is written with its source beside each translation."""
    line_length: int | None = None
    reading_speed: float | None = None
    """These two limit subtitles, in characters and in characters a second. None is the usual for
    the language."""

    def __post_init__(self) -> None:
        length, speed = self.line_length, self.reading_speed
        if length is not None and not (isinstance(length, int) and length > 0):
            raise InputError(f"the line length is {length!r}; give a number of characters, as 42")
        if speed is not None and not (isinstance(speed, int | float) and 0 < speed < math.inf):
            raise InputError(f"the reading speed is {speed!r}; give characters a second, as 17")

    @property
    def language(self) -> str | None:
        """The one that a catalogue should name as its own."""
        return self.target if self.is_translation else self.source

    def wants(self, key: str) -> bool:
        def listed(patterns: tuple[str, ...]) -> bool:
            return any(key == pattern or fnmatchcase(key, pattern) for pattern in patterns)

        return (not self.keys or listed(self.keys)) and not listed(self.skip_keys)

    def check_source(self, declared: str | None, line: int | None) -> None:
        _check(declared, self.source, line, "source", "--from")

    def check_language(self, declared: str | None, line: int | None) -> None:
        """For a catalogue that names its one language."""
        _check(declared, self.language, line, "source", "--from")

    def is_source_language(self, declared: str | None) -> bool:
        """Whether a bilingual file's translations are in the language that we translate from.

        Projects keep such a file as their source, and may word their messages in it.
        """
        code, source, target = declared_language(declared), self.source, self.target
        if not (code and source and target):
            return False
        return languages.same(code, source) and not languages.same(code, target)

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
    """Text that is translated as a whole. The job calls `take`, and sets `reason`."""

    syntax = PLAIN
    is_spoken = False
    role = ""
    """In Markdown, the kind of block whose text it is, such as `p`, `td` or `heading`."""
    is_machine = True
    """Whether its translation is a model's."""
    file_fault = ""
    """Of a translation that was read from a file: why the file would not load with it."""
    reword: Callable[[Marked], Marked] | None = None
    """Gives what is asked of the model in place of the source. The placeholders stay the same."""
    _with_placeholders = ""
    """The source's text from before `set_syntax` made markup of some of them."""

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

    @property
    def line(self) -> int:
        """It is 0 in a file that has no lines."""
        return line_in(self.place) or 0

    @property
    def changed(self) -> bool:
        if self.translation[:2] != self.source[:2]:
            return True
        # The same words may have other markup, such as another code span.
        is_kept = self.kept is not None and self.translation is not self.source
        return is_kept and self.kept != list(self.inline.parts(self.source))

    @property
    def request(self) -> Marked:
        """The source, with all that bears on its translation."""
        source = self.syntax.plain(self.reword(self.source) if self.reword else self.source)
        return source._replace(context=self.context, limit=self.limit)

    def set_syntax(self, syntax: MessageSyntax) -> None:
        """Makes markup of those placeholders that the pipeline would not know as such."""
        self.syntax = syntax
        if unknown := unknown_placeholders(syntax, self.source.text):
            parts: list[Part] = []
            for part in self.inline.parts(self.source):
                pieces = unknown.split(part) if isinstance(part, str) else [part]
                parts += [Mark("atom", p) if at % 2 else p for at, p in enumerate(pieces)]
            self.inline, self._with_placeholders = Inline(parts), self.source.text
            self.source = self.translation = self.inline.marked._replace(number=self.source.number)

    def as_loaded(self, spelt: str) -> str:
        """The message that a program gets from the file, for a text in the form of `spelt`."""
        return _TAG.sub("", spelt) if self.inline.tags or self.inline.atoms else spelt

    def output(self) -> str:
        """The message that a program gets from the translated file."""
        return self.as_loaded(self.write(str))

    def fault(self) -> str:
        """Why the program would not load the translation. It is empty if the program would."""
        if self.syntax is PLAIN:
            return ""
        source = self.as_loaded(self.spelt)
        if rejection := self.syntax.rejection(source):
            return f"its source{rejection.removeprefix('it')}"
        return self.syntax.fault(source, self.output())

    def take(self, translation: Marked) -> None:
        """Sets the translation. One that would not load is refused, and the source stays."""
        self.translation = translation
        if fault := self.fault():
            self.translation = self.source
            self.reason = f"it is left untranslated, since {fault}"
            self.warnings.append(self.reason)

    def escaped(self, translation: Marked) -> Marked:
        source = self._with_placeholders or self.source.text
        return self.syntax.escaped(source, translation, self.is_machine)

    def set_languages(self, source: str | None, target: str | None) -> None:
        """Adapts the source to the target language, where a format's messages need that."""

    @property
    def spelt(self) -> str:
        """The source as a person reads and edits it, with its markup as the file has it."""
        parts = self.inline.parts(self.source)
        return "".join(p if isinstance(p, str) else written(p.raw) for p in parts)

    @property
    def marks(self) -> list[Mark[Any]]:
        return [part for part in self.inline.parts(self.source) if not isinstance(part, str)]

    def set_typed(self, text: str, others: Sequence[Mark[Any]] = ()) -> None:
        """Takes a translation in the form of `spelt`. It may have the `others` as markup too."""
        marks = {written(mark.raw): mark.kind for mark in [*others, *self.marks]}
        known = "|".join(map(re.escape, sorted(filter(None, marks), key=len, reverse=True)))
        pieces = re.split(f"({known})", text) if known else [text]
        self.kept = [Mark(marks[p], p) if at % 2 else p for at, p in enumerate(pieces)]
        self.translation = Marked(text)

    def set_parts(self, parts: Sequence[Part]) -> None:
        """Takes a translation that brings its markup with it, which need not be the source's."""
        inline = Inline(parts)
        translation = self.escaped(inline.marked)
        self.kept, self.translation = list(inline.parts(translation)), Marked(translation.text)

    def set_number(
        self, number: int | None, reword: Callable[[Marked], Marked] | None = None
    ) -> None:
        """Sets a number that takes this plural form, to show to the model."""
        self.reword = reword
        self.source = self.translation = self.source._replace(number=number)

    def parts(self) -> Iterator[Part]:
        """The translation as text and marks."""
        if self.kept is not None and self.translation is not self.source:
            return iter(self.kept)
        return self.inline.parts(self.escaped(self.translation) if self.changed else self.source)

    def write(self, escape: Callable[[str], str]) -> str:
        return "".join(escape(p) if isinstance(p, str) else written(p.raw) for p in self.parts())


@dataclass(frozen=True)
class Document:
    segments: list[Segment]
    write: Callable[[], bytes]
    """Gives the file with its segments' translations."""
    warnings: Sequence[str] = ()
    """Warnings about the whole file, such as unreadable text. Writing may add some."""


@dataclass(frozen=True, kw_only=True)
class Headed(Document):
    """A page whose headings get their anchors from their text."""

    slugs: Callable[[], dict[int, list[str]]]
    """Gives each heading's slug on each kind of site, by the heading's line."""


def line_in(place: str) -> int | None:
    line = re.fullmatch(r"line (\d+)", place)
    return int(line[1]) if line else None


@dataclass(eq=False, repr=False, slots=True)
class Stretch:
    """A `Raw` that is part of a file. Only `original` may be read before all is translated."""

    write: Callable[[], str]
    text: str
    """The whole file's text."""
    start: int
    end: int

    def __call__(self) -> str:
        return self.write()

    @property
    def original(self) -> str:
        return self.text[self.start : self.end]


def written(raw: Raw) -> str:
    return raw if isinstance(raw, str) else raw()


def has_words(parts: Sequence[Part]) -> bool:
    return any(isinstance(part, str) and any(map(str.isalpha, part)) for part in parts)
