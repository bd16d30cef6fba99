"""Parses the inline markup of a paragraph, and notes on each token where it stands.

Beside CommonMark's tokens there are `atom` (stands for a word), `anchor` (takes up no room),
`break` (no sentence goes across it), `open` and `close` (a pair around prose), `attributes` (a
list that belongs to what it follows) and `jsx` (a tag).
"""

import re
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any

from markdown_it import MarkdownIt, helpers, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from dragoman.documents.markdown import jsx

MAX_NESTING = 42
ATTRIBUTE_LIST = r"\{(?::| ?[#.][^\W\d]| ?#\d| ?[\w-]{1,40}=(?![=>]))[^{}\n]{0,500}+(?<!#)\}"
TEMPLATE_TAG = r"\{%(?:[^%]|%(?!\})){1,1000}+%\}|\{\{(?:[^{}]|\{[^{}]{0,200}+\}){1,1000}+\}\}"
SHORTCODES = r"(?<![\w:])(?::(?:[a-z][a-z0-9_+-]{0,80}+|[+-]1|100):)++"
_FORMULA = (
    r"\$\$[^$]{1,4000}+\$\$|\$`[^`]{1,500}+`\$"
    r"|\$(?![\s$]|[^$\\^_=]{0,200}?[A-Za-z]{2} [A-Za-z]{3})(?:[^$\\`]|\\.){1,500}+(?<!\s)\$(?!\d)"
    r"|\$ (?=[^$]{0,200}[\\^_=])[^$`]{1,500}+(?<= )\$(?![\w$])"
    # CommonMark reads \( as a bracket, so words alone between two are prose.
    r"|\\\((?![^\\^_=]{0,200}?[^\W\d]{3}[^\\^_=]{0,200}+\\\))(?:[^\\]|\\[^()]){1,500}+\\\)"
    r"|\\\[(?=[^\\^_=]{0,200}+(?:[\^_=]|\\\w))(?:[^\\]|\\[^\[\]]){1,2000}+\\\]"
    r"|\\begin\{(?P<environment>[\w*]{1,40})\}.{1,2000}?\\end\{(?P=environment)\}"
)
EXTENSION = re.compile(
    r"(?P<anchor>\[\^[^\]\s]{1,40}\](?:: )?|\{#[^#]{1,500}+#\}|\{>>[^<]{1,500}+<<\}"
    r"|%%[^%]{1,500}+%%)"
    r"|\{%-? ?(?P<verbatim>raw|comment) ?-?%\}.{0,500}?\{%-? ?end(?P=verbatim) ?-?%\}"
    # Translation may reorder words, but it must not reorder a template's control flow.
    r"|(?P<break>(?=\{%-? *+(?:if|unless|els?e?if|else|for|case|when|end\w*)\b"
    r"|\{\{[<%] *+/|\{\{-? *+(?:if|else|end|range|with)\b|\{\{[#/^])"
    rf"(?:{TEMPLATE_TAG}))|(?P<template>{TEMPLATE_TAG})|(?P<attributes>{ATTRIBUTE_LIST})"
    rf"|{_FORMULA}|{SHORTCODES}|!?\[\[[^\[\]\n]{{1,200}}+\]\]|\{{[\w:-]{{1,40}}\}}`[^`]{{1,500}}+`"
    r"""|(?<![\w+])\+\+(?:[\w-]{1,40}+|"[^"\n]{1,40}+")(?:\+(?:[\w-]{1,40}+|"[^"\n]{1,40}+")){0,9}"""
    r"\+\+|(?<=\w)(?:~[\w+-]{1,20}+~(?!~)|\^[\w+-]{1,20}+\^(?!\^))"
    r"|\[-?@\w[^\[\]]{0,200}+\](?![\[(])",
    re.DOTALL,
)
# Each pattern captures its prose in the group `inner`.
_PAIRS = [
    re.compile(pattern)
    for pattern in (
        r"(?<![=\w])==(?![\s=])(?P<inner>[^=]{1,500}+)(?<!\s)==(?!=)",
        r"\^\^(?![\s^])(?P<inner>[^^]{1,500}+)(?<!\s)\^\^",
        r"\{(\+\+|--|==)(?P<inner>[^{}]{1,500}?)\1\}",
        r"\[\[[^\[\]|\n]{1,200}+\|(?P<inner>[^\[\]|]{1,200}+)\]\]",
        r"\{[\w:-]{1,40}\}`(?P<inner>[^`<>]{1,200}+)<[^`<>]{1,500}+>`",
        rf"!?\[(?P<inner>[^\[\]]{{1,500}}+)\]\([^(){{\n]{{0,200}}+(?:{TEMPLATE_TAG})[^()\n]{{0,500}}+\)",
    )
]
# What would be a link if its label were defined. Plugins and other cells define such labels.
_UNRESOLVED = re.compile(
    r"(?<![\w\]])\[(?P<inner>[^\[\]]{1,500}+)\]"
    rf"(?:\[(?P<label>(?!\^)[^\[\]\n]{{0,200}}+)\]|{ATTRIBUTE_LIST})"
)
_BEFORE_NOTE = re.compile(r"\[[^\[\]]{1,500}+\](?=\[\^)")
_Rule = Callable[[StateInline, bool], bool]
_FIRST_CHARACTERS = {
    "newline": "\n",
    "escape": "\\",
    "link": "[",
    "image": "!",
    "autolink": "<",
    "html_inline": "<",
}
_BRACKETS_AND_WORDS = re.compile(r"(?: *+(?:[\[!^]|[^\W_]))++")


