"""The prose inside markup: in tags, JSX props, attribute lists and the arguments of templates."""

import html
import re
from collections.abc import Callable
from typing import Literal

from dragoman.documents.core.splice import Splice
from dragoman.documents.html.reader import is_translated
from dragoman.documents.messages.values import is_prose
from dragoman.documents.syntax import html_tree
from dragoman.documents.syntax.references import unescape

Syntax = Literal["tag", "jsx", "arguments"]

_PROSE = frozenset(
    "alt alt-text answer aria-description aria-label caption data-caption data-description "
    "data-title data-toc-label description header heading headline hint label message "
    "placeholder question subtitle summary text title tooltip".split()
)
_CODE_COMPONENTS = frozenset("Code CodeBlock InlineCode Kbd Math Mermaid Pre Sandpack".split())
_STRING = r"""(?:"(?:[^"\\]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')"""
_PIECE = re.compile(
    r"(?P<code>/\*.*?(?:\*/|\Z)|`(?:[^`\\]++|\\.)*+`?)"
    rf"|(?<![\w:@$-])(?P<name>[\w-]++)\s*+(?P<sign>=\s*+\{{?|:)\s*+(?P<value>{_STRING})"
    r"|<(?P<element>[A-Za-z][\w.]*+)[^<>{}]*+>\s*+(?P<text>[^<>{}]*[^<>{}\s])\s*+</(?P=element)>"
    rf"|(?<![\w\\]){_STRING}",
    re.DOTALL,
)
_SENTENCE = re.compile(r"\b[A-Z][a-z]++(?:,? [a-z]++(?![\w=(])){3}")
_REFERENCES = {character: f"&#{ord(character)};" for character in "{}|"} | {"\n": " "}


def is_kept(name: str, tag: str) -> bool:
    """Whether the element that `tag` opens holds code, or is marked as not to be translated."""
    if name in _CODE_COMPONENTS:
        return True
    return not is_translated(name.lower(), html_tree.attributes(tag))


def warn_of_prose(splice: Splice, at: int, text: str, where: str) -> None:
    """Warns of a sentence that is left untranslated, but that a reader of the page may see."""
    if found := _SENTENCE.search(text):
        splice.warnings.append(f'line {splice.line(at)}: "{found[0]}..." stays, as it is {where}')


def translate(splice: Splice, start: int, end: int, syntax: Syntax) -> None:
    """Translates the prose values in that stretch of markup."""
    markup = splice.text[start:end]
    if syntax != "arguments" and is_kept("", markup):
        return
    others, at = [], start
    for piece in _PIECE.finditer(splice.text, start + 1, end):
        if piece["text"] and syntax == "jsx" and not is_kept(piece["element"], piece[0]):
            text = unescape(" ".join(piece["text"].split()))
            splice.translate(*piece.span("text"), [text], _escape_in_tag)
        elif (piece["name"] or "").lower() in _PROSE:
            _translate_value(splice, piece, syntax)
        elif not piece["code"]:
            continue
        others.append(splice.text[at : piece.start()])
        at = piece.end()
    if syntax != "tag":
        rest = "\n".join([*others, splice.text[at:end]])
        warn_of_prose(splice, start, rest, "in the code of a component or template")


def _translate_value(splice: Splice, piece: re.Match[str], syntax: Syntax) -> None:
    quote, text = piece["value"][0], piece["value"][1:-1]
    escape: Callable[[str], str]
    if syntax == "arguments":
        text, escape = text.replace(f"\\{quote}", quote), unquoting(quote, text)
    elif piece["sign"].strip() == "=":
        text, escape = unescape(text), _escape_in_tag
    else:
        text, escape = re.sub(r"""\\(["'\\])""", r"\1", text), _escape_in_javascript
        if "\\" in text:
            warn_of_prose(splice, piece.start(), text, "in a string with escapes")
            return
    if is_prose(text):
        start, end = piece.span("value")
        splice.translate(start + 1, end - 1, [re.sub(r"\s*+\n[\s>]*+", " ", text)], escape)


def unquoting(quote: str, source: str) -> Callable[[str], str]:
    """Gives a function that swaps special signs for look-alikes, where no escape is portable."""
    like = {"{": "(", "}": ")", "|": "/", "\\": "/"}
    table = {sign: other for sign, other in like.items() if sign not in source}
    table |= {quote: "”" if quote == '"' else "’", "\n": " "}
    return lambda text: text.translate(str.maketrans(table))


def _escape_in_tag(text: str) -> str:
    # A template's own braces must stay as they are for it to be filled in.
    if "{{" in text or "{%" in text:
        return html.escape(text)
    return html.escape(text).translate(str.maketrans(_REFERENCES))


def _escape_in_javascript(text: str) -> str:
    return re.sub(r"""["'\\]""", r"\\\g<0>", text).replace("\n", " ").replace("|", r"\x7c")
