"""One paragraph, heading, title or cell: its segment, and how its translation is written."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

from markdown_it.common.html_blocks import block_names
from markdown_it.token import Token

from dragoman.documents.core.document import Part, Raw, Segment, Stretch, has_words, written
from dragoman.documents.core.splice import Splice
from dragoman.documents.html import reader as html
from dragoman.documents.markdown import attributes, blocks, inline
from dragoman.documents.messages.values import is_prose
from dragoman.documents.syntax import html_tree
from dragoman.text.marked import Mark
from dragoman.text.neighbours import with_gaps

_LINK_TITLE = re.compile(r"""\s(?P<quote>["'])(?P<title>[^"\\\n]{1,500})(?P=quote)\s*+\)?\Z""")
_TAG = re.compile(r"<(/?)([\w$.:-]*+)(?![!?])")
_BREAKING_TAGS = frozenset([*block_names, "br", "pre"])
_DEFINITION_MARK = re.compile(r":[ \t]++(?=\S)")
_SPECIAL = "\\`*_[]<&~"
# Python-Markdown would show a backslash before these, and templates are filled in before Markdown.
_REFERENCES = {"<": "&lt;", "&": "&amp;"} | {c: f"&#{ord(c)};" for c in "~={"}
_BEGINS_BLOCK = re.compile(
    r" *+(?:\d{1,9}(?=[.)](?: |$))|(?=>|[#=+*-](?:[ #=*-]|$)|[:~] |```|~~~|___))"
)


class _Emphasis(NamedTuple):
    markup: str
    html: str
    attribute_list: Raw = ""

    @property
    def original(self) -> str | None:
        return None if self.attribute_list else self.html


class Paragraph:
    def __init__(
        self, splice: Splice, content: str, places: Sequence[int], env: dict[str, Any], tag: str
    ) -> None:
        """`places` has the offset in the file of each character of the content."""
        self._splice = splice
        self._content = content
        self._places = [*places, places[-1] + 1]
        self.tokens = inline.parse(content, env)
        self._writer: _Writer | None = None
        parts = with_gaps(list(self._glued()))
        if has_words(parts):
            segment = splice.segment(places[0], parts)
            segment.role = tag
            self._writer = _Writer(segment, self.tokens, env, tag)

    def translation(self) -> str | None:
        """The translation as Markdown, or None if the text has not changed."""
        return self._writer.text() if self._writer else None

    def _raw(self, start: int, end: int) -> Raw:
        # The last character is copied unedited, so that text inserted right after it stays out.
        first, last, text = self._places[start], self._places[end - 1], self._splice.text
        return Stretch(lambda: self._splice.edited(first, last) + text[last], text, first, last + 1)

    def _markup(self, token: Token) -> Raw:
        start, end = token.meta["span"]
        if syntax := token.meta.get("syntax", "tag" if token.type == "html_inline" else None):
            attributes.translate(self._splice, self._places[start], self._places[end], syntax)
        return self._raw(start, end)

    def _glued(self) -> list[tuple[Part, object]]:
        """The parts, with each attribute list attached to the markup that it belongs to."""
        parts: list[tuple[Part, object]] = []
        for part, name in self._parts():
            before, its_name = parts[-1] if parts else ("", None)
            if name != "attributes" or isinstance(part, str) or isinstance(before, str):
                parts.append((part, name))
            elif isinstance(before.raw, _Emphasis) and not before.raw.attribute_list:
                raw = before.raw._replace(attribute_list=part.raw)
                parts[-1] = before._replace(raw=raw), its_name
            elif isinstance(before.raw, _Emphasis | partial):
                parts.append((part, name))
            else:
                parts[-1] = before._replace(raw=partial(_joined, before.raw, part.raw)), its_name
        return parts

    def _parts(self) -> Iterator[tuple[Part, object]]:
        """Yields each part, with the name by which a mark finds its partner."""
        tokens = iter(enumerate(self.tokens))
        for index, token in tokens:
            if token.type in ("text", "text_special"):
                text = token.content
                if index and self.tokens[index - 1].type in ("softbreak", "hardbreak"):
                    text = text[self._colon(index - 1) :]
                if text:
                    yield text, None
            elif token.type in ("softbreak", "hardbreak"):
                yield self._line_break(index), None
            elif token.type == "link_open" and token.markup == "autolink":
                _, (_, closing) = next(tokens), next(tokens)
                yield Mark("atom", self._raw(*closing.meta["span"])), None
            elif token.type == "link_open":
                yield Mark("open", "["), "link"
            elif token.type == "link_close":
                yield Mark("close", self._link_end(token)), "link"
            elif token.nesting:
                tag = f"<{token.tag}>" if token.nesting > 0 else f"</{token.tag}>"
                emphasis = _Emphasis(token.markup, tag)
                yield Mark("open" if token.nesting > 0 else "close", emphasis), token.tag
            elif token.type in ("html_inline", "jsx"):
                if self._follows_sibling(index):
                    yield Mark("break", ""), None
                yield self._tag(token, tokens)
            elif token.type == "image":
                yield Mark("atom", self._image(token)), None
            elif token.type == "attributes":
                yield Mark("anchor", self._markup(token)), "attributes"
            else:
                kind: Any = "atom" if token.type == "code_inline" else token.type
                yield Mark(kind, self._markup(token)), token.meta.get("pair")

    def _follows_sibling(self, index: int) -> bool:
        """Two components of one name side by side, such as tabs, make no sentence."""
        name = _tag_name(self.tokens[index])
        before = [t.content for t in self.tokens[max(0, index - 2) : index] if t.content.strip()]
        opens = not self.tokens[index].content.startswith("</")
        return opens and name[:1].isupper() and before[-1:] == [f"</{name}>"]

    def _colon(self, index: int) -> int:
        """The length of the mark after this line break, where a definition follows its terms."""
        found = _DEFINITION_MARK.match(self._content, self.tokens[index].meta["span"][1])
        return len(found[0]) if found else 0

    def _line_break(self, index: int) -> Part:
        """A line break that only wraps a sentence becomes a space. Any other is kept."""
        token, nothing = self.tokens[index], Token("", "", 0)
        before = self.tokens[index - 1] if index else nothing
        after = self.tokens[index + 1] if index + 1 < len(self.tokens) else nothing
        ends = re.search(r"[a-z]{3}[.!?]$", before.content[-4:]) and not after.content[:1].islower()
        between_marks = "text" not in (before.type, after.type) and not after.nesting > 0
        start, end = token.meta["span"]
        beside_block = any(
            t.type in ("image", "break") or _tag_name(t) in _BREAKING_TAGS for t in (before, after)
        )
        begins_block = self._content.startswith("[!", end)
        if colon := self._colon(index):
            begins_block, end = True, end + colon
        if token.type == "softbreak" and not (
            ends or between_marks or beside_block or begins_block or before.type == "anchor"
        ):
            return " "
        while start and self._content[start - 1] == " ":
            start -= 1
        return Mark("break", self._splice.text[self._places[start] : self._places[end]])

    def _link_end(self, token: Token) -> Raw:
        """The end of a link. If its text is also its label, the old text becomes the label."""
        label, label_end, end = token.meta["label"], token.meta["label_end"], token.meta["span"][1]
        if self._content[label_end:end] in ("]", "][]"):
            return f"][{' '.join(self._content[label:label_end].split())}]"
        translate_link_title(self._splice, self._places[label_end], self._places[end - 1] + 1)
        return self._raw(label_end, end)

    def _image(self, token: Token) -> Raw:
        label, label_end, end = token.meta["label"], token.meta["label_end"], token.meta["span"][1]
        text = self._content[label:label_end]
        start, text_end = self._places[label], self._places[label_end]
        if end - label_end > 3 and not re.search(r"[\\`*\[<&|]", text):
            escape = partial(re.sub, r"[\\`*\[\]<|{]", lambda sign: _escaped(sign[0]))
            self._splice.translate(start, text_end, [text.replace("\n", " ")], escape)
        else:
            attributes.warn_of_prose(self._splice, start, text, "a picture's label, or has markup")
        translate_link_title(self._splice, text_end, self._places[end - 1] + 1)
        return self._raw(*token.meta["span"])

    def _tag(self, token: Token, rest: Iterator[tuple[int, Token]]) -> tuple[Part, object]:
        start, end = token.meta["span"]
        if not (tag := _TAG.match(token.content)):
            return Mark("anchor", self._raw(start, end)), None
        closes, name = tag[1], _tag_name(token)
        is_empty = name in html_tree.VOID or token.content.endswith("/>")
        if closes or is_empty or not attributes.is_kept(name, token.content):
            if name in _BREAKING_TAGS:
                return Mark("break", self._markup(token)), None
            # A tag that is never closed stands for a word, as in "git push <name>".
            if is_empty or not (closes or name in html.INLINE or name in self._closed_tags):
                return Mark("atom", self._markup(token)), None
            return Mark("close" if closes else "open", self._markup(token)), name
        if name not in self._closed_tags:
            return Mark("atom", self._raw(start, end)), None
        depth, end = 1, len(self._content)
        for _, inner in rest:
            if _tag_name(inner) == name:
                depth += -1 if inner.content[1] == "/" else 1
                if not depth:
                    end = inner.meta["span"][1]
                    break
        return Mark("atom", self._raw(start, end)), None

    @cached_property
    def _closed_tags(self) -> set[str]:
        return {_tag_name(token) for token in self.tokens if token.content.startswith("</")}


def translate_link_title(splice: Splice, start: int, end: int) -> None:
    """Translates the tooltip at the end of a link's target or definition."""
    found = _LINK_TITLE.search(splice.text, max(start, end - 600), end)
    if found and is_prose(title := found["title"]):
        splice.translate(*found.span("title"), [title], attributes.unquoting(found["quote"], title))


