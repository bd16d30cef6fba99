"""Chooses a message's syntax where its file does not name one: by its own text, then its file's."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath

from dragoman.documents.core.message_syntax import PLAIN, MessageSyntax
from dragoman.documents.messages.syntaxes import printf
from dragoman.documents.messages.syntaxes.braces import DotNetFormat
from dragoman.documents.messages.syntaxes.message_format import Angular, AngularText, Icu, Undecided
from dragoman.documents.messages.syntaxes.printf import Dialect, Printf
from dragoman.documents.messages.syntaxes.web import Extension, I18next, VueI18n

# These search whole files. A pattern that begins with a fixed character is many times quicker, so
# each looks behind only after it has found that character.
_ICU = re.compile(r"\{(?<!\{\{)\s*\w+\s*,\s*(?:(?:plural|selectordinal|select)\b|number\s*[,}])")
_I18NEXT = re.compile(r"\{\{[-\s]*[\w.$]|\$t\(")
_ARGUMENT = re.compile(r"\{(?<![{%]\{)\w{1,80}\}")
_NUMBERED = re.compile(r"\{\d+[,}]")
_RUBY = re.compile(r"%\{\w|%<\w+>")
_VUE_LITERAL = re.compile(r"\{''?[@{}|$]''?\}")  # YAML may double the apostrophes.
_VUE = re.compile(r"@(?<!\w@)(?:\.\w{1,20})?:[\w(]|\|(?<= \|) [^|\n]{0,200}(?<!\{)\{(?:n|count)\}")
_EXTENSION = re.compile(r'"placeholders"\s*:\s*\{|\$[A-Za-z_]\w*\$|\$\$\d')
_DOUBLED, _LONE = re.compile(r"''(?<=\w'')\w"), re.compile(r"'(?<=\w')\w")


def first_to_read(
    syntaxes: Sequence[MessageSyntax], texts: Sequence[str], otherwise: MessageSyntax = PLAIN
) -> MessageSyntax:
    reading = (each for each in syntaxes if not any(map(each.rejection, texts)))
    return next(reading, otherwise)


def of_app(texts: Sequence[str], dialect: Dialect, is_usual: bool = True) -> MessageSyntax:
    """For a platform whose own placeholders are printf's. An app may use ICU on top of that."""
    if any(map(_ICU.search, texts)):
        return Icu()
    if any(printf.is_format(text, is_usual) for text in texts):
        # Apps also fill in %s by other means, and so have messages that the platform would reject.
        return first_to_read([Printf(dialect), Printf(printf.UNKNOWN)], texts)
    if any(map(_I18NEXT.search, texts)) or not any("{" in text for text in texts):
        return PLAIN
    return first_to_read([Icu(quotes=False)], texts, Undecided())


def of_dotnet(text: str) -> MessageSyntax:
    """A message without arguments is shown as it is. Some libraries allow names beside numbers."""
    if not re.search(r"\{\d", text):
        return PLAIN
    is_balanced = text.count("{") == text.count("}")
    return first_to_read([DotNetFormat()], [text]) if is_balanced else DotNetFormat()


def of_java(text: str) -> MessageSyntax:
    """For a message of a Java bundle that is not plainly written for MessageFormat."""
    if _NUMBERED.search(text):
        return _maybe_java([text])
    if printf.is_format(text):
        return first_to_read([Printf(printf.JAVA), Printf(printf.UNKNOWN)], [text])
    return Library()([text])


def _maybe_java(texts: Sequence[str]) -> MessageSyntax:
    """A typographic apostrophe is right whether or not the message goes through MessageFormat."""
    unsure = Undecided(apostrophes="typographic")
    return first_to_read([Icu(quotes=False, apostrophes="typographic")], texts, unsure)


