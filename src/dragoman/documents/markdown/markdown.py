"""Markdown: CommonMark, with what GitHub and the makers of documentation sites add to it."""

from dragoman.documents.core.document import Document, Reading
from dragoman.documents.markdown import reader


def read(data: bytes, reading: Reading) -> Document:
    return reader.read(data, reading, is_mdx=False)
