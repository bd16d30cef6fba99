"""Finds the Markdown and reStructuredText that wrap words inside a message."""

import re
from collections.abc import Iterator

from dragoman.text.sentences import Span, replaced

_HINT = re.compile(r"[*_`]|~~|\][(\[]")
_INNER = r"(?P<inner>[^\s{0}](?:[^\n{0}]{{0,500}}?[^\s{0}\\])?)"
# Each pattern captures the words as `inner`, with markup on both sides of them.
_LINKS = (
    r"(?::[\w:.+-]{1,40}:)?(?<!`)`(?P<inner>[^`<>\s][^`<>]{0,300}?)\s<[^`<>\s]{1,2000}>`_{0,2}",
    r"!?\[(?P<inner>[^\[\]\n]{1,500})\]"
    r"(?:\((?:[^()\n]|\([^()\s]{0,200}\)){0,2000}\)|\[[^\W\d][\w -]{0,80}\])",
)
_EMPHASES = (
    rf"(?<![\w*\\])(\*{{2,3}}){_INNER.format('')}\1(?!\*)",
    rf"(?<![\w*\\/.])\*(?![.,/]){_INNER.format('*')}\*(?![\w*])",
    rf"(?<!~)~~{_INNER.format('~')}~~",
    rf"(?<![\w\\])_{_INNER.format('_')}_(?!\w)",
    rf"(?<![\w\\])__(?=[^_\s]*\s){_INNER.format('_')}__(?!\w)",  # Not one word, as in __init__.
)
_VERBATIM = r"``[^\n]{1,500}?``|`[^`\n]{1,500}`_{0,2}|\b[a-z]{2,20}://\S+|<[^<>\n]{1,2000}>|\{[^{}]{0,200}\}"


def wrapping_marks(text: str) -> Iterator[tuple[Span, Span]]:
    """The opening and the closing mark of each link and emphasis."""
    if not _HINT.search(text):
        return
    outline = text
    for pattern in (
        _LINKS[0],
        r"``[^\n]{1,500}?``|`[^`\n]{1,500}`",
        _LINKS[1],
        _VERBATIM,
        *_EMPHASES,
    ):
        blots = []
        for found in re.finditer(pattern, outline):
            start, end = found.span()
            a, b = found.span("inner") if found.re.groups else (end, end)
            if a < b and not any(map(str.isalpha, text[a:b])):
                continue
            if a < b:
                yield Span(start, a), Span(b, end)
            # What has been read is blotted out, so that no later pattern finds marks in it.
            blots += [(start, a, "\0" * (a - start)), (b, end, "\0" * (end - b))]
        outline = replaced(outline, blots)
