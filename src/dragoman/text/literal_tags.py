"""Finds the tags in plain text, such as a line of stdin or a message that holds HTML."""

import re

from dragoman.text.marked import Inline, Mark, balanced

TAG = re.compile(r"<(/?)([A-Za-z][\w:.-]{0,40}|\d{1,3})(?:\s[^<>]{0,2000}?)?(/?)>")
_BLOCK = re.compile("br|hr|p|div|[uod]l|li|d[td]|h[1-6]|t[rdh]|table|pre|blockquote", re.IGNORECASE)
_CODE = re.compile("code|kbd|samp|tt", re.IGNORECASE)


def literal_tags(text: str) -> Inline[str] | None:
    """None if it has no tag. One that nothing closes stands for a word, like </s> or <name>."""
    parts: list[tuple[str | Mark[str], object]] = []
    at = 0
    for tag in TAG.finditer(text):
        if tag.start() < at:
            continue
        closing, name, empty = tag.groups()
        if tag.start() > at:
            parts.append((text[at : tag.start()], None))
        elif parts and not closing and parts[-1][1] == name and text[at - len(name) - 2] == "/":
            # Two like phrases with nothing between them, such as a menu's items, are not one word.
            parts.append((Mark("break", ""), None))
        at = tag.end()
        end = text.find(f"</{name}>", at, at + 2000) if _CODE.fullmatch(name) else -1
        if end >= 0 and not closing:
            at = end + len(name) + 3
            parts.append((Mark("atom", text[tag.start() : at]), None))
        elif _BLOCK.fullmatch(name):
            parts.append((Mark("break", tag[0]), None))
        else:
            parts.append((Mark("atom" if empty else "close" if closing else "open", tag[0]), name))
    if not parts:
        return None
    return Inline(
        [
            Mark("atom", part.raw) if isinstance(part, Mark) and part.kind == "anchor" else part
            for part in balanced([*parts, (text[at:], None)])
        ]
    )
