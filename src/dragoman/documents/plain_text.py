"""Plain text. The translation keeps the source's line breaks."""

import re

from dragoman.documents.core.document import Document, Reading, has_words
from dragoman.documents.core.splice import Splice
from dragoman.documents.messages.message import add_message

# A passage runs to a line that ends a sentence, or to a blank one. A list item starts a new one.
_BULLET = r"(?:[-*+•–>]|\d{1,3}[.)]|[a-z]\))[ \t]+"
_WORDS = r"(?>\S(?:[^\r\n]*\S)?)"
# Bullets with no words after them match too, or the search would start again at each of them.
_PASSAGE = re.compile(
    rf"(?=\S)(?:{_BULLET})*+({_WORDS}"
    rf"(?:(?<![.!?])[ \t]*+(?:\r\n?|\n)[ \t]*+(?!{_BULLET}){_WORDS}){{0,50}})?"
)


def read(data: bytes, reading: Reading) -> Document:
    splice = Splice(data, reading.encoding)
    for passage in _PASSAGE.finditer(splice.text):
        if passage[1] and has_words([passage[1]]):
            message = add_message(splice, passage.start(1), passage[1], mnemonics=False)
            splice.edit(*passage.span(1), message.text)
    return splice.document()
