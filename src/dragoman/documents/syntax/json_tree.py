"""Reads JSON. The json library checks it, and we note where each value stands in the text."""

import json
import re
from dataclasses import dataclass, field

import msgspec

from dragoman.documents.core.document import MAX_DEPTH, Malformed
from dragoman.documents.core.splice import Splice

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_TOKEN = re.compile(rf"(?:({_STRING})\s*+:\s*+)?+({_STRING}|[{{}}\[\]]|[\w.+-]++)")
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


def parse(splice: Splice) -> Node:
    try:
        json.loads(splice.text, parse_int=float)  # int() refuses thousands of digits.
    except json.JSONDecodeError as error:
        raise splice.error(error.pos, f"not JSON ({error.msg}); mend it") from None
    except RecursionError:
        raise Malformed(None, _TOO_DEEP) from None

    root = Array(0, 0)
    stack: list[Object | Array] = [root]
    for token in _TOKEN.finditer(splice.text):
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
