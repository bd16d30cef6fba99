"""Tab-separated tables."""

from dragoman.documents.core.document import Document, Reading
from dragoman.documents.tables import table


def read(data: bytes, reading: Reading) -> Document:
    return table.read(data, reading, "\t;,|")
