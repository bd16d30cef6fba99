"""Markdown. A paragraph's translation is the next paragraph, and an item's or a cell's is its next
line. A heading has both languages in one line, so that a table of contents has one entry for it.
"""

import bisect
import re
from collections import defaultdict
from functools import partial
from typing import Any

from dragoman.documents.core.document import Document, Part, Reading, written
from dragoman.documents.core.marks import kind_of
from dragoman.documents.core.splice import NEWLINE
from dragoman.documents.html.reader import INLINE
from dragoman.documents.markdown import reader
from dragoman.documents.parallel import pairing
from dragoman.documents.parallel.html import Page, without_identity
from dragoman.documents.parallel.one_line import Joining, enclosing, trimmed
from dragoman.documents.parallel.pairing import Pair, Paired, Text
from dragoman.documents.parallel.text import indentation, line_before
from dragoman.documents.syntax import html_tree
from dragoman.text.marked import Mark

# The marks of the quotations, lists, definitions and notes that a line begins with.
_CONTAINERS = re.compile(r"(?:[ \t>]|(?:[-*+:~]|\d{1,9}[.)])[ \t]|\[\^[^\]\s]++\]:)*+")
_LINE_BREAK = re.compile(r"[\s>\\]++|<br\s*+/?>", re.IGNORECASE)
_PICTURE = re.compile(r"!\[|<(?:img|picture|svg|video|audio|iframe|input)\b", re.IGNORECASE)
_NOTE = re.compile(r"\A\[\^[^\]]++\]")
_LISTED_ID = re.compile(r"""(?<=[{: ])(?:#|id=)[^\s{}]++(?=[^{}]{0,500}+\}\Z)""")
_EMPTY_LIST = re.compile(r"\{[: ]*+\}\Z")


def read(data: bytes, reading: Reading, is_mdx: bool = False) -> Document:
    plain = partial(reader.read, is_mdx=is_mdx)
    return pairing.read(plain, data, reading, partial(_join, reading))


read_mdx = partial(read, is_mdx=True)


def _join(reading: Reading, pairs: list[Pair]) -> None:
    for text in pairing.texts(pairs):
        spans, in_html = text.source.html_spans, defaultdict(list)
        for block in text.blocks:
            at = bisect.bisect_right(spans, block.start, key=lambda span: span[0]) - 1
            if at >= 0 and block.start < spans[at][1]:
                in_html[spans[at]].append(block)
            elif own := next((pair for pair in block.pairs if pair.source.role), None):
                _block(text, block, own)
            else:
                Joining().join(block.pairs)
        for span, blocks in in_html.items():
            Page(text, html_tree.parse(text.source, *span), reading).join(blocks)


def _block(text: Text, block: Paired, pair: Pair) -> None:
    if not pair.differs:
        return
    role, parts = pair.source.role, trimmed(list(pair.source.parts()))
    containers = _CONTAINERS.match(line_before(text.source, block.start) if role == "p" else "")
    assert containers
    is_item = bool(containers[0].strip(" \t>"))
    if role not in ("p", "td", "th", "html") or (is_item and enclosing(parts).startswith("[")):
        return Joining(copy=_copy, divides=_is_structure).join([pair])
    if role != "p" or _has_structure(parts):
        return Joining(Mark("atom", "<br />"), _copy, _is_structure).join([pair])
    source, newline = text.source, text.source.newline
    pair.translated.kept = _copy(list(pair.translated.parts()))
    translation = text.translated.edited(block.start, block.end)
    line_start = source.line_starts[source.line(block.start) - 1]
    indent = indentation(source, line_start + containers.end())
    if is_item:  # A second paragraph would space out the whole list.
        return text.follow(block, f"  {newline}{indent}{translation}")
    line_end = NEWLINE.search(source.text, block.end)
    at = line_end.start() if line_end else len(source.text)
    return text.insert(at, f"{newline}{indent.rstrip()}{newline}{indent}{translation}")


def _has_structure(parts: list[Part]) -> bool:
    """Whether the paragraph has markup that must not be repeated, such as a component around it."""
    tag = re.match(r"<([\w.-]+)", enclosing(parts))
    is_in_component = bool(tag and _spelt(parts[0]) and tag[1] not in INLINE)
    breaks = (part for part in parts if isinstance(part, Mark) and part.kind == "break")
    return is_in_component or any(map(_is_structure, breaks))


def _is_structure(mark: Mark[Any]) -> bool:
    return not _LINE_BREAK.fullmatch(_spelt(mark))


def _spelt(part: Part) -> str:
    """A mark as the file has it. Emphasis is spelt only when it is written, and gives nothing."""
    is_raw = isinstance(part, Mark) and (isinstance(part.raw, str) or callable(part.raw))
    return written(part.raw) if isinstance(part, Mark) and is_raw else ""


def _copy(parts: list[Part]) -> list[Part]:
    """A translation without the pictures, notes and ids that its source has."""
    copy: list[Part] = []
    for part in parts:
        markup = _spelt(part)
        if isinstance(part, str) or not markup:
            own = part
        elif part.kind == "atom" and _PICTURE.match(markup):
            continue
        elif _NOTE.match(markup):
            own = _NOTE.sub("", markup)
        elif markup.startswith("<") and not markup.startswith(("</", "<!")):
            own = part._replace(raw=without_identity(markup))
        else:
            own = part._replace(raw=_EMPTY_LIST.sub("", _LISTED_ID.sub("", markup)))
        if kind_of(own) == "close" and copy and kind_of(copy[-1]) == "open":
            copy.pop()  # It was only an anchor, or a link around a picture.
        elif isinstance(own, str) and copy and isinstance(before := copy[-1], str):
            copy[-1] = before + (own.lstrip(" ") if before.endswith(" ") else own)
        else:
            copy.append(own)
    shown = [
        at
        for at, part in enumerate(copy)
        if (part.strip() if isinstance(part, str) else part.kind != "break" or _is_structure(part))
    ]
    return trimmed(copy[shown[0] : shown[-1] + 1]) if shown else []
