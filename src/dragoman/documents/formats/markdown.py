"""Markdown: CommonMark with GitHub's tables. Finds each paragraph, heading and cell in the text."""

import re
from collections.abc import Iterator

from markdown_it.token import Token

from dragoman.documents import html_tree
from dragoman.documents.document import Document, Reading
from dragoman.documents.formats import html
from dragoman.documents.markdown_inline import MAX_NESTING, Paragraph, parser
from dragoman.documents.splice import NEWLINE, Splice
from dragoman.documents.tree import Element

_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)[ \t]*(?:\r\n?|\n)(?=[\w#\[\"'-]).*?[\r\n](?:\1|\.\.\.)[ \t]*(?=[\r\n]|\Z)",
    re.DOTALL,
)
_LANGUAGE = re.compile(r"^lang(?:uage)?\s*[:=]\s*[\"']?([\w-]+)", re.MULTILINE)


def read(data: bytes, reading: Reading) -> Document:
    splice = Splice(data, reading.encoding)
    text = splice.text
    if front := _FRONT_MATTER.match(text):
        if language := _LANGUAGE.search(front[0]):
            reading.check_source(language[1], splice.line(language.start()))
        text = "\n" * len(NEWLINE.findall(front[0])) + text[front.end() :]
    references: dict[str, object] = {}
    tokens = parser().parse(text, references)
    starts = [*splice.line_starts, len(splice.text)]
    at, quotes, kept_until = 0, 0, ""
    for before, token in zip([None, *tokens], tokens, strict=False):
        quotes += token.nesting if token.tag == "blockquote" else 0
        if not token.map:
            continue
        start, end = starts[token.map[0]], starts[token.map[1]]
        if token.level >= MAX_NESTING - 1:
            raise splice.error(start, f"nested more than {MAX_NESTING - 2} deep; flatten it")
        if kept_until:
            kept_until *= not (token.type == "html_block" and kept_until in token.content.lower())
        elif token.type == "html_block" and not quotes:
            root = html_tree.parse(splice, splice.text.index("<", start), end)
            html.translate(splice, root)
            kept_until = _left_open(root)
        elif token.type == "inline" and before and token.content:
            in_cell = before.tag in ("th", "td")
            places = list(_places(splice, token, starts, max(at, start), in_cell))
            at = places[-1] + 1
            Paragraph(splice, token, places, references, before.tag).translate()
    return splice.document("xmlcharrefreplace")


def _left_open(element: Element) -> str:
    """The end tag of an element that is not translated, and goes on after its block."""
    for child in list(element.elements())[-1:]:
        if child.inner_end == child.end == element.inner_end and child.name not in html_tree.VOID:
            kept = not html.is_translated(child.name, child.attributes, True)
            return f"</{child.name}" if kept else _left_open(child)
    return ""


def _places(
    splice: Splice, token: Token, starts: list[int], at: int, in_cell: bool
) -> Iterator[int]:
    """Where each character of the token's content stands in the file."""
    assert token.map
    lines = token.content.split("\n")
    for number, line in enumerate(lines, token.map[0]):
        bare = line.lstrip()
        written = bare.replace("|", r"\|") if in_cell else bare
        # Before a line stand the marks of lists and quotations. After a cell stand other cells.
        find = splice.text.find if in_cell else splice.text.rfind
        at = max(find(written, max(at, starts[number]), starts[number + 1]), at)
        yield from [at] * (len(line) - len(bare))
        for character in bare:
            at += in_cell and character == "|"
            yield at
            at += 1
        if number - token.map[0] < len(lines) - 1:
            yield at
