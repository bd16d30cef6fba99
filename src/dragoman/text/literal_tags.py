"""Finds the markup in plain text, such as a message that holds HTML or Markdown."""

import re
from collections.abc import Iterator

from dragoman.text.light_markup import wrapping_marks
from dragoman.text.marked import Inline, Mark, Marked
from dragoman.text.neighbours import is_raised, with_gaps
from dragoman.text.sentences import Span

# A numbered tag has no attributes, so "<50 or >39" is no tag.
TAG = re.compile(r"<(/?)([A-Za-z][\w:.-]{0,40}|\d{1,3}(?=\s?/?>))(?:\s[^<>]{0,2000}?)?(/?)>")
_BLOCK = re.compile("br|hr|p|div|[uod]l|li|d[td]|h[1-6]|t[rdh]|table|pre|blockquote", re.IGNORECASE)
_CODE = re.compile("code|kbd|samp|tt", re.IGNORECASE)
_UNSHOWN = ("style", "script")
_RUBY_FORMAT = re.compile(r"%<\w+>[-+0#]*\d*(?:\.\d+)?[bdiouxXeEfgGcps](?![a-z]{2})")
_ADDRESS = re.compile(r"(?:[a-z]+://|www\.|[#@])\S+")
_HINT = re.compile(r"[<*_`~\]]")  # All markup has one of these.
_LONGEST_CODE = 20_000  # The bound keeps the time linear.

_Found = tuple[Span, Mark[str], object]
"""A mark's span, the mark, and the name by which it finds its partner."""


def literal_tags(text: str) -> Inline[str] | None:
    """The text's markup, or None. A tag that nothing closes counts as a word, like <name>."""
    if not _HINT.search(text):
        return None
    parts: list[tuple[str | Mark[str], object]] = []
    at = 0
    for (start, end), mark, name in sorted([*_tags(text), *_light(text)], key=lambda f: f[0]):
        if start < at:
            continue
        if start > at:
            parts.append((text[at:start], None))
        elif (
            parts
            and mark.kind == "open"
            and parts[-1][1] == name
            and text.endswith(f"/{name}>", 0, at)
        ):
            # Two adjacent elements of one name, such as a menu's items, are not one word.
            parts.append((Mark("break", ""), None))
        parts.append((mark, name))
        at = end
    if not parts:
        return None
    return Inline(
        [
            Mark("atom", part.raw) if isinstance(part, Mark) and part.kind == "anchor" else part
            for part in with_gaps([*parts, (text[at:], None)])
        ]
    )


def with_markup(literal: Inline[str], marked: Marked) -> str:
    """Plain text again, with the markup that `literal_tags` took out."""
    return "".join(part if isinstance(part, str) else part.raw for part in literal.parts(marked))


def _tags(text: str) -> Iterator[_Found]:
    for tag in TAG.finditer(text):
        (closing, name, empty), (start, end) = tag.groups(), tag.span()
        if _RUBY_FORMAT.match(text, max(start - 1, 0)):
            continue
        if not closing and name.lower() in _UNSHOWN and (whole := _end_of_element(text, name, end)):
            yield Span(start, whole), Mark("break", text[start:whole]), None
        elif not closing and (whole := _end_of_word(text, name, Span(start, end))):
            end = whole
            yield Span(start, end), Mark("atom", text[start:end]), None
        elif _BLOCK.fullmatch(name):
            yield Span(start, end), Mark("break", tag[0]), None
        else:
            mark = Mark("atom" if empty else "close" if closing else "open", tag[0])
            yield Span(start, end), mark, name


def _end_of_element(text: str, name: str, start: int) -> int | None:
    end = text.find(f"</{name}>", start, start + _LONGEST_CODE)
    return end + len(name) + 3 if end >= 0 else None


def _end_of_word(text: str, name: str, opening: Span) -> int | None:
    """Where an element that stays whole ends: code, an exponent, or a URL that tags cut up."""
    kind = name.lower()
    if kind not in ("a", "sub", "sup") and not _CODE.fullmatch(name):
        return None
    if (end := text.find(f"</{name}>", opening.end, opening.end + 2000)) < 0:
        return None
    inner, before = text[opening.end : end], text[max(opening.start - 1, 0) : opening.start]
    is_address = kind == "a" and "<" in inner and _ADDRESS.fullmatch(TAG.sub("", inner))
    is_kept = is_address or _CODE.fullmatch(name) or is_raised(kind, inner, before)
    return end + len(name) + 3 if is_kept else None


def _light(text: str) -> Iterator[_Found]:
    for opening, closing in wrapping_marks(text):
        yield opening, Mark("open", text[opening.start : opening.end]), opening
        yield closing, Mark("close", text[closing.start : closing.end]), opening
