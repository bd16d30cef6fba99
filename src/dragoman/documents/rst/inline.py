"""Finds inline markup, and escapes text that would be taken for it.

The rules are those of docutils' `Inliner`, whose own search takes quadratic time on some lines.
As there, a backslash that escapes is read as a NUL.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from docutils.utils import escape2null
from docutils.utils import punctuation_chars as punctuation

NAME = r"[^\W_]++(?:[-._+:][^\W_]++){0,30}"
_MAY_PRECEDE = rf"[\s{punctuation.openers}{punctuation.delimiters}]"
_MAY_FOLLOW = (
    rf"[\s\0{punctuation.closing_delimiters}{punctuation.delimiters}{punctuation.closers}]"
)
_AFTER = rf"(?:\Z|(?={_MAY_FOLLOW}))"
_START = re.compile(
    rf"(?:\A|(?<={_MAY_PRECEDE}))(?:(?P<start>\*\*|\*(?!\*)|``|_`|\|(?!\|))(?!\s)"
    rf"|(?:(?P<name>{NAME})(?P<line>__?)|\[(?P<label>\d+|#(?:{NAME})?|\*|{NAME})\]_){_AFTER}"
    rf"|(?::(?P<role>{NAME}):)?`(?![`\s]))"
)
_ENDS = {
    "**": re.compile(rf"(?<![\s\0])\*\*{_AFTER}"),
    "*": re.compile(rf"(?<![\s\0])\*{_AFTER}"),
    "``": re.compile(rf"(?<!\s)``{_AFTER}"),
    "_`": re.compile(rf"(?<![\s\0])`{_AFTER}"),
    "|": re.compile(rf"(?<![\s\0])\|_{{0,2}}{_AFTER}"),
    "`": re.compile(rf"(?<!(?<!\0)[\s\0])`(?::(?P<role>{NAME}):)?(?P<line>__?)?{_AFTER}"),
}
_LINK_TARGET = re.compile(r"(?:\A|\s)<(?!\s)((?:\0[<>]|[^<>])++)(?<![\s\0])>\Z")
_ROLE_TARGET = re.compile(r"(?<=[^\0])<([^<]*)>\Z")
_ADDRESS = re.compile(r"[A-Za-z][A-Za-z0-9.+-]*:\S|[^\s@\\]+@\S")
_PRECEDES, _FOLLOWS = re.compile(_MAY_PRECEDE), re.compile(rf"{_MAY_FOLLOW}|\\")

Kind = Literal["emphasis", "literal", "target", "substitution", "note", "reference", "role"]
_KINDS: dict[str, Kind] = {"``": "literal", "_`": "target", "|": "substitution"}


class Markup(NamedTuple):
    start: int
    end: int
    kind: Kind
    raw: str
    text: str
    """The text that a reader sees."""
    sign: str = ""
    """The stars of an emphasis, the underscores of a reference, or the name of a role."""
    target: str = ""
    """What stands in angle brackets, as it is written."""

    @property
    def original(self) -> str:
        return self.raw

    @property
    def is_anonymous(self) -> bool:
        return self.kind in ("reference", "substitution") and self.sign == "__" and not self.target

    @property
    def refers_to(self) -> str | None:
        """The name of the target in the same page that this markup refers to, if any."""
        if self.kind not in ("reference", "substitution"):
            return None
        if self.target:
            return alias(self.target)
        return normalised(self.text) if self.sign == "_" else None


def normalised(name: str) -> str:
    return " ".join(name.lower().split())


def unescaped(text: str) -> str:
    return re.sub(r"\\(?: |(.)|\Z)", r"\1", text)


def alias(target: str) -> str | None:
    """The name in a target such as `name_`, or None if the target is an address."""
    if not target.endswith("_") or target.endswith(r"\_") or _ADDRESS.match(target):
        return None
    return normalised(unescaped(target[:-1].strip("`")))


def find(text: str) -> Iterator[Markup]:
    nulled: str = escape2null(text)
    at, endless = 0, set()
    while found := _START.search(nulled, at):
        start, at = found.span()
        if found["name"]:
            yield Markup(start, at, "reference", found[0], found["name"], found["line"])
            continue
        if found["label"]:
            yield Markup(start, at, "note", found[0], found["label"])
            continue
        opening = found["start"] or "`"
        if opening in endless or (not found["role"] and _is_quoted(text, start, at)):
            continue
        if not (closing := _ENDS[opening].search(nulled, at)):
            endless.add(opening)
        elif closing.start() > at:
            inner, at = slice(at, closing.start()), closing.end()
            markup = Markup(start, at, "emphasis", text[start:at], unescaped(text[inner]), opening)
            if opening == "`":
                role = found["role"] or closing["role"] or ""
                yield _quoted(markup, text[inner], role, closing["line"])
            elif opening in _KINDS:
                shown = text[inner] if opening == "``" else markup.text
                yield markup._replace(kind=_KINDS[opening], text=shown, sign=closing[0][1:])
            else:
                yield markup


def _is_quoted(text: str, start: int, end: int) -> bool:
    return 0 < start < end < len(text) and punctuation.match_chars(text[start - 1], text[end])


def _quoted(markup: Markup, inner: str, role: str, underscores: str | None) -> Markup:
    is_link = bool(underscores and not role)
    markup = markup._replace(
        kind="reference" if is_link else "role", sign=underscores or "" if is_link else role
    )
    if target := (_LINK_TARGET if is_link else _ROLE_TARGET).search(escape2null(inner)):
        text = unescaped(inner[: target.start()]).strip()
        return markup._replace(text=text, target=inner[slice(*target.span(1))])
    return markup


def escaped(text: str, before_markup: bool = False) -> str:
    """Only the words that need it get backslashes, so that `a_b` and `2 * 3` stay readable."""

    def word(found: re.Match[str]) -> str:
        bare = found[0].replace("\\", "\\\\")
        following = "\0" if found.end() == len(text) and before_markup else " "
        if _START.search(escape2null(bare) + following):
            return re.sub(r"[*`|_]", r"\\\g<0>", bare)
        return bare

    return re.sub(r"(?<!\S)(?=\S*?[\\*`|_])\S+", word, text)


def escaped_inside(text: str, signs: str) -> str:
    return "".join(f"\\{c}" if c in signs or c == "\\" else c for c in text)


def may_precede(character: str, markup: str) -> bool:
    """Whether markup is still read as such after that character."""
    if not _PRECEDES.match(character):
        return False
    # These would become part of a role's name, or of a reference's.
    if (character == ":" and markup[0] in ":`") or (character in "-:" and markup[0].isalnum()):
        return False
    return not punctuation.match_chars(character, markup.lstrip("*`|_")[:1] or " ")


def may_follow(text: str) -> bool:
    return bool(_FOLLOWS.match(text)) and not re.match(r":\w", text)
