"""YAML as a tree with positions, and how to write a new text in a scalar's place.

Nothing is constructed and no alias is expanded, so tags run nothing.
"""

import json
import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import yaml

from dragoman.documents.core.document import MAX_BYTES, MAX_DEPTH, Malformed

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_PROPERTIES = re.compile(r"(?:[&!][^\s,\[\]{}]*+(?:,[^\s>]*>)?(?:\s++|(?<=\s)#.*+)*+)*+")
# What YAML 1.1, YAML 1.2 or Ruby reads as no string. Values with no letter do not matter here.
_TYPED = re.compile(
    r"|~|<<|=|y|n|yes|no|true|false|on|off|null|[-+]?\.(?:inf|nan)|:\S+|:[\"'].*"
    r"|[-+]?0[xob][\da-f_]+|[-+.]*\d[\d_.,:]*(?:e[-+]?\d+)?|\d{4}-\d\d?-\d\d?(?:[t ][\d :.+z-]+)?",
    re.IGNORECASE,
)
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_NEWLINE = re.compile(r"\r\n?|\n")
_BREAKS = "\r\n\x85\u2028\u2029"
_NARROWEST = 40
_TOO_DEEP = f"nested more than {MAX_DEPTH} deep; flatten it"


@dataclass
class Node:
    kind: Literal["scalar", "alias", "mapping", "sequence"]
    start: int
    """Where the node begins, after its anchor and tag."""
    end: int
    """A block scalar ends with its last line that has text."""
    indent: int = 0
    """The column of the block mapping or sequence that it is in."""
    in_flow: bool = False
    """Whether it is between brackets or braces."""
    text: str = ""
    """A scalar's value, without the line breaks that end a block scalar."""
    tail: str = ""
    """The line breaks that end a block scalar."""
    style: str = ""
    """One of ' " | > for a scalar, and { or [ for a collection. Empty for plain and block ones."""
    anchor: str | None = None
    tag: str | None = None
    children: list["Node"] = field(default_factory=list)

    @property
    def is_string(self) -> bool:
        """Whether it is a string, and no number, boolean, date, Ruby symbol or custom type."""
        if self.kind != "scalar" or self.tag not in (None, "!", "tag:yaml.org,2002:str"):
            return False
        return bool(self.style or self.tag) or not _TYPED.fullmatch(self.text)

    def pairs(self) -> Iterator[tuple["Node", "Node"]]:
        """A mapping's keys and values. Other nodes have none."""
        children = self.children if self.kind == "mapping" else []
        return zip(children[::2], children[1::2], strict=True)


def parse(text: str, error: Callable[[int, str], Malformed]) -> list[Node]:
    """The root of each document. `error` is given a position in `text`, and a problem."""
    try:
        return _roots(text, error)
    except yaml.MarkedYAMLError as problem:
        at = problem.problem_mark.index if problem.problem_mark else 0
        if "nesting depth" in str(problem.problem):  # libyaml looks ahead, and may be there first.
            raise error(at, _TOO_DEEP) from None
        if text.startswith("\t", at):
            raise error(at, "not YAML (a tab); indent with spaces") from None
        raise error(at, f"not YAML ({problem.problem}); mend it") from None
    except yaml.reader.ReaderError as problem:
        at = max(0, text.find(chr(max(0, problem.character))))
        raise error(at, "not YAML (a control character); remove it") from None
    except UnicodeError:
        raise error(0, "not YAML (an escape stands for no character); mend it") from None


def _roots(text: str, error: Callable[[int, str], Malformed]) -> list[Node]:
    @dataclass
    class Open:
        node: Node
        column: int
        size_before: int
        depth: int = 0

    stack = [Open(Node("sequence", 0, 0), 0, 0)]
    size = 0  # What a reader that expands the aliases would hold.
    anchors: dict[str, tuple[int, int]] = {}  # The size and the depth of each anchor.
    for event in yaml.parse(text, _LOADER):
        top, before, depth = stack[-1], size, 0
        if isinstance(event, yaml.CollectionEndEvent):
            node, before, depth = stack.pop().node, top.size_before, top.depth + 1
            node.end = event.end_mark.index if node.style else node.children[-1].end
        elif isinstance(event, yaml.NodeEvent):
            node = _node(text, event, top.column, bool(top.node.style))
            top.node.children.append(node)
            if node.kind == "alias" and event.anchor not in anchors:
                raise error(node.start, f"no finished anchor &{event.anchor} comes before; mend it")
            own, depth = anchors[event.anchor] if node.kind == "alias" else (len(node.text) + 1, 0)
            size += own
            if isinstance(event, yaml.CollectionStartEvent):
                # The event of a sequence that is not indented under its key ends after the dash.
                column = event.end_mark.column - text.endswith("-", 0, event.end_mark.index)
                stack.append(Open(node, top.column if node.style else column, before))
        else:
            continue
        if len(stack) - 1 + depth > MAX_DEPTH:
            raise error(node.start, _TOO_DEEP)
        if size > MAX_BYTES:
            raise error(node.start, f"its aliases expand to over {MAX_BYTES >> 20} MiB; use fewer")
        if stack[-1].node is not node:
            stack[-1].depth = max(stack[-1].depth, depth)
            if node.anchor:
                anchors[node.anchor] = size - before, depth
    return stack[0].node.children


