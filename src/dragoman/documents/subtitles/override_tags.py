"""The text of a SubStation event, with its blocks of override tags such as {\\i1}."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from dragoman.documents.core.styles import Style, Styled
from dragoman.documents.subtitles.timeline import Share
from dragoman.text.marked import MAX_DEPTH, Mark

_TOKEN = re.compile(r"\{[^}]*\}|\\[Nnh{}]|.", re.DOTALL)
_PLAIN_TOKEN = re.compile(r"\\[Nnh{}]|.", re.DOTALL)
_TAG_NAME = re.compile(r"\\(fn|r|\d?[a-z]+)")
_DRAWING = re.compile(r"\\p(\d{1,9})")
_KARAOKE = re.compile(r"\\(?:k[fot]?|K)\d")
_FADE = re.compile(r"\\fad\(\s*+(\d++)\s*+,\s*+(\d++)\s*+\)")
_PLACING = {"pos", "move", "org", "clip", "iclip"}
_WHOLE_LINE = _PLACING | {"an", "a", "q", "fad", "fade", "p"}
_CHARACTERS = {r"\h": "\xa0", r"\n": " ", r"\{": "{", r"\}": "}"}


class Parsed(NamedTuple):
    lines: list[list[Styled]]
    text: str
    is_sign: bool
    """Whether the event has its own position on the screen."""
    is_karaoke: bool
    has_loose_tags: bool
    """Whether a tag between its words is never undone. It must not move to another event."""


def parse(text: str, no_wrapping: bool) -> Parsed:
    tokens = list(_tokens(text))
    blocks = {i: token for i, token in enumerate(tokens) if len(token) > 1 and token[0] == "{"}
    tags = "".join(blocks.values())
    if wrap_style := re.findall(r"\\q(\d)", tags):
        no_wrapping = wrap_style[-1] == "2"
    shown = [i for i, token in enumerate(tokens) if i not in blocks and token.strip()]
    first, last = (shown[0], shown[-1]) if shown else (0, 0)
    pairs = {a: b for a, b in _pairs(blocks) if first < a < last or a < first < b < last}
    closers = set(pairs.values())
    lines: list[list[Styled]] = [[]]
    styles: tuple[Style, ...] = ()
    has_loose_tags = False
    for index, token in enumerate(tokens):
        if index in pairs:
            styles = (*styles, Style(token, tokens[pairs[index]]))
        elif index in closers:
            styles = styles[:-1]
        elif index in blocks:
            lines[-1].append(Styled(Mark("anchor", token), styles))
            has_loose_tags |= first < index < last and "\\" in token
        elif token == r"\N" or (token == r"\n" and no_wrapping):
            lines.append([])
        else:
            lines[-1].append(Styled(_CHARACTERS.get(token, token).replace("\t", " "), styles))
    plain = "".join(piece.part for line in lines for piece in line if isinstance(piece.part, str))
    is_sign, is_karaoke = bool(_names(tags) & _PLACING), bool(_KARAOKE.search(tags))
    return Parsed(lines, plain, is_sign, is_karaoke, has_loose_tags)


def _tokens(text: str) -> Iterator[str]:
    """Blocks, escapes and characters. A drawing is part of the block that begins it."""
    closed = text.rfind("}") + 1  # A brace after that is text.
    drawing: list[str] = []
    for token in [*_TOKEN.findall(text, 0, closed), *_PLAIN_TOKEN.findall(text, closed)]:
        scales = _DRAWING.findall(token)
        if drawing or (scales and int(scales[-1])):
            drawing.append(token)
            if scales and not int(scales[-1]):
                yield "".join(drawing)
                drawing = []
        else:
            yield token
    if drawing:
        yield "".join(drawing)


def _names(block: str) -> set[str]:
    return {"c" if name == "1c" else name for name in _TAG_NAME.findall(block)}


def _pairs(blocks: Mapping[int, str]) -> Iterator[tuple[int, int]]:
    """Each block that a later one undoes, as {\\i0} and {\\r} undo {\\i1}. They are well nested."""
    stack: list[tuple[int, set[str]]] = []
    for index, block in blocks.items():
        if not (names := _names(block)) or names & _WHOLE_LINE:
            continue
        if stack and (names == stack[-1][1] or block == r"{\r}"):
            opening, _ = stack.pop()
            if index > opening + 1:
                yield opening, index
            if "r" in names:
                stack.clear()
        elif len(stack) < MAX_DEPTH // 2:
            stack.append((index, names))


def lasting(blocks: list[str]) -> list[str]:
    """Those that bear on the text after them. A comment or a drawing does not."""
    return [b for b in blocks if b.startswith("{") and "\\" in b and not _DRAWING.search(b)]


def with_outer_fades(text: str, share: Share) -> str:
    """A split event fades in with its first part, and out with its last."""

    def fade(found: re.Match[str]) -> str:
        return rf"\fad({found[1] if share.is_first else 0},{found[2] if share.is_last else 0})"

    return _FADE.sub(fade, text)


def escaped(text: str, is_unicode: bool) -> str:
    """Players do not agree on an escape for braces, so signs that look alike take their place."""
    braces, backslash = ("｛｝", "\\\u2060") if is_unicode else ("()", "/")
    text = re.sub(r"\\(?=[Nnh\xa0]|\Z)", lambda _: backslash, text)
    return text.translate(str.maketrans("{}\r\n", f"{braces}  ")).replace("\xa0", r"\h")
