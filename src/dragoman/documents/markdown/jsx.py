"""Finds where JSX tags and JavaScript expressions end. Nothing is evaluated."""

import re
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

# A quotation mark after a letter is an apostrophe in JSX text, and // after a colon is an address.
_JAVASCRIPT = re.compile(
    r"""[{}]|/\*.*?(?:\*/|\Z)|(?<![:\w\\])//[^\n]*+|`(?:[^`\\]++|\\.)*+`?"""
    r"""|(?<![\w\\])(?:"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')""",
    re.DOTALL,
)
_NAME = re.compile(r"<(/?)(?:([A-Za-z_$][\w$.:-]*+)(?=[\s/>{])|(?=>))")
_ATTRIBUTE = re.compile(
    r"""\s*+(?:(?P<end>/?\s*+>)|(?P<brace>\{)|[\w$:@#.-]++"""
    r"""(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|(?=\{)|[^\s<>"']++))?)"""
)
_MOST_UNCLOSED = 20  # An unclosed brace costs a search to the text's end. Valid pages have none.


class Tag(NamedTuple):
    name: str
    """Empty for a fragment."""
    closes: bool
    is_empty: bool
    end: int


class Scanner:
    """Scans one text for JSX. It also reads HTML's tags, which Docusaurus allows in MDX."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._ends: dict[int, int] = {}
        self._unclosed = 0

    def expression_end(self, start: int) -> int | None:
        if start not in self._ends and self._unclosed < _MOST_UNCLOSED:
            opened = []
            for token in _JAVASCRIPT.finditer(self._text, start):
                if token[0] == "{":
                    opened.append(token.start())
                elif token[0] == "}":
                    self._ends[opened.pop()] = token.end()
                    if not opened:
                        break
            self._unclosed += bool(opened)
        return self._ends.get(start)

    def tag(self, start: int) -> Tag | None:
        if not (name := _NAME.match(self._text, start)):
            return None
        at: int | None = name.end()
        while at and (found := _ATTRIBUTE.match(self._text, at)):
            if found["end"]:
                return Tag(name[2] or "", bool(name[1]), found["end"] != ">", found.end())
            at = self.expression_end(found.end() - 1) if found["brace"] else found.end()
        return None

    @cached_property
    def element_ends(self) -> dict[int, int]:
        """Where each element ends, by where its start tag begins."""
        opened, ends = defaultdict[str, list[int]](list), {}
        for name in _NAME.finditer(self._text):
            if (tag := self.tag(name.start())) and not tag.is_empty:
                if not tag.closes:
                    opened[tag.name].append(name.start())
                elif opened[tag.name]:
                    ends[opened[tag.name].pop()] = tag.end
        return ends