def _node(text: str, event: Any, indent: int, in_flow: bool) -> Node:
    start, end = event.start_mark.index, event.end_mark.index
    if isinstance(event, yaml.AliasEvent):
        return Node("alias", start, end, indent, in_flow)
    if (event.anchor or event.tag) and (properties := _PROPERTIES.match(text, start, end)):
        start = properties.end()
    node = Node("scalar", start, end, indent, in_flow, anchor=event.anchor, tag=event.tag)
    if isinstance(event, yaml.CollectionStartEvent):
        node.kind = "mapping" if isinstance(event, yaml.MappingStartEvent) else "sequence"
        node.style = ("{" if node.kind == "mapping" else "[") if event.flow_style else ""
        return node
    node.text, node.style = event.value, event.style or ""
    if node.style in ("|", ">"):
        node.text = event.value.rstrip("\n")
        node.tail = event.value[len(node.text) :]
        content = text[start:end].rstrip(" " + _BREAKS)
        last = re.compile(f"[{_BREAKS}]").search(text, start + len(content), end)
        node.end = last.start() if last else end
    return node


def spelt(text: str, scalar: Node, source: str, newline: str = "\n") -> str:
    """What to write from `scalar.start` to `scalar.end` of `source`, for it to hold `text`.

    The scalar's style is kept if the result reads back as that string, and else is double quotes.
    """
    if scalar.style in ("|", ">"):
        candidate = _block(text, scalar, source[scalar.start : scalar.end])
    elif scalar.style == '"' or "\n" in text:
        candidate = ""
    else:
        candidate = "'" + text.replace("'", "''") + "'" if scalar.style else text
    read = reread(candidate, scalar.indent, scalar.in_flow) if candidate else None
    if read and read.is_string and read.text == text and not _UNPRINTABLE.search(text):
        return candidate.replace("\n", newline)
    return quoted(text + scalar.tail)


def quoted(text: str) -> str:
    escaped = json.dumps(text, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", escaped)


def reread(raw: str, indent: int, in_flow: bool) -> Node | None:
    """Parses `raw` as a value in such a position. Gives None if it is not one value there."""
    frame = f"{{k: {raw}}}" if in_flow else f"{' ' * indent}k: {raw}\n"
    try:
        roots = parse(frame, lambda at, problem: Malformed(None, problem))
    except Malformed:
        return None
    return roots[0].children[1] if len(roots) == 1 and len(roots[0].children) == 2 else None


def _block(text: str, scalar: Node, raw: str) -> str:
    header, *old = _NEWLINE.split(raw)

    def margin(lines: list[str]) -> int:
        return next((len(line) - len(line.lstrip(" ")) for line in lines if line.strip(" ")), 0)

    indent = " " * (margin(old) - margin(scalar.text.split("\n")))
    lines = text.split("\n")
    if scalar.style == ">":
        was_wrapped = sum(map(bool, old)) > scalar.text.count("\n") + 1
        width = max(_NARROWEST, *(len(line) - len(indent) for line in old or [""]))
        lines = list(_folded(lines, width if was_wrapped else None))
    return "\n".join([header, *(line and indent + line for line in lines)])


def _folded(lines: list[str], width: int | None) -> Iterator[str]:
    """Between two lines that are not indented further, it takes an empty line to make a break."""
    after_text = False
    for line in lines:
        is_text = line[:1] not in ("", " ", "\t")
        if is_text and after_text:
            yield ""
        if is_text and width and "  " not in line:
            yield from textwrap.wrap(line, width, break_long_words=False, break_on_hyphens=False)
        else:
            yield line
        after_text = is_text or (after_text and not line)
