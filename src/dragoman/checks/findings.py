"""What the checks say about a pair of texts."""

from typing import Literal, NamedTuple

from dragoman.text.sentences import Span

Kind = Literal[
    "empty",
    "number",
    "unit",
    "currency",
    "time",
    "date",
    "negation",
    "placeholder",
    "tag",
    "address",
    "pairing",
    "untranslated",
    "omission",
    "addition",
    "repetition",
    "term",
]


class Finding(NamedTuple):
    """A rule that a translation breaks."""

    kind: Kind
    message: str
    """The user's message. It quotes what differs: the source has 50 mg, the translation 500 mg."""
    source: Span | None = None
    target: Span | None = None
    """The words at fault. None if something is missing."""
    expected: str = ""
    """What the translation should have there, or should hold, as the target language writes it."""
