"""Finds the files that a Markdown page links to, shows, imports or includes."""

import bisect
import re
from collections.abc import Iterator

from dragoman.documents.core.addresses import Address, Kind, Move, moved, rewrite
from dragoman.documents.core.document import Reading
from dragoman.documents.core.splice import Splice
from dragoman.documents.html.addresses import in_tags
from dragoman.documents.markdown import front_matter
from dragoman.documents.markdown.reader import open_page

_LINE_START = r"(?<![^\r\n])[ \t>]*+"
_DOTTED = r"(\.\.?/[^\r\n\"']{0,500}+)"
_PATTERNS: list[tuple[Kind, re.Pattern[str]]] = [
    # Links and pictures, and the definitions of their labels.
    ("url", re.compile(r"\]\(\s*+(?:<([^<>\r\n]++)>|((?:[^\s()]|\([^\s()]{0,200}+\)){1,999}+))")),
    (
        "url",
        re.compile(rf"{_LINE_START}\[(?!\^)[^\[\]]{{1,999}}+\]:\s*+(?:<([^<>\r\n]++)>|(\S++))"),
    ),
    (
        "module",
        re.compile(rf"""(?:\bfrom\s++|\bimport\s++|\b(?:require|import)\(\s*+)["']{_DOTTED}"""),
    ),
    # MyST's directives, and VitePress' snippets and includes.
    ("path", re.compile(r"[`:~]{3} ?\{(?:image|figure|include|literalinclude)\} ++(\S++)")),
    (
        "module",
        re.compile(rf"(?:{_LINE_START}<<< ?|<!-- ?@include: ?)(\.\.?/(?:(?!-->)[^\s#{{])++)"),
    ),
]
# mdBook fills these in before it reads the Markdown, so they count inside code too.
_INCLUDE = re.compile(r"\{\{ ?#(?:include|rustdoc_include|playground) ++([^\s:{}]++)")
_FIELD = re.compile(r"""[:=-] *+["']?(\.\.?/[^\s"',\]}]++)""")
# An empty line or a directive's fence ends a paragraph.
_TICKS = re.compile(r"(?<!\\)`++|\n[ \t]*+(?:\r?(?=\n)|`{3,}+)")
_CODE_ELEMENT = re.compile(r"<(pre|code)[\s>].*?(?:</\1>|(?=<\1[\s>])|\n\s*?\n|\Z)", re.DOTALL)


def relink(data: bytes, reading: Reading, move: Move, is_mdx: bool = False) -> bytes:
    splice = Splice(data, reading.encoding)
    relink_page(splice, move, is_mdx)
    return splice.document("xmlcharrefreplace").write()


def relink_mdx(data: bytes, reading: Reading, move: Move) -> bytes:
    return relink(data, reading, move, is_mdx=True)


def relink_page(splice: Splice, move: Move, is_mdx: bool) -> None:
    text, start = splice.text, front_matter.end_of(splice.text)
    fields = (Address(*found.span(1), "module") for found in _FIELD.finditer(text, 0, start))
    includes = (Address(*found.span(1), "path") for found in _INCLUDE.finditer(text, start))
    rewrite(splice, moved(splice, [*fields, *includes], move))
    # Most pages have no address to change, and need not be parsed.
    if changes := moved(splice, _in_body(text, start), move):
        edges = list(_edges_of_code(splice, start, is_mdx))
        rewrite(splice, [c for c in changes if not bisect.bisect(edges, c[0].start) % 2])


def _in_body(text: str, start: int) -> Iterator[Address]:
    yield from in_tags(text, start, len(text))
    for kind, pattern in _PATTERNS:
        for found in pattern.finditer(text, start):
            yield Address(*found.span(found.lastindex or 0), kind)


def _edges_of_code(splice: Splice, start: int, is_mdx: bool) -> Iterator[int]:
    """The start and the end of each stretch of code in turn. An address in code is an example."""
    text, at, spans = splice.text, start, []
    for first, end in [*open_page(splice, start, is_mdx).code(), (len(text), len(text))]:
        spans += [*_code_spans(text, at, first), (first, end)]
        spans += (found.span() for found in _CODE_ELEMENT.finditer(text, at, first))
        at = end
    at = 0
    for first, end in sorted(spans):
        if first >= at:
            yield from (first, at := end)


def _code_spans(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """A span ends with the paragraph's next run of as many backticks."""
    runs = list(_TICKS.finditer(text, start, end))
    closers, following = dict[int, int](), dict[str, int]()
    for index, run in reversed(list(enumerate(runs))):
        if run[0][0] != "`":
            following = {}
        else:
            closers |= {index: following[run[0]]} if run[0] in following else {}
            following[run[0]] = index
    resume = 0
    for index, closer in sorted(closers.items()):
        if index >= resume:
            yield runs[index].start(), runs[closer].end()
            resume = closer + 1