def _tag_name(token: Token) -> str:
    """The tag's name. Its case is kept in JSX, where `Link` is a component and `link` is not."""
    tag = _TAG.match(token.content) if token.type in ("html_inline", "jsx") else None
    name = tag[2] if tag else ""
    return name.lower() if name.isupper() and token.type != "jsx" else name


def _joined(*raws: Raw) -> str:
    return "".join(map(written, raws))


def _reference(character: str) -> str:
    return f"&#{ord(character)};"


def _escaped(character: str) -> str:
    return _REFERENCES.get(character) or (
        f"\\{character}" if character in "\\`*_[]>#+-.)|" else _reference(character)
    )


class _Writer:
    """Writes the plainest Markdown that parses into the same markup as the source."""

    def __init__(
        self, segment: Segment, tokens: list[Token], env: dict[str, Any], tag: str
    ) -> None:
        self._segment = segment
        self._markup = _markup(tokens)
        self._env = env
        self._tag = tag
        self._escapes = {t.content: t.markup for t in tokens if t.type == "text_special"}

    def text(self) -> str | None:
        if not self._segment.changed:
            return None
        new = set(_SPECIAL) - set(self._segment.source.text)
        expected = self._markup if self._segment.kept is None else self._kept_markup()
        for escaped, emphasis in ((new, "markup"), (new, "stars"), (set(_SPECIAL), "stars")):
            text = self._written(escaped, emphasis)
            if self._markup_of(text) == expected:
                return text
        return self._written({*_SPECIAL, *"$^="}, "html")

    def _markup_of(self, text: str) -> Counter[str]:
        return _markup(inline.parse(re.sub(r"(?:\r\n?|\n)[> \t]*", "\n", text), self._env))

    def _kept_markup(self) -> Counter[str]:
        """A person's translation may have markup of its own, which its safest form shows."""
        markup = self._markup_of(self._written({*_SPECIAL, *"$^="}, "html"))
        for part in self._segment.parts():
            if isinstance(part, Mark) and isinstance(part.raw, _Emphasis):
                markup[f"{part.raw.html.strip('</>')}_{part.kind}"] += 1
                markup.subtract(self._markup_of(part.raw.html))
        return +markup

    def _table(self, escaped: set[str]) -> dict[int, str]:
        if self._tag in ("th", "td"):
            escaped = escaped | {"|"}
        table = {c: _reference(c) if self._tag == "html" else _escaped(c) for c in escaped}
        if self._env["mdx"]:
            table |= {"{": "\\{", "<": "\\<"}
        table |= {"\n": " ", "\r": " "} | self._escapes
        return {ord(c): text for c, text in table.items() if len(c) == 1}

    def _written(self, escaped: set[str], emphasis: str) -> str:
        table = self._table(escaped)
        parts, begins_line = [], self._tag in ("p", "dt", "html")
        for part, following in itertools.pairwise([*self._segment.parts(), Mark("break", "")]):
            if isinstance(part, str):
                text = _without_extensions(part, table)
                ends_line = isinstance(following, Mark) and following.kind == "break"
                parts.append(_as_no_block(text, ends_line) if begins_line else text)
            elif isinstance(part.raw, _Emphasis):
                markup = part.raw.markup.replace("_", "*" if emphasis == "stars" else "_")
                markup = part.raw.html if emphasis == "html" else markup
                parts.append(markup + written(part.raw.attribute_list))
            else:
                parts.append(written(part.raw))
            begins_line = not isinstance(part, str) and part.kind == "break" and "\n" in parts[-1]
        text = "".join(parts)
        # A heading would lose a # at its end.
        return re.sub(r" #(?=#*+$)", r" \\#", text) if self._tag == "heading" else text


def _without_extensions(text: str, table: dict[int, str]) -> str:
    """Escapes the text, so that no shortcode, key or template tag arises in it either."""
    text = text.translate(table)
    return inline.EXTENSION.sub(
        lambda found: (
            _reference(found[0][0]) + found[0][1:]
            if found[0][0] in "{:+$%" and not text.endswith("\\", 0, found.start())
            else found[0]
        ),
        text,
    )


def _as_no_block(text: str, ends_line: bool) -> str:
    """Escapes a line's start that would begin a block. "1." right before markup needs none."""
    if found := _BEGINS_BLOCK.match(text if ends_line else f"{text}\ufffc"):
        at = found.end()
    elif blocks.is_syntax(text.strip()):
        at = len(text) - len(text.lstrip())
    else:
        return text
    return text[:at] + _escaped(text[at]) + text[at + 1 :]


def _markup(tokens: Sequence[Token]) -> Counter[str]:
    return Counter(t.type for t in tokens if t.type not in ("text", "text_special", "softbreak"))
