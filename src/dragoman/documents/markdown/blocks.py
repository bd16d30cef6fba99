"""The blocks that documentation sites add to Markdown, as rules for markdown-it.

Each rule notes on its tokens where the prose stands in the file, as `meta["span"]`:

- `title` is inline Markdown on a line of syntax, such as an admonition's first line;
- `plain` is text with no markup;
- `arguments`, `tag` and `jsx` are markup that may have prose attributes;
- `kept` stays, and gives a warning if it looks like prose.
"""

import bisect
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote.index import footnote_def

from dragoman.documents.core.splice import NEWLINE
from dragoman.documents.markdown import attributes, jsx
from dragoman.documents.markdown.inline import ATTRIBUTE_LIST, MAX_NESTING, TEMPLATE_TAG
from dragoman.documents.syntax import html_tree

_MOST_CLOSERS = 200  # Each different closing pattern may cost a search of the whole page.
_INDENTED = re.compile(
    r"""(?:!!!|\?\?\?\+?) ?[\w-]++(?: ++[\w-]++)*+(?: ++"(?P<title>.*)")?"""
    r"""|(?:!!!|\?\?\?\+?) *+"(?P<title_alone>.*)"|===[!+]{0,2} ++"(?P<tab>.*)\""""
    r"""|(?:!!!|\?\?\?\+?) ++[\w-]++ ++(?P<title_unquoted>.+)"""
)
_LINES = [
    re.compile(pattern)
    for pattern in (
        # Docusaurus, VitePress, Pandoc and remark's directives.
        r":{2,}+",
        r"(?::{3,}+ *+|::)[\w-]++(?:\[(?P<title>.*)\])?(?: *+(?P<arguments>\{.*\}))?[ :]*+",
        r":{3,}+ *+(?P<arguments>(?:\{|(?:[\w-]++ ++)?[\w-]++=).*)",
        r":{3,}+ *+[\w-]++ ++(?P<title>.+?)(?: (?P<arguments>\{[^{}]*+\})| :{3,}+)?",
        r":{3,}+(?P<kept>.*)",
        # PyMdown's blocks.
        r"/{3,}+(?: *+(?:html|[\w-]*caption)\b.*| *+[\w-]++)?",
        r"/{3,}+ *+(?:tab *+\| *+(?P<tab>.*)|[\w-]++ *+\| *+(?P<title>.*))",
        # Callouts, and Microsoft's includes.
        r"\[![\w|-]++\][+-]?(?: ++(?P<title>.+))?",
        r"\[!(?i:include|div|code|video)\b.*\]",
        r"\*\[[^\]]++\] ?: *+(?P<plain>.*)",
        # Snippets and includes, contents, and MyST's targets.
        r";*+-++8<-++ .*|\{!.*!\}|<<< ?[@.]\S.*|\[TOC\]|\[\[_?(?i:toc)_?\]\]|\([\w:.-]++\)=",
        rf"(?P<arguments>{ATTRIBUTE_LIST})",
        rf"(?!\{{\{{(?![<%]))(?P<arguments>(?:(?>{TEMPLATE_TAG}) *+)++)",
    )
]
_UNSPACED_HEADING = re.compile(r"(?:#{2,6}(?=[^\W\d])|#(?=[A-Z][a-z]*+ ))(?P<heading>.*[^# ])[# ]*")
_DEFINITION = re.compile(r"""\[[^\]^][^\]]*+\]: ++(?=\S*[/#.])\S++(?: ++["'(].*)?""")
_REGION = re.compile(
    r"(?P<dollars>\$\$)|(?P<brackets>\\\[$)|\\begin\{(?P<environment>[\w*]++)\}"
    r"|(?P<snippets>-++8<-++$)|\{%-? *+(?P<liquid>highlight|comment|codeblock|mermaid|katex)\b"
    r"|\{\{[<%] *+(?P<hugo>highlight|mermaid|katex|math|code|comment)\b(?!.*/[>%]\}\})"
    r"|(?P<tag>\{\{[<%]|\{[%#])(?!.*[>%#]\})|:{3,}+ *+(?P<colons>mermaid|math)$"
)
_DIRECTIVE = re.compile(r"(?P<fence>:{3,}+|`{3,}+|~{3,}+) ?\{(?P<name>[\w:-]++)\} *+(?P<title>.*)")
_TITLED_DIRECTIVES = frozenset(
    "admonition attention card caution danger dropdown error exercise grid-item-card hint "
    "important list-table margin note seealso sidebar tab-item table tip toggle topic "
    "warning".split()
)
_PROSE_DIRECTIVES = _TITLED_DIRECTIVES | frozenset(
    "container deprecated div epigraph figure grid grid-item image only solution tab-set "
    "versionadded versionchanged".split()
)
_OPTION = re.compile(r":(?:(?:alt|caption): ++(?P<plain>.+)|[\w-]++:(?: .*)?)")
_ESM = re.compile(r"(?:import|export)[ {*]")
_SURE_ESM = re.compile(r"""import (?:.* from )?["'][^"']++["'];?|export const \w++ ?=.*""")
_MARKDOWN_IN_HTML = re.compile(
    r"""<[^<>]*\smarkdown(?!=["']?0)[\s=>]|\]\(\S|(?<![\w"'=])https?://[^\s<>&]*+&(?!amp;)"""
)
_RAW_HTML = re.compile(r"<(?:[!?]|(?i:pre|script|style|textarea)\b)")


