"""Turns text whose every piece has its own styles, as in a word processor, into nested marks."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dragoman.documents.core.document import Part, Raw
from dragoman.text.marked import Mark


class Style(NamedTuple):
    open: Raw
    close: Raw


class Styled(NamedTuple):
    part: Part
    styles: tuple[Style, ...] = ()
    """The outermost first."""


def nested(pieces: Sequence[Styled]) -> list[Part]:
    """Each opening and closing mark has its `Style` as its raw value."""
    parts: list[Part] = []
    stack: tuple[Style, ...] = ()
    waiting: list[Part] = []
    for part, styles in [*pieces, Styled("")]:
        # A space or an anchor shows no style, and must not cut a styled phrase in two.
        if part == " " or (isinstance(part, Mark) and part.kind == "anchor"):
            waiting.append(part)
            continue
        shared = next(n for n in range(len(stack), -1, -1) if stack[:n] == styles[:n])
        parts += [Mark("close", style) for style in reversed(stack[shared:])]
        parts += [*waiting, *(Mark("open", style) for style in styles[shared:]), part]
        stack, waiting = styles, []
    return parts


def flattened(parts: Iterable[Part]) -> list[Styled]:
    """The reverse of `nested`, with one piece for each character."""
    pieces: list[Styled] = []
    stack: tuple[Style, ...] = ()
    for part in parts:
        if isinstance(part, str):
            pieces += [Styled(character, stack) for character in part]
        elif part.kind in ("open", "close"):
            stack = (*stack, part.raw) if part.kind == "open" else stack[:-1]
        else:
            pieces.append(Styled(part, stack))
    return pieces
