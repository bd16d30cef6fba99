"""Tells the typesetter what a file asks of a translation's punctuation."""

from dragoman.documents.core.catalogue import entries_of
from dragoman.documents.core.document import Document, Segment
from dragoman.documents.core.splice import Splice
from dragoman.text.house_style import house_style
from dragoman.text.marked import Marked
from dragoman.text.typography import HouseStyle


def style_of(document: Document, language: str | None) -> HouseStyle:
    """That of the translations which a bilingual file has already, but for its drafts."""
    entries = (each for each in entries_of(document) if each.source and not each.is_draft)
    pairs = ((each.source or "", text) for each in entries for text in each.translations)
    return house_style(pairs, language)


def in_house(request: Marked, segment: Segment, style: HouseStyle | None = None) -> Marked:
    """The request with the style, and with the encoding in which its translation is saved."""
    style, splice = style or HouseStyle(), segment.writer
    if isinstance(splice, Splice) and not splice.is_unicode:
        style = style._replace(charset=splice.charset)
    return request._replace(house=style) if style != HouseStyle() else request