def _recording(rule: _Rule, begins: str) -> _Rule:
    """Wraps a rule to note its span on its last token. It is tried only at a sign in `begins`."""

    def recorded(state: StateInline, silent: bool) -> bool:
        if state.src[state.pos] not in begins:
            return False
        start, count = state.pos, len(state.tokens)
        if not rule(state, silent):
            return False
        if len(state.tokens) > count and state.tokens[-1].type != "text":
            meta = state.tokens[-1].meta
            meta["span"] = start, state.pos
            if rule in (rules_inline.link, rules_inline.image):
                meta["label"] = start + 1 + (rule is rules_inline.image)
                meta["label_end"] = _label_end(state, meta["label"] - 1)
        return True

    return recorded


def _label_end(state: StateInline, start: int, no_inner_links: bool = False) -> int:
    """Where the bracket at `start` closes, or -1.

    markdown-it's own search reads on through every inner bracket, even one that it has just found
    to be unclosed. We remember those: no bracket around one can close either.
    """
    unclosed: set[tuple[int, int]] = vars(state).setdefault("unclosed_brackets", set())
    resume, depth, at = state.pos, 1, start + 1
    if (start, state.posMax) in unclosed:
        return -1
    while at < state.posMax:
        character = state.src[at]
        if character == "]" and not (depth := depth - 1):
            return at
        state.pos = at
        state.md.inline.skipToken(state)
        following, state.pos = state.pos, resume
        if character == "[" and following == at + 1:  # A bare bracket, which begins no link.
            if (at, state.posMax) in unclosed:
                break
            depth += 1
        elif character == "[" and no_inner_links and following < state.posMax:
            return -1
        at = following
    unclosed.add((start, state.posMax))
    return -1


def _brackets_as_text(state: StateInline, silent: bool) -> bool:
    """After the last closing bracket no link can begin, which saves trying each opening one."""
    if state.src[state.pos] not in "[!":
        return False
    if "last_closing_bracket" not in (notes := vars(state)):
        notes["last_closing_bracket"] = state.src.rfind("]")
    if state.pos < notes["last_closing_bracket"]:
        return False
    text = _BRACKETS_AND_WORDS.match(state.src, state.pos, state.posMax)
    assert text
    if not silent:
        state.push("text", "", 0).content = text[0]
    state.pos = text.end()
    return True