class _State(StateBlock):
    def __init__(self, text: str, line_starts: Sequence[int], env: dict[str, Any]) -> None:
        super().__init__(NEWLINE.sub("\n", text), _parser(), env, [])
        self.is_mdx: bool = env["mdx"]
        self.scanner = jsx.Scanner(self.src)
        self.mixed_until = 0
        """The line that ends the last HTML block with Markdown in it."""
        self._starts = self.bMarks[:]
        self._starts_in_file = line_starts
        self._found: dict[str, tuple[int, re.Match[str] | None]] = {}

    def is_mixed(self, line: int) -> bool:
        """Whether tags and Markdown mix there, as in MDX, and indentation makes no code."""
        return self.is_mdx or line < self.mixed_until

    def is_code_block(self, line: int) -> bool:
        return not self.is_mixed(line) and super().is_code_block(line)

    def start(self, line: int) -> int:
        return self.bMarks[line] + self.tShift[line]

    def line_text(self, line: int) -> str:
        return self.src[self.start(line) : self.eMarks[line]].rstrip()

    def line_of(self, at: int) -> int:
        return min(bisect.bisect_right(self._starts, at), len(self._starts) - 1) - 1

    def is_prefixed(self, line: int) -> bool:
        return self.bMarks[line] != self._starts[line]

    def find(self, closer: str, at: int) -> re.Match[str] | None:
        """Searches for `closer`. The result is cached, so many openers need only one search."""
        if closer not in self._found and len(self._found) >= _MOST_CLOSERS:
            return None
        since, found = self._found.get(closer, (len(self.src) + 1, None))
        if at < since or (found and found.start() < at):
            found = re.compile(closer, re.MULTILINE).search(self.src, at)
            self._found[closer] = at, found
        return found

    def note(self, kind: str, start: int, end: int, content: str = "") -> None:
        token = self.push(kind, "", 0)
        lines = self.line_of(start), self.line_of(end)
        token.map, token.content = [lines[0], lines[1] + 1], content
        token.meta["span"] = [
            self._starts_in_file[line] + at - self._starts[line]
            for line, at in zip(lines, (start, end), strict=True)
        ]

    def note_groups(self, line: int, found: re.Match[str]) -> None:
        """Makes a token of each named group of a match in the line. The name gives its type."""
        for name, text in found.groupdict().items():
            if text and text.strip():
                start, end = found.span(name)
                self.note(name.partition("_")[0], self.start(line) + start, self.start(line) + end)

    def nest(self, first: int, end: int, indent: int) -> None:
        """Reads those lines as the content of a block."""
        outer = self.lineMax, self.blkIndent, self.parentType, self.listIndent, self.ddIndent
        self.lineMax, self.blkIndent, self.parentType = end, indent, "container"
        self.listIndent = self.ddIndent = -1
        self.push("container_open", "div", 1).map = [first - 1, end]
        self.md.block.tokenize(self, first, end)
        self.push("container_close", "div", -1)
        self.lineMax, self.blkIndent, self.parentType, self.listIndent, self.ddIndent = outer


_Rule = Callable[[_State, int, int, bool], bool]


def parse(text: str, line_starts: Sequence[int], env: dict[str, Any]) -> list[Token]:
    """The blocks, with their inline content unparsed. `env["mdx"]` says whether it is MDX."""
    state = _State(text, line_starts, env)
    state.md.block.tokenize(state, 0, state.lineMax)
    return state.tokens


def is_syntax(line: str) -> bool:
    """Whether a line of text would be read as one of these blocks."""
    patterns = (_INDENTED, _UNSPACED_HEADING, _DEFINITION, *_LINES)
    return bool(_ESM.match(line)) or any(pattern.fullmatch(line) for pattern in patterns)


