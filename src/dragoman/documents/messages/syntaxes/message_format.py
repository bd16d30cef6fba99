"""ICU's MessageFormat and Java's, in which an apostrophe may begin a quotation."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from dragoman.documents.core.message_syntax import (
    ANY,
    BRANCHES,
    Edit,
    MessageSyntax,
    Placeholder,
    Unloadable,
)
from dragoman.documents.messages.syntaxes.icu_tokens import Token, tokens
from dragoman.text.marked import MARKUP, Marked

_QUOTATION = re.compile(r"'[{}<>#](?:[^']|''){0,200}+'")
_QUOTED_SIGNS = re.compile(r"'[{}<>#][{}<>#']{0,200}'")
_TYPES = {"", BRANCHES, *"number date time choice spellout ordinal duration".split()}
_JAVA_TYPES = {"": ANY, "number": "number", "choice": "number", "date": "date", "time": "date"}
_BESIDE_A_WORD = re.compile(r"(?:(?<=\w)|(?<=\w ))#|# ?\w")


@dataclass(frozen=True, kw_only=True)
class Icu(MessageSyntax):
    name = "ICU MessageFormat"

    quotes: bool = True
    """Whether the library surely reads quotations. Flutter does so only if it is told to."""
    has_tags: bool = False
    """Whether <b> is a tag that has to be closed, as in FormatJS."""
    apostrophes: Literal["before syntax", "typographic", "doubled"] = "before syntax"
    """Which of a translation's are changed. ’ shows as it is in every library, and '' does not."""
    is_in_markup: bool = False
    """Whether the file's own tags stand for the message's placeholders and tags."""

    def placeholders(self, text: str) -> list[Placeholder]:
        found, opened = [], list[str]()
        for token in tokens(text, lambda at, is_in_plural: self._quotation(text, at, is_in_plural)):
            spelt = text[token.start : token.end]
            if token.kind == "stray":
                raise Unloadable(
                    f"a {spelt} belongs to no placeholder; mend it, or write '{spelt}'"
                )
            if token.kind == "argument":
                found.append(Placeholder(token.start, token.end, token.name, self._type(token)))
            elif token.kind == "broken tag" and self.has_tags:
                raise Unloadable("a < begins no tag; mend the tag, or write '<'")
            elif token.kind == "tag" and self.has_tags and spelt[1] != "/":
                opened.append(token.name)
                found.append(Placeholder(token.start, token.end, f"<{token.name}>", "tag"))
            elif token.kind == "tag" and self.has_tags and opened[-1:] != [token.name]:
                raise Unloadable(f"{spelt} is out of place")
            elif token.kind == "tag" and self.has_tags:
                opened.pop()
        if opened:
            raise Unloadable(f"<{opened[-1]}> is never closed")
        return found

    def _type(self, token: Token) -> str:
        if token.type == BRANCHES:
            return BRANCHES
        return ANY if token.type in _TYPES else token.type

    def fits(self, used: str, due: str) -> bool:
        """One language may need a plural or a select where another has the bare argument."""
        return used in (due, ANY, BRANCHES)

    def _quotation(self, text: str, at: int, is_in_plural: bool) -> int:
        if not self.quotes:
            signs = _QUOTED_SIGNS.match(text, at)
            return signs.end() if signs else 0
        if not text.startswith(self._signs(is_in_plural), at + 1):
            return 0
        if quotation := _QUOTATION.match(text, at):
            return quotation.end()
        raise Unloadable(f"the ' before {text[at + 1]} hides what follows; write ’ or ''")

    def _signs(self, is_in_plural: bool) -> tuple[str, ...]:
        return ("{", "}", *("<>" if self.has_tags else ""), *("#" if is_in_plural else ""))

    def compare(self, source: str, text: str) -> None:
        """A source may quote its own placeholder by mistake, and a translation need not."""
        unquoted = replace(self, forms=(*self.forms, source.replace("'", "")))
        MessageSyntax.compare(unquoted if "'{" in source else self, source, text)
        if self.quotes and "'{" in text:
            used = {each.argument for each in self.placeholders(text)}
            for start, end, argument, _ in self.placeholders(source):
                if argument not in used and f"'{source[start:end]}" in text:
                    spelt = source[start:end][:40]
                    raise Unloadable(f"the ' before {spelt} makes it plain text; write ’ or ''")

    def unescapes(self, source: str) -> Iterator[Edit]:
        for pair in (
            re.finditer(r"(?<=\w)''(?=\w)", source) if self.apostrophes == "doubled" else ()
        ):
            yield pair.start(), pair.end(), "'"

    def escapes(self, source: str, translation: Marked) -> Iterator[Edit]:
        text, meant = translation.text, set(_QUOTATION.findall(source))

        def quotation(at: int, is_in_plural: bool) -> int:
            found = _QUOTATION.match(text, at) if meant else None
            return found.end() if found and found[0] in meant else 0

        signs: list[Token] = []
        with suppress(Unloadable):  # No escape mends that, and `fault` reports it.
            signs.extend(tokens(text, quotation))
        has_more_numbers = text.count("#") > source.count("#")
        literals = (t for t in signs if self._is_literal(t, source, text, has_more_numbers))
        literal = {at for token in literals for at in range(token.start, token.end)}
        edges = {at for tag in translation.tags for at in tag[:2]}
        done, is_open = 0, False
        for token in signs:
            at = token.start
            if at in literal and at >= done:
                done = at
                # Two quotations cannot touch, since '' would be an apostrophe inside of one.
                while done in literal or text.startswith("'", done):
                    done += 1
                yield at, done, self.quoted(text[at:done])
            elif token.kind != "apostrophe" or at < done:
                continue
            elif self.apostrophes == "doubled":
                yield at, at + 1, "''"
            elif is_open and not text[at + 1 : at + 2].isalpha():
                is_open = False
                yield at, at + 1, "’"
            elif self.apostrophes == "typographic" or self._is_before_syntax(token, text, edges):
                opens = at == 0 or text[at - 1].isspace() or text[at - 1] in "([{"
                is_open = is_open or opens
                yield at, at + 1, "‘" if opens else "’"

    def quoted(self, signs: str) -> str:
        return "'{}'".format(re.sub("''?", "''", signs))  # A pair is one apostrophe already.

    def _is_literal(self, token: Token, source: str, text: str, has_more_numbers: bool) -> bool:
        """Whether a sign of the translation is meant as text, and has to be quoted."""
        if token.kind == "number" and has_more_numbers:
            is_as_in_source = text[token.start - 1 : token.end + 1] in source
            return not (is_as_in_source or _BESIDE_A_WORD.match(text, token.start))
        return token.kind == "stray" or (token.kind == "broken tag" and self.has_tags)

    def _is_before_syntax(self, token: Token, text: str, edges: set[int]) -> bool:
        if text.startswith(tuple("{}<>#" if token.is_in_plural else "{}<>"), token.end):
            return True
        return self.is_in_markup and bool(token.end in edges or MARKUP.match(text, token.end))


