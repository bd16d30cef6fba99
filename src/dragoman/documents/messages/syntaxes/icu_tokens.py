"""Splits a message of ICU's or Java's MessageFormat into the signs that mean something in it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from dragoman.documents.core.message_syntax import BRANCHES, Unloadable
from dragoman.text.plural_rules import CATEGORIES

_SIGN = re.compile("['{}#<]")
_HEAD = re.compile(
    r"\{\s*+(\w{1,80})\s*+,\s*+(plural|selectordinal|select)\s*+,(?:\s*+offset:\s*+\d++)?"
)
_SELECTOR = re.compile(r"\s*+(=-?[\d.]{1,20}|[\w-]{1,80})\s*+\{")
_CLOSING = re.compile(r"\s*+\}")
# The style of Java's choice holds further arguments.
_STYLE = r"(?:[^{}']|'[^']{0,500}'|\{(?:[^{}]|\{[^{}]{0,500}\}){0,2000}+\}){0,4000}+"
_ARGUMENT = re.compile(rf"\{{\s*+(\w{{1,80}})\s*+(?:,\s*+(\w{{1,40}})\s*+(?:,({_STYLE}))?)?\}}")
_NESTED = re.compile(r"\{(\d{1,4})(?:,\s*(\w{1,40}))?[^{}]{0,200}\}")
_TAG = re.compile(r"</?(?:([A-Za-z][\w.-]{0,80})\s*+(/?)>|(?=[A-Za-z]))")

Quotation = Callable[[int, bool], int]
"""Takes the offset of an apostrophe, and whether it stands in a plural. Gives the end of the
quotation that it begins, or 0."""


class Token(NamedTuple):
    kind: Literal["argument", "apostrophe", "stray", "number", "tag", "broken tag"]
    """`number` is the # of a plural, and `stray` a brace that belongs to no argument."""
    start: int
    end: int
    name: str = ""
    type: str = ""
    is_in_plural: bool = False


@dataclass
class _Choice:
    """A plural or a select that is not yet closed."""

    head: re.Match[str]
    selectors: set[str] = field(default_factory=set)
    strays: int = 0
    """The opening braces in the present branch that are only text."""

    @property
    def is_plural(self) -> bool:
        return self.head[2] != "select"

    def problem(self, text: str) -> Unloadable:
        return Unloadable(f"the {self.head[2]} of {{{self.head[1]}}} {text}")

    def add(self, selector: re.Match[str]) -> int:
        """Gives where the branch's text begins."""
        if selector[1] in self.selectors:
            raise self.problem(f"has the branch {selector[1]} twice")
        if self.is_plural and selector[1] not in CATEGORIES and selector[1][0] != "=":
            raise self.problem(f"has the branch {selector[1]}; keep the English names, such as one")
        self.selectors.add(selector[1])
        return selector.end()


def tokens(text: str, quotation: Quotation) -> Iterator[Token]:
    """Raises `Unloadable` if a plural or a select is broken."""
    choices, at = list[_Choice](), 0
    while sign := _SIGN.search(text, at):
        start, at = sign.span()
        choice = choices[-1] if choices else None
        is_in_plural = bool(choice and choice.is_plural)
        if sign[0] == "'":
            if text.startswith("'", at):
                at += 1
            elif end := quotation(start, is_in_plural):
                at = end
            else:
                yield Token("apostrophe", start, at, is_in_plural=is_in_plural)
        elif sign[0] == "#":
            if is_in_plural:
                yield Token("number", start, at)
        elif sign[0] == "<":
            if (tag := _TAG.match(text, start)) and not tag[1]:
                yield Token("broken tag", start, at)
            elif tag and not tag[2]:
                yield Token("tag", start, tag.end(), tag[1])
        elif head := _HEAD.match(text, start):
            choices.append(_Choice(head))
            if not (selector := _SELECTOR.match(text, head.end())):
                raise choices[-1].problem("has no branch")
            yield Token("argument", start, head.end(), head[1], BRANCHES)
            at = choices[-1].add(selector)
        elif argument := _ARGUMENT.match(text, start):
            at = argument.end()
            yield Token("argument", start, at, argument[1], argument[2] or "")
            if argument[2] == "choice":
                for inner in _NESTED.finditer(text, *argument.span(3)):
                    yield Token("argument", *inner.span(), inner[1], inner[2] or "")
        elif not choice:
            yield Token("stray", start, at)
        elif sign[0] == "{" or choice.strays:
            choice.strays += 1 if sign[0] == "{" else -1
            yield Token("stray", start, at)
        elif selector := _SELECTOR.match(text, at):
            at = choice.add(selector)
        elif closing := _CLOSING.match(text, at):
            if "other" not in choices.pop().selectors:
                raise choice.problem("lacks the branch other")
            at = closing.end()
        else:
            yield Token("stray", start, at)
    if choices:
        raise choices[-1].problem("is never closed; add a }")