def _indented(state: _State, line: int, end: int, silent: bool) -> bool:
    """Admonitions and tabs. The plugin's admonition ends at two empty lines; MkDocs' does not."""
    if not (found := _INDENTED.fullmatch(state.line_text(line))):
        return False
    if not silent:
        state.note_groups(line, found)
        if '"' not in found[0] and not found["title_unquoted"]:
            state.note("kept", state.start(line), state.eMarks[line], "not in quotation marks")
        column, last = state.sCount[line], line + 1
        indent = column + 4
        while last < end and (state.isEmpty(last) or state.sCount[last] > column):
            indent = indent if state.isEmpty(last) else min(indent, state.sCount[last])
            last += 1
        state.nest(line + 1, last, indent)
        state.line = last
    return True


def _line(state: _State, line: int, end: int, silent: bool) -> bool:
    """Reads one line of syntax. The content of a ::: or /// block is then ordinary Markdown."""
    text = state.line_text(line)
    if text[:1].isalnum():
        return False
    if silent and _DEFINITION.fullmatch(text):  # MkDocs needs no empty line before one.
        return True
    patterns = _LINES if silent else [*_LINES, _UNSPACED_HEADING]
    if not (found := next(filter(None, (pattern.fullmatch(text) for pattern in patterns)), None)):
        return False
    if not silent:
        state.note_groups(line, found)
        state.line = line + 1
    return True


def _closer(opener: re.Match[str]) -> str:
    name = re.escape(opener[opener.lastgroup or 0])
    return {
        "dollars": r"\$\$",
        "brackets": r"\\\]",
        "environment": rf"\\end\{{{name}\}}",
        "snippets": r"-8<-++$",
        "liquid": rf"\{{%-? *+end{name} *+-?%\}}",
        "hugo": rf"\{{\{{[<%] *+/ ?{name} *+[>%]\}}\}}",
        "tag": r"[>%#]\}\}?",
        "colons": r":::$",
    }[opener.lastgroup or ""]


def _region(state: _State, line: int, end: int, silent: bool) -> bool:
    """Maths, and templates that hold code or span lines. No Markdown is read inside them."""
    start = state.start(line)
    if not (opener := _REGION.match(state.line_text(line))):
        return False
    if silent and opener["dollars"]:
        paragraph = state.src[max(0, start - 2000) : start].rpartition("\n\n")[2]
        if paragraph.count("$$") % 2:  # This $$ closes a formula.
            return False
    closer = state.find(_closer(opener), start + opener.end())
    if not closer or (last := state.line_of(closer.start())) >= end:
        return False
    after = state.src[closer.end() : min(closer.end() + 100, state.eMarks[last])]
    if not re.fullmatch(r"[ \t.,]*+(?:\{.*\}|\([\w:-]++\))?[ \t]*+", after):
        return False
    if not silent:
        if opener["tag"] and opener["tag"] != "{#":
            state.note("arguments", start, closer.end())
        elif opener["dollars"] or opener["environment"]:
            state.note("kept", start, closer.end(), "in a formula")
        state.line = last + 1
    return True


def _directive(state: _State, line: int, end: int, silent: bool) -> bool:
    """Reads a MyST directive. Only its name tells whether it holds prose."""
    if not (found := _DIRECTIVE.fullmatch(state.line_text(line))):
        return False
    if silent:
        return True
    fence, start, last = found["fence"], state.start(line), line + 1
    while last < end and (state.isEmpty(last) or state.sCount[last] >= state.blkIndent):
        text = state.line_text(last)
        if text.startswith(fence) and not text.strip(fence[0]):
            break
        last += 1
    if found["name"] in _PROSE_DIRECTIVES:
        if found["title"] and found["name"] in _TITLED_DIRECTIVES:
            kind = "tab" if found["name"] == "tab-item" else "title"
            state.note(kind, start + found.start("title"), start + found.end("title"))
        first = line + 1
        while first < last and (option := _OPTION.fullmatch(state.line_text(first))):
            state.note_groups(first, option)
            first += 1
        state.nest(first, last, state.blkIndent)
    elif not re.search("code|^(?:r|python|julia|bash|mermaid)$", found["name"]):
        state.note("kept", start, state.eMarks[last - 1], f"in a {found['name']} directive")
    state.line = last + (last < end and state.sCount[last] >= state.blkIndent)
    return True


