"""A translation as measured words, between which a line may break."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import groupby, pairwise
from typing import NamedTuple

from dragoman.documents.core.document import Part
from dragoman.documents.pdf import bidi
from dragoman.documents.pdf.paragraphs import Kept, Style
from dragoman.documents.pdf.system_fonts import Face, Fonts, Shaped, Wanted
from dragoman.text.languages import UNSPACED

_KEPT = "\ufffc"
_FIXED_SPACES = "\xa0\u202f\u2007"
_IDEOGRAPH = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_NEVER_FIRST = "、。，．：；！？）」』】》〉ー々ぁぃぅぇぉっゃゅょァィゥェォッャュョ,.:;!?)%"
_NEVER_LAST = "（「『【《〈("
_BREAK = re.compile(
    r"(?<= )(?![:;!?»%](?: |$|[.,]))(?<!« )"  # French sets spaces before its punctuation.
    r"|(?<=\w\w[-‐–—/])(?=[^\W\d]\w)"
    rf"|(?:(?<=[{_IDEOGRAPH}])|(?=[{_IDEOGRAPH}]))(?<![{_NEVER_LAST}])(?![ {_NEVER_FIRST}])"
)
_LONGEST = 60  # Characters. A face is sought for each letter of a longer word.
_NO_HYPHEN = re.compile(rf"[{UNSPACED}\u0590-\u08ff\u0e80-\u0eff\u1000-\u109f\u1780-\u17ff/@\d]")


class MissingGlyph(Exception):
    def __init__(self, character: str) -> None:
        self.character = character


class Piece(NamedTuple):
    """Text in one face, style and direction, or glyphs of the source."""

    text: str
    style: Style
    width: float
    rtl: bool
    face: Face | None = None
    glyphs: tuple[Shaped, ...] = ()
    kept: Kept | None = None


class Word(NamedTuple):
    pieces: list[Piece]
    space: list[Piece]
    """The space after it, if it has one."""
    width: float

    @property
    def step(self) -> float:
        return self.width + sum(piece.width for piece in self.space)


def _word(pieces: list[Piece]) -> Word:
    space = pieces[-1:] if pieces[-1].text == " " else []
    pieces = pieces[: len(pieces) - len(space)]
    return Word(pieces, space, sum(piece.width for piece in pieces))


class Typesetter:
    def __init__(self, language: str) -> None:
        self._fonts = Fonts(language)
        self._shape = cache(partial(Face.shape, language=language))

    def words(self, parts: Iterable[Part], main: Style) -> tuple[list[Word], bool]:
        """A paragraph's words, and whether it runs from right to left."""
        items = list(_characters(parts, main))
        text = "".join(character for character, _ in items)
        base = bidi.mostly_right_to_left(text)
        directions = bidi.directions(text.replace(_KEPT, "x"), base)
        cuts = sorted({0, len(text), *(match.start() for match in _BREAK.finditer(text))})
        words = []
        for start, end in pairwise(cuts):
            pieces: list[Piece] = []
            for (what, rtl, _), run in groupby(
                range(start, end), lambda i: (items[i][1], directions[i], text[i] == " ")
            ):
                own = "".join(text[i] for i in run)
                if isinstance(what, Kept):
                    pieces.append(kept_piece(what, main))
                else:
                    pieces += self._pieces(own, what, rtl)
            words.append(_word(pieces))
        return words, base

    def broken(self, word: Word, width: float) -> list[Word]:
        """Breaks a word that is wider than its line into parts that fit."""
        parts: list[list[Piece]] = [[]]
        used = 0.0
        plain = not any(_NO_HYPHEN.search(piece.text) for piece in word.pieces)
        for piece in word.pieces:
            hyphen = self._pieces("-", piece.style, piece.rtl) if plain else []
            room = width - sum(each.width for each in hyphen)
            text = ""
            for unit in self._units(piece):
                if used and used + unit.width > room:
                    text += "-" if plain and text else ""
                    parts[-1] += self._pieces(text, piece.style, piece.rtl)
                    parts.append([])
                    text, used = "", 0
                used += unit.width
                if unit.kept:
                    parts[-1].append(unit)
                else:
                    text += unit.text
            parts[-1] += self._pieces(text, piece.style, piece.rtl)
        parts[-1] += word.space
        return [_word(part) for part in parts if part]

    def _units(self, piece: Piece) -> Iterator[Piece]:
        if piece.kept and piece.kept.code:
            for glyph in piece.kept.glyphs:
                yield kept_piece(piece.kept._replace(glyphs=[glyph]), piece.style)
        elif piece.kept:
            yield piece
        else:
            for cluster in _clusters(piece.text):
                yield from self._pieces(cluster, piece.style, piece.rtl)

    def _pieces(self, text: str, style: Style, rtl: bool) -> list[Piece]:
        if not text:
            return []
        wanted = Wanted(style.family, style.generic, style.bold, style.italic)
        whole = self._fonts.choose(wanted, text) if len(text) < _LONGEST else None
        runs = [(whole, text)]
        if whole is None:
            faces = groupby(_clusters(text), lambda cluster: self._fonts.choose(wanted, cluster))
            runs = [(face, "".join(clusters)) for face, clusters in faces]
        pieces = []
        for face, run in runs:
            if face is None:
                lacking = (c for c in run if self._fonts.choose(wanted, c) is None)
                raise MissingGlyph(next(lacking, run[0]))
            glyphs = self._shape(face, run, rtl)
            width = sum(glyph.advance for glyph in glyphs) * style.size
            pieces.append(Piece(run, style, width, rtl, face, glyphs))
        return pieces


def kept_piece(kept: Kept, style: Style) -> Piece:
    width = max(g.right for g in kept.glyphs) - min(g.x for g in kept.glyphs)
    first = kept.glyphs[0]
    style = style._replace(link=first.link, underline=first.underline, highlight=first.highlight)
    return Piece("", style, width, False, kept=kept)


def _clusters(text: str) -> list[str]:
    """Splits text into letters, each with its combining marks."""
    clusters: list[str] = []
    for character in text:
        if clusters and unicodedata.category(character)[0] == "M" and len(clusters[-1]) < 8:
            clusters[-1] += character
        else:
            clusters.append(character)
    return clusters


def _characters(parts: Iterable[Part], main: Style) -> Iterator[tuple[str, Style | Kept]]:
    styles, last = [main], " "
    for part in parts:
        if isinstance(part, str):
            for character in unicodedata.normalize("NFC", part).replace("\xad", ""):
                if character in _FIXED_SPACES:
                    character = "\xa0"
                elif character.isspace() or unicodedata.category(character) == "Cc":
                    character = " "
                if character != " " or last != " ":
                    yield (last := character), styles[-1]
        elif part.kind == "open":
            styles.append(part.raw)
        elif part.kind == "close":
            styles.pop()
        else:
            for index, kept in enumerate(_breakable(part.raw)):
                yield from [(" ", styles[-1])] if index else []
                yield (last := _KEPT), kept


def _breakable(kept: Kept) -> list[Kept]:
    """Code breaks at its spaces, and a formula after a comma or a relation."""
    parts = [kept.glyphs[:1]]
    for glyph in kept.glyphs[1:]:
        after = parts[-1][-1].text in ("=", ",", "<", ">", "≤", "≥", "→") and not kept.line.bars
        if glyph.spaced and (kept.code or after) and not kept.line.raised(glyph):
            parts.append([])
        parts[-1].append(glyph)
    return [kept._replace(glyphs=glyphs) for glyphs in parts]
