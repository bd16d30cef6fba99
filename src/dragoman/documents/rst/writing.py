"""Puts translations where paragraphs, titles and other texts were, without changing the blocks."""

import re
from collections.abc import Callable, Sequence

from docutils.parsers.rst.states import Body
from docutils.utils import column_width

from dragoman.documents.core.document import has_words
from dragoman.documents.rst.prose import Prose
from dragoman.documents.rst.source import Joined, Line, Source
from dragoman.documents.rst.targets import Targets, Title

MARKERS = {name: re.compile(pattern) for name, pattern in Body.patterns.items() if pattern}
"""What begins each kind of block, in the order in which docutils tries them."""
ATTRIBUTION = re.compile(r"(?:---?(?!-)|—) *(?=\S)")
_LEAST_WIDTH, _LEAST_CELL_WIDTH = 72, 20
_SHORTEST_ADORNMENT = 4  # A shorter underline may be read as text.

Finish = Callable[[str], str]


def paragraph(
    source: Source,
    targets: Targets,
    lines: Sequence[Line],
    finish: Finish = str,
    sets_margin: bool = False,
) -> Prose:
    """Translates a paragraph, wrapped if its source was. `finish` adds its context's escapes.

    With `sets_margin` it keeps a second line, without which the next block would not be indented.
    """
    prose = Prose(source, targets, lines)

    def write() -> str | None:
        if not prose.changed:
            return None
        words = finish(prose.written()).split("\n")
        if len(lines) == 1:
            return as_text(" ".join(words))
        least = _LEAST_CELL_WIDTH if source.is_cell else _LEAST_WIDTH
        width = max(least, *(source.column(line, line.end) for line in lines))
        rows = _wrapped(
            words, width - source.column(lines[0], lines[0].at), width - lines[1].indent
        )
        if sets_margin and len(rows) == 1:
            rows = [" ".join(words[:-1]), words[-1]]
        first = 0 if rows[0] else 1
        rows[first] = as_text(rows[first])
        indent = source.splice.text[lines[1].begins : lines[1].at]
        return (source.splice.newline + indent).join(rows)

    source.splice.edit(prose.start, prose.end, write)
    return prose


def _wrapped(words: Sequence[str], first_width: int, width: int) -> list[str]:
    rows, room = [[words[0]]], first_width - column_width(words[0])
    for word in words[1:]:
        room -= 1 + column_width(word)
        if room < 0:
            rows.append([])
            room = width - column_width(word)
        rows[-1].append(word)
    return [" ".join(row) for row in rows]


def as_text(line: str, is_title: bool = False) -> str:
    """Escapes what would begin a list or another block. An underlined line is no numbered item."""
    markers = (m for name, m in MARKERS.items() if not (is_title and name == "enumerator"))
    if ATTRIBUTION.match(line) or any(marker.match(line) for marker in markers):
        return f"\\ {line}" if line[0] in "\\*`|" and line[1:2] != " " else f"\\{line}"
    return line


def without_literal_marker(text: str) -> str:
    return f"{text[:-1]}\\:" if text.endswith("::") else text


def before_literal_marker(text: str) -> str:
    """The source ended in two colons, of which one is shown. The other is still in the file."""
    text = re.sub(r"[ \n]:\Z", "\xa0:", text)  # After a plain space, neither would be shown.
    if text.endswith(":"):
        return text
    return f"{text}:" if text[-1:].isalnum() else f"{text} :"


def without_colons(text: str) -> str:
    """In a term or a field's name, a colon would end it."""
    return re.sub(r"(?<![`\\]):(?=\s|\Z)", r"\\:", text)


def anchor(source: Source, targets: Targets, name: Prose, top: Line) -> Callable[[], str]:
    """Puts labels above what a title names, so that links still find it. Gives their text."""
    found = Title(name.name(), source.splice.text[name.start : name.end], name.new_name)
    targets.titles.setdefault(found.name, found)

    def labels() -> str:
        after = source.splice.newline * 2 + " " * top.indent
        return "".join(f".. _{label}:{after}" for label in targets.anchors(found))

    source.splice.edit(top.at, top.at, labels)
    return labels


def title(source: Source, targets: Targets, line: Line, adornments: Sequence[Line]) -> None:
    splice, prose = source.splice, Prose(source, targets, [line])
    anchors = anchor(source, targets, prose, adornments[0] if len(adornments) > 1 else line)
    old, inset = adornments[0].text, line.indent - adornments[0].indent

    def adornment() -> str | None:
        text = splice.edited(line.at, line.end).removeprefix(anchors())
        if text == splice.text[line.at : line.end]:
            return None
        is_fitted = len(old) <= column_width(line.text) + 2 * inset
        least = _SHORTEST_ADORNMENT if is_fitted else len(old)
        return old[0] * max(int(column_width(text)) + 2 * inset, least)

    def text() -> str | None:
        return as_text(prose.written().replace("\n", " "), True) if prose.changed else None

    splice.edit(line.at, line.end, text)
    for each in adornments:
        splice.edit(each.at, each.end, adornment)


def plain(source: Source, lines: Sequence[Line]) -> None:
    """Translates a text in which nothing is markup, such as a picture's `alt`."""
    text = Joined(lines).text
    if has_words([text]):
        segment = source.segment(lines[0].at, [text])

        def write() -> str | None:
            return " ".join(segment.translation.text.split()) or None if segment.changed else None

        source.splice.edit(lines[0].at, lines[-1].end, write)
