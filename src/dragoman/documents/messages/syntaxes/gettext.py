"""The syntax of a PO entry, which its flags name. It is judged as `msgfmt --check` judges it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from dragoman.documents.core.message_syntax import (
    MessageSyntax,
    Placeholder,
    Unloadable,
    edited,
)
from dragoman.documents.messages.syntaxes import printf
from dragoman.documents.messages.syntaxes.braces import DotNetFormat, PythonFormat
from dragoman.documents.messages.syntaxes.choosing import first_to_read
from dragoman.documents.messages.syntaxes.message_format import Icu, JavaFormat
from dragoman.documents.messages.syntaxes.printf import Printf
from dragoman.text.marked import Marked


@dataclass(frozen=True)
class Substitution(MessageSyntax):
    """Placeholders that are simply replaced. No other sign means anything."""

    title: str
    pattern: str
    """Its one group is the argument. A match without that group is a broken placeholder."""
    may_omit: bool = True
    """Whether a plural form for a few numbers may leave an argument out."""
    ignores_unknown: bool = False

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.title

    def placeholders(self, text: str) -> list[Placeholder]:
        found = list(re.finditer(self.pattern, text))
        if broken := next((each for each in found if not each[1]), None):
            raise Unloadable(f"{text[broken.start() :][:20]} is no whole placeholder")
        return [Placeholder(*each.span(), each[1]) for each in found]

    def compare(self, source: str, text: str) -> None:
        forms = (text,) if self.ignores_unknown else ()
        own = replace(self, forms=forms, uses_all=self.uses_all or not self.may_omit)
        MessageSyntax.compare(own, source, text)


_KDE = Substitution("KDE's i18n", r"%([1-9]\d{0,3})")
_BY_FLAG: dict[str, MessageSyntax] = {
    "c": Printf(printf.C),
    "objc": Printf(printf.OBJECTIVE_C),
    "python": Printf(printf.PYTHON),
    "java-printf": Printf(printf.JAVA),
    "javascript": Printf(printf.JAVASCRIPT),
    "php": Printf(printf.PHP),
    "ruby": Printf(printf.RUBY),
    "perl": Printf(printf.PERL),
    **dict.fromkeys(("awk", "tcl", "elisp", "librep", "sh-printf"), Printf(printf.USUAL)),
    "lua": Printf(printf.LUA),
    "python-brace": PythonFormat(),
    "csharp": DotNetFormat(),
    "java": JavaFormat(),
    "qt": Substitution("Qt", r"%L?(\d\d?)", may_omit=False),
    "qt-plural": Substitution("Qt", r"%L?(n)"),
    "kde": _KDE,
    "kde-kuit": _KDE,
    "ycp": Substitution("YCP", r"(?<!%)%([1-9])"),
    "smalltalk": Substitution("Smalltalk", r"(?<!%)%([1-9])"),
    "sh": Substitution("the shell", r"\$(?:\{(?=\w+\}))?([A-Za-z_]\w*)\}?|\$\{"),
    "perl-brace": Substitution("Perl", r"\{([A-Za-z_]\w*)\}", ignores_unknown=True),
}
# We know only what these share with the syntax beside them, so a source may have more than that.
_APPROXIMATE: dict[str, MessageSyntax] = {
    **dict.fromkeys(("c++", "rust"), PythonFormat()),
    **dict.fromkeys(
        "d gcc-internal gfc-internal go modula2 object-pascal ocaml".split(),
        Printf(printf.UNKNOWN),
    ),
    "boost": Substitution("Boost", r"%(\d\d?)%"),
}


def declared(flags: Sequence[str], texts: Sequence[str]) -> list[MessageSyntax] | None:
    """The syntaxes that the flags name for these sources. None if they say nothing of it."""
    named = [f.removesuffix("-format") for f in flags if f.endswith("-format")]
    found: list[MessageSyntax] = []
    for name in (name.removeprefix("possible-") for name in named):
        if name in _BY_FLAG:
            found.append(replace(_BY_FLAG[name], is_exact=True, uses_all=True))
        elif name in _APPROXIMATE:
            found.append(first_to_read([replace(_APPROXIMATE[name], uses_all=True)], texts))
        elif name in ("icu", "icu-message"):  # Weblate's flag.
            found.append(Icu())
    return found if named else None


@dataclass(frozen=True)
class Gettext(MessageSyntax):
    name = "gettext"

    formats: tuple[MessageSyntax, ...] = ()
    plural: str | None = None
    """Its msgid_plural, which every form of the translation is compared with."""

    def for_rare_form(self) -> "Gettext":
        """A form for a few numbers may leave arguments out, as in "Eine Datei"."""
        return replace(self, formats=tuple(replace(f, uses_all=False) for f in self.formats))

    def placeholders(self, text: str) -> list[Placeholder]:
        return sorted(found for each in self.formats for found in each.placeholders(text))

    def rejection(self, text: str) -> str:
        return next(filter(None, (each.rejection(text) for each in self.formats)), "")

    def fault(self, source: str, text: str) -> str:
        faults = (each.fault(self.plural or source, text) for each in self.formats)
        return super().fault(source, text) or next(filter(None, faults), "")

    def compare(self, source: str, text: str) -> None:
        for verb, at in (("begins", slice(1)), ("ends", slice(-1, None))):
            if text and (source[at] == "\n") != (text[at] == "\n"):
                side = "source" if source[at] == "\n" else "translation"
                raise Unloadable(f"only the {side} {verb} with a line break")

    def escaped(self, source: str, translation: Marked, is_machine: bool = True) -> Marked:
        for each in self.formats:
            translation = each.escaped(source, translation, is_machine)
        text = translation.text
        start, end = len(text) - len(text.lstrip("\n")), len(text.rstrip("\n"))
        edits = []
        if start < end and bool(start) != source.startswith("\n"):
            edits.append((0, start, "" if start else "\n"))
        if start < end and (end < len(text)) != source.endswith("\n"):
            edits.append((end, len(text), "" if end < len(text) else "\n"))
        return edited(translation, edits)

    def plain(self, source: Marked) -> Marked:
        return self.formats[0].plain(source) if len(self.formats) == 1 else source
