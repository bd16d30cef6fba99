"""Python's `format` and .NET's `String.Format`, where a plain brace is written twice."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from dragoman.documents.core.message_syntax import Edit, MessageSyntax, Placeholder, Unloadable
from dragoman.text.marked import Marked


@dataclass(frozen=True)
class _Braces(MessageSyntax):
    pattern: ClassVar[re.Pattern[str]]
    """It matches an escape, a placeholder with the group `argument`, or a stray brace."""

    def placeholders(self, text: str) -> list[Placeholder]:
        found, kinds, following = [], set[bool](), map(str, itertools.count())
        for sign in self.pattern.finditer(text):
            if len(sign[0]) == 1:
                raise Unloadable(f"a {sign[0]} belongs to no placeholder; write {sign[0] * 2}")
            if (argument := sign["argument"]) is not None:
                if argument.isdecimal() or not argument:
                    kinds.add(bool(argument))
                found.append(Placeholder(*sign.span(), argument or next(following)))
        if len(kinds) > 1:
            raise Unloadable("only some placeholders have a position; give all or none")
        return found

    def escapes(self, source: str, translation: Marked) -> Iterator[Edit]:
        for sign in self.pattern.finditer(translation.text):
            if len(sign[0]) == 1:
                yield sign.start(), sign.end(), sign[0] * 2


class PythonFormat(_Braces):
    name = "Python's format"
    pattern = re.compile(
        r"\{\{|\}\}|\{(?P<argument>\w{0,80})(?:\.\w{1,80}|\[[^\[\]{}]{1,80}\]){0,20}(?:![rsa])?"
        r"(?::(?:[^{}]|\{\w{0,80}\}){0,200})?\}|[{}]"
    )

    def placeholders(self, text: str) -> list[Placeholder]:
        found = super().placeholders(text)
        # To msgfmt, {size} and {size:.1f} are different placeholders.
        return [p._replace(type=text[p.start : p.end]) for p in found] if self.is_exact else found

    def fits(self, used: str, due: str) -> bool:
        """msgfmt does not know {}, and so does not mind if a translation numbers those."""
        return used == due or due[1] in ":!}"


class DotNetFormat(_Braces):
    name = ".NET's String.Format"
    pattern = re.compile(
        r"\{\{|\}\}|\{(?P<argument>\d{1,6}) *(?:, *-?\d{1,6} *)?(?::[^{}]{0,200})?\}|[{}]"
    )

    def compare(self, source: str, text: str) -> None:
        """msgfmt asks only for the last argument."""
        MessageSyntax.compare(replace(self, uses_all=False), source, text)
        last = max(self.placeholders(source), key=lambda each: int(each.argument), default=None)
        used = {each.argument for each in self.placeholders(text)}
        if self.uses_all and last and last.argument not in used:
            raise Unloadable(f"the translation lacks {source[last.start : last.end]}")
