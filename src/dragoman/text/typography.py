"""How a language sets its punctuation, and how a project or a file departs from that."""

import tomllib
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from dragoman.text import languages

STRAIGHT = '""'
_PLAINER_SPACES = {"\u2009": " ", "\u202f": "\u00a0", "\u00a0": " "}


class HouseStyle(NamedTuple):
    """What people's translations show of the fields of `Typography`. None means no evidence."""

    quotes: str | None = None
    quote_space: str | None = None
    apostrophe: str | None = None
    space_before: tuple[tuple[str, str], ...] = ()
    marks: tuple[tuple[str, str], ...] = ()
    charset: str = ""
    """The encoding that the text will be saved in, unless that can hold any character."""

    def over(self, other: "HouseStyle | None") -> "HouseStyle":
        """Takes from the other style what this one leaves open."""
        if other is None:
            return self
        return HouseStyle(
            other.quotes if self.quotes is None else self.quotes,
            other.quote_space if self.quote_space is None else self.quote_space,
            other.apostrophe if self.apostrophe is None else self.apostrophe,
            other.space_before + self.space_before,
            other.marks + self.marks,
            self.charset or other.charset,
        )


@dataclass(frozen=True)
class Typography:
    """A language's entry in typography.toml."""

    quotes: str = ""
    """The opening and the closing mark, and then those of a quotation inside another."""
    quote_space: str = ""
    """The space inside the outer marks."""
    follows_source: bool = False
    """Whether straight quotation marks stay straight if the source has no others."""
    apostrophe: str = ""
    """If it is empty, the apostrophe is typographic where the source's are."""
    space_before: dict[str, str] = field(default_factory=dict)
    """The space before a mark. An empty one is removed."""
    marks: dict[str, str] = field(default_factory=dict)
    """The script's own form of an ASCII mark."""
    opening_marks: dict[str, str] = field(default_factory=dict)
    """What opens a sentence that ends in a mark."""

    def in_style(self, house: HouseStyle) -> "Typography":
        own = replace(
            self,
            apostrophe=house.apostrophe or self.apostrophe,
            space_before=self.space_before | dict(house.space_before),
            marks=self.marks | dict(house.marks),
        )
        if house.quotes and house.quotes != self.quotes[:2]:
            inner = "" if house.quotes in (STRAIGHT, self.quotes[2:]) else self.quotes[2:]
            own = replace(own, quotes=house.quotes + inner, quote_space="")
        if house.quotes:
            own = replace(own, follows_source=False)
        if house.quote_space is not None and own.quotes.startswith("«"):
            own = replace(own, quote_space=house.quote_space)
        return _within(own, house.charset) if house.charset else own

    def following_source(self) -> "Typography":
        """For a run without typography, which only gives back the style that the source has."""
        space = " " if self.quote_space else ""
        return Typography(self.quotes, space, follows_source=True)


def _within(typography: Typography, charset: str) -> Typography:
    """With the nearest character that the encoding has, in place of each that it lacks."""

    def fits(text: str) -> bool:
        return text.encode(charset, "ignore").decode(charset) == text

    def fitting(space: str) -> str:
        return space if fits(space) else fitting(_PLAINER_SPACES[space])

    if not fits(typography.quotes[:2]):
        typography = replace(typography, quotes=STRAIGHT, quote_space="", follows_source=False)
    elif not fits(typography.quotes):
        typography = replace(typography, quotes=typography.quotes[:2] + STRAIGHT)
    return replace(
        typography,
        quote_space=fitting(typography.quote_space),
        apostrophe=typography.apostrophe if fits(typography.apostrophe or "’") else "'",
        space_before={mark: fitting(space) for mark, space in typography.space_before.items()},
        marks={mark: own for mark, own in typography.marks.items() if fits(own)},
        opening_marks={mark: own for mark, own in typography.opening_marks.items() if fits(own)},
    )


@lru_cache(256)
def typography_of(code: str | None) -> Typography:
    if not code:
        return Typography()
    language, entry = languages.language(code), dict[str, Any]()
    for variety in ("", languages.script(code), *code.split("-")[1:]):
        entry |= _entries().get(f"{language}-{variety}" if variety else language, {})
    return Typography(**entry)


@cache
def _entries() -> dict[str, dict[str, Any]]:
    """A table's `regions` are further regions of its language that it serves."""
    entries = tomllib.loads(Path(__file__).with_name("typography.toml").read_text(encoding="utf-8"))
    for code, entry in list(entries.items()):
        for region in entry.pop("regions", "").split():
            entries[f"{languages.primary(code)}-{region}"] = entry
    return entries
