"""A page's JSON-LD. Search engines show its text, and expect that to match the page's."""

import json
from collections.abc import Iterator
from functools import partial

from dragoman.documents.core.document import Malformed, Segment
from dragoman.documents.core.splice import Splice
from dragoman.documents.html.labels import Labels
from dragoman.documents.messages.values import is_prose
from dragoman.documents.syntax import json_tree
from dragoman.documents.syntax.json_tree import Array, Node, Object, Scalar
from dragoman.documents.syntax.tree import Element

_PROSE = frozenset(
    "abstract alternativeHeadline articleBody caption description headline reviewBody slogan "
    "text".split()
)
# The name of anything else, such as a person or a product, stays.
_TITLED = frozenset(
    "Article BlogPosting FAQPage HowTo HowToSection HowToStep ListItem NewsArticle Question Recipe "
    "TechArticle WebPage".split()
)


def translate(splice: Splice, script: Element, labels: Labels) -> None:
    if script.attributes.get("type", "").strip().lower() != "application/ld+json":
        return
    try:
        root = json_tree.parse(splice, script.inner_start, script.inner_end)
    except Malformed:
        return  # It may be a template.
    for key, node, is_titled in _strings(root, "", False):
        text = str(node.value)
        if key == "inLanguage":
            labels.relabel_value(text, node.start + 1, node.end - 1)
        elif (key in _PROSE or (key == "name" and is_titled)) and is_prose(text):
            json_tree.check_text(splice, node.start, text)
            segment = splice.segment(node.start, [text])
            splice.edit(node.start, node.end, partial(_spelt, segment, not splice.is_unicode))


def _strings(node: Node, key: str, is_titled: bool) -> Iterator[tuple[str, Scalar, bool]]:
    if isinstance(node, Object):
        is_titled = node.string("@type") in _TITLED
        for member in (member for member in node.members if member.key != "@context"):
            yield from _strings(member.value, member.key, is_titled)
    elif isinstance(node, Array):
        for item in node.items:
            yield from _strings(item, key, is_titled)
    elif isinstance(node.value, str):
        yield key, node, is_titled


def _spelt(segment: Segment, is_ascii: bool) -> str | None:
    """A bare < could end the script."""
    text = json.dumps(segment.write(str), ensure_ascii=is_ascii)
    return text.replace("<", "\\u003c") if segment.changed else None
