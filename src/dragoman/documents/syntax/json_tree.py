"""Reads JSON. The json library checks it, and we note where each value stands in the text."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec

from dragoman.documents.core.document import MAX_DEPTH, Malformed
from dragoman.documents.core.splice import Splice
from dragoman.documents.syntax.comment_notes import Comment

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_TOKEN = re.compile(rf"(?:({_STRING})\s*+:\s*+)?+({_STRING}|[{{}}\[\]]|[\w.+-]++)")
# The last branch takes an unclosed string or comment to the end, so that the time stays linear.
_COMMENT = re.compile(rf'{_STRING}|(?P<comment>//[^\r\n]*+|/\*.*?\*/)|(?:"|/\*).*+', re.DOTALL)
_TRAILING_COMMA = re.compile(rf'{_STRING}|[\[{{,]\s*+,|(?P<comma>,)(?=\s*+[\]}}])|".*+', re.DOTALL)
_CONSTANTS = {"true": True, "false": False, "null": None}
_SURROGATE = re.compile("[\ud800-\udfff]")
_TOO_DEEP = f"nested more than {MAX_DEPTH} deep; flatten it"


class Scalar(msgspec.Struct, gc=False):
    value: str | float | bool | None
    start: int
    """A string's offsets take in its quotes."""
    end: int


@dataclass(slots=True)
class Array:
    start: int
    end: int
    items: list["Node"] = field(default_factory=list)


class Member(msgspec.Struct):
    key: str
    value: "Node"
    start: int
    """The offset of the key's opening quote."""
    key_end: int


@dataclass(slots=True)
class Object:
    start: int
    end: int
    members: list[Member] = field(default_factory=list)
    """The members in the file's order, with any repeated keys."""

    def get(self, key: str) -> "Node | None":
        """The key's value, by a linear search. If the key repeats, the last value counts."""
        return next((m.value for m in reversed(self.members) if m.key == key), None)

    def string(self, key: str) -> str | None:
        """None if the key is missing, or its value is no string."""
        node = self.get(key)
        return node.value if isinstance(node, Scalar) and isinstance(node.value, str) else None


Node = Object | Array | Scalar


def parse(splice: Splice, start: int = 0, end: int | None = None) -> Node:
    return _parse(splice, splice.text, start, len(splice.text) if end is None else end)


def parse_with_comments(splice: Splice) -> tuple[Node, list[Comment]]:
    """Also accepts // and /* */ comments and trailing commas, as browsers and editors do."""
    with suppress(Malformed):
        return parse(splice), []
    comments = [
        Comment(found[0].strip("/*").strip(), *found.span())
        for found in _COMMENT.finditer(splice.text)
        if found.lastgroup
    ]

    def blank(found: re.Match[str]) -> str:
        return " " * len(found[0]) if found.lastgroup else found[0]

    source = _TRAILING_COMMA.sub(blank, _COMMENT.sub(blank, splice.text))
    return _parse(splice, source, 0, len(source)), comments


def without_comments(gap: str) -> str:
    """What stands between two members, as it can be repeated for a new one."""
    if "/" not in gap:
        return gap
    line = re.search(r"\r?\n[ \t]*+(?=[^\r\n]*+\Z)", gap)
    return "," + (line[0] if line else " ")


def _parse(splice: Splice, source: str, first: int, last: int) -> Node:
    """`source` is the file's text, with spaces in place of any comments."""
    try:
        json.loads(source[first:last], parse_int=float)  # int() refuses thousands of digits.
    except json.JSONDecodeError as error:
        raise splice.error(first + error.pos, f"not JSON ({error.msg}); mend it") from None
    except RecursionError:
        raise Malformed(None, _TOO_DEEP) from None

    root = Array(0, 0)
    stack: list[Object | Array] = [root]
    for token in _TOKEN.finditer(source, first, last):
        (key, text), (start, end), parent = token.groups(), token.span(2), stack[-1]
        node: Node
        if text[0] == '"' and "\\" not in text:
            node = Scalar(text[1:-1], start, end)
        elif text in ("}", "]"):
            stack.pop().end = end
            continue
        elif text in ("{", "["):
            stack.append(node := Object(start, end) if text == "{" else Array(start, end))
            if len(stack) > MAX_DEPTH + 1:
                raise splice.error(start, _TOO_DEEP)
        else:
            node = Scalar(_scalar(text), start, end)
        if isinstance(parent, Array):
            parent.items.append(node)
        else:
            name = json.loads(key) if "\\" in key else key[1:-1]
            parent.members.append(Member(name, node, *token.span(1)))
    return root.items[0]


def _scalar(text: str) -> str | float | bool | None:
    if text[0] == '"':
        return str(json.loads(text))
    return _CONSTANTS[text] if text in _CONSTANTS else float(text)


def check_text(splice: Splice, at: int, text: str) -> None:
    """Refuses half a surrogate pair, which JSON's escapes can spell and no model could read."""
    if _SURROGATE.search(text):
        raise splice.error(at, "half a surrogate pair; mend it")


def escapes_all(splice: Splice) -> bool:
    """Whether a new string should be ASCII, as `ensure_ascii` makes it, to suit the file."""
    return not splice.is_unicode or (splice.text.isascii() and "\\u" in splice.text)
