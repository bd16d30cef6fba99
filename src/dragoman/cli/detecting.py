"""--from auto"""

import itertools
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from dragoman.errors import InputError
from dragoman.models.importers.resolve import resolve
from dragoman.models.routing.choosing import installed
from dragoman.models.routing.detection import detect
from dragoman.models.routing.router import PIVOT, Router
from dragoman.text import languages

_LINES = 50
_FILES = 5
log = logging.getLogger("dragoman")


def detected(sample: str, models: Sequence[str]) -> str:
    folders = list(map(resolve, models)) or [folder for _, folder in installed()]
    # Without -m the catalogue has a model from English to any language.
    sources = Router(folders).sources + [PIVOT] * (not models)
    language = detect(sample, sources).language
    log.warning("the source seems to be %s (%s)", languages.name(language), language)
    return language


def first_lines(lines: Iterable[str], typed: bool) -> tuple[str, Iterator[str]]:
    """A sample, and all the lines. Someone who types is not kept waiting for more than one."""
    rest, read = iter(lines), []
    for line in rest:
        read.append(line)
        if len(read) >= _LINES or (typed and line.strip()):
            break
    return " ".join(read), itertools.chain(read, rest)


def first_words(path: Path, format: str | None, encoding: str) -> str:
    """Of a document, or of a folder's first few."""
    from dragoman.documents import formats
    from dragoman.documents.core.document import MAX_BYTES
    from dragoman.workflows.documents import language_sample

    samples = []
    for file in sorted(path.rglob("[!.]*")) if path.is_dir() else [path]:
        if file.is_file() and (kind := format if format and file == path else formats.of(file)):
            # Translating it reports a bad file, in its place.
            with suppress(InputError, OSError), file.open("rb") as opened:
                samples.append(
                    language_sample(formats.named(kind), opened.read(MAX_BYTES), encoding)[:800]
                )
        if len(samples) >= _FILES:
            break
    return " ".join(samples)
