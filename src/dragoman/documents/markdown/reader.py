"""Finds each paragraph, heading, title and cell of a page in its text."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from markdown_it.token import Token

from dragoman.documents.core.document import Document, Headed, Reading
from dragoman.documents.core.splice import NEWLINE, Splice
from dragoman.documents.html import reader
from dragoman.documents.markdown import attributes, blocks, front_matter
from dragoman.documents.markdown.anchors import ADDED, Anchors, Heading, Site
from dragoman.documents.markdown.inline import ATTRIBUTE_LIST, MAX_NESTING, SHORTCODES
from dragoman.documents.markdown.paragraph import Paragraph, translate_link_title
from dragoman.documents.syntax import html_tree
from dragoman.documents.syntax.tree import Element

_DOCUSAURUS_IMPORT = re.compile(r"""["']@(?:site|theme|docusaurus)/""")
_DOCUSAURUS_FIELD = re.compile(r"(?<![^\r\n])(?:sidebar_(?:position|label)|pagination_\w++):")
_ESCAPED_ID = re.compile(r"(?<![^\r\n])#{1,6} [^\r\n\\]{1,300}+\\\{#")
_HUGO_SHORTCODE = re.compile(r"\{\{[<%] *+/?\w")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
# What stands at either end of a paragraph and is no part of its sentence: a task's box, a
# definition's colon, an icon, attribute lists, and the ids of Docusaurus, Nextra and Obsidian.
_LEADING = re.compile(
    rf"(?:\[[ xX]\] ++|: ++)?(?:{SHORTCODES}(?:{ATTRIBUTE_LIST})?+ ++(?![a-z])){{0,9}}+"
)
_TRAILING = re.compile(
    rf"(?:\s(?:{ATTRIBUTE_LIST}|\^[\w-]++)|\s?(?:\\?\{{ ?#[^{{}}]++\}}|\{{/\* ?#[^{{}}]++\}})"
    r"|\s?<!-- ?#[\w-]++ ?-->"
    rf"| \[#[\w-]++\]|(?<!\s){ADDED})\Z"
)
_OWN_ID = re.compile(r"""[{\[ :*-]#[^\s{}]|[{ ]id=["']?[^<>]*\}""")


def read(data: bytes, reading: Reading, is_mdx: bool = False) -> Document:
    splice = Splice(data, reading.encoding)
    start = front_matter.translate(splice, reading)
    page, front = open_page(splice, start, is_mdx), splice.text[:start]
    imports = "".join(page.imports())
    is_docusaurus = bool(
        _DOCUSAURUS_FIELD.search(front) or _DOCUSAURUS_IMPORT.search(imports) or page.unwrapped
    )
    is_hugo = front.lstrip().startswith(("+++", "{")) or page.has_shortcodes()
    # Hugo leaves out HTML, and Docusaurus' link checker does not see it.
    page.writes_ids = is_docusaurus or is_hugo
    page.is_titled = any(segment.key == "title" for segment in splice.segments)
    sites: list[Site] = ["github"] if page.is_mdx or page.writes_ids else ["github", "mkdocs"]
    page.translate(anchors := Anchors(sites, splice.text, splice.warnings))
    whole = splice.document("xmlcharrefreplace")
    return Headed(whole.segments, whole.write, whole.warnings, slugs=anchors.slugs)


read_mdx = partial(read, is_mdx=True)
"""MDX is Markdown with imports, JSX and expressions, and without indented code."""


def open_page(splice: Splice, start: int, is_mdx: bool) -> "Page":
    """Docusaurus reads .md as MDX too, so a page that shows signs of it is read in that way."""
    page = Page(splice, start, is_mdx or bool(_DOCUSAURUS_FIELD.search(splice.text, 0, start)))
    if not page.is_mdx and (page.unwrapped or any(page.imports())):
        return Page(splice, start, is_mdx=True)
    return page


