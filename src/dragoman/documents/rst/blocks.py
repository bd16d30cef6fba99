"""Walks through a page's blocks, and finds the prose in them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from docutils.utils import column_width

from dragoman.documents.core.document import MAX_DEPTH, has_words
from dragoman.documents.rst import csv_table, directives, glossary, tables, writing
from dragoman.documents.rst.inline import NAME, alias, normalised, unescaped
from dragoman.documents.rst.prose import Prose
from dragoman.documents.rst.source import (
    Joined,
    Line,
    Source,
    flush_until,
    indented_until,
    margin,
    marked_block,
)
from dragoman.documents.rst.targets import Targets
from dragoman.documents.rst.writing import ATTRIBUTION, MARKERS

MAX_NESTING = MAX_DEPTH // 2  # Each level takes several frames of Python's stack.
_NOTE = re.compile(rf"\.\. +\[(?:\d+|#|\*|#?({NAME}))\](?: +|$)")
_TARGET = re.compile(r"\.\. +_(?:`((?:\\.|[^`\\])++)`|((?:\\.|:(?! |$)|[^:\\])++)) ?:(?: +|$)")
_DIRECTIVE = re.compile(rf"\.\. +(?:\|(?:\\.|[^|\\])++\| +)?({NAME}) ?::(?: +|$)")
_SUBSTITUTION = re.compile(r"\.\. +\|(?:\\.|[^|\\])++\|$")
_EMBEDDED_DIRECTIVE = re.compile(rf"({NAME})::(?: +|$)")
_LITERAL_MARKER = re.compile(r"(?<!\\)(?:\\\\)*+::$")
_RULE = re.compile(r"=[= ]*")

Lines = Sequence[Line]


@dataclass(frozen=True)
class Blocks:
    """Each method for a kind of block takes its first line's index, and returns where it ends."""

    source: Source
    targets: Targets
    in_folder: bool
    depth: int = 0
    said: set[str] = field(default_factory=set)
    """The warnings that are given once for a page."""

    def read(self, lines: Lines) -> None:
        if lines and self.depth > MAX_NESTING:
            raise self.source.error(lines[0].at, f"nested over {MAX_NESTING} deep; flatten it")
        inner, left, at = replace(self, depth=self.depth + 1), margin(lines), 0
        while (at := _text_after(lines, at)) < len(lines):
            if lines[at].indent > left:
                start, at = at, indented_until(lines, at, left + 1)
                inner.read(lines[start:at])
            else:
                at = inner.block(lines, at)

    def block(self, lines: Lines, at: int) -> int:
        text = lines[at].text
        found = ((name, m.end()) for name, pattern in MARKERS.items() if (m := pattern.match(text)))
        kind, marker = next(found, ("text", 0))
        if kind == "bullet" or (kind == "enumerator" and _is_item(lines, at)):
            return self._item(lines, at, marker)
        if kind == "field_marker":
            return self._field(lines, at, marker)
        if kind == "option_marker" and (marker < len(text) or _has_indented(lines, at)):
            body, end = marked_block(lines, at, marker)
            self.read(body)
            return end
        if kind == "line_block":
            body, end = marked_block(lines, at, marker)
            self._prose(body)
            return end
        if kind == "doctest":
            return _blank_after(lines, at)
        if kind in ("grid_table_top", "simple_table_top"):
            return self._table(lines, at)
        if kind == "anonymous":
            body, end = marked_block(lines, at, marker)
            self._target("_", body)
            return end
        if kind == "explicit_markup":
            return self._explicit(lines, at)
        if kind == "line" and at + 2 < len(lines) and _is_overlined(*lines[at : at + 3]):
            writing.title(self.source, self.targets, lines[at + 1], [lines[at], lines[at + 2]])
            return at + 3
        return at + 1 if kind == "line" and len(text) >= 4 else self._text(lines, at)

    def _item(self, lines: Lines, at: int, marker: int) -> int:
        line = lines[at]
        if marker == len(line.text):
            body, end = marked_block(lines, at, marker)
        else:
            width = self.source.column(line, line.at + marker) - self.source.column(line, line.at)
            end = indented_until(lines, at + 1, line.indent + width)
            body = [line.part(marker)._replace(indent=line.indent + width), *lines[at + 1 : end]]
        self.read(body)
        return end

    def _field(self, lines: Lines, at: int, marker: int) -> int:
        body, end = marked_block(lines, at, marker)
        name = lines[at].part(1, lines[at].text.rindex(":", 0, marker))
        keyword = (name.text.lower().split() or [""])[0]
        is_keyword = name.text[:1].islower() or name.text.lower() == keyword
        if is_keyword and keyword in directives.DATA_FIELDS:
            return end
        if name.text[:1].islower() and keyword not in directives.PROSE_FIELDS:
            if _is_identifier(Joined(body).text.strip()):
                return end
        elif not (is_keyword and keyword in directives.PROSE_FIELDS):
            # With a small letter, a translated page would be read as having a keyword there.
            self._prose([name], lambda text: writing.without_colons(text[:1].upper() + text[1:]))
        self.read(body)
        return end

    def _text(self, lines: Lines, at: int) -> int:
        if at + 1 < len(lines) and _is_underlined(lines[at], lines[at + 1]):
            writing.title(self.source, self.targets, lines[at], [lines[at + 1]])
            return at + 2
        if _is_term(lines, at):
            term, *classifiers = glossary.split(lines[at])
            for part in (term, *(c for c in classifiers if not _is_identifier(c.text))):
                self._prose([part], writing.without_colons)
            return at + 1
        end = flush_until(lines, at)
        text = list(lines[at:end])
        if dash := ATTRIBUTION.match(text[0].text):
            text[0] = text[0].part(dash.end())
        last, finish = text[-1], writing.without_literal_marker
        is_literal = bool(_LITERAL_MARKER.search(last.text))
        if is_literal and last.text[-3:-2].strip():
            text[-1], finish = last.part(0, -1), writing.before_literal_marker
        elif is_literal:
            text[-1] = last.part(0, -2)
        following = _text_after(lines, end)
        is_indented = following < len(lines) and lines[following].indent > last.indent
        has_marker = bool(self.source.splice.text[text[0].begins : text[0].at].strip())
        if text := [line for line in text if line.text]:
            writing.paragraph(self.source, self.targets, text, finish, is_indented and has_marker)
        if not is_literal or following == len(lines):
            return end
        if is_indented:
            return indented_until(lines, end, last.indent + 1)
        # A literal block that is not indented has one sign at the start of each line.
        sign = lines[following].text[0]
        unquoted = (i for i in range(following, len(lines)) if not lines[i].text.startswith(sign))
        return next(unquoted, len(lines)) if MARKERS["line"].match(sign) else end

    def _prose(self, lines: Lines, finish: writing.Finish = str) -> None:
        """Translates the first paragraph, whatever it looks like, and reads the rest as blocks."""
        if (start := _text_after(lines, 0)) < len(lines):
            end = _blank_after(lines, start)
            writing.paragraph(self.source, self.targets, lines[start:end], finish)
            self.read(lines[end:])

    def _explicit(self, lines: Lines, at: int) -> int:
        text = lines[at].text
        if text == ".." and not (at + 1 < len(lines) and lines[at + 1].text):
            return at + 1  # An empty comment, which takes no lines below it.
        found = _NOTE.match(text) or _TARGET.match(text) or _DIRECTIVE.match(text)
        body, end = marked_block(lines, at, found.end() if found else len(text))
        if not found:
            is_substitution = _SUBSTITUTION.match(text) and len(body) > 1
            if is_substitution and (found := _EMBEDDED_DIRECTIVE.match(body[1].text)):
                first = body[1].part(found.end())._replace(indent=margin(body[2:]))
                self._directive(found[1].lower(), lines[at], [first, *body[2:]])
        elif found.re is _NOTE:
            if found[1]:
                self.targets.define(found[1], is_label=False)
            self.read(body)
        elif found.re is _TARGET:
            self._target(unescaped(found[1] or found[2]), body)
        else:
            self._directive(found[1].lower(), lines[at], body)
        return end

    def _target(self, name: str, block: Lines) -> None:
        """`name` is an underscore for an anonymous target, and empty for a picture's link."""
        end = _blank_after(block, 1)
        lines = [line for line in block[:end] if line.text]
        link, targets, index = Joined(lines).text, self.targets, len(self.targets.anonymous)
        if name == "_":
            targets.anonymous.append(link)
        elif name:
            targets.define(name, is_label=not link or bool(alias(link)))
        targets.referenced.add(alias(link) or "")

        def write() -> str | None:
            new = targets.anonymous_target(index) if name == "_" else link
            if moved := targets.moved(alias(new)):
                return f"`{moved[:-1]}`_" if alias(moved) else moved
            return None if new == link else new

        if lines:
            self.source.splice.edit(lines[0].at, lines[-1].end, write)
        self.read(block[end:])

    def _directive(self, name: str, top: Line, block: Lines) -> None:
        at, kind = block[0].at, directives.kind(name)
        start = int(not block[0].text)
        end = _blank_after(block, start)
        fields = (i for i in range(start, end) if _is_option(block[i], block[0].indent))
        split = next(fields, end)
        argument, content = block[start:split], block[end:]
        options = dict(_options(block[split:end]))
        if kind is None:
            self._unknown(name, block)
            return
        if name == "contents" and argument:  # Its title is a target, as a section's is.
            prose = writing.paragraph(self.source, self.targets, argument)
            writing.anchor(self.source, self.targets, prose, top)
        elif kind == "titled":
            self._prose(argument)
        elif kind == "version" and argument:
            number = len(argument[0].text.split(" ")[0])
            self._prose([argument[0].part(number), *argument[1:]])
        elif kind == "body" and name != "glossary":
            content = [*argument, *content]
        for option, value in options.items():
            self._option(name, option, value)
        if name == "glossary":
            self._glossary([*argument, *content])
        elif name == "csv-table":
            csv_table.read(self.source, at, options, content, self._cell)
        elif name == "toctree":
            for line in (*argument, *content):
                if line.text.endswith(">") and (title := line.text.rfind("<")) > 0:
                    writing.plain(self.source, [line.part(0, title)])
        elif name == "parsed-literal":
            self._references([*argument, *content])
        elif kind != "data":
            self.read(content)
        self._warn_of_text_elsewhere(name, at, Joined(argument).text, options, content)

    def _option(self, directive: str, name: str, value: Lines) -> None:
        keyword = (name.split() or [""])[0]
        if not (lines := [line for line in value if line.text]):
            return
        if keyword in directives.PLAIN_OPTIONS or (directive, name) == ("toctree", "caption"):
            writing.plain(self.source, lines)
        elif name in directives.MARKED_OPTIONS:
            self._prose(lines)
        elif name == "name":
            self.targets.define(Joined(lines).text)
        elif name == "target":
            self._target("", lines)

    def _unknown(self, name: str, block: Lines) -> None:
        self._references(block)
        texts = [line.text for line in block if not MARKERS["field_marker"].match(line.text)]
        has_prose_option = any(re.match(":(?:alt|caption|title):", line.text) for line in block)
        if has_prose_option or has_words(texts[1:]) or has_words(block[0].text.split()[1:]):
            self.source.warn(
                block[0].at, f"the directive {name} is unknown, so its text is not translated"
            )

    def _references(self, lines: Lines) -> None:
        """Keeps the references working in text that is not translated."""
        for line in lines:
            if "_" in line.text or "`" in line.text:
                Prose(self.source, self.targets, [line], translate=False)

    def _warn_of_text_elsewhere(
        self, name: str, at: int, argument: str, options: dict[str, Lines], content: Lines
    ) -> None:
        if name.startswith("auto") and "docstrings" not in self.said:
            self.said.add("docstrings")
            self.source.warn(at, f"the docstrings that {name} brings in are not translated")
        elif name == "index" and "index" not in self.said:
            self.said.add("index")
            self.source.warn(at, "the entries of the index are not translated")
        elif name == "include" and not ({"literal", "code"} & set(options) or argument[:1] == "<"):
            if not (self.in_folder and argument.endswith(".rst") and ".." not in argument):
                self.source.warn(at, f"{argument} is included; see that it is translated too")
        elif name == "raw" and "html" in argument.split():
            html = re.sub(r"(?is)<(script|style)\b.*?(?:</\1|\Z)", "<", Joined(content).text)
            if has_words([re.sub(r"<[^<>]*>?|&\w+;", "", html)]):
                self.source.warn(at, "the text of raw HTML is not translated")

    def _glossary(self, lines: Lines) -> None:
        left, at = margin(lines), 0
        known = {normalised(glossary.split(line)[0].text) for line in lines if line.indent == left}
        while (at := _text_after(lines, at)) < len(lines):
            terms_end = flush_until(lines, at) if lines[at].indent == left else at
            end = indented_until(lines, terms_end, left + 1)
            terms = list(lines[at:terms_end])
            if not (terms and terms[-1].text.startswith(".. ")):
                glossary.terms(self.source, self.targets, terms, known)
                self.read(lines[terms_end:end])
            at = end

    def _cell(self, text: str, at: int) -> Source:
        cell = self.source.cell(text, at)
        replace(self, source=cell).read(cell.lines())
        return cell

    def _table(self, lines: Lines, at: int) -> int:
        end, splice = _table_end(lines, at), self.source.splice
        first, rows = lines[at], lines[at:end]
        texts = [
            (" " * self.source.column(line, line.at) + splice.text[line.at : line.end])
            .expandtabs()[self.source.column(line, line.at) - line.indent + first.indent :]
            .rstrip()
            for line in rows
        ]
        if not (table := tables.parse(texts)):
            self.source.warn(
                first.at,
                f"the table is malformed or has over {tables.MAX_COLUMNS} columns, "
                "so it is not translated",
            )
            return end
        cells = [self._cell("\n".join(c.lines), rows[c.line].at) for c in table.cells]

        def write() -> str | None:
            new = [cell.edited() for cell in cells]
            if new == [cell.splice.text for cell in cells]:
                return None
            if not (drawn := table.redrawn(new)):
                self.source.warn(first.at, "the table cannot be redrawn, so it is not translated")
                return None
            return self.source.indented(drawn, first.indent)

        splice.edit(first.at, rows[-1].end, write)
        return end


