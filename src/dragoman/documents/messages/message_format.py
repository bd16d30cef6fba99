"""The patterns of Java's MessageFormat, in which an apostrophe is a quote unless it is doubled."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from dragoman.documents.core.document import has_words
from dragoman.documents.core.message_syntax import edited
from dragoman.documents.core.splice import Splice
from dragoman.documents.messages.message import Message, placed
from dragoman.documents.messages.syntaxes.message_format import Icu, JavaFormat
from dragoman.documents.messages.values import is_prose
from dragoman.text.marked import Mark, Marked

ARGUMENT = re.compile(r"\{\d+[,}]")
_QUOTED = r"'[{}](?:[^']|''){0,200}+'"
_APOSTROPHE = re.compile(rf"''|{_QUOTED}|(')")
_CHOICE = re.compile(r"\{\s*\d+\s*,\s*choice\s*,")
_LIMIT = re.compile(r"\s*(-?[\d.]+|-?∞)\s*([#<≤])")
_SIMPLE_ARGUMENT = r"\{\d+(?:,[^{}]{0,200})?\}"
# This stands in for a doubled apostrophe while quotes are being read.
_HIDDEN = "\0"

Writer = Callable[[], str]


def has_lone_apostrophe(value: str) -> bool:
    """A value with one, such as "Can't open {0}", was not written for MessageFormat."""
    return any(found[1] for found in _APOSTROPHE.finditer(value)) and not _CHOICE.search(value)


def translate(splice: Splice, at: int, pattern: str) -> Writer:
    """Makes the pattern's segments, and gives what writes it with their translations."""
    choices = list(_choices(pattern))
    if not choices:
        return _plain(splice, at, pattern, None)
    if len(choices) == 1:
        # "There {0,choice,1#is a file|1<are files}." only makes sense as whole sentences.
        start, end = choices[0]
        before, after = pattern[:start], pattern[end:]
        if has_words([re.sub(_SIMPLE_ARGUMENT, "", before + after)]):
            return _choice(splice, at, pattern[start:end], before, after)
    inner, outer, done = dict[str, Writer](), "", 0
    for start, end in choices:
        name = f"{{{len(inner)},choice,number}}"
        inner[name] = _choice(splice, at, pattern[start:end], "", "")
        outer, done = outer + pattern[done:start] + name, end
    around = _plain(splice, at, outer + pattern[done:], None)
    names = re.compile(r"\{\d+,choice,number\}")
    return lambda: names.sub(lambda name: inner.get(name[0], lambda: name[0])(), around())


class _Pattern(Message):
    """Its text has plain apostrophes, as people and models write them. They are doubled again when
    it is written. A quotation, such as '{', is markup."""

    def __init__(self, pattern: str, place: str) -> None:
        # A doubled apostrophe becomes one only after the quotations are found: ''{0}'' is none.
        text = _APOSTROPHE.sub(lambda found: _HIDDEN if found[0] == "''" else found[0], pattern)
        quotations = "|".join(map(re.escape, sorted(set(re.findall(_QUOTED, text)))[:50]))
        markup = re.compile(f"(?P<atom>{quotations})") if quotations else None
        super().__init__(text.replace(_HIDDEN, "'"), place, True, markup)
        self._pattern = pattern
        # ICU's arguments are no syntax of Java's, but ICU4J reads the same files.
        self.syntax = Icu(apostrophes="doubled") if self._is_icu else JavaFormat()

    def as_loaded(self, spelt: str) -> str:
        parts = self._marked(spelt)
        return "".join(p.replace("'", "''") if isinstance(p, str) else p.raw for p in parts)

    def escaped(self, translation: Marked) -> Marked:
        doubling = [(*each.span(), "''") for each in re.finditer("'", translation.text)]
        # The source's own quotations are markup here, so no apostrophe of the text begins one.
        source = self._pattern.replace("'", "")
        return self.syntax.escaped(source, edited(translation, doubling), self.is_machine)

    def set_typed(self, text: str, others: Sequence[Mark[Any]] = ()) -> None:
        super().set_typed(self.as_loaded(text), others)

    def text(self, escape: Callable[[str], str] = str) -> str:
        return super().text(escape) if self.changed else self._pattern


def _plain(splice: Splice, at: int, pattern: str, number: int | None) -> Writer:
    if not is_prose(pattern):
        return lambda: pattern
    message = placed(splice, at, _Pattern(pattern, f"line {splice.line_of(pattern, at)}"))
    message.set_number(number)
    return message.text


def _quoted(text: str, signs: str) -> str:
    run = f"[{signs}](?:[{signs}']*[{signs}])?"
    return re.sub(run, r"'\g<0>'", text.replace("'", "''"))


def _choices(pattern: str) -> Iterator[tuple[int, int]]:
    depth, start, in_quote = 0, 0, False
    for sign in re.finditer("['{}]", pattern):
        if sign[0] == "'":
            in_quote = not in_quote
        elif not in_quote and sign[0] == "{":
            start, depth = start if depth else sign.start(), depth + 1
        elif not in_quote and depth:
            depth -= 1
            if not depth and _CHOICE.match(pattern, start):
                yield start, sign.end()


def _choice(splice: Splice, at: int, whole: str, before: str, after: str) -> Writer:
    """`before` and `after` are patterns, which move into each branch."""
    head = _CHOICE.match(whole)
    assert head
    branches = re.findall(r"(?:[^|']|'[^']*')+", whole[head.end() : -1])
    limits = [_LIMIT.match(branch) for branch in branches]
    if not all(limits) or len(branches) > 20 or _CHOICE.search(whole, 1):
        splice.warnings.append(
            f"line {splice.line(at)}: a nested or unusual choice format is not translated"
        )
        return lambda: before + whole + after
    first, parts = len(splice.segments), []
    for limit in filter(None, limits):
        text = re.sub("''?", lambda quote: quote[0][1:], limit.string[limit.end() :])
        # Only a branch with a brace is read as a pattern again.
        pattern = text if "{" in text else text.replace("'", "''")
        number = 1 if limit[1] == "1" and limit[2] != "<" else None
        parts.append((limit[0], _plain(splice, at, before + pattern + after, number)))
    segments = splice.segments[first:]

    def write() -> str:
        if not any(segment.changed for segment in segments):
            return before + whole + after
        return head[0] + "|".join(limit + _branch(written()) for limit, written in parts) + "}"

    return write


def _branch(pattern: str) -> str:
    text = pattern if "{" in pattern else re.sub("''?", lambda quote: quote[0][1:], pattern)
    # The outer pattern counts braces, so those that are only text need quotes here too.
    is_balanced = re.fullmatch(r"(?:[^{}]|\{[^{}]*\})*+", text)
    return _quoted(text, "|#<≤" if is_balanced else "|#<≤{}")
