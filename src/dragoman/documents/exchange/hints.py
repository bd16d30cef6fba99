"""Says in a few characters what a code stands for, which a translator's tool shows beside it."""

import re

from dragoman.documents.exchange.codes import Meaning

_LONGEST = 80
# Each format has its own record of markup. These are the fields that hold what can be read.
_READABLE = ("shown", "raw", "markup", "open", "text")
_LOOKS = ("bold", "italic", "underline", "strike", "highlight", "link")
_OFFICE = {
    "hyperlink": "link",
    "drawing": "picture",
    "pict": "picture",
    "footnoteReference": "footnote",
    "endnoteReference": "endnote",
    "commentReference": "comment",
    "bookmarkStart": "start of a bookmark",
    "bookmarkEnd": "end of a bookmark",
    "fldChar": "field",
    "sdtContent": "content control",
    "oMath": "formula",
}
_OFFICE_ELEMENT = re.compile(rf"<\w+:({'|'.join(_OFFICE)})\b")
_KINDS = {"pair": "format", "anchor": "marker", "atom": "object", "break": "break"}


def hint(meaning: Meaning) -> str:
    if meaning.kind == "character":
        if "\n" in meaning.text or "\r" in meaning.text:
            return "line break"
        return "tab" if meaning.text == "\t" else f"U+{ord(meaning.text):04X}"
    text = meaning.text
    if meaning.marks:
        text = _around(*(_readable(mark.raw) for mark in meaning.marks))
        if element := _OFFICE_ELEMENT.search(text):
            return _OFFICE[element[1]]
    text = " ".join(text.split()) or _KINDS.get(meaning.kind, "")
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 1]}…"


def _around(opening: str, closing: str = "") -> str:
    """A Markdown link has all that tells it from another in its closing mark."""
    return f"{opening}…{closing}" if len(closing) > len(opening) + 1 else opening


def _readable(raw: object) -> str:
    if isinstance(raw, str):
        return raw
    if callable(raw):
        return str(raw())
    if glyphs := getattr(raw, "glyphs", None):
        return "".join(glyph.text for glyph in glyphs)
    fields = (_readable(getattr(raw, name)) for name in _READABLE if hasattr(raw, name))
    return next(filter(str.strip, fields), "") or ", ".join(
        look for look in _LOOKS if getattr(raw, look, False)
    )
