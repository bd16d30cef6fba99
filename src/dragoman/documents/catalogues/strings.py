"""Apple's .strings files: `"key" = "value";` with C's comments."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from dragoman.documents.catalogues import stringsdict
from dragoman.documents.core.catalogue import Catalogue, Syntax
from dragoman.documents.core.document import Document, Reading
from dragoman.documents.core.entries import Entry
from dragoman.documents.core.splice import Splice
from dragoman.documents.messages import app_message
from dragoman.documents.syntax import comment_notes
from dragoman.documents.syntax.comment_notes import Comment

_TOKEN = re.compile(
    r"/\*(?P<block>.*?)\*/|//(?P<line>[^\r\n]*+)|(?P<unclosed>/\*)"
    r"""|(?P<string>"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|[\w$/:.-]++)|\S""",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:[Uu]([0-9A-Fa-f]{1,4})|([0-7]{1,3})|(.))", re.DOTALL)
_CONTROLS = dict(zip("ntrabfv", "\n\t\r\a\b\f\v", strict=True))
_ESCAPES = {"\\": r"\\", '"': r"\"", **{c: f"\\{letter}" for letter, c in _CONTROLS.items()}}
_NO_COMMENT = "No comment provided by engineer."
_PROPERTY_LIST = re.compile(rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\0?(?:<\0?[?!p]|bplist)")


class _Member(NamedTuple):
    key: re.Match[str]
    value: re.Match[str]
    """The key again in `"key";`, which is short for `"key" = "key";`."""
    end: int


def read(data: bytes, reading: Reading) -> Document:
    if _PROPERTY_LIST.match(data):
        return stringsdict.read(data, reading)
    splice, comments = Splice(data, reading.encoding), list[Comment]()
    pairs = list(_pairs(splice, _tokens(splice, comments)))
    spans = [(pair.key.start(), pair.end) for pair in pairs]
    catalogue = Catalogue(splice, reading, Syntax())
    for pair, note in zip(pairs, comment_notes.notes(splice, spans, comments), strict=True):
        key = _text(pair.key[0])
        member = catalogue.root.add(key, pair.key.start(), pair.end)
        make = partial(_translate, catalogue, pair)
        entry = catalogue.add(key, pair.value.span(), [member], make)
        entry.note = note.replace(_NO_COMMENT, "").strip()
        if pair.value is pair.key:
            entry.fit = partial("{} = {}".format, pair.key[0])
        else:
            member.assignment = pair.key.end(), pair.value.start()
    return catalogue.document()


def _tokens(splice: Splice, comments: list[Comment]) -> Iterator[re.Match[str]]:
    """All but the comments, which go into `comments`."""
    for token in _TOKEN.finditer(splice.text):
        if token.lastgroup in ("block", "line"):
            comments.append(Comment(token[token.lastgroup].strip("*/"), *token.span()))
        elif token["unclosed"] or token[0] in "\"'":
            what = "comment" if token["unclosed"] else "string"
            raise splice.error(token.start(), f"a {what} is never closed; mend it")
        else:
            yield token


def _pairs(splice: Splice, tokens: Iterator[re.Match[str]]) -> Iterator[_Member]:
    pending: list[re.Match[str]] = []
    for token in tokens:
        if not pending and token[0] in "{};":  # The whole table may stand in braces.
            continue
        if token[0] == ";" and len(pending) in (1, 3):
            yield _Member(pending[0], pending[-1], token.end())
            pending = []
        elif len(pending) == 3:
            raise splice.error(
                pending[-1].end(), 'no ; after the value; add it, or write a quote in it as \\"'
            )
        elif token[0] == "=" if len(pending) == 1 else token["string"]:
            pending.append(token)
        else:
            raise splice.error(token.start(), 'not of the form "key" = "value"; mend it')
    if pending:
        raise splice.error(pending[-1].end(), "the last entry has no ; at its end; add it")


def _translate(catalogue: Catalogue, pair: _Member, entry: Entry) -> None:
    splice, key, text = catalogue.splice, _text(pair.key[0]), _text(entry.raw)
    if not catalogue.reading.wants(key):
        return
    if any(int(escape[2] or "0", 8) > 127 for escape in _ESCAPE.finditer(entry.raw)):
        splice.warnings.append(
            f"line {splice.line(entry.span[0])}: not translated, since it has an octal escape in "
            "NeXTSTEP's encoding; write the character itself"
        )
        return
    translation = app_message.apple(splice, entry.span[0], text, key)
    catalogue.set_syntax([text], app_message.apple_syntax([text]))
    comment_notes.set_limits(splice.segments, entry.note)

    def written() -> str | None:
        if (translated := translation()) == text:
            return None
        value = _literal(translated, ascii_only=not splice.is_unicode)
        return entry.fit(value) if entry.fit else value

    splice.edit(*entry.span, written)


def _text(literal: str) -> str:
    if literal[0] not in "\"'":
        return literal
    units = _ESCAPE.sub(_character, literal[1:-1]).encode("utf-16", "surrogatepass")
    return units.decode("utf-16", "replace")


def _character(escape: re.Match[str]) -> str:
    hexadecimal, octal, other = escape.groups()
    if other:
        return _CONTROLS.get(other, other)
    return chr(int(hexadecimal, 16) if hexadecimal else int(octal, 8))


def _literal(text: str, ascii_only: bool) -> str:
    def escaped(character: str) -> str:
        if character in _ESCAPES:
            return _ESCAPES[character]
        if character >= " " and (character.isascii() or not ascii_only):
            return character
        return "".join(f"\\U{u}" for u in character.encode("utf-16be").hex(" ", 2).upper().split())

    return f'"{"".join(map(escaped, text))}"'