def _esm(state: _State, line: int, end: int, silent: bool) -> bool:
    """MDX's imports and exports. One ends at an empty line that is outside its brackets."""
    text = state.line_text(line)
    if state.level or state.sCount[line] or not _ESM.match(text):
        return False
    if not (state.is_mdx or _SURE_ESM.fullmatch(text)):
        return False
    last = line
    while last < end and not state.isEmpty(last):
        at = state.start(last)
        while (brace := state.src.find("{", at, state.eMarks[last])) >= 0:
            at = state.scanner.expression_end(brace) or brace + 1
            last = state.line_of(at - 1)
        last += 1
        following = state.skipEmptyLines(last)
        if following < end and (state.sCount[following] or state.line_text(following)[:1] in ")]"):
            last = following
    state.note("esm", state.start(line), state.eMarks[last - 1])
    state.line = last
    return True


def _html(state: _State, line: int, end: int, silent: bool) -> bool:
    """An HTML block is read as HTML, unless it holds Markdown or the marks of a quotation."""
    if state.is_mixed(line) and not state.src.startswith(("<!", "<?"), state.start(line)):
        return _tags(state, line, end, silent)
    if not rules_block.html_block(state, line, end, silent):
        return False
    if not silent and not _RAW_HTML.match(state.src, state.start(line)):
        block = state.tokens[-1]
        if state.is_prefixed(line) or _MARKDOWN_IN_HTML.search(block.content):
            state.mixed_until, state.line = state.line, line
            block.type = "mixed_html"
            return _tags(state, line, end, silent)
    return True


def _tags(state: _State, line: int, end: int, silent: bool) -> bool:
    """A line that has only tags and expressions. Any of them may go on over more lines."""
    at, last, spans = state.start(line), line, []
    while at < state.eMarks[last]:
        start = at
        if state.src[at] in " \t":
            at = state.skipSpaces(at)
            continue
        if state.is_mdx and state.src[at] == "{":
            if not (at := state.scanner.expression_end(at) or 0):
                return False
        elif not (tag := state.scanner.tag(at)):
            return False
        elif tag.closes or tag.is_empty or tag.name in html_tree.VOID:
            at = tag.end
        elif attributes.is_kept(tag.name, state.src[at : tag.end]):
            start = at = state.scanner.element_ends.get(at, tag.end)
        else:
            at = tag.end
        spans.append((start, at))
        if (last := state.line_of(at - 1)) >= end:
            return False
    # Inside a sentence, a line may well have nothing but a piece of code.
    if not spans or (silent and last == line and all(a == b for a, b in spans)):
        return False
    if not silent:
        for span in spans:
            state.note("jsx" if state.is_mdx else "tag", *span)
        state.line = last + 1
    return True


def _mixed_paragraph(state: _State, line: int, end: int, silent: bool) -> bool:
    """Lets an indented block end a paragraph where tags and Markdown mix. markdown-it would not."""
    if not state.is_mixed(line):
        return False
    enders, last = state.md.block.ruler.getRules("paragraph"), line + 1
    parent, state.parentType = state.parentType, "paragraph"
    while last < state.lineMax and not state.isEmpty(last):
        if state.sCount[last] >= 0 and any(ends(state, last, end, True) for ends in enders):
            break
        if re.fullmatch(r"=+|-+|[:~] .*", state.line_text(last)):
            last = line
            break
        last += 1
    state.parentType = parent
    if last in (line, state.lineMax) or state.sCount[last] - state.blkIndent < 4:
        return False
    line_max, state.lineMax = state.lineMax, last
    rules_block.paragraph(state, line, last, silent)
    state.lineMax = line_max
    return True


def _unless_code(rule: _Rule) -> Callable[[StateBlock, int, int, bool], bool]:
    def tried(state: StateBlock, line: int, end: int, silent: bool) -> bool:
        assert isinstance(state, _State)
        return not state.is_code_block(line) and rule(state, line, end, silent)

    return tried


@cache
def _parser() -> MarkdownIt:
    markdown = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING}).enable("table")
    markdown.use(deflist_plugin)
    markdown.validateLink = lambda url: True  # type: ignore[method-assign]
    ruler, ended = markdown.block.ruler, ["paragraph", "reference", "blockquote", "list"]
    ruler.before("table", "esm", _unless_code(_esm))
    for rule in (_region, _directive, _indented, _line):
        ruler.before("table", rule.__name__, _unless_code(rule), {"alt": ended})
    ruler.before("reference", "footnote", footnote_def, {"alt": ended[:2]})
    ruler.at("html_block", _unless_code(_html), {"alt": ended[:3]})
    ruler.before("lheading", "mixed_paragraph", _unless_code(_mixed_paragraph))
    return markdown
