"""An app's message with the syntax of its toolkit in it, which the model must not see."""

import re
from collections.abc import Callable, Sequence

from dragoman.documents.core.document import has_words
from dragoman.documents.core.message_syntax import MessageSyntax
from dragoman.documents.core.splice import Splice
from dragoman.documents.messages.message import add_message
from dragoman.documents.messages.syntaxes import choosing, printf
from dragoman.documents.messages.values import is_prose

_APPLE_VARIABLE = re.compile(r"%(?:\d\d?\$)?#@\w{1,80}@|%arg\b")
# A variable with a position, as in %1$#@files@, and the frame of ^[%lld file](inflect: true).
_APPLE_MARKUP = re.compile(
    r"(?P<atom>%\d\d?\$#@\w{1,80}@)|(?P<open>\^\[(?=[^\[\]]*+\]\())"
    r"|(?P<close>\]\((?:inflect|agreeWith|morphology)[^()]*+\))"
)


def in_pieces(
    splice: Splice, at: int, text: str, between: re.Pattern[str], markup: re.Pattern[str] | None
) -> Callable[[], str]:
    """Makes the segments, and returns what gives the translation.

    What the one group of `between` matches keeps its place, and the texts around it are translated
    apart. `markup` is as for a `Message`.
    """
    pieces = [
        add_message(splice, at, piece, markup=markup).text
        if index % 2 == 0 and has_words([piece])
        else piece
        for index, piece in enumerate(between.split(text))
    ]
    return lambda: "".join(piece if isinstance(piece, str) else piece() for piece in pieces)


def apple(splice: Splice, at: int, text: str, key: str = "") -> Callable[[], str]:
    """Makes the segment, if the text is prose, and returns what gives the translation."""
    if not is_prose(_APPLE_VARIABLE.sub("%d", text), key):
        return lambda: text
    return add_message(splice, at, text, mnemonics=False, markup=_APPLE_MARKUP).text


def apple_syntax(texts: Sequence[str]) -> MessageSyntax:
    return choosing.of_app(texts, printf.APPLE)