class Undecided(Icu):
    """A message that may be ICU's or plain text. Only what is right in both is done to it."""

    def placeholders(self, text: str) -> list[Placeholder]:
        return []

    def compare(self, source: str, text: str) -> None:
        pass

    def _is_literal(self, token: Token, source: str, text: str, has_more_numbers: bool) -> bool:
        return False


@dataclass(frozen=True, kw_only=True)
class JavaFormat(Icu):
    """Any apostrophe begins a quotation, and arguments have numbers."""

    name = "Java's MessageFormat"

    apostrophes: Literal["before syntax", "typographic", "doubled"] = "doubled"

    def _quotation(self, text: str, at: int, is_in_plural: bool) -> int:
        # Java would show a quotation without braces, but it would lose its apostrophes.
        quotation = re.compile(r"'[^'{}#]{0,200}+[{}#](?:[^']|''){0,200}+'").match(text, at)
        if not quotation:
            raise Unloadable("a lone ' is not shown, and hides what follows; write ’ or ''")
        return quotation.end()

    def placeholders(self, text: str) -> list[Placeholder]:
        """An argument that has a type in one place has it in all."""
        found = super().placeholders(text)
        types = {each.argument: each.type for each in found if each.type != ANY}
        return [p._replace(type=types.get(p.argument, ANY)) if p.type == ANY else p for p in found]

    def _is_literal(self, token: Token, source: str, text: str, has_more_numbers: bool) -> bool:
        """Java has no named arguments, but a source may have some for another library."""
        if token.kind == "argument" and not (token.name.isdecimal() or token.type):
            return text[token.start : token.end] not in source
        return super()._is_literal(token, source, text, has_more_numbers)

    def _type(self, token: Token) -> str:
        if not token.name.isdecimal() or token.type not in _JAVA_TYPES:
            what = f"the type {token.type}" if token.name.isdecimal() else f"{{{token.name}}}"
            raise Unloadable(f"Java does not know {what}")
        return _JAVA_TYPES[token.type]

    def fits(self, used: str, due: str) -> bool:
        return used == due or (ANY in (used, due) and not self.is_exact)


_BRACES = str.maketrans("{}", "\ufdd0\ufdd1")  # Unicode reserves these for a program's own use.
_REFERENCES = str.maketrans({"\ufdd0": "&#123;", "\ufdd1": "&#125;"})


class Angular(Icu):
    """It reads ICU's plurals straight from the XML, so a plain brace is a character reference."""

    name = "Angular"

    def quoted(self, signs: str) -> str:
        return signs.translate(_BRACES)

    @staticmethod
    def in_xml(escaped: str) -> str:
        """Finishes the escapes, in a translation that is already escaped for XML."""
        return escaped.translate(_REFERENCES)

    def _is_literal(self, token: Token, source: str, text: str, has_more_numbers: bool) -> bool:
        return token.kind == "stray"

    def _is_before_syntax(self, token: Token, text: str, edges: set[int]) -> bool:
        return False


class AngularText(Angular):
    """A message with no plural or select, in which every brace is text."""

    def placeholders(self, text: str) -> list[Placeholder]:
        return []

    def compare(self, source: str, text: str) -> None:
        pass

    def escapes(self, source: str, translation: Marked) -> Iterator[Edit]:
        # Older versions write an interpolation as {{name}}.
        for brace in re.finditer(r"\{\{[^{}]{0,200}\}\}|([{}])", translation.text):
            if brace[1]:
                yield brace.start(), brace.end(), self.quoted(brace[1])
