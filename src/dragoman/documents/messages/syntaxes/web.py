"""The syntaxes of i18next, vue-i18n, browser extensions and Fluent."""

import re
from collections.abc import Iterator

from dragoman.documents.core.message_syntax import Edit, MessageSyntax, Placeholder, Unloadable
from dragoman.text.marked import Marked

_DOUBLE_BRACES = re.compile(r"\{\{\{?[-\s]*+([^\s,{}]{1,200}+)[^{}]{0,500}+\}\}\}?|\{\{|\}\}")
_REFERENCE = re.compile(r"\$t\((?:(?:[^()]|\([^()]{0,200}\)){1,300}\))?")


class I18next(MessageSyntax):
    """Go's templates and ngx-translate have {{name}} too. None of them can escape it."""

    name = "i18next"
    needs_known_arguments = False

    def placeholders(self, text: str) -> list[Placeholder]:
        found, options = [], list[range]()
        for reference in _REFERENCE.finditer(text):
            if reference[0] == "$t(":
                raise Unloadable("a $t( is never closed")
            options.append(range(*reference.span()))
        for sign in _DOUBLE_BRACES.finditer(text):
            if sign[1]:
                found.append(Placeholder(*sign.span(), sign[1]))
            elif not any(sign.start() in each for each in options[:100]):
                raise Unloadable(f"a {sign[0]} has no partner")
        return found


_VUE_BRACES = r"\{ *+(?:(?P<name>[\w$-]{1,80})|'(?:[^'\\\n]|\\.){0,200}+') *+\}"
_VUE = re.compile(rf"@(?:\.\w{{1,20}})?:(?=[\w{{(])|%(?=\{{)|{_VUE_BRACES}|[{{}}@|]")
_EMPTY_FORM = re.compile(r"\A\s*+\||\|\s*+(?:\||\Z)")


class VueI18n(MessageSyntax):
    name = "vue-i18n"
    needs_known_arguments = False

    def placeholders(self, text: str) -> list[Placeholder]:
        found = []
        for sign in _VUE.finditer(text):
            if sign[0] in ("{", "}", "@"):
                raise Unloadable(f"a {sign[0]} is read as syntax; write {{'{sign[0]}'}}")
            if sign["name"]:
                found.append(Placeholder(*sign.span(), sign["name"]))
        if _EMPTY_FORM.search(text):
            raise Unloadable("a | has no plural form on one side; write {'|'}")
        return found

    def escapes(self, source: str, translation: Marked) -> Iterator[Edit]:
        """The bars between the source's forms are markup, and so are not in the text."""
        for sign in _VUE.finditer(translation.text):
            # In %{name}, the percent sign is part of an older kind of placeholder.
            if len(sign[0]) == 1 and not (sign[0] == "%" and "%{" in source):
                yield sign.start(), sign.end(), f"{{'{sign[0]}'}}"

    def unescapes(self, source: str) -> Iterator[Edit]:
        for literal in re.finditer(r"\{'([@|])'\}", source):
            yield literal.start(), literal.end(), literal[1]


_DOLLAR = re.compile(r"\$\$+|\$(?P<name>[A-Za-z_@][\w@]{0,80})\$|\$(?P<position>[1-9])|\$")


class Extension(MessageSyntax):
    """A browser refuses an extension with a $NAME$ that is not defined, and drops a lone $."""

    name = "a browser extension"

    def placeholders(self, text: str) -> list[Placeholder]:
        found = []
        for sign in _DOLLAR.finditer(text):
            if sign[0] == "$":
                raise Unloadable("a lone $ is not shown; write $$")
            if argument := sign["name"] or sign["position"]:
                found.append(Placeholder(*sign.span(), argument.lower()))
        return found

    def escapes(self, source: str, translation: Marked) -> Iterator[Edit]:
        positions = {sign["position"] for sign in _DOLLAR.finditer(source)}
        for sign in _DOLLAR.finditer(translation.text):
            if sign[0] == "$" or (sign["position"] and sign["position"] not in positions):
                yield sign.start(), sign.start() + 1, "$$"

    def unescapes(self, source: str) -> Iterator[Edit]:
        for sign in _DOLLAR.finditer(source):
            if sign[0] == "$$":
                yield sign.start(), sign.end(), "$"


PLACEABLE = re.compile(r'\{(?:"[{}]"|[^{}\n]*+)\}')


class Fluent(MessageSyntax):
    """Its reader takes the selectors out, so a placeable here is one pair of braces on one line."""

    name = "Fluent"
    needs_known_arguments = False

    def placeholders(self, text: str) -> list[Placeholder]:
        found = PLACEABLE.finditer(text)
        return [Placeholder(*each.span(), "".join(each[0].split())) for each in found]

    def escapes(self, source: str, translation: Marked) -> Iterator[Edit]:
        own = {each[0] for each in PLACEABLE.finditer(source)}
        for found in re.finditer(f"{PLACEABLE.pattern}|[{{}}]", translation.text):
            # A bare word in braces would be read as a reference to another message.
            is_meant = re.match(r'\{ *["$-]', found[0]) and is_placeable(found[0])
            if found[0] not in own and not is_meant:
                yield *found.span(), re.sub("[{}]", r'{"\g<0>"}', found[0])

    def compare(self, source: str, text: str) -> None:
        own = {each.argument for each in self.placeholders(source)}
        for start, end, argument, _ in self.placeholders(text):
            if argument not in own and not is_placeable(text[start:end]):
                raise Unloadable(f"{text[start:end][:40]} is no placeable; mend it")


def is_placeable(text: str) -> bool:
    from fluent.syntax import ast, parse

    is_stand_in = re.fullmatch(r"\{ (?:\S{1,60} -> |#)\d+ \}", text)
    return bool(is_stand_in) or not isinstance(parse(f"a = {text}").body[0], ast.Junk)