def _push(state: StateInline, kind: str, end: int, silent: bool, **meta: Any) -> bool:
    if not silent:
        token = state.push(kind, "", 0)
        token.content = state.src[state.pos : end]
        token.meta = {"span": (state.pos, end), **meta}
    state.pos = end
    return True


def _open_pair(state: StateInline, found: re.Match[str]) -> bool:
    """Opens a pair. The content is parsed as usual, until `_pair` meets the closing mark."""
    vars(state).setdefault("closing_marks", {})[found.end("inner")] = found.end()
    return _push(state, "open", found.start("inner"), False, pair=found.end())


def _pair(state: StateInline, silent: bool) -> bool:
    if silent:
        return False
    if (end := vars(state).get("closing_marks", {}).get(state.pos)) and end <= state.posMax:
        return _push(state, "close", end, silent, pair=end)
    if state.src[state.pos] in "=^{[!":
        for pattern in _PAIRS:
            if found := pattern.match(state.src, state.pos, state.posMax):
                return _open_pair(state, found)
    return False


def _link_before_note(state: StateInline, silent: bool) -> bool:
    """In `[text][^1]`, CommonMark would take the footnote for the link's label."""
    if silent or not (found := _BEFORE_NOTE.match(state.src, state.pos, state.posMax)):
        return False
    outer, state.posMax = state.posMax, found.end()
    is_link = _recording(rules_inline.link, "[")(state, silent)
    state.posMax = outer
    return is_link


def _unresolved(state: StateInline, silent: bool) -> bool:
    if silent or not (found := _UNRESOLVED.match(state.src, state.pos, state.posMax)):
        return False
    if found["label"] == "":
        return _push(state, "atom", found.end(), silent)
    return _open_pair(state, found)


def _extension(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "[{$%\\:!+~^":
        return False
    found = EXTENSION.match(state.src, state.pos, state.posMax)
    if not found or (found[0][0] in "[!" and (silent or state.src.startswith("(", found.end()))):
        return False
    kind = next((kind for kind in ("anchor", "break", "attributes") if found[kind]), "atom")
    has_arguments = bool(found["template"] or found["attributes"])
    return _push(state, kind, found.end(), silent, syntax="arguments" if has_arguments else None)


def _jsx(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "<{" or not state.env["mdx"]:
        return False
    if "scanner" not in (notes := vars(state)):
        notes["scanner"] = jsx.Scanner(state.src)
    if state.src[state.pos] == "<":
        tag = notes["scanner"].tag(state.pos)
        if not tag or tag.end > state.posMax:
            return False
        return _push(state, "jsx", tag.end, silent, syntax="jsx")
    end = notes["scanner"].expression_end(state.pos)
    if not end or end > state.posMax:
        return False
    is_blank = re.match(r"""\{\s*+(?:/\*|["'] ["']\}|\})""", state.src[state.pos : state.pos + 20])
    return _push(state, "anchor" if is_blank else "atom", end, silent, syntax="jsx")


@cache
def _parser() -> MarkdownIt:
    markdown = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING}).enable("strikethrough")
    markdown.validateLink = lambda url: True  # type: ignore[method-assign]
    replaced = vars(helpers) | {"parseLinkLabel": _label_end}
    markdown.helpers = SimpleNamespace(**replaced)  # type: ignore[assignment]
    ruler = markdown.inline.ruler
    ruler.after("text", "brackets_as_text", _brackets_as_text)
    ruler.before("escape", "pair", _pair)
    ruler.before("escape", "extension", _extension)
    ruler.before("link", "link_before_note", _link_before_note)
    ruler.after("link", "unresolved", _unresolved)
    ruler.before("html_inline", "jsx", _jsx)
    ruler.at("backticks", _recording(rules_inline.backtick, "`"))
    for name, begins in _FIRST_CHARACTERS.items():
        ruler.at(name, _recording(getattr(rules_inline, name), begins))
    return markdown


def parse(text: str, env: dict[str, Any]) -> list[Token]:
    """`env` has the page's link definitions, and under "mdx" whether it is MDX."""
    return _parser().inline.parse(text, _parser(), env, [])
