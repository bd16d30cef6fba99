"""What a document records about a language."""

from typing import Literal, NamedTuple

from babel import Locale, UnknownLocaleError
from babel.core import get_global

from dragoman.text.languages import conventional, primary

_ASIAN = ("Hans", "Hant", "Jpan", "Kore")
_RIGHT_TO_LEFT = ("Arab", "Hebr", "Syrc", "Thaa", "Nkoo", "Adlm")
_COMPLEX = "Beng Deva Gujr Guru Khmr Knda Laoo Mlym Mymr Orya Sinh Taml Telu Thai Tibt".split()


class Language(NamedTuple):
    code: str
    """The code as files write it, such as pt-BR."""
    region: str
    """The region that the code names, or else the likeliest one."""
    script: Literal["western", "asian", "complex"]
    """Office programs keep a language and a font for each of these."""
    right_to_left: bool


def described(code: str) -> Language:
    subtags = conventional(code).split("-")[1:]
    likely = str(get_global("likely_subtags").get(primary(code), "")).split("_")[1:]
    script = next((s for s in subtags + likely if len(s) == 4), "")
    region = next((s for s in subtags + likely if len(s) == 2), "")
    try:
        right_to_left = Locale.parse(code, sep="-").text_direction == "rtl"
    except (UnknownLocaleError, ValueError):
        right_to_left = script in _RIGHT_TO_LEFT
    if right_to_left or script in _COMPLEX:
        return Language(conventional(code), region, "complex", right_to_left)
    return Language(conventional(code), region, "asian" if script in _ASIAN else "western", False)
