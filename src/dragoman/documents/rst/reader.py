"""reStructuredText, with Sphinx's directives and roles."""

from collections.abc import Collection, Iterable
from contextlib import suppress

from dragoman.documents.core.document import Document, Malformed, Reading
from dragoman.documents.core.splice import Splice
from dragoman.documents.rst.blocks import Blocks
from dragoman.documents.rst.source import Source
from dragoman.documents.rst.targets import Targets


def read(data: bytes, reading: Reading) -> Document:
    splice, targets = _parse(data, reading, reading.labels)
    targets.warn_of_other_pages()
    return splice.document()


def section_labels(pages: Iterable[bytes], reading: Reading) -> frozenset[str]:
    """The labels that a project uses and never defines. Sphinx may make them from its titles."""
    used: set[str] = set()
    defined: set[str] = set()
    for data in pages:
        with suppress(Malformed):  # It is reported when the page is translated.
            _, targets = _parse(data, reading, ())
            used.update(targets.used_labels)
            defined.update(targets.labels)
    return frozenset(used - defined)


def _parse(data: bytes, reading: Reading, labels: Collection[str] | None) -> tuple[Splice, Targets]:
    splice = Splice(data, reading.encoding)
    source, targets = Source(splice), Targets(reading.name, labels)
    Blocks(source, targets, reading.in_folder).read(source.lines())
    return splice, targets
