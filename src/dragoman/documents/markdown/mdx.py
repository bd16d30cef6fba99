"""MDX: Markdown with imports, JSX and expressions, and without indented code."""

from dragoman.documents.core.document import Document, Reading
from dragoman.documents.markdown import reader


def read(data: bytes, reading: Reading) -> Document:
    return reader.read(data, reading, is_mdx=True)
