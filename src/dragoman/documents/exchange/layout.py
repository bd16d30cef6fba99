"""Tells a target's own white space from that with which a tool has indented the XML."""

import itertools
import re
from collections.abc import Sequence

from dragoman.documents.bilingual.inline_content import GAP
from dragoman.documents.core.units import Code, Token
from dragoman.documents.exchange.codes import SPACE, Codes, joined, spelt
from dragoman.documents.messages.message import Message
from dragoman.text.languages import UNSPACED

_GAP = re.compile(r"((?<![ \t])[ \t]*+[\r\n][ \t\r\n]*+)")
_NO_SPACE_AFTER = re.compile(rf"[\s(\[{{„‚¿¡/{UNSPACED}，。、！？：；（「『]")
_NO_SPACE_BEFORE = re.compile(rf"[\s.,;:!?)\]}}…/{UNSPACED}，。、！？：；）」』]")


def is_same(saved: Sequence[Token], written: Sequence[Token]) -> bool:
    """Whether what was saved is what we wrote, but for indentation."""
    ours, at = spelt(written).strip(SPACE), 0
    for piece in _GAP.split(spelt(saved).strip(SPACE))[::2]:
        while at < len(ours) and ours[at] in SPACE:
            at += 1
        if not ours.startswith(piece, at):
            return False
        at += len(piece)
    return at == len(ours)


def unindented(target: Sequence[Token], saved: Sequence[Token], codes: Codes) -> list[Token]:
    """Removes a tool's indentation from a target. `saved` is the source as the tool saved it.

    We write every line break as a code. So one in the XML is indentation, or else the translator
    has typed it, which counts only where the format can have one.
    """
    source = codes.segment.source.text
    newline = re.search(r"\r\n?|\n", source.strip(SPACE))
    has_new_breaks = _breaks(saved, codes) > _breaks(codes.source, codes)
    is_indented = spelt(target).startswith("\n") or has_new_breaks
    keeps_breaks = not is_indented and bool(newline or isinstance(codes.segment, Message))
    indents = isinstance(codes.segment, Message) and re.search(r"\n[ \t]", source.strip(SPACE))
    tokens: list[Token | None] = []  # None is a gap, which may stand for a space or for nothing.
    for token in _stripped(target):
        if isinstance(token, Code):
            tokens.append(token)
            continue
        for index, piece in enumerate(_GAP.split(token)):
            looks_typed = piece.endswith("\n") or (indents and piece != token)
            if index % 2 == 0:
                tokens += [piece] if piece else []
            elif keeps_breaks and looks_typed and GAP not in piece:
                tokens.append(piece.replace("\n", newline[0] if newline else "\n"))
            else:
                tokens.append(" " if piece[0] == " " else None)
    return joined(_with_spaces(tokens, codes))


def _stripped(tokens: Sequence[Token]) -> list[Token]:
    result = list(tokens)
    if result and isinstance(result[0], str):
        result[0] = result[0].lstrip(SPACE)
    if result and isinstance(result[-1], str):
        result[-1] = result[-1].rstrip(SPACE)
    return result


def _breaks(tokens: Sequence[Token], codes: Codes) -> int:
    return sum(_text(token, codes).count("\n") for token in tokens)


def _text(token: Token | None, codes: Codes) -> str:
    if not isinstance(token, Code):
        return token or ""
    meaning = codes.meanings.get(token.id)
    return "" if not meaning else "\n" if meaning.kind == "break" else meaning.text


def _with_spaces(tokens: Sequence[Token | None], codes: Codes) -> list[Token]:
    """The gaps between two words become one space, outside the pairs of codes that meet there."""
    if None not in tokens:
        return [token for token in tokens if token]
    runs = [list(run) for _, run in itertools.groupby(tokens, lambda t: bool(_text(t, codes)))]
    glued = _glued(codes)
    result: list[Token] = []
    for index, run in enumerate(runs):
        own = [token for token in run if token]
        if None in run and 0 < index < len(runs) - 1:
            left, right = runs[index - 1][-1], runs[index + 1][0]
            before, after = _text(left, codes)[-1], _text(right, codes)[0]
            ends = {(left, "after"), (right, "before"), *((code, "") for code in own)}
            if not (_NO_SPACE_AFTER.match(before) or _NO_SPACE_BEFORE.match(after) or ends & glued):
                closed = [
                    i for i, t in enumerate(own, 1) if isinstance(t, Code) and t.kind == "close"
                ]
                own.insert(max(closed, default=0), " ")
        result += own
    return result


def _glued(codes: Codes) -> set[tuple[Token, str]]:
    """The codes that the source has inside a word, as in m<sup>2</sup>, or at a word's side."""
    glued: set[tuple[Token, str]] = set()
    left: Token = " "
    between: list[Token] = []
    for token in codes.source:
        if not (text := _text(token, codes)):
            between.append(token)
            continue
        if not text[0].isspace() and _text(left, codes)[-1].isalnum() and text[0].isalnum():
            glued |= {(code, "") for code in between}
        if not between and isinstance(token, Code) and _text(left, codes)[-1].isalnum():
            glued.add((token, "before"))
        if not between and isinstance(left, Code) and text[0].isalnum():
            glued.add((left, "after"))
        left, between = token, []
    return glued
