"""A document's first words, from which its language can be told."""

import itertools

from dragoman.documents import formats
from dragoman.documents.document import Reading

_SEGMENTS = 200


def language_sample(format: str, data: bytes, encoding: str = "utf-8") -> str:
    document = formats.read(format, data, Reading(None, None, encoding, overwrite=True))
    return " ".join(
        segment.source.text for segment in itertools.islice(document.segments, _SEGMENTS)
    )