def of_xliff(
    texts: Sequence[str], codes: Sequence[str], library: Callable[[Sequence[str]], MessageSyntax]
) -> MessageSyntax:
    """XLIFF may hold any program's messages. `codes` are what its inline codes stand for."""
    every = [*texts, *codes]
    if any(map(_NUMBERED.search, every)) and not any(map(_ICU.search, every)):
        syntax = _maybe_java(texts)
    else:
        syntax = library(every)
    if isinstance(syntax, Icu) and codes:
        # The message's tags are codes here, which the tool that made the file turns back.
        is_in_markup = any("{" in code or "<" in code for code in codes)
        return replace(syntax, has_tags=False, is_in_markup=is_in_markup)
    return syntax


def of_angular(texts: Sequence[str]) -> MessageSyntax:
    return Angular(quotes=False) if any(map(_ICU.search, texts)) else AngularText()


class Library:
    """The library that reads a catalogue, as far as the file's name and its text show that."""

    def __init__(self, text: str = "", name: str = "", is_rails: bool = False) -> None:
        self._text, self._path, self._is_rails = text, PurePosixPath(name.lower()), is_rails

    @cached_property
    def is_arb(self) -> bool:
        return self._path.suffix == ".arb" or '"@@locale"' in self._text

    @cached_property
    def _is_extension(self) -> bool:
        """Docusaurus has the same layout, with {name} for its placeholders."""
        if self.is_arb or not re.search(r'\{\s*"message"\s*:|,\s*"message"\s*:[^{]*\}', self._text):
            return False
        is_named = self._path.name.endswith("messages.json") and not self._usual
        return is_named or "_locales" in self._path.parts or bool(_EXTENSION.search(self._text))

    @cached_property
    def _has_vue_literals(self) -> bool:
        return bool(_VUE_LITERAL.search(self._text))

    @cached_property
    def _doubles_apostrophes(self) -> bool:
        # In YAML, a doubled apostrophe is more likely that format's own escape.
        is_json = self._text.lstrip()[:1] == "{"
        return is_json and bool(_DOUBLED.search(self._text)) and not _LONE.search(self._text)

    @cached_property
    def _usual(self) -> list[MessageSyntax]:
        """The syntaxes to try for a message that does not show its own."""
        if self._is_rails:
            return []
        icu, i18next = (len(each.findall(self._text)) for each in (_ICU, _I18NEXT))
        if icu > i18next:
            return [Icu(has_tags=True), Icu()]
        if i18next:
            return [I18next()]
        if _VUE.search(self._text):
            return [VueI18n()]
        return [Icu(quotes=False)] if _ARGUMENT.search(self._text) else []

    def __call__(self, texts: Sequence[str]) -> MessageSyntax:
        """`texts` are a message's forms, or its one text."""
        syntax, whole = self._chosen(texts), "\n".join(texts)
        if type(syntax) is Icu and (self._doubles_apostrophes or _DOUBLED.search(whole)):
            return replace(syntax, quotes=True, apostrophes="doubled")
        return syntax

    def _chosen(self, texts: Sequence[str]) -> MessageSyntax:
        whole = "\n".join(texts)
        if self.is_arb:
            return Icu(quotes=False)
        if self._is_extension:
            return first_to_read([Extension()], texts)
        if self._has_vue_literals:
            return VueI18n()
        if _ICU.search(whole):
            return first_to_read([Icu(has_tags=True)], texts, Icu())
        if self._is_rails and _RUBY.search(whole):
            # Rails gives each form of a plural the count.
            return Printf(printf.RAILS, forms=("%{count}",) if len(texts) > 1 else ())
        if any(map(printf.is_format, texts)):
            return first_to_read([Printf(printf.UNKNOWN)], texts)
        if _I18NEXT.search(whole):
            return first_to_read([I18next()], texts)
        if self._is_rails or "%{" in whole:
            return PLAIN
        if "|" in whole and self._usual != [VueI18n()] and not re.search(r"\{[A-Za-z]", whole):
            return PLAIN  # In Symfony and Laravel, {1} before a form names its number.
        own = [Icu(quotes=False)] if _ARGUMENT.search(whole) else []
        usual = own if own and self._usual == [I18next()] else self._usual or own
        return first_to_read(usual, texts, Undecided())
