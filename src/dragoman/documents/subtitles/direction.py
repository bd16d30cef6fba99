"""Marks the direction of right-to-left lines, as no subtitle format has a setting for it.

Players lay a line out from left to right, or by its first letter. Without the marks, a full stop or
a speaker's dash shows at the wrong end.
"""

import unicodedata

from dragoman.documents.core.styles import Styled
from dragoman.documents.subtitles.turns import text_of

_EMBEDDING, _END, _MARK = "\u202b", "\u202c", "\u200f"
_CONTROLS = frozenset("\u200e\u200f\u202a\u202b\u202c")


def marked(line: list[Styled]) -> list[Styled]:
    """A line that has only right-to-left words needs no marks."""
    kinds = [unicodedata.bidirectional(character) for character in text_of(line).strip()]
    if not kinds or ("L" not in kinds and {kinds[0], kinds[-1]} <= {"R", "AL"}):
        return line
    first = next(at for at, piece in enumerate(line) if isinstance(piece.part, str))
    last = max(at for at, piece in enumerate(line) if isinstance(piece.part, str))
    opening = [Styled(each, line[first].styles) for each in _EMBEDDING + _MARK]
    closing = Styled(_END, line[last].styles)
    return [*line[:first], *opening, *line[first : last + 1], closing, *line[last + 1 :]]


def unmarked(line: list[Styled]) -> list[Styled]:
    """The marks would hide a speaker's dash and the end of a sentence from us."""
    return [
        piece for piece in line if not (isinstance(piece.part, str) and piece.part in _CONTROLS)
    ]