def _blank_after(lines: Lines, start: int) -> int:
    return next((i for i in range(start, len(lines)) if not lines[i].text), len(lines))


def _text_after(lines: Lines, start: int) -> int:
    return next((i for i in range(start, len(lines)) if lines[i].text), len(lines))


def _is_item(lines: Lines, at: int) -> bool:
    """Whether a line such as "A. Smith said" is an item of a list."""
    if at + 1 == len(lines) or not lines[at + 1].text or lines[at + 1].indent > lines[at].indent:
        return True
    return bool(MARKERS["enumerator"].match(lines[at + 1].text))


def _has_indented(lines: Lines, at: int) -> bool:
    below = _text_after(lines, at + 1)
    return below < len(lines) and lines[below].indent > lines[at].indent


def _is_term(lines: Lines, at: int) -> bool:
    following = lines[at + 1 : at + 2]
    return any(line.text and line.indent > lines[at].indent for line in following)


def _is_underlined(line: Line, below: Line) -> bool:
    if below.indent != line.indent or not MARKERS["line"].match(below.text):
        return False
    return len(below.text) >= min(4, int(column_width(line.text)))


def _is_overlined(above: Line, line: Line, below: Line) -> bool:
    fits = len(above.text) >= min(4, column_width(line.text) + line.indent - above.indent)
    return bool(line.text) and fits and (below.indent, below.text) == (above.indent, above.text)


def _is_option(line: Line, indent: int) -> bool:
    return line.indent == indent and bool(MARKERS["field_marker"].match(line.text))


def _is_identifier(text: str) -> bool:
    return text.isascii() and " " not in text


def _options(lines: Lines) -> Iterator[tuple[str, Lines]]:
    at = 0
    while at < len(lines):
        if marker := MARKERS["field_marker"].match(lines[at].text):
            value, at = marked_block(lines, at, marker.end())
            yield marker[0].rstrip()[1:-1].lower(), value
        else:
            at += 1


def _table_end(lines: Lines, at: int) -> int:
    if lines[at].text.startswith("+"):
        rest, indent = range(at, len(lines)), lines[at].indent
        ends = (i for i in rest if lines[i].text[:1] not in ("+", "|") or lines[i].indent != indent)
        return next(ends, len(lines))
    rules = 0
    for index in range(at + 1, len(lines)):
        if lines[index].indent == lines[at].indent and _RULE.fullmatch(lines[index].text):
            rules += 1
            if rules == 2 or index + 1 == len(lines) or not lines[index + 1].text:
                return index + 1
    return len(lines)