class Page:
    def __init__(self, splice: Splice, start: int, is_mdx: bool) -> None:
        """The page's Markdown begins at `start`, after any front matter."""
        self.is_mdx = is_mdx
        self.writes_ids = False
        """Whether a heading's anchor is written as {#slug}, and not as HTML."""
        self.is_titled = True
        """Whether the page's title comes from somewhere else than its first heading."""
        self._splice = splice
        self._starts = [*splice.line_starts, len(splice.text)]
        self._env: dict[str, Any] = {"mdx": is_mdx}
        text = "\n" * len(NEWLINE.findall(splice.text, 0, start)) + splice.text[start:]
        self._tokens = blocks.parse(text, self._starts, self._env)
        self.unwrapped = _wrapping_fences(self._tokens, text)
        """The lines of the fences that Docusaurus removes, so that their content is shown."""
        if self.unwrapped:
            lines = enumerate(NEWLINE.split(text))
            text = "\n".join("" if at in self.unwrapped else line for at, line in lines)
            self._env = {"mdx": is_mdx}
            self._tokens = blocks.parse(text, self._starts, self._env)
        # Without Docusaurus' help for old pages, MDX takes a bare brace for an expression.
        self._id_opener = "\\{#" if is_mdx and _ESCAPED_ID.search(text) else "{#"
        self._tabs: dict[str, Paragraph] = {}
        self._is_at_top = True

    def imports(self) -> Iterator[str]:
        return (self._text(token) for token in self._tokens if token.type == "esm")

    def code(self) -> Iterator[tuple[int, int]]:
        """Where the blocks of code stand."""
        for token in self._tokens:
            if token.map and token.type in ("fence", "code_block"):
                yield self._starts[token.map[0]], self._starts[token.map[1]]

    def has_shortcodes(self) -> bool:
        """Whether Hugo's shortcodes fill a line or stand in a link. Others may be examples."""
        tags = (self._text(token) for token in self._tokens if token.type == "arguments")
        in_link = any("]({{<" in token.content for token in self._tokens if token.type == "inline")
        return in_link or any(map(_HUGO_SHORTCODE.match, tags))

    def _text(self, token: Token) -> str:
        return self._splice.text[slice(*token.meta["span"])]

    def translate(self, anchors: Anchors) -> None:
        splice, starts = self._splice, self._starts
        at = row_end = in_html_until = kept_from = 0
        kept_until = ""
        for before, token in zip([None, *self._tokens], self._tokens, strict=False):
            if token.type == "tr_close" and not kept_until:
                rest = splice.text[at:row_end]
                attributes.warn_of_prose(splice, at, rest, "beyond the table's last column")
            if not token.map:
                continue
            start, end = starts[token.map[0]], starts[token.map[1]]
            if token.level >= MAX_NESTING - 1:
                raise splice.error(start, f"nested more than {MAX_NESTING - 2} deep; flatten it")
            if kept_until:
                text = self._text(token) if "span" in token.meta else token.content
                if kept_until in text.lower() and token.tag != "code":
                    kept_until = ""
            elif "span" in token.meta:
                self._translate_span(token, anchors)
            elif token.type == "tr_open":
                at, row_end = start, end
            elif token.type == "mixed_html":
                # Without the attribute, what looks like Markdown there is shown as it is.
                in_html_until = 0 if "markdown" in token.content else end
            elif token.type == "html_block":
                root = html_tree.parse(splice, splice.text.index("<", start), end)
                reader.translate(splice, root)
                self._anchor_elements(root, anchors)
                kept_until, kept_from = _left_open(root), start
            elif token.type == "code_block" and not re.search(r"[=;{}<>$#/]", token.content):
                attributes.warn_of_prose(splice, start, token.content, "indented like code")
            elif token.type == "inline" and before and token.content:
                tag = "html" if start < in_html_until and before.tag == "p" else before.tag
                places = list(_places(splice, token, starts, max(at, start), tag in ("th", "td")))
                at = places[-1] + 1
                if tag in _HEADINGS:
                    is_title = tag == "h1" and self._is_at_top and not before.level
                    block_end = starts[(before.map or token.map)[1]]
                    self._heading(token.content, places, anchors, block_end if is_title else None)
                else:
                    self._paragraph(token.content, places, tag)
                self._is_at_top = False
        if kept_until:
            splice.warnings.append(
                f"line {splice.line(kept_from)}: nothing after this is translated, "
                f"as no {kept_until}> follows; add it"
            )
        for definition in self._env.get("references", {}).values():
            if definition["title"] and definition["href"].strip("#"):  # Others serve as comments.
                start, end = (starts[line] for line in definition["map"])
                translate_link_title(splice, start, end)

    def _translate_span(self, token: Token, anchors: Anchors) -> None:
        splice, (start, end), text = self._splice, token.meta["span"], self._text(token)
        if token.type == "heading":
            self._heading(text, range(start, end), anchors, None)
        elif token.type in ("title", "tab"):
            self._paragraph(text, range(start, end), token.type)
        elif token.type == "plain":
            splice.translate(start, end, [text], lambda text: text.replace("\n", " "))
        elif token.type == "esm":
            attributes.warn_of_prose(splice, start, text, "in an import or export")
        elif token.type == "kept":
            attributes.warn_of_prose(splice, start, text, token.content or "in a line of syntax")
        else:
            attributes.translate(splice, start, end, token.type)  # type: ignore[arg-type]

    def _paragraph(
        self, content: str, places: Sequence[int], tag: str
    ) -> tuple[Paragraph | None, int, int]:
        """Gives the paragraph, and where in the content its prose begins and ends."""
        leading = _LEADING.match(content)
        start, end = leading.end() if leading else 0, len(content)
        for _ in range(9):
            if trailing := _TRAILING.search(content, max(start, end - 600), end):
                end = trailing.start()
        end = len(content[:end].rstrip(" \t\n")) if end < len(content) else end
        if not content[start:end].strip():
            return None, start, end
        paragraph = Paragraph(self._splice, content[start:end], places[start:end], self._env, tag)
        # Tabs with one label switch together, so they must have one translation.
        writer = self._tabs.setdefault(content, paragraph) if tag == "tab" else paragraph
        self._splice.edit(places[start], places[end - 1] + 1, writer.translation)
        if "{" in content[end:]:
            attributes.translate(self._splice, places[end], places[-1] + 1, "arguments")
        return paragraph, start, end

    def _heading(
        self, content: str, places: Sequence[int], anchors: Anchors, title_end: int | None
    ) -> None:
        """`title_end` is where the heading's block ends, if this heading begins the page."""
        if content.startswith("::: "):  # mkdocstrings
            return
        splice, index = self._splice, len(anchors.headings)
        paragraph, start, end = self._paragraph(content, places, "heading")
        if not paragraph:
            return
        after = splice.text[title_end : title_end + 600].lstrip() if title_end else ""
        is_anchored = bool(re.match(ADDED, content[end:]) or re.match(ADDED, after))

        def translation() -> str | None:
            return (text := paragraph.translation()) and content[:start] + text

        has_id, line = bool(_OWN_ID.search(content, end)), splice.line(places[0])
        heading = Heading(content[:end], translation, has_id, is_anchored, line, self._env)
        anchors.headings.append(heading)
        at = places[end - 1] + 1
        if self.writes_ids and end == len(content):
            opener = self._id_opener
            splice.edit(at, at, lambda: "".join(f" {opener}{s}}}" for s in anchors.lost[index]))
        elif title_end and not self.is_titled and not after.startswith("{:"):
            # Docusaurus would show the tags in its menu, and MkDocs wants nothing before a title.
            at = places[0] + len(splice.text[places[0] : title_end].rstrip("\r\n"))
            is_tight = re.match(r"[ \t]*\S", splice.text[title_end : title_end + 100])
            frame = f"{splice.newline * 2}{{}}{splice.newline if is_tight else ''}"
            splice.edit(at, at, lambda: (tags := anchors.tags(index)) and frame.format(tags))
        else:
            splice.edit(at, at, partial(anchors.tags, index))

    def _anchor_elements(self, root: Element, anchors: Anchors) -> None:
        """Keeps the slugs of headings written in HTML, since GitHub gives them slugs too."""
        splice = self._splice
        for element in root.descendants(*_HEADINGS):
            start, end = element.inner_start, element.inner_end
            line, is_open = splice.line(start), end >= element.end
            if is_open or "id" in element.attributes or any(element.descendants(*_HEADINGS)):
                continue
            source = splice.text[start:end].strip()
            is_anchored = bool(re.search(rf"{ADDED}\Z", source[-600:]))
            translation = partial(lambda a, b: splice.edited(a, b).strip(), start, end)
            splice.edit(end, end, partial(anchors.tags, len(anchors.headings)))
            heading = Heading(source, translation, False, is_anchored, line, self._env)
            anchors.headings.append(heading)


def _wrapping_fences(tokens: Sequence[Token], text: str) -> set[int]:
    spans = [t.map for t in tokens if t.type == "fence" and t.info.strip() == "mdx-code-block"]
    lines = NEWLINE.split(text) if spans else []
    closed = (span for span in spans if span and set(lines[span[1] - 1].strip()) == {"`"})
    return {line for first, end in closed for line in (first, end - 1)}


def _left_open(element: Element) -> str:
    """The end tag of an element that is not translated, and goes on after its block."""
    for child in list(element.elements())[-1:]:
        if child.inner_end == child.end == element.inner_end and child.name not in html_tree.VOID:
            kept = not reader.is_translated(child.name, child.attributes)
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
